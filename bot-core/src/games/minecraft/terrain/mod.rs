//! The blocks around a bot, from 1.18 on.

mod body;
pub mod chunk;
mod dimensions;
mod search;

use std::sync::Arc;

use bot_packets::bind::Either;
use bot_packets::games::minecraft::tables::Block;
use rustc_hash::FxHashMap;

pub(super) use self::body::{Body, Point};
use self::chunk::Chunk;
pub(super) use self::chunk::ChunkStore;
use self::dimensions::{Dimensions, Heights};
pub(super) use self::search::{Aim, Place, Plan};
use super::packets::play::{Destination, JoinGame};
use super::packets::terrain::{BlockChange, ChunkData, Coordinates, RegistryData, SectionChange, UnloadChunk};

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

fn coordinates(given: Coordinates) -> [i32; 3] {
    [given.x() as i32, given.y() as i32, given.z() as i32]
}

impl Terrain {
    pub fn new(store: Arc<ChunkStore>) -> Terrain {
        Terrain {
            store,
            dimensions: Dimensions::default(),
            world: String::new(),
            heights: None,
            columns: FxHashMap::default(),
            held_bytes: 0,
        }
    }

    pub fn learn(&mut self, packet: RegistryData) {
        self.dimensions.learn_from_all(packet.registries());
        self.dimensions.learn_from_one(packet);
    }

    pub fn joined(&mut self, packet: JoinGame) {
        self.dimensions.learn_from_all(packet.registries());
        self.unload_all();
        self.enter(packet.destination());
    }

    /// The chunks stay if it is the same world, as after a death.
    pub fn enter(&mut self, destination: Destination) {
        self.heights = self.dimensions.heights_of(destination);
        if self.world != destination.name() {
            self.world = destination.name().into();
            self.unload_all();
        }
    }

    pub fn load(&mut self, packet: ChunkData) {
        let place = [packet.x() as i32, packet.z() as i32];
        self.unload(place);
        if self.held_bytes < MAX_HELD_BYTES {
            let column = Column { chunk: self.store.share(packet.bytes()), changes: FxHashMap::default() };
            self.held_bytes += column.size();
            self.columns.insert(place, column);
        }
    }

    pub fn unloaded(&mut self, packet: UnloadChunk) {
        self.unload([packet.x() as i32, packet.z() as i32]);
    }

    pub fn block_changed(&mut self, packet: BlockChange) {
        self.change(coordinates(packet.location()), packet.state());
    }

    pub fn section_changed(&mut self, packet: SectionChange) {
        let Some(section) = packet.section() else { return };
        let [x, y, z] = coordinates(section).map(|axis| axis << 4);
        for change in packet.changes() {
            // From the top: the state, then four bits each of x, z and y.
            let Either::Left(packed) = change else { continue };
            let offset = |shift: u8| (packed >> shift & 15) as i32;
            self.change([x | offset(8), y | offset(0), z | offset(4)], packed >> 12);
        }
    }

    fn unload_all(&mut self) {
        self.columns = FxHashMap::default();
        self.held_bytes = 0;
    }

    fn unload(&mut self, place: [i32; 2]) {
        self.held_bytes -= self.columns.remove(&place).map_or(0, |column| column.size());
    }

    fn change(&mut self, [x, y, z]: [i32; 3], state: i64) {
        let Some(index) = self.heights.and_then(|heights| heights.index([x, y, z])) else { return };
        let Some(column) = self.columns.get_mut(&[x >> 4, z >> 4]) else { return };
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

    pub fn has_chunk(&self, place: [i32; 2]) -> bool {
        self.columns.contains_key(&place)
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
