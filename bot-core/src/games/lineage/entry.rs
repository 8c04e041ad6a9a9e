//! The burst of packets that puts the bot in the world. Nothing marks its end, so a bot that tracks its world gives
//! the inventory and the surroundings time to come before it counts as joined.

use std::time::{Duration, Instant};

/// The server looks around each player every 300 ms, and begins to just after it has listed the inventory.
const SURROUNDINGS_TAKE: Duration = Duration::from_millis(400);
/// For a server that lists no inventory.
const LONGEST_WAIT: Duration = Duration::from_secs(3);

#[derive(Default)]
pub(super) struct Entry {
    pub placed_at: Option<Instant>,
    pub listed_at: Option<Instant>,
}

impl Entry {
    pub fn ends_at(&self) -> Option<Instant> {
        let placed_at = self.placed_at?;
        Some(self.listed_at.map_or(placed_at + LONGEST_WAIT, |time| time.max(placed_at) + SURROUNDINGS_TAKE))
    }
}
