//! What the character carries, wears and has in storage. The server names only changes, so its rules are repeated here.

use std::ops::Range;

use bot_packets::{Packet, Value};
use rustc_hash::FxHashMap;

use super::{integer, text};
use crate::world::Item;

/// Grids, by their numbers on the wire.
const BAG: i64 = 1;
const WORN: i64 = 2;
const STORAGE: i64 = 4;
/// The first slots of the bag.
const POTION_BELT: Range<usize> = 0..4;
const AMULET_BELT: Range<usize> = 4..6;
/// Item types.
const AMULET: i64 = 8;
const POTION: i64 = 13;
const SCROLL: i64 = 17;
const SCRIPT: i64 = 21;
const MAX_KINDS: usize = 1 << 16;
const MAX_SLOTS: i64 = 1024;
/// Kinds are kept for the whole connection, so each must stay small.
const MAX_STATS: usize = 64;
const LONGEST_NAME: usize = 256;

/// Pairs of a stat's number and its amount.
type Stats = Vec<(i64, i64)>;

/// What `NewItemInfo` says of all the items with one index.
#[derive(Default)]
struct Kind {
    name: String,
    item_type: i64,
    belt: Option<Range<usize>>,
    stack_size: i64,
    price: i64,
    stats: Stats,
}

#[derive(Clone)]
struct Stack {
    id: i64,
    index: i64,
    count: i64,
    stats: Stats,
}

/// A grid and a slot in it.
type Place = (i64, usize);

#[derive(Default)]
pub(super) struct Inventory {
    /// Sent once a connection, so it outlives a log-out.
    kinds: FxHashMap<i64, Kind>,
    grids: FxHashMap<i64, Vec<Option<Stack>>>,
}

fn stats_of(stats: Value) -> Stats {
    stats.get("Values").children().take(MAX_STATS).map(|it| (integer(it, "Key"), integer(it, "Value"))).collect()
}

fn stack_of(item: Value) -> Option<Stack> {
    let (id, index, count) = (integer(item, "UniqueID"), integer(item, "ItemIndex"), integer(item, "Count"));
    (!item.is_null()).then(|| Stack { id, index, count, stats: stats_of(item.get("AddedStats")) })
}

/// As the game shows it: `Ring2` and `Ring[old]` are variants that players know as `Ring`.
fn shown_name(name: &str) -> String {
    let name = &name[..name.floor_char_boundary(LONGEST_NAME)];
    let mut parts = name.trim_end_matches(|it: char| it.is_ascii_digit()).split('[');
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |name, part| name + part.split_once(']').map_or(part, |it| it.1))
}

impl Inventory {
    /// Returns whether anything may have changed.
    pub fn packet(&mut self, packet: &Packet) -> bool {
        let field = |name| integer(packet.fields, name);
        let slot = |grid, name| (grid, field(name) as usize);
        let (id, grid) = (field("UniqueID"), field("Grid"));
        match &*packet.def.name {
            "NewItemInfo" => self.define(packet.get("Info")),
            "UserInformation" | "UserSlotsRefresh" => {
                self.fill(BAG, packet.get("Inventory"));
                self.fill(WORN, packet.get("Equipment"));
            }
            "UserStorage" => self.fill(STORAGE, packet.get("Storage")),
            "ResizeInventory" => self.grid(BAG).resize(field("Size").clamp(0, MAX_SLOTS) as usize, None),
            "GainedItem" => stack_of(packet.get("Item")).into_iter().for_each(|stack| self.gain(stack)),
            "SplitItem" => stack_of(packet.get("Item")).into_iter().for_each(|stack| self.put(grid, stack)),
            "DeleteItem" => self.take(id, field("Count")),
            _ if !packet.get("Success").is_true() => return false,
            "UseItem" => self.take(id, 1),
            "DropItem" | "SellItem" | "SplitItem1" => self.take(id, field("Count")),
            "ConsignItem" => self.take(id, i64::MAX),
            "EquipItem" => self.swap(self.find(id), slot(WORN, "To")),
            "RemoveItem" => self.swap(self.find(id), slot(grid, "To")),
            "MoveItem" => self.swap(Some(slot(grid, "From")), slot(grid, "To")),
            "StoreItem" => self.swap(Some(slot(BAG, "From")), slot(STORAGE, "To")),
            "TakeBackItem" => self.swap(Some(slot(STORAGE, "From")), slot(BAG, "To")),
            "MergeItem" => {
                let held = self.stack(field("IDFrom")).map_or(0, |stack| stack.count);
                let moved = self.top_up(field("IDTo"), held);
                self.take(field("IDFrom"), moved);
            }
            _ => return false,
        }
        true
    }

    fn define(&mut self, info: Value) {
        let item_type = integer(info, "Type");
        let belt = match (item_type, integer(info, "Effect")) {
            (POTION | SCROLL, _) | (SCRIPT, 1) => Some(POTION_BELT),
            (AMULET, _) => Some(AMULET_BELT),
            _ => None,
        };
        let (name, stats) = (shown_name(text(info, "Name")), stats_of(info.get("Stats")));
        let (stack_size, price) = (integer(info, "StackSize"), integer(info, "Price"));
        if self.kinds.len() < MAX_KINDS {
            self.kinds.insert(integer(info, "Index"), Kind { name, item_type, belt, stack_size, price, stats });
        }
    }

