//! The bot's party and the last invitation to one, for bots that track their world.

use super::packets::party::{Guest, Invited, Life, MemberChanged, MemberLeft, MemberLifeChanged, Partner, PartyJoined};
use crate::kit::verbs::Member;
use crate::{Event, Link, OfferKind};

/// A party has eight places. A server cannot make a bot remember more members, or more guests, than this.
const MAX_PLACES: usize = 64;

#[derive(Default)]
pub(super) struct Company {
    /// The party that the bot is in.
    pub party: Option<i64>,
    /// The party that has last invited the bot, until that is answered or withdrawn.
    pub invitation: Option<i64>,
    /// The bot is not among them.
    pub members: Vec<Member>,
    /// The ids and names of those who were invited last, since a refusal gives only the id.
    guests: Vec<(i64, String)>,
}

fn share(life: Life) -> Option<f64> {
    (life.most() > 0.0).then(|| (life.now() / life.most()).clamp(0.0, 1.0))
}

impl Company {
    pub fn has_member(&self, name: &str) -> bool {
        self.members.iter().any(|member| member.name.eq_ignore_ascii_case(name))
    }

    pub fn is_guest_named(&self, guest: i64, name: &str) -> bool {
        self.guests.iter().any(|(id, known)| *id == guest && known.eq_ignore_ascii_case(name))
    }

    pub fn invited(&mut self, packet: Invited, link: &mut Link) {
        self.invitation = Some(packet.party());
        link.emit(Event::Offer { kind: OfferKind::Party, from: packet.from().into() });
    }

    pub fn uninvited(&mut self, party: i64) {
        self.invitation.take_if(|invitation| *invitation == party);
    }

    pub fn joined(&mut self, packet: PartyJoined, link: &Link) {
        self.uninvited(packet.party());
        self.party = Some(packet.party());
        self.members.clear();
        for member in packet.members() {
            self.note_member(member, link);
        }
        for guest in packet.guests() {
            self.note_guest(guest);
        }
    }

    pub fn note_guest(&mut self, guest: Guest) {
        if self.guests.len() == MAX_PLACES {
            self.guests.remove(0);
        }
        self.guests.push((guest.id(), guest.name().into()));
    }

    fn member_mut(&mut self, id: i64) -> Option<&mut Member> {
        self.members.iter_mut().find(|member| member.id == Some(id))
    }

    fn note_member(&mut self, partner: Partner, link: &Link) {
        let id = Some(partner.id());
        if link.world().is_some_and(|world| world.status.id == id) {
            return;
        }
        let member = Member { name: partner.name().into(), id, health: share(partner.life()) };
        if let Some(known) = self.member_mut(partner.id()) {
            *known = member;
        } else if self.members.len() < MAX_PLACES {
            self.members.push(member);
        }
    }

    pub fn member_changed(&mut self, packet: MemberChanged, link: &Link) {
        if self.party == Some(packet.party()) {
            self.note_member(packet.member(), link);
        }
    }

    pub fn life_changed(&mut self, packet: MemberLifeChanged) {
        if let Some(member) = self.member_mut(packet.member()) {
            member.health = share(packet.life());
        }
    }

    pub fn member_left(&mut self, packet: MemberLeft) {
        if self.party == Some(packet.party()) {
            self.members.retain(|member| member.id != Some(packet.member()));
        }
    }

    pub fn ended(&mut self, party: i64) {
        self.uninvited(party);
        if self.party.take_if(|own| *own == party).is_some() {
            self.members.clear();
        }
    }
}
