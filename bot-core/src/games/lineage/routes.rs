//! Which part of the session gets which packet.

use bot_packets::Schema;

use super::entry::Entry;
use super::items::Appraiser;
use super::packets::*;
use super::session::LineageSession;
use super::{chat, effects, entities, inventory, messages, vitals, windows};
use crate::Need::{Always, Chat, World};
use crate::{ChatKind, Handlers, Link, Routes};

type Table<'s> = Handlers<'s, LineageSession>;

pub(super) fn routes(schema: &Schema) -> Routes {
    let table = Handlers::new(schema);
    let table = world(table);
    let table = belongings(table);
    let table = character(table);
    let table = login(table);
    let table = hearing(table);
    let table = playing(table);
    let table = pace_effects(table);
    table.after_each(|session, _, link| session.advance(link)).finish()
}

fn world(table: Table) -> Table {
    table
        .note::<OwnStatus>(World, |session, packet, link| {
            appraise_for(packet.level(), session, link);
            session.vitals.status(packet, link);
        })
        .note::<Health>(World, |session, packet, link| session.vitals.health(packet, link))
        .note::<Mana>(World, |_, packet, link| vitals::mana(packet, link))
        .note::<Experience>(World, |session, packet, link| {
            appraise_for(packet.level(), session, link);
            vitals::experience(packet, link);
        })
        .note::<Figures>(World, |_, packet, link| vitals::figures(packet, link))
        .note::<Notice>(World, |_, packet, link| vitals::noticed(packet, link))
        .note::<Blow>(World, |session, packet, link| session.vitals.blow(packet, link))
        .note::<Blow>(World, |_, blow, link| entities::turned(blow.attacker_id(), blow.heading(), link))
        .note::<AreaSpell>(World, |session, packet, link| session.vitals.area_spell(packet, link))
        .note::<MapChange>(World, |_, _, link| entities::forget_all(link))
        .note::<Object>(World, |session, object, link| {
            if !session.is_own(object.object_id()) {
                let health = session.character().company.health_of(object.object_id());
                entities::appeared(object, session.movement.map, health, session.appraiser(link), link);
            }
        })
        .note::<ObjectRemoved>(World, |_, packet, link| link.vanish(packet.object_id()))
        .note::<ObjectMoved>(World, |session, packet, link| entities::moved(packet, session.movement.map, link))
        .note::<ObjectTurned>(World, |_, packet, link| entities::turned(packet.object_id(), packet.heading(), link))
        .note::<ObjectRenamed>(World, |session, packet, link| entities::renamed(packet, session.names(), link))
        .note::<HealthMeter>(World, |session, packet, link| {
            entities::metered(packet, &mut session.character().company, link)
        })
        .note::<Animation>(World, |_, packet, link| entities::animated(packet, link))
        .note::<Resurrection>(World, |_, packet, link| entities::resurrected(packet, link))
}

/// A new level changes what the character can wear.
fn appraise_for(level: i64, session: &LineageSession, link: &mut Link) {
    let before = session.appraiser(link);
    if before.level != level {
        inventory::appraise_again(Appraiser { level, ..before }, link);
    }
}

fn belongings(table: Table) -> Table {
    table
        .note::<Inventory>(World, |session, packet, link| {
            inventory::listed(packet, session.appraiser(link), link);
            if let Some(entry) = session.entry() {
                entry.listed_at.get_or_insert(link.now());
            }
        })
        .note::<ItemAdded>(World, |session, packet, link| inventory::added(packet, session.appraiser(link), link))
        .note::<ItemChanged>(World, |session, packet, link| inventory::changed(packet, session.appraiser(link), link))
        .note::<ItemRemoved>(World, |_, packet, link| inventory::removed(packet, link))
        .note::<Dialogue>(World, |session, packet, link| windows::dialogue(packet, session.names(), link))
        .note::<Wares>(World, |session, packet, link| windows::wares(packet, session.appraiser(link), link))
        .note::<Bids>(World, |_, packet, link| windows::bids(packet, link))
        .note::<Stored>(World, |session, packet, link| windows::stored(packet, session.appraiser(link), link))
}

