//! The kinds of window, and how many slots each has before the bot's own.

use super::{CARRIED, CARRIED_COUNT};
use crate::games::minecraft::packets::items::WindowOpened;
use crate::games::minecraft::release::{V1_9, V1_16, V1_19_4, V1_20, V1_20_3};

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Kind {
    /// Any item goes into any slot: a chest, a hopper, and nearly every plugin's menu.
    Storage,
    /// The result, and then a square grid.
    Crafting,
    /// What is smelted, the fuel and the result.
    Furnace,
    /// Its last slot is a result, as in an anvil or a villager's window.
    Workstation,
    /// Its slots have rules that the bot does not know.
    Other,
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Layout {
    pub kind: Kind,
    pub size: i64,
}

const fn layout(kind: Kind, size: i64) -> Layout {
    Layout { kind, size }
}

/// One entry of the game's registry of menus.
struct Menu {
    layout: Layout,
    releases: std::ops::Range<i32>,
}

const fn menu(kind: Kind, size: i64) -> Menu {
    Menu { layout: layout(kind, size), releases: 0..i32::MAX }
}

/// From 1.14 a window's type is its place among those of these that the release has.
const MENUS: &[Menu] = &[
    menu(Kind::Storage, 9),
    menu(Kind::Storage, 18),
    menu(Kind::Storage, 27),
    menu(Kind::Storage, 36),
    menu(Kind::Storage, 45),
    menu(Kind::Storage, 54),
    menu(Kind::Storage, 9),                                             // dispenser
    Menu { releases: V1_20_3..i32::MAX, ..menu(Kind::Other, 9) },       // crafter
    menu(Kind::Workstation, 3),                                         // anvil
    menu(Kind::Other, 1),                                               // beacon
    menu(Kind::Furnace, 3),                                             // blast furnace
    menu(Kind::Other, 5),                                               // brewing stand
    menu(Kind::Crafting, 10),                                           // crafting table
    menu(Kind::Other, 2),                                               // enchanting table
    menu(Kind::Furnace, 3),                                             // furnace
    menu(Kind::Workstation, 3),                                         // grindstone
    menu(Kind::Storage, 5),                                             // hopper
    menu(Kind::Other, 1),                                               // lectern
    menu(Kind::Workstation, 4),                                         // loom
    menu(Kind::Workstation, 3),                                         // merchant
    menu(Kind::Storage, 27),                                            // shulker box
    Menu { releases: V1_16..V1_20, ..menu(Kind::Workstation, 3) },      // smithing table
    Menu { releases: V1_19_4..i32::MAX, ..menu(Kind::Workstation, 4) }, // smithing table with a template
    menu(Kind::Furnace, 3),                                             // smoker
    menu(Kind::Workstation, 3),                                         // cartography table
    menu(Kind::Workstation, 2),                                         // stonecutter
];

impl Layout {
    /// The bot's own window: the result, a grid of four, and the armour.
    pub const OWN: Layout = layout(Kind::Crafting, CARRIED.start);
    /// A horse's or a mod's, whose size shows when its contents come.
    pub const UNKNOWN: Layout = layout(Kind::Other, 0);

    pub fn of(packet: WindowOpened, release: i32) -> Layout {
        if let Some(number) = packet.menu().as_i64() {
            return Layout::numbered(number, release);
        }
        let stated_size = packet.size().unwrap_or_default().clamp(0, u8::MAX.into());
        match packet.menu().as_str().unwrap_or_default().trim_start_matches("minecraft:") {
            "chest" | "container" | "dispenser" | "dropper" | "hopper" | "shulker_box" => {
                layout(Kind::Storage, stated_size)
            }
            "crafting_table" => layout(Kind::Crafting, 10),
            "furnace" => layout(Kind::Furnace, 3),
            "anvil" | "villager" => layout(Kind::Workstation, 3),
            "enchanting_table" => layout(Kind::Other, 2),
            "beacon" => layout(Kind::Other, 1),
            "brewing_stand" => layout(Kind::Other, if release < V1_9 { 4 } else { 5 }),
            _ => layout(Kind::Other, stated_size),
        }
    }

    fn numbered(number: i64, release: i32) -> Layout {
        let mut menus = MENUS.iter().filter(|menu| menu.releases.contains(&release));
        let menu = usize::try_from(number).ok().and_then(|index| menus.nth(index));
        menu.map_or(Layout::UNKNOWN, |menu| menu.layout)
    }

    /// Takes the size from the number of slots that have come, but only if the type has none or cannot be right.
    pub fn allow_for(&mut self, slots: i64) {
        // A crafter has its result after the bot's slots.
        let most = self.size + CARRIED_COUNT + 1;
        if self.size == 0 || slots > most {
            self.size = if slots >= CARRIED_COUNT { slots - CARRIED_COUNT } else { slots };
        }
    }

    /// The slot from which things can only be taken.
    pub fn result(self) -> Option<i64> {
        match self.kind {
            Kind::Crafting => Some(0),
            Kind::Furnace | Kind::Workstation => Some(self.size - 1),
            Kind::Storage | Kind::Other => None,
        }
    }

    /// How many cells a side of the crafting grid has. They are the slots from 1 on, row by row.
    pub fn grid_width(self) -> i64 {
        match self.kind {
            Kind::Crafting if self == Layout::OWN => 2,
            Kind::Crafting => 3,
            _ => 0,
        }
    }
}
