//! What can go wrong between bytes and frames.

use bot_packets::{DecodeError, EncodeError};

/// The stream cannot be followed any further.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum FrameError {
    #[error("a frame's length is not a valid number")]
    BadLength,
    #[error("a frame of {length} bytes is over the limit of {limit}")]
    TooLong { length: u64, limit: usize },
    #[error("a frame is too short to hold a packet id")]
    NoId,
    #[error("the packet id {0} does not fit this protocol's frames")]
    BadId(u32),
    #[error("a frame does not start with the protocol's prefix")]
    NoPrefix,
    #[error("the frame cannot be written: {0}")]
    Unwritable(&'static str),
    #[error("a compressed frame is damaged: {0}")]
    Compression(String),
    #[error("a container packet holds {0}")]
    Container(&'static str),
    #[error("the cipher refused a frame: {0}")]
    Cipher(String),
    #[error("the stream ends {0} bytes into a frame")]
    Cut(usize),
    #[error("{0}; the rest of the stream depends on that packet")]
    Switch(DecodeError),
}

/// A length that is known to be within its limit.
#[inline(always)]
pub(crate) fn within(limit: usize, length: u64) -> Result<usize, FrameError> {
    if length > limit as u64 { Err(FrameError::TooLong { length, limit }) } else { Ok(length as usize) }
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum SendError {
    #[error("{0}")]
    NoSuchPacket(String),
    #[error("`{name}` cannot be sent in the {state} state")]
    WrongState { name: String, state: String },
    #[error("`{0}` has no id in this version")]
    Unnumbered(String),
    #[error(transparent)]
    Encode(#[from] EncodeError),
    #[error(transparent)]
    Frame(#[from] FrameError),
}
