//! Dimensions, chunks and block changes. They are read from 1.18 on, but the older layouts must fit too.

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

    server ChunkData = "map_chunk" { x: i64, z: i64, bytes: &[u8] = "chunkData" }
    server UnloadChunk = "unload_chunk" [since(V1_9)] { x: i64 = "chunkX", z: i64 = "chunkZ" }
    server BlockChange = "block_change" { location: Coordinates, state: i64 = "type" }
    server SectionChange = "multi_block_change" {
        section: Option<Coordinates> = "chunkCoordinates" [since(V1_16_2)],
        /// Each packs a block's state and its place in the section.
        changes: List<Either<i64, LegacyChange>> = "records",
    }
    /// Before 1.16.2.
    record LegacyChange {}
    record Coordinates { x: i64, y: i64, z: i64 }
}
