//! What a bot can say, and hearing as plain text.

use super::names::Names;
use super::packets::Say;
use crate::{ChatKind, Event, Failure, Link, Outcome};

/// Fits a frame in any encoding.
const LONGEST_TEXT: usize = 30_000;

// Channels of `S_GLOBALCHAT`.
const CLAN: i64 = 4;
const SERVER: i64 = 9;
const PARTY: i64 = 11;

pub(super) fn kind_of(channel: i64) -> ChatKind {
    match channel {
        CLAN => ChatKind::Guild,
        SERVER => ChatKind::System,
        PARTY => ChatKind::Party,
        _ => ChatKind::Public,
    }
}

/// Without its colour codes: a backslash, `f` and one selector.
pub(super) fn plain(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, code)) = rest.split_once("\\f") {
        plain += before;
        rest = code.strip_prefix(|it: char| it.is_ascii_graphic()).unwrap_or(code);
    }
    plain + rest
}

/// A player's line.
pub(super) fn heard(text: &str, sender: Option<&str>, kind: ChatKind, link: &mut Link) {
    link.emit(Event::Chat { text: plain(text), sender: sender.map(Into::into), kind, number: None });
}

/// A line of the server's or an NPC's, which can refer to the client's text table.
pub(super) fn announced(text: &str, number: Option<i64>, names: &Names, link: &mut Link) {
    link.emit(Event::Chat { text: names.resolve(text), sender: None, kind: ChatKind::System, number });
}

/// Text that cannot be sent must fail the caller now, not the connection later.
pub(super) fn check_writable(text: &str, link: &Link) -> Outcome {
    if text.len() > LONGEST_TEXT {
        return Err(Failure::script(format!("a line can have at most {LONGEST_TEXT} bytes")));
    }
    link.check_sendable(Say { text })
}
