//! Walking by the user's map file.

use bot_core::{Accounts, Position, Setup, Target};
use serde_json::json;

use super::VERSIONS;
use super::client_files::leave;
use super::playing::{asked_keys, grant, place, playing_with};
use crate::rust::in_time;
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

/// On a virtual clock a plan is there at once, so only a live bot waits for one.
#[tokio::test]
async fn a_live_walk_in_rust_waits_for_its_plan_on_each_map() {
    for protocol in VERSIONS {
        let workspace = Workspace::new();
        let maps = workspace.write("maps.toml", "[1]\nexits.2 = [307]\n[2]\nexits.1 = [294]").path("maps.toml");
        let (_server, address) = workspace.serve(&format!("--protocol {protocol}"));
        let dialect = bot_core::load_protocol(protocol).unwrap();
        let settings = format!("maps = '{}'", maps.display()).parse().unwrap();
        let mut setup = Setup::new(dialect, Target::parse(&address, None).unwrap(), &settings).unwrap();
        setup.accounts = Accounts::Pattern { username: "bot1".into(), password: Some("practice".into()) };
        let trip = setup.run_one(async |bot| {
            let place = |map| Position { map: Some(map), cell: Some(295), ..Position::default() };
            bot.join().await?;
            bot.walk_to(place(2)).await?;
            let no_way = bot.walk_to(place(3)).await.unwrap_err();
            Ok((bot.position().unwrap(), no_way.message))
        });
        let (reached, no_way) = in_time(trip).await.unwrap();
        assert_eq!((reached.map, reached.cell), (Some(2), Some(295)));
        assert!(no_way.starts_with("no known exits lead from map 2 to map 3"), "{no_way}");
    }
}

#[test]
fn a_missing_or_damaged_file_is_named() {
    let workspace = Workspace::new();
    workspace.write("far.json", r#"{"7": {"blocked": [560]}}"#).write("name.json", r#"{"astrub": {}}"#);
    workspace.write("cut.d2p", "\x02\x01").write("side.toml", "[7]\nexits.8.side = 'top'");
    workspace.write("cut/i18n/i18n_fr.d2i", "\0\0\0\x04\x7f\0\0\0");
    workspace.write("odd/i18n/i18n_fr.d2i", "\0\0\0\x04\0\0\0\0").write("odd/common/Items.d2o", "PK");
    for (setting, words) in [
        ("maps=none.toml", "cannot read none.toml"),
        ("maps=far.json", "there is no cell 560"),
        ("maps=name.json", "`astrub` is not a map's number"),
        ("maps=cut.d2p", "cut.d2p is damaged: it is cut short"),
        ("maps=side.toml", "map 7 has no exit on that side, so the one to 8 needs `cells`"),
        ("data=none", "i18n_fr.d2i"),
        ("data=cut", "i18n_fr.d2i is damaged: it is cut short"),
        ("data=odd", "Items.d2o is damaged: it does not start with `D2O`"),
    ] {
        workspace.run(&format!("demo --protocol dofus --game {setting}")).expect_error(2, words);
    }
}

#[test]
fn an_exit_asks_for_one_map_and_leads_to_another() {
    let maps = "[7]\nexits = { 8 = { cells = [307], ask = 70 } }\n[8]\ncoordinates = [4, -18]";
    for map in ["8", "'4,-18'", "'right'"] {
        let mut scene = on_maps("maps.toml", maps, &format!("walk(bot.walk_to, {{map = {map}}})"));
        assert_eq!(leave(scene.wait(0.1)), (307, 70));
        assert_eq!(place(&mut scene, 8, 294).wait(0.1).printed(), ["arrived 294"]);
    }
}

#[test]
fn a_journey_keeps_to_the_side_of_a_wall_from_which_it_can_go_on() {
    // Rows 10 and 11 split map 8. Its way on is in the upper part, which the nearer exit does not face.
    let wall: Vec<_> = (140..168).collect();
    let maps = format!("[7]\nexits = {{ 8 = [55, 307] }}\n[8]\nblocked = {wall:?}\nexits = {{ 9 = [5] }}");
    let mut scene = on_maps("maps.toml", &maps, "walk(bot.walk_to, {map = 9})");
    assert_eq!(leave(scene.wait(0.1)), (55, 8));
}

#[test]
fn an_exit_that_leads_back_to_the_same_map_is_tried_once() {
    let mut scene = on_maps("maps.toml", "[7]\nexits = { 8 = [307] }", "walk(bot.walk_to, {map = 8})");
    leave(scene.wait(0.1));
    assert_eq!(place(&mut scene, 7, 294).wait(0.1).printed(), ["blocked 294"]);
}

fn show_group(scene: &mut Scene, id: i64, cell: i64) -> &mut Scene {
    let group = json!({
        "_type": "GameRolePlayGroupMonsterInformations",
        "contextualId": id,
        "disposition": {"_type": "EntityDispositionInformations", "cellId": cell},
        "staticInfos": {"_type": "GroupMonsterStaticInformations"},
    });
    scene.send("GameRolePlayShowActorMessage", json!({"informations": group}))
}

fn last_cell(keys: &serde_json::Value) -> i64 {
    keys.as_array().unwrap().last().unwrap().as_i64().unwrap() & 0xfff
}

#[test]
fn wandering_picks_cells_that_exist_and_have_no_group() {
    // Only a row is open, and nearly every place within the radius is off the map.
    let blocked: Vec<_> = (0..560).filter(|cell| ![300, 301, 302, 315, 316].contains(cell)).collect();
    let script = "bot:sleep(1) while true do assert(bot:wander{radius = 500}) end";
    let mut scene = on_maps("maps.toml", &format!("[7]\nblocked = {blocked:?}"), script);
    show_group(&mut scene, -1, 302);
    show_group(&mut scene, -2, 5).send("GameMapMovementMessage", json!({"actorId": -2, "keyMovements": [5, 316]}));
    scene.wait(1.1);
    for _ in 0..20 {
        let keys = asked_keys(&mut scene);
        assert!([300, 301, 315].contains(&last_cell(&keys)), "{keys}");
        grant(&mut scene, keys).wait(2.0);
    }
}

#[test]
fn a_wanderer_stops_short_of_a_group_that_takes_its_goal() {
    let mut scene = playing_with("dofus", "ping_every = 0", "bot:wander{radius = 1e6}");
    let keys = asked_keys(&mut scene);
    let goal = last_cell(&keys);
    let sent = show_group(grant(&mut scene, keys), -1, goal).wait(8.0).sent();
    assert_eq!(sent[0]["name"], "GameMapMovementCancelMessage");
    assert!(
        sent[0]["fields"]["cellId"] != goal
            && sent[1..].iter().all(|it| last_cell(&it["fields"]["keyMovements"]) != goal)
    );
}

#[test]
fn a_wanderer_that_cannot_move_fails() {
    let script = "print(select(2, pcall(function() while true do bot:wander{radius = 1e6} end end)).cause)";
    let mut scene = on_maps("maps.toml", "[7]\nblocked = [286, 287, 314, 315]", script);
    assert!(scene.wait(29.0).printed().is_empty());
    assert_eq!(scene.wait(2.0).printed(), ["stuck"]);
}
