//! Keeps the world of a bot that asks for it: what is in view, and what happens to it.

use std::time::{Duration, Instant};

use bot_packets::Packet;

use super::dialogue::Dialogue;
use super::inventory::Inventory;
use super::vitals::Vitals;
use super::{integer, location, text};
use crate::games::fields::raw;
use crate::world::{Entity, Kind};
use crate::{Link, Position};

#[rustfmt::skip]
pub(super) const WANTED: &[&str] = &[
    "ObjectPlayer", "ObjectMonster", "ObjectNPC", "ObjectItem", "ObjectGold", "ObjectRemove", "ObjectHide",
    "ObjectTurn", "ObjectWalk", "ObjectRun", "ObjectPushed", "ObjectDash", "ObjectDashAttack", "ObjectBackStep",
    "ObjectName", "ObjectHealth", "ObjectDied", "ObjectRevived", "ObjectStruck", "Struck",
    "DamageIndicator", "HealthChanged", "LevelChanged", "GainExperience", "BaseStatsInfo", "GainedGold", "LoseGold",
    "NewItemInfo", "UserSlotsRefresh", "UserStorage", "ResizeInventory", "GainedItem", "DeleteItem", "UseItem",
    "DropItem", "SellItem", "ConsignItem", "SplitItem", "SplitItem1", "MergeItem", "EquipItem", "RemoveItem",
    "MoveItem", "StoreItem", "TakeBackItem", "NPCResponse", "NPCGoods",
];

/// The `AI` of guards and town archers, which travel as monsters but are not to be hunted.
const GUARDS: [i64; 3] = [6, 57, 58];
/// A wound is followed at once by the new health, if the bot may see that at all.
const HEALTH_FOLLOWS_WITHIN: Duration = Duration::from_millis(20);

struct Wound {
    id: i64,
    amount: f64,
    due: Instant,
}

#[derive(Default)]
pub(super) struct Tracker {
    pub inventory: Inventory,
    pub dialogue: Dialogue,
    vitals: Vitals,
    map: i64,
    /// Who was last struck, and by whom.
    blow: Option<(i64, i64)>,
    wound: Option<Wound>,
}

/// `Tonic (3)` is a heap of three.
fn heap(label: &str) -> (&str, i64) {
    let counted = label.strip_suffix(')').and_then(|it| it.rsplit_once(" ("));
    counted.and_then(|(name, count)| Some((name, count.parse().ok()?))).unwrap_or((label, 1))
}

fn entity_of(packet: &Packet, position: Position) -> Option<Entity> {
    let (fields, label) = (packet.fields, text(packet.fields, "Name"));
    let is_tame = || integer(fields, "MasterObjectId") != 0 || GUARDS.contains(&integer(fields, "AI"));
    let (kind, name, kept): (_, _, &[&'static str]) = match &*packet.def.name {
        "ObjectPlayer" => (Kind::Player, label.into(), &["Class", "Gender", "Level", "GuildName"]),
        "ObjectHero" => (Kind::Other, label.into(), &["Class", "Gender", "Level", "OwnerName"]),
        "ObjectMonster" => {
            let kind = if is_tame() { Kind::Other } else { Kind::Monster };
            (kind, label.into(), &["Image", "AI", "Rarity", "MasterObjectId"])
        }
        // The client breaks a name into lines at each `_`.
        "ObjectNPC" => (Kind::Npc, label.replace('_', " "), &["Image", "QuestIDs"]),
        "ObjectItem" => (Kind::Item, heap(label).0.into(), &["Image"]),
        "ObjectGold" => (Kind::Item, "Gold".into(), &["Gold"]),
        _ => return None,
    };
    let mut raw = raw(fields, kept);
    raw.extend((packet.def.name == "ObjectItem").then(|| ("Count", heap(label).1.into())));
    let dead = packet.get("Dead").is_true();
    Some(Entity { id: integer(fields, "ObjectID"), kind, name, position, health: None, dead, raw })
}

impl Tracker {
    pub fn packet(&mut self, packet: &Packet, link: &mut Link) {
        let earlier = self.wound.take();
        if packet.def.name.starts_with("Object") {
            self.object(packet, link);
        } else {
            self.own(packet, link);
        }
        self.report(earlier, link);
    }

    fn object(&mut self, packet: &Packet, link: &mut Link) {
        let (id, (x, y)) = (integer(packet.fields, "ObjectID"), location(packet));
        let position = Position { map: Some(self.map), ..Position::at(x, y) };
        if let Some(entity) = entity_of(packet, position) {
            return link.appear(entity);
        } else if !packet.get("Location").is_null() {
            link.moved(id, |it| *it = position);
        }
        let Some(entity) = link.world_mut().and_then(|world| world.entity_mut(id)) else { return };
        match &*packet.def.name {
            "ObjectRemove" | "ObjectHide" => link.vanish(id),
            "ObjectName" => entity.name = text(packet.fields, "Name").into(),
            "ObjectHealth" => entity.health = Some(integer(packet.fields, "Percent") as f64 / 100.0),
            "ObjectDied" => (entity.dead, entity.health) = (true, Some(0.0)),
            "ObjectRevived" => (entity.dead, entity.health) = (false, None),
            "ObjectStruck" => self.blow = Some((id, integer(packet.fields, "AttackerID"))),
            _ => {}
        }
    }

    fn own(&mut self, packet: &Packet, link: &mut Link) {
        let (field, due) = (|name| integer(packet.fields, name), link.now() + HEALTH_FOLLOWS_WITHIN);
        let Some(world) = link.world_mut() else { return };
        let is_changed = self.inventory.packet(packet);
        if is_changed {
            world.inventory = self.inventory.carried();
        }
        if self.vitals.packet(packet, &mut world.status) || is_changed {
            self.vitals.derive(&self.inventory, &mut world.status);
        }
        match &*packet.def.name {
            "Struck" => self.blow = world.status.id.map(|id| (id, field("AttackerID"))),
            "DamageIndicator" if field("Damage") < 0 => {
                self.wound = Some(Wound { id: field("ObjectID"), amount: -(field("Damage") as f64), due });
            }
            "NPCResponse" => self.dialogue.read_page(packet.get("Page"), world),
            "NPCGoods" => world.window.get_or_insert_default().items = self.inventory.goods(packet.fields),
            "MapInformation" | "MapChanged" | "LogOutSuccess" => {
                (self.map, self.dialogue, world.window) = (field("MapIndex"), Dialogue::default(), None);
                link.vanish_all();
            }
            _ => {}
        }
    }

    fn report(&mut self, wound: Option<Wound>, link: &mut Link) {
        if let Some(Wound { id, amount, .. }) = wound {
            link.damaged(id, Some(amount), self.blow.take_if(|blow| blow.0 == id).map(|blow| blow.1));
        }
    }

    pub fn due(&self) -> Option<Instant> {
        self.wound.as_ref().map(|wound| wound.due)
    }

    pub fn tick(&mut self, link: &mut Link) {
        let wound = self.wound.take_if(|wound| wound.due <= link.now());
        self.report(wound, link);
    }
}
