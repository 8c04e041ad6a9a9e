//! How long a missing chunk is worth waiting for. No server says when it has sent the last one.

use std::time::{Duration, Instant};

use super::{Area, Terrain};
use crate::kit::verbs::PATIENCE;

/// How long a chunk that has to come is waited for. It is just short of the time after which a silent connection is
/// given up.
pub(in crate::games::minecraft) const CHUNK_PATIENCE: Duration = Duration::from_secs(25);
/// A server that is still sending the chunks around a bot does not pause for longer.
const LONGEST_LULL: Duration = Duration::from_secs(5);
/// The same for one that has sent a single batch so far.
const QUIET: Duration = Duration::from_secs(2);
/// After this long in a place, chunks that still come are those of a walk.
const LONGEST_ARRIVAL: Duration = Duration::from_secs(45);

/// When the chunks of this world have come.
#[derive(Default)]
pub(super) struct Arrival {
    /// The server has said where its chunks will lie, so the first is worth a longer wait.
    pub is_promised: bool,
    /// When the chunk came that the bot was put into.
    arrived_at: Option<Instant>,
    last_chunk_at: Option<Instant>,
    /// When something first asked for blocks while the bot's own chunk was missing.
    missed_since: Option<Instant>,
}

impl Arrival {
    pub fn chunk_came(&mut self, is_own: bool, now: Instant) {
        if is_own || self.arrived_at.is_none() {
            self.arrived_at = Some(now);
            self.missed_since = None;
        }
        self.last_chunk_at = Some(now);
    }

    /// Until when more can be expected, if some have come later than the bot's own.
    fn end_of_lull(&self) -> Option<Instant> {
        self.last_chunk_at.filter(|&last| Some(last) != self.arrived_at).map(|last| last + LONGEST_LULL)
    }
}

impl Terrain {
    /// How long the bot's own chunk is waited for. Some servers have no terrain at all.
    pub fn patience_for_ground(&self) -> Duration {
        let is_promised = self.history.as_ref().is_some_and(|history| history.arrival.is_promised);
        if self.is_empty() && !is_promised { PATIENCE } else { CHUNK_PATIENCE }
    }

    /// Whether a chunk next to this block's is missing. Every server sends those around a player's own.
    pub fn lacks_neighbour(&self, block: [i32; 2]) -> bool {
        Area::around(block, 16).places().any(|place| !self.has_chunk(place))
    }

    /// Until when a server that sends its chunks bit by bit may send the next.
    pub fn end_of_lull(&self) -> Option<Instant> {
        self.history.as_ref()?.arrival.end_of_lull()
    }

    /// How much longer a look at the blocks waits for a missing chunk. That is only while those around the bot are
    /// arriving.
    pub fn patience(&mut self, now: Instant) -> Option<Duration> {
        let ground = self.centre.filter(|&[x, z]| self.is_loaded(x, z));
        let lacks_neighbour = ground.is_some_and(|block| self.lacks_neighbour(block));
        let for_ground = self.patience_for_ground();
        let arrival = &mut self.history.as_mut()?.arrival;
        let until = if ground.is_none() {
            *arrival.missed_since.get_or_insert(now) + for_ground
        } else {
            arrival.missed_since = None;
            let (arrived_at, last) = (arrival.arrived_at?, arrival.last_chunk_at?);
            let next_by =
                if lacks_neighbour { last + CHUNK_PATIENCE } else { arrival.end_of_lull().unwrap_or(last + QUIET) };
            next_by.min(arrived_at + LONGEST_ARRIVAL)
        };
        until.checked_duration_since(now).filter(|left| !left.is_zero())
    }
}
