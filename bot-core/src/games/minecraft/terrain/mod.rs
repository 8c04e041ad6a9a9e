//! The blocks around a bot.
//!
//! A bot that walks or tracks keeps every chunk that it is sent. Any other keeps only those that it stands in, which
//! is all that gravity needs. Either way a chunk stays compressed, and shared between bots, until one looks into it.

mod arrival;
mod chunk;
mod columns;
mod dimensions;
mod find;
mod index;
mod neighbours;
pub(super) mod routes;
pub mod sections;
mod sight;
mod store;
mod support;
mod view;

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;
use std::time::Instant;

use bot_packets::games::minecraft::tables::{State, Tables};

use self::arrival::Arrival;
pub(super) use self::arrival::CHUNK_PATIENCE;
use self::chunk::Column;
use self::columns::{Area, ChunkPlace, Columns};
use self::dimensions::{Dimension, Dimensions};
pub(super) use self::find::{BlockSearch, Progress};
pub(super) use self::sight::Sighting;
pub(super) use self::store::ChunkStore;
use self::store::SpareKey;
pub(super) use self::support::{SIDES, Support, beside, floor_under, raised};
pub(super) use self::view::View;
pub(super) use crate::kit::verbs::cell;
use crate::system::lock;

/// A block's x, y and z.
pub(super) type Cell = [i32; 3];

/// What a server can make one bot hold, were all of it read; later chunks are not seen. The widest view takes less.
const MAX_WEIGHT: usize = 256 << 20;
/// The same for a bot that will keep only where it stands, but has yet to learn where that is.
const MAX_WEIGHT_UNPLACED: usize = 32 << 20;
/// How far from its middle a body can touch a block in one tick.
const STANDING_MARGIN: i32 = 2;
/// How many chunks behind it a bot keeps unpacked. One that wanders about a spot does not leave those.
const UNPACKED_BEHIND: u32 = 2;
const REMEMBERED_CHANGES: usize = 256;

/// Something that has happened to the terrain.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Change {
    Block(Cell),
    /// It came or went.
    Chunk {
        x: i32,
        z: i32,
    },
}

pub(super) struct Terrain {
    store: Arc<ChunkStore>,
    dimensions: Option<Arc<Dimensions>>,
    /// `None` if the server has not described this one, as a server without terrain does not.
    dimension: Option<Dimension>,
    /// The hash of its name.
    world: u32,
    columns: Columns,
    weight: u32,
    revision: u64,
    /// The x and z of the block that the bot is in. `None` until it has been placed in this world.
    centre: Option<[i32; 2]>,
    /// Where the chunks that it has been sent lie, whether it has kept them or not.
    sent: Area,
    /// Only a bot that keeps every chunk has one.
    history: Option<Box<History>>,
}

#[derive(Default)]
struct History {
    /// One for each of the latest revisions.
    changes: VecDeque<Change>,
    arrival: Arrival,
}

fn chunk_of(x: i32, z: i32) -> ChunkPlace {
    [x >> 4, z >> 4]
}

/// What others ask.
impl Terrain {
    pub fn new(store: Arc<ChunkStore>, keeps_all: bool) -> Terrain {
        Terrain {
            store,
            dimensions: None,
            dimension: None,
            world: 0,
            columns: Columns::default(),
            weight: 0,
            revision: 0,
            centre: None,
            sent: Area::EMPTY,
            history: keeps_all.then(Box::default),
        }
    }

