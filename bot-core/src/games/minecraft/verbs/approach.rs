//! The walk up to a block, for the verbs that act on one.

use super::make_way::walk_and_work;
use super::{Player, require_playing};
use crate::Outcome;
use crate::games::minecraft::terrain::Cell;
use crate::games::minecraft::walk::{Aim, Order};

/// How to go up to a block.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Approach {
    /// The body must end outside the block's cell, so that something can be placed there.
    pub keep_out: bool,
    /// It may dig its way there.
    pub dig: bool,
}

/// Takes the legs, and walks until a point of the block is in sight and within reach.
pub(super) async fn approach_block(bot: &Player, cell: Cell, Approach { keep_out, dig }: Approach) -> Outcome {
    require_playing(bot)?;
    let order = Order { digs: dig, ..Order::to(Aim::Block { cell, keep_out }) };
    walk_and_work(bot, order).await
}
