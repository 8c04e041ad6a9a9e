//! `deposit` and `withdraw`

use tokio::sync::MutexGuard;

use super::use_element::{operate, walk_up};
use super::{Bot, parcels};
use crate::games::dofus::inventory::{count_among, kind_of};
use crate::games::dofus::packets::using::Store;
use crate::kit::choosing::cut_down;
use crate::kit::verbs::{Container, Deposit, PATIENCE, Withdraw, unanswered};
use crate::world::Item;
use crate::{Failure, Link, Outcome, Part, Verb, cause};

/// The sign of a request's count.
#[derive(Clone, Copy)]
enum Way {
    In = 1,
    Out = -1,
}

/// An open bank, and the parts of the bot that are busy with it.
struct Visit<'a> {
    /// A bank that the script has opened stays open, since servers charge for each opening.
    closes_bank: bool,
    _parts: [MutexGuard<'a, ()>; 2],
}

pub(super) async fn deposit(bot: &Bot, Deposit { at, item, count }: Deposit) -> Outcome<i64> {
    let visit = open::<Deposit>(bot, at).await?;
    let stacks = parcels::from_bag(bot, item.as_ref(), count);
    transfer::<Deposit>(bot, visit, stacks, Way::In).await
}

pub(super) async fn withdraw(bot: &Bot, Withdraw { at, item, count }: Withdraw) -> Outcome<i64> {
    let visit = open::<Withdraw>(bot, at).await?;
    let stored = bot.with(|_, link| Ok(stored(link).to_vec()))?;
    let stacks = match &item {
        Some(choice) => parcels::find(stored, choice, "in the bank"),
        None => Ok(stored),
    };
    transfer::<Withdraw>(bot, visit, stacks.map(|stacks| cut_down(stacks, count)), Way::Out).await
}

fn stored(link: &Link) -> &[Item] {
    link.world().and_then(|world| world.window.as_ref()).map_or(&[], |window| &window.items)
}

/// An element opens the bank when it is used. With an NPC, only the script knows which reply does.
async fn open<V: Verb>(bot: &Bot, at: Container) -> Outcome<Visit<'_>> {
    let keeper = at.keeper()?;
    bot.living(keeper)?;
    let element = bot.with(|session, _| Ok(session.elements.behind(keeper).filter(|_| !session.dialogue.is_bank())))?;
    if let Some(element) = element {
        walk_up(bot, element).await?;
    }
    let parts = [bot.claim(Part::Hands).await, bot.claim(Part::Dialogue).await];
    if let Some(element) = element {
        operate::<V>(bot, element, None).await?;
    }
    let opened = bot.answer(PATIENCE).when(|session, _| session.dialogue.is_bank().then_some(())).await?;
    let advice = if element.is_some() { "" } else { "; first give the NPC the reply that opens it, with `talk`" };
    opened.ok_or_else(|| Failure::denied(format!("no bank has opened{advice}")))?;
    Ok(Visit { closes_bank: element.is_some(), _parts: parts })
}

async fn transfer<V: Verb>(bot: &Bot, visit: Visit<'_>, stacks: Outcome<Vec<Item>>, way: Way) -> Outcome<i64> {
    let moved = async { move_each::<V>(bot, &stacks?, way).await }.await;
    if visit.closes_bank {
        bot.with(|session, link| session.dialogue.leave(link))?;
    }
    moved
}

/// A stack that the server keeps back, such as a quest's item, does not stop the others.
async fn move_each<V: Verb>(bot: &Bot, stacks: &[Item], way: Way) -> Outcome<i64> {
    let mut moved = 0;
    let mut refusal = None;
    for stack in stacks {
        match move_stack::<V>(bot, stack, way).await {
            Ok(count) => moved = count.saturating_add(moved),
            Err(failure) if [cause::DENIED, cause::TIMEOUT].contains(&failure.cause) => refusal = Some(failure),
            Err(failure) => return Err(failure),
        }
    }
    refusal.filter(|_| moved == 0).map_or(Ok(moved), Err)
}

/// Over when both the bag and the bank have changed, so that the next verb finds each as it is.
async fn move_stack<V: Verb>(bot: &Bot, stack: &Item, way: Way) -> Outcome<i64> {
    let kind = kind_of(stack);
    let before = bot.with(|session, link| {
        let is_open = session.dialogue.is_bank();
        is_open
            .then(|| count_among(kind, stored(link)))
            .ok_or_else(|| Failure::new(cause::CANCELLED, "the bank was closed"))
    })?;
    let request = Store { id: stack.id, count: stack.count.saturating_mul(way as i64) };
    let moved = parcels::shift::<V>(bot, stack, |link| link.send(request)).await?;
    let changed =
        bot.answer(PATIENCE).when(move |_, link| (count_among(kind, stored(link)) != before).then_some(moved));
    changed.await?.ok_or_else(unanswered::<V>)
}
