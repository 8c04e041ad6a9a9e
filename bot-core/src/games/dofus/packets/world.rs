//! The packets that describe the map's actors and items, the character's figures and its inventory.

use bot_packets::bind::{List, Whole};

bot_packets::packets! {
    // Actors

    record Actor [keep("accountId", "npcId", "staticInfos")] {
        id: Whole = "contextualId",
        disposition: Disposition,
        name: Option<&str>,
        npc: Option<i64> = "npcId",
        monsters: Option<MonsterGroup> = "staticInfos",
        human: Option<Human> = "humanoidInfo",
    }
    record Disposition { cell: i64 = "cellId" }
    record MonsterGroup { leader: Monster = "mainCreatureLightInfos" }
    record Monster { kind: i64 = "creatureGenericId" | "genericId" }
    record Human {}

    // The descendants of these only add an animation.
    server ActorShown = "GameRolePlayShowActorMessage" [descendants] { actor: Actor = "informations" }
    server ActorsShown = "GameRolePlayShowMultipleActorsMessage" [versions("2.68")] {
        actors: List<Actor> = "informationsList",
    }
    server ActorRemoved = "GameContextRemoveElementMessage" [descendants] { id: Whole }
    server ActorsRemoved = "GameContextRemoveMultipleElementsMessage" [descendants] {
        ids: List<Whole> = "elementsIds" | "id",
    }
    server ContextDestroyed = "GameContextDestroyMessage" {}

    // Items on the ground

    server Dropped = "ObjectGroundAddedMessage" { cell: i64 = "cellId", kind: i64 = "objectGID" }
    server SeveralDropped = "ObjectGroundListAddedMessage" { cells: List<i64>, kinds: List<i64> = "referenceIds" }
    server Taken = "ObjectGroundRemovedMessage" { cell: i64 }
    server SeveralTaken = "ObjectGroundRemovedMultipleMessage" { cells: List<i64> }

    // The character's figures

    server StatsListed = "CharacterStatsListMessage" { stats: Stats }
    record Stats [keep("experience", "experienceNextLevelFloor"), keep_optional("energyPoints")] {
        kamas: i64,
        experience: Whole,
        life: Option<f64> = "lifePoints" [versions("2.10")],
        max_life: Option<f64> = "maxLifePoints" [versions("2.10")],
        characteristics: Option<List<Characteristic>> [versions("2.68")],
    }
    /// It has either a total or the parts of one.
    record Characteristic {
        id: i64 = "characteristicId",
        total: Option<f64>,
        base: Option<f64>,
        additional: Option<f64>,
        equipment: Option<f64> = "objectsAndMountBonus",
        alignment: Option<f64> = "alignGiftBonus",
        context: Option<f64> = "contextModif",
    }
    /// Its descendant gives the life at the end of a rest.
    server LifeChanged = "UpdateLifePointsMessage" [descendants] {
        life: f64 = "lifePoints",
        max_life: f64 = "maxLifePoints",
    }
    server RegenerationBegan = "LifePointsRegenBeginMessage" { rate: i64 = "regenRate" }
    server RegenerationEnded = "LifePointsRegenEndMessage" {}
    server Weighed = "InventoryWeightMessage" { load: f64 = "inventoryWeight" | "weight", most: f64 = "weightMax" }
    /// Its descendant is about another player.
    server LevelGained = "CharacterLevelUpMessage" { level: i64 = "newLevel" }
    server KamasChanged = "KamasUpdateMessage" { kamas: i64 = "kamasTotal" }

    // Items

    record Carried [keep("objectGID", "effects", "position")] {
        id: i64 = "objectUID",
        kind: i64 = "objectGID",
        count: i64 = "quantity",
    }
    record Ware [keep("objectGID", "effects")] { kind: i64 = "objectGID", price: i64 = "objectPrice" }
    record Bag { items: List<Carried> = "objects", kamas: i64 }
    record Stack { id: i64 = "objectUID", count: i64 = "quantity" }

    /// Of its descendants, only the next is the bot's own bag. The others are a bank and another player's inventory.
    server Inventory = "InventoryContentMessage" { bag: Bag = ".." }
    server InventoryWithPresets = "InventoryContentAndPresetMessage" [versions("2.10")] { bag: Bag = ".." }
    server ItemGiven = "ObjectAddedMessage" & "ObjectModifiedMessage" { item: Carried = "object" }
    server ItemsGiven = "ObjectsAddedMessage" { items: List<Carried> = "object" }
    server ItemMoved = "ObjectMovementMessage" { id: i64 = "objectUID", position: i64 }
    server CountChanged = "ObjectQuantityMessage" { stack: Stack = ".." }
    server CountsChanged = "ObjectsQuantityMessage" { stacks: List<Stack> = "objectsUIDAndQty" }
    server ItemDeleted = "ObjectDeletedMessage" { id: i64 = "objectUID" }
    server ItemsDeleted = "ObjectsDeletedMessage" { ids: List<i64> = "objectUID" }
}
