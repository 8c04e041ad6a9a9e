//! Zigzag numbers, fields' own encodings, arithmetic on counts, stated sizes and bit streams.

use bot_packets::schema::codegen;
use bot_packets::{Codec, DecodeFault, Fit, Secrets};
use serde_json::json;

use crate::layout::{Layout, refusal};

#[test]
fn zigzag_numbers() {
    // The first five are the protobuf encoding guide's.
    Layout::of("a: [zigzag(varint); 5], b: zigzag(varlong), c: zigzag(u8)").check(
        "00 01 02 feffffff0f ffffffff0f  ffffffffffffffffff01 ff",
        json!({"a": [0, -1, 1, i32::MAX, i32::MIN], "b": i64::MIN, "c": -128}),
    );
    Layout::of("n: zigzag(varint), name: text($n)").check("04 6869", json!({"n": 2, "name": "hi"}));
    assert!(Layout::of("a: zigzag(u8)").encode(json!({"a": 128})).unwrap_err().contains("outside -128 to 127"));
}

#[test]
fn a_field_has_an_encoding_of_its_own() {
    Layout::of(r#"a: text(u8, "shift_jis"), b: text(u8), c: text(u8 * 2, "utf-16be")"#)
        .check("02 82a0 03 e38182 03 0041d83dde00", json!({"a": "あ", "b": "あ", "c": "A😀"}));
    // The two zeros in the middle belong to different units.
    let ended = Layout::of(r#"a: text(until 0, "utf-16le"), b: u8"#);
    ended.check("4100 0001 0000 07", json!({"a": "AĀ", "b": 7}));
    assert_eq!(ended.decode(b"A\0\0").unwrap_err().fault, DecodeFault::Unterminated(0));
    assert!(ended.encode(json!({"a": "a\0", "b": 7})).is_err());
    assert!(Layout::of(r#"a: text(u8, "latin1")"#).encode(json!({"a": "あ"})).unwrap_err().contains("lacks"));
    assert!(refusal("", r#"packet P { a: text(u8, "utf-9") }"#).contains("`utf-9` is not a text encoding"));
}

#[test]
fn a_known_password_is_masked_in_a_fields_own_encoding() {
    let layout = Layout::of(r#"a: text(u8, "shift_jis")"#);
    let known = Secrets::default();
    known.add("あいう");
    let masked = Codec::new(&layout.0.schema).mask_known(Some(layout.def()), b"\x06\x82\xa0\x82\xa2\x82\xa4", &known);
    assert!(masked.is_some_and(|body| !body.contains(&0x82)));
}

#[test]
fn counts_have_arithmetic() {
    Layout::of("a: bytes(u16 - 2), b: bytes(u8-1), c: [u8; (u8 + 1) * 2], d: text(10 - u8)")
        .check("0003 aa  01  00 0102  08 6869", json!({"a": "aa", "b": "", "c": [1, 2], "d": "hi"}));
    let grid = Layout::of("w: u8, h: u8, cells: bytes(($w * $h + 7) / 8)");
    grid.check("03 03 ff80", json!({"w": 3, "h": 3, "cells": "ff80"}));
    assert!(grid.encode(json!({"w": 3, "h": 3, "cells": "ff"})).unwrap_err().contains("is 1, but must be 2"));
    assert_eq!(grid.encode_as(Fit::Loose, &json!({"w": 9, "h": 1})).unwrap(), "09010000");
    let odd = Layout::of("a: bytes(u8 * 2)").encode(json!({"a": "010203"}));
    assert!(odd.unwrap_err().contains("no `u8` before it gives the length 3"));
    let fault = |fields, bytes| Layout::of(fields).decode(bytes).unwrap_err().fault;
    assert_eq!(fault("a: bytes(u8 - 2)", &[1]), DecodeFault::BadCount { count: -1, left: 0 });
    assert_eq!(fault("n: u8, a: bytes(8 / $n)", &[0]), DecodeFault::BadNumber);
    assert!(Layout::of("a: bytes(u8 / 2)").decode(&[3, 9]).unwrap().1, "the prefix would be written as 2");
    assert!(refusal("", "packet P { a: bytes(u8 + u8) }").contains("a count has one prefix"));
    assert!(refusal("", "packet P { n: u8, a: bytes($m + 1) }").contains("no field `m` comes before this"));
    assert!(refusal("", &format!("packet P {{ a: bytes(u8{}) }}", "+ 1".repeat(9999))).contains("nest more than"));
}

#[test]
fn a_sized_value_ends_where_its_size_says() {
    let entries = Layout::of("list: [sized(u8) { id: u8, name: trailing text(u8) }; 3], end: u8");
    entries.check(
        "01 07  03 080161  04 090162ff  63",
        json!({"list": [{"id": 7, "name": null}, {"id": 8, "name": "a"}, {"id": 9, "name": "b", "_tail": "ff"}], "end": 99}),
    );
    Layout::of("name: sized(6) text(until 0), ..sized(u8 - 1) { ids: [u16; rest] }, end: u8")
        .check("686900000000 05 00010002 63", json!({"name": "hi", "ids": [1, 2], "end": 99}));
    Layout::of("n: u8, inner: sized($n) { n: u8 }, ..sized($n) { m: u8 }")
        .check("01 05 06", json!({"n": 1, "inner": {"n": 5}, "m": 6}));
    let short = Layout::of("a: sized(u8) { b: u16 }, c: u8").decode(&[1, 0, 0]).unwrap_err();
    assert_eq!(short.to_string(), "cannot decode `P.a.b` at byte 1: needs 2 bytes, but 1 are left");
    assert!(Layout::of("a: sized(2) u8").decode(&[1, 9]).unwrap().1, "the 9 is in no field");
    assert!(Layout::of("a: sized(2) text(rest)").encode(json!({"a": "abc"})).unwrap_err().contains("must be 2"));
}

#[test]
fn bit_streams_run_in_either_order() {
    let fields = json!({"a": 5, "on": true, "b": -2, "end": 7});
    let layout = |order| Layout::of(&format!("..bitstream({order}) {{ a: u3, on: bool, b: i6 }}, end: u8"));
    // 101 1 111110, from the top of each byte; and the same numbers from the bottom.
    layout("msb").check("bf80 07", fields.clone());
    layout("lsb").check("ed03 07", fields);
    assert!(layout("msb").decode(&[0xbf, 0x81, 7]).unwrap().1, "a padding bit is set");
    assert_eq!(layout("msb").decode(&[0xbf]).unwrap_err().path, ".b");
    assert!(layout("msb").encode(json!({"a": 8, "on": true, "b": 0, "end": 0})).unwrap_err().contains("0 to 7"));
}

#[test]
fn a_bit_stream_holds_what_a_struct_does() {
    let layout = Layout::new(
        "",
        "type coordinate = i4\nstruct Point { x: coordinate, y: zigzag(u4) }",
        "it: bitstream(msb) {
            kind: enum u2 { walk, talk }, ..switch kind { talk => { line: text(u2) } },
            path: [Point; u1 + 1], pet: u3?, speed: f32, big: u64, id: varint,
        }",
    );
    let bits = ["01", "01 01000001", "0 1111 0011", "1 101", &format!("{:032b}", 1.5f32.to_bits()), &"1".repeat(64)];
    let bits = format!("{}10101100 00000010 0000000", bits.concat()).replace(' ', "");
    let bytes: Vec<_> = (0..bits.len() / 8).map(|at| u8::from_str_radix(&bits[8 * at..][..8], 2).unwrap()).collect();
    let it = json!({"kind": "talk", "line": "A", "path": [{"x": -1, "y": -2}], "pet": 5, "speed": 1.5, "big": u64::MAX, "id": 300});
    layout.check(&hex::encode(bytes), json!({"it": it}));
    let endless = Layout::of("a: bitstream(lsb) [bool; u32]").decode(&[0xff; 5]).unwrap_err();
    assert!(matches!(endless.fault, DecodeFault::BadCount { .. }));
}

#[test]
fn odd_widths_stay_in_bit_streams_and_bytes_out_of_them() {
    for fields in ["a: u12", "a: [u8; u3]", "a: bytes(u3 + 1)", "a: enum u2 { x }", "a: bitstream(msb) S, b: S"] {
        let message = refusal("", &format!("struct S {{ x: u5 }} packet P {{ {fields} }}"));
        assert!(message.contains("outside `bits` and `bitstream`"), "{fields}: {message}");
    }
    for inner in ["text(rest)", "uuid", "trailing u8", "json", "sized(u8) u8", "bitstream(lsb) u1"] {
        assert!(refusal("", &format!("packet P {{ a: bitstream(msb) {inner} }}")).contains("a `bitstream` holds"));
    }
}

#[test]
fn the_new_words_are_still_free_as_names() {
    Layout::new("", "type json = u8 type sized = u8 type zigzag = u8", "has: json, secret: sized, bitstream: zigzag")
        .check("010203", json!({"has": 1, "secret": 2, "bitstream": 3}));
}

#[test]
fn each_is_described_as_it_is_written_and_has_a_rust_type() {
    let fields = [
        "a: zigzag(uvarint)",
        r#"b: text(u16 * 2, "utf-16le")"#,
        "c: bytes((($a + 7) / 8) - 1)",
        "d: sized(u8) { e: u8 }",
        "..bitstream(lsb) { f: i12 }",
        r#""id=""#,
        "g: decimal",
        "h: msgpack [i, j]",
        "..json",
        "secret k.l",
    ];
    let layout = Layout::of(&fields.join(", "));
    assert_eq!(
        layout.0.schema.describe(layout.def()),
        format!("server packet P = 1 {{\n  {},\n}}\n", fields.join(",\n  "))
    );
    let rust = codegen::generate(&layout.0.schema);
    for part in [
        r#"a "a": i32"#,
        r#"f "f": i16"#,
        r#"g "g": ::std::option::Option<i64>"#,
        r#"e "e": u8, tail "_tail""#,
        "}others)",
    ] {
        assert!(rust.contains(part), "{part}: {rust}");
    }
}
