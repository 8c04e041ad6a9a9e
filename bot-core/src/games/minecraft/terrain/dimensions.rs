//! How deep and how high each dimension goes, which five generations of servers say in five ways.

use std::ops::Range;

use bot_packets::Value;
use serde_json::Value as Json;

use super::Cell;
use crate::games::minecraft::packets::play::Destination;
use crate::games::minecraft::packets::terrain::RegistryData;
use crate::games::minecraft::release;
use crate::games::minecraft::text::untag;

const REGISTRY: &str = "minecraft:dimension_type";
const MAX_DIMENSIONS: usize = 1024;
const MAX_HEIGHT: u16 = 4064;
const LONGEST_NAME: usize = 256;

/// What a type of dimension is like.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Dimension {
    bottom: i16,
    height: u16,
    pub is_ultrawarm: bool,
}

impl Dimension {
    /// Every dimension before 1.17.
    pub const CLASSIC: Dimension = Dimension { bottom: 0, height: 256, is_ultrawarm: false };
    #[cfg(test)]
    pub const OVERWORLD: Dimension = Dimension { bottom: -64, height: 384, is_ultrawarm: false };

    fn of(element: &Json) -> Option<Dimension> {
        let bottom = element["min_y"].as_i64()?.try_into().ok()?;
        let height = element["height"].as_i64()?.try_into().ok().filter(|&height| height <= MAX_HEIGHT)?;
        let is_ultrawarm = element["ultrawarm"] == 1 || element["attributes"]["minecraft:gameplay/fast_lava"] == 1;
        Some(Dimension { bottom, height, is_ultrawarm })
    }

    /// The one that a player is put into. `None` if the server has not described it, as one without terrain does not.
    pub fn of_destination(destination: Destination, known: Option<&Dimensions>, release: i32) -> Option<Dimension> {
        let given = destination.dimension();
        if release < release::V1_17 {
            let is_described = match destination.level_type() {
                Some(level_type) => !level_type.is_empty(),
                None => given.as_str().map_or_else(|| untag(given)["ultrawarm"].is_number(), |name| !name.is_empty()),
            };
            let is_ultrawarm = destination.name() == "minecraft:the_nether";
            return is_described.then_some(Dimension { is_ultrawarm, ..Dimension::CLASSIC });
        }
        if let Some(state) = destination.world_state() {
            return known?.0.get(usize::try_from(state.dimension_id()).ok()?)?.dimension;
        }
        match given.as_str() {
            Some(name) => known?.0.iter().find(|entry| entry.name == name)?.dimension,
            None => Dimension::of(&untag(given)),
        }
    }

    pub fn heights(self) -> Range<i32> {
        i32::from(self.bottom)..i32::from(self.bottom) + i32::from(self.height)
    }

    /// Of a block within its chunk: x, then z, then y from the bottom.
    #[inline]
    pub fn index(self, [x, y, z]: Cell) -> Option<u32> {
        let level = y.wrapping_sub(self.bottom.into()) as u32;
        (level < self.height.into()).then_some(level << 8 | (z as u32 & 15) << 4 | x as u32 & 15)
    }
}

#[derive(PartialEq)]
struct Entry {
    name: String,
    /// `None` if the server has named it without describing it.
    dimension: Option<Dimension>,
}

impl Entry {
    fn new(name: &str, element: &Json) -> Entry {
        Entry { name: name[..name.floor_char_boundary(LONGEST_NAME)].into(), dimension: Dimension::of(element) }
    }
}

/// A server's types of dimension, in the order of their ids.
#[derive(Default, PartialEq)]
pub(super) struct Dimensions(Vec<Entry>);

impl Dimensions {
    /// Before 1.20.5, all registries come as one NBT value. It is null in a release whose packet has none.
    pub fn of_registries(registries: Value) -> Option<Dimensions> {
        if registries.is_null() {
            return None;
        }
        let registry = untag(registries.get("value").get(REGISTRY));
        let entries = registry["value"].as_array().into_iter().flatten().take(MAX_DIMENSIONS);
        let entry = |entry: &Json| Entry::new(entry["name"].as_str().unwrap_or_default(), &entry["element"]);
        Some(Dimensions(entries.map(entry).collect()))
    }

    /// From 1.20.5, each registry has a packet of its own.
    pub fn of_packet(registry: RegistryData) -> Option<Dimensions> {
        if registry.name() != Some(REGISTRY) {
            return Dimensions::of_registries(registry.registries());
        }
        let entries = registry.entries().into_iter().flatten().take(MAX_DIMENSIONS);
        Some(Dimensions(entries.map(|entry| Entry::new(entry.name(), &untag(entry.value()))).collect()))
    }
}
