//! Status queries from a behaviour.

use std::time::Duration;

use crate::query::{Options, Query, Report};
use crate::{Bot, Failure, Outcome, cause};

impl Bot {
    /// Queries the run's target, or `target` if that is on the same host or an allowed one.
    pub async fn query(&self, kind: &str, target: Option<&str>, timeout: Option<Duration>) -> Outcome<Report> {
        self.share_thread().await;
        let setup = &self.worker().setup;
        let query = Query::new(kind, target.unwrap_or(&setup.target.to_string()));
        let mut query = query.map_err(|error| Failure::script(error.to_string()))?;
        let host = &query.target.host;
        let known = setup.target.hop(host, query.target.port, &setup.allowed_hosts).map_err(|failure| {
            let message = format!("bots may query only the target's host; add `--allow-host {host}` for this one");
            Failure { message, ..failure }
        })?;
        if query.service.is_none() && !known.addresses.is_empty() {
            query.target = known;
        }
        if self.worker().virtual_time.get().is_some() {
            return Err(Failure::new(cause::NOT_CONNECTED, "`query` needs a network, and a simulation has none"));
        }
        let timeout = timeout.unwrap_or(Options::default().timeout);
        Ok(query.run(&Options { timeout, resolver: setup.resolver.clone() }).await)
    }
}
