//! The dialogue or shop that is open, for bots that track their world.

use super::data::{Data, Named};
use super::packets::playing::{DialogueBegan, LeaveDialogue, Question, Reply, ShopOpened};
use super::{chat, inventory};
use crate::world::{Window, is_named};
use crate::{Failure, Link, Outcome};

#[derive(Default)]
pub(super) struct Dialogue {
    /// The NPC whose dialogue or shop is open.
    partner: Option<i64>,
    /// The ids of the window's choices.
    replies: Vec<i64>,
}

impl Dialogue {
    pub fn began(&mut self, packet: DialogueBegan) {
        self.partner = Some(packet.npc());
    }

    pub fn asked(&mut self, question: Question, data: &Data, link: &mut Link) {
        self.replies = question.replies().collect();
        let template = data.name(Named::Question, question.id());
        let text = chat::fill(&template, '#', question.parameters());
        let choices = question.replies().map(|reply| data.name(Named::Reply, reply)).collect();
        self.show(Window { text, choices, ..Window::default() }, link);
    }

    pub fn offered(&mut self, shop: ShopOpened, data: &Data, link: &mut Link) {
        self.partner = Some(shop.npc());
        let items = shop.wares().map(|ware| inventory::ware(ware, data)).collect();
        self.show(Window { items, ..Window::default() }, link);
    }

    fn show(&self, mut window: Window, link: &mut Link) {
        let Some(world) = link.world_mut() else { return };
        if let Some(npc) = self.partner.and_then(|npc| world.entity(npc)) {
            window.title = npc.name.clone();
        }
        world.window = Some(window);
    }

    /// Sends the choice of that very text, or else the first that holds it.
    pub fn reply(&self, npc: i64, wanted: &str, link: &mut Link) -> Outcome {
        let window = link.world().and_then(|world| world.window.as_ref());
        let Some(Window { choices, .. }) = window.filter(|_| self.partner == Some(npc)) else {
            return Err(Failure::denied("no dialogue with that NPC is open; `talk` to it first"));
        };
        let exact = choices.iter().position(|choice| choice.eq_ignore_ascii_case(wanted));
        let Some(index) = exact.or_else(|| choices.iter().position(|choice| is_named(choice, wanted))) else {
            return Err(Failure::denied(format!("`{wanted}` is not among the choices: {}", choices.join(", "))));
        };
        link.send(Reply { id: self.replies[index] })
    }

    /// Closes whatever is open, since a character that is in a dialogue can do nothing else.
    pub fn leave(&mut self, link: &mut Link) -> Outcome {
        if self.partner.is_some() {
            link.send(LeaveDialogue {})?;
        }
        self.forget(link);
        Ok(())
    }

    /// The server has ended the dialogue.
    pub fn forget(&mut self, link: &mut Link) {
        self.partner = None;
        if let Some(world) = link.world_mut() {
            world.window = None;
        }
    }
}
