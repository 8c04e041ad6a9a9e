//! Movement, chat and keep-alives, on a virtual clock.

use serde_json::json;

use super::{STAY, at, cause, feed, playing, recorded, steps};
use crate::support::scene::Stage;

#[test]
fn a_walk_runs_after_its_first_step_and_keeps_the_pace() {
    let mut scene = playing("", "bot:join() bot:walk_to{x = 14, y = 10} print(bot:position().x) bot:sleep(9)");
    for (step, x) in [("Walk2", 11), ("Run2", 13), ("Walk2", 14)] {
        assert_eq!(steps(scene.wait(0.02)), step);
        assert_eq!(steps(scene.send("UserLocation", at(x, 10)).wait(0.59)), "");
    }
    assert_eq!(scene.printed(), ["14"]);
    let moves = &scene.simulation.metrics().timings["move"];
    assert!(moves.percentile(100.0).is_some_and(|ms| ms < 50.0), "the pacing is not part of the timing");
}

#[test]
fn running_stops_short_of_costing_health_and_can_be_switched_off() {
    let runs_of_30_steps = |settings| {
        let (mut scene, mut x, mut runs) = (playing(settings, "bot:join() bot:walk_to{x = 99, y = 10}"), 10, 0);
        for _ in 0..30 {
            let is_run = i32::from(steps(&mut scene) == "Run2");
            (x, runs) = (x + 1 + is_run, runs + is_run);
            scene.send("UserLocation", at(x, 10)).wait(0.6);
        }
        runs
    };
    // In those 18 s the server allows 10 and forgets 11.
    assert_eq!((runs_of_30_steps(""), runs_of_30_steps("run = false")), (19, 0));
}

#[test]
fn a_refused_step_is_walked_around_or_fails() {
    let mut scene = playing("", "bot:join() bot:walk_to{x = 12, y = 10}");
    assert_eq!(steps(&mut scene), "Walk2");
    assert!(["Walk1", "Walk3"].contains(&&*steps(scene.send("UserLocation", at(10, 10)).wait(0.3))));

    let mut scene = playing("", "bot:join() bot:step('w')");
    assert!(scene.send("UserLocation", at(10, 10)).wait(0.3).failure().starts_with("blocked: "));
    assert!(playing("", "bot:join() bot:walk_to{x = -1, y = 3}").failure().starts_with("blocked: "));
}

#[test]
fn the_answer_to_a_scripts_turn_is_not_taken_for_a_refused_step() {
    let mut scene = playing("", "bot:join() bot:send('Turn', {Direction = 6}) bot:step('s') print('there')");
    assert_eq!(steps(scene.wait(0.1).send("UserLocation", at(10, 10)).wait(0.34)), "Turn6");
    assert_eq!(steps(scene.wait(0.02)), "Walk4");
    assert_eq!(scene.send("UserLocation", at(10, 11)).printed(), ["there"]);
}

#[test]
fn slow_poison_doubles_the_delay() {
    let mut scene = playing("", "bot:join() bot:step('e') bot:step('e')");
    scene.send("Poisoned", json!({"Poison": 4})).send("UserLocation", at(11, 10));
    assert_eq!((steps(scene.wait(1.19)), steps(scene.wait(0.02))), ("Walk2".into(), "Walk2".into()));
}

#[test]
fn an_exit_ends_a_walk_well_only_if_it_was_the_goal() {
    let elsewhere = json!({"MapIndex": 2, "Location": {"X": 50, "Y": 60}});
    let mut scene = playing("", "bot:join() bot:step('n') print(bot:position().map, bot:position().y)");
    assert_eq!(scene.send("MapChanged", elsewhere.clone()).printed(), ["2\t60"]);
    let mut scene = playing("", "bot:join() bot:walk_to{x = 10, y = 2}");
    assert!(scene.send("MapChanged", elsewhere).failure().starts_with("cancelled: "));
}