    /// For reading blocks. It remembers the last chunk, so one should serve for many.
    pub fn view(&self) -> View<'_> {
        View::of(self)
    }

    pub fn tables(&self) -> &Arc<Tables> {
        &self.store.tables
    }

    /// Whether it keeps more than where the bot stands.
    pub fn keeps_all(&self) -> bool {
        self.history.is_some()
    }

    /// Whether chunks can be expected, and read.
    pub fn is_described(&self) -> bool {
        self.dimension.is_some()
    }

    pub fn is_empty(&self) -> bool {
        self.columns.is_empty()
    }

    /// Whether it has the blocks at this x and z.
    pub fn is_loaded(&self, x: i32, z: i32) -> bool {
        self.is_described() && self.has_chunk(chunk_of(x, z))
    }

    pub fn has_chunk(&self, place: ChunkPlace) -> bool {
        self.columns.get(place).is_some()
    }

    /// The y at which there can be blocks.
    pub fn heights(&self) -> Range<i32> {
        self.dimension.map_or(0..0, Dimension::heights)
    }

    /// As the nether is, where lava flows faster.
    pub fn is_ultrawarm(&self) -> bool {
        self.dimension.is_some_and(|dimension| dimension.is_ultrawarm)
    }

    /// Grows with every change.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// `None` if there have been too many to tell.
    pub fn changes_since(&self, revision: u64) -> Option<impl Iterator<Item = Change>> {
        let changes = &self.history.as_ref()?.changes;
        let count = usize::try_from(self.revision.checked_sub(revision)?).ok()?;
        Some(changes.range(changes.len().checked_sub(count)?..).copied())
    }

    /// The server has said where its chunks will lie.
    pub fn expect_chunks(&mut self) {
        if let Some(history) = &mut self.history {
            history.arrival.is_promised = true;
        }
    }

    /// Sets a block before the server has confirmed it, as a client does.
    pub fn predict(&mut self, cell: Cell, state: State) {
        self.change(chunk_of(cell[0], cell[2]), [(cell, state)]);
    }

    /// The bot is here now.
    #[inline]
    pub fn follow(&mut self, [x, _, z]: [f64; 3]) {
        let centre = [cell(x), cell(z)];
        let before = self.standing_area();
        let last = self.centre.replace(centre);
        if self.keeps_all() {
            if let Some([last_x, last_z]) = last {
                self.pack_up_behind(chunk_of(last_x, last_z), chunk_of(centre[0], centre[1]));
            }
        } else if before != self.standing_area() {
            self.keep_only(Area::around(centre, STANDING_MARGIN));
        }
    }
}

/// How chunks come, change and go.
impl Terrain {
    fn standing_area(&self) -> Option<Area> {
        self.centre.map(|centre| Area::around(centre, STANDING_MARGIN))
    }

    fn spare_key(&self, place: ChunkPlace) -> SpareKey {
        SpareKey { world: self.world, place }
    }

    /// An explorer would otherwise hold the surface of every chunk that its searches have crossed, until it is out of view.
    #[inline]
    fn pack_up_behind(&mut self, from: ChunkPlace, to: ChunkPlace) {
        if from == to {
            return;
        }
        let distance = |[x, z]: ChunkPlace, other: ChunkPlace| x.abs_diff(other[0]).max(z.abs_diff(other[1]));
        self.columns.each_mut(|place, column| {
            if distance(place, to) > distance(place, from).max(UNPACKED_BEHIND) {
                column.forget_surface();
            }
        });
    }

    fn keep_only(&mut self, area: Area) {
        let store = self.store.clone();
        let mut spare = lock(&store.spare);
        self.weight = 0;
        for (place, column) in std::mem::take(&mut self.columns).into_list() {
            if area.contains(place) {
                self.hold(place, column);
            } else {
                spare.put(self.spare_key(place), column);
            }
        }
        for place in area.places() {
            // One that this bot was never sent may be of another server, and the right one is on its way.
            if !self.has_chunk(place)
                && self.sent.contains(place)
                && let Some(column) = spare.take_copy(self.spare_key(place))
            {
                self.hold(place, column);
            }
        }
    }

    fn record(&mut self, change: Change) {
        self.revision += 1;
        if let Some(history) = &mut self.history {
            if history.changes.len() == REMEMBERED_CHANGES {
                history.changes.pop_front();
            }
            history.changes.push_back(change);
        }
    }

    fn hold(&mut self, place: ChunkPlace, column: Column) {
        self.weight += column.weight() as u32;
        self.columns.insert(place, column);
        self.record(Change::Chunk { x: place[0], z: place[1] });
    }

    fn release(&mut self, place: ChunkPlace) {
        if let Some(column) = self.columns.remove(place) {
            self.weight -= column.weight() as u32;
            self.record(Change::Chunk { x: place[0], z: place[1] });
        }
    }

    fn load(&mut self, place: ChunkPlace, column: Column, now: Instant) {
        // Before 1.17 every dimension is as high, so a chunk is description enough.
        if self.store.release < super::release::V1_17 {
            self.dimension.get_or_insert(Dimension::CLASSIC);
        }
        self.release(place);
        self.sent.include(place);
        let weight = self.weight as usize + column.weight();
        if let Some(history) = &mut self.history {
            history.arrival.chunk_came(self.centre.is_none_or(|[x, z]| chunk_of(x, z) == place), now);
            if weight <= MAX_WEIGHT {
                self.hold(place, column);
            }
        } else if weight <= MAX_WEIGHT_UNPLACED && self.standing_area().is_none_or(|area| area.contains(place)) {
            self.hold(place, column);
        } else {
            lock(&self.store.spare).put(self.spare_key(place), column);
        }
    }

