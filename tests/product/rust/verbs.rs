//! Verbs and walks from Rust: their results, their timeouts, and what dropping one does.

use bot_core::{Bot, EntityId, Outcome, Position, Role};
use serde_json::json;

use super::seconds;
use crate::support::scene::{Scene, Stage};

/// A bot in Mir 2 at 10, 10, which sees monster 1 at 30, 10 and has just begun `act`.
fn playing(act: impl AsyncFn(&Bot) -> Outcome + Send + Sync + 'static) -> Scene {
    let mut scene = Stage::new("mir2", "").cast(Role::rust(async move |bot: Bot| {
        bot.join().await?;
        bot.sleep(seconds(0.1)).await;
        match act(&bot).await {
            Ok(()) => bot.print("done"),
            Err(failure) => bot.print(format!("{}: {failure}", failure.cause)),
        }
        bot.sleep(seconds(99.0)).await;
        Ok(())
    }));
    scene.send("Connected", json!({})).send("ClientVersion", json!({"Result": 1}));
    scene.send("LoginSuccess", json!({"Characters": [{"Index": 7}]})).send("StartGame", json!({"Result": 4}));
    scene.send("MapInformation", json!({"MapIndex": 1, "FileName": "Field"}));
    scene.send("UserInformation", json!({"Location": {"X": 10, "Y": 10}})).send("SwitchGroup", json!({}));
    scene.send("ObjectMonster", json!({"ObjectID": 1, "Location": {"X": 30, "Y": 10}})).sent();
    scene.wait(0.1);
    scene
}

/// Confirms each step for three seconds, and returns how many there were.
fn count_steps(scene: &mut Scene) -> i32 {
    let mut steps = 0;
    for _ in 0..30 {
        if scene.sent().iter().any(|packet| packet["name"] == "Walk" || packet["name"] == "Run") {
            steps += 1;
            scene.send("UserLocation", json!({"Location": {"X": 10 + steps, "Y": 10}}));
        }
        scene.wait(0.1);
    }
    steps
}

#[test]
fn a_timeout_or_a_dropped_future_stops_the_walk() {
    let unhindered = count_steps(&mut playing(async |bot| bot.kill(EntityId(1)).await));
    assert!(unhindered > 3, "{unhindered}");

    let verb = playing(async |bot| bot.time("kill", bot.kill(EntityId(1)).timeout(seconds(0.3))).await);
    let walk = playing(async |bot| bot.walk_to(Position::at(29, 10)).timeout(seconds(0.3)).await);
    let dropped = playing(async |bot| {
        tokio::select! {
            outcome = bot.kill(EntityId(1)) => outcome,
            () = bot.sleep(seconds(0.3)) => Ok(()),
        }
    });
    for (mut scene, words) in [
        (verb, "timeout: `kill` was not done within 300ms"),
        (walk, "timeout: the walk was not done within 300ms"),
        (dropped, "done"),
    ] {
        assert_eq!((count_steps(&mut scene), scene.printed()), (1, vec![words.into()]));
    }
}

#[test]
fn a_whisper_that_is_dropped_in_the_queue_is_never_sent() {
    let sent_after = |patience: f64| {
        let mut scene = Stage::new("minecraft@1.16.5", "").cast(Role::rust(async move |bot: Bot| {
            bot.join().await?;
            // The game lets eight lines leave at once.
            for _ in 0..9 {
                bot.say("line")?;
            }
            tokio::select! {
                _ = bot.whisper("Ann", "psst") => {}
                () = bot.sleep(seconds(patience)) => {}
            }
            bot.say("last")
        }));
        scene.send("success", json!({})).send("position", json!({})).wait(12.0);
        let lines = scene.sent().into_iter().filter(|packet| packet["name"] == "chat").skip(9);
        lines.map(|packet| packet["fields"]["message"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    let patient = sent_after(8.0);
    assert!(matches!(&patient[..], [whisper, _] if whisper.ends_with("Ann psst")), "{patient:?}");
    assert_eq!(sent_after(0.1), ["last"]);
}
