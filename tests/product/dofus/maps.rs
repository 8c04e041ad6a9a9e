//! Walking by the user's map file.

use serde_json::json;

use super::VERSIONS;
use super::playing::{asked_keys, grant, place, playing_with};
use crate::support::program::Workspace;
use crate::support::scene::Scene;

pub fn on_maps(file: &str, maps: &str, script: &str) -> Scene {
    let workspace = Workspace::new();
    let path = workspace.write(file, maps).path(file);
    playing_with("dofus", &format!("ping_every = 0\nmaps = '{}'", path.display()), script)
}

#[test]
fn a_walk_goes_around_blocked_cells_and_closed_obstacles() {
    // Cell 301 is due east of the bot, and 287 and 315 are the two ways past it.
    let mut scene = on_maps("maps.json", r#"{"7": {"blocked": [301, 287]}}"#, "walk(bot.walk_to, {cell = 302})");
    let corners = |scene: &mut Scene| -> Vec<_> {
        asked_keys(scene).as_array().unwrap().iter().map(|key| key.as_i64().unwrap() & 0xfff).collect()
    };
    assert_eq!(corners(&mut scene), [300, 315, 316, 302]);

    let mut scene = playing_with("dofus", "ping_every = 0", "bot:sleep(1) walk(bot.step, 'e') walk(bot.step, 'w')");
    let obstacles = json!([{"obstacleCellId": 301, "state": 2}, {"obstacleCellId": 299, "state": 1}]);
    assert_eq!(corners(scene.send("MapObstacleUpdateMessage", json!({"obstacles": obstacles})).wait(1.1)), [300, 299]);
    assert_eq!(scene.printed(), ["blocked 300"]);
}

#[test]
fn an_unreachable_goal_fails_at_once() {
    // These four touch cell 300 along its sides, and each other at their corners.
    let maps = "[7]\nblocked = [286, 287, 314, 315]\nexits = { 8 = [27] }";
    let script = "for _, goal in ipairs{{cell = 20}, {cell = 1, map = 8}, {cell = 1, map = 9}} do
        print(select(2, pcall(bot.walk_to, bot, goal)).message)
    end";
    let mut scene = on_maps("maps.toml", maps, script);
    let reasons = [
        "cannot walk to 7, 6: no way leads there",
        "no way over map 7 leads to an exit to map 8",
        "no known exits lead from map 7 to map 9; list them in --game maps=FILE",
    ];
    assert_eq!((scene.sent_names(), scene.printed()), ("".into(), reasons.map(String::from).into()));
}

#[test]
fn a_walk_to_another_map_leaves_by_the_nearest_exit() {
    let maps = "[7]\nexits = { 8 = [27, 307] }\n[8]\nexits = { 9 = [294] }";
    let mut scene = on_maps("maps.toml", maps, "walk(bot.walk_to, {map = 9, cell = 5})");
    assert_eq!(asked_keys(&mut scene), json!([300, 307]));
    assert_eq!(grant(&mut scene, json!([300, 307])).wait(2.0).sent()[1]["fields"], json!({"mapId": 8}));
    assert_eq!(place(&mut scene, 8, 294).sent()[0]["fields"], json!({"mapId": 9}));
    assert_eq!(scene.wait(10.1).printed(), ["blocked 294"]);
}

#[test]
fn a_bot_crosses_the_practice_servers_maps_and_shops_there() {
    let script = "return function(bot)
        bot:join()
        bot:walk_to{map = 2, cell = 295}
        local baker = bot:nearest{kind = 'npc'}
        bot:talk(baker, bot:talk(baker).choices[1])
        bot:buy(baker, 'item 468', 3)
        bot:use_item('item 468')
        bot:whisper(bot:self().name, 'psst')
        print('has', bot:position().map, bot:inventory()[1].count, bot:self().gold)
    end";
    for protocol in VERSIONS {
        let workspace = Workspace::new();
        workspace.write("trip.lua", script).write("maps.toml", "[1]\nexits = { 2 = [307] }");
        let (_server, address) = workspace.serve(&format!("--protocol {protocol}"));
        let run = workspace.run(&format!("run trip.lua -p {protocol} --target {address} --game maps=maps.toml"));
        assert!(run.stdout.contains("has\t2\t2\t70"), "{run:?}");
    }
}

#[test]
fn a_missing_or_damaged_file_is_named() {
    let workspace = Workspace::new();
    workspace.write("far.json", r#"{"7": {"blocked": [560]}}"#).write("name.json", r#"{"astrub": {}}"#);
    workspace.write("cut/i18n/i18n_fr.d2i", "\0\0\0\x04\x7f\0\0\0");
    workspace.write("odd/i18n/i18n_fr.d2i", "\0\0\0\x04\0\0\0\0").write("odd/common/Items.d2o", "PK");
    for (setting, words) in [
        ("maps=none.toml", "cannot read none.toml"),
        ("maps=far.json", "there is no cell 560"),
        ("maps=name.json", "`astrub` is not a map's number"),
        ("data=none", "i18n_fr.d2i"),
        ("data=cut", "i18n_fr.d2i is damaged: it is cut short"),
        ("data=odd", "Items.d2o is damaged: it does not start with `D2O`"),
    ] {
        workspace.run(&format!("demo --protocol dofus --game {setting}")).expect_error(2, words);
    }
}
