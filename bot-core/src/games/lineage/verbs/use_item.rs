//! `use_item`

use std::time::Instant;

use super::{DELAY_MARGIN, Player, answer_unless, done_if, equip, pace, refusal, request};
use crate::games::lineage::items;
use crate::games::lineage::messages::{
    ARROWS_CHOSEN, CANNOT_DRINK, NO_ESCAPE_HERE, NO_SUCH_SHAPE, NO_TELEPORT_HERE, NOTHING_HAPPENED, TOO_LOW_TO_LEARN,
};
use crate::games::lineage::packets::{Dialogue, ItemChanged, ItemRemoved, Notice, Object, ServerMessage, Use};
use crate::games::lineage::session::LineageSession;
use crate::kit::verbs::{UseItem, UseTarget, unanswered};
use crate::world::Item;
use crate::{Outcome, Part};

const REFUSALS: &[i64] =
    &[NOTHING_HAPPENED, NO_SUCH_SHAPE, NO_TELEPORT_HERE, NO_ESCAPE_HERE, TOO_LOW_TO_LEARN, CANNOT_DRINK];

/// The server ignores an item that comes within the delay of another of its kind. This is when each kind is free.
#[derive(Default)]
pub(super) struct Delays(Vec<(Box<str>, Instant)>);

pub(super) async fn use_item(bot: &Player, order: UseItem) -> Outcome {
    bot.with(|session, _| session.require_alive())?;
    let (item, _hands) = loop {
        let item = bot.carried(&order.item)?;
        bot.pace(|session, _| free_at(&item, session)).await?;
        let hands = bot.claim(Part::Hands).await;
        pace(bot).await?;
        if bot.with(|session, link| Ok(free_at(&item, session).is_none_or(|time| time <= link.now())))? {
            break (bot.carried(&order.item)?, hands);
        }
    };
    let id = item.id;
    let mut target = target_bytes(order.target, bot)?;
    // The server reads a scroll's target whether there is one or not.
    target.resize(target.len().max(4), 0);
    let target_id = u32::from_le_bytes([target[0], target[1], target[2], target[3]]).into();
    request(bot, Use { item_id: id, target_id, extra: &target[4..] })?;
    let answer = answer_unless::<UseItem, _>(bot, REFUSALS)
        .on::<ServerMessage>(|message, session, _| refusal::<UseItem, _>(message, equip::REFUSALS, session))
        .on::<Notice>(|notice, _, _| equip::outgrown::<UseItem>(notice))
        .on::<ServerMessage>(|message, _, _| done_if(message.message_id() == ARROWS_CHOSEN))
        .on::<ItemChanged>(move |item, _, _| done_if(item.item_id() == id))
        .on::<ItemRemoved>(move |item, _, _| done_if(item.item_id() == id))
        // A page of somebody in view answers a `talk`.
        .on::<Dialogue>(|page, _, link| done_if(link.world()?.entity(page.object_id()).is_none()))
        // The last packet of a teleport, so that the script finds the new position.
        .on::<Object>(|object, session, _| done_if(session.is_own(object.object_id())))
        .await?;
    bot.with(|session, link| {
        begin_delay(&item, session, link.now());
        Ok(())
    })?;
    answer.unwrap_or_else(|| Err(unanswered::<UseItem>()))
}

/// What follows the item's id depends on the item: another item, somebody and their tile, or a word.
fn target_bytes(target: Option<UseTarget>, bot: &Player) -> Outcome<Vec<u8>> {
    let id_bytes = |id: i64| (id as u32).to_le_bytes().to_vec();
    Ok(match target {
        None => Vec::new(),
        Some(UseTarget::Item(id)) => id_bytes(bot.carried(&id.into())?.id),
        Some(UseTarget::Name(name)) => match bot.carried(&name.as_str().into()) {
            Ok(item) => id_bytes(item.id),
            // The names of shapes are ASCII.
            Err(_) if name.is_ascii() => [name.as_bytes(), &[0]].concat(),
            Err(no_item) => return Err(no_item),
        },
        Some(UseTarget::Entity(entity)) => {
            let is_own = bot.with(|session, _| Ok(session.is_own(entity.0)))?;
            // It may be dead, as for a scroll of resurrection.
            let at = match bot.world(|world| world.entity(entity.0).map(|it| it.position))? {
                Some(at) => at,
                None if is_own => bot.position().unwrap_or_default(),
                None => bot.living(entity)?.position,
            };
            [&id_bytes(entity.0)[..], &(at.x as u16).to_le_bytes(), &(at.y as u16).to_le_bytes()].concat()
        }
    })
}

fn free_at(item: &Item, session: &mut LineageSession) -> Option<Instant> {
    let settings = session.settings.clone();
    let facts = items::facts(item, &settings).filter(|facts| !facts.use_delay.is_zero())?;
    session.character().pace.items.0.iter().find(|(kind, _)| *kind == facts.kind).map(|&(_, time)| time)
}

fn begin_delay(item: &Item, session: &mut LineageSession, now: Instant) {
    let settings = session.settings.clone();
    if let Some(facts) = items::facts(item, &settings).filter(|facts| !facts.use_delay.is_zero()) {
        let delays = &mut session.character().pace.items.0;
        delays.retain(|&(_, time)| time > now);
        delays.push((facts.kind.clone(), now + facts.use_delay + DELAY_MARGIN));
    }
}
