//! `scripts/route.lua`

use serde_json::{Value as Json, json};

use super::VERSIONS;
use super::client_files::{client, utf};
use super::elements::show_wheat;
use super::fights::Recorded;
use super::playing::{ACTOR, asked_keys, grant, place, playing_with};
use crate::support::program::Workspace;
use crate::support::scene::Scene;

const MAPS: &str = "[7]\ncoordinates = [0, 0]\nexits = { 8 = [307] }\n[8]\ncoordinates = [1, 0]\nexits = { 7 = [294] }";
const LARVA: i64 = 31;
const TOFU: i64 = 98;

/// A bot on cell 300 of map 7, whose route begins in a second. `vars` is the inside of a Lua table.
fn routing(protocol: &str, vars: &str) -> Scene {
    let workspace = Workspace::new();
    let maps = workspace.write("maps.toml", MAPS).path("maps.toml");
    let script =
        format!("for name, value in pairs{{{vars}}} do bot.vars[name] = value end bot:sleep(1) require('route')(bot)");
    playing_with(protocol, &format!("ping_every = 0\nmaps = '{}'", maps.display()), &script)
}

fn show(scene: &mut Scene, kind: &str, id: i64, cell: u16, mut fields: Json) {
    fields["_type"] = json!(format!("GameRolePlay{kind}Informations"));
    fields["contextualId"] = json!(id);
    fields["disposition"] = json!({"_type": "EntityDispositionInformations", "cellId": cell});
    scene.send("GameRolePlayShowActorMessage", json!({"informations": fields}));
}

/// Every monster is of level 10.
fn show_group(scene: &mut Scene, cell: u16, monsters: &[i64]) {
    let members: Vec<_> =
        monsters.iter().map(|id| json!({"creatureGenericId": id, "genericId": id, "grade": 1, "level": 10})).collect();
    let infos = json!({
        "_type": "GroupMonsterStaticInformations", "mainCreatureLightInfos": members[0], "underlings": members[1..],
    });
    show(scene, "GroupMonster", -i64::from(cell), cell, json!({"staticInfos": infos}));
}

fn asked_cell(scene: &mut Scene) -> i64 {
    asked_keys(scene).as_array().unwrap().last().unwrap().as_i64().unwrap() & 0xfff
}

fn assert_fails(scene: &Scene, reason: &str) {
    assert!(scene.failure().contains(reason), "{}\n{:#?}", scene.failure(), scene.printed());
}

#[test]
fn a_mistake_in_the_settings_is_named() {
    for (vars, reason) in [
        ("route = {{map = 7}, {map = 'left'}}", "`route[2].map` must be an id or \"x,y\""),
        ("route = {{fight = true}}", "`route[1].map` must be given"),
        ("route = {map = 7}", "`route` must be a list"),
        ("route = {{map = 7, gather = true}}", "`resources` must be given"),
        ("groups = {max = 3}", "no setting `groups.max`"),
        ("rest_below = 50", "`rest_below` must be a share from 0 to 1"),
    ] {
        assert_fails(routing("dofus", vars).wait(1.1), reason);
    }
}

#[test]
fn it_attacks_the_nearest_group_that_the_filters_allow() {
    for (filter, cell) in [
        ("", 302),
        ("max_size = 1", 297),
        ("min_size = 3", 412),
        ("max_level = 19", 297),
        ("min_level = 21", 412),
        ("avoid = {98}", 297),
        ("need = {'monster 31'}", 297),
    ] {
        let mut scene = routing("dofus@2.68", &format!("groups = {{{filter}}}"));
        show_group(&mut scene, 302, &[TOFU, TOFU]);
        show_group(&mut scene, 412, &[LARVA, LARVA, TOFU]);
        show_group(&mut scene, 297, &[LARVA]);
        assert_eq!(asked_cell(scene.wait(1.1)), cell, "{filter}");
    }
}

