//! `controls`, `look_at` and `stop`, what the server is told of them, and rides.

use serde_json::{Value as Json, json};

use super::session::playing;
use super::strip::{FLOOR, OWN, Strip, VERSIONS, assert_near};
use crate::support::scene::Scene;

const CART: i64 = 30;

/// What is sent in the next seconds, with actions by their names and keys by those that are down.
fn told(scene: &mut Scene, seconds: f64) -> Vec<String> {
    let word = |packet: &Json| match packet["fields"]["inputs"].as_object() {
        Some(keys) => {
            let mut down: Vec<_> =
                keys.iter().filter(|(_, is_down)| **is_down == true).map(|(key, _)| key.as_str()).collect();
            down.sort_unstable();
            format!("[{}]", down.join(" "))
        }
        None => packet["fields"]["actionId"].as_str().or(packet["name"].as_str()).unwrap().to_owned(),
    };
    scene.wait(seconds).sent().iter().map(word).collect()
}

fn is_movement(word: &str) -> bool {
    ["position", "position_look", "look", "flying", "tick_end"].contains(&word)
}

fn deeds(scene: &mut Scene, seconds: f64) -> String {
    told(scene, seconds).into_iter().filter(|word| !is_movement(word)).collect::<Vec<_>>().join(" ")
}

#[test]
fn sprinting_and_sneaking_are_told_as_each_version_does() {
    let script = "bot:controls{forward = true, sprint = true} bot:sleep(0.5) bot:controls{} bot:sleep(0.5)
        bot:controls{sneak = true} bot:sleep(0.5) bot:stop()";
    let older = "start_sprinting stop_sprinting start_sneaking stop_sneaking";
    let both = "[forward sprint] start_sprinting [] stop_sprinting start_sneaking [shift] stop_sneaking []";
    let newest = "[forward sprint] start_sprinting [] stop_sprinting [shift] []";
    for (version, expected) in VERSIONS.into_iter().zip([older, older, both, newest]) {
        assert_eq!(deeds(&mut Strip::new(version, script).scene, 3.0), expected, "{version}");
    }
}

#[test]
fn each_tick_has_one_report_and_a_wall_ends_a_sprint() {
    let mut strip = Strip::new("26.1", "bot:controls{forward = true, sprint = true}");
    let words = told(&mut strip.fill("stone", FLOOR..=FLOOR + 1, 4..=4).scene, 1.0).join(" ");
    let run = "position tick_end ".repeat(6);
    assert!(
        words.contains(&format!("[forward sprint] start_sprinting {run}tick_end stop_sprinting tick_end tick_end")),
        "{words}"
    );
    let repeat = strip.scene.wait(1.0).sent().into_iter().find(|it| it["name"] == "position").unwrap();
    assert_eq!(repeat["fields"]["flags"], json!({"onGround": true, "hasHorizontalCollision": true}));
}

#[test]
fn without_terrain_the_keys_move_the_bot_on_the_level() {
    let script = "bot:join() bot:controls{left = true, jump = true} bot:sleep(1.01) bot:stop() bot:sleep(1)
        local at = bot:position() print(('%.2f %g %.2f'):format(at.x, at.y, at.z))";
    assert_eq!(playing("1.21.4", script).wait(3.0).printed(), ["4.82 64 0.50"]);
}

#[test]
fn the_head_turns_to_a_point_a_block_or_an_entity() {
    let script = "bot:look_at{x = 7.5, y = 7.62, z = 2.5} bot:look_at{8.5, 6.62, 0}
        bot:look_at{x = 9, y = 6, z = 3, properties = {}} bot:look_at(bot:nearest{})
        print(select(2, pcall(bot.look_at, bot, {x = 1, z = 2})).message)";
    let mut strip = Strip::new("1.21.4", script);
    let sent =
        strip.send("spawn_entity", json!({"entityId": 9, "x": 10.5, "y": 5.72, "z": 2.5})).scene.wait(0.8).sent();
    let angles =
        |packet: &Json| Some([packet["fields"]["yaw"].as_f64()?, packet["fields"]["pitch"].as_f64()?].map(f64::round));
    assert_eq!(
        sent.iter().filter_map(angles).collect::<Vec<_>>(),
        [[90.0, -45.0], [-180.0, 0.0], [-45.0, 5.0], [-90.0, 0.0]]
    );
    assert!(strip.scene.printed()[0].contains("expected a block, an entity, or a place with x, y and z"));
}

