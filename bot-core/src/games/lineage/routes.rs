//! Which part of the session gets which packet.

use bot_packets::Schema;

use super::packets::*;
use super::session::LineageSession;
use super::{chat, entities, inventory, messages, vitals, windows};
use crate::Need::{Always, Chat, World};
use crate::{ChatKind, Handlers, Routes};

type Table<'s> = Handlers<'s, LineageSession>;

pub(super) fn routes(schema: &Schema) -> Routes {
    let table = Handlers::new(schema);
    let table = world(table);
    let table = login(table);
    let table = hearing(table);
    let table = playing(table);
    table.after_each(|session, _, link| session.advance(link)).finish()
}

fn world(table: Table) -> Table {
    table
        .note::<OwnStatus>(World, |session, packet, link| session.vitals.status(packet, link))
        .note::<Health>(World, |session, packet, link| session.vitals.health(packet, link))
        .note::<Mana>(World, |_, packet, link| vitals::mana(packet, link))
        .note::<Experience>(World, |_, packet, link| vitals::experience(packet, link))
        .note::<Notice>(World, |_, packet, link| vitals::noticed(packet, link))
        .note::<Blow>(World, |session, packet, link| session.vitals.blow(packet, link))
        .note::<AreaSpell>(World, |session, packet, link| session.vitals.area_spell(packet, link))
        .note::<MapChange>(World, |_, _, link| entities::forget_all(link))
        .note::<Object>(World, |session, object, link| {
            if !session.is_own(object.object_id()) {
                entities::appeared(object, session.movement.map, session.names(), link);
            }
        })
        .note::<ObjectRemoved>(World, |_, packet, link| link.vanish(packet.object_id()))
        .note::<ObjectMoved>(World, |session, packet, link| entities::moved(packet, session.movement.map, link))
        .note::<ObjectRenamed>(World, |session, packet, link| entities::renamed(packet, session.names(), link))
        .note::<HealthMeter>(World, |_, packet, link| entities::metered(packet, link))
        .note::<Animation>(World, |_, packet, link| entities::animated(packet, link))
        .note::<Resurrection>(World, |_, packet, link| entities::resurrected(packet, link))
        .note::<Inventory>(World, |session, packet, link| inventory::listed(packet, session.names(), link))
        .note::<ItemAdded>(World, |session, packet, link| inventory::added(packet, session.names(), link))
        .note::<ItemChanged>(World, |session, packet, link| inventory::changed(packet, session.names(), link))
        .note::<ItemRemoved>(World, |_, packet, link| inventory::removed(packet, link))
        .note::<Dialogue>(World, |session, packet, link| windows::dialogue(packet, session.names(), link))
        .note::<Wares>(World, |session, packet, link| windows::wares(packet, session.names(), link))
        .note::<Bids>(World, |_, packet, link| windows::bids(packet, link))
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
        .note::<Shout>(Chat, |session, line, link| chat::announced(line.text(), session.names(), link))
        .note::<ServerMessage>(Chat, |session, message, link| {
            if message.message_id() == messages::MUTED {
                link.line_refused();
            }
            chat::announced(&messages::describe(message), session.names(), link);
        })
        .note::<Said>(Always, |_, _, link| link.count_line())
}

fn playing(table: Table) -> Table {
    table
        .note::<OwnStatus>(Always, LineageSession::identified)
        .on::<Object>(Always, LineageSession::shown)
        .note::<Animation>(Always, LineageSession::animated)
        .note::<Resurrection>(Always, LineageSession::resurrected)
        .note::<Haste>(Always, LineageSession::hasted)
        .on::<TeleportOffer>(Always, LineageSession::teleport_offered)
        .note::<MapChange>(Always, |session, packet, _| session.movement.enter_map(packet.map_id()))
        .note::<Paralysis>(Always, |session, packet, _| session.movement.set_paralysis(packet.kind()))
        .note::<ServerMessage>(Always, LineageSession::told)
        .on::<Disconnect>(Always, |session, _, _| Err(session.dropped()))
        .note::<Stepped>(Always, |session, step, link| session.movement.script_stepped(step, &session.settings, link))
        .note::<Turned>(Always, |session, turn, _| session.movement.heading = turn.heading() as u8)
        .note::<ChangedCharacter>(Always, |session, _, _| session.left_world())
}
