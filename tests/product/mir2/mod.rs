mod actions;
mod binding;
mod captures;
mod company;
mod database;
mod equip;
mod fighting;
mod hunter;
mod limits;
mod login;
mod maps;
mod play;
mod practice;
mod replay;
mod state;
mod town;
mod travel;
mod world;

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
    scene.send("StartGame", json!({"Result": 4})).send("MapInformation", json!({"MapIndex": 1, "FileName": "Field"}));
    scene.send("UserInformation", at(10, 10)).send("SwitchGroup", json!({}));
    scene
}

/// The steps, turns and blows sent since the last call, as in `Walk2`.
fn steps(scene: &mut Scene) -> String {
    let steps = scene.sent().into_iter().filter(|it| it["fields"]["Direction"].is_number());
    steps.map(|it| format!("{}{}", it["name"].as_str().unwrap(), it["fields"]["Direction"])).collect()
}

fn recorded(capture: &str) -> Vec<Json> {
    crate::support::captures::read(&format!("mir2/{capture}.jsonl"))
}

/// Sends the bot the server's frames among these lines of a capture.
fn feed<'a>(scene: &mut Scene, lines: impl IntoIterator<Item = &'a Json>) {
    for line in lines.into_iter().filter(|line| line["dir"] == "s2c") {
        scene.send_wire(line["wire"].as_str().unwrap());
    }
}

fn cause(scene: &Scene) -> String {
    scene.failure().split(':').next().unwrap().into()
}
