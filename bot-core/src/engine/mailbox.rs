//! Lets futures wait on a bot: those of a Rust behaviour, and the jobs that a script starts.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use bot_packets::PacketIndex;
use futures::Stream;
use futures::future::LocalBoxFuture;
use serde_json::Value as Json;

use super::{Until, WaitId, Wake};
use crate::LONGEST_WAIT;
use crate::{Bot, EventKind, Failure, Outcome};

/// A stream that is left this far behind fails its bot, since dropping packets would hide that.
const MAX_QUEUED: usize = 4096;

/// What the futures of one bot wait on.
#[derive(Default)]
pub(crate) struct Mailbox {
    waits: RefCell<Vec<(WaitId, Rc<Queue<Outcome>>)>>,
    listeners: RefCell<Vec<Listener>>,
    jobs: RefCell<Vec<Job>>,
    has_new_jobs: Cell<bool>,
    /// A wait of some future has ended since the jobs were last polled.
    has_woken: Cell<bool>,
    /// By [`Part`](crate::Part).
    pub parts: [tokio::sync::Mutex<()>; 3],
}

/// A future that a script waits for, and the wait that it ends.
type Job = (WaitId, LocalBoxFuture<'static, Outcome<Json>>);

/// Takes a packet or an event, and returns false once its stream is dropped.
type Listener = Box<dyn Fn(Wake) -> Outcome<bool>>;

struct Queue<T> {
    items: RefCell<VecDeque<T>>,
    waker: Cell<Option<Waker>>,
}

impl<T> Queue<T> {
    fn new() -> Rc<Queue<T>> {
        Rc::new(Queue { items: RefCell::default(), waker: Cell::new(None) })
    }

    fn push(&self, item: T) {
        self.items.borrow_mut().push_back(item);
        self.waker.take().into_iter().for_each(Waker::wake);
    }

    fn poll(&self, cx: &mut Context) -> Poll<T> {
        let item = self.items.borrow_mut().pop_front();
        self.waker.set(item.is_none().then(|| cx.waker().clone()));
        item.map_or(Poll::Pending, Poll::Ready)
    }
}

/// Packets or events from the moment it was made. They are decoded only while it exists.
pub struct Subscription<T> {
    bot: Bot,
    packets: Vec<PacketIndex>,
    event: Option<EventKind>,
    queue: Rc<Queue<T>>,
}

impl<T> Subscription<T> {
    /// What has come so far, without waiting.
    pub fn drain(&mut self) -> Vec<T> {
        self.queue.items.take().into()
    }
}

impl<T> Stream for Subscription<T> {
    type Item = T;

    fn poll_next(self: Pin<&mut Self>, cx: &mut Context) -> Poll<Option<T>> {
        self.queue.poll(cx).map(Some)
    }
}

impl<T> Drop for Subscription<T> {
    fn drop(&mut self) {
        self.bot.unsubscribe(&self.packets, self.event);
    }
}

impl Bot {
    /// Dropping the future cancels the wait, even if it was never polled.
    pub(crate) fn wait(&self, id: WaitId) -> impl Future<Output = Outcome> {
        struct CancelOnDrop<'a>(&'a Bot, WaitId);
        impl Drop for CancelOnDrop<'_> {
            fn drop(&mut self) {
                self.0.cancel_wait(self.1);
                self.0.mailbox().waits.borrow_mut().retain(|it| it.0 != self.1);
            }
        }
        let queue = Queue::new();
        let guard = CancelOnDrop(self, id);
        self.mailbox().waits.borrow_mut().push((id, queue.clone()));
        std::future::poll_fn(move |cx| {
            let _kept = &guard;
            queue.poll(cx)
        })
    }

    pub(crate) fn listen<T: 'static>(
        &self,
        packets: Vec<PacketIndex>,
        event: Option<EventKind>,
        pick: impl Fn(Wake) -> Outcome<Option<T>> + 'static,
    ) -> Subscription<T> {
        let queue = Queue::new();
        let weak = Rc::downgrade(&queue);
        self.mailbox().listeners.borrow_mut().push(Box::new(move |news| {
            let Some(queue) = weak.upgrade() else { return Ok(false) };
            if queue.items.borrow().len() >= MAX_QUEUED {
                return Err(Failure::script(format!("a stream has {MAX_QUEUED} unread items; read it or drop it")));
            }
            pick(news)?.into_iter().for_each(|item| queue.push(item));
            Ok(true)
        }));
        self.subscribe(&packets, event);
        Subscription { bot: self.clone(), packets, event, queue }
    }

    #[inline]
    pub(crate) fn wake_future(&self, wait: WaitId, outcome: &Outcome<Wake>) {
        let Some(mailbox) = self.used_mailbox() else { return };
        if let Some((_, queue)) = mailbox.waits.borrow().iter().find(|(id, _)| *id == wait) {
            queue.push(outcome.clone().map(drop));
            mailbox.has_woken.set(true);
        }
    }

    pub(crate) fn has_woken_futures(&self) -> bool {
        self.used_mailbox().is_some_and(|mailbox| mailbox.has_woken.get())
    }

    #[inline]
    pub(crate) fn tell_streams(&self, news: Wake) {
        let Some(mailbox) = self.used_mailbox() else { return };
        mailbox
            .listeners
            .borrow_mut()
            .retain(|listener| listener(news).map_err(|failure| self.fail(failure)) == Ok(true));
    }

    /// Runs a future for a script. The wait brings its value.
    pub(crate) fn begin_job<T: serde::Serialize>(&self, job: impl Future<Output = Outcome<T>> + 'static) -> WaitId {
        let (id, mailbox) = (self.begin_wait(Until::Job, self.worker().now(), LONGEST_WAIT), self.mailbox());
        let job = async { serde_json::to_value(job.await?).map_err(|error| Failure::script(error.to_string())) };
        mailbox.jobs.borrow_mut().push((id, Box::pin(job)));
        mailbox.has_new_jobs.set(true);
        id
    }

    #[inline]
    pub(crate) fn has_new_jobs(&self) -> bool {
        self.used_mailbox().is_some_and(|mailbox| mailbox.has_new_jobs.get())
    }

    /// Returns those that have ended. Jobs run no script, so none is added meanwhile.
    #[inline]
    pub(crate) fn poll_jobs(&self, cx: &mut Context) -> Vec<(WaitId, Outcome<Json>)> {
        let (Some(mailbox), mut ended) = (self.used_mailbox(), Vec::new()) else { return Vec::new() };
        mailbox.has_new_jobs.set(false);
        mailbox.has_woken.set(false);
        mailbox
            .jobs
            .borrow_mut()
            .retain_mut(|(id, job)| job.as_mut().poll(cx).map(|outcome| ended.push((*id, outcome))).is_pending());
        ended
    }

    pub(crate) fn drop_jobs(&self) {
        drop(self.used_mailbox().map(|mailbox| mailbox.jobs.take()));
    }
}
