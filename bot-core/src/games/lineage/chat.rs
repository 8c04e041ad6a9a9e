//! What a bot can say, and hearing as plain text.

use super::names::Names;
use super::packets::{Say, ServerMessage};
use crate::{Event, Failure, Link, Outcome};

pub(super) const TOO_FAST: i64 = 945;
/// Fits a frame in any encoding.
const LONGEST_TEXT: usize = 30_000;

/// The server sends only a number. These are the ones that explain why a bot is not heard, refused or dropped.
const MESSAGES: &[(i64, &str)] = &[
    (73, "that player is not online"),
    (79, "nothing happened"),
    (82, "that is too heavy to carry"),
    (110, "the load is too heavy to fight with"),
    (117, "that player ignores you"),
    (153, "muted for two minutes for speaking too often"),
    (189, "not enough adena"),
    (195, "world chat needs a higher level"),
    (205, "that player has turned whispers off"),
    (242, "you are muted"),
    (263, "the inventory is full"),
    (264, "this class cannot use that item"),
    (404, "whispering needs a higher level"),
    (623, "that item is another player's"),
    (TOO_FAST, "the speed check failed"),
];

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

/// An `S_SERVERMSG` in words.
pub(super) fn server_message(message: ServerMessage) -> String {
    let id = message.message_id();
    let words = match MESSAGES.iter().find(|(known, _)| *known == id) {
        Some((_, words)) => words.to_string(),
        None => format!("message {id}"),
    };
    let args: Vec<&str> = message.args().collect();
    if args.is_empty() { words } else { format!("{words}: {}", args.join(", ")) }
}

/// A player's line.
pub(super) fn heard(text: &str, sender: Option<&str>, link: &mut Link) {
    link.emit(Event::Chat { text: plain(text), sender: sender.map(Into::into) });
}

/// A line of the server's or an NPC's, which can refer to the client's text table.
pub(super) fn announced(text: &str, names: &Names, link: &mut Link) {
    link.emit(Event::Chat { text: names.resolve(text), sender: None });
}

/// Text that cannot be sent must fail the caller now, not the connection later.
pub(super) fn check_writable(text: &str, link: &Link) -> Outcome {
    if text.len() > LONGEST_TEXT {
        return Err(Failure::script(format!("a line can have at most {LONGEST_TEXT} bytes")));
    }
    link.check_sendable(Say { text })
}
