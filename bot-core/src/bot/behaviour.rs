//! Behaviours written in Rust.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use bot_packets::Packet;
use futures::future::LocalBoxFuture;

use crate::engine::{Driver, WaitId, Wake};
use crate::{Bot, Event, Failure, Outcome, Topics, Tracking, Vars};

/// What a bot does. Any `async fn(Bot) -> Outcome` is one, and so is an async closure of that shape.
#[async_trait::async_trait(?Send)]
pub trait Behaviour: Send + Sync {
    /// Runs once for each bot, and again after each [reconnection](crate::Setup::reconnect). The bot ends when it
    /// returns. An error or a panic fails that bot only.
    async fn run(&self, bot: Bot) -> Result<(), Failure>;

    /// What its bots keep of the world. It is asked before any bot starts, and must always give the same answer.
    ///
    /// Rust code cannot be read for what it needs, so the default is everything. A bot that never looks around costs
    /// much less with [`Tracking::Terrain`], or with [`Tracking::Nothing`] if it does not walk either. With
    /// those it keeps only the topics that it names to [`Bot::keep`].
    fn tracking(&self) -> Tracking {
        Tracking::World
    }

    /// The same behaviour with another answer to [`Behaviour::tracking`], for a function or a closure.
    fn with_tracking(self, tracking: Tracking) -> impl Behaviour
    where
        Self: Sized,
    {
        WithTracking { behaviour: self, tracking }
    }
}

#[async_trait::async_trait(?Send)]
impl<F: AsyncFn(Bot) -> Outcome + Send + Sync> Behaviour for F {
    async fn run(&self, bot: Bot) -> Outcome {
        self(bot).await
    }
}

struct WithTracking<B> {
    behaviour: B,
    tracking: Tracking,
}

#[async_trait::async_trait(?Send)]
impl<B: Behaviour> Behaviour for WithTracking<B> {
    async fn run(&self, bot: Bot) -> Outcome {
        self.behaviour.run(bot).await
    }

    fn tracking(&self) -> Tracking {
        self.tracking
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
    pub fn new(bot: Bot, behaviour: Arc<dyn Behaviour>, vars: Rc<Vars>, tracking: Tracking) -> RustDriver {
        bot.mailbox().vars.get_or_init(|| vars);
        bot.begin_tracking(tracking);
        if tracking == Tracking::World {
            bot.keep_all(Topics::ALL);
        }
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
        let bot = self.bot.clone();
        let behaviour = self.behaviour.clone();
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
        self.bot.mailbox().store.take();
    }
}
