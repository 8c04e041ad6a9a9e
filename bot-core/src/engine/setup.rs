//! What all the bots of a run have in common.

use std::collections::BTreeMap;
use std::io::Write;
use std::net::IpAddr;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use bot_net::{Dialect, Streams};

use super::secrets::{PASSWORD_VARIABLE, RunSecrets};
use crate::metrics::Ruled;
use crate::store::Place;
use crate::{Accounts, Failure, Game, Outcome, Resolver, Target, Vars};

/// What a bot has to tell the person running it. Secrets in it are masked.
#[derive(Debug, Clone, Copy)]
pub struct Notice<'a> {
    /// The name of its account.
    pub bot: &'a str,
    /// What it passed to `notify`, or why it failed. It may hold a server's control characters.
    pub text: &'a str,
    /// Set if the bot has stopped.
    pub cause: Option<&'a str>,
}

/// What all the bots of a run have in common. [`Setup::resolve`] makes one, whose fields can then be changed.
pub struct Setup {
    /// The protocol, ready for use.
    pub dialect: Arc<Dialect>,
    /// `None` for a protocol without a session, where only packets can be used.
    pub game: Option<Box<dyn Game>>,
    /// The server. For a [`Server`](crate::Server), the address to listen on.
    pub target: Target,
    /// Whether an SRV record gave the target another port than the protocol's own.
    pub port_is_from_srv: bool,
    /// For hosts other than the target's.
    pub resolver: Resolver,
    /// Who the bots log in as. By default they are `bot1`, `bot2` and so on, with the password in `SOCKBOT_PASSWORD`.
    pub accounts: Accounts,
    /// With a bot's id, decides all that is random about it.
    pub seed: u64,
    /// Other hosts than the target's that a server may send bots on to.
    pub allowed_hosts: Vec<String>,
    /// Source addresses, which bots take in turn.
    pub bind: Vec<IpAddr>,
    /// How long `think` pauses.
    pub think: RangeInclusive<Duration>,
    /// A bot ends when its behaviour returns, and fails if that has not happened by the end of the run.
    pub once: bool,
    /// Writes down every connection, with secrets masked.
    pub recorder: Option<Arc<bot_net::recording::Recorder>>,
    /// A bot that loses its connection starts again, if its cause [allows that](crate::Cause::may_retry).
    pub reconnect: bool,
    /// The folder that keeps each account's `bot.store`. Without it, stores last as long as the run.
    pub stores: Option<PathBuf>,
    /// What the run's thresholds speak of.
    pub ruled: Arc<Ruled>,
    /// Is told what bots `notify`, and when one has failed for good.
    pub notify: Box<dyn Fn(Notice) + Send + Sync>,
    /// Takes each line that a script prints, already safe for a terminal.
    pub print: Box<dyn Fn(&str) + Send + Sync>,
    /// The protocol's `[connections]`, by name.
    pub(crate) connections: BTreeMap<String, Arc<Dialect>>,
    /// The protocol's `[game]` table, with the user's settings laid over it.
    pub(crate) settings: Vars,
    /// Opens the bots' HTTP connections.
    pub(crate) streams: Streams,
    pub(crate) secrets: RunSecrets,
}

impl Setup {
    pub(crate) fn without_game(dialect: Arc<Dialect>, target: Target) -> Setup {
        Setup {
            streams: Streams::new(&dialect.protocol.manifest),
            dialect,
            game: None,
            target,
            port_is_from_srv: false,
            resolver: Resolver::default(),
            accounts: Accounts::Pattern {
                username: Accounts::DEFAULT_PATTERN.into(),
                password: std::env::var(PASSWORD_VARIABLE).ok(),
            },
            seed: fastrand::u32(..).into(),
            allowed_hosts: Vec::new(),
            bind: Vec::new(),
            think: Duration::from_secs(1)..=Duration::from_secs(3),
            once: false,
            recorder: None,
            reconnect: false,
            stores: None,
            ruled: Arc::default(),
            notify: Box::new(|_| ()),
            // A closed pipe must not fail the bots.
            print: Box::new(|line| drop(writeln!(std::io::stdout(), "{line}"))),
            connections: BTreeMap::new(),
            settings: Vars::new(),
            secrets: RunSecrets::from_environment(),
        }
    }

    /// Whether this version of the protocol has a packet of that name.
    pub(crate) fn has_packet(&self, name: &str) -> bool {
        self.dialect.schema().packets().iter().any(|def| def.name == name && def.id.is_some())
    }

    /// Calls a function that the game offers to behaviours.
    pub(crate) fn call(&self, function: &str, arguments: &[&[u8]]) -> Outcome<Vec<u8>> {
        let outcome = self.game.as_ref().and_then(|game| game.call(function, arguments, &self.dialect.protocol));
        outcome.unwrap_or_else(|| Err(Failure::script(format!("this game has no function `{function}`"))))
    }

    /// Where the run keeps its stores, if it does.
    pub fn store_place(&self) -> Option<Place> {
        let port = (!self.port_is_from_srv).then_some(self.target.port);
        Some(Place::of(self.stores.as_ref()?, &self.dialect.protocol, &self.target.host, port))
    }
}
