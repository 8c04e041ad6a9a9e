//! Our decoding against Crystal's, on frames that Crystal wrote.

use std::collections::HashSet;
use std::io::Read;

use bot_packets::{Protocol, Side};
use proptest::prelude::*;
use serde_json::{Value as Json, json};

use crate::support::captures;

/// Whether our value is Crystal's, which has an empty list where none travelled and prints floats at 32 bits.
fn agrees(ours: &Json, crystals: &Json) -> bool {
    match (ours, crystals) {
        (Json::Number(a), Json::Number(b)) if a.is_f64() => {
            a.as_f64().map(|it| it as f32) == b.as_f64().map(|it| it as f32)
        }
        (Json::Array(a), Json::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| agrees(a, b)),
        (Json::Object(a), Json::Object(b)) => a.keys().chain(b.keys()).all(|key| agrees(&ours[key], &crystals[key])),
        (Json::Null, Json::Array(items)) => items.is_empty(),
        _ => ours == crystals,
    }
}

/// Crystal splits the pairs of `AwakeningNeedMaterials` into two lists.
fn in_crystals_shape(packet: &Json) -> Json {
    let Some(pairs) = packet["fields"]["Materials"].as_array() else { return packet["fields"].clone() };
    let (items, counts): (Vec<_>, Vec<_>) =
        pairs.iter().map(|pair| (&pair["Item"], pair["Count"].as_u64().unwrap_or(0))).unzip();
    json!({ "Materials": items, "MaterialsCount": counts })
}

fn is_gzipped(line: &Json) -> bool {
    line["name"] == "NPCGoods"
}

#[test]
fn every_frame_decodes_to_the_recorded_values_and_encodes_back() {
    let mut frames = 0;
    for name in captures::list("mir2") {
        let recorded = captures::read(&name);
        for (line, packet) in recorded.iter().zip(captures::round_trip("mir2", &recorded, is_gzipped)) {
            assert_eq!((&packet["name"], &packet["body"]), (&line["name"], &Json::Null), "{name}");
            assert!(agrees(&in_crystals_shape(&packet), &line["fields"]), "{name}:\n{packet}\n{line}");
            frames += 1;
        }
    }
    assert_eq!(frames, 1313);
}

#[test]
fn shop_lists_encode_to_the_bytes_that_crystal_gzipped() {
    let inflate = |frame: &[u8]| {
        let mut body = Vec::new();
        flate2::read::GzDecoder::new(&frame[4..]).read_to_end(&mut body).unwrap();
        body
    };
    let shops: Vec<_> = captures::list("mir2").iter().flat_map(|it| captures::read(it)).filter(is_gzipped).collect();
    let encoded = captures::encode("mir2", &captures::decode("mir2", captures::wire_lines(&shops)));
    assert_eq!(encoded.len(), 4);
    for (ours, crystals) in encoded.iter().zip(captures::wire_lines(&shops)) {
        assert_eq!(inflate(&ours.wire), inflate(&crystals.wire));
    }
}

#[test]
fn the_captures_hold_every_packet_that_is_defined() {
    let protocol = Protocol::load("mir2").unwrap();
    let recorded = captures::read("mir2/every-packet.jsonl");
    for (side, dir, count) in [(Side::Client, "c2s", 153), (Side::Server, "s2c", 279)] {
        let seen: HashSet<_> = recorded.iter().filter(|it| it["dir"] == dir).map(|it| &it["name"]).collect();
        let defined = protocol.schema.packets().iter().filter(|it| it.side == side);
        assert_eq!((seen.len(), defined.count()), (count, count));
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(12))]

    #[test]
    fn any_split_of_a_capture_gives_the_same_packets(
        name in proptest::sample::select(captures::list("mir2")),
        sizes in proptest::collection::vec(prop_oneof![1..8usize, 1..5000usize], 1..20),
    ) {
        captures::assert_splits_agree("mir2", &name, &sizes);
    }
}
