//! Elements, zaaps and gear in the cases that the recorded errands do not reach.

use serde_json::{Value as Json, json};

use super::VERSIONS;
use super::client_files::{client, leave, table};
use super::playing::{ACTOR, asked_keys, grant, playing_with};
use super::world::in_village;
use crate::support::program::Workspace;
use crate::support::scene::Scene;

const USE: &str = "InteractiveUseRequestMessage";
const ZAAP: i64 = 16;
const WHEAT: i64 = 38;

fn element(id: i64, kind: i64, skill: i64) -> Json {
    let skills = json!([{"_type": "InteractiveElementSkill", "skillId": skill, "skillInstanceUid": 9}]);
    json!({
        "_type": "InteractiveElement", "elementId": id, "elementTypeId": kind, "enabledSkills": skills,
        "onCurrentMap": true,
    })
}

pub fn show_wheat(scene: &mut Scene, id: i64, cell: u16) -> &mut Scene {
    scene.send("InteractiveElementUpdatedMessage", json!({"interactiveElement": element(id, WHEAT, 45)}));
    let state = json!({"elementId": id, "elementCellId": cell, "elementState": 0});
    scene.send("StatedElementUpdatedMessage", json!({"statedElement": state}))
}

fn carried(kind: i64, id: i64, count: i64) -> Json {
    json!({"objectGID": kind, "objectUID": id, "quantity": count, "position": 63})
}

/// A bot on cell 300 of map 7 with the client's files and one more table, whose script begins in a second.
fn with_table(workspace: &Workspace, protocol: &str, (name, file): (&str, Vec<u8>), script: &str) -> Scene {
    let data = client(workspace);
    std::fs::write(data.join(format!("common/{name}.d2o")), file).unwrap();
    playing_with(protocol, &format!("ping_every = 0\ndata = '{}'", data.display()), &format!("bot:sleep(1) {script}"))
}

#[test]
fn gather_knows_a_resource_by_its_yield_and_passes_over_one_that_is_taken() {
    let skills = table(&["gatheredRessourceItem"], &[(45, &[289])]);
    let mut scene = with_table(
        &Workspace::new(),
        "dofus@2.68",
        ("Skills", skills),
        "print(bot:gather(bot:call('name', 'item', 289), 2))",
    );
    show_wheat(&mut scene, 1, 314);
    show_wheat(&mut scene, 2, 301).wait(1.1);
    assert_eq!(scene.sent()[0]["fields"], json!({"elemId": 1, "skillInstanceUid": 9}));
    assert_eq!(scene.send("InteractiveUseErrorMessage", json!({"elemId": 1})).sent()[0]["fields"]["elemId"], 2);
    scene.send("InteractiveUsedMessage", json!({"entityId": ACTOR, "elemId": 2, "duration": 90}));
    scene.wait(9.0).send("InteractiveUseEndedMessage", json!({"elemId": 2}));
    assert!(scene.printed().is_empty());
    assert_eq!(scene.send("ObjectAddedMessage", json!({"object": carried(289, 6, 3)})).printed(), ["3"]);
}

#[test]
fn a_bot_that_only_walks_goes_up_to_a_zaap_and_tells_when_it_is_ignored() {
    let hints = table(&["gfx", "mapId"], &[(1, &[410, 1001]), (2, &[410, 5000]), (3, &[400, 1002])]);
    let script = "print(select(2, pcall(bot.travel, bot, 5000)).message) bot:travel(1002)";
    let mut scene = with_table(&Workspace::new(), "dofus@2.10", ("Hints", hints), script);
    let disposition = json!({"_type": "EntityDispositionInformations", "cellId": 306});
    let own = json!({"_type": "GameRolePlayActorInformations", "contextualId": ACTOR, "disposition": disposition});
    let map = json!({"mapId": 1001, "actors": [own], "interactiveElements": [element(10010, ZAAP, 114)]});
    scene
        .send("CurrentMapMessage", json!({"mapId": 1001}))
        .send("MapComplementaryInformationsDataMessage", map)
        .wait(1.1);
    // The client's map has the zaap on cell 200.
    let keys = asked_keys(&mut scene);
    let end = keys.as_array().unwrap().last().unwrap().as_i64().unwrap() & 0xfff;
    assert!([172, 185, 186, 199, 201, 213, 214, 228].contains(&end), "{end}");
    assert!(grant(&mut scene, keys).wait(4.0).sent_names().ends_with(USE));
    assert_eq!(scene.wait(5.0).printed(), ["the server did not answer `zaap`"]);
    assert_eq!(leave(&mut scene).1, 1002);
}

