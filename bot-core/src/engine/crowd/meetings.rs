//! Which bots wait for which, and when they may all go on.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::Duration;

use futures::channel::oneshot;

use super::{Plan, PlannedRole};
use crate::metrics::MAX_NAMES;
use crate::system::lock;
use crate::{Failure, Outcome, cause};

/// How many bots met, or why they did not.
type News = Outcome<u64>;

/// The meetings of a process.
#[derive(Default)]
pub(crate) struct Meetings(Mutex<Register>);

#[derive(Default)]
struct Register {
    /// Those at which some bot waits now, by name.
    rounds: BTreeMap<String, Round>,
    /// Those that take place only once and have done so, with the number of bots that met.
    held: BTreeMap<String, u64>,
    /// By role, how many bots have ended.
    ended: BTreeMap<usize, u64>,
}

struct Round {
    size: Option<u64>,
    is_once: bool,
    /// By the bots' ids.
    waiting: BTreeMap<u64, oneshot::Sender<News>>,
}

impl Round {
    fn end(self, news: &News) {
        for sender in self.waiting.into_values() {
            // A bot may have stopped waiting just now.
            let _ = sender.send(news.clone());
        }
    }
}

impl Register {
    /// How many of a role's bots have not ended.
    fn left_of(&self, role: PlannedRole) -> u64 {
        role.bots.saturating_sub(self.ended.get(&role.index).copied().unwrap_or(0))
    }

    /// How many bots make that round complete.
    fn quorum(&self, name: &str, plan: Option<&dyn Plan>) -> u64 {
        let possible = plan.map(|plan| plan.roles_using(name).into_iter().map(|role| self.left_of(role)).sum());
        self.rounds[name].size.into_iter().chain(possible).min().unwrap_or(1)
    }

    fn end_if_complete(&mut self, name: &str, plan: Option<&dyn Plan>) {
        let present = self.rounds[name].waiting.len() as u64;
        if present >= self.quorum(name, plan)
            && let Some(round) = self.rounds.remove(name)
        {
            if round.is_once {
                self.held.insert(name.into(), present);
            }
            round.end(&Ok(present));
        }
    }
}

impl Meetings {
    /// Has the bot wait. Once it has dropped the receiver, it must [withdraw](Meetings::withdraw).
    pub fn arrive(
        &self,
        bot: u64,
        name: &str,
        size: Option<u64>,
        is_once: bool,
        plan: Option<&dyn Plan>,
    ) -> Outcome<oneshot::Receiver<News>> {
        let (sender, receiver) = oneshot::channel();
        let mut register = lock(&self.0);
        if size == Some(0) {
            return Err(Failure::script("a meeting needs at least 1 bot"));
        } else if let Some(&met) = register.held.get(name) {
            let _ = sender.send(Ok(met));
            return Ok(receiver);
        } else if is_once && register.held.len() >= MAX_NAMES {
            return Err(Failure::script(format!("a run can have at most {MAX_NAMES} meetings with `once`")));
        }
        let new_round = Round { size, is_once, waiting: BTreeMap::new() };
        let round = register.rounds.entry(name.into()).or_insert(new_round);
        if round.size != size || round.is_once != is_once {
            return Err(Failure::script(format!("other bots wait at `{name}` with another `bots` or `once`")));
        } else if round.waiting.contains_key(&bot) {
            return Err(Failure::script(format!("this bot is waiting at `{name}` already")));
        }
        round.waiting.insert(bot, sender);
        register.end_if_complete(name, plan);
        Ok(receiver)
    }

    /// A bot's time is up. All who wait with it are told so at once, so that those who go on still do so together.
    pub fn call_off(&self, bot: u64, name: &str, waited: Duration, plan: Option<&dyn Plan>) {
        let mut register = lock(&self.0);
        if !register.rounds.get(name).is_some_and(|round| round.waiting.contains_key(&bot)) {
            return;
        }
        let quorum = register.quorum(name, plan);
        if let Some(round) = register.rounds.remove(name) {
            let present = round.waiting.len();
            let waited = humantime::format_duration(waited);
            let message = format!("only {present} of {quorum} bots came to `{name}` within {waited}");
            round.end(&Err(Failure::new(cause::TIMEOUT, message)));
        }
    }

    /// The bot no longer waits, though it may come again.
    pub fn withdraw(&self, bot: u64, name: &str) {
        let rounds = &mut lock(&self.0).rounds;
        // Another of its handlers may be waiting for the next round by now.
        if let Some(round) = rounds.get_mut(name)
            && round.waiting.get(&bot).is_some_and(oneshot::Sender::is_canceled)
        {
            round.waiting.remove(&bot);
            if round.waiting.is_empty() {
                rounds.remove(name);
            }
        }
    }

    pub(super) fn strike_off(&self, bot: u64, plan: Option<&dyn Plan>) {
        let mut register = lock(&self.0);
        register.rounds.retain(|_, round| {
            round.waiting.remove(&bot);
            !round.waiting.is_empty()
        });
        let Some(role) = plan.map(|plan| plan.role_of(bot)) else { return };
        *register.ended.entry(role.index).or_default() += 1;
        // Thousands of small groups may be waiting, and one that lacked only this bot holds all the rest of its role.
        let left = register.left_of(role);
        let large_enough = register.rounds.iter().filter(|(_, round)| round.waiting.len() as u64 >= left);
        for name in large_enough.map(|(name, _)| name.clone()).collect::<Vec<_>>() {
            register.end_if_complete(&name, plan);
        }
    }
}
