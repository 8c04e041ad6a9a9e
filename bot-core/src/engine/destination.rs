//! Where a bot's next connection leads, and what it asks for there.

use std::collections::BTreeMap;
use std::net::IpAddr;

use bot_net::Upgrade;
use bot_packets::schema::manifest::Transport;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::http::learn_from_request;
use super::link::Signal;
use super::{Phase, Worker};
use crate::{Accounts, Bot, Failure, Link, Outcome, Setup, Target, cause};

/// All that could mean something in a path or a query.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// What one bot's connection does not share with the others'. Not `Debug`, since it may hold a token.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Destination {
    /// `HOST:PORT`, or only `HOST` or `:PORT`, with the other from the run's target. Its host must be the target's or an
    /// [allowed](Setup::allowed_hosts) one.
    pub target: Option<String>,
    /// For a WebSocket, in place of the protocol's.
    pub path: Option<String>,
    /// For a WebSocket, each in place of the protocol's header of that name.
    pub headers: BTreeMap<String, String>,
    /// For KCP, the conversation's number; for ENet, the number to connect with.
    pub number: Option<u32>,
}

/// What all of one bot's connections keep to.
#[derive(Clone, Copy)]
pub(crate) struct Dialer {
    pub source: Option<IpAddr>,
    pub bots_without_leave: u64,
}

impl Dialer {
    pub fn of(worker: &Worker, bot: u64) -> Dialer {
        let sources = &worker.setup.bind;
        let turn = bot / worker.shared.shards.get().copied().unwrap_or(1);
        Dialer {
            source: sources.get(turn as usize % sources.len().max(1)).copied(),
            bots_without_leave: worker.shared.bots_without_leave.get().copied().unwrap_or_default(),
        }
    }

    /// Looks the target up, and refuses a public address to a swarm that has no leave for one.
    pub async fn resolve(self, setup: &Setup, target: Target) -> Outcome<Target> {
        let target = setup.resolver.resolve(target).await?;
        target.check_hop(self.bots_without_leave)?;
        Ok(target)
    }
}

impl Setup {
    /// An address that a script or a web server has named, if it is on the target's host or an allowed one.
    pub(super) fn allowed_target(&self, host: &str, port: u16) -> Outcome<Target> {
        let host = host.trim_matches(['[', ']']);
        self.target.hop(host, port, &self.allowed_hosts).map_err(|failure| {
            let message = format!("{host} is another host than the target's; add `--allow-host {host}` to go there");
            Failure { message, ..failure }
        })
    }
}

impl Bot {
    /// Has the next `connect` or `join` go there. A connection that leads anywhere else is closed.
    pub(crate) fn head_for(&self, destination: Destination) -> Outcome {
        let mut state = self.change();
        if destination == Destination::default() || state.link.destination.as_deref() == Some(&destination) {
            return Ok(());
        }
        let target = state.link.check_destination(&destination)?;
        if state.phase == Phase::Open {
            // The connection is closed whether or not its goodbye could be sent.
            let _ = state.with_session(|session, link| session.leave(link));
        }
        if state.phase != Phase::Offline {
            state.go_offline();
        }
        state.link.hop = target.map(Box::new).or_else(|| state.link.usual_hop());
        state.link.destination = Some(Box::new(destination));
        Ok(())
    }
}

impl Link {
    /// Ends a [sign-in](crate::Session::sign_in), and opens the connection. What the destination leaves out stays as
    /// the behaviour asked for it.
    pub fn signed_in(&mut self, destination: Destination) -> Outcome {
        let target = self.check_destination(&destination)?.unwrap_or_else(|| self.target().clone());
        let kept = self.destination.get_or_insert_default();
        kept.path = destination.path.or(kept.path.take());
        kept.number = destination.number.or(kept.number);
        kept.headers.extend(destination.headers);
        self.signals.push_back(Signal::Redial(Box::new(target)));
        Ok(())
    }

