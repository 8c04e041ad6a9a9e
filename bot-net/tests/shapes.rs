//! Every rule with every shape of frame: written, read under any split, relayed and edited.

use std::io::Write;
use std::sync::Arc;

use bot_net::{
    Cipher, CipherFactory, CipherScope, Dialect, Envelope, FrameError, Inflater, Interest, Reassembly, Relay, Tally,
    Wire,
};
use bot_packets::Side::Client;
use bot_packets::{Encoding, Protocol};

/// The delimiters are long, so that no compressed or enciphered payload holds one by chance.
const ENDS: &[&str] = &[
    "framing.length = 'varint'",
    "framing.length = 'u16le'\nframing.length_counts_itself = true",
    "framing.length = 'u24'\nframing.length_counts = 'body'",
    "framing.length = 'i32'\nframing.length_counts = 'frame'\nframing.length_adjustment = -2",
    "framing.length = 'varint'\nframing.length_offset = 2",
    "framing.kind = 'packed_header'",
    "framing.kind = 'packed_header'\nframing.client_sequence = true",
    "framing.delimiter = '<end>'",
    "transport = 'udp'",
    #[cfg(feature = "websocket")]
    "transport = 'websocket'",
];
const IDS: &[&str] = &[
    "framing.id = 'varint'",
    "framing.id = 'u16'",
    "framing.id = 'u8'\nframing.id_offset = 0",
    "framing.id = 'u8'\nframing.id_offset = 5",
    "framing.id = 'oneof'",
];
const PREFIXES: &[&str] = &["", "framing.client_prefix = [1, 2, 3, 4, 5, 6, 7, 8, 9]"];
const COMPRESSIONS: &[&str] = &["", "framing.compression = 'zlib'"];

/// `pad` is a protobuf field whose number is the packet's id, and is long enough to fill any header.
const PACKETS: &str = "
    state first
    packet Data = 1 { pad: bytes(5) }
    packet Compress = 2 { pad: bytes(5), threshold: u8 }
    packet Key = 3 { pad: bytes(5), key: u8 }
    packet Zipped = 4 { pad: bytes(5) }
    packet Container = 5 { pad: bytes(5), frames: bytes(rest) }
    packet Part = 6 { pad: bytes(5), index: u8, last: bool }
    packet Next = 7 { pad: bytes(5) }
    state second
    packet Late = 8 { pad: bytes(5) }";
const RULES: &str = "rules = [
    { on = 'client Compress', compress_from = 'threshold' },
    { on = 'client Key', cipher = { name = 'test', key = 'key' } },
    { on = 'client Zipped', gzip = true },
    { on = 'client Container', frames_in = 'frames' },
    { on = 'client Part', parts = { index = 'index', last = 'last' } },
    { on = 'client Next', state = 'second', encoding = 'gbk' },
]";

/// What the test's cipher does, by the key that it is given.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    PayloadInPlace,
    StreamInPlace,
    /// Pads to blocks of 8 bytes as PKCS #7 does, so it always adds some.
    PayloadPadded,
    StreamInHex,
}

const KINDS: [Kind; 4] = [Kind::PayloadInPlace, Kind::StreamInPlace, Kind::PayloadPadded, Kind::StreamInHex];

/// Its mask moves on with every byte, so a byte that is skipped or seen twice shows.
struct TestCipher {
    kind: Kind,
    mask: u8,
    digits: Vec<u8>,
    resized: Option<Vec<u8>>,
}

impl TestCipher {
    fn masked(&mut self, bytes: &[u8]) -> Vec<u8> {
        let mut masked = bytes.to_vec();
        for byte in &mut masked {
            self.mask = self.mask.wrapping_add(1);
            *byte ^= self.mask;
        }
        masked
    }

    fn give(&mut self, result: Vec<u8>, bytes: &mut [u8]) -> Result<(), FrameError> {
        if result.len() == bytes.len() {
            bytes.copy_from_slice(&result);
        } else {
            self.resized = Some(result);
        }
        Ok(())
    }
}

impl Cipher for TestCipher {
    fn scope(&self) -> CipherScope {
        match self.kind {
            Kind::PayloadInPlace | Kind::PayloadPadded => CipherScope::Payload,
            Kind::StreamInPlace | Kind::StreamInHex => CipherScope::Stream,
        }
    }

    fn encrypt(&mut self, bytes: &mut [u8]) -> Result<(), FrameError> {
        let mut result = self.masked(bytes);
        if self.kind == Kind::PayloadPadded {
            let padding = 8 - result.len() % 8;
            result.resize(result.len() + padding, padding as u8);
        } else if self.kind == Kind::StreamInHex {
            result = hex::encode(result).into();
        }
        self.give(result, bytes)
    }

