//! The `sockbot` program.

use include_dir::{Dir, include_dir};

/// Lua allocates a table for every packet it handles.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

static SCRIPTS: Dir = include_dir!("$CARGO_MANIFEST_DIR/scripts");

fn main() -> std::process::ExitCode {
    bot_cli::main(&SCRIPTS)
}
