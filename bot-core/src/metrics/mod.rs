//! What a run measures, in bounded memory. Metrics add up: over threads, over seconds and over shards.

mod gauge;
mod measuring;
mod open;
mod outline;
mod rates;
mod ruled;
mod timing;

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use bot_net::Traffic;
pub use gauge::Gauge;
pub(crate) use measuring::{Measured, Origin};
pub(crate) use open::{Ended, History, OpenAttempts};
pub use outline::{Outline, Part, PlannedStage, WARM_UP, Window};
pub use rates::Rates;
pub(crate) use ruled::Watched;
pub use ruled::{MAX_NAMES, OVERFLOW, Ruled};
use serde::{Deserialize, Serialize};
pub use timing::{Ranked, Timing};

use crate::{Cause, Failure};

/// The counter of a fixed rate's actions for which no bot was free.
pub const ACTIONS_DROPPED: &str = "actions_dropped";
const MAX_MESSAGES: usize = 5;
const LONGEST_MESSAGE: usize = 600;

/// All that was measured, over a second or a whole run.
#[derive(Debug, Clone, Default)]
pub struct Metrics {
    /// How many bots started, joined and failed.
    pub bots: BotCounts,
    /// By name: the sessions' own, such as `join`, and those of `time`.
    pub timings: BTreeMap<String, Timing>,
    /// By name, the sums of `count`.
    pub counters: BTreeMap<String, i64>,
    /// By name, the readings of `gauge` after the warm-up.
    pub gauges: BTreeMap<String, Gauge>,
    /// Those during it.
    pub warm_up_gauges: BTreeMap<String, Gauge>,
    /// By name, the outcomes of `check`.
    pub checks: BTreeMap<String, Check>,
    /// Connections lost or never made, by cause.
    pub disconnects: BTreeMap<String, u64>,
    /// Failed bots, by cause.
    pub failures: BTreeMap<String, FailureGroup>,
    /// Packets that something wanted but that did not fit their layout, by name.
    pub undecodable: BTreeMap<String, FailureGroup>,
    /// Packets and bytes.
    pub traffic: TrafficByName,
    /// Whether the figures can be trusted, or this process was the bottleneck.
    pub generator: Generator,
    /// For each stage or behaviour that thresholds name, the timings, counters and gauges that they ask of it.
    pub parts: BTreeMap<Part, Metrics>,
    /// When all this was measured, from the start of the run.
    pub span: Option<Range<Duration>>,
    /// Its names are kept however many others there are. [`Metrics::add`] passes them on.
    pub ruled: Arc<Ruled>,
}

/// How far the bots got. Each counts once, however often it reconnects.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct BotCounts {
    /// Those whose behaviour began.
    pub started: u64,
    /// Those that entered the world or, in a protocol without a session, connected.
    pub joined: u64,
    /// Those that failed for good.
    pub failed: u64,
}

/// The outcomes of one check, over all bots.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Check {
    /// How often it held.
    pub passed: u64,
    /// How often it did not. Any fails the verdict.
    pub failed: u64,
}

/// Failures of one kind, with examples.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FailureGroup {
    /// How many there were.
    pub count: u64,
    /// The first few that differ.
    pub messages: Vec<String>,
    /// The first bot of the group, and the last packets that it sent or decoded.
    pub bot: String,
    /// Oldest first, as in `server keep_alive`.
    pub last_packets: Vec<String>,
}

/// Frames and their bytes, by the packet's name.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TrafficByName {
    /// What the bots sent.
    pub sent: BTreeMap<String, Traffic>,
    /// What they received, whether or not it was decoded.
    pub received: BTreeMap<String, Traffic>,
}

/// How well this process kept up.
#[derive(Debug, Clone, Default)]
pub struct Generator {
    /// How late each thread's own timer fired.
    pub lag: Timing,
    /// The processor time of the bots' threads.
    pub cpu: Duration,
    /// Bots that started well after their time, and those that never did.
    pub starts_late: u64,
    /// Bots whose part in the run was over before they could start.
    pub starts_missed: u64,
    /// Ticks of `every` that a late thread had to drop.
    pub ticks_late: u64,
}

/// Allocates only for a new name.
fn entry<'a, T: Default>(map: &'a mut BTreeMap<String, T>, name: &str, ruled: &Ruled) -> &'a mut T {
    if map.contains_key(name) {
        return map.get_mut(name).expect("it was just found");
    }
    map.entry(ruled.fold(name, map.len()).into()).or_default()
}

fn add_all<T: Default>(
    map: &mut BTreeMap<String, T>,
    more: &BTreeMap<String, T>,
    ruled: &Ruled,
    add: impl Fn(&mut T, &T),
) {
    for (name, value) in more {
        add(entry(map, name, ruled), value);
    }
}

impl FailureGroup {
    fn of(message: &str, bot: &str, last_packets: Vec<String>) -> FailureGroup {
        let messages = vec![message[..message.floor_char_boundary(LONGEST_MESSAGE)].into()];
        FailureGroup { count: 1, messages, bot: bot.into(), last_packets }
    }