#[test]
fn a_bot_that_tracks_nothing_closes_a_bank_or_a_list_of_zaaps() {
    let script = "bot:sleep(1) bot:close_window() bot:close_window() bot:sleep(1) bot:step('e')";
    for (protocol, list) in VERSIONS.into_iter().zip(["ZaapListMessage", "ZaapDestinationsMessage"]) {
        let mut scene = playing_with(protocol, "ping_every = 0", script);
        let closed = scene.send("StorageInventoryContentMessage", json!({})).wait(1.1).sent_names();
        assert_eq!(closed, "LeaveDialogRequestMessage");
        let walked = scene.send(list, json!({})).wait(1.0).sent_names();
        assert_eq!(walked, "LeaveDialogRequestMessage GameMapMovementRequestMessage");
    }
}

#[test]
fn a_stack_that_the_bank_ignores_does_not_keep_the_others_out() {
    let mut scene = in_village("dofus@2.68", "try(bot.deposit, baker) print(bot:deposit(baker))");
    assert_eq!(scene.wait(5.1).printed(), ["denied"]);
    scene.send("InventoryContentMessage", json!({"objects": [carried(468, 5, 2), carried(289, 6, 3)]}));
    let requests = scene.send("StorageInventoryContentMessage", json!({})).wait(5.1).sent();
    assert_eq!(requests[1]["fields"], json!({"objectUID": 6, "quantity": 3}));
    assert!(scene.send("ObjectDeletedMessage", json!({"objectUID": 6})).printed().is_empty());
    assert_eq!(scene.send("StorageObjectUpdateMessage", json!({"object": carried(289, 9, 3)})).printed(), ["3"]);
}

#[test]
fn a_second_ring_goes_on_the_free_finger() {
    let items = table(&["typeId"], &[(70, &[9]), (71, &[33])]);
    let script = "print(select(2, pcall(bot.equip, bot, 'item 71')).message) print(bot:equip(6).raw.position)";
    let workspace = Workspace::new();
    let mut scene = with_table(&workspace, "dofus", ("Items", items), script);
    let mut worn = carried(70, 5, 1);
    worn["position"] = json!(2);
    scene.send("InventoryContentMessage", json!({"objects": [worn, carried(70, 6, 1), carried(71, 7, 1)]}));
    assert_eq!(scene.wait(2.0).sent()[0]["fields"], json!({"objectUID": 6, "position": 4, "quantity": 1}));
    scene.send("ObjectMovementMessage", json!({"objectUID": 6, "position": 4}));
    assert_eq!(scene.printed(), ["`item 71` cannot be worn", "4"]);
}

#[test]
fn a_refused_item_is_reported_in_the_servers_words() {
    let script = "for _ = 1, 2 do print(select(2, pcall(bot.use_item, bot, 'bread')).message) end";
    let mut scene = in_village("dofus@2.68", script);
    scene.send("TextInformationMessage", json!({"msgType": 1, "msgId": 34}));
    scene.send("TextInformationMessage", json!({"parameters": ["<font color=\"#F00\">Not here</font>"]}));
    let refusals = scene.send("CharacterStatsListMessage", json!({})).wait(1.1).printed();
    let reasons = ["the character does not meet the item's conditions", "Not here"];
    assert_eq!(refusals, reasons.map(|reason| format!("the server refuses `use_item`: {reason}")));
}

#[test]
fn regeneration_stops_at_full_life_and_in_a_fight() {
    let script = "for _ = 1, 3 do bot:sleep(10) print(bot:self().health) end";
    let life = |points| json!({"lifePoints": points, "maxLifePoints": 50});
    let mut scene = in_village("dofus@2.10", script);
    scene.send("LifePointsRegenBeginMessage", json!({"regenRate": 30})).send("UpdateLifePointsMessage", life(48));
    scene.wait(10.0).send("UpdateLifePointsMessage", life(10)).wait(10.0);
    scene.send("GameContextCreateMessage", json!({"context": 2})).wait(10.0);
    assert_eq!(scene.printed(), ["50.0", "13.0", "13.0"]);
}
