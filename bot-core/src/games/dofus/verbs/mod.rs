//! What a Dofus bot can do: the table of its verbs, and the steps that several of them share.

mod attack;
mod buy;
mod cast;
mod close_window;
mod fight;
mod fight_view;
mod game_data;
mod pick_up;
mod respawn;
mod talk;
mod travel;
mod use_item;
mod whisper;

use std::sync::LazyLock;

use super::packets::playing::{AddressNpc, ItemRefused};
use super::session::DofusSession;
use crate::kit::verbs::{self, refused, unanswered};
use crate::{Acting, EntityId, Failure, Outcome, Verb, Verbs, cause};

/// What a Rust behaviour needs to name in order to fight.
pub(super) mod fighting {
    pub use super::attack::JoinFight;
    pub use super::cast::CastAt;
    pub use super::fight::{AwaitTurn, EndTurn, GiveUp, MoveFighter, PlaceFighter, PlayFight, PlayTurn, SetTactic};
    pub use super::fight_view::{FightView, FighterView, LastResult, LookAtFight};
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
});

/// An NPC can be addressed from anywhere on its map, so approaching one only stops the bot.
const NPC_REACH: f64 = f64::INFINITY;
/// The reason in an `ObjectErrorMessage`.
const BAG_IS_FULL: i64 = 1;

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

/// The failure of a request about an entity to which the server has said nothing.
fn ignored<V: Verb>(bot: &Bot, entity: EntityId) -> Failure {
    if bot.living(entity).is_err() {
        return Failure::new(cause::GONE, "the target is no longer on the map");
    }
    unanswered::<V>()
}

fn npc_refused<V: Verb>() -> Failure {
    refused::<V>("the NPC does not offer that")
}

fn item_refused<V: Verb>(refusal: ItemRefused) -> Failure {
    match refusal.reason() {
        BAG_IS_FULL => refused::<V>("the inventory is full"),
        code => refused::<V>(format!("item error {code}")),
    }
}
