//! Does what a script asks, a step at a time, and watches for the server's result.

use std::time::{Duration, Instant};

use bot_packets::{Packet, fields};

use super::chat::Chat;
use super::movement::Movement;
use super::trade::Trade;
use super::world::{HOTBAR, Tracker, raw_number};
use crate::world::{Action, Entity, Kind, find_item};
use crate::{Allowance, Failure, Link, Outcome, cause};

/// A server allows 3 blocks from the eyes. An item is collected from nearer, so the session walks the rest of the way.
pub(super) const REACH: f64 = 2.75;
/// A sword is back at full strength after this.
const BLOW_EVERY: Duration = Duration::from_millis(625);
/// How long a silent server is given to show a result.
const PATIENCE: Duration = Duration::from_secs(4);
/// What a server sends in one tick has all come by then.
const SETTLE: Duration = Duration::from_millis(150);
/// For something that the server need not answer.
const GLANCE: Duration = Duration::from_millis(500);
/// A server kicks whoever attacks these.
const UNASSAILABLE: &[&str] = &["item", "experience_orb", "xp_orb", "arrow", "spectral_arrow", "trident"];
const FINISHED_EATING: i64 = 9;
const MAIN_HAND: u8 = 0;

// `mouse` in `use_entity`.
const INTERACT: u8 = 0;
const ATTACK: u8 = 1;
// `mode` in `window_click`.
pub(super) const PLAIN_CLICK: u8 = 0;
pub(super) const SHIFT_CLICK: u8 = 1;
const HOTBAR_SWAP: u8 = 2;

/// The parts of a session that actions use.
pub(super) struct Actor<'a> {
    pub movement: &'a mut Movement,
    pub chat: &'a mut Chat,
    pub tracker: Option<&'a mut Tracker>,
    pub is_in_world: bool,
    pub is_dead: bool,
    pub link: &'a mut Link,
}

/// What an action is waiting for.
enum Awaiting {
    /// Only the time: all is well.
    End,
    Blow(i64),
    Line(String),
    Life,
    Collection(i64),
    /// The item's arrival in the hand.
    Swap,
    Meal,
    Window,
    Click,
    Trade(Trade),
}

pub(super) struct Actions {
    current: Option<(Awaiting, Instant)>,
    blows: Allowance,
}

type Next = Outcome<(Awaiting, Duration)>;

const DONE: Next = Ok((Awaiting::End, Duration::ZERO));

impl Default for Actions {
    fn default() -> Self {
        Actions { current: None, blows: Allowance::new(1, BLOW_EVERY) }
    }
}

impl Actions {
    pub fn due(&self) -> Option<Instant> {
        self.current.as_ref().map(|it| it.1)
    }

    pub fn begin(&mut self, action: &Action, actor: &mut Actor) -> Outcome {
        self.current = None;
        let next = self.first_step(action, actor)?;
        self.go_on(Ok(next), actor);
        Ok(())
    }

    fn go_on(&mut self, next: Next, actor: &mut Actor) {
        self.current = None;
        match next {
            Ok((Awaiting::End, Duration::ZERO)) => actor.link.acted(Ok(())),
            Ok((awaiting, time)) => return self.current = Some((awaiting, actor.link.now() + time)),
            Err(failure) => actor.link.acted(Err(failure)),
        }
        actor.movement.stop_errand();
    }

    fn first_step(&mut self, action: &Action, actor: &mut Actor) -> Next {
        match action {
            Action::Whisper { to, .. } if to.is_empty() || to.contains(' ') => {
                Err(Failure::script(format!("`{to}` is not a player's name")))
            }
            Action::Whisper { to, text } => self.say(format!("/tell {to} {text}"), actor),
            Action::Command { text } => self.say(format!("/{text}"), actor),
            Action::Respawn if actor.is_dead || !actor.movement.is_placed() => Ok((Awaiting::Life, 2 * PATIENCE)),
            Action::Respawn => DONE,
            _ if actor.is_dead => Err(Failure::new(cause::DEAD, "the bot is dead")),
            _ if !actor.is_in_world => Err(Failure::new(cause::CANCELLED, "the bot is between two servers")),
            Action::Attack { entity } => self.strike(*entity, actor),
            Action::PickUp { entity } => match actor.entity(*entity)? {
                Entity { kind: Kind::Item, position, .. } => {
                    actor.movement.run_errand(position, actor.link);
                    Ok((Awaiting::Collection(*entity), PATIENCE))
                }
                other => Err(Failure::denied(format!("`{}` is not an item", other.name))),
            },
            Action::UseItem { item } => actor.take_in_hand(*item),
            Action::Talk { entity, choice: None } => actor.interact(*entity).map(|()| (Awaiting::Window, PATIENCE)),
            Action::Talk { choice: Some(choice), .. } => {
                let window = actor.link.world().and_then(|world| world.window.as_ref());
                let item = window.filter(|it| !it.choices.is_empty()).and_then(|it| find_item(&it.items, choice));
                let slot =
                    item.ok_or_else(|| Failure::new(cause::NO_ITEM, format!("no open window has `{choice}`")))?.id;
                actor.click(slot, 0, PLAIN_CLICK)
            }
            Action::Buy { entity, name, count } => {
                let trade = Trade::new(name, *count, actor.link)?;
                actor.interact(*entity).map(|()| (Awaiting::Trade(trade), PATIENCE))
            }
            Action::Click { slot, right, shift } => {
                actor.click(*slot, (*right).into(), if *shift { SHIFT_CLICK } else { PLAIN_CLICK })
            }
            Action::CloseWindow => actor.tracked().and_then(|(tracker, link)| tracker.inventory.close(link)).and(DONE),
        }
    }

