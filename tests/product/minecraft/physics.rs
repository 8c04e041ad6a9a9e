//! How blocks, effects and the server move a bot. The figures are those known of the game.

use serde_json::json;

use super::strip::{FLOOR, OWN, Strip, VERSIONS, assert_near};

const Y: usize = 1;
const Z: usize = 2;
const FORWARD: &str = "bot:controls{forward = true}";
const JUMP: &str = "bot:controls{jump = true}";

#[test]
fn a_bot_that_only_listens_falls_and_then_rests() {
    for version in VERSIONS {
        let mut strip = Strip::new(version, "");
        let fall = strip.put(f64::from(FLOOR + 1)).trail(0.5);
        let heights: Vec<_> = fall.iter().map(|point| (point[Y] * 1000.0).round()).collect();
        assert_eq!(heights, [1000.0, 922.0, 766.0, 536.0, 232.0, 0.0], "{version}");
        assert_eq!(strip.trail(3.0), [[8.5, 0.0, 2.5]; 3], "{version}");

        strip.fill("stone", 1..=1, 0..=5).fill("air", FLOOR - 1..=FLOOR - 1, 0..=5);
        assert_eq!(strip.after(2.0), [8.5, -3.0, 2.5], "{version}");
    }
}

#[test]
fn walking_sprinting_sneaking_and_jumping_have_the_games_pace() {
    for version in VERSIONS {
        for (keys, speed) in [("", 4.317), ("sprint = true", 5.612), ("sneak = true", 1.295)] {
            let mut strip = Strip::new(version, &format!("bot:controls{{forward = true, {keys}}}"));
            assert_near(strip.speed(Z, 2.5), speed, &format!("{version} {keys}"));
        }
        assert_near(Strip::new(version, JUMP).peak(2.0), if version == "1.8.9" { 1.2492 } else { 1.2522 }, version);
    }
}

#[test]
fn the_ground_changes_the_pace() {
    for (version, block, speed) in [
        ("1.8.9", "soul_sand", 2.508),
        ("26.1", "soul_sand", 2.508),
        ("26.1", "honey_block", 2.508),
        ("1.12.2", "ice", 4.157),
        ("26.1", "blue_ice", 4.376),
    ] {
        let mut strip = Strip::new(version, FORWARD);
        let trail = strip.fill(block, FLOOR - 1..=FLOOR - 1, 0..=31).trail(5.5);
        // Old soul sand holds harder where the feet are in two blocks of it.
        let fastest = trail.windows(2).map(|pair| (pair[1][Z] - pair[0][Z]) * 20.0).fold(0.0, f64::max);
        assert_near(fastest, speed, &format!("{version} {block}"));
    }
}

#[test]
fn slime_bounces_a_bot_until_it_rests() {
    let mut strip = Strip::new("1.21.4", "");
    let trail = strip.fill("slime_block", FLOOR - 1..=FLOOR - 1, 0..=5).put(f64::from(FLOOR + 5)).trail(15.0);
    let rebound = trail.iter().skip_while(|point| point[Y] > 0.0).map(|point| point[Y]).fold(0.0, f64::max);
    assert!((2.5..4.0).contains(&rebound), "{rebound}");
    assert_eq!(strip.scene.wait(2.0).sent_names(), "position tick_end position tick_end");
}

#[test]
fn ladders_are_climbed_cobwebs_hold_and_a_sneaking_bot_keeps_to_the_edge() {
    for version in VERSIONS {
        let mut strip = Strip::new(version, FORWARD);
        strip.fill("stone", FLOOR..=15, 4..=4).fill("ladder facing=north", FLOOR..=15, 3..=3);
        assert_near(strip.speed(Y, 2.5), 2.352, version);

        let mut strip = Strip::new(version, FORWARD);
        assert_near(strip.fill("cobweb", FLOOR..=FLOOR, 2..=9).speed(Z, 2.5), 0.49, version);

        let mut strip = Strip::new(version, "bot:controls{forward = true, sneak = true}");
        let [_, y, z] = strip.fill("air", FLOOR - 1..=FLOOR - 1, 4..=9).after(5.0);
        assert!(y == 0.0 && (4.2..4.3).contains(&z), "{version}: {y}, {z}");
    }
}

#[test]
fn an_idle_bot_keeps_its_head_above_water_and_stands_in_the_shallows() {
    for version in VERSIONS {
        let mut strip = Strip::new(version, "");
        strip.fill("water", FLOOR..=FLOOR + 4, 0..=5).trail(8.0);
        let afloat = strip.trail(5.0);
        assert!(afloat.iter().all(|point| (3.3..4.6).contains(&point[Y])), "{version}: {afloat:?}");

        strip.fill("air", FLOOR + 1..=FLOOR + 4, 0..=5).trail(5.0);
        assert_eq!(strip.trail(2.0), [[8.5, 0.0, 2.5]; 2], "{version}");
    }
}

#[test]
fn water_and_lava_slow_a_bot_and_a_sprint_under_water_swims() {
    for (version, fluid, keys, speed) in [
        ("1.12.2", "water", "sprint = true", 1.96),
        ("26.1", "water", "", 1.96),
        ("26.1", "water", "sprint = true", 3.92),
        ("26.1", "lava", "", 0.784),
    ] {
        let mut strip = Strip::new(version, &format!("bot:controls{{forward = true, {keys}}}"));
        strip.fill(fluid, FLOOR..=FLOOR + 5, 0..=31);
        assert_near(strip.speed(Z, 5.5), speed, &format!("{version} {fluid} {keys}"));
    }
}

