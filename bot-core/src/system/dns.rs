//! Asks DNS for what the system's own look-up cannot give: SRV records, and the answers of a chosen server.

use std::cmp::Reverse;
use std::net::{IpAddr, SocketAddr};
use std::sync::OnceLock;

use hickory_resolver::TokioResolver;
use hickory_resolver::config::{LookupIpStrategy, NameServerConfig, ResolverConfig};
use hickory_resolver::net::runtime::TokioRuntimeProvider;
use hickory_resolver::proto::rr::RData;

use crate::{Outcome, Target};

/// How many of a name's SRV records are followed.
const MOST_PLACES: usize = 4;

/// Nothing is set up until a name needs it.
#[derive(Default)]
pub(super) struct Dns {
    /// `None` for the system's servers.
    pub server: Option<SocketAddr>,
    client: OnceLock<Option<TokioResolver>>,
}

impl Dns {
    pub fn at(server: SocketAddr) -> Dns {
        Dns { server: Some(server), client: OnceLock::new() }
    }

    fn client(&self) -> Option<&TokioResolver> {
        let build = || {
            let mut builder = match self.server {
                None => TokioResolver::builder_tokio()?,
                Some(address) => {
                    let mut server = NameServerConfig::udp_and_tcp(address.ip());
                    for connection in &mut server.connections {
                        connection.port = address.port();
                    }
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

    /// The error says why there are none.
    pub async fn addresses(&self, host: &str) -> Result<Vec<IpAddr>, String> {
        match self.client().ok_or("there is no resolver")?.lookup_ip(host).await {
            Ok(found) => Ok(found.iter().collect()),
            Err(error) if error.is_no_records_found() => Err("it has no address".into()),
            Err(error) => Err(error.to_string()),
        }
    }

    /// What the SRV records of that name point to, the best first. A look-up that fails counts as no record.
    pub async fn places(&self, name: String) -> Outcome<Vec<Target>> {
        let Some(client) = self.client() else { return Ok(Vec::new()) };
        let Ok(lookup) = client.srv_lookup(name).await else { return Ok(Vec::new()) };
        let records = lookup.answers().iter().filter_map(|record| match &record.data {
            RData::SRV(srv) if !srv.target.is_root() => Some(srv),
            _ => None,
        });
        let mut records: Vec<_> = records.collect();
        records.sort_by_key(|it| (it.priority, Reverse(it.weight)));
        // Some operators put an IP address there, and game clients accept it.
        let places = records.iter().map(|it| Target::parse(it.target.to_ascii().trim_end_matches('.'), Some(it.port)));
        Ok(places.flatten().take(MOST_PLACES).collect())
    }
}
