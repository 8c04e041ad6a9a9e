//! Where bots connect, and the rules on where they may.

use std::net::{IpAddr, Ipv6Addr, SocketAddr};

use bot_packets::Protocol;

use crate::{Failure, SetupError, cause};

/// More bots than this at a public address need the user's word that the server may be tested.
const PUBLIC_BOT_LIMIT: u64 = 10;

/// A server's address, by name and as looked up.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Target {
    /// As the user wrote it.
    pub host: String,
    /// The host that its SRV record points to, if one was followed.
    pub srv_host: Option<String>,
    /// The one that was written, or else an SRV record's or the protocol's own.
    pub port: u16,
    /// Empty until resolved.
    pub addresses: Vec<SocketAddr>,
}

impl From<SocketAddr> for Target {
    fn from(address: SocketAddr) -> Target {
        Target { host: address.ip().to_string(), srv_host: None, port: address.port(), addresses: vec![address] }
    }
}

impl std::fmt::Display for Target {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        if self.host.contains(':') {
            write!(f, "[{}]:{}", self.host, self.port)
        } else {
            write!(f, "{}:{}", self.host, self.port)
        }
    }
}

impl Target {
    /// Reads `host`, `host:port`, an IPv6 address, or `[address]:port`.
    pub fn parse(text: &str, default_port: Option<u16>) -> Result<Target, SetupError> {
        let invalid = |why: &str| SetupError::Target(format!("`{text}` {why}; write HOST:PORT"));
        let text = text.trim();
        let (host, port) = match text.rsplit_once(':') {
            Some((host, port)) if text.parse::<Ipv6Addr>().is_err() && !text.ends_with(']') => {
                (host, Some(port.parse().map_err(|_| invalid("has no valid port"))?))
            }
            _ => (text, default_port),
        };
        let host = host.trim_matches(['[', ']']);
        let port = port.ok_or_else(|| invalid("has no port"))?;
        // A zone, as in `fe80::1%eth0`, is the system's to look up.
        let is_ipv6 = host.split('%').next().is_some_and(|it| it.parse::<Ipv6Addr>().is_ok());
        let is_legal = |it: char| it.is_alphanumeric() || ".-_".contains(it) || (is_ipv6 && ":%".contains(it));
        if host.is_empty() || !host.chars().all(is_legal) {
            return Err(invalid("has no valid host"));
        }
        let addresses = host.parse().ok().map(|ip| SocketAddr::new(ip, port)).into_iter().collect();
        Ok(Target { host: host.into(), srv_host: None, port, addresses })
    }

    /// Reads a target with the protocol's default port. Unless it names another, the protocol's SRV service comes too.
    pub(crate) fn for_protocol<'a>(
        text: &str,
        protocol: &'a Protocol,
    ) -> Result<(Target, Option<&'a str>), SetupError> {
        let follows_srv = match Target::parse(text, None) {
            // A game's client cannot tell the usual port from none. Without `dns`, a port is how to do without SRV.
            Ok(target) => cfg!(feature = "dns") && Some(target.port) == protocol.manifest.port,
            Err(_) => true,
        };
        let service = protocol.manifest.srv.as_deref().filter(|_| follows_srv);
        Ok((Target::parse(text, protocol.manifest.port)?, service))
    }

    /// The name of the host that is really dialled.
    pub fn final_host(&self) -> &str {
        self.srv_host.as_deref().unwrap_or(&self.host)
    }

    /// Looks the host up, unless its addresses are known.
    pub async fn resolved(mut self) -> Result<Target, Failure> {
        if self.addresses.is_empty() {
            let found = tokio::net::lookup_host((self.host.clone(), self.port)).await;
            self.addresses = found.map_err(|error| Failure::dialing(&self, &error))?.collect();
        }
        Ok(self)
    }

    pub(crate) fn check_swarm(&self, bots: u64, allow_public: bool) -> Result<(), SetupError> {
        if bots > PUBLIC_BOT_LIMIT && !allow_public && self.addresses.iter().any(|it| is_public(it.ip())) {
            return Err(SetupError::Target(format!(
                "{self} is a public address. Load tests are for servers that you run or may test; if this is one, add \
                 --allow-public to send more than {PUBLIC_BOT_LIMIT} bots"
            )));
        }
        Ok(())
    }

    /// The same rule for a host that a server has sent a bot on to, once its addresses are known.
    pub(crate) fn check_hop(&self, bots: u64) -> Result<(), Failure> {
        self.check_swarm(bots, false).map_err(|error| Failure::new(cause::ADDRESS_REFUSED, error.to_string()))
    }

    /// The address that a server handed a bot, if it is on this target's host or an allowed one.
    pub(crate) fn hop(&self, host: &str, port: u16, allowed: &[String]) -> Result<Target, Failure> {
        let ip = host.parse::<IpAddr>().ok();
        let is_named = |own: &&SocketAddr| {
            host.eq_ignore_ascii_case(&self.host)
                || host.eq_ignore_ascii_case(self.final_host())
                || Some(own.ip()) == ip
                || (host == "localhost" && own.ip().is_loopback())
        };
        let addresses: Vec<_> =
            self.addresses.iter().filter(is_named).map(|own| SocketAddr::new(own.ip(), port)).collect();
        let hop = Target { host: host.into(), srv_host: None, port, addresses };
        if hop.addresses.is_empty() && !allowed.iter().any(|it| it.eq_ignore_ascii_case(host)) {
            let message =
                format!("the server sent the bot on to {hop}, another host; add `--allow-host {host}` to follow");
            return Err(Failure::new(cause::ADDRESS_REFUSED, message));
        }
        Ok(hop)
    }
}