    fn say(&mut self, line: String, actor: &mut Actor) -> Next {
        super::chat::check_line(&line, actor.link)?;
        let wait = actor.link.next_chat_turn().saturating_duration_since(actor.link.now());
        if !wait.is_zero() || !actor.is_in_world || actor.link.queued_lines() > 0 {
            return Ok((Awaiting::Line(line), wait.max(SETTLE)));
        }
        actor.link.count_line();
        actor.chat.say(&line, actor.link).and(DONE)
    }

    fn strike(&mut self, id: i64, actor: &mut Actor) -> Next {
        let (now, entity) = (actor.link.now(), actor.entity(id)?);
        if entity.dead {
            return Err(Failure::new(cause::GONE, "the target is dead"));
        } else if entity.raw.iter().any(|it| it.0 == "type" && UNASSAILABLE.iter().any(|species| it.1 == *species)) {
            return Err(Failure::denied(format!("`{}` cannot be attacked", entity.name)));
        } else if !self.blows.take(now) {
            return Ok((Awaiting::Blow(id), self.blows.next(now) - now));
        }
        actor.movement.face(entity.position, actor.link)?;
        let packet = if actor.link.can_send_named("attack") { "attack" } else { "use_entity" };
        actor.link.send_named(packet, fields! { entityId: id, target: id, mouse: ATTACK })?;
        actor.link.send_named("arm_animation", fields! { hand: MAIN_HAND })?;
        // A miss gets no answer.
        Ok((Awaiting::End, GLANCE))
    }

    /// Any packet of the play state, after the rest of the session has seen it.
    pub fn heard(&mut self, packet: &Packet, actor: &mut Actor) {
        let Some((awaiting, _)) = &mut self.current else { return };
        let is_own = |field| packet.get(field).as_i64() == actor.link.world().and_then(|world| world.status.id);
        let settled = || Ok((Awaiting::End, SETTLE));
        let next = match (awaiting, &*packet.def.name) {
            (Awaiting::Life, "position" | "update_health") if !actor.is_dead && actor.movement.is_placed() => settled(),
            (Awaiting::Life | Awaiting::Line(_), _) => return,
            // A menu or an item may well send the bot to another server.
            (Awaiting::Click | Awaiting::End, "login" | "start_configuration" | "transfer") => DONE,
            (_, "login" | "start_configuration" | "transfer") => {
                Err(Failure::new(cause::CANCELLED, "the bot was sent to another server"))
            }
            (_, "update_health") if actor.is_dead => return self.current = None,
            (Awaiting::Collection(id), "collect") if packet.get("collectedEntityId").as_i64() == Some(*id) => {
                match is_own("collectorEntityId") {
                    true => settled(),
                    false => Err(Failure::new(cause::GONE, "someone else picked it up")),
                }
            }
            (Awaiting::Collection(id), "entity_destroy" | "destroy_entity") => {
                let Err(gone) = actor.entity(*id) else { return };
                Err(gone)
            }
            (Awaiting::Swap, "window_items" | "set_slot" | "set_player_inventory") => Ok((Awaiting::Swap, SETTLE)),
            (Awaiting::Meal, "entity_status")
                if is_own("entityId") && packet.get("entityStatus").as_i64() == Some(FINISHED_EATING) =>
            {
                settled()
            }
            (Awaiting::Window, "window_items") if packet.get("windowId").as_i64() != Some(0) => settled(),
            (Awaiting::Click, "window_items" | "set_slot" | "set_player_inventory" | "close_window") => settled(),
            (Awaiting::Trade(trade), "trade_list" | "window_items" | "set_slot") => {
                if actor.tracker.as_ref().is_none_or(|tracker| tracker.inventory.offers().is_none()) {
                    return;
                }
                trade.is_answered = true;
                return self.current.iter_mut().for_each(|it| it.1 = it.1.min(actor.link.now() + SETTLE));
            }
            _ => return,
        };
        self.go_on(next, actor);
    }

