//! KCP as its reference implementation speaks it: no handshake, no goodbye, and nothing around its segments.

use std::time::Duration;

use bot_packets::Side;
use bot_packets::schema::manifest;
use kcp::{KCP_OVERHEAD, Kcp};
use tokio::time::Instant;

use super::Machine;
use crate::TransportError;
use crate::transport::inbox::Inbox;
use crate::transport::udp::Sender;

/// How often to look for segments that must be sent again. New ones and acknowledgements leave at once.
const INTERVAL: Duration = Duration::from_millis(20);
/// A peer that owes an acknowledgement and is silent for this long has gone. KCP's own count would take minutes.
const PATIENCE: Duration = Duration::from_secs(30);
/// In segments. A message can have 255, and must fit the window.
const LEAST_RECEIVE_WINDOW: u16 = 256;
/// KCP sends no message of more segments.
const MAX_SEGMENTS: usize = 127;
/// While this much is unread, messages stay in KCP's window, which slows the sender.
const MAX_UNREAD: usize = 256 << 10;
/// The command of a segment that carries data.
const PUSH: u8 = 81;
const MTUS: std::ops::RangeInclusive<u16> = 50..=65_507;

#[derive(Debug)]
pub(super) struct Settings {
    conv: Option<u32>,
    mtu: u16,
    window: u16,
    nodelay: bool,
    frames_are_messages: bool,
}

impl Settings {
    pub fn new(settings: manifest::Kcp, frames_are_messages: bool) -> Result<Settings, String> {
        let mtu = settings.mtu.unwrap_or(1400);
        let window = settings.window.unwrap_or(128);
        if !MTUS.contains(&mtu) {
            return Err(format!("`kcp.mtu` must be from {} to {}", MTUS.start(), MTUS.end()));
        } else if !(1..=4096).contains(&window) {
            return Err("`kcp.window` must be from 1 to 4096".into());
        }
        Ok(Settings {
            conv: settings.conv,
            mtu,
            window,
            nodelay: settings.nodelay.unwrap_or(true),
            frames_are_messages,
        })
    }
}

/// What precedes the data of a segment.
struct Header {
    conv: u32,
    command: u8,
    /// How many more segments belong to its message.
    following: u8,
    sequence: u32,
    acknowledged: u32,
}

/// The headers of a datagram's segments, as far as they are whole.
fn headers(mut datagram: &[u8]) -> impl Iterator<Item = Header> {
    std::iter::from_fn(move || {
        let (header, rest) = datagram.split_first_chunk::<KCP_OVERHEAD>()?;
        let number = |at: usize| u32::from_le_bytes(std::array::from_fn(|index| header[at + index]));
        datagram = rest.get(number(20) as usize..).unwrap_or_default();
        Some(Header {
            conv: number(0),
            command: header[4],
            following: header[5],
            sequence: number(12),
            acknowledged: number(16),
        })
    })
}

/// Whether it holds a conversation's first data, and acknowledges none.
pub(super) fn is_opening(datagram: &[u8]) -> bool {
    headers(datagram).next().is_some_and(|it| it.command == PUSH && it.sequence == 0 && it.acknowledged == 0)
}

pub(super) struct End {
    kcp: Kcp<Sender>,
    /// A server's end has yet to learn the conversation's number from its client.
    lacks_conv: bool,
    frames_are_messages: bool,
    began: Instant,
    /// When the peer was last heard, or last owed nothing.
    heard: Instant,
    is_closing: bool,
}

impl End {
    pub fn new(settings: &Settings, role: Side, sender: Sender, conv: Option<u32>) -> End {
        let conv = conv.or(settings.conv).unwrap_or_else(|| fastrand::u32(1..));
        let mut kcp = Kcp::new(conv, sender);
        // A client that opens with 0 asks the server for a number.
        if role == Side::Client && conv == 0 {
            kcp.input_conv();
        }
        kcp.set_mtu(settings.mtu.into()).expect("the settings have been checked");
        kcp.set_wndsize(settings.window, settings.window.max(LEAST_RECEIVE_WINDOW));
        let resend_after_skips = if settings.nodelay { 2 } else { 0 };
        kcp.set_nodelay(settings.nodelay, INTERVAL.as_millis() as i32, resend_after_skips, settings.nodelay);
        let began = Instant::now();
        End {
            kcp,
            lacks_conv: role == Side::Server,
            frames_are_messages: settings.frames_are_messages,
            began,
            heard: began,
            is_closing: false,
        }
    }

    /// A [`Sender`] never fails, and nothing else can.
    fn update(&mut self) {
        let _ = self.kcp.update(self.began.elapsed().as_millis() as u32);
    }

    /// The library counts a message's segments in a byte, so it would take 256 for none and deliver whatever part of
    /// the message has come. The reference library sends 127 at most.
    fn begins_too_long_a_message(&self, datagram: &[u8]) -> bool {
        let is_ours = |conv| conv == self.kcp.conv() || self.kcp.waiting_conv();
        headers(datagram).any(|it| it.command == PUSH && it.following == u8::MAX && is_ours(it.conv))
    }

    fn deliver(&mut self, inbox: &mut Inbox) -> Result<(), TransportError> {
        while inbox.unread().len() < MAX_UNREAD
            && let Ok(size) = self.kcp.peeksize()
        {
            let mut message = vec![0; size];
            self.kcp.recv(&mut message).map_err(|_| TransportError::Malformed("a KCP message is damaged"))?;
            inbox.push(&message, false);
        }
        Ok(())
    }
}

impl Machine for End {
    fn receive(&mut self, datagram: &[u8], inbox: &mut Inbox) -> Result<(), TransportError> {
        if self.lacks_conv && is_opening(datagram) {
            self.kcp.set_conv(kcp::get_conv(datagram));
            self.lacks_conv = false;
        }
        if self.begins_too_long_a_message(datagram) {
            self.deliver(inbox)?;
            return Err(TransportError::Malformed("a KCP message has more than 255 segments"));
        }
        self.update();
        if self.kcp.input(datagram).is_ok() {
            self.heard = Instant::now();
        }
        Ok(())
    }

    fn turn(&mut self, inbox: &mut Inbox) -> Result<Option<Duration>, TransportError> {
        self.deliver(inbox)?;
        self.update();
        let _ = self.kcp.flush();
        if self.kcp.wait_snd() == 0 {
            Ok(None)
        } else if self.heard.elapsed() > PATIENCE {
            Err(TransportError::Unacknowledged)
        } else {
            Ok(Some(INTERVAL))
        }
    }

    fn send(&mut self, message: &[u8]) -> Result<(), TransportError> {
        if self.kcp.wait_snd() == 0 {
            self.heard = Instant::now();
        }
        let longest = MAX_SEGMENTS * self.kcp.mss();
        let too_long = |_| TransportError::Unsendable(format!("a KCP message holds at most {longest} bytes"));
        if self.frames_are_messages {
            return self.kcp.send(message).map(drop).map_err(too_long);
        }
        message.chunks(longest).try_for_each(|piece| self.kcp.send(piece).map(drop)).map_err(too_long)
    }

    fn is_full(&self) -> bool {
        self.kcp.wait_snd() >= 2 * usize::from(self.kcp.snd_wnd())
    }

    fn opening_number(&self) -> Option<u32> {
        (!self.lacks_conv).then(|| self.kcp.conv())
    }

    fn close(&mut self, _: u32) {
        self.is_closing = true;
    }

    fn is_closed(&self) -> bool {
        self.is_closing && self.kcp.wait_snd() == 0
    }
}