    /// Gives its target, if it has one.
    fn check_destination(&self, destination: &Destination) -> Outcome<Option<Target>> {
        let Destination { target, path, headers, number } = destination;
        let transport = self.protocol().manifest.transport;
        if (path.is_some() || !headers.is_empty()) && transport != Some(Transport::WebSocket) {
            return Err(Failure::script("only a WebSocket has a `path` and `headers`"));
        } else if number.is_some() && !matches!(transport, Some(Transport::Kcp | Transport::Enet)) {
            return Err(Failure::script("only KCP and ENet have a `number`"));
        }
        let upgrade = Upgrade { path: path.clone(), headers: headers.clone().into_iter().collect(), number: *number };
        upgrade.check().map_err(Failure::script)?;
        let Some(text) = target else { return Ok(None) };
        let setup = &self.worker.setup;
        let named = match text.strip_prefix(':').map(str::parse) {
            Some(Ok(port)) => Ok(Target { port, ..setup.target.clone() }),
            _ => Target::parse(text, Some(self.target().port)),
        };
        let named = named.map_err(|error| Failure::script(error.to_string()))?;
        setup.allowed_target(&named.host, named.port).map(Some)
    }

    /// What this bot asks for as it opens a connection.
    pub(crate) fn upgrade(&self) -> Outcome<Upgrade> {
        let own = self.destination.as_deref().cloned().unwrap_or_default();
        let mut upgrade = Upgrade { path: own.path, headers: own.headers.into_iter().collect(), number: own.number };
        if let Some(settings) = &self.protocol().manifest.websocket {
            if let (None, Some(path)) = (&upgrade.path, &settings.path) {
                upgrade.path =
                    Some(fill(path, |name| Ok(utf8_percent_encode(&self.cell(name)?, ESCAPED).to_string()))?);
            }
            for (name, value) in &settings.headers {
                if !upgrade.headers.iter().any(|(own, _)| own.eq_ignore_ascii_case(name)) {
                    upgrade.headers.push((name.clone(), fill(value, |name| self.cell(name))?));
                }
            }
        }
        let path = upgrade.path.as_deref().unwrap_or_default();
        let headers = upgrade.headers.iter().map(|(name, value)| (name, value));
        learn_from_request(self.worker.setup.secrets(), path, headers, &[]);
        upgrade.check().map_err(Failure::script)?;
        Ok(upgrade)
    }

    /// What `{name}` stands for.
    fn cell(&self, name: &str) -> Outcome<String> {
        let has_column = match &self.worker.setup.accounts {
            Accounts::Table { columns, .. } => columns.iter().any(|column| column == name),
            Accounts::Pattern { .. } => false,
        };
        match name {
            "id" => Ok(self.id.to_string()),
            "name" | "username" => Ok(self.username().into()),
            "password" => self.password().map(String::from),
            _ if has_column => Ok(self.account(name).unwrap_or_default().into()),
            _ => {
                let message = format!("`[websocket]` has `{{{name}}}`; give --accounts a file with a `{name}` column");
                Err(Failure::new(cause::BAD_SCRIPT, message))
            }
        }
    }
}

/// Replaces each word in braces. Other braces, such as those of JSON, stay.
fn fill(template: &str, value_of: impl Fn(&str) -> Outcome<String>) -> Outcome<String> {
    let is_word = |text: &str| !text.is_empty() && text.chars().all(|it| it.is_alphanumeric() || it == '_');
    let mut pieces = template.split('{');
    let mut filled = String::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        match piece.split_once('}') {
            Some((name, rest)) if is_word(name) => filled.extend([value_of(name)?.as_str(), rest]),
            _ => filled.extend(["{", piece]),
        }
    }
    Ok(filled)
}

#[test]
fn only_words_in_braces_are_filled() {
    let filled = fill(r#"/{a}{b_2}?{}{"c":{d}}{e f}{"#, |name| Ok(name.to_uppercase()));
    assert_eq!(filled.unwrap(), r#"/AB_2?{}{"c":D}{e f}{"#);
}
