//! A wait whose timeout the caller may set.

use std::pin::{Pin, pin};
use std::task::{Context, Poll};
use std::time::Duration;

use futures::future::LocalBoxFuture;

use crate::{Bot, Outcome};

/// A wait that begins when it is first polled. Dropping it cancels it.
///
/// It fails with [`cause::TIMEOUT`](crate::cause::TIMEOUT) after [`DEFAULT_TIMEOUT`](crate::DEFAULT_TIMEOUT). A walk
/// does so only for lack of progress.
#[must_use = "a wait does nothing until it is awaited"]
pub struct Waiting<'a, T> {
    timeout: Duration,
    begin: Option<Box<dyn FnOnce(Duration) -> Running<'a, T> + 'a>>,
    running: Option<Running<'a, T>>,
}

type Running<'a, T> = LocalBoxFuture<'a, Outcome<T>>;

impl<'a, T: 'a> Waiting<'a, T> {
    /// `wait` is given the timeout that was chosen.
    pub(super) fn new<F>(bot: Bot, timeout: Duration, wait: impl FnOnce(Duration) -> F + 'a) -> Self
    where
        F: Future<Output = Outcome<T>> + 'a,
    {
        let begin = move |timeout| -> Running<'a, T> {
            Box::pin(async move {
                let mut wait = pin!(wait(timeout));
                match futures::poll!(&mut wait) {
                    Poll::Pending => wait.await,
                    // Only a stream's backlog succeeds at once, and that comes to an end.
                    Poll::Ready(Ok(value)) => Ok(value),
                    Poll::Ready(Err(failure)) => bot.never_at_once(async { Err(failure) }).await,
                }
            })
        };
        Waiting { timeout, begin: Some(Box::new(begin)), running: None }
    }

    /// Gives all of it this long. It has no effect once the wait has begun.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }
}

impl<T> Future for Waiting<'_, T> {
    type Output = Outcome<T>;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<Outcome<T>> {
        if let Some(begin) = self.begin.take() {
            self.running = Some(begin(self.timeout));
        }
        self.running.as_mut().expect("it has just begun, if not before").as_mut().poll(cx)
    }
}
