//! Getting into the world, and walking in it.

use std::pin::pin;
use std::time::Duration;

use futures::future::{Either, select};

use super::Waiting;
use crate::engine::WaitId;
use crate::{Bot, DEFAULT_TIMEOUT, Direction, Failure, Goal, Outcome, Position, WalkOptions, cause};

/// Without a pause, a loop around a walled-in bot would spin.
const PAUSE_WHEN_BLOCKED: Duration = Duration::from_millis(250);
/// A walk that makes progress may take as long as it needs.
const UNLIMITED: Duration = Duration::MAX;

impl Bot {
    /// Opens the connection and leaves the login to the behaviour.
    pub fn connect(&self) -> Waiting<'_, ()> {
        Waiting::new(self.clone(), DEFAULT_TIMEOUT, move |timeout| self.wait(self.begin_connect(timeout)))
    }

    /// Connects, logs in and enters the world. The session then answers keep-alives and the like by itself.
    pub fn join(&self) -> Waiting<'_, ()> {
        Waiting::new(self.clone(), DEFAULT_TIMEOUT, async move |timeout| self.wait(self.begin_join(timeout)?).await)
    }

    /// Walks one tile or block.
    pub fn step(&self, direction: Direction) -> Waiting<'_, ()> {
        self.walk_with(Goal::Step(direction), WalkOptions::default())
    }

    /// Walks to a place. A new movement, or death, cancels it.
    pub fn walk_to(&self, place: Position) -> Waiting<'_, ()> {
        self.walk_with(Goal::To(place), WalkOptions::default())
    }

    /// Walks to any kind of goal, such as [near](Goal::Near) a place.
    pub fn walk_with(&self, goal: Goal, options: WalkOptions) -> Waiting<'_, ()> {
        Waiting::new(self.clone(), UNLIMITED, async move |timeout| {
            self.arrive_within(self.begin_walk(goal, options)?, timeout).await
        })
    }

    /// Walks to one random place within `radius` of where the bot first wandered from. False if it did not get there.
    pub fn wander(&self, radius: f64) -> Waiting<'_, bool> {
        Waiting::new(self.clone(), UNLIMITED, async move |timeout| {
            match self.arrive_within(self.begin_wander(radius)?, timeout).await {
                Ok(()) => Ok(true),
                Err(failure) if failure.cause == cause::BLOCKED => {
                    self.sleep(PAUSE_WHEN_BLOCKED).await;
                    Ok(false)
                }
                Err(failure) => Err(failure),
            }
        })
    }

    async fn arrive_within(&self, walk: WaitId, timeout: Duration) -> Outcome {
        let walk = self.wait(walk);
        if timeout == UNLIMITED {
            return walk.await;
        }
        match select(pin!(walk), pin!(self.sleep(timeout))).await {
            Either::Left((outcome, _)) => outcome,
            Either::Right(_) => {
                let message = format!("the walk was not done within {}", humantime::format_duration(timeout));
                Err(Failure::new(cause::TIMEOUT, message))
            }
        }
    }
}
