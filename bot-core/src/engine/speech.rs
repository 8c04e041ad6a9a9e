//! Saying lines: through the queue, to the session, and on to the wait for their echo.

use std::time::Instant;

use super::chat_queue::Queued;
use super::{Bot, State, WaitId};
use crate::Outcome;

impl State {
    /// When the next queued line can leave.
    pub(super) fn line_due(&self) -> Option<Instant> {
        let queue = self.link.chat.as_ref().filter(|queue| queue.len() > 0)?;
        self.session.as_ref().filter(|session| session.can_speak()).map(|_| queue.next_turn(self.link.now()))
    }

    /// Sends the queued lines whose turn has come.
    pub fn speak(&mut self) -> Outcome {
        while self.line_due().is_some() {
            let now = self.link.now();
            let line = match self.link.chat_queue().pop(now) {
                Some(Queued::Line(line)) => line,
                Some(Queued::Turn(turn)) => {
                    self.waits.decide(turn, Ok(()), now);
                    // Later lines stay behind the one that the verb is about to send.
                    break;
                }
                None => break,
            };
            self.with_session(|session, link| session.say(&line, link))?;
            // A line that starts with a sign is a command in one game or another, and is not said aloud.
            if line.starts_with(char::is_alphanumeric) {
                self.echoes.get_or_insert_default().said(&line, &self.link);
                self.refresh_interest();
            }
        }
        Ok(())
    }

    /// Queues a verb's turn, whose wait ends when it has come. Returns whether that is now.
    pub fn queue_chat_turn(&mut self, turn: WaitId) -> Outcome<bool> {
        let now = self.link.now();
        let is_first = self.link.queued_lines() == 0;
        self.link.chat_queue().push(Queued::Turn(turn))?;
        Ok(is_first && self.line_due().is_some() && self.link.chat_queue().pop(now).is_some())
    }

    pub(super) fn time_echo(&mut self, text: &str, sender: Option<&str>) {
        let was_refused = self.link.chat.as_mut().is_some_and(|queue| queue.take_refusal());
        let Some(echoes) = self.echoes.as_mut().filter(|echoes| echoes.is_waiting()) else { return };
        if was_refused {
            echoes.forget_silence();
        }
        if echoes.heard(text, sender, &self.link) {
            let now = self.link.now();
            self.link.chat_queue().count_echo(now);
        }
        self.refresh_interest();
    }

    /// The connection is over: lines that never left are counted, and those without an echo are unanswered.
    pub(super) fn end_speech(&mut self) {
        let dropped = self.link.queued_lines();
        if dropped > 0 {
            self.link.worker.count(self.link.id, "chats_dropped", dropped as i64);
        }
        self.link.chat = None;
        if let Some(echoes) = self.echoes.take() {
            echoes.close(self.link.now());
        }
    }
}

impl Bot {
    /// Says a line in public chat. It never waits: a line that the game's pace holds back is queued.
    pub fn say(&self, text: &str) -> Outcome {
        let mut state = self.change();
        state.require_online()?;
        state.with_session(|session, link| session.check_line(text, link))?;
        state.link.chat_queue().push(Queued::Line(text.into()))?;
        state.requests = state.requests.wrapping_add(1);
        state.speak()
    }
}
