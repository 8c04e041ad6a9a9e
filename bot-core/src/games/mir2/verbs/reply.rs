//! Waiting for an answer from a server that refuses most requests with silence, or with a line in the chat.

use std::time::Duration;

use super::Mir2Bot;
use crate::games::mir2::chat::NOTICE;
use crate::games::mir2::packets::ChatLine;
use crate::games::mir2::session::Mir2Session;
use crate::kit::verbs::{PATIENCE, refused, unanswered};
use crate::{Answer, Failure, Outcome, Verb};

/// A notice does not say what it is about. It is taken for the refusal unless the answer is just behind it.
const PATIENCE_AFTER_NOTICE: Duration = Duration::from_millis(500);

/// A verb's watch for its answer, which it gives as `Ok`. `Err` is a notice.
type Watch<'a, T> = Answer<'a, Mir2Session, Result<T, String>>;

/// What came of a request.
pub(super) struct Reply<T> {
    pub answer: Option<T>,
    /// What the server wrote in the chat meanwhile.
    pub notice: Option<String>,
}

/// Waits for what `watch` takes for the answer, and listens for a notice meanwhile.
pub(super) async fn reply<'a, T: 'static>(
    bot: &'a Mir2Bot,
    watch: impl Fn(Watch<'a, T>) -> Watch<'a, T>,
) -> Outcome<Reply<T>> {
    let first = watch(bot.answer(PATIENCE))
        .on::<ChatLine>(|line, _, _| (line.kind() == NOTICE).then(|| Err(line.text().to_owned())))
        .await?;
    match first {
        None => Ok(Reply { answer: None, notice: None }),
        Some(Ok(answer)) => Ok(Reply { answer: Some(answer), notice: None }),
        Some(Err(notice)) => {
            let late = watch(bot.answer(PATIENCE_AFTER_NOTICE)).await?;
            Ok(Reply { answer: late.and_then(Result::ok), notice: Some(notice) })
        }
    }
}

impl<T> Reply<T> {
    /// The answer; or else the notice as a refusal of `V`; or else a timeout.
    pub fn required<V: Verb>(self) -> Outcome<T> {
        self.or_else::<V>(unanswered::<V>)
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
