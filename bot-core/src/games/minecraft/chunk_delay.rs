//! How long a chunk takes to come, from when the bot had it in view.
//!
//! Servers differ in the size and shape of the view, and not all of them say what it is. So it is learnt from the
//! chunks that have come, and a delay is never overstated.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use crate::Position;

/// No server sends chunks from further away.
const WIDEST_VIEW: usize = 34;
/// A walk across this many chunks takes minutes, which is longer than any delay worth telling apart.
const TRAIL_LENGTH: usize = 64;

/// A chunk's x and z.
type Place = [i32; 2];

pub(super) struct ChunkDelay {
    entered_world: Instant,
    /// The chunks that the bot has been in, the newest first.
    trail: VecDeque<Visit>,
    /// For each distance along x, how many chunks along z are in view, the bot's own row included.
    view: [u8; WIDEST_VIEW],
}

struct Visit {
    place: Place,
    since: Instant,
}

fn distances(one: Place, other: Place) -> [usize; 2] {
    [0, 1].map(|axis| one[axis].abs_diff(other[axis]) as usize)
}

impl ChunkDelay {
    pub fn new(now: Instant) -> ChunkDelay {
        ChunkDelay { entered_world: now, trail: VecDeque::new(), view: [0; WIDEST_VIEW] }
    }

    pub fn moved_to(&mut self, position: Position, now: Instant) {
        let place = [position.x, position.z.unwrap_or_default()].map(|axis| axis.floor() as i32 >> 4);
        let since = match self.trail.front() {
            Some(visit) if visit.place == place => return,
            Some(_) => now,
            None => self.entered_world,
        };
        self.trail.truncate(TRAIL_LENGTH - 1);
        self.trail.push_front(Visit { place, since });
    }

    /// The delay of a chunk that has just come for the first time.
    pub fn of(&mut self, chunk: Place, now: Instant) -> Duration {
        self.learn(chunk);
        let earlier = self.trail.iter().skip(1).take_while(|visit| self.sees(visit.place, chunk));
        let first_in_view = earlier.last().or(self.trail.front());
        now - first_in_view.map_or(self.entered_world, |visit| visit.since)
    }

    fn sees(&self, from: Place, chunk: Place) -> bool {
        let [dx, dz] = distances(from, chunk);
        self.view.get(dx).is_some_and(|&reach| dz < reach.into())
    }

    /// The server may have sent the chunk for any place on the trail, so only the least distances are certain.
    fn learn(&mut self, chunk: Place) {
        let all = self.trail.iter().map(|visit| distances(visit.place, chunk));
        let Some([dx, dz]) = all.reduce(|one, other| [one[0].min(other[0]), one[1].min(other[1])]) else { return };
        if dx < WIDEST_VIEW && dz < WIDEST_VIEW {
            for reach in &mut self.view[..=dx] {
                *reach = (*reach).max(dz as u8 + 1);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The delays that a bot measures which crosses a chunk every 4 s, where each chunk comes `lag` seconds late.
    fn measured(lag: u64, is_in_view: fn(i32, i32) -> bool) -> Vec<u64> {
        let start = Instant::now();
        let mut delay = ChunkDelay::new(start);
        let mut delays = Vec::new();
        // It stands still until the first chunks have come.
        let place_at = |second: u64| second.saturating_sub(20) as i32 / 4;
        let sees = |second, [x, z]: Place| is_in_view(x - place_at(second), z);
        for second in 0..100 {
            let now = start + Duration::from_secs(second);
            delay.moved_to(Position::at(f64::from(place_at(second) * 16), 64.0), now);
            let Some(sent) = second.checked_sub(lag) else { continue };
            for chunk in (-9..40).flat_map(|x| (-9..9).map(move |z| [x, z])) {
                if sees(sent, chunk) && (sent == 0 || !sees(sent - 1, chunk)) {
                    delays.push(delay.of(chunk, now).as_secs());
                }
            }
        }
        delays
    }

    #[test]
    fn delays_are_exact_in_square_and_round_views_however_far_the_server_is_behind() {
        let square = |dx: i32, dz: i32| dx.abs().max(dz.abs()) <= 5;
        let round = |dx: i32, dz: i32| dx * dx + dz * dz <= 30;
        for lag in [0, 1, 6, 13] {
            for delays in [measured(lag, square), measured(lag, round)] {
                assert!(delays.len() > 200 && delays.iter().all(|&delay| delay == lag), "{lag}: {delays:?}");
            }
        }
    }
}
