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
