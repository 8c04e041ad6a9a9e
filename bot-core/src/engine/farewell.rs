//! Closing a connection, and noticing a server that no longer reads.
//!
//! The kernel takes a bot's bytes whether or not the server's process is alive. But only the process can close its end,
//! which it does when it has read up to the bot's. That is the one sign of life that every TCP protocol has.

use std::pin::pin;
use std::rc::Rc;
use std::time::{Duration, Instant};

use bot_net::{Outbox, Socket};
use tokio::time::{timeout, timeout_at};

use super::Worker;
use super::doubt::PATIENCE;
use crate::{Failure, cause};

/// How long a closing socket waits for the other side to close too, if nothing depends on that.
const LINGER: Duration = Duration::from_secs(1);
/// However busy the server is with other connections, it is given no longer.
const LONGEST: Duration = Duration::from_secs(30);

/// A bot that has ended well, provided that the server has read all that it sent.
#[derive(Debug)]
pub(crate) struct Farewell {
    pub bot: Box<str>,
    pub last_packets: super::link::Trail,
    /// The server is known to close its end. Otherwise any byte from it will do.
    pub must_close: bool,
}

pub(super) async fn close(worker: Rc<Worker>, socket: Socket, outbox: Outbox, farewell: Option<Box<Farewell>>) {
    let Some(farewell) = farewell else {
        let _ = timeout(LINGER, socket.close(outbox)).await;
        return;
    };
    if !is_alive(&worker, socket, outbox, farewell.must_close).await {
        let advice = if farewell.must_close { "" } else { "; if it never does, set `half_open` in protocol.toml" };
        let message = format!("the server has stopped reading: it did not close its end after the bot had{advice}");
        worker.metrics().disconnected(cause::STALLED);
        let last_packets = farewell.last_packets.names(worker.schema());
        worker.bot_failed(&Failure::new(cause::STALLED, message), &farewell.bot, last_packets);
    }
}

async fn is_alive(worker: &Worker, mut socket: Socket, mut outbox: Outbox, must_close: bool) -> bool {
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
