//! Waiting for an answer from a server that refuses most requests with silence, or with a line in the chat.

use std::time::Duration;

use super::Mir2Bot;
use crate::games::mir2::chat::NOTICE;
use crate::games::mir2::packets::{ChatLine, Ping, Pong};
use crate::games::mir2::session::Mir2Session;
use crate::kit::verbs::{PATIENCE, refused, unanswered};
use crate::{Answer, Failure, Outcome, Verb};

/// A notice does not say what it is about. It is taken for the refusal unless the answer is just behind it.
const PATIENCE_AFTER_NOTICE: Duration = Duration::from_millis(500);
/// Most answers come sooner, and so cost no keep-alive.
const SUSPICION_AFTER: Duration = Duration::from_millis(250);

/// A verb's watch for its answer, which it gives as `Ok`. `Err` is a notice, or else the echo of a keep-alive.
pub(super) type Watch<'a, T> = Answer<'a, Mir2Session, Result<T, Option<String>>>;

/// What came of a request.
pub(super) struct Reply<T> {
    pub answer: Option<T>,
    /// What the server wrote in the chat meanwhile.
    pub notice: Option<String>,
    /// The server has dealt with the request, and has said nothing.
    is_ignored: bool,
}

/// Waits for what `watch` takes for the answer, and listens for a notice meanwhile.
pub(super) async fn reply<'a, T: 'static>(
    bot: &'a Mir2Bot,
    watch: impl Fn(Watch<'a, T>) -> Watch<'a, T>,
) -> Outcome<Reply<T>> {
    let first = or_notice(watch(bot.answer(PATIENCE))).await?;
    conclude(bot, watch, first).await
}

/// [`reply`] for a request that the server may refuse by saying nothing.
///
/// The server deals with such requests in order. So once a later keep-alive has come back, no answer will.
pub(super) async fn reply_or_silence<'a, T: 'static>(
    bot: &'a Mir2Bot,
    watch: impl Fn(Watch<'a, T>) -> Watch<'a, T>,
) -> Outcome<Reply<T>> {
    let mut first = or_notice(watch(bot.answer(SUSPICION_AFTER))).await?;
    if first.is_none() {
        first = or_echo(bot, or_notice(watch(bot.answer(PATIENCE - SUSPICION_AFTER))))?.await?;
    }
    conclude(bot, watch, first).await
}

/// Waits until all that the server has sent in answer to the requests so far has been read.
pub(super) async fn catch_up(bot: &Mir2Bot) -> Outcome {
    or_echo::<()>(bot, bot.answer(PATIENCE))?.await.map(drop)
}

async fn conclude<'a, T: 'static>(
    bot: &'a Mir2Bot,
    watch: impl Fn(Watch<'a, T>) -> Watch<'a, T>,
    first: Option<Result<T, Option<String>>>,
) -> Outcome<Reply<T>> {
    let mut reply = Reply { answer: None, notice: None, is_ignored: false };
    match first {
        None => {}
        Some(Ok(answer)) => reply.answer = Some(answer),
        Some(Err(None)) => reply.is_ignored = true,
        Some(Err(notice)) => {
            reply.notice = notice;
            reply.answer = or_echo(bot, watch(bot.answer(PATIENCE_AFTER_NOTICE)))?.await?.and_then(Result::ok);
        }
    }
    Ok(reply)
}

fn or_notice<T: 'static>(watch: Watch<T>) -> Watch<T> {
    watch.on::<ChatLine>(|line, _, _| (line.kind() == NOTICE).then(|| Err(Some(line.text().to_owned()))))
}

/// Sends a keep-alive, and makes its echo end the watch.
fn or_echo<'a, T: 'static>(bot: &Mir2Bot, watch: Watch<'a, T>) -> Outcome<Watch<'a, T>> {
    let time = bot.with(|_, link| {
        // The number is unlike those of the session's own keep-alives.
        let time = link.random.i64(1 << 41..1 << 42);
        link.send(Ping { time })?;
        Ok(time)
    })?;
    Ok(watch.on::<Pong>(move |pong, _, _| (pong.time() == time).then_some(Err(None))))
}

impl<T> Reply<T> {
    /// The answer; or else the notice or the server's silence as a refusal of `V`; or else a timeout.
    pub fn required<V: Verb>(self) -> Outcome<T> {
        self.explained::<V>("it gives no reason")
    }

    /// [`Reply::required`], with what the server's silence can mean.
    pub fn explained<V: Verb>(self, reasons: &str) -> Outcome<T> {
        let is_ignored = self.is_ignored;
        self.or_else::<V>(|| if is_ignored { refused::<V>(reasons) } else { unanswered::<V>() })
    }

    /// [`Reply::required`] for a request that brings an item, which the server ignores if there is no room for it.
    pub fn delivered<V: Verb>(self) -> Outcome<T> {
        self.or_else::<V>(|| {
            Failure::denied(format!("the server ignores `{}`; the bag may be full or too heavy", V::SPEC.name))
        })
    }

    fn or_else<V: Verb>(self, silence: impl FnOnce() -> Failure) -> Outcome<T> {
        self.answer.ok_or_else(|| self.notice.map_or_else(silence, refused::<V>))
    }
}

impl Reply<bool> {
    /// For an answer that says yes or no. `reasons` is what a no can mean if no notice came with it.
    pub fn granted<V: Verb>(self, reasons: &str) -> Outcome {
        match self.answer {
            Some(false) => Err(refused::<V>(self.notice.as_deref().unwrap_or(reasons))),
            _ => self.explained::<V>(reasons).map(drop),
        }
    }
}
