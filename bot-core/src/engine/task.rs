//! The task that gives an engine its socket and its timer.

use std::pin::pin;
use std::rc::Rc;
use std::task::{Context, Poll};
use std::time::Duration;

use bot_net::{Outbox, Socket};
use futures::future::LocalBoxFuture;
use tracing::Instrument;

use super::destination::Dialer;
use super::{Bot, Engine, Panic, Worker, catch_panic, farewell};
use crate::system::{Alarm, give_way, prefetch};
use crate::{Failure, Outcome, Target};

/// A flooded bot lets the others have a turn after this many reads, which is 1 MiB.
const READS_PER_TURN: usize = 4;

struct Task {
    engine: Engine,
    /// The bot has these too, but is not touched until the socket has been read.
    worker: Rc<Worker>,
    id: u64,
    socket: Option<Socket>,
    dialing: Option<LocalBoxFuture<'static, Outcome<Option<Socket>>>>,
    has_started: bool,
    has_ended: bool,
    holds_write: bool,
}

/// Runs a bot on the current `LocalSet`. A server's end brings its socket.
pub(crate) fn spawn(engine: Engine, socket: Option<Socket>) {
    let span = tracing::debug_span!("bot", id = engine.bot.id(), name = engine.bot.name());
    let worker = engine.bot.worker().clone();
    let id = engine.bot.id();
    let mut task =
        Task { engine, worker, id, has_started: false, has_ended: false, socket, dialing: None, holds_write: false };
    let run = async move {
        let timer = pin!(tokio::time::sleep(Duration::ZERO));
        let mut alarm = Alarm::new(timer);
        std::future::poll_fn(|cx| task.take_turn(cx, &mut alarm)).await;
    };
    tokio::task::spawn_local(run.instrument(span));
}

/// Gives no socket if the session signs in first.
async fn dial(bot: Bot, target: Target) -> Outcome<Option<Socket>> {
    if bot.needs_admission() && !bot.admitted(bot.worker().shared.admit().await)? {
        return Ok(None);
    }
    // Boxed, so that the thousands of bots that wait for their turn do not each hold room for it.
    Box::pin(open(&bot, target)).await.map(Some)
}

async fn open(bot: &Bot, target: Target) -> Outcome<Socket> {
    let dialer = Dialer::of(bot.worker(), bot.id());
    let dialect = bot.link().wire.dialect().clone();
    let upgrade = bot.link().upgrade()?;
    let target = dialer.resolve(&bot.worker().setup, target).await?;
    Socket::open_with(&dialect, &target.host, &target.addresses, dialer.source, &upgrade)
        .await
        .map_err(|error| Failure::dialing(&target, &error))
}

impl Task {
    #[inline]
    fn take_turn(&mut self, cx: &mut Context, alarm: &mut Alarm) -> Poll<()> {
        let turn = catch_panic(|| self.poll(cx, alarm)).unwrap_or_else(|panic| self.panicked(&panic));
        self.has_ended = turn.is_ready();
        turn
    }

    fn poll(&mut self, cx: &mut Context, alarm: &mut Alarm) -> Poll<()> {
        if self.worker.held.borrow().contains(&self.id) {
            return Poll::Pending;
        }
        prefetch(&*self.engine.bot.0);
        let worker = self.worker.clone();
        worker.running.set(self.engine.bot.key());
        if !std::mem::replace(&mut self.has_started, true) {
            self.engine.bot.wake_with(cx.waker().clone());
            self.engine.start();
        }
        let mut has_ticked = false;
        let mut has_read = false;
        let ended = loop {
            self.poll_dial(cx);
            // Reading comes first, so that a busy thread does not time out on an answer that is already there.
            has_read |= self.poll_read(cx, &mut worker.read_buffer.borrow_mut());
            if alarm.has_rung() {
                has_ticked = true;
                self.engine.tick();
            }
            self.engine.poll(cx);
            let work = self.engine.settle();
            if let Some(outbox) = work.hang_up {
                self.hang_up(outbox);
            }
            if work.again {
                cx.waker().wake_by_ref();
            }
            match work.dial {
                Some(target) => self.dialing = Some(Box::pin(dial(self.engine.bot.clone(), target))),
                None => break work.ended,
            }
        };
        worker.running.set(0);
        if ended {
            return Poll::Ready(());
        }
        // Bots whose timers fire together all run before any writes, as a system call between two of them would push
        // their code out of the caches. An answer to the server is never held.
        self.holds_write = has_ticked && !has_read && !self.holds_write;
        if self.holds_write {
            cx.waker().wake_by_ref();
            return Poll::Pending;
        } else if let Some(socket) = &mut self.socket {
            let _ = self.engine.bot.with_outbox(|outbox| socket.poll_flush(cx, outbox));
        }
        alarm.ring_by(self.engine.deadline(), cx);
        Poll::Pending
    }

    #[cold]
    fn panicked(&mut self, panic: &Panic) -> Poll<()> {
        if let Some(outbox) = self.engine.end_after_panic(panic).hang_up {
            self.hang_up(outbox);
        }
        self.worker.running.set(0);
        Poll::Ready(())
    }

    fn poll_dial(&mut self, cx: &mut Context) {
        let Some(Poll::Ready(outcome)) = self.dialing.as_mut().map(|dialing| dialing.as_mut().poll(cx)) else { return };
        self.dialing = None;
        match outcome {
            Ok(None) => {}
            Ok(Some(socket)) => {
                self.socket = Some(socket);
                self.engine.connected();
            }
            Err(failure) => self.engine.lose(failure),
        }
    }

    /// Returns whether anything came.
    fn poll_read(&mut self, cx: &mut Context, buffer: &mut [u8]) -> bool {
        let Some(socket) = &mut self.socket else { return false };
        for reads in 0..READS_PER_TURN {
            if self.engine.is_behind {
                self.engine.catch_up();
            } else {
                match socket.poll_read(cx, buffer) {
                    Poll::Pending => return reads > 0,
                    Poll::Ready(Ok(count @ 1..)) => self.engine.received(&mut buffer[..count]),
                    Poll::Ready(end) => {
                        match end {
                            Ok(_) => self.engine.closed(),
                            Err(error) => self.engine.broken(&error),
                        }
                        return true;
                    }
                }
            }
            if self.engine.bot.state().hang_up {
                return true;
            } else if self.engine.is_behind {
                break;
            }
        }
        give_way(cx);
        true
    }

    fn hang_up(&mut self, outbox: Outbox) {
        self.dialing = None;
        if let Some(socket) = self.socket.take() {
            let farewell = self.engine.bot.state().farewell.take();
            tokio::task::spawn_local(farewell::close(self.worker.clone(), socket, outbox, farewell));
        }
    }
}

/// A task is dropped early when its caller stops awaiting [`Setup::run_one`](crate::Setup::run_one). A bot and its
/// behaviour hold each other, so they would be leaked, and the bot's store would stay claimed.
impl Drop for Task {
    fn drop(&mut self) {
        if !self.has_ended {
            self.engine.bot.interrupt();
            let _ = catch_panic(|| self.engine.finish());
        }
    }
}
