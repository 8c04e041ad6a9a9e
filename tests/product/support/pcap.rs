//! Writes a recorded session as tcpdump and Wireshark would have captured it.

use bot_packets::Side;
use etherparse::PacketBuilder;

use super::captures;

pub const SESSION: &str = "lineage/350c-gbk-player-a.jsonl";
/// Both directions wrap during the session.
const FIRST: [u32; 2] = [u32::MAX - 40, u32::MAX - 900];

#[derive(Clone)]
pub struct Segment {
    pub from: Side,
    pub sequence: u32,
    pub acknowledged: u32,
    /// `S` for SYN, `F` for FIN, or `U` for a UDP datagram instead.
    pub flag: char,
    pub payload: Vec<u8>,
}

/// A ciphered session, where one byte out of place spoils all that follows.
pub fn session() -> Vec<Segment> {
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
pub fn frame(segment: &Segment, link: u16, is_v6: bool) -> Vec<u8> {
    let (own, other) = (segment.from as u8 + 1, segment.from.other() as u8 + 1);
    let ethernet = PacketBuilder::ethernet2([own; 6], [other; 6]);
    let ip = if is_v6 { ethernet.ipv6([own; 16], [other; 16], 9) } else { ethernet.ipv4([own; 4], [other; 4], 9) };
    let (source, destination, mut bytes) = (40_000 + u16::from(own), 40_000 + u16::from(other), Vec::new());
    if segment.flag == 'U' {
        ip.udp(source, destination).write(&mut bytes, &segment.payload).unwrap();
    } else {
        let tcp = ip.tcp(source, destination, segment.sequence, 999);
        let tcp = match (segment.flag, segment.from) {
            ('S', Side::Client) => tcp.syn(),
            ('S', _) => tcp.syn().ack(segment.acknowledged),
            ('F', _) => tcp.fin().ack(segment.acknowledged),
            _ => tcp.ack(segment.acknowledged),
        };
        tcp.write(&mut bytes, &segment.payload).unwrap();
    }
    let kind = &bytes[12..14];
    let header = match link {
        0 => vec![0; 4],
        101 => Vec::new(),
        // With a VLAN tag.
        113 => [&[0; 14][..], &[0x81, 0, 0, 7], kind].concat(),
        276 => [kind, &[0; 18]].concat(),
        _ => return bytes,
    };
    bytes.splice(..14, header);
    bytes
}

pub fn pcap(segments: &[Segment], link: u16, is_v6: bool) -> Vec<u8> {
    let mut file = [0xa1b2_c3d4, 0x0002_0004, 0, 0, 65_535, link.into()].map(u32::to_be_bytes).concat();
    for (bytes, time) in segments.iter().map(|it| frame(it, link, is_v6)).zip(0..) {
        file.extend([7, time * 500, bytes.len() as u32, bytes.len() as u32].map(u32::to_be_bytes).concat());
        file.extend(bytes);
    }
    file
}

pub fn block(kind: u32, words: &[u32], bytes: &[u8]) -> Vec<u8> {
    let mut body: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).chain(bytes.to_vec()).collect();
    body.resize(body.len().next_multiple_of(4), 0);
    let length = (body.len() as u32 + 12).to_le_bytes();
    [&kind.to_le_bytes()[..], &length, &body, &length].concat()
}

pub fn pcapng(segments: &[Segment]) -> Vec<u8> {
    let mut file = [block(0x0a0d_0d0a, &[0x1a2b_3c4d, 1, !0, !0], &[]), block(1, &[1, 0], &[])].concat();
    for bytes in segments.iter().map(|it| frame(it, 1, false)) {
        file.extend(block(6, &[0, 0, 0, bytes.len() as u32, bytes.len() as u32], &bytes));
    }
    file
}
