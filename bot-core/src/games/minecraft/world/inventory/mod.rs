//! What the bot carries, and the window that it has open.
//!
//! Like the game's client, the bot works out what each click does, shows that at once, and tells the server, which
//! corrects what it sees otherwise. A `slot` is numbered as in the open window; an `own_slot` as in the bot's own.

mod claim;
mod clicking;
mod enchantments;
mod hash;
mod layout;
mod moving;
mod prediction;
mod questions;
mod stack;

use std::ops::Range;

use bot_packets::games::minecraft::tables::Tables;

pub use self::claim::Claim;
use self::clicking::Unconfirmed;
pub use self::clicking::{RoundTrips, answer_transaction};
pub use self::layout::Kind as WindowKind;
use self::layout::Layout;
pub use self::prediction::{ClickKind, OUTSIDE};
pub use self::stack::Stack;
use super::{items, set_raw};
use crate::games::minecraft::packets::items::{
    CursorItem, HeldSlot, Hold, InventorySlot, LeaveWindow, TradeList, WindowClosed, WindowItems, WindowOpened,
    WindowSlot,
};
use crate::games::minecraft::text;
use crate::world::{Item, Window};
use crate::{Link, Outcome};

/// The id of the bot's own window, which is there whenever no other is open.
const OWN_WINDOW: i64 = 0;
/// The slots of the bot's own window that every other window ends with.
const CARRIED: Range<i64> = 9..45;
const CARRIED_COUNT: i64 = CARRIED.end - CARRIED.start;
pub const HOTBAR: Range<i64> = 36..45;
/// From the head to the feet.
pub const ARMOUR: Range<i64> = 5..9;
pub const OFF_HAND: i64 = 45;
const OWN_SLOTS: usize = 46;
const MAX_WINDOW_SLOTS: usize = 256;
/// In `set_slot`, the window that stands for the cursor: -1, as a signed or unsigned byte.
const CURSOR: [i64; 2] = [-1, 255];
/// In `set_slot`, the window that stands for the inventory by its own numbering: -2, likewise.
const DIRECT: [i64; 2] = [-2, 254];

pub struct Inventory {
    release: i32,
    own: Vec<Option<Stack>>,
    /// From 1.17.1 a server numbers what it says of each window, and a click names the last that it has seen.
    own_state_id: i64,
    cursor: Option<Stack>,
    /// The slot of the hotbar that is in the hand.
    pub held_slot: i64,
    open: Option<OpenWindow>,
    /// The last number given to a click.
    last_action: i16,
    unconfirmed: Option<Box<Unconfirmed>>,
    pub round_trips: RoundTrips,
}

struct OpenWindow {
    id: i64,
    title: String,
    layout: Layout,
    state_id: i64,
    /// Its own, without the bot's.
    slots: Vec<Option<Stack>>,
    /// Scripts see it only once something is known of its contents.
    is_shown: bool,
    offers: Option<Vec<Item>>,
}

/// Where the contents of a slot are kept.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Own(usize),
    Window(usize),
    Cursor,
}

/// The inventory's own numbering starts with the hotbar, and ends with boots to helmet and the off hand.
fn place_of_index(index: i64) -> Option<Place> {
    let own_slot = match index {
        0..9 => HOTBAR.start + index,
        9..36 => index,
        36..40 => 44 - index,
        40 => OFF_HAND,
        _ => return None,
    };
    own_place(own_slot)
}

fn own_place(own_slot: i64) -> Option<Place> {
    usize::try_from(own_slot).ok().filter(|&index| index < OWN_SLOTS).map(Place::Own)
}

fn items_of(slots: &[Option<Stack>]) -> impl Iterator<Item = Item> {
    (0..).zip(slots).filter_map(|(slot, stack)| Some(stack.as_ref()?.item(slot)))
}

impl OpenWindow {
    /// As scripts see it.
    fn shown(&self) -> Option<Window> {
        let title = self.title.clone();
        if let Some(offers) = &self.offers {
            return Some(Window { title, items: offers.clone(), ..Window::default() });
        }
        let items: Vec<Item> = items_of(&self.slots).collect();
        let choices = items.iter().map(|item| item.name.clone()).collect();
        self.is_shown.then(|| Window { title, choices, items, ..Window::default() })
    }

