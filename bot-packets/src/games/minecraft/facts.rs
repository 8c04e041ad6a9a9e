//! Boils minecraft-data's blocks, items, entities and language files down to [`Tables`].

use std::collections::BTreeSet;
use std::path::Path;

use heck::ToSnakeCase;
use serde_json::Value as Json;

use super::additions::Additions;
use super::releases::{ImportError, read};
use super::tables::{Block, GAP, MARK, Tables};

/// 1.18, the oldest release whose chunks the session reads.
const BLOCKS_FROM: i64 = 757;
/// Before 1.14, what is not alive is numbered apart.
const OBJECTS_BEFORE: i64 = 477;

#[rustfmt::skip]
const HAZARDS: &[&str] = &[
    "lava", "lava_cauldron", "fire", "soul_fire", "campfire", "soul_campfire", "magma_block", "cactus", "sweet_berry_bush",
    "wither_rose", "powder_snow", "cobweb", "pointed_dripstone", "bubble_column", "big_dripleaf", "nether_portal",
    "end_portal", "end_gateway",
];
const WATERS: &[&str] = &["water", "kelp", "kelp_plant", "seagrass", "tall_seagrass"];
const DRINKS: &[&str] = &["potion", "milk_bucket", "ominous_bottle"];
const MENU_KEYS: &[&str] =
    &["container.", "merchant.trades", "entity.minecraft.villager", "entity.minecraft.wandering"];

pub(super) struct Facts<'a> {
    data: &'a Path,
    /// From all versions, since some versions' data do not say.
    hostile: BTreeSet<String>,
}

fn each(list: &Json) -> impl Iterator<Item = &Json> {
    list.as_array().into_iter().flatten()
}

fn name_of(thing: &Json) -> String {
    thing["name"].as_str().unwrap_or(GAP).to_snake_case()
}

fn by_id<'a>(things: impl Iterator<Item = &'a Json>, is_marked: impl Fn(&str) -> bool) -> Vec<String> {
    let mut entries = Vec::new();
    for (id, thing) in things.filter_map(|it| Some((usize::from(u16::try_from(it["id"].as_u64()?).ok()?), it))) {
        entries.resize(entries.len().max(id + 1), GAP.into());
        let name = name_of(thing);
        entries[id] = if is_marked(&name) { format!("{name}{MARK}") } else { name };
    }
    entries
}

impl<'a> Facts<'a> {
    pub fn new(data: &'a Path, versions: impl Iterator<Item = &'a Json>) -> Result<Self, ImportError> {
        let mut facts = Facts { data, hostile: BTreeSet::new() };
        for paths in versions {
            let entities = facts.file(paths, "entities")?;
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
        Ok(facts)
    }

    /// Null if this version has no such file.
    fn file(&self, paths: &Json, kind: &str) -> Result<Json, ImportError> {
        paths[kind].as_str().map_or(Ok(Json::Null), |folder| read(self.data.join(folder).join(format!("{kind}.json"))))
    }

    pub fn tables(&self, number: i64, paths: &Json) -> Result<Tables, ImportError> {
        let additions = Additions::of(number, &self.file(paths, "items")?);
        let file = |kind| self.file(paths, kind).map(|json| additions.apply(kind, json));
        let (entities, foods) = (file("entities")?, each(&file("foods")?).map(name_of).collect::<BTreeSet<_>>());
        let entities = |objects: bool| {
            let is_object = |it: &Json| number < OBJECTS_BEFORE && it["type"] == "object";
            by_id(each(&entities).filter(|it| is_object(it) == objects), |name| self.hostile.contains(name))
        };
        let blocks = match number >= BLOCKS_FROM {
            true => blocks(&file("blocks")?, &file("blockCollisionShapes")?),
            false => Vec::new(),
        };
        let tables = [
            ("blocks", blocks),
            ("entities", entities(false)),
            ("items", by_id(each(&file("items")?), |name| foods.contains(name) || DRINKS.contains(&name))),
            ("menus", menus(&file("language")?)),
            ("objects", entities(true)),
        ];
        Ok(Tables(tables.into_iter().map(|(name, entries)| (name.into(), entries)).collect()))
    }
}

fn menus(language: &Json) -> Vec<String> {
    let is_title = |key: &str| {
        MENU_KEYS.iter().any(|start| key.starts_with(start))
            && key.strip_prefix("container.").is_none_or(|rest| !rest.contains('.'))
    };
    let texts = language.as_object().into_iter().flatten().filter_map(|(key, text)| Some((key, text.as_str()?)));
    let titles = texts.filter(|(key, text)| is_title(key) && !text.contains(['%', '*']));
    titles.map(|(key, text)| format!("{key}={}", text.replace(' ', "_"))).collect::<BTreeSet<_>>().into_iter().collect()
}

fn blocks(blocks: &Json, collisions: &Json) -> Vec<String> {
    let entry = |block: &Json| {
        let (name, [first, last]) = (name_of(block), ["minStateId", "maxStateId"].map(|key| block[key].as_u64()));
        let shapes = &collisions["blocks"][&name];
        let state = |index: u64| match &*name {
            name if HAZARDS.contains(&name) => Block::Hazard,
            name if WATERS.contains(&name) => Block::Water,
            _ => of_shape(&collisions["shapes"][shapes.get(index as usize).unwrap_or(shapes).to_string()]),
        };
        let count = last.unwrap_or_default().saturating_sub(first.unwrap_or_default()).min(u16::MAX.into());
        let states: Vec<Block> = (0..=count).map(state).collect();
        let run = |run: &[Block]| match run.len() {
            1 => run[0].letter().to_string(),
            count => format!("{count}{}", run[0].letter()),
        };
        states.chunk_by(PartialEq::eq).map(run).collect()
    };
    each(blocks).map(entry).collect()
}

/// A shape is a list of boxes, each its least and then its greatest x, y and z.
fn of_shape(shape: &Json) -> Block {
    /// What a player in the middle of a block covers, along either axis.
    const MIDDLE: [f64; 2] = [0.2, 0.8];
    let Ok(boxes) = <Vec<[f64; 6]> as serde::Deserialize>::deserialize(shape) else { return Block::Obstacle };
    let top = boxes.iter().map(|it| it[4]).fold(0.0, f64::max);
    // North, east, south and west of the middle.
    let sides = |it: &[f64; 6]| [it[5] <= MIDDLE[0], it[0] >= MIDDLE[1], it[2] >= MIDDLE[1], it[3] <= MIDDLE[0]];
    if top <= 0.0 {
        Block::Open
    } else if boxes.iter().any(|it| it[4] == top && sides(it) == [false; 4]) {
        Block::Solid((top * 16.0).ceil().min(24.0) as u8)
    } else {
        (0..4).find(|&side| boxes.iter().all(|it| sides(it)[usize::from(side)])).map_or(Block::Obstacle, Block::Panel)
    }
}
