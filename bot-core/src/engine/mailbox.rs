//! Lets futures wait on a bot: those of a Rust behaviour, and the jobs that a script starts.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::VecDeque;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use bot_packets::PacketIndex;
use futures::Stream;
use futures::future::LocalBoxFuture;
use serde_json::Value as Json;

use super::timed::Strand;
use super::{OpenStore, Until, WaitId, Wake};
use crate::{Bot, EventKind, Failure, LONGEST_WAIT, Outcome, Vars};

/// A stream that is left this far behind fails its bot, since dropping packets would hide that.
const MAX_QUEUED: usize = 4096;
/// So many take well under a millisecond, and no ordinary behaviour makes them without waiting for anything.
const MAX_CALLS_WITHOUT_WAIT: u16 = 1000;

/// What the futures of one bot wait on, and the rest that a plain script's bot has no need of.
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
    /// For [`Bot::share_thread`].
    calls_without_wait: Cell<u16>,
    /// The timer whose action is being polled, or 0, and the last one that was made.
    strand: Cell<Strand>,
    last_strand: Cell<Strand>,
    /// A Rust behaviour's.
    pub vars: OnceCell<Rc<Vars>>,
    pub store: RefCell<Option<Box<OpenStore>>>,
}

impl Mailbox {
    pub fn new_strand(&self) -> Strand {
        self.last_strand.update(|last| last.wrapping_add(1));
        self.last_strand.get()
    }

    /// The strand that attempts which begin now belong to.
    pub fn strand(&self) -> Strand {
        self.strand.get()
    }

    pub fn in_strand<T>(&self, strand: Strand, work: impl FnOnce() -> T) -> T {
        let outer = self.strand.replace(strand);
        let outcome = work();
        self.strand.set(outer);
        outcome
    }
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
        if let Some(waker) = self.waker.take() {
            waker.wake();
        }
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
    packets: Rc<[PacketIndex]>,
    event: Option<EventKind>,
    queue: Rc<Queue<T>>,
}

impl<T> Subscription<T> {
    /// What has come so far, without waiting.
    pub fn drain(&mut self) -> Vec<T> {
        self.queue.items.take().into()
    }

    pub(crate) fn bot(&self) -> &Bot {
        &self.bot
    }

    /// What a wait for its next item waits for.
    pub(crate) fn until(&self) -> Until {
        match self.event {
            Some(kind) => Until::Event(kind),
            None => Until::Packet(self.packets.clone()),
        }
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

    /// For a method that may end at once, but must not pause each time, since an answer could slip by. It pauses only
    /// in a loop that has long waited for nothing, which would starve the thread's other bots.
    pub(crate) async fn share_thread(&self) {
        let calls = &self.mailbox().calls_without_wait;
        calls.update(|calls| calls.saturating_add(1));
        if calls.get() > MAX_CALLS_WITHOUT_WAIT {
            let _ = self.wait(self.begin_wait(Until::Time, self.worker().now(), Duration::ZERO)).await;
        }
    }

    pub(crate) fn listen<T: 'static>(
        &self,
        packets: Rc<[PacketIndex]>,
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
            if let Some(item) = pick(news)? {
                queue.push(item);
            }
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
            mailbox.calls_without_wait.set(0);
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
        let id = self.begin_wait(Until::Job, self.worker().now(), LONGEST_WAIT);
        let mailbox = self.mailbox();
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
        let Some(mailbox) = self.used_mailbox() else { return Vec::new() };
        let mut ended = Vec::new();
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
