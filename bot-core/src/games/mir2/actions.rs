//! One action at a time, from its request to the server's result. Most refusals are silent, so each has a deadline.

use std::time::{Duration, Instant};

use bot_packets::{Packet, fields};

use super::chat;
use super::dialogue::{FIRST_PAGE, is_shop};
use super::movement::Movement;
use super::tracker::Tracker;
use super::{integer, text, vitals};
use crate::games::fields::raw_field;
use crate::route::direction_to;
use crate::world::{Action, Item, Window};
use crate::{Failure, Link, Outcome, Tile, cause};

const PATIENCE: Duration = Duration::from_secs(5);
/// A notice from the server is probably the refusal, but the result may be just behind it.
const PATIENCE_AFTER_NOTICE: Duration = Duration::from_millis(500);
/// The server hears the bot from 16 tiles; this near, a player could click on the NPC.
const TALKING_DISTANCE: f64 = 4.0;
/// In UTF-16 units. The server kicks for more.
const LONGEST_KEY: usize = 30;
/// Chat types.
const NOTICE: i64 = 2;
const WHISPER_OUT: i64 = 7;
const BAG: u8 = 1;

pub(super) fn reach(action: &Action) -> Outcome<f64> {
    match action {
        Action::Attack { .. } => Ok(1.0),
        Action::Talk { .. } | Action::Buy { .. } => Ok(TALKING_DISTANCE),
        Action::PickUp { .. } | Action::UseItem { .. } | Action::Whisper { .. } | Action::Respawn => Ok(0.0),
        _ => Err(action.unsupported()),
    }
}

/// The rest of the session, as an action needs it.
pub(super) struct Parts<'a> {
    pub movement: &'a mut Movement,
    pub tracker: &'a mut Tracker,
}

/// What the last request awaits.
#[derive(Clone, Copy, PartialEq)]
enum Awaited {
    /// Nothing has been sent yet.
    Turn,
    FirstPage,
    Page,
    Goods,
    Result,
    /// Something was picked up, and its `ObjectRemove` will tell what.
    Removal,
}

struct Current {
    action: Action,
    awaited: Awaited,
    deadline: Option<Instant>,
    notice: Option<String>,
}

#[derive(Default)]
pub(super) struct Actions {
    current: Option<Box<Current>>,
    next_blow: Option<Instant>,
    /// The NPC whose page the last action left open. Any other action may have made the server forget it.
    talking_to: Option<i64>,
}

/// `true` once the action is over.
type Progress = Outcome<bool>;

fn tile_of(entity: i64, link: &Link) -> Outcome<Tile> {
    link.living(entity).map(|it| (it.position.x as i32, it.position.y as i32))
}

impl Actions {
    pub fn begin(&mut self, action: &Action, link: &mut Link) -> Outcome {
        reach(action)?;
        if let Action::Whisper { to, text } = action {
            let line = format!("/{to} {text}");
            chat::check_line(&line)?;
            link.chat_queue().push(crate::engine::chat_queue::Queued::Line(line))?;
        }
        self.talking_to.take_if(|npc| action.entity() != Some(*npc));
        let current = Current { action: action.clone(), awaited: Awaited::Turn, deadline: None, notice: None };
        self.current = Some(Box::new(current));
        Ok(())
    }

    pub fn is_busy(&self) -> bool {
        self.current.is_some()
    }

    /// The core has failed the action's wait already.
    pub fn forget(&mut self) {
        self.current = None;
    }

    pub fn due(&self, movement: &Movement) -> Option<Instant> {
        let current = self.current.as_ref()?;
        match (&current.action, current.awaited) {
            (Action::Attack { .. }, Awaited::Turn) if !movement.is_striding() => {
                movement.ready_at().max(self.next_blow)
            }
            _ => current.deadline,
        }
    }

    pub fn tick(&mut self, parts: &mut Parts, link: &mut Link) {
        let Some(current) = &mut self.current else { return };
        let progress = match current.deadline {
            None => current.request(self.next_blow, self.talking_to, parts, link),
            Some(deadline) if deadline <= link.now() => Err(current.refusal()),
            Some(_) => return,
        };
        self.settle(progress, link);
    }

