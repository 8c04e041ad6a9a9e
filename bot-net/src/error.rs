//! What can go wrong between bytes and frames.

use bot_packets::{DecodeError, EncodeError};

/// The stream cannot be followed any further.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum FrameError {
    /// A length is negative, shorter than its own header, or an endless varint.
    #[error("a frame's length is not a valid number")]
    BadLength,
    /// A frame is over a limit, which is known before its bytes are held.
    #[error("a frame of {length} bytes is over the limit of {limit}")]
    TooLong {
        /// Of its payload, or what that inflates to.
        length: u64,
        /// `max_frame`, `max_inflated`, or the most that the frame's shape can carry.
        limit: usize,
    },
    /// A frame ends before its id does.
    #[error("a frame is too short to hold a packet id")]
    NoId,
    /// An id to be written has more bits than the frame has room for.
    #[error("the packet id {0} does not fit this protocol's frames")]
    BadId(u32),
    /// A frame lacks the constant bytes that its sender must start with.
    #[error("a frame does not start with the protocol's prefix")]
    NoPrefix,
    /// The frame's shape cannot carry this body, for the reason given.
    #[error("the frame cannot be written: {0}")]
    Unwritable(&'static str),
    /// A zlib or gzip stream is broken, or inflates to the wrong size or past the limit.
    #[error("a compressed frame is damaged: {0}")]
    Compression(String),
    /// The field that a `frames_in` rule names holds something else than whole, plain frames.
    #[error("a container packet holds {0}")]
    Container(&'static str),
    /// A cipher could not be made, or failed, with its message.
    #[error("the cipher refused a frame: {0}")]
    Cipher(String),
    /// A layer could not be made, or failed, with its message.
    #[error("{0}")]
    Layer(String),
    /// A layer has heard the other end say goodbye.
    #[error("the other side closed the connection")]
    LayerClosed,
    /// The stream ended with this many bytes of an unfinished frame.
    #[error("the stream ends {0} bytes into a frame")]
    Cut(usize),
    /// A packet that a rule is on does not fit its layout.
    #[error("{0}; the rest of the stream depends on that packet")]
    Switch(DecodeError),
}

/// A length that is known to be within its limit.
#[inline(always)]
pub(crate) fn within(limit: usize, length: u64) -> Result<usize, FrameError> {
    if length > limit as u64 { Err(FrameError::TooLong { length, limit }) } else { Ok(length as usize) }
}

/// Why a packet could not be sent. Nothing of it was written.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum SendError {
    /// This side has no packet of that name. The message suggests a near one.
    #[error("{0}")]
    NoSuchPacket(String),
    /// The packet belongs to another state.
    #[error("`{name}` cannot be sent in the {state} state")]
    WrongState {
        /// The packet's.
        name: String,
        /// The state that the connection is in.
        state: String,
    },
    /// The packet of this name has a layout, but no id.
    #[error("`{0}` has no id in this version")]
    Unnumbered(String),
    /// The fields do not fit the layout.
    #[error(transparent)]
    Encode(#[from] EncodeError),
    /// The body does not fit a frame.
    #[error(transparent)]
    Frame(#[from] FrameError),
}
