//! Each game's recorded traffic through each stage, in memory: `cargo bench --bench codecs`.

use std::hint::black_box;
use std::sync::Arc;

use bot_net::games::lineage::ChainedXor;
use bot_net::games::minecraft::AesCfb8;
use bot_net::recording::WireLine;
use bot_net::{Cipher, Dialect, Envelope, Inflater, Interest, Tally, Wire};
use bot_packets::{Codec, Fit, Tape};
use criterion::{Criterion, Throughput, criterion_group, criterion_main};

const CAPTURES: [(&str, &str); 4] = [
    ("minecraft@1.21.4", "minecraft/1.21.4-session"),
    ("dofus@2.10", "dofus/every-message"),
    ("mir2", "mir2/player-one"),
    ("lineage@3.50c", "lineage/350c-gbk-crowd"),
];

/// Deciphers, inflates and cuts every frame.
fn read(dialect: &Arc<Dialect>, lines: &[WireLine], inflater: &mut Inflater, mut each: impl FnMut(bot_net::Frame)) {
    let (mut wire, all, mut tally) =
        (Wire::new(dialect.clone()), Interest::all(dialect.schema()), Tally::new(dialect.schema()));
    let mut bytes = Vec::new();
    for line in lines {
        bytes.clone_from(&line.wire);
        each(wire.read(line.origin.dir, &mut &mut bytes[..], &all, &mut tally, inflater).unwrap().unwrap());
    }
}

fn codecs(criterion: &mut Criterion) {
    for (protocol, capture) in CAPTURES {
        let text =
            std::fs::read_to_string(format!("{}/tests/captures/{capture}.jsonl", env!("CARGO_MANIFEST_DIR"))).unwrap();
        let lines: Vec<WireLine> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        let (dialect, mut inflater, mut frames) = (Dialect::load(protocol).unwrap(), Inflater::default(), Vec::new());
        read(&dialect, &lines, &mut inflater, |it| {
            frames.push((it.from, it.id, it.index, it.encoding, it.body.to_vec()))
        });
        let schema = dialect.schema();
        let known = frames.iter().filter_map(|(_, _, index, encoding, body)| {
            Some((Codec { schema, encoding }, schema.packets().get(index.get())?, body))
        });
        let mut tapes: Vec<Tape> = frames.iter().map(|_| Tape::default()).collect();
        let packets: Vec<_> = known
            .clone()
            .zip(&mut tapes)
            .map(|((codec, def, body), tape)| (codec, codec.decode(def, body, tape).unwrap()))
            .collect();

        let (mut group, mut tape, mut out) = (criterion.benchmark_group(protocol), Tape::default(), Vec::new());
        group.bench_function("load", |bench| bench.iter(|| Dialect::load(protocol).unwrap()));
        group.throughput(Throughput::Bytes(frames.iter().map(|frame| frame.4.len() as u64).sum()));
        group.bench_function("read", |bench| {
            bench.iter(|| read(&dialect, &lines, &mut inflater, |frame| _ = black_box(frame)))
        });
        group.bench_function("decode", |bench| {
            bench.iter(|| {
                known.clone().for_each(|(codec, def, body)| _ = black_box(codec.decode(def, body, &mut tape).unwrap()))
            });
        });
        group.bench_function("encode", |bench| {
            bench.iter(|| {
                out.clear();
                packets.iter().for_each(|(codec, packet)| {
                    codec.encode(packet.def, &packet.fields, Fit::Exact, &mut out).unwrap()
                });
            });
        });
        group.bench_function("write", |bench| {
            bench.iter(|| {
                let mut wire = Wire::new(dialect.clone());
                out.clear();
                frames.iter().for_each(|(from, id, .., body)| {
                    _ = wire.write(*from, *id, body, Envelope::default(), &mut out).unwrap()
                });
            });
        });
    }
}

fn ciphers(criterion: &mut Criterion) {
    type Make = fn() -> Box<dyn Cipher>;
    let ciphers: [(_, Make); 2] =
        [("minecraft", || Box::new(AesCfb8::new([7; 16]))), ("lineage", || Box::new(ChainedXor::new(7)))];
    for ((game, make), size) in ciphers.into_iter().flat_map(|cipher| [(cipher, 32), (cipher, 32_000)]) {
        let (mut group, mut cipher, mut bytes) =
            (criterion.benchmark_group(format!("{game} cipher/{size} bytes")), make(), vec![1; size]);
        group.throughput(Throughput::Bytes(size as u64));
        group.bench_function("encrypt", |bench| bench.iter(|| cipher.encrypt(&mut bytes).unwrap()));
        group.bench_function("decrypt", |bench| bench.iter(|| cipher.decrypt(&mut bytes).unwrap()));
    }
}

criterion_group!(benches, codecs, ciphers);
criterion_main!(benches);
