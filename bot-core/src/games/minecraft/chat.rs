//! Hearing and saying things, through the four chat systems that Minecraft has had.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use bot_packets::{Arg, Packet, fields};
use serde_json::Value as Json;

use super::text::{component, plain, strip_codes};
use crate::{Allowance, ChatPace, Event, Failure, Link, Outcome};

pub(super) const WANTED: &[&str] = &["chat", "system_chat", "profileless_chat"];

/// Signed messages are acknowledged in batches of this many.
const ACKNOWLEDGE_EVERY: u32 = 64;
/// `position` in `chat`, and `type` in the first `system_chat`, for text above the hotbar.
const ACTION_BAR: i64 = 2;
/// 1.11 raised the limit on a line from 100 to 256 characters.
const LONG_LINES_FROM: i32 = 315;

/// A server adds 20 for each line or command, takes 1 off each tick, and kicks above 200. Two lines are left for lag.
pub(super) fn stock_pace() -> ChatPace {
    ChatPace::Steady(Allowance::new(8, Duration::from_secs(1)))
}

/// A server kicks for a line that is too long, or has certain characters.
pub(super) fn check_line(text: &str, link: &Link) -> Outcome {
    let limit = if link.protocol().manifest.number >= Some(LONG_LINES_FROM) { 256 } else { 100 };
    if text.encode_utf16().count() > limit {
        return Err(Failure::script(format!("a chat line can have at most {limit} characters")));
    } else if text.contains(|it: char| it.is_ascii_control() || it == '§') {
        return Err(Failure::script("a chat line cannot hold `§` or control characters"));
    }
    Ok(())
}

#[derive(Default)]
pub(super) struct Chat {
    unacknowledged: u32,
    /// For 1.19.1 and 1.19.2, which acknowledge by naming a message: its sender and signature.
    last_signed: Option<Box<(String, Vec<u8>)>>,
}

impl Chat {
    pub fn heard(&mut self, packet: &Packet, link: &mut Link) -> Outcome {
        if link.wants_chat()
            && let Some(event) = event_of(packet)
        {
            link.emit(event);
        }
        let Some(signature @ [_, ..]) = packet.get("signature").as_bytes() else { return Ok(()) };
        if packet.schema().declares(packet.def.record, "previousSignature") {
            self.last_signed =
                Some(Box::new((packet.get("senderUuid").as_str().unwrap_or_default().into(), signature.into())));
        }
        self.unacknowledged += 1;
        if self.unacknowledged >= ACKNOWLEDGE_EVERY && link.can_send_named("message_acknowledgement") {
            self.send(link, "message_acknowledgement", "")?;
        }
        Ok(())
    }

    pub fn say(&mut self, text: &str, link: &mut Link) -> Outcome {
        match text.strip_prefix('/').filter(|_| link.can_send_named("chat_command")) {
            Some(command) => self.send(link, "chat_command", command),
            None => self.send(link, if link.can_send_named("chat_message") { "chat_message" } else { "chat" }, text),
        }
    }

    /// Each of these packets takes the fields it has in this version.
    fn send(&mut self, link: &mut Link, packet: &str, text: &str) -> Outcome {
        // From 1.20.5 an unsigned command acknowledges nothing, so before that it need not either.
        let count = if packet == "chat_command" { 0 } else { std::mem::take(&mut self.unacknowledged) };
        let timestamp = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as i64;
        let (sender, signature) = self.last_signed.as_deref().map_or(("", &[][..]), |it| (&it.0, &it.1));
        let last = [fields! { messageSender: sender, messageSignature: signature }];
        let seen = Arg::Slice(&last[..usize::from(self.last_signed.is_some())]);
        link.send_named(packet, fields! { message: text, command: text, timestamp: timestamp, offset: count, count: count, previousMessages: seen })
    }
}

fn event_of(packet: &Packet) -> Option<Event> {
    let field = |names: &[&str]| names.iter().map(|name| packet.get(name)).find(|value| !value.is_null());
    let is_system = matches!(&*packet.def.name, "chat" | "system_chat");
    if packet.get("isActionBar").is_true()
        || (is_system && field(&["position", "type"]).and_then(|it| it.as_i64()) == Some(ACTION_BAR))
    {
        return None;
    }
    let sender = field(&["networkName", "senderName", "name"]).map(|name| plain(&component(name)));
    let Some(content) = field(&["unsignedChatContent", "signedChatContent", "content", "message"]).map(component)
    else {
        return Some(Event::Chat { text: strip_codes(packet.get("plainMessage").as_str()?), sender });
    };
    Some(match (content["translate"].as_str(), content["with"].as_array().map(Vec::as_slice)) {
        (Some("chat.type.text"), Some::<&[Json]>([sender, text])) => {
            Event::Chat { text: plain(text), sender: Some(plain(sender)) }
        }
        _ => Event::Chat { text: plain(&content), sender },
    })
}
