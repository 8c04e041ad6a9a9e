//! Connections that lose nothing, and take a moment each way.

use std::io::ErrorKind;

use bot_net::{Outbox, Parts};
use bot_packets::Side;

use super::peer::Opened;
use super::{Actor, ActorId, Happening, MOMENT, Rehearsal};
use crate::{Bot, Failure, Target};

/// One end of a connection. Both ends have the same number.
pub(super) struct Line {
    pub number: u64,
    /// `None` while connecting, and where a recording plays the server.
    other: Option<ActorId>,
    parts: Parts,
}

impl Actor {
    pub(super) fn receive(&mut self, bytes: Vec<u8>) {
        let whole = self.line.as_mut().and_then(|line| line.parts.feed(&bytes));
        whole.unwrap_or_else(|| vec![bytes]).iter_mut().for_each(|bytes| self.engine.received(bytes));
    }
}

impl Rehearsal {
    pub(super) fn dial(&mut self, id: ActorId, target: Target) -> Line {
        let (number, turn) = (self.number(), self.next_connect.max(self.worker.now() + MOMENT));
        self.next_connect = turn + self.connect_gap;
        self.plan(turn, id, Happening::Connect(number, target));
        Line { number, other: None, parts: Parts::new(&self.worker.setup.dialect, Side::Server) }
    }

    pub(super) fn connect(&mut self, id: ActorId, actor: &mut Actor, target: &Target) {
        let Some(line) = &mut actor.line else { return };
        let (now, number) = (self.worker.now(), line.number);
        actor.engine.bot.admitted(None);
        match &self.peer {
            Opened::Server { worker, doors } => {
                let Some(cast) = doors.get(&target.port) else {
                    return actor.engine.lose(Failure::dialing(target, &ErrorKind::ConnectionRefused.into()));
                };
                let own = (Side::Server, worker.metrics().bots.started + 1);
                let (engine, parts) = (
                    cast.engine(Bot::new(worker.clone(), own.1, None)),
                    Parts::new(&worker.setup.dialect, Side::Client),
                );
                // Servers may tell clients apart by their ports.
                engine.bot.set_address(Target { port: own.1 as u16, ..target.clone() });
                line.other = Some(own);
                self.enter(own, engine, Some(Line { number, other: Some(id), parts }));
            }
            Opened::Replay(connections) => {
                let Some(replay) = connections.get(actor.dialed).cloned() else {
                    let error = std::io::Error::other("the recording has no further connection");
                    return actor.engine.lose(Failure::dialing(target, &error));
                };
                for (after, bytes) in replay.reads {
                    self.plan(now + after, id, Happening::Receive(number, bytes));
                }
            }
        }
        actor.dialed += 1;
        actor.engine.connected();
    }

    pub(super) fn transmit(&mut self, line: &Line, outbox: &mut Outbox) {
        while !outbox.unsent().is_empty() {
            let bytes = outbox.take_next();
            if let Some(other) = line.other {
                self.plan(self.worker.now() + MOMENT, other, Happening::Receive(line.number, bytes));
            }
        }
    }

    pub(super) fn hang_up(&mut self, line: &Line, mut outbox: Outbox) {
        self.transmit(line, &mut outbox);
        // UDP has no goodbye.
        if let Some(other) = line.other.filter(|_| !self.worker.setup.dialect.is_udp()) {
            self.plan(self.worker.now() + MOMENT, other, Happening::Close(line.number));
        }
    }
}
