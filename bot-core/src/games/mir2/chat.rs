//! Hearing, and the limits on what a bot says.

use std::time::Duration;

use super::packets::{ChatLine, NearbyLine};
use crate::{ChatPace, Event, Failure, Outcome};

/// In UTF-16 units. The server kicks for more.
const LONGEST_LINE: usize = 80;
/// The server mutes the seventh line of a row with no pause of 2 s. The extra half second is for jitter.
pub(super) const PACE: ChatPace = ChatPace::Rows { length: 6, pause: Duration::from_millis(2500) };

// Kinds of line, by their numbers on the wire.
pub(super) const NOTICE: i64 = 2;
const WHISPER_IN: i64 = 6;
pub(super) const WHISPER_OUT: i64 = 7;

pub(super) fn check_line(line: &str) -> Outcome {
    if line.encode_utf16().count() > LONGEST_LINE {
        return Err(Failure::script(format!("a chat line can have at most {LONGEST_LINE} characters")));
    }
    Ok(())
}

/// The server writes the speaker into the text: `Name=> hi` in a whisper, and `(!)Name:hi` in a shout.
pub(super) fn heard(packet: ChatLine) -> Event {
    let line = packet.text();
    if packet.kind() == WHISPER_IN {
        return event(line, line.split_once("=>"));
    }
    let shout = line.trim_start().strip_prefix("(!)");
    event(line, shout.and_then(|shout| shout.split_once(':')))
}

/// What is said nearby comes as `Name: hi`.
pub(super) fn heard_nearby(packet: NearbyLine) -> Event {
    let line = packet.text();
    event(line, line.split_once(':'))
}

/// `parts` is the line, split where the speaker's name would end. No name has a space.
fn event(line: &str, parts: Option<(&str, &str)>) -> Event {
    match parts {
        Some((name, said)) if !name.contains(' ') => {
            Event::Chat { text: said.strip_prefix(' ').unwrap_or(said).into(), sender: Some(name.into()) }
        }
        _ => Event::Chat { text: line.into(), sender: None },
    }
}
