//! Times the server's ticks by the world's age, which it tells every 20 of them.

use std::ops::RangeInclusive;
use std::time::Instant;

use crate::Link;

/// How far the age may advance in one measurement. More is a clock that was set, or that of another world.
const MEASURED_TICKS: RangeInclusive<i32> = 20..=1200;

#[derive(Default)]
pub(super) struct TickRate {
    last: Option<Reading>,
}

#[derive(Clone, Copy)]
struct Reading {
    /// The low bits are enough for a difference.
    age: i32,
    at: Instant,
}

impl TickRate {
    /// Records the mean length of the ticks since the last measurement.
    pub fn measure(&mut self, world_age: i64, link: &Link) {
        let reading = Reading { age: world_age as i32, at: link.now() };
        let last = *self.last.get_or_insert(reading);
        let ticks = reading.age.wrapping_sub(last.age);
        // Servers also tell the time out of turn, and a few ticks are too short to time.
        if (1..*MEASURED_TICKS.start()).contains(&ticks) {
            return;
        }
        if MEASURED_TICKS.contains(&ticks) {
            link.record("server_tick", Some((reading.at - last.at) / ticks as u32));
        }
        self.last = Some(reading);
    }
}