fn character(table: Table) -> Table {
    table
        .note::<EntryBegan>(World, |session, _, _| session.character().entry = Some(Entry::default()))
        .note::<SkillsGained>(World, |session, packet, _| session.character().skills.change(packet.skills(), true))
        .note::<SkillsLost>(World, |session, packet, _| session.character().skills.change(packet.skills(), false))
        .note::<Question>(World, |session, packet, link| session.character().company.asked(packet, link))
        .note::<Notice>(World, |session, packet, link| session.character().company.noticed(packet, link))
        .note::<ServerMessage>(World, |session, packet, link| session.character().company.told(packet, link))
        .note::<Poison>(World, |session, packet, link| {
            if session.is_own(packet.object_id()) {
                effects::set("poison", packet.poisoned() != 0, link);
            }
        })
        .note::<Invisibility>(World, |session, packet, link| {
            if session.is_own(packet.object_id()) {
                effects::set("invisibility", packet.invisible() != 0, link);
            }
        })
        .note::<Blindness>(World, |_, packet, link| effects::set("blindness", packet.kind() != 0, link))
        .note::<Shield>(World, |_, packet, link| effects::set("shield", packet.seconds() != 0, link))
        .note::<Strength>(World, |_, packet, link| effects::set("strength", packet.seconds() != 0, link))
        .note::<Dexterity>(World, |_, packet, link| effects::set("dexterity", packet.seconds() != 0, link))
}

/// These come after the handlers that change the bot's movement.
fn pace_effects(table: Table) -> Table {
    table
        .note::<Haste>(World, |session, _, link| effects::of_movement(&session.movement, link))
        .note::<Bravery>(World, |session, _, link| effects::of_movement(&session.movement, link))
        .note::<Polymorphed>(World, |session, _, link| effects::of_movement(&session.movement, link))
        .note::<Paralysis>(World, |session, _, link| effects::of_movement(&session.movement, link))
        .note::<Object>(World, |session, object, link| {
            if session.is_own(object.object_id()) {
                effects::of_movement(&session.movement, link);
            }
        })
}

fn login(table: Table) -> Table {
    table
        .on::<Key>(Always, |session, _, link| session.login.keyed(&session.settings, link))
        .note::<ServerVersion>(Always, |session, packet, _| session.movement.set_language(packet.language()))
        .on::<ServerVersion>(Always, |session, _, link| session.login.versioned(&session.settings, link))
        .on::<LoginResult>(Always, |session, packet, link| session.login.result(packet, &session.settings, link))
        .on::<News>(Always, |session, packet, link| session.login.news(packet, &session.settings, link))
        .on::<CharacterCount>(Always, |session, packet, link| session.login.counted(packet, &session.settings, link))
        .on::<ListedCharacter>(Always, |session, packet, link| session.login.listed(packet, &session.settings, link))
        .on::<CreationResult>(Always, |session, packet, link| session.login.creation_result(packet, link))
        .on::<CreatedCharacter>(Always, |session, packet, link| session.login.created(packet, &session.settings, link))
}

fn hearing(table: Table) -> Table {
    table
        .note::<Speech>(Chat, |_, line, link| chat::heard(line.text(), None, ChatKind::Public, link))
        .note::<GlobalLine>(Chat, |_, line, link| chat::heard(line.text(), None, chat::kind_of(line.channel()), link))
        .note::<Whispered>(Chat, |_, line, link| chat::heard(line.text(), Some(line.sender()), ChatKind::Whisper, link))
        .note::<Shout>(Chat, |session, line, link| chat::announced(line.text(), None, session.names(), link))
        .note::<ServerMessage>(Chat, |session, message, link| {
            if message.message_id() == messages::MUTED {
                link.line_refused();
            }
            chat::announced(&messages::describe(message), Some(message.message_id()), session.names(), link);
        })
        .note::<Said>(Always, |_, _, link| link.count_line())
}

fn playing(table: Table) -> Table {
    table
        .note::<OwnStatus>(Always, LineageSession::identified)
        .on::<Object>(Always, LineageSession::shown)
        .note::<Animation>(Always, LineageSession::animated)
        .note::<Resurrection>(Always, LineageSession::resurrected)
        .note::<Haste>(Always, |session, it, _| session.change_speed(it.object_id(), |own| own.haste = it.speed()))
        .note::<Bravery>(Always, |session, it, _| session.change_speed(it.object_id(), |own| own.bravery = it.kind()))
        .note::<Posed>(Always, |session, it, _| session.change_speed(it.object_id(), |own| own.pose = it.pose()))
        .note::<Polymorphed>(Always, |session, shape, _| {
            session.change_speed(shape.object_id(), |own| {
                own.sprite = shape.gfx();
                own.pose = shape.pose();
            });
        })
        .on::<TeleportOffer>(Always, LineageSession::teleport_offered)
        .note::<MapChange>(Always, |session, packet, _| session.movement.enter_map(packet.map_id()))
        .note::<Paralysis>(Always, |session, packet, _| session.movement.set_paralysis(packet.kind()))
        .note::<ServerMessage>(Always, LineageSession::told)
        .on::<Disconnect>(Always, |session, _, _| Err(session.dropped()))
        .note::<Stepped>(Always, |session, step, link| session.movement.script_stepped(step, &session.settings, link))
        .note::<Turned>(Always, |session, turn, _| session.movement.heading = turn.heading() as u8)
        .note::<ChangedCharacter>(Always, |session, _, _| session.left_world())
}
