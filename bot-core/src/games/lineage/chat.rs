//! What a bot can say, and hearing as plain text.

use bot_packets::{Fit, Packet, Side, fields};

use super::names::Names;
use super::{integer, text};
use crate::{Event, Failure, Link, Outcome};

pub(super) const WANTED: &[&str] = &["S_NORMALCHAT", "S_NPCSHOUT", "S_WHISPERCHAT"];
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
    let (mut plain, mut rest) = (String::with_capacity(text.len()), text);
    while let Some((before, code)) = rest.split_once("\\f") {
        plain += before;
        rest = code.strip_prefix(|it: char| it.is_ascii_graphic()).unwrap_or(code);
    }
    plain + rest
}

/// An `S_SERVERMSG` in words.
pub(super) fn server_message(packet: &Packet) -> String {
    let id = integer(**packet, "message_id");
    let words = MESSAGES.iter().find(|it| it.0 == id).map_or_else(|| format!("message {id}"), |it| it.1.into());
    let args: Vec<_> = packet.get("args").children().filter_map(|arg| arg.as_str()).collect();
    if args.is_empty() { words } else { format!("{words}: {}", args.join(", ")) }
}

pub(super) fn heard(packet: &Packet, names: &Names, link: &mut Link) {
    if link.wants_chat() {
        let text = match &*packet.def.name {
            "S_SERVERMSG" => names.resolve(&server_message(packet)),
            "S_NPCSHOUT" => names.resolve(text(**packet, "text")),
            _ => plain(text(**packet, "text")),
        };
        link.emit(Event::Chat { text, sender: packet.get("sender").as_str().map(Into::into) });
    }
}

/// Text that cannot be sent must fail the caller now, not the connection later.
pub(super) fn check_writable(text: &str, link: &Link) -> Outcome {
    if text.len() > LONGEST_TEXT {
        return Err(Failure::script(format!("a line can have at most {LONGEST_TEXT} bytes")));
    }
    let wire = link.wire();
    wire.encode(wire.resolve(Side::Client, "C_CHAT")?, &fields! { text: text }, Fit::Loose, &mut Vec::new())?;
    Ok(())
}