    /// Follows the tracker, so the world already shows what this packet did.
    pub fn packet(&mut self, packet: &Packet, parts: &mut Parts, link: &mut Link) {
        let Some(current) = self.current.as_mut().filter(|it| it.awaited != Awaited::Turn) else { return };
        let progress = current.answered(packet, parts, link);
        if let (Ok(true), Action::Attack { .. }, Some(world)) = (&progress, &current.action, link.world()) {
            self.next_blow = Some(link.now() + vitals::attack_delay(&world.status, &parts.tracker.inventory));
        }
        self.settle(progress, link);
    }

    fn settle(&mut self, progress: Progress, link: &mut Link) {
        let Some(current) = self.current.take_if(|_| progress != Ok(false)) else { return };
        let has_talked = matches!(current.action, Action::Talk { .. }) && progress.is_ok();
        self.talking_to = current.action.entity().filter(|_| has_talked);
        link.acted(progress.map(drop));
    }
}

impl Current {
    fn awaits(&mut self, awaited: Awaited, link: &Link) -> Progress {
        (self.awaited, self.deadline) = (awaited, Some(link.now() + PATIENCE));
        Ok(false)
    }

    /// Sends the first request, if its time has come.
    fn request(&mut self, blow_at: Option<Instant>, npc: Option<i64>, parts: &mut Parts, link: &mut Link) -> Progress {
        let (movement, now) = (&mut *parts.movement, link.now());
        let target = self.action.entity().map(|entity| tile_of(entity, link)).transpose()?;
        match self.action {
            Action::Attack { .. } | Action::PickUp { .. } if movement.is_striding() => return Ok(false),
            Action::Attack { .. } if movement.ready_at().max(blow_at) > Some(now) => return Ok(false),
            Action::Attack { .. } => {
                let direction = movement.tile().zip(target).and_then(|(from, to)| direction_to(from, to));
                let direction = direction.ok_or_else(|| Failure::denied("the target stands on the bot's own tile"))?;
                link.send_named("Attack", fields! { Direction: direction as u8 })?;
                movement.script_acted("Attack", now);
            }
            Action::PickUp { .. } => link.send_named("PickUp", fields! {})?,
            Action::UseItem { item } => {
                link.carried(item)?;
                link.send_named("UseItem", fields! { UniqueID: item as u64, Grid: BAG })?
            }
            Action::Talk { entity, choice: Some(_) } if npc == Some(entity) => return self.choose(parts, link),
            Action::Buy { entity, .. } if npc == Some(entity) && parts.tracker.dialogue.shop_key().is_some() => {
                return self.choose(parts, link);
            }
            Action::Talk { .. } | Action::Buy { .. } => return self.call(FIRST_PAGE, Awaited::FirstPage, parts, link),
            Action::Respawn if !movement.is_dead() => return Ok(true),
            Action::Respawn => link.send_named("TownRevive", fields! {})?,
            _ => {}
        }
        self.awaits(Awaited::Result, link)
    }

    fn call(&mut self, key: &str, awaited: Awaited, parts: &mut Parts, link: &mut Link) -> Progress {
        let (npc, key) = (self.action.entity(), format!("[{key}]"));
        if key.encode_utf16().count() > LONGEST_KEY {
            return Err(Failure::denied("that choice has a key so long that the server would kick the bot"));
        }
        parts.tracker.dialogue.npc = npc;
        link.send_named("CallNPC", fields! { ObjectID: npc, Key: key })?;
        self.awaits(awaited, link)
    }

