//! Actions on the world, each with the walk that it takes. They are written once, as futures; Lua waits for those.

use std::time::Duration;

use futures::future::{Either, select};

use super::{Bot, DEFAULT_TIMEOUT, Until};
use crate::world::{Action, Entity, Window, World, find_item};
use crate::{Failure, Goal, Outcome, cause};

/// How often a moving target is looked at again.
const GLANCE: Duration = Duration::from_millis(250);
/// A fight or a chase that has got nowhere by then is given up.
const PATIENCE: Duration = Duration::from_secs(120);

fn gone() -> Failure {
    Failure::new(cause::GONE, "the target is no longer in view")
}

impl Bot {
    /// Starts tracking the world. Call it before joining, since servers describe each thing only once.
    pub fn track(&self) {
        let mut state = self.change();
        state.link.world.get_or_insert_with(Box::default);
        state.refresh_interest();
    }

    /// Looks at what the bot knows. `look` must not call the bot.
    pub fn world<T>(&self, look: impl FnOnce(&World) -> T) -> Outcome<T> {
        let untracked = || Failure::script("the world is not being tracked; call `track` before `join`");
        self.0.state.borrow().link.world().map(look).ok_or_else(untracked)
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

    /// The nearest living entity for which `wanted` holds.
    pub fn nearest(&self, wanted: impl Fn(&Entity) -> bool) -> Outcome<Option<Entity>> {
        self.survey(|entity, _| !entity.dead && wanted(entity), 1, |found| found.first().map(|it| it.0.clone()))
    }

    /// Takes the movement over. The check that it returns fails once something else has, or the bot has died.
    fn take_movement(&self) -> Outcome<impl Fn() -> Outcome> {
        let mut state = self.change();
        state.require_online()?;
        state.cancel_walk("another movement began");
        state.with_session(|session, link| session.walk(None, link))?;
        let own = state.movement;
        Ok(move || match self.state().movement == own {
            true => Ok(()),
            false => Err(Failure::new(cause::CANCELLED, "cancelled by another movement, or by death")),
        })
    }

    /// Walks until it is within `reach` of an entity, which may move meanwhile.
    async fn approach(&self, id: i64, reach: f64, is_mine: &impl Fn() -> Outcome) -> Outcome {
        let place = || self.world(|world| world.entity(id).map(|entity| entity.position))?.ok_or_else(gone);
        let began = self.worker().now();
        loop {
            is_mine()?;
            let aim = place()?;
            if self.position().unwrap_or_default().distance(aim) <= reach {
                return Ok(());
            } else if self.worker().now() - began > PATIENCE {
                return Err(Failure::new(cause::TIMEOUT, "the bot has not caught up with its target in two minutes"));
            }
            let strayed = async {
                while place().is_ok_and(|now| now.distance(aim) < 1.0) {
                    self.sleep(GLANCE).await;
                }
            };
            let walk = self.wait(self.continue_walk(Goal::Near(aim, reach))?);
            match select(std::pin::pin!(walk), std::pin::pin!(strayed)).await {
                // It has come as near as the game's geometry lets it.
                Either::Left((Ok(()), _)) if place()? == aim => return Ok(()),
                Either::Left((outcome, _)) => outcome?,
                Either::Right(_) => self.change().with_session(|session, link| session.walk(None, link))?,
            }
        }
    }

    /// Actions take turns, so that a handler's potion does not cut a blow short.
    async fn perform(&self, action: Action) -> Outcome {
        let id = {
            let mut state = self.change();
            state.require_online()?;
            let now = state.link.now();
            state.waits.add(Until::Acted { action: Box::new(action), has_begun: false }, now, DEFAULT_TIMEOUT)
        };
        self.state().begin_next_action();
        self.state().speak()?;
        self.wait(id).await
    }

    async fn approach_and_perform(&self, action: Action, is_mine: &impl Fn() -> Outcome) -> Outcome {
        let reach = self.state().session.as_ref().map_or(Ok(0.0), |session| session.reach(&action))?;
        if let Some(entity) = action.entity() {
            self.approach(entity, reach, is_mine).await?;
        }
        self.perform(action).await
    }

    /// Does one thing and waits for its result, walking up to its entity first if it has one.
    pub async fn act(&self, action: Action) -> Outcome {
        match action.entity() {
            Some(_) => self.approach_and_perform(action, &self.take_movement()?).await,
            None => self.perform(action).await,
        }
    }

    /// Chases and strikes an entity until it is dead.
    pub async fn kill(&self, entity: i64) -> Outcome {
        let (is_mine, began) = (self.take_movement()?, self.worker().now());
        // A game may take the body away between two looks.
        let mut departures = self.events(crate::EventKind::Vanish);
        let mut is_dead = || {
            let died = |event| matches!(event, crate::Event::Vanish(it) if it.id == entity && it.dead);
            Ok::<_, Failure>(
                departures.drain().into_iter().any(died)
                    || self.world(|world| world.entity(entity).is_some_and(|it| it.dead))?,
            )
        };
        while !is_dead()? {
            if self.worker().now() - began > PATIENCE {
                return Err(Failure::new(cause::TIMEOUT, "the target is still alive after two minutes"));
            }
            if let Err(failure) = self.approach_and_perform(Action::Attack { entity }, &is_mine).await {
                return if is_dead()? { Ok(()) } else { Err(failure) };
            }
        }
        Ok(())
    }

    /// Stays within `distance` of an entity until `time` is up, it is gone, or another movement begins.
    pub async fn follow(&self, entity: i64, distance: f64, time: Duration) -> Outcome {
        let is_mine = self.take_movement()?;
        let follow = async {
            loop {
                self.approach(entity, distance, &is_mine).await?;
                self.sleep(GLANCE).await;
            }
        };
        match select(std::pin::pin!(follow), std::pin::pin!(self.sleep(time))).await {
            Either::Left((failed, _)) => failed,
            Either::Right(_) => {
                is_mine().and_then(|()| self.change().with_session(|session, link| session.walk(None, link)))
            }
        }
    }

    /// Uses the carried item of that name.
    pub async fn use_item(&self, name: &str) -> Outcome {
        let item = self.world(|world| find_item(&world.inventory, name).map(|item| item.id))?;
        let item = item.ok_or_else(|| Failure::new(cause::NO_ITEM, format!("the bot carries no `{name}`")))?;
        self.act(Action::UseItem { item }).await
    }

    /// The open window, waiting up to `timeout` for one.
    pub async fn window(&self, timeout: Duration) -> Outcome<Window> {
        let began = self.worker().now();
        loop {
            if let Some(window) = self.world(|world| world.window.clone())? {
                return Ok(window);
            } else if self.worker().now() - began >= timeout {
                return Err(Failure::new(
                    cause::TIMEOUT,
                    format!("no window opened within {}", humantime::format_duration(timeout)),
                ));
            }
            self.sleep(GLANCE / 5).await;
        }
    }
}
