//! One bot without I/O, apart from the [task](task) that gives it a socket and a timer.
//!
//! # Turns
//!
//! A bot runs in turns, on one thread. In each, its owner calls the [`Engine`] in this order:
//!
//! 1. [`Engine::connected`] or [`Engine::lose`], if a connection was being made.
//! 2. [`Engine::received`] for each read, or [`Engine::closed`]. Reading comes before timers, so that a busy thread does
//!    not time out on an answer that is already there.
//! 3. [`Engine::tick`], if [`Engine::deadline`] has passed.
//! 4. [`Engine::poll`], for futures that something outside the bot has woken.
//! 5. [`Engine::settle`], which says what to do with the socket. Then the owner writes the outbox, in one call.
//!
//! A frame goes to the session, then to the behaviour's handlers and waits. Then come the events that the session made
//! of it, and last the verbs that wait for an answer. All of them run before the next frame is cut.
//!
//! # Re-entrancy
//!
//! A [`Session`] is called with the bot's state borrowed. It acts only through its [`Link`], whose events and other
//! signals are queued until it has returned. A [`Driver`] is called with nothing borrowed, so a behaviour may call any
//! method of any bot of its thread. Those methods only change state and add waits: none calls a driver. So a behaviour
//! is never entered from inside itself.
//!
//! # Panics
//!
//! The owner catches a panic around a whole turn, and calls [`Engine::end_after_panic`] in place of the rest of it.
//!
//! # Phases
//!
//! A bot's connection goes through the [`Phase`]s `Offline`, `Queued`, `Dialing` and `Open`, and a hop goes back to
//! `Dialing`. The bot is *online* from the session's `Joined` event until the connection is lost. Once it has an
//! [`Ending`], the next `settle` restarts its behaviour (after a lost connection or an edit), gives it
//! [overtime](overtime), or finishes it.

mod attempt;
pub(crate) mod chat_queue;
mod crowd;
mod deadlines;
mod destination;
mod dispatch;
mod doubt;
mod echo;
mod ending;
mod exchanges;
mod farewell;
mod further;
mod handlers;
pub(crate) mod http;
mod layered;
mod lifecycle;
mod link;
mod mailbox;
mod measuring;
mod messages;
mod overtime;
mod panics;
pub(crate) mod post;
mod recorded;
mod replies;
mod requests;
mod restart;
mod rhythm;
mod roster;
mod secrets;
mod session;
mod setup;
mod shared;
mod silence;
mod speech;
mod state;
mod stores;
mod task;
mod timed;
mod tracking;
mod verb_table;
mod waits;
mod worker;

pub use attempt::Attempt;
pub use chat_queue::ChatPace;
pub(crate) use crowd::{Plan, PlannedRole, Share};
pub use destination::Destination;
pub(crate) use dispatch::Engine;
pub use doubt::Doubt;
pub(crate) use ending::JOIN_GRACE;
pub use handlers::{Handlers, Need, Routes};
pub use link::Link;
pub use mailbox::Subscription;
pub(crate) use measuring::Bearings;
pub(crate) use panics::{Panic, catch_panic};
pub(crate) use rhythm::Rhythm;
pub(crate) use secrets::RunSecrets;
pub use secrets::{PASSWORD_VARIABLE, masked_toml_error};
pub(crate) use session::downcast_session;
pub use session::{Admission, Game, Session};
pub use setup::{Notice, Setup};
pub(crate) use shared::Shared;
pub use state::Bot;
pub(crate) use state::{Driver, State};
use state::{Ending, Phase};
pub(crate) use stores::OpenStore;
pub(crate) use task::spawn;
pub(crate) use timed::{Strand, TimedId};
pub(crate) use verb_table::{Legs, VerbEntry};
pub use verb_table::{Parameter, VerbRules, VerbSpec, Verbs};
pub(crate) use waits::{Until, WaitId, Waits, Wake, Watch};
pub(crate) use worker::Worker;
