//! What each of the server's reports does to the fight, and the answers that it requires.

use bot_packets::bind::PacketView;

use super::fighter::Fighter;
use super::requests::{Action, Pilot};
use super::result::FightResult;
use super::state::{Fight, Phase};
use crate::Need::{Always, World};
use crate::games::dofus::data::Data;
use crate::games::dofus::grid::{self, Cell};
use crate::games::dofus::packets::fight::*;
use crate::games::dofus::packets::playing::{ContextCreated, MoveDenied, Moved, Notice};
use crate::games::dofus::session::{DofusSession, FIGHT_CONTEXT};
use crate::{Handlers, Link, Outcome};

/// The timing of each whole fight.
const FIGHT: &str = "fight";
/// The notice that is all Stump says to a cast that it refuses.
const CANNOT_CAST: i64 = 175;
const MOVE_SEQUENCE: i64 = 5;
/// The actions that take or give points, by the game's numbers.
const AP_ACTIONS: [i64; 6] = [84, 101, 102, 111, 120, 168];
const MP_ACTIONS: [i64; 6] = [77, 78, 127, 128, 129, 169];

type Table<'s> = Handlers<'s, DofusSession>;

pub fn routes(table: Table) -> Table {
    let table = table
        .note::<ContextCreated>(Always, context_created)
        .note::<MapFights>(Always, |session, _, link| map_shown(session, link))
        .note::<MapFights>(World, |session, map, _| session.fights.challenges.replace(map.fights()))
        .note::<ChallengeShown>(World, |session, packet, _| session.fights.challenges.show(packet.fight()))
        .note::<ChallengeRemoved>(World, |session, packet, _| session.fights.challenges.remove(packet.fight()))
        .note::<TeamChanged>(World, |session, it, _| session.fights.challenges.change_team(it.fight(), it.team()))
        .note::<SpellsListed>(Always, |session, list, _| session.fights.spellbook.replace(list.spells()))
        .note::<SpellUpgraded>(Always, |session, packet, _| session.fights.spellbook.learn(packet.spell()))
        .note::<RangeListed>(World, |session, packet, _| range_listed(session, packet))
        .note::<ScriptFought>(Always, |session, _, link| script_fought(session, link))
        .on::<TurnCheck>(Always, |_, _, link| link.send(TurnChecked { is_ready: true }))
        .on::<SequenceEnded>(Always, acknowledge);
    effects(turns(placement(Reports(table)))).0
}

/// Adds handlers that run only in a fight, after each of which the bot's own state and timer are brought up to date.
struct Reports<'s>(Table<'s>);

impl Reports<'_> {
    fn on<V: PacketView + 'static>(
        self,
        handler: impl for<'a> Fn(&mut Fight, V::At<'a>, &Data, &mut Link) + 'static,
    ) -> Self {
        Reports(self.0.note::<V>(Always, move |session, packet, link| {
            let Some(fight) = session.fights.current.as_deref_mut() else { return };
            if fight.phase == Phase::Over {
                return;
            }
            handler(fight, packet, &session.settings.data, link);
            if let Some(own) = fight.own_fighter().filter(|_| fight.phase != Phase::Over) {
                session.movement.placed(own.cell);
                show_life(own, link);
            }
            session.arm(link);
        }))
    }
}

fn placement(reports: Reports) -> Reports {
    reports
        .on::<FighterShown>(|fight, packet, data, _| fight.show(packet.fighter(), data))
        .on::<FighterLeft>(|fight, packet, _, _| fighter_left(fight, packet.fighter()))
        .on::<CellsOffered>(|fight, packet, _, link| {
            let cells = if packet.team() == 0 { packet.challengers() } else { packet.defenders() };
            fight.cells = cells.filter_map(Cell::new).collect();
            fight.requests.restart_clock(link.now());
        })
        .on::<FightersPlaced>(|fight, packet, _, link| fighters_placed(fight, packet, link))
        .on::<CellRefused>(|fight, _, _, link| {
            if matches!(fight.requests.action(), Some(Action::Place(_))) {
                fight.requests.refuse("that cell", link.now());
            }
        })
        .on::<ReadyChanged>(|fight, packet, _, link| {
            fight.change(packet.fighter(), |fighter| fighter.is_ready = packet.is_ready());
            if packet.fighter() == fight.own {
                set_ready(fight, packet.is_ready(), link);
            }
        })
        .on::<FightBegan>(|fight, _, _, link| {
            set_ready(fight, true, link);
            fight.requests.interrupt("the turns have begun", link.now());
            fight.phase = Phase::Turns;
        })
}

