//! Runs recordings through the code behind `sockbot decode` and `sockbot encode`.

use std::path::PathBuf;

use bot_net::recording::{Decoder, Encoder, PacketLine, Versions, WireLine};
use serde_json::Value as Json;

pub fn path(name: &str) -> PathBuf {
    std::path::absolute("tests/captures").unwrap().join(name)
}

/// The names of a game's captures, as [`read`] takes them.
pub fn list(game: &str) -> Vec<String> {
    let names = path(game).read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<_> = names.filter(|it| it.ends_with(".jsonl")).map(|it| format!("{game}/{it}")).collect();
    names.sort();
    assert!(!names.is_empty(), "no captures of {game}");
    names
}

pub fn parse_lines(text: &str) -> Vec<Json> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub fn read(name: &str) -> Vec<Json> {
    parse_lines(&std::fs::read_to_string(path(name)).unwrap())
}

pub fn wire_lines(lines: &[Json]) -> Vec<WireLine> {
    lines.iter().map(|line| serde_json::from_value(line.clone()).unwrap()).collect()
}

/// The packets as JSON that has been printed and read back.
pub fn decode(protocol: &str, lines: Vec<WireLine>) -> Vec<Json> {
    let (mut decoder, mut text) = (Decoder::new(Versions::load(protocol).unwrap()), String::new());
    for line in lines {
        let print = |packet: PacketLine| {
            let (plain, mut quick) = (serde_json::to_string(&packet).unwrap(), Vec::new());
            packet.write_json(&mut quick);
            assert_eq!(str::from_utf8(&quick).unwrap(), plain);
            text += &(plain + "\n");
        };
        decoder.feed(line, print).unwrap();
    }
    assert_eq!(decoder.finish().collect::<Vec<_>>(), []);
    parse_lines(&text)
}

pub fn encode(protocol: &str, packets: &[Json]) -> Vec<WireLine> {
    let mut encoder = Encoder::new(Versions::load(protocol).unwrap());
    packets.iter().map(|packet| encoder.encode(serde_json::from_value(packet.clone()).unwrap()).unwrap()).collect()
}

/// Decodes recorded frames, checks their ids, and checks that the packets encode back to the same bytes. A frame for
/// which `is_compressed` holds need only decode to the same packet. Returns the packets, one a line.
pub fn round_trip(protocol: &str, recorded: &[Json], is_compressed: impl Fn(&Json) -> bool) -> Vec<Json> {
    let packets = decode(protocol, wire_lines(recorded));
    assert_eq!(packets.len(), recorded.len());
    let encoded = encode(protocol, &packets);
    for (index, ((line, packet), again)) in recorded.iter().zip(&packets).zip(&encoded).enumerate() {
        let place = format!("{protocol}, line {}, {}", index + 1, line["name"]);
        assert_eq!(packet["error"], Json::Null, "{place}");
        assert_eq!(packet["id"], line["id"], "{place}");
        assert!(is_compressed(line) || line["wire"] == hex::encode(&again.wire), "{place}: encodes differently");
    }
    assert!(decode(protocol, encoded) == packets, "{protocol}: what was encoded decodes differently");
    packets
}

/// The same streams cut into other reads, whose sizes cycle through `sizes`.
pub fn resplit(lines: &[WireLine], sizes: &[usize]) -> Vec<WireLine> {
    let (mut sizes, mut reads) = (sizes.iter().cycle(), Vec::new());
    for run in lines.chunk_by(|a, b| (a.origin.conn, a.origin.dir) == (b.origin.conn, b.origin.dir)) {
        let stream: Vec<u8> = run.iter().flat_map(|line| line.wire.clone()).collect();
        let mut rest = &stream[..];
        while !rest.is_empty() {
            let read = rest.split_off(..rest.len().min(*sizes.next().unwrap())).unwrap();
            reads.push(WireLine { origin: run[0].origin.clone(), wire: read.to_vec() });
        }
    }
    reads
}

/// Asserts that a capture gives the same packets however it is cut into reads.
pub fn assert_splits_agree(protocol: &str, name: &str, sizes: &[usize]) {
    let mut lines = wire_lines(&read(name));
    lines.iter_mut().for_each(|line| line.origin.t_ms = None);
    assert!(decode(protocol, resplit(&lines, sizes)) == decode(protocol, lines), "{name} cut at {sizes:?}");
}
