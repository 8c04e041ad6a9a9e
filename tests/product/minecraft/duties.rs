//! What real servers expect of a client beyond the login, and what is measured of them.

use serde_json::json;

use super::session::{STAY, enter, logging_in, only_fields, playing};
use crate::support::scene::Scene;

const WALK: &str = "bot:join() local ok, it = pcall(bot.walk_to, bot, {x = 20.5, z = 0.5}) print(ok or it.cause)";

fn put(scene: &mut Scene, x: f64) {
    scene.send("position", json!({"x": x, "y": 64, "z": 0.5}));
}

#[test]
fn the_brand_is_told_once_on_the_channel_of_the_version() {
    for (version, channel) in [("1.8.9", "MC|Brand"), ("1.13", "minecraft:brand"), ("26.1", "minecraft:brand")] {
        let mut scene = logging_in(version, STAY);
        scene.send("success", json!({}));
        let mut sent = scene.sent();
        if version == "26.1" {
            scene.send("finish_configuration", json!({}));
        }
        sent.extend(scene.send("login", json!({})).sent());
        let brands: Vec<_> = sent.iter().filter(|it| it["name"] == "custom_payload").map(|it| &it["fields"]).collect();
        assert_eq!(brands, [&json!({"channel": channel, "data": hex::encode("\x07sockbot")})], "{version}");
    }
}

#[test]
fn a_still_bot_reports_every_tick_on_1_8_only() {
    let second = format!("{}position", "flying ".repeat(19));
    assert_eq!(playing("1.8.9", STAY).wait(2.01).sent_names(), format!("{second} {second}"));
    assert_eq!(playing("1.9", STAY).wait(2.01).sent_names(), "position position");
}

#[test]
fn the_credits_are_closed_and_the_weather_is_not() {
    for (version, value) in [("1.12.2", 1), ("1.21.4", 0)] {
        let mut scene = playing(version, STAY);
        scene.send("game_state_change", json!({"reason": "start_raining"}));
        scene.send("game_state_change", json!({"reason": "win_game", "gameMode": value}));
        assert_eq!(only_fields(&mut scene, "client_command"), json!({"actionId": "perform_respawn"}));
    }
}

#[test]
fn a_repeated_position_does_not_end_a_walk() {
    for gap in [0.0, 0.03, 0.15] {
        let mut scene = playing("1.12.2", WALK);
        for _ in 0..12 {
            put(scene.wait(gap), 0.5);
        }
        assert_eq!(scene.wait(9.0).printed(), ["true"], "{gap}");
    }
}

#[test]
fn a_far_teleport_or_another_world_or_server_ends_a_walk() {
    let moves: [fn(&mut Scene); 4] = [
        |scene| put(scene, 2000.5),
        |scene| put(scene.send("respawn", json!({"worldState": {"name": "a:b"}})), 0.5),
        |scene| put(scene.send("login", json!({})), 0.5),
        |scene| enter(scene.send("start_configuration", json!({}))),
    ];
    for (index, relocate) in moves.into_iter().enumerate() {
        let mut scene = playing("1.21.4", WALK);
        scene.wait(1.0).sent();
        relocate(&mut scene);
        assert_eq!(scene.wait(9.0).printed(), ["cancelled"], "{index}");
    }
}

#[test]
fn a_respawn_in_place_does_not_end_a_walk() {
    let mut scene = playing("1.21.4", WALK);
    put(scene.wait(1.0).send("respawn", json!({})), 4.5);
    assert_eq!(scene.wait(9.0).printed(), ["true"]);
}

#[test]
fn a_new_life_starts_whole_though_the_server_does_not_say_so() {
    let mut scene = playing("1.12.2", "bot:join() bot:sleep(1) print(bot:self().health, bot:self().raw.food)");
    scene.send("update_health", json!({"health": 0, "food": 3}));
    put(scene.send("respawn", json!({})), 0.5);
    assert_eq!(scene.wait(1.0).printed(), ["20.0\t20"]);
}

#[test]
fn a_wanderer_that_is_sent_far_away_wanders_there() {
    let mut scene = playing("1.21.4", "bot:join() while true do bot:wander{radius = 3} end");
    put(scene.wait(5.0), 2000.5);
    scene.sent();
    let places: Vec<_> = scene.wait(30.0).sent().iter().filter_map(|it| it["fields"]["x"].as_f64()).collect();
    assert_eq!(scene.failure(), "");
    assert!(places.len() > 100 && places.iter().all(|x| (x - 2000.5).abs() <= 3.2), "{places:?}");
}

#[test]
fn ticks_are_timed_by_the_age_of_the_world() {
    let mut scene = playing("1.21.4", STAY);
    // The fourth is out of turn, and the last two are from a plugin and from the clock that it interrupted.
    for (seconds, age) in [(0.0, 5000), (1.0, 5020), (1.0, 5040), (0.1, 5041), (3.9, 5060), (0.5, 0), (0.5, 5080)] {
        scene.wait(seconds).send("update_time", json!({"age": age}));
    }
    let ticks = &scene.simulation.metrics().timings["server_tick"];
    assert_eq!(ticks.count(), 3);
    assert_eq!([50.0, 100.0].map(|percent| ticks.percentile(percent).unwrap().round()), [50.0, 200.0]);
}
