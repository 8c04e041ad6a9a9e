//! Makes the blocks, items and entities of a release that minecraft-data lacks from those of the release before.
//!
//! For each such release, `additions.json` names what is `new`, each `like` something older but `with` some other
//! values, and the runs of names that take a new place in the `order`. That changes nothing in data that have them.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value as Json};

const ADDITIONS: &str = include_str!("additions.json");

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Release {
    number: i64,
    blocks: Registry,
    items: Registry,
    entities: Registry,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Registry {
    new: Vec<Copies>,
    order: Vec<Run>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Copies {
    like: String,
    names: Vec<String>,
    #[serde(default)]
    with: Map<String, Json>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Run {
    after: String,
    names: Vec<String>,
}

fn all() -> Vec<Release> {
    serde_json::from_str(ADDITIONS).expect("the built-in additions are valid")
}

/// The protocol numbers of the releases that can be made from the one before, oldest first.
pub(super) fn releases() -> impl Iterator<Item = i64> {
    all().into_iter().map(|release| release.number)
}

/// Whether that is one of the [`releases`].
pub(super) fn has_release(number: i64) -> bool {
    releases().any(|release| release == number)
}

/// The changes to the files of one release.
pub(super) struct Additions {
    release: Option<Release>,
    /// From an item's id in the files to its id in the release.
    item_ids: BTreeMap<u64, u64>,
    /// The release's id of each item.
    items_by_name: BTreeMap<String, u64>,
}

impl Additions {
    /// `items` is the `items.json` that the release's other files go with.
    pub fn of(number: i64, items: &Json) -> Additions {
        let release = all().into_iter().find(|release| release.number == number);
        let mut additions = Additions { release, item_ids: BTreeMap::new(), items_by_name: BTreeMap::new() };
        if additions.release.is_none() {
            return additions;
        }
        additions.items_by_name = ids_by_name(&additions.apply("items", items.clone()));
        for (name, old_id) in ids_by_name(items) {
            additions.item_ids.insert(old_id, additions.items_by_name.get(&name).copied().unwrap_or(old_id));
        }
        additions
    }

    /// The release's version of a file such as `blocks`.
    pub fn apply(&self, kind: &str, mut file: Json) -> Json {
        let Some(release) = &self.release else { return file };
        match (kind, &mut file) {
            ("items", Json::Array(items)) => release.items.apply(items),
            ("entities", Json::Array(entities)) => release.entities.apply(entities),
            ("blocks", Json::Array(blocks)) => self.change_blocks(&release.blocks, blocks),
            ("blockCollisionShapes", file) => copy_shapes(&release.blocks, file),
            ("foods" | "materials" | "recipes", file) => self.renumber_items(file),
            _ => {}
        }
        file
    }

    fn change_blocks(&self, registry: &Registry, blocks: &mut Vec<Json>) {
        let old_names = blocks.iter().map(|block| name_of(block).to_owned()).collect::<Vec<_>>();
        registry.apply(blocks);
        let mut next_state = 0;
        for block in blocks.iter_mut().filter(|block| block.is_object()) {
            for key in ["harvestTools", "drops"] {
                if let Some(items) = block.get_mut(key) {
                    self.renumber_items(items);
                }
            }
            let name = name_of(block);
            if !old_names.iter().any(|old| old == name) {
                block["drops"] = self.items_by_name.get(name).copied().into_iter().collect();
            }
            let properties = block["states"].as_array().into_iter().flatten();
            let count = properties.filter_map(|property| property["num_values"].as_u64()).fold(1, u64::saturating_mul);
            let [first, default] = ["minStateId", "defaultState"].map(|key| block[key].as_u64().unwrap_or_default());
            block["defaultState"] = default.saturating_sub(first).saturating_add(next_state).into();
            block["minStateId"] = next_state.into();
            next_state = next_state.saturating_add(count);
            block["maxStateId"] = next_state.saturating_sub(1).into();
        }
    }

    /// In these files an item's id is a key, an `id`, or a member of a list.
    fn renumber_items(&self, json: &mut Json) {
        match json {
            Json::Number(id) => {
                if let Some(&new_id) = id.as_u64().and_then(|id| self.item_ids.get(&id)) {
                    *id = new_id.into();
                }
            }
            Json::Array(members) => {
                for member in members {
                    self.renumber_items(member);
                }
            }
            Json::Object(members) => {
                for (key, mut value) in std::mem::take(members) {
                    if key == "id" || !value.is_number() {
                        self.renumber_items(&mut value);
                    }
                    let new_key = key.parse().ok().and_then(|id| self.item_ids.get(&id));
                    members.insert(new_key.map_or(key, u64::to_string), value);
                }
            }
            _ => {}
        }
    }
}

fn name_of(entry: &Json) -> &str {
    entry["name"].as_str().unwrap_or_default()
}

fn ids_by_name(items: &Json) -> BTreeMap<String, u64> {
    let items = items.as_array().into_iter().flatten();
    items.filter_map(|item| Some((name_of(item).to_owned(), item["id"].as_u64()?))).collect()
}

fn copy_shapes(blocks: &Registry, file: &mut Json) {
    let Some(shapes) = file.get_mut("blocks").and_then(Json::as_object_mut) else { return };
    for copies in &blocks.new {
        let Some(model) = shapes.get(&copies.like).cloned() else { continue };
        for name in &copies.names {
            shapes.entry(name).or_insert_with(|| model.clone());
        }
    }
}

impl Registry {
    /// `entries` are in the order of their ids, from zero.
    fn apply(&self, entries: &mut Vec<Json>) {
        let position = |entries: &[Json], name: &str| entries.iter().position(|entry| name_of(entry) == name);
        for copies in &self.new {
            let Some(model) = position(entries, &copies.like) else { continue };
            for name in &copies.names {
                if position(entries, name).is_none() {
                    let mut entry = entries[model].as_object().cloned().unwrap_or_default();
                    entry.insert("name".into(), name.as_str().into());
                    entry.extend(copies.with.clone());
                    entries.push(entry.into());
                }
            }
        }
        for run in &self.order {
            let mut previous = &run.after;
            for name in &run.names {
                let Some(index) = position(entries, name) else { continue };
                let entry = entries.remove(index);
                let place = position(entries, previous).map_or(index, |previous| previous + 1);
                entries.insert(place, entry);
                previous = name;
            }
        }
        for (id, entry) in entries.iter_mut().enumerate() {
            for key in ["id", "internalId"] {
                if let Some(number) = entry.get_mut(key) {
                    *number = id.into();
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn new_items_move_later_ones_wherever_they_are_named() {
        let items = json!([
            {"id": 0, "name": "tuff"},
            {"id": 1, "name": "chiseled_tuff_bricks"},
            {"id": 2, "name": "apple"},
        ]);
        let additions = Additions::of(776, &items);
        let added = additions.apply("items", items);
        let apple = ids_by_name(&added)["apple"];
        assert_eq!((name_of(&added[2]), apple), ("sulfur", 29));
        let foods = additions.apply("foods", json!([{"id": 2, "foodPoints": 2}]));
        assert_eq!(foods, json!([{"id": apple, "foodPoints": 2}]));
        assert_eq!(additions.apply("materials", json!({"axe": {"2": 2}})), json!({"axe": {"29": 2}}));
        assert_eq!(Additions::of(776, &added).apply("items", added.clone()), added);
    }
}
