//! What the captures do not reach: the other languages, the 3.0 US overlay and packets with several shapes.

use bot_net::{Dialect, Wire};
use bot_packets::{Arg, Fit, Side, Tape};
use serde_json::{Value as Json, json};

/// The opcode and padded body of a packet, which must also decode.
fn plain(wire: &Wire, from: Side, name: &str, fields: Json) -> String {
    let (def, mut body) = (wire.resolve(from, name).unwrap(), Vec::new());
    let id = wire.encode(def, &Arg::Json(&fields), Fit::Exact, &mut body).unwrap();
    wire.codec().decode(def, &body, &mut Tape::default()).unwrap();
    format!("{id:02x}{}", hex::encode(body))
}

fn wire(protocol: &str) -> Wire {
    Wire::new(Dialect::load(protocol).unwrap())
}

#[test]
fn the_servers_language_chooses_the_encoding() {
    for (language, expected) in [(0, "e5a4a9"), (1, "f4b8"), (2, "e5a4a9"), (3, "a4d1"), (4, "9356"), (5, "ccec")] {
        let mut wire = wire("lineage");
        let version = Arg::Json(&json!({"language": language}));
        wire.send(Side::Server, "S_SERVERVERSION", &version, Fit::Exact, &mut Vec::new()).unwrap();
        let sent = plain(&wire, Side::Client, "C_CHAT", json!({"text": "天"}));
        assert_eq!(sent.trim_end_matches('0'), format!("4b00{expected}").trim_end_matches('0'), "{language}");
    }
}

#[test]
fn the_us_overlay_has_its_own_numbers_and_narrower_fields() {
    let us = wire("lineage@3.0-us");
    assert_eq!(plain(&us, Side::Client, "C_MOVECHAR", json!({"x": 1, "y": 2, "heading": 3})), "0f01000200030000");
    assert_eq!(plain(&us, Side::Client, "C_ATTR", json!({"message_id": 953, "answer": 1})), "3fb90301");
    let blow = json!({"action": 1, "attacker_id": 2, "target_id": 3, "damage": 4, "heading": 5});
    assert_eq!(plain(&us, Side::Server, "S_ATTACKPACKET", blow), "23010200000003000000040500000000");
}

#[test]
fn a_skill_takes_the_target_that_the_server_reads_for_it() {
    let cast = |fields| plain(&wire("lineage"), Side::Client, "C_USESKILL", fields);
    assert_eq!(cast(json!({"row": 0, "column": 1})), "10000100");
    assert_eq!(cast(json!({"row": 0, "column": 3, "target_id": 9, "x": 1, "y": 2})), "100003090000000100020000");
    assert_eq!(cast(json!({"row": 0, "column": 4, "bookmark_id": 9})), "100004000009000000000000");
    assert_eq!(cast(json!({"row": 7, "column": 1, "x": 1, "y": 2})), "1007010100020000");
}