    fn decrypt(&mut self, bytes: &mut [u8]) -> Result<(), FrameError> {
        let masked = match self.kind {
            Kind::PayloadPadded => bytes[..bytes.len() - usize::from(bytes[bytes.len() - 1])].to_vec(),
            Kind::StreamInHex => {
                self.digits.extend_from_slice(bytes);
                let pairs: Vec<u8> = self.digits.drain(..self.digits.len() / 2 * 2).collect();
                hex::decode(pairs).unwrap()
            }
            _ => bytes.to_vec(),
        };
        let result = self.masked(&masked);
        self.give(result, bytes)
    }

    fn take_resized(&mut self) -> Option<Vec<u8>> {
        self.resized.take()
    }
}

fn test_cipher(kind: Kind) -> Box<dyn Cipher> {
    Box::new(TestCipher { kind, mask: 0, digits: Vec::new(), resized: None })
}

fn load(settings: &str) -> Result<Arc<Dialect>, String> {
    let factory: CipherFactory = |key| Ok(test_cipher(KINDS[key.as_i64().unwrap() as usize]));
    let protocol = Protocol::from_text(settings, PACKETS).unwrap();
    Dialect::new(protocol, &[("test", factory)]).map_err(|error| error.to_string())
}

#[derive(Debug, Clone, PartialEq)]
struct Sent {
    id: u32,
    body: Vec<u8>,
    contained: bool,
}

fn packet(id: u8, rest: &[u8]) -> Sent {
    // The tag of a fixed32 field and its value. Later bytes may read as more fields, but as none that is a packet.
    Sent { id: id.into(), body: [&[id << 3 | 5, 0, 0, 0, 0], rest].concat(), contained: false }
}

/// One entry for each frame that has bytes of its own.
fn write(mut wire: Wire, packets: &[Sent]) -> Vec<Vec<u8>> {
    let mut frames = Vec::new();
    for Sent { id, body, contained } in packets {
        let mut out = Vec::new();
        wire.write(Client, *id, body, Envelope { contained: *contained, ..Envelope::default() }, &mut out).unwrap();
        frames.extend((!contained).then_some(out));
    }
    frames
}

/// Datagrams arrive whole, and a stream in reads of `size` bytes.
fn split(dialect: &Dialect, frames: &[Vec<u8>], size: usize) -> Vec<Vec<u8>> {
    if dialect.is_udp() { frames.to_vec() } else { frames.concat().chunks(size).map(<[u8]>::to_vec).collect() }
}

fn read(wire: &mut Wire, wanted: &Interest, reads: Vec<Vec<u8>>) -> Result<(Vec<Sent>, Tally), FrameError> {
    let mut reassembly = Reassembly::default();
    let mut inflater = Inflater::default();
    let mut tally = Tally::new(wire.dialect().schema());
    let mut packets = Vec::new();
    for mut bytes in reads {
        reassembly.feed(&mut bytes, |input| {
            while let Some(frame) = wire.read(Client, input, wanted, &mut tally, &mut inflater)? {
                packets.push(Sent { id: frame.id, body: frame.body.to_vec(), contained: frame.envelope.contained });
            }
            Ok(())
        })?;
    }
    reassembly.finish()?;
    Ok((packets, tally))
}

/// What a relay sends on, if it gives every `Data` packet that body.
fn relay(mut relay: Relay, reads: Vec<Vec<u8>>, data: Option<&[u8]>) -> Vec<Vec<u8>> {
    let mut sent = Vec::new();
    for bytes in reads {
        relay.feed(Client, &bytes);
        while let Some(frame) = relay.next(Client).unwrap() {
            match data {
                Some(body) if frame.id == 1 => relay.replace(frame, body.to_vec()).unwrap(),
                _ => relay.pass(frame).unwrap(),
            }
        }
        while !relay.outbox(Client).unsent().is_empty() {
            sent.push(relay.outbox(Client).take_next());
        }
    }
    assert_eq!(relay.lost(Client), None);
    sent
}

