//! What the server says of the bot that changes how it moves: attributes, effects, hunger and flight.

use bot_packets::games::minecraft::tables::Tables;

use super::{Movement, Told};
use crate::games::minecraft::packets::movement::{Abilities, Attribute, Attributes, OwnAbilities};
use crate::games::minecraft::physics::{Body, Controls, Physics};
use crate::games::minecraft::release;
use crate::{Link, Outcome};

/// With less food than this, a player's health does not come back.
const LEAST_TO_HEAL: i64 = 18;
/// A player with no more food than this cannot sprint.
const HUNGRY: i64 = 6;
/// The bit of the abilities that says so.
const FLYING: i64 = 2;
/// The modifier by which the server echoes a sprint, before 1.21 and since. The physics adds its own at once.
const SPRINTING: [&str; 2] = ["662a6b8d-da3e-4c1c-8813-96ea6097278d", "minecraft:sprinting"];

/// The effects that change how a player moves or digs. Speed and slowness come as attributes.
#[derive(Debug, Clone, Copy)]
pub(in super::super) enum Effect {
    JumpBoost,
    Levitation,
    SlowFalling,
    DolphinsGrace,
    Blindness,
    Haste,
    ConduitPower,
    MiningFatigue,
}

impl Effect {
    const COUNT: usize = Effect::MiningFatigue as usize + 1;

    fn named(name: &str) -> Option<Effect> {
        Some(match name {
            "jump_boost" => Effect::JumpBoost,
            "levitation" => Effect::Levitation,
            "slow_falling" => Effect::SlowFalling,
            "dolphins_grace" => Effect::DolphinsGrace,
            "blindness" => Effect::Blindness,
            "haste" => Effect::Haste,
            "conduit_power" => Effect::ConduitPower,
            "mining_fatigue" => Effect::MiningFatigue,
            _ => return None,
        })
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Condition {
    /// The physics of a player with the bot's attributes and no effects.
    attributes: Physics,
    /// By [`Effect`].
    levels: [u8; Effect::COUNT],
    is_hungry: bool,
    is_flying: bool,
}

impl Condition {
    fn plain(link: &Link) -> Condition {
        let attributes = Physics::new(release::of(link.protocol()));
        Condition { attributes, levels: [0; Effect::COUNT], is_hungry: false, is_flying: false }
    }

    pub fn physics(&self) -> Physics {
        let level = |effect: Effect| self.levels[effect as usize];
        Physics {
            jump_boost: level(Effect::JumpBoost),
            levitation: level(Effect::Levitation),
            slow_falling: level(Effect::SlowFalling) > 0,
            dolphins_grace: level(Effect::DolphinsGrace) > 0,
            can_sprint: !self.is_hungry && level(Effect::Blindness) == 0,
            ..self.attributes
        }
    }

    /// The ranges are the game's own.
    fn set_attribute(&mut self, name: &str, value: f64) {
        let physics = &mut self.attributes;
        match name {
            "movement_speed" | "movementSpeed" => physics.speed = value.clamp(0.0, 1024.0),
            "sneaking_speed" => physics.sneaking_speed = value.clamp(0.0, 1.0),
            "jump_strength" if physics.release >= release::V1_20_5 => physics.jump_strength = value.clamp(0.0, 32.0),
            "gravity" => physics.gravity = value.clamp(-1.0, 1.0),
            "step_height" => physics.step_height = value.clamp(0.0, 10.0),
            "water_movement_efficiency" => physics.water_efficiency = value.clamp(0.0, 1.0),
            "movement_efficiency" => physics.ground_efficiency = value.clamp(0.0, 1.0),
            _ => {}
        }
    }
}

/// Modifiers of the first kind add to the base, those of the second add shares of that sum, and the rest multiply.
pub(in super::super) fn value_of(attribute: Attribute) -> f64 {
    let amounts = |operation: i64| {
        let modifiers =
            attribute.modifiers().filter(move |it| it.operation() == operation && !SPRINTING.contains(&it.id()));
        modifiers.map(|modifier| modifier.amount())
    };
    let sum = attribute.base() + amounts(0).sum::<f64>();
    sum * (1.0 + amounts(1).sum::<f64>()) * amounts(2).map(|amount| 1.0 + amount).product::<f64>()
}

impl Movement {
    /// The effect's level, or 0.
    pub fn effect(&self, effect: Effect) -> u8 {
        self.condition.as_ref().map_or(0, |condition| condition.levels[effect as usize])
    }

    pub(super) fn is_own(&self, id: i64) -> bool {
        id == i64::from(self.id)
    }

    pub(super) fn is_flying(&self) -> bool {
        self.condition.as_ref().is_some_and(|condition| condition.is_flying)
    }

    fn change_condition(&mut self, link: &Link, change: impl FnOnce(&mut Condition)) {
        let plain = Condition::plain(link);
        let mut condition = self.condition.as_deref().copied().unwrap_or(plain);
        change(&mut condition);
        self.condition = (condition != plain).then(|| Box::new(condition));
    }

    /// A server has made a new player of the bot.
    pub(super) fn joined(&mut self, id: i64) {
        self.id = id as i32;
        self.condition = None;
        self.begin_afresh();
    }

    /// The server tells of the effects again, and takes the bot to be holding no keys.
    pub(super) fn respawned(&mut self, link: &Link) {
        self.change_condition(link, |condition| condition.levels = [0; Effect::COUNT]);
        self.begin_afresh();
    }

    fn begin_afresh(&mut self) {
        self.told = Told::default();
        self.body = Body::standing_at(self.body.at);
        self.has_waited = false;
    }

    pub fn died(&mut self) {
        self.condition = None;
        self.keys = Controls::default();
        self.is_use_pressed = false;
        self.unplace();
    }

    pub fn fed(&mut self, food: i64, link: &Link) {
        self.is_peckish = food <= LEAST_TO_HEAL;
        self.change_condition(link, |condition| condition.is_hungry = food <= HUNGRY);
    }

    pub(super) fn attributes_changed(&mut self, packet: Attributes, link: &Link) {
        self.change_condition(link, |condition| {
            for attribute in packet.attributes() {
                let name = attribute.name().and_then(|name| name.rsplit([':', '.']).next()).unwrap_or_default();
                let value = value_of(attribute);
                if !value.is_nan() {
                    condition.set_attribute(name, value);
                }
            }
        });
    }

    /// An amplifier of `None` ends the effect.
    pub(super) fn effect_changed(&mut self, id: i64, amplifier: Option<i64>, tables: &Tables, link: &Link) {
        let Some(effect) = tables.name("effects", id).and_then(|(name, _)| Effect::named(name)) else { return };
        // Servers forbid jumping with a negative amplifier, which must not become a boost.
        let level = amplifier.map_or(0, |amplifier| (amplifier + 1).clamp(0, 255) as u8);
        self.change_condition(link, |condition| condition.levels[effect as usize] = level);
    }

    /// A player whom the server has set flying, such as a spectator, hovers.
    pub(super) fn abilities_changed(&mut self, packet: Abilities, link: &Link) {
        self.change_condition(link, |condition| condition.is_flying = packet.flags() & FLYING != 0);
    }

    /// Bots do not fly, so one that is to move comes down first.
    pub(super) fn stop_flying(&mut self, link: &mut Link) -> Outcome {
        if !self.is_flying() {
            return Ok(());
        }
        self.change_condition(link, |condition| condition.is_flying = false);
        link.send(OwnAbilities { flags: 0, flying_speed: 0.05, walking_speed: 0.1 })
    }
}
