//! JSON and msgpack in packets, and packets that are named by what they hold.

use bot_packets::typed::{Dynamic, Record};
use bot_packets::{Arg, Codec, Fit, Format, Protocol, Secrets, Side, Tape, ToArg};
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::layout::{Layout, refusal};

const MATCH: &str = "framing.id = 'match'";

/// The body decodes to these fields, and they encode to it.
#[track_caller]
fn check(layout: &str, body: impl AsRef<[u8]>, fields: Json) {
    let layout = Layout::of(layout);
    assert_eq!(layout.decode(body.as_ref()).unwrap().0, fields);
    assert_eq!(layout.encode(fields), Ok(hex::encode(body)));
}

struct Named(Protocol);

impl Named {
    fn new(wire: &str) -> Named {
        Named(Protocol::from_text(MATCH, wire).unwrap())
    }

    fn name(&self, body: impl AsRef<[u8]>) -> &str {
        let schema = &self.0.schema;
        let id = Codec::new(schema).matching_id(Default::default(), Side::Server, body.as_ref());
        schema.by_id(Default::default(), Side::Server, id).map_or("?", |def| &def.name)
    }

    fn encode(&self, name: &str, fields: Json) -> Result<String, String> {
        let def = self.0.schema.by_name(Default::default(), Side::Server, name).unwrap();
        let mut body = Vec::new();
        Codec::new(&self.0.schema)
            .encode(def, &Arg::Json(&fields), Fit::Exact, &mut body)
            .map_err(|it| it.to_string())?;
        assert_eq!(self.name(&body), name);
        Ok(String::from_utf8_lossy(&body).into())
    }
}

