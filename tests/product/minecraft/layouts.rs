//! The layouts in which minecraft-data is corrected, on literal bytes.

use bot_packets::games::minecraft::tables::Tables;
use bot_packets::{Arg, Codec, DecodeError, Fit, PacketDef, Protocol, Side, Tape};
use serde_json::{Value as Json, json};

fn protocol(version: &str) -> Protocol {
    Protocol::load(&format!("minecraft@{version}")).unwrap()
}

fn packet<'a>(protocol: &'a Protocol, side: Side, name: &str) -> &'a PacketDef {
    protocol.schema.packets().iter().rfind(|def| def.side == side && def.name == name).unwrap()
}

/// The fields of a body that must have no surplus, and must encode back.
fn read(version: &str, side: Side, name: &str, spaced_hex: &str) -> Result<Json, DecodeError> {
    let protocol = protocol(version);
    let def = packet(&protocol, side, name);
    let codec = Codec::new(&protocol.schema);
    let body = hex::decode(spaced_hex.replace(' ', "")).unwrap();
    let fields = serde_json::to_value(codec.decode(def, &body, &mut Tape::default())?.fields).unwrap();
    assert!(fields.get("_tail").is_none(), "{version} {name}: {fields}");
    let mut written = Vec::new();
    codec.encode(def, &Arg::Json(&fields), Fit::Exact, &mut written).unwrap();
    assert_eq!(written, body, "{version} {name}");
    Ok(fields)
}

#[test]
fn item_components_are_read_to_their_last_byte() {
    #[rustfmt::skip]
    let components = [
        ("1.20.6", "potion_contents", "1f 01 22 00 00", "/potionId", json!(34)),
        ("1.21.1", "potion_contents", "1f 01 22 00 00", "/potionId", json!(34)),
        ("1.21.3", "potion_contents", "29 01 22 00 00 01 0178", "/customName", json!("x")),
        ("1.20.6", "food", "14 04 3f800000 00 3f800000 01 02 01 14 00 01 01 00 3f000000", "/effects/0/details/duration", json!(20)),
        ("1.21.1", "food", "14 04 3f800000 00 3f800000 01 01050000 00", "/usingConvertsTo/itemId", json!(5)),
        ("1.21.1", "instrument", "28 00 03 8c01 43800000", "/data/useDuration", json!(140)),
        ("1.21.1", "trim", "23 00 0178 05 3f000000 01 02 0178 08000178 01 01", "/material/data/overrideArmorAssets/0/key", json!(2)),
        ("1.21.3", "trim", "2d 00 0178 05 3f000000 01 0179 0178 08000178 01 01", "/material/data/itemModelIndex", json!(0.5)),
        ("1.21.3", "custom_model_data", "0e 07", "", json!(7)),
        ("1.21.3", "banner_patterns", "3b 01 00 0178 0179 02", "/layers/0/pattern/data/translationKey", json!("y")),
        ("1.21.4", "written_book_content", "2c 0178 00 0179 00 01 08000178 01 08000178 01", "/pages/0/filteredContent/value", json!("x")),
        ("1.21.4", "can_break", "0c 01 00 01 01 0178 00 00 01 0133 01 0a00 01", "/predicates/0/properties/0/value/maxValue", json!("3")),
        ("1.21.4", "equippable", "1c 04 01 00 00 00 01 01 01", "/slot", json!("head")),
        ("1.21.4", "consumable", "16 3f800000 0a 01 00 00", "/animation", json!("bundle")),
        ("1.21.5", "can_place_on", "0b 01 00 00 00 00 01 03 0a00", "/predicates/0/components/partialMatchers/0/type", json!(3)),
        ("1.21.11", "can_place_on", "0e 01 00 00 00 00 01 01 03 0a00", "/predicates/0/components/partialMatchers/0/type", json!(3)),
        ("1.21.11", "consumable", "18 3f800000 0b 01 00 00", "/animation", json!("spear")),
        ("1.21.10", "bees", "44 01 0b 0a00 28 d804", "/bees/0/type", json!(11)),
        ("26.1", "bees", "4d 01 0b 0a00 28 d804", "/bees/0/minTicksInHive", json!(600)),
        ("1.21.11", "instrument", "3b 01 05", "/data/instrumentId", json!(4)),
        ("26.1", "instrument", "3d 05", "/instrumentId", json!(4)),
        ("26.1", "jukebox_playable", "40 05", "/songId", json!(4)),
        ("26.1", "provides_trim_material", "3e 05", "/materialId", json!(4)),
        ("26.1", "damage_type", "08 05", "", json!(5)),
        ("26.1", "chicken/variant", "61 00", "", json!(0)),
        ("26.1", "chicken/sound_variant", "62 00", "", json!(0)),
        ("26.1", "zombie_nautilus/variant", "63 00", "", json!(0)),
        ("26.1", "damage_resistant", "1b 00 0178", "/name", json!("x")),
        ("26.1", "provides_banner_patterns", "41 03 01 02", "/ids/1", json!(2)),
        ("26.1", "blocks_attacks", "25 00000000 00000000 00 00000000 00000000 00000000 01 00 0178 00 00", "/bypassedBy/name", json!("x")),
        ("26.2", "sulfur_cube_content", "4e 1a 01 00 00", "/itemId", json!(26)),
        ("26.2", "lock", "4f 0a00", "/type", json!("compound")),
    ];
    for (version, kind, hex, pointer, expected) in components {
        let fields = read(version, Side::Server, "set_slot", &format!("00 01 0024 01 01 01 00 {hex}")).unwrap();
        let component = &fields["item"]["components"][0];
        assert_eq!(component["type"], kind, "{version}");
        assert_eq!(component["data"].pointer(pointer), Some(&expected), "{version}: {component}");
    }
}

