//! `respawn`

use super::Mir2Bot;
use super::reply::reply;
use crate::Outcome;
use crate::games::mir2::packets::Revived;
use crate::kit::verbs::Respawn;

bot_packets::packets! {
    client TownRevive = "TownRevive" {}
}

pub(super) async fn respawn(bot: &Mir2Bot, _: Respawn) -> Outcome {
    bot.with(|session, _| session.require_world())?;
    if !bot.with(|session, _| Ok(session.movement.is_dead()))? {
        return Ok(());
    }
    bot.with(|_, link| link.send(TownRevive {}))?;
    reply(bot, |watch| watch.on::<Revived>(|_, _, _| Some(Ok(())))).await?.required::<Respawn>()
}
