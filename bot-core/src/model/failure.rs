//! Why a wait, a connection or a bot failed, and why a run could not start.

use std::io::ErrorKind;

use bot_net::{ConnectionError, FrameError, SendError, TransportError};
use bot_packets::Side;

use crate::{Cause, cause};

/// What a bot's action, or a step of its session, comes to.
pub type Outcome<T = ()> = Result<T, Failure>;

/// A cause to count and match on, and a message for people.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error, serde::Serialize)]
#[error("{message}")]
pub struct Failure {
    /// Compare it with the constants in [`cause`].
    pub cause: Cause,
    /// It may quote the server: show it through [`printable`](crate::text::printable).
    pub message: String,
}

impl Failure {
    /// The cause may be a name of your own, such as `"out_of_stock"`, under which results then count it.
    pub fn new(cause: impl Into<Cause>, message: impl Into<String>) -> Failure {
        Failure { cause: cause.into(), message: message.into() }
    }

    /// A mistake in the behaviour: [`cause::SCRIPT`].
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

    pub(crate) fn action_cancelled(why: &str) -> Failure {
        Failure::new(cause::CANCELLED, format!("the action was cancelled: {why}"))
    }

    /// Why `address` could not be reached.
    pub fn dialing(address: impl std::fmt::Display, error: &std::io::Error) -> Failure {
        // EMFILE and ENFILE, and Windows' WSAEMFILE.
        if matches!(error.raw_os_error(), Some(23 | 24 | 10024)) {
            return Failure::new(cause::NO_DESCRIPTORS, "out of file descriptors; raise `ulimit -n` or run fewer bots");
        }
        if let Some(error) = TransportError::within(error) {
            let failure = Failure::of_transport(Side::Server, error);
            return Failure::new(failure.cause, format!("cannot connect to {address}: {failure}"));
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

    /// Why `peer`'s connection ended, in the terms of its TLS, WebSocket, KCP or ENet.
    pub fn of_transport(peer: Side, error: &TransportError) -> Failure {
        let cause = match error {
            TransportError::Closed { code, reason } => cause_of_close(*code, reason),
            TransportError::Disconnected(_) => cause::KICKED,
            TransportError::Status { status, .. } => Cause::of_http_status(*status),
            TransportError::Certificate(_) => cause::BAD_CERTIFICATE,
            TransportError::Tls(_) => cause::TLS,
            TransportError::Handshake(_) | TransportError::TooLong { .. } | TransportError::Malformed(_) => {
                cause::PROTOCOL
            }
            TransportError::Cut(_) => cause::CUT_FRAME,
            TransportError::Unsendable(_) => cause::SCRIPT,
            TransportError::Unacknowledged => cause::SILENT,
            TransportError::PortClosed => cause::REFUSED,
        };
        let message = match error {
            TransportError::Closed { .. } | TransportError::Disconnected(_) => {
                format!("the {peer} closed the connection with {error}")
            }
            _ => error.to_string(),
        };
        // However a client leaves, that is no failure of its server's. Only bytes that make no sense are.
        let has_left = peer == Side::Client && !matches!(cause, cause::PROTOCOL | cause::CUT_FRAME | cause::SCRIPT);
        Failure::new(if has_left { cause::CLOSED } else { cause }, message)
    }
}

/// Besides the registered codes for refused credentials, many servers use 4000 more than HTTP's status.
fn cause_of_close(code: u16, reason: &str) -> Cause {
    match code {
        3000 | 4401 => cause::WRONG_PASSWORD,
        3003 | 4403 => cause::LOGIN_REFUSED,
        1013 => cause::SERVER_FULL,
        1000 | 1001 if reason.is_empty() => cause::CLOSED,
        _ => cause::KICKED,
    }
}

impl From<FrameError> for Failure {
    fn from(error: FrameError) -> Failure {
        match error {
            FrameError::Cut(bytes) => Failure::new(
                cause::CUT_FRAME,
                format!("the connection closed in the middle of a frame, {bytes} bytes into it"),
            ),
            FrameError::Layer(message) => Failure::new(cause::PROTOCOL, message),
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
            ConnectionError::Io(ref error) if let Some(error) = TransportError::within(error) => {
                Failure::of_transport(Side::Server, error)
            }
            ConnectionError::Io(_) | ConnectionError::Closed => {
                Failure::new(cause::CLOSED, "the server closed the connection")
            }
            ConnectionError::Frame(error) => error.into(),
            ConnectionError::Decode(_) | ConnectionError::Send(_) => Failure::new(cause::PROTOCOL, error.to_string()),
        }
    }
}

/// So that one function can both make a [`Setup`](crate::Setup) and [run a bot](crate::Setup::run_one) with `?`.
impl From<SetupError> for Failure {
    fn from(error: SetupError) -> Failure {
        match error {
            SetupError::Server(failure) => failure,
            _ => Failure::new(cause::BAD_SCRIPT, error.to_string()),
        }
    }
}

/// A run cannot start as it was asked for.
#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    /// The protocol cannot be loaded.
    #[error(transparent)]
    Schema(#[from] bot_packets::SchemaError),
    /// A fork lacks something that its game's session reads or sends.
    #[error("{protocol} does not fit the {game} session:\n{mismatch}")]
    Unfit {
        /// The fork's name.
        protocol: String,
        /// The built-in game.
        game: &'static str,
        /// All that is missing or of another type.
        mismatch: bot_packets::bind::Mismatch,
    },
    /// A setting, schedule or threshold is wrong.
    #[error("{0}")]
    Setting(String),
    /// A script does not load, or cannot work at all.
    #[error("{0}")]
    Script(String),
    /// The accounts cannot be read, or are too few.
    #[error("{0}")]
    Accounts(String),
    /// The target is no address, or may not be used like this.
    #[error("{0}")]
    Target(String),
    /// The run is more than this machine, or a stock server, allows.
    #[error("{0}")]
    Limit(String),
    /// The system refused something.
    #[error("{action}: {source}")]
    Io {
        /// What could not be done.
        action: String,
        /// Why not.
        source: std::io::Error,
    },
    /// The server had to be asked something first, and did not answer.
    #[error(transparent)]
    Server(Failure),
}

impl SetupError {
    /// Makes a [`SetupError::Io`], for `map_err`.
    pub fn io(action: impl Into<String>) -> impl FnOnce(std::io::Error) -> SetupError {
        |source| SetupError::Io { action: action.into(), source }
    }
}
