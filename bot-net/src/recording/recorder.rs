//! Writes live connections to a recording, without their secrets.

use std::io::{self, BufWriter, Write};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use bot_packets::{Secrets, Side};

use super::{Masker, Origin, WireLine};
use crate::{Cipher, Dialect, FrameError, Relay};

const BUFFER: usize = 256 << 10;
/// Of bytes that are no frames, this many are kept back at the least when a line grows to twice as many.
const LONGEST_SECRET: usize = 32 << 10;

/// One recording, shared by every thread. A slow disk slows the connections; nothing queues.
pub struct Recorder {
    masker: Masker,
    began: Instant,
    last_conn: AtomicU64,
    /// The first error ends the recording.
    out: Mutex<io::Result<BufWriter<Box<dyn Write + Send>>>>,
}

#[derive(serde::Serialize)]
struct Line<'a> {
    #[serde(flatten)]
    line: WireLine,
    #[serde(flatten)]
    notes: Notes<'a>,
}

#[derive(Default, serde::Serialize)]
struct Notes<'a> {
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    decrypted: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    closed: bool,
    /// Why the rest of this direction is left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    lost: Option<&'a str>,
}

impl Recorder {
    /// Masks `secret` fields, and their values wherever they come again.
    pub fn new(dialect: Arc<Dialect>, out: impl Write + Send + 'static) -> Arc<Recorder> {
        Recorder::masking(dialect, Arc::default(), out)
    }

    /// Masks the `known` values too.
    pub fn masking(dialect: Arc<Dialect>, known: Arc<Secrets>, out: impl Write + Send + 'static) -> Arc<Recorder> {
        let masker = Masker::new(dialect, known);
        let out = Mutex::new(Ok(BufWriter::with_capacity(BUFFER, Box::new(out) as Box<_>)));
        Arc::new(Recorder { masker, began: Instant::now(), last_conn: AtomicU64::new(0), out })
    }

    /// Begins a connection, at the end that plays `own`.
    pub fn tap(self: &Arc<Self>, own: Side) -> Tap {
        let conn = self.last_conn.fetch_add(1, Relaxed) + 1;
        let relay = Relay::copying(self.masker.dialect());
        let unframed = Default::default();
        Tap { recorder: self.clone(), conn, relay, closer: own, decrypted: [false; 2], stopped: [false; 2], unframed }
    }

    /// Writes what is buffered, and reports any failure so far.
    pub fn flush(&self) -> io::Result<()> {
        let out = self.attempt(Write::flush);
        out.as_ref().map(drop).map_err(|error| io::Error::new(error.kind(), error.to_string()))
    }

    fn attempt(
        &self,
        write: impl FnOnce(&mut BufWriter<Box<dyn Write + Send>>) -> io::Result<()>,
    ) -> MutexGuard<'_, io::Result<BufWriter<Box<dyn Write + Send>>>> {
        let mut out = self.out.lock().unwrap_or_else(PoisonError::into_inner);
        if let Ok(Err(error)) = out.as_mut().map(write) {
            *out = Err(error);
        }
        out
    }
}

/// Records one connection, and its end when dropped.
pub struct Tap {
    recorder: Arc<Recorder>,
    conn: u64,
    relay: Relay,
    closer: Side,
    /// These three are by sender.
    decrypted: [bool; 2],
    stopped: [bool; 2],
    /// Bytes that are no frames, and may end in the first part of a secret.
    unframed: [Vec<u8>; 2],
}

impl Tap {
    /// Takes bytes as they are on the wire. None at all mean that `from` has closed the connection.
    pub fn feed(&mut self, from: Side, bytes: &[u8]) {
        if bytes.is_empty() {
            self.closer = from;
        } else if !self.stopped[from as usize] {
            self.relay.feed(from, bytes);
            if let Err(error) = self.copy_frames(from) {
                self.stop(from, &error.to_string());
            }
        }
    }

    /// From here on, what `from` sends is stored decrypted. For keys that do not travel in clear.
    pub fn decipher(&mut self, from: Side, cipher: Box<dyn Cipher>) {
        self.relay.decipher(from, cipher);
        self.decrypted[from as usize] = true;
    }