#[test]
fn turning_the_head_all_the_time_neither_adds_reports_nor_slows_the_bot() {
    for (version, keys, distance) in
        [("1.8.9", "", 0.0), ("1.8.9", "forward = true", 17.0), ("26.1", "forward = true", 17.0)]
    {
        let script =
            format!("bot:controls{{{keys}}} for z = 1, 999 do bot:look_at{{8.5, 0, 99 + z}} bot:sleep(0.01) end");
        let mut strip = Strip::new(version, &script);
        strip.trail(0.5);
        let sent = strip.scene.wait(4.0).sent();
        let names = sent.iter().filter_map(|it| it["name"].as_str());
        let reports = names.filter(|name| is_movement(name) && *name != "tick_end").count();
        assert!((80..=82).contains(&reports), "{version} {keys}: {reports}");
        let z = sent.iter().rev().find_map(|it| it["fields"]["z"].as_f64()).unwrap();
        assert!((z - 2.5 - distance).abs() < 0.3, "{version} {keys}: {z}");
    }
}

#[test]
fn stop_ends_walks_and_actions_and_keys_end_a_walk() {
    for interruption in ["bot:stop()", "bot:controls{jump = true}"] {
        let script = format!(
            "bot:after(1, function() {interruption} end) print(select(2, pcall(bot.walk_to, bot, {{x = 8.5, z = 30}})).cause)"
        );
        let mut strip = Strip::new("1.21.4", &script);
        assert!(strip.after(6.0)[2] < 9.5);
        assert_eq!(strip.scene.printed(), ["cancelled"], "{interruption}");
    }
    let script = "bot:after(1, function() bot:stop() end) print(select(2, pcall(bot.follow, bot, 9)).message)";
    let mut strip = Strip::new("1.21.4", script);
    strip.send("spawn_entity", json!({"entityId": 9, "x": 8.5, "y": FLOOR, "z": 3.5})).trail(2.0);
    assert!(strip.scene.printed()[0].ends_with("the action was cancelled: the bot was stopped"));
}

#[test]
fn death_releases_the_keys() {
    let mut strip = Strip::new("1.21.4", "bot:controls{forward = true}");
    strip.trail(1.0);
    strip.send("update_health", json!({"health": 0})).send("respawn", json!({})).put(f64::from(FLOOR));
    assert_eq!(strip.after(3.0), [8.5, 0.0, 2.5]);
}

fn carry(strip: &mut Strip, slot: i64, name: &str) {
    let number = strip.tables.item_named(name).unwrap().unwrap().number;
    let item = json!({"blockId": number, "itemId": number, "itemCount": 1});
    strip.send("set_slot", json!({"windowId": 0, "slot": slot, "item": item}));
}

#[test]
fn use_draws_a_bow_until_it_is_released_and_a_rod_does_not_slow() {
    let script = "bot:controls{use = true} bot:controls{use = true, forward = true} bot:sleep(3) bot:controls{}";
    for version in VERSIONS {
        for (item, speed) in [("bow", 0.863), ("fishing_rod", 4.317)] {
            let mut strip = Strip::new(version, script);
            carry(&mut strip, 36, item);
            let press = if version == "1.8.9" { "block_place" } else { "use_item" };
            assert_eq!(deeds(&mut strip.scene, 1.0).replace(" [forward]", ""), press, "{version}");
            assert_near(strip.speed(2, 2.0), speed, &format!("{version} {item}"));
            let release = strip.scene.wait(1.0).sent().into_iter().find(|it| it["name"] == "block_dig").unwrap();
            assert!(
                release["fields"]["status"] == 5
                    || release["fields"]["status"].as_str().is_some_and(|it| it.contains("release"))
            );
        }
    }
}

#[test]
fn a_meal_slows_the_bot_until_it_is_over() {
    let mut strip = Strip::new("1.21.4", "bot:controls{forward = true} bot:use_item('bread')");
    carry(&mut strip, 36, "bread");
    assert_near(strip.speed(2, 2.0), 0.863, "eating");
    strip.send("entity_status", json!({"entityId": OWN, "entityStatus": 9}));
    assert_near(strip.speed(2, 1.5), 4.317, "afterwards");
}

