//! What minecraft-data does not say of a block, and which follows from its name and properties.

use super::block::Facing;
use super::blocks::StateFacts;
use super::names::matches_any;

/// A family of blocks that the game's rules treat apart.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "most are named after their blocks")]
pub enum Kind {
    Other,
    /// Stands for a block that the server has not sent.
    Unloaded,
    Air,
    Water,
    Lava,
    BubbleColumn,
    Ladder,
    /// Every vine that can be climbed.
    Vine,
    Scaffolding,
    Cobweb,
    BerryBush,
    PowderSnow,
    Slime,
    Honey,
    SoulSand,
    /// Packed and frosted ice too.
    Ice,
    BlueIce,
    Bed,
    Magma,
    Cactus,
    Fire,
    Campfire,
    Portal,
    Door,
    Gate,
    Trapdoor,
    Fence,
    Wall,
    /// Bars too.
    Pane,
    Stairs,
    Slab,
    /// Trapped and copper chests too, but not the ender chest.
    Chest,
    Leaves,
    /// In layers.
    Snow,
    Carpet,
    Farmland,
    LilyPad,
    Sign,
}

impl Kind {
    pub(super) fn of(name: &str) -> Kind {
        match name {
            "unloaded" => Kind::Unloaded,
            "air" | "cave_air" | "void_air" => Kind::Air,
            "water" => Kind::Water,
            "lava" => Kind::Lava,
            "bubble_column" => Kind::BubbleColumn,
            "ladder" => Kind::Ladder,
            "vine" | "weeping_vines_plant" | "twisting_vines_plant" | "cave_vines_plant" => Kind::Vine,
            "scaffolding" => Kind::Scaffolding,
            "cobweb" => Kind::Cobweb,
            "sweet_berry_bush" => Kind::BerryBush,
            "powder_snow" => Kind::PowderSnow,
            "slime_block" => Kind::Slime,
            "honey_block" => Kind::Honey,
            "soul_sand" => Kind::SoulSand,
            "ice" | "packed_ice" | "frosted_ice" => Kind::Ice,
            "blue_ice" => Kind::BlueIce,
            "magma_block" => Kind::Magma,
            "cactus" => Kind::Cactus,
            "snow" => Kind::Snow,
            "farmland" => Kind::Farmland,
            "lily_pad" => Kind::LilyPad,
            "end_gateway" => Kind::Portal,
            "ender_chest" => Kind::Other,
            _ => Kind::of_last_word(name.rsplit('_').next().unwrap_or(name)),
        }
    }

    fn of_last_word(word: &str) -> Kind {
        match word {
            "vines" => Kind::Vine,
            "bed" => Kind::Bed,
            "fire" => Kind::Fire,
            "campfire" => Kind::Campfire,
            "portal" => Kind::Portal,
            "door" => Kind::Door,
            "gate" => Kind::Gate,
            "trapdoor" => Kind::Trapdoor,
            "fence" => Kind::Fence,
            "wall" => Kind::Wall,
            "pane" | "bars" => Kind::Pane,
            "stairs" => Kind::Stairs,
            "slab" => Kind::Slab,
            "chest" => Kind::Chest,
            "leaves" => Kind::Leaves,
            "carpet" => Kind::Carpet,
            "sign" => Kind::Sign,
            _ => Kind::Other,
        }
    }
}

pub(super) mod flag {
    pub const COLLIDES: u16 = 1;
    pub const FULL_CUBE: u16 = 1 << 1;
    pub const WATER: u16 = 1 << 2;
    pub const LAVA: u16 = 1 << 3;
    pub const WATERLOGGED: u16 = 1 << 4;
    pub const HAZARD: u16 = 1 << 5;
    pub const OPEN: u16 = 1 << 6;
    pub const UPPER: u16 = 1 << 7;
    pub const DRAGS_DOWN: u16 = 1 << 8;
    pub const FALLS: u16 = 1 << 9;
    pub const REPLACEABLE: u16 = 1 << 10;
    pub const INTERACTIVE: u16 = 1 << 11;
    pub const SHUNS_FENCES: u16 = 1 << 12;
    pub const DERIVED: u16 = 1 << 13;
}

/// What decides which tools dig a block faster.
pub(super) mod material {
    pub const PICKAXE: u16 = 1;
    pub const AXE: u16 = 1 << 1;
    pub const SHOVEL: u16 = 1 << 2;
    pub const HOE: u16 = 1 << 3;
    pub const LEAVES: u16 = 1 << 4;
    pub const PLANT: u16 = 1 << 5;
    pub const WEB: u16 = 1 << 6;
    pub const WOOL: u16 = 1 << 7;
    pub const VINE: u16 = 1 << 8;
    pub const BAMBOO: u16 = 1 << 9;
    /// In the order of their bits.
    const NAMES: [&str; 10] = ["pick", "axe", "shovel", "hoe", "leaves", "plant", "web", "wool", "vine", "bamboo"];

