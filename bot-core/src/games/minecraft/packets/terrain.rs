//! Dimensions, chunks and block changes.

use bot_packets::Value;
use bot_packets::bind::{Either, List};

use crate::games::minecraft::release::*;

bot_packets::packets! {
    /// All registries at once, or from 1.20.5 one of them.
    server RegistryData = "registry_data" [since(V1_20_2)] {
        registries: Value = "codec" [before(V1_20_5)],
        name: Option<&str> = "id" [since(V1_20_5)],
        entries: Option<List<RegistryEntry>> [since(V1_20_5)],
    }
    record RegistryEntry { name: &str = "key", value: Value }

    /// Where it lies, and before 1.17 whether it is whole, are read from its first bytes without decoding it.
    server ChunkData = "map_chunk" {
        /// A bit for each section that is given.
        mask: Option<Either<i64, List<i64>>> = "bitMap" [before(V1_18)],
        bytes: &[u8] = "chunkData",
    }
    server ChunkBulk = "map_chunk_bulk" [before(V1_9)] {
        has_sky_light: bool = "skyLightSent",
        chunks: List<BulkEntry> = "meta",
        bytes: &[u8] = "data",
    }
    record BulkEntry { mask: i64 = "bitMap" }
    server UnloadChunk = "unload_chunk" [since(V1_9)] { x: i64 = "chunkX", z: i64 = "chunkZ" }

    server BlockChange = "block_change" { location: Coordinates, state: i64 = "type" }
    /// The answer to digging tells what the block is now.
    server BlockConfirmed = "acknowledge_player_digging" [since(V1_14_4), before(V1_19)] {
        location: Option<Coordinates> [before(V1_19)],
        state: Option<i64> = "block" [before(V1_19)],
    }
    server SectionChange = "multi_block_change" {
        chunk_x: Option<i64> = "chunkX" [before(V1_16_2)],
        chunk_z: Option<i64> = "chunkZ" [before(V1_16_2)],
        section: Option<Coordinates> = "chunkCoordinates" [since(V1_16_2)],
        /// A number packs a block's state and its place in the section.
        changes: List<Either<i64, LegacyChange>> = "records",
    }
    /// Before 1.16.2.
    record LegacyChange { x_and_z: i64 = "horizontalPos", y: i64, state: i64 = "blockId" }
    /// Later releases send the destroyed blocks as ordinary changes.
    server BlocksExploded = "explosion" [before(V1_21_2)] {
        centre_x: Option<f64> = "x" [before(V1_21_2)],
        centre_y: Option<f64> = "y" [before(V1_21_2)],
        centre_z: Option<f64> = "z" [before(V1_21_2)],
        offsets: Option<List<Coordinates>> = "affectedBlockOffsets" [before(V1_21_2)],
        effect: Option<i64> = "block_interaction_type" [since(V1_20_3), before(V1_21_2)],
    }
    record Coordinates { x: i64, y: i64, z: i64 }
}
