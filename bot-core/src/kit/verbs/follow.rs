//! `follow`

use std::pin::pin;
use std::time::Duration;

use futures::future::{Either, select};

use crate::bot::verb::{LOOK_EVERY, bot_verb};
use crate::{Acting, EntityId, Outcome};

bot_verb! {
    /// Stays within `distance` of an entity until `seconds` are up, it is gone, or another movement begins.
    pub struct Follow = follow(entity: EntityId) { distance: f64 = 2.0, seconds: Duration = Duration::MAX } -> (),
    timeout: Duration::MAX
}

pub(super) async fn follow(bot: &Acting<()>, order: Follow) -> Outcome {
    let keep_up = async {
        loop {
            bot.approach(order.entity, order.distance).await?;
            bot.sleep(LOOK_EVERY).await;
        }
    };
    match select(pin!(keep_up), pin!(bot.sleep(order.seconds))).await {
        Either::Left((failed, _)) => failed,
        Either::Right(_) => bot.take_legs(),
    }
}
