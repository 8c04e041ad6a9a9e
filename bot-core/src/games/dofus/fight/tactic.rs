//! The default way to fight: spells in order of priority, and then closing in or keeping away.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::board::{Board, Way};
use super::fighter::Fighter;
use super::requests::Action;
use super::spells::{Aim, Spell, SpellChoice};
use super::state::Phase;
use crate::games::dofus::data::Data;
use crate::games::dofus::grid::Cell;

/// Ends a turn in which the server takes no points for what the bot does.
const MAX_REQUESTS: usize = 30;

#[derive(Debug, Default)]
pub struct Tactic {
    /// The first comes first.
    pub(super) spells: Vec<SpellChoice>,
    /// The steps to keep between the bot and the nearest enemy. 0 and 1 both close in.
    keep_away: i64,
}

/// Of the ways to a cell from which a spell hits `target`, that which leaves most casts, and then the shortest.
pub fn way_to_cast<'w>(board: &Board, ways: &'w BTreeMap<Cell, Way>, spell: &Spell, target: Cell) -> Option<&'w Way> {
    // A spell on the bot itself needs no walk, and its target would not stay behind.
    let can_stand = |from: Cell| from == board.here || target != board.here;
    let hits = |from: Cell| can_stand(from) && board.check_aim(spell, from, target).is_ok();
    let useful = ways.iter().filter(|&(&from, way)| way.left.ap >= spell.rules.ap_cost && hits(from));
    useful.map(|(_, way)| way).max_by_key(|way| (casts(way, spell), way.left))
}

fn casts(way: &Way, spell: &Spell) -> i64 {
    way.left.ap / spell.rules.ap_cost.max(1)
}

impl Tactic {
    pub fn new(spells: Vec<SpellChoice>, keep_away: i64, data: &Data) -> Result<Tactic, String> {
        for spell in &spells {
            spell.check(data)?;
        }
        Ok(Tactic { spells, keep_away })
    }

    /// `None` once nothing is left but to let the others go on.
    pub(super) fn choose(&self, board: &Board, spells: &[Spell]) -> Option<Action> {
        let requests = &board.fight.requests;
        if board.fight.phase == Phase::Placement {
            return self.place(board).filter(|_| requests.count == 0);
        }
        if requests.count >= MAX_REQUESTS {
            return None;
        }
        // What the server has refused is not tried again in the same turn.
        let mut ways = board.ways();
        if requests.failed.iter().any(|action| matches!(action, Action::Move(_))) {
            ways.retain(|&cell, _| cell == board.here);
        }
        let has_failed = |id| requests.failed.iter().any(|it| matches!(it, Action::Cast { spell, .. } if *spell == id));
        let mut untried = spells.iter().filter(|spell| !has_failed(spell.id));
        untried.find_map(|spell| use_spell(board, &ways, spell)).or_else(|| self.take_position(board, &ways, spells))
    }

    /// Team-mates choose at the same moment, so each leaves the best cells to those with a lower id who gain by them.
    fn place(&self, board: &Board) -> Option<Action> {
        let fight = board.fight;
        let steps = board.steps_from_enemies();
        let miss = |cell: Cell| steps.to(cell).map_or(u64::MAX, |steps| steps.abs_diff(self.keep_away));
        let mut free: Vec<Cell> = fight.cells.iter().copied().filter(|&cell| board.is_free(cell)).collect();
        free.sort_by_key(|&cell| (miss(cell), cell));
        let mut free = free.into_iter().peekable();
        let mut earlier: Vec<_> = fight.team().filter(|mate| mate.id < fight.own && !mate.is_ready).collect();
        earlier.sort_by_key(|mate| mate.id);
        for theirs in earlier.into_iter().filter_map(|mate| mate.cell) {
            free.next_if(|&cell| miss(cell) < miss(theirs));
        }
        free.next_if(|&cell| miss(cell) < miss(board.here)).map(Action::Place)
    }

    /// A bot that has hit nobody in this turn closes in, so that two sides which keep away do not wait for ever.
    fn take_position(&self, board: &Board, ways: &BTreeMap<Cell, Way>, spells: &[Spell]) -> Option<Action> {
        let fight = board.fight;
        let is_attack = |id| spells.iter().any(|spell| spell.id == id && spell.aim == Aim::Enemy);
        let has_attacked = fight.uses.iter().any(|it| it.round == fight.round && is_attack(it.spell));
        let wanted = if has_attacked { self.keep_away } else { 0 };
        let steps = board.steps_from_enemies();
        let distance = |cell: Cell| {
            let straight = || fight.enemies().filter_map(|enemy| Some(i64::from(enemy.cell?.distance(cell)))).min();
            steps.to(cell).or_else(straight)
        };
        let miss = |cell| distance(cell).map(|steps| steps.abs_diff(wanted));
        let (_, way) = ways.iter().min_by_key(|&(&cell, way)| (miss(cell), Reverse(way.left)))?;
        (way.path.len() > 1).then(|| Action::Move(board.first_leg(way)))
    }
}

/// The cast, or the move that leads to it. Of the targets that it can hit most often, it takes the weakest.
fn use_spell(board: &Board, ways: &BTreeMap<Cell, Way>, spell: &Spell) -> Option<Action> {
    let fight = board.fight;
    let targets: Vec<&Fighter> = match spell.aim {
        Aim::Enemy => fight.enemies().collect(),
        Aim::Ally => fight.team().filter(|ally| ally.life < ally.max_life).collect(),
        Aim::Own => vec![board.own],
    };
    // Without a limit of its own, a spell for the team would use up every turn.
    let is_repeat = fight.uses.iter().any(|it| it.spell == spell.id && it.round == fight.round);
    if spell.aim != Aim::Enemy && spell.rules.max_per_turn == 0 && is_repeat {
        return None;
    }
    let allowed = targets.into_iter().filter(|target| board.check_use(spell, Some(target.id)).is_ok());
    let plans = allowed.filter_map(|target| Some((target, way_to_cast(board, ways, spell, target.cell?)?)));
    let (target, way) = plans.max_by_key(|(target, way)| (casts(way, spell), Reverse(target.life), way.left))?;
    if way.path.len() > 1 {
        return Some(Action::Move(board.first_leg(way)));
    }
    Some(Action::Cast { spell: spell.id, cell: target.cell? })
}
