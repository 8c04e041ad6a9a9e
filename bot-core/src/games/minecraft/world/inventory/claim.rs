//! A stack as a client describes it to the server.

use bot_packets::Arg;
use serde_json::{Value as Json, json};

use super::stack::Data;
use super::{Stack, hash};
use crate::games::minecraft::packets::items::ClaimedStack;
use crate::games::minecraft::release::V1_21_5;

/// The number of the item in an empty slot, before 1.13.2.
const NO_ITEM: i64 = -1;

/// Owns what a [`ClaimedStack`] borrows.
pub struct Claim {
    number: i64,
    count: i64,
    damage: i64,
    data: Data,
    is_hashed: bool,
}

fn length(list: &Json) -> usize {
    list.as_array().map_or(0, Vec::len)
}

impl Claim {
    pub fn of(stack: Option<&Stack>, release: i32) -> Claim {
        let is_hashed = release >= V1_21_5;
        let Some(stack) = stack else {
            return Claim { number: NO_ITEM, count: 0, damage: 0, data: Data::default(), is_hashed };
        };
        let mut data = stack.data();
        if is_hashed && let Some(components) = data.components.as_array_mut() {
            for component in components {
                let hash = hash::of_component(component["type"].as_str().unwrap_or_default(), &component["data"]);
                // A hash that is wrong only makes the server send the stack again.
                *component = json!({ "type": component["type"], "hash": hash.unwrap_or_default() as i32 });
            }
        }
        Claim { number: stack.number(), count: stack.count, damage: stack.damage(), data, is_hashed }
    }

    /// One stone.
    pub(super) fn of_anything() -> Claim {
        Claim { number: 1, count: 1, damage: 0, data: Data::default(), is_hashed: false }
    }

    pub fn stack(&self) -> ClaimedStack<'_> {
        ClaimedStack {
            present: self.count > 0,
            item_id: self.number,
            count: self.count,
            damage: self.damage,
            nbt: Arg::Json(&self.data.nbt),
            component_count: length(&self.data.components),
            removed_count: length(&self.data.removed),
            components: Arg::Json(&self.data.components),
            removed: Arg::Json(&self.data.removed),
        }
    }

    /// For a click, which from 1.21.5 leaves an empty stack out.
    pub(super) fn in_click(&self) -> Option<ClaimedStack<'_>> {
        (self.count > 0 || !self.is_hashed).then(|| self.stack())
    }
}
