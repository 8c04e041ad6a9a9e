//! Reads blocks by their coordinates.

use std::cell::Cell as Slot;

use bot_packets::games::minecraft::tables::{Block, Blocks, State};

use super::chunk::Changes;
use super::columns::ChunkPlace;
use super::sections::{SECTION, Stack};
use super::{Cell, Terrain, chunk_of};

/// A chunk that has been read.
#[derive(Clone, Copy)]
pub(super) struct Opened<'a> {
    pub stack: &'a Stack,
    pub changes: Option<&'a Changes>,
}

#[derive(Clone, Copy)]
struct Recent<'a> {
    place: ChunkPlace,
    /// `None` if the bot does not hold it.
    chunk: Option<Opened<'a>>,
}

/// A terrain, and the chunks that were last looked into.
pub(in super::super) struct View<'a> {
    terrain: &'a Terrain,
    pub(super) blocks: &'a Blocks,
    /// By whether x and z are odd, so that the four chunks around a corner do not displace each other.
    recent: [Slot<Option<Recent<'a>>>; 4],
    chunks_opened: Slot<u32>,
}

impl<'a> View<'a> {
    pub(super) fn of(terrain: &'a Terrain) -> View<'a> {
        View { terrain, blocks: terrain.store.tables.blocks(), recent: Default::default(), chunks_opened: Slot::new(0) }
    }

    /// Above and below the world there is air. What has not been sent, or was damaged, is a whole block of its own kind.
    #[inline]
    pub fn block(&self, cell: Cell) -> Block<'a> {
        let block = self.as_sent(cell);
        if block.depends_on_neighbours() { self.with_neighbours(block, cell) } else { block }
    }

    /// Whether it has the blocks at this x and z.
    pub fn is_loaded(&self, x: i32, z: i32) -> bool {
        self.terrain.is_loaded(x, z)
    }

    /// How many chunks this view had to inflate and read, which takes as long as some ten thousand blocks.
    /// A large packet counts as several.
    pub fn chunks_opened(&self) -> u32 {
        self.chunks_opened.get()
    }

    pub(super) fn release(&self) -> i32 {
        self.terrain.store.release
    }

    #[inline]
    pub(super) fn as_sent(&self, cell: Cell) -> Block<'a> {
        let (Some(chunk), Some(dimension)) = (self.chunk(chunk_of(cell[0], cell[2])), self.terrain.dimension) else {
            return self.blocks.unloaded();
        };
        let Some(index) = dimension.index(cell) else { return self.blocks.air() };
        let changed: Option<State> = chunk.changes.and_then(|changes| changes.get(index));
        self.blocks.get(changed.unwrap_or_else(|| chunk.stack.section(index as usize / SECTION).get(index as usize)))
    }

    #[inline]
    pub(super) fn chunk(&self, place: ChunkPlace) -> Option<Opened<'a>> {
        let slot = &self.recent[(place[0] & 1 | (place[1] & 1) << 1) as usize];
        match slot.get() {
            Some(recent) if recent.place == place => recent.chunk,
            _ => {
                let chunk = self.look_up(place);
                slot.set(Some(Recent { place, chunk }));
                chunk
            }
        }
    }

    fn look_up(&self, place: ChunkPlace) -> Option<Opened<'a>> {
        let column = self.terrain.columns.get(place)?;
        self.chunks_opened.update(|count| count + column.cost_to_read());
        Some(Opened { stack: column.stack(self.blocks), changes: column.changes.as_deref() })
    }
}
