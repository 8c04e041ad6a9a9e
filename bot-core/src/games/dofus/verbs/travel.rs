//! `travel` and `coordinates`

use serde_json::Value as Json;

use super::{Bot, use_element, zaap};
use crate::bot::verb::bot_verb;
use crate::games::dofus::atlas::{Hop, Journey, Next, Side};
use crate::games::dofus::grid::Cell;
use crate::games::dofus::route::{Walk, blocked};
use crate::kit::background::LOOK_EVERY;
use crate::{Argument, Cause, Failure, Outcome, VerbOutput, cause};

bot_verb! {
    /// Goes to another map of Dofus: an id, coordinates such as `"4,-18"`, or `"top"`, `"bottom"`, `"left"`, `"right"`.
    /// Without `zaaps` it spends no kamas on the way.
    pub struct Travel = travel(map: MapChoice) { zaaps: bool = true } -> (),
    needs_world: false, timeout: std::time::Duration::MAX
}

bot_verb! {
    /// The coordinates of the bot's map in Dofus, such as `"4,-18"`, if they are known.
    pub struct Coordinates = coordinates() {} -> MapCoordinates,
    needs_world: false, outlives_death: true, only_looks: true
}

/// What [`Coordinates`] gives.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
pub struct MapCoordinates(pub Option<String>);

impl VerbOutput for MapCoordinates {
    const LUA_TYPE: &'static str = "string?";
}

/// A map's id, its coordinates, or a side of the bot's map, as text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct MapChoice(String);

impl From<i64> for MapChoice {
    fn from(id: i64) -> MapChoice {
        MapChoice(id.to_string())
    }
}

impl From<&str> for MapChoice {
    fn from(text: &str) -> MapChoice {
        MapChoice(text.into())
    }
}

impl Argument for MapChoice {
    const LUA_TYPE: &'static str = "integer|string";
    const EXPECTED: &'static str = "number or string";

    fn read(value: &Json) -> Option<MapChoice> {
        value.as_str().map(MapChoice::from).or_else(|| i64::read(value).map(MapChoice::from))
    }
}

fn parse_coordinates(text: &str) -> Option<(i64, i64)> {
    let (x, y) = text.split_once(',')?;
    Some((x.trim().parse().ok()?, y.trim().parse().ok()?))
}

pub(super) async fn coordinates(bot: &Bot, _: Coordinates) -> Outcome<MapCoordinates> {
    let known = bot.with(|session, _| Ok(session.settings.atlas.coordinates(session.movement.map())))?;
    Ok(MapCoordinates(known.map(|(x, y)| format!("{x},{y}"))))
}

pub(super) async fn travel(bot: &Bot, Travel { map: MapChoice(choice), zaaps }: Travel) -> Outcome {
    let atlas = bot.with(|session, _| Ok(session.settings.atlas.clone()))?;
    let (map, cell) = settle(bot).await?;
    if let Some(side) = Side::ALL.into_iter().find(|side| side.word() == choice) {
        let exit = atlas.exit_on(side, map, cell);
        let exit = exit.ok_or_else(|| blocked(format!("no known exit at the {choice} of map {map} can be reached")))?;
        return take(bot, Hop::Exit(exit.clone())).await;
    }
    let goals = match (choice.parse(), parse_coordinates(&choice)) {
        (Ok(id), _) => vec![id],
        (_, Some(coordinates)) => atlas.maps_at(coordinates, map),
        _ => {
            let forms = "an id, coordinates such as \"4,-18\", or top, bottom, left or right";
            return Err(Failure::script(format!("`{choice}` is not a map; give {forms}")));
        }
    };
    if goals.is_empty() {
        return Err(blocked(format!("no map is known at {choice}; coordinates come from --game data or --game maps")));
    }
    follow(bot, Journey::new(goals), zaaps).await
}

/// What a hop can fail with and still leave the bot free to take another.
const SETBACKS: [Cause; 4] = [cause::BLOCKED, cause::DENIED, cause::GONE, cause::TIMEOUT];

/// A hop that fails is left for another way. If there is none, its failure says the most.
async fn follow(bot: &Bot, mut journey: Journey, takes_zaaps: bool) -> Outcome {
    let mut setback = None;
    loop {
        let (map, cell) = settle(bot).await?;
        let next = bot.with(|session, link| {
            let atlas = &session.settings.atlas;
            let zaaps = takes_zaaps.then(|| session.elements.zaap_network(map, atlas.zaaps()));
            journey.use_elements(zaaps.unwrap_or_default());
            journey.next(atlas, map, cell, link)
        });
        match next.map_err(|no_way| setback.take().unwrap_or(no_way))? {
            Next::Arrived => return Ok(()),
            Next::Searching => bot.sleep(LOOK_EVERY).await,
            Next::Take(hop) => match take(bot, hop).await {
                Ok(()) => {}
                Err(failure) if SETBACKS.contains(&failure.cause) => setback = Some(failure),
                Err(failure) => return Err(failure),
            },
        }
    }
}

/// Stops the bot, and waits out any change of maps. Gives where it then stands.
async fn settle(bot: &Bot) -> Outcome<(i64, Cell)> {
    bot.walk_by(|session, link| session.start_walk(Some(Walk::default()), link)).await?;
    bot.with(|session, _| Ok((session.movement.map(), session.movement.start()?)))
}

async fn take(bot: &Bot, hop: Hop) -> Outcome {
    match hop {
        Hop::Exit(exit) => bot.walk_by(|session, link| session.start_walk(Some(Walk::through(exit)), link)).await,
        Hop::Door(door) => use_element::go_through(bot, door.element).await,
        Hop::Zaap(map) => zaap::ride(bot, map).await,
    }
}
