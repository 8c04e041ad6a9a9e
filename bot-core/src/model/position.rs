//! Places, directions and the goals of walks.

/// A place in the game's own coordinates.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub struct Position {
    /// Grows to the east.
    pub x: f64,
    /// On tiles, grows to the south. With three axes, it is height.
    pub y: f64,
    /// In a game with three axes, `y` is height and the ground is `x` and `z`.
    pub z: Option<f64>,
    /// The map's id, in a game that has several.
    pub map: Option<i64>,
    /// In a game that numbers its tiles. In a goal it stands instead of `x` and `y`.
    pub cell: Option<u32>,
}

impl Position {
    /// A tile on the bot's present map.
    pub fn at(x: impl Into<f64>, y: impl Into<f64>) -> Position {
        Position { x: x.into(), y: y.into(), ..Position::default() }
    }

    /// In a straight line where there are three axes; on tiles, in steps.
    pub fn distance(self, other: Position) -> f64 {
        let dx = (self.x - other.x).abs();
        let dy = (self.y - other.y).abs();
        self.z.zip(other.z).map_or(dx.max(dy), |(a, b)| (dx * dx + dy * dy + (a - b) * (a - b)).sqrt())
    }

    /// `x` and `y` as the whole numbers that they are in a game of tiles.
    pub fn tile(self) -> (i32, i32) {
        (self.x as i32, self.y as i32)
    }

    /// Moved along the ground.
    pub fn shifted(self, east: f64, south: f64) -> Position {
        let (y, z) = if let Some(z) = self.z { (self.y, Some(z + south)) } else { (self.y + south, None) };
        Position { x: self.x + east, y, z, cell: None, ..self }
    }
}

/// Tiles are whole numbers, so that they print and concatenate as such in Lua.
impl serde::Serialize for Position {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let axis = |value: f64| {
            if self.z.is_none() && value.fract() == 0.0 {
                serde_json::Number::from_i128(value as i128)
            } else {
                serde_json::Number::from_f64(value)
            }
        };
        let map = self.map.map(Into::into);
        let cell = self.cell.map(Into::into);
        let members =
            [("x", axis(self.x)), ("y", axis(self.y)), ("z", self.z.and_then(axis)), ("map", map), ("cell", cell)];
        serializer.collect_map(members.into_iter().filter(|it| it.1.is_some()))
    }
}

/// Clockwise from north, numbered from 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    /// `n` in scripts.
    North,
    /// `ne`
    NorthEast,
    /// `e`
    East,
    /// `se`
    SouthEast,
    /// `s`
    South,
    /// `sw`
    SouthWest,
    /// `w`
    West,
    /// `nw`
    NorthWest,
}

impl Direction {
    /// Each with its name in scripts.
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
    /// One tile or block.
    Step(Direction),
    /// That very place.
    To(Position),
    /// Anywhere within this [distance](Position::distance) of the place, which itself may be blocked.
    Near(Position, f64),
}

impl Goal {
    /// Anywhere on a map.
    pub fn on_map(map: i64) -> Goal {
        Goal::Near(Position { map: Some(map), ..Position::default() }, f64::INFINITY)
    }

    /// The map that it names, if any.
    pub fn map(self) -> Option<i64> {
        match self {
            Goal::Step(_) => None,
            Goal::To(place) | Goal::Near(place, _) => place.map,
        }
    }
}

/// How to walk to a [`Goal`]. A game ignores what it has no use for.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub struct WalkOptions {
    /// With three axes: the goal is its x and z, at whatever height can be reached.
    pub any_height: bool,
    /// Another goal would do as well, so this one is not worth a long search.
    pub is_stroll: bool,
    /// Whether to sprint, where the game has that. With `None`, its session decides.
    pub sprint: Option<bool>,
}
