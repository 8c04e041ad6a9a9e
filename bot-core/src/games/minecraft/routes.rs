//! Which part of the session gets which packet.

use bot_packets::Schema;

use super::packets::chat::*;
use super::packets::entities::*;
use super::packets::items::*;
use super::packets::login::*;
use super::packets::movement::{Abilities, Attributes};
use super::packets::play::*;
use super::session::{MinecraftSession, skip_credits};
use super::world::{Units, entities};
use super::{Common, chat, dialog, hearing, login, refusals, screen, terrain};
use crate::Need::{Always, World};
use crate::{Handlers, Link, Outcome, Routes};

type Table<'s> = Handlers<'s, MinecraftSession>;

/// The most that a client may ask for, so that a load test gets all the chunks a player would.
const CHUNKS_PER_TICK: f32 = 64.0;

pub(super) fn routes(schema: &Schema, common: &Common) -> Routes {
    // The world comes first, so that it is up to date when the session raises an event.
    let mut table = own_status(Handlers::new(schema));
    table = others(table, Units::of(common.release));
    table = windows(table);
    table = logging_in(table);
    table = requests(table);
    table = playing(table);
    table = super::movement::routes(table, common);
    table = chat::routes(table).note::<ScriptSpoke>(Always, |_, _, link| link.count_line());
    table = screen::routes(table, common);
    table = dialog::routes(table);
    table = hearing::routes(table);
    if common.settings.terrain {
        table = terrain::routes::add(table, common.release);
    }
    table.finish()
}

fn own_status(table: Table) -> Table {
    table
        .on::<JoinGame>(World, |session, packet, link| session.track(link, |it, link| it.joined(packet, link)))
        .on::<Respawned>(World, |session, packet, link| session.track(link, |it, link| it.respawned(packet, link)))
        .on::<Health>(World, |session, packet, link| session.track(link, |it, link| it.health(packet, link)))
        .on::<Abilities>(World, |session, packet, link| session.track(link, |it, _| it.hands.abilities_changed(packet)))
        .on::<Attributes>(World, |session, packet, link| {
            if !super::world::is_own(packet.id(), link) {
                return Ok(());
            }
            session.track(link, |it, _| it.hands.attributes_changed(packet))
        })
        .note::<Experience>(World, |_, packet, link| super::world::experience(packet, link))
}

fn others(table: Table, units: Units) -> Table {
    table
        .note::<EntityMoved>(World, move |_, packet, link| entities::moved(packet, units, link))
        .note::<EntitySynced>(World, move |_, packet, link| entities::placed(packet.placement(), None, units, link))
        .note::<EntityTeleported>(World, move |_, packet, link| {
            entities::placed(packet.placement(), packet.relative(), units, link);
        })
        .on::<EntitySpawned>(World, |session, packet, link| {
            session.track(link, |it, link| it.entities.spawned(packet, &it.tables, link))
        })
        .on::<MobSpawned>(World, |session, packet, link| {
            session.track(link, |it, link| it.entities.mob_spawned(packet, &it.tables, link))
        })
        .on::<PlayerSpawned>(World, |session, packet, link| {
            session.track(link, |it, link| it.entities.player_spawned(packet, &it.tables, link))
        })
        .on::<EntityDescribed>(World, |session, packet, link| {
            session.track(link, |it, link| it.entities.described(packet, &it.tables, link))
        })
        .note::<EntitiesRemoved>(World, |_, packet, link| entities::removed(packet, link))
        .note::<EntityRemoved>(World, |_, packet, link| link.vanish(packet.id()))
        .note::<EntityStatus>(World, |_, packet, link| entities::status(packet, link))
        .note::<Animation>(World, |_, packet, link| entities::animated(packet, link))
        .on::<Damage>(World, |session, packet, link| session.track(link, |it, link| it.entities.damaged(packet, link)))
        .on::<PlayerList>(World, |session, packet, link| {
            session.track(link, |it, link| it.entities.listed(packet, link))
        })
        .on::<PlayersUnlisted>(World, |session, packet, link| session.track(link, |it, _| it.entities.unlisted(packet)))
}

