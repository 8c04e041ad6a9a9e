//! Routes packets to the login, the walk and the chat, and gives the answers that keep a bot connected.

use std::sync::Arc;
use std::time::{Duration, Instant};

use bot_packets::{Packet, Value, fields};

use super::actions::{self, Actions};
use super::grid::Cell;
use super::login::Login;
use super::movement::Movement;
use super::settings::Settings;
use super::{chat, number, world};
use crate::kit::KeepAlive;
use crate::world::Action;
use crate::{Doubt, Event, Failure, Goal, Link, Outcome, Position, Session, cause};

#[rustfmt::skip]
pub(super) const WANTED: &[&str] = &[
    "HelloConnectMessage", "IdentificationFailedMessage", "IdentificationSuccessMessage", "AlreadyConnectedMessage",
    "LoginQueueStatusMessage", "QueueStatusMessage", "NicknameRegistrationMessage", "NicknameRefusedMessage",
    "ServersListMessage", "ServerStatusUpdateMessage", "SelectedServerRefusedMessage", "SelectedServerDataMessage",
    "HelloGameMessage", "AuthenticationTicketAcceptedMessage", "AuthenticationTicketRefusedMessage",
    "CharactersListMessage", "CharactersListErrorMessage", "CharacterCreationResultMessage",
    "CharacterSelectedForceMessage", "CharacterSelectedErrorMessage", "CharacterSelectedSuccessMessage",
    "GameContextCreateMessage", "CurrentMapMessage", "MapComplementaryInformationsDataMessage",
    "GameMapMovementMessage", "GameMapNoMovementMessage", "TeleportOnSameMapMessage",
    "GameRolePlayPlayerLifeStatusMessage", "BasicPongMessage", "SequenceNumberRequestMessage",
    "BasicLatencyStatsRequestMessage", "SystemMessageDisplayMessage", "ChatServerCopyMessage", "ChatErrorMessage",
    "GameRolePlayGameOverMessage",
];

const FIGHT_CONTEXT: i64 = 2;
const IDLE_NOTICE: i64 = 1;

pub(super) struct DofusSession {
    settings: Arc<Settings>,
    /// Dropped once the bot is in the world.
    login: Option<Box<Login>>,
    movement: Movement,
    actions: Actions,
    /// The character's id, which is also its id as an actor.
    actor: Option<i64>,
    sequence_number: u16,
    ping: Option<KeepAlive>,
    latency: Option<Duration>,
}

/// The name under which the session asked for a packet: its own, or its parent's.
pub(super) fn root_name<'a>(packet: &Packet<'a>) -> &'a str {
    let is_wanted =
        |name: &&String| WANTED.iter().chain(chat::WANTED).chain(world::WANTED).any(|wanted| wanted == name);
    packet.def.ancestors.iter().find(is_wanted).unwrap_or(&packet.def.name)
}

impl DofusSession {
    pub fn new(settings: Arc<Settings>) -> Self {
        DofusSession {
            login: Some(Box::default()),
            movement: Movement::new(settings.atlas.clone()),
            actions: Actions::default(),
            settings,
            actor: None,
            sequence_number: 0,
            ping: None,
            latency: None,
        }
    }

    fn is_own(&self, actor: Value) -> bool {
        self.actor == Some(number(actor))
    }

    fn enter_world(&mut self, link: &mut Link) {
        if self.login.take().is_some() {
            link.phase("placed");
            link.emit(Event::Joined);
            self.ping = self.settings.ping_interval.map(|every| {
                let delay = if self.settings.ping_every > 0 { Duration::ZERO } else { every };
                KeepAlive::new(link.now() + delay, every)
            });
        }
    }

    fn arm(&self, link: &mut Link) {
        let due = [self.movement.due(), self.actions.due(), self.ping.as_ref().map(KeepAlive::due)];
        link.wake_at_first(due);
    }

    fn play(&mut self, name: &str, packet: &Packet, link: &mut Link) -> Outcome {
        match name {
            "GameMapMovementMessage" => self.movement.granted(packet, link)?,
            "GameMapNoMovementMessage" => self.movement.denied(packet, link)?,
            "TeleportOnSameMapMessage" if self.is_own(packet.get("targetId")) => {
                self.movement.teleported(Cell::new(number(packet.get("cellId"))), link)?;
            }
            "GameContextCreateMessage" => {
                let is_fighting = number(packet.get("context")) == FIGHT_CONTEXT;
                self.movement.set_fighting(is_fighting, link);
                // A character that left in a fight comes back into it, and is sent no map.
                if is_fighting {
                    self.enter_world(link);
                }
            }
            "CurrentMapMessage" => {
                self.movement.left_map(link);
                if link.is_managed() || self.login.is_none() {
                    link.send_named("MapInformationsRequestMessage", fields! { mapId: packet.get("mapId") })?;
                }
            }
            "MapComplementaryInformationsDataMessage" => {
                let own = packet.get("actors").children().find(|actor| self.is_own(actor.get("contextualId")));
                let cell = own.and_then(|actor| Cell::new(number(actor.get("disposition").get("cellId"))));
                self.movement.note_obstacles(packet);
                self.movement.entered_map(number(packet.get("mapId")), cell, link)?;
                self.enter_world(link);
            }
            "MapObstacleUpdateMessage" => self.movement.note_obstacles(packet),
            "ChatServerMessage" => link.emit(chat::spoken(packet)),
            "TextInformationMessage" => {
                chat::notice(packet, &self.settings.data).into_iter().for_each(|event| link.emit(event))
            }
            _ => self.upkeep(name, packet, link)?,
        }
        Ok(())
    }

