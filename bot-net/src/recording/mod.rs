//! Recordings: JSON Lines of wire bytes, turned into packets and back.

mod decoder;
mod encoder;
mod everything;
#[cfg(feature = "pcap")]
mod input;
mod masker;
mod packet_line;
mod recorder;
mod versions;

use bot_packets::{SchemaError, Side};
pub use decoder::Decoder;
pub use encoder::{Encoder, FieldsLine};
pub(crate) use everything::Everything;
#[cfg(feature = "pcap")]
pub use input::{Hints, InputError, Lines, Piece, parse_line, read_traffic};
pub use masker::Masker;
pub(crate) use packet_line::describe;
pub use packet_line::{PacketLine, Raw};
pub use recorder::{Recorder, Tap};
pub use versions::Versions;

use crate::{FrameError, SendError};

/// A line of a recording: bytes that one side sent, which need not be whole frames.
#[derive(Debug, Clone, serde::Serialize, serde::Deserialize)]
pub struct WireLine {
    /// When, and on which connection.
    #[serde(flatten)]
    pub origin: Origin,
    /// As they travelled; in the file, hexadecimal.
    #[serde(with = "hex::serde::no_prefix")]
    pub wire: Vec<u8>,
}

/// What every kind of line says about where it belongs.
#[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Origin {
    /// Milliseconds since the recording began.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub t_ms: Option<serde_json::Number>,
    /// Tells connections apart; absent means 0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub conn: Option<u64>,
    /// Who sent it.
    pub dir: Side,
}

impl Origin {
    /// The number of its connection.
    pub fn connection(&self) -> u64 {
        self.conn.unwrap_or(0)
    }
}

/// Why a line of a recording could not be decoded or encoded.
#[derive(Debug, thiserror::Error)]
pub enum RecordingError {
    /// The bytes cannot be cut into frames, or the packet does not fit one.
    #[error(transparent)]
    Frame(#[from] FrameError),
    /// The line names no packet that can be sent, or its fields do not fit.
    #[error(transparent)]
    Send(#[from] SendError),
    /// The version that a handshake stated could not be loaded.
    #[error(transparent)]
    Schema(#[from] SchemaError),
    /// A handshake stated a version that is not built in.
    #[error("the handshake states protocol number {0}, which has no definitions; name the nearest version instead")]
    UnknownNumber(i32),
    /// A line does not say what to encode.
    #[error("a line needs a `name` with its `fields`, or an `id` with its `body`")]
    Incomplete,
}
