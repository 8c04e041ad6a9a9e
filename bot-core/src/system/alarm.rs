//! The one timer of a task that has many deadlines.

use std::pin::Pin;
use std::task::Context;
use std::time::Instant;

use tokio::time::Sleep;

pub(crate) struct Alarm<'a> {
    timer: Pin<&'a mut Sleep>,
    armed: Option<Instant>,
}

impl<'a> Alarm<'a> {
    pub fn new(timer: Pin<&'a mut Sleep>) -> Self {
        Alarm { timer, armed: None }
    }

    /// True once each time it goes off.
    #[inline]
    pub fn has_rung(&mut self) -> bool {
        self.armed.take_if(|_| self.timer.is_elapsed()).is_some()
    }

    /// Wakes the task by then. Going off too early costs one idle turn, which is cheaper than moving at every packet.
    #[inline]
    pub fn ring_by(&mut self, deadline: Option<Instant>, cx: &mut Context) {
        if let Some(deadline) = deadline.filter(|&next| self.armed.is_none_or(|armed| next < armed)) {
            self.armed = Some(deadline);
            self.timer.as_mut().reset(deadline.into());
            if self.timer.as_mut().poll(cx).is_ready() {
                cx.waker().wake_by_ref();
            }
        }
    }
}
