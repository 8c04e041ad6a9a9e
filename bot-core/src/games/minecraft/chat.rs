//! Saying things, and acknowledging signed lines, through the four chat systems that Minecraft has had.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::online::{ChatKey, KeySource, RenewedKey};
use super::packets::chat::{Acknowledgement, ChatCommand, ChatLine, PlayerChat, SeenMessage};
use super::packets::login::StartConfiguration;
use super::packets::signing::{DeclaredCommands, GrantedProfile, ServerJoined, StatusChange};
use super::release;
use super::session::MinecraftSession;
use super::signing::{Signer, unix_millis};
use crate::Need::{Always, Signing};
use crate::store::disk::checksum;
use crate::{Allowance, ChatPace, Failure, Handlers, Link, Outcome};

/// An unsigned line vouches for none of the lines that the bot has seen.
const NONE_ACKNOWLEDGED: &[u8] = &[0; 3];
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

pub(super) fn routes(table: Handlers<MinecraftSession>) -> Handlers<MinecraftSession> {
    table
        .on::<ServerJoined>(Always, |session, packet, link| session.chat.joined(packet, link))
        .on::<PlayerChat>(Always, |session, packet, link| session.chat.acknowledge(packet, link))
        .note::<GrantedProfile>(Signing, |session, packet, _| session.chat.tell_signer(|it| it.profile_granted(packet)))
        .note::<DeclaredCommands>(Signing, |session, packet, _| {
            session.chat.tell_signer(|it| it.learn_commands(packet))
        })
        .note::<StatusChange>(Signing, |session, packet, _| session.chat.tell_signer(|it| it.status_changed(packet)))
        .note::<StartConfiguration>(Signing, |session, _, _| session.chat.tell_signer(Signer::left))
}

#[derive(Default)]
pub(super) struct Chat {
    unacknowledged: u32,
    /// A checksum of the last signature, which is all that a bot that does not sign keeps of it.
    last_checksum: u32,
    extra: Option<Box<Extra>>,
}

/// What few bots need. No release has a use for both.
enum Extra {
    /// For 1.19.1 and 1.19.2, which acknowledge by naming a message.
    LastSigned {
        sender: String,
        signature: Vec<u8>,
    },
    Signer(Box<Signer>),
}

impl Chat {
    /// From now on the bot signs what it says, whenever it has a key.
    pub fn sign_with(&mut self, source: KeySource, key: Option<Arc<ChatKey>>, link: &mut Link) {
        self.extra = Some(Box::new(Extra::Signer(Box::new(Signer::new(source, key, link)))));
    }

    pub fn renew_key(&mut self, RenewedKey(key): RenewedKey, link: &mut Link) -> Outcome {
        self.signer().map_or(Ok(()), |signer| signer.renew(key, link))
    }

    fn signer(&mut self) -> Option<&mut Signer> {
        match self.extra.as_deref_mut() {
            Some(Extra::Signer(signer)) => Some(signer),
            _ => None,
        }
    }

    fn tell_signer(&mut self, tell: impl FnOnce(&mut Signer)) {
        if let Some(signer) = self.signer() {
            tell(signer);
        }
    }

    /// A new server counts signed lines afresh from its `login` packet, though the bot is not placed yet.
    fn joined(&mut self, packet: ServerJoined, link: &mut Link) -> Outcome {
        self.unacknowledged = 0;
        if let Some(signer) = self.signer() {
            return signer.joined(packet, link);
        }
        *self = Chat::default();
        Ok(())
    }

    /// A server kicks a client that leaves too many signed messages unacknowledged, or acknowledges too many.
    fn acknowledge(&mut self, message: PlayerChat, link: &mut Link) -> Outcome {
        let Some(signature) = message.signature().filter(|signature| !signature.is_empty()) else { return Ok(()) };
        if release::of(link.protocol()) == release::V1_19_1 {
            let sender = message.sender_uuid().into();
            self.extra = Some(Box::new(Extra::LastSigned { sender, signature: signature.into() }));
        } else if !self.counts(signature) {
            return Ok(());
        }
        self.unacknowledged += 1;
        if self.unacknowledged < ACKNOWLEDGE_EVERY {
            return Ok(());
        }
        let seen_count = std::mem::take(&mut self.unacknowledged);
        link.send_if_known(Acknowledgement { seen: self.seen(), seen_count })
    }

    /// A line that comes twice in a row, as a whisper to oneself does, counts once.
    fn counts(&mut self, signature: &[u8]) -> bool {
        if let Some(signer) = self.signer() {
            return signer.saw(signature);
        }
        let checksum = checksum(signature);
        std::mem::replace(&mut self.last_checksum, checksum) != checksum
    }

    pub fn say(&mut self, text: &str, link: &mut Link) -> Outcome {
        let command = text.strip_prefix('/').filter(|_| link.can_send::<ChatCommand>());
        if let Some(Extra::Signer(signer)) = self.extra.as_deref_mut() {
            return match command {
                Some(command) => signer.command(command, &mut self.unacknowledged, link),
                None => signer.say(text, &mut self.unacknowledged, link),
            };
        }
        let timestamp = unix_millis(SystemTime::now());
        if let Some(command) = command {
            // From 1.20.5 an unsigned command acknowledges nothing, so before that it need not either.
            return link.send(ChatCommand {
                text: command,
                timestamp,
                salt: 0,
                signatures: Vec::new(),
                seen: self.seen(),
                seen_count: 0,
                acknowledged: NONE_ACKNOWLEDGED,
            });
        }
        let seen_count = std::mem::take(&mut self.unacknowledged);
        link.send(ChatLine {
            text,
            timestamp,
            salt: 0,
            signature: None,
            seen: self.seen(),
            seen_count,
            acknowledged: NONE_ACKNOWLEDGED,
            checksum: 0,
        })
    }

    fn seen(&self) -> Vec<SeenMessage<'_>> {
        match self.extra.as_deref() {
            Some(Extra::LastSigned { sender, signature }) => vec![SeenMessage { sender, signature }],
            _ => Vec::new(),
        }
    }
}
