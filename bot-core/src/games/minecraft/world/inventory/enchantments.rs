//! A stack's enchantments, in the three forms that they have had.

use bot_packets::games::minecraft::tables::Tables;
use serde_json::Value as Json;

use super::Stack;

fn entries(list: &Json) -> impl Iterator<Item = &Json> {
    list.as_array().into_iter().flatten()
}

impl Stack {
    /// The level of an enchantment, or 0. From 1.21 a server may number them in its own way, so this is a guess.
    pub fn enchantment(&self, name: &str, tables: &Tables) -> u8 {
        let is_it = |id: &Json| match id.as_str() {
            Some(id) => id.strip_prefix("minecraft:").unwrap_or(id) == name,
            None => id.as_i64().and_then(|id| tables.name("enchantments", id)).is_some_and(|found| found.0 == name),
        };
        let data = self.data();
        let in_tags = ["ench", "Enchantments"]
            .into_iter()
            .flat_map(|tag| entries(&data.nbt["value"][tag]["value"]["value"]))
            .find(|entry| is_it(&entry["id"]["value"]))
            .map(|entry| &entry["lvl"]["value"]);
        let in_components = entries(&data.components)
            .filter(|component| component["type"] == "enchantments")
            .flat_map(|component| entries(&component["data"]["enchantments"]))
            .find(|entry| is_it(&entry["id"]))
            .map(|entry| &entry["level"]);
        in_tags.or(in_components).and_then(Json::as_i64).map_or(0, |level| level.clamp(0, 255) as u8)
    }
}
