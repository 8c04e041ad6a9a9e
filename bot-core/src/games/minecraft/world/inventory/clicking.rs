//! Sending clicks, and following what the server has said of them.

use super::prediction::Prediction;
use super::{Claim, ClickKind, HOTBAR, Inventory, OUTSIDE, Place, Stack};
use crate::games::minecraft::packets::items::{ChangedSlot, ConfirmTransaction, Transaction, WindowClick};
use crate::games::minecraft::packets::play::ClientCommand;
use crate::games::minecraft::release::V1_17_1;
use crate::{Link, Outcome};

const PLAIN_MODE: u8 = 0;
const SHIFT_MODE: u8 = 1;
const SWAP_MODE: u8 = 2;
const DRAG_MODE: u8 = 5;
/// The button that ends a drag.
const END_OF_DRAG: i64 = 2;
/// No server gives this one out.
const STALE_STATE_ID: i64 = -1;

/// The clicks that the server has not yet been seen to handle.
#[derive(Default)]
pub(super) struct Unconfirmed {
    /// Each place that they are about, as it was before the first.
    before: Vec<Before>,
    is_answered: bool,
    has_unknown_effects: bool,
    /// Before 1.17, a server that accepts a click keeps quiet about all that has come of it.
    was_accepted: bool,
}

struct Before {
    place: Place,
    stack: Option<Stack>,
}

/// Requests for the player's statistics. A server answers one in turn with the clicks, in every release, so the answer
/// shows that it has handled those before, and that their corrections have all come.
#[derive(Default)]
pub struct RoundTrips {
    open: u32,
    /// `None` until one has been answered, or given up.
    pub are_answered: Option<bool>,
}

impl RoundTrips {
    pub fn begin(&mut self, link: &mut Link) -> Outcome {
        self.open = self.open.saturating_add(1);
        link.send(ClientCommand { action: "request_stats" })
    }

    pub fn answered(&mut self) {
        if self.open > 0 {
            self.are_answered = Some(true);
        }
        self.open = self.open.saturating_sub(1);
    }

    pub fn are_over(&self) -> bool {
        self.open == 0
    }

    pub fn give_up(&mut self) {
        // A server that has answered before has lost these. One that has not may only be slow.
        if self.are_answered == Some(true) {
            self.open = 0;
        }
        self.are_answered = Some(false);
    }
}

/// Until a refused click is confirmed, a server ignores further ones. Plugins also time these answers, as pings.
pub fn answer_transaction(packet: Transaction, link: &mut Link) -> Outcome {
    if packet.accepted() {
        return Ok(());
    }
    link.send(ConfirmTransaction { window: packet.window(), action: packet.action(), accepted: true })
}

impl Inventory {
    /// Clicks in the open window, or else the bot's own, and shows what the game's rules make of it.
    pub fn click(&mut self, slot: i64, kind: ClickKind, link: &mut Link) -> Outcome {
        let Prediction { changes, cursor, clicked, is_complete, .. } = Prediction::of(self, slot, kind);
        let (mode, button) = match kind {
            ClickKind::Shift { right } if slot != OUTSIDE => (SHIFT_MODE, right.into()),
            ClickKind::Plain { right } | ClickKind::Shift { right } => (PLAIN_MODE, right.into()),
            ClickKind::SwapWithHeld => (SWAP_MODE, self.held_slot - HOTBAR.start),
        };
        let claims: Vec<Claim> = changes.iter().map(|change| Claim::of(change.stack.as_ref(), self.release)).collect();
        let changed = changes.iter().zip(&claims);
        let action = self.next_action();
        link.send(WindowClick {
            window: self.window_id(),
            state_id: self.open.as_ref().map_or(self.own_state_id, |open| open.state_id),
            slot,
            button,
            mode,
            action,
            clicked: Claim::of(clicked.as_ref(), self.release).stack(),
            changed: changed
                .map(|(change, claim)| ChangedSlot { slot: change.slot, stack: claim.in_click() })
                .collect(),
            cursor: Claim::of(cursor.as_ref(), self.release).in_click(),
        })?;

        self.expect(self.place(slot), self.stack(slot).cloned());
        for change in changes {
            self.expect(self.place(change.slot), change.stack);
        }
        self.expect(Some(Place::Cursor), cursor);
        let unconfirmed = self.unconfirmed.get_or_insert_default();
        unconfirmed.is_answered = false;
        unconfirmed.has_unknown_effects |= !is_complete;
        self.publish(link);
        Ok(())
    }

