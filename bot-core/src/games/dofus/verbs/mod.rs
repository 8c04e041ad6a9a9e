//! What a Dofus bot can do: the table of its verbs, and the steps that several of them share.

mod attack;
mod bank;
mod buy;
mod cast;
mod close_window;
mod drop;
mod equip;
mod fight;
mod fight_view;
mod game_data;
mod gather;
mod parcels;
mod party;
mod pick_up;
mod refusals;
mod respawn;
mod sell;
mod talk;
mod travel;
mod use_element;
mod use_item;
mod whisper;
mod zaap;

use std::sync::LazyLock;

use tokio::sync::MutexGuard;

use super::packets::playing::AddressNpc;
use super::session::DofusSession;
use crate::kit::verbs::{self, unanswered};
use crate::{Acting, EntityId, Failure, Outcome, Part, Verb, Verbs, cause};

/// What a Rust behaviour needs to name in order to fight.
pub(super) mod fighting {
    pub use super::attack::JoinFight;
    pub use super::cast::CastAt;
    pub use super::fight::{AwaitTurn, EndTurn, GiveUp, MoveFighter, PlaceFighter, PlayFight, PlayTurn, SetTactic};
    pub use super::fight_view::{FightView, FighterView, LastResult, LookAtFight};
}

/// What it needs to name for the other verbs that only Dofus has.
pub(super) mod using {
    pub use super::equip::EquipAt;
    pub use super::use_element::UseElement;
    pub use super::zaap::Zaap;
}

type Bot = Acting<DofusSession>;

pub(super) static VERBS: LazyLock<Verbs> = LazyLock::new(|| {
    verbs::common()
        .with(attack::attack)
        .with(attack::join_fight)
        .with(attack::kill)
        .with(buy::buy)
        .with(cast::cast)
        .with(cast::cast_at)
        .with(cast::skills)
        .with(close_window::close_window)
        .with(fight::await_turn)
        .with(fight::end_turn)
        .with(fight::give_up)
        .with(fight::move_fighter)
        .with(fight::place_fighter)
        .with(fight::play_fight)
        .with(fight::play_turn)
        .with(fight::tactic)
        .with(fight_view::fight)
        .with(fight_view::fight_result)
        .with(game_data::game_data)
        .with(pick_up::pick_up)
        .with(respawn::respawn)
        .with(talk::talk)
        .with(travel::coordinates)
        .with(travel::travel)
        .with(use_item::use_item)
        .with(whisper::whisper)
        .with(bank::deposit)
        .with(bank::withdraw)
        .with(drop::drop)
        .with(equip::equip)
        .with(equip::equip_at)
        .with(equip::equipment)
        .with(equip::unequip)
        .with(gather::gather)
        .with(party::accept)
        .with(party::decline)
        .with(party::invite)
        .with(party::leave_party)
        .with(party::party)
        .with(sell::sell)
        .with(use_element::use_element)
        .with(zaap::zaap)
});

/// An NPC can be addressed from anywhere on its map, so approaching one only stops the bot.
const NPC_REACH: f64 = f64::INFINITY;

/// What an NPC is addressed for, by the game's numbers.
enum Purpose {
    Trade = 1,
    Talk = 3,
}

/// Closes any open dialogue, and asks for a new one.
fn address(bot: &Bot, npc: EntityId, purpose: Purpose) -> Outcome {
    if i32::try_from(npc.0).is_err() {
        return Err(Failure::denied("that is not an NPC"));
    }
    bot.with(|session, link| {
        session.require_alive()?;
        session.dialogue.leave(link)?;
        link.send(AddressNpc { npc: npc.0, purpose: purpose as u8, map: session.movement.map() })
    })
}

/// Claims the hands and closes any open dialogue, though not in the middle of a `talk` or a `buy`.
async fn free_hands(bot: &Bot) -> Outcome<MutexGuard<'_, ()>> {
    let hands = bot.claim(Part::Hands).await;
    let _dialogue = bot.claim(Part::Dialogue).await;
    bot.with(|session, link| {
        session.require_alive()?;
        session.dialogue.leave(link)
    })?;
    Ok(hands)
}

/// The failure of a request about an entity to which the server has said nothing.
fn ignored<V: Verb>(bot: &Bot, entity: EntityId) -> Failure {
    if bot.living(entity).is_err() {
        return Failure::new(cause::GONE, "the target is no longer on the map");
    }
    unanswered::<V>()
}
