//! Framing, reassembly and transforms, on literal bytes and under every split.

use std::sync::Arc;

use bot_net::{
    Cipher, CipherScope, Dialect, Envelope, FrameError, Inflater, Interest, Reassembly, Tally, Traffic, Wire,
};
use bot_packets::Side::{self, Client, Server};
use bot_packets::{Fit, Protocol, Value, fields};
use proptest::prelude::*;

const VARINTS: &str = "length = 'varint'\nid = 'varint'\nmax_frame = 100000\nmax_inflated = 200000";
const COUNTED: &str = "length = 'u16le'\nlength_counts_itself = true\nid = 'i16le'";
const PACKED: &str = "kind = 'packed_header'";
const SEQUENCED: &str = "kind = 'packed_header'\nclient_sequence = true";

const PACKETS: &str = "
    state first
    packet Data = 0 { data: bytes(rest) }
    packet Compress = 1 { threshold: i16 }
    packet StreamKey = 2 { key: u8 }
    packet PayloadKey = 3 { key: u8 }
    packet Next = 4 {}
    packet Zipped = 5 { data: bytes(rest) }
    packet Container = 6 { frames: bytes(rest) }
    state second
    packet Data = 300 { data: bytes(rest) }";
const RULES: &str = "rules = [
    { on = 'server Compress', compress_from = 'threshold' },
    { on = 'server StreamKey', cipher = { name = 'stream', key = 'key' } },
    { on = 'server PayloadKey', cipher = { name = 'payload', key = 'key' } },
    { on = 'server Next', state = 'second' },
    { on = 'server Zipped', gzip = true },
    { on = 'server Container', frames_in = 'frames' },
]";

/// Its key moves on with every byte, so a byte that is skipped or seen twice shows.
struct Rolling(u8, CipherScope);

impl Cipher for Rolling {
    fn scope(&self) -> CipherScope {
        self.1
    }

    fn encrypt(&mut self, bytes: &mut [u8]) -> Result<(), FrameError> {
        for byte in bytes {
            self.0 = self.0.wrapping_mul(5).wrapping_add(1);
            *byte ^= self.0;
        }
        Ok(())
    }

    fn decrypt(&mut self, bytes: &mut [u8]) -> Result<(), FrameError> {
        self.encrypt(bytes)
    }
}

fn dialect(framing: &str) -> Arc<Dialect> {
    dialect_with(RULES, framing)
}

fn dialect_with(rules: &str, framing: &str) -> Arc<Dialect> {
    let protocol = Protocol::from_text(&format!("{rules}\n[framing]\n{framing}"), PACKETS).unwrap();
    let stream = |key: Value| Ok(Box::new(Rolling(key.as_i64().unwrap() as u8, CipherScope::Stream)) as _);
    let payload = |key: Value| Ok(Box::new(Rolling(key.as_i64().unwrap() as u8, CipherScope::Payload)) as _);
    Dialect::new(protocol, &[("stream", stream), ("payload", payload)]).unwrap()
}

type Frames = Vec<(u32, Vec<u8>, Envelope)>;

fn read_with<'a>(
    dialect: &Arc<Dialect>,
    from: Side,
    wanted: &Interest,
    reads: impl IntoIterator<Item = &'a [u8]>,
) -> Result<(Frames, Tally), FrameError> {
    let (mut wire, mut reassembly, mut inflater) =
        (Wire::new(dialect.clone()), Reassembly::default(), Inflater::default());
    let (mut frames, mut tally) = (Vec::new(), Tally::new(dialect.schema()));
    for read in reads {
        reassembly.feed(&mut read.to_vec(), |input| {
            while let Some(frame) = wire.read(from, input, wanted, &mut tally, &mut inflater)? {
                frames.push((frame.id, frame.body.to_vec(), frame.envelope));
            }
            Ok(())
        })?;
    }
    reassembly.finish().map(|()| (frames, tally))
}

fn read(framing: &str, from: Side, bytes: &[u8]) -> Result<Frames, FrameError> {
    let dialect = dialect(framing);
    Ok(read_with(&dialect, from, &Interest::all(dialect.schema()), [bytes])?.0)
}

fn write(framing: &str, from: Side, frames: &Frames) -> Vec<u8> {
    let (mut wire, mut out) = (Wire::new(dialect(framing)), Vec::new());
    for (id, body, envelope) in frames {
        wire.write(from, *id, body, *envelope, &mut out).unwrap();
    }
    out
}

#[test]
fn a_length_that_is_not_minimal_is_read_and_kept() {
    for (framing, bytes) in [(VARINTS, &b"\x82\x80\x00\x00\x07"[..]), (PACKED, b"\x00\x03\x00\x00\x01\x07")] {
        let frames = read(framing, Server, bytes).unwrap();
        assert_eq!(frames, [(0, vec![7], Envelope { length_bytes: Some(3), ..Envelope::default() })]);
        assert_eq!(write(framing, Server, &frames), bytes);
    }
}

