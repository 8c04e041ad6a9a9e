//! What happens to a bot, in one shape for every game.

use super::value::Value;
use crate::screen::Dialog;
use crate::world::Entity;
use crate::{Failure, Topic};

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
        /// Whom it is for. A line of the action bar comes only to those who listen for [`EventKind::ActionBar`].
        kind: ChatKind,
        /// The game's number for a line of the server's own, which is the same in every language.
        number: Option<i64>,
    },
    /// Another player asks the bot into a party or a trade. `accept` and `decline` answer.
    Offer {
        /// What is offered.
        kind: OfferKind,
        /// The player's name.
        from: String,
    },
    /// Large text in the middle of the screen.
    Title {
        /// Without formatting, and never empty.
        text: String,
        /// Which of the two lines it is.
        kind: TitleKind,
    },
    /// The server shows a form. It can come before the bot has joined.
    Dialog(Box<Dialog>),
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
    /// One of the events that a protocol's own session [declares](crate::Game::events).
    Session {
        /// As declared.
        name: String,
        /// What the session gave with it.
        data: Option<Value>,
    },
}

/// Whom a chat line is from and for, as far as the protocol tells.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ChatKind {
    /// A player's, for all who are near or on a channel that is open to all.
    Public,
    /// A player's, for this bot alone.
    Whisper,
    /// For the bot's party or team.
    Party,
    /// For the bot's guild or clan.
    Guild,
    /// The server's own. The copy of a whisper that the bot has sent is one too.
    System,
    /// Shown above the hotbar for a moment, and not in the chat.
    ActionBar,
}

impl ChatKind {
    /// Each with its name in scripts.
    pub const ALL: [(&'static str, ChatKind); 6] = [
        ("public", ChatKind::Public),
        ("whisper", ChatKind::Whisper),
        ("party", ChatKind::Party),
        ("guild", ChatKind::Guild),
        ("system", ChatKind::System),
        ("action_bar", ChatKind::ActionBar),
    ];
}

/// What another player can ask a bot into.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum OfferKind {
    /// Their party.
    Party,
    /// A trade of items.
    Trade,
}

/// The two lines of a title.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum TitleKind {
    /// The upper one.
    Title,
    /// The lower and smaller one.
    Subtitle,
}

/// An [`Event`] without its fields, to say which to listen for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EventKind {
    /// [`Event::Joined`]
    Joined,
    /// [`Event::Chat`], but for the action bar.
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
    /// [`Event::Chat`] of the kind [`ChatKind::ActionBar`]. Servers renew it many times a second, so it is kept apart.
    ActionBar,
    /// [`Event::Title`]
    Title,
    /// [`Event::Dialog`]
    Dialog,
    /// [`Event::Offer`]
    Offer,
    /// [`Event::Session`]
    Session,
}

impl EventKind {
    /// Each with its name in scripts.
    pub const ALL: [(&'static str, EventKind); 14] = [
        ("joined", EventKind::Joined),
        ("chat", EventKind::Chat),
        ("death", EventKind::Death),
        ("disconnect", EventKind::Disconnect),
        ("appear", EventKind::Appear),
        ("move", EventKind::Move),
        ("vanish", EventKind::Vanish),
        ("damage", EventKind::Damage),
        ("message", EventKind::Message),
        ("action_bar", EventKind::ActionBar),
        ("title", EventKind::Title),
        ("dialog", EventKind::Dialog),
        ("offer", EventKind::Offer),
        ("session", EventKind::Session),
    ];

    /// As scripts spell it.
    pub fn name(self) -> &'static str {
        EventKind::ALL[self as usize].0
    }

    pub(crate) fn bit(self) -> u16 {
        1 << self as u16
    }

    /// What a bot must keep from its login on, for these events to be whole.
    pub(crate) fn topic(self) -> Option<Topic> {
        match self {
            EventKind::Chat | EventKind::ActionBar => Some(Topic::ChatKinds),
            EventKind::Dialog => Some(Topic::Dialogs),
            _ => None,
        }
    }

    pub(crate) fn needs_world(self) -> bool {
        matches!(self, EventKind::Appear | EventKind::Move | EventKind::Vanish | EventKind::Damage | EventKind::Offer)
    }
}

impl Event {
    /// Which one it is.
    pub fn kind(&self) -> EventKind {
        match self {
            Event::Joined => EventKind::Joined,
            Event::Chat { kind: ChatKind::ActionBar, .. } => EventKind::ActionBar,
            Event::Chat { .. } => EventKind::Chat,
            Event::Title { .. } => EventKind::Title,
            Event::Dialog(_) => EventKind::Dialog,
            Event::Offer { .. } => EventKind::Offer,
            Event::Death => EventKind::Death,
            Event::Disconnect(_) => EventKind::Disconnect,
            Event::Appear(_) => EventKind::Appear,
            Event::Move(_) => EventKind::Move,
            Event::Vanish(_) => EventKind::Vanish,
            Event::Damage { .. } => EventKind::Damage,
            Event::Message { .. } => EventKind::Message,
            Event::Session { .. } => EventKind::Session,
        }
    }
}
