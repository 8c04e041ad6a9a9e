//! The table `spr_action`: how long each sprite's actions take, which is what the server's speed checks ask for.

use std::time::Duration;

use rustc_hash::FxHashMap;

use super::{Data, Tables, milliseconds};
use crate::SetupError;

// Actions. Each weapon has a pose, which is its walk, and the action after that is its blow.
const BARE_HANDS: i64 = 0;
pub(super) const DIRECTED_CAST: i64 = 18;
const UNDIRECTED_CAST: i64 = 19;
/// A frame takes 40 ms at a rate of 24.
const FRAME_MS_BY_RATE: i64 = 40 * 24;

/// By sprite and action.
#[derive(Debug, Default)]
pub(super) struct Sprites(FxHashMap<(i64, i64), Duration>);

impl Sprites {
    pub fn read(tables: Tables) -> Result<Sprites, SetupError> {
        let mut times = FxHashMap::default();
        tables.read("spr_action", |row| {
            let time = (row.key("framecount")? * FRAME_MS_BY_RATE).checked_div(row.key("framerate")?);
            if let Some(time @ 1..) = time {
                times.insert((row.key("spr_id")?, row.key("act_id")?), milliseconds(time));
            }
            Ok(())
        })?;
        Ok(Sprites(times))
    }

    fn time(&self, gfx: i64, action: i64) -> Option<Duration> {
        self.0.get(&(gfx, action)).copied()
    }
}

impl Data {
    pub fn step_time(&self, gfx: i64, pose: i64) -> Option<Duration> {
        self.sprites.time(gfx, pose).or_else(|| self.sprites.time(gfx, BARE_HANDS))
    }

    pub fn swing_time(&self, gfx: i64, pose: i64) -> Option<Duration> {
        self.sprites.time(gfx, pose + 1).or_else(|| self.sprites.time(gfx, BARE_HANDS + 1))
    }

    pub fn cast_time(&self, gfx: i64, is_directed: bool) -> Option<Duration> {
        self.sprites.time(gfx, if is_directed { DIRECTED_CAST } else { UNDIRECTED_CAST })
    }
}
