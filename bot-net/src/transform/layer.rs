//! The trait of a layer: code that stands between a transport and the frames, in place of a length or a delimiter.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use bot_packets::Side;

use crate::{Dialect, FrameError};

/// One end of a connection. It makes frames of what the other end has transmitted, and transmissions of its own frames.
///
/// It has no socket and no clock. All that it wants done, it adds to a [`LayerOutput`], which counts even if it fails.
pub trait Layer {
    /// Takes a datagram, a message or the next piece of a stream. Leaves in `unfinished` how many of the last bytes
    /// that it has been given belong to no frame yet.
    fn receive(&mut self, bytes: &[u8], unfinished: &mut usize, output: &mut LayerOutput) -> Result<(), FrameError>;

    /// Takes a frame of this end's own.
    fn send(&mut self, frame: &[u8], output: &mut LayerOutput) -> Result<(), FrameError>;

    /// One of the [timers](LayerOutput::timers) that it has asked for is due.
    fn timer(&mut self, id: u64, output: &mut LayerOutput) -> Result<(), FrameError>;

    /// This end is about to close the connection.
    fn close(&mut self, output: &mut LayerOutput) -> Result<(), FrameError>;

    /// The rest of the unfinished frame will not come.
    fn forget_input(&mut self);
}

/// What a [`Layer`] wants done.
#[derive(Debug, Default)]
pub struct LayerOutput {
    /// To be read, in this order.
    pub frames: VecDeque<Vec<u8>>,
    /// For the other end. Each is a datagram or a message, where the transport has those.
    pub transmissions: Vec<Vec<u8>>,
    /// How long from now, and the id to give [`Layer::timer`] then.
    pub timers: Vec<(Duration, u64)>,
    /// The other end has said goodbye.
    pub is_closed: bool,
}

/// Makes layers for any thread.
pub trait LayerMaker: Send + Sync + std::fmt::Debug {
    /// The end that plays `side`. One that is not live only reads or writes a recording, and gets no answers.
    fn make(
        &self,
        dialect: &Arc<Dialect>,
        side: Side,
        is_live: bool,
        output: &mut LayerOutput,
    ) -> Result<Box<dyn Layer>, FrameError>;
}
