//! Looking at a fight: `fight` and `fight_result`.

use super::Bot;
use crate::bot::verb::bot_verb;
use crate::games::dofus::fight::{self, Fight, FightResult, Fighter, Phase};
use crate::games::dofus::grid::Cell;
use crate::games::dofus::session::DofusSession;
use crate::{Outcome, VerbOutput};

bot_verb! {
    /// The fight that the bot is in, if any.
    pub struct LookAtFight = fight() {} -> Option<FightView>, outlives_death: true, only_looks: true
}

bot_verb! {
    /// How the bot's last fight has ended, if it has had one.
    pub struct LastResult = fight_result() {} -> Option<FightResult>, outlives_death: true, only_looks: true
}

/// A snapshot of a fight.
#[derive(Debug, Clone, PartialEq, serde::Serialize)]
pub struct FightView {
    /// `placement`, `turns` or `over`.
    pub phase: &'static str,
    /// From 1, and 0 before the first turn.
    pub round: i64,
    /// The id of the fighter whose turn it is.
    pub turn: Option<i64>,
    /// The bot's fighter.
    pub own: Option<FighterView>,
    /// The other living fighters of its team, nearest first.
    pub allies: Vec<FighterView>,
    /// The living fighters of the other team, nearest first.
    pub enemies: Vec<FighterView>,
    /// The cells that the bot can go to now: the team's free ones in the placement, and those in reach in its turn.
    pub cells: Vec<u16>,
}

/// A snapshot of a fighter.
#[derive(Debug, Clone, PartialEq, serde::Serialize)]
pub struct FighterView {
    /// A player's is that of the character. A monster's belongs to this fight.
    pub id: i64,
    /// Plain text.
    pub name: String,
    /// The game's number for its kind, if it is a monster.
    pub monster: Option<i64>,
    /// `None` while it is hidden.
    pub cell: Option<u16>,
    /// In steps from the bot, as ranges are counted.
    pub distance: Option<u32>,
    /// In the game's own points.
    pub life: i64,
    /// Blows lower it a little, for the length of the fight.
    pub max_life: i64,
    /// The action points that it has left.
    pub ap: i64,
    /// The movement points that it has left.
    pub mp: i64,
}

impl VerbOutput for Option<FightView> {
    const LUA_TYPE: &'static str = "table?";
}

impl VerbOutput for Option<FightResult> {
    const LUA_TYPE: &'static str = "table?";
}

fn fighter_view(fighter: &Fighter, fight: &Fight) -> FighterView {
    let here = fight.own_fighter().and_then(|own| own.cell);
    FighterView {
        id: fighter.id,
        name: fighter.name.clone(),
        monster: fighter.monster,
        cell: fighter.cell.map(Cell::id),
        distance: here.zip(fighter.cell).map(|(here, there)| here.distance(there)),
        life: fighter.life,
        max_life: fighter.max_life,
        ap: fighter.points.ap,
        mp: fighter.points.mp,
    }
}

fn others<'a>(fighters: impl Iterator<Item = &'a Fighter>, fight: &Fight) -> Vec<FighterView> {
    let mut views: Vec<_> = fighters.filter(|it| it.id != fight.own).map(|it| fighter_view(it, fight)).collect();
    views.sort_by_key(|view| view.distance.unwrap_or(u32::MAX));
    views
}

fn open_cells(session: &DofusSession) -> Vec<Cell> {
    let Some(board) = fight::board(session) else { return Vec::new() };
    let cells = match board.fight.phase {
        Phase::Placement => board.fight.cells.clone(),
        Phase::Turns if board.fight.is_own_turn() => board.ways().into_keys().collect(),
        Phase::Turns | Phase::Over => Vec::new(),
    };
    cells.into_iter().filter(|&cell| board.fight.fighter_on(cell).is_none()).collect()
}

pub(super) async fn fight(bot: &Bot, _: LookAtFight) -> Outcome<Option<FightView>> {
    bot.with(|session, _| {
        Ok(session.fights.current.as_deref().map(|fight| FightView {
            phase: match fight.phase {
                Phase::Placement => "placement",
                Phase::Turns => "turns",
                Phase::Over => "over",
            },
            round: fight.round,
            turn: fight.turn,
            own: fight.own_fighter().map(|own| fighter_view(own, fight)),
            allies: others(fight.team(), fight),
            enemies: others(fight.enemies(), fight),
            cells: open_cells(session).into_iter().map(Cell::id).collect(),
        }))
    })
}

pub(super) async fn fight_result(bot: &Bot, _: LastResult) -> Outcome<Option<FightResult>> {
    bot.with(|session, _| Ok(session.fights.last_result.as_deref().cloned()))
}
