//! `talk`, and the steps through an NPC's pages that `buy` shares.

use super::reply::reply;
use super::{Mir2Bot, require_life};
use crate::games::mir2::dialogue::{Dialogue, FIRST_PAGE, is_shop};
use crate::games::mir2::packets::{NpcGoods, NpcPage};
use crate::kit::verbs::Talk;
use crate::world::Window;
use crate::{EntityId, Failure, Outcome, Part, Verb};

bot_packets::packets! {
    client CallNpc<'a> = "CallNPC" { npc: i64 = "ObjectID", key: &'a str = "Key" }
}

/// The server hears the bot from 16 tiles; this near, a player could click on the NPC.
pub(super) const TALKING_DISTANCE: f64 = 4.0;
/// In UTF-16 units. The server kicks for more.
const LONGEST_KEY: usize = 30;
const EXIT: &str = "@exit";

pub(super) async fn talk(bot: &Mir2Bot, order: Talk) -> Outcome<Window> {
    require_life(bot)?;
    bot.approach(order.npc, TALKING_DISTANCE).await?;
    let _dialogue = bot.claim(Part::Dialogue).await;
    let is_open = resume(bot, order.npc)?;
    if !is_open || order.choice.is_none() {
        open_page::<Talk>(bot, order.npc, FIRST_PAGE).await?;
    }
    if let Some(choice) = &order.choice {
        let key = find_key(bot, |dialogue| dialogue.key_of(choice))?;
        let key = key.ok_or_else(|| Failure::denied(format!("the page has no choice `{choice}`")))?;
        if key.eq_ignore_ascii_case(EXIT) {
            return close(bot);
        }
        open_page::<Talk>(bot, order.npc, &key).await?;
    }
    bot.with(|session, link| {
        session.tracker().dialogue.open_with = Some(order.npc.0);
        Ok(link.world().and_then(|world| world.window.clone()).unwrap_or_default())
    })
}

/// Whether the last `talk` has left a page of this NPC open. It counts as closed from now on, so that a verb which
/// fails or is cancelled halfway leaves nothing behind.
pub(super) fn resume(bot: &Mir2Bot, npc: EntityId) -> Outcome<bool> {
    bot.living(npc)?;
    bot.with(|session, _| Ok(session.tracker().dialogue.open_with.take() == Some(npc.0)))
}

/// The key of a link on the page shown.
pub(super) fn find_key(bot: &Mir2Bot, find: impl FnOnce(&Dialogue) -> Option<&str>) -> Outcome<Option<String>> {
    bot.with(|session, _| Ok(find(&session.tracker().dialogue).map(str::to_owned)))
}

/// Asks for a page as a step of `V`, and waits until the world's window shows it.
pub(super) async fn open_page<V: Verb>(bot: &Mir2Bot, npc: EntityId, key: &str) -> Outcome {
    let bracketed = format!("[{key}]");
    if bracketed.encode_utf16().count() > LONGEST_KEY {
        return Err(Failure::denied("that choice has a key so long that the server would kick the bot"));
    }
    bot.with(|session, link| {
        session.tracker().dialogue.npc = Some(npc.0);
        session.movement.npc_called(npc.0, &bracketed, link);
        link.send(CallNpc { npc: npc.0, key: &bracketed })
    })?;
    // A shop's goods follow its page.
    let page = if is_shop(key) {
        reply(bot, |watch| watch.on::<NpcGoods>(|_, _, _| Some(Ok(())))).await?
    } else {
        reply(bot, |watch| watch.on::<NpcPage>(|_, _, _| Some(Ok(())))).await?
    };
    page.required::<V>()
}

/// The server is not told when a dialogue is closed.
fn close(bot: &Mir2Bot) -> Outcome<Window> {
    bot.with(|_, link| {
        if let Some(world) = link.world_mut() {
            world.window = Some(Window::default());
        }
        Ok(Window::default())
    })
}
