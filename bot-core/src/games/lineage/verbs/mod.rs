//! What a Lineage bot can do, and the steps that its verbs share.

mod attack;
mod buy;
mod pick_up;
mod respawn;
mod talk;
mod use_item;
mod whisper;

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use bot_packets::bind::Outgoing;

use super::messages;
use super::packets::ServerMessage;
use super::session::LineageSession;
use crate::kit::verbs::{self, PATIENCE, refused};
use crate::world::Entity;
use crate::{Acting, Answer, EntityId, Outcome, Verb, Verbs};

pub(super) static VERBS: LazyLock<Verbs> = LazyLock::new(|| {
    verbs::common()
        .with(attack::attack)
        .with(buy::buy)
        .with(pick_up::pick_up)
        .with(respawn::respawn)
        .with(talk::talk)
        .with(use_item::use_item)
        .with(whisper::whisper)
});

type Player = Acting<LineageSession>;

const ARMS_LENGTH: f64 = 1.0;
const TALKING_DISTANCE: f64 = 3.0;
/// The server queues only two packets, and looks at them every 10 ms.
const REQUEST_GAP: Duration = Duration::from_millis(50);

/// When the bot may next send each kind of request.
#[derive(Default)]
pub(super) struct Pace {
    request: Option<Instant>,
    swing: Option<Instant>,
}

/// Walks up to an entity, and waits for the last step to end. The server queues steps apart from other packets, so a
/// request that followed at once could overtake it.
async fn walk_up_to(bot: &Player, entity: EntityId, reach: f64) -> Outcome {
    bot.with(|session, _| session.require_alive())?;
    bot.approach(entity, reach).await?;
    pace_at(bot, entity, |session| session.movement.busy_until).await?;
    Ok(())
}

/// Waits for the time that `ready_at` gives and for the gap between requests, and gives the entity as it is then.
/// It fails as soon as the entity dies or leaves.
async fn pace_at(
    bot: &Player,
    entity: EntityId,
    ready_at: impl Fn(&LineageSession) -> Option<Instant>,
) -> Outcome<Entity> {
    loop {
        // A movement that has begun meanwhile takes the bot out of reach.
        bot.take_legs()?;
        let wait = bot.with(|session, link| {
            let time = ready_at(session).max(session.pace.request);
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
    bot.pace(|session, _| session.pace.request).await
}

/// Sends a request now, and makes the next one wait.
fn request(bot: &Player, packet: impl Outgoing) -> Outcome {
    bot.with(|session, link| {
        session.pace.request = Some(link.now() + REQUEST_GAP);
        link.send(packet)
    })
}

/// Begins an answer that fails on any of these server messages. The server refuses most other things by silence.
fn answer_unless<'a, V: Verb, T: 'static>(
    bot: &'a Player,
    refusals: &'static [i64],
) -> Answer<'a, LineageSession, Outcome<T>> {
    bot.answer(PATIENCE).on::<ServerMessage>(move |message, _, _| {
        refusals.contains(&message.message_id()).then(|| Err(refused::<V>(messages::describe(message))))
    })
}

/// An answer that is a success if it `holds`, and otherwise is no answer.
fn done_if(holds: bool) -> Option<Outcome> {
    holds.then_some(Ok(()))
}
