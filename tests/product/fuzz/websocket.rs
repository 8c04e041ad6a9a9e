//! One side of a WebSocket, from its HTTP head on. Captures and live connections have the same readers.

use std::sync::{Arc, LazyLock};

use bot_net::Dialect;
use bot_net::recording::{Hints, Piece, read_traffic};
use bot_packets::{Protocol, Side};

use super::{Target, pick, seed};
use crate::support::pcap::{Segment, pcap};

pub const WEBSOCKET: Target = Target { name: "websocket", seeds, check };

const LIMIT: usize = 2000;
/// A message may also hold a frame's header, and has its length before it.
const LONGEST: usize = LIMIT + 1024 + 4;

static DIALECT: LazyLock<Arc<Dialect>> = LazyLock::new(|| {
    let manifest =
        format!("transport = 'websocket'\nframing = {{ id = 'u8', max_frame = {LIMIT}, max_inflated = {LIMIT} }}");
    Dialect::new(Protocol::from_text(&manifest, "").unwrap(), &[]).unwrap()
});

/// The messages of a stream that is captured in segments of this size.
fn messages(from: Side, stream: &[u8], size: usize) -> Vec<Vec<u8>> {
    let segment =
        |sequence, flag, payload: &[u8]| Segment { from, sequence, acknowledged: 0, flag, payload: payload.into() };
    let data = stream.chunks(size).zip((1..).step_by(size)).map(|(payload, sequence)| segment(sequence, ' ', payload));
    let segments: Vec<_> = std::iter::once(segment(0, 'S', &[])).chain(data).collect();
    let mut messages = Vec::new();
    let _ = read_traffic(&pcap(&segments, 1, false)[..], &DIALECT, Hints::default(), |_, piece| {
        if let Piece::Bytes(_, message) = piece {
            messages.push(message.to_vec());
        }
        Ok(())
    });
    messages
}

fn check(mut input: &[u8]) -> Option<()> {
    let from = *pick(&mut input, &Side::BOTH)?;
    let size = *pick(&mut input, &[1, 3, 61])?;
    let whole = messages(from, input, 60_000);
    assert!(whole.iter().all(|message| message.len() <= LONGEST));
    // After plain HTTP, a head is only looked for at the start of a segment, so smaller ones may find more.
    assert!(messages(from, input, size).starts_with(&whole));
    whole.first().map(drop)
}

fn seeds() -> Vec<Vec<u8>> {
    const HEADS: [&str; 2] = [
        "GET / HTTP/1.1\r\nUpgrade: websocket\r\n\r\n",
        "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\n\r\n",
    ];
    // Text, a message in two fragments with a ping between them, RFC 7692's "Hello" twice with its context, and a close.
    const FRAMES: [(u8, &[u8]); 7] = [
        (0x81, b"text"),
        (0x02, b"\x01sp"),
        (0x89, b"ping"),
        (0x80, b"lit"),
        (0xc1, b"\xf2\x48\xcd\xc9\xc9\x07\0"),
        (0xc1, b"\xf2\0\x11\0\0"),
        (0x88, b"\x03\xe8bye"),
    ];
    let mut seeds = Vec::new();
    for from in Side::BOTH {
        let mut frames = Vec::new();
        for (first, payload) in FRAMES {
            let (masked, key) = if from == Side::Client { (0x80, 0x5a) } else { (0, 0) };
            frames.extend([first, masked | payload.len() as u8]);
            frames.extend(if from == Side::Client { &[0x5a; 4][..] } else { &[] });
            frames.extend(payload.iter().map(|byte| byte ^ key));
        }
        assert_eq!(messages(from, &frames, 1)[2..], [b"\x80\0\0\x05Hello"; 2]);
        for size in 0..3 {
            seeds.push(seed(&[from as usize, size], [HEADS[from as usize].as_bytes(), &frames].concat()));
            seeds.push(seed(&[from as usize, size], &frames));
        }
    }
    seeds
}
