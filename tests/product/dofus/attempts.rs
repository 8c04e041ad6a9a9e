//! Each request to move or to change maps is counted once, however it ends.

use serde_json::json;

use super::maps::on_maps;
use super::playing::{ACTOR, grant, place, playing_with};
use crate::support::scene::Scene;

#[derive(Debug, PartialEq, Eq)]
struct Moves {
    answered: u64,
    failed: u64,
    unanswered: u64,
}

const ANSWERED: Moves = Moves { answered: 1, failed: 0, unanswered: 0 };
const FAILED: Moves = Moves { answered: 0, failed: 1, unanswered: 0 };
const UNANSWERED: Moves = Moves { answered: 0, failed: 0, unanswered: 1 };

/// The counts once the connection is over.
fn moves(scene: &mut Scene) -> Moves {
    let timing = &scene.close().simulation.metrics().timings["move"];
    Moves { answered: timing.count(), failed: timing.failed, unanswered: timing.unanswered }
}

fn stepping(besides: &str) -> Scene {
    playing_with("dofus", "ping_every = 0", &format!("{besides} walk(bot.step, 'e')"))
}

/// The bot stands on the exit, and so asks for the next map at once.
fn leaving() -> Scene {
    on_maps("maps.toml", "[7]\nexits = { 8 = [300] }", "walk(bot.walk_to, {map = 8, cell = 20})")
}

#[test]
fn a_request_to_move_is_counted_once() {
    let path = || json!([300, 301]);
    assert_eq!(moves(grant(&mut stepping(""), path()).wait(20.0)), ANSWERED);
    assert_eq!(moves(stepping("").send("GameMapNoMovementMessage", json!({})).wait(20.0)), ANSWERED);
    assert_eq!(moves(&mut stepping("")), UNANSWERED);
    assert_eq!(moves(grant(stepping("").wait(11.0), path()).wait(20.0)), FAILED);
}

#[test]
fn a_request_that_something_else_overtakes_has_failed() {
    assert_eq!(moves(place(&mut stepping(""), 8, 20).wait(20.0)), FAILED);
    assert_eq!(moves(stepping("").send("GameContextCreateMessage", json!({"context": 2})).wait(20.0)), FAILED);

    let mut scene = playing_with("dofus", "ping_every = 0", "walk(bot.walk_to, {cell = 304})");
    scene.send("TeleportOnSameMapMessage", json!({"targetId": ACTOR, "cellId": 304}));
    assert_eq!(moves(scene.wait(20.0)), FAILED);

    let take_over = "bot:every(1, function() bot:send('GameMapMovementCancelMessage', {cellId = 300}) end)";
    assert_eq!(moves(stepping(take_over).wait(20.0)), FAILED);
}

#[test]
fn a_request_whose_walk_has_ended_still_waits_for_its_answer() {
    let mut scene = stepping("");
    scene.send("GameRolePlayPlayerLifeStatusMessage", json!({"state": 1}));
    assert_eq!(scene.wait(0.1).printed(), ["cancelled 300"]);
    assert_eq!(moves(grant(&mut scene, json!([300, 301])).wait(20.0)), ANSWERED);
}

#[test]
fn a_change_of_map_is_timed_like_a_move() {
    let mut scene = leaving();
    assert_eq!(place(scene.wait(0.25), 8, 20).printed(), ["arrived 20"]);
    let milliseconds = scene.simulation.metrics().timings["move"].mean().unwrap();
    assert!((249.0..251.0).contains(&milliseconds), "{milliseconds}");
    assert_eq!(moves(scene.wait(20.0)), ANSWERED);

    assert_eq!(moves(&mut leaving()), UNANSWERED);
    assert_eq!(moves(place(leaving().wait(11.0), 8, 20)), FAILED);
}
