//! Portals, and walks to other maps.

use serde_json::json;

use super::data::write_table;
use super::session::{OWN_ID, place, playing};
use super::world::{in_the_village, path_setting};
use crate::support::program::Workspace;
use crate::support::scene::Scene;

const WHERE: &str = "local at = bot:position() print(at.map, at.x, at.y)";

/// The bot is at 100, 200 on map 4, where two portals lie in the wall of the south row. Map 5 has a north and a south
/// half with a wall between them, and a portal to each. Only the south half has one to map 6.
fn travelling(goal: &str) -> (Workspace, Scene) {
    let workspace = Workspace::new();
    workspace.write("maps/4.txt", "3,3,3\n3,3,3\n0,0,0\n");
    workspace.write("maps/5.txt", "3,3,3\n0,0,0\n3,3,3\n");
    workspace.write("maps/6.txt", "3,3,3\n");
    workspace.write("db/Taiwan/mapids.sql", "4,99,101,200,202\n5,10,12,20,22\n6,30,32,40,40\n7,0,0,0,0\n");
    let portals =
        ["'100', '202', '4', '10', '20', '5'", "'99', '202', '4', '10', '22', '5'", "'12', '22', '5', '30', '40', '6'"];
    let rows = portals.map(|row| format!("INSERT INTO `dungeon` VALUES ({row}, '4', 'a, 1');\r\n"));
    workspace.write("db/Taiwan/dungeon.sql", &rows.concat());
    let script = format!("try(bot.walk_to, bot, {goal}) {WHERE}");
    let scene = in_the_village(&path_setting("maps", &workspace, "maps"), &script);
    (workspace, scene)
}

/// The tiles that the bot steps onto in the next seconds.
fn steps(scene: &mut Scene, seconds: f64) -> Vec<[i64; 2]> {
    let sent = scene.wait(seconds).sent();
    let moves = sent.iter().filter(|it| it["name"] == "C_MOVECHAR");
    let fields = moves.map(|it| ["x", "y", "heading"].map(|field| it["fields"][field].as_i64().unwrap()));
    let offset = |heading: i64| bot_core::Direction::ALL[heading as usize ^ 0x49].1.offset();
    fields.map(|[x, y, heading]| [x + i64::from(offset(heading).0), y + i64::from(offset(heading).1)]).collect()
}

#[test]
fn a_walk_to_another_map_takes_the_portals_from_which_it_can_go_on() {
    let (_workspace, mut scene) = travelling("{map = 6, x = 32, y = 40}");
    assert_eq!(steps(&mut scene, 1.0).last(), Some(&[99, 202]));
    assert_eq!(steps(place(&mut scene, 5, 10, 22), 2.0), [[11, 22], [12, 22]]);
    assert_eq!(steps(place(&mut scene, 6, 30, 40), 3.0), [[31, 40], [32, 40]]);
    assert_eq!(scene.printed(), ["ok", "6\t32\t40"]);
}

#[test]
fn a_portal_that_does_nothing_is_given_up_for_another() {
    let (_workspace, mut scene) = travelling("{map = 5}");
    let first = *steps(&mut scene, 1.0).last().unwrap();
    let second = *steps(&mut scene, 8.0).last().unwrap();
    assert!(first != second && first[1] == 202 && second[1] == 202, "{first:?} {second:?}");
    let printed = scene.wait(8.0).printed();
    assert_eq!(printed[0], format!("blocked: cannot walk to map 5: the portal at {}, 202 of map 4 is shut", second[0]));
}

#[test]
fn a_portal_in_a_wall_can_be_the_goal_and_the_position_is_never_of_two_maps() {
    let (_workspace, mut scene) = travelling(&format!("{{100, 202}}, after(0.9, function() {WHERE} end)"));
    assert_eq!(steps(&mut scene, 0.8).last(), Some(&[100, 202]));
    scene.send("S_MAPID", json!({"map_id": 5})).wait(0.2);
    scene.send("S_CHARPACK", json!({"object_id": OWN_ID, "x": 10, "y": 20}));
    assert_eq!(scene.printed(), ["4\t100\t202", "ok", "5\t10\t20"]);
}

#[test]
fn a_map_that_no_portals_lead_to_is_refused_without_a_step() {
    for (goal, reason) in [
        ("{map = 7}", "map 7: no portals lead there"),
        ("{map = 5, x = 11, y = 21}", "map 5: no portals lead to where 11, 21 can be reached"),
    ] {
        let (_workspace, mut scene) = travelling(goal);
        assert_eq!(steps(&mut scene, 2.0), [[0; 2]; 0]);
        assert_eq!(scene.printed()[0], format!("blocked: cannot walk to {reason}"));
    }
}

