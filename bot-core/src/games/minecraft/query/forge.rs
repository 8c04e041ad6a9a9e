//! The list of mods that Forge adds to a status. A fault in it costs only the mods after the fault.

use bot_packets::Reader;
use bot_packets::schema::Int;
use serde_json::Value as Json;

use crate::query::Mod;

pub(super) fn mods(status: &Json) -> Vec<Mod> {
    if let Some(packed) = status["forgeData"]["d"].as_str() {
        let bytes = unpack(packed);
        let mut reader = Reader::new(&bytes);
        // The first byte says whether the list was truncated.
        let count = reader.take(1).and_then(|_| reader.int(Int::big(16, false))).unwrap_or(0);
        return (0..count).map_while(|_| packed_mod(&mut reader)).collect();
    }
    let mut mods = listed(&status["forgeData"]["mods"], "modId", "modmarker");
    mods.extend(listed(&status["modinfo"]["modList"], "modid", "version"));
    mods
}

/// Reads a plain list, whose entries have the id and the version under these keys.
fn listed(list: &Json, id_key: &str, version_key: &str) -> Vec<Mod> {
    let mut mods = Vec::new();
    for entry in list.as_array().into_iter().flatten() {
        if let Some(id) = entry[id_key].as_str() {
            mods.push(Mod { id: id.into(), version: entry[version_key].as_str().map(Into::into) });
        }
    }
    mods
}

/// Each character holds 15 bits, low bits first. The first two hold the length, which the list does not need.
fn unpack(text: &str) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut pending = 0_u32;
    let mut bits = 0;
    for unit in text.encode_utf16().skip(2) {
        pending |= u32::from(unit & 0x7fff) << bits;
        bits += 15;
        while bits >= 8 {
            bytes.push(pending as u8);
            pending >>= 8;
            bits -= 8;
        }
    }
    bytes
}

fn packed_mod(reader: &mut Reader) -> Option<Mod> {
    fn string(reader: &mut Reader) -> Option<String> {
        let length = reader.int(Int::VARINT).ok()?.try_into().ok()?;
        Some(String::from_utf8_lossy(reader.take(length).ok()?).into())
    }
    // The number of channels, and below it a bit for a mod that only the server needs, which has no version.
    let head = reader.int(Int::VARINT).ok()?;
    let id = string(reader).filter(|id| !id.is_empty())?;
    let version = if head & 1 == 0 { Some(string(reader)?) } else { None };
    for _ in 0..head >> 1 {
        let _name = string(reader)?;
        let _version = string(reader)?;
        let _is_required = reader.bool().ok()?;
    }
    Some(Mod { id, version })
}

#[test]
fn all_three_forms_of_the_list_are_read() {
    use serde_json::json;
    let shown = |status| mods(&status).into_iter().map(|it| format!("{} {:?};", it.id, it.version)).collect::<String>();
    assert_eq!(shown(json!({"modinfo": {"modList": [{"modid": "a", "version": "1"}, 7]}})), "a Some(\"1\");");
    assert_eq!(shown(json!({"forgeData": {"mods": [{"modId": "b"}]}})), "b None;");
    let packed = String::from_utf16(&[
        30, 0, 0, 1028, 6164, 4987, 22135, 140, 3533, 6423, 28163, 26826, 17413, 2057, 12368, 11790, 23704, 53,
    ])
    .unwrap();
    assert_eq!(shown(json!({"forgeData": {"d": packed}})), "forge Some(\"47.2\");spark None;");
    assert_eq!(
        shown(json!({"forgeData": {"d": packed.chars().take(17).collect::<String>()}})),
        "forge Some(\"47.2\");"
    );
}
