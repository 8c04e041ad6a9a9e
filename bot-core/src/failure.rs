//! Why a wait, a connection or a bot failed, and why a run could not start.

use std::io::ErrorKind;

use bot_net::{ConnectionError, FrameError, SendError};

/// The causes that every game shares. A game's session adds its own, such as `banned`.
pub mod cause {
    pub const REFUSED: &str = "refused";
    pub const UNREACHABLE: &str = "unreachable";
    pub const CLOSED: &str = "closed";
    pub const CUT_FRAME: &str = "cut_frame";
    pub const PROTOCOL: &str = "protocol";
    pub const KICKED: &str = "kicked";
    pub const TIMEOUT: &str = "timeout";
    pub const STALLED: &str = "stalled";
    pub const WRONG_VERSION: &str = "wrong_version";
    pub const WRONG_PASSWORD: &str = "wrong_password";
    pub const BANNED: &str = "banned";
    /// Another login took the account over.
    pub const DISPLACED: &str = "displaced";
    pub const ALREADY_ONLINE: &str = "already_online";
    pub const SERVER_FULL: &str = "server_full";
    /// The bot held back from something that a limit of the server forbids.
    pub const OVER_LIMIT: &str = "over_limit";
    pub const ADDRESS_REFUSED: &str = "address_refused";
    pub const NO_DESCRIPTORS: &str = "no_descriptors";
    pub const NO_PORTS: &str = "no_ports";
    pub const NOT_CONNECTED: &str = "not_connected";
    pub const WRONG_STATE: &str = "wrong_state";
    /// A walk found no way.
    pub const BLOCKED: &str = "blocked";
    pub const DEAD: &str = "dead";
    /// The entity that an action was about has left view.
    pub const GONE: &str = "gone";
    pub const NO_ITEM: &str = "no_item";
    /// The server turned an action down.
    pub const DENIED: &str = "denied";
    pub const UNSUPPORTED: &str = "unsupported";
    /// The server has sent no whole packet for longer than the protocol allows.
    pub const SILENT: &str = "silent";
    pub const CANCELLED: &str = "cancelled";
    /// A mistake in the behaviour.
    pub const SCRIPT: &str = "script";
    /// The script cannot work at all, which stops the whole run.
    pub const BAD_SCRIPT: &str = "bad_script";
    pub const STILL_JOINING: &str = "still_joining";
    pub const UNFINISHED: &str = "unfinished";
    pub const QUIT: &str = "quit";
    pub const ONLINE_MODE: &str = "online_mode";
    pub const BAD_NAME: &str = "bad_name";

    /// Every cause that sockbot and its built-in games give. A script or a Lua session can raise others.
    #[rustfmt::skip]
    pub const ALL: &[&str] = &[
        REFUSED, UNREACHABLE, CLOSED, CUT_FRAME, PROTOCOL, KICKED, TIMEOUT, STALLED, WRONG_VERSION, WRONG_PASSWORD,
        BANNED, DISPLACED, ALREADY_ONLINE, SERVER_FULL, OVER_LIMIT, ADDRESS_REFUSED, NO_DESCRIPTORS, NO_PORTS,
        NOT_CONNECTED, WRONG_STATE, BLOCKED, DEAD, GONE, NO_ITEM, DENIED, UNSUPPORTED, SILENT, CANCELLED, SCRIPT,
        BAD_SCRIPT, STILL_JOINING, UNFINISHED, QUIT, ONLINE_MODE, BAD_NAME,
        "account_restricted", "account_taken", "bad_account", "bad_character", "bad_map", "bad_password",
        "characters_full", "creation_refused", "credentials_scheme", "entry_disabled", "login_disabled",
        "login_refused", "name_taken", "no_account", "no_character", "no_credit", "no_server", "no_start_point",
        "not_logged_in", "password_expired", "server_crashed", "server_unavailable", "session_server", "shutdown",
        "throttled", "token_command", "too_fast",
    ];

    /// Connecting again would not help, or could lock the account or throw its owner out.
    pub const FINAL: &[&str] = &[
        WRONG_PASSWORD,
        BANNED,
        DISPLACED,
        WRONG_VERSION,
        ADDRESS_REFUSED,
        ONLINE_MODE,
        BAD_NAME,
        OVER_LIMIT,
        SCRIPT,
        BAD_SCRIPT,
    ];
}

