//! `stop`

use crate::bot::verb::bot_verb;
use crate::{Acting, Outcome};

bot_verb! {
    /// Ends what the bot is doing: its walk and its actions, which fail with `cancelled`, and any keys that it holds.
    pub struct Stop = stop() {} -> (), needs_world: false, outlives_death: true
}

/// The part of [`Stop`] that every game has.
pub async fn stop<S>(bot: &Acting<S>, _: Stop) -> Outcome {
    bot.change().cancel_actions("the bot was stopped");
    bot.take_legs()
}
