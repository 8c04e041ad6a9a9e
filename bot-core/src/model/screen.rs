//! What a player reads on the screen, apart from the world: lists, bars and forms. All text is plain.

use serde::Serialize;

/// An entry of the player list.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct ListedPlayer {
    /// The account's name, which commands take.
    pub name: String,
    /// With dashes.
    pub uuid: String,
    /// As the list shows it: what the server has set, or else the name between its team's prefix and suffix.
    pub display_name: String,
    /// The round trip that the server reports, in milliseconds.
    pub ping: i64,
    /// `survival`, `creative`, `adventure` or `spectator`.
    pub game_mode: &'static str,
    /// The server's name for the player's team.
    pub team: Option<String>,
}

/// The sidebar.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Scoreboard {
    /// Its heading.
    pub title: String,
    /// From top to bottom.
    pub lines: Vec<ScoreLine>,
}

/// A line of the sidebar.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct ScoreLine {
    /// What stands on the left.
    pub text: String,
    /// What the lines are ordered by.
    pub score: i64,
    /// What stands on the right: the score, or what the server shows in its place.
    pub score_text: String,
}

/// A bar at the top of the screen.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct BossBar {
    /// What stands above it.
    pub title: String,
    /// How full it is, from 0 to 1.
    pub progress: f64,
    /// `pink`, `blue`, `red`, `green`, `yellow`, `purple` or `white`.
    pub color: &'static str,
}

/// A form that the server shows.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Dialog {
    /// Its heading.
    pub title: String,
    /// Its paragraphs, a line each.
    pub text: String,
    /// What can be filled in.
    pub inputs: Vec<DialogInput>,
    /// Their labels, in order.
    pub buttons: Vec<String>,
}

/// A field of a [`Dialog`].
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct DialogInput {
    /// What an answer calls it.
    pub key: String,
    /// What stands beside it.
    pub label: String,
    /// `text`, `boolean`, `option` or `number`.
    pub kind: &'static str,
    /// What it holds at first.
    pub value: serde_json::Value,
    /// What an `option` can be set to.
    pub options: Vec<String>,
}
