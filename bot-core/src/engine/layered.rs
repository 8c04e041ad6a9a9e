//! A bot's live end of its protocol's layer, if that has one.

use bot_net::FrameError;

use super::Engine;
use crate::{Link, Outcome};

impl Link {
    pub(super) fn open_layer(&mut self) -> Outcome {
        Ok(self.wire.open_layer(self.worker.side)?)
    }

    /// Moves what the layer has to send into the outbox, and into the recording.
    #[inline(never)]
    pub(super) fn queue_transmissions(&mut self) {
        while let Some(bytes) = self.wire.next_transmission(self.worker.side) {
            let before = self.outbox.bytes.len();
            self.outbox.put(&bytes, self.wire.dialect());
            self.record_sent(before);
        }
    }

    pub(super) fn close_layer(&mut self) {
        self.wire.close_layer(self.worker.side);
        self.queue_transmissions();
    }
}

impl Engine {
    /// Once a turn: runs the layer's timers, and sends its acknowledgements.
    #[inline(never)]
    pub(super) fn drive_layer(&mut self) {
        let mut state = self.bot.state();
        let link = &mut state.link;
        let outcome = link.wire.drive_layer(link.worker.side, link.worker.now());
        link.queue_transmissions();
        drop(state);
        match outcome {
            Ok(()) => {}
            Err(FrameError::LayerClosed) => self.closed(),
            Err(error) => self.lose(error.into()),
        }
    }
}
