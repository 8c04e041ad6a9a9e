//! Which part of the session gets which packet.

use bot_packets::Schema;
use bot_packets::bind::PacketView;

use super::inventory::{BAG, Inventory, STORAGE, TRADE};
use super::movement::{STEP, TURN};
use super::packets::*;
use super::session::Mir2Session;
use super::skills::SLAYING;
use super::tracker::own_id;
use super::vitals::Vitals;
use super::{chat, refusals, tracker};
use crate::Need::{Always, Chat, World};
use crate::world::Status;
use crate::{Handlers, OfferKind, Routes};

type Table<'s> = Handlers<'s, Mir2Session>;

pub(super) fn routes(schema: &Schema) -> Routes {
    // The world comes first, so that it is up to date when an event tells the behaviour of a packet.
    let mut table = Handlers::new(schema);
    table = view(table);
    table = items(table);
    table = vitals(table);
    table = skills(table);
    table = company(table);
    table = quests(table);
    table = login(table);
    table = playing(table);
    table = journeys(table);
    table = table.after_each(|session, _, link| session.after_packet(link));
    // These are the most frequent packets, and make nothing due.
    table
        .note::<ObjectMoved>(World, |session, packet, link| session.tracker().acted(packet, link))
        .note::<ObjectSwung>(World, |session, packet, link| tracker::swung(packet, session.movement.tile(), link))
        .note::<ObjectShot>(World, |_, packet, link| tracker::shot(packet, link))
        .note::<ChatLine>(Chat, |_, line, link| {
            // A mute is told in a notice, whose words depend on the server's language.
            if line.kind() == chat::NOTICE {
                link.line_refused();
            }
            link.emit(chat::heard(line));
        })
        .note::<NearbyLine>(Chat, |_, line, link| link.emit(chat::heard_nearby(line)))
        .finish()
}

fn view(table: Table) -> Table {
    table
        .note::<MapEntered>(World, |session, map, link| session.tracker().enter_map(map.index(), link))
        .note::<Entered>(World, |session, _, _| session.tracker().enter_world())
        .note::<LoggedOut>(World, |session, _, link| session.tracker().leave_map(link))
        .note::<Player>(World, |session, player, link| link.appear(session.tracker().player(player)))
        .note::<Hero>(World, |session, hero, link| link.appear(session.tracker().hero(hero)))
        .note::<Monster>(World, |session, monster, link| {
            let monster = session.tracker().monster(monster);
            link.appear(session.settings.atlas.facts.monster(monster));
        })
        .note::<Npc>(World, |session, npc, link| {
            let npc = session.tracker().npc(npc);
            link.appear(session.settings.atlas.facts.npc(npc));
        })
        .note::<GroundItem>(World, |session, item, link| link.appear(session.tracker().item(item)))
        .note::<GroundGold>(World, |session, gold, link| link.appear(session.tracker().gold(gold)))
        .note::<ObjectGone>(World, |_, packet, link| link.vanish(packet.id()))
        .note::<ObjectRenamed>(World, |_, packet, link| tracker::renamed(packet, link))
        .note::<ObjectHealth>(World, |_, packet, link| tracker::metered(packet, link))
        .note::<ObjectRevived>(World, |_, packet, link| tracker::revived(packet, link))
        .note::<ObjectHarvested>(World, |_, packet, link| tracker::harvested(packet, link))
        .note::<ObjectDied>(World, |session, packet, link| session.tracker().died(packet.object(), link))
        .note::<ObjectStruck>(World, |session, packet, link| session.tracker().object_struck(packet, link))
        .note::<Struck>(World, |session, packet, link| session.tracker().struck(packet, link))
        .note::<Damage>(World, |session, packet, link| session.tracker().damaged(packet, link))
        .note::<NpcPage>(World, |session, page, link| session.tracker().dialogue.read_page(page, link))
        .note::<RepairRate>(World, |session, packet, _| session.tracker().dialogue.repair_rate = packet.rate() as f32)
        .note::<NpcGoods>(World, |session, goods, link| session.tracker().show_goods(goods, link))
}

/// Adds a handler that changes the inventory. The world shows the result.
fn on_items<V: PacketView + 'static>(
    table: Table,
    change: impl for<'a> Fn(&mut Inventory, V::At<'a>) + 'static,
) -> Table {
    table.note::<V>(World, move |session, packet, link| {
        let tracker = session.tracker();
        change(&mut tracker.inventory, packet);
        tracker.show_inventory(link);
    })
}

