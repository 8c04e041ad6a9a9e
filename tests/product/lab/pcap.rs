use std::sync::{Arc, LazyLock};

use bot_net::Dialect;
use bot_net::recording::{Hints, read_traffic};
use bot_packets::Side;
use etherparse::PacketBuilder;
use proptest::prelude::*;
use serde_json::Value as Json;

use super::decoded;
use crate::support::captures;
use crate::support::program::Workspace;

const SESSION: &str = "lineage/350c-gbk-player-a.jsonl";
/// Both directions wrap during the session.
const FIRST: [u32; 2] = [u32::MAX - 40, u32::MAX - 900];

#[derive(Clone)]
struct Segment {
    from: Side,
    sequence: u32,
    acknowledged: u32,
    /// As in `S` for SYN and `F` for FIN.
    flag: char,
    payload: Vec<u8>,
}

/// A ciphered session, where one byte out of place spoils all that follows.
fn session() -> Vec<Segment> {
    let (mut next, mut segments) = (FIRST, Vec::new());
    let reads = captures::resplit(&captures::wire_lines(&captures::read(SESSION)), &[5, 90, 33]);
    let data = reads.into_iter().map(|read| (read.origin.dir, ' ', read.wire));
    let ends = |flag| Side::BOTH.map(|from| (from, flag, Vec::new()));
    for (from, flag, payload) in ends('S').into_iter().chain(data).chain(ends('F')) {
        let (sequence, acknowledged) = (next[from as usize], next[from.other() as usize]);
        next[from as usize] = sequence.wrapping_add(payload.len().max(1) as u32);
        segments.push(Segment { from, sequence, acknowledged, flag, payload });
    }
    segments
}

/// `link` is the number that capture files give the kind of link.
fn frame(segment: &Segment, link: u16, is_v6: bool) -> Vec<u8> {
    let (own, other) = (segment.from as u8 + 1, segment.from.other() as u8 + 1);
    let ethernet = PacketBuilder::ethernet2([own; 6], [other; 6]);
    let ip = if is_v6 { ethernet.ipv6([own; 16], [other; 16], 9) } else { ethernet.ipv4([own; 4], [other; 4], 9) };
    let tcp = ip.tcp(40_000 + u16::from(own), 40_000 + u16::from(other), segment.sequence, 999);
    let tcp = match (segment.flag, segment.from) {
        ('S', Side::Client) => tcp.syn(),
        ('S', _) => tcp.syn().ack(segment.acknowledged),
        ('F', _) => tcp.fin().ack(segment.acknowledged),
        _ => tcp.ack(segment.acknowledged),
    };
    let mut bytes = Vec::new();
    tcp.write(&mut bytes, &segment.payload).unwrap();
    if let Some((_, header)) = [(0, 4), (101, 0), (113, 16), (276, 20)].into_iter().find(|it| it.0 == link) {
        bytes.splice(..14, vec![0; header]);
    }
    bytes
}

fn pcap(segments: &[Segment], link: u16, is_v6: bool) -> Vec<u8> {
    let mut file = [0xa1b2_c3d4, 0x0002_0004, 0, 0, 65_535, link.into()].map(u32::to_be_bytes).concat();
    for (bytes, time) in segments.iter().map(|it| frame(it, link, is_v6)).zip(0..) {
        file.extend([7, time * 500, bytes.len() as u32, bytes.len() as u32].map(u32::to_be_bytes).concat());
        file.extend(bytes);
    }
    file
}

fn pcapng(segments: &[Segment]) -> Vec<u8> {
    let block = |kind: u32, words: &[u32], bytes: &[u8]| {
        let mut body: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).chain(bytes.to_vec()).collect();
        body.resize(body.len().next_multiple_of(4), 0);
        let length = (body.len() as u32 + 12).to_le_bytes();
        [&kind.to_le_bytes()[..], &length, &body, &length].concat()
    };
    let mut file = [block(0x0a0d_0d0a, &[0x1a2b_3c4d, 1, !0, !0], &[]), block(1, &[1, 0], &[])].concat();
    for bytes in segments.iter().map(|it| frame(it, 1, false)) {
        file.extend(block(6, &[0, 0, 0, bytes.len() as u32, bytes.len() as u32], &bytes));
    }
    file
}

fn holding(file: &[u8]) -> Workspace {
    let workspace = Workspace::new();
    std::fs::write(workspace.path("capture"), file).unwrap();
    workspace
}

