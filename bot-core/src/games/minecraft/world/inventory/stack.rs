//! A stack of items, with all that is needed to describe it to the server again.

use std::hash::{DefaultHasher, Hasher};
use std::sync::Arc;

use bot_packets::bind::RecordView;
use bot_packets::games::minecraft::tables::{EquipmentSlot, ItemId, Tables};
use serde_json::Value as Json;

use super::{ARMOUR, OFF_HAND};
use crate::games::fields::raw_field;
use crate::games::minecraft::packets::items::Stack as SentStack;
use crate::games::minecraft::world::items;
use crate::world::Item;

/// More than this of a stack's data is not kept. The server then corrects what a click says of the stack.
const MAX_DATA_BYTES: usize = 32 * 1024;
/// The most that the game lets a component make of a stack's limit.
const LARGEST_LIMIT: i64 = 99;
const USUAL_LIMIT: i64 = 64;

#[derive(Clone)]
pub struct Stack {
    goods: Arc<Goods>,
    pub count: i64,
}

/// What the parts of a stack share when it is split.
struct Goods {
    item: Item,
    /// `None` for an item that the tables lack.
    type_id: Option<ItemId>,
    number: i64,
    damage: i64,
    limit: i64,
    worn_at: Option<i64>,
    fuel_ticks: u16,
    /// [`Data`] as JSON text, which takes far less memory than a tree. It is empty if there is none, or too much.
    data: Box<[u8]>,
    /// Of all the data, whether it is kept or not.
    digest: u64,
}

/// What sets a stack apart from a plain one of its item, in the form of the packets. What a release lacks is null.
#[derive(Default, serde::Deserialize)]
pub(super) struct Data {
    pub nbt: Json,
    pub components: Json,
    pub removed: Json,
}

fn data_of(stack: SentStack) -> Vec<u8> {
    let components = stack.as_value().get("components");
    let removed = stack.as_value().get("removeComponents");
    let mut text = Vec::new();
    let is_plain = stack.nbt().is_null() && components.children().chain(removed.children()).next().is_none();
    // Half a component, of a stack that could not be decoded, cannot be sent back.
    if is_plain || !stack.as_value().is_whole() {
        return text;
    }
    for (before, value) in [(r#"{"nbt":"#, stack.nbt()), (r#","components":"#, components), (r#","removed":"#, removed)]
    {
        text.extend(before.as_bytes());
        value.write_json(&mut text);
    }
    text.push(b'}');
    text
}

fn own_slot_of(slot: EquipmentSlot) -> i64 {
    match slot {
        EquipmentSlot::Head => ARMOUR.start,
        EquipmentSlot::Chest => ARMOUR.start + 1,
        EquipmentSlot::Legs => ARMOUR.start + 2,
        EquipmentSlot::Feet => ARMOUR.start + 3,
        EquipmentSlot::OffHand => OFF_HAND,
    }
}

impl Stack {
    /// `None` for an empty slot.
    pub(super) fn read(stack: SentStack, tables: &Tables) -> Option<Stack> {
        let item = items::read(stack, 0, tables)?;
        let number = stack.item_id()?;
        let damage = stack.damage().unwrap_or_default();
        let kind = tables.item(number, damage);
        let own_limit = stack.components().into_iter().flatten().find(|it| it.kind() == Some("max_stack_size"));
        let limit = own_limit.and_then(|it| it.data().as_i64()).or(kind.map(|kind| kind.stack_size.into()));
        let data = data_of(stack);
        let mut digest = DefaultHasher::new();
        digest.write(&data);
        let count = item.count;
        let goods = Goods {
            type_id: kind.map(|kind| kind.id),
            number,
            damage,
            limit: limit.unwrap_or(USUAL_LIMIT).clamp(1, LARGEST_LIMIT),
            worn_at: kind.and_then(|kind| kind.slot).map(own_slot_of),
            fuel_ticks: kind.map_or(0, |kind| kind.fuel_ticks),
            data: if data.len() <= MAX_DATA_BYTES { data.into() } else { Box::default() },
            digest: digest.finish(),
            item,
        };
        Some(Stack { goods: Arc::new(goods), count })
    }

    /// As scripts see it, in that slot.
    pub fn item(&self, slot: i64) -> Item {
        Item { id: slot, count: self.count, ..self.goods.item.clone() }
    }

    /// A custom name, or else the type's.
    pub fn name(&self) -> &str {
        &self.goods.item.name
    }

    /// Such as `oak_log`, in every version.
    pub fn type_name(&self) -> &str {
        raw_field(&self.goods.item.raw, "type").as_str().unwrap_or_default()
    }

    pub fn type_id(&self) -> Option<ItemId> {
        self.goods.type_id
    }

    /// How long each burns in a furnace.
    pub fn fuel_ticks(&self) -> i64 {
        self.goods.fuel_ticks.into()
    }

    /// The item's number on the wire.
    pub fn number(&self) -> i64 {
        self.goods.number
    }

    /// Before 1.13, its wear or its variant.
    pub fn damage(&self) -> i64 {
        self.goods.damage
    }

    /// How many fit in a slot.
    pub fn limit(&self) -> i64 {
        self.goods.limit
    }

    /// The slot of the bot's own window in which it is worn.
    pub fn worn_at(&self) -> Option<i64> {
        self.goods.worn_at
    }

    /// Whether the two can be put together.
    pub fn is_like(&self, other: &Stack) -> bool {
        self.number() == other.number() && self.damage() == other.damage() && self.goods.digest == other.goods.digest
    }

    /// `None` for none of them.
    pub fn with_count(&self, count: i64) -> Option<Stack> {
        (count > 0).then(|| Stack { goods: self.goods.clone(), count })
    }

    pub(super) fn data(&self) -> Data {
        serde_json::from_slice(&self.goods.data).unwrap_or_default()
    }
}

impl PartialEq for Stack {
    fn eq(&self, other: &Stack) -> bool {
        self.is_like(other) && self.count == other.count
    }
}
