//! Every kind of framing, with ciphers, compression and containers that start between frames.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use bot_net::games::CIPHERS;
use bot_net::games::minecraft::AesCfb8;
use bot_net::{CipherFactory, Dialect, Envelope, Inflater, Interest, Reassembly, Tally, Wire};
use bot_packets::{Protocol, Side};

use super::{Target, pick, seed};

pub const FRAMING: Target = Target { name: "framing", seeds, check };

/// The input's first bytes choose one line of each.
const SETTINGS: [&[&str]; 9] = [
    &["", "transport = 'udp'", "transport = 'websocket'"],
    &[
        "framing.length = 'varint'",
        "framing.length = 'u16le'",
        "framing.length = 'u8'",
        "framing.length = 'i24'",
        "framing.length = 'u32'",
        "framing.length = 'varshort'",
        "framing.kind = 'packed_header'",
        "framing.kind = 'packed_header'\nframing.client_sequence = true",
        "framing.delimiter = ';'",
        "framing.delimiter = '..!'",
        "",
    ],
    &[
        "framing.id = 'varint'",
        "framing.id = 'u8'",
        "framing.id = 'i16le'",
        "framing.id = 'u32'",
        "framing.id = 'none'",
        "framing.id = 'oneof'",
    ],
    &["", "framing.length_counts_itself = true", "framing.length_counts = 'body'", "framing.length_counts = 'frame'"],
    &["", "framing.length_offset = 2", "framing.length_adjustment = -3", "framing.length_adjustment = 2"],
    &["", "framing.id_offset = 0", "framing.id_offset = 5"],
    &["", "framing.client_prefix = [0xaa, 0x55]"],
    &["", "framing.compression = 'zlib'", "framing.compression = 'gzip'"],
    &["framing.max_frame = 70000\nframing.max_inflated = 9000", "framing.max_frame = 40\nframing.max_inflated = 60"],
];

const PACKETS: &str = "
    state first
    packet Data = 0 { data: bytes(rest) }
    packet StreamKey = 1 { key: u8 }
    packet PayloadKey = 2 { key: u8 }
    packet Next = 3 {}
    packet Container = 4 { frames: bytes(rest) }
    packet Compress = 5 { threshold: i8 }
    packet Zipped = 6 { data: bytes(rest) }
    state second
    packet Data = 200 { data: bytes(rest) }";
const RULES: &str = "
    { on = 'client StreamKey', cipher = { name = 'aes', key = 'key' } },
    { on = 'client PayloadKey', cipher = { name = 'lineage', key = 'key' } },
    { on = 'client Next', state = 'second' },
    { on = 'client Container', frames_in = 'frames' },
    { on = 'client Compress', compress_from = 'threshold' },
    { on = 'client Zipped', gzip = true },";

type Frames = Vec<(u32, Vec<u8>, Envelope)>;

fn dialect(input: &mut &[u8]) -> Option<Arc<Dialect>> {
    thread_local!(static KNOWN: RefCell<HashMap<String, Option<Arc<Dialect>>>> = RefCell::default());
    let settings = SETTINGS.iter().map(|lines| pick(input, lines).copied()).collect::<Option<Vec<_>>>()?.join("\n");
    let aes: CipherFactory = |key| Ok(Box::new(AesCfb8::new([key.as_i64().unwrap() as u8; 16])));
    let load = |settings: &String| {
        let protocol = Protocol::from_text(&format!("{settings}\nrules = [{RULES}]"), PACKETS).unwrap();
        Dialect::new(protocol, &[CIPHERS, &[("aes", aes)]].concat()).ok()
    };
    KNOWN.with_borrow_mut(|known| known.entry(settings).or_insert_with_key(load).clone())
}

