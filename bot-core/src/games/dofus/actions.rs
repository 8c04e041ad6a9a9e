//! Whispers, items, dialogues, shops and coming back to life: each request, and the answer that ends it.

use std::time::{Duration, Instant};

use bot_packets::{Packet, fields};

use super::data::{Data, Named};
use super::{chat, number, world};
use crate::world::{Action, Window, is_named};
use crate::{Event, Failure, Link, Outcome, cause};

/// The emulators refuse most things by saying nothing.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(5);
const TRADE: u8 = 1;
const TALK: u8 = 3;
const TOMBSTONE: i64 = 1;
const NO_SUCH_PLAYER: i64 = 1;

#[derive(Default)]
pub(super) struct Actions {
    pub is_dead: bool,
    /// The action whose answer is awaited, and until when.
    pending: Option<Box<(Action, Instant)>>,
    /// The NPC whose dialogue or shop is open.
    partner: Option<i64>,
    /// The ids of the open dialogue's choices.
    replies: Vec<i64>,
}

pub(super) fn reach(action: &Action) -> Outcome<f64> {
    match action {
        // An NPC can be addressed from anywhere on its map.
        Action::Talk { .. } | Action::Buy { .. } => Ok(f64::INFINITY),
        Action::PickUp { .. } | Action::UseItem { .. } | Action::Whisper { .. } => Ok(0.0),
        Action::Respawn | Action::CloseWindow => Ok(0.0),
        Action::Attack { .. } => {
            Err(Failure::new(cause::UNSUPPORTED, "Dofus fights are turn-based, and are played with `send` and `on`"))
        }
        _ => Err(action.unsupported()),
    }
}

fn whisper(to: &str, text: &str, link: &mut Link) -> Outcome {
    // 2.10 has a name where 2.68 has a search for one.
    let search = fields! { _type: "PlayerSearchCharacterNameInformation", name: to };
    link.send_named("ChatClientPrivateMessage", fields! { content: text, receiver: to })
        .or_else(|_| link.send_named("ChatClientPrivateMessage", fields! { content: text, receiver: search }))
}

impl Actions {
    pub fn due(&self) -> Option<Instant> {
        self.pending.as_ref().map(|pending| pending.1)
    }

    pub fn require_alive(&self) -> Outcome {
        if self.is_dead { Err(Failure::dead()) } else { Ok(()) }
    }

    pub fn begin(&mut self, action: &Action, map: i64, link: &mut Link) -> Outcome {
        self.pending = None;
        reach(action)?;
        if !matches!(action, Action::Whisper { .. } | Action::Respawn) {
            self.require_alive()?;
        }
        match action {
            Action::Whisper { to, text } => whisper(to, text, link)?,
            Action::Respawn if self.is_dead => link.send_named("GameRolePlayFreeSoulRequestMessage", fields! {})?,
            // Walking onto the cell is the request.
            Action::PickUp { .. } => {}
            Action::UseItem { item } => {
                if link.world().is_some() {
                    link.carried(*item)?;
                }
                self.leave_dialogue(link)?;
                link.send_named("ObjectUseMessage", fields! { objectUID: item })?;
            }
            Action::Talk { entity, choice: Some(choice) } => self.reply(*entity, choice, link)?,
            Action::Talk { entity, choice: None } => self.address(*entity, TALK, map, link)?,
            Action::Buy { entity, .. } => self.address(*entity, TRADE, map, link)?,
            Action::CloseWindow => return self.leave_dialogue(link).map(|()| link.acted(Ok(()))),
            _ => {
                link.acted(Ok(()));
                return Ok(());
            }
        }
        self.pending = Some(Box::new((action.clone(), link.now() + ANSWER_TIMEOUT)));
        Ok(())
    }

    /// A character that is in a dialogue can do nothing else.
    pub fn leave_dialogue(&mut self, link: &mut Link) -> Outcome {
        if self.forget_dialogue(link) { link.send_named("LeaveDialogRequestMessage", fields! {}) } else { Ok(()) }
    }

    /// Whether one was open.
    fn forget_dialogue(&mut self, link: &mut Link) -> bool {
        link.world_mut().into_iter().for_each(|world| world.window = None);
        self.partner.take().is_some()
    }

    fn address(&mut self, npc: i64, purpose: u8, map: i64, link: &mut Link) -> Outcome {
        if i32::try_from(npc).is_err() {
            return Err(Failure::denied("that is not an NPC"));
        }
        self.leave_dialogue(link)?;
        link.send_named("NpcGenericActionRequestMessage", fields! { npcId: npc, npcActionId: purpose, npcMapId: map })
    }

    fn reply(&mut self, npc: i64, wanted: &str, link: &mut Link) -> Outcome {
        let window = link.world().and_then(|world| world.window.as_ref()).filter(|_| self.partner == Some(npc));
        let choices =
            &window.ok_or_else(|| Failure::denied("no dialogue with that NPC is open; `talk` to it first"))?.choices;
        let exact = choices.iter().position(|choice| choice.eq_ignore_ascii_case(wanted));
        let reply =
            exact.or_else(|| choices.iter().position(|it| is_named(it, wanted))).map(|index| self.replies[index]);
        let reply = reply
            .ok_or_else(|| Failure::denied(format!("`{wanted}` is not among the choices: {}", choices.join(", "))))?;
        link.send_named("NpcDialogReplyMessage", fields! { replyId: reply })
    }

    fn finish(&mut self, outcome: Outcome, link: &mut Link) {
        self.pending = None;
        link.acted(outcome);
    }

