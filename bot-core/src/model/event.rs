//! What happens to a bot, in one shape for every game.

use crate::Failure;
use crate::world::Entity;

/// Something that has happened to a bot. Those about entities come only if it tracks the world.
#[derive(Debug, Clone, PartialEq, serde::Serialize)]
#[serde(untagged)]
pub enum Event {
    /// The bot is in the world. It fires again after a server switch.
    Joined,
    /// A player's or the server's message, as plain text. `sender` is set where the protocol names one apart.
    Chat {
        /// Without formatting. It is the server's: show it through [`printable`](crate::text::printable).
        text: String,
        /// A player's name.
        sender: Option<String>,
    },
    /// The bot's character has died.
    Death,
    /// The connection is lost. It does not come at the end of the run.
    Disconnect(Failure),
    /// An entity has come into view.
    Appear(Box<Entity>),
    /// An entity has moved, and is here at its new position.
    Move(Box<Entity>),
    /// An entity has left view, and is here as it was last seen.
    Vanish(Box<Entity>),
    /// `entity` is `None` if the bot itself was hurt.
    Damage {
        /// Who was hurt.
        entity: Option<Box<Entity>>,
        /// In the game's own points, where it tells.
        amount: Option<f64>,
        /// An entity's id, where the game tells.
        attacker: Option<i64>,
    },
    /// From another bot of this process.
    Message {
        /// The name of the bot that sent it.
        from: String,
        /// What that gave to [`Bot::tell`](crate::Bot::tell).
        data: serde_json::Value,
    },
}

/// An [`Event`] without its fields, to say which to listen for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EventKind {
    /// [`Event::Joined`]
    Joined,
    /// [`Event::Chat`]
    Chat,
    /// [`Event::Death`]
    Death,
    /// [`Event::Disconnect`]
    Disconnect,
    /// [`Event::Appear`]
    Appear,
    /// [`Event::Move`]
    Move,
    /// [`Event::Vanish`]
    Vanish,
    /// [`Event::Damage`]
    Damage,
    /// [`Event::Message`]
    Message,
}

impl EventKind {
    /// Each with its name in scripts.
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

    /// As scripts spell it.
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
    /// Which one it is.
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
