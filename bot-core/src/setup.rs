//! What all the bots of a run have in common, and what each of them does.

use std::io::Write;
use std::net::IpAddr;
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use bot_net::Dialect;
use bot_packets::schema::{Builtin, did_you_mean};

use crate::games::{self, Entry};
use crate::lua::LuaGame;
use crate::metrics::Ruled;
use crate::resolver::SRV_PATIENCE;
use crate::secrets::RunSecrets;
use crate::{Accounts, Behaviour, Game, Resolver, Script, SetupError, Target, load_protocol};

/// Values for a script's `bot.vars`, or for a game's settings.
pub type Vars = toml::Table;

#[derive(Debug, Clone, Copy)]
pub struct Notice<'a> {
    pub bot: &'a str,
    pub text: &'a str,
    /// Set if the bot has stopped.
    pub cause: Option<&'a str>,
}

pub struct Setup {
    pub dialect: Arc<Dialect>,
    /// `None` for a protocol without a session, where only packets can be used.
    pub game: Option<Box<dyn Game>>,
    pub target: Target,
    /// Whether an SRV record gave the target another port than the protocol's own.
    pub port_is_from_srv: bool,
    /// For hosts other than the target's.
    pub resolver: Resolver,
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
    pub(crate) secrets: RunSecrets,
}

impl Setup {
    pub fn new(dialect: Arc<Dialect>, target: Target, settings: &Vars) -> Result<Setup, SetupError> {
        let protocol = &dialect.protocol;
        let mut merged = protocol.manifest.game.clone();
        for (key, value) in settings {
            let Some(default) = merged.get_mut(key) else {
                let hint = did_you_mean(key, protocol.manifest.game.keys().map(String::as_str));
                return Err(SetupError::Setting(format!("{} has no setting `{key}`{hint}", protocol.name)));
            };
            // On a command line, `name=7` cannot say that it means text.
            *default = if default.is_str() && !value.is_str() { value.to_string().into() } else { value.clone() };
        }
        let secrets = RunSecrets::from_environment();
        secrets.add_named(&merged);
        let game = match &protocol.manifest.session {
            Some(script) => Some(LuaGame::load(&dialect, script, merged)?),
            None => games::of(protocol).map(|entry| (entry.new)(protocol, merged)).transpose()?,
        };
        Ok(Setup { game, secrets, ..Setup::without_game(dialect, target) })
    }

    pub(crate) fn without_game(dialect: Arc<Dialect>, target: Target) -> Setup {
        Setup {
            dialect,
            game: None,
            target,
            port_is_from_srv: false,
            resolver: Resolver::default(),
            accounts: Accounts::default(),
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
            secrets: RunSecrets::from_environment(),
        }
    }

    /// Refuses a protocol that the session of its bots could not play. A server or a proxy has no session, and need
    /// not ask.
    pub fn check_packets(&self) -> Result<(), SetupError> {
        if self.game.is_some() { games::check_packets(&self.dialect.protocol) } else { Ok(()) }
    }

    /// Loads a protocol and resolves a target. If `protocol` names no version and the game's servers can be asked
    /// for theirs, this one is.
    pub async fn resolve(protocol: &str, target: &str, settings: &Vars) -> Result<Setup, SetupError> {
        Setup::resolve_with(protocol, target, settings, &Resolver::default()).await
    }

    /// [`Setup::resolve`] with another resolver than the system's.
    pub async fn resolve_with(
        protocol: &str,
        target: &str,
        settings: &Vars,
        resolver: &Resolver,
    ) -> Result<Setup, SetupError> {
        let dialect = load_protocol(protocol)?;
        let (target, service) = Target::for_protocol(target, &dialect.protocol)?;
        let named_port = target.port;
        let target = resolver.locate(target, service, SRV_PATIENCE).await.map_err(SetupError::Server)?;
        let port_is_from_srv = target.port != named_port;
        let new = |dialect, target| {
            Ok(Setup { resolver: resolver.clone(), port_is_from_srv, ..Setup::new(dialect, target, settings)? })
        };
        let setup: Setup = new(dialect, target)?;
        if setup.dialect.protocol.name == protocol {
            return Ok(setup);
        }
        match setup.server_protocol().await? {
            Some(name) => new(Dialect::load(&name)?, setup.target),
            None => Ok(setup),
        }
    }

    /// The protocol that the server says it speaks, if that is another than this setup's.
    pub async fn server_protocol(&self) -> Result<Option<String>, SetupError> {
        let protocol = &self.dialect.protocol;
        let Some(Entry { name: game, ask_version: Some(ask), .. }) = games::of(protocol) else { return Ok(None) };
        let (number, name) = ask(self.dialect.clone(), self.target.clone()).await.map_err(SetupError::Server)?;
        match Builtin::numbered(game, number) {
            _ if protocol.manifest.number == Some(number) => Ok(None),
            Some(builtin) => Ok(Some(builtin.name())),
            None => Err(SetupError::Target(format!(
                "{} runs {name} (protocol {number}), which has no built-in definitions; see `sockbot import --help`",
                self.target
            ))),
        }
    }
}

#[derive(Clone)]
pub enum Program {
    Lua(Arc<Script>),
    Rust(Arc<dyn Behaviour>),
}

/// A behaviour, and its share of the bots.
#[derive(Clone)]
pub struct Role {
    pub program: Program,
    pub weight: u32,
    pub vars: Vars,
}

impl Role {
    pub fn lua(script: Script) -> Role {
        Role { program: Program::Lua(Arc::new(script)), weight: 1, vars: Vars::new() }
    }

    pub fn rust(behaviour: impl Behaviour + 'static) -> Role {
        Role { program: Program::Rust(Arc::new(behaviour)), weight: 1, vars: Vars::new() }
    }
}
