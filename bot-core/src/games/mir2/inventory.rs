//! What the character carries, wears and has in storage. The server names only changes, so its rules are repeated here.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::packets::{
    Belongings, ItemConsigned, ItemInfo, ItemPutOn, ItemReduced, ItemSplitOff, ItemTakenOff, ItemUsed, ItemsMerged,
    NpcGoods, StatList, Transfer, UserItem,
};
use crate::world::Item;

// Grids, by their numbers on the wire.
pub(super) const BAG: i64 = 1;
pub(super) const WORN: i64 = 2;
pub(super) const STORAGE: i64 = 4;
// The first slots of the bag.
const POTION_BELT: Range<usize> = 0..4;
const AMULET_BELT: Range<usize> = 4..6;
// Item types.
const AMULET: i64 = 8;
const POTION: i64 = 13;
const SCROLL: i64 = 17;
const SCRIPT: i64 = 21;

const MAX_KINDS: usize = 1 << 16;
const MAX_SLOTS: usize = 1024;
// Kinds are kept for the whole connection, so each must stay small.
const MAX_STATS: usize = 64;
const LONGEST_NAME: usize = 256;

#[derive(Clone, Copy)]
struct Bonus {
    stat: i64,
    amount: i64,
}

/// Who can use or wear an item.
#[derive(Clone, Copy)]
pub(super) struct Requirements {
    /// A bit for each class that can.
    pub classes: i64,
    /// A bit for each gender that can.
    pub genders: i64,
    /// The number of what `amount` is compared with: the level or a stat.
    pub measure: i64,
    pub amount: i64,
}

/// What `NewItemInfo` says of all the items with one index.
struct Kind {
    name: String,
    item_type: i64,
    belt: Option<Range<usize>>,
    stack_size: i64,
    price: i64,
    bonuses: Vec<Bonus>,
    requirements: Requirements,
}

#[derive(Clone)]
struct Stack {
    id: i64,
    index: i64,
    count: i64,
    bonuses: Vec<Bonus>,
}

#[derive(Clone, Copy, PartialEq)]
struct Place {
    grid: i64,
    slot: usize,
}

#[derive(Default)]
pub(super) struct Inventory {
    /// Sent once a connection, so it outlives a log-out.
    kinds: FxHashMap<i64, Kind>,
    grids: FxHashMap<i64, Vec<Option<Stack>>>,
}

fn bonuses_of(stats: StatList) -> Vec<Bonus> {
    stats.values().take(MAX_STATS).map(|value| Bonus { stat: value.stat(), amount: value.amount() }).collect()
}

fn stack_of(item: UserItem) -> Stack {
    Stack { id: item.id(), index: item.index(), count: item.count(), bonuses: bonuses_of(item.added_stats()) }
}

/// As the game shows it: `Ring2` and `Ring[old]` are variants that players know as `Ring`.
fn shown_name(name: &str) -> String {
    let name = &name[..name.floor_char_boundary(LONGEST_NAME)];
    let mut parts = name.trim_end_matches(|letter: char| letter.is_ascii_digit()).split('[');
    let mut shown = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        shown += part.split_once(']').map_or(part, |(_variant, rest)| rest);
    }
    shown
}

/// The server's news.
impl Inventory {
    pub fn define(&mut self, info: ItemInfo) {
        if self.kinds.len() >= MAX_KINDS {
            return;
        }
        let item_type = info.item_type();
        let belt = match item_type {
            POTION | SCROLL => Some(POTION_BELT),
            SCRIPT if info.effect() == 1 => Some(POTION_BELT),
            AMULET => Some(AMULET_BELT),
            _ => None,
        };
        let kind = Kind {
            name: shown_name(info.name()),
            item_type,
            belt,
            stack_size: info.stack_size(),
            price: info.price(),
            bonuses: bonuses_of(info.stats()),
            requirements: Requirements {
                classes: info.required_class(),
                genders: info.required_gender(),
                measure: info.required_type(),
                amount: info.required_amount(),
            },
        };
        self.kinds.insert(info.index(), kind);
    }