fn items(mut table: Table) -> Table {
    table = on_items::<ItemDefined>(table, |inventory, packet| inventory.define(packet.info()));
    table = on_items::<Belongings>(table, |inventory, packet| inventory.listed(packet));
    table = on_items::<Storage>(table, |inventory, packet| inventory.fill(STORAGE, packet.items()));
    table = on_items::<BagResized>(table, |inventory, packet| inventory.resize_bag(packet.size()));
    table = on_items::<ItemGained>(table, |inventory, packet| inventory.gained(packet.item()));
    table = on_items::<ItemSplitOff>(table, |inventory, packet| inventory.split_off(packet));
    table = on_items::<ItemDeleted>(table, |inventory, packet| inventory.take(packet.id(), packet.count()));
    table = on_items::<ItemUsed>(table, |inventory, packet| inventory.used(packet));
    table = on_items::<ItemReduced>(table, |inventory, packet| inventory.reduced(packet));
    table = on_items::<ItemConsigned>(table, |inventory, packet| inventory.consigned(packet));
    table = on_items::<ItemPutOn>(table, |inventory, packet| inventory.put_on(packet));
    table = on_items::<ItemTakenOff>(table, |inventory, packet| inventory.taken_off(packet));
    table = on_items::<ItemMoved>(table, |inventory, it| inventory.moved(it.transfer(), it.grid(), it.grid()));
    table = on_items::<ItemStored>(table, |inventory, packet| inventory.moved(packet.transfer(), BAG, STORAGE));
    table = on_items::<ItemTakenBack>(table, |inventory, packet| inventory.moved(packet.transfer(), STORAGE, BAG));
    table = on_items::<ItemOffered>(table, |inventory, packet| inventory.moved(packet.transfer(), BAG, TRADE));
    table = on_items::<ItemWithheld>(table, |inventory, packet| inventory.moved(packet.transfer(), TRADE, BAG));
    table = on_items::<TradeBegun>(table, |inventory, _| inventory.clear_trade());
    table = on_items::<TradeDone>(table, |inventory, _| inventory.clear_trade());
    table = on_items::<ItemWorn>(table, |inventory, packet| inventory.worn_down(packet));
    table = on_items::<ItemRepaired>(table, |inventory, packet| inventory.repaired(packet));
    table = on_items::<ItemRefreshed>(table, |inventory, packet| inventory.refreshed(packet.item()));
    table = on_items::<ItemsCombined>(table, |inventory, packet| inventory.combined(packet));
    on_items::<ItemsMerged>(table, |inventory, packet| inventory.merged(packet))
}

/// Adds a handler that changes the character's numbers. Those that follow from them are then worked out again.
fn on_vitals<V: PacketView + 'static>(
    table: Table,
    change: impl for<'a> Fn(&mut Vitals, V::At<'a>, &mut Status) + 'static,
) -> Table {
    table.note::<V>(World, move |session, packet, link| {
        let Some(world) = link.world_mut() else { return };
        let tracker = session.tracker();
        change(&mut tracker.vitals, packet, &mut world.status);
        tracker.vitals.derive(&tracker.inventory, &mut world.status);
    })
}

fn vitals(mut table: Table) -> Table {
    table = on_vitals::<OwnCharacter>(table, |vitals, packet, status| vitals.entered(packet, status));
    table = on_vitals::<Level>(table, |vitals, packet, status| vitals.levelled(packet, status));
    // What can be worn depends on the class and the level.
    table = table.note::<Level>(World, |session, _, link| session.tracker().show_inventory(link));
    table = on_vitals::<Poisoned>(table, |vitals, packet, _| vitals.effects.poisons = packet.poisons());
    table = on_vitals::<BuffAdded>(table, |vitals, packet, status| {
        if status.id == Some(packet.buff().owner()) {
            vitals.effects.add(packet.buff());
        }
    });
    table = on_vitals::<BuffRemoved>(table, |vitals, packet, status| {
        if status.id == Some(packet.owner()) {
            vitals.effects.remove(packet.number());
        }
    });
    table = on_vitals::<BuffPaused>(table, |vitals, packet, status| {
        if status.id == Some(packet.owner()) {
            vitals.effects.pause(packet.number(), packet.is_paused());
        }
    });
    table = on_vitals::<ClassStats>(table, |vitals, packet, _| vitals.learn_growth(packet));
    table = on_vitals::<ExperienceGained>(table, |vitals, packet, _| vitals.gain_experience(packet.amount()));
    table = on_vitals::<GoldGained>(table, |_, packet, status| add_gold(packet.amount(), status));
    table = on_vitals::<GoldLost>(table, |_, packet, status| add_gold(packet.amount().saturating_neg(), status));
    table = on_vitals::<MapEntered>(table, |_, map, status| status.map_name = Some(map.title().into()));
    table = on_vitals::<Health>(table, |_, packet, status| {
        status.health = Some(packet.health());
        status.mana = Some(packet.mana());
    });
    table = on_vitals::<Death>(table, |_, _, status| {
        status.dead = true;
        status.health = Some(0.0);
    });
    on_vitals::<Revived>(table, |_, _, status| status.dead = false)
}

fn add_gold(amount: i64, status: &mut Status) {
    status.gold = status.gold.map(|gold| gold.saturating_add(amount));
}

