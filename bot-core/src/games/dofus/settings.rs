//! The `[game]` and `[limits]` tables of a Dofus protocol.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use bot_packets::Protocol;
use serde::Deserialize;

use super::atlas::Atlas;
use super::credentials::{AesKey, Scheme};
use super::data::Data;
use super::fight::{SpellChoice, Tactic};
use crate::games::read_settings;
use crate::{SetupError, Vars};

#[derive(Debug, Deserialize)]
pub(super) struct Settings {
    pub credentials: Scheme,
    pub aes_key: FixedKey,
    pub client_version: ClientVersion,
    pub lang: String,
    /// 0 leaves the choice to the session.
    pub server: u16,
    pub create_character: bool,
    pub breed: std::num::NonZeroU8,
    pub sex: Sex,
    /// 0 is the first of that breed and sex.
    head: u16,
    pub colors: [i32; 5],
    pub channel: u8,
    /// Seconds between pings; 0 for no more than the silence limit needs.
    pub ping_every: u32,
    pub stock_limits: bool,
    spells: Vec<SpellChoice>,
    keep_away: u8,
    fight_pace_ms: u16,
    #[serde(skip)]
    pub tactic: Tactic,
    maps: PathBuf,
    /// The text with which the client's maps are encrypted.
    map_key: String,
    #[serde(rename = "data")]
    data_folder: PathBuf,
    #[serde(skip)]
    pub ping_interval: Option<Duration>,
    #[serde(skip)]
    pub limits: Limits,
    #[serde(skip)]
    pub atlas: Arc<Atlas>,
    #[serde(skip)]
    pub data: Data,
}

#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Limits {
    pub connections_per_address: Option<u64>,
    pub connect_gap_ms: u64,
    pub logins_in_flight: Option<std::num::NonZeroUsize>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Sex {
    Male,
    Female,
}

impl Settings {
    /// Also reads the files that they name.
    pub fn read(protocol: &Protocol, table: Vars) -> Result<Settings, SetupError> {
        let mut settings: Settings = read_settings(table)?;
        settings.credentials.check(protocol)?;
        settings.limits = read_settings(protocol.manifest.limits.clone())?;
        // On a quiet map, a pong is all that the server sends.
        let longest = protocol.manifest.silence_limit.unwrap_or_default().div_ceil(2);
        let seconds = [settings.ping_every, longest].into_iter().filter(|&seconds| seconds > 0).min();
        settings.ping_interval = seconds.map(|seconds| Duration::from_secs(seconds.into()));
        let [maps, data] = [&settings.maps, &settings.data_folder]
            .map(|path| Some(path.as_path()).filter(|it| !it.as_os_str().is_empty()));
        if let Some(folder) = data {
            settings.data = Data::read(folder, &settings.lang)?;
        }
        settings.atlas = Arc::new(Atlas::read(maps, data, &settings.map_key)?);
        let tactic = Tactic::new(std::mem::take(&mut settings.spells), settings.keep_away.into(), &settings.data);
        settings.tactic = tactic.map_err(SetupError::Setting)?;
        Ok(settings)
    }

    /// The pause before each of the bot's requests in a fight.
    pub fn fight_pace(&self) -> Duration {
        Duration::from_millis(self.fight_pace_ms.into())
    }

    /// The game's table has eight male heads and then eight female ones for each breed, numbered from 1.
    pub fn head(&self) -> u16 {
        match self.head {
            0 => u16::from(self.breed.get() - 1) * 16 + self.sex as u16 * 8 + 1,
            chosen => chosen,
        }
    }
}

#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct ClientVersion {
    pub major: u8,
    pub minor: u8,
    pub release: u8,
    pub revision: i32,
}

impl ClientVersion {
    fn parse(text: &str) -> Option<ClientVersion> {
        let mut parts = text.splitn(4, '.');
        // 2.10 sends each of the first three numbers as a signed byte.
        let mut small_part = || parts.next()?.parse().ok().filter(|&part| part <= i8::MAX as u8);
        let major = small_part()?;
        let minor = small_part()?;
        let release = small_part()?;
        let revision = parts.next().unwrap_or("0").parse().ok()?;
        Some(ClientVersion { major, minor, release, revision })
    }
}

impl TryFrom<String> for ClientVersion {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        ClientVersion::parse(&text).ok_or("expected a version of three or four numbers, such as 2.10.0")
    }
}

/// `None` has each bot draw its own.
#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct FixedKey(pub Option<AesKey>);

impl TryFrom<String> for FixedKey {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        if text.is_empty() {
            return Ok(FixedKey(None));
        }
        let key = hex::decode_to_array(text).map_err(|_| "expected 64 hexadecimal digits")?;
        Ok(FixedKey(Some(key)))
    }
}
