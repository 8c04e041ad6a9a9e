//! How deep and how high each dimension goes, which four generations of servers say in four ways.

use bot_packets::Value;
use serde_json::Value as Json;

use crate::games::minecraft::packets::play::Destination;
use crate::games::minecraft::packets::terrain::RegistryData;
use crate::games::minecraft::text::untag;

const REGISTRY: &str = "minecraft:dimension_type";
const MAX_DIMENSIONS: usize = 1024;

#[derive(Debug, Clone, Copy)]
pub(super) struct Heights {
    bottom: i16,
    count: u16,
}

impl Heights {
    fn of(dimension: &Json) -> Option<Heights> {
        let bottom = dimension["min_y"].as_i64()?.try_into().ok()?;
        let count = dimension["height"].as_i64()?.try_into().ok()?;
        Some(Heights { bottom, count })
    }

    /// Of a block within its chunk.
    #[inline]
    pub fn index(self, [x, y, z]: [i32; 3]) -> Option<u32> {
        let level = y.wrapping_sub(self.bottom.into()) as u32;
        (level < self.count.into()).then_some(level << 8 | (z as u32 & 15) << 4 | x as u32 & 15)
    }
}

struct Dimension {
    name: String,
    /// `None` if the server has named it without describing it.
    heights: Option<Heights>,
}

/// In the order of their ids.
#[derive(Default)]
pub(super) struct Dimensions(Vec<Dimension>);

impl Dimensions {
    /// Before 1.20.5, all registries come as one NBT value. It is null in a release whose packet has none.
    pub fn learn_from_all(&mut self, registries: Value) {
        if registries.is_null() {
            return;
        }
        let registry = untag(registries.get("value").get(REGISTRY));
        self.0.clear();
        for entry in registry["value"].as_array().into_iter().flatten().take(MAX_DIMENSIONS) {
            let name = entry["name"].as_str().unwrap_or_default().into();
            self.0.push(Dimension { name, heights: Heights::of(&entry["element"]) });
        }
    }

    /// From 1.20.5, each registry has a packet of its own.
    pub fn learn_from_one(&mut self, registry: RegistryData) {
        if registry.name() != Some(REGISTRY) {
            return;
        }
        self.0.clear();
        for entry in registry.entries().into_iter().flatten().take(MAX_DIMENSIONS) {
            self.0.push(Dimension { name: entry.name().into(), heights: Heights::of(&untag(entry.value())) });
        }
    }

    pub fn heights_of(&self, destination: Destination) -> Option<Heights> {
        if let Some(state) = destination.world_state() {
            return self.0.get(usize::try_from(state.dimension_id()).ok()?)?.heights;
        }
        match destination.dimension().as_str() {
            Some(name) => self.0.iter().find(|dimension| dimension.name == name)?.heights,
            None => Heights::of(&untag(destination.dimension())),
        }
    }
}
