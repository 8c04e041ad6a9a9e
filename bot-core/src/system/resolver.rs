//! Finds the addresses of a target, through its SRV record where the protocol has one.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use super::dns::Dns;
use crate::{Failure, Outcome, Target, cause};

/// Most hosts have no SRV record, and some resolvers never say so.
pub(crate) const SRV_PATIENCE: Duration = Duration::from_secs(2);

/// By default the system's. Nothing is set up until a name needs it, and clones share one cache.
#[derive(Clone, Default)]
pub struct Resolver {
    dns: Arc<Dns>,
}

/// Reads an IP address, with or without a port.
impl std::str::FromStr for Resolver {
    type Err = String;

    fn from_str(text: &str) -> Result<Resolver, String> {
        let address = Target::parse(text, Some(53)).ok().and_then(|it| it.addresses.first().copied());
        address.map(Resolver::at).ok_or_else(|| "write the DNS server's IP address, with or without a port".into())
    }
}

impl Resolver {
    /// Asks this DNS server and no other.
    pub fn at(server: SocketAddr) -> Resolver {
        Resolver { dns: Arc::new(Dns::at(server)) }
    }

    /// Looks the host up, unless its addresses are known.
    pub async fn resolve(&self, mut target: Target) -> Outcome<Target> {
        if self.dns.server.is_none() || !target.addresses.is_empty() {
            return target.resolved().await;
        }
        let unknown = |why| Failure::new(cause::UNREACHABLE, format!("cannot look {} up: {why}", target.host));
        let found = self.dns.addresses(&target.host).await.map_err(unknown)?;
        target.addresses = found.into_iter().map(|ip| SocketAddr::new(ip, target.port)).collect();
        Ok(target)
    }

    /// As [`Resolver::resolve`], but if the host has SRV records for `service` they give the port and addresses.
    pub(crate) async fn locate(&self, target: Target, service: Option<&str>, patience: Duration) -> Outcome<Target> {
        let is_domain = target.addresses.is_empty() && target.host.trim_end_matches('.').contains('.');
        let Some(service) = service.filter(|_| is_domain) else { return self.resolve(target).await };
        let name = format!("{service}.{}.", target.host.trim_end_matches('.'));
        let places = tokio::time::timeout(patience, self.dns.places(name)).await.unwrap_or(Ok(Vec::new()))?;
        let found = futures::future::join_all(places.into_iter().map(|place| self.resolve(place))).await;
        let addresses: Vec<_> = found.iter().flatten().flat_map(|place| place.addresses.clone()).collect();
        if let Some(best) = found.iter().flatten().next() {
            return Ok(Target { srv_host: Some(best.host.clone()), port: best.port, addresses, ..target });
        }
        match found.into_iter().find_map(Result::err) {
            Some(failure) => Err(failure),
            None => self.resolve(target).await,
        }
    }
}
