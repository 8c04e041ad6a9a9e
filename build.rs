fn main() {
    // The program embeds this folder, and cargo would not notice a new file in it.
    println!("cargo::rerun-if-changed=scripts");
}
