//! The `sockbot` program.

use include_dir::{Dir, include_dir};

/// Lua allocates a table for every packet it handles.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

static SCRIPTS: Dir = include_dir!("$CARGO_MANIFEST_DIR/scripts");

fn main() -> std::process::ExitCode {
    // On Windows the first thread has 1 MiB, which a deeply nested packet or script can use up.
    match std::thread::Builder::new().stack_size(8 << 20).spawn(|| bot_cli::main(&SCRIPTS)) {
        Ok(thread) => thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
        // The command says so itself, if it needs a thread too.
        Err(_) => bot_cli::main(&SCRIPTS),
    }
}
