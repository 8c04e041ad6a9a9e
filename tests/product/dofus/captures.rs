//! Our decoding against that of Stump's and Giny's own message libraries.

use proptest::prelude::*;
use serde_json::{Value as Json, json};

use crate::support::captures;

pub fn protocol_of(capture: &str) -> &'static str {
    if capture.contains("v268-") { "dofus@2.68" } else { "dofus@2.10" }
}

/// Whether two values are equal, with fields in the same order. The captures spell some floats as integers, and an
/// absent value as null.
pub fn agrees(ours: &Json, theirs: &Json) -> bool {
    match (ours, theirs) {
        (Json::Number(a), Json::Number(b)) if a.is_f64() => a.as_f64() == b.as_f64(),
        (Json::Array(a), Json::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| agrees(a, b)),
        (Json::Object(a), Json::Object(b)) => {
            let [a, b] = [a, b].map(|map| map.iter().filter(|it| !it.1.is_null()).collect::<Vec<_>>());
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.0 == b.0 && agrees(a.1, b.1))
        }
        _ => ours == theirs,
    }
}

#[test]
fn every_frame_decodes_to_the_recorded_values_and_encodes_back() {
    let mut frames = 0;
    for name in captures::list("dofus") {
        let recorded = captures::read(&name);
        for (line, packet) in recorded.iter().zip(captures::round_trip(protocol_of(&name), &recorded, |_| false)) {
            assert_eq!((&packet["name"], &packet["sequence"]), (&line["name"], &line["instance_id"]), "{name}");
            assert_eq!(packet["body"], Json::Null, "{name}: {}", line["name"]);
            assert!(agrees(&packet["fields"], &line["fields"]), "{name}: {packet}\n{}", line["fields"]);
            frames += 1;
        }
    }
    assert_eq!(frames, 2197);
}

#[test]
fn a_container_is_followed_by_its_frames_and_encodes_back_alone() {
    // Each holds HelloGameMessage and BasicPongMessage, deflated by Python's zlib.
    for (protocol, wire) in [
        ("dofus@2.10", "000910000e789c639cc2749791110005920177"),
        ("dofus@2.68", "00090f0e789ce3cd08f8c8c80800067201b9"),
    ] {
        let packets = captures::decode(protocol, captures::wire_lines(&[json!({ "dir": "s2c", "wire": wire })]));
        let names: Vec<_> = packets.iter().map(|it| (it["name"].as_str().unwrap(), it["contained"] == true)).collect();
        assert_eq!(
            names,
            [("NetworkDataContainerMessage", false), ("HelloGameMessage", true), ("BasicPongMessage", true)]
        );
        assert_eq!(packets[2]["fields"], json!({ "quiet": true }));
        assert_eq!(
            captures::encode(protocol, &packets).iter().map(|it| hex::encode(&it.wire)).collect::<String>(),
            wire
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(12))]

    #[test]
    fn any_split_of_a_capture_gives_the_same_packets(
        name in proptest::sample::select(captures::list("dofus")),
        sizes in proptest::collection::vec(prop_oneof![1..8usize, 1..5000usize], 1..20),
    ) {
        captures::assert_splits_agree(protocol_of(&name), &name, &sizes);
    }
}
