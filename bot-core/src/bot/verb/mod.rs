//! Verbs: actions on the world, each an async function that Lua and Rust share.
//!
//! [`verb!`](crate::verb) states a verb's arguments once. A game does it with an `async fn(&Acting<Session>, Verb)`,
//! which it enters in its [`Verbs`]. Cancelling a verb is dropping its future.

mod acting;
mod answer;
mod argument;
mod call;
mod declare;

use std::any::Any;

pub(crate) use acting::LOOK_EVERY;
pub use acting::{Acting, Part};
pub use answer::Answer;
pub use argument::{Argument, Arguments, Count, EntityId, ItemChoice, VerbOutput};
use bot_packets::bind::Spec;
pub use call::Call;
pub(crate) use declare::bot_verb;
use futures::future::LocalBoxFuture;
use serde_json::Value as Json;

use crate::engine::{Legs, VerbEntry};
use crate::{Bot, Failure, Outcome, VerbSpec, Verbs};

/// A verb with its arguments. [`verb!`](crate::verb) implements it.
pub trait Verb: Sized + 'static {
    /// What it gives when it has succeeded.
    type Output: VerbOutput;

    /// Its name, arguments and rules.
    const SPEC: &'static VerbSpec;

    /// Reads what a script has given.
    fn read(given: &mut Arguments) -> Outcome<Self>;

    /// Refuses arguments that are of the right types but make no sense.
    fn check(&self) -> Outcome;
}

impl Verbs {
    /// Enters a game's way of doing a verb, in place of any earlier one.
    pub fn with<S: 'static, V: Verb>(
        self,
        run: impl AsyncFn(&Acting<S>, V) -> Outcome<V::Output> + Copy + Send + Sync + 'static,
    ) -> Verbs {
        self.with_packets(run, &[])
    }

    /// [`Verbs::with`] for a verb whose file has a [`packets!`](bot_packets::packets) block of its own. Those
    /// packets are checked at start-up together with the session's.
    pub fn with_packets<S: 'static, V: Verb>(
        mut self,
        run: impl AsyncFn(&Acting<S>, V) -> Outcome<V::Output> + Copy + Send + Sync + 'static,
        packets: &'static [&'static Spec],
    ) -> Verbs {
        let start = move |bot: Bot, legs: Legs, verb: Box<dyn Any>| -> LocalBoxFuture<'static, _> {
            Box::pin(async move {
                let clash = |_| Failure::script(format!("two different verbs are called `{}`", V::SPEC.name));
                let output = run(&Acting::new(bot, legs), *verb.downcast().map_err(clash)?).await?;
                Ok(Box::new(output) as Box<dyn Any>)
            })
        };
        self.0.retain(|entry| entry.spec.name != V::SPEC.name);
        self.0.push(VerbEntry {
            spec: V::SPEC,
            packets,
            start: Box::new(start),
            start_from_script: start_from_script::<V>,
        });
        self
    }
}

fn start_from_script<V: Verb>(bot: Bot, values: Vec<Json>) -> Outcome<LocalBoxFuture<'static, Outcome<Json>>> {
    let mut given = Arguments::new(V::SPEC, values)?;
    let verb = V::read(&mut given)?;
    let timeout = given.option("timeout", Some(V::SPEC.rules.timeout))?;
    Ok(Box::pin(async move {
        let output = bot.run_verb(verb, timeout, Legs::default()).await?;
        serde_json::to_value(output).map_err(|error| Failure::script(error.to_string()))
    }))
}
