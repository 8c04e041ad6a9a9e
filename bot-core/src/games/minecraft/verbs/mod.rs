//! What a bot can do in the world, and the steps that several verbs share.
//!
//! A verb that uses a window claims the dialogue. One that strikes, uses an item or clicks claims the hands until the
//! server has answered, since that answer is a change of slots and does not say what it answers. A verb that needs both
//! takes the dialogue first.

mod approach;
mod attack;
mod buy;
mod click;
mod close_window;
mod command;
mod confirm;
pub(super) mod containers;
pub(super) mod controls;
pub(super) mod craft;
pub(super) mod dig;
pub(super) mod equip;
pub(super) mod find_blocks;
mod gather;
mod hand;
pub(super) mod look_at;
pub(super) mod make_way;
mod pick_up;
pub(super) mod place;
mod reach;
mod respawn;
pub(super) mod smelt;
mod talk;
mod tools;
pub(super) mod use_block;
mod use_item;
mod wanted;
mod whisper;
mod window_in_use;

use std::sync::LazyLock;
use std::time::Duration;

use super::packets::entities::{HitPoint, Interact, RIGHT_CLICK, RIGHT_CLICK_AT};
use super::packets::items::MAIN_HAND;
use super::release;
use super::session::{MinecraftSession, is_dead};
use super::world::{Inventory, Stack, Tracker};
use crate::kit::verbs::{self, PATIENCE, unanswered};
use crate::{Acting, EntityId, Failure, Link, Outcome, Position, Verb, Verbs, cause};

pub(super) static VERBS: LazyLock<Verbs> = LazyLock::new(|| {
    verbs::common()
        .with(attack::attack)
        .with(buy::buy)
        .with(click::click)
        .with(close_window::close_window)
        .with(command::command)
        .with(containers::deposit)
        .with(containers::drop)
        .with(containers::withdraw)
        .with(craft::craft)
        .with(equip::equip)
        .with(equip::equipment)
        .with(equip::unequip)
        .with(controls::controls)
        .with(controls::stop)
        .with(look_at::look_at)
        .with(dig::dig)
        .with(find_blocks::block_at)
        .with(find_blocks::find_blocks)
        .with(gather::gather)
        .with(make_way::make_way)
        .with(pick_up::pick_up)
        .with(place::place)
        .with(respawn::respawn)
        .with(smelt::smelt)
        .with(talk::talk)
        .with(use_block::use_block)
        .with(use_item::use_item)
        .with(whisper::whisper)
});

type Player = Acting<MinecraftSession>;

/// A server allows 3 blocks from the eyes.
const REACH: f64 = 2.75;
/// What a server sends in one tick has all come by then.
const SETTLING_TIME: Duration = Duration::from_millis(150);
/// How long to wait after something that the server need not answer.
const SHORT_PATIENCE: Duration = Duration::from_millis(500);

/// Fails unless the bot is alive and on a server.
fn require_playing(bot: &Player) -> Outcome {
    bot.with(|session, _| {
        if session.is_dead {
            Err(is_dead())
        } else if !session.is_in_world {
            Err(Failure::new(cause::CANCELLED, "the bot is between two servers"))
        } else {
            Ok(())
        }
    })
}

/// An answer for a verb that cannot go on elsewhere.
fn sent_away(session: &mut MinecraftSession, _: &mut Link) -> Option<Outcome> {
    (!session.is_in_world).then(|| Err(on_another_server()))
}

fn on_another_server() -> Failure {
    Failure::new(cause::CANCELLED, "the bot was sent to another server")
}

/// An answer for a verb that may well send the bot to another server, as a menu or an item can.
fn has_left(session: &mut MinecraftSession, _: &mut Link) -> Option<()> {
    (!session.is_in_world).then_some(())
}

/// Waits for the rest of the server's tick, so that the world shows all that an answer has brought.
async fn settle(bot: &Player) -> Outcome {
    bot.answer(SETTLING_TIME).when(has_left).await?;
    Ok(())
}

fn with_inventory<T>(bot: &Player, act: impl FnOnce(&mut Inventory, &mut Link) -> Outcome<T>) -> Outcome<T> {
    bot.with(|session, link| {
        let Tracker { inventory, hands, .. } = session.tracker(link)?;
        let held = inventory.held().map(Stack::number);
        let outcome = act(inventory, link);
        // A weapon that is taken in hand has to gather its strength.
        if inventory.held().map(Stack::number) != held {
            hands.tire(link.now());
        }
        outcome
    })
}

/// Closes any window, and right-clicks an entity.
fn interact(bot: &Player, entity: EntityId) -> Outcome {
    require_playing(bot)?;
    let position = bot.living(entity)?.position;
    with_inventory(bot, Inventory::close)?;
    bot.with(|session, link| {
        session.movement.face(position, link)?;
        session.arm(link);
        let HitPoint { x, y, z } = hit_point(session.movement.position().unwrap_or(position), position);
        let click = |mouse| Interact { target: entity.0, mouse, x, y, z, at: HitPoint { x, y, z }, hand: MAIN_HAND };
        // The game first says where it has clicked, and then that it has. From 26.1 one packet says both.
        link.send(click(RIGHT_CLICK_AT))?;
        if session.common.release < release::V26_1 {
            link.send(click(RIGHT_CLICK))?;
        }
        Ok(())
    })
}

/// Where the bot's gaze meets an entity of about a player's size, from that entity's feet.
fn hit_point(bot: Position, entity: Position) -> HitPoint {
    const HALF_WIDTH: f64 = 0.25;
    const CHEST_HEIGHT: f64 = 0.92;
    let dx = bot.x - entity.x;
    let dz = bot.z.unwrap_or_default() - entity.z.unwrap_or_default();
    let scale = HALF_WIDTH / dx.abs().max(dz.abs()).max(HALF_WIDTH);
    HitPoint { x: dx * scale, y: CHEST_HEIGHT, z: dz * scale }
}

/// Waits for the window that a right click opens, and for its contents.
async fn await_window<V: Verb>(bot: &Player) -> Outcome {
    let answer =
        bot.answer(PATIENCE).when(sent_away).when(|_, link| link.world()?.window.as_ref().map(|_| Ok(()))).await?;
    answer.unwrap_or_else(|| {
        with_inventory(bot, |inventory, link| {
            inventory.show_window(link);
            let mut failure = unanswered::<V>();
            failure.message += ": no window opened";
            if inventory.has_open_window() { Ok(()) } else { Err(failure) }
        })
    })?;
    settle(bot).await
}

/// Sends a line or a command in its turn. The server's answer, if any, comes as chat.
async fn send_line(bot: &Player, line: &str) -> Outcome {
    bot.with(|_, link| super::chat::check_line(line, link))?;
    loop {
        bot.chat_turn().await?;
        // A server switch can begin just as the turn comes.
        if bot.with(|session, _| Ok(session.is_in_world))? {
            return bot.with(|session, link| session.chat.say(line, link));
        }
    }
}