    pub fn listed(&mut self, packet: Belongings) {
        self.fill(BAG, packet.bag());
        self.fill(WORN, packet.worn());
    }

    pub fn fill<'a>(&mut self, grid: i64, slots: Option<impl Iterator<Item = Option<UserItem<'a>>>>) {
        let slots = slots.into_iter().flatten().take(MAX_SLOTS);
        self.grids.insert(grid, slots.map(|slot| slot.map(stack_of)).collect());
    }

    pub fn resize_bag(&mut self, size: i64) {
        let size = size.clamp(0, MAX_SLOTS as i64) as usize;
        self.grids.entry(BAG).or_default().resize(size, None);
    }

    /// The server fills up the stacks of the same kind first.
    pub fn gained(&mut self, item: UserItem) {
        let mut new = stack_of(item);
        let alike = self.stacks(BAG).filter(|(_, stack)| stack.index == new.index);
        let ids: Vec<i64> = alike.map(|(_, stack)| stack.id).collect();
        for id in ids {
            new.count -= self.top_up(id, new.count);
        }
        if new.count > 0 {
            self.put(BAG, new);
        }
    }

    pub fn split_off(&mut self, packet: ItemSplitOff) {
        if let Some(item) = packet.item() {
            self.put(packet.grid(), stack_of(item));
        }
    }

    pub fn used(&mut self, packet: ItemUsed) {
        if packet.success() {
            self.take(packet.id(), 1);
        }
    }

    pub fn reduced(&mut self, packet: ItemReduced) {
        if packet.success() {
            self.take(packet.id(), packet.count());
        }
    }

    pub fn consigned(&mut self, packet: ItemConsigned) {
        if packet.success() {
            self.take(packet.id(), i64::MAX);
        }
    }

    pub fn put_on(&mut self, packet: ItemPutOn) {
        if packet.success()
            && let Some(from) = self.find(packet.id())
        {
            self.swap(from, Place { grid: WORN, slot: packet.to() as usize });
        }
    }

    pub fn taken_off(&mut self, packet: ItemTakenOff) {
        if packet.success()
            && let Some(from) = self.find(packet.id())
        {
            self.swap(from, Place { grid: packet.grid(), slot: packet.to() as usize });
        }
    }

    pub fn moved(&mut self, transfer: Transfer, from_grid: i64, to_grid: i64) {
        if transfer.success() {
            let from = Place { grid: from_grid, slot: transfer.from() as usize };
            let to = Place { grid: to_grid, slot: transfer.to() as usize };
            self.swap(from, to);
        }
    }

    pub fn merged(&mut self, packet: ItemsMerged) {
        if packet.success() {
            let held = self.stack(packet.from()).map_or(0, |stack| stack.count);
            let moved = self.top_up(packet.to(), held);
            self.take(packet.from(), moved);
        }
    }

    pub fn take(&mut self, id: i64, count: i64) {
        let Some(slot) = self.find(id).and_then(|place| self.slot(place)) else { return };
        let Some(stack) = slot else { return };
        stack.count = stack.count.saturating_sub(count);
        if stack.count <= 0 {
            *slot = None;
        }
    }
}

/// Slots and stacks.
impl Inventory {
    /// The stacks of a grid, each with its slot.
    fn stacks(&self, grid: i64) -> impl Iterator<Item = (usize, &Stack)> {
        let slots = self.grids.get(&grid).into_iter().flatten().enumerate();
        slots.filter_map(|(slot, stack)| Some((slot, stack.as_ref()?)))
    }

    fn find(&self, id: i64) -> Option<Place> {
        [BAG, WORN, STORAGE].into_iter().find_map(|grid| {
            let (slot, _) = self.stacks(grid).find(|(_, stack)| stack.id == id)?;
            Some(Place { grid, slot })
        })
    }

    fn slot(&mut self, place: Place) -> Option<&mut Option<Stack>> {
        self.grids.get_mut(&place.grid)?.get_mut(place.slot)
    }

