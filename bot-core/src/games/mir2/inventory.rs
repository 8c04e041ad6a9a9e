//! What the character carries, wears and has in storage. The server names only changes, so its rules are repeated here.

use rustc_hash::FxHashMap;

use super::kinds::{AMULET_BELT, Kind, Wear};
use super::packets::{
    Belongings, ItemConsigned, ItemInfo, ItemPutOn, ItemReduced, ItemRepaired, ItemSplitOff, ItemTakenOff, ItemUsed,
    ItemWorn, ItemsCombined, ItemsMerged, NpcGoods, Transfer, UserItem,
};
use super::stats::Bonuses;
use super::vitals::Character;
use crate::world::Item;

// Grids, by their numbers on the wire.
pub(super) const BAG: i64 = 1;
pub(super) const WORN: i64 = 2;
pub(super) const TRADE: i64 = 3;
pub(super) const STORAGE: i64 = 4;

pub(super) const TRADE_SLOTS: usize = 10;
const MAX_KINDS: usize = 1 << 16;
const MAX_SLOTS: usize = 1024;

#[derive(Clone)]
struct Stack {
    id: i64,
    index: i64,
    count: i64,
    wear: Wear,
    is_cursed: bool,
    bonuses: Bonuses,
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
    /// How many items have come into the bag so far.
    pub gains: i64,
}

fn stack_of(item: UserItem) -> Stack {
    Stack {
        id: item.id(),
        index: item.index(),
        count: item.count(),
        wear: Wear { left: item.durability(), greatest: item.greatest_durability() },
        is_cursed: item.is_cursed(),
        bonuses: Bonuses::of(item.added_stats()),
    }
}

/// The server's news.
impl Inventory {
    pub fn define(&mut self, info: ItemInfo) {
        if self.kinds.len() < MAX_KINDS {
            self.kinds.insert(info.index(), Kind::of(info));
        }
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
        self.gains += new.count;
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

    pub fn worn_down(&mut self, packet: ItemWorn) {
        if let Some(stack) = self.stack(packet.id()) {
            stack.wear.left = packet.durability();
        }
    }

    pub fn repaired(&mut self, packet: ItemRepaired) {
        if let Some(stack) = self.stack(packet.id()) {
            stack.wear = Wear { left: packet.durability(), greatest: packet.greatest_durability() };
        }
    }

    pub fn refreshed(&mut self, item: UserItem) {
        if let Some(stack) = self.stack(item.id()) {
            *stack = stack_of(item);
        }
    }

    pub fn combined(&mut self, packet: ItemsCombined) {
        if packet.success() {
            self.take(packet.from(), 1);
        }
        if packet.is_destroyed() {
            self.take(packet.to(), i64::MAX);
        }
    }

    /// A trade begins, or what was put into one has changed hands.
    pub fn clear_trade(&mut self) {
        self.grids.insert(TRADE, vec![None; TRADE_SLOTS]);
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
        [BAG, WORN, STORAGE, TRADE].into_iter().find_map(|grid| {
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

    /// The first free slot that suits an item of that kind, or else the first free one.
    pub fn free_slot(&self, grid: i64, index: i64) -> Option<usize> {
        let belt = self.kind(index).and_then(Kind::belt).filter(|_| grid == BAG);
        let slots = self.grids.get(&grid)?;
        let suitable = belt.unwrap_or(AMULET_BELT.end..slots.len());
        suitable.chain(0..slots.len()).find(|&slot| matches!(slots.get(slot), Some(None)))
    }

    fn put(&mut self, grid: i64, stack: Stack) {
        if let Some(slot) = self.free_slot(grid, stack.index).and_then(|slot| self.slot(Place { grid, slot })) {
            *slot = Some(stack);
        }
    }

    /// The stacks of a grid whose kind is known.
    fn known(&self, grid: i64) -> impl Iterator<Item = (&Kind, &Stack)> {
        self.stacks(grid).filter_map(|(_, stack)| Some((self.kind(stack.index)?, stack)))
    }
}

/// What the world and the verbs are told.
impl Inventory {
    pub fn kind(&self, index: i64) -> Option<&Kind> {
        self.kinds.get(&index)
    }

    pub fn stack_size(&self, index: i64) -> i64 {
        self.kind(index).map_or(1, |kind| kind.stack_size)
    }

    /// Whether the server has told what the grid holds.
    pub fn is_listed(&self, grid: i64) -> bool {
        self.grids.contains_key(&grid)
    }

    /// Of the bag.
    pub fn free_slots(&self) -> usize {
        self.grids.get(&BAG).into_iter().flatten().filter(|slot| slot.is_none()).count()
    }

    /// Of the bag. What is worn has limits of its own.
    pub fn weight(&self) -> i64 {
        self.known(BAG).map(|(kind, stack)| kind.weight_of(stack.count)).sum()
    }

    pub fn holds_bow(&self) -> bool {
        self.known(WORN).any(|(kind, _)| kind.is_bow())
    }

    /// What an NPC with this rate asks to mend an item that is carried or worn, if it needs that.
    pub fn repair_cost(&self, id: i64, rate: f32) -> Option<i64> {
        let (kind, stack) = self.known(WORN).chain(self.known(BAG)).find(|(_, stack)| stack.id == id)?;
        kind.repair_cost(stack.wear, &stack.bonuses, rate)
    }

    fn item(&self, stack: &Stack, is_worn: bool, character: Character) -> Item {
        let mut raw = vec![("ItemIndex", stack.index.into())];
        if stack.is_cursed {
            raw.push(("cursed", true.into()));
        }
        let name = match self.kind(stack.index) {
            Some(kind) => {
                kind.describe(stack.wear, &stack.bonuses, is_worn, character, &mut raw);
                kind.name.clone()
            }
            None => format!("item {}", stack.index),
        };
        Item { id: stack.id, name, count: stack.count, price: None, raw }
    }

    pub fn items(&self, grid: i64, character: Character) -> Vec<Item> {
        let mut items = Vec::new();
        for (slot, stack) in self.stacks(grid) {
            let mut item = self.item(stack, grid == WORN, character);
            item.raw.push(("Slot", slot.into()));
            items.push(item);
        }
        items
    }

    /// Second-hand goods get no price, which depends on their wear.
    pub fn goods(&self, shop: NpcGoods, character: Character) -> Vec<Item> {
        let rate = shop.rate() as f32;
        let mut goods = Vec::new();
        for entry in shop.items() {
            let mut item = self.item(&stack_of(entry), false, character);
            if entry.is_new_stock() {
                item.price = self.kind(entry.index()).map(|kind| (kind.price as f32 * rate) as i64);
            }
            goods.push(item);
        }
        goods
    }

    /// How much the worn items add to a stat.
    pub fn bonus(&self, stat: i64) -> i64 {
        let whole = self.known(WORN).filter(|(kind, stack)| !kind.is_broken(stack.wear));
        whole.map(|(kind, stack)| kind.bonuses.get(stat) + stack.bonuses.get(stat)).sum()
    }
}
