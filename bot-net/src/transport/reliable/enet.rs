//! ENet 1.3. Every connection has a host of its own with one peer, as a game's client does.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use bot_packets::Side;
use bot_packets::schema::manifest::{self, Delivery};
use rusty_enet::error::PeerSendError;
use rusty_enet::{EventNoRef, Host, HostSettings, MTU_MAX, Packet, PacketReceived, Peer, PeerID, RangeCoder};
use tokio::time::Instant;

use super::Machine;
use crate::TransportError;
use crate::transport::inbox::Inbox;
use crate::transport::udp::Sender;

/// How often ENet may send pings and repeat what was lost. New packets and acknowledgements leave at once.
const INTERVAL: Duration = Duration::from_millis(100);
/// ENet's own longest wait for a peer.
const PATIENCE: Duration = Duration::from_secs(30);
/// ENet cannot slow a sender, so a reader that is this far behind loses the connection.
const MAX_UNREAD: usize = 64 << 20;
/// Beyond this many packets that are unsent or unacknowledged, further ones wait in the outbox.
const MAX_HELD: usize = 256;

#[derive(Debug)]
pub(super) struct Settings {
    channels: Vec<Delivery>,
    data: u32,
    has_checksum: bool,
    is_compressed: bool,
}

impl Settings {
    pub fn new(settings: manifest::Enet) -> Result<Settings, String> {
        let channels = settings.channels.unwrap_or(vec![Delivery::Reliable]);
        if !(1..=255).contains(&channels.len()) {
            return Err("`enet.channels` must list from 1 to 255 channels".into());
        }
        Ok(Settings {
            channels,
            data: settings.data.unwrap_or(0),
            has_checksum: settings.checksum == Some(true),
            is_compressed: settings.compress == Some(true),
        })
    }
}

/// Whether it is addressed to no peer, as only a request to connect is.
pub(super) fn is_opening(datagram: &[u8]) -> bool {
    const NO_PEER: u16 = 0xfff;
    datagram.first_chunk().is_some_and(|id| u16::from_be_bytes(*id) & NO_PEER == NO_PEER)
}

/// What ENet takes for its socket.
struct Port {
    sender: Sender,
    arrived: Option<Vec<u8>>,
}

impl rusty_enet::Socket for Port {
    type Address = ();
    type Error = Infallible;

    fn send(&mut self, (): (), datagram: &[u8]) -> Result<usize, Infallible> {
        self.sender.send(datagram);
        Ok(datagram.len())
    }

    fn receive(&mut self, buffer: &mut [u8; MTU_MAX]) -> Result<Option<((), PacketReceived)>, Infallible> {
        let Some(datagram) = self.arrived.take().filter(|it| it.len() <= MTU_MAX) else { return Ok(None) };
        buffer[..datagram.len()].copy_from_slice(&datagram);
        Ok(Some(((), PacketReceived::Complete(datagram.len()))))
    }
}

/// A packet's bytes, which ENet frees once it has no more need to send them.
struct Counted {
    bytes: Vec<u8>,
    _count: Arc<()>,
}

impl AsRef<[u8]> for Counted {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

pub(super) struct End {
    host: Host<Port>,
    channels: Vec<Delivery>,
    began: Instant,
    /// What a client opens with. A server's end learns it from the handshake.
    data: Option<u32>,
    is_open: bool,
    is_closed: bool,
    /// Has a reference for each packet that ENet still holds, which it does not tell otherwise.
    held: Arc<()>,
}

impl End {
    pub fn new(settings: &Settings, role: Side, sender: Sender, data: Option<u32>) -> End {
        let began = Instant::now();
        let host_settings = HostSettings {
            peer_limit: 1,
            channel_limit: settings.channels.len(),
            compressor: settings.is_compressed.then(|| Box::new(RangeCoder::new()) as _),
            checksum: settings.has_checksum.then(|| Box::new(rusty_enet::crc32) as _),
            // ENet takes a time of 0 for none.
            time: Box::new(move || began.elapsed() + Duration::from_secs(1)),
            seed: Some(fastrand::u32(..)),
            ..HostSettings::default()
        };
        let mut host =
            Host::new(Port { sender, arrived: None }, host_settings).expect("the settings have been checked");
        let data = (role == Side::Client).then(|| data.unwrap_or(settings.data));
        if let Some(data) = data {
            host.connect((), settings.channels.len(), data).expect("a new host has a free peer");
        }
        let channels = settings.channels.clone();
        End { host, channels, began, data, is_open: false, is_closed: false, held: Arc::new(()) }
    }

