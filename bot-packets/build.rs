//! Generates the typed packets of each game whose feature is on.

#[allow(dead_code, unused_imports, reason = "the library uses the rest")]
#[path = "src/schema/mod.rs"]
mod schema;

use std::fmt::Write;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=protocols");
    let mut modules = String::new();
    let features = std::env::var("CARGO_CFG_FEATURE")?;
    let is_game = |feature: &&str| std::path::Path::new("protocols").join(feature).is_dir();
    for game in features.split_terminator(',').filter(is_game) {
        let protocol = schema::Protocol::load_with(game, |_, _| unreachable!("no built-in game has a .proto file"))
            .map_err(|error| error.to_string())?;
        let name = &protocol.name;
        let source = schema::codegen::generate(&protocol.schema);
        writeln!(
            modules,
            "/// The packets of `{name}`.\n#[allow(clippy::all, missing_docs)]\npub mod {game} {{\n{source}}}"
        )?;
    }
    Ok(std::fs::write(std::path::Path::new(&std::env::var("OUT_DIR")?).join("typed.rs"), modules)?)
}