    pub fn tick(&mut self, actor: &mut Actor) {
        let Some((awaiting, _)) = self.current.take_if(|it| it.1 <= actor.link.now()) else { return };
        let unanswered = |message| Err(Failure::new(cause::TIMEOUT, message));
        let next = match awaiting {
            Awaiting::End => DONE,
            Awaiting::Blow(id) => self.strike(id, actor),
            Awaiting::Line(line) => self.say(line, actor),
            Awaiting::Swap => actor.use_held(),
            Awaiting::Trade(mut trade) => {
                match actor.tracked().and_then(|(it, link)| trade.step(&mut it.inventory, link)) {
                    Ok(false) => Ok((Awaiting::Trade(trade), PATIENCE)),
                    ended => ended.and(DONE),
                }
            }
            Awaiting::Life => unanswered("the server has not brought the bot back to life"),
            Awaiting::Collection(_) => {
                Err(Failure::denied("the item was not picked up; it is out of reach, or the inventory is full"))
            }
            Awaiting::Meal => {
                Err(Failure::denied("the server did not let the bot eat or drink that; it may not be hungry"))
            }
            Awaiting::Window => unanswered("no window opened"),
            Awaiting::Click => unanswered("the server did not answer the click"),
        };
        self.go_on(next, actor);
    }
}

impl Actor<'_> {
    fn tracked(&mut self) -> Outcome<(&mut Tracker, &mut Link)> {
        let untracked = || Failure::script("the world is not being tracked; call `track` before `join`");
        Ok((self.tracker.as_deref_mut().ok_or_else(untracked)?, self.link))
    }

    fn entity(&self, id: i64) -> Outcome<Entity> {
        let entity = self.link.world().and_then(|world| world.entity(id).cloned());
        entity.ok_or_else(|| Failure::new(cause::GONE, "the target is no longer in view"))
    }

    fn interact(&mut self, id: i64) -> Outcome {
        let position = self.entity(id)?.position;
        self.tracked().and_then(|(tracker, link)| tracker.inventory.close(link))?;
        self.movement.face(position, self.link)?;
        self.link.send_named("use_entity", fields! { target: id, mouse: INTERACT, hand: MAIN_HAND })
    }

    fn click(&mut self, slot: i64, button: i64, mode: u8) -> Next {
        /// Drops what is on the cursor.
        const OUTSIDE: i64 = -999;
        let (Tracker { inventory, .. }, link) = self.tracked()?;
        if slot != OUTSIDE && !(0..inventory.slot_count()).contains(&slot) {
            return Err(Failure::denied(format!("there is no slot {slot}; the window has {}", inventory.slot_count())));
        }
        inventory.click(slot, button, mode, link).map(|()| (Awaiting::Click, PATIENCE))
    }

    fn take_in_hand(&mut self, slot: i64) -> Next {
        let (Tracker { inventory, .. }, link) = self.tracked()?;
        inventory.item(slot).ok_or_else(|| Failure::new(cause::NO_ITEM, format!("slot {slot} is empty")))?;
        inventory.close(link)?;
        let is_at_hand = HOTBAR.contains(&slot);
        let free = HOTBAR.into_iter().find(|&slot| inventory.item(slot).is_none());
        let hand = if is_at_hand { Some(slot) } else { free }.map_or(inventory.held, |slot| slot - HOTBAR.start);
        inventory.held = hand;
        link.send_named("held_item_slot", fields! { slotId: hand })?;
        match is_at_hand {
            true => self.use_held(),
            false => inventory.click(slot, hand, HOTBAR_SWAP, link).map(|()| (Awaiting::Swap, PATIENCE)),
        }
    }

    fn use_held(&mut self) -> Next {
        let [yaw, pitch] = self.movement.angles();
        let (Tracker { inventory, tables, .. }, link) = self.tracked()?;
        let held = inventory.item(HOTBAR.start + inventory.held);
        let held = held.ok_or_else(|| Failure::denied("the server did not let the bot take the item in hand"))?;
        let number = raw_number(&held.raw, "itemId").unwrap_or_default() as i64;
        if link.can_send_named("use_item") {
            link.send_named("use_item", fields! { hand: MAIN_HAND, rotation: fields! { x: yaw, y: pitch } })?;
        } else {
            let (nowhere, nothing) = (fields! { x: -1, y: -1, z: -1 }, fields! { blockId: -1 });
            link.send_named("block_place", fields! { location: nowhere, direction: -1, heldItem: nothing })?;
        }
        let is_food = tables.name("items", number).is_some_and(|it| it.1);
        Ok(if is_food { (Awaiting::Meal, PATIENCE) } else { (Awaiting::End, GLANCE) })
    }
}
