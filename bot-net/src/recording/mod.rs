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
    #[serde(flatten)]
    pub origin: Origin,
    #[serde(with = "hex::serde::no_prefix")]
    pub wire: Vec<u8>,
}

/// What every kind of line says about where it belongs.
#[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Origin {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub t_ms: Option<serde_json::Number>,
    /// Tells connections apart; absent means 0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub conn: Option<u64>,
    pub dir: Side,
}

impl Origin {
    pub fn connection(&self) -> u64 {
        self.conn.unwrap_or(0)
    }
}

#[derive(Debug, thiserror::Error)]
pub enum RecordingError {
    #[error(transparent)]
    Frame(#[from] FrameError),
    #[error(transparent)]
    Send(#[from] SendError),
    #[error(transparent)]
    Schema(#[from] SchemaError),
    #[error("the handshake states protocol number {0}, which has no definitions; name the nearest version instead")]
    UnknownNumber(i32),
    #[error("a line needs a `name` with its `fields`, or an `id` with its `body`")]
    Incomplete,
}