#[test]
fn what_clients_send_has_the_games_layout() {
    let structure = "0000000000000000 00 00 00 000000 000000 00 00 00 3f800000 808080808001 05";
    #[rustfmt::skip]
    let packets = [
        ("1.20.6", "set_creative_slot", "0024 c801 01 00 00", "/item/itemCount", json!(200)),
        ("1.20.6", "enchant_item", "01 c801", "/enchantment", json!(200)),
        ("1.21.11", "enchant_item", "01 c801", "/enchantment", json!(200)),
        ("1.21.5", "update_structure_block", structure, "/seed", json!(1_i64 << 35)),
        ("1.21.6", "custom_click_action", "0178 04 08000179", "/nbt/value", json!("y")),
        ("26.1", "custom_click_action", "0178 01 00", "/id", json!("x")),
        ("1.21.11", "chat_command_signed", "00 0000000000000000 0000000000000000 00 00 000000 c8", "/checksum", json!(200)),
        ("26.2", "spectate_entity", "06", "/entityIdPlusOne", json!(6)),
    ];
    for (version, name, hex, pointer, expected) in packets {
        let fields = read(version, Side::Client, name, hex).unwrap();
        assert_eq!(fields.pointer(pointer), Some(&expected), "{version}: {fields}");
    }
    let error = read("26.1", Side::Client, "custom_click_action", "0178 01 0a00").unwrap_err();
    assert!(error.to_string().ends_with("the value takes 2 bytes, but is said to take 1"), "{error}");
    assert_eq!(packet(&protocol("1.21.5"), Side::Client, "spectate").id, Some(0x3c));
}

#[test]
fn what_servers_send_has_the_games_layout() {
    let one = "3ff0000000000000";
    let vector = one.repeat(3);
    let uuid = "11".repeat(16);
    let text = "08000178";
    let fading_dust = format!("0e {} 40000000", "00000000".repeat(6));
    #[rustfmt::skip]
    let packets = [
        ("1.21.1", "declare_recipes", "01 0178 13 00 00 00".into(), "/recipes/0/type", json!("minecraft:stonecutting")),
        ("1.21.1", "entity_metadata", format!("01 0a 11 {fading_dust} ff"), "/metadata/0/value/data/scale", json!(2.0)),
        ("1.20.6", "entity_metadata", "01 16 17 00 08 1a 00 ff".into(), "/metadata/1/value", json!(0)),
        ("1.21.1", "entity_metadata", "01 08 1a 00 02 03 0178 ff".into(), "/metadata/0/value/variantData/height", json!(3)),
        ("1.21.4", "entity_metadata", "01 08 19 01 0178 0000000000000040 ff".into(), "/metadata/0/value/location/y", json!(64)),
        ("1.21.1", "profileless_chat", format!("{text} 00 0178 0102 0a00 0178 00 0a00 {text} 00"), "/type/data/chat/parameters/0", json!("content")),
        ("1.21.3", "explosion", format!("{vector} 01 {vector} 16 01"), "/playerKnockback/z", json!(1.0)),
        ("1.21.4", "move_minecart", format!("01 01 {vector} {vector} 40 20 3f800000"), "/steps/0/pitch", json!(32)),
        ("26.1", "move_minecart", format!("01 01 {vector} {vector} 40 20 3f800000"), "/steps/0/velocity/z", json!(1.0)),
        ("1.21.4", "player_info", format!("40 01 {uuid} c801"), "/data/0/listPriority", json!(200)),
        ("1.21.4", "world_border_lerp_size", format!("{one} {one} 808080808001"), "/speed", json!(1_i64 << 35)),
        ("1.21.4", "multi_block_change", "0000000000000000 01 808080808001".into(), "/records/0", json!(1_i64 << 35)),
        ("26.2", "success", format!("{uuid} 0178 00 {uuid}"), "/sessionId", json!("11111111-1111-1111-1111-111111111111")),
        ("26.2", "teams", format!("0178 02 {text} 08000179 {text} 00 01 01 0a 03"), "/prefix/value", json!("y")),
        ("26.2", "entity_metadata", "01 0a 10 08 00000003 3f800000 ff".into(), "/metadata/0/value/data/waterBlocks", json!(3)),
        ("26.2", "entity_update_attributes", format!("01 01 1a {one} 00"), "/properties/0/key", json!("generic.movement_speed")),
    ];
    for (version, name, hex, pointer, expected) in packets {
        let fields = read(version, Side::Server, name, &hex).unwrap();
        assert_eq!(fields.pointer(pointer), Some(&expected), "{version}: {fields}");
    }
}

#[test]
fn a_release_that_minecraft_data_lacks_has_its_own_numbers() {
    let tables = Tables::of(&protocol("26.2")).unwrap();
    let name = |table, id| tables.name(table, id).unwrap().0;
    assert_eq!(
        [1052, 1342, 1451].map(|id| tables.item(id, 0).unwrap().name.as_str()),
        ["sulfur_cube_bucket", "music_disc_bounce", "sulfur_spike"]
    );
    assert_eq!([130, 151].map(|id| name("entities", id)), ["sulfur_cube", "zombie"]);
    // Two more stand for what is not loaded and what is not known.
    assert_eq!(tables.blocks().state_count(), 32366 + 2);
}