#[test]
fn no_game_meets_a_goal_of_another_map_on_this_one() {
    let workspace = Workspace::new();
    let script =
        "return function(bot) bot:join() local at = bot:position() at.map = 999 at.cell = nil bot:walk_to(at) end";
    workspace.write("far.lua", script);
    for (game, reason) in [
        ("lineage", "no portals are known"),
        ("mir2", "cannot walk to map 999"),
        ("dofus", "no known exits lead"),
        ("minecraft", "Minecraft has no `map`"),
    ] {
        workspace.run(&format!("test far.lua --protocol {game}")).expect_error(1, reason);
    }
}

#[test]
fn a_table_without_portals_is_named() {
    let (workspace, _) = travelling("{map = 4}");
    workspace.write("empty.csv", "x,y\n");
    let flags = "--game maps=maps --game portal_table=empty.csv";
    workspace.run(&format!("demo --protocol lineage {flags}")).expect_error(2, "empty.csv lists no portals");
}

#[test]
fn a_walk_to_an_npc_ends_beside_it_and_one_to_an_item_on_it() {
    let script = "for _, kind in ipairs{'npc', 'item'} do
        bot:walk_to(bot:nearest{kind = kind}) print(bot:nearest{kind = kind}.distance) end";
    assert_eq!(in_the_village("", script).wait(9.0).printed(), ["1.0", "0.0"]);
}

const FERRYMAN: u32 = 30;

/// A ferryman stands at 104, 200 of map 4, four steps from the bot, and there are no portals.
fn by_teleporter(actions: &str, settings: &str, script: &str) -> (Workspace, Scene) {
    let workspace = Workspace::new();
    workspace.write("maps/4.txt", "3,3,3,3,3\n");
    workspace.write("maps/5.txt", "3,3,3\n");
    workspace.write("db/Taiwan/mapids.sql", "4,100,104,200,200\n5,10,12,20,20\n");
    write_table(&workspace, "npc", "npcid, name, nameid, impl, gfxid", &["7, 'Ferryman', '$70', 'L1Teleporter', 9"]);
    write_table(&workspace, "spawnlist_npc", "npc_templateid, count, locx, locy, mapid", &["7, 1, 104, 200, 4"]);
    workspace.write("data/xml/NpcActions/Teleporter.xml", &format!("\u{feff}<NpcActionList>{actions}</NpcActionList>"));
    let mut scene = playing(&(path_setting("maps", &workspace, "maps") + settings), 3, script);
    scene.send_all(&[
        ("S_OWNCHARSTATUS", json!({"object_id": OWN_ID, "hp": 9, "max_hp": 9, "level": 5})),
        ("S_INVLIST", json!({"items": [{"item_id": 1, "name": "$4 (100)", "count": 100}]})),
        ("S_CHARPACK", json!({"object_id": FERRYMAN + 1, "name": "$71", "gfx": 9, "x": 102, "y": 201})),
        ("S_CHARPACK", json!({"object_id": FERRYMAN, "name": "$70", "gfx": 9, "x": 104, "y": 200})),
    ]);
    (workspace, scene)
}

