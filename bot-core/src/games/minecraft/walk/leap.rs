//! A jump over a gap. It is played through beforehand, so that the bot takes off only if it will land.

use super::ground::{Place, SLACK};
use super::steer::{Flat, Walker};
use crate::games::minecraft::physics::Input;

/// A run-up is no longer than the block that it is made on.
const LONGEST_RUN_UP: u8 = 8;
/// Enough for a jump and for coming to rest after it.
const LONGEST_FLIGHT: u8 = 30;
/// A body holds on up to 0.8 from the middle of a block.
const LANDING_RADIUS: f64 = 0.6;

#[derive(Debug, Clone, Copy)]
pub(super) struct Leap {
    /// The ticks until the take-off. `None` after it.
    run_up: Option<u8>,
    sprint: bool,
}

impl Leap {
    /// The gentlest jump that lands on `to`, if there is one.
    pub fn plan(walker: Walker, to: Place) -> Option<Leap> {
        let with = |sprint| (0..=LONGEST_RUN_UP).map(move |ticks| Leap { run_up: Some(ticks), sprint });
        with(false).chain(with(true)).find(|leap| leap.lands(walker, to))
    }

    fn lands(mut self, mut walker: Walker, to: Place) -> bool {
        let mut has_landed = false;
        for _ in 0..LONGEST_FLIGHT {
            walker.play(self.steer(&walker, to));
            let distance = Flat::between(walker.body.at, to.middle()).length();
            if walker.body.at[1] < to.y() - 1.0 - SLACK || (has_landed && !walker.body.on_ground) {
                return false;
            } else if walker.body.on_ground && self.run_up.is_none() {
                if distance > LANDING_RADIUS || (walker.body.at[1] - to.y()).abs() > 0.5 + SLACK {
                    return false;
                } else if walker.velocity().length() < 0.05 {
                    return true;
                }
                has_landed = true;
            }
        }
        has_landed
    }

    pub fn has_taken_off(self) -> bool {
        self.run_up.is_none()
    }

    pub fn steer(&mut self, walker: &Walker, to: Place) -> Input {
        let room = Flat::between(walker.body.at, to.middle()).length();
        let mut input = walker.head_for(to.middle(), room, self.sprint);
        input.controls.jump = self.run_up == Some(0);
        self.run_up = self.run_up.and_then(|ticks| ticks.checked_sub(1));
        input
    }
}
