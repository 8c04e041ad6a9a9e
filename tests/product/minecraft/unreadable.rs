//! An item that cannot be read is counted, and costs only what comes after it in its packet.

use serde_json::json;

use super::session::playing;
use crate::support::scene::Scene;

// Stacks of 1.21.4.
const EMPTY: &str = "00";
const STONE: &str = "05010000";
const DIORITE: &str = "07040000";
/// Two granite, with a component of type 120 that only a mod knows.
const MODDED: &str = "0202010078cafe";

const SET_SLOT: u8 = 0x15;
const WINDOW_ITEMS: u8 = 0x13;

/// A bot that prints its window's items and then its own, two seconds after it has joined.
fn watching() -> Scene {
    let script = "bot:join() bot:sleep(2)
        local function show(items)
            for _, it in ipairs(items) do print(it.id .. ' ' .. it.name .. ' ' .. it.count .. (it.raw.unreadable and '?' or '')) end
        end
        local is_open, window = pcall(bot.window, bot, { timeout = 0.1 })
        show(is_open and window.items or {}) show(bot:inventory()) bot:sleep(99)";
    playing("1.21.4", script)
}

fn send(scene: &mut Scene, id: u8, body: &str) {
    scene.send_wire(&format!("{:02x}{id:02x}{body}", body.len() / 2 + 1));
}

fn faults(scene: &Scene, packet: &str) -> String {
    let group = &scene.simulation.metrics().undecodable[packet];
    format!("{} {:?}", group.count, group.messages)
}

#[test]
fn the_slots_before_it_are_read_and_those_after_it_are_kept() {
    let mut scene = watching();
    send(&mut scene, SET_SLOT, &format!("00010028{DIORITE}"));
    let slots = [EMPTY.repeat(36), STONE.into(), MODDED.into(), EMPTY.repeat(2), DIORITE.into(), EMPTY.repeat(5)];
    send(&mut scene, WINDOW_ITEMS, &format!("00022e{}{EMPTY}", slots.concat()));
    assert_eq!(scene.wait(3.0).printed(), ["36 stone 5", "37 granite 2?", "40 diorite 7"]);
    let faults = faults(&scene, "window_items");
    assert!(faults.starts_with("1 ") && faults.contains("items[37].components[0].type"), "{faults}");
    assert!(faults.contains("120 is not a known kind"), "{faults}");
}

#[test]
fn one_in_a_chest_leaves_the_bots_own_alone() {
    let mut scene = watching();
    send(&mut scene, SET_SLOT, &format!("00010024{DIORITE}"));
    let title = json!({"type": "string", "value": "Chest"});
    scene.send("open_window", json!({"windowId": 1, "inventoryType": 2, "windowTitle": title}));
    let slots = [STONE.into(), MODDED.into(), EMPTY.repeat(52), DIORITE.into(), EMPTY.repeat(8)];
    send(&mut scene, WINDOW_ITEMS, &format!("01023f{}{EMPTY}", slots.concat()));
    assert_eq!(scene.wait(3.0).printed(), ["0 stone 5", "1 granite 2?", "36 diorite 7"]);
}

#[test]
fn one_that_replaces_an_item_leaves_no_stale_one() {
    let mut scene = watching();
    send(&mut scene, SET_SLOT, &format!("00010024{STONE}"));
    send(&mut scene, SET_SLOT, &format!("00020024{MODDED}"));
    // This one ends before it has named a slot, so it changes none.
    send(&mut scene, SET_SLOT, "0003");
    assert_eq!(scene.wait(3.0).printed(), ["36 granite 2?"]);
    assert!(faults(&scene, "set_slot").starts_with("2 "));
}

#[test]
fn surplus_bytes_after_an_item_are_counted() {
    let mut scene = watching();
    send(&mut scene, SET_SLOT, &format!("00010024{STONE}cafe"));
    assert_eq!(scene.wait(3.0).printed(), ["36 stone 5"]);
    assert!(faults(&scene, "set_slot").contains("2 bytes follow its last field"));
}

#[test]
fn a_packet_of_items_that_ends_at_any_byte_is_counted_and_the_bot_plays_on() {
    let text = json!({"type": "string", "value": "Edge"});
    let lines = json!({"type": "list", "value": {"type": "string", "value": ["a", "b"]}});
    let display = json!({"type": "compound", "value": {"Name": text, "Lore": lines}});
    let old = json!({"blockId": 1, "itemCount": 1, "nbtData": {"type": "compound", "value": {"display": display}}});
    let name = json!({"type": "compound", "value": {"text": text, "extra": lines}});
    let components = json!([{"type": "custom_name", "data": name}, {"type": "lore", "data": [name]}]);
    let new = json!({"itemCount": 1, "itemId": 1, "addedComponentCount": 2, "components": components});
    let trade = json!({"inputItem1": new, "outputItem": new, "inputItem2": new});
    for (version, packet, fields) in [
        ("1.12.2", "window_items", json!({"items": [old, old]})),
        ("1.21.4", "window_items", json!({"items": [new], "carriedItem": new})),
        ("1.21.4", "set_player_inventory", json!({"contents": new})),
        ("1.21.4", "trade_list", json!({"windowId": 1, "trades": [trade]})),
    ] {
        let mut scene = playing(version, "bot:track() bot:join() bot:sleep(99)");
        if packet == "trade_list" {
            scene.send("open_window", json!({"windowId": 1, "inventoryType": 19, "windowTitle": text}));
        }
        let frame = scene.frames(&[(packet, fields)]);
        let payload = &frame[if frame[0] < 0x80 { 1 } else { 2 }..];
        for length in 1..payload.len() {
            let prefix = [length as u8 | 0x80, (length >> 7) as u8];
            scene.send_wire(&hex::encode([&prefix, &payload[..length]].concat()));
        }
        assert_eq!(scene.failure(), "", "{version} {packet}");
        assert!(faults(&scene, packet).starts_with(&format!("{} ", payload.len() - 1)), "{version} {packet}");
    }
}