/// Uses every rule. Each cipher in turn replaces the one before, and then sees every other rule at work.
fn conversation(shape: &str) -> Vec<Sent> {
    let inner = packet(4, &[0xff; 9]);
    let plain = load(&format!("{shape}\n{RULES}")).unwrap();
    let frame = write(Wire::new(plain), std::slice::from_ref(&inner)).concat();
    let mut zlib = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    zlib.write_all(if shape.contains("websocket") { &frame[4..] } else { &frame }).unwrap();
    let container = packet(5, &zlib.finish().unwrap());

    let round = [
        packet(1, b""),
        packet(1, &[0xff; 200]),
        packet(4, &[0xff; 40]),
        container,
        Sent { contained: true, ..inner },
        packet(6, &[1, 1]),
        packet(6, &[0, 0]),
    ];
    let mut packets = round.to_vec();
    for key in [3, 0, 1, 2, 3] {
        packets.push(packet(3, &[key]));
        packets.extend(round.clone());
        packets.push(packet(2, &[100]));
    }
    packets.extend([packet(7, b""), packet(8, b"")]);
    packets
}

fn with_parts_in_order(packets: &[Sent]) -> Vec<Sent> {
    let mut ordered = packets.to_vec();
    for run in ordered.chunk_by_mut(|a, b| a.id == 6 && b.id == 6) {
        run.reverse();
    }
    ordered
}

fn check(dialect: &Arc<Dialect>, packets: &[Sent]) {
    let all = Interest::all(dialect.schema());
    let frames = write(Wire::new(dialect.clone()), packets);
    let expected = with_parts_in_order(packets);
    for size in [1, 7, usize::MAX] {
        let mut wire = Wire::new(dialect.clone());
        let (found, tally) = read(&mut wire, &all, split(dialect, &frames, size)).unwrap();
        assert_eq!(found, expected, "in reads of {size}");
        assert_eq!(tally.0.iter().map(|it| it.bytes).sum::<u64>(), frames.concat().len() as u64);
        assert_eq!(dialect.schema().state_name(wire.state(Client)), "second");
        assert_eq!(Some(wire.codec().encoding), Encoding::for_label(b"gbk"));
        if size == 7 {
            let few = read(&mut Wire::new(dialect.clone()), dialect.required(), split(dialect, &frames, size));
            assert_eq!(few.unwrap().1.0, tally.0, "frames that nothing wants are counted alike");
        }
    }
    // The first is the proxy's, and the second the recorder's.
    assert_eq!(relay(Relay::between(dialect), split(dialect, &frames, 13), None).concat(), frames.concat());
    let edit = packet(1, &[0xfe; 120]);
    let edited = relay(Relay::copying(dialect), split(dialect, &frames, 50), Some(&edit.body));
    let expected: Vec<_> = expected.into_iter().map(|it| if it.id == 1 { edit.clone() } else { it }).collect();
    assert_eq!(read(&mut Wire::new(dialect.clone()), &all, edited).unwrap().0, expected);
}

/// The mixes that describe no frame at all.
fn is_contradictory(end: &str, id: &str) -> bool {
    let is_in_header = id.contains("id_offset");
    if end.contains("packed_header") {
        is_in_header || id.contains("oneof")
    } else if end.contains("'body'") && id.contains("varint") {
        true
    } else if id.contains("id_offset = 0") {
        end.contains("framing.length =") && !end.contains("length_offset")
    } else {
        is_in_header && end.contains("varint")
    }
}

#[test]
fn every_rule_works_with_every_shape() {
    for end in ENDS {
        for id in IDS {
            for prefix in PREFIXES {
                let shape = format!("{end}\n{id}\n{prefix}");
                assert_eq!(load(&shape).is_err(), is_contradictory(end, id), "{shape}");
                if is_contradictory(end, id) {
                    continue;
                }
                let packets = conversation(&shape);
                for compression in COMPRESSIONS {
                    println!("{shape}\n{compression}\n");
                    check(&load(&format!("{shape}\n{compression}\n{RULES}")).unwrap(), &packets);
                }
            }
        }
    }
}

#[test]
fn frames_without_an_id_take_the_rules_of_their_one_packet() {
    let rules = "rules = [{ on = 'client Only', gzip = true, compress_from = 'threshold' }]";
    for end in ENDS.iter().filter(|end| !end.contains("packed_header")) {
        let manifest = format!("{end}\nframing.id = 'none'\n{rules}");
        let protocol = Protocol::from_text(&manifest, "packet Only = 0 { threshold: u8, rest: bytes(rest) }").unwrap();
        let dialect = Dialect::new(protocol, &[]).unwrap();
        let packets = vec![Sent { id: 0, body: b"\x02hello".to_vec(), contained: false }; 2];
        let frames = write(Wire::new(dialect.clone()), &packets);
        assert!(frames[0].windows(2).any(|pair| pair == [0x1f, 0x8b]), "{end}");
        assert_eq!(frames[1].len(), frames[0].len() + 1, "the second states its inflated size: {end}");
        let found = read(&mut Wire::new(dialect.clone()), dialect.required(), split(&dialect, &frames, 1));
        assert_eq!(found.unwrap().0, packets, "{end}");
    }
}

