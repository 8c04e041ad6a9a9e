//! `gather`

mod choice;
mod quarry;

use std::time::Duration;

use rustc_hash::FxHashSet;

use self::choice::{Candidate, choose};
use self::quarry::Quarry;
use super::approach::Approach;
use super::dig::walk_up_and_dig;
use super::find_blocks::nearest;
use super::pick_up::fetch;
use super::reach::{distance, point_of, sighting, terrain_of};
use super::{Player, require_playing, with_inventory};
use crate::games::fields::raw_field;
use crate::games::minecraft::terrain::Cell;
use crate::kit::verbs::Gather;
use crate::world::Kind;
use crate::{Cause, EntityId, Failure, Outcome, cause};

/// How many of the nearest blocks are weighed against each other.
const CANDIDATES: usize = 256;
/// Drops that lie this near the bot are collected.
const DROP_RADIUS: f64 = 8.0;
/// A drop can be taken half a second after it appears.
const DROP_PATIENCE: Duration = Duration::from_millis(1500);
/// How many blocks in a row may be out of reach, be refused, or give nothing, before the verb gives up.
const MAX_UNREACHABLE: usize = 32;
const MAX_REFUSED: usize = 5;
const MAX_BARREN: usize = 64;

pub(in super::super) async fn gather(bot: &Player, order: Gather) -> Outcome<i64> {
    require_playing(bot)?;
    if order.within.is_nan() || order.within < 0.0 {
        return Err(Failure::script("`gather` needs a `within` of 0 or more"));
    }
    let quarry = bot.with(|session, link| Quarry::named(&order.name, session.tracker(link)?))?;
    let mut gathering = Gathering {
        bot,
        at_start: 0,
        quarry,
        within: order.within,
        passed_over: Vec::new(),
        lost_drops: FxHashSet::default(),
        setbacks: Vec::new(),
        barren: 0,
    };
    gathering.at_start = gathering.gained()?;
    let outcome = gathering.until(order.count.0).await;
    let gained = gathering.gained()?;
    outcome.map(|()| gained).map_err(|mut failure| {
        failure.message = format!("gathered {gained} of {} `{}`: {}", order.count.0, order.name, failure.message);
        failure
    })
}

struct Gathering<'a> {
    bot: &'a Player,
    quarry: Quarry,
    within: f64,
    /// How many the bot carried already.
    at_start: i64,
    passed_over: Vec<Cell>,
    lost_drops: FxHashSet<i64>,
    /// Why blocks have been passed over, since one was last dug.
    setbacks: Vec<Failure>,
    /// How many blocks have been dug since the bot last gained anything.
    barren: usize,
}

/// The wanted items that lie around.
struct Drops {
    nearest: EntityId,
    count: i64,
}

/// Whether a failure is about one block or drop, so that the next may do better.
fn is_setback(cause: Cause) -> bool {
    [cause::BLOCKED, cause::DENIED, cause::GONE, cause::TIMEOUT].contains(&cause)
}

