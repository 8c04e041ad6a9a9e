//! What a bot can do in the world, and the steps that several verbs share.
//!
//! A verb that uses a window claims the dialogue. One that strikes, uses an item or clicks claims the hands until the
//! server has answered, since that answer is a change of slots and does not say what it answers. A verb that needs both
//! takes the dialogue first.

mod attack;
mod buy;
mod click;
mod close_window;
mod command;
pub(super) mod find_blocks;
mod pick_up;
mod respawn;
mod talk;
mod use_item;
mod whisper;

use std::sync::LazyLock;
use std::time::Duration;

use super::packets::entities::{Interact, RIGHT_CLICK};
use super::packets::items::{InventorySlot, MAIN_HAND, WindowClosed, WindowItems, WindowSlot};
use super::session::{MinecraftSession, is_dead};
use super::world::{ClickKind, Inventory};
use crate::kit::verbs::{self, PATIENCE};
use crate::{Acting, EntityId, Failure, Link, Outcome, Verbs, cause};

pub(super) static VERBS: LazyLock<Verbs> = LazyLock::new(|| {
    verbs::common()
        .with(attack::attack)
        .with(buy::buy)
        .with(click::click)
        .with(close_window::close_window)
        .with(command::command)
        .with(find_blocks::block_at)
        .with(find_blocks::find_blocks)
        .with(pick_up::pick_up)
        .with(respawn::respawn)
        .with(talk::talk)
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
    (!session.is_in_world).then(|| Err(Failure::new(cause::CANCELLED, "the bot was sent to another server")))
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
    bot.with(|session, link| act(&mut session.tracker(link)?.inventory, link))
}

/// Closes any window, and right-clicks an entity.
fn interact(bot: &Player, entity: EntityId) -> Outcome {
    require_playing(bot)?;
    let position = bot.living(entity)?.position;
    with_inventory(bot, Inventory::close)?;
    bot.with(|session, link| {
        session.movement.face(position, link)?;
        session.arm(link);
        link.send(Interact { target: entity.0, mouse: RIGHT_CLICK, hand: MAIN_HAND })
    })
}

/// Clicks a slot, and returns whether the server has answered. The caller holds the dialogue and the hands.
async fn click_slot(bot: &Player, slot: i64, kind: ClickKind) -> Outcome<bool> {
    require_playing(bot)?;
    with_inventory(bot, |inventory, link| inventory.click(slot, kind, link))?;
    let answer = bot
        .answer(PATIENCE)
        .on::<WindowItems>(|_, _, _| Some(()))
        .on::<WindowSlot>(|_, _, _| Some(()))
        .on::<InventorySlot>(|_, _, _| Some(()))
        .on::<WindowClosed>(|_, _, _| Some(()))
        .when(has_left)
        .await?;
    if answer.is_some() {
        settle(bot).await?;
    }
    Ok(answer.is_some())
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
