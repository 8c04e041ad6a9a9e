//! What a proxy's connection shares with its script.

use std::cell::{Cell, RefCell};
use std::task::Waker;

use bot_net::Relay;
use bot_packets::Side;

/// A packet from the script: who it seems to come from, its id and its body.
pub(crate) type Injected = (Side, u32, Vec<u8>);

/// What a connection and its script share. Other connections' scripts can reach it too.
pub(crate) struct Channel {
    pub relay: RefCell<Relay>,
    /// The sender of the packet that is being handled.
    pub handling: Cell<Option<Side>>,
    pub injected: RefCell<Vec<Injected>>,
    pub is_closing: Cell<bool>,
    pub waker: RefCell<Option<Waker>>,
}