/// A cause to count and match on, and a message for people.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error, serde::Serialize)]
#[error("{message}")]
pub struct Failure {
    pub cause: std::borrow::Cow<'static, str>,
    pub message: String,
}

impl Failure {
    pub fn new(cause: &'static str, message: impl Into<String>) -> Failure {
        Failure { cause: cause.into(), message: message.into() }
    }

    pub fn script(message: impl Into<String>) -> Failure {
        Failure::new(cause::SCRIPT, message)
    }

    pub(crate) fn denied(message: impl Into<String>) -> Failure {
        Failure::new(cause::DENIED, message)
    }

    pub(crate) fn dead() -> Failure {
        Failure::new(cause::DEAD, "the bot is dead; call `respawn`")
    }

    pub(crate) fn walk_cancelled(why: &str) -> Failure {
        Failure::new(cause::CANCELLED, format!("the walk was cancelled: {why}"))
    }

    /// Why `address` could not be reached.
    pub fn dialing(address: impl std::fmt::Display, error: &std::io::Error) -> Failure {
        // EMFILE and ENFILE, and Windows' WSAEMFILE.
        if matches!(error.raw_os_error(), Some(23 | 24 | 10024)) {
            return Failure::new(cause::NO_DESCRIPTORS, "out of file descriptors; raise `ulimit -n` or run fewer bots");
        }
        match error.kind() {
            ErrorKind::ConnectionRefused => {
                Failure::new(cause::REFUSED, format!("connection to {address} refused; is the server running there?"))
            }
            ErrorKind::AddrNotAvailable | ErrorKind::AddrInUse => Failure::new(
                cause::NO_PORTS,
                format!("no local port is free to reach {address}; add source addresses with --bind"),
            ),
            _ => Failure::new(cause::UNREACHABLE, format!("cannot reach {address}: {error}")),
        }
    }
}

impl From<FrameError> for Failure {
    fn from(error: FrameError) -> Failure {
        match error {
            FrameError::Cut(bytes) => Failure::new(
                cause::CUT_FRAME,
                format!("the connection closed in the middle of a frame, {bytes} bytes into it"),
            ),
            _ => Failure::new(cause::PROTOCOL, format!("{error}; is this the right protocol and version?")),
        }
    }
}

impl From<SendError> for Failure {
    fn from(error: SendError) -> Failure {
        let cause = match error {
            SendError::NoSuchPacket(_) | SendError::Unnumbered(_) => cause::BAD_SCRIPT,
            SendError::WrongState { .. } => cause::WRONG_STATE,
            SendError::Encode(_) | SendError::Frame(_) => cause::SCRIPT,
        };
        Failure::new(cause, error.to_string())
    }
}

impl From<ConnectionError> for Failure {
    fn from(error: ConnectionError) -> Failure {
        match error {
            ConnectionError::Io(_) | ConnectionError::Closed => {
                Failure::new(cause::CLOSED, "the server closed the connection")
            }
            ConnectionError::Frame(error) => error.into(),
            ConnectionError::Decode(_) | ConnectionError::Send(_) => Failure::new(cause::PROTOCOL, error.to_string()),
        }
    }
}

/// A run cannot start as it was asked for.
#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    #[error(transparent)]
    Schema(#[from] bot_packets::SchemaError),
    /// A fork lacks something that its game's session reads or sends.
    #[error("{protocol} does not fit the {game} session:\n{mismatch}")]
    Unfit { protocol: String, game: &'static str, mismatch: bot_packets::bind::Mismatch },
    #[error("{0}")]
    Setting(String),
    #[error("{0}")]
    Script(String),
    #[error("{0}")]
    Accounts(String),
    #[error("{0}")]
    Target(String),
    /// The run is more than this machine, or a stock server, allows.
    #[error("{0}")]
    Limit(String),
    #[error("{action}: {source}")]
    Io { action: String, source: std::io::Error },
    /// The server had to be asked something first, and did not answer.
    #[error(transparent)]
    Server(Failure),
}

impl SetupError {
    pub fn io(action: impl Into<String>) -> impl FnOnce(std::io::Error) -> SetupError {
        |source| SetupError::Io { action: action.into(), source }
    }
}
