//! Connections that lose nothing, and take a moment each way.

use std::io::ErrorKind;

use bot_net::Outbox;
use bot_packets::Side;

use super::peer::Opened;
use super::{Actor, ActorId, Dialed, Input, MOMENT, Rehearsal};
use crate::{Bot, Failure, Target};

/// One end of a connection. Both ends have the same number.
pub(super) struct Connection {
    pub number: u64,
    /// `None` while connecting, and where a recording plays the server.
    other: Option<ActorId>,
    is_udp: bool,
}

impl Rehearsal {
    pub(super) fn dial(&mut self, id: ActorId, bot: &Bot, target: Target) -> Connection {
        let number = self.number();
        let turn = self.next_connect.max(self.worker.now() + self.peer.latency());
        self.next_connect = turn + self.connect_gap;
        self.plan(turn, id, Input::Connect(number, target));
        Connection { number, other: None, is_udp: bot.link().wire.dialect().is_udp() }
    }

    pub(super) fn connect(&mut self, id: ActorId, actor: &mut Actor, target: &Target) {
        let Some(line) = &mut actor.line else { return };
        let now = self.worker.now();
        let Connection { number, is_udp, .. } = *line;
        match actor.engine.bot.admitted(None) {
            Ok(true) => {}
            Ok(false) => return,
            Err(failure) => return actor.engine.lose(failure),
        }
        match &mut self.peer {
            Opened::Caller(connections) => connections.push(Dialed { target: target.clone(), sent: Vec::new() }),
            Opened::Server { worker, doors, .. } => {
                let name = actor.engine.bot.link().connection_name().map(String::from);
                let Some(door) = doors.iter().find(|door| door.takes(name.as_deref(), target.port)) else {
                    return actor.engine.lose(Failure::dialing(target, &ErrorKind::ConnectionRefused.into()));
                };
                let own = (Side::Server, worker.metrics().bots.started + 1);
                let engine = door.role.engine(Bot::new(worker.clone(), own.1, None));
                if let Some(dialect) = &door.connection {
                    engine.bot.speak(dialect);
                }
                // Servers may tell clients apart by their ports.
                engine.bot.set_address(Target { port: own.1 as u16, ..target.clone() });
                line.other = Some(own);
                self.enter(own, engine, Some(Connection { number, other: Some(id), is_udp }));
            }
            Opened::Replay(connections) => {
                let replayed = self.replayed.entry(actor.engine.bot.id()).or_default();
                let is_recorded = actor.engine.bot.link().connection_name().is_none();
                let Some(replay) = connections.get(*replayed).filter(|_| is_recorded).cloned() else {
                    let error = std::io::Error::other("the recording has no further connection");
                    return actor.engine.lose(Failure::dialing(target, &error));
                };
                *replayed += 1;
                for (after, bytes) in replay.reads {
                    self.plan(now + after, id, Input::Receive(number, bytes));
                }
            }
        }
        actor.engine.connected();
    }

    pub(super) fn transmit(&mut self, line: &Connection, outbox: &mut Outbox) {
        while !outbox.unsent().is_empty() {
            let bytes = outbox.take_next();
            if let Opened::Caller(connections) = &mut self.peer
                && let Some(newest) = connections.last_mut()
            {
                newest.sent.extend(bytes);
            } else if let Some(other) = line.other {
                self.plan(self.worker.now() + MOMENT, other, Input::Receive(line.number, bytes));
            }
        }
    }

    pub(super) fn hang_up(&mut self, line: &Connection, mut outbox: Outbox) {
        self.transmit(line, &mut outbox);
        // UDP has no goodbye.
        if let Some(other) = line.other.filter(|_| !line.is_udp) {
            self.plan(self.worker.now() + MOMENT, other, Input::Close(line.number));
        }
    }
}
