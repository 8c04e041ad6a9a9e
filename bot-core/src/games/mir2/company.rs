//! The bot's party, and what other players have offered.

use std::time::Instant;

use super::packets::{AllowParties, AllowTrades};
use crate::{Event, EventKind, Link, OfferKind, Outcome};

/// A stock party holds 15.
const MAX_MEMBERS: usize = 256;

#[derive(Default)]
pub(super) struct Company {
    /// With the bot's own name.
    pub members: Vec<String>,
    /// Those not answered yet, oldest first. The server holds one of each kind.
    offers: Vec<OfferKind>,
    /// The server has been told to let offers through.
    pub takes_offers: bool,
    /// The server ignores an invitation that follows another too soon.
    pub next_invitation: Option<Instant>,
    /// The same holds for a request to trade.
    pub next_trade: Option<Instant>,
}

impl Company {
    pub fn has(&self, name: &str) -> bool {
        self.members.iter().any(|member| member.eq_ignore_ascii_case(name))
    }

    pub fn add(&mut self, name: &str) {
        if !self.has(name) && self.members.len() < MAX_MEMBERS {
            self.members.push(name.into());
        }
    }

    pub fn remove(&mut self, name: &str) {
        self.members.retain(|member| member != name);
    }

    pub fn offered(&mut self, kind: OfferKind, from: &str, link: &mut Link) {
        self.offers.retain(|&earlier| earlier != kind);
        self.offers.push(kind);
        link.emit(Event::Offer { kind, from: from.into() });
    }

    pub fn take_offer(&mut self) -> Option<OfferKind> {
        self.offers.pop()
    }

    /// A new character refuses all offers. That is changed only for a behaviour that listens for them.
    pub fn take_offers_if_wanted(&mut self, link: &mut Link) -> Outcome {
        if !self.takes_offers && link.wants(EventKind::Offer) {
            self.takes_offers = true;
            link.send(AllowParties { is_allowed: true })?;
            link.send(AllowTrades { is_allowed: true })?;
        }
        Ok(())
    }
}
