//! One action at a time: its request at the game's pace, and the packet that ends it.

use std::time::{Duration, Instant};

use bot_packets::Packet;
use bot_packets::bind::PacketView;

use super::packets::{Attack, Choose, Order, OrderLine, PickUp, ServerMessage, Talk, UseItem, Whisper};
use super::{PICKS_UP, Settings, chat, inventory};
use crate::games::fields::{integer, raw_field, text};
use crate::world::{Action, Entity, Item, World};
use crate::{Failure, Link, Outcome, cause};

/// The server refuses most things by not answering.
const PATIENCE: Duration = Duration::from_secs(5);
/// It queues only two packets, and looks at them every 10 ms.
const REQUEST_GAP: Duration = Duration::from_millis(50);
const WHISPER_ECHO: &str = "-> (";

pub(super) fn reach(action: &Action) -> Outcome<f64> {
    match action {
        Action::Talk { .. } | Action::Buy { .. } => Ok(3.0),
        Action::Command { .. } | Action::Click { .. } | Action::CloseWindow => Err(action.unsupported()),
        _ => Ok(1.0),
    }
}

/// The server messages that turn an action down.
fn refusals(action: &Action) -> &'static [i64] {
    match action {
        Action::Attack { .. } => &[110],
        Action::PickUp { .. } => &[82, 166, 263, 623],
        Action::UseItem { .. } => &[79, 264],
        Action::Talk { .. } => &[189],
        Action::Buy { .. } => &[82, 189, 263, 904],
        Action::Whisper { .. } => &[73, 117, 205, 242, 404],
        _ => &[],
    }
}

struct Underway {
    action: Action,
    /// When to give up. `None` until the request is sent.
    deadline: Option<Instant>,
    /// What has been ordered, and how many like it the bot had.
    order: Option<(Item, i64)>,
}

#[derive(Default)]
pub(super) struct Actions {
    underway: Option<Box<Underway>>,
    next_request: Option<Instant>,
    next_swing: Option<Instant>,
}

impl Actions {
    pub fn begin(&mut self, action: &Action, link: &Link) -> Outcome {
        reach(action)?;
        match action {
            Action::Whisper { to, text } => chat::check_writable(&format!("{to}{text}"), link)?,
            Action::Talk { choice: Some(choice), .. } => chat::check_writable(choice, link)?,
            Action::Buy { count, .. } if i32::try_from(*count).is_err() => {
                return Err(Failure::script("that is more than a shop can be asked for"));
            }
            _ => {}
        }
        self.underway = Some(Box::new(Underway { action: action.clone(), deadline: None, order: None }));
        Ok(())
    }

    /// For when the action has already been ended for the session.
    pub fn forget(&mut self) {
        self.underway = None;
    }

    fn finish(&mut self, outcome: Outcome, link: &mut Link) {
        self.underway = None;
        link.acted(outcome);
    }

    /// `step_ends` holds back an action with a target, since the server queues steps apart from other packets.
    pub fn due(&self, step_ends: Option<Instant>, now: Instant) -> Option<Instant> {
        let Underway { action, deadline, .. } = self.underway.as_deref()?;
        let swing = self.next_swing.filter(|_| matches!(action, Action::Attack { .. }));
        deadline.or(self.next_request.max(swing).max(action.entity().and(step_ends))).or(Some(now))
    }

    pub fn tick(&mut self, step_ends: Option<Instant>, settings: &Settings, link: &mut Link) -> Outcome {
        let now = link.now();
        let (Some(due), Some(underway)) = (self.due(step_ends, now), &mut self.underway) else { return Ok(()) };
        let target = target(&underway.action, link);
        match (underway.deadline, target) {
            (None, Err(failure)) => self.finish(Err(failure), link),
            _ if now < due => {}
            (None, Ok(target)) => {
                (underway.deadline, self.next_request) = (Some(now + PATIENCE), Some(now + REQUEST_GAP));
                if let Action::Attack { .. } = underway.action {
                    self.next_swing = Some(now + settings.limits.swing);
                }
                let target = target.cloned().unwrap_or_default();
                return request(&underway.action, &target, link);
            }
            (Some(_), target) => {
                let message =
                    format!("the server ignored `{}`, as it does what it will not allow", underway.action.name());
                let outcome = target.and(Err(Failure::new(cause::TIMEOUT, message)));
                self.finish(outcome, link);
            }
        }
        Ok(())
    }

