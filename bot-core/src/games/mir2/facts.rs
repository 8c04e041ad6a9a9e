//! What the server's database tells of monsters and NPCs, and its packets do not.

use rustc_hash::FxHashMap;

use super::database::{Database, MonsterRecord};
use crate::games::fields::raw_field;
use crate::kit::travel::Place;
use crate::world::Entity;

#[derive(Debug, Default)]
pub(super) struct Facts {
    /// By the name that players see. Several monsters may share one.
    monsters: FxHashMap<String, Vec<MonsterRecord>>,
    /// How many there are of a monster, by the index of a map and its own.
    numbers: FxHashMap<(i64, i64), u64>,
    /// The words for `raw` of the NPC who stands there.
    pub services: FxHashMap<Place, Vec<&'static str>>,
}

impl Facts {
    pub fn new(database: Database) -> Facts {
        let mut facts = Facts::default();
        for map in &database.maps {
            for spawn in &map.spawns {
                *facts.numbers.entry((map.index, spawn.monster)).or_default() += u64::from(spawn.count);
            }
        }
        for monster in database.monsters {
            let shown_name = monster.name.replace(|it: char| it.is_ascii_digit() || it == '-', "");
            facts.monsters.entry(shown_name).or_default().push(monster);
        }
        facts
    }

    /// Of monsters that look alike, it is taken for the one of which its map has most, or else for the first.
    pub fn monster(&self, mut entity: Entity) -> Entity {
        let Some(namesakes) = self.monsters.get(&entity.name) else { return entity };
        let image = raw_field(&entity.raw, "Image").as_i64();
        let number = |monster: &&MonsterRecord| self.numbers.get(&(entity.position.map?, monster.index));
        if let Some(monster) = namesakes.iter().rev().filter(|it| Some(it.image) == image).max_by_key(number) {
            entity.raw.extend([("level", monster.level.into()), ("max_health", monster.health.into())]);
        }
        entity
    }

    pub fn npc(&self, mut entity: Entity) -> Entity {
        let tile = entity.position.tile();
        let services = entity.position.map.and_then(|map| self.services.get(&Place { map, tile }));
        entity.raw.extend(services.into_iter().flatten().map(|&word| (word, true.into())));
        entity
    }
}
