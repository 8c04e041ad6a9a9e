//! What the bot carries, and the window that it has open.

use std::ops::Range;

use bot_packets::games::minecraft::tables::Tables;
use bot_packets::{Packet, Value, fields};

use super::super::text::{component, plain};
use super::{integer, items, set_raw};
use crate::world::{Item, Window};
use crate::{Link, Outcome};

/// The slots of the bot's own window that every other window ends with.
const CARRIED: Range<usize> = 9..45;
pub(in super::super) const HOTBAR: Range<i64> = 36..45;
const OWN_SLOTS: usize = 46;
const MAX_WINDOW_SLOTS: usize = 256;
/// In `set_slot`, the window that stands for the inventory by its own numbering: -2, as a signed or unsigned byte.
const DIRECT: [i64; 2] = [-2, 254];

pub(in super::super) struct Inventory {
    slots: Vec<Option<Item>>,
    /// From 0 to 8.
    pub held: i64,
    open: Option<Open>,
    /// The last number given to a click.
    clicks: i16,
}

#[derive(Default)]
struct Open {
    id: i64,
    title: String,
    /// Its own, without the bot's. `None` until they have come.
    slots: Option<Vec<Option<Item>>>,
    offers: Option<Vec<Item>>,
}

impl Default for Inventory {
    fn default() -> Self {
        Inventory { slots: vec![None; OWN_SLOTS], held: 0, open: None, clicks: 0 }
    }
}

/// The inventory's own numbering starts with the hotbar, and ends with boots to helmet and the off hand.
fn slot_of_index(index: i64) -> i64 {
    match index {
        0..9 => HOTBAR.start + index,
        36..40 => 44 - index,
        40 => 45,
        9..36 => index,
        _ => -1,
    }
}

impl Inventory {
    pub(super) fn heard(&mut self, packet: &Packet, tables: &Tables, link: &mut Link) -> Outcome {
        let window = integer(**packet, "windowId");
        match &*packet.def.name {
            "open_window" | "open_horse_window" => {
                let title = plain(&component(packet.get("windowTitle")));
                self.open = Some(Open { id: window, title: tables.menu(&title).unwrap_or(title), ..Open::default() });
            }
            "close_window" => self.open = None,
            "window_items" => {
                let stacks = || packet.get("items").children().take(MAX_WINDOW_SLOTS);
                if let Some(open) = self.open.as_mut().filter(|open| open.id == window) {
                    let count = stacks().count();
                    open.slots = Some(vec![None; count.checked_sub(CARRIED.len()).unwrap_or(count)]);
                }
                stacks().zip(0..).for_each(|(stack, slot)| self.put(window, slot, stack, tables));
            }
            "set_slot" if DIRECT.contains(&window) => {
                self.put(0, slot_of_index(integer(**packet, "slot")), packet.get("item"), tables);
            }
            "set_slot" => self.put(window, integer(**packet, "slot"), packet.get("item"), tables),
            "set_player_inventory" => {
                self.put(0, slot_of_index(integer(**packet, "slotId")), packet.get("contents"), tables);
            }
            "trade_list" => {
                let trades = packet.get("trades").children().take(MAX_WINDOW_SLOTS).zip(0..);
                let offers = trades.filter_map(|(trade, index)| items::offer(trade, index, tables)).collect();
                self.open.as_mut().filter(|open| open.id == window).map(|open| open.offers.replace(offers));
            }
            "held_item_slot" => self.held = integer(**packet, "slot").clamp(0, 8),
            // Until it is answered, the server ignores further clicks.
            "transaction" if !packet.get("accepted").is_true() => {
                return link.send_named(
                    "transaction",
                    fields! { windowId: window, action: packet.get("action"), accepted: true },
                );
            }
            _ => return Ok(()),
        }
        self.publish(link);
        Ok(())
    }

    fn put(&mut self, window: i64, slot: i64, stack: Value, tables: &Tables) {
        let Ok(slot) = usize::try_from(slot) else { return };
        let (slots, slot) = match self.open.as_mut().filter(|open| open.id == window).and_then(|it| it.slots.as_mut()) {
            _ if window == 0 => (&mut self.slots, slot),
            Some(own) if slot < own.len() => (own, slot),
            Some(own) => (&mut self.slots, slot - own.len() + CARRIED.start),
            None => return,
        };
        slots.get_mut(slot).into_iter().for_each(|place| *place = items::read(stack, slot as i64, tables));
    }

    fn publish(&self, link: &mut Link) {
        let Some(world) = link.world_mut() else { return };
        // Slot 0 only shows what could be crafted.
        world.inventory = self.slots.iter().skip(1).flatten().cloned().collect();
        for item in &mut world.inventory {
            set_raw(&mut item.raw, "slot", self.slot_in_window(item.id));
        }
        world.window = self.open.as_ref().and_then(|open| {
            let items = open.offers.clone().or(open.slots.as_ref().map(|it| it.iter().flatten().cloned().collect()))?;
            let choices = items.iter().filter(|_| open.offers.is_none()).map(|item| item.name.clone()).collect();
            Some(Window { title: open.title.clone(), text: String::new(), choices, items })
        });
    }

    pub(super) fn closed(&mut self, link: &mut Link) {
        self.open = None;
        self.publish(link);
    }

    pub fn close(&mut self, link: &mut Link) -> Outcome {
        if let Some(open) = &self.open {
            link.send_named("close_window", fields! { windowId: open.id })?;
            self.closed(link);
        }
        Ok(())
    }

    pub fn item(&self, slot: i64) -> Option<&Item> {
        self.slots.get(usize::try_from(slot).ok()?)?.as_ref()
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
        self.slot_in_window(CARRIED.into_iter().find(|&slot| self.slots[slot].is_none())? as i64)
    }

    fn slot_in_window(&self, slot: i64) -> Option<i64> {
        let Some(open) = &self.open else { return Some(slot) };
        CARRIED.contains(&(slot as usize)).then_some(slot - CARRIED.start as i64 + open.slots.as_ref()?.len() as i64)
    }

    /// Of the open window, or else of the bot's own.
    pub fn slot_count(&self) -> i64 {
        self.open.as_ref().map_or(OWN_SLOTS, |open| open.slots.as_ref().map_or(0, Vec::len) + CARRIED.len()) as i64
    }

    /// Clicks in the open window, or else the bot's own. A client is meant to say what it expects to come of that. We
    /// say something impossible, and the server answers with the whole window.
    pub fn click(&mut self, slot: i64, button: i64, mode: u8, link: &mut Link) -> Outcome {
        let window = self.open.as_ref().map_or(0, |open| open.id);
        let impossible = fields! { present: true, blockId: 1, itemId: 1, itemCount: 127 };
        self.clicks = self.clicks.wrapping_add(1);
        link.send_named(
            "window_click",
            fields! { windowId: window, stateId: -1, slot: slot, mouseButton: button, mode: mode, action: self.clicks, item: impossible },
        )
    }
}
