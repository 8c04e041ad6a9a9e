//! Saying things, and acknowledging signed lines, through the four chat systems that Minecraft has had.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::packets::chat::{Acknowledgement, ChatCommand, ChatLine, PlayerChat, SeenMessage};
use super::release;
use crate::{Allowance, ChatPace, Failure, Link, Outcome};

/// Signed messages are acknowledged in batches of this many.
const ACKNOWLEDGE_EVERY: u32 = 64;

/// A server adds 20 for each line or command, takes 1 off each tick, and kicks above 200. Two lines are left for lag.
pub(super) fn stock_pace() -> ChatPace {
    ChatPace::Steady(Allowance::new(8, Duration::from_secs(1)))
}

/// A server kicks for a line that is too long, or has certain characters.
pub(super) fn check_line(text: &str, link: &Link) -> Outcome {
    let limit = if release::of(link.protocol()) >= release::V1_11 { 256 } else { 100 };
    if text.encode_utf16().count() > limit {
        return Err(Failure::script(format!("a chat line can have at most {limit} characters")));
    }
    if text.contains(|character: char| character.is_ascii_control() || character == '§') {
        return Err(Failure::script("a chat line cannot hold `§` or control characters"));
    }
    Ok(())
}

#[derive(Default)]
pub(super) struct Chat {
    unacknowledged: u32,
    /// For 1.19.1 and 1.19.2, which acknowledge by naming a message.
    last_signed: Option<Box<SignedMessage>>,
}

struct SignedMessage {
    sender: String,
    signature: Vec<u8>,
}

impl Chat {
    /// A server kicks a client that leaves too many signed messages unacknowledged.
    pub fn acknowledge(&mut self, message: PlayerChat, link: &mut Link) -> Outcome {
        let Some(signature) = message.signature().filter(|signature| !signature.is_empty()) else { return Ok(()) };
        if release::of(link.protocol()) == release::V1_19_1 {
            let sender = message.sender_uuid().into();
            self.last_signed = Some(Box::new(SignedMessage { sender, signature: signature.into() }));
        }
        self.unacknowledged += 1;
        if self.unacknowledged < ACKNOWLEDGE_EVERY {
            return Ok(());
        }
        let seen_count = std::mem::take(&mut self.unacknowledged);
        link.send_if_known(Acknowledgement { seen: self.seen(), seen_count })
    }

    pub fn say(&mut self, text: &str, link: &mut Link) -> Outcome {
        let timestamp = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as i64;
        if let Some(command) = text.strip_prefix('/')
            && link.can_send::<ChatCommand>()
        {
            return link.send(ChatCommand { text: command, timestamp, seen: self.seen() });
        }
        let seen_count = std::mem::take(&mut self.unacknowledged);
        link.send(ChatLine { text, timestamp, seen: self.seen(), seen_count })
    }

    fn seen(&self) -> Vec<SeenMessage<'_>> {
        match &self.last_signed {
            Some(last) => vec![SeenMessage { sender: &last.sender, signature: &last.signature }],
            None => Vec::new(),
        }
    }
}
