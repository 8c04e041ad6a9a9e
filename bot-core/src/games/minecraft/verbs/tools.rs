//! How fast the bot digs, and with what it digs fastest.

use std::cmp::Reverse;

use bot_packets::games::minecraft::tables::{Block, ItemType, Tables};

use crate::games::minecraft::movement::{Effect, Movement};
use crate::games::minecraft::release;
use crate::games::minecraft::world::{HOTBAR, Hands, Inventory, Stack};

const HELMET_SLOT: i64 = 5;
const FIRST_BACKPACK_SLOT: i64 = 9;
/// How much of its speed a player keeps with its eyes in water, and again with its feet off the ground.
const HAMPERED: f32 = 0.2;
/// What is left of the speed at each level of mining fatigue.
const FATIGUE: [f32; 5] = [1.0, 0.3, 0.09, 0.0027, 0.00081];
/// In creative mode these break nothing.
const WEAPONS: [&str; 3] = ["_sword", "trident", "mace"];

/// What digging needs to know of the bot's hand and head.
#[derive(Clone, Copy)]
pub(super) struct Gear<'a> {
    item: Option<&'a ItemType>,
    efficiency: u8,
    has_silk_touch: bool,
    has_aqua_affinity: bool,
}

impl<'a> Gear<'a> {
    /// With what is in that slot of the bot's own in hand.
    pub fn of(slot: i64, inventory: &Inventory, tables: &'a Tables) -> Gear<'a> {
        let stack = inventory.own_stack(slot);
        let item = stack.and_then(|stack| tables.item(stack.number(), stack.damage()));
        let tool = stack.filter(|_| item.is_some_and(|item| item.tool.is_some()));
        let level = |stack: Option<&Stack>, name| stack.map_or(0, |stack| stack.enchantment(name, tables));
        Gear {
            item,
            efficiency: level(tool, "efficiency"),
            has_silk_touch: level(tool, "silk_touch") > 0,
            has_aqua_affinity: level(inventory.own_stack(HELMET_SLOT), "aqua_affinity") > 0,
        }
    }

    pub fn harvests(&self, block: Block) -> bool {
        block.is_harvested_by(self.item)
    }

    fn efficiency_bonus(&self) -> f32 {
        if self.efficiency > 0 { f32::from(self.efficiency).powi(2) + 1.0 } else { 0.0 }
    }

    /// The share of a block that a tick digs, for a player who is in no way hampered.
    fn plain_rate(&self, block: Block, bonus: f32) -> f32 {
        let speed = block.dig_speed(self.item);
        let speed = if speed > 1.0 { speed + bonus } else { speed };
        let ticks_a_hardness = if self.harvests(block) { 30.0 } else { 100.0 };
        block.hardness().map_or(0.0, |hardness| speed / hardness / ticks_a_hardness)
    }

    /// The share of a block that this tick digs. At 1 or more the block breaks at a touch.
    pub fn rate(&self, block: Block, hands: &Hands, movement: &Movement, release: i32) -> f32 {
        if hands.is_creative {
            return 1.0;
        }
        // From 1.21 enchantments act through attributes, which the server works out.
        let goes_by_attributes = release >= release::V1_21;
        let attribute = |value: Option<f64>, default: f32| value.map_or(default, |value| value as f32);
        let bonus = if goes_by_attributes { attribute(hands.mining_efficiency, 0.0) } else { self.efficiency_bonus() };
        let haste = movement.effect(Effect::Haste).max(movement.effect(Effect::ConduitPower));
        let fatigue = usize::from(movement.effect(Effect::MiningFatigue)).min(FATIGUE.len() - 1);

        let mut rate = self.plain_rate(block, bonus) * (1.0 + 0.2 * f32::from(haste)) * FATIGUE[fatigue];
        rate *= attribute(hands.break_speed, 1.0);
        if movement.body().eyes_in_water && (goes_by_attributes || !self.has_aqua_affinity) {
            rate *= attribute(hands.submerged_speed, HAMPERED);
        }
        if !movement.body().on_ground {
            rate *= HAMPERED;
        }
        rate
    }
}

/// The slot of the bot's own with which to dig a block. It is one of the hotbar's if it is empty.
///
/// What makes the block drop comes first, and as what it usually does. Then comes speed, and then sparing a tool.
pub(super) fn best_slot(block: Block, inventory: &Inventory, is_creative: bool, tables: &Tables) -> i64 {
    let slots = FIRST_BACKPACK_SLOT..HOTBAR.end;
    let usable = slots.filter(|slot| HOTBAR.contains(slot) || inventory.own_stack(*slot).is_some());
    let best = usable.min_by_key(|&slot| {
        let gear = Gear::of(slot, inventory, tables);
        let ease = (slot != inventory.held_slot, !HOTBAR.contains(&slot));
        if is_creative {
            let is_weapon = gear.item.is_some_and(|item| WEAPONS.iter().any(|ending| item.name.ends_with(ending)));
            return (Reverse(!is_weapon), false, 0, false, ease);
        }
        let ticks = (1.0 / gear.plain_rate(block, gear.efficiency_bonus())).ceil().max(1.0) as u32;
        let wears = gear.item.is_some_and(|item| item.durability > 0) && block.hardness() != Some(0.0);
        let changes_drop = gear.has_silk_touch && block.drops().iter().any(|drop| drop != block.name());
        (Reverse(gear.harvests(block)), changes_drop, ticks, wears, ease)
    });
    best.unwrap_or(inventory.held_slot)
}
