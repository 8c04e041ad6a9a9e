//! A relay's part in a protocol that has a layer. Between two peers it is a live end to each, so that frames can be
//! dropped and added without upsetting their counters.

use std::time::Instant;

use bot_packets::Side;

use super::Relay;
use crate::{FrameError, Wire};

impl Relay {
    fn writer(&mut self, from: Side) -> &mut Wire {
        &mut self.wires[1 - self.readers[from as usize]]
    }

    /// [`Wire::open_layer`] towards both peers.
    pub fn open_layers(&mut self) -> Result<(), FrameError> {
        Side::BOTH.into_iter().try_for_each(|side| self.writer(side).open_layer(side))
    }

    /// [`Wire::drive_layer`] towards both peers.
    pub fn drive_layers(&mut self, now: Instant) -> Result<(), FrameError> {
        Side::BOTH.into_iter().try_for_each(|side| self.writer(side).drive_layer(side, now))
    }

    /// When [`Relay::drive_layers`] next has a timer to run.
    pub fn layers_due(&self) -> Option<Instant> {
        Side::BOTH.into_iter().filter_map(|side| self.reader(side.other()).layer_due(side)).min()
    }

    /// [`Wire::close_layer`] towards both peers.
    pub fn close_layers(&mut self) {
        for side in Side::BOTH {
            self.writer(side).close_layer(side);
        }
    }

    /// Adds the layer's next transmission to the [outbox](Relay::outbox) of `from`, and returns it.
    pub fn queue_transmission(&mut self, from: Side) -> Option<Vec<u8>> {
        let bytes = self.writer(from).next_transmission(from)?;
        self.lanes[from as usize].out.put(&bytes, self.wires[0].dialect());
        Some(bytes)
    }
}
