//! What a bot knows of its surroundings, in one shape for every game. It exists only for bots that ask for it.

use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use crate::Position;

/// The game's own fields, by the names they have in its packets. Scripts see them as `raw`.
pub type Raw = Vec<(&'static str, serde_json::Value)>;

/// What sort of thing an entity is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// Another player's character.
    Player,
    /// A creature to fight.
    Monster,
    /// A character to talk to or trade with.
    Npc,
    /// Lying on the ground.
    Item,
    /// Anything else, such as a door or an arrow.
    #[default]
    Other,
}

impl Kind {
    /// Each with its name in scripts.
    pub const ALL: [(&'static str, Kind); 5] = [
        ("player", Kind::Player),
        ("monster", Kind::Monster),
        ("npc", Kind::Npc),
        ("item", Kind::Item),
        ("other", Kind::Other),
    ];
}

pub(crate) fn as_map<S: serde::Serializer>(raw: &Raw, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(raw.iter().map(|(key, value)| (key, value)))
}

/// Something in view, other than the bot.
#[derive(Debug, Clone, PartialEq, Default, serde::Serialize)]
pub struct Entity {
    /// The server's number for it, which actions take.
    pub id: i64,
    /// What sort of thing it is.
    pub kind: Kind,
    /// Plain text.
    pub name: String,
    /// Where it was last seen.
    #[serde(flatten)]
    pub position: Position,
    /// From 0 to 1, where the game tells.
    pub health: Option<f64>,
    /// Its body may stay in view for a while.
    pub dead: bool,
    /// What else the game tells of it.
    #[serde(serialize_with = "as_map")]
    pub raw: Raw,
}

/// Something carried, on sale, or in a window.
#[derive(Debug, Clone, PartialEq, Default, serde::Serialize)]
pub struct Item {
    /// What the game's actions know it by. In a window, its slot.
    pub id: i64,
    /// Plain text.
    pub name: String,
    /// How many are in the stack.
    pub count: i64,
    /// In a shop, what it costs.
    pub price: Option<i64>,
    /// What else the game tells of it.
    #[serde(serialize_with = "as_map")]
    pub raw: Raw,
}

impl Item {
    /// What buying it this many times costs, if it has a price.
    pub fn cost_of(&self, count: i64) -> Option<i64> {
        self.price.map(|price| price.saturating_mul(count))
    }
}

/// The bot's own character. What a game does not have, or has not told yet, is `None`.
#[derive(Debug, Clone, PartialEq, Default, serde::Serialize)]
pub struct Status {
    /// The number by which the server speaks of it among the entities.
    pub id: Option<i64>,
    /// It may differ from the account's.
    pub name: Option<String>,
    /// In the game's own points, unlike an [`Entity`]'s.
    pub health: Option<f64>,
    /// Its health when unhurt.
    pub max_health: Option<f64>,
    /// In the game's own points.
    pub mana: Option<f64>,
    /// Its mana when full.
    pub max_mana: Option<f64>,
    /// As the game shows it.
    pub level: Option<i64>,
    /// The money that it carries, whatever the game calls that.
    pub gold: Option<i64>,
    /// The share of what it can carry that it does carry, from 0 to 1.
    pub weight: Option<f64>,
    /// In the game's own points. Some games count from 0 again at each level.
    pub experience: Option<i64>,
    /// What is acting on it for a time, such as `haste` or `poison`.
    pub effects: Vec<String>,
    /// True until it has respawned.
    pub dead: bool,
    /// In a game whose fights have a start and an end, it is in one. Scripts also count being attacked.
    #[serde(skip)]
    pub in_fight: bool,
    /// Of the map or dimension that it is in.
    pub map_name: Option<String>,
    /// What else the game tells of it.
    #[serde(serialize_with = "as_map")]
    pub raw: Raw,
}

/// What an NPC has said or offers, or an open container.
#[derive(Debug, Clone, PartialEq, Default, serde::Serialize)]
pub struct Window {
    /// Plain text, and empty if it has none.
    pub title: String,
    /// What the NPC says, as plain text.
    pub text: String,
    /// What `talk` can answer.
    pub choices: Vec<String>,
    /// The goods on sale, or the container's contents.
    pub items: Vec<Item>,
}

/// Sessions change `entities` through [`Link`](crate::Link), so that events follow, and the rest directly.
#[derive(Debug, Default)]
pub struct World {
    /// The bot's own character.
    pub status: Status,
    /// What it carries.
    pub inventory: Vec<Item>,
    /// The dialogue, shop or container that is open.
    pub window: Option<Window>,
    pub(crate) entities: FxHashMap<i64, Entity>,
    /// When each of the entities that have attacked the bot last did.
    pub(crate) attackers: FxHashMap<i64, Instant>,
    pub(crate) unweighed: usize,
}

/// How long after its last blow an entity still counts as attacking. The slowest monsters strike every few seconds.
const ATTACK_LASTS: Duration = Duration::from_secs(6);

/// Roughly the bytes of memory that it takes.
pub(crate) fn weight_of(value: &serde_json::Value) -> usize {
    size_of_val(value)
        + match value {
            serde_json::Value::String(text) => text.len(),
            serde_json::Value::Array(items) => items.iter().map(weight_of).sum(),
            serde_json::Value::Object(members) => members.iter().map(|it| it.0.len() + weight_of(it.1)).sum(),
            _ => 0,
        }
}

impl World {
    /// `None` if it is not in view.
    pub fn entity(&self, id: i64) -> Option<&Entity> {
        self.entities.get(&id)
    }

    /// For changes that are no event, such as a new name or a death.
    pub fn entity_mut(&mut self, id: i64) -> Option<&mut Entity> {
        self.entities.get_mut(&id)
    }

    /// All that are in view, in no special order.
    pub fn entities(&self) -> impl Iterator<Item = &Entity> {
        self.entities.values()
    }

    /// The living entities that have struck at the bot in the moments before `now`, whether they hit or missed.
    pub fn attackers(&self, now: Instant) -> impl Iterator<Item = &Entity> {
        let recent = self.attackers.iter().filter(move |(_, time)| now.duration_since(**time) <= ATTACK_LASTS);
        recent.filter_map(|(id, _)| self.entity(*id)).filter(|entity| !entity.dead)
    }

    /// Roughly the bytes of what piles up from one packet to the next.
    pub(crate) fn weight(&self) -> usize {
        let items = self.inventory.iter().chain(self.window.iter().flat_map(|window| &window.items));
        let things = self.entities().map(|it| (&it.name, &it.raw)).chain(items.map(|it| (&it.name, &it.raw)));
        things.map(|(name, raw)| name.len() + raw.iter().map(|it| weight_of(&it.1)).sum::<usize>()).sum()
    }
}

/// Whether `name` is what a script means by `wanted`: it holds it, whatever the case.
pub fn is_named(name: &str, wanted: &str) -> bool {
    name.to_lowercase().contains(&wanted.to_lowercase())
}

/// The item of that very name, or else the first whose name holds it.
pub fn find_item<'a>(items: &'a [Item], wanted: &str) -> Option<&'a Item> {
    items
        .iter()
        .find(|item| item.name.eq_ignore_ascii_case(wanted))
        .or_else(|| items.iter().find(|item| is_named(&item.name, wanted)))
}
