//! Players, mobs and dropped items, and what the bot does to them.

use bot_packets::Value;
use bot_packets::bind::List;

use super::items::Stack;
use super::movement::RelativeAxes;
use crate::games::minecraft::release::*;

/// `mouse` in [`Interact`].
pub const RIGHT_CLICK: u8 = 0;
/// `mouse` in [`Interact`], with the point that is clicked.
pub const RIGHT_CLICK_AT: u8 = 2;
/// `mouse` in [`Strike`].
pub const LEFT_CLICK: u8 = 1;

const HURT_STATUS: i64 = 2;
const DEATH_STATUS: i64 = 3;
const FINISHED_EATING_STATUS: i64 = 9;
const HURT_ANIMATION: i64 = 1;

bot_packets::packets! {
    server PlayerList = "player_info" {
        /// From 1.19.3 it is a set of flags, and players leave the list by a packet of their own.
        action: Option<&str> [before(V1_19_3), labels("remove_player")],
        players: List<ListedPlayer> = "data",
    }
    record ListedPlayer {
        uuid: &str,
        name: Option<&str> [before(V1_19_3)],
        profile: Option<Profile> = "player" [since(V1_19_3)],
    }
    record Profile { name: &str }
    server PlayersUnlisted = "player_remove" [since(V1_19_3)] { uuids: List<&str> = "players" }

    /// An entity and where it is.
    record Placement { id: i64 = "entityId", x: f64, y: f64, z: f64 }
    server EntitySpawned = "spawn_entity" {
        placement: Placement = "..",
        species: i64 = "type",
        uuid: Option<&str> = "objectUUID" [since(V1_9)],
    }
    server MobSpawned = "spawn_entity_living" [before(V1_19)] {
        placement: Placement = "..",
        species: i64 = "type",
        uuid: Option<&str> = "entityUUID" [since(V1_9)],
        metadata: Option<List<Metadatum>> [before(V1_15)],
    }
    server PlayerSpawned = "named_entity_spawn" [before(V1_20_2)] {
        placement: Placement = "..",
        uuid: &str = "playerUUID",
        metadata: Option<List<Metadatum>> [before(V1_15)],
    }
    server EntitiesRemoved = "entity_destroy" [except(V1_17)] { ids: List<i64> = "entityIds" }
    server EntityRemoved = "destroy_entity" [since(V1_17), before(V1_17_1)] { id: i64 = "entityId" }

    server EntityMoved = "rel_entity_move" & "entity_move_look" {
        id: i64 = "entityId",
        dx: i64 = "dX",
        dy: i64 = "dY",
        dz: i64 = "dZ",
    }
    server EntityTeleported = "entity_teleport" {
        placement: Placement = "..",
        relative: Option<RelativeAxes> = "flags" [since(V1_21_2)],
    }
    server EntitySynced = "sync_entity_position" [since(V1_21_2)] { placement: Placement = ".." }

    server EntityDescribed = "entity_metadata" { id: i64 = "entityId", metadata: List<Metadatum> }
    record Metadatum { key: i64, value: Value, stack: Option<Stack> = "value" }
    server EntityStatus = "entity_status" { id: i64 = "entityId", status: i64 = "entityStatus" }
    server Animation = "animation" { id: i64 = "entityId", animation: i64 }
    server Damage = "damage_event" [since(V1_19_4)] { id: i64 = "entityId", cause: i64 = "sourceCauseId" }
    server Collected = "collect" { item: i64 = "collectedEntityId", collector: i64 = "collectorEntityId" }

    /// The fields that are left at zero belong to other kinds of click.
    client Strike = "attack" | "use_entity" [zero("x", "y", "z", "hand", "sneaking")] {
        target: i64 = "entityId" | "target",
        mouse: u8 [before(V26_1)],
    }
    client Interact = "use_entity" [zero("sneaking")] {
        target: i64,
        mouse: u8 [before(V26_1)],
        x: f64 [before(V26_1)],
        y: f64 [before(V26_1)],
        z: f64 [before(V26_1)],
        at: HitPoint = "location" [since(V26_1)],
        hand: u8 [since(V1_9)],
    }
    /// Where an entity is clicked, from its feet.
    part HitPoint { x: f64, y: f64, z: f64 }
    client Swing = "arm_animation" { hand: u8 [since(V1_9)] }
}

impl EntityStatus<'_> {
    pub fn is_hurt(&self) -> bool {
        self.status() == HURT_STATUS
    }

    pub fn has_died(&self) -> bool {
        self.status() == DEATH_STATUS
    }

    pub fn has_finished_eating(&self) -> bool {
        self.status() == FINISHED_EATING_STATUS
    }
}

impl Animation<'_> {
    pub fn is_hurt(&self) -> bool {
        self.animation() == HURT_ANIMATION
    }
}

impl Damage<'_> {
    /// The packet holds its id plus one, or 0 for nobody.
    pub fn attacker(&self) -> Option<i64> {
        let cause = self.cause();
        (cause > 0).then(|| cause - 1)
    }
}