    /// Follows the link that the action needs from the page shown.
    fn choose(&mut self, parts: &mut Parts, link: &mut Link) -> Progress {
        let dialogue = &parts.tracker.dialogue;
        let key = match &self.action {
            Action::Talk { choice: Some(choice), .. } => {
                dialogue.key_of(choice).ok_or_else(|| Failure::denied(format!("the page has no choice `{choice}`")))?
            }
            Action::Buy { .. } => dialogue
                .shop_key()
                .ok_or_else(|| Failure::denied("the NPC's page leads to no shop; `talk` the way to one that does"))?,
            _ => return Ok(true),
        };
        // Closing is the client's own affair.
        if key.eq_ignore_ascii_case("@exit") {
            link.world_mut().into_iter().for_each(|world| world.window = Some(Window::default()));
            return Ok(true);
        }
        let key = key.to_owned();
        self.call(&key, if is_shop(&key) { Awaited::Goods } else { Awaited::Page }, parts, link)
    }

    /// Orders as much of what is still wanted as one stack holds.
    fn order(&mut self, parts: &Parts, link: &mut Link) -> Progress {
        let (Action::Buy { name, count: count @ 1.., .. }, Some(world)) = (&mut self.action, link.world()) else {
            return Ok(true);
        };
        let &Item { id, price, ref raw, .. } = link.ware(name)?;
        let (cost, gold) = (price.unwrap_or_default().saturating_mul(*count), world.status.gold.unwrap_or_default());
        if cost > gold {
            return Err(Failure::denied(format!("that costs {cost} gold, and the bot has {gold}")));
        }
        let index = raw_field(raw, "ItemIndex").as_i64();
        let lot = parts.tracker.inventory.stack_size(index.unwrap_or_default()).min(*count);
        *count -= lot;
        link.send_named("BuyItem", fields! { ItemIndex: id as u64, Count: lot })?;
        self.awaits(Awaited::Result, link)
    }

    fn answered(&mut self, packet: &Packet, parts: &mut Parts, link: &mut Link) -> Progress {
        let field = |name| integer(packet.fields, name);
        match (&self.action, self.awaited, &*packet.def.name) {
            (Action::Attack { .. }, _, "UserLocation") | (Action::Respawn, _, "Revived") => Ok(true),
            (Action::Whisper { .. }, _, "Chat") if field("Type") == WHISPER_OUT => Ok(true),
            (_, _, "Chat") if field("Type") == NOTICE => {
                self.notice = Some(text(packet.fields, "Message").into());
                self.deadline = self.deadline.min(Some(link.now() + PATIENCE_AFTER_NOTICE));
                Ok(false)
            }
            (Action::UseItem { item }, _, "UseItem") if *item == field("UniqueID") => {
                if packet.get("Success").is_true() { Ok(true) } else { Err(self.refusal()) }
            }
            (Action::PickUp { .. }, _, "GainedItem" | "GainedGold") => self.awaits(Awaited::Removal, link),
            (Action::PickUp { entity }, Awaited::Removal, "ObjectRemove") if *entity == field("ObjectID") => Ok(true),
            // The server takes the first thing on the tile, which was another.
            (Action::PickUp { .. }, Awaited::Removal, "ObjectRemove") => self.request(None, None, parts, link),
            (Action::PickUp { entity }, _, "ObjectRemove") => tile_of(*entity, link).map(|_| false),
            (_, Awaited::FirstPage, "NPCResponse") => self.choose(parts, link),
            (_, Awaited::Page, "NPCResponse") => Ok(true),
            (_, Awaited::Goods, "NPCGoods") | (Action::Buy { .. }, Awaited::Result, "GainedItem") => {
                self.order(parts, link)
            }
            _ => Ok(false),
        }
    }

    fn refusal(&self) -> Failure {
        let name = self.action.name();
        match (&self.notice, &self.action, self.awaited) {
            (Some(notice), ..) => Failure::denied(format!("the server refuses `{name}`: {notice}")),
            (_, Action::PickUp { .. } | Action::Buy { .. }, Awaited::Result) => {
                Failure::denied(format!("the server ignores `{name}`; the bag may be full or too heavy"))
            }
            (_, Action::UseItem { .. }, _) => Failure::denied("the server does not let the bot use that item"),
            _ => Failure::new(cause::TIMEOUT, format!("the server did not answer `{name}`")),
        }
    }
}
