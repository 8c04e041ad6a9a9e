//! Portals, and walks to other maps.

use serde_json::json;

use super::session::place;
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
    scene.send("S_CHARPACK", json!({"object_id": super::session::OWN_ID, "x": 10, "y": 20}));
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