    fn place(&self, slot: i64) -> Option<Place> {
        let size = self.layout.size;
        if (0..size).contains(&slot) {
            return Some(Place::Window(slot as usize));
        }
        let is_carried = (size..size + CARRIED_COUNT).contains(&slot);
        is_carried.then(|| Place::Own((slot - size + CARRIED.start) as usize))
    }
}

/// What the server says.
impl Inventory {
    pub fn new(release: i32) -> Inventory {
        Inventory {
            release,
            own: vec![None; OWN_SLOTS],
            own_state_id: 0,
            cursor: None,
            held_slot: HOTBAR.start,
            open: None,
            last_action: 0,
            unconfirmed: None,
            round_trips: RoundTrips::default(),
        }
    }

    pub fn opened(&mut self, packet: WindowOpened, tables: &Tables, link: &mut Link) {
        let title = text::of_field(packet.title());
        let title = tables.menu(&title).unwrap_or(title);
        self.open(packet.window(), title, Layout::of(packet, self.release), link);
    }

    pub fn horse_opened(&mut self, id: i64, link: &mut Link) {
        self.open(id, String::new(), Layout::UNKNOWN, link);
    }

    fn open(&mut self, id: i64, title: String, layout: Layout, link: &mut Link) {
        let slots = vec![None; layout.size as usize];
        self.replace_window(Some(OpenWindow { id, title, layout, state_id: 0, slots, is_shown: false, offers: None }));
        self.publish(link);
    }

    /// Cuberite repeats the bot's own closing of a window, by when the bot may be clicking in its inventory.
    pub fn closed_by_server(&mut self, packet: WindowClosed, link: &mut Link) {
        if self.open.is_some() || packet.window() == OWN_WINDOW {
            self.closed(link);
        }
    }

    pub fn closed(&mut self, link: &mut Link) {
        self.replace_window(None);
        self.publish(link);
    }

    fn replace_window(&mut self, window: Option<OpenWindow>) {
        self.note_new_window();
        self.open = window;
        // The server puts it back or drops it, and says so.
        self.cursor = None;
    }

    pub fn filled(&mut self, packet: WindowItems, tables: &Tables, link: &mut Link) {
        let window = packet.window();
        let stacks = packet.stacks().take(MAX_WINDOW_SLOTS);
        let count = stacks.len() as i64;
        if let Some(open) = self.open_window(window) {
            open.layout.allow_for(count);
            open.slots.resize(open.layout.size as usize, None);
        }
        self.note_state(window, packet.state_id());
        let seemed_undone = self.seems_undone();
        for (slot, stack) in (0..).zip(stacks) {
            self.learn(self.place_in(window, slot), Stack::read(stack, tables));
        }
        if window == self.window_id() {
            if let Some(cursor) = packet.cursor() {
                self.learn(Some(Place::Cursor), Stack::read(cursor, tables));
            }
            self.note_contents();
            // valence leaves the bot's own slots out, also when it sends the window to take a click back.
            let lacks_carried = self.open.as_ref().is_some_and(|open| count <= open.layout.size);
            if lacks_carried && !seemed_undone && self.seems_undone() {
                self.undo_clicks();
            }
        }
        self.publish(link);
    }

    pub fn slot_changed(&mut self, packet: WindowSlot, tables: &Tables, link: &mut Link) {
        let window = packet.window();
        let place = if CURSOR.contains(&window) {
            Some(Place::Cursor)
        } else if DIRECT.contains(&window) {
            place_of_index(packet.slot())
        } else {
            self.note_state(window, packet.state_id());
            self.place_in(window, packet.slot())
        };
        self.learn(place, Stack::read(packet.stack(), tables));
        self.publish(link);
    }

    pub fn own_slot_changed(&mut self, packet: InventorySlot, tables: &Tables, link: &mut Link) {
        self.learn(place_of_index(packet.index()), Stack::read(packet.stack(), tables));
        self.publish(link);
    }

