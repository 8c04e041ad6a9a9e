//! Why a layer between the socket and the frames refused or ended a connection.

use std::io;

/// What TLS, WebSocket, KCP or ENet says of a connection's end. It travels inside an [`io::Error`].
///
/// Texts may quote the peer.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum TransportError {
    /// The peer sent a WebSocket close frame with a code.
    #[error("code {code}{}{}", meaning(*.code), after_colon(.reason))]
    Closed {
        /// From 4000 on, its meaning is the application's.
        code: u16,
        /// Often empty.
        reason: String,
    },
    /// An ENet peer disconnected, with a number other than 0.
    #[error("the number {0}")]
    Disconnected(u32),
    /// The server answered the request for a WebSocket with another status than 101.
    #[error("the WebSocket handshake failed with HTTP {status}{}", after_colon(.text))]
    Status {
        /// Such as 401.
        status: u16,
        /// The status's phrase, with the body if that is short, or with where a redirect leads.
        text: String,
    },
    /// A WebSocket handshake breaks the rules.
    #[error("the WebSocket handshake failed: {0}")]
    Handshake(String),
    /// One side refused the other's TLS certificate, or wanted one and got none.
    #[error("{0}")]
    Certificate(String),
    /// The two sides cannot agree on TLS, or the peer ended it with an alert.
    #[error("{0}")]
    Tls(String),
    /// A message is longer than the protocol allows, as it travels or once it is inflated.
    #[error("a message is over the limit of {limit} bytes, which `framing.{setting}` sets")]
    TooLong {
        /// In bytes.
        limit: usize,
        /// The key of `[framing]` that the limit follows from.
        setting: &'static str,
    },
    /// The stream ended this many bytes into a WebSocket message.
    #[error("the stream ends {0} bytes into a WebSocket message")]
    Cut(usize),
    /// The peer's bytes break the transport's rules.
    #[error("{0}")]
    Malformed(&'static str),
    /// The transport cannot carry a frame, for this reason.
    #[error("a frame cannot be sent: {0}")]
    Unsendable(String),
    /// A KCP or ENet peer has stopped acknowledging.
    #[error("the other side does not acknowledge what is sent")]
    Unacknowledged,
    /// The peer's machine says that nothing listens on a KCP or ENet port.
    #[error("nothing listens on that UDP port; is the server running there?")]
    PortClosed,
}

impl TransportError {
    /// The one that an I/O error holds, if any.
    pub fn within(error: &io::Error) -> Option<&TransportError> {
        error.get_ref()?.downcast_ref()
    }
}

impl From<TransportError> for io::Error {
    fn from(error: TransportError) -> io::Error {
        io::Error::other(error)
    }
}

fn after_colon(text: &str) -> String {
    if text.is_empty() { String::new() } else { format!(": {text}") }
}

/// Of the close codes that IANA has registered.
fn meaning(code: u16) -> &'static str {
    match code {
        1000 => " (normal)",
        1001 => " (going away)",
        1002 => " (protocol error)",
        1003 => " (unsupported data)",
        1007 => " (invalid data)",
        1008 => " (policy violation)",
        1009 => " (message too big)",
        1011 => " (internal error)",
        1012 => " (service restart)",
        1013 => " (try again later)",
        1014 => " (bad gateway)",
        3000 => " (unauthorized)",
        3003 => " (forbidden)",
        3008 => " (timeout)",
        _ => "",
    }
}
