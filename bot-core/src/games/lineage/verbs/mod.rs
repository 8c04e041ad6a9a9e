//! What a Lineage bot can do, and the steps that its verbs share.

mod attack;
mod cast;
pub(super) mod destroy;
mod equip;
mod party;
mod pick_up;
mod respawn;
mod shop;
mod stacks;
mod storage;
mod talk;
mod trade;
mod use_item;
mod whisper;

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use bot_packets::bind::Outgoing;
use tokio::sync::MutexGuard;

use super::packets::ServerMessage;
use super::session::LineageSession;
use super::{TALKING_REACH, messages};
use crate::kit::verbs::{self, PATIENCE, refused};
use crate::world::Entity;
use crate::{Acting, Answer, EntityId, Outcome, Part, Verb, Verbs};

pub(super) static VERBS: LazyLock<Verbs> = LazyLock::new(|| {
    verbs::common()
        .with(attack::attack)
        .with(cast::cast)
        .with(cast::learn)
        .with(cast::skills)
        .with(destroy::destroy)
        .with(equip::equip)
        .with(equip::equipment)
        .with(equip::unequip)
        .with(party::accept)
        .with(party::decline)
        .with(party::invite)
        .with(party::leave_party)
        .with(party::party)
        .with(pick_up::pick_up)
        .with(respawn::respawn)
        .with(shop::buy)
        .with(shop::repair)
        .with(shop::sell)
        .with(storage::deposit)
        .with(storage::drop_items)
        .with(storage::withdraw)
        .with(talk::talk)
        .with(trade::give)
        .with(use_item::use_item)
        .with(whisper::whisper)
});

type Player = Acting<LineageSession>;

const ARMS_LENGTH: f64 = 1.0;
/// From further, a target on a diagonal could be out of the server's sight, which ends at 18 tiles on both axes together.
const FARTHEST_REACH: f64 = 8.0;
/// The server queues only two packets, and looks at them every 10 ms.
const REQUEST_GAP: Duration = Duration::from_millis(50);
/// The server begins an item's or a spell's delay a little after it has answered.
const DELAY_MARGIN: Duration = Duration::from_millis(60);
/// How long a person is given to answer.
const PATIENCE_WITH_PLAYERS: Duration = Duration::from_secs(30);

/// When the bot may next send each kind of request.
#[derive(Default)]
pub(super) struct Pace {
    request: Option<Instant>,
    swing: Option<Instant>,
    cast: Option<Instant>,
    items: use_item::Delays,
    misses: attack::Misses,
}

/// Walks up to an entity, and waits for the last step to end. The server queues steps apart from other packets, so a
/// request that followed at once could overtake it.
async fn walk_up_to(bot: &Player, entity: EntityId, reach: f64) -> Outcome {
    bot.with(|session, _| session.require_alive())?;
    bot.approach(entity, reach).await?;
    pace_at(bot, entity, |session| session.movement.busy_until).await?;
    Ok(())
}

/// Walks up to an NPC and takes the dialogue. The bot may then send a request at once.
async fn engage(bot: &Player, npc: EntityId) -> Outcome<MutexGuard<'_, ()>> {
    walk_up_to(bot, npc, TALKING_REACH.into()).await?;
    let dialogue = bot.claim(Part::Dialogue).await;
    pace_at(bot, npc, |_| None).await?;
    Ok(dialogue)
}

/// Waits for the time that `ready_at` gives and for the gap between requests, and gives the entity as it is then.
/// It fails as soon as the entity dies or leaves.
async fn pace_at(
    bot: &Player,
    entity: EntityId,
    ready_at: impl Fn(&mut LineageSession) -> Option<Instant>,
) -> Outcome<Entity> {
    loop {
        // A movement that has begun meanwhile takes the bot out of reach.
        bot.take_legs()?;
        let wait = bot.with(|session, link| {
            let time = ready_at(session).max(session.character().pace.request);
            Ok(time.map_or(Duration::ZERO, |time| time.saturating_duration_since(link.now())))
        })?;
        if wait.is_zero() {
            return bot.living(entity);
        }
        if let Some(gone) = bot.answer(wait).when(move |_, link| link.living(entity.0).err()).await? {
            return Err(gone);
        }
    }
}

/// Waits for the gap between requests.
async fn pace(bot: &Player) -> Outcome {
    bot.pace(|session, _| session.character().pace.request).await
}

/// Sends a request now, and makes the next one wait.
fn request(bot: &Player, packet: impl Outgoing) -> Outcome {
    bot.with(|session, link| {
        session.character().pace.request = Some(link.now() + REQUEST_GAP);
        link.send(packet)
    })
}

/// Begins an answer that fails on any of these server messages. The server refuses most other things by silence.
fn answer_unless<'a, V: Verb, T: 'static>(
    bot: &'a Player,
    refusals: &'static [i64],
) -> Answer<'a, LineageSession, Outcome<T>> {
    answer_within::<V, T>(bot, PATIENCE, refusals)
}

fn answer_within<'a, V: Verb, T: 'static>(
    bot: &'a Player,
    patience: Duration,
    refusals: &'static [i64],
) -> Answer<'a, LineageSession, Outcome<T>> {
    bot.answer(patience).on::<ServerMessage>(move |message, session, _| refusal::<V, T>(message, refusals, session))
}

fn refusal<V: Verb, T>(message: ServerMessage, refusals: &[i64], session: &LineageSession) -> Option<Outcome<T>> {
    let is_refusal = refusals.contains(&message.message_id());
    is_refusal.then(|| Err(refused::<V>(session.names().resolve(&messages::describe(message)))))
}

/// An answer that is a success if it `holds`, and otherwise is no answer.
fn done_if(holds: bool) -> Option<Outcome> {
    holds.then_some(Ok(()))
}