fn ferry(conditions: &str, price: u32) -> String {
    format!(r#"<Action Name="go" NpcId="6, 7" {conditions}><Teleport X="10" Y="20" Map="5" Price="{price}"/></Action>"#)
}

const CROSS: &str = "bot:join() bot:sleep(0.1)
    local ok, it = pcall(bot.walk_to, bot, {map = 5, x = 11, y = 20}) print(ok or it.message) bot:sleep(99)";

fn choices(scene: &mut Scene) -> Vec<serde_json::Value> {
    scene.sent().iter().filter(|it| it["name"] == "C_NPCACTION").map(|it| it["fields"].clone()).collect()
}

#[test]
fn a_walk_goes_up_to_a_teleporter_and_on_from_where_it_leads() {
    for (price, settings) in [(0, ""), (60, "teleport_gold = 60")] {
        let (_workspace, mut scene) = by_teleporter(&ferry("", price), settings, &format!("bot:track() {CROSS}"));
        assert_eq!(steps(&mut scene, 1.2), [[101, 200], [102, 200]]);
        let asked = choices(scene.wait(1.0));
        assert_eq!((asked.len(), &asked[0]["object_id"], &asked[0]["action"]), (1, &json!(FERRYMAN), &json!("go")));
        assert_eq!(steps(place(&mut scene, 5, 10, 20), 2.0), [[11, 20]]);
        assert_eq!(scene.printed(), ["true"]);
    }
}

#[test]
fn a_teleporter_that_the_bot_may_not_use_is_named_and_never_asked() {
    let ferryman = "cannot walk to map 5: the teleporter Ferryman at 104, 200 of map 4";
    for (actions, settings, track, why) in [
        (ferry("", 1), "", true, "brings the fares to 1 adena, and `teleport_gold` is 0"),
        (ferry("", 101), "teleport_gold = 500", true, "brings the fares to 101 adena, and the bot has 100"),
        (ferry(r#"LevelMin="6""#, 0), "", true, "does not take characters of level 5"),
        // The server would take the first of the two, and charge for it.
        (ferry("", 9) + &ferry("", 0), "", true, "brings the fares to 9 adena, and `teleport_gold` is 0"),
        (ferry("", 0), "", false, "can be found only by a bot that tracks the world; call bot:track()"),
    ] {
        let script = format!("{} {CROSS}", if track { "bot:track()" } else { "" });
        let (_workspace, mut scene) = by_teleporter(&actions, settings, &script);
        assert!(choices(scene.wait(3.0)).is_empty());
        assert_eq!(scene.printed(), [format!("{ferryman} {why}")]);
    }
}

#[test]
fn a_teleport_that_belongs_to_a_quest_is_no_way() {
    let with_a_step = ferry("", 0).replace("</Action>", r#"<SetQuest Id="Level50" Step="5"/></Action>"#);
    for actions in [ferry(r#"QuestId="Level50""#, 0), ferry(r#"Class="P""#, 0), with_a_step] {
        let (_workspace, mut scene) = by_teleporter(&actions, "", &format!("bot:track() {CROSS}"));
        assert!(scene.wait(1.0).printed()[0].contains("no portals are known"), "{actions}");
    }
}

#[test]
fn a_teleporter_that_is_gone_or_does_nothing_is_given_up() {
    for is_gone in [false, true] {
        let (_workspace, mut scene) = by_teleporter(&ferry("", 0), "", &format!("bot:track() {CROSS}"));
        if is_gone {
            scene.send("S_REMOVE_OBJECT", json!({"object_id": FERRYMAN}));
        }
        assert_eq!(choices(scene.wait(8.0)).len(), usize::from(!is_gone));
        assert_eq!(scene.printed(), ["cannot walk to map 5: the teleporter Ferryman at 104, 200 of map 4 is shut"]);
    }
}

#[test]
fn a_damaged_file_of_actions_is_named() {
    let (workspace, _) = by_teleporter("", "", "");
    for (text, error) in [
        (format!("<NpcActionList>\n{}", ferry("", 0)), "Teleporter.xml:2: the file ends in the middle of an element"),
        (format!("<a>\n\n{}</a>", ferry(r#"Level="high""#, 0)), "Teleporter.xml:3: `Level` is not a whole number"),
    ] {
        workspace.write("data/xml/NpcActions/Teleporter.xml", &text);
        workspace.run("demo --protocol lineage --game maps=maps").expect_error(2, error);
    }
}

#[test]
fn without_a_table_a_portal_is_remembered_until_it_fails() {
    let script = "bot:walk_to{100, 202} bot:sleep(3)
        try(bot.walk_to, bot, {map = 5}) bot:sleep(3)
        try(bot.walk_to, bot, {map = 5}) try(bot.walk_to, bot, {map = 5})";
    let mut scene = in_the_village("", script);
    assert_eq!(steps(&mut scene, 0.8).last(), Some(&[100, 202]));
    // It comes back while it stands still, as by a scroll.
    place(place(&mut scene, 5, 10, 20).wait(2.0), 4, 100, 204);
    assert_eq!(steps(&mut scene, 2.0), [[100, 203], [100, 202]]);
    place(place(&mut scene, 5, 10, 20).wait(2.0), 4, 100, 204);
    let printed = scene.wait(9.0).printed();
    assert_eq!(printed[..2], ["ok", "blocked: cannot walk to map 5: the portal at 100, 202 of map 4 is shut"]);
    assert!(printed[2].contains("no portals are known"), "{printed:?}");
}

#[cfg(unix)]
#[test]
fn a_map_that_is_slow_to_read_holds_up_nothing_else() {
    let workspace = Workspace::new();
    workspace.write("db/Taiwan/mapids.sql", "2005,32691,32692,32864,32864\n").write("maps/0.txt", "");
    // Reading a named pipe lasts until the test writes to it.
    let map = workspace.path("maps/2005.txt");
    assert!(std::process::Command::new("mkfifo").arg(&map).status().unwrap().success());
    let script = "return function(bot)
        bot:join()
        bot:every(0.3, function() bot:notify('tick') end)
        bot:walk_to{32692, 32864}
        bot:notify('arrived')
    end";
    workspace.write("walk.lua", script);
    let (_server, address) = workspace.serve("--protocol lineage");
    let mut run =
        workspace.start(&format!("run walk.lua --protocol lineage --target {address} --game maps=maps -d 30s"));
    let (ticked, tick) = std::sync::mpsc::channel();
    let writer = std::thread::spawn(move || {
        let has_ticked = tick.recv_timeout(std::time::Duration::from_secs(20)).is_ok();
        std::fs::write(map, "3,3\n").unwrap();
        has_ticked
    });
    run.line_with("tick");
    let _ = ticked.send(());
    assert!(writer.join().unwrap(), "the bot stood still until the map was read");
    run.line_with("arrived");
}
