//! Signed chat, from 1.19.3. Only a bot that has proved its account to the server has any of this.

mod commands;
mod last_seen;

use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use uuid::Uuid;

use self::commands::{CommandTree, Node, Syntax};
use self::last_seen::LastSeen;
use super::online::{ChatKey, KeySource};
use super::packets::chat::{ArgumentSignature, ChatCommand, ChatLine};
use super::packets::signing::{
    ChatSessionUpdate, CommandNode, DeclaredCommands, GrantedProfile, NodeDetails, ServerJoined, SignedCommand,
    StatusChange,
};
use super::release;
use crate::{Link, Outcome};

/// The version of the signed bytes.
const FORMAT: i32 = 1;
/// The entity statuses that tell a player its permission level, from 0 to 4.
const PERMISSION_STATUSES: std::ops::RangeInclusive<i64> = 24..=28;
/// Level 2.
const FIRST_STATUS_THAT_SELECTS: i64 = 26;

pub(super) fn unix_millis(time: SystemTime) -> i64 {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as i64
}

/// The lines signed with one key for one server. Each has the next index, so that none can be left out unnoticed.
struct Chain {
    session: Uuid,
    next_index: i32,
}

/// What a line and its signature both hold.
#[derive(Clone, Copy)]
struct Stamp {
    millis: i64,
    salt: i64,
}

/// It lasts as long as the connection.
pub(super) struct Signer {
    source: KeySource,
    key: Option<Arc<ChatKey>>,
    /// Whether the server knows the bot by its account's UUID, which the key is certified for.
    is_own_profile: bool,
    /// Between a server's `login` packet, unless that says it is in offline mode, and a switch to another server.
    server_takes_keys: bool,
    /// `None` until this server has been sent the key.
    chain: Option<Chain>,
    last_seen: LastSeen,
    last_millis: i64,
    commands: CommandTree,
    is_operator: bool,
}

impl Signer {
    pub fn new(source: KeySource, key: Option<Arc<ChatKey>>, link: &mut Link) -> Signer {
        link.signs = true;
        link.resume_after(source.clone().successor(key.clone()));
        Signer {
            source,
            key,
            is_own_profile: false,
            server_takes_keys: false,
            chain: None,
            last_seen: LastSeen::default(),
            last_millis: 0,
            commands: CommandTree::default(),
            is_operator: false,
        }
    }

    pub fn profile_granted(&mut self, packet: GrantedProfile) {
        self.is_own_profile = Uuid::try_parse(packet.uuid()) == Ok(self.source.identity.uuid);
    }

    /// Each server behind a proxy starts afresh.
    pub fn joined(&mut self, packet: ServerJoined, link: &mut Link) -> Outcome {
        self.server_takes_keys = packet.is_online() != Some(false);
        self.chain = None;
        self.last_seen = LastSeen::default();
        self.start_chain(link)
    }

    pub fn left(&mut self) {
        self.server_takes_keys = false;
    }

    pub fn renew(&mut self, key: Arc<ChatKey>, link: &mut Link) -> Outcome {
        link.resume_after(self.source.clone().successor(Some(key.clone())));
        self.key = Some(key);
        self.chain = None;
        self.start_chain(link)
    }

    fn start_chain(&mut self, link: &mut Link) -> Outcome {
        // A server kicks for a key that has expired, or is another profile's.
        let Some(key) = self.key.as_ref().filter(|key| !key.has_expired()) else { return Ok(()) };
        if !self.server_takes_keys || !self.is_own_profile {
            return Ok(());
        }
        // Not from the bot's own generator, with which two runs of one seed would have the same session.
        let session = uuid::Builder::from_random_bytes(fastrand::u128(..).to_be_bytes()).into_uuid();
        self.chain = Some(Chain { session, next_index: 0 });
        link.send(ChatSessionUpdate {
            session: &session.to_string(),
            expires_at: unix_millis(key.expires_at),
            public_key: &key.public,
            mojang_signature: &key.mojang_signature,
        })
    }

    /// Returns whether the server counts the line.
    pub fn saw(&mut self, signature: &[u8]) -> bool {
        self.last_seen.add(signature)
    }

    pub fn learn_commands(&mut self, packet: DeclaredCommands) {
        self.commands = CommandTree { nodes: packet.nodes().map(read_node).collect(), root: packet.root() as usize };
    }

    pub fn status_changed(&mut self, packet: StatusChange) {
        if PERMISSION_STATUSES.contains(&packet.status()) {
            self.is_operator = packet.status() >= FIRST_STATUS_THAT_SELECTS;
        }
    }

