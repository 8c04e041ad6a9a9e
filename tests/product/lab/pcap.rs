use bot_packets::Side;
use serde_json::Value as Json;

use super::decoded;
use crate::support::captures;
use crate::support::pcap::{SESSION, Segment, block, frame, pcap, pcapng, session};
use crate::support::program::Workspace;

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

fn challenge(from: Side) -> Segment {
    let payload = [&b"\xfe\xfd\x09\0\0\0\x01"[..], b"\x09\0\0\0\x0142\0"][from as usize].into();
    Segment { from, sequence: 0, acknowledged: 0, flag: 'U', payload }
}

#[test]
fn each_datagram_is_a_frame_unless_the_capture_cut_it_short() {
    let mut file = pcap(&[Side::Client, Side::Server, Side::Client].map(challenge), 1, false);
    // Its frames are said to end with a checksum.
    file[20] = 0x24;
    let asked = r#""c2s" "Challenge" {"session":1}"#;
    let answered = r#""s2c" "Challenge" {"session":1,"token":"42"}"#;
    assert_eq!(essence(&decoded(&holding(&file), "capture -p gamespy3")), [asked, answered, asked]);

    let whole = frame(&challenge(Side::Server), 1, false);
    let cut = block(6, &[0, 0, 0, whole.len() as u32 - 2, whole.len() as u32], &whole[..whole.len() - 2]);
    let finished =
        holding(&[pcapng(&[challenge(Side::Client)]), cut].concat()).run("decode capture -p gamespy3").expect(0);
    assert_eq!(finished.stdout.lines().count(), 1);
    assert!(finished.stderr.contains("1 packets that the capture's snapshot length cut short"), "{}", finished.stderr);
}

#[test]
fn times_follow_each_interfaces_resolution_and_offset() {
    let (first, bytes) = (pcapng(&[challenge(Side::Client)]), frame(&challenge(Side::Client), 1, false));
    // 1,024 ticks a second, from second 3 on.
    let interface = block(1, &[1, 0, 0x0001_0009, 0x8a, 0x0008_000e, 3, 0, 0], &[]);
    let length = bytes.len() as u32;
    let file = [first, interface, block(6, &[1, 0, 512, length, length], &bytes), block(3, &[length], &bytes)].concat();
    let times: Vec<_> = decoded(&holding(&file), "capture -p gamespy3").iter().map(|it| it["t_ms"].as_f64()).collect();
    assert_eq!(times, [Some(0.0), Some(3500.0), None]);
}

#[test]
fn a_block_shorter_than_its_own_header_is_damage() {
    let file = [pcapng(&[challenge(Side::Client)]), [0x8000_0001, 8, 0, 0].map(u32::to_le_bytes).concat()].concat();
    holding(&file).run("decode capture -p gamespy3").expect_error(2, "capture:2: the capture is damaged");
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

/// The server's `index`th frame of Mir 2, which says where the player stands.
fn location(first_sequence: u32, index: u32) -> Segment {
    let payload = [&[13, 0, 23, 0][..], &index.to_le_bytes(), &[0; 5]].concat();
    Segment { from: Side::Server, sequence: first_sequence + 13 * index, acknowledged: 100, flag: ' ', payload }
}

fn empty(from: Side, flag: char, sequence: u32, acknowledged: u32) -> Segment {
    Segment { from, sequence, acknowledged, flag, payload: Vec::new() }
}

/// The indexes of the locations that are shown, and the notes.
fn locations(file: &[u8], code: i32) -> (Vec<u64>, String) {
    let finished = holding(file).run("decode capture -p mir2 --port 40002 --json").expect(code);
    let index = |packet: &Json| packet["fields"]["Location"]["X"].as_u64().unwrap();
    (captures::parse_lines(&finished.stdout).iter().map(index).collect(), finished.stderr)
}

#[test]
fn a_capture_may_start_anywhere_in_a_connection() {
    let at = |indexes: &[u32]| indexes.iter().map(|index| location(500, *index)).collect::<Vec<_>>();
    assert_eq!(locations(&pcapng(&at(&[2, 0, 1, 3])), 0), (vec![0, 1, 2, 3], String::new()));

    let (shown, notes) = locations(&pcapng(&at(&[2, 0, 3])), 0);
    assert_eq!(shown, [2, 3]);
    assert!(notes.contains("1 packets from before the first bytes") && notes.contains("packet 2"), "{notes}");

    let probe = Segment { sequence: 499, payload: vec![0], ..location(500, 0) };
    assert_eq!(locations(&pcapng(&[vec![probe], at(&[0, 1])].concat()), 0).0, [0, 1]);
}

#[test]
fn what_was_on_its_way_during_a_reset_is_read() {
    let mut reset = frame(&empty(Side::Client, ' ', 100, 513), 1, false);
    reset[47] |= 4;
    let packet = |bytes: Vec<u8>| block(6, &[0, 0, 0, bytes.len() as u32, bytes.len() as u32], &bytes);
    let file = [pcapng(&[location(500, 0)]), packet(reset), packet(frame(&location(500, 1), 1, false))].concat();
    assert_eq!(locations(&file, 0), (vec![0, 1], String::new()));
}

#[test]
fn ports_that_are_used_again_without_a_syn_start_a_connection() {
    let closing = [empty(Side::Client, 'F', 100, 513), empty(Side::Server, 'F', 513, 101)];
    let segments = [&[location(500, 0)][..], &closing, &[location(500, 0), location(9000, 1)]].concat();
    let (shown, notes) = locations(&pcapng(&segments), 0);
    assert_eq!(shown, [0, 1]);
    assert!(notes.contains("capture:5: a new connection uses the ports of an earlier one"), "{notes}");
    assert_eq!(locations(&pcapng(&[location(500, 0), location(2_000_000_000, 1)]), 0).0, [0, 1]);
}

#[test]
fn every_packet_that_is_left_out_is_counted() {
    let (_, notes) = locations(&pcapng(&[location(500, 0), empty(Side::Client, ' ', 100, 526)]), 0);
    assert!(notes.contains("from the server: the capture lacks the last 13 bytes"), "{notes}");

    let mut file = pcapng(&[location(500, 0), challenge(Side::Client), location(500, 2), location(500, 3)]);
    let changed = |at: usize, value: u8| {
        let mut bytes = frame(&location(500, 1), 1, false);
        bytes[at] = value;
        block(6, &[0, 0, 0, bytes.len() as u32, bytes.len() as u32], &bytes)
    };
    // The flag for more fragments, a port, and the length of the TCP header.
    file.extend([changed(20, 0x20), changed(34, 1), changed(46, 0)].concat());
    let (shown, notes) = locations(&file, 1);
    assert_eq!(shown, [0]);
    for note in [
        "1 packets that are not TCP are left out: packet 2",
        "2 packets that follow a gap are left out: packets 3, 4",
        "1 packets that are IP fragments are left out: packet 5",
        "1 packets on other ports are left out: packet 6",
        "1 packets whose headers are damaged are left out: packet 7",
    ] {
        assert!(notes.contains(note), "{notes}");
    }
}
