//! Digging, placing and using blocks, against a server whose every word the test gives.

use serde_json::{Value as Json, json};

use super::strip::{FLOOR, OWN, Strip, VERSIONS};

const START: i64 = 0;
const ABORT: i64 = 1;
const FINISH: i64 = 2;
/// Two blocks south of the bot, on the strip.
const AHEAD: &str = "{8, 5, 4}";

/// The call is made half a second into the scene, and prints how it ends.
pub fn calling(version: &str, call: &str) -> Strip {
    let report = "print(ok and 'done' or it.cause .. ': ' .. it.message)";
    Strip::new(version, &format!("local ok, it = pcall(function() {call} end) {report}"))
}

fn digging(version: &str, block: &str) -> Strip {
    let mut strip = calling(version, &format!("bot:dig({AHEAD})"));
    strip.set_ahead(block);
    strip
}

impl Strip {
    fn set_ahead(&mut self, block: &str) -> &mut Self {
        self.fill(block, FLOOR..=FLOOR, 4..=4)
    }

    /// `extra` has further fields of the stack.
    pub fn carry(&mut self, slot: i64, name: &str, extra: Json) -> &mut Self {
        let id = self.tables.item_named(name).unwrap().unwrap().number;
        let mut item = json!({"present": true, "blockId": id, "itemId": id, "itemCount": 1});
        item.as_object_mut().unwrap().extend(extra.as_object().cloned().unwrap_or_default());
        self.send("set_slot", json!({"slot": slot, "item": item}))
    }

    /// The fields of the packets of that name that are sent in the next seconds.
    pub fn sent(&mut self, name: &str, seconds: f64) -> Vec<Json> {
        let sent = self.scene.wait(seconds).sent();
        sent.into_iter().filter(|it| it["name"] == name).map(|it| it["fields"].clone()).collect()
    }

    pub fn outcome(&mut self, seconds: f64) -> String {
        self.scene.wait(seconds).printed().concat()
    }

    fn statuses(&mut self, seconds: f64) -> Vec<i64> {
        self.sent("block_dig", seconds).iter().map(|it| it["status"].as_i64().unwrap()).collect()
    }

    /// Lets the digging run from its start to its finish.
    fn ticks_of_digging(&mut self) -> usize {
        assert_eq!(self.statuses(0.5), [START]);
        (1..2000).find(|_| self.statuses(0.05) == [FINISH]).unwrap()
    }
}

/// In the form that the release has.
fn enchanted(strip: &Strip, name: &str, level: i64) -> Json {
    let id = strip.tables.id("enchantments", name).unwrap();
    if strip.number >= 766 {
        let data = json!({"enchantments": [{"id": id, "level": level}]});
        return json!({"addedComponentCount": 1, "components": [{"type": "enchantments", "data": data}]});
    }
    let short = |value: i64| json!({"type": "short", "value": value});
    let (tag, id) = if strip.number >= 393 {
        ("Enchantments", json!({"type": "string", "value": format!("minecraft:{name}")}))
    } else {
        ("ench", short(id))
    };
    let list = json!({"type": "list", "value": {"type": "compound", "value": [{"id": id, "lvl": short(level)}]}});
    json!({"nbtData": {"type": "compound", "name": "", "value": {tag: list}}})
}

#[test]
fn digging_takes_the_games_time_with_the_best_tool_and_ends_on_the_hole() {
    for version in VERSIONS {
        let mut strip = digging(version, "stone");
        strip.carry(36, "iron_axe", Json::Null).carry(38, "wooden_pickaxe", Json::Null);
        strip.carry(40, "stone_pickaxe", Json::Null);
        assert_eq!(strip.ticks_of_digging(), 12, "{version}");
        assert_eq!(strip.outcome(1.0), "", "{version}");
        assert_eq!(strip.set_ahead("air").outcome(0.2), "done", "{version}");
    }
}

#[test]
fn effects_water_and_a_wrong_tool_change_the_time() {
    let ticks = |prepare: fn(&mut Strip) -> &mut Strip| prepare(&mut digging("1.12.2", "stone")).ticks_of_digging();
    assert!((150..=151).contains(&ticks(|strip| strip)));
    assert_eq!(ticks(|strip| strip.carry(36, "wooden_pickaxe", Json::Null)), 23);
    assert_eq!(ticks(|strip| strip.carry(36, "wooden_pickaxe", Json::Null).give("haste", 1)), 17);
    assert_eq!(ticks(|strip| strip.carry(36, "iron_pickaxe", Json::Null).give("mining_fatigue", 1)), 84);

    for (helmet, expected) in [("protection", 38), ("aqua_affinity", 8)] {
        // It sneaks, or it would swim off the ground.
        let mut strip = calling("1.12.2", &format!("bot:controls {{sneak = true}} bot:sleep(1) bot:dig({AHEAD})"));
        strip.scene.wait(0.6);
        strip.fill("water", FLOOR..=FLOOR + 2, 0..=3).set_ahead("stone").scene.wait(0.4);
        let helmet = enchanted(&strip, helmet, 1);
        strip.carry(36, "iron_pickaxe", Json::Null).carry(5, "iron_helmet", helmet);
        assert_eq!(strip.ticks_of_digging(), expected);
    }
}