    /// Clicks are numbered from 1, and start again after the highest number.
    fn next_action(&mut self) -> i16 {
        self.last_action = self.last_action % i16::MAX + 1;
        self.last_action
    }

    fn expect(&mut self, place: Option<Place>, stack: Option<Stack>) {
        let Some(place) = place else { return };
        let before = Before { place, stack: self.get(place).cloned() };
        let unconfirmed = self.unconfirmed.get_or_insert_default();
        if unconfirmed.before.iter().all(|known| known.place != place) {
            unconfirmed.before.push(before);
        }
        self.put(place, stack);
    }

    /// Has the server send the whole window, by ending a drag that never began, which does nothing, as if out of step.
    fn ask_for_contents(&mut self, link: &mut Link) -> Outcome {
        let action = self.next_action();
        link.send(WindowClick {
            window: self.window_id(),
            state_id: STALE_STATE_ID,
            slot: OUTSIDE,
            button: END_OF_DRAG,
            mode: DRAG_MODE,
            action,
            clicked: Claim::of_anything().stack(),
            changed: Vec::new(),
            cursor: Claim::of(self.cursor(), self.release).in_click(),
        })
    }

    /// Asks a server that is silent about clicks that it agrees with, in the releases where one may be.
    pub fn ask_after_clicks(&mut self, link: &mut Link) -> Outcome {
        if self.release < V1_17_1 {
            return Ok(());
        }
        self.ask_for_contents(link)?;
        // A server that is only slow answers everything, and these contents must not come amid later clicks.
        self.round_trips.begin(link)
    }

    /// Asks for what has come of accepted clicks if the bot cannot work that out, and returns whether it has asked.
    pub fn ask_for_effects(&mut self, link: &mut Link) -> Outcome<bool> {
        let Some(unconfirmed) = self.unconfirmed.as_mut().filter(|it| it.was_accepted && it.has_unknown_effects) else {
            return Ok(false);
        };
        unconfirmed.has_unknown_effects = false;
        unconfirmed.is_answered = false;
        self.ask_for_contents(link)?;
        Ok(true)
    }

    pub fn has_unconfirmed_clicks(&self) -> bool {
        self.unconfirmed.is_some()
    }

    /// Whether the server has said something that the last click is about.
    pub fn are_clicks_answered(&self) -> bool {
        self.unconfirmed.as_ref().is_none_or(|unconfirmed| unconfirmed.is_answered)
    }

    /// Lets the clicks' effects stand if the server has handled them, and else takes them back.
    pub fn conclude_clicks(&mut self, were_handled: bool, link: &mut Link) {
        if !were_handled {
            self.undo_clicks();
            self.publish(link);
        }
        self.unconfirmed = None;
    }

    pub fn transaction(&mut self, packet: Transaction) {
        let is_for_last_click = packet.window() == self.window_id() && packet.action() == i64::from(self.last_action);
        if is_for_last_click && let Some(unconfirmed) = &mut self.unconfirmed {
            unconfirmed.is_answered = true;
            unconfirmed.was_accepted = packet.accepted();
        }
    }

    pub(super) fn note_word_on(&mut self, place: Place) {
        if let Some(unconfirmed) = &mut self.unconfirmed {
            unconfirmed.is_answered |= unconfirmed.before.iter().any(|before| before.place == place);
        }
    }

    pub(super) fn note_contents(&mut self) {
        if let Some(unconfirmed) = &mut self.unconfirmed {
            unconfirmed.is_answered = true;
        }
    }

    /// A menu often answers a click by closing, or by opening another.
    pub(super) fn note_new_window(&mut self) {
        self.unconfirmed = None;
    }

    /// Whether the window's own slots and the cursor are as they were before the clicks.
    pub(super) fn seems_undone(&self) -> bool {
        let before = self.unconfirmed.iter().flat_map(|unconfirmed| &unconfirmed.before);
        before.filter(|it| !matches!(it.place, Place::Own(_))).all(|it| self.get(it.place) == it.stack.as_ref())
    }

    pub(super) fn undo_clicks(&mut self) {
        let Some(unconfirmed) = self.unconfirmed.take() else { return };
        for before in unconfirmed.before {
            self.put(before.place, before.stack);
        }
    }
}
