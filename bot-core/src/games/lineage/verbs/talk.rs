//! `talk`

use super::{Player, TALKING_DISTANCE, answer_unless, done_if, pace_at, request, walk_up_to};
use crate::games::lineage::packets::{Bids, Choose, Dialogue, Greet, Object, Wares};
use crate::games::lineage::{chat, messages};
use crate::kit::verbs::{Talk, unanswered};
use crate::world::Window;
use crate::{Outcome, Part};

pub(super) async fn talk(bot: &Player, Talk { npc, choice }: Talk) -> Outcome<Window> {
    if let Some(choice) = &choice {
        bot.with(|_, link| chat::check_writable(choice, link))?;
    }
    walk_up_to(bot, npc, TALKING_DISTANCE).await?;
    let _dialogue = bot.claim(Part::Dialogue).await;
    pace_at(bot, npc, |_| None).await?;
    match &choice {
        Some(action) => request(bot, Choose { object_id: npc.0, action })?,
        None => request(bot, Greet { object_id: npc.0 })?,
    }
    let answer = answer_unless::<Talk, _>(bot, &[messages::NOT_ENOUGH_ADENA])
        .on::<Dialogue>(|_, _, _| Some(Ok(())))
        .on::<Wares>(|_, _, _| Some(Ok(())))
        .on::<Bids>(|_, _, _| Some(Ok(())))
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