#[test]
fn a_current_carries_an_idle_bot() {
    for version in VERSIONS {
        let mut strip = Strip::new(version, "");
        for level in 0..8 {
            strip.fill(&format!("water level={level}"), FLOOR..=FLOOR, level + 1..=level + 1);
        }
        // It gains 0.014 a tick and keeps four fifths, while the water is deep enough.
        let speed = strip.speed(Z, 1.2);
        assert!((1.38..=1.4).contains(&speed), "{version}: {speed}");
    }
}

#[test]
fn a_bot_inside_a_block_is_pushed_out() {
    let mut strip = Strip::new("26.1", "");
    let [_, y, z] = strip.fill("stone", FLOOR..=FLOOR, 0..=2).after(3.0);
    assert!(y == 0.0 && z > 3.2, "{y}, {z}");
}

#[test]
fn knockback_and_explosions_throw_the_bot_and_no_one_else() {
    for version in VERSIONS {
        let velocity = if version == "26.1" { json!({"y": 0.4, "z": 0.4}) } else { json!({"y": 3200, "z": 3200}) };
        let push = json!({"playerMotionY": 0.4784, "playerMotionZ": 0.4, "playerKnockback": {"y": 0.4784, "z": 0.4}});
        let mut strip = Strip::new(version, "");
        strip.send("entity_velocity", json!({"entityId": OWN + 1, "velocity": velocity}));
        assert_eq!(strip.after(2.0), [8.5, 0.0, 2.5], "{version}");

        for (name, fields) in [("entity_velocity", json!({"entityId": OWN, "velocity": velocity})), ("explosion", push)]
        {
            strip.put(f64::from(FLOOR)).trail(0.5);
            let trail = strip.send(name, fields).trail(2.0);
            assert_near(trail[0][Y], 0.4, &format!("{version} {name}"));
            assert_near(trail[0][Z], 2.9, &format!("{version} {name}"));
            let [_, y, z] = trail[trail.len() - 1];
            assert!(y == 0.0 && (4.3..4.7).contains(&z), "{version} {name}: {y}, {z}");
        }
    }
}

#[test]
fn a_push_that_is_no_number_or_absurd_leaves_the_position_sound() {
    let mut strip = Strip::new("1.21.4", "");
    strip.send("explosion", json!({"playerKnockback": {"x": 1e300, "y": "NaN", "z": -1e300}}));
    assert!(strip.trail(3.0).concat().iter().all(|axis| axis.abs() < 1000.0));
}

#[test]
fn a_teleport_can_give_a_velocity() {
    let mut strip = Strip::new("26.1", "");
    strip.send("position", json!({"x": 8.5, "y": FLOOR, "z": 2.5, "dy": 0.42}));
    assert_near(strip.peak(1.0), 1.2522, "the peak");
}

#[test]
fn the_speed_attribute_counts_but_not_the_servers_echo_of_a_sprint() {
    const SPRINT: &str = "662a6b8d-da3e-4c1c-8813-96ea6097278d";
    const POTION: &str = "91aeaa56-376b-4498-935b-2f7f68070635";
    for version in VERSIONS {
        let mut strip = Strip::new(version, FORWARD);
        let (key, sprint) = if strip.number < 766 {
            (json!("generic.movementSpeed"), SPRINT)
        } else {
            (json!(strip.tables.id("attributes", "movement_speed").unwrap()), "minecraft:sprinting")
        };
        let modifiers =
            json!([{"uuid": sprint, "amount": 0.3, "operation": 2}, {"uuid": POTION, "amount": 0.4, "operation": 2}]);
        let name = if version == "1.8.9" { "update_attributes" } else { "entity_update_attributes" };
        strip.send(name, json!({"entityId": OWN, "properties": [{"key": key, "value": 0.1, "modifiers": modifiers}]}));
        strip.send(name, json!({"entityId": OWN + 1, "properties": [{"key": key, "value": 0.5}]}));
        assert_near(strip.speed(Z, 2.5), 6.044, version);
    }
}

#[test]
fn effects_act_until_they_are_taken_away() {
    for version in ["1.12.2", "26.1"] {
        assert_near(Strip::new(version, JUMP).give("jump_boost", 1).peak(2.0), 2.5168, version);

        let mut strip = Strip::new(version, "");
        assert_near(strip.give("levitation", 0).speed(Y, 3.0), 0.907, version);
        let id = strip.tables.id("effects", "levitation").unwrap();
        assert_eq!(strip.send("remove_entity_effect", json!({"entityId": OWN, "effectId": id})).after(3.0)[Y], 0.0);
    }
}

#[test]
fn a_hungry_bot_does_not_sprint() {
    let mut strip = Strip::new("1.21.4", "bot:controls{forward = true, sprint = true}");
    assert_near(strip.send("update_health", json!({"health": 20, "food": 6})).speed(Z, 2.0), 4.317, "hungry");
    assert_near(strip.send("update_health", json!({"health": 20, "food": 7})).speed(Z, 1.5), 5.612, "fed");
}

#[test]
fn a_bot_that_the_server_sets_flying_hovers_until_it_is_to_move() {
    let mut strip = Strip::new("1.12.2", "bot:sleep(2) bot:controls{forward = true}");
    assert_eq!(strip.send("abilities", json!({"flags": 6})).put(f64::from(FLOOR + 3)).after(2.0)[Y], 3.0);
    assert!(strip.scene.wait(0.7).sent_names().contains("abilities"));
    assert_eq!(strip.after(2.0)[Y], 0.0);
}

#[test]
fn gravity_does_not_contradict_a_script_that_sends_positions() {
    let mut strip = Strip::new("1.12.2", "bot:send('position', {x = 8.5, y = 9, z = 2.5, onGround = false})");
    assert_eq!(strip.trail(3.0), [[8.5, 4.0, 2.5]; 3]);
    assert_eq!(strip.put(9.0).after(2.0), [8.5, 0.0, 2.5]);
}
