//! Keeps the world of a bot that asks for it: what is in view, and what happens to it.

use std::time::{Duration, Instant};

use super::company::Company;
use super::dialogue::Dialogue;
use super::inventory::{BAG, Inventory};
use super::monsters::{self, HARVESTABLE};
use super::packets::{
    Damage, GroundGold, GroundItem, Hero, Monster, Npc, NpcGoods, Object, ObjectHarvested, ObjectHealth, ObjectMoved,
    ObjectRenamed, ObjectRevived, ObjectShot, ObjectStruck, ObjectSwung, Player, Struck,
};
use super::quests::Quests;
use super::skills::Skills;
use super::vitals::Vitals;
use crate::games::fields::{kept, set_field};
use crate::kit::route::{direction_to, steps_between};
use crate::world::{Entity, Item, Kind, Raw};
use crate::{Link, Position, Tile};

/// The key of `raw` that tells which way a player faces.
pub(super) const FACING: &str = "Direction";
/// A wound is followed at once by the new health, if the bot may see that at all.
const HEALTH_FOLLOWS_WITHIN: Duration = Duration::from_millis(20);

#[derive(Clone, Copy)]
struct Blow {
    victim: i64,
    attacker: i64,
}

/// Damage that is held back for one packet, so that its event can show the new health.
struct Wound {
    victim: i64,
    amount: f64,
    due: Instant,
    /// The packet that told of it is still being handled.
    is_new: bool,
}

#[derive(Default)]
pub(super) struct Tracker {
    pub inventory: Inventory,
    pub dialogue: Dialogue,
    pub vitals: Vitals,
    pub skills: Skills,
    pub company: Company,
    pub quests: Quests,
    /// When the bot may strike again.
    pub next_blow: Option<Instant>,
    /// While the server describes the surroundings on entry, when to stop waiting for that.
    pub loading_ends: Option<Instant>,
    /// When to look whether the behaviour listens for offers.
    pub settles_at: Option<Instant>,
    map: i64,
    last_blow: Option<Blow>,
    wound: Option<Wound>,
}

/// Splits a label such as `Tonic (3)` into the name and the count.
fn split_count(label: &str) -> Option<(&str, i64)> {
    let (name, count) = label.strip_suffix(')')?.rsplit_once(" (")?;
    Some((name, count.parse().ok()?))
}

fn entity_mut(id: i64, link: &mut Link) -> Option<&mut Entity> {
    link.world_mut()?.entity_mut(id)
}

pub(super) fn own_id(link: &Link) -> Option<i64> {
    link.world()?.status.id
}

pub(super) fn harvested(packet: ObjectHarvested, link: &mut Link) {
    if let Some(entity) = entity_mut(packet.id(), link) {
        set_field(&mut entity.raw, HARVESTABLE, false);
    }
}

/// A miss does not say whose it was, so a monster that swings at the bot's tile counts as attacking.
pub(super) fn swung(packet: ObjectSwung, own_tile: Option<Tile>, link: &mut Link) {
    let id = packet.object().id();
    let from = packet.object().at().tile();
    let is_beside = |tile: &Tile| steps_between(*tile, from) <= 1;
    let towards_bot = own_tile.filter(is_beside).and_then(|tile| direction_to(from, tile));
    if towards_bot.is_some_and(|direction| direction as i64 == packet.direction())
        && link.living(id).is_ok_and(|entity| entity.kind == Kind::Monster)
    {
        link.attacked_by(id);
    }
}

pub(super) fn shot(packet: ObjectShot, link: &mut Link) {
    if own_id(link) == Some(packet.target()) {
        link.attacked_by(packet.id());
    }
}

pub(super) fn renamed(packet: ObjectRenamed, link: &mut Link) {
    if let Some(entity) = entity_mut(packet.id(), link) {
        entity.name = packet.name().into();
    }
}

pub(super) fn metered(packet: ObjectHealth, link: &mut Link) {
    if let Some(entity) = entity_mut(packet.id(), link) {
        entity.health = Some(packet.percent() / 100.0);
    }
}

pub(super) fn revived(packet: ObjectRevived, link: &mut Link) {
    if let Some(entity) = entity_mut(packet.id(), link) {
        entity.dead = false;
        entity.health = None;
    }
}

impl Tracker {
    /// Forgets what belonged to the last character, or to its last time in the world.
    pub fn enter_world(&mut self) {
        self.company = Company::default();
        self.quests.forget_progress();
    }

    pub fn enter_map(&mut self, map: i64, link: &mut Link) {
        self.leave_map(link);
        self.map = map;
    }

    pub fn leave_map(&mut self, link: &mut Link) {
        self.dialogue = Dialogue::default();
        if let Some(world) = link.world_mut() {
            world.window = None;
        }
        link.vanish_all();
    }

    fn position_of(&self, object: Object) -> Position {
        let (x, y) = object.at().tile();
        Position { map: Some(self.map), ..Position::at(x, y) }
    }