fn turns(reports: Reports) -> Reports {
    reports
        .on::<TurnBegan>(|fight, packet, _, link| fight.begin_turn(packet.fighter(), link))
        .on::<TurnEnded>(|fight, packet, _, link| {
            if fight.turn == Some(packet.fighter()) {
                fight.end_turn(link);
            }
        })
        // The last turn of a fight ends with this alone.
        .on::<TurnCheck>(|fight, _, _, link| fight.end_turn(link))
        .on::<SequenceEnded>(|fight, packet, _, link| sequence_ended(fight, packet, link))
        .on::<Moved>(|fight, packet, _, _| moved(fight, packet))
        .on::<MoveDenied>(|fight, _, _, link| {
            if matches!(fight.requests.action(), Some(Action::Move(_))) {
                fight.requests.refuse("the move", link.now());
            }
        })
        .on::<SpellCast>(|fight, packet, _, _| spell_cast(fight, packet))
        .on::<CastRefused>(|fight, _, _, link| cast_refused(fight, link))
        .on::<Notice>(|fight, notice, _, link| {
            if notice.id() == CANNOT_CAST {
                cast_refused(fight, link);
            }
        })
        .on::<FightEnded>(|fight, packet, data, link| {
            fight.result = FightResult::read(packet, fight, data);
            fight.end(link);
        })
}

fn effects(reports: Reports) -> Reports {
    reports
        .on::<FightersListed>(|fight, packet, data, _| {
            for fighter in packet.fighters() {
                fight.show(fighter, data);
            }
        })
        .on::<Summoned>(|fight, packet, data, _| {
            for fighter in packet.one().into_iter().chain(packet.several().into_iter().flatten()) {
                fight.show(fighter, data);
            }
        })
        .on::<FiguresChanged>(|fight, packet, _, _| {
            fight.change(packet.fighter(), |fighter| fighter.update(packet.figures()));
            fight.restated = Some(packet.fighter());
        })
        .on::<PointsChanged>(|fight, packet, _, _| points_changed(fight, packet))
        .on::<LifeLost>(|fight, packet, _, link| life_lost(fight, packet, link))
        .on::<LifeGained>(|fight, it, _, _| fight.change(it.fighter(), |fighter| fighter.change_life(it.delta())))
        .on::<Died>(|fight, packet, _, _| fight.change(packet.fighter(), Fighter::die))
        .on::<Pushed>(|fight, packet, _, _| fight.put(packet.fighter(), Cell::new(packet.cell())))
        .on::<Displaced>(|fight, packet, _, _| fight.put(packet.fighter(), Cell::new(packet.cell())))
        .on::<Swapped>(|fight, packet, _, _| {
            let [caster, other] = [packet.caster(), packet.other()].map(|id| fight.fighter(id).and_then(|it| it.cell));
            fight.put(packet.caster(), other);
            fight.put(packet.other(), caster);
        })
}

fn context_created(session: &mut DofusSession, packet: ContextCreated, link: &mut Link) {
    let own = session.actor.unwrap_or_default();
    let fights = &mut session.fights;
    if let Some(fight) = &mut fights.current {
        fight.end(link);
    }
    if packet.context() == FIGHT_CONTEXT {
        let pilot = if fights.is_played_by_packets { Pilot::Script } else { Pilot::Nobody };
        fights.current = Some(Box::new(Fight::new(own, pilot, session.settings.fight_pace(), link.now())));
        set_in_fight(true, link);
    }
}

/// Stump sends no result to a fighter who has given up, so a fight without one counts as lost.
fn map_shown(session: &mut DofusSession, link: &mut Link) {
    let Some(fight) = session.fights.current.take_if(|fight| fight.phase == Phase::Over) else { return };
    let took = link.now() - fight.began;
    link.record(FIGHT, Some(took));
    let result = FightResult { rounds: fight.round, seconds: took.as_secs_f64(), ..fight.result.unwrap_or_default() };
    session.fights.last_result = Some(Box::new(result));
    set_in_fight(false, link);
}

fn set_in_fight(in_fight: bool, link: &mut Link) {
    if let Some(world) = link.world_mut() {
        world.status.in_fight = in_fight;
    }
}

fn show_life(own: &Fighter, link: &mut Link) {
    if let Some(world) = link.world_mut() {
        world.status.health = Some(own.life as f64);
        world.status.max_health = Some(own.max_life as f64);
    }
}

