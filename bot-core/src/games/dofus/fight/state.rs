//! What the bot knows of the fight that it is in.

use std::time::{Duration, Instant};

use super::fighter::Fighter;
use super::requests::{Pilot, Requests};
use super::result::FightResult;
use crate::Link;
use crate::games::dofus::data::Data;
use crate::games::dofus::grid::Cell;
use crate::games::dofus::packets::fight::Combatant;

/// The timing of each of the bot's turns.
const TURN: &str = "turn";
/// A map has no room for more.
const MAX_FIGHTERS: usize = 560;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    Placement,
    Turns,
    /// The result has come, or the bot has left.
    Over,
}

/// One of the bot's casts, for the limits per turn and per target, and for cooldowns.
pub(super) struct Use {
    pub spell: i64,
    pub round: i64,
    pub target: Option<i64>,
}

pub struct Fight {
    pub own: i64,
    pub began: Instant,
    pub phase: Phase,
    /// The cells on which the bot may start.
    pub cells: Vec<Cell>,
    pub is_ready: bool,
    /// From 1. The servers number rounds differently, so they are counted here.
    pub round: i64,
    /// The fighter whose turn it is.
    pub turn: Option<i64>,
    pub fighters: Vec<Fighter>,
    pub requests: Requests,
    pub(super) uses: Vec<Use>,
    pub(super) result: Option<FightResult>,
    /// Giny states a fighter's new points and then reports the change too, which must not count twice.
    pub(super) restated: Option<i64>,
    turn_began: Instant,
}

impl Fight {
    pub(super) fn new(own: i64, pilot: Pilot, pace: Duration, now: Instant) -> Fight {
        Fight {
            own,
            began: now,
            phase: Phase::Placement,
            cells: Vec::new(),
            is_ready: false,
            round: 0,
            turn: None,
            fighters: Vec::new(),
            requests: Requests::new(pilot, pace, now),
            uses: Vec::new(),
            result: None,
            restated: None,
            turn_began: now,
        }
    }

    pub fn fighter(&self, id: i64) -> Option<&Fighter> {
        self.fighters.iter().find(|fighter| fighter.id == id)
    }

    pub fn own_fighter(&self) -> Option<&Fighter> {
        self.fighter(self.own)
    }

    pub fn fighter_on(&self, cell: Cell) -> Option<&Fighter> {
        self.fighters.iter().find(|fighter| fighter.standing() == Some(cell))
    }

    /// The living of the bot's team, with the bot.
    pub fn team(&self) -> impl Iterator<Item = &Fighter> {
        self.side(true)
    }

    /// The living of the other team.
    pub fn enemies(&self) -> impl Iterator<Item = &Fighter> {
        self.side(false)
    }

    fn side(&self, is_own: bool) -> impl Iterator<Item = &Fighter> {
        let team = self.own_fighter().map(|own| own.team);
        self.fighters.iter().filter(move |fighter| fighter.is_alive && (Some(fighter.team) == team) == is_own)
    }

    pub fn is_own_turn(&self) -> bool {
        self.turn == Some(self.own)
    }

    /// Whether the others wait for the bot to say that it is ready, or to play.
    pub fn awaits_bot(&self) -> bool {
        match self.phase {
            Phase::Placement => !self.is_ready && !self.cells.is_empty(),
            Phase::Turns => self.is_own_turn(),
            Phase::Over => false,
        }
    }

    pub(super) fn change(&mut self, id: i64, change: impl FnOnce(&mut Fighter)) {
        if let Some(fighter) = self.fighters.iter_mut().find(|fighter| fighter.id == id) {
            change(fighter);
        }
    }

    pub(super) fn put(&mut self, id: i64, cell: Option<Cell>) {
        self.change(id, |fighter| fighter.cell = cell);
    }

    pub(super) fn show(&mut self, packet: Combatant, data: &Data) {
        let id = packet.id();
        if self.fighter(id).is_none() && self.fighters.len() < MAX_FIGHTERS {
            self.fighters.push(Fighter { id, ..Fighter::default() });
        }
        self.change(id, |fighter| fighter.describe(packet, data));
    }

    pub(super) fn begin_turn(&mut self, id: i64, link: &mut Link) {
        self.end_turn(link);
        if self.round == 0 || self.fighter(id).is_some_and(|fighter| fighter.round == self.round) {
            self.round += 1;
        }
        let round = self.round;
        self.change(id, |fighter| fighter.round = round);
        self.phase = Phase::Turns;
        self.turn = Some(id);
        if self.is_own_turn() {
            self.turn_began = link.now();
            self.requests.begin_turn(link.now());
        }
    }

    pub(super) fn end_turn(&mut self, link: &mut Link) {
        let Some(id) = self.turn.take() else { return };
        self.change(id, |fighter| fighter.points = fighter.full_points.unwrap_or(fighter.points));
        if id == self.own {
            link.record(TURN, Some(link.now() - self.turn_began));
            self.requests.end_turn(link.now());
        }
    }

    pub(super) fn end(&mut self, link: &mut Link) {
        self.end_turn(link);
        self.requests.interrupt("the fight is over", link.now());
        self.phase = Phase::Over;
    }

    pub(super) fn note_use(&mut self, spell: i64, cell: Cell) {
        let round = self.round;
        let target = self.fighter_on(cell).map(|fighter| fighter.id);
        self.uses.retain(|earlier| earlier.spell != spell || earlier.round == round);
        self.uses.push(Use { spell, round, target });
    }
}
