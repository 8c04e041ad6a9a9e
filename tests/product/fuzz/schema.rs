//! A `protocol.toml`, a `.wire` file and a body to decode by it, with a zero byte between them.

use bot_net::Dialect;
use bot_net::games::CIPHERS;
use bot_packets::schema::manifest::Manifest;
use bot_packets::schema::{SourceFile, codegen};
use bot_packets::{Codec, Fit, Protocol, fields};

use super::Target;
use super::packets::check_body;

pub const SCHEMA: Target = Target { name: "schema", seeds, check };

const BASE: &str = "gamespy3";

fn check(input: &[u8]) -> Option<()> {
    let mut parts = input.splitn(3, |&byte| byte == 0);
    let (manifest, wire) = (str::from_utf8(parts.next()?).ok()?, str::from_utf8(parts.next()?).ok()?);
    let settings = Manifest::parse(&SourceFile { name: String::new(), text: manifest.to_owned().into() }).ok()?;
    // These would open whatever file the input names.
    (settings.extends.is_none_or(|it| it == BASE) && settings.tls.is_none()).then_some(())?;

    let protocol = Protocol::from_text(manifest, wire).inspect_err(|it| assert_ne!(it.to_string(), "")).ok()?;
    let (schema, body) = (&protocol.schema, parts.next().unwrap_or_default());
    codegen::generate(schema);
    assert!(schema.packets_with_secrets().count() <= schema.packets().len());
    for def in schema.packets().iter().take(8) {
        assert!(schema.describe(def).contains("packet"));
        check_body(Codec::new(schema), def, body);
        let mut emptiest = Vec::new();
        if Codec::new(schema).encode(def, &fields! {}, Fit::Loose, &mut emptiest).is_ok() && emptiest.len() < 999 {
            check_body(Codec::new(schema), def, &emptiest);
        }
    }
    drop(Dialect::new(protocol, CIPHERS));
    Some(())
}

/// Between them they use every word of the language.
const LAYOUTS: [&str; 12] = [
    "/// Doc.\nclient packet A = 1 { a: u8 = 6, secret b: text(u8) = \"x\", c: i24le, d: f32, e: f64be, f: bool, g: void }",
    "server packet A = 0x10 { n: uvarint, a: bytes($n), b: [varshort; 2], c: text(until 0), d: [i8; rest] } // note",
    "server packet A = 1 { a: [{ s: i8, n: varlong? }; chained], b: unless u8, c: [u8?; until 3], d: trailing u16 }",
    "type e = enum u8 { off, on, auto = 9 } server packet A = 1 { k: e = on, v: switch k { off => u8, 2..4 | 9.. => bool, _ => i8 } }",
    "server packet A = 1 { f: flags u8 { a, b = 5 }, ..switch f.a { true => { x: u8 } }, ..bits u16 { y: i4, z: u11, up: bool } }",
    "struct S = 1 { next: S? } struct T = 2 : S { b: u8 } server packet A = 1 { p: poly(u8) S, ..T, ..trailing { z: u8 } }",
    "server packet A = 1 { a: holder(id, data: u8), b: holder_set(ids, name: text(varint)), c: lp_vec3, n: optional_nbt, u: uuid }",
    "struct M { ..protobuf { 1 a: sint32, 2 m: M, 3 r: repeated bool, 4 x: expanded float } } server packet A { p: protobuf { 1 o: optional string, 2 q: required M, 3 s: oneof(k) bytes, 4 t: oneof(k) M } }",
    "state one packet A { a: u8 } packet \"B b\" : A { t: text(1), s: switch t { x => u8 } } ids { A = 5, \"B b\" } state two client packet A = 1 {}",
    "server packet A = 1 { a: u8 } server packet B = 2 : A {} server shift from B by 2 extend server packet A after a { b: u8 }",
    "struct S { a: u8 } type t = S extend struct S before a { b: u8 } server packet A = 1 { l: [[t; u8]; u8] }",
    "server packet A = 1 { n: u8, ..switch n { 0 => { a: u8 }, 1 => { a: text(u8) } }, l: [switch n { 1 => u8 }; $n] }",
];

const MANIFESTS: [(&str, &str); 3] = [
    ("extends = 'gamespy3'", "remove server packet ShortAnswer type string = text(u8) client ids { Query = 3 }"),
    (
        "byte_order = 'little'\nencoding = 'gbk'\nnumber = 5\n[framing]\nlength = 'u16'\nid = 'u8'\npad_to = 4\n\
         [[rules]]\non = 'server A'\nwhen = { a = 1 }\nfrom = 2\ncompress_from = 'a'\ncipher = { name = 'lineage', key = 'a' }",
        "packet A = 1 { a: u16 }",
    ),
    (
        "transport = 'websocket'\nwebsocket = { path = '/a', headers = { Origin = 'b' } }\n\
         framing = { length = 'u8', length_offset = 1, id = 'u8', id_offset = 0, client_prefix = [1] }",
        "packet A = 1 {}",
    ),
];

fn seeds() -> Vec<Vec<u8>> {
    let body = "\x01\x01\x01\0\x02\x01\0\0\x03".to_owned() + &"\0".repeat(24);
    let texts = LAYOUTS.map(|wire| ("", wire)).into_iter().chain(MANIFESTS);
    texts.map(|(manifest, wire)| format!("{manifest}\0{wire}\0{body}").into()).collect()
}
