//! Picks the releases out of minecraft-data and writes each as an overlay on the one before.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use serde_json::Value as Json;

use super::facts::Facts;
use super::protodef::{self, Definitions, STATES};
use super::tables::{self, lists::Lists};
use super::wire_text::numbered;
use super::{additions, corrections};
use crate::Side;

/// The protocol number of 1.8, the oldest release that the session speaks.
const OLDEST: i64 = 47;
const CREDIT: &str = "Imported from minecraft-data (https://github.com/PrismarineJS/minecraft-data), MIT licence.";

/// Why a version could not be made from minecraft-data.
#[derive(Debug, thiserror::Error)]
pub enum ImportError {
    /// This folder is not minecraft-data's.
    #[error("{0} holds no dataPaths.json; give minecraft-data's checkout or npm package")]
    NotMinecraftData(PathBuf),
    /// One of its files cannot be read.
    #[error("cannot read {file}: {source}")]
    Unreadable {
        /// The file's path.
        file: PathBuf,
        /// The system's reason.
        source: std::io::Error,
    },
    /// One of its files holds what the importer does not understand.
    #[error("{file}: {message}")]
    Invalid {
        /// The file's path.
        file: PathBuf,
        /// What is wrong in it.
        message: String,
    },
}

/// What [`import`] has made.
#[derive(Debug)]
pub struct Imported {
    /// The paths and texts of a folder like the built-in one: a `protocol.toml`, then a folder for each protocol number,
    /// oldest first.
    pub files: Vec<(PathBuf, String)>,
    /// One for each of sockbot's corrections that does not fit these data.
    pub warnings: Vec<String>,
}

/// Corrects and translates every release from 1.8 on that has packet definitions.
pub fn import(folder: &Path) -> Result<Imported, ImportError> {
    let places = ["", "data", "minecraft-data/data"].map(|inner| folder.join(inner));
    let data = places.iter().find(|it| it.join("dataPaths.json").is_file());
    let data = data.ok_or_else(|| ImportError::NotMinecraftData(folder.into()))?;

    let index = read(data.join("dataPaths.json"))?;
    let mut defined = BTreeMap::new();
    for paths in index["pc"].as_object().into_iter().flat_map(|it| it.values()) {
        if let (true, Some(version)) = (paths["protocol"].is_string(), paths["version"].as_str()) {
            let number = read(data.join(version).join("version.json"))?["version"].as_i64();
            defined.insert(number.unwrap_or_default(), paths);
        }
    }
    // Until minecraft-data has these releases, the corrections and additions make each from the one before.
    for number in additions::releases() {
        if let Some(&paths) = defined.get(&(number - 1)) {
            defined.entry(number).or_insert(paths);
        }
    }
    let mut warnings = Vec::new();
    let translate = |(number, versions): (&i64, &Vec<String>)| {
        let Some(folder) = defined.get(number).and_then(|paths| paths["protocol"].as_str()) else { return Ok(None) };
        let file = data.join(folder).join("protocol.json");
        let mut protocol = read(file.clone())?;
        warnings.extend(corrections::apply(versions.last().map_or("", String::as_str), &mut protocol));
        let definitions = protodef::translate(&protocol);
        definitions.map(Some).map_err(|message| ImportError::Invalid { file, message })
    };

    let releases = releases(&read(data.join("pc/common/protocolVersions.json"))?);
    let layouts = releases.iter().map(translate).collect::<Result<Vec<_>, _>>()?;
    let mut files =
        vec![(PathBuf::from("protocol.toml"), include_str!("../../../protocols/minecraft/protocol.toml").into())];
    let mut base = "..".to_owned();
    let mut before = &Definitions::default();
    let facts = Facts::new(data, &defined)?;
    let mut lists = Lists::default();
    for (index, (number, versions)) in releases.into_iter().enumerate() {
        // A release without data is taken for the one before it, if the one after it numbers its packets alike.
        let ids = |it: &Definitions| it.packets.iter().map(|(key, (id, _))| (key.clone(), *id)).collect::<Vec<_>>();
        let is_bridged = layouts.get(index + 1).and_then(Option::as_ref).is_some_and(|next| ids(next) == ids(before));
        let Some(now) = layouts[index].as_ref().or(is_bridged.then_some(before)) else { continue };
        let name = versions.last().map_or("", String::as_str);
        let manifest = format!("extends = {base:?}\nversions = {versions:?}\nnumber = {number}\n");
        files.push((Path::new(name).join("protocol.toml"), manifest));
        files.push((Path::new(name).join("packets.wire"), overlay(before, now)));
        if defined.contains_key(&number) {
            let newer = facts.lists(number, &lists)?;
            let changes = Some(newer.write_over(&lists)).filter(|changes| !changes.is_empty());
            lists = newer;
            files
                .extend(changes.map(|changes| (Path::new(name).join(tables::FILE), format!("// {CREDIT}\n{changes}"))));
        }
        base = format!("../{name}");
        before = now;
    }
    Ok(Imported { files, warnings })
}

pub(super) fn read(file: PathBuf) -> Result<Json, ImportError> {
    match std::fs::read(&file) {
        Ok(bytes) => {
            serde_json::from_slice(&bytes).map_err(|it| ImportError::Invalid { file, message: it.to_string() })
        }
        Err(source) => Err(ImportError::Unreadable { file, source }),
    }
}

/// Release names by protocol number. The list is newest first.
fn releases(list: &Json) -> BTreeMap<i64, Vec<String>> {
    let mut releases = BTreeMap::<_, Vec<String>>::new();
    for entry in list.as_array().into_iter().flatten().rev().filter(|entry| entry["usesNetty"] != false) {
        if let (Some(name), Some(number @ OLDEST..)) = (entry["minecraftVersion"].as_str(), entry["version"].as_i64())
            && name.chars().all(|it| it.is_ascii_digit() || it == '.')
        {
            releases.entry(number).or_default().push(name.into());
        }
    }
    releases
}

fn overlay(before: &Definitions, now: &Definitions) -> String {
    let mut out = format!("// {CREDIT}\n");
    for name in before.types.keys().filter(|name| !now.types.contains_key(*name)) {
        let _ = writeln!(out, "remove type {name}");
    }
    for (_, declaration) in now.types.iter().filter(|(name, it)| before.types.get(*name) != Some(it)) {
        let _ = writeln!(out, "{declaration}");
    }
    for (index, state) in STATES.into_iter().enumerate() {
        let changes = Side::BOTH.map(|side| packet_changes(before, now, index, side)).concat();
        if !changes.is_empty() {
            let _ = write!(out, "\nstate {state}\n{changes}");
        }
    }
    out
}

fn packet_changes(before: &Definitions, now: &Definitions, state: usize, side: Side) -> String {
    let is_here = |key: &protodef::PacketKey| (key.0, key.1) == (state, side);
    let mut out = String::new();
    for key in before.packets.keys().filter(|key| is_here(key) && !now.packets.contains_key(key)) {
        let _ = writeln!(out, "remove {side} packet {}", key.2);
    }
    let mut packets: Vec<_> = now.packets.iter().filter(|it| is_here(it.0)).collect();
    packets.sort_by_key(|(_, (id, _))| id);
    let mut renumbered = Vec::new();
    for (key, (id, body)) in packets {
        match before.packets.get(key) {
            Some((old_id, old_body)) if old_body == body => renumbered.extend((old_id != id).then_some((*id, &*key.2))),
            _ => drop(writeln!(out, "{side} packet {} = {id} {body}", key.2)),
        }
    }
    if !renumbered.is_empty() {
        let _ = writeln!(out, "{side} ids {}", numbered(renumbered));
    }
    out
}
