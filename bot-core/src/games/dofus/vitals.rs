//! The character's own figures, for bots that track them.

use bot_packets::bind::List;

use super::packets::login::Character;
use super::packets::world::{Characteristic, KamasChanged, LevelGained, LifeChanged, Stats, Weighed};
use crate::Link;
use crate::games::fields::kept;

// 2.68's numbers for the characteristics that make up life.
const HIT_POINTS: i64 = 0;
const VITALITY: i64 = 11;
/// Zero or negative.
const HIT_POINT_LOSS: i64 = 97;

pub(super) fn selected(character: Character, link: &mut Link) {
    let Some(world) = link.world_mut() else { return };
    world.status.id = Some(character.id());
    world.status.name = Some(character.name().into());
    world.status.level = Some(character.level());
}

pub(super) fn listed(stats: Stats, link: &mut Link) {
    let Some(world) = link.world_mut() else { return };
    world.status.gold = Some(stats.kamas());
    world.status.experience = Some(stats.experience());
    world.status.raw = kept(stats);
    if let (Some(life), Some(max_life)) = (stats.life(), stats.max_life()) {
        set_life(life, max_life, link);
    } else if let Some((life, max_life)) = stats.characteristics().and_then(|list| life_among(&list)) {
        set_life(life, max_life, link);
    }
}

/// The life and its maximum. The list leaves out a characteristic that is zero.
pub(super) fn life_among(list: &List<'_, Characteristic<'static>>) -> Option<(f64, f64)> {
    let max_life = total(list, HIT_POINTS)? + total(list, VITALITY).unwrap_or(0.0);
    Some((max_life + total(list, HIT_POINT_LOSS).unwrap_or(0.0), max_life))
}

pub(super) fn total(list: &List<'_, Characteristic<'static>>, id: i64) -> Option<f64> {
    let it = list.clone().find(|characteristic| characteristic.id() == id)?;
    let parts = [it.total(), it.base(), it.additional(), it.equipment(), it.alignment(), it.context()];
    Some(parts.into_iter().flatten().sum())
}

pub(super) fn life_changed(packet: LifeChanged, link: &mut Link) {
    set_life(packet.life(), packet.max_life(), link);
}

fn set_life(life: f64, max_life: f64, link: &mut Link) {
    let Some(world) = link.world_mut() else { return };
    world.status.max_health = Some(max_life);
    let before = world.status.health.replace(life);
    if let (Some(own), Some(before)) = (world.status.id, before)
        && life < before
    {
        link.damaged(own, Some(before - life), None);
    }
}

pub(super) fn level_gained(packet: LevelGained, link: &mut Link) {
    if let Some(world) = link.world_mut() {
        world.status.level = Some(packet.level());
    }
}

pub(super) fn kamas_changed(packet: KamasChanged, link: &mut Link) {
    if let Some(world) = link.world_mut() {
        world.status.gold = Some(packet.kamas());
    }
}

pub(super) fn weighed(packet: Weighed, link: &mut Link) {
    if let Some(world) = link.world_mut() {
        world.status.weight = (packet.most() > 0.0).then(|| (packet.load() / packet.most()).clamp(0.0, 1.0));
    }
}
