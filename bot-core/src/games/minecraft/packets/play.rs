//! Staying connected, entering a world, and the bot's own health.

use std::hash::BuildHasher;

use bot_packets::Value;
use rustc_hash::FxBuildHasher;

use crate::games::minecraft::release::*;

bot_packets::packets! {
    server KeepAliveRequest = "keep_alive" { id: Value = "keepAliveId" }
    client KeepAliveResponse<'a> = "keep_alive" { id: Value<'a> = "keepAliveId" }
    server TimeUpdate = "update_time" { world_age: i64 = "age" }
    server GameStateChange = "game_state_change" { reason: i64 }
    server Ping = "ping" [states("play", "configuration"), since(V1_17)] { id: Value }
    client Pong<'a> = "pong" [since(V1_17)] { id: Value<'a> }
    client PingRequest = "ping_request" [since(V1_20_2)] { id: i64 }
    server PingResponse = "ping_response" [since(V1_20_2)] { id: i64 }
    server ChunkBatchFinished = "chunk_batch_finished" [since(V1_20_2)] {}
    client ChunkBatchReceived = "chunk_batch_received" [since(V1_20_2)] { chunks_per_tick: f32 = "chunksPerTick" }

    server JoinGame = "login" {
        entity_id: i64 = "entityId",
        destination: Destination = "..",
        registries: Value = "dimensionCodec" [since(V1_16), before(V1_20_2)],
    }
    server Respawned = "respawn" { destination: Destination = ".." }
    /// The world that a player is put into.
    record Destination {
        /// A number before 1.16. Then the name of a dimension type, or from 1.16.2 to 1.18.2 the type itself.
        dimension: Value = "worldType" | "dimension" [before(V1_20_5)],
        level_type: Option<&str> = "levelType" [before(V1_16)],
        world_name: Option<&str> = "worldName" [since(V1_16), before(V1_20_5)],
        world_state: Option<WorldState> = "worldState" [since(V1_20_5)],
    }
    record WorldState { dimension_id: i64 = "dimension", name: &str }
    client PlayerLoaded = "player_loaded" [since(V1_21_4)] {}

    server Health = "update_health" { health: f64, food: i64, saturation: f64 = "foodSaturation" }
    server Experience = "experience" { level: i64, total: i64 = "totalExperience" }
    client ClientCommand<'a> = "client_command" { action: &'a str = "actionId" | "payload" [labels("perform_respawn", "request_stats")] }
}

impl<'a> Destination<'a> {
    /// Tells worlds apart, and is smaller than the name.
    pub fn world_hash(&self) -> u32 {
        FxBuildHasher.hash_one(self.name()) as u32
    }

    /// The world's name, in any release.
    pub fn name(&self) -> &'a str {
        if let Some(name) = self.world_state().map(|state| state.name()).or(self.world_name()) {
            return name;
        }
        match self.dimension().as_i64() {
            Some(-1) => "minecraft:the_nether",
            Some(1) => "minecraft:the_end",
            _ => "minecraft:overworld",
        }
    }
}