    fn copy_frames(&mut self, from: Side) -> Result<(), FrameError> {
        while let Some(frame) = self.relay.next(from)? {
            match self.recorder.masker.mask(&frame) {
                Some(masked) => self.relay.replace(frame, masked)?,
                None => self.relay.pass(frame)?,
            }
            self.write_ready(from);
            while self.relay.queue_transmission(from).is_some() {
                self.write_ready(from);
            }
        }
        self.write_rest(from);
        Ok(())
    }

    /// Deals with what did not become a frame.
    fn write_rest(&mut self, from: Side) {
        let masker = &self.recorder.masker;
        if let Some(reason) = self.relay.lost(from).map(String::from) {
            let knows_values = !masker.known().is_empty();
            let is_disguised = masker.may_be_disguised() || self.decrypted[from as usize];
            if masker.has_secret_fields() || (knows_values && is_disguised) {
                // No search would be sure to find them.
                return self.stop(from, &reason);
            } else if knows_values {
                return self.write_unframed(from);
            }
        }
        if masker.dialect().is_udp() {
            let encoding = self.relay.reader(from).codec().encoding;
            let datagram = &mut self.relay.outbox(from).bytes;
            if let Some(masked) = masker.known().mask_bytes(datagram, encoding) {
                *datagram = masked;
            }
        }
        self.write_ready(from);
    }

    /// A secret can lie across two reads, so what follows the last line break waits for the next read or the end.
    fn write_unframed(&mut self, from: Side) {
        let encoding = self.relay.reader(from).codec().encoding;
        let held = &mut self.unframed[from as usize];
        let before = held.len();
        held.extend_from_slice(std::mem::take(self.relay.outbox(from)).unsent());
        let whole_lines = held[before..].iter().rposition(|&byte| byte == b'\n').map_or(0, |last| before + last + 1);
        let ready = if held.len() > 2 * LONGEST_SECRET { held.len() - LONGEST_SECRET } else { whole_lines };
        if ready > 0 {
            if let Some(masked) = self.recorder.masker.known().mask_bytes(held, encoding) {
                *held = masked;
            }
            let wire = held.drain(..ready).collect();
            self.write(from, wire, Notes::default());
        }
    }

    fn write_ready(&mut self, from: Side) {
        if let wire @ [_, ..] = self.relay.outbox(from).unsent() {
            let wire = wire.to_vec();
            *self.relay.outbox(from) = Default::default();
            self.write(from, wire, Notes { decrypted: self.decrypted[from as usize], ..Notes::default() });
        }
    }

    fn stop(&mut self, from: Side, reason: &str) {
        if !std::mem::replace(&mut self.stopped[from as usize], true) {
            // A cipher's script can quote what it refused.
            let reason = self.recorder.masker.known().mask_text(reason);
            self.write(from, Vec::new(), Notes { lost: Some(&reason), ..Notes::default() });
        }
    }

    fn write(&self, dir: Side, wire: Vec<u8>, notes: Notes) {
        drop(self.recorder.attempt(|out| {
            // Under the lock, so that times never go back.
            let t_ms = serde_json::Number::from_f64(self.recorder.began.elapsed().as_micros() as f64 / 1000.0);
            let line = WireLine { origin: Origin { t_ms, conn: Some(self.conn), dir }, wire };
            serde_json::to_writer(&mut *out, &Line { line, notes })?;
            out.write_all(b"\n")
        }));
    }
}

impl Drop for Tap {
    fn drop(&mut self) {
        for from in [Side::Client, Side::Server] {
            let held = std::mem::take(&mut self.unframed[from as usize]);
            if !held.is_empty() {
                let masked = self.recorder.masker.known().mask_bytes(&held, self.relay.reader(from).codec().encoding);
                self.write(from, masked.unwrap_or(held), Notes::default());
            }
        }
        self.write(self.closer, Vec::new(), Notes { closed: true, ..Notes::default() });
    }
}
