//! Playing a fight: by the tactic, or a step at a time.

use serde_json::Value as Json;

use super::Bot;
use crate::bot::verb::bot_verb;
use crate::games::dofus::fight::{self, Action, Board, Fight, FightResult, Phase, Pilot, SpellChoice, Tactic};
use crate::games::dofus::grid::Cell;
use crate::games::dofus::packets::fight::QuitFight;
use crate::games::dofus::route::blocked;
use crate::games::dofus::session::DofusSession;
use crate::kit::verbs::unanswered;
use crate::{Argument, Count, Failure, LONGEST_WAIT, Outcome, Part, Verb, VerbOutput};

bot_verb! {
    /// Chooses the spells that the tactic casts, the first first, and how many steps it keeps from the enemy.
    pub struct SetTactic = tactic(spells: Vec<SpellChoice>) { keep_away: i64 = 0 } -> (), outlives_death: true
}

bot_verb! {
    /// Plays the fight to its end by the tactic. In the placement it waits until the team has `players` fighters.
    pub struct PlayFight = play_fight() { players: Count = Count(1) } -> FightResult,
    timeout: LONGEST_WAIT, outlives_death: true
}

bot_verb! {
    /// Plays the rest of the bot's turn by the tactic, and ends it.
    pub struct PlayTurn = play_turn() {} -> ()
}

bot_verb! {
    /// Says that the bot is ready, and waits for its turn. Gives false once the fight is over and the map is back.
    pub struct AwaitTurn = await_turn() {} -> bool, timeout: LONGEST_WAIT, outlives_death: true
}

bot_verb! {
    /// Chooses the cell on which the bot starts the fight.
    pub struct PlaceFighter = place_fighter(cell: i64) {} -> ()
}

bot_verb! {
    /// Walks to a cell in the bot's turn, by the way that costs the fewest points.
    pub struct MoveFighter = move_fighter(cell: i64) {} -> ()
}

bot_verb! {
    /// Ends the bot's turn. Nothing changes if that is over already.
    pub struct EndTurn = end_turn() {} -> ()
}

bot_verb! {
    /// Leaves the fight, which loses it. It is over when the map is back.
    pub struct GiveUp = give_up() {} -> (), outlives_death: true
}

impl VerbOutput for FightResult {
    const LUA_TYPE: &'static str = "table";
}

impl Argument for Vec<SpellChoice> {
    const LUA_TYPE: &'static str = "(integer|table)[]";
    const EXPECTED: &'static str = "list of spells, each an id or a table of `id` and its rules";

    fn read(value: &Json) -> Option<Vec<SpellChoice>> {
        let list = value.as_object()?;
        (1..=list.len()).map(|place| list.get(&place.to_string())?.clone().try_into().ok()).collect()
    }
}

/// Says who decides from now on.
pub(super) fn steer(bot: &Bot, pilot: Pilot) -> Outcome {
    bot.with(|session, link| {
        session.fights.fight()?.requests.pilot = pilot;
        session.arm(link);
        Ok(())
    })
}

/// Waits until something holds of the fight, or the fight is gone.
async fn until<V: Verb>(bot: &Bot, holds: impl Fn(&Fight) -> bool + 'static) -> Outcome {
    let test = move |session: &DofusSession| session.fights.current.as_deref().is_none_or(&holds);
    let answer = bot.answer(LONGEST_WAIT).when(move |session, _| test(session).then_some(()));
    answer.await?.ok_or_else(unanswered::<V>)
}

/// Waits out an open request and the pace, so that what the bot then sees is what it acts on.
async fn settle<V: Verb>(bot: &Bot) -> Outcome {
    until::<V>(bot, |fight| !fight.requests.is_open()).await?;
    bot.pace(|session, _| session.fights.current.as_deref().map(Fight::ready_at)).await
}

/// Makes the request that `plan` gives, and waits for its answer. Gives that request, or `None` if there was none.
pub(super) async fn act<V: Verb>(
    bot: &Bot,
    plan: impl FnOnce(&DofusSession) -> Outcome<Option<Action>>,
) -> Outcome<Option<Action>> {
    let _hands = bot.claim(Part::Hands).await;
    if bot.with(|session, _| Ok(is_fighting(session)))? {
        steer(bot, Pilot::Script)?;
        settle::<V>(bot).await?;
    }
    let Some(action) = bot.with(|session, _| plan(session))? else { return Ok(None) };
    bot.with(|session, link| {
        let map = session.movement.map();
        session.fights.fight()?.request(action.clone(), map, link)?;
        session.arm(link);
        Ok(())
    })?;
    until::<V>(bot, |fight| !fight.requests.is_open()).await?;
    bot.with(|session, _| session.fights.fight()?.requests.answer.clone())?;
    Ok(Some(action))
}