    fn grid(&mut self, grid: i64) -> &mut Vec<Option<Stack>> {
        self.grids.entry(grid).or_default()
    }

    fn fill(&mut self, grid: i64, items: Value) {
        *self.grid(grid) = items.children().take(MAX_SLOTS as usize).map(stack_of).collect();
    }

    fn stacks(&self, grid: i64) -> impl Iterator<Item = (usize, &Stack)> {
        let slots = self.grids.get(&grid).into_iter().flatten().enumerate();
        slots.filter_map(|(slot, stack)| Some((slot, stack.as_ref()?)))
    }

    fn find(&self, id: i64) -> Option<Place> {
        [BAG, WORN, STORAGE].into_iter().find_map(|grid| Some((grid, self.stacks(grid).find(|it| it.1.id == id)?.0)))
    }

    fn slot(&mut self, (grid, slot): Place) -> Option<&mut Option<Stack>> {
        self.grids.get_mut(&grid)?.get_mut(slot)
    }

    fn stack(&mut self, id: i64) -> Option<&mut Stack> {
        self.slot(self.find(id)?)?.as_mut()
    }

    fn swap(&mut self, from: Option<Place>, to: Place) {
        let Some(from) = from.filter(|&from| from != to) else { return };
        let moving = self.slot(from).and_then(Option::take);
        let displaced = self.slot(to).and_then(|slot| std::mem::replace(slot, moving));
        self.slot(from).into_iter().for_each(|slot| slot.clone_from(&displaced));
    }

    fn take(&mut self, id: i64, count: i64) {
        let Some(slot) = self.find(id).and_then(|place| self.slot(place)) else { return };
        slot.take_if(|stack| {
            stack.count = stack.count.saturating_sub(count);
            stack.count <= 0
        });
    }

    pub fn stack_size(&self, index: i64) -> i64 {
        self.kinds.get(&index).map_or(1, |kind| kind.stack_size.max(1))
    }

    /// Adds up to `count` to a stack. Returns how many it took.
    fn top_up(&mut self, id: i64, count: i64) -> i64 {
        let size = self.stack(id).map(|stack| stack.index).map_or(0, |index| self.stack_size(index));
        let Some(stack) = self.stack(id) else { return 0 };
        let taken = count.min(size - stack.count).max(0);
        stack.count += taken;
        taken
    }

    fn gain(&mut self, mut new: Stack) {
        let alike: Vec<i64> = self.stacks(BAG).filter(|it| it.1.index == new.index).map(|it| it.1.id).collect();
        for id in alike {
            new.count -= self.top_up(id, new.count);
        }
        if new.count > 0 {
            self.put(BAG, new);
        }
    }

    /// Into the first free slot that suits it, or else the first free one.
    fn put(&mut self, grid: i64, stack: Stack) {
        let belt = self.kinds.get(&stack.index).and_then(|kind| kind.belt.clone()).filter(|_| grid == BAG);
        let Some(slots) = self.grids.get_mut(&grid) else { return };
        let mut order = belt.unwrap_or(AMULET_BELT.end..slots.len()).chain(0..slots.len());
        if let Some(free) = order.find(|&slot| slots.get(slot).is_some_and(Option::is_none)) {
            slots[free] = Some(stack);
        }
    }

    fn item(&self, stack: &Stack) -> Item {
        let kind = self.kinds.get(&stack.index);
        let raw = vec![("ItemIndex", stack.index.into()), ("Type", kind.map_or(0, |it| it.item_type).into())];
        let name = kind.map_or_else(|| format!("item {}", stack.index), |kind| kind.name.clone());
        Item { id: stack.id, name, count: stack.count, price: None, raw }
    }

    pub fn carried(&self) -> Vec<Item> {
        let items = self.stacks(BAG).map(|(slot, stack)| {
            let mut item = self.item(stack);
            item.raw.push(("Slot", slot.into()));
            item
        });
        items.collect()
    }

    /// The items of `NPCGoods`. Second-hand ones get no price, which depends on their wear.
    pub fn goods(&self, shop: Value) -> Vec<Item> {
        let rate = shop.get("Rate").as_f64().unwrap_or(1.0) as f32;
        let goods = shop.get("List").children().filter_map(|entry| {
            let stack = stack_of(entry)?;
            let kind = self.kinds.get(&stack.index).filter(|_| entry.get("IsShopItem").is_true());
            Some(Item { price: kind.map(|kind| (kind.price as f32 * rate) as i64), ..self.item(&stack) })
        });
        goods.collect()
    }

    /// How much the worn items add to a stat.
    pub fn bonus(&self, stat: i64) -> i64 {
        let stats = self.stacks(WORN).flat_map(|(_, stack)| {
            self.kinds.get(&stack.index).into_iter().flat_map(|kind| &kind.stats).chain(&stack.stats)
        });
        stats.filter(|it| it.0 == stat).map(|it| it.1).sum()
    }
}

#[test]
fn variants_are_shown_under_their_plain_name() {
    assert_eq!(["Ring12", "Ring[old]2", "(HP)Drug[a]Small"].map(shown_name), ["Ring", "Ring", "(HP)DrugSmall"]);
}
