//! What the bots of one thread share, so that a bot itself is small and nothing is locked per packet.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use bot_net::{Inflater, Interest, Tally};
use bot_packets::{PacketIndex, Schema, Side, Tape};
use rustc_hash::FxHashMap;
use tokio::sync::Notify;

use super::handlers::Audience;
use super::http::StandIn;
use super::post::{Inbox, Message};
use super::roster::Roster;
use super::stores::ThreadStores;
use super::{Engine, Shared, catch_panic};
use crate::Routes;
use crate::metrics::{Metrics, OpenAttempts};
use crate::system::lock;
use crate::{Bot, Failure, Notice, Setup, cause};

const READ_BUFFER: usize = 256 << 10;

/// The buffers that receiving needs, held by one bot at a time.
pub(crate) struct Receiving {
    pub inflater: Inflater,
    pub tape: Tape,
    pub tally: Tally,
}

pub(crate) struct Worker {
    pub setup: Arc<Setup>,
    pub shared: Arc<Shared>,
    /// The role that this thread's bots play.
    pub side: Side,
    bots: RefCell<Roster>,
    emptied: Notify,
    last_key: Cell<u64>,
    /// In a simulation: the further connections that have yet to be given their first turn.
    pub new_connections: RefCell<Vec<Engine>>,
    /// The [key](Bot::key) of the bot whose task is being polled, or 0.
    pub running: Cell<u64>,
    pub read_buffer: RefCell<Box<[u8]>>,
    pub receiving: RefCell<Receiving>,
    pub body: Cell<Vec<u8>>,
    /// Outboxes' buffers, which a bot holds only while it has something to write. The last is still in the cache.
    pub spare_buffers: RefCell<Vec<Vec<u8>>>,
    pub sent_tape: RefCell<Tape>,
    pub sent: RefCell<Tally>,
    /// By [`Link::needs`](crate::Link::needs), for those that have come up.
    pub(super) base_interests: RefCell<FxHashMap<Audience, Interest>>,
    pub routes: Routes,
    /// Set in a simulation.
    pub virtual_time: Cell<Option<Instant>>,
    /// What [`Link::next_beat`](crate::Link::next_beat) counts from.
    pub(super) first_beat: OnceCell<Instant>,
    /// A recording plays the server. It has no HTTP, and takes any connection, so sign-ins are left out.
    pub is_replaying: Cell<bool>,
    pub http_stand_in: OnceCell<StandIn>,
    families: RefCell<FxHashMap<String, Rc<[PacketIndex]>>>,
    metrics: Arc<Mutex<Metrics>>,
    open_attempts: Arc<Mutex<OpenAttempts>>,
    /// The longest that the server has taken to answer a request of this thread's bots.
    pub slowest_answer: Cell<Duration>,
    /// When the newest untimed request that is known to have been answered was made.
    pub last_answered_request: Cell<Option<Instant>>,
    /// When the server last closed a connection in answer to a bot's close.
    pub last_goodbye: Cell<Option<Instant>>,
    /// The latest question to a server that has left a connection open.
    pub(super) inquiry: RefCell<Option<super::farewell::Inquiry>>,
    /// False where a recording or a test plays the server, since those owe no answers.
    pub has_live_server: Cell<bool>,
    inbox: Inbox,
    pub(super) stores: ThreadStores,
    /// The bots that stand still while their large store is read or saved.
    pub held: RefCell<Vec<u64>>,
}

thread_local! {
    static THREAD_SEED: Cell<Option<u64>> = const { Cell::new(None) };
}

impl Worker {
    /// The seed of the run that this thread works for. A protocol's cipher is made where no run can be reached.
    pub fn thread_seed() -> Option<u64> {
        THREAD_SEED.get()
    }

