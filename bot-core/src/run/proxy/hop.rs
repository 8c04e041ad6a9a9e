//! Keeps a client on the proxy when the server sends it on to another address.

use std::net::{IpAddr, SocketAddr, UdpSocket};
use std::rc::Rc;

use bot_net::Relayed;
use bot_packets::schema::manifest::HopRule;
use bot_packets::{Arg, Codec, Fit, Tape};
use serde_json::Value as Json;

use super::Station;
use crate::run::server::listen_on;
use crate::{Failure, Outcome, Target, cause};

/// A server must not be able to make the proxy open ports without end.
const MAX_HOPS: usize = 64;

fn unfollowed(why: impl std::fmt::Display) -> Failure {
    Failure::new(cause::PROTOCOL, format!("cannot follow the client to its next server: {why}"))
}

impl Station {
    /// The body with the proxy's own address in place of the next server's.
    pub(super) fn hop(
        self: &Rc<Self>,
        rule: &HopRule,
        frame: &Relayed,
        body: &[u8],
        peer: SocketAddr,
    ) -> Outcome<Vec<u8>> {
        let setup = &self.worker.setup;
        let schema = self.worker.schema();
        let mut tape = Tape::default();
        let codec = Codec { schema, encoding: frame.encoding };
        let def = schema.packet(frame.index);
        let packet = codec.decode(def, body, &mut tape).map_err(unfollowed)?;
        let host = packet.get(&rule.host).as_str();
        let ports = packet.get(&rule.port);
        let (Some(host), Some(port)) = (host, ports.children().next().unwrap_or(ports).as_i64()) else {
            return Err(unfollowed("the packet names no address"));
        };
        let own_port = self.port_for(setup.target.hop(host, port as u16, &setup.allowed_hosts)?)?;
        let mut fields = serde_json::to_value(packet.fields).map_err(unfollowed)?;
        fields[&rule.host] = self.address_seen_by(peer).map_err(unfollowed)?.to_string().into();
        let mut encode_with = |port: Json| {
            fields[&rule.port] = if fields[&rule.port].is_array() { vec![port].into() } else { port };
            let mut body = Vec::new();
            codec.encode(def, &Arg::Json(&fields), Fit::Exact, &mut body).map(|()| body)
        };
        // A signed field holds a high port as a negative number.
        encode_with(own_port.into()).or_else(|_| encode_with((own_port as i16).into())).map_err(unfollowed)
    }

    fn port_for(self: &Rc<Self>, next: Target) -> Outcome<u16> {
        let mut hops = self.hops.borrow_mut();
        if let Some(known) = hops.iter().find(|it| it.0 == next) {
            return Ok(known.1);
        } else if hops.len() == MAX_HOPS {
            return Err(unfollowed(format_args!("the server has named more than {MAX_HOPS} addresses")));
        }
        let any_port = SocketAddr::new(self.address.ip(), 0);
        let (address, listener) = listen_on(&self.worker.setup.dialect, any_port).map_err(unfollowed)?;
        tracing::info!("relaying {address} to {}", crate::text::printable(&next.to_string()));
        self.accept(listener, next.clone());
        hops.push((next, address.port()));
        Ok(address.port())
    }

    fn address_seen_by(&self, peer: SocketAddr) -> std::io::Result<IpAddr> {
        if !self.address.ip().is_unspecified() {
            return Ok(self.address.ip());
        }
        // This only asks for the route; nothing is sent.
        let probe = UdpSocket::bind((self.address.ip(), 0))?;
        probe.connect(peer).and_then(|()| probe.local_addr()).map(|own| own.ip().to_canonical())
    }
}
