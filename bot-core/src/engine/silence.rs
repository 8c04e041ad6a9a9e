//! Notices a link on which nothing comes any more.

use std::time::{Duration, Instant};

use super::State;
use crate::{Failure, Outcome, cause};

/// The silence limit is split into this many checks, so that receiving need not read the clock.
const CHECKS: u8 = 3;

#[derive(Clone, Copy)]
pub(super) struct Silence {
    pub next_check: Instant,
    /// How many checks have passed since the last whole frame.
    pub checks: u8,
}

impl State {
    pub(super) fn watch_for_silence(&mut self, now: Instant, checks: u8) {
        let seconds = self.link.protocol().manifest.silence_limit.filter(|&seconds| seconds > 0);
        let limit = seconds.map(|seconds| Duration::from_secs(seconds.into()));
        self.silence = limit.map(|limit| Silence { next_check: now + limit / CHECKS.into(), checks });
    }

    pub(super) fn check_silence(&mut self, now: Instant) -> Outcome {
        let Some(silence) = self.silence.filter(|silence| silence.next_check <= now) else { return Ok(()) };
        if silence.checks >= CHECKS {
            let seconds = self.link.protocol().manifest.silence_limit.unwrap_or_default();
            return Err(Failure::new(
                cause::SILENT,
                format!("the server has sent no whole packet for over {seconds} s"),
            ));
        }
        // It has stayed in for a while, so even a kick is no longer one in a row.
        self.failed_restarts = 0;
        self.watch_for_silence(now, silence.checks + 1);
        Ok(())
    }
}