    fn add(&mut self, other: &FailureGroup) {
        if self.count == 0 {
            self.bot = other.bot.clone();
            self.last_packets = other.last_packets.clone();
        }
        self.count += other.count;
        for message in &other.messages {
            if self.messages.len() < MAX_MESSAGES && !self.messages.contains(message) {
                self.messages.push(message.clone());
            }
        }
    }
}

impl TrafficByName {
    /// Sent, and received.
    pub fn totals(&self) -> [Traffic; 2] {
        [&self.sent, &self.received].map(|by_name| {
            let mut total = Traffic::default();
            for &traffic in by_name.values() {
                total += traffic;
            }
            total
        })
    }
}

impl Metrics {
    /// Nothing measured yet, in a run with these thresholds.
    pub fn with_ruled(ruled: Arc<Ruled>) -> Metrics {
        Metrics { ruled, ..Metrics::default() }
    }

    /// Takes what has been measured, and starts again from nothing.
    pub fn take(&mut self) -> Metrics {
        std::mem::replace(self, Metrics::with_ruled(self.ruled.clone()))
    }

    /// The gauges with their readings from the warm-up.
    pub fn whole_gauges(&self) -> BTreeMap<String, Gauge> {
        let mut gauges = self.gauges.clone();
        add_all(&mut gauges, &self.warm_up_gauges, &self.ruled, Gauge::add);
        gauges
    }

    pub(crate) fn count(&mut self, name: &str, amount: i64) {
        let total = entry(&mut self.counters, name, &self.ruled);
        *total = total.saturating_add(amount);
    }

    pub(crate) fn check(&mut self, name: &str, passed: bool) {
        let check = entry(&mut self.checks, name, &self.ruled);
        if passed {
            check.passed += 1;
        } else {
            check.failed += 1;
        }
    }

    pub(crate) fn disconnected(&mut self, cause: Cause) {
        *entry(&mut self.disconnects, cause.name(), &self.ruled) += 1;
    }

    pub(crate) fn failed(&mut self, failure: &Failure, bot: &str, last_packets: Vec<String>) {
        self.bots.failed += 1;
        let group = FailureGroup::of(&failure.message, bot, last_packets);
        entry(&mut self.failures, failure.cause.name(), &self.ruled).add(&group);
    }

    pub(crate) fn undecodable(&mut self, packet: &str, message: &str, bot: &str) {
        let group = FailureGroup::of(message, bot, Vec::new());
        entry(&mut self.undecodable, packet, &self.ruled).add(&group);
    }

    /// Adds timings alone, such as [`Sample::open`](crate::Sample::open) to a copy of the totals.
    pub fn add_timings(&mut self, timings: &BTreeMap<String, Timing>) {
        add_all(&mut self.timings, timings, &self.ruled, Timing::add);
    }

    /// Adds `other`, and shows `tell` each failure message that has not been seen before.
    pub fn add_and_tell(&mut self, other: &Metrics, mut tell: impl FnMut(&str)) {
        let messages = |it: &Metrics| -> Vec<String> {
            it.failures.values().chain(it.undecodable.values()).flat_map(|group| group.messages.clone()).collect()
        };
        let known = messages(self);
        self.add(other);
        for message in messages(self).iter().filter(|message| !known.contains(message)) {
            tell(message);
        }
    }

    /// Adds what another thread, second or shard has measured.
    pub fn add(&mut self, other: &Metrics) {
        if self.ruled.names.is_empty() && *other.ruled != Ruled::default() {
            self.ruled = other.ruled.clone();
        }
        let spans = self.span.take().into_iter().chain(other.span.clone());
        self.span = spans.reduce(|own, more| own.start.min(more.start)..own.end.max(more.end));
        for (part, more) in &other.parts {
            self.parts.entry(part.clone()).or_default().add(more);
        }
        add_all(&mut self.gauges, &other.gauges, &self.ruled, Gauge::add);
        add_all(&mut self.warm_up_gauges, &other.warm_up_gauges, &self.ruled, Gauge::add);
        self.bots.started += other.bots.started;
        self.bots.joined += other.bots.joined;
        self.bots.failed += other.bots.failed;
        self.add_timings(&other.timings);
        add_all(&mut self.counters, &other.counters, &self.ruled, |total, more| *total = total.saturating_add(*more));
        add_all(&mut self.checks, &other.checks, &self.ruled, |total, more| {
            *total = Check { passed: total.passed + more.passed, failed: total.failed + more.failed };
        });
        add_all(&mut self.disconnects, &other.disconnects, &self.ruled, |total, more| *total += more);
        add_all(&mut self.failures, &other.failures, &self.ruled, FailureGroup::add);
        add_all(&mut self.undecodable, &other.undecodable, &self.ruled, FailureGroup::add);
        // The schema bounds these names.
        for (total, more) in
            [(&mut self.traffic.sent, &other.traffic.sent), (&mut self.traffic.received, &other.traffic.received)]
        {
            for (name, &traffic) in more {
                *total.entry(name.clone()).or_default() += traffic;
            }
        }
        let generator = &mut self.generator;
        let more = &other.generator;
        generator.lag.add(&more.lag);
        generator.cpu += more.cpu;
        generator.starts_late += more.starts_late;
        generator.starts_missed += more.starts_missed;
        generator.ticks_late += more.ticks_late;
    }
}
