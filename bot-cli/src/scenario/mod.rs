//! A run as a TOML file describes it. A lone script is a scenario with one behaviour.

mod bot_flags;
mod flags;
mod judging_flags;
mod load_shape;
pub mod shard;
pub mod values;

use std::collections::BTreeSet;
use std::net::IpAddr;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use bot_core::verdict::Threshold;
use bot_core::{Accounts, PASSWORD_VARIABLE, Role, Script, Setup, Vars, masked_toml_error};
pub use bot_flags::BotFlags;
pub use flags::{Flags, Options};
pub use judging_flags::JudgingFlags;
pub use load_shape::KneePlan;
use load_shape::{Knee, StageSpec};
use serde::Deserialize;
use values::{Span, SpanRange};

use crate::{Error, files};

const STORES: &str = "sockbot-stores";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Scenario {
    pub protocol: Option<String>,
    pub target: Option<String>,
    #[serde(deserialize_with = "file_or_table")]
    pub accounts: Option<AccountSource>,
    pub bots: Option<u64>,
    pub ramp: Option<Span>,
    pub rate: Option<f64>,
    pub duration: Option<Span>,
    pub stages: Vec<StageSpec>,
    pub knee: Option<Knee>,
    pub thresholds: Vec<Threshold>,
    pub warm_up: Option<Span>,
    pub fail_fast: bool,
    pub label: Option<String>,
    pub once: bool,
    pub reconnect: bool,
    pub stores: Option<PathBuf>,
    pub seed: Option<u64>,
    pub think: Option<SpanRange>,
    pub threads: Option<NonZeroUsize>,
    pub bind: Vec<IpAddr>,
    pub allow_hosts: Vec<String>,
    pub scrape: Option<String>,
    pub series: Vec<String>,
    pub wait_for_target: Option<Span>,
    pub game: Vars,
    pub vars: Vars,
    pub behaviours: Vec<BehaviourSpec>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BehaviourSpec {
    script: PathBuf,
    name: Option<String>,
    weight: Option<u32>,
    #[serde(default)]
    vars: Vars,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AccountSource {
    file: Option<PathBuf>,
    username: Option<String>,
    password_env: Option<String>,
    #[serde(skip)]
    password: Option<String>,
}

impl AccountSource {
    pub fn with_password(password: &str) -> AccountSource {
        AccountSource { password: Some(password.into()), ..AccountSource::default() }
    }
}

fn file_or_table<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Option<AccountSource>, D::Error> {
    match toml::Value::deserialize(deserializer)? {
        toml::Value::String(file) => Ok(Some(AccountSource { file: Some(file.into()), ..AccountSource::default() })),
        table => table.try_into().map(Some).map_err(|error| serde::de::Error::custom(error.message())),
    }
}

/// People put the password itself in `password_env`, so only what looks like a variable's name is quoted.
fn unset_variable(name: &str) -> Error {
    let is_name_like = name.contains(|it: char| it.is_ascii_uppercase())
        && name.chars().all(|it| it.is_ascii_uppercase() || it.is_ascii_digit() || it == '_');
    Error::Usage(if is_name_like {
        format!("the password variable {name} is not set")
    } else {
        "the variable that `password_env` names is not set; it takes a variable's name, not the password".into()
    })
}

/// Whether a protocol's name is that of a built-in game, which goes before any folder of that name.
pub fn is_built_in(protocol: &str) -> bool {
    let game = protocol.split_once('@').map_or(protocol, |(game, _)| game);
    bot_packets::schema::builtins().iter().any(|it| it.game.eq_ignore_ascii_case(game))
}

impl Scenario {
    /// Paths in a scenario are relative to its folder.
    pub fn read(path: &Path) -> Result<Scenario, Error> {
        if !path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml")) {
            let behaviour = BehaviourSpec { script: path.into(), name: None, weight: None, vars: Vars::new() };
            return Ok(Scenario { behaviours: vec![behaviour], ..Scenario::default() });
        }
        let text = files::read_text(path)?;
        let mut scenario: Scenario =
            toml::from_str(&text).map_err(|error| masked_toml_error(&path.display().to_string(), &text, &error))?;
        if scenario.behaviours.is_empty() {
            return Err(Error::Usage(format!(
                "{} names no script; add [[behaviours]] with script = \"…\"",
                path.display()
            )));
        }
        scenario.put_paths_in(&path.with_file_name(""));
        Ok(scenario)
    }

    fn put_paths_in(&mut self, folder: &Path) {
        let scripts = self.behaviours.iter_mut().map(|it| &mut it.script);
        let accounts = self.accounts.as_mut().and_then(|it| it.file.as_mut());
        let stores = self.stores.get_or_insert(STORES.into());
        for file in scripts.chain(accounts).chain([stores]) {
            *file = folder.join(&*file);
        }
        for key in bot_core::games::GAMES.iter().flat_map(|game| game.path_settings).collect::<BTreeSet<_>>() {
            if let Some(toml::Value::String(file)) = self.game.get_mut(*key).filter(|it| it.as_str() != Some("")) {
                *file = folder.join(&*file).display().to_string();
            }
        }
        if let Some(protocol) = &mut self.protocol
            && !is_built_in(protocol)
            && folder.join(&*protocol).exists()
        {
            *protocol = folder.join(&*protocol).display().to_string();
        }
    }

    pub fn protocol(&self) -> Result<&str, Error> {
        let missing = "which protocol? Add --protocol minecraft; `sockbot packets` lists them";
        self.protocol.as_deref().ok_or_else(|| Error::Usage(missing.into()))
    }

    pub fn roles(&self, overrides: &Vars) -> Result<Vec<Role>, Error> {
        let role = |spec: &BehaviourSpec| {
            let vars = [&self.vars, &spec.vars, overrides].into_iter().flat_map(Vars::clone).collect();
            Ok(Role {
                name: spec.name.clone(),
                weight: spec.weight.unwrap_or(1),
                vars,
                ..Role::lua(Script::read(&spec.script)?)
            })
        };
        self.behaviours.iter().map(role).collect()
    }

    pub fn accounts(&self) -> Result<Accounts, Error> {
        let source = self.accounts.as_ref();
        let password = match source.map(|it| (&it.password, &it.password_env)) {
            Some((Some(password), _)) => Some(password.clone()),
            Some((_, Some(name))) => Some(std::env::var(name).map_err(|_| unset_variable(name))?),
            _ => std::env::var(PASSWORD_VARIABLE).ok(),
        };
        Ok(match source.map(|it| (&it.file, &it.username)) {
            Some((Some(_), Some(_))) => {
                return Err(Error::Usage("`accounts` takes a `file` or a `username`, not both".into()));
            }
            Some((Some(file), _)) => Accounts::read(file, password.as_deref())?,
            Some((_, Some(username))) => Accounts::Pattern { username: username.clone(), password },
            _ => Accounts::Pattern { username: Accounts::DEFAULT_PATTERN.into(), password },
        })
    }

    pub fn configure(&self, setup: &mut Setup) {
        setup.reconnect = self.reconnect;
        setup.stores = Some(self.stores.clone().unwrap_or(STORES.into()));
        setup.seed = self.seed.unwrap_or(setup.seed);
        setup.think = self.think.as_ref().map_or(&setup.think, |think| &think.0).clone();
        setup.once = self.once;
        setup.bind = self.bind.clone();
        setup.allowed_hosts = self.allow_hosts.clone();
    }
}
