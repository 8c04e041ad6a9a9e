//! The packets for what a character uses: interactive elements, zaaps, the bank and its gear.

use bot_packets::bind::{List, Whole};

use super::world::Carried;

bot_packets::packets! {
    // Interactive elements

    record Interactive {
        id: i64 = "elementId",
        kind: i64 = "elementTypeId",
        skills: List<Skill> = "enabledSkills",
        /// False for one that only shows from a neighbouring map.
        is_here: Option<bool> = "onCurrentMap" [versions("2.68")],
    }
    record Skill { id: i64 = "skillId", instance: i64 = "skillInstanceUid" }
    record Stated { id: i64 = "elementId", cell: i64 = "elementCellId", state: i64 = "elementState" }

    server ElementChanged = "InteractiveElementUpdatedMessage" { element: Interactive = "interactiveElement" }
    server ElementsChanged = "InteractiveMapUpdateMessage" { elements: List<Interactive> = "interactiveElements" }
    server StateChanged = "StatedElementUpdatedMessage" { state: Stated = "statedElement" }
    server StatesChanged = "StatedMapUpdateMessage" { states: List<Stated> = "statedElements" }

    client AskToUse = "InteractiveUseRequestMessage" { element: i64 = "elemId", instance: i64 = "skillInstanceUid" }
    /// Neither server fills in the skill reliably, so a use is known by its element.
    server UseBegan = "InteractiveUsedMessage" {
        actor: Whole = "entityId",
        element: i64 = "elemId",
        tenths: i64 = "duration",
    }
    server UseEnded = "InteractiveUseEndedMessage" { element: i64 = "elemId" }
    server UseRefused = "InteractiveUseErrorMessage" [versions("2.68")] { element: i64 = "elemId" }

    // Zaaps

    server ZaapsKnown = "KnownZaapListMessage" [versions("2.68")] { maps: List<Whole> = "destinations" }
    /// A zaap's list descends from it.
    server TeleporterOpened = "TeleportDestinationsListMessage" | "TeleportDestinationsMessage" [descendants] {
        maps: Option<List<Whole>> = "mapIds" [versions("2.10")],
        costs: Option<List<i64>> [versions("2.10")],
        destinations: Option<List<Destination>> [versions("2.68")],
    }
    record Destination { map: Whole = "mapId", cost: i64 }
    /// Type 0 is a zaap.
    client AskToTeleport = "TeleportRequestMessage" [zero("teleporterType", "sourceType", "destinationType")] {
        map: i64 = "mapId",
    }

    // The bank

    server BankOpened = "StorageInventoryContentMessage" { items: List<Carried> = "objects" }
    server Stored = "StorageObjectUpdateMessage" { item: Carried = "object" }
    server SeveralStored = "StorageObjectsUpdateMessage" { items: List<Carried> = "objectList" }
    server Unstored = "StorageObjectRemoveMessage" { id: i64 = "objectUID" }
    server SeveralUnstored = "StorageObjectsRemoveMessage" { ids: List<i64> = "objectUIDList" }
    /// A negative count takes out.
    client Store = "ExchangeObjectMoveMessage" { id: i64 = "objectUID", count: i64 = "quantity" }

    // The bag

    client Wear = "ObjectSetPositionMessage" { id: i64 = "objectUID", position: u8, count: i64 = "quantity" }
    client Delete = "ObjectDeleteMessage" { id: i64 = "objectUID", count: i64 = "quantity" }
    client OfferForSale = "ExchangeSellMessage" { id: i64 = "objectToSellId", count: i64 = "quantity" }
    server SaleMade = "ExchangeSellOkMessage" {}
}
