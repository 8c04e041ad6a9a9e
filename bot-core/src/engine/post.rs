//! Messages between the bots of one process.
//!
//! A thread keeps each message once, in a chain, and a bot holds only its place in that. So a broadcast takes the same
//! memory however many bots read it.

use std::cell::{OnceCell, RefCell};
use std::rc::{Rc, Weak};
use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore, broadcast};

use crate::world::weight_of;
use crate::{Event, Failure, Outcome};

/// How many messages can be on their way. The channel holds twice that, since threads check and send at the same time.
const MAX_IN_TRANSIT: usize = 2048;
/// In bytes of memory: one message, and all that some bot has yet to read.
pub(crate) const LARGEST_MESSAGE: usize = 16 << 20;
const MAX_UNREAD: usize = 256 << 20;

pub(crate) struct Message {
    pub sender: u64,
    /// A bot's name; `None` is every other bot.
    pub to: Option<String>,
    pub event: Event,
    _room: OwnedSemaphorePermit,
}

/// The way to every thread of a run.
pub(crate) struct Post {
    channel: broadcast::Sender<Arc<Message>>,
    room: Arc<Semaphore>,
}

pub(crate) fn too_large() -> Failure {
    Failure::script(format!("a message can take at most {} MiB", LARGEST_MESSAGE >> 20))
}

impl Default for Post {
    fn default() -> Post {
        Post { channel: broadcast::Sender::new(2 * MAX_IN_TRANSIT), room: Arc::new(Semaphore::new(MAX_UNREAD)) }
    }
}

impl Post {
    pub fn subscribe(&self) -> broadcast::Receiver<Arc<Message>> {
        self.channel.subscribe()
    }

    pub fn send(&self, sender: u64, from: String, to: Option<&str>, data: serde_json::Value) -> Outcome {
        let weight = weight_of(&data);
        if weight > LARGEST_MESSAGE {
            return Err(too_large());
        } else if self.channel.len() >= MAX_IN_TRANSIT {
            return Err(Failure::script(format!("{MAX_IN_TRANSIT} messages between bots are still on their way")));
        }
        let room = self.room.clone().try_acquire_many_owned(weight as u32).map_err(|_| {
            Failure::script(format!("{} MiB of messages between bots are still on their way", MAX_UNREAD >> 20))
        })?;
        let message = Message { sender, to: to.map(Into::into), event: Event::Message { from, data }, _room: room };
        // It fails only if every thread has ended.
        let _ = self.channel.send(Arc::new(message));
        Ok(())
    }
}

/// A message on one thread, and those after it.
pub(crate) struct Delivery {
    pub message: Arc<Message>,
    pub next: OnceCell<Rc<Delivery>>,
}

/// Dropping a long chain link by link would overflow the stack.
impl Drop for Delivery {
    fn drop(&mut self) {
        let mut next = self.next.take();
        while let Some(mut unshared) = next.and_then(Rc::into_inner) {
            next = unshared.next.take();
        }
    }
}

/// The end of a thread's chain. Messages that every bot has read are gone.
#[derive(Default)]
pub(crate) struct Inbox(RefCell<Weak<Delivery>>);

impl Inbox {
    pub fn add(&self, message: Arc<Message>) -> Rc<Delivery> {
        let delivery = Rc::new(Delivery { message, next: OnceCell::new() });
        if let Some(last) = self.0.replace(Rc::downgrade(&delivery)).upgrade() {
            let _ = last.next.set(delivery.clone());
        }
        delivery
    }
}