fn essence(packets: &[Json]) -> Vec<String> {
    packets.iter().map(|it| format!("{} {} {}", it["dir"], it["name"], it["fields"])).collect()
}

fn expected() -> Vec<String> {
    essence(&captures::decode("lineage", captures::wire_lines(&captures::read(SESSION))))
}

#[test]
fn reads_both_formats_on_every_link() {
    let (segments, expected) = (session(), expected());
    let links = [(0, false), (1, false), (1, true), (101, true), (113, false), (276, true)];
    for file in links.map(|(link, is_v6)| pcap(&segments, link, is_v6)).into_iter().chain([pcapng(&segments)]) {
        assert!(essence(&decoded(&holding(&file), "capture -p lineage")) == expected);
    }
    assert_eq!(decoded(&holding(&pcap(&segments, 1, false)), "capture -p lineage")[0]["t_ms"], 1.5);
    holding(&pcapng(&segments)).run("decode capture -p lineage --port 9").expect_error(2, "no TCP traffic on port 9");
}

#[test]
fn survives_reordered_repeated_and_overlapping_segments() {
    let segments = session();
    for window in [2, 3, 7] {
        let mut shuffled = segments[..2].to_vec();
        for group in segments[2..].chunks(window) {
            shuffled.extend(group.iter().rev().cloned());
            // Sent again, joined with the next if that is of the same side.
            let rest = group[1..].iter().take_while(|it| it.from == group[0].from).flat_map(|it| it.payload.clone());
            shuffled
                .push(Segment { payload: group[0].payload.iter().copied().chain(rest).collect(), ..group[0].clone() });
        }
        shuffled.push(segments[9].clone());
        assert!(essence(&decoded(&holding(&pcapng(&shuffled)), "capture -p lineage")) == expected(), "{window}");
    }
}

#[test]
fn the_same_ports_can_carry_a_second_connection() {
    let packets = decoded(&holding(&pcapng(&[session(), session()].concat())), "capture -p lineage --conn 2");
    assert!(essence(&packets) == expected());
}

#[test]
fn a_missing_segment_costs_only_its_direction() {
    let mut segments = session();
    segments.remove(segments.iter().rposition(|it| it.from == Side::Server && it.payload.len() == 90).unwrap());
    let finished = holding(&pcapng(&segments)).run("decode capture -p lineage --json --dir c2s");
    let finished = finished.expect_error(1, "from the server: the capture lacks what follows byte");
    let from_client: Vec<_> = expected().into_iter().filter(|it| it.starts_with("\"c2s")).collect();
    assert!(essence(&captures::parse_lines(&finished.stdout)) == from_client);
}

#[test]
fn reads_whole_packets_pasted_from_wireshark() {
    let dump = |segment| {
        let bytes = frame(segment, 1, false);
        let row = |(index, row): (usize, &[u8])| {
            format!("{:04x}  {}\n", index * 16, row.iter().map(|byte| format!(" {byte:02x}")).collect::<String>())
        };
        bytes.chunks(16).enumerate().map(row).collect::<String>() + "\n"
    };
    let segments = session();
    let text: String = segments.iter().map(dump).collect();
    assert!(essence(&decoded(&holding(text.as_bytes()), "capture -p lineage")) == expected());
}

proptest! {
    #[test]
    fn damaged_input_never_panics(
        changes in prop::collection::vec((0..4000usize, any::<u8>()), 1..12),
        text in "(( {0,4}(0x)?0{0,6}[0-9a-f]{1,2}:?)?( {1,3}[0-9a-f]{2}){0,18}[ |*é.cs]{0,4}\n){1,6}",
    ) {
        static DIALECT: LazyLock<Arc<Dialect>> = LazyLock::new(|| Dialect::load("lineage").unwrap());
        static SEGMENTS: LazyLock<Vec<Segment>> = LazyLock::new(session);
        for mut file in [pcapng(&SEGMENTS[..50]), pcap(&SEGMENTS[..50], 1, true), text.into()] {
            changes.iter().for_each(|&(at, byte)| file.get_mut(at).into_iter().for_each(|it| *it = byte));
            let mut last = 0;
            let _ = read_traffic(&file[..], &DIALECT, Hints::default(), |place, _| {
                assert!(place >= std::mem::replace(&mut last, place));
                Ok(())
            });
        }
    }
}
