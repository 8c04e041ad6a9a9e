//! Hearing, and the limits on what a bot says.

use std::time::Duration;

use bot_packets::{Packet, fields};

use super::{integer, text};
use crate::{ChatPace, Event, Failure, Link, Outcome};

pub(super) const WANTED: &[&str] = &["ObjectChat"];

/// In UTF-16 units. The server kicks for more.
const LONGEST_LINE: usize = 80;
/// The server mutes the seventh line of a row with no pause of 2 s. The extra half second is for jitter.
pub(super) const PACE: ChatPace = ChatPace::Rows { length: 6, pause: Duration::from_millis(2500) };
const WHISPER_IN: i64 = 6;

pub(super) fn check_line(line: &str) -> Outcome {
    if line.encode_utf16().count() > LONGEST_LINE {
        return Err(Failure::script(format!("a chat line can have at most {LONGEST_LINE} characters")));
    }
    Ok(())
}

pub(super) fn say(line: &str, link: &mut Link) -> Outcome {
    link.send_named("Chat", fields! { Message: line })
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
