//! Hearing chat, through the four chat systems that Minecraft has had.

use bot_packets::Value;

use super::packets::chat::{LegacyChat, PlayerChat, ProfilelessChat, SystemChat};
use super::text::{self, component, plain};
use crate::text::strip_codes;
use crate::{Event, Link};

/// The place of text that is shown above the hotbar, and is no chat.
const ACTION_BAR: i64 = 2;

pub(super) fn hear_legacy(packet: LegacyChat, link: &mut Link) {
    if packet.place() != ACTION_BAR {
        link.emit(event(packet.content(), None));
    }
}

pub(super) fn hear_system(packet: SystemChat, link: &mut Link) {
    if packet.place() != Some(ACTION_BAR) && packet.is_action_bar() != Some(true) {
        link.emit(event(packet.content(), None));
    }
}

pub(super) fn hear_profileless(packet: ProfilelessChat, link: &mut Link) {
    link.emit(event(packet.content(), Some(text::of_field(packet.sender()))));
}

pub(super) fn hear_player(packet: PlayerChat, link: &mut Link) {
    let sender = Some(text::of_field(packet.sender()));
    if !packet.decorated().is_null() {
        link.emit(event(packet.decorated(), sender));
    } else if let Some(text) = packet.plain_text() {
        link.emit(Event::Chat { text: strip_codes(text), sender });
    } else {
        link.emit(event(packet.signed_content(), sender));
    }
}

/// A line in the game's own form for a player's speech names its sender itself.
fn event(content: Value, sender: Option<String>) -> Event {
    let content = component(content);
    if content["translate"] == "chat.type.text"
        && let Some([speaker, text]) = content["with"].as_array().map(Vec::as_slice)
    {
        return Event::Chat { text: plain(text), sender: Some(plain(speaker)) };
    }
    Event::Chat { text: plain(&content), sender }
}
