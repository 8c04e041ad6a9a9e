//! Learns the rhythm of the packets that a server sends unasked, so that their end is noticed before a run's.

use std::time::{Duration, Instant};

use crate::Doubt;

/// Packets closer together than this belong to one beat.
const SHORTEST_GAP: Duration = Duration::from_millis(90);
/// Fewer beats than this are no rhythm yet.
const BEATS_IN_A_RHYTHM: u8 = 3;

/// The rhythm of a server's keep-alives or clock.
#[derive(Debug, Default)]
pub struct Pulse {
    last: Option<Instant>,
    longest_gap_ms: u32,
    beats: u8,
}

impl Pulse {
    /// One of those packets has come.
    pub fn beat(&mut self, now: Instant) {
        let gap = self.last.replace(now).map(|last| now - last);
        if gap.is_none_or(|gap| gap >= SHORTEST_GAP) {
            self.beats = self.beats.saturating_add(1);
            self.longest_gap_ms = self.longest_gap_ms.max(gap.unwrap_or_default().as_millis() as u32);
        }
    }

    /// For [`Session::doubt`](crate::Session::doubt): the next beat, if it is clearly late.
    pub fn doubt(&self, now: Instant) -> Option<Doubt> {
        let since = self.last.filter(|_| self.beats >= BEATS_IN_A_RHYTHM)?;
        let usual = Duration::from_millis(self.longest_gap_ms.into());
        (now - since > usual + usual / 4).then(|| Doubt::new("it sent no keep-alive", since, usual))
    }
}
