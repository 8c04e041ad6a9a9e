//! Gives one end of KCP or ENet its socket and its timer, and shows its messages as a stream of bytes.

use std::cell::RefCell;
use std::future::poll_fn;
use std::io;
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use tokio::time::{Instant, Sleep};

use super::Machine;
use crate::transport::inbox::Inbox;
use crate::transport::udp::Datagrams;
use crate::{MAX_DATAGRAM, Outbox, TransportError};

/// A flooded conversation lets others have a turn after this many datagrams.
const DATAGRAMS_PER_TURN: usize = 64;

pub(in crate::transport) struct Conversation {
    machine: Box<dyn Machine>,
    datagrams: Datagrams,
    timer: Pin<Box<Sleep>>,
    frames_are_messages: bool,
    inbox: Inbox,
    is_over: bool,
    /// Why it is over. That is told after the messages that came before.
    error: Option<TransportError>,
    /// What the peer is told when this end closes.
    parting_number: u32,
}

impl Conversation {
    pub(super) fn new(machine: Box<dyn Machine>, datagrams: Datagrams, frames_are_messages: bool) -> Conversation {
        Conversation {
            machine,
            datagrams,
            timer: Box::pin(tokio::time::sleep(Duration::ZERO)),
            frames_are_messages,
            inbox: Inbox::new(frames_are_messages),
            is_over: false,
            error: None,
            parting_number: 0,
        }
    }

    /// Waits for the handshake, if there is one, and returns the number that the client opened with.
    pub async fn opened(&mut self) -> io::Result<u32> {
        poll_fn(|cx| {
            self.pump(cx);
            match self.machine.opening_number() {
                Some(number) => Poll::Ready(Ok(number)),
                None if self.is_over => {
                    Poll::Ready(Err(self.error.clone().unwrap_or(TransportError::Unacknowledged).into()))
                }
                None => Poll::Pending,
            }
        })
        .await
    }

    /// Reads and writes both do this, since acknowledgements arrive among the messages.
    fn pump(&mut self, cx: &mut Context) {
        if !self.is_over {
            self.error = self.receive(cx).and_then(|()| self.turn(cx)).err();
            self.is_over |= self.error.is_some() || self.machine.is_closed();
        }
    }

    fn receive(&mut self, cx: &mut Context) -> Result<(), TransportError> {
        thread_local! {
            static BUFFER: RefCell<Vec<u8>> = RefCell::new(vec![0; MAX_DATAGRAM]);
        }
        BUFFER.with_borrow_mut(|buffer| {
            for _ in 0..DATAGRAMS_PER_TURN {
                match self.datagrams.poll_read(cx, buffer) {
                    Poll::Pending => return Ok(()),
                    Poll::Ready(Ok(0)) => {
                        self.is_over = true;
                        return Ok(());
                    }
                    Poll::Ready(Ok(length)) => self.machine.receive(&buffer[..length], &mut self.inbox)?,
                    Poll::Ready(Err(_)) => return Err(TransportError::PortClosed),
                }
            }
            cx.waker().wake_by_ref();
            Ok(())
        })
    }

    fn turn(&mut self, cx: &mut Context) -> Result<(), TransportError> {
        let Some(wait) = self.machine.turn(&mut self.inbox)? else { return Ok(()) };
        // Each machine always asks for the same wait, so a timer that is still running is early enough.
        if self.timer.as_mut().poll(cx).is_ready() {
            self.timer.as_mut().reset(Instant::now() + wait);
            if self.timer.as_mut().poll(cx).is_ready() {
                cx.waker().wake_by_ref();
            }
        }
        Ok(())
    }

    pub fn poll_read(&mut self, cx: &mut Context, buffer: &mut [u8]) -> Poll<io::Result<usize>> {
        self.pump(cx);
        if !self.inbox.unread().is_empty() {
            Poll::Ready(Ok(self.inbox.read(buffer)))
        } else if self.is_over {
            Poll::Ready(self.error.clone().map_or(Ok(0), |error| Err(error.into())))
        } else {
            Poll::Pending
        }
    }

    /// Each frame leaves as a message of its own. As on a plain socket, what cannot be sent is dropped, and reading
    /// tells why.
    pub fn poll_flush(&mut self, cx: &mut Context, outbox: &mut Outbox) -> Poll<()> {
        let before = (self.inbox.unread().len(), self.is_over);
        let is_flushed = loop {
            self.queue(outbox);
            self.pump(cx);
            if self.is_over {
                *outbox = Outbox::default();
            }
            let is_flushed = outbox.next_message(self.frames_are_messages).is_none();
            if is_flushed || !self.has_room() {
                break is_flushed;
            }
        };
        // The socket will not tell the reader of what has been taken from it here.
        if before != (self.inbox.unread().len(), self.is_over) {
            cx.waker().wake_by_ref();
        }
        if is_flushed { Poll::Ready(()) } else { Poll::Pending }
    }

    fn has_room(&self) -> bool {
        !self.is_over && self.machine.opening_number().is_some() && !self.machine.is_full()
    }

    fn queue(&mut self, outbox: &mut Outbox) {
        while self.has_room()
            && let Some((message, _)) = outbox.next_message(self.frames_are_messages)
        {
            self.error = self.machine.send(message).err();
            self.is_over = self.error.is_some();
            outbox.drop_message(self.frames_are_messages);
        }
    }

    /// Reading ends once the peer has acknowledged all that was sent.
    pub fn close(&mut self, cx: &mut Context) {
        if !self.is_over {
            self.machine.close(self.parting_number);
            self.pump(cx);
            cx.waker().wake_by_ref();
        }
    }

    /// Has a proxy's other end leave with the number that this end's peer left with.
    pub fn pass_signals(&self, other: &mut Conversation) {
        if let Some(TransportError::Disconnected(number)) = self.error {
            other.parting_number = number;
        }
    }
}

impl std::fmt::Debug for Conversation {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.datagrams.fmt(f)
    }
}
