//! The shipped layers, and the formats of `sockbot.compress`, which only Lua can reach.

use std::sync::{Arc, LazyLock};

use bot_net::{Dialect, Envelope, Inflater, Interest, Reassembly, Tally, Wire};
use bot_packets::Side;

use super::{Target, pick, seed};

pub const LAYERS: Target = Target { name: "layers", seeds: layer_seeds, check: check_layers };
pub const COMPRESSED: Target = Target { name: "compressed", seeds: compressed_seeds, check: check_compressed };

/// Stands between datagrams.
const BETWEEN: u8 = 0xfb;

/// A frame's id and body.
type Frames = Vec<(u32, Vec<u8>)>;

fn load(folder: &str) -> Arc<Dialect> {
    bot_core::load_protocol(folder).unwrap()
}

/// The frames up to any fault, and whether there was none.
fn read<'a>(dialect: &Arc<Dialect>, from: Side, pieces: impl Iterator<Item = &'a [u8]>) -> (Frames, bool) {
    let all = Interest::all(dialect.schema());
    let mut tally = Tally::new(dialect.schema());
    let mut wire = Wire::new(dialect.clone());
    let (mut reassembly, mut inflater, mut frames) = (Reassembly::default(), Inflater::default(), Vec::new());
    for piece in pieces {
        let outcome = reassembly.feed(&mut piece.to_vec(), |input| {
            while let Some(frame) = wire.read(from, input, &all, &mut tally, &mut inflater).ok()? {
                frames.push((frame.id, frame.body.to_vec()));
            }
            Some(())
        });
        if outcome.is_none() {
            return (frames, false);
        }
    }
    (frames, reassembly.finish().is_ok())
}

fn check_layers(mut input: &[u8]) -> Option<()> {
    static DIALECTS: LazyLock<[Arc<Dialect>; 2]> =
        LazyLock::new(|| ["scripts/protocols/redis", "scripts/protocols/minetest"].map(load));
    let dialect = pick(&mut input, &*DIALECTS)?;
    let from = *pick(&mut input, &Side::BOTH)?;
    let (frames, is_sound) = if dialect.is_udp() {
        read(dialect, from, input.split(|&byte| byte == BETWEEN))
    } else {
        let whole = read(dialect, from, [input].into_iter());
        assert_eq!(read(dialect, from, input.chunks(3)), whole);
        whole
    };
    let mut wire = Wire::new(dialect.clone());
    for (id, body) in frames.iter().filter(|_| is_sound) {
        wire.write(from, *id, body, Envelope::default(), &mut Vec::new()).ok()?;
    }
    let written: Vec<_> = std::iter::from_fn(|| wire.next_transmission(from)).collect();
    (is_sound && !frames.is_empty())
        .then(|| assert_eq!(read(dialect, from, written.iter().map(Vec::as_slice)), (frames, true)))
}

fn layer_seeds() -> Vec<Vec<u8>> {
    let datagrams = |packets: &[&[u8]]| {
        packets.iter().map(|it| [b"\x4f\x45\x74\x03\0\x01\0", *it].concat()).collect::<Vec<_>>().join(&BETWEEN)
    };
    vec![
        seed(&[0, 0], "*2\r\n$4\r\nAUTH\r\n$2\r\npw\r\n*2\r\n$3\r\nGET\r\n$2\r\n\r\n\r\n"),
        seed(&[0, 1], "+OK\r\n*3\r\n:1\r\n*-1\r\n*1\r\n$1\r\na\r\n-ERR no\r\n$-1\r\n"),
        seed(&[1, 0], datagrams(&[b"\x03\xff\xdd\x01\0\x11\0\0", b"\x03\xff\xdc\x01\0\0", b"\0\0\xff\xdc"])),
        seed(&[1, 1], datagrams(&[b"\x02\0\x07\0\x02\0\x01\0\0", b"\x02\0\x07\0\x02\0\0\0\x41", b"\0\x03"])),
    ]
}

fn check_compressed(input: &[u8]) -> Option<()> {
    static DIALECT: LazyLock<Arc<Dialect>> = LazyLock::new(|| load("tests/product/fuzz/unpacking"));
    let (frames, _) = read(&DIALECT, Side::Server, [input].into_iter());
    assert_eq!(frames.first()?.0, 1);
    Some(())
}

fn compressed_seeds() -> Vec<Vec<u8>> {
    let streams = [
        "4b4c4a4e24170100",
        "1f8b08000000000002034b4c4a4e241701002dfa91e13c000000",
        "04224d186440a70d0000003f6162630300215062636162630000000099b30381",
        "3f616263030021506263616263",
        "789c4b4c4a4e24170100bcbe16f9",
        "28b52ffd04584d0000186162630100f67443384b202f",
    ];
    streams.iter().enumerate().map(|(format, stream)| seed(&[format], hex::decode(stream).unwrap())).collect()
}
