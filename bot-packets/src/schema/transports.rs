//! The part of `protocol.toml` that says what carries the frames. The manual's `transports.md` has the defaults.

use std::collections::BTreeMap;

use serde::Deserialize;

/// What carries the frames.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Transport {
    /// One stream of bytes each way.
    Tcp,
    /// A datagram for each frame.
    Udp,
    /// Text and binary messages over HTTP.
    WebSocket,
    /// Reliable messages over UDP.
    Kcp,
    /// Packets on channels over UDP, reliable or not.
    Enet,
}

impl Transport {
    /// Whether it has a message for each frame, unless frames have a length or a delimiter of their own.
    pub fn has_messages(self) -> bool {
        matches!(self, Transport::WebSocket | Transport::Kcp | Transport::Enet)
    }

    /// Whether its sockets are UDP's.
    pub fn is_over_udp(self) -> bool {
        matches!(self, Transport::Udp | Transport::Kcp | Transport::Enet)
    }
}

/// The `[websocket]` table.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WebSocket {
    /// What the client asks for; `/` unless it is set. A server takes any.
    pub path: Option<String>,
    /// What the client offers in `Sec-WebSocket-Protocol`, and a server agrees to.
    pub subprotocol: Option<String>,
    /// For the client's request, such as `Origin`.
    pub headers: BTreeMap<String, String>,
    /// Send text messages rather than binary ones.
    pub text: Option<bool>,
    /// Offer permessage-deflate, and agree to it.
    pub deflate: Option<bool>,
}

/// The `[tls]` table. The files are PEM.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tls {
    /// The certificates to trust instead of the system's.
    pub ca: Option<String>,
    /// The name that the server's certificate must have, if not the target's host.
    pub server_name: Option<String>,
    /// For the server's role.
    pub certificate: Option<String>,
    /// The private key of `certificate`.
    pub key: Option<String>,
    /// What a client shows to a server that asks for one.
    pub client_certificate: Option<String>,
    /// The private key of `client_certificate`.
    pub client_key: Option<String>,
    /// The server's role takes only clients with a certificate from one of these authorities.
    pub client_ca: Option<String>,
}

/// The `[kcp]` table.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Kcp {
    /// The number of every client's conversation. With 0 the server chooses.
    pub conv: Option<u32>,
    /// The longest datagram that is sent.
    pub mtu: Option<u16>,
    /// How many segments may be on their way.
    pub window: Option<u16>,
    /// KCP's fast mode: early repeats, and no congestion control.
    pub nodelay: Option<bool>,
}

/// The `[enet]` table.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Enet {
    /// How each channel sends. With more than one, a frame's first byte is its channel.
    pub channels: Option<Vec<Delivery>>,
    /// The number that a client connects with.
    pub data: Option<u32>,
    /// Datagrams have ENet's CRC-32.
    pub checksum: Option<bool>,
    /// Datagrams go through ENet's range coder.
    pub compress: Option<bool>,
}

/// What ENet promises of a packet.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Delivery {
    /// It arrives, and in order.
    Reliable,
    /// It may be lost, and is dropped if a later one has overtaken it.
    Unreliable,
    /// It may be lost, or arrive out of order.
    Unsequenced,
}

/// An overlay's table laid over its base's, where either may be missing.
pub(super) fn merged<T>(new: Option<T>, base: Option<T>, over: fn(T, T) -> T) -> Option<T> {
    match (new, base) {
        (Some(new), Some(base)) => Some(over(new, base)),
        (new, base) => new.or(base),
    }
}

impl WebSocket {
    pub(super) fn over(self, mut base: WebSocket) -> WebSocket {
        base.headers.retain(|old, _| !self.headers.keys().any(|new| new.eq_ignore_ascii_case(old)));
        base.headers.extend(self.headers);
        WebSocket {
            path: self.path.or(base.path),
            subprotocol: self.subprotocol.or(base.subprotocol),
            headers: base.headers,
            text: self.text.or(base.text),
            deflate: self.deflate.or(base.deflate),
        }
    }
}

impl Tls {
    pub(super) fn over(self, base: Tls) -> Tls {
        Tls {
            ca: self.ca.or(base.ca),
            server_name: self.server_name.or(base.server_name),
            certificate: self.certificate.or(base.certificate),
            key: self.key.or(base.key),
            client_certificate: self.client_certificate.or(base.client_certificate),
            client_key: self.client_key.or(base.client_key),
            client_ca: self.client_ca.or(base.client_ca),
        }
    }

    pub(super) fn paths(&mut self) -> impl Iterator<Item = &mut String> {
        let Tls { ca, server_name: _, certificate, key, client_certificate, client_key, client_ca } = self;
        [ca, certificate, key, client_certificate, client_key, client_ca].into_iter().flatten()
    }
}

impl Kcp {
    pub(super) fn over(self, base: Kcp) -> Kcp {
        Kcp {
            conv: self.conv.or(base.conv),
            mtu: self.mtu.or(base.mtu),
            window: self.window.or(base.window),
            nodelay: self.nodelay.or(base.nodelay),
        }
    }
}

impl Enet {
    pub(super) fn over(self, base: Enet) -> Enet {
        Enet {
            channels: self.channels.or(base.channels),
            data: self.data.or(base.data),
            checksum: self.checksum.or(base.checksum),
            compress: self.compress.or(base.compress),
        }
    }
}
