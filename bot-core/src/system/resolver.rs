//! Finds the addresses of a target, through its SRV record where the protocol has one.

use std::cmp::Reverse;
use std::net::SocketAddr;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use hickory_resolver::TokioResolver;
use hickory_resolver::config::{LookupIpStrategy, NameServerConfig, ResolverConfig};
use hickory_resolver::net::runtime::TokioRuntimeProvider;
use hickory_resolver::proto::rr::RData;

use crate::{Failure, Outcome, Target, cause};

/// Most hosts have no SRV record, and some resolvers never say so.
pub(crate) const SRV_PATIENCE: Duration = Duration::from_secs(2);

/// By default the system's. Nothing is set up until a name needs it, and clones share one cache.
#[derive(Clone, Default)]
pub struct Resolver {
    server: Option<SocketAddr>,
    client: Arc<OnceLock<Option<TokioResolver>>>,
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
        Resolver { server: Some(server), ..Resolver::default() }
    }

    fn client(&self) -> Option<&TokioResolver> {
        let build = || {
            let mut builder = match self.server {
                None => TokioResolver::builder_tokio()?,
                Some(address) => {
                    let mut server = NameServerConfig::udp_and_tcp(address.ip());
                    server.connections.iter_mut().for_each(|connection| connection.port = address.port());
                    let config = ResolverConfig::from_name_servers(vec![server]);
                    TokioResolver::builder_with_config(config, TokioRuntimeProvider::default())
                }
            };
            builder.options_mut().ip_strategy = LookupIpStrategy::Ipv4AndIpv6;
            builder.options_mut().max_active_requests = u16::MAX.into();
            builder.build()
        };
        self.client.get_or_init(|| build().inspect_err(|error| tracing::warn!("cannot use DNS: {error}")).ok()).as_ref()
    }

    /// Looks the host up, unless its addresses are known.
    pub async fn resolve(&self, mut target: Target) -> Outcome<Target> {
        if self.server.is_none() || !target.addresses.is_empty() {
            return target.resolved().await;
        }
        let unknown = |why| Failure::new(cause::UNREACHABLE, format!("cannot look {} up: {why}", target.host));
        let client = self.client().ok_or_else(|| unknown("there is no resolver".into()))?;
        let found = client.lookup_ip(&target.host).await.map_err(|error| {
            unknown(if error.is_no_records_found() { "it has no address".into() } else { error.to_string() })
        })?;
        target.addresses = found.iter().map(|ip| SocketAddr::new(ip, target.port)).collect();
        Ok(target)
    }

    /// As [`Resolver::resolve`], but if the host has SRV records for `service` they give the port and addresses. The
    /// host keeps its name, on which proxies route.
    pub(crate) async fn locate(&self, target: Target, service: Option<&str>, patience: Duration) -> Outcome<Target> {
        let is_domain = target.addresses.is_empty() && target.host.trim_end_matches('.').contains('.');
        let Some(service) = service.filter(|_| is_domain) else { return self.resolve(target).await };
        let name = format!("{service}.{}.", target.host.trim_end_matches('.'));
        let places = tokio::time::timeout(patience, self.places(name)).await.ok().flatten().unwrap_or_default();
        let found = futures::future::join_all(places.into_iter().map(|place| self.resolve(place))).await;
        let addresses: Vec<_> = found.iter().flatten().flat_map(|place| place.addresses.clone()).collect();
        match (addresses.first(), found.into_iter().find_map(Result::err)) {
            (Some(first), _) => Ok(Target { port: first.port(), addresses, ..target }),
            (None, Some(failure)) => Err(failure),
            (None, None) => self.resolve(target).await,
        }
    }

    /// What the SRV records of that name point to, the best first.
    async fn places(&self, name: String) -> Option<Vec<Target>> {
        const MOST: usize = 4;
        let lookup = self.client()?.srv_lookup(name).await.ok()?;
        let records = lookup.answers().iter().filter_map(|record| match &record.data {
            RData::SRV(srv) if !srv.target.is_root() => Some(srv),
            _ => None,
        });
        let mut records: Vec<_> = records.collect();
        records.sort_by_key(|it| (it.priority, Reverse(it.weight)));
        // Some operators put an IP address there, and game clients accept it.
        let places = records.iter().map(|it| Target::parse(it.target.to_ascii().trim_end_matches('.'), Some(it.port)));
        Some(places.flatten().take(MOST).collect())
    }
}