    fn peer(&mut self) -> &mut Peer<Port> {
        self.host.peer_mut(PeerID(0))
    }

    /// Does all that is due.
    fn service(&mut self, inbox: &mut Inbox) -> Result<(), TransportError> {
        let has_datagram = self.host.socket().arrived.is_some();
        while !self.is_closed
            && let Ok(Some(event)) = self.host.service()
        {
            match event.no_ref() {
                EventNoRef::Connect { data, .. } => {
                    self.data.get_or_insert(data);
                    self.is_open = true;
                }
                EventNoRef::Receive { .. } if inbox.unread().len() > MAX_UNREAD => {
                    return Err(TransportError::Malformed("ENet packets come faster than they can be passed on"));
                }
                EventNoRef::Receive { packet, .. } if self.channels.len() == 1 => inbox.push(packet.data(), false),
                EventNoRef::Receive { channel_id, packet, .. } => {
                    inbox.push(&[&[channel_id], packet.data()].concat(), false)
                }
                // ENet reports its own timeout as it does a goodbye, but only a goodbye comes in a datagram.
                EventNoRef::Disconnect { .. } if !has_datagram => return Err(TransportError::Unacknowledged),
                EventNoRef::Disconnect { data: 0, .. } => self.is_closed = true,
                EventNoRef::Disconnect { data, .. } => return Err(TransportError::Disconnected(data)),
            }
        }
        Ok(())
    }
}

impl Machine for End {
    fn receive(&mut self, datagram: &[u8], inbox: &mut Inbox) -> Result<(), TransportError> {
        self.host.socket_mut().arrived = Some(datagram.to_vec());
        self.service(inbox)
    }

    fn turn(&mut self, inbox: &mut Inbox) -> Result<Option<Duration>, TransportError> {
        self.service(inbox)?;
        if !self.is_open && self.began.elapsed() > PATIENCE {
            return Err(TransportError::Unacknowledged);
        }
        Ok(Some(INTERVAL))
    }

    fn send(&mut self, message: &[u8]) -> Result<(), TransportError> {
        let (channel, bytes) = match message {
            [channel, rest @ ..] if self.channels.len() > 1 => (*channel, rest),
            _ => (0, message),
        };
        let no_channel = || TransportError::Unsendable(format!("the ENet connection has no channel {channel}"));
        let bytes = Box::new(Counted { bytes: bytes.to_vec(), _count: self.held.clone() });
        let packet = match self.channels.get(usize::from(channel)).ok_or_else(no_channel)? {
            Delivery::Reliable => Packet::reliable(bytes),
            Delivery::Unreliable => Packet::unreliable(bytes),
            Delivery::Unsequenced => Packet::unreliable_unsequenced(bytes),
        };
        match self.peer().send(channel, &packet) {
            // The peer is leaving, and reading will tell how.
            Ok(()) | Err(PeerSendError::NotConnected) => Ok(()),
            Err(PeerSendError::InvalidChannel) => Err(no_channel()),
            Err(_) => Err(TransportError::Unsendable("an ENet packet holds at most 32 MiB".into())),
        }
    }

    fn is_full(&self) -> bool {
        Arc::strong_count(&self.held) > MAX_HELD
    }

    fn opening_number(&self) -> Option<u32> {
        self.data.filter(|_| self.is_open)
    }

    fn close(&mut self, number: u32) {
        self.is_closed |= !self.is_open;
        self.peer().disconnect_later(number);
    }

    fn is_closed(&self) -> bool {
        self.is_closed
    }
}