    pub fn cursor_changed(&mut self, packet: CursorItem, tables: &Tables) {
        self.learn(Some(Place::Cursor), Stack::read(packet.stack(), tables));
    }

    pub fn offered(&mut self, packet: TradeList, tables: &Tables, link: &mut Link) {
        let Some(open) = self.open_window(packet.window()) else { return };
        let trades = (0..).zip(packet.trades().take(MAX_WINDOW_SLOTS));
        open.offers = Some(trades.filter_map(|(index, trade)| items::offer(trade, index, tables)).collect());
        self.publish(link);
    }

    pub fn held_changed(&mut self, packet: HeldSlot) {
        self.select(packet.slot());
    }

    /// Notes which of the hotbar's nine slots is in the hand.
    pub fn select(&mut self, index: i64) {
        self.held_slot = HOTBAR.start + index.clamp(0, 8);
    }

    fn note_state(&mut self, window: i64, state_id: Option<i64>) {
        let state_id = state_id.unwrap_or_default();
        if window == OWN_WINDOW {
            self.own_state_id = state_id;
        } else if let Some(open) = self.open_window(window) {
            open.state_id = state_id;
            open.is_shown = true;
        }
    }

    /// Takes the server's word for what a place holds.
    fn learn(&mut self, place: Option<Place>, stack: Option<Stack>) {
        if let Some(place) = place {
            self.note_word_on(place);
            self.put(place, stack);
        }
    }

    fn publish(&self, link: &mut Link) {
        let Some(world) = link.world_mut() else { return };
        // Slot 0 only shows what could be crafted.
        world.inventory = items_of(&self.own).filter(|item| item.id != 0).collect();
        for item in &mut world.inventory {
            set_raw(&mut item.raw, "slot", self.slot_of(item.id));
        }
        world.window = self.open.as_ref().and_then(OpenWindow::shown);
    }
}

/// Finding a slot's contents.
impl Inventory {
    fn open_window(&mut self, id: i64) -> Option<&mut OpenWindow> {
        self.open.as_mut().filter(|open| open.id == id)
    }

    fn layout(&self) -> Layout {
        self.open.as_ref().map_or(Layout::OWN, |open| open.layout)
    }

    fn place_in(&self, window: i64, slot: i64) -> Option<Place> {
        if window == OWN_WINDOW {
            return own_place(slot);
        }
        self.open.as_ref().filter(|open| open.id == window)?.place(slot)
    }

    fn place(&self, slot: i64) -> Option<Place> {
        self.place_in(self.window_id(), slot)
    }

    fn get(&self, place: Place) -> Option<&Stack> {
        match place {
            Place::Own(index) => self.own[index].as_ref(),
            Place::Window(index) => self.open.as_ref()?.slots.get(index)?.as_ref(),
            Place::Cursor => self.cursor.as_ref(),
        }
    }

    fn put(&mut self, place: Place, stack: Option<Stack>) {
        let contents = match place {
            Place::Own(index) => self.own.get_mut(index),
            Place::Window(index) => self.open.as_mut().and_then(|open| open.slots.get_mut(index)),
            Place::Cursor => Some(&mut self.cursor),
        };
        if let Some(contents) = contents {
            *contents = stack;
        }
    }
}

/// What verbs do, apart from clicking.
impl Inventory {
    /// Takes an open window of whose contents the server has said nothing for an empty one.
    pub fn show_window(&mut self, link: &mut Link) {
        if let Some(open) = &mut self.open {
            open.is_shown = true;
            self.publish(link);
        }
    }

    /// Closes the open window. Without one, it has the server clear the cursor, as closing the inventory does.
    pub fn close(&mut self, link: &mut Link) -> Outcome {
        if self.open.is_some() || self.cursor.is_some() {
            link.send(LeaveWindow { window: self.window_id() })?;
            self.closed(link);
        }
        Ok(())
    }

    /// Takes a slot of the hotbar in hand. The game's client never names the one that it holds already.
    pub fn hold(&mut self, own_slot: i64, link: &mut Link) -> Outcome {
        if own_slot == self.held_slot {
            return Ok(());
        }
        self.held_slot = own_slot;
        link.send(Hold { slot: own_slot - HOTBAR.start })
    }
}