pub(super) fn own_turn(session: &DofusSession) -> Outcome<Board<'_>> {
    let board = fight::board(session).filter(|board| board.fight.is_own_turn());
    board.ok_or_else(|| Failure::denied("it is not the bot's turn in a fight"))
}

pub(super) fn cell(id: i64) -> Outcome<Cell> {
    Cell::try_from(id).map_err(blocked)
}

pub(super) fn is_fighting(session: &DofusSession) -> bool {
    session.fights.current.is_some()
}

fn is_own_turn(session: &DofusSession) -> bool {
    session.fights.current.as_deref().is_some_and(Fight::is_own_turn)
}

pub(super) async fn tactic(bot: &Bot, SetTactic { spells, keep_away }: SetTactic) -> Outcome {
    bot.with(|session, _| {
        let tactic = Tactic::new(spells, keep_away, session.data()).map_err(Failure::script)?;
        session.fights.tactic = Some(Box::new(tactic));
        Ok(())
    })
}

pub(super) async fn play_fight(bot: &Bot, PlayFight { players }: PlayFight) -> Outcome<FightResult> {
    steer(bot, Pilot::Tactic { players: usize::try_from(players.0).unwrap_or(usize::MAX) })?;
    until::<PlayFight>(bot, |_| false).await?;
    bot.with(|session, _| Ok(session.fights.last_result.as_deref().cloned().unwrap_or_default()))
}

pub(super) async fn play_turn(bot: &Bot, _: PlayTurn) -> Outcome {
    if bot.with(|session, _| Ok(is_own_turn(session)))? {
        steer(bot, Pilot::Turn)?;
        until::<PlayTurn>(bot, |fight| !fight.is_own_turn()).await?;
    }
    Ok(())
}

pub(super) async fn await_turn(bot: &Bot, _: AwaitTurn) -> Outcome<bool> {
    act::<AwaitTurn>(bot, |session| {
        let fight = session.fights.current.as_deref();
        Ok(fight.filter(|fight| fight.phase == Phase::Placement && !fight.is_ready).map(|_| Action::Ready))
    })
    .await?;
    while bot.with(|session, _| Ok(is_fighting(session)))? {
        until::<AwaitTurn>(bot, Fight::is_own_turn).await?;
        // The figures for a turn follow its start.
        settle::<AwaitTurn>(bot).await?;
        if bot.with(|session, _| Ok(is_own_turn(session)))? {
            return Ok(true);
        }
    }
    Ok(false)
}

pub(super) async fn place_fighter(bot: &Bot, order: PlaceFighter) -> Outcome {
    let goal = cell(order.cell)?;
    let plan = |session: &DofusSession| {
        let board = fight::board(session).filter(|board| board.fight.phase == Phase::Placement);
        let board = board.ok_or_else(|| Failure::denied("the bot is not in a fight's placement"))?;
        if goal == board.here {
            return Ok(None);
        }
        if !board.fight.cells.contains(&goal) || board.fight.fighter_on(goal).is_some() {
            return Err(blocked(format!("cell {} is not one of the team's free cells", goal.id())));
        }
        Ok(Some(Action::Place(goal)))
    };
    act::<PlaceFighter>(bot, plan).await.map(drop)
}

pub(super) async fn move_fighter(bot: &Bot, order: MoveFighter) -> Outcome {
    let goal = cell(order.cell)?;
    let plan = |session: &DofusSession| {
        let board = own_turn(session)?;
        let way = board.ways().remove(&goal);
        let way = way.ok_or_else(|| blocked(format!("the bot cannot reach cell {} in this turn", goal.id())))?;
        Ok((goal != board.here).then(|| Action::Move(board.first_leg(&way))))
    };
    let has_arrived = |session: &DofusSession| fight::board(session).is_some_and(|board| board.here == goal);
    while act::<MoveFighter>(bot, plan).await?.is_some() && !bot.with(|session, _| Ok(has_arrived(session)))? {}
    Ok(())
}

pub(super) async fn end_turn(bot: &Bot, _: EndTurn) -> Outcome {
    act::<EndTurn>(bot, |session| Ok(is_own_turn(session).then_some(Action::EndTurn))).await.map(drop)
}

pub(super) async fn give_up(bot: &Bot, _: GiveUp) -> Outcome {
    steer(bot, Pilot::Script)?;
    bot.with(|_, link| link.send(QuitFight {}))?;
    until::<GiveUp>(bot, |_| false).await
}
