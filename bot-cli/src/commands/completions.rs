//! `sockbot completions`

use std::io::Write;

use clap_complete::Shell;

use crate::{Error, Exit};

#[derive(clap::Args)]
pub struct Args {
    shell: Shell,
}

pub fn run(Args { shell }: Args) -> Result<Exit, Error> {
    // Not straight to the output, since `generate` panics if a write fails.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut crate::command_line(), "sockbot", &mut script);
    std::io::stdout().write_all(&script)?;
    Ok(Exit::Success)
}
