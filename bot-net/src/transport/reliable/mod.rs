//! Reliable messages over UDP: a protocol's settings for KCP or ENet, and what the two have in common.

mod conversation;
mod enet;
mod kcp;

use std::time::Duration;

use bot_packets::Side;
use bot_packets::schema::manifest::{Manifest, Transport};
pub(super) use conversation::Conversation;

use super::inbox::Inbox;
use super::udp::Datagrams;
use crate::TransportError;
use crate::frame::frames_are_messages;

#[derive(Debug)]
pub(crate) struct ReliableUdp {
    kind: Kind,
    frames_are_messages: bool,
}

#[derive(Debug)]
enum Kind {
    Kcp(kcp::Settings),
    Enet(enet::Settings),
}

/// One end of KCP or ENet. It is given datagrams and turns, and sends its own datagrams at once.
trait Machine: Send + Sync {
    /// Takes a datagram. One that makes no sense is dropped, as the network might have done.
    fn receive(&mut self, datagram: &[u8], inbox: &mut Inbox) -> Result<(), TransportError>;

    /// Sends what is due, and moves whole messages to `inbox`. Returns how long the next turn can wait, if one is needed.
    fn turn(&mut self, inbox: &mut Inbox) -> Result<Option<Duration>, TransportError>;

    /// Queues a message until the next turn.
    fn send(&mut self, message: &[u8]) -> Result<(), TransportError>;

    /// Whether so much is unacknowledged that further messages should wait in the outbox.
    fn is_full(&self) -> bool;

    /// The number that the client opened with, from the end of any handshake on.
    fn opening_number(&self) -> Option<u32>;

    /// Ends the conversation once all that was sent has arrived, with this number if the protocol can tell one.
    fn close(&mut self, number: u32);

    fn is_closed(&self) -> bool;
}

impl ReliableUdp {
    pub fn of(manifest: &Manifest) -> Result<Option<ReliableUdp>, String> {
        let frames_are_messages = frames_are_messages(manifest);
        let kind = match (manifest.transport, &manifest.kcp, &manifest.enet) {
            (Some(Transport::Kcp), settings, None) => {
                Kind::Kcp(kcp::Settings::new(settings.clone().unwrap_or_default(), frames_are_messages)?)
            }
            (Some(Transport::Enet), None, settings) => {
                Kind::Enet(enet::Settings::new(settings.clone().unwrap_or_default())?)
            }
            (_, None, None) => return Ok(None),
            _ => return Err("`[kcp]` needs `transport = \"kcp\"`, and `[enet]` needs `transport = \"enet\"`".into()),
        };
        Ok(Some(ReliableUdp { kind, frames_are_messages }))
    }

    /// Whether a datagram from an unknown address is a new client's first, and not a straggler of one that has gone.
    pub(super) fn is_opening(&self, datagram: &[u8]) -> bool {
        match self.kind {
            Kind::Kcp(_) => kcp::is_opening(datagram),
            Kind::Enet(_) => enet::is_opening(datagram),
        }
    }

    /// A client opens with `number`, if one is given, in place of the protocol's `conv` or `data`.
    pub(super) fn start(&self, role: Side, datagrams: Datagrams, number: Option<u32>) -> Box<Conversation> {
        let sender = datagrams.sender();
        let machine: Box<dyn Machine> = match &self.kind {
            Kind::Kcp(settings) => Box::new(kcp::End::new(settings, role, sender, number)),
            Kind::Enet(settings) => Box::new(enet::End::new(settings, role, sender, number)),
        };
        Box::new(Conversation::new(machine, datagrams, self.frames_are_messages))
    }
}
