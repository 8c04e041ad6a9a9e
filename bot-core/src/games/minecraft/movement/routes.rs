//! Which packets bear on the bot's movement.

use super::Movement;
use crate::Need::{Always, Riding};
use crate::games::minecraft::Common;
use crate::games::minecraft::packets::entities::{
    EntitiesRemoved, EntityMoved, EntityRemoved, EntitySynced, EntityTeleported,
};
use crate::games::minecraft::packets::movement::*;
use crate::games::minecraft::packets::play::{JoinGame, Respawned};
use crate::games::minecraft::session::MinecraftSession;
use crate::games::minecraft::world::Units;
use crate::{Handlers, Link, Need, Outcome};

type Table<'s> = Handlers<'s, MinecraftSession>;

pub(in super::super) fn routes<'s>(table: Table<'s>, common: &Common) -> Table<'s> {
    let table = riding(placing(table), Units::of(common.release));
    // Without blocks there is no physics for these to act on.
    if common.settings.terrain { forces(table) } else { table }
}

fn placing(table: Table) -> Table {
    table
        .note::<JoinGame>(Always, |session, packet, _| session.movement.joined(packet.entity_id()))
        .note::<Respawned>(Always, |session, _, link| session.movement.respawned(link))
        .on::<Teleport>(Always, MinecraftSession::placed)
        // Death and a change of world end a ride without a word, but a teleport follows both.
        .note::<Teleport>(Riding, |session, _, link| link.set_riding(session.movement.is_riding()))
        .note::<ViewCentre>(Need::Terrain, |session, _, _| {
            if let Some(terrain) = &mut session.terrain {
                terrain.expect_chunks();
            }
        })
        .on::<Turned>(Always, |session, packet, link| session.movement.turned(packet, link))
        .note::<ScriptMoved>(Always, |session, packet, link| session.movement.script_moved(packet, link))
        .note::<ScriptLooked>(Always, |session, packet, _| session.movement.script_looked(packet))
        .on::<ScriptReported>(Always, |session, _, link| session.movement.script_reported(link))
        .note::<ScriptEndedTick>(Always, |session, _, _| session.movement.script_ends_ticks = true)
}

fn forces(table: Table) -> Table {
    table
        .note::<Pushed>(Always, |session, packet, link| {
            if session.movement.pushed(packet, session.terrain.as_deref(), link) {
                session.arm(link);
            }
        })
        .note::<Explosion>(Always, |session, packet, link| {
            session.movement.exploded(packet, session.terrain.as_deref(), link);
            session.arm(link);
        })
        .note::<Abilities>(Always, |session, packet, link| {
            session.movement.abilities_changed(packet, link);
            session.check_footing(link);
        })
        .note::<Attributes>(Always, |session, packet, link| {
            if session.movement.is_own(packet.id()) {
                session.movement.attributes_changed(packet, link);
                session.check_footing(link);
            }
        })
        .on::<EffectGiven>(Always, |session, packet, link| {
            effect(session, packet.effect(), Some(packet.amplifier()), link)
        })
        .on::<EffectEnded>(Always, |session, packet, link| effect(session, packet.effect(), None, link))
}

fn effect(session: &mut MinecraftSession, effect: EffectOn, amplifier: Option<i64>, link: &mut Link) -> Outcome {
    if session.movement.is_own(effect.entity()) {
        session.movement.effect_changed(effect.id(), amplifier, &*session.common.tables(link.protocol())?, link);
        session.check_footing(link);
    }
    Ok(())
}

/// For a packet that may begin or end a ride.
fn reseat(session: &mut MinecraftSession, link: &mut Link, change: impl FnOnce(&mut Movement, &mut Link)) {
    change(&mut session.movement, link);
    link.set_riding(session.movement.is_riding());
    session.arm(link);
}

fn riding(table: Table, units: Units) -> Table {
    table
        .note::<Passengers>(Always, |session, packet, link| {
            reseat(session, link, |movement, link| movement.passengers_changed(packet, link));
        })
        .note::<Attached>(Always, |session, packet, link| {
            reseat(session, link, |movement, link| movement.attached(packet, link));
        })
        .note::<EntitiesRemoved>(Riding, |session, packet, link| {
            for id in packet.ids() {
                reseat(session, link, |movement, link| movement.dismount(id, link));
            }
        })
        .note::<EntityRemoved>(Riding, |session, packet, link| {
            reseat(session, link, |movement, link| movement.dismount(packet.id(), link));
        })
        .on::<VehiclePlaced>(Riding, |session, packet, link| session.movement.vehicle_placed(packet, link))
        .note::<EntityMoved>(Riding, move |session, packet, _| session.movement.vehicle_moved(packet, units))
        .note::<EntitySynced>(Riding, move |session, packet, _| {
            session.movement.vehicle_teleported(packet.placement(), None, units);
        })
        .note::<EntityTeleported>(Riding, move |session, packet, _| {
            session.movement.vehicle_teleported(packet.placement(), packet.relative(), units);
        })
}
