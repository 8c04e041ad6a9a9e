//! `window`

use std::time::Duration;

use crate::bot::verb::bot_verb;
use crate::world::Window;
use crate::{Acting, DEFAULT_TIMEOUT, Outcome};

/// A window comes in several packets, so it is looked for only as often as a server ticks.
const LOOK_EVERY: Duration = Duration::from_millis(50);

bot_verb! {
    /// Gives the open dialogue, shop or container, waiting for one if need be.
    pub struct AwaitWindow = window() {} -> Window, timeout: DEFAULT_TIMEOUT, outlives_death: true
}

pub(super) async fn window(bot: &Acting<()>, _: AwaitWindow) -> Outcome<Window> {
    loop {
        if let Some(window) = bot.world(|world| world.window.clone())? {
            return Ok(window);
        }
        bot.sleep(LOOK_EVERY).await;
    }
}