#[test]
fn it_counts_a_win_and_not_a_defeat() {
    let script = "bot.vars.fights = 1 bot:sleep(1) require('route')(bot)";
    for (name, own, has_won) in [("v210-alone", 31, true), ("v268-alone", 17, true), ("v268-refusals", 18, false)] {
        let mut recorded = Recorded::new(name, own, "", script);
        show_group(&mut recorded.scene, 301, &[LARVA]);
        let walk = json!({"keyMovements": [300, 301], "actorId": own});
        recorded.scene.wait(1.1).send("GameMapMovementMessage", walk).wait(0.6);
        let scene = recorded.finish().wait(1.0);
        let log = scene.printed().join("\n");
        assert!(log.contains(if has_won { "won in round" } else { "lost in round" }), "{name}: {log}");
        // One win is all that was asked for, so only the loser goes on to rest or to look for a group.
        assert_eq!(log.lines().count() == 2, has_won, "{name}: {log}");
    }
}

#[test]
fn it_fails_with_the_filter_that_leaves_it_nothing() {
    for protocol in VERSIONS {
        let mut scene = routing(protocol, "groups = {max_size = 1}, patience = 10");
        show_group(&mut scene, 302, &[TOFU, TOFU]);
        assert_eq!(scene.wait(10.0).failure(), "");
        assert_fails(scene.wait(6.0), "`groups.max_size` rules out the group on map 7");
    }
}

#[test]
fn a_filter_on_levels_is_not_ignored_where_the_server_sends_none() {
    let mut scene = routing("dofus@2.10", "groups = {max_level = 50}");
    show_group(&mut scene, 302, &[TOFU]);
    assert_fails(scene.wait(1.1), "a filter on levels needs `data`");
}

/// A Monsters.d2o in which a tofu has one grade, of this level.
fn tofu_table(level: i32) -> Vec<u8> {
    const VECTOR: i32 = -99;
    const INT: i32 = -1;
    let ints = |numbers: &[i32]| -> Vec<u8> { numbers.iter().flat_map(|number| number.to_be_bytes()).collect() };
    let class = |id, name, field| [ints(&[id]), utf(name), utf(""), ints(&[1]), utf(field)].concat();
    let tofu = ints(&[1, 1, 2, level]);
    let header = [b"D2O".to_vec(), ints(&[7 + tofu.len() as i32])].concat();
    let index = ints(&[8, TOFU as i32, 7]);
    let monster = [class(1, "Monster", "grades"), ints(&[VECTOR]), utf("Vector"), ints(&[2])].concat();
    let grade = [class(2, "Grade", "level"), ints(&[INT])].concat();
    [header, tofu, index, ints(&[2]), monster, grade].concat()
}

#[test]
fn a_filter_on_levels_takes_them_from_the_clients_data_where_the_server_sends_none() {
    let workspace = Workspace::new();
    let data = client(&workspace);
    std::fs::write(data.join("common/Monsters.d2o"), tofu_table(30)).unwrap();
    let settings = format!("ping_every = 0\ndata = '{}'", data.display());
    let script = "bot.vars.groups = {max_level = 50} bot:sleep(1) require('route')(bot)";
    let mut scene = playing_with("dofus@2.10", &settings, script);
    show_group(&mut scene, 302, &[TOFU, TOFU]);
    show_group(&mut scene, 412, &[TOFU]);
    assert_eq!(scene.wait(1.1).failure(), "");
    assert_eq!(asked_cell(&mut scene), 412);
}

#[test]
fn it_goes_to_the_next_map_when_there_is_nothing_to_do() {
    for protocol in VERSIONS {
        let mut scene = routing(protocol, "route = {{map = 7, fight = true}, {map = '1, 0', fight = true}}");
        assert_eq!(asked_cell(scene.wait(1.5)), 307);
        assert!(grant(&mut scene, json!([300, 307])).wait(3.0).sent_names().ends_with("ChangeMapMessage"));
        // After a lap with no work it pauses, and then starts again.
        assert_eq!(place(&mut scene, 8, 294).wait(2.0).sent_names(), "");
        scene.wait(2.0);
        assert!(scene.printed().last().unwrap().ends_with("going to map 7"));
    }
}

#[test]
fn it_fails_when_a_map_is_out_of_reach() {
    assert_fails(routing("dofus", "route = {{map = 9}}").wait(15.0), "it cannot reach map 9: no known exits lead");
}

