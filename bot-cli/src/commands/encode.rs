//! `sockbot encode`, which streams a line at a time.

use std::io::{BufReader, Write};

use bot_net::recording::{Encoder, InputError, Lines, Versions, parse_line};

use crate::streams::{Input, Output, write_json};
use crate::{Error, Exit};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: Input,
    /// The output is always JSON
    #[arg(long, hide = true)]
    json: bool,
}

pub fn run(Args { input, .. }: Args) -> Result<Exit, Error> {
    let mut encoder = Encoder::new(Versions::named(&input.protocol, bot_core::load_protocol(&input.protocol)?));
    let out = Output::default();
    let mut lines = Lines::new(BufReader::with_capacity(256 << 10, input.open(&out)?));
    let mut encode_all = || {
        while let Some((number, line)) = lines.next_line()? {
            if !line.is_empty() {
                let frame = encoder.encode(parse_line(number, line)?);
                let frame = frame.map_err(|error| InputError::Invalid(number, error.to_string()))?;
                write_json(&mut *out.lock(), &frame).map_err(InputError::Stopped)?;
                while let Some(further) = encoder.further_line(&frame.origin) {
                    write_json(&mut *out.lock(), &further).map_err(InputError::Stopped)?;
                }
            }
        }
        out.lock().flush().map_err(InputError::Stopped)
    };
    encode_all().map(|()| Exit::Success).map_err(|error| input.explain(error))
}
