//! The tables `etcitem`, `weapon` and `armor`.

use std::cmp::Reverse;
use std::ops::RangeInclusive;
use std::time::Duration;

use rustc_hash::FxHashMap;

use super::skills::Skills;
use super::sql::Row;
use super::{Data, Tables, milliseconds};
use crate::SetupError;
use crate::games::lineage::settings::Class;
use crate::world::Raw;

/// In the order of [`Class`].
const CLASS_COLUMNS: [&str; 7] =
    ["use_royal", "use_knight", "use_elf", "use_mage", "use_darkelf", "use_dragonknight", "use_illusionist"];
/// The tables do not say what a potion does, but those that heal share one delay.
const HEALING_DELAY: i64 = 2;
/// The server's code knows these by number.
const MANA_POTIONS: [i64; 9] = [40042, 40066, 40067, 40735, 41142, 41404, 41412, 41413, 41414];
/// A bow's range is written as -1: whatever is in view. A target this near is well within it.
const BOW_RANGE: u32 = 10;

#[derive(Debug, Default)]
pub(in super::super) struct ItemFacts {
    pub id: i64,
    /// As shops list it.
    pub name: Box<str>,
    /// The table's word, such as `bow`, `helm` or `potion`.
    pub kind: Box<str>,
    pub slot: Option<&'static str>,
    /// A weapon's mean damage to a small monster, or what armour takes off the armour class.
    pub power: Option<f64>,
    /// A weapon's, in tiles.
    pub range: Option<u32>,
    pub heals: Option<&'static str>,
    /// A spell book's skill.
    pub teaches: Option<i64>,
    pub weight: f64,
    pub use_delay: Duration,
    pub(super) identified: Box<str>,
    pub(super) unidentified: Box<str>,
    is_barred_to: [bool; 7],
    levels: Option<RangeInclusive<i64>>,
}

impl ItemFacts {
    pub fn wearable(&self, class: Class, level: i64) -> bool {
        !self.is_barred_to[class as usize] && self.levels.as_ref().is_none_or(|levels| levels.contains(&level))
    }

    /// What scripts see of it.
    pub fn raw(&self, class: Class, level: i64) -> Raw {
        let fields = [
            ("slot", self.slot.map(Into::into)),
            ("power", self.power.map(Into::into)),
            ("wearable", self.slot.map(|_| self.wearable(class, level).into())),
            ("range", self.range.map(Into::into)),
            ("heals", self.heals.map(Into::into)),
            ("teaches", self.teaches.map(|_| true.into())),
            ("weight", Some(self.weight.into())),
        ];
        fields.into_iter().filter_map(|(field, value)| Some((field, value?))).collect()
    }

    /// Finds the item's own name in one that the server sent. Returns what stands before it, it, and what follows.
    pub fn split<'a>(&self, sent: &'a str) -> Option<[&'a str; 3]> {
        let names = [&self.identified, &self.unidentified, &self.name].into_iter().filter(|name| !name.is_empty());
        let places = names.flat_map(|name| sent.match_indices(&**name));
        let splits = places.map(|(start, name)| [&sent[..start], name, &sent[start + name.len()..]]);
        let is_whole = |[before, _, after]: &[&str; 3]| {
            (before.is_empty() || before.ends_with(' ')) && (after.is_empty() || after.starts_with([' ', '[']))
        };
        splits.filter(is_whole).max_by_key(|[_, name, _]| name.len())
    }
}

#[derive(Debug, Default)]
pub(super) struct Items {
    pub all: Vec<ItemFacts>,
    // These hold indices into `all`.
    by_icon: FxHashMap<i64, Vec<usize>>,
    by_ground_gfx: FxHashMap<i64, Vec<usize>>,
}

impl Items {
    pub fn read(tables: Tables, skills: &Skills) -> Result<Items, SetupError> {
        let mut items = Items::default();
        tables.read("etcitem", |row| items.add(row, supply(row, skills)?))?;
        tables.read("weapon", |row| items.add(row, weapon(row)?))?;
        tables.read("armor", |row| items.add(row, armour(row)?))?;
        Ok(items)
    }

