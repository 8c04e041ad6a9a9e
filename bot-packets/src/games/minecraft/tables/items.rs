//! Every item of a version.
//!
//! An entry of `item_types` is an item's name, stack size (64 if left out), durability and food points, which a drink
//! has too. Before 1.13 its number and damage follow; from then its number is its place in the list.

use rustc_hash::FxHashMap;

use super::lists::{Lists, fields, number_or};
use super::names::matches_any;
use super::{GAP, TablesError};

pub(in super::super) const LIST: &str = "item_types";

/// An item's place in [`Tables::items`](super::Tables::items).
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ItemId(pub u16);

/// What all stacks of one item have in common.
#[derive(Debug, Clone, PartialEq)]
pub struct ItemType {
    /// Its place in the tables.
    pub id: ItemId,
    /// As the newest release calls it, such as `oak_log`.
    pub name: String,
    /// Its id on the wire.
    pub number: i32,
    /// Before 1.13, the damage value that tells it from others with the same number. Otherwise 0.
    pub damage: i16,
    /// The most that one slot holds.
    pub stack_size: u8,
    /// How many uses it lasts; 0 if it does not wear.
    pub durability: u16,
    /// Whether it is eaten or drunk.
    pub is_food: bool,
    /// How much hunger it stills, out of 20.
    pub food_points: u8,
    /// What it digs as.
    pub tool: Option<Tool>,
    /// Where it is worn.
    pub slot: Option<EquipmentSlot>,
    /// Blows a second at full strength, from 1.9.
    pub attack_speed: f32,
    /// The health that a blow at full strength takes, from 1.9.
    pub attack_damage: f32,
    /// How long it burns in a furnace; 0 if it does not. An item smelts in 200 ticks.
    pub fuel_ticks: u16,
}

/// An item that digs some blocks faster than a hand.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Tool {
    /// Which blocks those are.
    pub kind: ToolKind,
    /// 0 for wood and gold, 1 for stone and copper, 2 for iron, 3 for diamond and 4 for netherite.
    pub tier: u8,
    /// How many times faster its material digs.
    pub speed: f32,
}

/// The shape of a tool.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs, reason = "they are named after their items")]
pub enum ToolKind {
    Pickaxe,
    Axe,
    Shovel,
    Hoe,
    Sword,
    Shears,
}

/// Where an item is worn or carried, other than in the main hand.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs, reason = "they are parts of the body")]
pub enum EquipmentSlot {
    Head,
    Chest,
    Legs,
    Feet,
    OffHand,
}

#[derive(Debug)]
pub(super) struct Items {
    /// In the order of their numbers, and then their damage.
    pub all: Vec<ItemType>,
    by_name: FxHashMap<String, ItemId>,
}

impl Items {
    pub fn read(lists: &Lists) -> Result<Items, TablesError> {
        let mut ids = (0..=u16::MAX).map(ItemId);
        let all = lists.parse(LIST, |entry| read_item(entry, ids.next()?))?;
        // Of two items with one name, the first is the usual one.
        let by_name =
            all.iter().rev().filter(|item| item.name != GAP).map(|item| (item.name.clone(), item.id)).collect();
        Ok(Items { all, by_name })
    }

    pub fn named(&self, name: &str) -> Option<&ItemType> {
        self.by_name.get(name).map(|id| &self.all[usize::from(id.0)])
    }

    pub fn of_wire(&self, number: i64, damage: i64) -> Option<&ItemType> {
        let start = self.all.partition_point(|item| i64::from(item.number) < number);
        let mut variants = self.all[start..].iter().take_while(|item| i64::from(item.number) == number);
        // The damage of a tool or a potion is no variant.
        let variant = variants.clone().find(|item| i64::from(item.damage) == damage);
        variant.or_else(|| variants.next()).filter(|item| item.name != GAP)
    }
}

fn read_item(entry: &str, id: ItemId) -> Option<ItemType> {
    let [name, stack_size, durability, food, number, damage] = fields(entry);
    let gear = Gear::of(name);
    Some(ItemType {
        id,
        name: name.into(),
        number: number_or(number, id.0.into())?,
        damage: number_or(damage, 0)?,
        stack_size: number_or(stack_size, 64)?,
        durability: number_or(durability, 0)?,
        is_food: !food.is_empty(),
        food_points: number_or(food, 0)?,
        tool: gear.tool,
        slot: slot_of(name),
        attack_speed: gear.attack_speed,
        attack_damage: gear.attack_damage,
        fuel_ticks: fuel_ticks(name),
    })
}

/// What tools are made of.
struct Material {
    name: &'static str,
    tier: u8,
    speed: f32,
    axe_damage: f32,
    axe_speed: f32,
}

