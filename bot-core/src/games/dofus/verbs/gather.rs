//! `gather`

use rustc_hash::FxHashMap;

use super::Bot;
use super::parcels::is_meant;
use super::use_element::{operate, walk_up};
use crate::games::dofus::data::Named;
use crate::games::dofus::elements::Element;
use crate::games::dofus::session::DofusSession;
use crate::kit::verbs::{Gather, PATIENCE, refused};
use crate::{Failure, Link, Outcome, Part, Position, cause};

/// An element, and the skill that harvests it.
struct Harvest {
    element: i64,
    skill: i64,
}

/// Keeps to the bot's map and tries each resource once, so it gives less than was asked when they run out.
pub(super) async fn gather(bot: &Bot, order: Gather) -> Outcome<i64> {
    let mut gained = 0;
    let mut tried = Vec::new();
    let mut setback = None;
    while gained < order.count.0 {
        let here = bot.position().unwrap_or_default();
        let Some(next) = bot.with(|session, _| Ok(nearest(&order, here, &tried, session)))? else { break };
        tried.push(next.element);
        match harvest(bot, next).await {
            Ok(count) => gained = count.saturating_add(gained),
            // Another player was quicker, or no way leads there.
            Err(failure) if [cause::DENIED, cause::BLOCKED].contains(&failure.cause) => setback = Some(failure),
            Err(failure) => return Err(failure),
        }
    }
    if gained > 0 {
        return Ok(gained);
    }
    Err(setback.unwrap_or_else(|| Failure::new(cause::GONE, format!("no `{}` is ripe on this map", order.name))))
}

fn nearest(order: &Gather, here: Position, tried: &[i64], session: &DofusSession) -> Option<Harvest> {
    let ripe = session.elements.all().filter(|element| element.is_ripe() && !tried.contains(&element.id));
    let found = ripe.filter_map(|element| {
        let distance = here.distance(element.cell?.position(session.movement.map()));
        let skill = skill_for(&order.name, element, session)?;
        (distance <= order.within).then_some((distance, Harvest { element: element.id, skill }))
    });
    found.min_by(|one, other| one.0.total_cmp(&other.0)).map(|(_, harvest)| harvest)
}

/// A resource goes by the name of what it yields, or by its own.
fn skill_for(wanted: &str, element: &Element, session: &DofusSession) -> Option<i64> {
    let data = session.data();
    let yields_it = |skill| data.gathered_item(skill).is_some_and(|it| is_meant(&data.name(Named::Item, it), wanted));
    let mut skills = element.skills.iter().map(|skill| skill.id);
    let by_yield = skills.clone().find(|&skill| yields_it(skill));
    by_yield.or_else(|| skills.next().filter(|_| is_meant(&data.name(Named::Element, element.kind), wanted)))
}

/// Gives the number of items that it has brought, which come after the end of the use.
async fn harvest(bot: &Bot, Harvest { element, skill }: Harvest) -> Outcome<i64> {
    walk_up(bot, element).await?;
    let _hands = bot.claim(Part::Hands).await;
    let _dialogue = bot.claim(Part::Dialogue).await;
    let before = bot.world(|world| world.inventory.iter().map(|item| (item.id, item.count)).collect())?;
    operate::<Gather>(bot, element, Some(skill)).await?;
    let gained = bot.answer(PATIENCE).when(move |_, link| gain(&before, link)).await?;
    gained.ok_or_else(|| refused::<Gather>("the harvest brought nothing"))
}

fn gain(before: &FxHashMap<i64, i64>, link: &Link) -> Option<i64> {
    let stacks = link.world()?.inventory.iter();
    stacks.map(|item| item.count.saturating_sub(*before.get(&item.id).unwrap_or(&0))).find(|&growth| growth > 0)
}
