//! Pumps one connection between its client and the server.

use std::net::SocketAddr;
use std::pin::pin;
use std::rc::Rc;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use bot_net::recording::{Origin, Tap};
use bot_net::{FrameError, MAX_UNSENT, Relay, Relayed, Socket, TransportError};
use bot_packets::Side;

use super::Station;
use crate::lua::{Channel, Filter, Verdict};
use crate::system::Alarm;
use crate::{Failure, Outcome, cause};

/// A side is not read while this much of what it sent is unwritten, so a slow reader slows the writer.
const HIGH_WATER: usize = 256 << 10;
const READS_PER_TURN: usize = 4;
/// Bytes that have not become a frame after this much silence are probably not one.
const PATIENCE: Duration = Duration::from_secs(3);
/// How long one side may stay silent after the other has closed.
const LINGER: Duration = Duration::from_secs(30);

struct Pipe<'a> {
    station: &'a Rc<Station>,
    id: u64,
    peer: SocketAddr,
    channel: Rc<Channel>,
    filter: Option<Filter>,
    /// Records the leg between the proxy and the server.
    tap: Option<Tap>,
    /// By sender.
    ends: [End; 2],
    has_told_version: bool,
}

struct End {
    socket: Socket,
    /// When it last sent something, or the proxy last had no room for more.
    heard: Instant,
    has_closed: bool,
    is_close_passed_on: bool,
    is_loss_told: bool,
}

pub(super) async fn run(station: &Rc<Station>, id: u64, peer: SocketAddr, sockets: [Socket; 2]) -> Outcome {
    let setup = &station.worker.setup;
    let heard = Instant::now();
    let channel = Rc::new(Channel::new(Relay::between(&setup.dialect)));
    channel.relay.borrow_mut().open_layers()?;
    let filter = station.script.as_ref().map(|script| script.start(id, peer, &channel)).transpose()?;
    let ends =
        sockets.map(|socket| End { socket, heard, has_closed: false, is_close_passed_on: false, is_loss_told: false });
    let tap = setup.recorder.as_ref().map(|recorder| recorder.tap(Side::Client));
    let mut pipe = Pipe { station, id, peer, channel, filter, tap, ends, has_told_version: false };
    let timer = pin!(tokio::time::sleep(Duration::ZERO));
    let mut alarm = Alarm::new(timer);
    let outcome = std::future::poll_fn(|cx| pipe.poll(cx, &mut alarm)).await;
    pipe.editing(Relay::close_layers);
    let Pipe { channel, ends: [client, server], .. } = pipe;
    let [to_server, to_client] = Side::BOTH.map(|from| std::mem::take(channel.relay.borrow_mut().outbox(from)));
    let goodbyes = futures::future::join(client.socket.close(to_client), server.socket.close(to_server));
    station.spawn(async { drop(tokio::time::timeout(PATIENCE, goodbyes).await) });
    outcome
}

