//! Joins a frame that arrives in several reads.

use crate::FrameError;

/// Holds the unfinished frame of one direction of a connection, and no memory when there is none.
#[derive(Debug, Default)]
pub struct Reassembly {
    unfinished: Vec<u8>,
}

impl Reassembly {
    /// Shows `consume` the kept bytes followed by `fresh`, and keeps what it leaves. Usually nothing is kept, and
    /// frames are then cut in the caller's buffer.
    #[inline]
    pub fn feed<R>(&mut self, fresh: &mut [u8], consume: impl FnOnce(&mut &mut [u8]) -> R) -> R {
        let joined = !self.unfinished.is_empty();
        if joined {
            self.unfinished.extend_from_slice(fresh);
        }
        let mut input = if joined { &mut self.unfinished[..] } else { fresh };
        let before = input.len();
        let outcome = consume(&mut input);
        if !joined || input.len() < before {
            self.unfinished = input.to_vec();
        }
        outcome
    }

    /// Checks that the stream may end here.
    pub fn finish(&self) -> Result<(), FrameError> {
        if self.unfinished.is_empty() { Ok(()) } else { Err(FrameError::Cut(self.unfinished.len())) }
    }
}
