//! What the terrains of all bots of a run share.

use std::collections::VecDeque;
use std::hash::BuildHasher;
use std::sync::{Arc, Mutex};

use bot_net::{Dialect, Sealed};
use bot_packets::bind::PacketView;
use bot_packets::games::minecraft::tables::Tables;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::chunk::{Chunk, Column, Depth, Parts, Source};
use super::columns::ChunkPlace;
use super::dimensions::Dimensions;
use super::index::Index;
use crate::games::minecraft::packets::terrain::RegistryData;
use crate::system::lock;

/// For the whole run, in bytes. One bot's view takes about half of it.
const MAX_SPARE: usize = 8 << 20;
/// A server has about 25 registries.
const MAX_REGISTRIES: usize = 256;
/// How much of each end of a packet tells it from others. Its place is at the start, and its checksum at the end.
const SAMPLE: usize = 128;

pub(in super::super) struct ChunkStore {
    pub(super) release: i32,
    pub(super) tables: Arc<Tables>,
    chunks: Index,
    pub(super) spare: Mutex<Spare>,
    /// By the hash of a packet. Most are of other registries, and have none.
    registries: Mutex<FxHashMap<u64, Option<Arc<Dimensions>>>>,
    latest_dimensions: Mutex<Arc<Dimensions>>,
}

impl ChunkStore {
    /// For a protocol number, and that release's tables.
    pub fn new(release: i32, tables: Arc<Tables>) -> ChunkStore {
        ChunkStore {
            release,
            tables,
            chunks: Index::default(),
            spare: Mutex::default(),
            registries: Mutex::default(),
            latest_dimensions: Mutex::default(),
        }
    }

    /// The chunk of this packet, which is another bot's if one has it already. It stays as it came.
    pub(super) fn share(&self, sealed: &Sealed, parts: Parts, dialect: &Arc<Dialect>) -> Arc<Chunk> {
        let bytes = sealed.bytes();
        let sample = SAMPLE.min(bytes.len());
        let hash = FxBuildHasher.hash_one((bytes.len(), &bytes[..sample], &bytes[bytes.len() - sample..]));
        let known = self.chunks.find(hash).filter(|chunk| chunk.is_of(sealed) == Some(true));
        known.unwrap_or_else(|| self.chunks.enter(hash, Chunk::sealed(sealed, parts, dialect)))
    }

    /// The same, but without keeping the packet. One that is not compressed is mostly light, which no bot needs.
    pub(super) fn share_read(&self, sealed: &Sealed, parts: Parts, dialect: &Arc<Dialect>) -> Arc<Chunk> {
        let hash = FxBuildHasher.hash_one((sealed.index.get(), sealed.bytes()));
        let known = self.chunks.find(hash).filter(|chunk| chunk.is_of(sealed).is_none());
        let read = || Chunk::read(sealed, parts, dialect, self.tables.blocks());
        known.unwrap_or_else(|| self.chunks.enter(hash, read()))
    }

    /// The dimensions that a `registry_data` describes. Only the first bot that is sent it has to decode it.
    pub(super) fn dimensions_in(&self, sealed: &Sealed, dialect: &Arc<Dialect>) -> Option<Arc<Dimensions>> {
        let hash = FxBuildHasher.hash_one(sealed.bytes());
        if let Some(known) = lock(&self.registries).get(&hash) {
            return known.clone();
        }
        let dimensions = Source::of(sealed, dialect).decode(|packet| Dimensions::of_packet(RegistryData::of(packet)));
        let dimensions = dimensions.flatten().map(Arc::new);
        let mut registries = lock(&self.registries);
        if registries.len() == MAX_REGISTRIES {
            registries.clear();
        }
        registries.insert(hash, dimensions.clone());
        dimensions
    }

