//! Which part of the session gets which packet.

use bot_packets::Schema;
use bot_packets::bind::PacketView;

use super::login::Login;
use super::packets::login::*;
use super::packets::party::*;
use super::packets::playing::*;
use super::packets::using::*;
use super::packets::world::*;
use super::session::DofusSession;
use super::{chat, elements, entities, fight, inventory, refusals, vitals};
use crate::Need::{Always, Chat, Terrain, World};
use crate::{Handlers, Link, Outcome, Routes};

type Table<'s> = Handlers<'s, DofusSession>;

pub(super) fn routes(schema: &Schema) -> Routes {
    let table = Handlers::new(schema);
    // Only the handlers above the hook can change when the session must next wake.
    let table = regeneration(movement(table)).after_each(|session, _, link| {
        session.arm(link);
        Ok(())
    });
    let table = world(table);
    let table = using(table);
    let table = party(table);
    let table = playing(table);
    let table = fight::routes(table);
    let table = login(table);
    // The walks of others are most of what a bot hears, so this handler sets the timer itself, for the bot's own.
    table.on::<Moved>(Always, DofusSession::moved).finish()
}

fn movement(table: Table) -> Table {
    table
        .note::<ContextCreated>(Always, DofusSession::context_created)
        .note::<MapChanged>(World, |_, _, link| link.vanish_all())
        .on::<MapChanged>(Always, DofusSession::map_changed)
        .note::<MapContents>(World, |session, contents, link| entities::map_shown(contents, session, link))
        .on::<MapContents>(Always, DofusSession::map_shown)
        .on::<MoveDenied>(Always, |session, denial, link| session.movement.denied(denial, link))
        .note::<Teleported>(World, |session, packet, link| entities::teleported(packet, session.movement.map(), link))
        .on::<Teleported>(Always, DofusSession::teleported)
        .note::<ObstaclesChanged>(Terrain, |session, packet, _| session.movement.note_obstacles(packet.obstacles()))
        .note::<ActorShown>(Terrain, |session, packet, _| session.movement.groups.shown([packet.actor()]))
        .note::<ActorsShown>(Terrain, |session, packet, _| session.movement.groups.shown(packet.actors()))
        .note::<ActorRemoved>(Terrain, |session, packet, _| session.movement.groups.removed([packet.id()]))
        .note::<ActorsRemoved>(Terrain, |session, packet, _| session.movement.groups.removed(packet.ids()))
        .note::<ScriptAsked>(Always, |session, _, link| session.movement.script_asked(link))
        .note::<ScriptConfirmed>(Always, |session, _, link| session.movement.script_confirmed(link))
        .note::<ScriptCancelled>(Always, |session, packet, link| session.movement.script_cancelled(packet, link))
}

fn regeneration(table: Table) -> Table {
    table
        .note::<RegenerationBegan>(World, |session, packet, link| session.regeneration.begin(packet.rate(), link))
        .note::<RegenerationEnded>(World, |session, _, _| session.regeneration.end())
        .note::<StatsListed>(World, |session, _, link| session.regeneration.count_from_now(link))
        .note::<LifeChanged>(World, |session, _, link| session.regeneration.count_from_now(link))
}

fn using(table: Table) -> Table {
    table
        .note::<MapContents>(Terrain, |session, map, link| {
            elements::changed(map.elements(), map.states(), session, link)
        })
        .note::<ElementChanged>(World, |session, it, link| elements::changed([it.element()], [], session, link))
        .note::<ElementsChanged>(World, |session, it, link| elements::changed(it.elements(), [], session, link))
        .note::<StateChanged>(World, |session, it, link| elements::changed([], [it.state()], session, link))
        .note::<StatesChanged>(World, |session, it, link| elements::changed([], it.states(), session, link))
        .note::<ZaapsKnown>(Terrain, |session, list, _| session.elements.note_zaaps(list.maps()))
        .note::<TeleporterOpened>(Always, |session, list, link| session.dialogue.teleporter_opened(list, link))
        .note::<BankOpened>(Always, |session, it, link| session.dialogue.bank_opened(it, &session.settings.data, link))
        .note::<Stored>(World, |session, it, link| session.dialogue.stored([it.item()], session.data(), link))
        .note::<SeveralStored>(World, |session, it, link| session.dialogue.stored(it.items(), session.data(), link))
        .note::<Unstored>(World, |session, packet, link| session.dialogue.unstored([packet.id()], link))
        .note::<SeveralUnstored>(World, |session, packet, link| session.dialogue.unstored(packet.ids(), link))
}

fn party(table: Table) -> Table {
    table
        .note::<Invited>(World, |session, packet, link| session.company.invited(packet, link))
        .note::<Uninvited>(World, |session, packet, _| session.company.uninvited(packet.party()))
        .note::<PartyJoined>(World, |session, packet, link| session.company.joined(packet, link))
        .note::<GuestAdded>(World, |session, packet, _| session.company.note_guest(packet.guest()))
        .note::<MemberChanged>(World, |session, packet, link| session.company.member_changed(packet, link))
        .note::<MemberLifeChanged>(World, |session, packet, _| session.company.life_changed(packet))
        .note::<MemberLeft>(World, |session, packet, _| session.company.member_left(packet))
        .note::<PartyEnded>(World, |session, packet, _| session.company.ended(packet.party()))
}

