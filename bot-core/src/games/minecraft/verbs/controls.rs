//! `controls`, and `stop`, which releases them.

use super::find_blocks::await_ground;
use super::use_item::use_held;
use super::{Player, require_playing};
use crate::bot::verb::bot_verb;
use crate::games::fields::raw_field;
use crate::games::minecraft::packets::items::{Rotation, UseHeld};
use crate::games::minecraft::packets::movement::{Origin, ReleaseUse};
use crate::games::minecraft::physics::Controls;
use crate::games::minecraft::release;
use crate::games::minecraft::session::MinecraftSession;
use crate::kit::verbs::{self, Stop};
use crate::{Link, Outcome, Part};

const OFF_HAND: u8 = 1;
const OFF_HAND_SLOT: i64 = 45;
/// What `block_dig` says when the button is let go.
const RELEASE: u8 = 5;
/// Besides food, the endings of the items that are in use for as long as the button is down.
const HELD_IN_USE: &[&str] = &["bow", "shield", "trident", "spear", "spyglass", "brush", "goat_horn"];
/// The endings of what does nothing on a click into the air, so that the click goes to the other hand.
const WITHOUT_USE: &[&str] = &["sword", "axe", "shovel", "hoe", "mace"];

bot_verb! {
    /// Holds these keys until the next call, and releases the others. `use` is the right mouse button.
    pub struct HoldControls = controls() {
        forward: bool = false,
        back: bool = false,
        left: bool = false,
        right: bool = false,
        jump: bool = false,
        sneak: bool = false,
        sprint: bool = false,
        r#use: bool = false
    } -> ()
}

pub(super) async fn controls(bot: &Player, order: HoldControls) -> Outcome {
    let HoldControls { forward, back, left, right, jump, sneak, sprint, r#use: is_pressed } = order;
    let keys = Controls { forward, back, left, right, jump, sneak, sprint, use_item: false };
    if keys == Controls::default() && !is_pressed {
        return bot.with(release_all);
    }
    if keys.moves() {
        await_ground(bot).await?;
    }
    let was_pressed = bot.with(|session, _| Ok(session.movement.is_use_pressed))?;
    let _hands = if is_pressed && !was_pressed { Some(bot.claim(Part::Hands).await) } else { None };
    require_playing(bot)?;
    if keys.moves() {
        bot.take_legs()?;
    }
    bot.with(|session, link| hold(keys, is_pressed, session, link))
}

pub(super) async fn stop(bot: &Player, order: Stop) -> Outcome {
    verbs::stop(bot, order).await?;
    bot.with(release_all)
}

fn release_all(session: &mut MinecraftSession, link: &mut Link) -> Outcome {
    hold(Controls::default(), false, session, link)
}

fn hold(mut keys: Controls, is_pressed: bool, session: &mut MinecraftSession, link: &mut Link) -> Outcome {
    let was_pressed = std::mem::replace(&mut session.movement.is_use_pressed, is_pressed);
    if is_pressed {
        keys.use_item = if was_pressed { session.movement.keys().use_item } else { press_use(session, link)? };
    } else if was_pressed && session.is_in_world {
        link.send(ReleaseUse { status: RELEASE, location: Origin { x: 0, y: 0, z: 0 } })?;
    }
    session.movement.hold(keys, link);
    session.arm(link);
    Ok(())
}

/// Uses what is in the main hand, or else raises a shield in the other. Returns whether that slows the bot.
fn press_use(session: &mut MinecraftSession, link: &mut Link) -> Outcome<bool> {
    let held_slot = session.tracker(link)?.inventory.held_slot;
    let type_in = |slot| link.carried(slot).ok().and_then(|item| raw_field(&item.raw, "type").as_str());
    let main = type_in(held_slot).unwrap_or_default();
    let is_among = |endings: &[&str]| endings.iter().any(|ending| main.ends_with(ending));
    if type_in(OFF_HAND_SLOT) == Some("shield") && (main.is_empty() || is_among(WITHOUT_USE)) {
        let rotation = Rotation { yaw: session.movement.yaw, pitch: session.movement.pitch };
        link.send(UseHeld { hand: OFF_HAND, rotation })?;
        return Ok(true);
    }
    let tables = session.common.tables(link.protocol())?;
    let is_food = tables.item_named(main).ok().flatten().is_some_and(|item| item.is_food);
    let parries = session.common.release < release::V1_9 && is_among(&["sword"]);
    let slows = is_food || parries || is_among(HELD_IN_USE);
    use_held(session, link)?;
    Ok(slows)
}
