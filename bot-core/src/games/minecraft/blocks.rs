//! Blocks as scripts name them and are given them.

use std::collections::BTreeMap;

use bot_packets::games::minecraft::tables::Block;
use serde_json::Value as Json;

use super::terrain::Cell;
use crate::kit::verbs::{BlockPlace, Container};
use crate::{Argument, VerbOutput};

/// A block of the world.
#[derive(Debug, Clone, PartialEq, serde::Serialize)]
pub struct WorldBlock {
    /// As the newest release calls it, such as `oak_log`.
    pub name: String,
    /// Grows to the east.
    pub x: i32,
    /// Grows upwards.
    pub y: i32,
    /// Grows to the south.
    pub z: i32,
    /// Each a boolean, a number or a word.
    pub properties: BTreeMap<String, Json>,
}

impl WorldBlock {
    pub(super) fn new(block: Block, [x, y, z]: Cell) -> WorldBlock {
        let typed = |value: &str| match (value.parse::<bool>(), value.parse::<i64>()) {
            (Ok(flag), _) => Json::from(flag),
            (_, Ok(number)) => Json::from(number),
            _ => Json::from(value),
        };
        let properties = block.properties().map(|(name, value)| (name.into(), typed(value))).collect();
        WorldBlock { name: block.name().into(), x, y, z, properties }
    }
}

impl VerbOutput for Option<WorldBlock> {
    const LUA_TYPE: &'static str = "Block?";
}

impl VerbOutput for Vec<WorldBlock> {
    const LUA_TYPE: &'static str = "Block[]";
}

impl From<&WorldBlock> for BlockPlace {
    fn from(block: &WorldBlock) -> BlockPlace {
        BlockPlace([block.x, block.y, block.z])
    }
}

impl From<&WorldBlock> for Container {
    fn from(block: &WorldBlock) -> Container {
        Container::Block(block.into())
    }
}

/// Which blocks [`Bot::find_blocks`](crate::Bot::find_blocks) looks for.
#[derive(Debug, Clone, PartialEq)]
pub struct BlockQuery {
    /// Any of these will do. In a name, `*` stands for any text.
    pub names: Vec<String>,
    /// The values that its properties must have, as the game's commands write them.
    pub properties: BTreeMap<String, String>,
    /// In blocks, from the bot's feet to a block's middle.
    pub within: f64,
    /// The most to give.
    pub count: usize,
}

impl BlockQuery {
    /// Making more would hold the thread's other bots up.
    const MAX_COUNT: usize = 4096;
    const MAX_NAMES: usize = 256;
    const KEYS: [&str; 4] = ["name", "properties", "within", "count"];
}

impl From<&str> for BlockQuery {
    fn from(name: &str) -> BlockQuery {
        BlockQuery { names: vec![name.into()], properties: BTreeMap::new(), within: 32.0, count: 256 }
    }
}

impl Argument for BlockQuery {
    const LUA_TYPE: &'static str = "BlockQuery|string";
    const EXPECTED: &'static str = "table with a `name` and at most `within`, `count` and `properties`";

    fn read(value: &Json) -> Option<BlockQuery> {
        if let Some(name) = value.as_str() {
            return Some(name.into());
        }
        let given = value.as_object().filter(|it| it.keys().all(|key| BlockQuery::KEYS.contains(&key.as_str())))?;
        let text = |value: &Json| value.as_str().map(String::from);
        let names = match given.get("name")? {
            Json::Object(list) => list.values().map(text).collect::<Option<_>>()?,
            name => vec![text(name)?],
        };
        let mut query = BlockQuery { names, ..BlockQuery::from("") };
        if let Some(within) = given.get("within") {
            query.within = within.as_f64()?;
        }
        if let Some(count) = given.get("count") {
            query.count = count.as_f64().filter(|count| count.fract() == 0.0)? as usize;
        }
        if let Some(properties) = given.get("properties") {
            for (name, value) in properties.as_object()? {
                let spelled = text(value).or(value.as_f64().map(|number| number.to_string()));
                query.properties.insert(name.clone(), spelled.or(value.as_bool().map(|flag| flag.to_string()))?);
            }
        }
        Some(query)
    }

    fn problem(&self) -> Option<&'static str> {
        if !(1..=BlockQuery::MAX_NAMES).contains(&self.names.len()) {
            Some("with 1 to 256 names")
        } else if !(1..=BlockQuery::MAX_COUNT).contains(&self.count) {
            Some("whose `count` is from 1 to 4096")
        } else if self.within.is_nan() || self.within < 0.0 {
            Some("whose `within` is 0 or more")
        } else {
            None
        }
    }
}
