//! `sockbot decode`

mod coverage;
pub mod show;

use std::collections::BTreeSet;
use std::io::{self, Write};

use bot_core::text::printable;
use bot_net::recording::{Decoder, Hints, PacketLine, Piece, Versions, read_traffic};
use bot_packets::schema::did_you_mean;
use bot_packets::{Schema, Side};
use coverage::Coverage;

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
    /// Only these packets, by name or id; * stands for any text
    #[arg(long, visible_alias = "name", value_name = "NAME", value_delimiter = ',', help_heading = "Filters")]
    only: Vec<String>,
    /// All but these
    #[arg(long, value_name = "NAME", value_delimiter = ',', help_heading = "Filters")]
    skip: Vec<String>,
    /// Only one direction: c2s or s2c
    #[arg(long, value_parser = side, help_heading = "Filters")]
    dir: Option<Side>,
    /// Only this connection
    #[arg(long, value_name = "NUMBER", help_heading = "Filters")]
    conn: Option<u64>,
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

fn side(text: &str) -> Result<Side, &'static str> {
    match text {
        "c2s" | "client" => Ok(Side::Client),
        "s2c" | "server" => Ok(Side::Server),
        _ => Err("write c2s or client, or s2c or server"),
    }
}

fn fits(pattern: &str, name: &str) -> bool {
    let Some((head, tail)) = pattern.split_once('*') else { return pattern == name };
    name.strip_prefix(head)
        .is_some_and(|rest| (0..=rest.len()).filter_map(|at| rest.get(at..)).any(|it| fits(tail, it)))
}

impl Args {
    fn shows(&self, packet: &PacketLine) -> bool {
        let is_meant = |it: &String| packet.name.is_some_and(|name| fits(it, name)) || it.parse() == Ok(packet.id);
        (self.only.is_empty() || self.only.iter().any(is_meant))
            && !self.skip.iter().any(is_meant)
            && self.dir.is_none_or(|dir| dir == packet.origin.dir)
            && self.conn.is_none_or(|conn| conn == packet.origin.conn.unwrap_or(0))
    }

    /// A name that the protocol lacks is only a warning where a handshake may pick another version.
    fn check_names(&self, schema: &Schema, is_final: bool) -> Result<(), Error> {
        let names = || schema.packets().iter().map(|def| def.name.as_str());
        let is_unknown = |it: &&String| it.parse::<u32>().is_err() && !names().any(|name| fits(it, name));
        for pattern in self.only.iter().chain(&self.skip).filter(is_unknown) {
            let message = format!("there is no packet `{pattern}`{}", did_you_mean(pattern, names()));
            if is_final {
                return Err(Error::Usage(message));
            }
            console::log(&format!("warning: in the newest version {message}"));
        }
        Ok(())
    }
}

struct Decoding<'a> {
    args: &'a Args,
    out: &'a Output,
    decoder: Decoder,
    coverage: Coverage,
    /// The connections whose frames can no longer be found.
    lost: BTreeSet<u64>,
    line: Vec<u8>,
    broken: u64,
    undecodable: u64,
}

impl Decoding<'_> {
    fn report(&mut self, number: Option<u64>, message: String) {
        let number = number.map(|it| format!(":{it}")).unwrap_or_default();
        console::log(&format!("error: {}{number}: {}", self.args.input.file.display(), printable(&message)));
        self.broken += 1;
    }

    fn close(&mut self, conn: u64) {
        let (cuts, was_lost) = (self.decoder.close(conn), self.lost.remove(&conn));
        for (side, error) in cuts.into_iter().filter(|_| !was_lost) {
            self.report(None, format!("connection {conn}, from the {side}: {error}"));
        }
    }

    fn take(&mut self, number: u64, piece: Piece) -> io::Result<()> {
        let (args, out, mut written) = (self.args, &mut *self.out.lock(), Ok(()));
        let show = |packet: PacketLine| {
            if written.is_err() || !args.shows(&packet) {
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
                let conn = origin.conn.unwrap_or(0);
                if !self.lost.contains(&conn)
                    && let Err(error) = self.decoder.feed_bytes(&origin, bytes, show)
                {
                    self.report(Some(number), format!("{error}; the rest of connection {conn} is skipped"));
                    self.lost.insert(conn);
                }
            }
            Piece::Unframed(origin, payload) => {
                if let Err(error) = self.decoder.feed_unframed(&origin, payload, show) {
                    self.report(Some(number), error.to_string());
                }
            }
            Piece::Lost(origin, reason) => {
                self.decoder.abandon(&origin);
                let (conn, side) = (origin.conn.unwrap_or(0), origin.dir);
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
    let (input, out) = (&args.input, &Output::default());
    let mut versions = Versions::named(&input.protocol, bot_core::load_protocol(&input.protocol)?);
    let dialect = versions.first().clone();
    args.check_names(
        dialect.schema(),
        dialect.protocol.name == input.protocol || dialect.protocol.manifest.number.is_none(),
    )?;
    args.state.as_deref().map_or(Ok(()), |state| versions.begin_in(state)).map_err(Error::Usage)?;
    let (decoder, coverage) = (Decoder::new(versions), Coverage::new(&dialect.protocol));
    let mut decoding = Decoding {
        args: &args,
        out,
        decoder,
        coverage,
        lost: BTreeSet::new(),
        line: Vec::new(),
        broken: 0,
        undecodable: 0,
    };

    let hints = Hints { from: args.from.or(args.dir), unframed: args.unframed, port: args.port };
    read_traffic(input.open(out)?, &dialect, hints, |number, piece| decoding.take(number, piece))
        .map_err(|error| input.explain(error))?;
    let unfinished: BTreeSet<u64> = decoding.decoder.finish().map(|it| it.0).collect();
    unfinished.into_iter().for_each(|conn| decoding.close(conn));

    let Decoding { coverage, broken, undecodable, .. } = decoding;
    if args.coverage {
        coverage.write(&mut *out.lock(), args.json)?;
    }
    out.lock().flush()?;
    if undecodable > 0 && !args.coverage {
        let protocol = &input.protocol;
        console::log(&format!(
            "error: {undecodable} frames do not fit their layouts; is {protocol} the right protocol?"
        ));
    }
    Ok(if broken + undecodable == 0 && coverage.is_clean() { Exit::Success } else { Exit::VerdictFailed })
}
