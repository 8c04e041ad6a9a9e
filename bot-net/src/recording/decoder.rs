//! Lines of wire bytes to lines of packets.

use std::collections::BTreeMap;

use bot_packets::{Side, Tape};

use super::{Everything, Origin, PacketLine, RecordingError, Versions, WireLine, describe};
use crate::{FrameError, Reassembly, Wire};

struct Followed {
    wire: Wire,
    /// By sender.
    reassembly: [Reassembly; 2],
}

impl Followed {
    fn new(versions: &Versions) -> Followed {
        Followed { wire: versions.new_wire(), reassembly: Default::default() }
    }

    fn cuts(&self) -> impl Iterator<Item = (Side, FrameError)> {
        Side::BOTH.into_iter().filter_map(|side| Some((side, self.reassembly[side as usize].finish().err()?)))
    }
}

/// Follows every connection of a recording, in memory that does not grow with its length.
pub struct Decoder {
    versions: Versions,
    connections: BTreeMap<u64, Followed>,
    everything: Everything,
    tape: Tape,
}

impl Decoder {
    /// Starts with no connections; each begins with its first line.
    pub fn new(versions: Versions) -> Self {
        Decoder { versions, connections: BTreeMap::new(), everything: Everything::default(), tape: Tape::default() }
    }

    /// Hands `each` the frames that this line completes. After an error that connection cannot be followed.
    pub fn feed(&mut self, mut line: WireLine, each: impl FnMut(PacketLine)) -> Result<(), RecordingError> {
        self.feed_bytes(&line.origin, &mut line.wire, each)
    }

    /// [`Decoder::feed`], deciphering in the caller's buffer.
    pub fn feed_bytes(
        &mut self,
        origin: &Origin,
        bytes: &mut [u8],
        mut each: impl FnMut(PacketLine),
    ) -> Result<(), RecordingError> {
        let Followed { wire, reassembly } =
            self.connections.entry(origin.connection()).or_insert_with(|| Followed::new(&self.versions));
        reassembly[origin.dir as usize].feed(bytes, |input| {
            while let Some(frame) = self.everything.read(wire, origin.dir, input)? {
                each(describe(origin, frame, wire, &mut self.tape));
                self.versions.follow(wire)?;
            }
            Ok(())
        })
    }

    /// Takes an id and a body that have no header and no cipher.
    pub fn feed_unframed(
        &mut self,
        origin: &Origin,
        payload: &[u8],
        each: impl FnOnce(PacketLine),
    ) -> Result<(), RecordingError> {
        let Followed { wire, .. } =
            self.connections.entry(origin.connection()).or_insert_with(|| Followed::new(&self.versions));
        each(describe(origin, wire.read_unframed(origin.dir, payload)?, wire, &mut self.tape));
        self.versions.follow(wire)
    }

    /// Lets go of one direction's unfinished frame, whose end will not come.
    pub fn abandon(&mut self, origin: &Origin) {
        if let Some(followed) = self.connections.get_mut(&origin.connection()) {
            followed.reassembly[origin.dir as usize] = Reassembly::default();
            followed.wire.forget_input(origin.dir);
        }
    }

    /// Forgets a connection, and returns its directions that end inside a frame.
    pub fn close(&mut self, conn: u64) -> Vec<(Side, FrameError)> {
        self.connections.remove(&conn).iter().flat_map(Followed::cuts).collect()
    }

    /// The streams that end inside a frame: connection, sender and error.
    pub fn finish(&self) -> impl Iterator<Item = (u64, Side, FrameError)> {
        self.connections.iter().flat_map(|(&conn, followed)| followed.cuts().map(move |it| (conn, it.0, it.1)))
    }
}
