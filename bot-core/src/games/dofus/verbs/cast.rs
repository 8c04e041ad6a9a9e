//! `skills`, `cast` and `cast_at`

use super::Bot;
use super::fight::{act, cell, own_turn};
use crate::bot::verb::bot_verb;
use crate::games::dofus::data::Named;
use crate::games::dofus::fight::{self, Action, Board, Spell};
use crate::games::dofus::grid::Cell;
use crate::games::dofus::route::blocked;
use crate::games::dofus::session::DofusSession;
use crate::kit::verbs::{Cast, Skill, Skills};
use crate::{Failure, ItemChoice, Link, Outcome, Verb, cause};

bot_verb! {
    /// Walks into range and casts a spell on a cell, in the bot's turn. With `stay` it fails rather than walk.
    pub struct CastAt = cast_at(skill: ItemChoice, cell: i64) { stay: bool = false } -> ()
}

fn known_skills(session: &DofusSession, link: &Link) -> Vec<Skill> {
    let describe = |(id, level): (u16, i64)| {
        let rules = fight::spell(session, id, link).ok();
        let mut raw = vec![("spellLevel", level.into())];
        if let Some(spell) = &rules {
            raw.extend([("apCost", spell.rules.ap_cost.into()), ("minRange", spell.rules.min_range.into())]);
        }
        let name = session.data().name(Named::Spell, id.into());
        Skill { id: id.into(), name, mana: None, range: rules.map(|spell| spell.rules.range), raw }
    };
    session.fights.spellbook.levels().map(describe).collect()
}

pub(super) async fn skills(bot: &Bot, _: Skills) -> Outcome<Vec<Skill>> {
    bot.with(|session, link| Ok(known_skills(session, link)))
}

pub(super) async fn cast(bot: &Bot, Cast { skill, target, stay }: Cast) -> Outcome {
    let aim = |board: &Board| {
        let fighter = board.fight.fighter(target.map_or(board.own.id, |target| target.0));
        let cell = fighter.and_then(|fighter| fighter.standing());
        cell.ok_or_else(|| Failure::new(cause::GONE, "the target is dead, hidden or not in this fight"))
    };
    walk_and_cast::<Cast>(bot, &skill, stay, aim).await
}

pub(super) async fn cast_at(bot: &Bot, order: CastAt) -> Outcome {
    let target = cell(order.cell)?;
    walk_and_cast::<CastAt>(bot, &order.skill, order.stay, |_| Ok(target)).await
}

async fn walk_and_cast<V: Verb>(
    bot: &Bot,
    skill: &ItemChoice,
    stay: bool,
    aim: impl Fn(&Board) -> Outcome<Cell>,
) -> Outcome {
    let spell = bot.with(|session, link| {
        let id = Skill::find(&known_skills(session, link), skill)?.id;
        fight::spell(session, id as u16, link)
    })?;
    let plan = |session: &DofusSession| {
        let board = own_turn(session)?;
        next_step(&board, &spell, aim(&board)?, stay).map(Some)
    };
    while let Some(Action::Move(_)) = act::<V>(bot, &plan).await? {}
    Ok(())
}

fn next_step(board: &Board, spell: &Spell, target: Cell, stay: bool) -> Outcome<Action> {
    board.check_use(spell, board.fight.fighter_on(target).map(|fighter| fighter.id)).map_err(Failure::denied)?;
    let Err(problem) = board.check_aim(spell, board.here, target) else {
        return Ok(Action::Cast { spell: spell.id, cell: target });
    };
    let ways = board.ways();
    let way = fight::way_to_cast(board, &ways, spell, target).filter(|_| !stay);
    way.map(|way| Action::Move(board.first_leg(way))).ok_or_else(|| blocked(problem))
}
