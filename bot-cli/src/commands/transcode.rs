//! `sockbot decode` and `sockbot encode`, which stream a line at a time.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, BufWriter, Read, Write};
use std::path::PathBuf;

use bot_core::text::printable;
use bot_net::recording::{Decoder, Encoder, PacketLine, Versions, WireLine};
use bot_packets::Side;

use crate::{Error, Exit, console};

/// Room for the longest frame in hexadecimal, beside its fields.
const LONGEST_LINE: u64 = 512 << 20;
/// Without `--json`, a packet's fields are cut at this many bytes.
const LONGEST_SHOWN: usize = 400;

#[derive(clap::Args)]
pub struct Input {
    /// JSON Lines; - is standard input
    file: PathBuf,
    /// Such as minecraft@1.21.1, or the path of a protocol.toml; without a version, each handshake picks one
    #[arg(short, long)]
    protocol: String,
    /// Print a JSON object for each frame, whole; `encode` always does
    #[arg(long)]
    json: bool,
}

impl Input {
    /// Calls `each` with every line's value and place, and standard output.
    fn for_each<T: serde::de::DeserializeOwned>(
        &self,
        mut each: impl FnMut(T, &dyn Fn() -> String, &mut BufWriter<std::io::StdoutLock>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let name = self.file.display();
        let unreadable = |error| Error::io(format!("cannot read {name}"))(error);
        let source: Box<dyn Read> = match self.file.as_os_str() == "-" {
            true => Box::new(std::io::stdin().lock()),
            false => Box::new(std::fs::File::open(&self.file).map_err(unreadable)?),
        };
        let (mut source, mut line) = (BufReader::with_capacity(256 << 10, source), String::new());
        let mut out = BufWriter::with_capacity(256 << 10, std::io::stdout().lock());
        for number in 1u64.. {
            // A pipe that has run dry may be a live recording, whose reader wants to see what has come.
            if source.buffer().is_empty() {
                out.flush()?;
            }
            line.clear();
            if (&mut source).take(LONGEST_LINE).read_line(&mut line).map_err(unreadable)? == 0 {
                break;
            }
            let (text, place) = (line.trim_start_matches('\u{feff}').trim(), || format!("{name}:{number}"));
            if !text.is_empty() {
                let invalid = |error: serde_json::Error| {
                    Error::Usage(format!("{}: {}", place(), error.to_string().replace(" line 1 column", " column")))
                };
                each(serde_json::from_str(text).map_err(invalid)?, &place, &mut out)?;
            }
        }
        Ok(out.flush()?)
    }
}

fn write_json(out: &mut impl Write, value: &impl serde::Serialize) -> std::io::Result<()> {
    serde_json::to_writer(&mut *out, value)?;
    out.write_all(b"\n")
}

fn write_readable(out: &mut impl Write, packet: &PacketLine) -> std::io::Result<()> {
    let conn = packet.origin.conn.map(|conn| format!("#{conn} ")).unwrap_or_default();
    let dir = if packet.origin.dir == Side::Client { "c2s" } else { "s2c" };
    let mut detail = match (&packet.fields, &packet.error) {
        (Some(fields), _) => serde_json::to_string(fields)?,
        (_, error) => error.as_ref().or(packet.body.as_ref()).cloned().unwrap_or_default(),
    };
    if detail.len() > LONGEST_SHOWN {
        detail.replace_range(detail.floor_char_boundary(LONGEST_SHOWN).., "…");
    }
    writeln!(out, "{conn}{dir} {:>4} {} {}", packet.id, packet.name.unwrap_or("(unknown)"), printable(&detail))
}

/// Whatever can be decoded is. The exit code is 1 if anything could not be.
pub fn decode(input: Input) -> Result<Exit, Error> {
    let mut decoder = Decoder::new(Versions::load(&input.protocol)?);
    let (mut lost, mut undecodable) = (BTreeSet::new(), 0);
    input.for_each(|line: WireLine, place, out| {
        let (conn, mut written) = (line.origin.conn.unwrap_or(0), Ok(()));
        let show = |packet: PacketLine| {
            undecodable += u64::from(packet.error.is_some());
            if written.is_ok() {
                written = if input.json { write_json(out, &packet) } else { write_readable(out, &packet) };
            }
        };
        if !lost.contains(&conn)
            && let Err(error) = decoder.feed(line, show)
        {
            console::log(&format!("error: {}: {error}; the rest of connection {conn} is skipped", place()));
            lost.insert(conn);
        }
        Ok(written?)
    })?;
    for (conn, side, error) in decoder.finish().filter(|it| !lost.contains(&it.0)).collect::<Vec<_>>() {
        console::log(&format!("error: {}: connection {conn}, from the {side}: {error}", input.file.display()));
        lost.insert(conn);
    }
    if undecodable > 0 {
        console::log(&format!(
            "error: {undecodable} frames do not fit their layouts; is {} the right protocol?",
            input.protocol
        ));
    }
    Ok(if lost.is_empty() && undecodable == 0 { Exit::Success } else { Exit::VerdictFailed })
}

pub fn encode(input: Input) -> Result<Exit, Error> {
    let mut encoder = Encoder::new(Versions::load(&input.protocol)?);
    input.for_each(|line, place, out| {
        let frame = encoder.encode(line).map_err(|error| Error::Usage(format!("{}: {error}", place())))?;
        Ok(write_json(out, &frame)?)
    })?;
    Ok(Exit::Success)
}