#[test]
fn efficiency_counts_as_an_enchantment_and_from_1_21_as_an_attribute() {
    for version in VERSIONS {
        let mut strip = digging(version, "stone");
        let efficient = enchanted(&strip, "efficiency", 3);
        strip.carry(36, "diamond_pickaxe", Json::Null).carry(37, "wooden_pickaxe", efficient);
        if strip.number >= 767 {
            let attribute = json!({"key": "mining_efficiency", "value": 10});
            strip.send("entity_update_attributes", json!({"entityId": OWN, "properties": [attribute]}));
        }
        assert_eq!(strip.sent("held_item_slot", 0.5)[0]["slotId"], 1, "{version}");
        assert_eq!([strip.statuses(0.15), strip.statuses(0.05)], [vec![], vec![FINISH]], "{version}");
    }
}

#[test]
fn a_tool_is_spared_where_it_does_not_help() {
    let mut strip = digging("1.21.4", "dirt");
    assert_eq!(strip.carry(36, "iron_sword", Json::Null).sent("held_item_slot", 0.5)[0]["slotId"], 1);
}

#[test]
fn what_breaks_at_a_touch_is_only_started() {
    for (block, flags) in [("poppy", 0), ("obsidian", 8)] {
        let mut strip = digging("1.21.4", block);
        assert_eq!(strip.send("abilities", json!({"flags": flags})).statuses(0.6), [START]);
        assert_eq!(strip.set_ahead("air").outcome(0.2), "done");
        assert!(strip.statuses(2.0).is_empty());
    }
}

#[test]
fn a_protected_block_is_denied_at_once() {
    for version in VERSIONS {
        let mut strip = digging(version, "stone");
        assert_eq!(strip.statuses(0.6), [START]);
        assert!(strip.set_ahead("stone").outcome(0.01).starts_with("denied: "), "{version}");
        assert_eq!(strip.statuses(0.1), [ABORT]);

        let mut strip = digging(version, "dirt");
        strip.ticks_of_digging();
        assert!(strip.set_ahead("dirt").outcome(0.4).starts_with("denied: "), "{version}");
    }

    let mut strip = digging("1.12.2", "stone");
    strip.scene.wait(0.6);
    let record = json!({"horizontalPos": 0x84, "y": FLOOR, "blockId": 16});
    assert!(strip.send("multi_block_change", json!({"records": [record]})).outcome(0.01).starts_with("denied: "));
}

#[test]
fn an_acknowledgement_alone_is_a_refusal_but_only_that_of_the_finish() {
    let mut strip = digging("1.21.4", "dirt");
    strip.ticks_of_digging();
    assert_eq!(strip.send("acknowledge_player_digging", json!({"sequenceId": 1})).outcome(2.0), "");
    assert!(strip.send("acknowledge_player_digging", json!({"sequenceId": 2})).outcome(3.0).starts_with("denied: "));
}

#[test]
fn ore_that_lights_up_is_still_being_dug() {
    let mut strip = digging("1.21.4", "redstone_ore");
    strip.scene.wait(0.6);
    assert_eq!(strip.set_ahead("redstone_ore lit=true").outcome(1.0), "");
}

#[test]
fn digging_that_is_cancelled_is_aborted_and_the_echo_of_that_is_no_refusal() {
    let mut strip = calling("1.8.9", &format!("pcall(bot.dig, bot, {AHEAD}, {{timeout = 1}}) bot:dig({AHEAD})"));
    assert_eq!(strip.set_ahead("stone").statuses(1.6), [START, ABORT, START]);
    assert_eq!(strip.set_ahead("stone").outcome(1.0), "");
}

#[test]
fn what_cannot_be_done_says_why() {
    let failures = [
        ("bedrock", "bot:dig({8, 5, 4})", "denied: the `bedrock` at 8, 5, 4 cannot be broken"),
        ("air", "bot:dig({8, 5, 4})", "gone: the `air` at 8, 5, 4 cannot be dug"),
        ("dirt", "bot:dig({8, 5, 4})", "timeout: the server did not answer `dig`"),
        ("dirt", "bot:place('stone', {8, 5, 4})", "denied: the `dirt` at 8, 5, 4 is in the way"),
        ("air", "bot:place('stone', {8, 7, 4})", "denied: there is no block beside 8, 7, 4 to place against"),
        ("air", "bot:place('stone', {8, 16, 4})", "denied: 8, 16, 4 is above or below the world"),
        ("air", "bot:place('stick', {8, 5, 4})", "denied: `stick` is not a block"),
        ("air", "bot:place('sand', {8, 5, 4})", "no_item: the bot carries no `sand`"),
        ("air", "bot:place('stone', {8, 5, 4})", "timeout: the server did not answer `place`"),
        ("air", "bot:use_block({8, 5, 4})", "gone: the `air` at 8, 5, 4 cannot be clicked"),
        ("chest", "bot:use_block({8, 5, 4})", "timeout: the server did not answer `use_block`"),
        ("air", "bot:gather('stone')", "no_item: gathered 0 of 1 `stone`: the bot carries no tool that makes it drop"),
        ("air", "bot:gather('sand', 2)", "no_item: gathered 0 of 2 `sand`: there is no more within 48 blocks"),
        ("wheat age=6", "bot:gather('wheat')", "no_item: gathered 0 of 1 `wheat`: there is no more within 48 blocks"),
        ("air", "bot:gather('bread')", "no_item: in this version, no `bread` can be had by digging"),
    ];
    for (block, call, expected) in failures {
        let mut strip = calling("1.21.4", call);
        strip.set_ahead(block).carry(36, "stone", Json::Null).carry(37, "stick", Json::Null);
        assert_eq!(strip.outcome(26.0), expected);
    }
}

