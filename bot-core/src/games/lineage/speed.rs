//! How fast the bot may step, strike and cast. The server's speed checks go by its sprite, its weapon and its haste.

use std::time::Duration;

use super::Settings;
use super::packets::Object;
use super::settings::Class;

/// Each class's male and female sprite, in the order of the classes' numbers.
const CLASS_SPRITES: [[i64; 2]; 7] =
    [[0, 1], [61, 48], [138, 37], [734, 1186], [2786, 2796], [6658, 6661], [6671, 6650]];
pub(super) const HASTED: i64 = 1;
pub(super) const SLOWED: i64 = 2;
const HASTE_FACTOR: f64 = 0.75;
/// The poses with a bow and with throwing knives.
const SHOOTING_POSES: [i64; 2] = [20, 62];
/// The slowest class takes this long to shoot or to cast.
const SLOWEST_SHOT: Duration = Duration::from_millis(1680);
/// The server looks at its queues every 10 ms, so a gap can seem shorter than it was.
const SLACK: Duration = Duration::from_millis(30);

#[derive(Default)]
pub(super) struct Speed {
    pub sprite: i64,
    /// How it holds its weapon.
    pub pose: i64,
    /// Normal, `HASTED` or `SLOWED`.
    pub haste: i64,
    /// The kind of bravery, or 0.
    pub bravery: i64,
}

/// The check counts 97% of each gap.
fn with_margin(time: Duration) -> Duration {
    time * 100 / 97 + SLACK
}

impl Speed {
    pub fn shown(&mut self, own: Object) {
        *self = Speed { sprite: own.gfx(), pose: own.pose(), haste: own.speed(), bravery: (own.flags() >> 4) & 7 };
    }

    /// `None` while it is polymorphed.
    pub fn class(&self) -> Option<Class> {
        Class::from_number(CLASS_SPRITES.iter().position(|sprites| sprites.contains(&self.sprite))? as i64)
    }

    pub fn is_shooting(&self) -> bool {
        SHOOTING_POSES.contains(&self.pose)
    }

    pub fn step(&self, settings: &Settings) -> Duration {
        let known = self.class().is_none().then(|| settings.data.step_time(self.sprite, self.pose)).flatten();
        self.pace(known, settings.limits.step, &[1, 4, 5])
    }

    pub fn swing(&self, settings: &Settings) -> Duration {
        let usual = if self.is_shooting() { with_margin(SLOWEST_SHOT) } else { settings.limits.swing };
        self.pace(settings.data.swing_time(self.sprite, self.pose), usual, &[1, 5, 6])
    }

    pub fn cast(&self, is_directed: Option<bool>, settings: &Settings) -> Duration {
        let known = is_directed.and_then(|is_directed| settings.data.cast_time(self.sprite, is_directed));
        self.pace(known, with_margin(SLOWEST_SHOT), &[1, 5])
    }

    /// `usual` is enough for every class, and `braveries` are the kinds that speed this action up.
    fn pace(&self, known: Option<Duration>, usual: Duration, braveries: &[i64]) -> Duration {
        // Few shapes are more than twice as slow as a person.
        let guess = if self.class().is_some() { usual } else { usual * 2 };
        let mut factor = match self.haste {
            HASTED => HASTE_FACTOR,
            SLOWED => 1.0 / HASTE_FACTOR,
            _ => 1.0,
        };
        if braveries.contains(&self.bravery) {
            factor *= HASTE_FACTOR;
        }
        // The slack is for the server's timing, which no haste improves.
        known.map_or(guess, with_margin).mul_f64(factor) + SLACK.mul_f64((1.0 - factor).max(0.0))
    }
}
