//! The chunks that one bot holds, by place.

use rustc_hash::FxHashMap;

use super::chunk::Column;

/// A chunk's x and z, which are those of its blocks divided by 16.
pub(in super::super) type ChunkPlace = [i32; 2];

/// A bot on a corner stands in four chunks.
const FEW: usize = 4;

/// A bot that keeps only where it stands should not pay for a hash table.
pub(super) enum Columns {
    Few(Vec<(ChunkPlace, Column)>),
    Many(Box<FxHashMap<ChunkPlace, Column>>),
}

impl Default for Columns {
    fn default() -> Columns {
        Columns::Few(Vec::new())
    }
}

impl Columns {
    pub fn is_empty(&self) -> bool {
        match self {
            Columns::Few(list) => list.is_empty(),
            Columns::Many(map) => map.is_empty(),
        }
    }

    #[inline]
    pub fn get(&self, place: ChunkPlace) -> Option<&Column> {
        match self {
            Columns::Few(list) => list.iter().find(|(held, _)| *held == place).map(|(_, column)| column),
            Columns::Many(map) => map.get(&place),
        }
    }

    pub fn get_mut(&mut self, place: ChunkPlace) -> Option<&mut Column> {
        match self {
            Columns::Few(list) => list.iter_mut().find(|(held, _)| *held == place).map(|(_, column)| column),
            Columns::Many(map) => map.get_mut(&place),
        }
    }

    pub fn each_mut(&mut self, mut visit: impl FnMut(ChunkPlace, &mut Column)) {
        match self {
            Columns::Few(list) => list.iter_mut().for_each(|(place, column)| visit(*place, column)),
            Columns::Many(map) => map.iter_mut().for_each(|(place, column)| visit(*place, column)),
        }
    }

    /// The place must be free.
    pub fn insert(&mut self, place: ChunkPlace, column: Column) {
        match self {
            Columns::Few(list) if list.len() < FEW => {
                list.reserve_exact(1);
                list.push((place, column));
            }
            Columns::Few(list) => *self = Columns::Many(Box::new(list.drain(..).chain([(place, column)]).collect())),
            Columns::Many(map) => drop(map.insert(place, column)),
        }
    }

    pub fn remove(&mut self, place: ChunkPlace) -> Option<Column> {
        match self {
            Columns::Few(list) => Some(list.swap_remove(list.iter().position(|(held, _)| *held == place)?).1),
            Columns::Many(map) => map.remove(&place),
        }
    }

    pub fn into_list(self) -> Vec<(ChunkPlace, Column)> {
        match self {
            Columns::Few(list) => list,
            Columns::Many(map) => map.into_iter().collect(),
        }
    }
}

/// The chunks from one corner to the other, both included.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Area {
    min: ChunkPlace,
    max: ChunkPlace,
}

impl Area {
    pub const EMPTY: Area = Area { min: [i32::MAX; 2], max: [i32::MIN; 2] };
    /// No server shows a player more chunks in a row.
    const WIDEST_VIEW: u32 = 129;

    /// The chunks within `margin` blocks of a block's x and z.
    pub fn around(block: [i32; 2], margin: i32) -> Area {
        Area { min: block.map(|axis| (axis - margin) >> 4), max: block.map(|axis| (axis + margin) >> 4) }
    }

    pub fn contains(self, place: ChunkPlace) -> bool {
        (0..2).all(|axis| (self.min[axis]..=self.max[axis]).contains(&place[axis]))
    }

    /// Grows to hold a chunk, or starts afresh from one that is too far away to be of the same view.
    pub fn include(&mut self, place: ChunkPlace) {
        let min = [0, 1].map(|axis| self.min[axis].min(place[axis]));
        let max = [0, 1].map(|axis| self.max[axis].max(place[axis]));
        let is_one_view = (0..2).all(|axis| max[axis].abs_diff(min[axis]) < Area::WIDEST_VIEW);
        *self = if is_one_view { Area { min, max } } else { Area { min: place, max: place } };
    }

    pub fn places(self) -> impl Iterator<Item = ChunkPlace> {
        (self.min[0]..=self.max[0]).flat_map(move |x| (self.min[1]..=self.max[1]).map(move |z| [x, z]))
    }
}
