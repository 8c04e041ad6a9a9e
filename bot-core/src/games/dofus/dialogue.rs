//! The dialogue, shop, bank or list of zaaps that is open.

use super::data::{Data, Named};
use super::packets::playing::{DialogueBegan, LeaveDialogue, Question, Reply, ShopOpened};
use super::packets::using::{BankOpened, TeleporterOpened};
use super::packets::world::Carried;
use super::{chat, inventory};
use crate::kit::choosing::index_of_name;
use crate::world::{Item, Window};
use crate::{Failure, Link, Outcome};

/// Where a zaap leads, and for how many kamas.
#[derive(Clone, Copy)]
pub(super) struct Fare {
    pub map: i64,
    pub cost: i64,
}

/// A window that belongs to no NPC. Every bot knows of these, since Giny refuses all walks while one is open.
enum Service {
    Bank,
    Teleporter(Vec<Fare>),
}

#[derive(Default)]
pub(super) struct Dialogue {
    /// The NPC whose dialogue or shop is open.
    partner: Option<i64>,
    /// The ids of the window's choices.
    replies: Vec<i64>,
    service: Option<Service>,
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

    pub fn bank_opened(&mut self, bank: BankOpened, data: &Data, link: &mut Link) {
        self.service = Some(Service::Bank);
        self.show(Window::default(), link);
        self.stored(bank.items(), data, link);
    }

    pub fn is_bank(&self) -> bool {
        matches!(self.service, Some(Service::Bank))
    }

    fn bank_contents<'a>(&self, link: &'a mut Link) -> Option<&'a mut Vec<Item>> {
        Some(&mut link.world_mut().filter(|_| self.is_bank())?.window.as_mut()?.items)
    }

    pub fn stored<'a>(&self, items: impl IntoIterator<Item = Carried<'a>>, data: &Data, link: &mut Link) {
        if let Some(contents) = self.bank_contents(link) {
            inventory::put(items, contents, data);
        }
    }

    pub fn unstored(&self, ids: impl IntoIterator<Item = i64>, link: &mut Link) {
        if let Some(contents) = self.bank_contents(link) {
            inventory::remove(ids, contents);
        }
    }

    pub fn teleporter_opened(&mut self, list: TeleporterOpened, link: &mut Link) {
        let early = list.maps().into_iter().flatten().zip(list.costs().into_iter().flatten());
        let late = list.destinations().into_iter().flatten().map(|it| (it.map(), it.cost()));
        let fares: Vec<Fare> = early.chain(late).map(|(map, cost)| Fare { map, cost }).collect();
        let as_item = |fare: &Fare| Item {
            id: fare.map,
            name: format!("map {}", fare.map),
            count: 1,
            price: Some(fare.cost),
            ..Item::default()
        };
        self.show(Window { items: fares.iter().map(as_item).collect(), ..Window::default() }, link);
        self.service = Some(Service::Teleporter(fares));
    }

    pub fn fares(&self) -> Option<&[Fare]> {
        match &self.service {
            Some(Service::Teleporter(fares)) => Some(fares),
            _ => None,
        }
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
        let Some(index) = index_of_name(choices.iter(), wanted) else {
            return Err(Failure::denied(format!("`{wanted}` is not among the choices: {}", choices.join(", "))));
        };
        link.send(Reply { id: self.replies[index] })
    }

    /// Closes whatever is open, since a character that is in a dialogue can do nothing else.
    pub fn leave(&mut self, link: &mut Link) -> Outcome {
        if self.partner.is_some() || self.service.is_some() {
            link.send(LeaveDialogue {})?;
        }
        self.forget(link);
        Ok(())
    }

    /// The server has ended the dialogue.
    pub fn forget(&mut self, link: &mut Link) {
        self.partner = None;
        self.service = None;
        if let Some(world) = link.world_mut() {
            world.window = None;
        }
    }
}