    fn add(&mut self, row: Row, facts: ItemFacts) -> Result<(), String> {
        let index = self.all.len();
        self.by_icon.entry(row.number("invgfx")?).or_default().push(index);
        self.by_ground_gfx.entry(row.number("grdgfx")?).or_default().push(index);
        self.all.push(facts);
        Ok(())
    }

    /// Of items that look alike and have one name, the plainest comes first in the tables.
    fn named(&self, sent: &str, alike: &[usize]) -> Option<&ItemFacts> {
        let matches = alike.iter().map(|&index| &self.all[index]).filter_map(|it| Some((it, it.split(sent)?[1])));
        let best = matches.min_by_key(|&(it, name)| (Reverse(name.len()), name != &*it.identified, it.id));
        best.map(|(facts, _)| facts)
    }
}

impl Data {
    /// An item in a bag, a shop or a warehouse.
    pub fn item(&self, sent_name: &str, icon: i64) -> Option<&ItemFacts> {
        self.items.named(sent_name, self.items.by_icon.get(&icon)?)
    }

    pub fn ground_item(&self, sent_name: &str, gfx: i64) -> Option<&ItemFacts> {
        self.items.named(sent_name, self.items.by_ground_gfx.get(&gfx)?)
    }
}

fn any_item(row: Row) -> Result<ItemFacts, String> {
    let highest_level = Some(row.number("max_lvl")?).filter(|&level| level > 0).unwrap_or(i64::MAX);
    Ok(ItemFacts {
        id: row.key("item_id")?,
        name: row.text("name").into(),
        kind: row.text("type").into(),
        weight: row.number("weight")? as f64 / 1000.0,
        identified: row.text("identified_name_id").into(),
        unidentified: row.text("unidentified_name_id").into(),
        is_barred_to: CLASS_COLUMNS.map(|column| row.text(column) == "0"),
        levels: Some(row.number("min_lvl")?..=highest_level),
        ..ItemFacts::default()
    })
}

fn supply(row: Row, skills: &Skills) -> Result<ItemFacts, String> {
    let item = any_item(row)?;
    let kind = row.text("item_type");
    let heals = if kind == "potion" && row.number("delay_id")? == HEALING_DELAY {
        Some("health")
    } else {
        MANA_POTIONS.contains(&item.id).then_some("mana")
    };
    // The server too finds a book's skill by the name in its brackets.
    let skill = item.name.split_once('(').and_then(|(_, rest)| rest.strip_suffix(')'));
    Ok(ItemFacts {
        kind: kind.into(),
        heals,
        teaches: skill.filter(|_| kind == "spellbook").and_then(|name| skills.id_of(name)),
        use_delay: milliseconds(row.number("delay_time")?),
        ..item
    })
}

fn weapon(row: Row) -> Result<ItemFacts, String> {
    Ok(ItemFacts {
        slot: Some("weapon"),
        power: Some((row.number("dmg_small")? + 1) as f64 / 2.0 + row.number("dmgmodifier")? as f64),
        range: Some(row.number("range")?.try_into().unwrap_or(BOW_RANGE).max(1)),
        ..any_item(row)?
    })
}

fn armour(row: Row) -> Result<ItemFacts, String> {
    let slot = match row.text("type") {
        "helm" => Some("helmet"),
        "armor" => Some("armour"),
        "T" => Some("shirt"),
        "cloak" => Some("cloak"),
        "glove" => Some("gloves"),
        "boots" => Some("boots"),
        "shield" | "guarder" => Some("shield"),
        "amulet" => Some("amulet"),
        "ring" | "ring2" => Some("ring"),
        "belt" => Some("belt"),
        "earring" => Some("earring"),
        _ => None,
    };
    Ok(ItemFacts { slot, power: Some(-row.number("ac")? as f64), ..any_item(row)? })
}