    fn upkeep(&mut self, name: &str, packet: &Packet, link: &mut Link) -> Outcome {
        match name {
            "SequenceNumberRequestMessage" => {
                self.sequence_number = self.sequence_number.wrapping_add(1);
                link.send_named("SequenceNumberMessage", fields! { number: self.sequence_number })
            }
            "BasicLatencyStatsRequestMessage" => {
                let latency = self.latency.map_or(0, |it| i16::try_from(it.as_millis()).unwrap_or(i16::MAX));
                let samples = u8::from(self.latency.is_some());
                link.send_named("BasicLatencyStatsMessage", fields! { latency: latency, sampleCount: samples, max: 1 })
            }
            "BasicPongMessage" => {
                self.latency = self.ping.as_mut().and_then(|ping| ping.answered(0)).or(self.latency);
                Ok(())
            }
            "SystemMessageDisplayMessage" if packet.get("hangUp").is_true() => Err(kicked(packet)),
            _ => {
                if name == "CharacterSelectedSuccessMessage" {
                    self.actor = Some(number(packet.get("infos").get("id")));
                    link.set_character(packet.get("infos").get("name").as_str().unwrap_or_default());
                }
                match &mut self.login {
                    Some(login) => login.packet(packet, &self.settings, link),
                    None if name == "IdentificationFailedMessage" => Err(super::refusals::identification(packet)),
                    None => Ok(()),
                }
            }
        }
    }
}

fn kicked(packet: &Packet) -> Failure {
    let details: String =
        packet.get("parameters").children().flat_map(|it| [", ", it.as_str().unwrap_or("")]).collect();
    let message = match number(packet.get("msgId")) {
        IDLE_NOTICE => "kicked by the server for being idle; raise its InactivityDisconnectionTime".into(),
        notice => format!("kicked by the server, with notice {notice}{details}"),
    };
    Failure::new(cause::KICKED, message)
}

impl Session for DofusSession {
    fn login(&mut self, link: &mut Link) -> Outcome {
        // Both servers speak first, but a missing password is better told at once.
        link.password()?;
        self.login.as_mut().map_or(Ok(()), |login| login.resume(&self.settings, link))
    }

    fn packet(&mut self, packet: &Packet, link: &mut Link) -> Outcome {
        let name = root_name(packet);
        if link.world().is_some() {
            world::track(name, packet, self.movement.map(), &self.settings.data, link);
        }
        // The walks of others are most of what a bot hears.
        if name == "GameMapMovementMessage" && !self.is_own(packet.get("actorId")) {
            return Ok(());
        }
        self.actions.packet(name, packet, &self.settings.data, link)?;
        self.play(name, packet, link).map(|()| self.arm(link))
    }

    fn timer(&mut self, link: &mut Link) -> Outcome {
        let now = link.now();
        self.movement.tick(link)?;
        self.actions.tick(link);
        if let Some(ping) = &mut self.ping
            && ping.take_turn(now)
        {
            link.send_named("BasicPingMessage", fields! { quiet: true })?;
            ping.sent(0, link);
        }
        self.arm(link);
        Ok(())
    }

    fn sent(&mut self, packet: &Packet, link: &mut Link) -> Outcome {
        self.movement.script_sent(packet, link);
        Ok(())
    }

    fn say(&mut self, text: &str, link: &mut Link) -> Outcome {
        link.send_named("ChatClientMultiMessage", fields! { content: text, channel: self.settings.channel })
    }

    fn probe(&mut self, link: &mut Link) -> Outcome {
        let Some(ping) = &mut self.ping else { return Ok(()) };
        ping.hurry(link);
        self.timer(link)
    }

    fn doubt(&self, _: Instant) -> Option<Doubt> {
        self.ping.as_ref()?.doubt()
    }

    fn position(&self) -> Option<Position> {
        self.movement.position()
    }

    fn walk(&mut self, goal: Option<Goal>, link: &mut Link) -> Outcome {
        if goal.is_some() {
            self.actions.require_alive()?;
            self.actions.leave_dialogue(link)?;
        }
        self.movement.walk(goal, link).map(|()| self.arm(link))
    }

    fn reach(&self, action: &Action) -> Outcome<f64> {
        actions::reach(action)
    }

    fn act(&mut self, action: &Action, link: &mut Link) -> Outcome {
        self.actions.begin(action, self.movement.map(), link).map(|()| self.arm(link))
    }

    fn explain(&self, failure: &mut Failure, link: &Link) {
        match &self.login {
            Some(login) if link.is_managed() => login.explain(failure, &self.settings),
            None if failure.cause == cause::CLOSED => {
                failure.message += ", giving no reason; it does that too when the account logs in elsewhere";
            }
            _ => {}
        }
    }
}
