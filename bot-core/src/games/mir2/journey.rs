//! A walk to another map: from one exit or teleporter to the next, planned anew after each.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::atlas::Atlas;
use super::npc_scripts::links_in;
use super::packets::{AskForMap, AskNpc};
use super::planner::{How, Plan, Planner};
use super::teleporters::Teleporters;
use crate::kit::background::{Background, LOOK_EVERY};
use crate::kit::travel::{Passage, Place, Trip};
use crate::{Failure, Goal, Link, Outcome, TileRoute, cause};

/// No journey needs as many plans, unless exits lead elsewhere each time.
const MOST_PLANS: u32 = 200;
/// Somebody who stands in a doorway usually moves on.
const MOST_APPROACHES: u32 = 4;
/// If there is no other way, a blocked one gets this many more rounds of those, for a crowd to get through.
const SPARE_ROUNDS: u32 = 4;
const BETWEEN_APPROACHES: Duration = Duration::from_secs(1);
/// For a page, a teleport or a map's exits. The server refuses all three silently.
const PATIENCE: Duration = Duration::from_secs(3);
/// About as fast as a player clicks through pages.
const BETWEEN_PAGES: Duration = Duration::from_millis(500);

pub(super) struct Journey {
    atlas: Arc<Atlas>,
    goal: Goal,
    /// What may be spent on fares.
    budget: u64,
    /// The known fares of the teleporters asked so far.
    owed: u64,
    /// What the server has really taken, which is more if a fare has risen.
    paid: u64,
    leg: Leg,
    /// Nothing is done before this.
    not_before: Option<Instant>,
    plans: u32,
    closed: Vec<Passage<How>>,
    /// Those of them that the bot could not get to.
    barred: Vec<Passage<How>>,
    spare_rounds: u32,
    /// Why the last of them was given up.
    setback: Option<String>,
    asked: Vec<i64>,
}

enum Leg {
    Unplanned,
    Planning(Background<Plan>),
    Asking { maps: Vec<i64>, until: Instant },
    Approaching { passage: Passage<How>, goal: Goal, tries: u32 },
    Talking(Talk),
    Last,
}

struct Talk {
    passage: Passage<How>,
    keys: Arc<[String]>,
    sent: usize,
    /// Whether a page has shown the next key. The server answers no other.
    is_offered: bool,
    until: Instant,
}

/// What a journey wants of the bot.
pub(super) enum Order {
    Wait(Instant),
    Walk(Goal),
}

impl Journey {
    pub fn new(atlas: Arc<Atlas>, goal: Goal, budget: u64) -> Journey {
        Journey {
            atlas,
            goal,
            budget,
            owed: 0,
            paid: 0,
            leg: Leg::Unplanned,
            not_before: None,
            plans: 0,
            closed: Vec::new(),
            barred: Vec::new(),
            spare_rounds: SPARE_ROUNDS,
            setback: None,
            asked: Vec::new(),
        }
    }

    pub fn is_on_last_leg(&self) -> bool {
        matches!(self.leg, Leg::Last)
    }

    /// For a bot that is not walking a leg.
    pub fn next(&mut self, at: Place, npcs: &mut Teleporters, link: &mut Link) -> Outcome<Order> {
        let now = link.now();
        loop {
            if let Some(time) = self.not_before.filter(|&time| time > now) {
                return Ok(Order::Wait(time));
            }
            match &self.leg {
                Leg::Unplanned => self.begin_plan(at, link)?,
                Leg::Planning(planning) => match planning.take() {
                    Some(plan) => self.leg = self.follow(plan, link)?,
                    None => return Ok(Order::Wait(now + LOOK_EVERY)),
                },
                Leg::Asking { maps, until } => {
                    if now < *until && !maps.iter().all(|&map| self.atlas.area(map).is_listed) {
                        return Ok(Order::Wait(*until));
                    }
                    self.leg = Leg::Unplanned;
                }
                Leg::Talking(talk) if !talk.is_offered && now < talk.until => return Ok(Order::Wait(talk.until)),
                Leg::Talking(_) => self.talk(npcs, link)?,
                Leg::Approaching { goal, .. } => return Ok(Order::Walk(*goal)),
                Leg::Last => return Ok(Order::Walk(self.goal)),
            }
        }
    }

    fn blocked(&self, why: &str) -> Failure {
        Failure::new(cause::BLOCKED, format!("cannot walk to map {}: {why}", self.goal.map().unwrap_or_default()))
    }

    fn begin_plan(&mut self, from: Place, link: &Link) -> Outcome {
        self.plans += 1;
        if self.plans > MOST_PLANS {
            return Err(self.blocked("the exits do not lead where they should"));
        }
        let last = TileRoute::new(from.tile, self.goal);
        let goal = Place { map: self.goal.map().unwrap_or(from.map), tile: last.goal() };
        let purse = link.world().and_then(|world| world.status.gold).and_then(|gold| u64::try_from(gold).ok());
        let budget = self.budget.saturating_sub(self.owed.max(self.paid)).min(purse.unwrap_or(u64::MAX));
        let trip = Trip { from, goal, reach: last.reach(), budget };
        let planner = Planner { atlas: self.atlas.clone(), closed: self.closed.clone(), asked: self.asked.clone() };
        self.leg = Leg::Planning(Background::start(link, move || planner.plan(trip)));
        Ok(())
    }