    fn entity(&self, object: Object, kind: Kind, name: &str, raw: Raw) -> Entity {
        let position = self.position_of(object);
        Entity { id: object.id(), kind, name: name.into(), position, health: None, dead: false, raw }
    }

    pub fn player(&self, player: Player) -> Entity {
        Entity { dead: player.is_dead(), ..self.entity(player.object(), Kind::Player, player.name(), kept(player)) }
    }

    pub fn hero(&self, hero: Hero) -> Entity {
        Entity { dead: hero.is_dead(), ..self.entity(hero.object(), Kind::Other, hero.name(), kept(hero)) }
    }

    pub fn monster(&self, monster: Monster) -> Entity {
        let mut raw = kept(monster);
        monsters::describe(monster, &mut raw);
        let entity = self.entity(monster.object(), monsters::kind_of(monster), monster.name(), raw);
        Entity { dead: monster.is_dead(), ..entity }
    }

    pub fn npc(&self, npc: Npc) -> Entity {
        // The client breaks a name into lines at each `_`.
        self.entity(npc.object(), Kind::Npc, &npc.name().replace('_', " "), kept(npc))
    }

    pub fn item(&self, item: GroundItem) -> Entity {
        let label = item.label();
        let (name, count) = split_count(label).unwrap_or((label, 1));
        let mut raw = kept(item);
        raw.push(("Count", count.into()));
        self.entity(item.object(), Kind::Item, name, raw)
    }

    pub fn gold(&self, gold: GroundGold) -> Entity {
        self.entity(gold.object(), Kind::Item, "Gold", kept(gold))
    }

    pub fn moved(&self, object: Object, link: &mut Link) {
        link.moved(object.id(), |position| *position = self.position_of(object));
    }

    /// A trade needs the players to face each other, so the way that they face is kept too.
    pub fn acted(&self, packet: ObjectMoved, link: &mut Link) {
        if let Some(player) = entity_mut(packet.object().id(), link).filter(|entity| entity.kind == Kind::Player) {
            set_field(&mut player.raw, FACING, packet.direction());
        }
        self.moved(packet.object(), link);
    }

    pub fn died(&self, object: Object, link: &mut Link) {
        self.moved(object, link);
        if let Some(entity) = entity_mut(object.id(), link) {
            entity.dead = true;
            entity.health = Some(0.0);
        }
    }

    pub fn object_struck(&mut self, packet: ObjectStruck, link: &mut Link) {
        let victim = packet.object().id();
        self.moved(packet.object(), link);
        if entity_mut(victim, link).is_some() {
            self.last_blow = Some(Blow { victim, attacker: packet.attacker() });
        }
    }

    pub fn struck(&mut self, packet: Struck, link: &mut Link) {
        link.attacked_by(packet.attacker());
        self.last_blow = own_id(link).map(|victim| Blow { victim, attacker: packet.attacker() });
    }

    pub fn damaged(&mut self, packet: Damage, link: &mut Link) {
        if packet.change() < 0.0 {
            self.report_wound(link);
            let due = link.now() + HEALTH_FOLLOWS_WITHIN;
            self.wound = Some(Wound { victim: packet.victim(), amount: -packet.change(), due, is_new: true });
        }
    }

    pub fn items(&self, grid: i64) -> Vec<Item> {
        self.inventory.items(grid, self.vitals.character)
    }

    pub fn show_inventory(&self, link: &mut Link) {
        if let Some(world) = link.world_mut() {
            world.inventory = self.items(BAG);
            self.vitals.derive(&self.inventory, &mut world.status);
        }
    }

    pub fn show_goods(&self, goods: NpcGoods, link: &mut Link) {
        if let Some(world) = link.world_mut() {
            world.window.get_or_insert_default().items = self.inventory.goods(goods, self.vitals.character);
        }
    }

    pub fn after_packet(&mut self, link: &mut Link) {
        match &mut self.wound {
            Some(wound) if wound.is_new => wound.is_new = false,
            Some(_) => self.report_wound(link),
            None => {}
        }
    }

    fn report_wound(&mut self, link: &mut Link) {
        let Some(wound) = self.wound.take() else { return };
        let blow = self.last_blow.take_if(|blow| blow.victim == wound.victim);
        link.damaged(wound.victim, Some(wound.amount), blow.map(|blow| blow.attacker));
    }

    pub fn due(&self) -> Option<Instant> {
        let wound = self.wound.as_ref().map(|wound| wound.due);
        [wound, self.loading_ends, self.settles_at].into_iter().flatten().min()
    }

    pub fn tick(&mut self, link: &mut Link) {
        self.settles_at.take_if(|time| *time <= link.now());
        if self.wound.as_ref().is_some_and(|wound| wound.due <= link.now()) {
            self.report_wound(link);
        }
    }
}
