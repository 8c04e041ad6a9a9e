//! Any text as a hex dump, and any bytes as each program would dump them.

use bot_net::recording::{Hints, Piece, read_traffic};

use super::traffic::{TRANSPORTS, pieces};
use super::{Target, pick, seed};
use crate::support::pcap;

pub const HEX_DUMP: Target = Target { name: "hex_dump", seeds, check };

/// Prints up to 16 bytes that lie at an offset.
type Row = fn(usize, &[u8]) -> String;

const PROGRAMS: [(&str, Row); 9] = [
    ("xxd", |at, row| format!("{at:08x}: {:40} {}", grouped(row, 2), shown(row))),
    ("xxd -p", |_, row| hex::encode(row)),
    ("xxd -i", |_, row| row.iter().map(|byte| format!(" 0x{byte:02x},")).collect()),
    ("hexdump -C", |at, row| format!("{at:08x}  {:49} |{}|", halves(row), shown(row))),
    ("Wireshark", |at, row| format!("{at:04x}   {:49} {}", grouped(row, 1), shown(row))),
    ("tcpdump -X", |at, row| format!("\t0x{at:04x}:  {:40} {}", grouped(row, 2), shown(row))),
    ("L1J", |at, row| format!("{at:04x}: {:50} {}", grouped(row, 1), shown(row))),
    ("od -A x -t x1z", |at, row| format!("{at:06x} {:48} >{}<", grouped(row, 1), shown(row))),
    ("od -b", |at, row| row.iter().fold(format!("{at:07o}"), |line, byte| format!("{line} {byte:03o}"))),
];

fn grouped(row: &[u8], size: usize) -> String {
    row.chunks(size).map(hex::encode).collect::<Vec<_>>().join(" ")
}

fn halves(row: &[u8]) -> String {
    row.chunks(8).map(|half| grouped(half, 1)).collect::<Vec<_>>().join("  ")
}

fn shown(row: &[u8]) -> String {
    row.iter().map(|&byte| if (b' '..=b'~').contains(&byte) { byte.into() } else { '.' }).collect()
}

fn dump(bytes: &[u8], row: Row) -> String {
    bytes.chunks(16).enumerate().map(|(index, bytes)| row(16 * index, bytes) + "\n").collect()
}

fn check(mut input: &[u8]) -> Option<()> {
    if *pick(&mut input, &[true, false])? {
        // A recording may reuse a closed connection's number.
        input.iter().all(|&byte| byte != b'"').then_some(())?;
        // A `*` before a high offset stands for megabytes, which would take most of the fuzzer's time.
        let is_high = |word: &[u8]| word.iter().skip_while(|&&digit| digit == b'0').count() > 4;
        (!input.contains(&b'*') || !input.split(|it| !it.is_ascii_hexdigit()).any(is_high)).then_some(())?;
        return pieces(input, &TRANSPORTS[0]).map(drop);
    }
    let (program, row) = pick(&mut input, &PROGRAMS).filter(|_| !input.is_empty())?;
    let (text, mut read) = (dump(input, *row), Vec::new());
    let hints = Hints { unframed: true, ..Hints::default() };
    let outcome = read_traffic(text.as_bytes(), &TRANSPORTS[0], hints, |_, piece| {
        if let Piece::Unframed(_, bytes) = piece {
            read.push(bytes.to_vec());
        }
        Ok(())
    });
    assert!(outcome.is_ok() && read == [input], "{program} prints\n{text}which gives {outcome:?} {read:02x?}");
    Some(())
}

fn seeds() -> Vec<Vec<u8>> {
    let segments = pcap::session();
    let (bytes, mut seeds) = (b"\x12\0\x1bcafe 12 34 |ab| and so on", Vec::new());
    for (program, (_, row)) in PROGRAMS.into_iter().enumerate() {
        let captured: String = segments[..4].iter().map(|it| dump(&pcap::frame(it, 1, false), row) + "\n").collect();
        let labelled = format!("[Client] note\n{0}S -> C\n{0}", dump(bytes, row));
        seeds.extend([seed(&[1, program], bytes), seed(&[0], captured), seed(&[0], labelled)]);
    }
    seeds.push(seed(&[0], dump(&[7; 16], PROGRAMS[3].1) + "*\n00000040\n    00000000  03 01  ..\nc2s: 0a:0b"));
    seeds
}
