//! Saying what a bot keeps apart from its world, and reading formatted text.

use crate::{Bot, Failure, Outcome, Topic, Topics, cause};

impl Bot {
    /// Says before joining that the bot will ask about that. A behaviour that tracks the world keeps every topic.
    pub fn keep(&self, topic: Topic) -> Outcome {
        if !self.link().keeps(topic) && self.state().session.is_some() {
            let message =
                "it is too late to `keep` that once the connection has opened, as servers describe it only once";
            return Err(Failure::script(message));
        }
        self.keep_all(Topics::of(topic));
        Ok(())
    }

    pub(crate) fn keep_all(&self, topics: Topics) {
        let mut state = self.change();
        state.link.topics.add(topics);
        state.refresh_interest();
    }

    /// Formatted text as a player reads it. It takes a packet's field as it comes, or a component as JSON.
    pub fn text(&self, component: &serde_json::Value) -> Outcome<String> {
        let text = self.worker().setup.game.as_ref().and_then(|game| game.text(component));
        text.ok_or_else(|| Failure::new(cause::UNSUPPORTED, "this game has no `text`"))
    }
}
