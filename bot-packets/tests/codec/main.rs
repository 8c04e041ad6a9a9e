//! Each construct of the schema language, on literal bytes.

mod documents;
mod layout;
mod packing;

use bot_packets::{Codec, DecodeFault, Fit};
use layout::Layout;
use serde_json::json;

#[test]
fn padding_is_not_taken_for_a_trailing_value() {
    let named = Layout::of("a: u8, b: trailing u32");
    named.check("01 000000", json!({"a": 1, "b": null, "_tail": "000000"}));
    named.check("01 00000000", json!({"a": 1, "b": 0}));
    assert!(named.decode(&[1, 0, 0, 7]).is_err());
    Layout::of("a: u8, ..trailing { b: u8, c: { d: u32 } }").check("01 0000", json!({"a": 1, "_tail": "0000"}));
}

#[test]
fn numbers() {
    Layout::of("a: i16, b: u24, c: u16le, d: f32, e: bool")
        .check("fffe 010000 0102 3fc00000 01", json!({"a": -2, "b": 65536, "c": 513, "d": 1.5, "e": true}));
    Layout::new("byte_order = 'little'", "", "a: u32, b: u64")
        .check("01020304 ffffffffffffffff", json!({"a": 0x04030201, "b": u64::MAX}));
    Layout::of("a: varshort, b: varint, c: varlong, d: uvarint")
        .check("ffff03 ffffffff0f ffffffffffffffffff01 a801", json!({"a": -1, "b": -1, "c": -1, "d": 168}));
    Layout::of("a: f32, b: f64").check("7fc00000 fff0000000000000", json!({"a": "NaN", "b": "-inf"}));
}

#[test]
fn counts() {
    Layout::of("a: text(u8), b: text(until 0), c: bytes(2), n: u8, d: [u8; $n], e: [i8; rest]").check(
        "02c3a9 686900 beef 02 0708 ff01",
        json!({"a": "é", "b": "hi", "c": "beef", "n": 2, "d": [7, 8], "e": [-1, 1]}),
    );
    Layout::of("a: [{ k: u8 }; until 255], b: [{ slot: i8, n: u8 }; chained]").check(
        "01 02 ff 8105 0206",
        json!({"a": [{"k": 1}, {"k": 2}], "b": [{"slot": 1, "n": 5}, {"slot": 2, "n": 6}]}),
    );
    Layout::of("a: [{ n: u8, b: bytes($n) }; chained]")
        .check("81aa 00", json!({"a": [{"n": 1, "b": "aa"}, {"n": 0, "b": ""}]}));
}

#[test]
fn optional_values_keep_their_slots() {
    let layout = Layout::of("a: [u8?; u8], b: unless u8, ..trailing { c: u8 }");
    layout.check("02 00 0109 0007 05", json!({"a": [null, 9], "b": 7, "c": 5}));
    layout.check("00 01", json!({"a": [], "b": null}));
    Layout::of("a: trailing bool?").check("01 00", json!({"a": false}));
}

#[test]
fn unknown_labels_bits_and_surplus_bytes_are_kept() {
    let layout = Layout::of("e: enum u8 { off, on }, ..flags u8 { a, b = 2 }, p: bits u16 { x: i4, y: u12 }");
    layout.check("01 05 f001", json!({"e": "on", "a": true, "b": true, "p": {"x": -1, "y": 1}}));
    layout.check(
        "09 82 0000 abcd",
        json!({"e": 9, "a": false, "b": false, "_rest": 130, "p": {"x": 0, "y": 0}, "_tail": "abcd"}),
    );
}

#[test]
fn switches_see_earlier_fields_of_enclosing_structs() {
    let layout = Layout::of(
        "f: flags u8 { named }, kind: enum u8 { a, b }, n: i8, items: [{ name: switch f.named { true => text(u8) } }; u8],
         ..switch kind { b => { extra: u8 } }, ..switch n { 1.. => { lines: [u8; $n] } }",
    );
    layout.check(
        "01 01 01 01 0178 07 09",
        json!({"f": {"named": true}, "kind": "b", "n": 1, "items": [{"name": "x"}], "extra": 7, "lines": [9]}),
    );
    layout.check("00 00 ff 00", json!({"f": {"named": false}, "kind": "a", "n": -1, "items": []}));
}

#[test]
fn a_poly_field_names_a_descendant() {
    let types = "struct A = 1 { a: u8 } struct B = 2 : A { b: u8 } struct Other = 3 {}";
    let layout = Layout::new("", types, "tagged: poly(u16) A, plain: B");
    layout.check("0002 0506 0708", json!({"tagged": {"_type": "B", "a": 5, "b": 6}, "plain": {"a": 7, "b": 8}}));
    assert_eq!(layout.decode(b"\0\x03").unwrap_err().fault, DecodeFault::UnknownStruct { tag: 3, base: "A".into() });
}

