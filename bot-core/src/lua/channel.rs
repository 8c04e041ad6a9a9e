//! What a proxy's connection shares with its script.

use std::cell::{Cell, RefCell};
use std::task::Waker;

use bot_net::Relay;
use bot_packets::Side;

/// A packet from the script.
pub(crate) struct Injected {
    /// Who it seems to come from.
    pub from: Side,
    pub id: u32,
    pub body: Vec<u8>,
}

/// What a connection and its script share. Other connections' scripts can reach it too.
pub(crate) struct Channel {
    pub relay: RefCell<Relay>,
    /// The sender of the packet that is being handled.
    pub handling: Cell<Option<Side>>,
    pub injected: RefCell<Vec<Injected>>,
    pub is_closing: Cell<bool>,
    pub waker: RefCell<Option<Waker>>,
}

impl Channel {
    pub fn new(relay: Relay) -> Channel {
        Channel {
            relay: RefCell::new(relay),
            handling: Cell::new(None),
            injected: RefCell::default(),
            is_closing: Cell::new(false),
            waker: RefCell::default(),
        }
    }
}