#[test]
fn it_rests_before_it_attacks() {
    let life = |points| json!({"lifePoints": points, "maxLifePoints": 100});
    let mut scene = routing("dofus", "");
    show_group(&mut scene, 302, &[TOFU]);
    for points in [49, 70, 89] {
        assert_eq!(scene.send("UpdateLifePointsMessage", life(points)).wait(5.0).sent_names(), "");
    }
    assert_eq!(asked_cell(scene.send("UpdateLifePointsMessage", life(90)).wait(1.5)), 302);
}

fn carrying(bank: &str, wheat: u32) -> Scene {
    let mut scene = routing("dofus@2.68", &format!("bank = {{map = 7, npc = 7, reply = 23, at_items = 10, {bank}}}"));
    let objects = json!([
        {"objectGID": 468, "objectUID": 5, "quantity": 20, "position": 63},
        {"objectGID": 289, "objectUID": 6, "quantity": wheat, "position": 63},
    ]);
    scene.send("InventoryContentMessage", json!({"objects": objects}));
    scene
}

#[test]
fn it_banks_what_it_does_not_keep_once_it_is_full() {
    let at_the_bank = |wheat| {
        let mut scene = carrying("keep = {468}", wheat);
        show(&mut scene, "Npc", -1, 301, json!({"npcId": 7}));
        scene.wait(1.1);
        scene
    };
    assert_eq!(at_the_bank(9).sent_names(), "");

    let mut scene = at_the_bank(10);
    assert_eq!(scene.sent_names(), "NpcGenericActionRequestMessage");
    scene.send("NpcDialogCreationMessage", json!({"npcId": -1}));
    scene.send("NpcDialogQuestionMessage", json!({"messageId": 10, "visibleReplies": [20, 23]})).wait(0.5);
    assert_eq!(scene.sent()[0]["fields"]["replyId"], 23);
    scene.send("LeaveDialogMessage", json!({"dialogType": 1})).send("ExchangeStartedWithStorageMessage", json!({}));
    scene.send("StorageInventoryContentMessage", json!({})).wait(0.5);
    assert_eq!(scene.sent()[0]["fields"], json!({"objectUID": 6, "quantity": 10}));
    scene.send("ObjectDeletedMessage", json!({"objectUID": 6}));
    let stored = json!({"objectGID": 289, "objectUID": 9, "quantity": 10});
    scene.send("StorageObjectUpdateMessage", json!({"object": stored})).wait(1.0);
    assert!(scene.printed().iter().any(|line| line.ends_with("stored 10 items")));
}

#[test]
fn it_fails_when_it_is_full_and_finds_no_banker() {
    assert_fails(carrying("", 1).wait(10.0), "it is full and cannot use the bank: map 7 has no NPC `7`");
}

#[test]
fn it_gathers_before_it_fights_and_drops_what_it_does_not_want() {
    let vars = "route = {{map = 7, gather = true, fight = true}}, resources = {38}, drop = {289}";
    let mut scene = routing("dofus@2.68", vars);
    show_group(&mut scene, 302, &[TOFU]);
    assert_eq!(show_wheat(&mut scene, 1, 314).wait(1.1).sent_names(), "InteractiveUseRequestMessage");
    scene.send("InteractiveUsedMessage", json!({"entityId": ACTOR, "elemId": 1}));
    let spent = json!({"elementId": 1, "elementCellId": 314, "elementState": 1});
    scene.send("StatedElementUpdatedMessage", json!({"statedElement": spent}));
    let wheat = json!({"objectGID": 289, "objectUID": 6, "quantity": 3, "position": 63});
    let request = scene.send("ObjectAddedMessage", json!({"object": wheat})).wait(0.3).sent().remove(0);
    assert_eq!(request["name"], "ObjectDeleteMessage");
    assert_eq!(request["fields"], json!({"objectUID": 6, "quantity": 3}));
    assert_eq!(asked_cell(scene.send("ObjectDeletedMessage", json!({"objectUID": 6})).wait(0.3)), 302);
}
