//! The bot's own figures, and who hurts whom.

use super::PICKS_UP;
use super::packets::{AreaSpell, Blow, Experience, Figures, Health, Mana, Notice, OwnStatus};
use crate::Link;
use crate::games::fields::kept;
use crate::world::{Raw, Status};

/// The weight that the server states for a full load.
const FULL_LOAD: f64 = 242.0;

#[derive(Default)]
pub(super) struct Vitals {
    /// As last stated. The server states 1 for a dead player, and the real figure before it revives one.
    stated_health: Option<f64>,
    /// Who struck the bot; the lost health comes in a packet of its own.
    attacker: Option<i64>,
}

impl Vitals {
    pub fn status(&mut self, packet: OwnStatus, link: &mut Link) {
        let Some(status) = own_status(link) else { return };
        status.id = Some(packet.object_id());
        status.level = Some(packet.level());
        status.experience = Some(packet.exp());
        status.weight = Some(load(packet.weight()));
        status.mana = Some(packet.mp());
        status.max_mana = Some(packet.max_mp());
        replace_raw(status, kept(packet));
        self.set_health(packet.hp(), packet.max_hp(), link);
    }

    pub fn health(&mut self, packet: Health, link: &mut Link) {
        self.set_health(packet.hp(), packet.max_hp(), link);
    }

    fn set_health(&mut self, health: f64, max_health: f64, link: &mut Link) {
        let Some(status) = own_status(link) else { return };
        self.stated_health = Some(health);
        status.max_health = Some(max_health);
        let Some(id) = status.id.filter(|_| !status.dead) else { return };
        if let Some(before) = status.health.replace(health)
            && before > health
        {
            link.damaged(id, Some(before - health), self.attacker.take());
        }
    }

    /// The server has shown the bot alive.
    pub fn alive(&self, link: &mut Link) {
        if let Some(status) = own_status(link) {
            status.dead = false;
            status.health = self.stated_health;
        }
    }

    pub fn blow(&mut self, blow: Blow, link: &mut Link) {
        note_attack(blow.target_id(), blow.attacker_id(), link);
        if blow.action() != PICKS_UP && blow.damage() > 0.0 {
            self.hit(blow.target_id(), Some(blow.damage()), blow.attacker_id(), link);
        }
    }

    /// Its damage figure is a constant, so it tells nothing.
    pub fn area_spell(&mut self, spell: AreaSpell, link: &mut Link) {
        for target in spell.targets() {
            note_attack(target.target_id(), spell.attacker_id(), link);
            self.hit(target.target_id(), None, spell.attacker_id(), link);
        }
    }

    fn hit(&mut self, target: i64, amount: Option<f64>, attacker: i64, link: &mut Link) {
        let attacker = (attacker != 0).then_some(attacker);
        if own_status(link).is_some_and(|status| status.id == Some(target)) {
            self.attacker = attacker;
        } else {
            link.damaged(target, amount, attacker);
        }
    }
}

/// A miss counts too.
fn note_attack(target: i64, attacker: i64, link: &mut Link) {
    if own_status(link).is_some_and(|status| status.id == Some(target)) {
        link.attacked_by(attacker);
    }
}

fn load(weight: i64) -> f64 {
    (weight as f64 / FULL_LOAD).min(1.0)
}

/// `None` for a bot that does not track its world.
pub(super) fn own_status(link: &mut Link) -> Option<&mut Status> {
    link.world_mut().map(|world| &mut world.status)
}

pub(super) fn died(link: &mut Link) {
    if let Some(status) = own_status(link) {
        status.dead = true;
        status.health = Some(0.0);
    }
}

pub(super) fn mana(packet: Mana, link: &mut Link) {
    if let Some(status) = own_status(link) {
        status.mana = Some(packet.mp());
        status.max_mana = Some(packet.max_mp());
    }
}

pub(super) fn experience(packet: Experience, link: &mut Link) {
    if let Some(status) = own_status(link) {
        status.level = Some(packet.level());
        status.experience = Some(packet.exp());
        replace_raw(status, kept(packet));
    }
}

pub(super) fn figures(packet: Figures, link: &mut Link) {
    if let Some(status) = own_status(link) {
        status.weight = Some(load(packet.weight()));
        replace_raw(status, kept(packet));
    }
}

pub(super) fn noticed(packet: Notice, link: &mut Link) {
    let figures = [("weight", packet.weight()), ("food", packet.food())];
    if let Some(status) = own_status(link) {
        status.weight = packet.weight().map(load).or(status.weight);
        replace_raw(status, figures.into_iter().filter_map(|(name, value)| Some((name, value?.into()))).collect());
    }
}

fn replace_raw(status: &mut Status, fresh: Raw) {
    status.raw.retain(|(old, _)| fresh.iter().all(|(new, _)| new != old));
    status.raw.extend(fresh);
}
