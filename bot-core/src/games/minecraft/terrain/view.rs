//! Reads blocks by their coordinates.

use std::cell::Cell as Slot;

use bot_packets::games::minecraft::tables::{Block, Blocks, State};

use super::chunk::{Changes, Depth};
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

#[derive(Clone, Copy)]
struct Known {
    cell: Cell,
    /// `None` until the slot is used.
    state: Option<State>,
}

/// A terrain, and the chunks that were last looked into.
pub(in super::super) struct View<'a> {
    terrain: &'a Terrain,
    pub(super) blocks: &'a Blocks,
    /// By whether x and z are odd, so that the four chunks around a corner do not displace each other.
    recent: [Slot<Option<Recent<'a>>>; 4],
    /// The blocks last asked for, by the low two bits of each axis. A tick or a search asks for each several times.
    known: [Slot<Known>; 64],
    chunks_opened: Slot<u32>,
}

impl<'a> View<'a> {
    pub(super) fn of(terrain: &'a Terrain) -> View<'a> {
        View {
            terrain,
            blocks: terrain.store.tables.blocks(),
            recent: Default::default(),
            known: [const { Slot::new(Known { cell: [0; 3], state: None }) }; 64],
            chunks_opened: Slot::new(0),
        }
    }

    /// Above and below the world there is air. What has not been sent, or was damaged, is a whole block of its own kind.
    #[inline(always)]
    pub fn block(&self, cell @ [x, y, z]: Cell) -> Block<'a> {
        let slot = &self.known[(x & 3 | (y & 3) << 2 | (z & 3) << 4) as usize];
        let state = match slot.get() {
            Known { cell: [known_x, known_y, known_z], state: Some(state) }
                if known_x == x && known_y == y && known_z == z =>
            {
                state
            }
            _ => self.learn(cell, slot),
        };
        self.blocks.get(state)
    }

    #[inline(never)]
    fn learn(&self, cell: Cell, slot: &Slot<Known>) -> State {
        let block = self.as_sent(cell);
        let state = if block.depends_on_neighbours() { self.with_neighbours(block, cell) } else { block }.state();
        slot.set(Known { cell, state: Some(state) });
        state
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

    #[inline(always)]
    pub(super) fn as_sent(&self, cell: Cell) -> Block<'a> {
        let place = chunk_of(cell[0], cell[2]);
        let chunk = match self.slot(place).get() {
            Some(recent) if recent.place == place => recent.chunk,
            _ => self.open(place, Depth::Surface),
        };
        let (Some(chunk), Some(dimension)) = (chunk, self.terrain.dimension) else {
            return self.blocks.unloaded();
        };
        let Some(index) = dimension.index(cell) else { return self.blocks.air() };
        let level = index as usize / SECTION;
        if !chunk.stack.reaches(level) {
            return self.in_depths(cell);
        }
        let changed: Option<State> = chunk.changes.and_then(|changes| changes.get(index));
        self.blocks.get(changed.unwrap_or_else(|| chunk.stack.section(level).get(index as usize)))
    }

    #[cold]
    fn in_depths(&self, cell: Cell) -> Block<'a> {
        self.open(chunk_of(cell[0], cell[2]), Depth::Whole);
        self.as_sent(cell)
    }

    #[inline]
    fn slot(&self, place: ChunkPlace) -> &Slot<Option<Recent<'a>>> {
        &self.recent[(place[0] & 1 | (place[1] & 1) << 1) as usize]
    }

    /// Reads a chunk to that depth, if nobody has yet, and makes it a recent one.
    #[inline(never)]
    pub(super) fn open(&self, place: ChunkPlace, depth: Depth) -> Option<Opened<'a>> {
        let chunk = self.terrain.columns.get(place).map(|column| {
            self.chunks_opened.update(|count| count + column.cost_to_read(depth));
            Opened { stack: column.stack(depth, self.blocks), changes: column.changes.as_deref() }
        });
        self.slot(place).set(Some(Recent { place, chunk }));
        chunk
    }
}
