//! Packet bodies, by the layouts of the built-in games.

use std::sync::{Arc, LazyLock};

use bot_net::Dialect;
use bot_net::recording::{Decoder, PacketLine, Versions};
use bot_packets::{Arg, Codec, DecodeFault, Encoding, Fit, PacketDef, Protocol, Source, Tape, fields};

use super::{Target, pick, seed};
use crate::support::captures;

pub const PACKETS: Target = Target { name: "packets", seeds, check };
pub const NBT: Target = Target { name: "nbt", seeds: nbt_seeds, check: check_nbt };

/// Each protocol, with a capture of it.
pub const CAPTURED: [(&str, &str); 11] = [
    ("dofus@2.10", "dofus/every-message.jsonl"),
    ("dofus@2.68", "dofus/v268-every-message.jsonl"),
    ("lineage@3.50c", "lineage/350c-gbk-player-a.jsonl"),
    ("lineage@3.80c", "lineage/380c-big5-player-a.jsonl"),
    ("minecraft@1.8.9", "minecraft/1.8.9-session.jsonl"),
    ("minecraft@1.12.2", "minecraft/1.12.2-session.jsonl"),
    ("minecraft@1.16.5", "minecraft/1.16.5-session.jsonl"),
    ("minecraft@1.20.1", "minecraft/1.20.1-session.jsonl"),
    ("minecraft@1.21.4", "minecraft/1.21.4-session.jsonl"),
    ("minecraft@26.1", "minecraft/26.1-scripted.jsonl"),
    ("mir2", "mir2/every-packet.jsonl"),
];
pub static DIALECTS: LazyLock<[Arc<Dialect>; CAPTURED.len()]> =
    LazyLock::new(|| CAPTURED.map(|it| Dialect::load(it.0).unwrap()));
const ENCODINGS: [&str; 5] = ["utf-8", "big5", "gbk", "shift_jis", "euc-kr"];

pub fn encoded(codec: Codec, def: &PacketDef, fields: &impl Source) -> Result<Vec<u8>, String> {
    let mut body = Vec::new();
    codec.encode(def, fields, Fit::Exact, &mut body).map(|()| body).map_err(|error| error.to_string())
}

/// Every view of a body agrees, and unless it is marked irregular its fields give it back, also by way of JSON.
pub fn check_body(codec: Codec, def: &PacketDef, body: &[u8]) -> Option<()> {
    let mut tape = Tape::default();
    let decoded = codec.decode(def, body, &mut tape);
    // Reaching that limit takes too long to do it again.
    decoded.as_ref().err().is_none_or(|it| it.fault != DecodeFault::TooManyValues).then_some(())?;
    let marked = codec.mark(def, body);
    assert_eq!(marked.error.as_ref(), decoded.as_ref().err());
    assert!(marked.marks.iter().all(|mark| body.get(mark.bytes.clone()).is_some()), "a field lies outside the body");
    let known = bot_packets::Secrets::default();
    known.add("a");
    codec.mask(def, body, &known);
    codec.mask_known(Some(def), body, &known);

    let (packet, mut text) = (decoded.ok()?, Vec::new());
    packet.write_json(&mut text);
    (text.len() < 1 << 20).then_some(())?;
    assert_eq!(str::from_utf8(&text).unwrap(), serde_json::to_string(&packet.fields).unwrap());
    let json = serde_json::to_value(packet.fields).unwrap();
    for again in [encoded(codec, def, &packet.fields), encoded(codec, def, &Arg::Json(&json))] {
        assert!(packet.irregular || again.as_deref() == Ok(body), "{} {json} gives {again:02x?}", def.name);
    }
    Some(())
}

fn check(mut input: &[u8]) -> Option<()> {
    let (schema, encoding) = (pick(&mut input, &*DIALECTS)?.schema(), pick(&mut input, &ENCODINGS)?);
    let (index, body) = input.split_first_chunk()?;
    let def = schema.packets().get(usize::from(u16::from_le_bytes(*index)))?;
    check_body(Codec { schema, encoding: Encoding::for_label(encoding.as_bytes()).unwrap() }, def, body)
}

/// The captured packets, and the emptiest body of every layout.
fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for (protocol, (dialect, (_, capture))) in DIALECTS.iter().zip(CAPTURED).enumerate() {
        let mut add = |codec: Codec, def: &PacketDef, body: &[u8]| {
            let encoding = ENCODINGS.iter().position(|it| it.eq_ignore_ascii_case(codec.encoding.name())).unwrap();
            seeds.push(seed(&[protocol, encoding, def.index.get(), def.index.get() >> 8], body));
        };
        let (codec, mut decoder) = (Codec::new(dialect.schema()), Decoder::new(Versions::only(dialect.clone())));
        for line in captures::wire_lines(&captures::read(capture)) {
            decoder.feed(line, |PacketLine { raw, .. }| add(raw.codec, raw.def.unwrap(), raw.body)).unwrap();
        }
        for def in dialect.schema().packets() {
            let mut body = Vec::new();
            if codec.encode(def, &fields! {}, Fit::Loose, &mut body).is_ok() {
                add(codec, def, &body);
            }
        }
    }
    seeds
}

fn check_nbt(mut input: &[u8]) -> Option<()> {
    static ROOTS: LazyLock<Protocol> = LazyLock::new(|| {
        let roots = ["nbt", "unnamed_nbt", "optional_nbt", "optional_unnamed_nbt"].into_iter().enumerate();
        let packets: String = roots.map(|(id, it)| format!("server packet P{id} = {id} {{ root: {it} }}\n")).collect();
        Protocol::from_text("", &packets).unwrap()
    });
    check_body(Codec::new(&ROOTS.schema), pick(&mut input, ROOTS.schema.packets())?, input)
}

/// A compound with one member of each tag.
fn nbt_seeds() -> Vec<Vec<u8>> {
    let members = "01 000161 ff  02 000162 0102  03 000163 01020304  04 000164 0102030405060708  05 000165 3fc00000
        06 000166 3ff8000000000000  07 000167 00000002 0102  08 000168 000a c080 c3a9 eda0bdedb089
        09 000169 0a 00000002 00 01 000161 07 00  0a 00016a 09 0000 00 00000000 00  0b 00016b 00000001 01020304
        0c 00016c 00000001 0102030405060708  00";
    let roots = ["0a 0001 72", "0a", "0a 0000", "0a"].into_iter().enumerate();
    roots
        .map(|(at, root)| seed(&[at], hex::decode(format!("{root}{members}").replace([' ', '\n'], "")).unwrap()))
        .collect()
}