    pub fn new(setup: Arc<Setup>, shared: Arc<Shared>, side: Side, metrics: Arc<Mutex<Metrics>>) -> Rc<Worker> {
        THREAD_SEED.set(Some(setup.seed));
        let schema = setup.dialect.schema();
        let game = setup.game.as_ref().filter(|_| side == Side::Client);
        let routes = game.map_or_else(|| Routes::empty(schema), |game| game.routes(schema));
        lock(&metrics).ruled = setup.ruled.clone();
        Rc::new(Worker {
            open_attempts: shared.add_thread(),
            slowest_answer: Cell::default(),
            last_answered_request: Cell::default(),
            last_goodbye: Cell::default(),
            inquiry: RefCell::default(),
            has_live_server: Cell::new(true),
            held: RefCell::default(),
            inbox: Inbox::default(),
            stores: ThreadStores::default(),
            shared,
            side,
            bots: RefCell::default(),
            emptied: Notify::new(),
            last_key: Cell::new(super::further::FIRST_KEY),
            new_connections: RefCell::default(),
            running: Cell::new(0),
            read_buffer: RefCell::new(vec![0; READ_BUFFER].into()),
            receiving: RefCell::new(Receiving {
                inflater: Inflater::default(),
                tape: Tape::default(),
                tally: Tally::new(schema),
            }),
            body: Cell::default(),
            spare_buffers: RefCell::default(),
            sent_tape: RefCell::default(),
            sent: RefCell::new(Tally::new(schema)),
            base_interests: RefCell::default(),
            routes,
            virtual_time: Cell::new(None),
            first_beat: OnceCell::new(),
            is_replaying: Cell::new(false),
            http_stand_in: OnceCell::new(),
            families: RefCell::default(),
            metrics,
            setup,
        })
    }

    #[inline]
    pub fn schema(&self) -> &Schema {
        self.setup.dialect.schema()
    }

    #[inline]
    pub fn now(&self) -> Instant {
        self.virtual_time.get().unwrap_or_else(Instant::now)
    }

    pub(super) fn new_key(&self) -> u64 {
        self.last_key.update(|last| last + 1);
        self.last_key.get()
    }

    pub fn enrol(&self, bot: Bot) {
        self.bots.borrow_mut().add(bot);
    }

    pub fn dismiss(&self, id: u64) {
        let mut bots = self.bots.borrow_mut();
        bots.remove(id);
        if bots.is_empty() {
            self.emptied.notify_waiters();
        }
    }

    pub fn each_bot(&self, visit: impl FnMut(&Bot)) {
        self.bots.borrow().all().for_each(visit);
    }

    /// Hands a message to those of this thread's bots that it is for.
    pub fn deliver(&self, message: Arc<Message>) {
        let delivery = self.inbox.add(message);
        match &delivery.message.to {
            Some(name) => self.bots.borrow_mut().perhaps_named(name).for_each(|bot| bot.receive(&delivery)),
            None => self.each_bot(|bot| bot.receive(&delivery)),
        }
    }

    /// Counts a bot that has failed for good, and tells the person running it.
    pub fn bot_failed(&self, failure: &Failure, bot: &str, last_packets: Vec<String>) {
        let failure = self.setup.masked_failure(failure);
        self.metrics().failed(&failure, bot, last_packets);
        self.shared.first_failure.get_or_init(|| failure.clone());
        // The bot has been counted, so a panic in the user's callback must not fail it again.
        let notice = Notice { bot, text: &failure.message, cause: Some(failure.cause.name()) };
        let _ = catch_panic(|| (self.setup.notify)(notice));
    }

    pub async fn all_ended(&self) {
        while !self.bots.borrow().is_empty() {
            self.emptied.notified().await;
        }
    }

    pub async fn interrupt_all(&self) {
        self.each_bot(Bot::interrupt);
        self.all_ended().await;
    }

    /// What has been measured since the collector last took it. Nothing else contends for the lock.
    pub fn metrics(&self) -> MutexGuard<'_, Metrics> {
        lock(&self.metrics)
    }

    pub fn open_attempts(&self) -> MutexGuard<'_, OpenAttempts> {
        lock(&self.open_attempts)
    }

    /// Moves the packet counts into the metrics.
    pub fn flush_traffic(&self) {
        let traffic = &mut self.metrics().traffic;
        let tallies = [
            (&mut traffic.sent, &mut *self.sent.borrow_mut()),
            (&mut traffic.received, &mut self.receiving.borrow_mut().tally),
        ];
        for (by_name, tally) in tallies {
            for (index, count) in tally.0.iter_mut().enumerate().filter(|it| it.1.packets > 0) {
                let name = self.schema().packets().get(index).map_or("(unknown)", |def| &def.name);
                *by_name.entry(name.into()).or_default() += std::mem::take(count);
            }
        }
    }

    /// The incoming packets that a name stands for.
    pub fn family(&self, name: &str) -> Result<Rc<[PacketIndex]>, Failure> {
        if let Some(family) = self.families.borrow().get(name) {
            return Ok(family.clone());
        }
        let family: Rc<[_]> = self.schema().family(self.side.other(), name).map(|def| def.index).collect();
        if family.is_empty() {
            return Err(Failure::new(cause::BAD_SCRIPT, self.schema().no_such_packet(self.side.other(), name)));
        }
        self.families.borrow_mut().insert(name.into(), family.clone());
        Ok(family)
    }
}