    fn follow(&mut self, plan: Plan, link: &mut Link) -> Outcome<Leg> {
        let why = match plan {
            Plan::OnFoot => return Ok(Leg::Last),
            Plan::Take(passage, goal) => return Ok(Leg::Approaching { passage, goal, tries: 1 }),
            Plan::Ask(maps) => {
                for &map in &maps {
                    link.send_if_known(AskForMap { map })?;
                }
                self.asked.extend(&maps);
                return Ok(Leg::Asking { maps, until: link.now() + PATIENCE });
            }
            _ if !self.barred.is_empty() && self.spare_rounds > 0 => {
                self.spare_rounds -= 1;
                self.closed.retain(|passage| !self.barred.contains(passage));
                self.barred.clear();
                return Ok(Leg::Unplanned);
            }
            Plan::TooDear => "the teleporters on the way cost more than `teleport_gold`, or than the bot has",
            Plan::NoWay if !self.atlas.has_database => "no known exits lead there; set `database`, or walk to one",
            Plan::NoWay if self.atlas.terrain.is_none() => "no exits lead there",
            Plan::NoWay => "no exits lead to that place over the maps in `maps`",
        };
        Err(self.blocked(self.setback.as_deref().unwrap_or(why)))
    }

    /// Asks for the next page, or gives up on an NPC who has not shown it or has not moved the bot.
    fn talk(&mut self, npcs: &mut Teleporters, link: &mut Link) -> Outcome {
        let Leg::Talking(talk) = &mut self.leg else { return Ok(()) };
        let key = talk.keys.get(talk.sent).filter(|_| talk.is_offered);
        let (Some(npc), Some(key)) = (npcs.npc_at(talk.passage.from.tile), key) else {
            self.give_up("does not take the bot");
            return Ok(());
        };
        let key = &format!("[{key}]");
        link.send(AskNpc { npc, key })?;
        // If the fare has risen, later journeys must know.
        npcs.called(talk.passage.from.map, npc, key, link.now());
        if talk.sent == 0 {
            // Any page may take the fare, even if the bot then stays where it is.
            self.owed = self.owed.saturating_add(talk.passage.fare);
        }
        talk.sent += 1;
        talk.is_offered = false;
        talk.until = link.now() + PATIENCE;
        self.not_before = Some(link.now() + BETWEEN_PAGES);
        Ok(())
    }

    pub fn paid(&mut self, gold: u64) {
        self.paid = self.paid.saturating_add(gold);
    }

    pub fn page_shown<'a>(&mut self, lines: impl Iterator<Item = &'a str>) {
        if let Leg::Talking(talk) = &mut self.leg
            && let Some(wanted) = talk.keys.get(talk.sent)
        {
            talk.is_offered |= lines.flat_map(links_in).any(|key| key == *wanted);
        }
    }

    /// The walk to a passage has ended where it should, and the bot has not been moved.
    pub fn reached(&mut self, at: Place, now: Instant) {
        let Leg::Approaching { passage, .. } = &self.leg else { return };
        match &passage.how {
            How::Talk(keys) => {
                let talk = Talk { passage: passage.clone(), keys: keys.clone(), sent: 0, is_offered: true, until: now };
                self.leg = Leg::Talking(talk);
            }
            How::Exit if at == passage.from => {
                self.atlas.exit_failed(at);
                self.give_up("is shut");
            }
            How::Exit => self.leg = Leg::Unplanned,
        }
    }

    /// The walk to a passage is blocked.
    pub fn barred(&mut self, failure: &Failure, now: Instant) {
        let Leg::Approaching { passage, tries, .. } = &mut self.leg else { return };
        if *tries < MOST_APPROACHES {
            *tries += 1;
            self.not_before = Some(now + BETWEEN_APPROACHES);
        } else {
            self.barred.push(passage.clone());
            self.give_up(&format!("is out of reach ({})", failure.message));
        }
    }

    /// Does without the passage that the bot is making for.
    pub fn give_up(&mut self, why: &str) {
        if let Leg::Approaching { passage, .. } | Leg::Talking(Talk { passage, .. }) =
            std::mem::replace(&mut self.leg, Leg::Unplanned)
        {
            let Place { map, tile: (x, y) } = passage.from;
            let what = if passage.how == How::Exit { "exit" } else { "teleporter" };
            self.setback = Some(format!("the {what} at {x}, {y} of map {map} {why}"));
            self.closed.push(passage);
        }
    }

    /// The server has put the bot elsewhere. Returns whether the journey goes on, as it does if it was the cause.
    pub fn moved(&mut self, by_step: bool) -> bool {
        let leg = std::mem::replace(&mut self.leg, Leg::Unplanned);
        self.not_before = None;
        by_step || matches!(leg, Leg::Talking(_))
    }
}
