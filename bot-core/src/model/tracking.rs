//! How much of its surroundings a bot remembers.

/// What a bot keeps of what the server describes. Servers describe it once, on entry, so this is settled beforehand.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Tracking {
    /// Only its own position.
    #[default]
    Nothing,
    /// The terrain, to walk on.
    Terrain,
    /// The terrain, the entities, its status and its inventory.
    World,
}
