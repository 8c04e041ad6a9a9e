//! How deep and how high each dimension goes, which four generations of servers say in four ways.

use bot_packets::Packet;
use serde_json::Value as Json;

use super::super::text::untag;

const REGISTRY: &str = "minecraft:dimension_type";
const MAX_DIMENSIONS: usize = 1024;

#[derive(Debug, Clone, Copy)]
pub(super) struct Heights {
    bottom: i16,
    count: u16,
}

impl Heights {
    fn of(dimension: &Json) -> Option<Heights> {
        let [bottom, count] = ["min_y", "height"].map(|key| dimension[key].as_i64());
        Some(Heights { bottom: bottom?.try_into().ok()?, count: count?.try_into().ok()? })
    }

    /// Of a block within its chunk.
    #[inline]
    pub fn index(self, [x, y, z]: [i32; 3]) -> Option<u32> {
        let level = y.wrapping_sub(self.bottom.into()) as u32;
        (level < self.count.into()).then_some(level << 8 | (z as u32 & 15) << 4 | x as u32 & 15)
    }
}

/// By name, in the order of their ids.
#[derive(Default)]
pub(super) struct Dimensions(Vec<(String, Option<Heights>)>);

impl Dimensions {
    pub fn learn(&mut self, packet: &Packet) {
        let codec = ["codec", "dimensionCodec"].into_iter().map(|name| packet.get(name)).find(|it| !it.is_null());
        if let Some(codec) = codec {
            let registry = untag(codec.get("value").get(REGISTRY));
            let entries = registry["value"].as_array().into_iter().flatten().take(MAX_DIMENSIONS);
            self.0 =
                entries.map(|it| (it["name"].as_str().unwrap_or("").into(), Heights::of(&it["element"]))).collect();
        } else if packet.get("id").as_str() == Some(REGISTRY) {
            let entries = packet.get("entries").children().take(MAX_DIMENSIONS);
            self.0 = entries
                .map(|it| (it.get("key").as_str().unwrap_or("").into(), Heights::of(&untag(it.get("value")))))
                .collect();
        }
    }

    /// Of the dimension that a `login` or `respawn` leads to.
    pub fn entered(&self, packet: &Packet) -> Option<Heights> {
        let given = packet.get("dimension");
        match (packet.get("worldState").get("dimension").as_i64(), packet.get("worldType").as_str().or(given.as_str()))
        {
            (Some(id), _) => self.0.get(id as usize)?.1,
            (_, Some(name)) => self.0.iter().find(|it| it.0 == name)?.1,
            _ => Heights::of(&untag(given)),
        }
    }
}

/// Of the world that a `login` or `respawn` leads to, in any version.
pub(in super::super) fn world_name(packet: &Packet) -> String {
    let numbered = || match packet.get("dimension").as_i64() {
        Some(-1) => "minecraft:the_nether",
        Some(1) => "minecraft:the_end",
        _ => "minecraft:overworld",
    };
    packet.get("worldState").get("name").as_str().or(packet.get("worldName").as_str()).unwrap_or_else(numbered).into()
}
