//! What decides how fast the bot digs and strikes, and when it last did.

use std::time::{Duration, Instant};

use crate::games::minecraft::movement::value_of;
use crate::games::minecraft::packets::movement::{Abilities, Attributes};
use crate::games::minecraft::terrain::Cell;

/// The bit of the abilities that creative mode sets.
const BREAKS_AT_ONCE: i64 = 8;
/// What has been hurt is proof against a like blow for ten ticks.
const HURT_TIME: Duration = Duration::from_millis(550);
/// Slower weapons than this never regain their strength.
const LEAST_ATTACK_SPEED: f64 = 0.1;

/// The attributes are `None` until the server gives them, which older releases never do.
#[derive(Clone, Copy, Default)]
pub struct Hands {
    pub is_creative: bool,
    pub break_speed: Option<f64>,
    pub mining_efficiency: Option<f64>,
    pub submerged_speed: Option<f64>,
    attack_speed: Option<f64>,
    /// The number of the last thing done to a block. From 1.19 the server says when it has handled each.
    sequence: i32,
    pub next_dig: Option<Instant>,
    pub last_abort: Option<Abort>,
    last_blow: Option<Instant>,
    /// The last swing or change of the item in hand, from which a weapon regains its strength.
    rested_since: Option<Instant>,
}

/// Digging that was given up.
#[derive(Clone, Copy)]
pub struct Abort {
    pub cell: Cell,
    pub at: Instant,
}

impl Hands {
    pub fn abilities_changed(&mut self, packet: Abilities) {
        self.is_creative = packet.flags() & BREAKS_AT_ONCE != 0;
    }

    /// Of the bot's own entity.
    pub fn attributes_changed(&mut self, packet: Attributes) {
        for attribute in packet.attributes() {
            let kept = match attribute.name().and_then(|name| name.rsplit([':', '.']).next()) {
                Some("block_break_speed") => &mut self.break_speed,
                Some("mining_efficiency") => &mut self.mining_efficiency,
                Some("submerged_mining_speed") => &mut self.submerged_speed,
                Some("attack_speed" | "attackSpeed") => &mut self.attack_speed,
                _ => continue,
            };
            *kept = Some(value_of(attribute).clamp(0.0, 1024.0)).filter(|value| !value.is_nan());
        }
    }

    pub fn next_sequence(&mut self) -> i32 {
        self.sequence = self.sequence.checked_add(1).unwrap_or(1);
        self.sequence
    }

    /// The arm has swung, or holds something else.
    pub fn tire(&mut self, now: Instant) {
        self.rested_since = Some(now);
    }

    pub fn struck(&mut self, now: Instant) {
        self.last_blow = Some(now);
        self.tire(now);
    }

    /// When a blow has its full effect again. `item_speed` is in blows a second, and `None` in a release without
    /// cooldowns. The server's own figure counts for more, since plugins and effects change it.
    pub fn next_blow(&self, item_speed: Option<f32>) -> Option<Instant> {
        let speed = item_speed.map(|speed| self.attack_speed.unwrap_or(speed.into()).max(LEAST_ATTACK_SPEED));
        let rested = self.rested_since.zip(speed).map(|(since, speed)| since + Duration::from_secs_f64(1.0 / speed));
        rested.max(self.last_blow.map(|blow| blow + HURT_TIME))
    }
}
