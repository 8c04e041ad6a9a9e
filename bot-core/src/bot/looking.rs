//! Looking at the world.

use crate::world::{Entity, World};
use crate::{Bot, Failure, Outcome};

impl Bot {
    /// Looks at what the bot knows. `look` must not call the bot.
    pub fn world<T>(&self, look: impl FnOnce(&World) -> T) -> Outcome<T> {
        let untracked = || Failure::script("the world is not being tracked; call `track` before `join`");
        self.link().world().map(look).ok_or_else(untracked)
    }

    /// Shows `look` up to `most` of the entities for which `wanted` holds, nearest first, each with its distance.
    pub(crate) fn survey<T>(
        &self,
        wanted: impl Fn(&Entity, f64) -> bool,
        most: usize,
        look: impl FnOnce(Vec<(&Entity, f64)>) -> T,
    ) -> Outcome<T> {
        let here = self.position().unwrap_or_default();
        let by_distance = |a: &(&Entity, f64), b: &(&Entity, f64)| a.1.total_cmp(&b.1).then(a.0.id.cmp(&b.0.id));
        self.world(|world| {
            let measured = world.entities().map(|entity| (entity, here.distance(entity.position)));
            let mut found: Vec<_> = measured.filter(|it| wanted(it.0, it.1)).collect();
            if found.len() > most {
                found.select_nth_unstable_by(most, by_distance);
                found.truncate(most);
            }
            found.sort_unstable_by(by_distance);
            look(found)
        })
    }

    /// The entities for which `wanted` holds, nearest first, each with its distance.
    pub fn entities(&self, wanted: impl Fn(&Entity, f64) -> bool) -> Outcome<Vec<(Entity, f64)>> {
        self.survey(wanted, usize::MAX, |found| found.into_iter().map(|it| (it.0.clone(), it.1)).collect())
    }

    /// The ids of the entities that are attacking the bot.
    pub fn attackers(&self) -> Outcome<Vec<i64>> {
        let now = self.worker().now();
        self.world(|world| world.attackers(now).map(|entity| entity.id).collect())
    }

    /// The nearest living entity for which `wanted` holds.
    pub fn nearest(&self, wanted: impl Fn(&Entity) -> bool) -> Outcome<Option<Entity>> {
        self.survey(|entity, _| !entity.dead && wanted(entity), 1, |found| found.first().map(|it| it.0.clone()))
    }
}