    fn stack(&mut self, id: i64) -> Option<&mut Stack> {
        self.slot(self.find(id)?)?.as_mut()
    }

    /// What moves into a grid that the server has not listed is forgotten.
    fn swap(&mut self, from: Place, to: Place) {
        if from == to {
            return;
        }
        let moving = self.slot(from).and_then(Option::take);
        let displaced = self.slot(to).and_then(|slot| std::mem::replace(slot, moving));
        if let Some(slot) = self.slot(from) {
            *slot = displaced;
        }
    }

    /// Adds up to `count` to a stack. Returns how many it took.
    fn top_up(&mut self, id: i64, count: i64) -> i64 {
        let Some(index) = self.stack(id).map(|stack| stack.index) else { return 0 };
        let size = self.stack_size(index);
        let Some(stack) = self.stack(id) else { return 0 };
        let taken = count.min(size - stack.count).max(0);
        stack.count += taken;
        taken
    }

    /// Into the first free slot that suits it, or else the first free one.
    fn put(&mut self, grid: i64, stack: Stack) {
        let belt = self.kinds.get(&stack.index).and_then(|kind| kind.belt.clone()).filter(|_| grid == BAG);
        let Some(slots) = self.grids.get_mut(&grid) else { return };
        let suitable = belt.unwrap_or(AMULET_BELT.end..slots.len());
        let free = suitable.chain(0..slots.len()).find(|&slot| matches!(slots.get(slot), Some(None)));
        if let Some(free) = free {
            slots[free] = Some(stack);
        }
    }
}

/// What the world and the verbs are told.
impl Inventory {
    pub fn stack_size(&self, index: i64) -> i64 {
        self.kinds.get(&index).map_or(1, |kind| kind.stack_size.max(1))
    }

    pub fn requirements(&self, index: i64) -> Option<Requirements> {
        self.kinds.get(&index).map(|kind| kind.requirements)
    }

    fn item(&self, stack: &Stack) -> Item {
        let mut raw = Vec::with_capacity(3);
        raw.push(("ItemIndex", stack.index.into()));
        let name = match self.kinds.get(&stack.index) {
            Some(kind) => {
                raw.push(("Type", kind.item_type.into()));
                kind.name.clone()
            }
            None => format!("item {}", stack.index),
        };
        Item { id: stack.id, name, count: stack.count, price: None, raw }
    }

    pub fn items(&self, grid: i64) -> Vec<Item> {
        let mut items = Vec::new();
        for (slot, stack) in self.stacks(grid) {
            let mut item = self.item(stack);
            item.raw.push(("Slot", slot.into()));
            items.push(item);
        }
        items
    }

    /// Second-hand goods get no price, which depends on their wear.
    pub fn goods(&self, shop: NpcGoods) -> Vec<Item> {
        let rate = shop.rate() as f32;
        let mut goods = Vec::new();
        for entry in shop.items() {
            let mut item = self.item(&stack_of(entry));
            if entry.is_new_stock() {
                item.price = self.kinds.get(&entry.index()).map(|kind| (kind.price as f32 * rate) as i64);
            }
            goods.push(item);
        }
        goods
    }

    /// How much the worn items add to a stat.
    pub fn bonus(&self, stat: i64) -> i64 {
        let mut total = 0;
        for (_, stack) in self.stacks(WORN) {
            let of_its_kind = self.kinds.get(&stack.index).into_iter().flat_map(|kind| &kind.bonuses);
            let bonuses = of_its_kind.chain(&stack.bonuses).filter(|bonus| bonus.stat == stat);
            total += bonuses.map(|bonus| bonus.amount).sum::<i64>();
        }
        total
    }
}

#[test]
fn variants_are_shown_under_their_plain_name() {
    assert_eq!(["Ring12", "Ring[old]2", "(HP)Drug[a]Small"].map(shown_name), ["Ring", "Ring", "(HP)DrugSmall"]);
}
