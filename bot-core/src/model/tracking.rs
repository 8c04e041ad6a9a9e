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

/// Something apart from the world that a bot keeps only if its behaviour asks. It too is settled beforehand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    /// The player list.
    Players,
    /// The sidebar.
    Scoreboard,
    /// The bars at the top of the screen.
    BossBars,
    /// The dialog that is open, and those that the server describes during the login.
    Dialogs,
    /// What the server says during the login about its kinds of chat line.
    ChatKinds,
}

/// A set of [`Topic`]s, a bit each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Topics(pub u8);

impl Topics {
    pub const ALL: Topics = Topics(u8::MAX);

    pub fn of(topic: Topic) -> Topics {
        Topics(1 << topic as u8)
    }

    pub fn add(&mut self, more: Topics) {
        self.0 |= more.0;
    }

    pub fn contains(self, topic: Topic) -> bool {
        self.0 & Topics::of(topic).0 != 0
    }
}
