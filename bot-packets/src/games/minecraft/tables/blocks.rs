//! Every block of a version, expanded into its states.
//!
//! | List | An entry |
//! |---|---|
//! | `shapes` | boxes joined by `;`, each its least and then its greatest x, y and z in sixteenths; `-` for none |
//! | `outlines` | the shape of each of a block's states, with `7x3` for `7,7,7` |
//! | `properties` | those of a block, joined by `;`: `axis=x,y,z`, or a name alone for `true,false` |
//! | `block_types` | name, outline, hardness, materials, harvest tier, properties, default state, and drops |
//! | `legacy_states` | before 1.13, for each block id the states of its 16 data values |
//!
//! A block that lists no drops gives itself, and `-` is nothing.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::block::{Aabb, Block, Facing, State};
use super::lists::{Lists, fields, number_or};
use super::traits::{self, Kind, flag, material};
use super::{GAP, TablesError};

pub(in super::super) const LIST: &str = "block_types";
/// Two more stand for what has not been sent and what the tables lack.
const MAX_STATES: usize = u16::MAX as usize - 2;
const DATA_VALUES: usize = 16;
const CUBE: Aabb = Aabb { min: [0.0; 3], max: [1.0; 3] };

#[derive(Debug)]
pub(super) struct Shape {
    pub boxes: Box<[Aabb]>,
    pub top: f64,
}

#[derive(Debug)]
pub(super) struct Property {
    pub name: String,
    values: Vec<String>,
    /// How many states pass between one value and the next. The last property changes fastest.
    stride: usize,
}

impl Property {
    pub fn value_at(&self, offset: usize) -> &str {
        &self.values[offset / self.stride % self.values.len()]
    }

    pub fn offset_with(&self, offset: usize, value: &str) -> Option<usize> {
        let old = offset / self.stride % self.values.len();
        let new = self.values.iter().position(|known| known == value)?;
        Some(offset + new * self.stride - old * self.stride)
    }
}

#[derive(Debug, Default)]
pub(super) struct BlockType {
    pub name: String,
    pub first: State,
    default: State,
    pub properties: Arc<[Property]>,
    pub hardness: Option<f32>,
    pub materials: u16,
    /// The least tier of tool that harvests it. `None` if a hand does.
    pub tier: Option<u8>,
    pub drops: Vec<String>,
}

impl BlockType {
    fn state_count(&self) -> usize {
        self.properties.first().map_or(1, |property| property.stride * property.values.len())
    }
}

/// What is asked of a state in every tick, worked out beforehand.
#[derive(Debug)]
pub(super) struct StateFacts {
    pub state: State,
    pub block: u16,
    pub shape: u16,
    pub flags: u16,
    pub kind: Kind,
    pub level: u8,
    pub facing: Option<Facing>,
}

/// Some states in a row that have one shape.
struct Run {
    shape: u16,
    count: u16,
}

/// Every block of a version.
#[derive(Debug)]
pub struct Blocks {
    pub(super) types: Vec<BlockType>,
    pub(super) shapes: Vec<Shape>,
    /// The last two are the unloaded and the unknown block.
    states: Vec<StateFacts>,
    by_name: FxHashMap<String, State>,
    /// By 16 times the id plus the data value. Empty from 1.13.
    legacy: Vec<Option<State>>,
}

impl Blocks {
    pub(super) fn read(lists: &Lists) -> Result<Blocks, TablesError> {
        let mut blocks = Blocks {
            types: Vec::new(),
            shapes: lists.parse("shapes", read_shape)?,
            states: Vec::new(),
            by_name: FxHashMap::default(),
            legacy: lists.parse("legacy_states", read_legacy)?.concat(),
        };
        let shape_count = u16::try_from(blocks.shapes.len()).map_err(|_| TablesError::damaged("[shapes]"))?;
        let outlines = lists.parse("outlines", |entry| read_outline(entry, shape_count))?;
        let properties = lists.parse("properties", read_properties)?;
        lists.parse(LIST, |entry| blocks.read_type(entry, &outlines, &properties))?;
        blocks.by_name = blocks.types.iter().map(|block| (block.name.clone(), block.default)).collect();

        blocks.shapes.push(Shape { boxes: [CUBE].into(), top: 1.0 });
        for name in ["unloaded", "unknown"] {
            let first = State(blocks.states.len() as u16);
            let block = BlockType { name: name.into(), first, default: first, ..BlockType::default() };
            blocks.add(block, [shape_count].into_iter());
        }
        blocks.states.shrink_to_fit();
        Ok(blocks)
    }

    fn read_type(&mut self, entry: &str, outlines: &[Vec<Run>], property_sets: &[Arc<[Property]>]) -> Option<()> {
        let [name, outline, hardness, materials, tier, properties, default, drops] = fields(entry);
        let first = State(self.states.len() as u16);
        let default: u16 = number_or(default, 0)?;
        let mut block = BlockType {
            name: name.into(),
            first,
            default: State(first.0.checked_add(default)?),
            hardness: if hardness == GAP { None } else { Some(number_or(hardness, 0.0)?) },
            tier: if tier.is_empty() { None } else { Some(tier.parse().ok()?) },
            ..BlockType::default()
        };
        if !properties.is_empty() {
            block.properties = property_sets.get(properties.parse::<usize>().ok()?)?.clone();
        }
        for word in materials.split_terminator(',') {
            block.materials |= material::named(word)?;
        }
        block.drops = match drops {
            "" => vec![name.into()],
            GAP => Vec::new(),
            names => names.split(',').map(String::from).collect(),
        };
        let count = block.state_count();
        if self.states.len() + count > MAX_STATES || usize::from(default) >= count {
            return None;
        }
        // An outline that is shorter than the block's states starts again, so one shape serves for all.
        let runs = outlines.get(outline.parse::<usize>().ok()?)?.iter();
        self.add(block, runs.flat_map(|run| std::iter::repeat_n(run.shape, run.count.into())).cycle().take(count));
        Some(())
    }

