//! Requests that a behaviour does not time: a `send` and, in the same turn, an `expect`.
//!
//! Such an `expect` may be for something rare, or for another bot that has stopped. So it speaks against the server
//! only if it used to be answered, and the server had fallen silent well before the behaviour ended.

use std::time::{Duration, Instant};

use bot_packets::PacketIndex;

use super::State;
use super::timed::Unanswered;
use crate::Doubt;

/// How often a request must have been answered before an answer counts as owed.
const USUAL_ANSWERS: u8 = 3;
/// Only a script that computes its timeouts has more kinds of request.
const MAX_KINDS: usize = 32;
/// A request is overdue after this long, plus twice the longest that the bot has gone between two.
const MARGIN: Duration = Duration::from_millis(200);

/// Where one packet carries every message, as in a text protocol, only the timeout marks a request as a slow one.
#[derive(Clone, Copy, PartialEq)]
struct Kind {
    awaited: PacketIndex,
    timeout: Duration,
}

struct Request {
    kind: Kind,
    since: Instant,
}

#[derive(Default)]
pub(super) struct Exchanges {
    /// How many requests of each kind were answered.
    answers: Vec<(Kind, u8)>,
    /// The first request since the server last sent anything, or else the newest.
    last: Option<Request>,
    /// Whether the server has sent anything since that request.
    pub is_answered: bool,
    /// From one request to the next, which no answer has exceeded.
    longest_gap: Duration,
}

impl State {
    /// The behaviour has sent something, and now waits for that packet.
    pub(super) fn note_exchange(&mut self, awaited: PacketIndex, since: Instant, timeout: Duration) {
        if self.is_in_timed_request() {
            return;
        }
        let exchanges = self.exchanges.get_or_insert_default();
        if let Some(last) = &exchanges.last {
            if !exchanges.is_answered {
                return;
            }
            if let Some((_, count)) = exchanges.answers.iter_mut().find(|(kind, _)| *kind == last.kind) {
                *count = count.saturating_add(1);
            } else if exchanges.answers.len() < MAX_KINDS {
                exchanges.answers.push((last.kind, 1));
            }
            exchanges.longest_gap = exchanges.longest_gap.max(since.saturating_duration_since(last.since));
            self.link.worker.last_answered_request.update(|newest| newest.max(Some(last.since)));
        }
        exchanges.last = Some(Request { kind: Kind { awaited, timeout }, since });
        exchanges.is_answered = false;
    }

    /// A request of a kind that the server used to answer, since which it has sent nothing.
    pub(super) fn doubt_exchange(&self) -> Option<Unanswered> {
        let exchanges = self.exchanges.as_ref().filter(|exchanges| !exchanges.is_answered)?;
        let request = exchanges.last.as_ref()?;
        let worker = &self.link.worker;
        let is_usual = exchanges.answers.iter().any(|&(kind, count)| kind == request.kind && count >= USUAL_ANSWERS);
        let is_overdue = request.since + MARGIN + 2 * exchanges.longest_gap < self.link.now();
        // Then this one was merely lost.
        let has_answered_others = worker.last_answered_request.get() > Some(request.since);
        if !is_usual || !is_overdue || has_answered_others || self.may_go_unanswered() {
            return None;
        }
        let name = &worker.schema().packet(request.kind.awaited).name;
        let doubt = Doubt::new(format!("no `{name}` came"), request.since, exchanges.longest_gap);
        // A script that gives up early reckons with no answer, so the server's close decides, where there is one.
        if request.kind.timeout < doubt.deadline - request.since && self.can_judge_close() {
            return None;
        }
        Some(Unanswered { doubt, timing: None, waits_before: None })
    }
}
