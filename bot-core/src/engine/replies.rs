//! Requests that carry a number, and the packets that bring it back. The protocol's `[requests]` table says which.

use std::num::NonZeroU32;
use std::rc::Rc;
use std::time::Duration;

use bot_packets::schema::Requests;
use bot_packets::{Packet, PacketIndex};

use super::{Bot, Until, WaitId};
use crate::{Failure, Outcome, cause, text};

/// A refusal's message has this many characters of the packet.
const LONGEST_QUOTE: usize = 300;

/// A request that is about to be sent.
pub(crate) struct Request<'a> {
    pub settings: &'a Requests,
    pub number: NonZeroU32,
    /// Its answers and refusals.
    pub replies: Rc<[PacketIndex]>,
}

impl Bot {
    fn request_settings(&self) -> Option<&Requests> {
        self.worker().setup.dialect.protocol.manifest.requests.as_ref()
    }

    /// `answer` takes the place of the protocol's `answers`.
    pub(crate) fn prepare_request(&self, answer: Option<&str>) -> Outcome<Request<'_>> {
        let bad_script = |message: &str| Failure::new(cause::BAD_SCRIPT, message);
        let settings = self.request_settings().ok_or_else(|| {
            bad_script("`request` needs a `[requests]` table in protocol.toml, to say which field numbers a request")
        })?;
        let usual = settings.answers.iter().filter(|_| answer.is_none()).map(String::as_str);
        let mut names = answer.into_iter().chain(usual);
        let first =
            names.next().ok_or_else(|| bad_script("give `request` an `answer`, or `[requests]` its `answers`"))?;
        let mut replies = self.worker().family(first)?;
        for name in names.chain(settings.refusals.iter().map(String::as_str)) {
            replies = replies.iter().chain(&*self.worker().family(name)?).copied().collect();
        }
        Ok(Request { settings, number: self.free_number(settings.highest_id())?, replies })
    }

    /// Numbers follow the count of packets sent, so a late answer is not taken for that of a newer request.
    fn free_number(&self, highest: u32) -> Outcome<NonZeroU32> {
        let state = self.state();
        let waits = &state.waits.all;
        let mut numbers = (0..=waits.len() as u32).map(|later| state.requests.wrapping_add(later) % highest);
        numbers
            .find_map(|below| {
                NonZeroU32::new(below + 1).filter(|&it| waits.iter().all(|wait| wait.request != Some(it)))
            })
            .ok_or_else(|| Failure::script(format!("all {highest} request numbers are waiting for their answers")))
    }

    pub(crate) fn await_reply(&self, request: Request, timeout: Duration) -> WaitId {
        let id = self.begin_wait(Until::Packet(request.replies), self.worker().now(), timeout);
        if let Some(wait) = self.state().waits.all.last_mut() {
            wait.request = Some(request.number);
        }
        id
    }

    /// Servers give a number back as a number or as text.
    #[inline(never)]
    pub(crate) fn is_reply(&self, packet: &Packet, number: NonZeroU32) -> bool {
        let Some(settings) = self.request_settings() else { return false };
        let stated = packet.get(settings.answer_id());
        stated.as_f64().or_else(|| stated.as_str()?.parse().ok()) == Some(number.get().into())
    }

    /// The failure that a reply stands for, if it turns its request down.
    #[inline(never)]
    pub(super) fn refusal(&self, packet: &Packet) -> Option<Failure> {
        let def = packet.def;
        self.request_settings()?.refusals.iter().find(|&name| *name == def.name || def.ancestors.contains(name))?;
        let mut message = format!("the answer was `{}`", def.name);
        if self.worker().schema().packets_with_secrets().all(|index| index != def.index) {
            let fields = serde_json::to_string(&packet.fields).unwrap_or_default();
            let quote: String = self.worker().setup.masked(&fields).chars().take(LONGEST_QUOTE).collect();
            message += &format!(": {}", text::printable(&quote));
        }
        Some(Failure::new(cause::DENIED, message))
    }
}
