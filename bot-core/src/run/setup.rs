//! Makes a [`Setup`]: finds the protocol, its game and the server.

use std::collections::BTreeMap;
use std::sync::Arc;

use bot_net::Dialect;
use bot_packets::schema::Builtin;

use crate::engine::RunSecrets;
use crate::games::{self, Entry};
use crate::lua::{LuaGame, PatchedGame};
use crate::system::resolver::SRV_PATIENCE;
use crate::{Resolver, Setup, SetupError, Target, Vars, load_protocol};

impl Setup {
    /// For a protocol that is already loaded, and with no look-up or question to the server. `settings` replace those
    /// of its `[game]` table, and any other is refused.
    pub fn new(dialect: Arc<Dialect>, target: Target, settings: &Vars) -> Result<Setup, SetupError> {
        let protocol = &dialect.protocol;
        games::check_built(protocol)?;
        let merged = games::merge_settings(protocol, settings)?;
        let secrets = RunSecrets::from_environment();
        secrets.add_named(&merged);
        let game = match &protocol.manifest.session {
            Some(script) => Some(LuaGame::load(&dialect, script, merged.clone())?),
            None => games::of(protocol).map(|entry| (entry.new)(protocol, merged.clone())).transpose()?,
        };
        let game = match &protocol.manifest.patch {
            Some(script) => Some(PatchedGame::load(&dialect, script, merged.clone(), game)?),
            None => game,
        };
        let mut connections = BTreeMap::new();
        for name in protocol.manifest.connections.keys() {
            connections.insert(name.clone(), load_protocol(&format!("{}#{name}", protocol.name))?);
        }
        Ok(Setup { game, connections, settings: merged, secrets, ..Setup::without_game(dialect, target) })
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
        let question = ask(self.dialect.clone(), self.target.clone(), self.settings.clone());
        let (number, name) = question.await.map_err(SetupError::Server)?;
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
