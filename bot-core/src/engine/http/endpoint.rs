//! A web address that the owner of a run reads, by the rules that its bots keep to.

use std::sync::Arc;
use std::time::Duration;

use super::address::first_url;
use super::{Client, describe, refusal, timed_out};
use crate::engine::destination::Dialer;
use crate::{HttpRequest, HttpResponse, LONGEST_WAIT, Outcome, Setup};

/// An address beside a swarm's target, such as that of its metrics. Its requests are in no timing.
pub struct Endpoint {
    setup: Arc<Setup>,
    client: Client,
    request: HttpRequest,
}

impl Endpoint {
    /// `bots_without_leave` is the size of a swarm that has no leave to go to a public address, or else 0.
    pub(crate) fn new(setup: Arc<Setup>, bots_without_leave: u64, request: HttpRequest) -> Outcome<Endpoint> {
        let url = first_url(&setup, &request.url)?;
        setup.allowed_target(url.host_str().unwrap_or_default(), url.port_or_known_default().unwrap_or_default())?;
        let dialer = Dialer { source: setup.bind.first().copied(), bots_without_leave };
        Ok(Endpoint { client: Client::new(setup.clone(), dialer), setup, request })
    }

    /// Sends the request, and follows its redirects. A status of 400 or more is a failure.
    pub async fn fetch(&self, timeout: Duration) -> Outcome<HttpResponse> {
        let exchange = self.client.fetch(&self.setup, None, self.request.clone());
        let outcome = tokio::time::timeout(timeout.min(LONGEST_WAIT), exchange).await;
        match outcome.unwrap_or_else(|_| Err(timed_out(timeout))) {
            Ok(response) if response.status >= 400 => Err(refusal(&self.setup, &response)),
            outcome => outcome.map_err(|failure| self.setup.masked_failure(&failure)),
        }
    }
}

/// The method and the address, without the parts in which credentials travel.
impl std::fmt::Display for Endpoint {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&describe(&self.request))
    }
}