#[test]
fn json_is_a_value_an_object_of_fields_or_a_list_of_them() {
    let text =
        r#"{"b":[1,null,{},[]],"a":null,"big":18446744073709551615,"low":-9223372036854775808,"x":0.1,"s":"é\n"}"#;
    let value: Json = serde_json::from_str(text).unwrap();
    check("it: json", text, json!({"it": value}));
    check("..json", text, value);
    check("kind: u8, ..sized(u8) json, end: u8", b"\x01\x07{\"a\":2}\x03", json!({"kind": 1, "a": 2, "end": 3}));
    check("..json [a, b]", "[1]", json!({"a": 1, "b": null}));
    check("..json [a, b]", r#"[null,"x",3,[]]"#, json!({"a": null, "b": "x", "_rest": [3, []]}));
    check(r#"n: decimal, ":", s: text($n), m: decimal"#, "2:hi", json!({"n": 2, "s": "hi", "m": null}));
}

#[test]
fn msgpack_values_follow_one_another() {
    let layout = "code: u8, name: msgpack, body: switch name { move => msgpack [x, y], _ => trailing msgpack }";
    check(
        layout,
        b"\x0d\xa4move\x92\xff\xcd\x01\x00",
        json!({"code": 13, "name": "move", "body": {"x": -1, "y": 256}}),
    );
    check(layout, b"\x0d\x07\x81\xa1a\xc2", json!({"code": 13, "name": 7, "body": {"a": false}}));
    check(layout, b"\x0d\x07\xc2", json!({"code": 13, "name": 7, "body": false}));
    check(layout, b"\x0d\x07", json!({"code": 13, "name": 7, "body": null}));
    check("it: msgpack", b"\xd4\x05\x2a", json!({"it": {"_extension": [5, "2a"]}}));
}

#[test]
fn a_decoded_value_keeps_its_nulls_binary_data_and_number_keys() {
    let bytes = b"\x83\x01\xc0\xa1a\xc4\x01a\xff\x90";
    let mut tape = Tape::default();
    let (value, length) = Format::Msgpack.decode(bytes, &mut tape).unwrap();
    assert_eq!((Format::Msgpack.encode(&value, 99).unwrap(), length), (bytes.to_vec(), bytes.len()));
}

#[test]
fn bad_documents_are_refused_with_their_cause() {
    let problem = |layout, body: &[u8]| Layout::of(layout).decode(body).unwrap_err().to_string();
    assert!(problem("a: json", b"{\"a\":1} x").contains("`P.a` at byte 0: invalid json: trailing characters"));
    assert!(problem("..json", b"[1]").contains("expected an object"));
    assert!(problem("..json [a]", b"\"hunter2\"").ends_with("expected a list at line 1 column 9"));
    assert!(problem("a: msgpack", b"\xdd\xff\xff\xff\xff").contains("the bytes end within the value"));
    assert!(problem("a: msgpack", b"\xdb\xff\xff\xff\xffa").contains("the bytes end within the value"));
    assert!(problem("a: msgpack", b"\xc1").contains("the byte 0xc1 begins no value"));
    assert!(problem("a: msgpack", b"\x81\x90\x01").contains("a key that is text or an integer"));
    assert!(problem("a: decimal", &[b'9'; 19]).contains("64 bits"));
    let nested = |depth| format!("{}{}", "[".repeat(depth), "]".repeat(depth));
    assert!(Layout::of("a: json").decode(nested(100).as_bytes()).is_ok());
    assert!(problem("a: json", nested(101).as_bytes()).contains("nest more than 100 deep"));
    assert!(problem("a: msgpack", &[0x91; 100_000]).contains("nest more than 100 deep"));
    let named = Named::new("packet a { ..msgpack, has a } packet b { ..json, has a }");
    assert_eq!(named.name([&b"\x81\xa1x"[..], &[0x91; 100_000]].concat()), "?");
    assert_eq!(named.name(format!(r#"{{"x":{},"a":1}}"#, nested(100_000))), "b");
}

#[test]
fn the_packet_with_most_conditions_wins() {
    let rpc = Named::new(
        r#"packet message { ..json, jsonrpc == "2.0" }
        packet result : message { has result }
        packet error : message { has error }
        packet busy : error { error.code == -1 }
        packet tick : message { method == "tick" }
        packet last_tick : tick { params.last == true }"#,
    );
    for (body, name) in [
        (r#"{"id":1,"result":null,"jsonrpc":"2.0"}"#, "result"),
        (r#"{"jsonrpc":"2.0","error":{"data":{"code":-1},"code":-2}}"#, "error"),
        (r#"{"jsonrpc":"2.0","error":{"data":[1],"code":-1}}"#, "busy"),
        (r#"{"params":{"method":"x","last":1}, "\u006dethod" : "tick","jsonrpc":"2.0"}"#, "tick"),
        (r#"{"jsonrpc":"2.0","method":"tick","params":{"last":true}}"#, "last_tick"),
        (r#"{"jsonrpc":"2.0","method":"other"}"#, "message"),
        (r#"{"jsonrpc":2}"#, "?"),
        ("nonsense", "?"),
    ] {
        assert_eq!(rpc.name(body), name, "{body}");
    }
    assert_eq!(
        rpc.encode("last_tick", json!({"id": 1})).unwrap(),
        r#"{"jsonrpc":"2.0","method":"tick","params":{"last":true},"id":1}"#
    );
    assert_eq!(
        rpc.encode("busy", json!({"error": {"a": 1}})).unwrap(),
        r#"{"jsonrpc":"2.0","error":{"code":-1,"a":1}}"#
    );
    assert_eq!(rpc.encode("result", json!({})).unwrap(), r#"{"jsonrpc":"2.0","result":null}"#);
    assert!(
        rpc.encode("tick", json!({"method": "tock"}))
            .unwrap_err()
            .contains("`tick.method`: the packet's name stands for")
    );
    assert!(rpc.encode("busy", json!({"error": 5})).unwrap_err().contains("expected named fields"));
}

#[test]
fn text_numbers_and_items_name_packets_too() {
    let named = Named::new(
        r#"packet other { all: bytes(rest) }
        packet ping { "2" }
        packet probe { "2probe" }
        packet event { "42", id: decimal, ..json [name, data] }
        packet chat : event { name == "chat" }
        packet room { code: u8 == 13, type: msgpack, data: trailing msgpack }
        packet move : room { type == 7 }
        packet urgent { head: bits u8 { kind: u4, level: u4 }, head.kind == 15 }
        packet kick { verb: text(until 32) == "KICK", who: text(rest) }"#,
    );
    let bodies: [&[u8]; 9] = [
        b"2",
        b"2probe",
        b"4217[\"chat\",",
        b"42[\"x\"]",
        b"\x0d\x07\x80",
        b"\x0d\x08",
        b"\xf1",
        b"KICK ann",
        b"KICKS a",
    ];
    let names = ["ping", "probe", "chat", "event", "move", "room", "urgent", "kick", "other"];
    assert_eq!(bodies.map(|body| named.name(body)), names);
    assert_eq!(named.encode("chat", json!({"id": 3})).unwrap(), r#"423["chat"]"#);
    assert_eq!(named.encode("move", json!({"data": 1})).unwrap(), "\x0d\x07\x01");
    assert_eq!(named.encode("kick", json!({"who": "ann"})).unwrap(), "KICK ann");
    assert!(named.encode("urgent", json!({"head": {"level": 1}})).is_ok());
    assert!(named.encode("chat", json!({"dat": 1})).unwrap_err().contains("did you mean `data`"));
}

#[test]
fn mistakes_in_conditions_are_found_at_loading() {
    for (manifest, wire, message) in [
        ("", "packet P = 1 { a: u8 == 1 }", "needs `framing.id = \"match\"`"),
        (MATCH, "packet P = 1 {}", "has conditions, and no id"),
        (MATCH, "packet P { ..json [name], nmae == 1 }", "no field `nmae`; did you mean `name`?"),
        (MATCH, "packet P { op == 1 }", "no field `op`; for the keys of an object, the packet needs `..json`"),
        (MATCH, "packet P { a: u8, secret a.b }", "`a` has no members"),
        (MATCH, "packet P { a: u8, ..switch a { 1 => { b: u8 } }, b == 1 }", "is in a `switch`"),
        (MATCH, "struct S { a: u8 == 1 }", "belong in a packet"),
        (MATCH, "packet P { ..msgpack, ..json }", "only one JSON or msgpack object"),
        ("requests = { id = 'n', answers = ['P'] }", "packet P = 1 { m: u8 }", "in `P`, there is no field `n`"),
    ] {
        assert!(refusal(manifest, wire).contains(message), "{}", refusal(manifest, wire));
    }
}

#[test]
fn a_packet_without_fields_is_told_how_to_take_an_objects_keys() {
    let schema = Protocol::from_text(MATCH, "packet P {}").unwrap().schema;
    let message = schema.no_such_field(schema.packets()[0].record, "n");
    assert_eq!(message, "there is no field `n`; for the keys of an object, the packet needs `..json` or `..msgpack`");
}

#[test]
fn secrets_are_found_by_their_paths_and_keys_are_not_learned() {
    let layout = Layout::of("..json, secret users.pin, secret auth");
    let body = r#"{"users":[{"pin":1234},{"pin":"abcd"}],"auth":{"ticket":"tkt-1"},"auth":"again","n":null}"#;
    let known = Secrets::default();
    assert_eq!(layout.0.schema.packets_with_secrets().count(), 1);
    let masked = Codec::new(&layout.0.schema).mask(layout.def(), body.as_bytes(), &known).unwrap();
    let expected = r#"{"users":[{"pin":42},{"pin":"****"}],"auth":{"ticket":"*****"},"auth":"*****","n":null}"#;
    assert_eq!(String::from_utf8(masked).unwrap(), expected);
    assert_eq!(known.mask_text("ticket tkt-1"), "ticket *****");
}

#[test]
fn a_generated_struct_keeps_the_keys_of_a_merged_object() {
    bot_packets::generated!(struct Open { kind "kind": u8, } others);
    let layout = Layout::of("kind: u8, ..json");
    let codec = Codec::new(&layout.0.schema);
    let body = b"\x01{\"a\":2}";
    let open = Open::deserialize(codec.decode(layout.def(), body, &mut Tape::default()).unwrap().fields).unwrap();
    assert_eq!(open, Open { kind: 1, others: Record(vec![("a".into(), Dynamic::Int(2))]) });
    let mut again = Vec::new();
    codec.encode(layout.def(), &open.to_arg(), Fit::Exact, &mut again).unwrap();
    assert_eq!(again, body);
}