#[test]
fn holders_and_natives() {
    let layout = Layout::of("a: holder(id, data: u8), b: holder_set(ids, name: text(u8))");
    layout.check("05 030102", json!({"a": {"id": 4}, "b": {"ids": [1, 2]}}));
    layout.check("0009 000178", json!({"a": {"data": 9}, "b": {"name": "x"}}));
    // Java's modified UTF-8 spells U+0000 in two bytes and U+1F409 as two surrogates.
    Layout::of("n: nbt").check(
        "0a 0000 08 000173 0008c080eda0bdedb089 09 00016c 03 00000000 00",
        json!({"n": {"type": "compound", "name": "", "value": {
            "s": {"type": "string", "value": "\0🐉"}, "l": {"type": "list", "value": {"type": "int", "value": []}}}}}),
    );
    Layout::of("v: lp_vec3").check("f1ff 0000 ffff", json!({"v": {"x": 1.0, "y": 0.0, "z": -1.0}}));
}

#[test]
fn a_decode_error_names_packet_path_and_offset() {
    let error = Layout::of("a: u8, items: [{ n: u16 }; u8]").decode(b"\x01\x02\x00\x01\x00").unwrap_err();
    assert_eq!(error.to_string(), "cannot decode `P.items[1].n` at byte 4: needs 2 bytes, but 1 are left");
    assert_eq!(Layout::of("h: holder(id, data: { n: u8 })").decode(b"\0").unwrap_err().path, ".h.data.n");
}

#[test]
fn hostile_counts_and_depths_are_refused() {
    let fault = |layout: Layout, bytes: &[u8]| layout.decode(bytes).unwrap_err().fault;
    assert_eq!(
        fault(Layout::of("a: [u8; i32]"), b"\x7f\xff\xff\xff"),
        DecodeFault::BadCount { count: i32::MAX.into(), left: 0 }
    );
    assert_eq!(fault(Layout::of("a: text(i8)"), b"\xff"), DecodeFault::BadCount { count: -1, left: 0 });
    assert_eq!(fault(Layout::of("a: [{}; rest]"), b"\0"), DecodeFault::TooManyValues);
    assert_eq!(fault(Layout::new("", "struct N { next: N? }", "n: N"), &[1; 9999]), DecodeFault::TooDeep);
    assert_eq!(fault(Layout::of("n: unnamed_nbt"), b"\x09\0\0\0\0\x01\0"), DecodeFault::UntypedNbtList);
    assert_eq!(fault(Layout::of("n: nbt"), &b"\x0a\0\0".repeat(9999)), DecodeFault::TooDeep);
}

#[test]
fn encoding_refuses_what_it_would_have_to_change() {
    let layout = Layout::of("speed: u8, name: text(u8), note: text(until 0)?, secret pin: u8 = 0");
    let refusal = |fields| layout.encode(fields).unwrap_err();
    assert_eq!(refusal(json!({"name": ""})), "cannot encode `P.speed`: the field is missing");
    assert_eq!(refusal(json!({"sped": 1})), "cannot encode `P`: there is no field `sped`; did you mean `speed`?");
    assert_eq!(refusal(json!({"speed": 256})), "cannot encode `P.speed`: 256 is outside 0 to 255");
    assert_eq!(refusal(json!({"speed": 1.5})), "cannot encode `P.speed`: expected an integer, found a fraction");
    assert!(refusal(json!({"speed": 1, "name": "", "nte": "x"})).contains("did you mean `note`?"));
    assert!(refusal(json!({"speed": 1, "name": "x".repeat(256)})).contains("256 is over the limit of 255"));
    assert!(refusal(json!({"speed": 1, "name": "", "note": "a\0b"})).contains("marks the end"));
    assert!(!refusal(json!({"speed": 1, "name": "", "pin": 4711})).contains("4711"));
}

#[test]
fn defaults_and_loose_fit_fill_in_fields() {
    assert_eq!(
        Layout::of("a: u8 = 6, b: bytes(2) = 0, c: text(u8) = \"x\"").encode(json!({})),
        Ok("0600000178".into())
    );
    let layout = Layout::of("a: u8, b: [u16; 1], c: { d: bool }, e: text(u8)");
    assert_eq!(layout.encode_as(Fit::Loose, &json!({"a": 3, "other": 1})), Ok("0300000000".into()));
}

#[test]
fn legacy_text_encodings_refuse_characters_they_lack() {
    let layout = Layout::of("a: text(until 0)");
    let codec = Codec { schema: &layout.0.schema, encoding: encoding_rs::BIG5 };
    let mut out = Vec::new();
    codec.encode(layout.def(), &bot_packets::fields! { a: "功" }, Fit::Exact, &mut out).unwrap();
    assert_eq!(out, b"\xa5\x5c\0");
    assert!(codec.encode(layout.def(), &bot_packets::fields! { a: "🐉" }, Fit::Exact, &mut out).is_err());
    assert_eq!(out.len(), 3);
}

#[test]
fn what_its_fields_would_not_give_back_is_marked_irregular() {
    for (fields, hex) in [
        ("a: varint", "8000"),
        ("n: unnamed_nbt", "0a0100016101010001610200"),
        ("h: holder(id, data: u8)", "ffffffff0f"),
        ("h: holder(id, data: u8?)", "0000"),
        ("..trailing { a: u8? }", "00"),
    ] {
        assert!(Layout::of(fields).decode(&hex::decode(hex).unwrap()).unwrap().1, "{fields}");
    }
}
