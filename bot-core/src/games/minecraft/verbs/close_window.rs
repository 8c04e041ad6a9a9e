//! `close_window`

use super::{Player, require_playing, with_inventory};
use crate::games::minecraft::world::Inventory;
use crate::kit::verbs::CloseWindow;
use crate::{Outcome, Part};

/// A server does not answer this.
pub(super) async fn close_window(bot: &Player, _: CloseWindow) -> Outcome {
    let _dialogue = bot.claim(Part::Dialogue).await;
    require_playing(bot)?;
    with_inventory(bot, Inventory::close)
}
