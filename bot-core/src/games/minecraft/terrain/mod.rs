//! The blocks around a bot, from 1.18 on.

mod body;
pub mod chunk;
mod dimensions;
mod search;

use std::sync::Arc;

use bot_packets::games::minecraft::tables::Block;
use bot_packets::{Packet, Value};
use rustc_hash::FxHashMap;

pub(super) use self::body::{Body, Point};
use self::chunk::Chunk;
pub(super) use self::chunk::ChunkStore;
pub(super) use self::dimensions::world_name;
use self::dimensions::{Dimensions, Heights};
pub(super) use self::search::{Aim, Place, Plan};

pub(super) const WANTED: &[&str] =
    &["registry_data", "map_chunk", "unload_chunk", "block_change", "multi_block_change"];

/// What a server can make one bot hold; later chunks are not seen. The widest view takes about half of it.
const MAX_HELD_BYTES: usize = 256 << 20;

pub(super) struct Terrain {
    store: Arc<ChunkStore>,
    dimensions: Dimensions,
    world: String,
    /// `None` if the server has not described this dimension, as one without terrain does not.
    heights: Option<Heights>,
    columns: FxHashMap<[i32; 2], Column>,
    held_bytes: usize,
}

struct Column {
    chunk: Arc<Chunk>,
    /// What has changed since, by index. Bots hear of changes at different times, so these are not shared.
    changes: FxHashMap<u32, Block>,
}

impl Column {
    fn size(&self) -> usize {
        128 + self.chunk.bytes.len() + 16 * self.changes.len()
    }
}

fn integers<const N: usize>(record: Value, names: [&str; N]) -> [i32; N] {
    names.map(|name| record.get(name).as_i64().unwrap_or_default() as i32)
}

impl Terrain {
    pub fn new(store: Arc<ChunkStore>) -> Terrain {
        let (dimensions, world, columns) = Default::default();
        Terrain { store, dimensions, world, heights: None, columns, held_bytes: 0 }
    }

    /// One of [`WANTED`], `login` or `respawn`.
    pub fn heard(&mut self, packet: &Packet) {
        match &*packet.def.name {
            "registry_data" => self.dimensions.learn(packet),
            name @ ("login" | "respawn") => {
                self.dimensions.learn(packet);
                self.heights = self.dimensions.entered(packet);
                if std::mem::replace(&mut self.world, world_name(packet)) != self.world || name == "login" {
                    (self.columns, self.held_bytes) = Default::default();
                }
            }
            "map_chunk" => {
                let place = integers(**packet, ["x", "z"]);
                self.unload(place);
                if let Some(bytes) = packet.get("chunkData").as_bytes().filter(|_| self.held_bytes < MAX_HELD_BYTES) {
                    let column = Column { chunk: self.store.share(bytes), changes: FxHashMap::default() };
                    self.held_bytes += column.size();
                    self.columns.insert(place, column);
                }
            }
            "unload_chunk" => self.unload(integers(**packet, ["chunkX", "chunkZ"])),
            "block_change" => {
                let state = packet.get("type").as_i64().unwrap_or_default();
                self.change(integers(packet.get("location"), ["x", "y", "z"]), state);
            }
            "multi_block_change" => {
                let [x, y, z] = integers(packet.get("chunkCoordinates"), ["x", "y", "z"]).map(|it| it << 4);
                for record in packet.get("records").children().filter_map(Value::as_i64) {
                    let part = |shift: u8| (record >> shift & 15) as i32;
                    self.change([x | part(8), y | part(0), z | part(4)], record >> 12);
                }
            }
            _ => {}
        }
    }

    fn unload(&mut self, place: [i32; 2]) {
        self.held_bytes -= self.columns.remove(&place).map_or(0, |column| column.size());
    }

    fn change(&mut self, [x, y, z]: [i32; 3], state: i64) {
        let index = self.heights.and_then(|heights| heights.index([x, y, z]));
        let Some((column, index)) = self.columns.get_mut(&[x >> 4, z >> 4]).zip(index) else { return };
        let before = column.size();
        column.changes.insert(index, self.store.block_of(state));
        self.held_bytes += column.size() - before;
        if self.held_bytes > 2 * MAX_HELD_BYTES {
            self.unload([x >> 4, z >> 4]);
        }
    }

    pub fn is_described(&self) -> bool {
        self.heights.is_some()
    }

    pub fn is_empty(&self) -> bool {
        self.columns.is_empty()
    }

    pub fn is_loaded(&self, [x, _, z]: Point) -> bool {
        self.is_described() && self.columns.contains_key(&[x, z].map(|it| it.floor() as i32 >> 4))
    }

    /// The blocks at one x and z, by y. What has not been sent is an obstacle.
    #[inline]
    fn stack(&self, x: i32, z: i32) -> impl Fn(i32) -> Block {
        let known = self.columns.get(&[x >> 4, z >> 4]).zip(self.heights);
        move |y| {
            let Some((column, heights)) = known else { return Block::Obstacle };
            let Some(index) = heights.index([x, y, z]) else { return Block::Open };
            column.changes.get(&index).copied().unwrap_or_else(|| column.chunk.block(index as usize, &self.store))
        }
    }
}
