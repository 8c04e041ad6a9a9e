//! What the hands do to blocks.

use bot_packets::Arg;

use super::items::BlockLocation;
use crate::games::minecraft::release::*;

bot_packets::packets! {
    /// The sequence numbers a client's guesses about blocks, and the bot makes none.
    client ClickBlock<'a> = "block_place" [zero("hand", "insideBlock", "worldBorderHit", "sequence")] {
        location: BlockLocation,
        face: u8 = "direction",
        held: Unnamed = "heldItem" [before(V1_9)],
        /// The point is in shares of the block, or before 1.11 in whole sixteenths.
        x: Arg<'a> = "cursorX",
        y: Arg<'a> = "cursorY",
        z: Arg<'a> = "cursorZ",
    }
    /// A 1.8 client says what it holds, but a server goes by what it knows itself. An id of -1 is nothing.
    part Unnamed [zero("itemCount", "itemDamage", "nbtData")] { id: i16 = "blockId" }
}
