//! The reach, sight and pace of blows, and picking up what falls.

use serde_json::{Value as Json, json};

use super::hands::calling;
use super::strip::{FLOOR, Strip};

const TARGET: i64 = 5;

impl Strip {
    /// In a release from 1.19 on.
    fn spawn(&mut self, species: &str, height: f64, z: f64) -> &mut Self {
        let kind = self.tables.id("entities", species).unwrap();
        let y = f64::from(FLOOR) + height;
        self.send("spawn_entity", json!({"entityId": TARGET, "type": kind, "x": 8.5, "y": y, "z": z}))
    }
}

fn staying(species: &str, height: f64, z: f64) -> Strip {
    let mut strip = calling("1.21.4", "bot:attack(5, {stay = true})");
    strip.spawn(species, height, z);
    strip
}

#[test]
fn reach_runs_from_the_eyes_to_the_targets_box() {
    let targets = [
        ("zombie", 0.0, 5.7, true),
        ("zombie", 0.0, 5.9, false),
        ("ghast", 0.0, 7.3, true),
        ("zombie", 4.4, 2.5, true),
        ("silverfish", 0.0, 5.5, false),
    ];
    for (species, height, z, is_reached) in targets {
        let mut strip = staying(species, height, z);
        let trail = strip.trail(3.0);
        assert!(trail.iter().all(|point| *point == [8.5, 0.0, 2.5]), "{trail:?}");
        let expected = if is_reached { "done" } else { "blocked: " };
        assert!(strip.outcome(0.0).starts_with(expected), "{species} at {height}, {z}");
    }
}

#[test]
fn no_blow_goes_through_a_wall_but_one_goes_through_a_slit() {
    let mut strip = staying("zombie", 0.0, 4.5);
    assert!(strip.fill("stone", FLOOR..=FLOOR + 1, 3..=3).sent("use_entity", 1.0).is_empty());
    assert_eq!(strip.outcome(0.0), "blocked: `zombie` is out of reach or out of sight");

    let mut strip = staying("zombie", 0.0, 4.5);
    let looks = strip.fill("stone", FLOOR..=FLOOR, 3..=3).scene.wait(1.0).sent();
    assert!(looks.iter().any(|it| it["name"] == "use_entity"));
    let pitch = looks.iter().find_map(|it| it["fields"]["pitch"].as_f64()).unwrap();
    assert!(pitch < 23.0, "{pitch}");
}

#[test]
fn a_bot_that_may_walk_goes_round_what_is_in_the_way() {
    let mut strip = calling("1.21.4", "bot:attack(5)");
    strip.spawn("zombie", 0.0, 4.5).fill("stone", FLOOR..=FLOOR + 1, 3..=3);
    for y in [FLOOR, FLOOR + 1] {
        strip.send("block_change", json!({"location": {"x": 9, "y": y, "z": 3}, "type": 0}));
    }
    let sent = strip.scene.wait(5.0).sent();
    let blow = sent.iter().position(|it| it["name"] == "use_entity").unwrap();
    assert!(sent[..blow].iter().any(|it| it["fields"]["x"].as_f64() > Some(9.2)));
}

#[test]
fn blows_wait_for_the_weapon() {
    for (weapon, blows) in [("stick", 19), ("iron_sword", 17), ("stone_axe", 9)] {
        let mut strip = calling("1.21.4", "bot:kill(5)");
        strip.spawn("zombie", 0.0, 4.5).carry(36, weapon, Json::Null);
        assert_eq!(strip.sent("use_entity", 10.6).len(), blows, "{weapon}");
    }
}

#[test]
fn a_weapon_that_was_just_taken_in_hand_gathers_its_strength() {
    let mut strip = calling("1.21.4", "bot:use_item('stone_axe') bot:attack(5)");
    strip.spawn("zombie", 0.0, 4.5).carry(37, "stone_axe", Json::Null);
    assert_eq!([strip.sent("use_entity", 1.7).len(), strip.sent("use_entity", 0.1).len()], [0, 1]);
}

#[test]
fn an_item_is_fetched_from_where_it_will_land_and_need_not_be_announced_as_collected() {
    for (is_gained, outcome) in [(true, "done"), (false, "gone: ")] {
        let mut strip = calling("1.21.4", "bot:pick_up(5)");
        let [_, _, z] = strip.spawn("item", 5.0, 8.5).after(3.0);
        assert!((z - 8.5).abs() < 0.8, "{z}");
        strip.send("entity_destroy", json!({"entityIds": [TARGET]}));
        if is_gained {
            strip.carry(36, "stone", Json::Null);
        }
        assert!(strip.outcome(0.2).starts_with(outcome));
    }
}

#[test]
fn the_afk_farmer_strikes_what_comes_near_and_eats_when_hungry() {
    let farmer = include_str!("../../../scripts/afk_farm.lua");
    let mut strip = Strip::new("1.21.4", &format!("local function load_farmer() {farmer} end load_farmer()(bot)"));
    strip.carry(36, "bread", Json::Null).carry(37, "iron_sword", Json::Null).spawn("zombie", 0.0, 6.5);
    let names = strip.scene.wait(3.0).sent_names();
    assert!(!names.contains("use_"), "{names}");
    assert!(!strip.spawn("zombie", 0.0, 4.5).sent("use_entity", 2.0).is_empty());
    strip.send("update_health", json!({"health": 20, "food": 10}));
    assert_eq!(strip.sent("use_item", 2.0).len(), 1);
    strip.send("update_health", json!({"health": 20, "food": 15}));
    assert_eq!(strip.sent("held_item_slot", 2.0), [json!({"slotId": 1})]);
}