fn range_listed(session: &mut DofusSession, packet: RangeListed) {
    if let Some(fight) = &mut session.fights.current
        && let Some(range) = packet.stats().range()
    {
        let own = fight.own;
        fight.change(own, |own| own.range_bonus = range.base() + range.equipment() + range.context());
    }
}

fn script_fought(session: &mut DofusSession, link: &mut Link) {
    session.fights.is_played_by_packets = true;
    if let Some(fight) = &mut session.fights.current {
        fight.requests.pilot = Pilot::Script;
        fight.requests.restart_clock(link.now());
        session.arm(link);
    }
}

/// The answer has one byte for the action's number, which is signed in 2.10.
fn acknowledge(session: &mut DofusSession, packet: SequenceEnded, link: &mut Link) -> Outcome {
    if !session.is_own(packet.author()) {
        return Ok(());
    }
    let unsigned = Acknowledge { valid: true, action: (packet.action() as u8).into() };
    if link.check_sendable(unsigned.clone()).is_ok() {
        return link.send(unsigned);
    }
    link.send(Acknowledge { valid: true, action: (packet.action() as i8).into() })
}

fn fighter_left(fight: &mut Fight, id: i64) {
    if fight.phase == Phase::Placement {
        fight.fighters.retain(|fighter| fighter.id != id);
    } else {
        fight.change(id, Fighter::die);
    }
}

fn fighters_placed(fight: &mut Fight, packet: FightersPlaced, link: &Link) {
    for place in packet.places() {
        fight.put(place.fighter(), Cell::new(place.cell()));
    }
    let Some(&Action::Place(wanted)) = fight.requests.action() else { return };
    match fight.fighter_on(wanted).map(|fighter| fighter.id) {
        Some(id) if id == fight.own => fight.requests.succeed(link.now()),
        Some(_) => fight.requests.interrupt("another fighter has taken that cell", link.now()),
        None => {}
    }
}

fn set_ready(fight: &mut Fight, is_ready: bool, link: &Link) {
    fight.is_ready = is_ready;
    if is_ready && fight.requests.action() == Some(&Action::Ready) {
        fight.requests.succeed(link.now());
    }
}

fn moved(fight: &mut Fight, packet: Moved) {
    let Some(end) = packet.keys().last() else { return };
    fight.put(packet.actor(), grid::keyed_cell(end));
    if packet.actor() == fight.own && matches!(fight.requests.action(), Some(Action::Move(_))) {
        fight.requests.grant();
    }
}

fn spell_cast(fight: &mut Fight, packet: SpellCast) {
    if let Some(&Action::Cast { spell, cell }) = fight.requests.action()
        && packet.caster() == fight.own
        && !fight.requests.is_granted()
    {
        fight.note_use(spell, cell);
        fight.requests.grant();
    }
}

fn cast_refused(fight: &mut Fight, link: &Link) {
    if matches!(fight.requests.action(), Some(Action::Cast { .. })) {
        fight.requests.refuse("the cast", link.now());
    }
}

/// The end of a sequence proves nothing by itself: a move that a tackle has prevented ends with one too.
fn sequence_ended(fight: &mut Fight, packet: SequenceEnded, link: &Link) {
    fight.restated = None;
    if packet.author() != fight.own {
        return;
    }
    if fight.requests.is_granted() {
        fight.requests.succeed(link.now());
    } else if packet.kind() == MOVE_SEQUENCE && matches!(fight.requests.action(), Some(Action::Move(_))) {
        fight.requests.refuse("the move", link.now());
    }
}

fn points_changed(fight: &mut Fight, packet: PointsChanged) {
    if fight.restated.take() == Some(packet.fighter()) {
        return;
    }
    fight.change(packet.fighter(), |fighter| {
        if AP_ACTIONS.contains(&packet.action()) {
            fighter.points.ap = fighter.points.ap.saturating_add(packet.delta());
        } else if MP_ACTIONS.contains(&packet.action()) {
            fighter.points.mp = fighter.points.mp.saturating_add(packet.delta());
        }
    });
}

fn life_lost(fight: &mut Fight, packet: LifeLost, link: &mut Link) {
    fight.change(packet.fighter(), |fighter| {
        fighter.change_life(-packet.loss());
        fighter.max_life = fighter.max_life.saturating_sub(packet.lasting());
    });
    if let Some(own) = fight.own_fighter().filter(|own| own.id == packet.fighter()) {
        show_life(own, link);
        link.damaged(own.id, Some(packet.loss() as f64), Some(packet.attacker()));
    }
}
