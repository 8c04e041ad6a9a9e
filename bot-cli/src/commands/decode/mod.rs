//! `sockbot decode`

mod coverage;
mod filter;
pub mod show;

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use bot_core::text::printable;
use bot_net::recording::{Decoder, Hints, PacketLine, Piece, Versions, read_traffic};
use bot_packets::Side;
use coverage::Coverage;
use filter::{Filter, side};

use crate::streams::{Input, Output};
use crate::{Error, Exit, console};

#[derive(clap::Args)]
#[command(after_help = "FILE is a recording, a hex dump, or a pcap or pcapng capture.")]
pub struct Args {
    #[command(flatten)]
    input: Input,
    /// Print a JSON object for each frame, whole
    #[arg(long)]
    json: bool,
    /// Show which bytes each field took
    #[arg(long, conflicts_with_all = ["json", "coverage"])]
    bytes: bool,
    /// List unknown ids, failures and surplus bytes instead of the packets; the exit code is 1 if there are any
    #[arg(long)]
    coverage: bool,
    #[command(flatten)]
    filter: Filter,
    /// The server's port in a packet capture; other ports are left out
    #[arg(long, help_heading = "Input")]
    port: Option<u16>,
    /// Who sent the hex dumps that name no sender: client or server [default: as --dir, or client]
    #[arg(long, value_name = "SIDE", value_parser = side, help_heading = "Input")]
    from: Option<Side>,
    /// Each hex dump is an id and a body, with no header or cipher, as emulators log them [default: guessed]
    #[arg(long, help_heading = "Input")]
    unframed: bool,
    /// The state that connections begin in, for traffic from the middle of one
    #[arg(long, help_heading = "Input")]
    state: Option<String>,
}

struct Decoding<'a> {
    args: &'a Args,
    out: &'a Output,
    decoder: Decoder,
    coverage: Coverage,
    /// The connections whose frames can no longer be found, each with the count of bytes skipped since.
    lost: BTreeMap<u64, usize>,
    line: Vec<u8>,
    broken: u64,
    undecodable: u64,
}

impl Decoding<'_> {
    fn report(&mut self, number: Option<u64>, message: String) {
        let number = number.map(|it| format!(":{it}")).unwrap_or_default();
        console::error(&format!("{}{number}: {}", self.args.input.file.display(), printable(&message)));
        self.broken += 1;
    }

    fn close(&mut self, conn: u64) {
        let cuts = self.decoder.close(conn);
        if let Some(skipped) = self.lost.remove(&conn) {
            if skipped > 0 {
                let file = self.args.input.file.display();
                console::log(&format!("note: {file}: {skipped} later bytes of connection {conn} were skipped"));
            }
            return;
        }
        for (side, error) in cuts {
            self.report(None, format!("connection {conn}, from the {side}: {error}"));
        }
    }

    fn take(&mut self, number: u64, piece: Piece) -> io::Result<()> {
        let args = self.args;
        let out = &mut *self.out.lock();
        let mut written = Ok(());
        let show = |packet: PacketLine| {
            if written.is_err() || !args.filter.shows(&packet) {
                return;
            }
            self.undecodable += u64::from(packet.error.is_some());
            match args {
                Args { coverage: true, .. } => self.coverage.add(&packet),
                Args { json: true, .. } => {
                    self.line.clear();
                    packet.write_json(&mut self.line);
                    self.line.push(b'\n');
                    written = out.write_all(&self.line);
                }
                Args { bytes: true, .. } => written = show::with_bytes(out, &packet),
                _ => written = writeln!(out, "{}", show::one_line(&packet)),
            }
        };
        match piece {
            Piece::Bytes(origin, bytes) => {
                let conn = origin.connection();
                if let Some(skipped) = self.lost.get_mut(&conn) {
                    *skipped += bytes.len();
                } else if let Err(error) = self.decoder.feed_bytes(&origin, bytes, show) {
                    self.report(Some(number), format!("{error}; the rest of connection {conn} is skipped"));
                    self.lost.insert(conn, 0);
                }
            }
            Piece::Unframed(origin, payload) => {
                if let Err(error) = self.decoder.feed_unframed(&origin, payload, show) {
                    self.report(Some(number), error.to_string());
                }
            }
            Piece::Lost(origin, reason) => {
                self.decoder.abandon(&origin);
                let conn = origin.connection();
                let side = origin.dir;
                self.report(Some(number), format!("connection {conn}, from the {side}: {reason}"));
            }
            Piece::Closed(conn) => self.close(conn),
            Piece::Note(note) => console::log(&format!("note: {}:{number}: {note}", args.input.file.display())),
        }
        written
    }
}

/// Whatever can be decoded is. The exit code is 1 if anything could not be.
pub fn run(args: Args) -> Result<Exit, Error> {
    let input = &args.input;
    let out = &Output::default();
    let mut versions = Versions::named(&input.protocol, bot_core::load_protocol(&input.protocol)?);
    let dialect = versions.first().clone();
    args.filter.check_names(
        dialect.schema(),
        dialect.protocol.name == input.protocol || dialect.protocol.manifest.number.is_none(),
    )?;
    args.state.as_deref().map_or(Ok(()), |state| versions.begin_in(state)).map_err(Error::Usage)?;
    let decoder = Decoder::new(versions);
    let coverage = Coverage::new(&dialect.protocol);
    let mut decoding = Decoding {
        args: &args,
        out,
        decoder,
        coverage,
        lost: BTreeMap::new(),
        line: Vec::new(),
        broken: 0,
        undecodable: 0,
    };

    let hints = Hints { from: args.from.or(args.filter.dir), unframed: args.unframed, port: args.port };
    read_traffic(input.open(out)?, &dialect, hints, |number, piece| decoding.take(number, piece))
        .map_err(|error| input.explain(error))?;
    let unfinished: BTreeSet<u64> =
        decoding.decoder.finish().map(|it| it.0).chain(decoding.lost.keys().copied()).collect();
    for conn in unfinished {
        decoding.close(conn);
    }

    let Decoding { coverage, broken, undecodable, .. } = decoding;
    if args.coverage {
        coverage.write(&mut *out.lock(), args.json)?;
    }
    out.lock().flush()?;
    if undecodable > 0 && !args.coverage {
        let protocol = &input.protocol;
        console::error(&format!("{undecodable} frames do not fit their layouts; is {protocol} the right protocol?"));
    }
    Ok(if broken + undecodable == 0 && coverage.is_clean() { Exit::Success } else { Exit::VerdictFailed })
}
