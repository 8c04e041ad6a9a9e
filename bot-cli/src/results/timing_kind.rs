//! Which timings a reader wants to see first.

/// The timings that the built-in sessions take during play.
const OF_GAMES: &[&str] = &[
    "cast",
    "chat_echo",
    "chunk_delay",
    "end_turn",
    "fight",
    "fight_move",
    "move",
    "ping",
    "place_fighter",
    "ready",
    "server_tick",
    "turn",
];

/// In the order in which they are shown.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum TimingKind {
    /// What the user's script has timed.
    Script,
    /// What the game's session times by itself.
    Game,
    /// Connecting and joining, and the phases between.
    Login,
}

impl TimingKind {
    /// It goes by the name, so that it also serves for earlier summaries.
    pub fn of(name: &str) -> TimingKind {
        if name == "connect" || name == "join" || name.starts_with("login.") {
            TimingKind::Login
        } else if OF_GAMES.contains(&name) {
            TimingKind::Game
        } else {
            TimingKind::Script
        }
    }
}
