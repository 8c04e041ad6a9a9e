//! How a session changes the world that its bot tracks, so that events follow.

use crate::world::{Entity, Item, World, find_item};
use crate::{Event, EventKind, Failure, Link, Outcome, Position, cause};

/// A server cannot make a bot remember more than this many; later ones are not seen.
const MAX_ENTITIES: usize = 20_000;
/// In bytes. The most entities, of ordinary size, take under half of it.
const MAX_WEIGHT: usize = 64 << 20;
/// Weighing walks the whole world, so it is done once in this many bytes of packets.
const WEIGH_EVERY: usize = 64 << 10;

/// Each of these does nothing unless the bot tracks its world.
impl Link {
    /// What the bot knows.
    pub fn world(&self) -> Option<&World> {
        self.world.as_deref()
    }

    /// For changes that are no event, as to its status or inventory.
    pub fn world_mut(&mut self) -> Option<&mut World> {
        self.world.as_deref_mut()
    }

    /// Call it with the body of each packet that the session has been shown.
    #[inline]
    pub(crate) fn weigh_world(&mut self, body: &[u8]) -> Outcome {
        let Some(world) = self.world_mut() else { return Ok(()) };
        world.unweighed += body.len();
        if world.unweighed >= WEIGH_EVERY {
            world.unweighed = 0;
            if world.weight() > MAX_WEIGHT {
                let message = format!("the server has described over {} MiB of entities and items", MAX_WEIGHT >> 20);
                return Err(Failure::new(cause::PROTOCOL, message));
            }
        }
        Ok(())
    }

    fn emit_about(&mut self, kind: EventKind, id: i64, event: impl FnOnce(Box<Entity>) -> Event) {
        if let Some(entity) = self.world().and_then(|world| world.entity(id)).filter(|_| self.wants(kind)) {
            self.emit(event(Box::new(entity.clone())));
        }
    }

    /// An entity that is already known is replaced, without an event.
    pub fn appear(&mut self, entity: Entity) {
        let id = entity.id;
        let world = self.world_mut().filter(|world| world.entities.len() < MAX_ENTITIES);
        if world.is_some_and(|world| world.entities.insert(id, entity).is_none()) {
            self.emit_about(EventKind::Appear, id, Event::Appear);
        }
    }

    /// Changes an entity's position. A `move` event follows if it then differs.
    pub fn moved(&mut self, id: i64, change: impl FnOnce(&mut Position)) {
        let Some(entity) = self.world_mut().and_then(|world| world.entity_mut(id)) else { return };
        let before = entity.position;
        change(&mut entity.position);
        if entity.position != before {
            self.emit_about(EventKind::Move, id, Event::Move);
        }
    }

    /// An entity has left view.
    pub fn vanish(&mut self, id: i64) {
        self.emit_about(EventKind::Vanish, id, Event::Vanish);
        if let Some(world) = self.world_mut() {
            world.entities.remove(&id);
            world.attackers.remove(&id);
        }
    }

    /// The bot has left the map.
    pub fn vanish_all(&mut self) {
        let ids: Vec<i64> = self.world().into_iter().flat_map(World::entities).map(|entity| entity.id).collect();
        for id in ids {
            self.vanish(id);
        }
    }

    /// An entity has struck at the bot. [`Link::damaged`] does this too, so it is needed only for a miss.
    pub fn attacked_by(&mut self, id: i64) {
        let now = self.now();
        if let Some(world) = self.world_mut().filter(|world| world.entities.contains_key(&id)) {
            world.attackers.insert(id, now);
        }
    }

    /// `id` is an entity's or the bot's own. Call it after the new health is in place.
    pub fn damaged(&mut self, id: i64, amount: Option<f64>, attacker: Option<i64>) {
        match self.world() {
            Some(world) if world.status.id == Some(id) => {
                if let Some(attacker) = attacker {
                    self.attacked_by(attacker);
                }
                self.emit(Event::Damage { entity: None, amount, attacker });
            }
            _ => self.emit_about(EventKind::Damage, id, |entity| Event::Damage {
                entity: Some(entity),
                amount,
                attacker,
            }),
        }
    }
}

/// Each finds what an action is about, or says why it cannot be done.
impl Link {
    /// An entity that is in view and alive.
    pub fn living(&self, id: i64) -> Outcome<&Entity> {
        let entity = self.world().and_then(|world| world.entity(id)).filter(|entity| !entity.dead);
        entity.ok_or_else(|| Failure::new(cause::GONE, "the target is dead or no longer in view"))
    }

    /// An item in the inventory.
    pub fn carried(&self, id: i64) -> Outcome<&Item> {
        let item = self.world().and_then(|world| world.inventory.iter().find(|item| item.id == id));
        item.ok_or_else(|| Failure::new(cause::NO_ITEM, "the bot does not carry that item"))
    }

    /// In the open shop.
    pub fn ware(&self, name: &str) -> Outcome<&Item> {
        let ware = self.world().and_then(|world| find_item(&world.window.as_ref()?.items, name));
        ware.ok_or_else(|| Failure::new(cause::NO_ITEM, format!("the shop sells no `{name}`")))
    }
}
