//! The files that `decode` and `encode` read: packet captures and recordings.

use std::collections::HashSet;
use std::io::Read;
use std::sync::{Arc, LazyLock};

use bot_net::Dialect;
use bot_net::recording::{Decoder, Encoder, Hints, PacketLine, Piece, Versions, WireLine, parse_line, read_traffic};

use super::packets::{CAPTURED, DIALECTS};
use super::{Target, pick, seed};
use crate::support::{captures, pcap};

pub const PCAP: Target = Target { name: "pcap", seeds: pcap_seeds, check: check_pcap };
pub const RECORDING: Target = Target { name: "recording", seeds: recording_seeds, check: check_recording };

/// One protocol over TCP and one over UDP.
pub static TRANSPORTS: LazyLock<[Arc<Dialect>; 2]> =
    LazyLock::new(|| ["lineage", "gamespy3"].map(|name| Dialect::load(name).unwrap()));

/// Gives a few bytes at a time, as a pipe may.
struct Trickle<'a>(&'a [u8]);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        (&mut self.0).take(61).read(buffer)
    }
}

/// The pieces come in the order of the file, and none after the end of its connection or direction.
pub fn pieces(file: impl Read, dialect: &Arc<Dialect>) -> Option<Vec<String>> {
    let (mut pieces, mut last_place, mut closed, mut lost) = (Vec::new(), 0, HashSet::new(), HashSet::new());
    let outcome = read_traffic(file, dialect, Hints::default(), |place, piece| {
        assert!(place >= std::mem::replace(&mut last_place, place));
        match &piece {
            Piece::Bytes(at, _) => assert!(!closed.contains(&at.conn) && !lost.contains(&(at.conn, at.dir))),
            Piece::Lost(at, _) => assert!(lost.insert((at.conn, at.dir))),
            Piece::Closed(conn) => assert!(closed.insert(Some(*conn))),
            _ => {}
        }
        pieces.push(match piece {
            Piece::Bytes(origin, bytes) => format!("{origin:?} {}", hex::encode(&bytes[..bytes.len().min(99)])),
            Piece::Unframed(origin, bytes) => format!("{origin:?} {}", bytes.len()),
            other => format!("{other:?}"),
        });
        Ok(())
    });
    outcome.ok().map(|()| pieces)
}

fn check_pcap(mut input: &[u8]) -> Option<()> {
    let dialect = pick(&mut input, &*TRANSPORTS)?;
    input.first().filter(|it| [0x0a, 0xa1, 0xd4, 0x4d, 0x34].contains(it))?;
    let whole = pieces(input, dialect);
    assert_eq!(pieces(Trickle(input), dialect), whole);
    whole.map(drop)
}

fn pcap_seeds() -> Vec<Vec<u8>> {
    let segments = &pcap::session()[..12];
    let datagrams: Vec<_> = segments[2..6].iter().map(|it| pcap::Segment { flag: 'U', ..it.clone() }).collect();
    let files = |transport, segments| {
        let links = [(0, false), (1, false), (1, true), (101, true), (113, false), (276, true)];
        let files = links.map(|(link, is_v6)| pcap::pcap(segments, link, is_v6));
        files.into_iter().chain([pcap::pcapng(segments)]).map(move |file| seed(&[transport], file))
    };
    files(0, segments).chain(files(1, &datagrams)).collect()
}

/// The packets as `decode --json` prints them, up to the first broken frame.
fn decoded(dialect: &Arc<Dialect>, lines: Vec<WireLine>) -> Vec<Vec<u8>> {
    let (mut decoder, mut packets) = (Decoder::new(Versions::only(dialect.clone())), Vec::new());
    let mut print = |packet: PacketLine| {
        packets.push(Vec::new());
        packet.write_json(packets.last_mut().unwrap());
    };
    let is_whole = lines.into_iter().all(|line| decoder.feed(line, &mut print).is_ok());
    // A broken frame may have been printed, or be the container of those that were.
    packets.truncate(if is_whole { packets.len() } else { 0 });
    packets
}

fn encoded<'a>(dialect: &Arc<Dialect>, lines: impl Iterator<Item = &'a [u8]>) -> Result<Vec<WireLine>, String> {
    let mut encoder = Encoder::new(Versions::only(dialect.clone()));
    let encode = |line| encoder.encode(parse_line(1, line).map_err(|it| it.to_string())?).map_err(|it| it.to_string());
    lines.map(encode).collect()
}

/// The input is tried as packets to encode and as a recording. What `decode` prints, `encode` must take and keep.
fn check_recording(mut input: &[u8]) -> Option<()> {
    let dialect = pick(&mut input, &*DIALECTS)?;
    input.starts_with(b"{\"").then_some(())?;
    let lines = encoded(dialect, input.trim_ascii_end().split(|&byte| byte == b'\n')).ok().or_else(|| {
        let mut lines = Vec::new();
        let outcome = read_traffic(input, dialect, Hints::default(), |_, piece| {
            if let Piece::Bytes(origin, bytes) = piece {
                lines.push(WireLine { origin, wire: bytes.into() });
            }
            Ok(())
        });
        outcome.ok().map(|()| lines)
    })?;
    let packets = decoded(dialect, lines);
    let again = decoded(dialect, encoded(dialect, packets.iter().map(Vec::as_slice)).unwrap());
    let text = |lines: &[Vec<u8>]| String::from_utf8(lines.join(&b'\n')).unwrap();
    assert_eq!(text(&again), text(&packets));
    packets.first().map(drop)
}

fn recording_seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for (protocol, (dialect, (_, capture))) in DIALECTS.iter().zip(CAPTURED).enumerate() {
        let mut lines = captures::wire_lines(&captures::read(capture));
        lines.truncate(lines.iter().take(12).take_while(|line| line.wire.len() < 500).count());
        let recording: Vec<_> = lines.iter().map(|line| serde_json::to_vec(line).unwrap()).collect();
        seeds.extend([recording, decoded(dialect, lines)].map(|lines| seed(&[protocol], lines.join(&b'\n'))));
    }
    seeds
}
