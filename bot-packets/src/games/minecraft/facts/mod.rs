//! Boils minecraft-data's blocks, items, recipes, entities and language files down to the lists of a `tables.txt`.
//!
//! Its files for older releases have gaps and slips, so some facts are taken from the nearest release that has them
//! right.

mod blocks;
mod items;
mod old_shapes;
mod recipes;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use heck::ToSnakeCase;
use serde_json::Value as Json;

use super::additions::{self, Additions};
use super::releases::{ImportError, read};
use super::tables::lists::{Lists, join};
use super::tables::{GAP, MARK, names};

// Protocol numbers.
const V1_9: i64 = 107;
const V1_10: i64 = 210;
const V1_11: i64 = 315;
const V1_12: i64 = 335;
/// The flattening: each variant of a block or item got its own name.
const V1_13: i64 = 393;
const V1_13_1: i64 = 401;
const V1_13_2: i64 = 404;
/// Before it, what is not alive is numbered apart.
const V1_14: i64 = 477;
const V1_16: i64 = 735;
const V1_17: i64 = 755;
const V1_19: i64 = 759;
const V1_20_3: i64 = 765;
/// From it, attributes go by number.
const V1_20_5: i64 = 766;

const MENU_KEYS: &[&str] =
    &["container.", "merchant.trades", "entity.minecraft.villager", "entity.minecraft.wandering"];
/// minecraft-data gives this release the attributes of 1.17.
#[rustfmt::skip]
const ATTRIBUTES_OF_1_20_5: &[&str] = &[
    "armor", "armor_toughness", "attack_damage", "attack_knockback", "attack_speed", "block_break_speed",
    "block_interaction_range", "entity_interaction_range", "fall_damage_multiplier", "flying_speed", "follow_range",
    "gravity", "jump_strength", "knockback_resistance", "luck", "max_absorption", "max_health", "movement_speed",
    "safe_fall_distance", "scale", "spawn_reinforcements", "step_height",
];

pub(super) struct Facts<'a> {
    data: &'a Path,
    /// Where each release's files are, by protocol number.
    releases: &'a BTreeMap<i64, &'a Json>,
    /// From all versions, since some versions' data do not say.
    hostile: BTreeSet<String>,
    /// The modern name for each `id:data` of before 1.13, under `blocks` and `items`.
    flattening: Json,
    /// The blocks of the newest release.
    newest_blocks: Json,
}

fn each(list: &Json) -> impl Iterator<Item = &Json> {
    list.as_array().into_iter().flatten()
}

fn members(object: &Json) -> impl Iterator<Item = (&String, &Json)> {
    object.as_object().into_iter().flatten()
}

fn name_of(thing: &Json) -> String {
    thing["name"].as_str().unwrap_or(GAP).to_snake_case()
}

/// What the newest release calls a block or item that has this name in the release `number`, or in 1.13 if that is older.
fn modern(name: &str, number: i64) -> &str {
    match names::newest(name) {
        // 1.14 gave this name to a new slab.
        "stone_slab" if number < V1_14 => "smooth_stone_slab",
        name => name,
    }
}

fn modern_name_of(thing: &Json, number: i64) -> &str {
    modern(thing["name"].as_str().unwrap_or(GAP), number)
}

/// A list in which each thing stands at its id.
fn by_id<'a>(things: impl Iterator<Item = &'a Json>, entry: impl Fn(&Json) -> String) -> Vec<String> {
    let mut entries = Vec::new();
    for thing in things {
        let Some(id) = thing["id"].as_u64().and_then(|id| u16::try_from(id).ok()).map(usize::from) else { continue };
        entries.resize(entries.len().max(id + 1), GAP.into());
        entries[id] = entry(thing);
    }
    entries
}

impl<'a> Facts<'a> {
    pub fn new(data: &'a Path, releases: &'a BTreeMap<i64, &'a Json>) -> Result<Self, ImportError> {
        let mut facts =
            Facts { data, releases, hostile: BTreeSet::new(), flattening: Json::Null, newest_blocks: Json::Null };
        for &number in releases.keys() {
            let entities = facts.file(number, "entities")?;
            let is_hostile = |it: &&Json| match it["type"].as_str() {
                Some("mob") => it["category"] == "Hostile mobs",
                kind => kind == Some("hostile") || it["name"] == "hoglin",
            };
            let hostile: Vec<_> = each(&entities).filter(is_hostile).map(name_of).collect();
            // The data of 1.14 call everything hostile.
            if !hostile.contains(&"cow".into()) {
                facts.hostile.extend(hostile);
            }
        }
        let flattening = data.join("pc/common/legacy.json");
        if flattening.exists() {
            facts.flattening = read(flattening)?;
        }
        // Snapshots have numbers far above those of releases.
        let newest = releases.range(..1 << 30).next_back().map_or(0, |(&number, _)| number);
        facts.newest_blocks = facts.file(newest, "blocks")?;
        Ok(facts)
    }

