//! What is the same in every game: events, positions and directions.

use crate::Failure;

#[derive(Debug, Clone, PartialEq)]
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
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EventKind {
    Joined,
    Chat,
    Death,
    Disconnect,
}

impl EventKind {
    pub const ALL: [(&'static str, EventKind); 4] = [
        ("joined", EventKind::Joined),
        ("chat", EventKind::Chat),
        ("death", EventKind::Death),
        ("disconnect", EventKind::Disconnect),
    ];

    pub fn name(self) -> &'static str {
        EventKind::ALL[self as usize].0
    }
}

impl Event {
    pub fn kind(&self) -> EventKind {
        match self {
            Event::Joined => EventKind::Joined,
            Event::Chat { .. } => EventKind::Chat,
            Event::Death => EventKind::Death,
            Event::Disconnect(_) => EventKind::Disconnect,
        }
    }
}

/// A place in the game's own coordinates.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub struct Position {
    pub x: f64,
    pub y: f64,
    /// In a game with three axes, `y` is height and the ground is `x` and `z`.
    pub z: Option<f64>,
    pub map: Option<i64>,
    /// In a game that numbers its tiles. In a goal it stands instead of `x` and `y`.
    pub cell: Option<u32>,
}

impl Position {
    pub fn at(x: impl Into<f64>, y: impl Into<f64>) -> Position {
        Position { x: x.into(), y: y.into(), ..Position::default() }
    }

    /// Moved along the ground.
    pub fn shifted(self, east: f64, south: f64) -> Position {
        let (y, z) = if let Some(z) = self.z { (self.y, Some(z + south)) } else { (self.y + south, None) };
        Position { x: self.x + east, y, z, cell: None, ..self }
    }
}

/// Clockwise from north, numbered from 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    North,
    NorthEast,
    East,
    SouthEast,
    South,
    SouthWest,
    West,
    NorthWest,
}

impl Direction {
    pub const ALL: [(&'static str, Direction); 8] = [
        ("n", Direction::North),
        ("ne", Direction::NorthEast),
        ("e", Direction::East),
        ("se", Direction::SouthEast),
        ("s", Direction::South),
        ("sw", Direction::SouthWest),
        ("w", Direction::West),
        ("nw", Direction::NorthWest),
    ];

    /// One step, on a grid where east and south are positive.
    pub fn offset(self) -> (i32, i32) {
        [(0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1)][self as usize]
    }
}

/// Where a session is asked to walk.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Goal {
    Step(Direction),
    To(Position),
}
