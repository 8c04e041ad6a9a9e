//! A message that inherits from another counts as its parent only where it means the same.

use serde_json::json;

use super::VERSIONS;
use super::playing::ACTOR;
use super::world::in_village;

const REPORT: &str = "bot:sleep(1)
    local own = bot:self()
    print(own.gold, own.level, #bot:inventory())";

#[test]
fn a_bank_and_other_players_figures_are_not_the_bots() {
    for protocol in VERSIONS {
        let mut scene = in_village(protocol, REPORT);
        scene.send("CharacterLevelUpMessage", json!({"newLevel": 2}));
        scene.send("CharacterLevelUpInformationMessage", json!({"newLevel": 50, "name": "Ann", "id": 9}));
        scene.send("StorageInventoryContentMessage", json!({"kamas": 900}));
        if protocol == "dofus@2.68" {
            scene.send("WatchInventoryContentMessage", json!({"kamas": 700}));
        }
        assert_eq!(scene.wait(1.0).printed(), ["25\t2\t1"], "{protocol}");
    }
}

#[test]
fn an_inventory_with_presets_is_the_bots_own() {
    let mut scene = in_village("dofus@2.10", REPORT);
    scene.send("InventoryContentAndPresetMessage", json!({"kamas": 70}));
    assert_eq!(scene.wait(1.0).printed(), ["70\t0\t0"]);
}

#[test]
fn a_special_map_is_a_map_and_the_end_of_a_rest_gives_the_life() {
    let script = "bot:sleep(1) print(bot:position().map, bot:position().cell, bot:self().health == 40)";
    for protocol in VERSIONS {
        let mut scene = in_village(protocol, script);
        let disposition = json!({"_type": "EntityDispositionInformations", "cellId": 20});
        let own = json!({"_type": "GameRolePlayActorInformations", "contextualId": ACTOR, "disposition": disposition});
        scene.send("CurrentMapMessage", json!({"mapId": 8}));
        scene.send("MapComplementaryInformationsWithCoordsMessage", json!({"mapId": 8, "actors": [own]}));
        scene.send("LifePointsRegenEndMessage", json!({"lifePoints": 40, "maxLifePoints": 55}));
        assert_eq!(scene.wait(1.0).printed(), ["8\t20\ttrue"], "{protocol}");
    }
}

#[test]
fn several_actors_leave_by_one_message() {
    for protocol in VERSIONS {
        let mut scene = in_village(protocol, "print(#bot:entities()) bot:sleep(1) print(#bot:entities())");
        scene.send("GameContextRemoveMultipleElementsMessage", json!({"id": [-1], "elementsIds": [-1]}));
        assert_eq!(scene.wait(1.0).printed(), ["1", "0"], "{protocol}");
    }
}