const MATERIALS: [Material; 7] = [
    Material { name: "wooden", tier: 0, speed: 2.0, axe_damage: 7.0, axe_speed: 0.8 },
    Material { name: "golden", tier: 0, speed: 12.0, axe_damage: 7.0, axe_speed: 1.0 },
    Material { name: "stone", tier: 1, speed: 4.0, axe_damage: 9.0, axe_speed: 0.8 },
    Material { name: "copper", tier: 1, speed: 5.0, axe_damage: 9.0, axe_speed: 0.8 },
    Material { name: "iron", tier: 2, speed: 6.0, axe_damage: 9.0, axe_speed: 0.9 },
    Material { name: "diamond", tier: 3, speed: 8.0, axe_damage: 9.0, axe_speed: 1.0 },
    Material { name: "netherite", tier: 4, speed: 9.0, axe_damage: 10.0, axe_speed: 1.0 },
];

/// How an item digs and strikes.
pub(in super::super) struct Gear {
    pub tool: Option<Tool>,
    attack_speed: f32,
    attack_damage: f32,
}

impl Gear {
    const HAND: Gear = Gear { tool: None, attack_speed: 4.0, attack_damage: 1.0 };

    pub fn of(name: &str) -> Gear {
        match name {
            "shears" => Gear { tool: Some(Tool { kind: ToolKind::Shears, tier: 0, speed: 1.0 }), ..Gear::HAND },
            "trident" => Gear { tool: None, attack_speed: 1.1, attack_damage: 9.0 },
            "mace" => Gear { tool: None, attack_speed: 0.6, attack_damage: 6.0 },
            _ => Gear::of_material(name).unwrap_or(Gear::HAND),
        }
    }

    fn of_material(name: &str) -> Option<Gear> {
        let (material, shape) = name.split_once('_')?;
        let material = MATERIALS.iter().find(|known| known.name == material)?;
        let bonus = f32::from(material.tier);
        let gear = |kind, attack_speed, attack_damage| {
            let tool = Tool { kind, tier: material.tier, speed: material.speed };
            Some(Gear { tool: Some(tool), attack_speed, attack_damage })
        };
        match shape {
            "pickaxe" => gear(ToolKind::Pickaxe, 1.2, 2.0 + bonus),
            "axe" => gear(ToolKind::Axe, material.axe_speed, material.axe_damage),
            "shovel" => gear(ToolKind::Shovel, 1.0, 2.5 + bonus),
            "hoe" => gear(ToolKind::Hoe, (1.0 + bonus).min(4.0), 1.0),
            "sword" => gear(ToolKind::Sword, 1.6, 4.0 + bonus),
            _ => None,
        }
    }
}

fn slot_of(name: &str) -> Option<EquipmentSlot> {
    match name.rsplit('_').next()? {
        "helmet" | "head" | "skull" => Some(EquipmentSlot::Head),
        "pumpkin" if name == "carved_pumpkin" => Some(EquipmentSlot::Head),
        "chestplate" | "elytra" => Some(EquipmentSlot::Chest),
        "leggings" => Some(EquipmentSlot::Legs),
        "boots" => Some(EquipmentSlot::Feet),
        "shield" => Some(EquipmentSlot::OffHand),
        _ => None,
    }
}

/// Those of the nether do not burn.
#[rustfmt::skip]
const WOODS: &[&str] = &[
    "oak_*", "spruce_*", "birch_*", "jungle_*", "acacia_*", "dark_oak_*", "mangrove_*", "cherry_*", "pale_oak_*",
    "bamboo_*", "stripped_*",
];

/// Only what burns in every version that has it.
fn fuel_ticks(name: &str) -> u16 {
    match name {
        "lava_bucket" => 20_000,
        "coal_block" => 16_000,
        "dried_kelp_block" => 4_001,
        "blaze_rod" => 2_400,
        "coal" | "charcoal" => 1_600,
        "crafting_table" | "chest" | "trapped_chest" | "bookshelf" | "jukebox" | "note_block" | "barrel" => 300,
        "stick" => 100,
        "bamboo" => 50,
        _ if name.starts_with("wooden_") => 200,
        _ if !matches_any(WOODS, name) || name.contains("crimson") || name.contains("warped") => 0,
        _ => match name.rsplit('_').next().unwrap_or(name) {
            "log" | "wood" | "planks" | "stairs" | "fence" | "gate" | "trapdoor" | "plate" | "block" | "mosaic" => 300,
            "slab" => 150,
            "sapling" | "propagule" => 100,
            _ => 0,
        },
    }
}

/// The name of the block that an item places, if a block has that name.
pub(super) fn placed_as(item: &str) -> Option<&str> {
    Some(match item {
        // The crop of this name grows from seeds.
        "wheat" => return None,
        "wheat_seeds" => "wheat",
        "beetroot_seeds" => "beetroots",
        "melon_seeds" => "melon_stem",
        "pumpkin_seeds" => "pumpkin_stem",
        "torchflower_seeds" => "torchflower_crop",
        "pitcher_pod" => "pitcher_crop",
        "carrot" => "carrots",
        "potato" => "potatoes",
        "cocoa_beans" => "cocoa",
        "sweet_berries" => "sweet_berry_bush",
        "glow_berries" => "cave_vines",
        "redstone" => "redstone_wire",
        "string" => "tripwire",
        "powder_snow_bucket" => "powder_snow",
        same => same,
    })
}