#[test]
fn packed_headers_hold_14_bit_ids_and_unsigned_lengths_of_0_to_3_bytes() {
    for (id, length, header) in [
        (101, 0, "0194"),
        (9998, 255, "9c39ff"),
        (75, 256, "012e0100"),
        (75, 32768, "012e8000"),
        (75, 65535, "012effff"),
        (16383, 65536, "ffff010000"),
    ] {
        let frames = vec![(id, vec![1; length], Envelope::default())];
        let bytes = write(PACKED, Server, &frames);
        assert_eq!(hex::encode(&bytes[..bytes.len() - length]), header);
        assert!(read(PACKED, Server, &bytes) == Ok(frames));
    }
}

#[test]
fn only_the_client_numbers_its_frames() {
    let frames = vec![(40, vec![], Envelope::default()), (40, vec![9], Envelope::default())];
    assert_eq!(hex::encode(write(SEQUENCED, Client, &frames)), "00a00000000100a1000000020109");
    assert_eq!(hex::encode(write(SEQUENCED, Server, &frames)), "00a000a10109");
}

#[test]
fn sent_packets_are_padded_with_their_id() {
    let (mut wire, mut out) = (Wire::new(dialect(&format!("{COUNTED}\npad_to = 4"))), Vec::new());
    wire.send(Client, "Data", &fields! { data: "aabbcc" }, Fit::Exact, &mut out).unwrap();
    assert_eq!(hex::encode(out), "0a000000aabbcc000000");
}

#[test]
fn broken_framing_is_named_before_any_body_arrives() {
    let error = |framing, bytes: &[u8]| read(framing, Server, bytes).unwrap_err();
    assert_eq!(error(VARINTS, b"\xff\xff\x7f"), FrameError::TooLong { length: 2_097_151, limit: 100_000 });
    assert_eq!(error(VARINTS, b"\xff\xff\xff\xff\xff"), FrameError::BadLength);
    assert_eq!(error(VARINTS, b"\x00"), FrameError::NoId);
    assert_eq!(error(COUNTED, b"\x01\x00"), FrameError::BadLength);
    assert_eq!(error(VARINTS, b"\x05\x00\x01"), FrameError::Cut(3));
}

#[test]
fn a_compressed_frame_must_inflate_to_its_stated_size() {
    let plain = Envelope::default();
    let mut bytes = write(VARINTS, Server, &vec![(1, vec![0, 8], plain), (0, vec![0; 99], plain)]);
    assert_eq!(bytes[5], 100);
    for size in [99, 101] {
        bytes[5] = size;
        assert!(matches!(read(VARINTS, Server, &bytes), Err(FrameError::Compression(_))));
    }
    let bomb = read(VARINTS, Server, b"\x03\x01\x00\x08\x05\xff\xff\xff\x7f\x78");
    assert_eq!(bomb, Err(FrameError::TooLong { length: (1 << 28) - 1, limit: 200_000 }));
}

fn sync_flushed(plain: &[u8]) -> Vec<u8> {
    let mut stream = Vec::with_capacity(plain.len() + 64);
    let mut zlib = flate2::Compress::new(flate2::Compression::default(), true);
    zlib.compress_vec(plain, &mut stream, flate2::FlushCompress::Sync).unwrap();
    stream
}

#[test]
fn a_stream_may_end_in_a_sync_flush() {
    let stream = sync_flushed(&[0; 100]);
    let sized = |size| [&[3, 1, 0, 8, stream.len() as u8 + 1, size][..], &stream].concat();
    assert_eq!(read(VARINTS, Server, &sized(100)).unwrap()[1], (0, vec![0; 99], Envelope::default()));
    for size in [99, 101] {
        assert!(matches!(read(VARINTS, Server, &sized(size)), Err(FrameError::Compression(_))));
    }

    let stream = sync_flushed(b"\x00\x01\x01\x07");
    let packed = |stream: &[u8]| read(PACKED, Server, &[&[0, 0x19, stream.len() as u8], stream].concat());
    assert_eq!(packed(&stream).unwrap()[1].1, [7]);
    assert!(matches!(packed(&stream[..stream.len() - 1]), Err(FrameError::Compression(_))));
}

fn container(frames: &[u8]) -> (u32, Vec<u8>, Envelope) {
    let mut zlib = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::default());
    std::io::Write::write_all(&mut zlib, frames).unwrap();
    (6, zlib.finish().unwrap(), Envelope::default())
}

