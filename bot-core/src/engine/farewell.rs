//! Closing a connection, and noticing a server that no longer reads.
//!
//! The kernel takes a bot's bytes whether or not the server's process is alive. But only the process can close its end,
//! which it does when it has read up to the bot's. That is the one sign of life that every TCP protocol has.

use std::pin::pin;
use std::rc::Rc;
use std::time::{Duration, Instant};

use bot_net::{Outbox, Socket};
use futures::FutureExt;
use futures::future::{Either, LocalBoxFuture, Shared, pending, select};
use tokio::time::{sleep, timeout, timeout_at};

use super::Worker;
use super::doubt::PATIENCE;
use crate::{Failure, Target, cause};

/// How long a closing socket waits for the other side to close too, if nothing depends on that.
const LINGER: Duration = Duration::from_secs(1);
/// However busy the server is with other connections, it is given no longer.
const LONGEST: Duration = Duration::from_secs(30);

/// A bot that has ended well, provided that the server has read all that it sent.
#[derive(Debug)]
pub(crate) struct Farewell {
    pub bot: Box<str>,
    pub last_packets: super::link::Trail,
    /// Where the bot was, if not at the run's target.
    pub hop: Option<Box<Target>>,
    /// The server is known to close its end. Otherwise any byte from it will do.
    pub must_close: bool,
}

/// A question on a new connection. Its answer serves all the bots that had closed before it was asked.
pub(super) struct Inquiry {
    target: Target,
    asked_at: Instant,
    answer: Shared<LocalBoxFuture<'static, bool>>,
}

pub(super) async fn close(worker: Rc<Worker>, socket: Socket, outbox: Outbox, farewell: Option<Box<Farewell>>) {
    let Some(farewell) = farewell else {
        let _ = timeout(LINGER, socket.close(outbox)).await;
        return;
    };
    let target = farewell.hop.as_deref().unwrap_or(&worker.setup.target);
    let has_closed = pin!(closes_its_end(&worker, socket, outbox, farewell.must_close));
    let has_answered = pin!(until_answered_anew(&worker, target));
    if let Either::Left((false, _)) = select(has_closed, has_answered).await {
        let advice = if farewell.must_close { "" } else { "; if it never does, set `half_open` in protocol.toml" };
        let message = format!("the server has stopped reading: it did not close its end after the bot had{advice}");
        worker.metrics().disconnected(cause::STALLED);
        let last_packets = farewell.last_packets.names(worker.schema());
        worker.bot_failed(&Failure::new(cause::STALLED, message), &farewell.bot, last_packets);
    }
}

/// Ends only if the server shows on another connection that it is alive.
async fn until_answered_anew(worker: &Worker, target: &Target) {
    let closed_at = Instant::now();
    sleep(LINGER).await;
    let Some(game) = &worker.setup.game else { return pending().await };
    let answer = {
        let mut latest = worker.inquiry.borrow_mut();
        latest.take_if(|inquiry| inquiry.asked_at < closed_at || inquiry.target != *target);
        let ask =
            || Inquiry { target: target.clone(), asked_at: Instant::now(), answer: game.answers_anew(target).shared() };
        latest.get_or_insert_with(ask).answer.clone()
    };
    if !answer.await {
        pending().await
    }
}

async fn closes_its_end(worker: &Worker, mut socket: Socket, mut outbox: Outbox, must_close: bool) -> bool {
    let has_sent_more = std::cell::Cell::new(false);
    let mut closed = pin!(async {
        std::future::poll_fn(|cx| socket.poll_flush(cx, &mut outbox)).await;
        std::future::poll_fn(|cx| socket.poll_half_close(cx)).await;
        let mut read = |cx: &mut std::task::Context| socket.poll_read(cx, &mut worker.read_buffer.borrow_mut());
        while let Ok(1..) = std::future::poll_fn(&mut read).await {
            has_sent_more.set(true);
        }
    });
    let began = Instant::now();
    let patience = PATIENCE + 2 * worker.slowest_answer.get();
    let mut deadline = began + LINGER;
    while timeout_at(deadline.into(), &mut closed).await.is_err() {
        if has_sent_more.get() && !must_close {
            return true;
        }
        // A server that is working through thousands of goodbyes is slow, not dead.
        let progress = worker.last_goodbye.get().map_or(began, |last| last.max(began));
        let extended = (progress + patience).min(began + LONGEST);
        if extended <= deadline {
            return false;
        }
        deadline = extended;
    }
    worker.last_goodbye.set(Some(Instant::now()));
    true
}
