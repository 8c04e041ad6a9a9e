//! What a verb can do with its bot.

use std::marker::PhantomData;
use std::pin::pin;
use std::time::{Duration, Instant};

use futures::future::{Either, select};
use tokio::sync::MutexGuard;

use super::{Answer, EntityId, ItemChoice, Verb};
use crate::LONGEST_WAIT;
use crate::engine::Legs;
use crate::engine::{State, Until, downcast_session};
use crate::world::{Entity, Item, find_item};
use crate::{Bot, Failure, Goal, Link, Outcome, Session, cause};

/// How often a moving target is looked at again.
pub(crate) const LOOK_EVERY: Duration = Duration::from_millis(250);

/// Something that only one verb of a bot can use at a time. The others wait for it in turn.
///
/// The legs are not among these: a new movement takes them from the one before.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    /// From a blow, or a request about an item, to its answer.
    Hands,
    /// An NPC's pages, a shop or another window.
    Dialogue,
    /// From a whisper to its answer.
    Voice,
}

/// A bot that is doing a verb, in a game whose session is an `S`. A verb for any game takes an `Acting<()>`.
pub struct Acting<S> {
    bot: Bot,
    legs: Legs,
    session: PhantomData<S>,
}

impl<S> std::ops::Deref for Acting<S> {
    type Target = Bot;

    fn deref(&self) -> &Bot {
        &self.bot
    }
}

impl<S> Acting<S> {
    pub(super) fn new(bot: Bot, legs: Legs) -> Acting<S> {
        Acting { bot, legs, session: PhantomData }
    }

    /// Does another verb as a step of this one.
    pub async fn step_of<V: Verb>(&self, verb: V) -> Outcome<V::Output> {
        self.bot.run_verb(verb, LONGEST_WAIT, self.legs.clone()).await
    }

    /// Has that part to itself until the guard is dropped. Claim it after any walk and any wait for the game's pace.
    pub async fn claim(&self, part: Part) -> MutexGuard<'_, ()> {
        self.bot.mailbox().parts[part as usize].lock().await
    }

    /// An entity that is in view and alive.
    pub fn living(&self, entity: EntityId) -> Outcome<Entity> {
        self.bot.state().link.living(entity.0).cloned()
    }

    /// An item in the inventory.
    pub fn carried(&self, choice: &ItemChoice) -> Outcome<Item> {
        match choice {
            ItemChoice::Id(id) => self.bot.state().link.carried(*id).cloned(),
            ItemChoice::Name(name) => self
                .world(|world| find_item(&world.inventory, name).cloned())?
                .ok_or_else(|| Failure::new(cause::NO_ITEM, format!("the bot carries no `{name}`"))),
        }
    }

    /// Waits for its place behind the lines that `say` has queued, and counts one line towards the game's pace.
    pub async fn chat_turn(&self) -> Outcome {
        let wait = self.begin_wait(Until::ChatTurn, self.worker().now(), LONGEST_WAIT);
        let turn = self.wait(wait);
        if self.change().queue_chat_turn(wait)? { Ok(()) } else { turn.await }
    }

    /// Takes the movement over at the first call. Later ones fail if something else has taken it since.
    pub fn take_legs(&self) -> Outcome {
        let mut state = self.bot.change();
        match self.legs.get() {
            Some(own) if own == state.movement => Ok(()),
            Some(_) => Err(Failure::new(cause::CANCELLED, "cancelled by another movement, or by death")),
            None => {
                state.cancel_walk("another movement began");
                self.legs.set(Some(state.movement));
                state.with_session(|session, link| session.walk(None, link))
            }
        }
    }

    /// Walks to a goal with the verb's own legs.
    pub async fn walk(&self, goal: Goal) -> Outcome {
        self.take_legs()?;
        let start = |state: &mut State| state.with_session(|session, link| session.walk(Some(goal), link));
        self.wait(self.continue_walk(start)?).await
    }

    /// Fails with `blocked` unless an entity is within `reach`.
    pub fn require_near(&self, entity: EntityId, reach: f64) -> Outcome {
        let target = self.living(entity)?;
        if self.position().unwrap_or_default().distance(target.position) > reach {
            return Err(Failure::new(cause::BLOCKED, format!("`{}` is out of reach", target.name)));
        }
        Ok(())
    }

    /// Walks until it is within `reach` of an entity, which may move meanwhile.
    pub async fn approach(&self, entity: EntityId, reach: f64) -> Outcome {
        let gone = || Failure::new(cause::GONE, "the target is no longer in view");
        let place = || self.world(|world| world.entity(entity.0).map(|entity| entity.position))?.ok_or_else(gone);
        loop {
            self.take_legs()?;
            let aim = place()?;
            if self.position().unwrap_or_default().distance(aim) <= reach {
                return Ok(());
            }
            let strayed = async {
                while place().is_ok_and(|now| now.distance(aim) < 1.0) {
                    self.sleep(LOOK_EVERY).await;
                }
            };
            if let Either::Left((arrived, _)) = select(pin!(self.walk(Goal::Near(aim, reach))), pin!(strayed)).await {
                arrived?;
                // It has come as near as the game's geometry lets it.
                if place()? == aim {
                    return Ok(());
                }
            }
        }
    }
}

impl State {
    /// The session as its game's own type, and the link.
    pub(super) fn session_as<S: Session>(&mut self) -> Outcome<(&mut S, &mut Link)> {
        let session = self.session.as_deref_mut().and_then(downcast_session);
        let session = session.ok_or_else(|| Failure::new(cause::NOT_CONNECTED, "the bot is not connected"))?;
        Ok((session, &mut self.link))
    }
}

impl<S: Session> Acting<S> {
    /// Looks at the session, changes it, or sends through the link. `act` must not call the bot.
    pub fn with<T>(&self, act: impl FnOnce(&mut S, &mut Link) -> Outcome<T>) -> Outcome<T> {
        let mut state = self.bot.change();
        let (session, link) = state.session_as()?;
        act(session, link)
    }

    /// [`Acting::walk`] to a kind of goal that only this game has. `start` gives it to the session.
    pub async fn walk_by(&self, start: impl FnOnce(&mut S, &mut Link) -> Outcome) -> Outcome {
        self.take_legs()?;
        let wait = self.continue_walk(|state| {
            let (session, link) = state.session_as()?;
            start(session, link)
        })?;
        self.wait(wait).await
    }

    /// Waits up to `patience` for the server's answer to what has just been sent. See [`Answer`].
    pub fn answer<T: 'static>(&self, patience: Duration) -> Answer<'_, S, T> {
        Answer::new(&self.bot, patience)
    }

    /// Waits, holding nothing, until the time that `ready_at` gives has come. It asks again after each wait.
    pub async fn pace(&self, ready_at: impl Fn(&mut S, &Link) -> Option<Instant>) -> Outcome {
        loop {
            let ready_at = self.with(|session, link| Ok(ready_at(session, link)))?;
            match ready_at.map(|time| time.saturating_duration_since(self.worker().now())) {
                None | Some(Duration::ZERO) => return Ok(()),
                Some(wait) => self.sleep(wait).await,
            }
        }
    }
}
