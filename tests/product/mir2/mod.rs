mod captures;
mod limits;
mod login;
mod play;
mod practice;

use serde_json::{Value as Json, json};

use crate::support::scene::{Scene, Stage};

const STAY: &str = "bot:join() bot:sleep(9999)";

fn at(x: i32, y: i32) -> Json {
    json!({"Location": {"X": x, "Y": y}})
}

/// A bot that has sent its `Login`.
fn logging_in(settings: &str, script: &str) -> Scene {
    let mut scene = Stage::new("mir2", settings).play(script);
    scene.send("Connected", json!({})).send("ClientVersion", json!({"Result": 1}));
    assert_eq!(scene.sent_names(), "ClientVersion Login");
    scene
}

/// A bot that has just entered the world at 10, 10.
fn playing(settings: &str, script: &str) -> Scene {
    let mut scene = logging_in(settings, script);
    assert_eq!(scene.send("LoginSuccess", json!({"Characters": [{"Index": 7}]})).sent_names(), "StartGame");
    scene.send("StartGame", json!({"Result": 4})).send("MapInformation", json!({"MapIndex": 1}));
    scene.send("UserInformation", at(10, 10));
    scene
}