fn windows(table: Table) -> Table {
    table
        .salvage::<WindowItems>(World)
        .salvage::<WindowSlot>(World)
        .salvage::<InventorySlot>(World)
        .salvage::<TradeList>(World)
        .on::<WindowOpened>(World, |session, packet, link| {
            session.track(link, |it, link| it.inventory.opened(packet, &it.tables, link))
        })
        .on::<HorseWindowOpened>(World, |session, packet, link| {
            session.track(link, |it, link| it.inventory.horse_opened(packet.window(), link))
        })
        .on::<WindowClosed>(World, |session, packet, link| {
            session.track(link, |it, link| it.inventory.closed_by_server(packet, link))
        })
        .on::<WindowItems>(World, |session, packet, link| {
            session.track(link, |it, link| it.inventory.filled(packet, &it.tables, link))
        })
        .on::<WindowSlot>(World, |session, packet, link| {
            session.track(link, |it, link| it.inventory.slot_changed(packet, &it.tables, link))
        })
        .on::<InventorySlot>(World, |session, packet, link| {
            session.track(link, |it, link| it.inventory.own_slot_changed(packet, &it.tables, link))
        })
        .on::<TradeList>(World, |session, packet, link| {
            session.track(link, |it, link| it.inventory.offered(packet, &it.tables, link))
        })
        .on::<HeldSlot>(World, |session, packet, link| session.track(link, |it, _| it.inventory.held_changed(packet)))
        .on::<CursorItem>(World, |session, packet, link| {
            session.track(link, |it, _| it.inventory.cursor_changed(packet, &it.tables))
        })
        .on::<Statistics>(World, |session, _, link| session.track(link, |it, _| it.inventory.round_trips.answered()))
        .on::<Transaction>(World, |session, packet, link| session.track(link, |it, _| it.inventory.transaction(packet)))
        .on::<Transaction>(Always, |_, packet, link| super::world::answer_transaction(packet, link))
        .on::<ScriptHeld>(World, |session, packet, link| {
            session.track(link, |it, _| it.inventory.select(packet.slot()))
        })
        .on::<ScriptLeftWindow>(World, |session, _, link| session.track(link, |it, link| it.inventory.closed(link)))
}

/// Does a step of the login, unless that is the script's to take.
fn login_step(
    session: &mut MinecraftSession,
    link: &mut Link,
    step: impl FnOnce(&mut MinecraftSession, &mut Link) -> Outcome,
) -> Outcome {
    if session.leads_login(link) { step(session, link) } else { Ok(()) }
}

fn logging_in(table: Table) -> Table {
    table
        .on::<Kick>(Always, |session, packet, _| Err(refusals::kicked(packet, session)))
        .note::<EncryptionRequest>(Always, |session, packet, _| {
            session.was_asked_for_account = packet.should_authenticate() != Some(false);
        })
        .on::<EncryptionRequest>(Always, |session, packet, link| {
            login_step(session, link, |session, link| session.login.encrypt(packet, &session.common, link))
        })
        .on::<PluginRequest>(Always, |session, packet, link| {
            login_step(session, link, |_, link| link.send(PluginResponse { id: packet.id() }))
        })
        .on::<LoginSuccess>(Always, |session, packet, link| {
            login_step(session, link, |session, link| session.login.succeeded(packet, &session.common, link))
        })
        .on::<KnownPacksRequest>(Always, |session, _, link| {
            login_step(session, link, |_, link| link.send(NoKnownPacks {}))
        })
        .on::<CodeOfConduct>(Always, |session, _, link| {
            login_step(session, link, |_, link| link.send(AcceptCodeOfConduct {}))
        })
        .on::<ConfigurationFinished>(Always, |session, _, link| {
            login_step(session, link, |_, link| login::finish_configuration(link))
        })
}

/// Answers a request that may come during play too, where it is the session's whoever did the login.
fn request(
    session: &mut MinecraftSession,
    link: &mut Link,
    answer: impl FnOnce(&mut MinecraftSession, &mut Link) -> Outcome,
) -> Outcome {
    if login::server_state(link) == "play" { answer(session, link) } else { login_step(session, link, answer) }
}

fn requests(table: Table) -> Table {
    table
        .on::<ResourcePack>(Always, |session, packet, link| {
            request(session, link, |_, link| login::accept_resource_pack(packet, link))
        })
        .on::<StoreCookie>(Always, |session, packet, link| {
            request(session, link, |session, _| session.login.store_cookie(packet))
        })
        .on::<CookieRequest>(Always, |session, packet, link| {
            request(session, link, |session, link| session.login.give_cookie(packet, link))
        })
        .on::<Transfer>(Always, |session, packet, link| {
            request(session, link, |session, link| session.transferred(packet, link))
        })
}

fn playing(table: Table) -> Table {
    table
        .on::<KeepAliveRequest>(Always, |session, packet, link| {
            session.pulse.beat(link.now());
            link.send(KeepAliveResponse { id: packet.id() })
        })
        .note::<TimeUpdate>(Always, |session, packet, link| {
            session.pulse.beat(link.now());
            session.tick_rate.measure(packet.world_age(), link);
        })
        .on::<GameStateChange>(Always, |_, packet, link| skip_credits(packet, link))
        .on::<Ping>(Always, |_, packet, link| link.send(Pong { id: packet.id() }))
        .note::<PingResponse>(Always, |session, packet, _| session.ping_answered(packet))
        .on::<ChunkBatchFinished>(Always, |_, _, link| {
            link.send(ChunkBatchReceived { chunks_per_tick: CHUNKS_PER_TICK })
        })
        .on::<JoinGame>(Always, MinecraftSession::joined)
        .note::<Respawned>(Always, MinecraftSession::respawned)
        .on::<Health>(Always, MinecraftSession::health_changed)
        .on::<StartConfiguration>(Always, |session, _, link| session.reconfigure(link))
}