fn journeys(table: Table) -> Table {
    table
        .note::<MapListed>(Always, |session, map, _| {
            let exits = map.info().exits().map(|exit| (exit.at().tile(), exit.to_map()));
            session.settings.atlas.exits_listed(map.index(), exits);
        })
        .note::<NpcSeen>(Always, |session, npc, _| {
            session.movement.teleporters.npc_seen(npc.object().id(), npc.object().at().tile());
        })
        .note::<NpcPage>(Always, |session, page, _| session.movement.page_shown(page.lines()))
        .note::<ScriptAskedNpc>(Always, |session, call, link| session.movement.npc_called(call.npc(), call.key(), link))
        .note::<GoldLost>(Always, |session, gold, _| session.movement.paid(gold.amount().unsigned_abs()))
        .note::<ItemChangedHands>(Always, |session, _, _| session.movement.teleporters.forget_talk())
}

/// The same packets tell of a hero's skills.
fn skills(table: Table) -> Table {
    table
        .note::<KnownSkills>(World, |session, packet, link| session.tracker().skills.listed(packet, link.now()))
        .note::<SkillForgotten>(World, |session, packet, _| session.tracker().skills.forget(packet.place()))
        .note::<SkillLearnt>(World, |session, packet, link| {
            if !packet.is_for_hero() {
                session.tracker().skills.learn(packet.skill(), link.now());
            }
        })
        .note::<SkillLevelled>(World, |session, packet, link| {
            if own_id(link) == Some(packet.owner()) {
                session.tracker().skills.set_level(packet.spell(), packet.level());
            }
        })
        .note::<SkillDelay>(World, |session, packet, link| {
            if own_id(link) == Some(packet.owner()) {
                session.tracker().skills.set_delay(packet.spell(), packet.milliseconds());
            }
        })
        .note::<SkillToggled>(World, |session, packet, link| {
            if own_id(link) == Some(packet.owner()) && packet.spell() == SLAYING {
                session.tracker().skills.can_slay = packet.is_on();
            }
        })
}

fn company(table: Table) -> Table {
    table
        .note::<PartiesAllowed>(World, |session, _, link| session.loaded(link))
        .note::<MemberAdded>(World, |session, member, _| session.tracker().company.add(member.name()))
        .note::<MemberRemoved>(World, |session, member, _| session.tracker().company.remove(member.name()))
        .note::<PartyEnded>(World, |session, _, _| session.tracker().company.members.clear())
        .note::<PartyOffered>(World, |session, offer, link| {
            session.tracker().company.offered(OfferKind::Party, offer.name(), link);
        })
        .note::<TradeOffered>(World, |session, offer, link| {
            session.tracker().company.offered(OfferKind::Trade, offer.name(), link);
        })
}

fn quests(table: Table) -> Table {
    table
        .note::<QuestDefined>(World, |session, packet, _| session.tracker().quests.define(packet.info()))
        .note::<QuestChanged>(World, |session, packet, _| session.tracker().quests.changed(packet))
        .note::<QuestsFinished>(World, |session, packet, _| session.tracker().quests.list_finished(packet))
}

fn login(table: Table) -> Table {
    table
        .on::<Greeting>(Always, |session, _, link| session.login.greeted(&session.settings, link))
        .on::<LoginResult>(Always, |session, packet, link| session.login.result(packet, &session.settings, link))
        .on::<Banned>(Always, |session, packet, link| session.login.refuse(refusals::banned(packet), link))
        .on::<LoggedIn>(Always, |session, packet, link| session.login.logged_in(packet, &session.settings, link))
        .on::<CharacterCreated>(Always, |session, packet, link| session.login.created(packet, &session.settings, link))
        .note::<EntryDelayed>(Always, |session, packet, link| session.login.delayed(packet, link))
        .note::<Entered>(Always, |session, packet, link| session.entered(packet, link))
        .note::<LoggedOut>(Always, |session, _, link| session.movement.leave_world(link))
        .on::<Disconnected>(Always, |_, packet, _| Err(refusals::disconnected(packet)))
}

fn playing(table: Table) -> Table {
    table
        .note::<Pong>(Always, |session, packet, _| session.pong(packet))
        .note::<MapEntered>(Always, |session, map, _| session.movement.enter_map(map))
        .note::<Teleported>(Always, |session, packet, link| session.movement.teleported(packet.at().tile(), link))
        .note::<UserLocation>(Always, |session, packet, link| session.movement.answered(packet.at().tile(), link))
        .note::<Shoved>(Always, |session, packet, link| session.movement.shoved(packet.at().tile(), link))
        .note::<Poisoned>(Always, |session, packet, _| session.movement.poisoned(packet.poisons()))
        .note::<Death>(Always, |session, packet, link| session.movement.died(packet.at().tile(), link))
        .note::<Revived>(Always, |session, _, _| session.movement.revived())
        .note::<ScriptSaid>(Always, |_, _, link| link.count_line())
        .note::<ScriptTurned>(Always, |session, _, link| session.movement.expect_answer(TURN, link.now()))
        .note::<ScriptActed>(Always, |session, _, link| session.movement.expect_answer(STEP, link.now()))
}
