//! A release's blocks: their properties, shapes, hardness, tools and drops. Before 1.13 they are those of 1.13.2.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::Value as Json;

use super::items::Item;
use super::old_shapes::{self, Boxes};
use super::{Facts, V1_13, V1_13_2, V1_16, V1_17, V1_19, each, members, modern, modern_name_of};
use crate::games::minecraft::releases::ImportError;
use crate::games::minecraft::tables::items::Gear;
use crate::games::minecraft::tables::lists::{Lists, join};
use crate::games::minecraft::tables::{GAP, blocks};

/// minecraft-data lists only one drop of a block.
const MORE_DROPS: &[(&str, &str)] =
    &[("wheat", "wheat"), ("beetroots", "beetroot"), ("gravel", "flint"), ("short_grass", "wheat_seeds")];

struct Property {
    name: String,
    values: Vec<String>,
}

/// A block, as far as its states go.
struct Variants {
    first: u64,
    default: u64,
    properties: Vec<Property>,
}

impl Variants {
    fn of(block: &Json) -> Variants {
        let read = |property: &Json| {
            let values = if property["type"] == "bool" {
                vec!["true".into(), "false".into()]
            } else if property["values"].is_array() {
                let spell = |value: &Json| value.as_str().map_or_else(|| value.to_string(), str::to_lowercase);
                each(&property["values"]).map(spell).collect()
            } else {
                (0..property["num_values"].as_u64().unwrap_or(1).min(256)).map(|value| value.to_string()).collect()
            };
            Property { name: property["name"].as_str().unwrap_or(GAP).into(), values }
        };
        let first = block["minStateId"].as_u64().unwrap_or_default();
        let default = block["defaultState"].as_u64().unwrap_or_default().saturating_sub(first);
        let properties = each(&block["states"]).map(read).filter(|property| !property.values.is_empty()).collect();
        Variants { first, default, properties }
    }

    fn count(&self) -> usize {
        let count = self.properties.iter().fold(1, |count: usize, it| count.saturating_mul(it.values.len()));
        count.min(u16::MAX.into())
    }

    fn values_at(&self, mut offset: usize) -> BTreeMap<&str, &str> {
        let mut values = BTreeMap::new();
        for property in self.properties.iter().rev() {
            values.insert(&*property.name, &*property.values[offset % property.values.len()]);
            offset /= property.values.len();
        }
        values
    }

    /// The state that has these values, such as `axis=y,lit=true`, and otherwise the default's.
    fn state_with(&self, given: &str) -> u64 {
        let mut values = self.values_at(self.default as usize);
        values.extend(given.split(',').filter_map(|pair| pair.split_once('=')));
        let offset = self.properties.iter().fold(0, |offset, property| {
            let place = property.values.iter().position(|value| value == values[&*property.name]);
            offset * property.values.len() + place.unwrap_or(0)
        });
        self.first + offset as u64
    }

    fn spell(&self) -> String {
        let spell = |property: &Property| {
            if property.values == ["true", "false"] {
                property.name.clone()
            } else {
                format!("{}={}", property.name, property.values.join(","))
            }
        };
        self.properties.iter().map(spell).collect::<Vec<_>>().join(";")
    }
}

fn by_name(blocks: &Json, number: i64) -> BTreeMap<&str, &Json> {
    each(blocks).map(|block| (modern_name_of(block, number), block)).collect()
}

impl Facts<'_> {
    pub(super) fn add_blocks(&self, number: i64, items: &[Item], lists: &mut Lists) -> Result<(), ImportError> {
        let states_from = if number < V1_13 { V1_13_2 } else { number };
        let own = self.file(states_from, "blocks")?;
        let collisions = self.file(states_from, "blockCollisionShapes")?;
        let newest = by_name(&self.newest_blocks, i64::MAX);
        // Before 1.19, only the files of 1.17 have the right tools and drops.
        let digging_from = if number < V1_19 { V1_17 } else { number };
        let digging = self.file(digging_from, "blocks")?;
        let digging = by_name(&digging, digging_from);
        let digging_items = self.items(digging_from)?;
        let item_names: BTreeSet<&str> = items.iter().map(|item| &*item.name).collect();

        let mut entries = Vec::new();
        for block in each(&own) {
            let name = modern_name_of(block, number);
            let variants = Variants::of(block);
            let outline = outline(block, &variants, &collisions, number, lists);
            let properties = match variants.spell() {
                none if none.is_empty() => none,
                spelled => lists.intern("properties", &spelled).to_string(),
            };
            let digging = digging.get(name).copied().unwrap_or(&Json::Null);
            entries.push(join(&[
                name,
                &outline.to_string(),
                &hardness(block, newest.get(name).copied().unwrap_or(block)),
                &materials(digging, number),
                &harvest_tier(digging, &digging_items),
                &properties,
                &if variants.default == 0 { String::new() } else { variants.default.to_string() },
                &drops(name, digging, &digging_items, &item_names),
            ]));
        }
        lists.set(blocks::LIST, entries);
        lists.set("legacy_states", if number < V1_13 { self.legacy_states(&own) } else { Vec::new() });
        Ok(())
    }

    fn legacy_states(&self, blocks: &Json) -> Vec<String> {
        let blocks = by_name(blocks, V1_13);
        let state_of = |id: u8, data: u8| {
            let text = self.flattening["blocks"][format!("{id}:{data}")].as_str()?;
            let (name, values) = text.trim_end_matches(']').split_once('[').unwrap_or((text, ""));
            Some(Variants::of(blocks.get(modern(name, V1_13))?).state_with(values))
        };
        let entry = |id: u8| {
            let first = (0..16).find_map(|data| state_of(id, data))?;
            // A data value that means nothing still stands for its block.
            let state = |data| state_of(id, data).or_else(|| state_of(id, data & 7)).unwrap_or(first).to_string();
            Some(shortest_cycle(&(0..16).map(state).collect::<Vec<_>>()).join(","))
        };
        (0..=u8::MAX).map(|id| entry(id).unwrap_or(GAP.into())).collect()
    }
}

