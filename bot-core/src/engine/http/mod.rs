//! A bot's HTTP requests: their timing, their time limit, and what a refusal means.

#[cfg(feature = "http")]
pub(crate) mod address;
#[cfg_attr(not(feature = "http"), path = "without_http.rs")]
mod client;
#[cfg(feature = "http")]
mod connector;
#[cfg(feature = "http")]
mod endpoint;
pub(crate) mod secrets;

use std::rc::Rc;
use std::task::Poll;
use std::time::{Duration, Instant};

pub(super) use client::Client;
#[cfg(feature = "http")]
pub use endpoint::Endpoint;
pub(super) use secrets::learn_from_request;

use super::destination::Dialer;
use crate::{Attempt, Cause, Failure, HttpRequest, HttpResponse, LONGEST_WAIT, Link, Outcome};

/// A refusal's message quotes this many characters of the body.
const QUOTED: usize = 200;

/// How long a request takes in a simulation, where bytes take a millisecond each way.
const VIRTUAL_ROUND_TRIP: Duration = Duration::from_millis(2);

/// Answers requests in a simulation, which has no network. It is given their paths in place of whole addresses.
pub(crate) type StandIn = Box<dyn Fn(&HttpRequest) -> Outcome<HttpResponse>>;

impl Link {
    /// In a simulation, when a request that begins now is answered. Nothing wakes its future, which must be polled then.
    pub(crate) fn virtual_answer_time(&self) -> Option<Instant> {
        self.worker.virtual_time.get().map(|now| now + VIRTUAL_ROUND_TRIP)
    }

    /// The future holds nothing of the link, so it may be polled while the bot's state is borrowed.
    pub(crate) fn http(
        &mut self,
        request: HttpRequest,
        timeout: Duration,
    ) -> impl Future<Output = Outcome<HttpResponse>> + use<> {
        let worker = self.worker.clone();
        let client = self
            .http
            .get_or_insert_with(|| Rc::new(Client::new(worker.setup.clone(), Dialer::of(&worker, self.id))))
            .clone();
        let virtual_answer_time = self.virtual_answer_time();
        let bot = self.id;
        async move {
            let what = describe(&request);
            let raises = request.raises;
            let attempt = Attempt::begin(&worker, bot, &request.timing, worker.now());
            let exchange = client.fetch(&worker.setup, virtual_answer_time.map(|_| &*worker), request);
            let outcome = if let Some(due) = virtual_answer_time {
                std::future::poll_fn(|_| if worker.now() < due { Poll::Pending } else { Poll::Ready(()) }).await;
                exchange.await
            } else {
                let silent = |_| Err(timed_out(timeout));
                tokio::time::timeout(timeout.min(LONGEST_WAIT), exchange).await.unwrap_or_else(silent)
            };
            match &outcome {
                Ok(response) if response.status < 400 => drop(attempt.finished_at(worker.now())),
                _ => attempt.failed(),
            }
            let outcome = outcome.and_then(|response| {
                if raises && response.status >= 400 { Err(refusal(&worker.setup, &response)) } else { Ok(response) }
            });
            outcome.map_err(|failure| Failure { message: format!("{what}: {failure}"), ..failure })
        }
    }
}

/// For messages, so without the parts of the address in which credentials travel.
pub(super) fn describe(request: &HttpRequest) -> String {
    let url = request.url.split(['?', '#']).next().unwrap_or_default();
    let after_password =
        url.rsplit_once('@').filter(|(before, _)| !url.starts_with('/') && before.matches('/').count() <= 2);
    format!("{} {}", request.method, after_password.map_or(url, |(_, rest)| rest))
}

fn timed_out(timeout: Duration) -> Failure {
    Failure::new(crate::cause::TIMEOUT, format!("no whole answer came within {}", humantime::format_duration(timeout)))
}

fn refusal(setup: &crate::Setup, response: &HttpResponse) -> Failure {
    // Masked before it is cut, which could leave half a secret.
    let body = String::from_utf8_lossy(&response.body);
    let quote: String = setup.masked(body.trim()).chars().take(QUOTED).collect();
    let message = format!("the server answered {} {quote}", response.status);
    Failure::new(Cause::of_http_status(response.status), message.trim_end())
}

#[test]
fn a_message_names_the_address_without_its_credentials() {
    let shown = |url| describe(&HttpRequest::new("get", url));
    assert_eq!(shown("/users/@me?token=a"), "GET /users/@me");
    assert_eq!(shown("https://a.test/@me#b"), "GET https://a.test/@me");
    assert_eq!(shown("https://ann:word@a.test/b"), "GET a.test/b");
}