    fn open(&self, window: Window, link: &mut Link) {
        let Some(world) = link.world_mut() else { return };
        let title = self.partner.and_then(|npc| world.entity(npc)).map(|npc| npc.name.clone()).unwrap_or_default();
        world.window = Some(Window { title, ..window });
    }

    /// Follows the dialogue and the character's life. Returns whether a dialogue has just ended.
    fn follow(&mut self, name: &str, packet: &Packet, data: &Data, link: &mut Link) -> bool {
        match name {
            "NpcDialogCreationMessage" => self.partner = packet.get("npcId").as_i64(),
            "NpcDialogQuestionMessage" => {
                self.replies = packet.get("visibleReplies").children().map(number).collect();
                let question = data.name(Named::Question, number(packet.get("messageId")));
                let text = chat::fill(&question, '#', packet.get("dialogParams"));
                let choices = self.replies.iter().map(|&reply| data.name(Named::Reply, reply)).collect();
                self.open(Window { text, choices, ..Window::default() }, link);
            }
            "ExchangeStartOkNpcShopMessage" => {
                self.partner = Some(number(packet.get("npcSellerId")));
                let items = packet.get("objectsInfos").children().map(|it| world::item(it, data)).collect();
                self.open(Window { items, ..Window::default() }, link);
            }
            "LeaveDialogMessage" | "CurrentMapMessage" => return self.forget_dialogue(link),
            "GameRolePlayPlayerLifeStatusMessage" => {
                let is_dead = number(packet.get("state")) == TOMBSTONE;
                link.world_mut().into_iter().for_each(|world| world.status.dead = is_dead);
                if !std::mem::replace(&mut self.is_dead, is_dead) && is_dead {
                    self.pending = None;
                    link.emit(Event::Death);
                }
            }
            _ => {}
        }
        false
    }

    pub fn packet(&mut self, name: &str, packet: &Packet, data: &Data, link: &mut Link) -> Outcome {
        let has_dialogue_ended = self.follow(name, packet, data, link);
        let Some((action, _)) = self.pending.as_deref() else { return Ok(()) };
        let outcome = match (action, name) {
            (Action::Whisper { .. }, "ChatServerCopyMessage") => Ok(()),
            (Action::Whisper { .. }, "ChatErrorMessage") => Err(match number(packet.get("reason")) {
                NO_SUCH_PLAYER => Failure::new(cause::GONE, "no player of that name is online"),
                code => Failure::denied(format!("the server refused the message, with code {code}")),
            }),
            (Action::Respawn, "GameRolePlayPlayerLifeStatusMessage") if !self.is_dead => Ok(()),
            (Action::Respawn, "GameRolePlayGameOverMessage") => Err(Failure::denied("on this server, death is final")),
            (Action::PickUp { .. }, "ObjectAddedMessage" | "ObjectsAddedMessage" | "ObjectQuantityMessage") => Ok(()),
            (Action::UseItem { item }, "ObjectQuantityMessage" | "ObjectDeletedMessage")
                if number(packet.get("objectUID")) == *item =>
            {
                Ok(())
            }
            (Action::PickUp { .. } | Action::UseItem { .. } | Action::Buy { .. }, "ObjectErrorMessage")
            | (Action::Buy { .. }, "ExchangeErrorMessage")
            | (Action::Talk { .. } | Action::Buy { .. }, "NpcGenericActionFailureMessage") => {
                Err(Failure::denied(format!("the server refused the `{}`", action.name())))
            }
            (Action::Talk { .. }, "NpcDialogQuestionMessage" | "ExchangeStartOkNpcShopMessage") => Ok(()),
            (Action::Talk { .. }, _) if has_dialogue_ended => Ok(()),
            (Action::Buy { name, count, .. }, "ExchangeStartOkNpcShopMessage") => {
                match order(name, *count, packet, link) {
                    Ok(()) => return Ok(()),
                    refusal => refusal,
                }
            }
            (Action::Buy { .. }, "ExchangeBuyOkMessage") => Ok(()),
            _ => return Ok(()),
        };
        if matches!(action, Action::Buy { .. }) {
            self.leave_dialogue(link)?;
        }
        self.finish(outcome, link);
        Ok(())
    }

    pub fn tick(&mut self, link: &mut Link) {
        let Some((action, _)) = self.pending.as_deref().filter(|pending| pending.1 <= link.now()) else { return };
        let is_gone = action.entity().zip(link.world()).is_some_and(|(id, world)| world.entity(id).is_none());
        let failure = match is_gone {
            true => Failure::new(cause::GONE, "the target is no longer on the map"),
            false => Failure::new(cause::TIMEOUT, format!("the server did not answer the `{}`", action.name())),
        };
        self.finish(Err(failure), link);
    }
}

/// Buys from the shop that has just opened.
fn order(name: &str, count: i64, shop: &Packet, link: &mut Link) -> Outcome {
    let (item, kamas) = (link.ware(name)?, link.world().and_then(|world| world.status.gold));
    let (kind, cost) = (item.id, item.price.unwrap_or_default().saturating_mul(count));
    // Some shops take tokens instead.
    if number(shop.get("tokenId")) == 0 && kamas.is_some_and(|kamas| kamas < cost) {
        return Err(Failure::denied(format!("that costs {cost} kamas, which is more than the bot has")));
    }
    link.send_named("ExchangeBuyMessage", fields! { objectToBuyId: kind, quantity: count })
}