    /// `unacknowledged` is how many lines the server has yet to be told of.
    pub fn say(&mut self, text: &str, unacknowledged: &mut u32, link: &mut Link) -> Outcome {
        let stamp = self.stamp();
        let signature = self.sign(text, stamp)?;
        link.send(ChatLine {
            text,
            timestamp: stamp.millis,
            salt: stamp.salt,
            signature: signature.as_deref(),
            seen: Vec::new(),
            seen_count: std::mem::take(unacknowledged),
            acknowledged: &self.last_seen.acknowledged(),
            checksum: self.last_seen.checksum(),
        })
    }

    /// [`Signer::say`] for a command, without its slash.
    pub fn command(&mut self, text: &str, unacknowledged: &mut u32, link: &mut Link) -> Outcome {
        let stamp = self.stamp();
        // Earlier servers parse anyone's selectors, and refuse them only when the command runs.
        let may_select = self.is_operator || release::of(link.protocol()) < release::V1_21_2;
        let mut signed = None;
        if let Some(argument) = self.commands.message_in(text, may_select) {
            let name = argument.name.to_owned();
            let message = argument.text.to_owned();
            signed = self.sign(&message, stamp)?.map(|signature| (name, signature));
        }
        let signatures = Vec::from_iter(signed.iter().map(|(name, signature)| ArgumentSignature { name, signature }));
        let acknowledged = &self.last_seen.acknowledged();
        let has_two_packets = link.can_send::<SignedCommand>();
        if has_two_packets && !signatures.is_empty() {
            return link.send(SignedCommand {
                text,
                timestamp: stamp.millis,
                salt: stamp.salt,
                signatures,
                seen_count: std::mem::take(unacknowledged),
                acknowledged,
                checksum: self.last_seen.checksum(),
            });
        }
        link.send(ChatCommand {
            text,
            timestamp: stamp.millis,
            salt: stamp.salt,
            signatures,
            seen: Vec::new(),
            // Where there are two, this packet has only the text.
            seen_count: if has_two_packets { 0 } else { std::mem::take(unacknowledged) },
            acknowledged,
        })
    }

    fn stamp(&mut self) -> Stamp {
        // A time that goes back breaks the chain, and the system's clock can be set back.
        self.last_millis = self.last_millis.max(unix_millis(SystemTime::now()));
        Stamp { millis: self.last_millis, salt: fastrand::i64(..) }
    }

    /// `None` while the server has no key of the bot's.
    fn sign(&mut self, text: &str, stamp: Stamp) -> Outcome<Option<Vec<u8>>> {
        let (Some(key), Some(chain)) = (&self.key, &mut self.chain) else { return Ok(None) };
        let mut bytes = Vec::new();
        bytes.extend(FORMAT.to_be_bytes());
        bytes.extend(self.source.identity.uuid.as_bytes());
        bytes.extend(chain.session.as_bytes());
        bytes.extend(chain.next_index.to_be_bytes());
        bytes.extend(stamp.salt.to_be_bytes());
        bytes.extend((stamp.millis / 1000).to_be_bytes());
        bytes.extend((text.len() as i32).to_be_bytes());
        bytes.extend(text.as_bytes());
        bytes.extend((self.last_seen.signatures().len() as i32).to_be_bytes());
        for signature in self.last_seen.signatures() {
            bytes.extend(signature);
        }
        let signature = key.sign(&bytes)?;
        chain.next_index += 1;
        Ok(Some(signature))
    }
}

/// An index that is out of range leads nowhere.
fn read_node(node: CommandNode) -> Node {
    let details = node.details();
    Node {
        name: details.map_or("", |details| details.name()).into(),
        syntax: details.map_or(Syntax::Literal, syntax_of),
        children: node.children().map(|child| child as usize).collect(),
        redirect: node.redirect().map(|target| target as usize),
    }
}

fn syntax_of(details: NodeDetails) -> Syntax {
    if details.parser().is_null() {
        return Syntax::Literal;
    }
    let properties = details.properties();
    match details.parser().as_str().unwrap_or_default() {
        "minecraft:message" => Syntax::Message,
        "brigadier:bool" => Syntax::Bool,
        "brigadier:integer" | "brigadier:long" => Syntax::Integer,
        "brigadier:float" | "brigadier:double" => Syntax::Number,
        "brigadier:string" => match properties.as_str() {
            Some("GREEDY_PHRASE") => Syntax::Rest,
            Some("QUOTABLE_PHRASE") => Syntax::WordOrQuoted,
            _ => Syntax::Word,
        },
        "minecraft:block_pos" | "minecraft:vec3" => Syntax::Coordinates(3),
        "minecraft:column_pos" | "minecraft:vec2" | "minecraft:rotation" => Syntax::Coordinates(2),
        "minecraft:entity" if properties.get("onlyAllowPlayers").as_i64() == Some(1) => Syntax::Players,
        "minecraft:entity" => Syntax::Entities,
        _ => Syntax::Other,
    }
}