fn world(table: Table) -> Table {
    table
        .note::<Moved>(World, |session, packet, link| entities::moved(packet, session.movement.map(), link))
        .note::<ActorShown>(World, |session, packet, link| entities::shown([packet.actor()], session, link))
        .note::<ActorsShown>(World, |session, packet, link| entities::shown(packet.actors(), session, link))
        .note::<ActorRemoved>(World, |_, packet, link| link.vanish(packet.id()))
        .note::<ActorsRemoved>(World, |_, packet, link| entities::removed(packet.ids(), link))
        .note::<ContextDestroyed>(World, |_, _, link| link.vanish_all())
        .note::<Dropped>(World, |session, packet, link| entities::dropped(packet.kind(), packet.cell(), session, link))
        .note::<SeveralDropped>(World, |session, packet, link| entities::several_dropped(packet, session, link))
        .note::<Taken>(World, |_, packet, link| entities::taken([packet.cell()], link))
        .note::<SeveralTaken>(World, |_, packet, link| entities::taken(packet.cells(), link))
        .note::<CharacterSelected>(World, |_, packet, link| vitals::selected(packet.character(), link))
        .note::<StatsListed>(World, |_, packet, link| vitals::listed(packet.stats(), link))
        .note::<LifeChanged>(World, |_, packet, link| vitals::life_changed(packet, link))
        .note::<LevelGained>(World, |_, packet, link| vitals::level_gained(packet, link))
        .note::<Weighed>(World, |_, packet, link| vitals::weighed(packet, link))
        .note::<ItemMoved>(World, |_, packet, link| inventory::moved(packet, link))
        .note::<KamasChanged>(World, |_, packet, link| vitals::kamas_changed(packet, link))
        .note::<Inventory>(World, |session, packet, link| inventory::listed(packet.bag(), session.data(), link))
        .note::<InventoryWithPresets>(World, |session, it, link| inventory::listed(it.bag(), session.data(), link))
        .note::<ItemGiven>(World, |session, packet, link| inventory::given([packet.item()], session.data(), link))
        .note::<ItemsGiven>(World, |session, packet, link| inventory::given(packet.items(), session.data(), link))
        .note::<CountChanged>(World, |_, packet, link| inventory::recounted([packet.stack()], link))
        .note::<CountsChanged>(World, |_, packet, link| inventory::recounted(packet.stacks(), link))
        .note::<ItemDeleted>(World, |_, packet, link| inventory::deleted([packet.id()], link))
        .note::<ItemsDeleted>(World, |_, packet, link| inventory::deleted(packet.ids(), link))
        .note::<DialogueBegan>(World, |session, packet, _| session.dialogue.began(packet))
        .note::<Question>(World, |session, packet, link| session.dialogue.asked(packet, &session.settings.data, link))
        .note::<ShopOpened>(World, |session, shop, link| session.dialogue.offered(shop, &session.settings.data, link))
        .note::<DialogueEnded>(Always, |session, _, link| session.dialogue.forget(link))
}

fn playing(table: Table) -> Table {
    table
        .note::<CharacterSelected>(Always, DofusSession::character_selected)
        .note::<LifeStatus>(Always, DofusSession::life_status)
        .on::<SequenceWanted>(Always, |session, _, link| session.send_sequence(link))
        .on::<LatencyWanted>(Always, |session, _, link| session.send_latency(link))
        .note::<Pong>(Always, |session, _, _| session.pong())
        .on::<SystemNotice>(Always, |_, notice, _| refusals::kick(notice))
        .note::<Spoken>(Chat, |_, line, link| chat::spoken(line, link))
        .note::<Notice>(Chat, |session, notice, link| chat::announced(notice, session.data(), link))
}

fn login(table: Table) -> Table {
    let table = table.on::<Hello>(Always, DofusSession::greeted).on::<IdentityRefused>(Always, DofusSession::refused);
    let steps = LoginSteps(table)
        .on::<Queued>(|login, packet, _| login.queued(packet))
        .on::<AlreadyConnected>(|_, _, _| Err(refusals::already_connected()))
        .on::<NicknameWanted>(|login, _, link| login.propose_nickname(link))
        .on::<NicknameRefused>(Login::nickname_refused)
        .on::<Identified>(|login, _, link| login.identified(link))
        .on::<ServerList>(Login::servers_listed)
        .on::<ServerChanged>(Login::server_changed)
        .on::<ServerRefused>(|login, refusal, _| login.server_refused(refusal))
        .on::<Ticket>(Login::hop)
        .on::<GameHello>(|login, _, link| login.show_ticket(link))
        .on::<TicketRefused>(|_, _, _| Err(refusals::ticket()))
        .on::<TicketAccepted>(|login, _, link| login.admitted(link))
        .on::<ListingFailed>(|_, _, _| Err(refusals::listing()))
        .on::<CharacterList>(Login::characters_listed)
        .on::<CreationResult>(Login::creation_result)
        .on::<CharacterImposed>(|_, _, link| link.send(AcceptCharacter {}))
        .on::<CharacterRefused>(|login, _, _| login.character_refused())
        .on::<CharacterSelected>(|login, _, link| login.character_selected(link));
    steps.0
}

/// Adds handlers that run only while the bot is logging in, and the behaviour has left that to the session.
struct LoginSteps<'s>(Table<'s>);

impl LoginSteps<'_> {
    fn on<V: PacketView + 'static>(
        self,
        step: impl for<'a> Fn(&mut Login, V::At<'a>, &mut Link) -> Outcome + 'static,
    ) -> Self {
        LoginSteps(self.0.on::<V>(Always, move |session, packet, link| {
            let Some(login) = session.login.as_deref_mut() else { return Ok(()) };
            login.heard_answer();
            if link.is_managed() { step(login, packet, link) } else { Ok(()) }
        }))
    }
}
