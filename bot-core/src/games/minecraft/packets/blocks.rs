//! What the hands do to blocks.

use bot_packets::Arg;

use super::items::{BlockLocation, ClaimedStack};
use super::terrain::Coordinates;
use crate::games::minecraft::release::*;

/// `status` in [`DigBlock`].
pub const START_DIGGING: u8 = 0;
pub const ABORT_DIGGING: u8 = 1;
pub const FINISH_DIGGING: u8 = 2;

bot_packets::packets! {
    client ClickBlock<'a> = "block_place" [zero("hand", "insideBlock", "worldBorderHit")] {
        location: BlockLocation,
        face: u8 = "direction",
        held: ClaimedStack<'a> = "heldItem" [before(V1_9)],
        /// The point is in shares of the block, or before 1.11 in whole sixteenths.
        x: Arg<'a> = "cursorX",
        y: Arg<'a> = "cursorY",
        z: Arg<'a> = "cursorZ",
        sequence: i32 [since(V1_19)],
    }
    client DigBlock = "block_dig" { status: u8, location: BlockLocation, face: u8, sequence: i32 [since(V1_19)] }
    /// From 1.19 it answers clicks too, and says only up to which number they have been handled.
    server BlockAnswer = "acknowledge_player_digging" [since(V1_14_4)] {
        location: Option<Coordinates> [before(V1_19)],
        status: Option<i64> [before(V1_19)],
        successful: Option<bool> [before(V1_19)],
        sequence: Option<i64> = "sequenceId" [since(V1_19)],
    }
}

impl BlockAnswer<'_> {
    pub fn is_refusal(&self) -> bool {
        self.successful() == Some(false) && self.status() != Some(ABORT_DIGGING.into())
    }
}
