//! Data that every other layer speaks of. Nothing here has a clock, a socket or a bot.

mod accounts;
mod allowance;
mod bounded;
pub mod cause;
mod event;
mod failure;
mod http;
mod interner;
mod position;
pub mod screen;
mod target;
pub mod text;
mod tracking;
pub mod value;
pub mod world;

use std::time::Duration;

pub use accounts::Accounts;
pub use allowance::Allowance;
pub(crate) use bounded::read_within;
pub use cause::Cause;
pub use event::{ChatKind, Event, EventKind, OfferKind, TitleKind};
pub use failure::{Failure, Outcome, SetupError};
pub(crate) use http::with_json;
pub use http::{HttpRequest, HttpResponse};
pub(crate) use interner::Interner;
pub use position::{Direction, Goal, Position, WalkOptions};
pub use target::Target;
pub(crate) use tracking::Topics;
pub use tracking::{Topic, Tracking};

/// Values for a behaviour's `vars`, or for a game's settings.
pub type Vars = toml::Table;

/// How long a wait lasts unless told otherwise.
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

/// As good as for ever, and within what every clock can hold.
pub(crate) const LONGEST_WAIT: Duration = Duration::from_secs(30 * 365 * 24 * 3600);
