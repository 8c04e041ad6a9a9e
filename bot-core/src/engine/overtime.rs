//! The time between the end of a behaviour and the end of its bot.
//!
//! A server that has died looks like a healthy one whose last answers are still on their way. So a bot that is owed
//! something stays connected, with its behaviour stopped, until that comes or clearly will not. A bot that leaves of its
//! own will also stays until its queued chat lines have left.

use std::rc::Rc;
use std::time::{Duration, Instant};

use bot_packets::{Packet, Side};

use super::timed::Unanswered;
use super::{Driver, Ending, Engine, Phase, State, WaitId, Wake};
use crate::{Doubt, Event, LONGEST_WAIT, Outcome};

/// A doubt that would take longer than this to settle is dropped.
const LONGEST: Duration = Duration::from_secs(5);

pub(super) struct Overtime {
    pub began: Instant,
    /// When all that the bot had sent by then has left it. A game may hold writes back.
    written_at: Instant,
    /// How the bot ends unless the server is found dead.
    pub ending: Ending,
    request: Option<Unanswered>,
    /// How many of the behaviour's waits were kept for that request.
    request_waits: usize,
    /// When to look again.
    pub deadline: Option<Instant>,
}

/// Takes the behaviour's place.
pub(super) struct Stopped;

impl Driver for Stopped {
    fn start(&self) {}

    fn packet(&self, _: &Packet) {}

    fn event(&self, _: &Event) {}

    fn wake(&self, _: WaitId, _: Outcome<Wake>) {}

    fn has_returned(&self) -> bool {
        true
    }

    fn reset(&self) {}

    fn release(&self) {}
}

impl State {
    /// What the server owes the session and the chat. A request that leaves after both times does not count.
    fn own_doubt(&self, at: Instant, written_at: Instant) -> Option<Doubt> {
        let echo = self.echoes.as_ref().and_then(|echoes| echoes.doubt(&self.link));
        let session = self.session.as_ref().and_then(|session| session.doubt(at));
        let latest = written_at.max(at + self.link.write_delay());
        Doubt::first([echo, session].map(|doubt| doubt.filter(|doubt| doubt.since <= latest)))
    }

    /// Keeps only the behaviour's waits for the server that began after `first`, with nothing to time them out.
    fn keep_waits_after(&mut self, first: WaitId) {
        self.waits.all.retain(|wait| wait.id > first && wait.until.is_for_server());
        let never = self.link.now() + LONGEST_WAIT;
        for wait in &mut self.waits.all {
            wait.deadline = never;
        }
    }
}

impl Engine {
    /// Stops the behaviour and keeps the connection, unless the bot can end at once.
    pub(super) fn begin_overtime(&mut self, ending: &Ending) -> bool {
        let worker = self.bot.worker();
        let mut state = self.bot.state();
        let is_orderly = matches!(ending, Ending::Left | Ending::Stopped);
        if !is_orderly || state.phase != Phase::Open || state.overtime.is_some() || worker.side == Side::Server {
            return false;
        }
        let mut request = None;
        if worker.has_live_server.get() {
            request = state.unanswered_request().or_else(|| state.doubt_exchange());
            let _ = state.with_session(|session, link| session.probe(link));
        }
        // The clock is read after the probe, which would otherwise seem to have left after the end.
        let began = worker.now();
        let written_at = state.link.write_due().unwrap_or(began);
        state.abandon_timed();
        if request.is_none() && state.own_doubt(began, written_at).is_none() && state.link.queued_lines() == 0 {
            return false;
        }
        drop(state);

        self.bot.drop_jobs();
        self.driver = Rc::new(Stopped);
        let mut state = self.bot.state();
        let _ = state.with_session(|session, link| session.walk(None, link));
        state.keep_waits_after(request.as_ref().and_then(|it| it.waits_before).unwrap_or(WaitId::MAX));
        state.dismiss_further_connections();
        state.subscribed_packets.clear();
        state.subscribed_events.clear();
        state.refresh_interest();
        state.ending = None;
        state.overtime = Some(Box::new(Overtime {
            began,
            written_at,
            ending: ending.clone(),
            request,
            request_waits: state.waits.all.len(),
            deadline: None,
        }));
        state.review_overtime();
        true
    }

    /// Gives the behaviour back, for it to be told of the end and released.
    pub(super) fn end_overtime(&mut self) {
        if self.bot.state().overtime.take().is_some() {
            self.driver = self.behaviour.clone();
        }
    }
}

impl State {
    /// The doubt about the behaviour's last request, unless the server has since shown that it answers those.
    fn review_request(&self, overtime: &mut Overtime) -> Option<Doubt> {
        let request = overtime.request.as_ref()?;
        let mut attempts = self.link.worker.open_attempts();
        let is_answered = match request.waits_before {
            Some(_) => self.waits.all.len() < overtime.request_waits,
            None => !self.link.awaits_bytes && overtime.began < request.doubt.deadline,
        };
        if is_answered {
            if let Some(timing) = &request.timing {
                attempts.answered_late(timing, self.link.now());
            }
            overtime.request = None;
            return None;
        }
        // A recent request may simply have been lost, if other bots' later ones were answered.
        let last_answer = request.timing.as_ref().and_then(|timing| attempts.history(timing)?.last_answer);
        let may_be_lost = overtime.began < request.doubt.deadline && last_answer > Some(request.doubt.since);
        (!may_be_lost).then(|| request.doubt.clone())
    }

    /// Ends the bot if nothing is left to wait for, or if the server has had its time.
    #[cold]
    pub(super) fn review_overtime(&mut self) {
        let Some(mut overtime) = self.overtime.take_if(|_| self.ending.is_none()) else { return };
        let now = self.link.now();
        let end_of_run = self.stop_at.filter(|&end| now < end);
        let has_time = matches!(overtime.ending, Ending::Left) && end_of_run == self.stop_at;
        let is_speaking = has_time && self.line_due().is_some();
        let request = self.review_request(&mut overtime);
        let last_line = self.link.chat.as_ref().and_then(|queue| queue.last_line()).filter(|_| has_time);
        let ended_at = last_line.map_or(overtime.began, |last| last.max(overtime.began));
        let own = self.own_doubt(ended_at, overtime.written_at).filter(|_| self.link.worker.has_live_server.get());
        let doubt = Doubt::first([request, own]).filter(|doubt| doubt.deadline <= ended_at + LONGEST);
        self.ending = match &doubt {
            Some(doubt) if doubt.deadline <= now => Some(Ending::Failed(Box::new(doubt.failure(now)))),
            None if !is_speaking => Some(overtime.ending.clone()),
            _ => None,
        };
        overtime.deadline = doubt.map(|doubt| doubt.deadline).into_iter().chain(end_of_run).min();
        self.overtime = Some(overtime);
    }
}
