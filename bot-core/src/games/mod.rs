//! The registry of game sessions. Nothing outside this folder depends on which game is played.

mod a2s;
mod bot_query;
#[cfg(feature = "dofus")]
pub mod dofus;
mod fields;
mod gamespy3;
#[cfg(feature = "lineage")]
pub mod lineage;
#[cfg(feature = "minecraft")]
pub mod minecraft;
#[cfg(feature = "mir2")]
pub mod mir2;
pub mod query;

use std::sync::{Arc, LazyLock};

use bot_net::Dialect;
use bot_packets::Protocol;
use bot_packets::bind::{self, Spec};
use bot_packets::schema::{builtins, did_you_mean};
use futures::future::LocalBoxFuture;

use crate::engine::VerbEntry;
use crate::{Cause, Game, Outcome, SetupError, Target, Vars, Verbs};

/// The parsers that only sessions and queries call, for the fuzz targets.
#[doc(hidden)]
pub mod parsers {
    pub use super::a2s::answers::Answers as A2sAnswers;
    #[cfg(feature = "dofus")]
    pub use super::dofus::data::files as dofus_files;
    pub use super::gamespy3::sections::Sections;
    #[cfg(feature = "lineage")]
    pub use super::lineage::data::sql as lineage_sql;
    #[cfg(feature = "lineage")]
    pub use super::lineage::names::Names;
    #[cfg(feature = "lineage")]
    pub use super::lineage::terrain as lineage_maps;
    #[cfg(feature = "minecraft")]
    pub use super::minecraft::query::answer::read as read_status;
    #[cfg(feature = "minecraft")]
    pub use super::minecraft::query::legacy::read as read_legacy_status;
    #[cfg(feature = "minecraft")]
    pub use super::minecraft::terrain::sections as minecraft_sections;
    #[cfg(feature = "http")]
    pub use crate::engine::http::{address::redirect, secrets::learn_from_response};
}

/// The built-in games whose cargo features are on.
pub const GAMES: &[Entry] = &[
    #[cfg(feature = "dofus")]
    dofus::ENTRY,
    #[cfg(feature = "lineage")]
    lineage::ENTRY,
    #[cfg(feature = "minecraft")]
    minecraft::ENTRY,
    #[cfg(feature = "mir2")]
    mir2::ENTRY,
];

/// The kinds of status query.
pub const QUERIES: &[crate::query::Kind] = &[
    #[cfg(feature = "minecraft")]
    minecraft::query::QUERY,
    gamespy3::QUERY,
    a2s::QUERY,
];

/// Asks a server for its protocol number and the name of its version. It is given the game's settings.
pub type AskVersion = fn(Arc<Dialect>, Target, Vars) -> LocalBoxFuture<'static, Outcome<(i32, String)>>;
/// Takes the `[game]` table of `protocol.toml`, with the user's settings laid over it.
pub type NewGame = fn(&Protocol, Vars) -> Result<Box<dyn Game>, SetupError>;

/// A built-in game, as entered in [`GAMES`].
pub struct Entry {
    /// The `name` in `protocol.toml`. The practice server is `scripts/servers/NAME.lua`.
    pub name: &'static str,
    /// Makes the game for one run.
    pub new: NewGame,
    /// The `PACKETS` of each of its [`packets!`](bot_packets::packets) blocks, apart from those that its verbs bring.
    pub packets: &'static [&'static [&'static Spec]],
    /// `None` if its servers cannot be asked for their version.
    pub ask_version: Option<AskVersion>,
    /// Settings for a swarm on the practice server, in TOML.
    pub demo_settings: &'static str,
    /// The settings that name files, which in a scenario are relative to its folder.
    pub path_settings: &'static [&'static str],
    /// What its bots can do in the world.
    pub verbs: &'static LazyLock<Verbs>,
    /// Those of its own, beside the [shared ones](crate::cause).
    pub causes: &'static [Cause],
}

/// Every verb that a script can call: those of its game, and the built-in games', which then answer `unsupported`.
pub(crate) fn all_verbs(game: Option<&dyn Game>) -> Vec<&VerbEntry> {
    let tables = game.map(Game::verbs).into_iter().chain(GAMES.iter().map(|entry| &**entry.verbs));
    let mut verbs: Vec<_> = tables.flat_map(|table| &table.0).collect();
    verbs.sort_by_key(|entry| entry.spec.name);
    verbs.dedup_by_key(|entry| entry.spec.name);
    verbs
}

/// The built-in game that a protocol is, or is a fork of.
pub fn of(protocol: &Protocol) -> Option<&'static Entry> {
    GAMES.iter().find(|entry| Some(entry.name) == protocol.manifest.name.as_deref())
}

/// Refuses a protocol whose built-in session is not in this build.
pub(crate) fn check_built(protocol: &Protocol) -> Result<(), SetupError> {
    /// Each is also the name of its cargo feature.
    const ALL_GAMES: [&str; 4] = ["dofus", "lineage", "minecraft", "mir2"];
    match protocol.manifest.name.as_deref() {
        Some(game) if ALL_GAMES.contains(&game) && protocol.manifest.session.is_none() && of(protocol).is_none() => {
            Err(SetupError::Setting(crate::system::needs_feature(&protocol.name, game)))
        }
        _ => Ok(()),
    }
}

/// Refuses a protocol that lacks something which its built-in session reads or sends.
pub fn check_packets(protocol: &Protocol) -> Result<(), SetupError> {
    let Some(entry) = of(protocol).filter(|_| protocol.manifest.session.is_none()) else { return Ok(()) };
    let mut packets = entry.packets.concat();
    packets.extend(entry.verbs.0.iter().flat_map(|verb| verb.packets));
    bind::check(protocol, &packets).map_err(|mismatch| SetupError::Unfit {
        protocol: protocol.name.clone(),
        game: entry.name,
        mismatch,
    })
}

/// The protocol's `[game]` table with the user's settings laid over it. Any other setting is refused.
pub(crate) fn merge_settings(protocol: &Protocol, settings: &Vars) -> Result<Vars, SetupError> {
    let mut merged = protocol.manifest.game.clone();
    // A copy of a built-in game, such as `import` writes, lacks the settings that its session has gained since.
    if let Some(entry) = of(protocol).filter(|_| protocol.manifest.session.is_none())
        && let Some(builtin) = builtins().iter().find(|builtin| builtin.game == entry.name)
    {
        for (key, default) in &builtin.manifest.game {
            merged.entry(key).or_insert_with(|| default.clone());
        }
    }
    for (key, value) in settings {
        let Some(default) = merged.get_mut(key) else {
            let hint = did_you_mean(key, merged.keys().map(String::as_str));
            return Err(SetupError::Setting(format!("{} has no setting `{key}`{hint}", protocol.name)));
        };
        // On a command line, `name=7` cannot say that it means text.
        *default = if default.is_str() && !value.is_str() { value.to_string().into() } else { value.clone() };
    }
    Ok(merged)
}

/// Reads a game's `[game]` or `[limits]` table.
fn read_settings<T: serde::de::DeserializeOwned>(table: Vars) -> Result<T, SetupError> {
    table.try_into().map_err(|error| {
        SetupError::Setting(format!("bad game setting: {}", error.to_string().trim().replace('\n', " ")))
    })
}