fn enciphered(shape: &str, kind: Kind) -> Wire {
    let mut wire = Wire::new(load(shape).unwrap());
    wire.set_cipher(Client, test_cipher(kind));
    wire
}

#[test]
fn a_cipher_that_changes_the_length_gives_these_bytes() {
    let hi = [Sent { id: 1, body: b"hi".to_vec(), contained: false }];
    for (shape, kind, bytes) in [
        ("framing = { length = 'u8', id = 'u8' }", Kind::PayloadPadded, &b"\x08\0jj\x05\x05\x05\x05\x05"[..]),
        (
            "framing = { length = 'u8', length_offset = 2, id = 'u8', id_offset = 0, client_prefix = [9] }",
            Kind::PayloadPadded,
            b"\x09\x01h\x08h\x07\x07\x07\x07\x07\x07\x07",
        ),
        ("framing = { kind = 'packed_header' }", Kind::PayloadPadded, b"\0\x05\x08ik\x06\x06\x06\x06\x06\x06"),
        ("framing = { delimiter = ';', id = 'u8' }", Kind::PayloadPadded, b"\0jj\x05\x05\x05\x05\x05;"),
        ("framing = { length = 'u8', id = 'u8' }", Kind::StreamInHex, b"02036b6d"),
        ("transport = 'udp'\nframing = { id = 'u8' }", Kind::StreamInHex, b"006a6a"),
        #[cfg(feature = "websocket")]
        ("transport = 'websocket'\nframing = { id = 'u8' }", Kind::StreamInHex, b"\0\0\0\x06006a6a"),
    ] {
        assert_eq!(write(enciphered(shape, kind), &hi), [bytes], "{shape}");
        let mut wire = enciphered(shape, kind);
        let all = Interest::all(wire.dialect().schema());
        assert_eq!(read(&mut wire, &all, vec![bytes.to_vec()]).unwrap().0, hi, "{shape}");
    }
}

#[test]
fn a_stream_of_another_length_is_read_under_any_split_and_cannot_end_inside_a_frame() {
    let shape = "framing = { length = 'u8', id = 'u8' }";
    let packets = [packet(1, b"a"), packet(1, b"bc"), packet(1, b"")];
    let bytes = write(enciphered(shape, Kind::StreamInHex), &packets).concat();
    let all = Interest::all(load(shape).unwrap().schema());
    for size in 1..=bytes.len() {
        let read_of = |bytes: &[u8]| {
            read(&mut enciphered(shape, Kind::StreamInHex), &all, bytes.chunks(size).map(<[u8]>::to_vec).collect())
        };
        assert_eq!(read_of(&bytes).unwrap().0, packets);
        assert!(matches!(read_of(&bytes[..bytes.len() - 2]), Err(FrameError::Cut(_))));
    }
}

#[test]
fn a_payload_must_fit_its_length_before_and_after_the_cipher() {
    let mut wire = enciphered("framing = { length = 'u8', id = 'u8' }", Kind::PayloadPadded);
    let mut out = Vec::new();
    let mut send = |body: &[u8]| wire.write(Client, 1, body, Envelope::default(), &mut out).map(drop);
    assert_eq!(send(&[0; 255]), Err(FrameError::TooLong { length: 256, limit: 255 }));
    assert_eq!(send(b"hi"), Ok(()));
    assert_eq!(send(&[0; 250]), Err(FrameError::TooLong { length: 256, limit: 255 }));
    assert_eq!(out, b"\x08\0jj\x05\x05\x05\x05\x05", "the cipher never saw the first");
}

#[test]
fn a_protocol_is_refused_if_its_cargo_feature_is_off() {
    for (manifest, feature, is_on) in [
        ("tls = {}\nframing = { length = 'u8', id = 'u8' }", "tls", cfg!(feature = "tls")),
        ("transport = 'websocket'\nframing.id = 'u8'", "websocket", cfg!(feature = "websocket")),
        ("transport = 'kcp'\nframing.id = 'u8'", "reliable-udp", cfg!(feature = "reliable-udp")),
    ] {
        let is_named = load(manifest).err().map(|error| error.contains(&format!("cargo feature `{feature}`")));
        assert_eq!(is_named, (!is_on).then_some(true), "{feature}");
    }
}
