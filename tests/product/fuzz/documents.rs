//! JSON and msgpack, the naming of packets by what they hold, and the layouts that no built-in game has.

use std::sync::LazyLock;

use bot_packets::{Codec, Format, Protocol, Side, Tape};
use serde_json::Value as Json;

use super::packets::check_body;
use super::{Target, pick, seed};

pub const DOCUMENTS: Target = Target { name: "documents", seeds, check };
pub const LAYOUTS: Target = Target { name: "layouts", seeds: layout_seeds, check: check_layout };

const JSON: &[u8] =
    br#"{"type":"move","to":{"x":-1.5e3,"y":18446744073709551615},"tags":["\u00e9\n",null,true,[],{}]}"#;
const MSGPACK: &[u8] =
    b"\x84\xa4type\xa4move\x01\x93\xc0\xcb\x3f\xf8\0\0\0\0\0\0\xd1\xff\0\xa1b\xc4\x01\xff\xa1e\xd4\x05\x2a";

fn check(mut input: &[u8]) -> Option<()> {
    let format = *pick(&mut input, &[Format::Json, Format::Msgpack])?;
    let mut tape = Tape::default();
    let (value, length) = format.decode(input, &mut tape).ok()?;
    assert!(length <= input.len());
    if format == Format::Json {
        let text = str::from_utf8(input).unwrap().trim_start_matches('\u{feff}');
        assert_eq!(serde_json::to_value(value).unwrap(), serde_json::from_str::<Json>(text).unwrap());
    }
    // Only an object that looks like a wrapper, such as `{"_integer": []}`, is refused.
    let written = format.encode(&value, usize::MAX).ok()?;
    let (again, _) = format.decode(&written, &mut tape).expect("it reads what it wrote");
    assert_eq!(format.encode(&again, usize::MAX).unwrap(), written);
    Some(())
}

fn seeds() -> Vec<Vec<u8>> {
    vec![seed(&[0], JSON), seed(&[1], MSGPACK)]
}

const PACKETS: &str = r#"
    server packet object { ..json, has type, secret to.x }
    server packet move : object { type == "move", to.y == 1 }
    server packet packed { ..msgpack, type == "move", secret b }
    server packet event { "42", id: decimal, ..json [name, data] }
    server packet chat : event { name == "chat", secret data }
    server packet room { code: u8 == 13, type: msgpack, data: switch type { move => msgpack [x, y], _ => trailing msgpack } }
    server packet counted {
        code: u8 == 1, n: zigzag(varint), a: bytes(($n + 7) / 8), b: text(u8 * 2, "utf-16le"), c: text(until 0, "utf-16be"),
        d: [sized(u8 - 1) { e: u8, secret f: trailing text(u8, "gbk") }; u8 / 2], ..sized(4) { g: text(until 0) },
    }
    struct Node { on: bool, x: i5, next: Node? }
    server packet streams {
        code: u8 == 2,
        ..bitstream(msb) { kind: enum u2 { one, two }, a: switch kind { one => f32, two => varint, _ => text(u2) } },
        b: bitstream(lsb) { secret list: [zigzag(u3); u2 + 1], node: Node },
    }"#;

fn check_layout(body: &[u8]) -> Option<()> {
    static PROTOCOL: LazyLock<Protocol> =
        LazyLock::new(|| Protocol::from_text("framing.id = 'match'", PACKETS).unwrap());
    let schema = &PROTOCOL.schema;
    let codec = Codec::new(schema);
    let named =
        schema.by_id(Default::default(), Side::Server, codec.matching_id(Default::default(), Side::Server, body))?;
    check_body(codec, named, body)
}

fn layout_seeds() -> Vec<Vec<u8>> {
    let others: [&[u8]; 4] = [
        br#"4217["chat",{"text":"a"},2]"#,
        b"\x0d\xa4move\x92\x01\x02",
        b"\x01\x02\xff\x01a\0\0b\0\0\x02\x04\x07\x01ahi\0\0",
        b"\x02\x41\x40\x15\x23\x01",
    ];
    [JSON, MSGPACK].iter().chain(&others).map(|body| body.to_vec()).collect()
}
