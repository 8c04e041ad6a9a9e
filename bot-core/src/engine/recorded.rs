//! Shows a bot's bytes to the run's recorder, if there is one.

use bot_net::Cipher;
use bot_net::recording::Tap;
use bot_packets::Side;

use crate::Link;

impl Link {
    #[inline]
    fn tap(&mut self) -> Option<(&mut Tap, &[u8])> {
        // A recording is read with one framing, which a named connection does not have.
        let recorder = self.worker.setup.recorder.as_ref().filter(|_| self.connection_name().is_none())?;
        Some((self.tap.get_or_insert_with(|| Box::new(recorder.tap(self.worker.side))), &self.outbox.bytes))
    }

    /// No bytes mean that the other side has closed the connection.
    #[inline]
    pub(crate) fn record_received(&mut self, bytes: &[u8]) {
        let from = self.worker.side.other();
        if (self.tap.is_some() || !bytes.is_empty())
            && let Some((tap, _)) = self.tap()
        {
            tap.feed(from, bytes);
        }
    }

    /// Records the outbox from `start` on.
    #[inline]
    pub(crate) fn record_sent(&mut self, start: usize) {
        let from = self.worker.side;
        if let Some((tap, outbox)) = self.tap() {
            tap.feed(from, &outbox[start..]);
        }
    }

    /// Enciphers one direction from its next frame on, with a key that did not travel in clear. A recording stores
    /// that direction decrypted.
    pub fn set_cipher(&mut self, from: Side, make: impl Fn() -> Box<dyn Cipher>) {
        self.wire.set_cipher(from, make());
        if let Some((tap, _)) = self.tap() {
            tap.decipher(from, make());
        }
    }
}
