//! Why something failed, as a name to count and match on.
//!
//! These are the causes that every game shares. A game declares its own in the same way, and lists them in its entry.

use super::Interner;

/// A kind of failure, and whether it is worth trying again after one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Cause {
    name: &'static str,
    may_retry: bool,
}

impl Cause {
    /// One that may go away by itself, so that `--reconnect` tries again.
    pub const fn passing(name: &'static str) -> Cause {
        Cause { name, may_retry: true }
    }

    /// One after which connecting again would not help, or could lock the account or throw its owner out.
    pub const fn lasting(name: &'static str) -> Cause {
        Cause { name, may_retry: false }
    }

    /// The shared cause of that name, or else a [passing](Cause::passing) one of a script's own.
    pub fn named(name: &str) -> Cause {
        static MADE_UP: Interner = Interner::new();
        if let Some(&shared) = ALL.iter().find(|cause| cause.name == name) {
            return shared;
        }
        MADE_UP.intern(name).map_or(SCRIPT, Cause::passing)
    }

    /// Of an HTTP answer that refuses a request.
    pub const fn of_http_status(status: u16) -> Cause {
        match status {
            401 => WRONG_PASSWORD,
            403 => LOGIN_REFUSED,
            429 | 503 => SERVER_FULL,
            _ => HTTP_STATUS,
        }
    }

    /// As scripts, thresholds and results spell it.
    pub const fn name(self) -> &'static str {
        self.name
    }

    /// Whether connecting again may help.
    pub const fn may_retry(self) -> bool {
        self.may_retry
    }
}

impl From<&'static str> for Cause {
    fn from(name: &'static str) -> Cause {
        Cause::named(name)
    }
}

impl std::fmt::Display for Cause {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(self.name)
    }
}

impl serde::Serialize for Cause {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name)
    }
}

/// Declares a constant for each cause, and `ALL`, which lists them.
///
/// ```
/// bot_core::causes! {
///     /// The realm takes no more players for now.
///     QUEUE_FULL = passing("queue_full");
/// }
/// assert!(ALL[0].may_retry());
/// ```
#[macro_export]
macro_rules! causes {
    ($($(#[$doc:meta])* $constant:ident = $kind:ident($name:literal);)*) => {
        $($(#[$doc])* pub const $constant: $crate::Cause = $crate::Cause::$kind($name);)*
        /// Every cause of this module.
        pub const ALL: &[$crate::Cause] = &[$($constant),*];
    };
}

causes! {
    /// Nothing listens at the target.
    REFUSED = passing("refused");
    /// No connection could be made for another reason.
    UNREACHABLE = passing("unreachable");
    /// This machine has run out of file descriptors.
    NO_DESCRIPTORS = passing("no_descriptors");
    /// This machine has run out of local ports.
    NO_PORTS = passing("no_ports");
    /// The server hung up between two frames.
    CLOSED = passing("closed");
    /// The server hung up inside a frame.
    CUT_FRAME = passing("cut_frame");
    /// The server hung up and gave a reason.
    KICKED = passing("kicked");
    /// The server has stopped sending or answering.
    SILENT = passing("silent");
    /// The server has stopped reading.
    STALLED = passing("stalled");
    /// The server's bytes make no sense.
    PROTOCOL = passing("protocol");
    /// An HTTP server answered with a status that has no cause of its own.
    HTTP_STATUS = passing("http_status");
    /// The two sides cannot agree on TLS, or the server ended it with an alert.
    TLS = passing("tls");
    /// A wait ran out.
    TIMEOUT = passing("timeout");

    /// The server wants another version of the client.
    WRONG_VERSION = lasting("wrong_version");
    /// The server refused the password or token.
    WRONG_PASSWORD = lasting("wrong_password");
    /// One side refused the other's TLS certificate, or the server wanted one and got none.
    BAD_CERTIFICATE = lasting("bad_certificate");
    /// The account, character or address is banned.
    BANNED = lasting("banned");
    /// Another login took the account over.
    DISPLACED = lasting("displaced");
    /// The account is in use, perhaps by the bot's own stale connection.
    ALREADY_ONLINE = passing("already_online");
    /// The server takes no more players.
    SERVER_FULL = passing("server_full");
    /// The server wants a signed-in account.
    ONLINE_MODE = lasting("online_mode");
    /// The server does not allow the account's or character's name.
    BAD_NAME = lasting("bad_name");
    /// Someone else has that name.
    NAME_TAKEN = lasting("name_taken");
    /// The account has no such character, and none was to be made.
    NO_CHARACTER = lasting("no_character");
    /// The server makes no new account or character.
    CREATION_REFUSED = lasting("creation_refused");
    /// The server refused the login with a code that is not known. Trying again could lock the account.
    LOGIN_REFUSED = lasting("login_refused");
    /// The server sent the bot on to a host that is not allowed.
    ADDRESS_REFUSED = lasting("address_refused");
    /// The bot held back from something that a limit of the server forbids.
    OVER_LIMIT = lasting("over_limit");

    /// The bot has no connection, or is not in the world.
    NOT_CONNECTED = passing("not_connected");
    /// The packet cannot be sent in the connection's present state.
    WRONG_STATE = passing("wrong_state");
    /// A walk found no way.
    BLOCKED = passing("blocked");
    /// One of the user's map files cannot be read.
    BAD_MAP = passing("bad_map");
    /// The bot is dead.
    DEAD = passing("dead");
    /// The entity that an action was about has left view.
    GONE = passing("gone");
    /// There is no such item in the inventory or the shop.
    NO_ITEM = passing("no_item");
    /// The server turned an action down.
    DENIED = passing("denied");
    /// The game has no such action.
    UNSUPPORTED = passing("unsupported");
    /// Another movement, or death, ended the action.
    CANCELLED = passing("cancelled");

    /// A mistake in the behaviour.
    SCRIPT = lasting("script");
    /// The script cannot work at all, which stops the whole run.
    BAD_SCRIPT = lasting("bad_script");
    /// A Rust behaviour or session panicked.
    PANIC = lasting("panic");
    /// The bot had not got in by the end of the run.
    STILL_JOINING = passing("still_joining");
    /// A script that had to return had not by the end of the run.
    UNFINISHED = passing("unfinished");
    /// The bot left of its own will.
    QUIT = passing("quit");
}
