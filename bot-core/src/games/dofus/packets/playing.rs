//! The packets of a bot in the world: staying connected, moving, chat and verbs.

use bot_packets::bind::{Kind, List, Supply, Whole};
use bot_packets::{Arg, ToArg};

use super::using::{Interactive, Stated};
use super::world::{Actor, Ware};

bot_packets::packets! {
    // Staying connected

    client Ping = "BasicPingMessage" { quiet: bool }
    server Pong = "BasicPongMessage" {}
    server SequenceWanted = "SequenceNumberRequestMessage" {}
    client Sequence = "SequenceNumberMessage" { number: i32 }
    server LatencyWanted = "BasicLatencyStatsRequestMessage" {}
    client Latency = "BasicLatencyStatsMessage" {
        milliseconds: i16 = "latency",
        samples: u8 = "sampleCount",
        most_samples: u8 = "max",
    }
    server SystemNotice = "SystemMessageDisplayMessage" {
        hangs_up: bool = "hangUp",
        id: i64 = "msgId",
        parameters: List<&str>,
    }

    // Maps

    server ContextCreated = "GameContextCreateMessage" { context: i64 }
    server MapChanged = "CurrentMapMessage" [descendants] { map: Whole = "mapId" }
    client AskForMap = "MapInformationsRequestMessage" { map: i64 = "mapId" }
    /// Its descendants are the same for a house and other special maps.
    server MapContents = "MapComplementaryInformationsDataMessage" [descendants] {
        map: Whole = "mapId",
        area: i64 = "subAreaId",
        actors: List<Actor>,
        obstacles: List<Obstacle>,
        elements: List<Interactive> = "interactiveElements",
        states: List<Stated> = "statedElements",
    }
    record Obstacle { cell: i64 = "obstacleCellId", state: i64 }
    server ObstaclesChanged = "MapObstacleUpdateMessage" { obstacles: List<Obstacle> }
    client ChangeMap = "ChangeMapMessage" [zero("autopilot")] { map: i64 = "mapId" }

    // Walking

    client AskToMove = "GameMapMovementRequestMessage" { keys: Vec<u16> = "keyMovements", map: i64 = "mapId" }
    server Moved = "GameMapMovementMessage" [descendants] { actor: Whole = "actorId", keys: List<i64> = "keyMovements" }
    server MoveDenied = "GameMapNoMovementMessage" {
        x: Option<i64> = "cellX" [versions("2.68")],
        y: Option<i64> = "cellY" [versions("2.68")],
    }
    client ConfirmMove = "GameMapMovementConfirmMessage" {}
    client CancelMove = "GameMapMovementCancelMessage" { cell: u16 = "cellId" }
    server Teleported = "TeleportOnSameMapMessage" { actor: Whole = "targetId", cell: i64 = "cellId" }
    watched ScriptAsked = "GameMapMovementRequestMessage" [descendants] {}
    watched ScriptConfirmed = "GameMapMovementConfirmMessage" {}
    watched ScriptCancelled = "GameMapMovementCancelMessage" { cell: i64 = "cellId" }

    // Chat

    client Say<'a> = "ChatClientMultiMessage" { text: &'a str = "content", channel: u8 }
    server Spoken = "ChatServerMessage" [descendants] {
        channel: i64,
        text: &str = "content",
        sender: &str = "senderName",
    }
    server Notice = "TextInformationMessage" { kind: i64 = "msgType", id: i64 = "msgId", parameters: List<&str> }
    client SayPrivately<'a> = "ChatClientPrivateMessage" { text: &'a str = "content", receiver: Receiver<'a> }
    part NameSearch<'a> { kind: &'a str = "_type", name: &'a str }
    /// Its descendant answers a line with items in it, which only a script sends.
    server WhisperDelivered = "ChatServerCopyMessage" {}
    server ChatRefused = "ChatErrorMessage" { reason: i64 }

    // Death

    server LifeStatus = "GameRolePlayPlayerLifeStatusMessage" { state: i64 }
    client FreeSoul = "GameRolePlayFreeSoulRequestMessage" {}
    server GameOver = "GameRolePlayGameOverMessage" {}

    // Items

    client UseObject = "ObjectUseMessage" { id: i64 = "objectUID" }
    /// Its descendants are about changing an item's look, which no verb does.
    server ItemRefused = "ObjectErrorMessage" { reason: i64 }

    // Dialogues and shops

    client AddressNpc = "NpcGenericActionRequestMessage" {
        npc: i64 = "npcId",
        purpose: u8 = "npcActionId",
        map: i64 = "npcMapId",
    }
    server NpcRefused = "NpcGenericActionFailureMessage" {}
    /// A portal's dialogue descends from it, and has to be left in the same way.
    server DialogueBegan = "NpcDialogCreationMessage" [descendants] { npc: Whole = "npcId" }
    server Question = "NpcDialogQuestionMessage" {
        id: i64 = "messageId",
        parameters: List<&str> = "dialogParams",
        replies: List<i64> = "visibleReplies",
    }
    client Reply = "NpcDialogReplyMessage" { id: i64 = "replyId" }
    client LeaveDialogue = "LeaveDialogRequestMessage" {}
    /// The end of an exchange descends from it.
    server DialogueEnded = "LeaveDialogMessage" [descendants] {}
    server ShopOpened = "ExchangeStartOkNpcShopMessage" {
        npc: Whole = "npcSellerId",
        /// The item that the shop takes in place of kamas, or 0.
        token: i64 = "tokenId",
        wares: List<Ware> = "objectsInfos",
    }
    client Order = "ExchangeBuyMessage" { kind: i64 = "objectToBuyId", count: i64 = "quantity" }
    server OrderFilled = "ExchangeBuyOkMessage" {}
    server OrderRefused = "ExchangeErrorMessage" { reason: i64 = "errorType" }
}

/// Whom a whisper or an invitation is for. 2.10 has a name where 2.68 has a search for one.
#[derive(Clone)]
pub enum Receiver<'a> {
    Name(&'a str),
    Search(NameSearch<'a>),
}

impl ToArg for Receiver<'_> {
    fn to_arg(&self) -> Arg<'_> {
        match self {
            Receiver::Name(name) => name.to_arg(),
            Receiver::Search(search) => search.to_arg(),
        }
    }
}

impl Supply for Receiver<'_> {
    const KIND: Kind = Kind::Either(&Kind::Text, &<NameSearch<'static> as Supply>::KIND);
}