impl Pipe<'_> {
    fn poll(&mut self, cx: &mut Context, alarm: &mut Alarm) -> Poll<Outcome> {
        self.channel.waker.borrow_mut().get_or_insert_with(|| cx.waker().clone());
        self.inject()?;
        for from in Side::BOTH {
            self.pump(cx, from)?;
        }
        if alarm.has_rung() {
            self.tick()?;
        }
        match self.editing(|relay| relay.drive_layers(Instant::now())) {
            Err(FrameError::LayerClosed) => self.channel.is_closing.set(true),
            outcome => outcome?,
        }
        for from in Side::BOTH {
            self.flush(cx, from)?;
        }
        if self.channel.is_closing.get() || self.ends.iter().all(|end| end.is_close_passed_on) {
            return Poll::Ready(Ok(()));
        }
        alarm.ring_by(self.deadline(), cx);
        Poll::Pending
    }

    fn pump(&mut self, cx: &mut Context, from: Side) -> Outcome {
        let mut buffer = self.station.worker.read_buffer.borrow_mut();
        for _ in 0..READS_PER_TURN {
            let is_full = self.flush(cx, from)? >= HIGH_WATER;
            let end = &mut self.ends[from as usize];
            if is_full {
                end.heard = Instant::now();
            }
            if is_full || end.has_closed || self.channel.is_closing.get() {
                return Ok(());
            }
            let Poll::Ready(count) = self.read(cx, from, &mut buffer) else { return Ok(()) };
            let end = &mut self.ends[from as usize];
            let bytes = &buffer[..count];
            end.heard = Instant::now();
            end.has_closed = bytes.is_empty();
            if let (Some(tap), Side::Server) = (&mut self.tap, from) {
                tap.feed(from, bytes);
            }
            match bytes {
                [] => self.editing(|relay| relay.give_up(from, "it ends in the middle of a frame")),
                _ => self.received(from, bytes)?,
            }
        }
        crate::system::give_way(cx);
        Ok(())
    }

    /// Reads once; 0 is the end. A close code goes on to the other side, and any other error of the transport is told.
    fn read(&mut self, cx: &mut Context, from: Side, buffer: &mut [u8]) -> Poll<usize> {
        let [client, server] = self.ends.each_mut().map(|end| &mut end.socket);
        let (own, other) = if from == Side::Client { (client, server) } else { (server, client) };
        let outcome = own.poll_read(cx, buffer);
        own.pass_signals(other);
        outcome.map(|outcome| {
            match outcome.as_ref().err().and_then(TransportError::within) {
                None | Some(TransportError::Closed { .. } | TransportError::Disconnected(_)) => {}
                Some(error) => {
                    self.station.report(self.id, Failure::new(cause::PROTOCOL, format!("with the {from}, {error}")))
                }
            }
            outcome.unwrap_or(0)
        })
    }

    /// Writes what `from` sent to the other side, and returns how much is left.
    fn flush(&mut self, cx: &mut Context, from: Side) -> Outcome<usize> {
        let mut relay = self.channel.relay.borrow_mut();
        if let Some(reason) = relay.lost(from)
            && !std::mem::replace(&mut self.ends[from as usize].is_loss_told, true)
        {
            let reason = self.station.worker.setup.masked(reason);
            tracing::warn!("connection {}: what the {from} sends is passed on unread, as {reason}", self.id);
        }
        let End { has_closed, is_close_passed_on, .. } = self.ends[from as usize];
        let is_close_due = has_closed && !is_close_passed_on;
        let outbox = relay.outbox(from);
        let socket = &mut self.ends[from.other() as usize].socket;
        let before = outbox.unsent().len();
        let is_flushed = socket.poll_flush(cx, outbox).is_ready();
        if is_flushed && is_close_due && socket.poll_half_close(cx).is_ready() {
            self.ends[from as usize].is_close_passed_on = true;
        }
        match outbox.unsent().len() {
            left if left > MAX_UNSENT => {
                Err(Failure::new(cause::STALLED, format!("the {} has left {} MiB unread", from.other(), left >> 20)))
            }
            left => {
                // Nothing else would tell the reader that there is room again.
                if before >= HIGH_WATER && left < HIGH_WATER {
                    cx.waker().wake_by_ref();
                }
                Ok(left)
            }
        }
    }

    /// Changes the relay, and records what that adds for the server. A call adds at most one datagram, but
    /// for those of a layer.
    fn editing<T>(&mut self, edit: impl FnOnce(&mut Relay) -> T) -> T {
        let mut relay = self.channel.relay.borrow_mut();
        let before = relay.outbox(Side::Client).unsent().len();
        let outcome = edit(&mut relay);
        if let (Some(tap), added @ [_, ..]) = (&mut self.tap, &relay.outbox(Side::Client).unsent()[before..]) {
            tap.feed(Side::Client, added);
        }
        while let Some(bytes) = relay.queue_transmission(Side::Client) {
            if let Some(tap) = &mut self.tap {
                tap.feed(Side::Client, &bytes);
            }
        }
        while relay.queue_transmission(Side::Server).is_some() {}
        outcome
    }

    fn received(&mut self, from: Side, bytes: &[u8]) -> Outcome {
        self.editing(|relay| relay.feed(from, bytes));
        while !self.channel.is_closing.get()
            && let Some(frame) = self.editing(|relay| relay.next(from))?
        {
            self.watch(&frame);
            let verdict = self.judge(&frame);
            self.editing(|relay| match verdict {
                Verdict::Pass => relay.pass(frame),
                Verdict::Replace(body) => relay.replace(frame, body),
                Verdict::Drop => {
                    relay.discard(frame);
                    Ok(())
                }
            })?;
            self.inject()?;
        }
        Ok(())
    }

    fn watch(&mut self, frame: &Relayed) {
        let relay = self.channel.relay.borrow();
        let protocol = &self.station.worker.setup.dialect.protocol;
        if let Some((watcher, masker)) = &self.station.watcher {
            let origin = Origin { t_ms: None, conn: Some(self.id), dir: frame.from };
            relay.describe(frame, &origin, masker, watcher);
        }
        if let (Some(stated @ 1..), Some(own)) = (relay.reader(Side::Client).stated_number(), protocol.manifest.number)
            && stated != own
            && !std::mem::replace(&mut self.has_told_version, true)
        {
            tracing::warn!(
                "connection {}: the client speaks protocol {stated}, but {} is {own}",
                self.id,
                protocol.name
            );
        }
    }

    /// A packet that the script or the hop fails on goes on as it came.
    fn judge(&self, frame: &Relayed) -> Verdict {
        let station = self.station;
        let worker = &station.worker;
        self.channel.handling.set(Some(frame.from));
        let verdict = self.filter.as_ref().map_or(Ok(Verdict::Pass), |filter| filter.packet(frame));
        self.channel.handling.set(None);
        let verdict = verdict.map_err(|failure| station.report(self.id, failure)).unwrap_or(Verdict::Pass);
        let body = match &verdict {
            Verdict::Pass => &frame.body,
            Verdict::Replace(body) => {
                worker.metrics().count("changed", 1);
                body
            }
            Verdict::Drop => {
                worker.metrics().count("dropped", 1);
                return verdict;
            }
        };
        let rule = worker.setup.dialect.relay_rules(frame.index).find_map(|rule| rule.hop.as_ref());
        let Some(rule) = rule else { return verdict };
        match station.hop(rule, frame, body, self.peer) {
            Ok(body) => Verdict::Replace(body),
            Err(failure) => {
                station.report(self.id, failure);
                verdict
            }
        }
    }

    fn inject(&mut self) -> Outcome {
        for packet in self.channel.injected.take() {
            self.station.worker.metrics().count("injected", 1);
            self.editing(|relay| relay.inject(packet.from, packet.id, packet.body))?;
        }
        Ok(())
    }

    fn stall_deadline(&self, from: Side) -> Option<Instant> {
        let mut relay = self.channel.relay.borrow_mut();
        (relay.can_give_up(from) && relay.outbox(from).unsent().is_empty())
            .then(|| self.ends[from as usize].heard + PATIENCE)
    }

    fn linger_deadline(&self) -> Option<Instant> {
        let last_heard = self.ends[0].heard.max(self.ends[1].heard);
        let patience = if self.station.worker.setup.dialect.is_udp() { Duration::ZERO } else { LINGER };
        self.ends.iter().any(|end| end.is_close_passed_on).then(|| last_heard + patience)
    }

    fn deadline(&self) -> Option<Instant> {
        let [client, server] = Side::BOTH.map(|from| self.stall_deadline(from));
        let layers = self.channel.relay.borrow().layers_due();
        [client, server, layers, self.linger_deadline(), self.filter.as_ref().and_then(Filter::due)]
            .into_iter()
            .flatten()
            .min()
    }

    fn tick(&mut self) -> Outcome {
        let is_due = |deadline: Option<Instant>| deadline.is_some_and(|it| it <= Instant::now());
        for from in Side::BOTH {
            if is_due(self.stall_deadline(from)) {
                self.editing(|relay| relay.give_up(from, "its bytes do not make a whole frame"));
            }
        }
        if is_due(self.linger_deadline()) {
            self.channel.is_closing.set(true);
        }
        if let Some(Err(failure)) = self.filter.as_ref().map(Filter::tick) {
            self.station.report(self.id, failure);
        }
        self.inject()
    }
}
