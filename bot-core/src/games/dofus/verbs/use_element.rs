//! `use_element`, and the steps of using one that other verbs share.

use std::time::Duration;

use super::Bot;
use crate::bot::verb::bot_verb;
use crate::games::dofus::grid::Cell;
use crate::games::dofus::packets::playing::MapChanged;
use crate::games::dofus::packets::using::{AskToUse, UseBegan, UseEnded, UseRefused};
use crate::games::dofus::route::blocked;
use crate::games::dofus::session::DofusSession;
use crate::kit::route::steps_between;
use crate::kit::verbs::{PATIENCE, refused, unanswered};
use crate::{EntityId, Failure, Goal, Outcome, Part, Position, Verb, cause};

bot_verb! {
    /// Walks up to an interactive element of Dofus, such as a door, and uses it: by default with its first skill.
    pub struct UseElement = use_element(element: EntityId, skill: Option<i64> = None) {} -> ()
}

/// A door or a tree may stand deep in a wall, with no open cell beside it.
const REACH: u32 = 3;

/// Over when the use is, which may be before what it leads to.
pub(super) async fn use_element(bot: &Bot, UseElement { element, skill }: UseElement) -> Outcome {
    bot.living(element)?;
    let id = bot.with(|session, _| Ok(session.elements.behind(element)))?;
    let id = id.ok_or_else(|| Failure::denied("that is not an interactive element"))?;
    walk_up(bot, id).await?;
    let _dialogue = bot.claim(Part::Dialogue).await;
    operate::<UseElement>(bot, id, skill).await
}

/// Uses a door, and is over once another map has come.
pub(super) async fn go_through(bot: &Bot, door: i64) -> Outcome {
    walk_up(bot, door).await?;
    let _dialogue = bot.claim(Part::Dialogue).await;
    let left = bot.with(|session, _| Ok(session.movement.map()))?;
    operate::<UseElement>(bot, door, None).await?;
    let arrived = bot.answer(PATIENCE).when(move |session, _| (session.movement.map() != left).then_some(())).await?;
    arrived.ok_or_else(|| blocked(format!("element {door} of map {left} has led nowhere")))
}

/// Neither server checks the distance, so an element whose cell is not known is used from where the bot stands.
pub(super) async fn walk_up(bot: &Bot, element: i64) -> Outcome {
    bot.take_legs()?;
    match bot.with(|session, _| place_to_use(element, session))? {
        Some(place) => bot.walk(Goal::To(place)).await,
        None => Ok(()),
    }
}

/// The free cell nearest to an element, and of several the nearest to the bot.
fn place_to_use(element: i64, session: &DofusSession) -> Outcome<Option<Position>> {
    let Some(target) = session.elements.get(element)?.cell else { return Ok(None) };
    let movement = &session.movement;
    let start = movement.start()?;
    let terrain = movement.terrain();
    let gap = |cell: Cell| steps_between(cell.tile(), target.tile());
    let is_free = |cell: Cell| terrain.joins(start, cell) && (cell == start || !movement.groups.stand_on(cell));
    let places = Cell::all().filter(|&cell| (1..=REACH).contains(&gap(cell)) && is_free(cell));
    let best = places.min_by_key(|&cell| (gap(cell), cell.distance(start)));
    let best = best.ok_or_else(|| blocked(format!("no way leads to element {element}")))?;
    Ok(Some(best.position(movement.map())))
}

/// The caller holds the dialogue, since any that is open has to be closed.
pub(super) async fn operate<V: Verb>(bot: &Bot, element: i64, skill: Option<i64>) -> Outcome {
    bot.with(|session, link| {
        session.require_alive()?;
        if session.fights.current.is_some() {
            return Err(blocked("the bot is in a fight"));
        }
        let offered = session.elements.get(element)?.skills.iter().find(|it| skill.is_none_or(|id| id == it.id));
        let instance = offered.ok_or_else(|| Failure::denied("the element offers no such use now"))?.instance;
        session.dialogue.leave(link)?;
        link.send(AskToUse { element, instance })
    })?;
    let began = bot
        .answer(PATIENCE)
        .on::<UseBegan>(move |it, session, _| {
            (it.element() == element && session.is_own(it.actor())).then(|| Ok(it.tenths()))
        })
        .on::<MapChanged>(|_, _, _| Some(Ok(0)))
        .on::<UseRefused>(move |it, _, _| {
            (it.element() == element).then(|| Err(refused::<V>("the element is spent or in use")))
        })
        .await?;
    let tenths = began.unwrap_or_else(|| Err(unanswered::<V>()))?;
    let Ok(tenths @ 1..) = u16::try_from(tenths) else { return Ok(()) };
    let ended = bot
        .answer(Duration::from_millis(100) * tenths.into() + PATIENCE)
        .on::<UseEnded>(move |it, _, _| (it.element() == element).then_some(Ok(())))
        .on::<MapChanged>(|_, _, _| Some(Err(Failure::new(cause::CANCELLED, "the bot changed maps"))))
        .await?;
    ended.unwrap_or_else(|| Err(unanswered::<V>()))
}
