//! The `[game]` table.

use std::sync::Arc;

use md5::{Digest, Md5};

use super::atlas::Atlas;
use crate::games::read_settings;
use crate::{SetupError, Vars};

/// In the order of their numbers on the wire.
#[derive(Debug, Clone, Copy, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Class {
    Warrior,
    Wizard,
    Taoist,
    Assassin,
    Archer,
}

#[derive(Debug, Clone, Copy, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Gender {
    Male,
    Female,
}

#[derive(Debug, serde::Deserialize)]
pub(super) struct Settings {
    client_file: String,
    version_hash: String,
    /// From either of the two above.
    #[serde(skip)]
    pub hash: Option<[u8; 16]>,
    pub create_account: bool,
    pub create_character: bool,
    pub class: Class,
    pub gender: Gender,
    pub run: bool,
    #[serde(rename = "maps")]
    map_folder: String,
    database: String,
    /// From the two above.
    #[serde(skip)]
    pub atlas: Arc<Atlas>,
    pub teleport_gold: u64,
    pub keep_alive: std::num::NonZeroU16,
    pub stock_limits: bool,
}

impl Settings {
    pub fn read(table: Vars) -> Result<Settings, SetupError> {
        let settings: Settings = read_settings(table)?;
        let invalid = |message: &str| SetupError::Setting(format!("bad game setting: {message}"));
        let hash = match (&*settings.client_file, &*settings.version_hash) {
            ("", "") => None,
            (file, "") => {
                let client = std::fs::read(file).map_err(SetupError::io(format!("cannot read client_file {file}")))?;
                Some(Md5::digest(client).into())
            }
            ("", digits) => {
                let hash = hex::decode_to_array(digits);
                Some(hash.map_err(|_| invalid("`version_hash` must be an MD5, as 32 hexadecimal digits"))?)
            }
            _ => return Err(invalid("give `client_file` or `version_hash`, not both")),
        };
        let atlas = Arc::new(Atlas::read(&settings.map_folder, &settings.database)?);
        Ok(Settings { hash, atlas, ..settings })
    }
}
