//! Our decoding and cipher against traffic recorded from L1J.

use bot_net::Cipher;
use bot_net::games::lineage::ChainedXor;
use bot_packets::{Codec, Encoding, Fit, Protocol, Side, Tape};
use proptest::prelude::*;
use serde_json::{Value as Json, json};

use crate::support::captures;

const MISREAD_BY_THE_RECORDER: [&str; 6] = ["missile_gfx", "missile_kind", "from_x", "from_y", "to_x", "to_y"];

fn connections() -> Vec<String> {
    captures::list("lineage").into_iter().filter(|name| name.starts_with("lineage/3")).collect()
}

pub fn protocol_of(capture: &str) -> String {
    format!("lineage@3.{}", &capture["lineage/3".len()..][..3])
}

fn bytes(hex: &Json) -> Vec<u8> {
    hex::decode(hex.as_str().unwrap()).unwrap()
}

/// The recorded fields leave out bytes whose meaning is unknown, so ours may hold more.
fn includes(ours: &Json, recorded: &Json) -> bool {
    match (ours, recorded) {
        (Json::Object(_), Json::Object(fields)) => fields
            .iter()
            .all(|(name, value)| MISREAD_BY_THE_RECORDER.contains(&name.as_str()) || includes(&ours[name], value)),
        (Json::Array(ours), Json::Array(items)) => {
            ours.len() == items.len() && ours.iter().zip(items).all(|(ours, item)| includes(ours, item))
        }
        _ => ours == recorded,
    }
}

#[test]
fn every_frame_decodes_to_the_recorded_values_and_encodes_back() {
    let mut frames = 0;
    for name in connections() {
        let recorded = captures::read(&name);
        for (line, packet) in recorded.iter().zip(captures::round_trip(&protocol_of(&name), &recorded, |_| false)) {
            assert_eq!((&packet["name"], &packet["body"]), (&line["name"], &Json::Null), "{name}");
            let surplus = packet["fields"]["_tail"].as_str().unwrap_or_default();
            assert_eq!(surplus.trim_matches('0'), "", "{name}: {} has more than padding left over", line["name"]);
            if let Some(fields) = line.get("fields") {
                assert!(includes(&packet["fields"], fields), "{name}\n{}\n{fields}", packet["fields"]);
            }
            frames += 1;
        }
    }
    assert_eq!(frames, 1542);
}

#[test]
fn an_arrow_flies_from_where_the_archer_stands_to_where_the_player_stands() {
    let recorded = captures::read("lineage/350c-gbk-return-fight.jsonl");
    let packets = captures::decode("lineage", captures::wire_lines(&recorded));
    let arrows: Vec<_> = packets.iter().map(|it| &it["fields"]).filter(|it| it.get("missile_gfx").is_some()).collect();
    assert_eq!(arrows.len(), 3);
    for arrow in arrows {
        assert_eq!(MISREAD_BY_THE_RECORDER.map(|name| arrow[name].clone()), [66, 0, 32739, 32886, 32732, 32893]);
    }
    // That flight is south-west, which is the heading that the recorder did read.
    assert!(recorded.iter().filter(|it| it["fields"]["sequence"] == 1).all(|it| it["fields"]["heading"] == 5));
}

#[test]
fn the_cipher_gives_the_emulators_bytes() {
    let vectors = captures::read("lineage/cipher-vectors.jsonl");
    assert_eq!(vectors.len(), 128);
    for run in vectors.chunk_by(|_, next| next["seq"] != 0) {
        let mut sender = ChainedXor::new(run[0]["seed"].as_i64().unwrap() as u32);
        let mut receiver = sender.clone();
        for vector in run {
            let mut body = bytes(&vector["plain"]);
            sender.encrypt(&mut body).unwrap();
            assert_eq!(body, bytes(&vector["cipher"]), "{vector}");
            receiver.decrypt(&mut body).unwrap();
            assert_eq!(body, bytes(&vector["plain"]), "{vector}");
        }
    }
}

#[test]
fn a_body_under_four_bytes_is_refused() {
    let error = ChainedXor::new(1).decrypt(&mut [1, 2, 3]).unwrap_err();
    assert_eq!(error.to_string(), "the cipher refused a frame: it has 3 bytes, and the least is 4");
}

#[test]
fn the_articles_dumps_decode_as_gbk_and_encode_back() {
    let schema = Protocol::load("lineage").unwrap().schema;
    let codec = Codec { schema: &schema, encoding: Encoding::for_label(b"gbk").unwrap() };
    let dumps = captures::read("lineage/seed-dumps.jsonl");
    assert_eq!(dumps.len(), 6);
    for dump in dumps {
        let (plain, mut tape, mut again) = (bytes(&dump["plain"]), Tape::default(), Vec::new());
        let side: Side = serde_json::from_value(dump["dir"].clone()).unwrap();
        let def = schema.packet(schema.id_table(Default::default(), side)[usize::from(plain[0])]);
        assert_eq!(def.name, dump["name"]);
        let packet = codec.decode(def, &plain[1..], &mut tape).unwrap();
        assert!(includes(&json!(packet.fields), &dump["fields"]), "{dump}");
        codec.encode(def, &packet.fields, Fit::Exact, &mut again).unwrap();
        assert_eq!(again, plain[1..]);
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(12))]

    #[test]
    fn any_split_of_a_capture_gives_the_same_packets(
        name in proptest::sample::select(connections()),
        sizes in proptest::collection::vec(prop_oneof![1..8usize, 1..2000usize], 1..20),
    ) {
        captures::assert_splits_agree(&protocol_of(&name), &name, &sizes);
    }
}
