//! What the bot carries, and the window that it has open.

use std::ops::Range;

use bot_packets::games::minecraft::tables::Tables;

use super::{items, set_raw};
use crate::games::minecraft::packets::items::{
    ClaimedStack, ConfirmTransaction, HeldSlot, Hold, InventorySlot, LeaveWindow, Stack, TradeList, Transaction,
    WindowClick, WindowItems, WindowOpened, WindowSlot,
};
use crate::games::minecraft::{release, text};
use crate::world::{Item, Window};
use crate::{Link, Outcome};

/// The id of the bot's own window, which is there whenever no other is open.
const OWN_WINDOW: i64 = 0;
/// The slots of the bot's own window that every other window ends with.
const CARRIED: Range<usize> = 9..45;
pub const HOTBAR: Range<i64> = 36..45;
const OWN_SLOTS: usize = 46;
const MAX_WINDOW_SLOTS: usize = 256;
/// In `set_slot`, the window that stands for the inventory by its own numbering: -2, as a signed or unsigned byte.
const DIRECT: [i64; 2] = [-2, 254];

pub struct Inventory {
    slots: Vec<Option<Item>>,
    /// The slot of the hotbar that is in the hand.
    pub held_slot: i64,
    open: Option<OpenWindow>,
    /// The last number given to a click.
    clicks: i16,
}

struct OpenWindow {
    id: i64,
    title: String,
    /// Its own, without the bot's. `None` until they have come.
    slots: Option<Vec<Option<Item>>>,
    offers: Option<Vec<Item>>,
}

#[derive(Clone, Copy)]
pub enum ClickKind {
    Plain {
        right: bool,
    },
    Shift {
        right: bool,
    },
    /// Exchanges the slot with the one that is in the hand.
    SwapWithHeld,
}

impl Default for Inventory {
    fn default() -> Self {
        Inventory { slots: vec![None; OWN_SLOTS], held_slot: HOTBAR.start, open: None, clicks: 0 }
    }
}

/// The inventory's own numbering starts with the hotbar, and ends with boots to helmet and the off hand.
fn slot_of_index(index: i64) -> Option<i64> {
    match index {
        0..9 => Some(HOTBAR.start + index),
        9..36 => Some(index),
        36..40 => Some(44 - index),
        40 => Some(45),
        _ => None,
    }
}

/// Until a refused click is confirmed, a server before 1.17 ignores further ones.
pub fn confirm_refusal(packet: Transaction, link: &mut Link) -> Outcome {
    if packet.accepted() {
        return Ok(());
    }
    link.send(ConfirmTransaction { window: packet.window(), action: packet.action(), accepted: true })
}

impl OpenWindow {
    /// As scripts see it. `None` until its contents have come.
    fn shown(&self) -> Option<Window> {
        let title = self.title.clone();
        if let Some(offers) = &self.offers {
            return Some(Window { title, items: offers.clone(), ..Window::default() });
        }
        let items: Vec<Item> = self.slots.as_ref()?.iter().flatten().cloned().collect();
        let choices = items.iter().map(|item| item.name.clone()).collect();
        Some(Window { title, choices, items, ..Window::default() })
    }
}

/// What the server says.
impl Inventory {
    pub fn opened(&mut self, packet: WindowOpened, tables: &Tables, link: &mut Link) {
        let title = text::of_field(packet.title());
        self.open(packet.window(), tables.menu(&title).unwrap_or(title), link);
    }

    pub fn open(&mut self, id: i64, title: String, link: &mut Link) {
        self.open = Some(OpenWindow { id, title, slots: None, offers: None });
        self.publish(link);
    }

    pub fn closed(&mut self, link: &mut Link) {
        self.open = None;
        self.publish(link);
    }

    pub fn filled(&mut self, packet: WindowItems, tables: &Tables, link: &mut Link) {
        let window = packet.window();
        let stacks = packet.stacks().take(MAX_WINDOW_SLOTS);
        if let Some(open) = self.open_window(window) {
            let own_slots = stacks.len().checked_sub(CARRIED.len()).unwrap_or(stacks.len());
            open.slots = Some(vec![None; own_slots]);
        }
        for (slot, stack) in (0..).zip(stacks) {
            self.put(window, slot, stack, tables);
        }
        self.publish(link);
    }

    pub fn slot_changed(&mut self, packet: WindowSlot, tables: &Tables, link: &mut Link) {
        if DIRECT.contains(&packet.window()) {
            self.put_at_index(packet.slot(), packet.stack(), tables);
        } else {
            self.put(packet.window(), packet.slot(), packet.stack(), tables);
        }
        self.publish(link);
    }

    pub fn own_slot_changed(&mut self, packet: InventorySlot, tables: &Tables, link: &mut Link) {
        self.put_at_index(packet.index(), packet.stack(), tables);
        self.publish(link);
    }

