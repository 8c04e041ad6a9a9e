//! Paces something that a server tolerates in short bursts only.

use std::time::{Duration, Instant};

/// Allows `burst` uses at once, and gives one back each `every`.
#[derive(Debug, Clone, Copy)]
pub struct Allowance {
    burst: u32,
    every: Duration,
    /// When all that was used will have been given back.
    whole_at: Option<Instant>,
}

impl Allowance {
    /// Allows `burst` at once, and gives one back each time that `every` has passed.
    pub fn new(burst: u32, every: Duration) -> Allowance {
        Allowance { burst: burst.max(1), every, whole_at: None }
    }

    /// The first time from `now` on at which there is a use left.
    pub fn next(&self, now: Instant) -> Instant {
        let owed = self.whole_at.map_or(Duration::ZERO, |time| time.saturating_duration_since(now));
        now + owed.saturating_sub(self.every * (self.burst - 1))
    }

    /// Takes a use if there is one.
    pub fn take(&mut self, now: Instant) -> bool {
        let is_left = self.next(now) == now;
        if is_left {
            self.spend(now);
        }
        is_left
    }

    /// Counts a use that has been made anyway. The debt never grows beyond a whole burst.
    pub fn spend(&mut self, now: Instant) {
        let whole_at = self.whole_at.map_or(now, |time| time.max(now)) + self.every;
        self.whole_at = Some(whole_at.min(now + self.every * self.burst));
    }

    /// Counts a use in full, however large the debt is already.
    pub(crate) fn owe(&mut self, now: Instant) {
        self.whole_at = Some(self.whole_at.map_or(now, |time| time.max(now)) + self.every);
    }
}

#[test]
fn a_burst_passes_and_the_rest_is_spaced() {
    let mut allowance = Allowance::new(3, Duration::from_secs(2));
    let start = Instant::now();
    let mut take_at = |second| allowance.take(start + Duration::from_secs(second));
    assert_eq!([0, 0, 0, 0, 1, 2, 2].map(&mut take_at), [true, true, true, false, false, true, false]);
    assert_eq!([60, 60, 60, 60].map(&mut take_at), [true, true, true, false]);
}