/// The frames up to the first error, and what was counted if the stream had none.
fn read(dialect: &Arc<Dialect>, wanted: &Interest, stream: &[u8], size: usize) -> (Frames, Option<Tally>) {
    let (mut wire, mut reassembly) = (Wire::new(dialect.clone()), Reassembly::default());
    let (mut frames, mut tally, mut inflater) = (Vec::new(), Tally::new(dialect.schema()), Inflater::default());
    let outcome = stream.chunks(if dialect.is_udp() { usize::MAX } else { size }).try_for_each(|read| {
        reassembly.feed(&mut read.to_vec(), |input| {
            while let Some(frame) = wire.read(Side::Client, input, wanted, &mut tally, &mut inflater)? {
                frames.push((frame.id, frame.body.to_vec(), frame.envelope));
            }
            Ok(())
        })
    });
    (frames, outcome.and(reassembly.finish()).ok().map(|()| tally))
}

fn write(dialect: &Arc<Dialect>, frames: &Frames) -> Result<Vec<u8>, bot_net::FrameError> {
    let (mut wire, mut stream) = (Wire::new(dialect.clone()), Vec::new());
    for (id, body, envelope) in frames {
        wire.write(Side::Client, *id, body, *envelope, &mut stream)?;
    }
    Ok(stream)
}

fn check(mut input: &[u8]) -> Option<()> {
    let (dialect, size) = (dialect(&mut input)?, *pick(&mut input, &[1, 2, 3, 7, 50])?);
    let (all, settings) = (Interest::all(dialect.schema()), &dialect.protocol.manifest.framing);
    let (frames, counted) = read(&dialect, &all, input, usize::MAX);
    let (pieced, counted_in_pieces) = read(&dialect, &all, input, size);
    assert_eq!((&pieced, counted_in_pieces.is_some()), (&frames, counted.is_some()), "cut into reads of {size}");

    let skimmed = read(&dialect, dialect.required(), input, size).1;
    let counted = counted?.0;
    assert_eq!(skimmed.expect("skimming fails").0, counted, "skimming counts otherwise");
    assert_eq!(counted.iter().map(|it| it.bytes).sum::<u64>(), input.len() as u64);

    // Compressed by us, or with its varint id in the shortest form, a frame may no longer fit its bounds.
    let is_compressed = settings.compression.is_some() || frames.iter().any(|it| matches!(it.0, 5 | 6));
    let has_varint = [&settings.length, &settings.id].into_iter().flatten().any(|it| it.starts_with("var"));
    match write(&dialect, &frames) {
        Err(error) => assert!(
            is_compressed || (has_varint && (settings.length_adjustment.is_some() || settings.delimiter.is_some())),
            "what was read cannot be written: {error}"
        ),
        Ok(again) if is_compressed || has_varint => {
            let bodies = |frames: Frames| frames.into_iter().map(|it| (it.0, it.1)).collect::<Vec<_>>();
            assert_eq!(bodies(read(&dialect, &all, &again, usize::MAX).0), bodies(frames));
        }
        Ok(again) => assert_eq!(again, input),
    }
    Some(())
}

/// Short streams in every framing that differs from the plainest in its length and up to one more setting.
fn seeds() -> Vec<Vec<u8>> {
    // Two frames of a varint length and id, deflated.
    let container = hex::decode("789c636260676400000026000b").unwrap();
    let frame = |id, body: &[u8]| (id, body.to_vec(), Envelope::default());
    let data = frame(0, b"\x08\x01 and more");
    let switches = [
        frame(0, b"\x08\0"),
        frame(1, b"k"),
        frame(2, b"k"),
        frame(3, b""),
        frame(4, &container),
        frame(5, b"\x02"),
        frame(6, b"z"),
    ];
    let mut seeds = Vec::new();
    for (setting, lines) in SETTINGS.iter().enumerate() {
        for (length, line) in (0..SETTINGS[1].len()).flat_map(|it| (0..lines.len()).map(move |line| (it, line))) {
            let mut picks = [0, length, length.min(1), 0, 0, 0, 0, 0, 0, 0];
            picks[setting] = line;
            let Some(dialect) = dialect(&mut &seed(&picks, "")[..]) else { continue };
            let streams = switches.iter().flat_map(|it| write(&dialect, &vec![it.clone(), data.clone()]));
            let is_sound = |stream: &Vec<u8>| read(&dialect, &Interest::all(dialect.schema()), stream, 99).1.is_some();
            seeds.extend(streams.filter(is_sound).map(|stream| seed(&picks, stream)));
        }
    }
    seeds
}
