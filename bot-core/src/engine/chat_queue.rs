//! The lines that a bot has said, held back to the pace that its game allows.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::WaitId;
use crate::{Allowance, Failure, Link, Outcome, cause};

const MAX_QUEUED: usize = 64;

/// How fast a server lets a player speak before it mutes or kicks.
#[derive(Debug, Clone, Copy)]
pub enum ChatPace {
    /// As fast as it likes.
    Free,
    /// A burst, and then steadily.
    Steady(Allowance),
    /// So many lines in a row, where only a pause of that length ends a row.
    Rows {
        /// How many lines a row may have.
        length: u8,
        /// The silence that ends a row.
        pause: Duration,
    },
}

pub(crate) enum Queued {
    Line(String),
    /// A verb that sends a line itself once its wait has ended.
    Turn(WaitId),
}

pub(crate) struct ChatQueue {
    pace: ChatPace,
    lines: VecDeque<Queued>,
    last_line: Option<Instant>,
    /// How many lines the present row has.
    row: u8,
    /// The pace once more, counted by the echoes. A server goes by when it gets to a line, and after a pause of its own
    /// it gets to several at once.
    echo_pace: ChatPace,
    last_echo: Option<Instant>,
    /// Whether [`Link::line_refused`] has been called since the last chat event.
    was_refused: bool,
}

impl ChatQueue {
    pub fn push(&mut self, line: Queued) -> Outcome {
        if self.lines.len() >= MAX_QUEUED {
            let message = format!("{MAX_QUEUED} chat lines are waiting already; the game punishes faster speech");
            return Err(Failure::new(cause::OVER_LIMIT, message));
        }
        self.lines.push_back(line);
        Ok(())
    }

    pub fn withdraw(&mut self, turn: WaitId) {
        self.lines.retain(|line| !matches!(line, Queued::Turn(wait) if *wait == turn));
    }

    pub fn len(&self) -> usize {
        self.lines.len()
    }

    pub fn last_line(&self) -> Option<Instant> {
        self.last_line
    }

    /// The first time from `now` on at which a line may go.
    pub fn next_turn(&self, now: Instant) -> Instant {
        self.next_turn_by(self.pace, now).max(self.next_turn_by(self.echo_pace, now))
    }

    fn next_turn_by(&self, pace: ChatPace, now: Instant) -> Instant {
        match (pace, self.silent_since()) {
            (ChatPace::Steady(allowance), _) => allowance.next(now),
            (ChatPace::Rows { length, pause }, Some(last)) if self.row >= length => now.max(last + pause),
            _ => now,
        }
    }

    fn silent_since(&self) -> Option<Instant> {
        self.last_line.max(self.last_echo)
    }

    /// One of the bot's lines has come back, so the server has got to it by now.
    pub fn count_echo(&mut self, now: Instant) {
        if let ChatPace::Steady(allowance) = &mut self.echo_pace {
            allowance.owe(now);
        }
        self.last_echo = Some(now);
    }

    pub fn take_refusal(&mut self) -> bool {
        std::mem::take(&mut self.was_refused)
    }

    /// Takes the oldest line, if its turn has come.
    pub fn pop(&mut self, now: Instant) -> Option<Queued> {
        let is_its_turn = self.next_turn(now) == now;
        let line = self.lines.pop_front_if(|_| is_its_turn)?;
        self.count_line(now);
        Some(line)
    }

    fn count_line(&mut self, now: Instant) {
        let silent_since = self.silent_since();
        match &mut self.pace {
            ChatPace::Free => {}
            ChatPace::Steady(allowance) => allowance.spend(now),
            ChatPace::Rows { pause, .. } => {
                let is_same_row = silent_since.is_some_and(|last| now < last + *pause);
                self.row = if is_same_row { self.row.saturating_add(1) } else { 1 };
            }
        }
        self.last_line = Some(now);
    }
}

impl Link {
    pub(crate) fn chat_queue(&mut self) -> &mut ChatQueue {
        self.chat.get_or_insert_with(|| {
            let pace = self.worker.setup.game.as_ref().map_or(ChatPace::Free, |game| game.chat_pace());
            Box::new(ChatQueue {
                pace,
                lines: VecDeque::new(),
                last_line: None,
                row: 0,
                echo_pace: pace,
                last_echo: None,
                was_refused: false,
            })
        })
    }

    pub(crate) fn queued_lines(&self) -> usize {
        self.chat.as_ref().map_or(0, |queue| queue.len())
    }

    /// A line has left in another way than by `say`, and counts towards the server's limit all the same.
    pub fn count_line(&mut self) {
        let now = self.now();
        self.chat_queue().count_line(now);
    }

    /// The chat event that the session emits next may be the server's answer to a line that it will not echo, as when
    /// the bot is muted. Such a server is not dead.
    pub fn line_refused(&mut self) {
        if let Some(queue) = &mut self.chat {
            queue.was_refused = true;
        }
    }

    /// When a line that does not go through `say` may leave.
    pub fn next_chat_turn(&mut self) -> Instant {
        let now = self.now();
        self.chat_queue().next_turn(now)
    }

    /// The character's name, where it is not the account's. The echo of a line is known by it.
    pub fn set_character(&mut self, name: &str) {
        self.character = (!name.is_empty() && name != self.username()).then(|| name.into());
    }

    pub(crate) fn character(&self) -> &str {
        self.character.as_deref().unwrap_or(self.username())
    }
}