#[test]
fn use_raises_a_shield_in_the_other_hand_unless_the_main_one_has_a_use() {
    for (item, is_off_hand) in [("iron_sword", true), ("bow", false)] {
        let mut strip = Strip::new("1.21.4", "bot:controls{use = true}");
        carry(&mut strip, 36, item);
        carry(&mut strip, 45, "shield");
        let press = strip.scene.wait(1.0).sent().into_iter().find(|it| it["name"] == "use_item").unwrap();
        assert_eq!(press["fields"]["hand"] == 1 || press["fields"]["hand"] == "off_hand", is_off_hand, "{item}");
    }
}

fn seat(strip: &mut Strip, is_seated: bool) {
    if strip.number == 47 {
        strip.send("attach_entity", json!({"entityId": OWN, "vehicleId": if is_seated { CART } else { -1 }}));
    } else {
        strip.send(
            "set_passengers",
            json!({"entityId": CART, "passengers": if is_seated { vec![OWN] } else { vec![] }}),
        );
    }
}

#[test]
fn a_passenger_goes_with_its_vehicle_and_reports_no_position() {
    for version in VERSIONS {
        let mut strip = Strip::new(version, "bot:sleep(1) print(bot:position().y, bot:position().z)");
        seat(&mut strip, true);
        let block = if version == "1.8.9" { 32 } else { 4096 };
        for id in [CART, CART, CART + 1] {
            strip.send("rel_entity_move", json!({"entityId": id, "dY": block, "dZ": 3 * block}));
        }
        let mut words = told(&mut strip.scene, 2.0);
        assert_eq!(strip.scene.printed(), ["7.0\t8.5"], "{version}");
        assert_eq!(words.iter().filter(|word| *word == "look").count(), 40, "{version}");
        words.sort();
        words.dedup();
        assert_eq!(words, ["look", if strip.number < 768 { "steer_vehicle" } else { "tick_end" }], "{version}");

        seat(&mut strip, false);
        assert_eq!(strip.after(2.0), [8.5, 0.0, 8.5], "{version}");
    }
}

#[test]
fn a_walk_gets_off_first_or_says_that_it_cannot() {
    let script = "local ok, it = pcall(bot.walk_to, bot, {x = 8.5, z = 6.5}) print(ok or it.message)";
    let mut strip = Strip::new("1.12.2", script);
    seat(&mut strip, true);
    let sent = strip.scene.wait(1.0).sent();
    assert!(sent.iter().any(|it| it["name"] == "steer_vehicle" && it["fields"]["jump"] == 2));
    strip.send("entity_destroy", json!({"entityIds": [CART]})).trail(4.0);
    assert_eq!(strip.scene.printed(), ["true"]);

    let mut strip = Strip::new("26.1", script);
    seat(&mut strip, true);
    assert_eq!(deeds(&mut strip.scene, 7.0), "[shift] []");
    assert!(strip.scene.printed()[0].ends_with("the server keeps the bot on its vehicle"));
}

#[test]
fn keys_that_are_pressed_on_joining_wait_for_the_ground() {
    for version in VERSIONS {
        let mut strip = Strip::before_chunks(version, "bot:controls{forward = true} bot:sleep(1) bot:stop()");
        assert_eq!(strip.after(2.0), [8.5, 0.0, 2.5], "{version}");
        let [_, y, z] = strip.send_ground().after(3.0);
        assert!(y == 0.0 && (6.5..7.1).contains(&z), "{version}: {y}, {z}");
    }
}

#[test]
fn a_turn_on_joining_waits_until_the_server_has_let_go_of_the_bot() {
    let script = "bot:look_at{ 8.5, 9, -99 } bot:controls{forward = true} bot:sleep(0.3) bot:stop()";
    let mut strip = Strip::before_chunks("1.12.2", script);
    strip.after(1.0);
    // Cuberite follows the chunk with a teleport that faces south.
    let [_, _, z] = strip.send_ground().put(f64::from(FLOOR)).after(3.0);
    assert!(z < 2.0, "{z}");
}
