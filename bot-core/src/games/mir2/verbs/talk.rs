//! `talk`, and the steps through an NPC's pages that other verbs share.

use std::time::Duration;

use tokio::sync::MutexGuard;

use super::reply::reply_or_silence;
use super::{Mir2Bot, require_life};
use crate::games::mir2::dialogue::{
    BUYER, Dialogue, FIRST_PAGE, REPAIRS, SHOP, STORE, Service, TALKING_REACH, is_sendable_key,
};
use crate::games::mir2::packets::{AskNpc, NpcGoods, NpcPage};
use crate::kit::verbs::Talk;
use crate::world::Window;
use crate::{EntityId, Failure, Outcome, Part, Verb};

bot_packets::packets! {
    server CounterOpened = "NPCSell" & "NPCRepair" & "NPCStorage" {}
}

pub(super) const TALKING_DISTANCE: f64 = TALKING_REACH as f64;
const EXIT: &str = "@exit";
/// A script that jumps to another page sends an empty one first. The real one is right behind it.
const JUMP_FOLLOWS_WITHIN: Duration = Duration::from_millis(200);

pub(super) async fn talk(bot: &Mir2Bot, order: Talk) -> Outcome<Window> {
    require_life(bot)?;
    bot.approach(order.npc, TALKING_DISTANCE).await?;
    let _dialogue = bot.claim(Part::Dialogue).await;
    let is_open = resume(bot, order.npc)?;
    if let Some(choice) = &order.choice {
        let key = find_link::<Talk>(bot, order.npc, is_open, |dialogue| dialogue.key_of(choice)).await?;
        let key = key.ok_or_else(|| Failure::denied(format!("the page has no choice `{choice}`")))?;
        if key.eq_ignore_ascii_case(EXIT) {
            return close(bot);
        }
        open_page::<Talk>(bot, order.npc, &key).await?;
    } else {
        open_page::<Talk>(bot, order.npc, FIRST_PAGE).await?;
    }
    bot.with(|session, link| {
        session.tracker().dialogue.open_with = Some(order.npc.0);
        Ok(link.world().and_then(|world| world.window.clone()).unwrap_or_default())
    })
}

/// Walks up to an NPC and opens the page of a service, as a step of `V`. The page is the verb's until the guard goes.
pub(super) async fn visit<'a, V: Verb>(
    bot: &'a Mir2Bot,
    npc: EntityId,
    service: &Service,
) -> Outcome<MutexGuard<'a, ()>> {
    require_life(bot)?;
    bot.approach(npc, TALKING_DISTANCE).await?;
    let dialogue = bot.claim(Part::Dialogue).await;
    let is_open = resume(bot, npc)?;
    let open_key = bot.with(|session, _| Ok(session.tracker().dialogue.key.clone()))?;
    if !is_open || !service.is_at(&open_key) {
        let Some(key) = find_link::<V>(bot, npc, is_open, |dialogue| dialogue.key_for(service)).await? else {
            let noun = service.noun;
            return Err(Failure::denied(format!("the NPC's page leads to no {noun}; `talk` the way to one that does")));
        };
        open_page::<V>(bot, npc, &key).await?;
    }
    if is_open && open_key != FIRST_PAGE {
        // A service that `talk` has led to may be out of the first page's reach, so it stays open for the next verb.
        bot.with(|session, _| {
            session.tracker().dialogue.open_with = Some(npc.0);
            Ok(())
        })?;
    }
    Ok(dialogue)
}

/// Whether the last `talk` has left a page of this NPC open. It counts as closed from now on, so that a verb which
/// fails or is cancelled halfway leaves nothing behind.
fn resume(bot: &Mir2Bot, npc: EntityId) -> Outcome<bool> {
    bot.living(npc)?;
    bot.with(|session, _| Ok(session.tracker().dialogue.open_with.take() == Some(npc.0)))
}

/// The key of a link on the page that is open, or else on the first page, which this then opens.
async fn find_link<V: Verb>(
    bot: &Mir2Bot,
    npc: EntityId,
    is_open: bool,
    find: impl Fn(&Dialogue) -> Option<&str>,
) -> Outcome<Option<String>> {
    let on_this_page = || bot.with(|session, _| Ok(find(&session.tracker().dialogue).map(str::to_owned)));
    if is_open && let Some(key) = on_this_page()? {
        return Ok(Some(key));
    }
    open_page::<V>(bot, npc, FIRST_PAGE).await?;
    on_this_page()
}

/// Asks for a page as a step of `V`, and waits until the world's window shows it.
async fn open_page<V: Verb>(bot: &Mir2Bot, npc: EntityId, key: &str) -> Outcome {
    if !is_sendable_key(key) {
        return Err(Failure::denied("that choice has a key so long that the server would kick the bot"));
    }
    let bracketed = format!("[{key}]");
    bot.with(|session, link| {
        session.movement.npc_called(npc.0, &bracketed, link);
        let dialogue = &mut session.tracker().dialogue;
        dialogue.npc = Some(npc.0);
        dialogue.key = key.into();
        link.send(AskNpc { npc: npc.0, key: &bracketed })
    })?;
    // What a service offers follows its page.
    let is_blank = reply_or_silence(bot, |watch| {
        if SHOP.is_at(key) {
            watch.on::<NpcGoods>(|_, _, _| Some(Ok(false)))
        } else if [BUYER, REPAIRS, STORE].iter().any(|service| service.is_at(key)) {
            watch.on::<CounterOpened>(|_, _, _| Some(Ok(false)))
        } else {
            watch.on::<NpcPage>(|page, _, _| Some(Ok(page.lines().len() == 0)))
        }
    });
    if is_blank.await?.explained::<V>("the NPC does not show that page")? {
        bot.answer(JUMP_FOLLOWS_WITHIN).on::<NpcPage>(|page, _, _| page.lines().next().map(drop)).await?;
    }
    Ok(())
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
