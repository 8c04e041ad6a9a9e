//! The bot's party, and what other players have offered it.

use super::messages::{LEFT_THE_PARTY, PARTY_BROKE_UP, PUT_OUT_OF_PARTY};
use super::packets::{Notice, Question, ServerMessage};
use crate::kit::verbs::Member;
use crate::{Event, Link, OfferKind};

// Questions.
const TRADE: i64 = 252;
const PARTY: i64 = 953;
const SHARING_PARTY: i64 = 954;
/// The notice of somebody who has joined the bot's party.
const NEW_MEMBER: i64 = 105;
/// Well above the server's own limit of 8.
const MAX_MEMBERS: usize = 256;

pub(super) struct Offer {
    pub kind: OfferKind,
    pub from: String,
    /// The answer repeats these two.
    pub message_id: i64,
    pub serial: Option<i64>,
}

#[derive(Default)]
pub(super) struct Company {
    /// Without the bot. Here each has its `id`, in view or not.
    pub members: Vec<Member>,
    pub offer: Option<Offer>,
}

impl Company {
    pub fn has_member(&self, name: &str) -> bool {
        self.members.iter().any(|member| member.name.eq_ignore_ascii_case(name))
    }

    pub fn health_of(&self, id: i64) -> Option<f64> {
        self.members.iter().find(|member| member.id == Some(id))?.health
    }

    pub fn set_health(&mut self, id: i64, health: Option<f64>) {
        if let Some(member) = self.members.iter_mut().find(|member| member.id == Some(id)) {
            member.health = health;
        }
    }

    pub fn asked(&mut self, question: Question, link: &mut Link) {
        let kind = match question.message_id() {
            TRADE => OfferKind::Trade,
            PARTY | SHARING_PARTY => OfferKind::Party,
            _ => return,
        };
        let from = question.argument().to_owned();
        link.emit(Event::Offer { kind, from: from.clone() });
        self.offer = Some(Offer { kind, from, message_id: question.message_id(), serial: question.serial() });
    }

    /// The health in these notices is only ever 0 or 100, so that of the meters is used.
    pub fn noticed(&mut self, notice: Notice, link: &Link) {
        if let Some(leader) = notice.leader() {
            self.members.clear();
            for member in std::iter::once(leader).chain(notice.members().into_iter().flatten()) {
                self.add(member.object_id(), member.name(), link);
            }
        } else if let (NEW_MEMBER, Some(id), Some(name)) = (notice.sub(), notice.object_id(), notice.name()) {
            self.add(id, name, link);
        }
    }

    fn add(&mut self, id: i64, name: &str, link: &Link) {
        let Some(world) = link.world() else { return };
        if world.status.id != Some(id) && !self.has_member(name) && self.members.len() < MAX_MEMBERS {
            let health = world.entity(id).and_then(|entity| entity.health);
            self.members.push(Member { name: name.into(), id: Some(id), health });
        }
    }

    pub fn told(&mut self, message: ServerMessage, link: &Link) {
        let own_name = link.world().and_then(|world| world.status.name.as_deref());
        match (message.message_id(), message.args().next()) {
            (LEFT_THE_PARTY, name) if name != own_name => self.members.retain(|it| Some(&*it.name) != name),
            (LEFT_THE_PARTY | PARTY_BROKE_UP | PUT_OUT_OF_PARTY, _) => self.members.clear(),
            _ => {}
        }
    }
}
