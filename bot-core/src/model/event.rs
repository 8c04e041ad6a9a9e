//! What happens to a bot, in one shape for every game.

use crate::Failure;
use crate::world::Entity;

#[derive(Debug, Clone, PartialEq, serde::Serialize)]
#[serde(untagged)]
pub enum Event {
    /// The bot is in the world. It fires again after a server switch.
    Joined,
    /// A player's or the server's message, as plain text. `sender` is set where the protocol names one apart.
    Chat {
        text: String,
        sender: Option<String>,
    },
    Death,
    Disconnect(Failure),
    Appear(Box<Entity>),
    Move(Box<Entity>),
    Vanish(Box<Entity>),
    /// `entity` is `None` if the bot itself was hurt.
    Damage {
        entity: Option<Box<Entity>>,
        amount: Option<f64>,
        attacker: Option<i64>,
    },
    /// From another bot of this process.
    Message {
        from: String,
        data: serde_json::Value,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EventKind {
    Joined,
    Chat,
    Death,
    Disconnect,
    Appear,
    Move,
    Vanish,
    Damage,
    Message,
}

impl EventKind {
    pub const ALL: [(&'static str, EventKind); 9] = [
        ("joined", EventKind::Joined),
        ("chat", EventKind::Chat),
        ("death", EventKind::Death),
        ("disconnect", EventKind::Disconnect),
        ("appear", EventKind::Appear),
        ("move", EventKind::Move),
        ("vanish", EventKind::Vanish),
        ("damage", EventKind::Damage),
        ("message", EventKind::Message),
    ];

    pub fn name(self) -> &'static str {
        EventKind::ALL[self as usize].0
    }

    pub(crate) fn bit(self) -> u16 {
        1 << self as u16
    }

    pub(crate) fn needs_world(self) -> bool {
        matches!(self, EventKind::Appear | EventKind::Move | EventKind::Vanish | EventKind::Damage)
    }
}

impl Event {
    pub fn kind(&self) -> EventKind {
        match self {
            Event::Joined => EventKind::Joined,
            Event::Chat { .. } => EventKind::Chat,
            Event::Death => EventKind::Death,
            Event::Disconnect(_) => EventKind::Disconnect,
            Event::Appear(_) => EventKind::Appear,
            Event::Move(_) => EventKind::Move,
            Event::Vanish(_) => EventKind::Vanish,
            Event::Damage { .. } => EventKind::Damage,
            Event::Message { .. } => EventKind::Message,
        }
    }
}
