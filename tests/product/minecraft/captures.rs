//! Our decoding against minecraft-protocol's, on recorded traffic.

use bot_packets::Protocol;
use bot_packets::schema::builtins;
use proptest::prelude::*;
use serde_json::Value as Json;

use crate::support::captures;

fn protocol_of(capture: &str) -> String {
    capture.split('-').next().unwrap().replace('/', "@")
}

/// Whether our value is minecraft-protocol's, which spells 64-bit integers, bytes and flags in its own way.
pub fn agrees(ours: &Json, theirs: &Json) -> bool {
    match (ours, theirs) {
        (Json::Number(ours), Json::String(theirs)) => ours.to_string() == *theirs,
        (Json::Number(ours), Json::Number(theirs)) => ours.as_f64() == theirs.as_f64(),
        (Json::Number(ours), Json::Array(halves)) => {
            ours.as_i64()
                == halves[0].as_i64().zip(halves[1].as_i64()).map(|(high, low)| high << 32 | low & 0xffff_ffff)
        }
        (Json::String(ours), Json::Object(theirs)) => theirs.get("hex").is_some_and(|hex| hex == ours),
        (Json::String(ours), Json::Array(_)) => {
            serde_json::from_value::<Vec<u8>>(theirs.clone()).is_ok_and(|bytes| hex::encode(bytes) == *ours)
        }
        (Json::Array(ours), Json::Array(theirs)) => {
            ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(a, b)| agrees(a, b))
        }
        (Json::Object(a), Json::Object(b)) => {
            a.keys().chain(b.keys()).filter(|key| *key != "_value").all(|key| agrees(&ours[key], &theirs[key]))
        }
        _ => ours == theirs,
    }
}

/// A deflated frame has a size other than 0, and then a zlib header.
fn is_deflated(line: &Json) -> bool {
    line["wire"].as_str().unwrap().get(4..20).is_some_and(|head| head.contains("789c"))
}

#[test]
fn every_frame_decodes_to_the_recorded_values_and_encodes_back() {
    let mut frames = 0;
    for name in captures::list("minecraft") {
        let recorded = captures::read(&name);
        for (line, packet) in recorded.iter().zip(captures::round_trip(&protocol_of(&name), &recorded, is_deflated)) {
            assert_eq!((&packet["name"], &packet["state"]), (&line["name"], &line["state"]), "{name}");
            assert_eq!(
                (&packet["body"], &packet["fields"]["_tail"]),
                (&Json::Null, &Json::Null),
                "{name}: {}",
                line["name"]
            );
            if let Some(fields) = line.get("fields") {
                assert!(agrees(&packet["fields"], fields), "{name}: {}\n{}\n{fields}", line["name"], packet["fields"]);
            }
            frames += 1;
        }
    }
    assert_eq!(frames, 681);
}

#[test]
fn without_a_version_the_handshake_names_it() {
    for name in ["minecraft/1.8.9-session.jsonl", "minecraft/1.21.4-session.jsonl"] {
        let recorded = captures::read(name);
        let packets = captures::round_trip("minecraft", &recorded, is_deflated);
        assert!(packets == captures::decode(&protocol_of(name), captures::wire_lines(&recorded)));
    }
}

#[test]
fn every_built_in_version_loads_with_its_published_number_of_packets() {
    for builtin in builtins().iter().filter(|it| !it.manifest.versions.is_empty()) {
        bot_net::Dialect::load(&builtin.name()).unwrap();
    }
    for (version, number, packets) in [
        ("1.8.9", 47, 112),
        ("1.12.2", 340, 125),
        ("1.16.5", 754, 154),
        ("1.20.1", 763, 176),
        ("1.21.4", 769, 235),
        ("26.1", 775, 257),
    ] {
        let protocol = Protocol::load(&format!("minecraft@{version}")).unwrap();
        assert_eq!((protocol.manifest.number, protocol.schema.packets().len()), (Some(number), packets));
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(12))]

    #[test]
    fn any_split_of_a_capture_gives_the_same_packets(
        name in proptest::sample::select(captures::list("minecraft")),
        sizes in proptest::collection::vec(prop_oneof![1..8usize, 1..5000usize], 1..20),
    ) {
        captures::assert_splits_agree(&protocol_of(&name), &name, &sizes);
    }
}
