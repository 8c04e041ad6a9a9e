//! The hashes by which a client names a stack's components from 1.21.5.
//!
//! The game takes a CRC-32C of a component as it would be saved: a tag for the kind of value, and then the value, with
//! the members of a list or map replaced by their own hashes.

use serde_json::Value as Json;

const MAP_START: u8 = 2;
const MAP_END: u8 = 3;
const LIST_START: u8 = 4;
const LIST_END: u8 = 5;
const BYTE: u8 = 6;
const SHORT: u8 = 7;
const INT: u8 = 8;
const LONG: u8 = 9;
const FLOAT: u8 = 10;
const DOUBLE: u8 = 11;
const STRING: u8 = 12;
const BOOLEAN: u8 = 13;
/// An array ends with the tag after the one that starts it.
const BYTE_ARRAY: u8 = 14;
const INT_ARRAY: u8 = 16;
const LONG_ARRAY: u8 = 18;

/// NBT has no booleans, so text is sent with bytes for these.
const TEXT_FLAGS: [&str; 6] = ["bold", "italic", "underlined", "strikethrough", "obfuscated", "interpret"];

#[derive(Clone, Copy, PartialEq)]
enum Nbt {
    Data,
    Text,
}

/// `None` for a component that is saved in another shape than it is sent, such as by names in the server's registries.
pub(super) fn of_component(kind: &str, data: &Json) -> Option<u32> {
    match kind {
        "damage"
        | "max_damage"
        | "max_stack_size"
        | "repair_cost"
        | "map_id"
        | "map_color"
        | "dyed_color"
        | "ominous_bottle_amplifier" => Some(tagged(INT, &(data.as_i64()? as i32).to_le_bytes())),
        "unbreakable" | "glider" => Some(map(Vec::new())),
        "enchantment_glint_override" => data.as_bool().map(boolean),
        "rarity" | "item_model" | "tooltip_style" | "note_block_sound" => data.as_str().map(string),
        "custom_data" | "bucket_entity_data" => tag(data, Nbt::Data),
        "custom_name" | "item_name" => tag(data, Nbt::Text),
        "lore" => list(data, |line| tag(line, Nbt::Text)),
        _ => None,
    }
}

fn tagged(tag: u8, bytes: &[u8]) -> u32 {
    crc32c::crc32c_append(crc32c::crc32c(&[tag]), bytes)
}

fn enclosed(start: u8, bytes: &[u8], end: u8) -> u32 {
    crc32c::crc32c_append(tagged(start, bytes), &[end])
}

fn boolean(value: bool) -> u32 {
    tagged(BOOLEAN, &[value.into()])
}

fn string(text: &str) -> u32 {
    let mut bytes = (text.encode_utf16().count() as u32).to_le_bytes().to_vec();
    bytes.extend(text.encode_utf16().flat_map(u16::to_le_bytes));
    tagged(STRING, &bytes)
}

fn list(items: &Json, hash: impl Fn(&Json) -> Option<u32>) -> Option<u32> {
    let mut bytes = Vec::new();
    for item in items.as_array()? {
        bytes.extend(hash(item)?.to_le_bytes());
    }
    Some(enclosed(LIST_START, &bytes, LIST_END))
}

/// Each entry is the hash of a key, and that of its value.
fn map(mut entries: Vec<[u32; 2]>) -> u32 {
    entries.sort_unstable();
    let bytes: Vec<u8> = entries.into_iter().flatten().flat_map(u32::to_le_bytes).collect();
    enclosed(MAP_START, &bytes, MAP_END)
}

fn integer(tag: u8, value: &Json, width: usize) -> Option<u32> {
    Some(tagged(tag, &value.as_i64()?.to_le_bytes()[..width]))
}

fn array(start: u8, items: &Json, width: usize) -> Option<u32> {
    let mut bytes = Vec::new();
    for item in items.as_array()? {
        bytes.extend(&item.as_i64()?.to_le_bytes()[..width]);
    }
    Some(enclosed(start, &bytes, start + 1))
}

fn tag(tag: &Json, nbt: Nbt) -> Option<u32> {
    payload(tag["type"].as_str()?, &tag["value"], nbt)
}

fn payload(kind: &str, value: &Json, nbt: Nbt) -> Option<u32> {
    match kind {
        "byte" => integer(BYTE, value, 1),
        "short" => integer(SHORT, value, 2),
        "int" => integer(INT, value, 4),
        "long" => integer(LONG, value, 8),
        "float" => Some(tagged(FLOAT, &(value.as_f64()? as f32).to_le_bytes())),
        "double" => Some(tagged(DOUBLE, &value.as_f64()?.to_le_bytes())),
        "string" => value.as_str().map(string),
        "byteArray" => array(BYTE_ARRAY, value, 1),
        "intArray" => array(INT_ARRAY, value, 4),
        "longArray" => array(LONG_ARRAY, value, 8),
        "list" => list(&value["value"], |item| list_item(value["type"].as_str()?, item, nbt)),
        "compound" => compound(value, nbt),
        _ => None,
    }
}

/// A list of mixed kinds is sent as one of compounds, with each other item wrapped under an empty name.
fn list_item(kind: &str, item: &Json, nbt: Nbt) -> Option<u32> {
    let wrapped = item.as_object().filter(|members| members.len() == 1).and_then(|members| members.get(""));
    match wrapped {
        Some(wrapped) => tag(wrapped, nbt),
        None => payload(kind, item, nbt),
    }
}

fn compound(members: &Json, nbt: Nbt) -> Option<u32> {
    let mut entries = Vec::new();
    for (name, member) in members.as_object()? {
        let is_flag = nbt == Nbt::Text && TEXT_FLAGS.contains(&name.as_str());
        let value = if is_flag { boolean(member["value"] != 0) } else { tag(member, nbt)? };
        entries.push([string(name), value]);
    }
    Some(map(entries))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// The expected numbers are those that azalea's tests have for the same components.
    #[test]
    fn components_have_the_hashes_that_another_client_gives_them() {
        let text = |text| json!({"type": "string", "value": text});
        let byte = json!({"type": "byte", "value": 1});
        let compound = |members| json!({"type": "compound", "value": members});
        let styled = compound(json!({"text": text("meow"), "color": text("red"), "underlined": byte}));
        let wrapped = |number| json!({"": {"type": "int", "value": number}});
        let mixed = json!({"type": "compound", "value": [wrapped(1), wrapped(2), {}, {"data": byte}]});
        let custom = compound(json!({"meow": text("mrrp"), "nya": {"type": "list", "value": mixed}}));
        for (kind, data, hash) in [
            ("custom_name", text("meow"), 2222287064),
            ("custom_name", styled, 187682122),
            ("lore", json!([text("first"), text("second")]), 1545409323),
            ("map_color", json!(1), 1565579036),
            ("rarity", json!("rare"), 2874400570),
            ("glider", Json::Null, 3312760008),
            ("custom_data", custom, 1035780974),
        ] {
            assert_eq!(of_component(kind, &data), Some(hash), "{kind} {data}");
        }
    }
}
