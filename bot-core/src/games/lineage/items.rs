//! What scripts see of an item, wherever it is: the server's name and icon for it, filled out from its tables.

use serde_json::Value as Json;

use super::Settings;
use super::data::ItemFacts;
use super::settings::Class;
use crate::games::fields::{raw_field, set_field};
use crate::world::{Item, Raw};

/// Adena, the money, which is an item like any other.
pub(super) const GOLD: &str = "$4";
/// What ends the name of a wielded weapon, and of worn armour.
const WORN_MARKS: [&str; 2] = [" ($9)", " ($117)"];
const CURSED: i64 = 2;
/// The fields that come from packets. The others are worked out from these.
const STATED: [&str; 5] = ["name", "icon", "use_type", "bless", "durability"];

/// Describes items for one character, whose class and level decide what it can wear.
#[derive(Clone, Copy)]
pub(super) struct Appraiser<'a> {
    pub settings: &'a Settings,
    pub class: Class,
    pub level: i64,
}

impl Appraiser<'_> {
    pub fn item(self, id: i64, count: i64, raw: Raw) -> Item {
        let mut item = Item { id, count, raw, ..Item::default() };
        self.describe(&mut item);
        item
    }

    /// Works out its name and the rest of `raw` again.
    pub fn describe(self, item: &mut Item) {
        item.raw.retain(|(field, _)| STATED.contains(field));
        let facts = facts(item, self.settings);
        let sent = raw_field(&item.raw, "name").as_str().unwrap_or_default().to_owned();
        let unworn = WORN_MARKS.iter().find_map(|mark| sent.strip_suffix(mark));
        let own_name = without_count(unworn.unwrap_or(&sent), item.count);
        item.name = self.settings.names.resolve_item(own_name, facts);
        match facts {
            Some(facts) => item.raw.extend(facts.raw(self.class, self.level)),
            None => item.raw.extend(slot_by_use(item).map(|slot| ("slot", slot.into()))),
        }
        if let Some(power) = raw_field(&item.raw, "power").as_f64() {
            set_field(&mut item.raw, "power", power + enchantment(own_name));
        }
        if unworn.is_some() {
            let slot = Json::from(slot(item).unwrap_or("other"));
            item.raw.push(("equipped", slot));
        }
        let is_cursed = raw_field(&item.raw, "bless") == CURSED;
        let marks = [("money", own_name == GOLD), ("cursed", is_cursed)];
        item.raw.extend(marks.into_iter().filter(|mark| mark.1).map(|(field, _)| (field, true.into())));
    }
}

pub(super) fn facts<'a>(item: &Item, settings: &'a Settings) -> Option<&'a ItemFacts> {
    settings.data.item(raw_field(&item.raw, "name").as_str()?, raw_field(&item.raw, "icon").as_i64()?)
}

pub(super) fn is_worn(item: &Item) -> bool {
    !raw_field(&item.raw, "equipped").is_null()
}

pub(super) fn slot(item: &Item) -> Option<&str> {
    raw_field(&item.raw, "slot").as_str()
}

/// The server ends a stack's name with its count.
pub(super) fn without_count(name: &str, count: i64) -> &str {
    name.strip_suffix(&format!(" ({count})")).filter(|_| count > 1).unwrap_or(name)
}

/// Identified gear has it before its name, as in `+3 $35`.
fn enchantment(name: &str) -> f64 {
    let mut signed = name.split(' ').filter(|word| word.starts_with(['+', '-']));
    signed.find_map(|word| word.parse::<i8>().ok()).map_or(0.0, f64::from)
}

fn slot_by_use(item: &Item) -> Option<&'static str> {
    Some(match raw_field(&item.raw, "use_type").as_i64()? {
        1 => "weapon",
        2 => "armour",
        18 => "shirt",
        19 => "cloak",
        20 => "gloves",
        21 => "boots",
        22 => "helmet",
        23 => "ring",
        24 => "amulet",
        25 => "shield",
        37 => "belt",
        40 => "earring",
        _ => return None,
    })
}

/// From 0 to 1, by the details of an identified weapon. Those are tagged values: its damage, material and weight under
/// 1, and where they are not zero, its enchantment under 2 and its dents under 3.
pub(super) fn durability(details: &[u8]) -> Option<f64> {
    /// A weapon takes this many dents, and one more for each enchantment.
    const MOST_DENTS: f64 = 5.0;
    let [1, _, _, _, _, _, _, _, rest @ ..] = details else { return None };
    let (enchantment, dents) = match *rest {
        [] => return None,
        [2, enchantment, 3, dents, ..] => (enchantment as i8, dents),
        [3, dents, ..] => (0, dents),
        _ => (0, 0),
    };
    Some((1.0 - f64::from(dents) / (MOST_DENTS + f64::from(enchantment)).max(1.0)).max(0.0))
}