    /// Shown each packet after the world has been.
    pub fn packet(&mut self, packet: &Packet, link: &mut Link) -> Outcome {
        let Some(underway) = self.underway.as_mut().filter(|it| it.deadline.is_some()) else { return Ok(()) };
        if packet.def.name == "S_SERVERMSG" && refusals(&underway.action).contains(&integer(**packet, "message_id")) {
            self.finish(Err(Failure::denied(chat::server_message(ServerMessage::of(packet)))), link);
        } else if underway.is_done_by(packet, link.world()) {
            self.finish(Ok(()), link);
        } else if let Action::Buy { entity, name, count } = &underway.action
            && packet.def.name == "S_SHOWSHOPBUYLIST"
            && let Some(world) = link.world().filter(|_| underway.order.is_none())
        {
            let ware = match link.ware(name) {
                Ok(ware) => ware,
                Err(unsold) => {
                    self.finish(Err(unsold), link);
                    return Ok(());
                }
            };
            underway.order = Some((ware.clone(), inventory::count_like(ware, world)));
            let orders = vec![OrderLine { id: ware.id, count: *count }];
            return link.send(Order { object_id: *entity, kind: "buy", orders });
        } else if matches!(underway.action, Action::Buy { .. }) && packet.def.name == "S_SHOWHTML" {
            self.finish(Err(Failure::denied("that NPC will not sell to the bot")), link);
        }
        Ok(())
    }
}

/// The action's entity, if it has one; a failure if that, or its item, is no more.
fn target<'a>(action: &Action, link: &'a Link) -> Outcome<Option<&'a Entity>> {
    if let Action::UseItem { item } = action {
        link.carried(*item)?;
    }
    action.entity().map(|id| link.living(id)).transpose()
}

fn request(action: &Action, target: &Entity, link: &mut Link) -> Outcome {
    let (id, x, y) = (target.id, target.position.x as i64, target.position.y as i64);
    match action {
        Action::Attack { .. } => link.send(Attack { target_id: id, x, y }),
        Action::PickUp { .. } => {
            let count = raw_field(&target.raw, "amount").as_i64();
            link.send(PickUp { x, y, object_id: id, count })
        }
        // The server reads a scroll's target whether there is one or not.
        Action::UseItem { item } => link.send(UseItem { item_id: *item, target_id: 0 }),
        Action::Talk { choice: None, .. } => link.send(Talk { object_id: id }),
        Action::Talk { choice: Some(action), .. } => link.send(Choose { object_id: id, action }),
        Action::Buy { .. } => link.send(Choose { object_id: id, action: "buy" }),
        Action::Whisper { to, text } => link.send(Whisper { target: to, text }),
        _ => Ok(()),
    }
}

impl Underway {
    fn is_done_by(&self, packet: &Packet, world: Option<&World>) -> bool {
        let is_own = |field| packet.get(field).as_i64() == world.and_then(|world| world.status.id);
        match (&self.action, &*packet.def.name) {
            (Action::Attack { .. }, "S_ATTACKPACKET") => {
                is_own("attacker_id") && integer(**packet, "action") != PICKS_UP
            }
            (Action::PickUp { entity }, "S_ATTACKPACKET") => {
                is_own("attacker_id") && integer(**packet, "target_id") == *entity
            }
            (Action::UseItem { item }, "S_ITEMSTATUS" | "S_ITEMNAME" | "S_DELETEINVENTORYITEM") => {
                integer(**packet, "item_id") == *item
            }
            (Action::UseItem { .. } | Action::Talk { .. }, "S_SHOWHTML") => true,
            // The last packet of a teleport, so that the script finds the new position.
            (Action::UseItem { .. } | Action::Talk { .. }, "S_CHARPACK") => is_own("object_id"),
            (Action::Talk { .. }, "S_SHOWSHOPBUYLIST" | "S_SHOWSHOPSELLLIST") => true,
            (Action::Buy { .. }, "S_ADDITEM" | "S_ITEMSTATUS") => self
                .order
                .as_ref()
                .zip(world)
                .is_some_and(|((ware, had), world)| inventory::count_like(ware, world) > *had),
            (Action::Whisper { .. }, "S_GLOBALCHAT") => text(**packet, "text").starts_with(WHISPER_ECHO),
            _ => false,
        }
    }
}