#[test]
fn a_block_behind_a_wall_is_not_dug_through_it() {
    let mut strip = digging("1.21.4", "dirt");
    strip.fill("bedrock", FLOOR..=FLOOR + 3, 3..=3);
    assert!(strip.statuses(8.0).is_empty());
    let outcome = strip.outcome(60.0);
    assert!(outcome.starts_with("blocked: "), "{outcome}");
}

#[test]
fn a_block_is_placed_against_the_floor_and_a_refusal_is_denied() {
    for (version, (answer, outcome)) in VERSIONS.into_iter().zip([("stone", "done"), ("air", "denied")].repeat(2)) {
        let mut strip = calling(version, &format!("bot:place('stone', {AHEAD})"));
        let click = strip.carry(36, "stone", Json::Null).sent("block_place", 0.6).remove(0);
        assert_eq!([&click["location"], &click["direction"]], [&json!({"x": 8, "y": 4, "z": 4}), &json!(1)]);
        assert_eq!(click["cursorY"].as_f64(), Some(if version == "1.8.9" { 16.0 } else { 1.0 }));
        assert_eq!(click["heldItem"]["itemCount"] == 1, version == "1.8.9");
        assert!(strip.set_ahead(answer).outcome(0.4).starts_with(outcome), "{version}");
    }
}

#[test]
fn the_bot_steps_out_of_the_place_that_it_fills() {
    let mut strip = calling("1.21.4", "bot:place('stone', {8, 5, 2})");
    let sent = strip.carry(36, "stone", Json::Null).scene.wait(3.0).sent();
    let click = sent.iter().position(|it| it["name"] == "block_place").unwrap();
    let at = &sent[..click].iter().rfind(|it| it["fields"]["x"].is_number()).unwrap()["fields"];
    assert!((at["x"].as_f64().unwrap() - 8.5).abs().max((at["z"].as_f64().unwrap() - 2.5).abs()) >= 0.8, "{at}");
}

#[test]
fn the_bot_sneaks_to_place_against_a_chest() {
    let mut strip = calling("1.12.2", &format!("bot:place('stone', {AHEAD})"));
    strip.fill("chest", FLOOR - 1..=FLOOR - 1, 4..=4).carry(36, "stone", Json::Null);
    let names = strip.scene.wait(1.0).sent_names();
    assert!(names.find("entity_action").unwrap() < names.find("block_place").unwrap(), "{names}");
    assert_eq!(strip.set_ahead("stone").sent("entity_action", 0.1).len(), 1);
}

#[test]
fn the_bot_leans_over_an_edge_to_see_its_side() {
    let mut strip = calling("1.12.2", "bot:place('stone', {8, 4, 3})");
    strip.fill("air", FLOOR - 1..=FLOOR - 1, 3..=31).carry(36, "stone", Json::Null);
    let sent = strip.scene.wait(3.0).sent();
    let click = &sent.iter().find(|it| it["name"] == "block_place").unwrap()["fields"];
    assert_eq!([&click["location"], &click["direction"]], [&json!({"x": 8, "y": 4, "z": 2}), &json!(3)]);
    let at = &sent.iter().rfind(|it| it["fields"]["z"].is_number()).unwrap()["fields"];
    assert!(at["y"] == 5.0 && at["z"].as_f64().unwrap() > 3.0, "{at}");
}

#[test]
fn using_a_block_ends_on_its_change_or_its_window() {
    let using = |block| {
        let mut strip = calling("1.21.4", &format!("local it = bot:use_block({AHEAD}) print(it and it.title, '')"));
        assert_eq!(strip.set_ahead(block).sent("block_place", 0.6).len(), 1);
        strip
    };
    assert_eq!(using("oak_fence_gate").set_ahead("oak_fence_gate open=true").outcome(0.2), "nil\tdone");
    assert!(using("oak_fence_gate").set_ahead("oak_fence_gate").outcome(0.6).starts_with("denied: "));
    assert_eq!(using("oak_sign").set_ahead("oak_sign").outcome(0.6), "nil\tdone");

    let mut strip = using("barrel");
    let title = json!({"type": "string", "value": "Loot"});
    strip.set_ahead("barrel").send("open_window", json!({"windowId": 1, "inventoryType": 2, "windowTitle": title}));
    strip.send("window_items", json!({"windowId": 1, "items": vec![json!({}); 63]}));
    assert_eq!(strip.outcome(0.2), "Loot\tdone");
}
