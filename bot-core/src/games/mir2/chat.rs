//! Hearing, and saying things at a pace that does not get the bot muted.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use bot_packets::{Packet, fields};

use super::{integer, text};
use crate::{Event, Failure, Link, Outcome};

pub(super) const WANTED: &[&str] = &["ObjectChat"];

/// In UTF-16 units. The server kicks for more.
const LONGEST_LINE: usize = 80;
/// The server mutes the seventh line of a row with no pause of 2 s. The extra half second is for jitter.
const LONGEST_ROW: u8 = 6;
const PAUSE: Duration = Duration::from_millis(2500);
const MAX_QUEUED: usize = 64;
const WHISPER_IN: i64 = 6;

#[derive(Default)]
pub(super) struct Chat {
    queued: VecDeque<String>,
    row: u8,
    /// When the pause after the last line is long enough to end the row.
    row_ends: Option<Instant>,
}

impl Chat {
    pub fn say(&mut self, line: &str) -> Outcome {
        if line.encode_utf16().count() > LONGEST_LINE {
            return Err(Failure::script(format!("a chat line can have at most {LONGEST_LINE} characters")));
        } else if self.queued.len() >= MAX_QUEUED {
            return Err(Failure::script(format!(
                "{MAX_QUEUED} chat lines are waiting already; the server allows {LONGEST_ROW} every {PAUSE:?}"
            )));
        }
        self.queued.push_back(line.into());
        Ok(())
    }

    pub fn due(&self) -> Option<Instant> {
        self.row_ends.filter(|_| !self.is_empty())
    }

    pub fn is_empty(&self) -> bool {
        self.queued.is_empty()
    }

    pub fn tick(&mut self, link: &mut Link) -> Outcome {
        while (self.row < LONGEST_ROW || self.row_ends <= Some(link.now()))
            && let Some(line) = self.queued.pop_front()
        {
            link.send("Chat", fields! { Message: line })?;
            self.count_line(link.now());
        }
        Ok(())
    }

    pub fn count_line(&mut self, now: Instant) {
        self.row = if self.row_ends > Some(now) { self.row.saturating_add(1) } else { 1 };
        self.row_ends = Some(now + PAUSE);
    }
}

/// The server writes the speaker into the text: `Name: hi` nearby, `(!)Name:hi` in a shout, `Name=> hi` in a whisper.
pub(super) fn event_of(packet: &Packet) -> Event {
    let is_nearby = packet.def.name == "ObjectChat";
    let line = text(packet.fields, if is_nearby { "Text" } else { "Message" });
    let spoken = match line.trim_start().strip_prefix("(!)") {
        _ if is_nearby => line.split_once(':'),
        _ if integer(packet.fields, "Type") == WHISPER_IN => line.split_once("=>"),
        shout => shout.and_then(|it| it.split_once(':')),
    };
    match spoken.filter(|(name, _)| !name.contains(' ')) {
        Some((name, said)) => {
            Event::Chat { text: said.strip_prefix(' ').unwrap_or(said).into(), sender: Some(name.into()) }
        }
        None => Event::Chat { text: line.into(), sender: None },
    }
}
