//! Chunks as they come off the wire, stored once however many bots have them, and read in place.

use std::hash::BuildHasher;
use std::sync::{Arc, Mutex, OnceLock, PoisonError, Weak};

use bot_packets::Reader;
use bot_packets::games::minecraft::tables::Block;
use bot_packets::schema::Int;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::games::minecraft::release;

/// A dimension is at most 4,064 blocks high.
const MAX_SECTIONS: usize = 254;

/// How a section packs one kind of value.
struct Packing {
    values: usize,
    /// The widths at which values index a palette; wider ones stand for themselves.
    palette_bits: [u8; 2],
}

const BLOCKS: Packing = Packing { values: 4096, palette_bits: [4, 8] };
const BIOMES: Packing = Packing { values: 64, palette_bits: [1, 3] };

/// The chunks that any bot of a run holds.
pub struct ChunkStore {
    release: i32,
    /// By state.
    blocks: Vec<Block>,
    shared: Mutex<SharedChunks>,
}

#[derive(Default)]
struct SharedChunks {
    by_hash: FxHashMap<u64, Weak<Chunk>>,
    /// The size at which to sweep out those that are gone.
    sweep_at: usize,
}

/// A column of sections.
pub struct Chunk {
    /// As the server sent them.
    pub bytes: Box<[u8]>,
    /// From the bottom up, as far as they are whole. Found when a block is first asked for.
    sections: OnceLock<Box<[Section]>>,
}

struct Section {
    /// 0 if the whole section is the palette's one block.
    bits: u8,
    /// Empty if the values are states.
    palette: Box<[Block]>,
    /// Where its values start in the chunk's bytes.
    start: usize,
}

impl ChunkStore {
    /// For a protocol number, and that release's blocks by state.
    pub fn new(release: i32, blocks: Vec<Block>) -> ChunkStore {
        ChunkStore { release, blocks, shared: Mutex::default() }
    }

    /// A state that the tables lack, such as a mod's, is taken for a whole block.
    pub(super) fn block_of(&self, state: i64) -> Block {
        self.blocks.get(state as usize).copied().unwrap_or(Block::Solid(16))
    }

    /// The chunk with these bytes, which is another bot's if one has it already.
    pub fn share(&self, bytes: &[u8]) -> Arc<Chunk> {
        let hash = FxBuildHasher.hash_one(bytes);
        let lock = || self.shared.lock().unwrap_or_else(PoisonError::into_inner);
        // Comparing and copying are done without the lock.
        let known = lock().by_hash.get(&hash).and_then(Weak::upgrade);
        if let Some(chunk) = known.filter(|chunk| *chunk.bytes == *bytes) {
            return chunk;
        }
        let chunk = Arc::new(Chunk { bytes: bytes.into(), sections: OnceLock::new() });
        let mut shared = lock();
        if shared.by_hash.len() >= shared.sweep_at {
            shared.by_hash.retain(|_, chunk| chunk.strong_count() > 0);
            shared.sweep_at = 2 * shared.by_hash.len() + 64;
        }
        shared.by_hash.insert(hash, Arc::downgrade(&chunk));
        chunk
    }

    fn read_section(&self, reader: &mut Reader) -> Option<Section> {
        // A section starts with the count of its blocks, and from 26.1 that of its fluids.
        reader.take(if self.release >= release::V26_1 { 4 } else { 2 }).ok()?;
        let mut section = self.read_packed(reader, &BLOCKS)?;
        self.read_packed(reader, &BIOMES)?;
        if let Some(&first) = section.palette.first()
            && section.palette.iter().all(|&block| block == first)
        {
            section.bits = 0;
            section.palette = [first].into();
        }
        Some(section)
    }

    fn read_packed(&self, reader: &mut Reader, packing: &Packing) -> Option<Section> {
        let [stated] = reader.array().ok().filter(|&[bits]| bits <= 32)?;
        let [narrowest, widest] = packing.palette_bits;
        let (bits, entries) = match stated {
            0 => (0, 1),
            _ if stated <= widest => (stated.max(narrowest), reader.int(Int::VARINT).ok()?),
            _ => (stated, 0),
        };
        let palette = (0..entries).map(|_| Some(self.block_of(reader.int(Int::VARINT).ok()?)));
        let palette = palette.collect::<Option<_>>()?;
        let needed = if bits == 0 { 0 } else { packing.values.div_ceil(64 / usize::from(bits)) };
        // From 1.21.5 packed values are not preceded by their length.
        let words = if self.release >= release::V1_21_5 {
            needed
        } else {
            usize::try_from(reader.int(Int::VARINT).ok()?).ok().filter(|&words| words >= needed)?
        };
        let start = reader.position();
        reader.take(words.checked_mul(8)?).ok()?;
        Some(Section { bits, palette, start })
    }
}

impl Chunk {
    /// `index` counts x, then z, then y from the bottom of the world. What is damaged or missing is an obstacle.
    #[inline]
    pub fn block(&self, index: usize, store: &ChunkStore) -> Block {
        let sections = self.sections.get_or_init(|| {
            let mut reader = Reader::new(&self.bytes);
            std::iter::from_fn(|| store.read_section(&mut reader)).take(MAX_SECTIONS).collect()
        });
        let Some(section) = sections.get(index / BLOCKS.values) else { return Block::Obstacle };
        if section.bits == 0 {
            return section.palette[0];
        }
        let index = (index % BLOCKS.values) as u32;
        let bits = u32::from(section.bits);
        let values_per_word = 64 / bits;
        let start = section.start + 8 * (index / values_per_word) as usize;
        let word = self.bytes[start..].first_chunk().map_or(0, |bytes| u64::from_be_bytes(*bytes));
        let value = word >> (index % values_per_word * bits) & ((1 << bits) - 1);
        if section.palette.is_empty() {
            store.block_of(value as i64)
        } else {
            section.palette.get(value as usize).copied().unwrap_or(Block::Obstacle)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn store(number: i32) -> ChunkStore {
        ChunkStore::new(number, vec![Block::Open, Block::Solid(16), Block::Water])
    }

    #[test]
    fn equal_chunks_are_stored_once_read_late_and_forgotten() {
        let store = store(770);
        let first = store.share(&[0, 0, 0, 2, 0, 0]);
        let second = store.share(&[0, 0, 0, 2, 0, 0]);
        assert!(Arc::ptr_eq(&first, &second) && first.sections.get().is_none());
        assert_eq!([4095, 4096].map(|index| first.block(index, &store)), [Block::Water, Block::Obstacle]);
        (0..10_000_u32).for_each(|it| drop(store.share(&it.to_be_bytes())));
        assert!(store.shared.lock().unwrap().by_hash.len() < 100);
    }

    #[test]
    fn states_without_a_palette_never_straddle_words() {
        let mut words = [0_u64; 1024];
        words[1] = 2 << 15;
        let bytes = [&[0, 0, 15][..], words.map(u64::to_be_bytes).as_flattened(), &[0, 0]].concat();
        let store = store(770);
        assert_eq!([4, 5].map(|index| store.share(&bytes).block(index, &store)), [Block::Open, Block::Water]);
    }
}
