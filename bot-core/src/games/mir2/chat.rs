//! Hearing, and the limits on what a bot says.

use std::time::Duration;

use super::packets::{ChatLine, NearbyLine};
use crate::{ChatKind, ChatPace, Event, Failure, Outcome};

/// In UTF-16 units. The server kicks for more.
const LONGEST_LINE: usize = 80;
/// The server mutes the seventh line of a row with no pause of 2 s. The extra half second is for jitter.
pub(super) const PACE: ChatPace = ChatPace::Rows { length: 6, pause: Duration::from_millis(2500) };

// Kinds of line, by their numbers on the wire.
const NORMAL: i64 = 0;
const SHOUTS: [i64; 3] = [1, 14, 15];
pub(super) const NOTICE: i64 = 2;
pub(super) const HINT: i64 = 3;
const GROUP: i64 = 5;
const WHISPER_IN: i64 = 6;
pub(super) const WHISPER_OUT: i64 = 7;
const GUILD: i64 = 8;

fn kind_of(number: i64) -> ChatKind {
    match number {
        NORMAL => ChatKind::Public,
        _ if SHOUTS.contains(&number) => ChatKind::Public,
        WHISPER_IN => ChatKind::Whisper,
        GROUP => ChatKind::Party,
        GUILD => ChatKind::Guild,
        _ => ChatKind::System,
    }
}

pub(super) fn check_line(line: &str) -> Outcome {
    if line.encode_utf16().count() > LONGEST_LINE {
        return Err(Failure::script(format!("a chat line can have at most {LONGEST_LINE} characters")));
    }
    Ok(())
}

/// The server writes the speaker into the text: `Name=> hi` in a whisper, and `(!)Name:hi` in a shout.
pub(super) fn heard(packet: ChatLine) -> Event {
    let line = packet.text();
    let kind = kind_of(packet.kind());
    if kind == ChatKind::Whisper {
        return event(line, line.split_once("=>"), kind);
    }
    let shout = line.trim_start().strip_prefix("(!)");
    event(line, shout.and_then(|shout| shout.split_once(':')), kind)
}

/// What is said nearby comes as `Name: hi`.
pub(super) fn heard_nearby(packet: NearbyLine) -> Event {
    let line = packet.text();
    event(line, line.split_once(':'), kind_of(packet.kind()))
}

/// `parts` is the line, split where the speaker's name would end. No name has a space.
fn event(line: &str, parts: Option<(&str, &str)>, kind: ChatKind) -> Event {
    match parts {
        Some((name, said)) if !name.contains(' ') => Event::Chat {
            text: said.strip_prefix(' ').unwrap_or(said).into(),
            sender: Some(name.into()),
            kind,
            number: None,
        },
        _ => Event::Chat { text: line.into(), sender: None, kind, number: None },
    }
}