#[test]
fn a_dead_bot_walks_only_once_it_has_respawned() {
    let mut scene = playing("", "bot:join() bot:expect_event('death') bot:respawn() bot:respawn() bot:step('s')");
    assert_eq!(scene.send("Death", at(10, 10)).wait(1.0).sent_names(), "TownRevive");
    assert_eq!(steps(scene.send("MapChanged", at(1, 1)).send("Revived", json!({})).wait(1.0)), "Walk4");
    assert_eq!(cause(playing("", "bot:join() bot:sleep(1) bot:step('s')").send("Death", at(9, 9)).wait(1.0)), "dead");
}

#[test]
fn keep_alives_go_every_five_seconds_and_are_timed() {
    let mut scene = playing("", STAY);
    let sent = scene.wait(5.25).sent();
    assert_eq!(scene.send("KeepAlive", sent[0]["fields"].clone()).wait(10.0).sent_names(), "KeepAlive KeepAlive");
    assert_eq!(scene.simulation.metrics().timings["ping"].percentile(50.0).map(|ms| (ms / 10.0).round()), Some(25.0));
}

#[test]
fn chat_pauses_before_the_line_that_would_be_muted() {
    let mut scene = playing("", "bot:join() for line = 1, 8 do bot:say('' .. line) end bot:sleep(9)");
    assert_eq!(scene.wait(2.4).sent_names(), ["Chat"; 6].join(" "));
    assert_eq!(scene.wait(0.2).sent().iter().map(|it| it["fields"]["Message"].clone()).collect::<Vec<_>>(), ["7", "8"]);

    let mut scene = playing("", "bot:join() bot:say(('龙'):rep(80)) bot:say(('🦊'):rep(41))");
    assert!(scene.failure().ends_with("at most 80 characters"));
    assert_eq!(scene.sent_names(), "Chat LogOut Disconnect");
}

#[test]
fn the_pause_after_a_row_counts_from_when_the_server_got_to_it() {
    let mut scene = playing("", "bot:join() for line = 1, 7 do bot:say('' .. line) end bot:sleep(9)");
    assert_eq!(scene.wait(1.0).sent_names(), ["Chat"; 6].join(" "));
    for line in 1..=6 {
        scene.send("ObjectChat", json!({"Text": line.to_string()}));
    }
    assert_eq!(scene.wait(2.4).sent_names(), "");
    assert_eq!(scene.wait(0.2).sent_names(), "Chat");
}

#[test]
fn a_65th_waiting_line_is_refused() {
    let mut scene = playing("", "bot:join() for line = 1, 99 do bot:say('x') print(line) end");
    // Six lines leave at once.
    assert_eq!(scene.printed().len(), 6 + 64);
    assert_eq!(cause(scene.wait(60.0)), "over_limit");
}

#[test]
fn recorded_chat_is_heard_with_its_speaker_and_the_position_follows() {
    let script = "bot:on_event('chat', function(e) print(e.sender, e.text) end)
        bot:on('LogOutFailed', function() print(bot:position().x, bot:position().y) end)
        bot:on('LogOutSuccess', function() print(bot:position(), select(2, pcall(bot.say, bot, 'x')).cause) end)
        bot:on_event('joined', function() print('joined') end) bot:connect()";
    let mut scene = Stage::new("mir2", "").play(script);
    feed(&mut scene, &recorded("player-one"));
    let printed = scene.printed();
    let welcome = "nil\tWelcome to the Legend of Mir 2 Server.";
    assert_eq!(printed[..4], [welcome, "joined", "Marrow\thello from the meadow", "Marrow\t你好，传奇世界"]);
    assert_eq!(printed[5..], ["小白龙\thi 你好", "小白龙\tpsst", "109\t100", "nil\tnot_connected", welcome, "joined"]);
}

#[test]
fn a_line_has_the_kind_of_its_type() {
    let mut scene = super::playing("", "bot:on_event('chat', function(e) print(e.kind) end) bot:join()");
    scene.send("ObjectChat", json!({"Text": "Ann: hi"}));
    for number in [1, 2, 5, 6, 7, 8] {
        scene.send("Chat", json!({"Message": "hi", "Type": number}));
    }
    assert_eq!(scene.printed(), ["public", "public", "system", "party", "whisper", "system", "guild"]);
}
