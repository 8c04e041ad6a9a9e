//! Fights: what the bot knows of one, the rules that a client obeys, and the tactic that plays when no script does.

mod board;
mod challenges;
mod fighter;
mod reports;
mod requests;
mod result;
mod spells;
mod state;
mod tactic;

use std::time::Instant;

pub(super) use self::board::Board;
use self::challenges::Challenges;
pub(super) use self::fighter::Fighter;
pub(super) use self::reports::routes;
pub(super) use self::requests::{Action, Pilot};
pub use self::result::{FightResult, Loot};
pub use self::spells::SpellChoice;
pub(super) use self::spells::{Spell, Spellbook};
pub(super) use self::state::{Fight, Phase};
pub(super) use self::tactic::{Tactic, way_to_cast};
use super::session::DofusSession;
use crate::{Failure, Link, Outcome};

/// All that a session keeps about fights. It is small for a bot that has none.
#[derive(Default)]
pub(super) struct Fights {
    /// From the change of context until the map is back.
    pub current: Option<Box<Fight>>,
    pub last_result: Option<Box<FightResult>>,
    pub spellbook: Spellbook,
    pub challenges: Challenges,
    /// What the script has chosen in place of the settings.
    pub tactic: Option<Box<Tactic>>,
    /// The script has played a fight with `send`, so it is given time to play the next.
    is_played_by_packets: bool,
}

impl Fights {
    pub fn fight(&mut self) -> Outcome<&mut Fight> {
        self.current.as_deref_mut().ok_or_else(|| Failure::denied("the bot is not in a fight"))
    }

    /// When [`tick`] must next be called.
    pub fn due(&self) -> Option<Instant> {
        self.current.as_ref()?.due()
    }
}

/// The script's tactic, or else that of the settings.
fn tactic_of(session: &DofusSession) -> &Tactic {
    session.fights.tactic.as_deref().unwrap_or(&session.settings.tactic)
}

/// The rules of a spell that the character knows.
pub(super) fn spell(session: &DofusSession, id: u16, link: &Link) -> Outcome<Spell> {
    let choice = tactic_of(session).spells.iter().find(|choice| choice.id() == i64::from(id));
    session.fights.spellbook.spell(choice.unwrap_or(&SpellChoice::from(id)), session.data(), link)
}

/// The fight as the rules see it. `None` unless the bot stands in one.
pub(super) fn board(session: &DofusSession) -> Option<Board<'_>> {
    Board::new(session.fights.current.as_deref()?, session.movement.terrain())
}

/// Gives up a request that has had no answer, and takes the next step if that falls to the session.
pub(super) fn tick(session: &mut DofusSession, link: &mut Link) -> Outcome {
    let Some(fight) = session.fights.current.as_deref_mut() else { return Ok(()) };
    if !fight.take_step(link) {
        return Ok(());
    }
    let tactic = tactic_of(session);
    let spells = session.fights.spellbook.usable(&tactic.spells, session.data(), link);
    let action = board(session).and_then(|board| tactic.choose(&board, &spells));
    let map = session.movement.map();
    let fight = session.fights.fight()?;
    fight.request(action.unwrap_or_else(|| fight.pass()), map, link)
}
