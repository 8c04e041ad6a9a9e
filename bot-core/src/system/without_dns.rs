//! Stands in for `dns.rs` in a build without the `dns` feature. The system still looks ordinary names up.

use std::net::{IpAddr, SocketAddr};

use super::needs_feature;
use crate::{Failure, Outcome, Target, cause};

#[derive(Default)]
pub(super) struct Dns {
    pub server: Option<SocketAddr>,
}

impl Dns {
    pub fn at(server: SocketAddr) -> Dns {
        Dns { server: Some(server) }
    }

    pub async fn addresses(&self, _: &str) -> Result<Vec<IpAddr>, String> {
        Err(needs_feature("a DNS server of your choice", "dns"))
    }

    /// Ignoring a record could send the bots to another server than the one that players reach.
    pub async fn places(&self, name: String) -> Outcome<Vec<Target>> {
        let refusal = needs_feature(format_args!("the SRV record {name}"), "dns");
        Err(Failure::new(cause::UNSUPPORTED, format!("{refusal}; give the server's port")))
    }
}
