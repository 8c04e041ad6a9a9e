//! `talk`

use super::refusals::npc_refused;
use super::{Bot, NPC_REACH, Purpose, address, ignored};
use crate::games::dofus::packets::playing::{
    DialogueBegan, DialogueEnded, MapChanged, NpcRefused, Question, ShopOpened,
};
use crate::kit::verbs::{PATIENCE, Talk};
use crate::world::Window;
use crate::{EntityId, Outcome, Part};

/// How far the server has come with its answer.
#[derive(PartialEq, Eq)]
enum Progress {
    /// The dialogue is open, and its first page is still to come.
    Begun,
    /// There is a new page or a shop, or the dialogue is over.
    Answered,
}

/// Gives an empty window if the dialogue has ended.
pub(super) async fn talk(bot: &Bot, Talk { npc, choice }: Talk) -> Outcome<Window> {
    bot.approach(npc, NPC_REACH).await?;
    let _dialogue = bot.claim(Part::Dialogue).await;
    let progress = if let Some(choice) = choice {
        bot.with(|session, link| {
            session.require_alive()?;
            session.dialogue.reply(npc.0, &choice, link)
        })?;
        Progress::Begun
    } else {
        address(bot, npc, Purpose::Talk)?;
        await_opening(bot, npc).await?
    };
    if progress == Progress::Begun {
        await_page(bot, npc).await?;
    }
    bot.world(|world| world.window.clone().unwrap_or_default())
}

/// The end of a dialogue is no answer yet: it belongs to the one before.
async fn await_opening(bot: &Bot, npc: EntityId) -> Outcome<Progress> {
    let answer = bot
        .answer(PATIENCE)
        .on::<DialogueBegan>(|_, _, _| Some(Ok(Progress::Begun)))
        .on::<Question>(|_, _, _| Some(Ok(Progress::Answered)))
        .on::<ShopOpened>(|_, _, _| Some(Ok(Progress::Answered)))
        .on::<NpcRefused>(|_, _, _| Some(Err(npc_refused::<Talk>())))
        .await?;
    answer.unwrap_or_else(|| Err(ignored::<Talk>(bot, npc)))
}

async fn await_page(bot: &Bot, npc: EntityId) -> Outcome {
    let answer = bot
        .answer(PATIENCE)
        .on::<Question>(|_, _, _| Some(Ok(())))
        .on::<ShopOpened>(|_, _, _| Some(Ok(())))
        .on::<DialogueEnded>(|_, _, _| Some(Ok(())))
        .on::<MapChanged>(|_, _, _| Some(Ok(())))
        .on::<NpcRefused>(|_, _, _| Some(Err(npc_refused::<Talk>())))
        .await?;
    answer.unwrap_or_else(|| Err(ignored::<Talk>(bot, npc)))
}
