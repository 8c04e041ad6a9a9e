//! A bot's end of the messages between bots.

use std::rc::Rc;

use super::post::{Delivery, Message};
use super::{Bot, Engine};
use crate::{EventKind, Outcome};

/// A bot lets the others have a turn after this many.
const MESSAGES_PER_TURN: usize = 256;

impl Bot {
    /// Sends a `message` event to the bot of that name in this process, or to every other one.
    pub fn tell(&self, to: Option<&str>, data: serde_json::Value) -> Outcome {
        self.worker().shared.post.send(self.id(), self.name(), to, data)
    }

    fn wants_message(&self, message: &Message) -> bool {
        let link = &self.state().link;
        let is_addressed = message.to.as_ref().map_or(message.sender != self.id(), |to| to == link.username());
        is_addressed && link.wants(EventKind::Message)
    }

    /// A bot that has earlier messages to read will come to this one by itself.
    pub(crate) fn receive(&self, delivery: &Rc<Delivery>) {
        let is_reading = self.state().unread.is_some();
        if !is_reading && self.wants_message(&delivery.message) {
            self.change().unread = Some(delivery.clone());
        }
    }
}

impl Engine {
    #[cold]
    pub(super) fn read_messages(&self) {
        for _ in 0..MESSAGES_PER_TURN {
            let Some(delivery) = self.bot.state().unread.take() else { return };
            self.bot.state().unread = delivery.next.get().cloned();
            if self.bot.wants_message(&delivery.message) {
                self.announce(&delivery.message.event, self.newest_wait());
            }
        }
    }
}
