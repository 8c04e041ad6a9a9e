//! A release's items, under their modern names.

use std::collections::BTreeMap;

use serde_json::Value as Json;

use super::{Facts, V1_12, V1_13, V1_13_2, each, members, modern, modern_name_of};
use crate::games::minecraft::releases::ImportError;
use crate::games::minecraft::tables::GAP;
use crate::games::minecraft::tables::lists::join;

const DRINKS: &[&str] = &["potion", "milk_bucket", "ominous_bottle"];
const LEGACY_BED: u16 = 355;
const LEGACY_SPAWN_EGG: u16 = 383;

pub(super) struct Item {
    pub name: String,
    pub number: u16,
    pub damage: u16,
    /// As the list has it.
    pub entry: String,
}

impl Facts<'_> {
    /// In the order of their numbers and damage. From 1.13, each stands at its number.
    pub(super) fn items(&self, number: i64) -> Result<Vec<Item>, ImportError> {
        let foods = self.file(number.max(V1_13_2), "foods")?;
        let points = |food: &Json| food["foodPoints"].as_f64().unwrap_or_default() as u8;
        let mut foods: BTreeMap<_, _> = each(&foods).map(|food| (modern_name_of(food, number), points(food))).collect();
        foods.extend(DRINKS.iter().map(|&drink| (drink, 0)));

        let mut items = Vec::new();
        let file = self.file(number, "items")?;
        let by_number = each(&file).filter_map(|item| Some((u16::try_from(item["id"].as_u64()?).ok()?, item)));
        for (id, item) in by_number.collect::<BTreeMap<_, _>>() {
            let variants = if number < V1_13 {
                self.variants(id, number)
            } else {
                while items.len() < usize::from(id) {
                    items.push(Item { name: GAP.into(), number: items.len() as u16, damage: 0, entry: GAP.into() });
                }
                BTreeMap::from([(0, modern_name_of(item, number))])
            };
            let unless = |key: &str, usual| item[key].as_u64().filter(|&it| it != usual).map(|it| it.to_string());
            let stack_size = unless("stackSize", 64).unwrap_or_default();
            let durability = unless("maxDurability", 0).unwrap_or_default();
            for (damage, name) in variants {
                let food = foods.get(name).map(u8::to_string).unwrap_or_default();
                let wire = match damage {
                    _ if number >= V1_13 => String::new(),
                    0 => id.to_string(),
                    _ => format!("{id}:{damage}"),
                };
                let entry = join(&[name, &stack_size, &durability, &food, &wire]);
                items.push(Item { name: name.into(), number: id, damage, entry });
            }
        }
        Ok(items)
    }

    /// The modern names of an item of before 1.13, by damage.
    fn variants(&self, id: u16, number: i64) -> BTreeMap<u16, &str> {
        match id {
            LEGACY_BED if number < V1_12 => BTreeMap::from([(0, "red_bed")]),
            // Its damage or its NBT says which it is.
            LEGACY_SPAWN_EGG => BTreeMap::from([(0, "spawn_egg")]),
            _ => {
                let prefix = format!("{id}:");
                let mut variants = BTreeMap::new();
                for (key, name) in members(&self.flattening["items"]) {
                    let damage = key.strip_prefix(&prefix).and_then(|damage| damage.parse().ok());
                    variants.extend(damage.zip(name.as_str().map(|name| modern(name, number))));
                }
                variants
            }
        }
    }
}