    fn add(&mut self, block: BlockType, shapes: impl Iterator<Item = u16>) {
        let kind = Kind::of(&block.name);
        let mut flags = traits::flags_of(&block.name, kind);
        if !self.legacy.is_empty() && traits::depends_on_neighbours(&block.name, kind) {
            flags |= flag::DERIVED;
        }
        for (offset, shape) in shapes.enumerate() {
            let state = State(self.states.len() as u16);
            let mut facts =
                StateFacts { state, block: self.types.len() as u16, shape, flags, kind, level: 0, facing: None };
            match *self.shapes[usize::from(shape)].boxes {
                [] => {}
                [CUBE] => facts.flags |= flag::COLLIDES | flag::FULL_CUBE,
                _ => facts.flags |= flag::COLLIDES,
            }
            for property in block.properties.iter() {
                traits::apply_property(&mut facts, &property.name, property.value_at(offset));
            }
            self.states.push(facts);
        }
        self.types.push(block);
    }

    /// The block in that state. A state that the tables lack is a whole block named `unknown`.
    #[inline]
    pub fn get(&self, state: State) -> Block<'_> {
        let last = self.states.len() - 1;
        Block { blocks: self, facts: &self.states[usize::from(state.0).min(last)] }
    }

    /// The state that the wire numbers so, which before 1.13 is 16 times the block's id plus its data value.
    #[inline]
    pub fn of_wire(&self, number: i64) -> State {
        let unknown = State(self.states.len() as u16 - 1);
        let Ok(number) = u16::try_from(number) else { return unknown };
        if !self.legacy.is_empty() {
            return self.legacy.get(usize::from(number)).copied().flatten().unwrap_or(unknown);
        }
        if usize::from(number) < self.states.len() - 2 { State(number) } else { unknown }
    }

    /// The block of that name, in its default state.
    pub fn named(&self, name: &str) -> Option<Block<'_>> {
        self.by_name.get(name).map(|&state| self.get(state))
    }

    /// Plain air.
    #[inline]
    pub fn air(&self) -> Block<'_> {
        self.get(State(0))
    }

    /// What stands for a block that the server has not sent.
    #[inline]
    pub fn unloaded(&self) -> Block<'_> {
        self.get(State(self.states.len() as u16 - 2))
    }

    /// One more than the highest state.
    pub fn state_count(&self) -> usize {
        self.states.len()
    }

    /// Each block of the game, in its default state.
    pub fn iter(&self) -> impl Iterator<Item = Block<'_>> {
        self.types[..self.types.len() - 2].iter().map(|block| self.get(block.default))
    }

    /// Every state of the same block.
    pub fn states_like(&self, block: Block) -> impl Iterator<Item = Block<'_>> + use<'_> {
        let block = &self.types[usize::from(block.facts.block)];
        (0..block.state_count() as u16).map(|offset| self.get(State(block.first.0 + offset)))
    }
}

fn read_shape(entry: &str) -> Option<Shape> {
    let read_box = |text: &str| {
        let numbers = text.split(',').map(|number| Some(number.parse::<f64>().ok()? / 16.0));
        let numbers: Vec<f64> = numbers.collect::<Option<_>>()?;
        let (min, max) = numbers.split_at_checked(3)?;
        let is_near = numbers.iter().all(|number| (-1.0..=2.0).contains(number));
        is_near.then_some(Aabb { min: min.try_into().ok()?, max: max.try_into().ok()? })
    };
    let boxes: Box<[Aabb]> =
        if entry == GAP { [].into() } else { entry.split(';').map(read_box).collect::<Option<_>>()? };
    Some(Shape { top: boxes.iter().map(|it| it.max[1]).fold(0.0, f64::max), boxes })
}

fn read_outline(entry: &str, shape_count: u16) -> Option<Vec<Run>> {
    let read_run = |text: &str| {
        let (shape, count) = text.split_once('x').unwrap_or((text, "1"));
        let run = Run { shape: shape.parse().ok()?, count: count.parse().ok()? };
        (run.shape < shape_count && run.count > 0).then_some(run)
    };
    entry.split(',').map(read_run).collect()
}

fn read_properties(entry: &str) -> Option<Arc<[Property]>> {
    const MAX_PROPERTIES: usize = 32;
    let mut properties = Vec::new();
    let mut stride = 1;
    for text in entry.rsplit(';') {
        let (name, values) = text.split_once('=').unwrap_or((text, "true,false"));
        let values: Vec<String> = values.split(',').map(String::from).collect();
        let next_stride = stride * values.len();
        if next_stride > MAX_STATES || properties.len() == MAX_PROPERTIES {
            return None;
        }
        properties.push(Property { name: name.into(), values, stride });
        stride = next_stride;
    }
    Some(properties.into_iter().rev().collect())
}

/// A list that is shorter than the data values starts again.
fn read_legacy(entry: &str) -> Option<Vec<Option<State>>> {
    if entry == GAP {
        return Some(vec![None; DATA_VALUES]);
    }
    entry.split(',').cycle().take(DATA_VALUES).map(|state| Some(Some(State(state.parse().ok()?)))).collect()
}
