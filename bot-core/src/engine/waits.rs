//! What a bot's behaviour is waiting for.

use std::num::NonZeroU32;
use std::rc::Rc;
use std::time::{Duration, Instant};

use bot_packets::{Packet, PacketIndex};
use smallvec::SmallVec;

use crate::{Event, EventKind, LONGEST_WAIT, Link, Outcome, Position, Session};

/// Later waits have higher ids.
pub(crate) type WaitId = u64;

/// What a verb takes for the server's answer.
pub(crate) struct Watch {
    /// Those that must be decoded for it.
    pub packets: Vec<PacketIndex>,
    pub test: Box<WatchTest>,
}

/// Is given the packet that has just come, if one has.
type WatchTest = dyn FnMut(Option<&Packet>, &mut dyn Session, &mut Link) -> bool;

pub(crate) enum Until {
    /// Its deadline, which is then no failure.
    Time,
    Connected,
    Joined,
    /// The end of a walk. Holds where the bot last was, to tell whether it makes progress.
    Arrived(Box<Option<Position>>),
    /// A running verb's timeout, its loss of the connection, or the death of its bot.
    Verb {
        name: &'static str,
        outlives_death: bool,
    },
    /// An answer that a verb watches for. Its deadline is no failure.
    Answer(Box<Watch>),
    /// A verb's place in the chat queue.
    ChatTurn,
    /// The end of a future that a script has started.
    Job,
    Packet(Rc<[PacketIndex]>),
    Event(EventKind),
    /// Nothing more: it ends in this way at its deadline.
    Decided(Box<Outcome>),
}

/// What a wait brings.
#[derive(Clone, Copy)]
pub(crate) enum Wake<'a> {
    Done,
    Packet(&'a Packet<'a>),
    Event(&'a Event),
    Value(&'a serde_json::Value),
}

pub(crate) struct Wait {
    pub id: WaitId,
    pub until: Until,
    pub deadline: Instant,
    pub timeout: Duration,
    /// Of a wait for the answer to a numbered request: the number that the packet must have.
    pub request: Option<NonZeroU32>,
}

/// In the order they began. A bot has few, and mostly one, so a list is quickest.
#[derive(Default)]
pub(crate) struct Waits {
    pub all: SmallVec<[Wait; 1]>,
    pub last_id: WaitId,
}

impl Until {
    /// Whether it is the wait of a verb that ends when the bot dies or is stopped.
    pub fn is_mortal_verb(&self) -> bool {
        matches!(self, Until::Verb { outlives_death: false, .. })
    }

    pub fn is_login(&self) -> bool {
        matches!(self, Until::Connected | Until::Joined)
    }

    pub fn needs_connection(&self) -> bool {
        !matches!(self, Until::Time | Until::Decided(_) | Until::Job | Until::Event(EventKind::Message))
    }

    /// Whether it is for a packet, or for an event that a packet brings.
    pub fn is_for_server(&self) -> bool {
        matches!(self, Until::Packet(_) | Until::Event(_)) && self.needs_connection()
    }

    pub fn shapes_interest(&self) -> bool {
        matches!(self, Until::Packet(_) | Until::Event(_) | Until::Answer(_))
    }
}

impl Wait {
    /// It ends in this way at the next tick.
    pub fn decide(&mut self, outcome: Outcome, now: Instant) {
        self.until = Until::Decided(Box::new(outcome));
        self.deadline = now;
    }
}

impl Waits {
    pub fn add(&mut self, until: Until, since: Instant, timeout: Duration) -> WaitId {
        self.last_id += 1;
        self.all.reserve_exact(1);
        self.all.push(Wait {
            id: self.last_id,
            until,
            deadline: since + timeout.min(LONGEST_WAIT),
            timeout,
            request: None,
        });
        self.last_id
    }

    /// That wait ends in this way at the next tick.
    pub fn decide(&mut self, id: WaitId, outcome: Outcome, now: Instant) {
        if let Some(wait) = self.all.iter_mut().find(|wait| wait.id == id) {
            wait.decide(outcome, now);
        }
    }

    /// Removes the first wait that fits, among those up to `newest`.
    #[inline]
    pub fn take(&mut self, newest: WaitId, fits: impl Fn(&Wait) -> bool) -> Option<Wait> {
        self.all.iter().position(|wait| wait.id <= newest && fits(wait)).map(|index| self.all.remove(index))
    }

    pub fn awaited_events(&self) -> impl Iterator<Item = EventKind> {
        self.all.iter().filter_map(|wait| if let Until::Event(kind) = wait.until { Some(kind) } else { None })
    }

    pub fn awaited_packets(&self) -> impl Iterator<Item = PacketIndex> {
        let lists = self.all.iter().map(|wait| match &wait.until {
            Until::Packet(list) => list,
            Until::Answer(watch) => &watch.packets[..],
            _ => &[],
        });
        lists.flatten().copied()
    }
}