    pub fn named(name: &str) -> Option<u16> {
        NAMES.iter().position(|known| *known == name).map(|bit| 1 << bit)
    }
}

#[rustfmt::skip]
const FLAGS_BY_NAME: &[(u16, &[&str])] = &[
    (flag::WATER, &["kelp", "kelp_plant", "seagrass", "tall_seagrass"]),
    (flag::HAZARD, &["lava_cauldron", "wither_rose", "pointed_dripstone", "big_dripleaf"]),
    (flag::FALLS, &["sand", "*_sand", "*gravel", "*_concrete_powder", "*anvil", "dragon_egg"]),
    (flag::REPLACEABLE, &[
        "short_grass", "tall_grass", "fern", "large_fern", "dead_bush", "bush", "*_dry_grass", "seagrass",
        "tall_seagrass", "vine", "glow_lichen", "resin_clump", "light", "structure_void", "crimson_roots",
        "warped_roots", "nether_sprouts", "hanging_roots", "leaf_litter",
    ]),
    (flag::INTERACTIVE, &[
        "crafting_table", "enchanting_table", "cartography_table", "smithing_table", "*furnace", "smoker", "barrel",
        "ender_chest", "*shulker_box", "hopper", "dispenser", "dropper", "crafter", "brewing_stand", "*anvil", "beacon",
        "loom", "stonecutter", "grindstone", "lectern", "bell", "lever", "*_button", "repeater", "comparator",
        "daylight_detector", "note_block", "jukebox", "*cake", "flower_pot", "potted_*", "dragon_egg", "*command_block",
        "respawn_anchor", "chiseled_bookshelf", "*_shelf", "decorated_pot",
    ]),
    (flag::SHUNS_FENCES, &[
        "*_leaves", "*glass", "ice", "frosted_ice", "glowstone", "sea_lantern", "beacon", "barrier", "melon", "*pumpkin",
        "jack_o_lantern", "*shulker_box", "*piston", "unloaded",
    ]),
];

const TALL_PLANTS: &[&str] = &["sunflower", "lilac", "tall_grass", "large_fern", "rose_bush", "peony"];

/// What all states of a block have, unless a property says otherwise.
pub(super) fn flags_of(name: &str, kind: Kind) -> u16 {
    let mut flags = match kind {
        Kind::Air | Kind::Snow => flag::REPLACEABLE,
        Kind::Water => flag::WATER | flag::REPLACEABLE,
        Kind::Lava => flag::LAVA | flag::REPLACEABLE | flag::HAZARD,
        Kind::BubbleColumn => flag::WATER | flag::REPLACEABLE | flag::HAZARD,
        Kind::Fire => flag::REPLACEABLE | flag::HAZARD,
        Kind::Cobweb | Kind::BerryBush | Kind::PowderSnow | Kind::Magma | Kind::Cactus => flag::HAZARD,
        Kind::Campfire | Kind::Portal => flag::HAZARD,
        Kind::Door | Kind::Trapdoor if name.starts_with("iron_") => 0,
        Kind::Door | Kind::Trapdoor | Kind::Gate | Kind::Chest | Kind::Bed | Kind::Sign => flag::INTERACTIVE,
        // Soul sand only sounds as if it would fall.
        Kind::SoulSand => return 0,
        _ => 0,
    };
    for (flag, patterns) in FLAGS_BY_NAME {
        if matches_any(patterns, name) {
            flags |= flag;
        }
    }
    flags
}

pub(super) fn depends_on_neighbours(name: &str, kind: Kind) -> bool {
    matches!(kind, Kind::Fence | Kind::Wall | Kind::Pane | Kind::Stairs | Kind::Door | Kind::Chest)
        || TALL_PLANTS.contains(&name)
}

pub(super) fn apply_property(facts: &mut StateFacts, name: &str, value: &str) {
    match (name, value) {
        ("waterlogged", "true") => facts.flags |= flag::WATER | flag::WATERLOGGED,
        ("open", "true") => facts.flags |= flag::OPEN,
        ("half", "upper" | "top") => facts.flags |= flag::UPPER,
        ("drag", "true") => facts.flags |= flag::DRAGS_DOWN,
        ("lit", "false") => facts.flags &= !flag::HAZARD,
        ("layers", _) if value != "1" => facts.flags &= !flag::REPLACEABLE,
        ("level", _) if matches!(facts.kind, Kind::Water | Kind::Lava) => facts.level = value.parse().unwrap_or(0),
        ("facing", _) => facts.facing = Facing::ALL.into_iter().find(|side| side.name() == value),
        _ => {}
    }
}