    pub fn offered(&mut self, packet: TradeList, tables: &Tables, link: &mut Link) {
        let Some(open) = self.open_window(packet.window()) else { return };
        let trades = (0..).zip(packet.trades().take(MAX_WINDOW_SLOTS));
        open.offers = Some(trades.filter_map(|(index, trade)| items::offer(trade, index, tables)).collect());
        self.publish(link);
    }

    pub fn held_changed(&mut self, packet: HeldSlot) {
        self.held_slot = HOTBAR.start + packet.slot().clamp(0, 8);
    }

    fn open_window(&mut self, id: i64) -> Option<&mut OpenWindow> {
        self.open.as_mut().filter(|open| open.id == id)
    }

    fn put_at_index(&mut self, index: i64, stack: Stack, tables: &Tables) {
        if let Some(slot) = slot_of_index(index) {
            self.put(OWN_WINDOW, slot, stack, tables);
        }
    }

    fn put(&mut self, window: i64, slot: i64, stack: Stack, tables: &Tables) {
        let Ok(mut slot) = usize::try_from(slot) else { return };
        if window != OWN_WINDOW {
            let Some(window_slots) = self.open_window(window).and_then(|open| open.slots.as_mut()) else { return };
            if let Some(place) = window_slots.get_mut(slot) {
                *place = items::read(stack, slot as i64, tables);
                return;
            }
            slot = slot - window_slots.len() + CARRIED.start;
        }
        if let Some(place) = self.slots.get_mut(slot) {
            *place = items::read(stack, slot as i64, tables);
        }
    }

    fn publish(&self, link: &mut Link) {
        let Some(world) = link.world_mut() else { return };
        // Slot 0 only shows what could be crafted.
        world.inventory = self.slots.iter().skip(1).flatten().cloned().collect();
        for item in &mut world.inventory {
            set_raw(&mut item.raw, "slot", self.slot_in_window(item.id));
        }
        world.window = self.open.as_ref().and_then(OpenWindow::shown);
    }
}

/// What verbs ask and do.
impl Inventory {
    pub fn item(&self, slot: i64) -> Option<&Item> {
        self.slots.get(usize::try_from(slot).ok()?)?.as_ref()
    }

    pub fn has_open_window(&self) -> bool {
        self.open.is_some()
    }

    pub fn offers(&self) -> Option<&[Item]> {
        self.open.as_ref()?.offers.as_deref()
    }

    /// How many of that name the bot carries.
    pub fn count(&self, name: &str) -> i64 {
        self.slots.iter().flatten().filter(|item| item.name == name).map(|item| item.count).sum()
    }

    /// An empty one of the bot's, as the open window numbers it.
    pub fn free_slot(&self) -> Option<i64> {
        let slot = CARRIED.into_iter().find(|&slot| self.slots[slot].is_none())?;
        self.slot_in_window(slot as i64)
    }

    fn slot_in_window(&self, slot: i64) -> Option<i64> {
        let Some(open) = &self.open else { return Some(slot) };
        let first_carried = open.slots.as_ref()?.len() as i64;
        CARRIED.contains(&(slot as usize)).then_some(first_carried + slot - CARRIED.start as i64)
    }

    /// Of the open window, or else of the bot's own.
    pub fn slot_count(&self) -> i64 {
        let count = match &self.open {
            Some(open) => open.slots.as_ref().map_or(0, Vec::len) + CARRIED.len(),
            None => OWN_SLOTS,
        };
        count as i64
    }

    pub fn close(&mut self, link: &mut Link) -> Outcome {
        if let Some(open) = &self.open {
            link.send(LeaveWindow { window: open.id })?;
            self.closed(link);
        }
        Ok(())
    }

    /// Takes a slot of the hotbar in hand.
    pub fn hold(&mut self, slot: i64, link: &mut Link) -> Outcome {
        self.held_slot = slot;
        link.send(Hold { slot: slot - HOTBAR.start })
    }

    /// Clicks in the open window, or else the bot's own. A client is meant to say what it expects to come of that. We
    /// say something impossible, so that the server always answers with what did.
    pub fn click(&mut self, slot: i64, kind: ClickKind, link: &mut Link) -> Outcome {
        const IMPOSSIBLE: ClaimedStack = ClaimedStack { present: true, item_id: 1, count: 127 };
        let (mode, button) = match kind {
            ClickKind::Plain { right } => (0, right.into()),
            ClickKind::Shift { right } => (1, right.into()),
            ClickKind::SwapWithHeld => (2, self.held_slot - HOTBAR.start),
        };
        self.clicks = self.clicks.wrapping_add(1);
        link.send(WindowClick {
            window: self.open.as_ref().map_or(OWN_WINDOW, |open| open.id),
            slot,
            button,
            mode,
            action: self.clicks,
            clicked: IMPOSSIBLE,
            // 1.17 alone has neither a clicked stack nor a state id to be wrong about.
            cursor: (release::of(link.protocol()) == release::V1_17).then_some(IMPOSSIBLE),
            state_id: -1,
        })
    }
}
