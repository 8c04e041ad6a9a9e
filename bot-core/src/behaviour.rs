//! Behaviours written in Rust.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::pin::Pin;
use std::rc::Rc;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use bot_packets::typed::TypedPacket;
use bot_packets::{Fit, Packet, PacketIndex};
use futures::future::LocalBoxFuture;
use futures::{Stream, StreamExt};

use crate::bot::{Driver, Until, WaitId, Wake};
use crate::{Bot, DEFAULT_TIMEOUT, Direction, Event, EventKind, Failure, Goal, Outcome, Position, cause};

/// A stream that is left this far behind fails its bot, since dropping packets would hide that.
const MAX_QUEUED: usize = 4096;

/// What a bot does. The bot ends when `run` returns, and an error fails it.
#[async_trait::async_trait(?Send)]
pub trait Behaviour: Send + Sync {
    async fn run(&self, bot: Bot) -> Result<(), Failure>;
}

/// What the futures of one bot wait on.
#[derive(Default)]
pub(crate) struct Mailbox {
    waits: RefCell<Vec<(WaitId, Rc<Queue<Outcome>>)>>,
    listeners: RefCell<Vec<Listener>>,
}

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
    async fn wait(&self, id: WaitId) -> Outcome {
        struct CancelOnDrop<'a>(&'a Bot, WaitId);
        impl Drop for CancelOnDrop<'_> {
            fn drop(&mut self) {
                self.0.cancel_wait(self.1);
                self.0.mailbox().waits.borrow_mut().retain(|it| it.0 != self.1);
            }
        }
        let (queue, _guard) = (Queue::new(), CancelOnDrop(self, id));
        self.mailbox().waits.borrow_mut().push((id, queue.clone()));
        std::future::poll_fn(|cx| queue.poll(cx)).await
    }

    fn listen<T: 'static>(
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

    /// Opens the connection and leaves the login to the behaviour.
    pub async fn connect(&self) -> Outcome {
        self.wait(self.begin_connect(DEFAULT_TIMEOUT)).await
    }

    /// Connects, logs in and enters the world.
    pub async fn join(&self) -> Outcome {
        self.wait(self.begin_join(DEFAULT_TIMEOUT)?).await
    }

    pub async fn sleep(&self, time: Duration) {
        let _ = self.wait(self.begin_wait(Until::Time, self.worker().now(), time)).await;
    }

    /// Pauses for the run's think time.
    pub async fn think(&self) {
        self.sleep(self.think_time()).await;
    }

    pub async fn step(&self, direction: Direction) -> Outcome {
        self.wait(self.begin_walk(Goal::Step(direction))?).await
    }

    pub async fn walk_to(&self, place: Position) -> Outcome {
        self.wait(self.begin_walk(Goal::To(place))?).await
    }

    /// Walks to one random place within `radius` of where the bot first wandered from. False if the way was blocked.
    pub async fn wander(&self, radius: f64) -> Outcome<bool> {
        match async { self.wait(self.begin_walk(self.wander_goal(radius)?)?).await }.await {
            Err(failure) if failure.cause == cause::BLOCKED => Ok(false),
            outcome => outcome.map(|()| true),
        }
    }

    /// Times `action` under `name`.
    pub async fn time<T>(&self, name: &str, action: impl Future<Output = Outcome<T>>) -> Outcome<T> {
        let began = self.worker().now();
        let outcome = action.await;
        self.record(name, outcome.is_ok().then(|| self.worker().now() - began));
        outcome
    }

    pub fn send(&self, packet: &impl TypedPacket) -> Outcome {
        let (name, fields) = packet.parts();
        self.send_fields(name, &fields, Fit::Exact)
    }

    /// The incoming packets of one generated struct, or all of them through `ServerPacket`. A packet that does not
    /// fit the type, as in another version, fails the bot.
    pub fn packets<P: TypedPacket + 'static>(&self) -> Subscription<P> {
        let defs = self.worker().schema().packets().iter();
        let wanted: Vec<_> = defs
            .filter(|def| def.side == P::SIDE && P::takes(&def.name, &def.ancestors))
            .map(|def| def.index)
            .collect();
        let mut interest = bot_net::Interest::none(self.worker().schema());
        interest.extend(wanted.iter().copied());
        self.listen(wanted, None, move |news| match news {
            Wake::Packet(packet) if interest.has(packet.def.index) => {
                P::from_packet(packet).map(Some).map_err(|error| {
                    Failure::script(format!(
                        "`{}` does not fit {}: {error}",
                        packet.def.name,
                        std::any::type_name::<P>()
                    ))
                })
            }
            _ => Ok(None),
        })
    }

    pub fn events(&self, kind: EventKind) -> Subscription<Event> {
        self.listen(Vec::new(), Some(kind), move |news| match news {
            Wake::Event(event) if event.kind() == kind => Ok(Some(event.clone())),
            _ => Ok(None),
        })
    }

    /// The next packet of a type for which `wanted` holds, within [`DEFAULT_TIMEOUT`].
    pub async fn expect<P: TypedPacket + 'static>(&self, mut wanted: impl FnMut(&P) -> bool) -> Outcome<P> {
        let mut packets = self.packets().filter(|packet| std::future::ready(wanted(packet)));
        tokio::select! {
            biased;
            Some(packet) = packets.next() => Ok(packet),
            () = self.sleep(DEFAULT_TIMEOUT) => {
                Err(Failure::new(cause::TIMEOUT, format!("no {} came within 30s", std::any::type_name::<P>())))
            }
        }
    }
}