#[test]
fn contained_frames_are_read_in_their_place_and_follow_the_rules() {
    let (plain, contained) = (Envelope::default(), Envelope { contained: true, ..Envelope::default() });
    let frames = vec![
        container(b"\x00\x01\x01\x07\x00\x10\x04\xb1\x01\x08"),
        (0, vec![7], contained),
        (4, vec![], contained),
        (300, vec![8], contained),
        (300, vec![9], plain),
    ];
    let (dialect, bytes) = (dialect(PACKED), write(PACKED, Server, &frames));
    assert_eq!(bytes, [&[0, 0x19, frames[0].1.len() as u8][..], &frames[0].1, b"\x04\xb1\x01\x09"].concat());

    let (all, counted) = read_with(&dialect, Server, &Interest::all(dialect.schema()), bytes.chunks(1)).unwrap();
    assert_eq!(all, frames);
    let sum = |part: fn(&Traffic) -> u64| counted.0.iter().map(part).sum::<u64>();
    assert_eq!((sum(|it| it.packets), sum(|it| it.bytes)), (5, bytes.len() as u64));

    let (few, skimmed) = read_with(&dialect, Server, dialect.required(), [&bytes[..]]).unwrap();
    assert_eq!((few, skimmed.0), (vec![frames[0].clone(), frames[2].clone()], counted.0));
}

#[test]
fn a_container_holds_whole_frames_within_the_limit_and_no_container() {
    let error = |frame| read(VARINTS, Server, &write(VARINTS, Server, &vec![frame])).unwrap_err().to_string();
    let inner = write(VARINTS, Server, &vec![container(b"\x01\x00")]);
    assert_eq!(error(container(&inner)), "a container packet holds another container");
    assert_eq!(error(container(b"\x02\x00")), "a container packet holds an unfinished frame");
    assert!(error(container(&vec![0; 200_001])).ends_with("more than the limit of 200000 bytes"));
    assert!(error((6, vec![1, 2, 3], Envelope::default())).starts_with("a compressed frame is damaged"));
}

#[test]
fn a_stream_cipher_can_be_replaced_in_the_middle_of_a_read() {
    let frames =
        [(2, 1), (0, 7), (2, 99), (0, 8), (3, 5), (0, 9)].map(|(id, byte)| (id, vec![byte], Envelope::default()));
    let rules = "rules = [
        { on = 'server StreamKey', cipher = { name = 'stream', key = 'key' } },
        { on = 'server PayloadKey', cipher = { name = 'payload', key = 'key' } },
    ]";
    for framing in [VARINTS, PACKED, "length = 'u16'\nid = 'u8'\nlength_counts = 'body'", "delimiter = '..'\nid = 'u8'"]
    {
        let dialect = dialect_with(rules, framing);
        let (mut wire, mut bytes) = (Wire::new(dialect.clone()), Vec::new());
        for (id, body, envelope) in &frames {
            wire.write(Server, *id, body, *envelope, &mut bytes).unwrap();
        }
        for size in [1, 5, 99] {
            let read = read_with(&dialect, Server, &Interest::all(dialect.schema()), bytes.chunks(size));
            assert_eq!(read.unwrap().0, frames, "{framing}");
        }
    }
}

/// A stream in which compression, a cipher and the state all start between data frames.
fn switching_stream(framing: &str, key_packet: u32, bodies: &[Vec<u8>]) -> Frames {
    let compress = if framing == VARINTS { (1, vec![0, 16]) } else { (5, vec![3; 40]) };
    let mut switches = [compress, (key_packet, vec![77]), (4, vec![])].into_iter();
    let (mut frames, mut data_id) = (Vec::new(), 0);
    for pair in bodies.chunks(2) {
        frames.extend(pair.iter().map(|body| (data_id, body.clone(), Envelope::default())));
        if let Some((id, body)) = switches.next() {
            data_id = if id == 4 { 300 } else { data_id };
            frames.push((id, body, Envelope::default()));
        }
    }
    frames
}

proptest! {
    #[test]
    fn any_split_gives_the_same_frames_and_counts(
        framing in proptest::sample::select(&[VARINTS, COUNTED, PACKED][..]),
        key_packet in 2..4u32,
        bodies in proptest::collection::vec(proptest::collection::vec(0..3u8, 0..300), 1..10),
        sizes in proptest::collection::vec(prop_oneof![1..4usize, 1..900usize], 1..9),
    ) {
        let frames = switching_stream(framing, key_packet, &bodies);
        let (dialect, bytes) = (dialect(framing), write(framing, Server, &frames));
        let mut rest = &bytes[..];
        let reads: Vec<_> = sizes.iter().cycle().map_while(|&size| rest.split_off(..size.min(rest.len()).max(1))).collect();

        let (all, counted) = read_with(&dialect, Server, &Interest::all(dialect.schema()), reads.clone()).unwrap();
        prop_assert_eq!(&all, &frames);
        prop_assert_eq!(counted.0.iter().map(|it| it.bytes).sum::<u64>(), bytes.len() as u64);

        let (few, skimmed) = read_with(&dialect, Server, dialect.required(), reads).unwrap();
        prop_assert_eq!(few, frames.into_iter().filter(|frame| (1..=4).contains(&frame.0)).collect::<Frames>());
        prop_assert_eq!(skimmed.0, counted.0);
    }
}