    /// Another bot's copy, if the last one had the same.
    pub(super) fn share_dimensions(&self, dimensions: Dimensions) -> Arc<Dimensions> {
        let mut latest = lock(&self.latest_dimensions);
        if **latest != dimensions {
            *latest = Arc::new(dimensions);
        }
        latest.clone()
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct SpareKey {
    /// The hash of its name.
    pub world: u32,
    pub place: ChunkPlace,
}

struct SpareColumn {
    /// `None` once it has been unloaded. The entry stays until its turn to go, so that each key is queued once.
    column: Option<Column>,
    /// Whether a bot has stood in it, so that it has been read.
    was_used: bool,
}

impl SpareColumn {
    fn weight(&self) -> usize {
        const ENTRY: usize = 64;
        let weight = |column: &Column| if self.was_used { column.weight() } else { column.sealed_weight() };
        ENTRY + self.column.as_ref().map_or(0, weight)
    }
}

/// The latest chunks that came to bots which keep only where they stand. A server sends a chunk once, so a bot that
/// is later pushed or teleported into one looks for it here.
#[derive(Default)]
pub(super) struct Spare {
    columns: FxHashMap<SpareKey, SpareColumn>,
    /// The oldest first.
    queue: VecDeque<SpareKey>,
    weight: usize,
}

impl Spare {
    pub fn put(&mut self, key: SpareKey, column: Column) {
        let spare = SpareColumn { was_used: column.is_read(Depth::Surface), column: Some(column) };
        self.weight += spare.weight();
        match self.columns.insert(key, spare) {
            Some(replaced) => self.weight -= replaced.weight(),
            None => self.queue.push_back(key),
        }
        self.trim();
    }

    pub fn take_copy(&mut self, key: SpareKey) -> Option<Column> {
        self.edit(key, |spare| {
            spare.was_used = true;
            spare.column.clone()
        })?
    }

    pub fn change(&mut self, key: SpareKey, change: impl FnOnce(&mut Column)) {
        self.edit(key, |spare| spare.column.as_mut().map(change));
    }

    pub fn remove(&mut self, key: SpareKey) {
        self.edit(key, |spare| spare.column = None);
    }

    fn edit<T>(&mut self, key: SpareKey, edit: impl FnOnce(&mut SpareColumn) -> T) -> Option<T> {
        let spare = self.columns.get_mut(&key)?;
        self.weight -= spare.weight();
        let outcome = edit(spare);
        self.weight += spare.weight();
        self.trim();
        Some(outcome)
    }

    fn trim(&mut self) {
        while self.weight > MAX_SPARE
            && let Some(oldest) = self.queue.pop_front()
        {
            self.weight -= self.columns.remove(&oldest).map_or(0, |spare| spare.weight());
        }
    }
}

#[cfg(test)]
mod tests {
    use bot_packets::Side;

    use super::*;

    #[test]
    fn equal_packets_are_stored_once_and_read_late_and_spare_ones_are_bounded() {
        let dialect = Dialect::load("minecraft@1.21.5").unwrap();
        let index = dialect.schema().family(Side::Server, "map_chunk").next().unwrap().index;
        let store = ChunkStore::new(770, Arc::new(Tables::of(&dialect.protocol).unwrap()));
        let share = |body: &[u8]| store.share(&Sealed::plain(index, body), Parts { count: 1, largest: 0 }, &dialect);
        let mut body = [0; 4000];
        let first = share(&body);
        assert!(Arc::ptr_eq(&first, &share(&body)) && !Column::new(first.clone(), 0).is_read(Depth::Surface));
        body[2000] = 1;
        assert!(!Arc::ptr_eq(&first, &share(&body)));

        let key = |x| SpareKey { world: 0, place: [x, 0] };
        let mut spare = Spare::default();
        for x in 0..10_000_i32 {
            body[..4].copy_from_slice(&x.to_be_bytes());
            spare.put(key(x), Column::new(share(&body), 0));
        }
        assert!(spare.take_copy(key(0)).is_none() && spare.take_copy(key(9_999)).is_some());
        assert!(spare.columns.len() < MAX_SPARE / 4000);
    }
}