/// Polls a behaviour after each thing that it is given, so that it acts before the next frame as a script does.
pub(crate) struct RustDriver {
    bot: Bot,
    future: RefCell<Option<LocalBoxFuture<'static, Outcome>>>,
    waker: RefCell<Waker>,
}

impl RustDriver {
    pub fn new(bot: Bot, behaviour: Arc<dyn Behaviour>) -> RustDriver {
        let own = bot.clone();
        let future = Box::pin(async move { behaviour.run(own).await });
        RustDriver { bot, future: RefCell::new(Some(future)), waker: RefCell::new(Waker::noop().clone()) }
    }

    fn resume(&self) {
        let Some(mut future) = self.future.take() else { return };
        match future.as_mut().poll(&mut Context::from_waker(&self.waker.borrow())) {
            Poll::Pending => drop(self.future.replace(Some(future))),
            Poll::Ready(Ok(())) => self.bot.quit(),
            Poll::Ready(Err(failure)) => self.bot.fail(failure),
        }
    }

    fn tell(&self, news: Wake) {
        let still_listens = |listener: &Listener| listener(news).map_err(|failure| self.bot.fail(failure)) == Ok(true);
        self.bot.mailbox().listeners.borrow_mut().retain(still_listens);
        self.resume();
    }
}

impl Driver for RustDriver {
    fn start(&self) {
        self.resume();
    }

    fn packet(&self, packet: &Packet) {
        self.tell(Wake::Packet(packet));
    }

    fn event(&self, event: &Event) {
        self.tell(Wake::Event(event));
    }

    fn wake(&self, wait: WaitId, outcome: Outcome<Wake>) {
        if let Some((_, queue)) = self.bot.mailbox().waits.borrow().iter().find(|it| it.0 == wait) {
            queue.push(outcome.map(drop));
        }
        self.resume();
    }

    fn poll(&self, cx: &mut Context) {
        self.waker.borrow_mut().clone_from(cx.waker());
        self.resume();
    }

    fn has_returned(&self) -> bool {
        self.future.borrow().is_none()
    }

    fn is_self_driven(&self) -> bool {
        !self.has_returned()
    }

    fn release(&self) {
        self.future.take();
    }
}