impl Gathering<'_> {
    async fn until(&mut self, count: i64) -> Outcome {
        let mut most = 0;
        loop {
            self.bot.take_legs()?;
            let gained = self.gained()?;
            if gained >= count {
                return Ok(());
            } else if gained > most {
                most = gained;
                self.barren = 0;
            }
            self.require_room()?;
            let next = self.next_block().await;
            let is_next_in_reach = match &next {
                Ok(next) => self.bot.with(|session, _| Ok(sighting(session, next.cell).is_some()))?,
                Err(_) => false,
            };
            // It digs all that it can from one place, and then collects.
            match self.drops()? {
                Some(drops) if gained + drops.count >= count || !is_next_in_reach => {
                    self.collect(drops.nearest).await?
                }
                _ => self.dig(next?).await?,
            }
        }
    }

    fn gained(&self) -> Outcome<i64> {
        self.bot.world(|world| {
            let is_wanted = |kind: &serde_json::Value| kind.as_str().is_some_and(|kind| self.quarry.yields(kind));
            let wanted = world.inventory.iter().filter(|item| is_wanted(raw_field(&item.raw, "type")));
            wanted.map(|item| item.count).sum::<i64>() - self.at_start
        })
    }

    fn require_room(&self) -> Outcome {
        with_inventory(self.bot, |inventory, _| {
            let has_room =
                |slot| inventory.stack(slot).is_none_or(|it| self.quarry.yields(it.name()) && it.count < it.limit());
            if inventory.carried_slots().any(has_room) { Ok(()) } else { Err(Failure::denied("the inventory is full")) }
        })
    }

    async fn next_block(&self) -> Outcome<Candidate> {
        let refusals = self.setbacks.iter().filter(|failure| failure.cause != cause::BLOCKED).count();
        if let Some(last) = self.setbacks.last()
            && (refusals >= MAX_REFUSED || self.setbacks.len() >= MAX_UNREACHABLE)
        {
            return Err(last.clone());
        } else if self.barren >= MAX_BARREN {
            return Err(Failure::new(cause::NO_ITEM, format!("the last {MAX_BARREN} blocks gave nothing")));
        }
        // A tool may have worn out.
        let states = self.bot.with(|session, link| self.quarry.harvestable(session.tracker(link)?))?;
        let cells = nearest(self.bot, &states, self.within, CANDIDATES + self.passed_over.len()).await?;
        let chosen = self.bot.with(|session, _| {
            Ok(choose(&cells, session.movement.body().at, &self.passed_over, &terrain_of(session)?.view()))
        })?;
        chosen.ok_or_else(|| match self.setbacks.last() {
            Some(last) => last.clone(),
            None if cells.is_empty() => {
                Failure::new(cause::NO_ITEM, format!("there is no more within {} blocks", self.within))
            }
            None => Failure::new(cause::BLOCKED, "what is left cannot be reached, or cannot be dug safely"),
        })
    }

    async fn dig(&mut self, Candidate { cell, is_buried }: Candidate) -> Outcome {
        match walk_up_and_dig(self.bot, cell, Approach { dig: is_buried, ..Approach::default() }).await {
            Ok(()) => {
                self.setbacks.clear();
                self.barren += 1;
                // The oldest may have come into reach, and each makes the next choice slower.
                self.passed_over.drain(..self.passed_over.len().saturating_sub(CANDIDATES));
            }
            Err(failure) if is_setback(failure.cause) => {
                self.passed_over.push(cell);
                self.setbacks.push(failure);
            }
            Err(failure) => return Err(failure),
        }
        Ok(())
    }

    fn drops(&self) -> Outcome<Option<Drops>> {
        let feet = point_of(self.bot.position().unwrap_or_default());
        self.bot.world(|world| {
            let away = |entity: &crate::world::Entity| distance(feet, point_of(entity.position));
            let items = world.entities().filter(|it| it.kind == Kind::Item && self.quarry.yields(&it.name));
            let lying: Vec<_> =
                items.filter(|it| away(it) <= DROP_RADIUS && !self.lost_drops.contains(&it.id)).collect();
            let nearest = lying.iter().min_by(|first, second| away(first).total_cmp(&away(second)))?;
            let count = lying.iter().map(|item| raw_field(&item.raw, "count").as_i64().unwrap_or(1)).sum();
            Some(Drops { nearest: EntityId(nearest.id), count })
        })
    }

    async fn collect(&mut self, item: EntityId) -> Outcome {
        let outcome = fetch(self.bot, item, DROP_PATIENCE).await;
        // One that is still in view after it was collected is not tried again either.
        self.bot.world(|world| self.lost_drops.retain(|&id| world.entity(id).is_some()))?;
        self.lost_drops.insert(item.0);
        outcome.or_else(|failure| if is_setback(failure.cause) { Ok(()) } else { Err(failure) })
    }
}
