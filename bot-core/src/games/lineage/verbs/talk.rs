//! `talk`

use super::{Player, answer_unless, done_if, engage, request, storage};
use crate::Outcome;
use crate::games::lineage::chat;
use crate::games::lineage::packets::{Bids, Choose, Dialogue, Greet, Object, Stored, Wares};
use crate::kit::verbs::{Talk, unanswered};
use crate::world::Window;

pub(super) async fn talk(bot: &Player, Talk { npc, choice }: Talk) -> Outcome<Window> {
    if let Some(choice) = &choice {
        bot.with(|_, link| chat::check_writable(choice, link))?;
    }
    let _dialogue = engage(bot, npc).await?;
    match &choice {
        Some(action) => request(bot, Choose { object_id: npc.0, action })?,
        None => request(bot, Greet { object_id: npc.0 })?,
    }
    let answer = answer_unless::<Talk, _>(bot, storage::REFUSALS)
        .on::<Dialogue>(|_, _, _| Some(Ok(())))
        .on::<Wares>(|_, _, _| Some(Ok(())))
        .on::<Bids>(|_, _, _| Some(Ok(())))
        .on::<Stored>(|_, _, _| Some(Ok(())))
        // The last packet of a teleport, so that the script finds the new position.
        .on::<Object>(|object, session, _| done_if(session.is_own(object.object_id())))
        .await?;
    let Some(outcome) = answer else {
        bot.living(npc)?;
        return Err(unanswered::<Talk>());
    };
    outcome?;
    bot.world(|world| world.window.clone().unwrap_or_default())
}
