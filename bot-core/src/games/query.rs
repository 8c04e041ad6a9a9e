//! Asks a server for its status without joining it.
//!
//! ```no_run
//! # async fn example() -> Result<(), bot_core::SetupError> {
//! let report = bot_core::query::query("minecraft", "127.0.0.1:25565", &Default::default()).await?;
//! println!("up: {}, players: {:?}", report.online, report.status.players);
//! # Ok(())
//! # }
//! ```

use std::cell::Cell;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use bot_net::Dialect;
use bot_packets::schema::did_you_mean;
use futures::future::LocalBoxFuture;
use serde::Serialize;
use tokio::time::Instant;

use crate::games::QUERIES;
use crate::system::resolver::SRV_PATIENCE;
use crate::{Failure, Outcome, Resolver, SetupError, Target, cause};

/// A kind of query, as entered in [`QUERIES`].
pub struct Kind {
    /// As `sockbot query` takes it.
    pub name: &'static str,
    /// The protocol it speaks, which also gives the default port and the SRV service.
    pub(crate) dialect: fn() -> &'static Arc<Dialect>,
    /// Asks a resolved target, and ends by the deadline.
    pub(crate) ask: fn(&Target, Deadline) -> LocalBoxFuture<'_, Outcome<Status>>,
}

/// How a query is made.
#[derive(Clone)]
pub struct Options {
    /// For all of one query, from the look-up to the last retry.
    pub timeout: Duration,
    /// Looks the target up.
    pub resolver: Resolver,
}

impl Default for Options {
    fn default() -> Options {
        Options { timeout: Duration::from_secs(5), resolver: Resolver::default() }
    }
}

/// What a server says of itself. `None` is what it did not say. The text is the server's: show it through
/// [`printable`](crate::text::printable).
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Status {
    /// One round trip.
    pub latency_ms: Option<f64>,
    /// Without formatting codes.
    pub name: Option<String>,
    /// The map or world that is being played.
    pub map: Option<String>,
    /// The server's own name for its version.
    pub version: Option<String>,
    /// As stated, which need not be the number of names.
    pub players: Option<i64>,
    /// How many players it takes.
    pub max_players: Option<i64>,
    /// Often only a sample of those who are on.
    pub player_names: Vec<String>,
    /// What a modded server says it has loaded.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub mods: Vec<Mod>,
    /// The whole answer, in the shape of its kind.
    pub raw: serde_json::Value,
}

/// A mod that a server has loaded.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Mod {
    /// Its short name.
    pub id: String,
    /// `None` where the server leaves it out.
    pub version: Option<String>,
}

/// The result for one server, as `sockbot query --json` prints it.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Report {
    /// As it was given.
    pub target: String,
    /// Whether the server answered.
    pub online: bool,
    /// Empty if the server is down.
    #[serde(flatten)]
    pub status: Status,
    /// Why it did not, for people.
    pub error: Option<String>,
    /// One of [`cause`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
}

/// A kind and a target that have been checked. It can be run many times.
pub struct Query {
    kind: &'static Kind,
    text: String,
    pub(crate) target: Target,
    pub(crate) service: Option<&'static str>,
}

/// Queries one server. A server that is down is a report; only a bad kind or target is an error.
pub async fn query(kind: &str, target: &str, options: &Options) -> Result<Report, SetupError> {
    Ok(Query::new(kind, target)?.run(options).await)
}

impl Query {
    /// Refuses an unknown kind, or a target that is no `HOST` or `HOST:PORT`.
    pub fn new(kind: &str, text: &str) -> Result<Query, SetupError> {
        let hint = || did_you_mean(kind, QUERIES.iter().map(|it| it.name));
        let unknown = || SetupError::Setting(format!("there is no `{kind}` query{}", hint()));
        let kind = QUERIES.iter().find(|it| it.name == kind).ok_or_else(unknown)?;
        let (target, service) = Target::for_protocol(text, &(kind.dialect)().protocol)?;
        Ok(Query { kind, text: text.trim().into(), target, service })
    }

    /// Ends within `options.timeout`. The look-up is repeated each time, so a server that moves is followed.
    pub async fn run(&self, options: &Options) -> Report {
        let deadline = Deadline::after(options.timeout);
        let ask = async {
            let locate =
                options.resolver.locate(self.target.clone(), self.service, SRV_PATIENCE.min(options.timeout / 2));
            let target = deadline.keep(locate, || format!("{} could not be looked up", self.target.host)).await?;
            (self.kind.ask)(&target, deadline).await
        };
        let target = self.text.clone();
        match ask.await {
            Ok(status) => Report { target, online: true, status, error: None, cause: None },
            Err(failure) => {
                let cause = Some(failure.cause.to_string());
                Report { target, online: false, status: Status::default(), error: Some(failure.message), cause }
            }
        }
    }
}

/// How many queries may run at once, after raising the open-file limit as far as it goes.
pub fn capacity() -> usize {
    const SOCKETS_EACH: u64 = 2;
    const SPARE: u64 = 32;
    /// Well within the local ports of one address.
    const MOST: u64 = 10_000;
    let files = rlimit::increase_nofile_limit(MOST * SOCKETS_EACH + SPARE).unwrap_or(256);
    (files.saturating_sub(SPARE) / SOCKETS_EACH).clamp(1, MOST) as usize
}

/// When a query must have ended.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Deadline {
    pub at: Instant,
    pub timeout: Duration,
}

impl Deadline {
    pub fn after(timeout: Duration) -> Deadline {
        Deadline { at: Instant::now() + timeout.min(crate::LONGEST_WAIT), timeout }
    }

    pub fn left(self) -> Duration {
        self.at.saturating_duration_since(Instant::now())
    }

    /// How long the first datagram is given before it is sent again.
    pub fn first_retry(self) -> Duration {
        (self.timeout / 10).clamp(Duration::from_millis(50), Duration::from_secs(1))
    }

    /// `missing` says what had not happened in time.
    pub async fn keep<T>(self, work: impl Future<Output = Outcome<T>>, missing: impl FnOnce() -> String) -> Outcome<T> {
        tokio::time::timeout_at(self.at, work).await.unwrap_or_else(|_| {
            let timeout = humantime::format_duration(self.timeout);
            Err(Failure::new(cause::TIMEOUT, format!("{} within {timeout}", missing())))
        })
    }
}

/// Runs `exchange` until it ends or the deadline passes. It keeps the cell up to date with what a timeout should say.
pub(crate) async fn ask_over_udp(
    target: &Target,
    deadline: Deadline,
    exchange: impl AsyncFn(SocketAddr, Deadline, &Cell<&'static str>) -> Outcome<Status>,
) -> Outcome<Status> {
    let missing = Cell::new("no answer came");
    // Silence does not tell which of a host's address families is the wrong one, so both are asked.
    let addresses = [true, false].map(|is_v4| target.addresses.iter().find(|it| it.is_ipv4() == is_v4));
    let exchanges = addresses.into_iter().flatten().map(|&it| Box::pin(exchange(it, deadline, &missing)));
    let first = async {
        if target.addresses.is_empty() {
            return Err(Failure::dialing(target, &std::io::ErrorKind::NotFound.into()));
        }
        Ok(futures::future::select_ok(exchanges).await?.0)
    };
    deadline.keep(first, || missing.get().into()).await
}

pub(crate) fn milliseconds_since(start: Instant) -> f64 {
    start.elapsed().as_micros() as f64 / 1000.0
}
