//! `scripts/hunt.lua`

use serde_json::{Value as Json, json};

use super::session::{OWN_ID, place, playing};
use super::world::SHOP;
use crate::support::program::{self, Workspace};
use crate::support::scene::Scene;

/// Beside a shop, with 1,000 adena and no potions. It has just asked for the wares.
fn shopping() -> Scene {
    let mut scene = playing("", 3, "bot:join() bot:sleep(0.1) require('hunt')(bot)");
    scene.send("S_CHARPACK", json!({"object_id": SHOP, "name": "$1420", "x": 100, "y": 199}));
    scene.send("S_INVLIST", json!({"items": [{"item_id": 1, "name": "$4 (1000)", "count": 1000}]}));
    let sent = scene.wait(1.0).sent_names();
    assert!(sent.ends_with("C_NPCACTION"), "{sent} {:?} {}", scene.printed(), scene.failure());
    scene
}

fn wares(price: u32) -> Json {
    json!({"object_id": SHOP, "items": [{"index": 6, "name": "Potion", "icon": 80, "price": price}]})
}

#[test]
fn it_spends_a_quarter_of_its_gold_at_most() {
    assert!(shopping().send("S_SHOWSHOPBUYLIST", wares(83)).wait(1.0).sent_names().contains("C_RESULT"));
    assert!(!shopping().send("S_SHOWSHOPBUYLIST", wares(84)).wait(1.0).sent_names().contains("C_RESULT"));
}

#[test]
fn a_purchase_that_it_cannot_find_in_its_bag_is_not_repeated() {
    let mut scene = shopping();
    scene.send("S_SHOWSHOPBUYLIST", wares(10));
    scene.send("S_ADDITEM", json!({"item_id": 2, "name": "$26 (3)", "count": 3, "icon": 80}));
    assert!(scene.failure().contains("what it bought is not named `potion` in its bag"), "{}", scene.failure());
}

#[test]
fn it_fails_when_it_only_dies() {
    let mut scene = shopping();
    for _ in 0..3 {
        assert_eq!(scene.failure(), "");
        scene.send("S_DOACTIONGFX", json!({"object_id": OWN_ID, "action": 8})).wait(3.0);
        place(&mut scene, 4, 100, 200).wait(3.0);
    }
    assert!(scene.failure().contains("it has died 3 times without a kill"), "{}", scene.failure());
}

#[test]
fn it_fails_when_it_finds_nothing_to_kill_in_either_game() {
    for game in ["lineage", "mir2"] {
        let flags = "--set monster=dragon --duration 10m";
        let hunt = program::script("hunt.lua");
        Workspace::new()
            .run(&format!("test {hunt} --protocol {game} {flags}"))
            .expect_error(1, "no such monster is within its radius");
    }
}

#[test]
fn the_hunt_script_kills_loots_drinks_and_buys() {
    let workspace = Workspace::new();
    let (_server, address) = workspace.serve("--protocol lineage");
    let hunt = program::script("hunt.lua");
    let flags = "--bots 2 --set kills=3 --once --duration 90s --summary s.json";
    workspace.run(&format!("run {hunt} --protocol lineage --target {address} {flags}")).expect(0);
    let counters = &workspace.json("s.json")["counters"];
    for (counter, least) in [("kills", 6), ("loot", 6), ("potions", 2), ("purchases", 2)] {
        assert!(counters[counter].as_u64() >= Some(least), "{counters}");
    }
}

#[test]
fn a_hurt_hunter_asks_its_healer_and_does_not_go_back_to_one_who_does_not_help() {
    let script = "bot.vars.healer = { npc = 'Ann', x = 100, y = 199 } bot.vars.radius = 0 bot.vars.keep = 0
        bot:join() bot:sleep(0.1) require('hunt')(bot)";
    let mut scene = playing("", 3, script);
    scene.send("S_CHARPACK", json!({"object_id": SHOP, "name": "Ann", "x": 100, "y": 199}));
    let mut talks = Vec::new();
    for health_after in [20, 5, 5] {
        scene.send("S_HPUPDATE", json!({"hp": 5, "max_hp": 20}));
        talks.push(scene.wait(1.5).sent_names().contains("C_NPCTALK"));
        scene.send("S_SHOWHTML", json!({"object_id": SHOP}));
        scene.send("S_HPUPDATE", json!({"hp": health_after, "max_hp": 20})).wait(2.0);
    }
    assert_eq!(talks, [true, true, false], "{:?}", scene.printed());
}

#[test]
fn a_wildcard_spares_its_gold_but_not_another_stack_of_that_size() {
    let script = "bot.vars.items = { ['*'] = 'drop' } bot.vars.radius = 0
        bot:join() bot:sleep(0.1) require('hunt')(bot)";
    let mut scene = playing("", 3, script);
    let items = json!([{"item_id": 1, "name": "$4 (5)", "count": 5}, {"item_id": 2, "name": "Meat (5)", "count": 5}]);
    let sent = scene.send("S_INVLIST", json!({"items": items})).wait(20.0).sent();
    let drops = sent.iter().filter(|packet| packet["name"] == "C_DROPITEM");
    let dropped: Vec<_> = drops.map(|packet| &packet["fields"]["item_id"]).collect();
    assert_eq!(dropped, [2]);
}
