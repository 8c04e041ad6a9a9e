//! One call of a verb: what ends it early, whichever game does it.

use std::pin::pin;
use std::task::Poll;
use std::time::Duration;

use bot_packets::schema::did_you_mean;
use futures::future::{Either, FutureExt, LocalBoxFuture, select};

use super::Verb;
use crate::engine::Legs;
use crate::engine::Until;
use crate::store::Value;
use crate::{Bot, Failure, LONGEST_WAIT, Outcome, cause};

/// A verb that begins when it is awaited. Dropping its future cancels it.
#[must_use = "a verb does nothing until it is awaited"]
pub struct Call<'a, V> {
    bot: &'a Bot,
    pub(crate) verb: V,
    timeout: Duration,
}

impl<V> Call<'_, V> {
    /// Gives all of it this long, in place of the verb's own default.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }
}

impl<'a, V: Verb> IntoFuture for Call<'a, V> {
    type Output = Outcome<V::Output>;
    type IntoFuture = LocalBoxFuture<'a, Self::Output>;

    fn into_future(self) -> Self::IntoFuture {
        let action = self.bot.run_verb(self.verb, self.timeout, Legs::default());
        if V::SPEC.rules.only_looks {
            return Box::pin(self.bot.share_thread().then(|()| action));
        }
        Box::pin(self.bot.never_at_once(action))
    }
}

impl Bot {
    /// Does any verb, such as one that a game outside this crate has declared.
    pub fn perform<V: Verb>(&self, verb: V) -> Call<'_, V> {
        Call { bot: self, verb, timeout: V::SPEC.rules.timeout }
    }

    /// Lets the thread's other bots run even if `action` ends at once, so that a loop around it cannot starve them.
    pub(crate) async fn never_at_once<T>(&self, action: impl Future<Output = T>) -> T {
        let mut action = pin!(action);
        match futures::poll!(&mut action) {
            Poll::Pending => action.await,
            Poll::Ready(outcome) => {
                self.sleep(Duration::ZERO).await;
                outcome
            }
        }
    }

    pub(super) async fn run_verb<V: Verb>(&self, verb: V, timeout: Duration, legs: Legs) -> Outcome<V::Output> {
        let name = V::SPEC.name;
        let rules = V::SPEC.rules;
        verb.check()?;
        let entry = self.worker().setup.game.as_ref().and_then(|game| game.verbs().find(name));
        let entry = entry.ok_or_else(|| Failure::new(cause::UNSUPPORTED, format!("this game has no `{name}`")))?;
        self.state().require_online()?;
        if rules.needs_world {
            self.world(|_| ())?;
        }
        let until = Until::Verb { name, outlives_death: rules.outlives_death };
        let output = self.unless_cut_short(until, timeout, (entry.start)(self.clone(), legs, Box::new(verb))).await?;
        Ok(*output.downcast().expect("the entry took this verb, so it gave its output"))
    }

    /// The wait for `until` only ever fails: at the timeout, with the connection, or by death.
    async fn unless_cut_short<T>(
        &self,
        until: Until,
        timeout: Duration,
        work: LocalBoxFuture<'_, Outcome<T>>,
    ) -> Outcome<T> {
        let cut_short = pin!(self.wait(self.begin_wait(until, self.worker().now(), timeout)));
        match select(cut_short, work).await {
            Either::Left((outcome, _)) => Err(outcome.expect_err("nothing wakes a verb's own wait but a failure")),
            Either::Right((output, _)) => output,
        }
    }

    /// Does one of the `calls` of a protocol's own session, and gives its results. `None` stands for Lua's nil.
    pub async fn call_session(&self, name: &str, arguments: Vec<Option<Value>>) -> Outcome<Vec<Option<Value>>> {
        let game = self.worker().setup.game.as_deref();
        let known = game.map(|game| game.calls()).unwrap_or_default();
        let Some(game) = game.filter(|_| known.iter().any(|it| it == name)) else {
            let hint = did_you_mean(name, known.iter().map(String::as_str));
            return Err(Failure::new(cause::BAD_SCRIPT, format!("this protocol's session has no call `{name}`{hint}")));
        };
        let until = Until::Verb { name: "call", outlives_death: true };
        self.unless_cut_short(until, LONGEST_WAIT, game.start_call(self.clone(), name, arguments)).await
    }

    /// For work that is no verb, and waits as one does.
    #[cfg(feature = "lua")]
    pub(crate) fn acting<S>(self) -> super::Acting<S> {
        super::Acting::new(self, Legs::default())
    }
}