    fn unload(&mut self, place: ChunkPlace) {
        self.release(place);
        if !self.keeps_all() {
            lock(&self.store.spare).remove(self.spare_key(place));
        }
    }

    fn unload_all(&mut self) {
        self.columns = Columns::default();
        self.weight = 0;
        self.sent = Area::EMPTY;
        self.revision += 1;
        if let Some(history) = &mut self.history {
            **history = History::default();
        }
    }

    /// Edits a chunk that the bot holds, and returns whether it does.
    fn edit(&mut self, place: ChunkPlace, edit: impl FnOnce(&mut Column)) -> bool {
        let Some(column) = self.columns.get_mut(place) else { return false };
        self.weight -= column.weight() as u32;
        edit(column);
        self.weight += column.weight() as u32;
        if self.weight as usize > 2 * MAX_WEIGHT {
            self.release(place);
        }
        true
    }

    /// Sets blocks that all lie in one chunk.
    fn change(&mut self, place: ChunkPlace, changes: impl IntoIterator<Item = (Cell, State)>) {
        let Some(dimension) = self.dimension else { return };
        let changes = changes.into_iter().filter_map(|(cell, state)| Some((cell, dimension.index(cell)?, state)));
        if self.has_chunk(place) {
            for (cell, index, state) in changes {
                self.edit(place, |column| column.set(index, state));
                self.record(Change::Block(cell));
            }
        } else if !self.keeps_all() {
            let set_all = |column: &mut Column| changes.for_each(|(_, index, state)| column.set(index, state));
            lock(&self.store.spare).change(self.spare_key(place), set_all);
        }
    }
}

#[cfg(test)]
impl Terrain {
    /// Air in the chunks whose x and z are both in `chunks`, but for these blocks. Its heights are -64 to 319.
    pub fn of_blocks(
        tables: Arc<Tables>,
        chunks: std::ops::RangeInclusive<i32>,
        blocks: impl IntoIterator<Item = (Cell, State)>,
    ) -> Terrain {
        let mut terrain = Terrain::new(Arc::new(ChunkStore::new(super::release::V26_1, tables)), true);
        terrain.dimension = Some(Dimension::OVERWORLD);
        let air = Arc::new(chunk::Chunk::of(vec![sections::Stack::of(Vec::new())]));
        for x in chunks.clone() {
            for z in chunks.clone() {
                terrain.hold([x, z], Column::new(air.clone(), 0));
            }
        }
        for (cell, state) in blocks {
            terrain.predict(cell, state);
        }
        terrain
    }
}

#[test]
fn a_surface_is_shared_and_is_freed_once_every_bot_has_left_it_behind() {
    use self::chunk::{Depth, Parts};

    let dialect = bot_net::Dialect::load("minecraft@26.1").unwrap();
    let tables = Arc::new(Tables::of(&dialect.protocol).unwrap());
    let index = dialect.schema().family(bot_packets::Side::Server, "map_chunk").next().unwrap().index;
    let sealed = bot_net::Sealed::plain(index, &[0; 20]);
    let chunk = Arc::new(chunk::Chunk::sealed(&sealed, Parts::one(&sealed), &dialect));
    let is_unpacked = || Column::new(chunk.clone(), 0).is_read(Depth::Surface);
    let [mut first, mut second] = [(); 2].map(|()| {
        let mut terrain = Terrain::of_blocks(tables.clone(), 1..=1, []);
        terrain.hold([0, 0], Column::new(chunk.clone(), 0));
        terrain.follow([-90.0, 0.0, 0.0]);
        terrain.view().block([0, 0, 0]);
        terrain
    });
    for x in -90..90 {
        first.follow([x.into(), 0.0, 0.0]);
    }
    for x in -90..48 {
        second.follow([x.into(), 0.0, 0.0]);
        assert!(is_unpacked(), "at {x}");
    }
    second.follow([48.0, 0.0, 0.0]);
    assert!(!is_unpacked());
    second.view().block([0, 0, 0]);
    assert!(is_unpacked());
}