fn is_public(ip: IpAddr) -> bool {
    let is_local = match ip.to_canonical() {
        // 100.64/10 is shared address space, which overlay networks use.
        IpAddr::V4(ip) => ip.is_private() || ip.is_link_local() || matches!(ip.octets(), [100, 64..128, ..]),
        IpAddr::V6(ip) => ip.is_unique_local() || ip.is_unicast_link_local(),
    };
    !(is_local || ip.to_canonical().is_loopback() || ip.is_unspecified())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn target(text: &str) -> Target {
        Target::parse(text, Some(1)).unwrap()
    }

    #[test]
    fn reads_every_form_of_address() {
        for (text, shown) in [
            ("a.test", "a.test:1"),
            (" a.test:9 ", "a.test:9"),
            ("::1", "[::1]:1"),
            ("[::1]", "[::1]:1"),
            ("[::1]:9", "[::1]:9"),
        ] {
            assert_eq!(target(text).to_string(), shown);
        }
        for text in ["a.test:x", "a.test:70000", ":9", "tcp://a.test:9", "a.test,b.test", "a.test:1:2", "\"a.test\""] {
            assert!(Target::parse(text, Some(1)).is_err(), "{text}");
        }
    }

    #[test]
    fn a_swarm_needs_leave_to_go_to_a_public_address() {
        for public in ["203.0.113.9", "2001:db8::1", "::ffff:203.0.113.9"] {
            assert!(target(public).check_swarm(11, false).unwrap_err().to_string().contains("--allow-public"));
            assert!(target(public).check_swarm(10, false).is_ok() && target(public).check_swarm(11, true).is_ok());
        }
        let listed = target("10.0.0.1").hop("203.0.113.9", 2, &["203.0.113.9".into()]).unwrap();
        let resolved = target(&listed.to_string());
        assert_eq!(resolved.check_hop(11).unwrap_err().cause, cause::ADDRESS_REFUSED);
        assert!(resolved.check_hop(10).is_ok());
        for local in ["127.0.0.1", "::1", "10.1.2.3", "192.168.0.2", "100.64.0.1", "fd00::1"] {
            assert!(target(local).check_swarm(9999, false).is_ok(), "{local}");
        }
    }

    #[test]
    fn a_hop_stays_on_the_targets_host_unless_allowed() {
        let own = target("127.0.0.1:5");
        assert_eq!(own.hop("localhost", 6, &[]).unwrap().addresses, ["127.0.0.1:6".parse().unwrap()]);
        assert!(own.hop("127.0.0.2", 6, &[]).unwrap_err().message.contains("--allow-host 127.0.0.2"));
        assert!(own.hop("b.test", 6, &["B.test".into()]).is_ok());
        for lookalike in ["", "127.0.0.1.b.test", "127.1", "0.0.0.0", "::1", "localhost.b.test", "b.test.c.test"] {
            assert!(own.hop(lookalike, 6, &["b.test".into()]).is_err(), "{lookalike}");
        }
        assert!(target("203.0.113.9").hop("localhost", 6, &[]).is_err());
    }
}
