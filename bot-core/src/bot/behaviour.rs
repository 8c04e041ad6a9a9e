//! Behaviours written in Rust.

use std::cell::RefCell;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use bot_packets::typed::TypedPacket;
use bot_packets::{Fit, Packet};
use futures::StreamExt;
use futures::future::LocalBoxFuture;

use crate::engine::{Driver, Until, WaitId, Wake};
use crate::{Bot, DEFAULT_TIMEOUT, Direction, Event, EventKind, Failure, Goal, Outcome, Position, Subscription, cause};

/// What a bot does. The bot ends when `run` returns, and an error fails it.
#[async_trait::async_trait(?Send)]
pub trait Behaviour: Send + Sync {
    async fn run(&self, bot: Bot) -> Result<(), Failure>;
}

impl Bot {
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
    behaviour: Arc<dyn Behaviour>,
    future: RefCell<Option<LocalBoxFuture<'static, Outcome>>>,
    waker: RefCell<Waker>,
}

impl RustDriver {
    pub fn new(bot: Bot, behaviour: Arc<dyn Behaviour>) -> RustDriver {
        RustDriver { bot, behaviour, future: RefCell::new(None), waker: RefCell::new(Waker::noop().clone()) }
    }

    fn resume(&self) {
        let Some(mut future) = self.future.take() else { return };
        match future.as_mut().poll(&mut Context::from_waker(&self.waker.borrow())) {
            Poll::Pending => drop(self.future.replace(Some(future))),
            Poll::Ready(Ok(())) => self.bot.quit(),
            Poll::Ready(Err(failure)) => self.bot.fail(failure),
        }
    }
}

impl Driver for RustDriver {
    fn start(&self) {
        let (bot, behaviour) = (self.bot.clone(), self.behaviour.clone());
        // Unlike a script, it cannot be read for whether it walks.
        bot.will_walk();
        self.future.replace(Some(Box::pin(async move { behaviour.run(bot).await })));
        self.resume();
    }

    fn packet(&self, _: &Packet) {
        self.resume();
    }

    fn event(&self, _: &Event) {
        self.resume();
    }

    fn wake(&self, _: WaitId, _: Outcome<Wake>) {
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

    fn reset(&self) {
        self.future.take();
    }

    fn release(&self) {
        self.reset();
    }
}
