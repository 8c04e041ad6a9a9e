//! The bot's requests in a fight: one at a time, each until the server's evidence, and who decides on the next.

use std::time::{Duration, Instant};

use super::state::{Fight, Phase};
use crate::games::dofus::grid::{self, Cell};
use crate::games::dofus::packets::fight::{AskForCell, AskToCast, FinishTurn, SayReady};
use crate::games::dofus::packets::playing::AskToMove;
use crate::kit::verbs::PATIENCE;
use crate::{Attempt, Failure, Link, Outcome, cause};

/// How long the others wait for a script that has shown no interest in the fight.
const UNCLAIMED: Duration = Duration::from_secs(2);
/// How long they wait for a script that plays. Servers end a placement or a turn after 30 s.
const SCRIPT_IDLE: Duration = Duration::from_secs(20);
/// How long the server is given to end a fight in which no enemy is left.
const LAST_BLOW: Duration = Duration::from_secs(2);

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Action {
    Place(Cell),
    Ready,
    /// From the cell that the bot stands on.
    Move(Vec<Cell>),
    Cast {
        spell: i64,
        cell: Cell,
    },
    EndTurn,
}

impl Action {
    /// Also the name of its timing.
    fn name(&self) -> &'static str {
        match self {
            Action::Place(_) => "place_fighter",
            Action::Ready => "ready",
            Action::Move(_) => "fight_move",
            Action::Cast { .. } => "cast",
            Action::EndTurn => "end_turn",
        }
    }
}

/// Who decides what the bot does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pilot {
    /// The script has done nothing about this fight.
    Nobody,
    Script,
    /// The tactic, until the end of this turn.
    Turn,
    /// The tactic, to the end. It says that it is ready once the team has this many fighters.
    Tactic {
        players: usize,
    },
}

struct Request {
    action: Action,
    attempt: Attempt,
    /// The server has begun to carry it out, and the end of that sequence is still to come.
    is_granted: bool,
}

pub struct Requests {
    pub pilot: Pilot,
    /// How the last request ended.
    pub answer: Outcome,
    /// How many have been made in this turn, or in the placement.
    pub(super) count: usize,
    /// Those of them that failed.
    pub(super) failed: Vec<Action>,
    open: Option<Request>,
    pace: Duration,
    /// When the bot was last called on, answered, or steered.
    since: Instant,
}

impl Requests {
    pub(super) fn new(pilot: Pilot, pace: Duration, now: Instant) -> Requests {
        Requests { pilot, answer: Ok(()), count: 0, failed: Vec::new(), open: None, pace, since: now }
    }

    pub fn is_open(&self) -> bool {
        self.open.is_some()
    }

    pub(super) fn action(&self) -> Option<&Action> {
        self.open.as_ref().map(|request| &request.action)
    }

    pub(super) fn is_granted(&self) -> bool {
        self.open.as_ref().is_some_and(|request| request.is_granted)
    }

    pub(super) fn grant(&mut self) {
        if let Some(request) = &mut self.open {
            request.is_granted = true;
        }
    }

    pub(super) fn restart_clock(&mut self, now: Instant) {
        self.since = now;
    }

    fn close(&mut self, answer: Outcome, now: Instant, count: impl FnOnce(Attempt)) {
        let Some(request) = self.open.take() else { return };
        count(request.attempt);
        if answer.is_err() {
            self.failed.push(request.action);
        }
        self.answer = answer;
        self.since = now;
    }

    pub(super) fn succeed(&mut self, now: Instant) {
        self.close(Ok(()), now, |attempt| {
            attempt.answered();
        });
    }

    pub(super) fn refuse(&mut self, why: &str, now: Instant) {
        self.close(Err(Failure::denied(format!("the server refuses {why}"))), now, Attempt::failed);
    }

    /// The moment for the open request has passed.
    pub(super) fn interrupt(&mut self, why: &str, now: Instant) {
        if self.is_granted() {
            self.succeed(now);
        }
        self.close(Err(Failure::new(cause::CANCELLED, why)), now, Attempt::lost);
    }

    pub(super) fn begin_turn(&mut self, now: Instant) {
        self.interrupt("the turns have begun", now);
        self.count = 0;
        self.failed.clear();
        self.since = now;
    }

    pub(super) fn end_turn(&mut self, now: Instant) {
        if self.action() == Some(&Action::EndTurn) {
            self.succeed(now);
        }
        self.interrupt("the bot's turn is over", now);
        if self.pilot == Pilot::Turn {
            self.pilot = Pilot::Script;
        }
    }
}

impl Fight {
    /// The earliest time for the next request.
    pub fn ready_at(&self) -> Instant {
        let is_won = self.is_own_turn() && self.enemies().next().is_none();
        self.requests.since + if is_won { LAST_BLOW } else { self.requests.pace }
    }

    pub(super) fn due(&self) -> Option<Instant> {
        if let Some(request) = &self.requests.open {
            return Some(request.attempt.began() + PATIENCE);
        }
        let wait = match self.requests.pilot {
            _ if !self.awaits_bot() => return None,
            Pilot::Tactic { players } if self.phase == Phase::Placement && self.team().count() < players => {
                return None;
            }
            Pilot::Tactic { .. } | Pilot::Turn => Duration::ZERO,
            Pilot::Nobody => UNCLAIMED,
            Pilot::Script => SCRIPT_IDLE,
        };
        Some(self.ready_at() + wait)
    }

    /// Whether the tactic is to make a request now.
    pub(super) fn take_step(&mut self, link: &Link) -> bool {
        if self.due().is_none_or(|due| due > link.now()) {
            return false;
        }
        if let Some(action) = self.requests.action() {
            let failure = Failure::new(cause::TIMEOUT, format!("the server did not answer `{}`", action.name()));
            self.requests.close(Err(failure), link.now(), Attempt::failed);
            return false;
        }
        if matches!(self.requests.pilot, Pilot::Nobody | Pilot::Script) {
            self.requests.pilot = Pilot::Tactic { players: 0 };
        }
        true
    }

    /// What lets the others go on.
    pub(super) fn pass(&self) -> Action {
        if self.phase == Phase::Placement { Action::Ready } else { Action::EndTurn }
    }

    /// No other request may be open.
    pub fn request(&mut self, action: Action, map: i64, link: &mut Link) -> Outcome {
        match &action {
            Action::Place(cell) => link.send(AskForCell { cell: cell.id() })?,
            Action::Ready => link.send(SayReady { is_ready: true })?,
            Action::Move(path) => link.send(AskToMove { keys: grid::compress(path), map })?,
            Action::Cast { spell, cell } => link.send(AskToCast { spell: *spell as u16, cell: cell.id() })?,
            Action::EndTurn => link.send(FinishTurn {})?,
        }
        self.requests.count += 1;
        self.requests.open = Some(Request { attempt: link.attempt(action.name()), action, is_granted: false });
        Ok(())
    }
}