/// The shortest start of a list that gives all of it when repeated.
fn shortest_cycle<T: PartialEq>(all: &[T]) -> &[T] {
    let length = (1..all.len()).find(|&length| all[length..] == all[..all.len() - length]);
    &all[..length.unwrap_or(all.len())]
}

/// Enters the block's shapes in the lists, and returns the place of its outline.
fn outline(block: &Json, variants: &Variants, collisions: &Json, number: i64, lists: &mut Lists) -> usize {
    let name = block["name"].as_str().unwrap_or_default();
    let given = &collisions["blocks"][name];
    let mut known = BTreeMap::new();
    let mut shapes = Vec::new();
    for offset in 0..variants.count() {
        // A few lists are of another release, in which the block has more or fewer states.
        let id = given.as_array().map_or(Some(given), |list| list.get(offset * list.len() / variants.count()));
        let id = id.unwrap_or(&Json::Null).to_string();
        let older = (number < V1_13).then(|| old_shapes::of(name, &variants.values_at(offset), number)).flatten();
        shapes.push(match older {
            Some(boxes) => lists.intern("shapes", &spell_shape(&boxes)),
            None => *known.entry(id).or_insert_with_key(|id| {
                let boxes = Boxes::deserialize(&collisions["shapes"][id]).unwrap_or(vec![old_shapes::CUBE]);
                lists.intern("shapes", &spell_shape(&boxes))
            }),
        });
    }
    let spell_run = |run: &[usize]| match run.len() {
        1 => run[0].to_string(),
        count => format!("{}x{count}", run[0]),
    };
    let runs: Vec<String> = shortest_cycle(&shapes).chunk_by(PartialEq::eq).map(spell_run).collect();
    lists.intern("outlines", &runs.join(","))
}

fn spell_shape(boxes: &Boxes) -> String {
    if boxes.is_empty() {
        return GAP.into();
    }
    let spell_box = |corners: &[f64; 6]| corners.map(|number| (number * 16.0).to_string()).join(",");
    boxes.iter().map(spell_box).collect::<Vec<_>>().join(";")
}

fn hardness(block: &Json, newest: &Json) -> String {
    let is_fluid = ["water", "lava", "bubble_column"].iter().any(|fluid| block["name"] == *fluid);
    if is_fluid || newest["diggable"] == false {
        return GAP.into();
    }
    // Older files give 0 where they do not know.
    let stated = [block, newest].into_iter().filter_map(|it| it["hardness"].as_f64()).find(|&hardness| hardness > 0.0);
    stated.map(|hardness| (hardness as f32).to_string()).unwrap_or_default()
}

fn materials(block: &Json, number: i64) -> String {
    let rename = |material| match material {
        // The second only says that a wooden pickaxe will not do.
        "mineable/pickaxe" | "incorrect_for_wooden_tool" => Some("pick"),
        "mineable/axe" => Some("axe"),
        "mineable/shovel" => Some("shovel"),
        "mineable/hoe" if number >= V1_16 => Some("hoe"),
        "plant" | "gourd" => Some("plant"),
        "coweb" => Some("web"),
        "vine_or_glow_lichen" => Some("vine"),
        "sword_instantly_mines" => Some("bamboo"),
        "leaves" | "wool" => Some(material),
        _ => None,
    };
    block["material"].as_str().unwrap_or_default().split(';').filter_map(rename).collect::<Vec<_>>().join(",")
}

fn harvest_tier(block: &Json, items: &[Item]) -> String {
    let tools = members(&block["harvestTools"]).filter_map(|(id, _)| items.get(id.parse::<usize>().ok()?));
    let least = tools.filter_map(|item| Gear::of(&item.name).tool).map(|tool| tool.tier).min();
    least.map(|tier| tier.to_string()).unwrap_or_default()
}

fn drops(name: &str, block: &Json, numbered: &[Item], existing: &BTreeSet<&str>) -> String {
    let listed = each(&block["drops"]).filter_map(|id| Some(&*numbered.get(id.as_u64()? as usize)?.name));
    let more = MORE_DROPS.iter().filter(|(block, _)| *block == name).map(|(_, item)| *item);
    let mut drops = Vec::new();
    for item in listed.chain(more) {
        // Before there was raw metal, an ore gave itself.
        let item = if item.starts_with("raw_") && !existing.contains(item) { name } else { item };
        if !drops.contains(&item) {
            drops.push(item);
        }
    }
    match drops[..] {
        [] => GAP.into(),
        [only] if only == name => String::new(),
        _ => drops.join(","),
    }
}
