//! Ending a bot whose behaviour or session has panicked.
//!
//! The engine's owner catches a panic around a whole turn, which costs nothing until there is one. By then unwinding
//! has given back every borrow of the bot's state and of the thread's buffers, so the other bots go on as before.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

use super::ending::SocketWork;
use super::overtime::Stopped;
use super::{Ending, Engine};
use crate::{Failure, cause};

/// What was given to `panic!`.
pub(crate) type Panic = Box<dyn Any + Send>;

/// Whatever `work` leaves half done belongs to one bot, and that bot is then ended.
#[inline]
pub(crate) fn catch_panic<T>(work: impl FnOnce() -> T) -> Result<T, Panic> {
    catch_unwind(AssertUnwindSafe(work))
}

impl Failure {
    pub(crate) fn of_panic(panic: &Panic) -> Failure {
        let text = panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref::<&str>().copied());
        Failure::new(cause::PANIC, format!("panicked: {}", text.unwrap_or("(no message)")))
    }
}

impl Engine {
    /// Fails the bot, and drops its session and behaviour so that neither is called again.
    #[cold]
    pub fn stop_after_panic(&mut self, panic: &Panic) {
        let mut state = self.bot.state();
        let session = state.session.take();
        let awaited = state.link.awaited.take();
        state.overtime = None;
        drop(state);
        self.driver = Rc::new(Stopped);
        // Their destructors are their code too, and may panic in turn.
        let _ = catch_panic(|| drop(session));
        let _ = catch_panic(|| drop(awaited));
        let _ = catch_panic(|| self.bot.drop_jobs());
        let _ = catch_panic(|| self.behaviour.release());

        let mut state = self.bot.state();
        state.waits.all.clear();
        state.link.signals.clear();
        state.unread = None;
        state.ending = Some(Ending::Failed(Box::new(Failure::of_panic(panic))));
    }

    /// Takes the place of the rest of a turn that has panicked. The bot has then ended.
    #[cold]
    pub fn end_after_panic(&mut self, panic: &Panic) -> SocketWork {
        self.stop_after_panic(panic);
        catch_panic(|| self.settle()).unwrap_or_else(|_| {
            // Even then, the run must not wait for this bot.
            let worker = self.bot.worker();
            worker.bot_failed(&Failure::of_panic(panic), &self.bot.name(), Vec::new());
            worker.dismiss(self.bot.key());
            SocketWork { ended: true, ..SocketWork::default() }
        })
    }
}
