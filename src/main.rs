//! The `sockbot` program.

use include_dir::{Dir, include_dir};

/// Lua allocates a table for every packet it handles.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

static SCRIPTS: Dir = include_dir!("$CARGO_MANIFEST_DIR/scripts");

fn main() -> std::process::ExitCode {
    if !cfg!(windows) {
        // Linux grows the table of descriptors without a pause only while there is one thread.
        return bot_cli::main(&SCRIPTS);
    }
    // The first thread has 1 MiB, which a deeply nested packet or script can use up.
    let thread = std::thread::Builder::new().stack_size(8 << 20).spawn(|| bot_cli::main(&SCRIPTS));
    thread.expect("a new process can start a thread").join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