    /// Null if there is no such release, or it has no such file.
    fn file(&self, number: i64, kind: &str) -> Result<Json, ImportError> {
        // minecraft-data gives 1.13.1 the files of 1.13, though it was the release that added the dead corals.
        let number = if number == V1_13_1 { V1_13_2 } else { number };
        let read_kind = |kind: &str| match self.releases.get(&number).and_then(|paths| paths[kind].as_str()) {
            Some(folder) => read(self.data.join(folder).join(format!("{kind}.json"))),
            None => Ok(Json::Null),
        };
        if additions::has_release(number) {
            return Ok(Additions::of(number, &read_kind("items")?).apply(kind, read_kind(kind)?));
        }
        read_kind(kind)
    }

    /// The lists of a release, given those of the one before.
    pub fn lists(&self, number: i64, older: &Lists) -> Result<Lists, ImportError> {
        let mut lists = older.clone();
        let items = self.items(number)?;
        self.add_blocks(number, &items, &mut lists)?;
        lists.set("recipes", self.recipes(number, &items)?);
        lists.set(super::tables::items::LIST, items.into_iter().map(|item| item.entry).collect());
        self.add_entities(number, &mut lists)?;
        lists.set("menus", menus(&self.file(number, "language")?));
        lists.set("enchantments", by_id(each(&self.file(number, "enchantments")?), name_of));
        let effect = |effect: &Json| name_of(effect).replace("bad_luck", "unluck");
        lists.set("effects", by_id(each(&self.file(number, "effects")?), effect));
        lists.set("attributes", self.attributes(number)?);
        Ok(lists)
    }

    fn add_entities(&self, number: i64, lists: &mut Lists) -> Result<(), ImportError> {
        let entities = self.file(number, "entities")?;
        let is_object = |entity: &&Json| number < V1_14 && entity["type"] == "object";
        let marked = |entity: &Json| {
            let name = name_of(entity);
            if self.hostile.contains(&name) { format!("{name}{MARK}") } else { name }
        };
        lists.set("entities", by_id(each(&entities).filter(|entity| !is_object(entity)), marked));
        lists.set("objects", by_id(each(&entities).filter(is_object), marked));

        let mut sizes = BTreeMap::from([("player".to_owned(), [0.6, 1.8])]);
        for entity in each(&entities) {
            if let (Some(width), Some(height)) = (entity["width"].as_f64(), entity["height"].as_f64()) {
                sizes.insert(name_of(entity), [width as f32, height as f32]);
            }
        }
        let entry =
            |(name, [width, height]): (String, [f32; 2])| join(&[&name, &width.to_string(), &height.to_string()]);
        lists.set("sizes", sizes.into_iter().map(entry).collect());
        Ok(())
    }

    fn attributes(&self, number: i64) -> Result<Vec<String>, ImportError> {
        let name = |attribute: &Json| Some(attribute["resource"].as_str()?.rsplit([':', '.']).next()?.to_owned());
        Ok(match number {
            ..V1_20_5 => Vec::new(),
            V1_20_5 => ATTRIBUTES_OF_1_20_5.iter().map(|&name| name.into()).collect(),
            // Its file is that of the release before, and only its packet's labels know the new order.
            _ if additions::has_release(number) => Vec::new(),
            _ => each(&self.file(number, "attributes")?).filter_map(name).collect(),
        })
    }
}

fn menus(language: &Json) -> Vec<String> {
    let is_title = |key: &str| {
        MENU_KEYS.iter().any(|start| key.starts_with(start))
            && key.strip_prefix("container.").is_none_or(|rest| !rest.contains('.'))
    };
    let texts = members(language).filter_map(|(key, text)| Some((key, text.as_str()?)));
    let titles = texts.filter(|(key, text)| is_title(key) && !text.contains(['%', '*']));
    titles.map(|(key, text)| format!("{key}={}", text.replace(' ', "_"))).collect::<BTreeSet<_>>().into_iter().collect()
}
