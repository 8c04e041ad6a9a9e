//! Which packets are worth decoding, and a count of all that passed.

use std::sync::Arc;

use bot_packets::{PacketIndex, Schema};

/// A set of packets, one bit each. Clones share their bits until one is extended, so most bots share one set.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Interest(Arc<[u64]>);

impl Interest {
    /// The empty set, with room for every packet of `schema`.
    pub fn none(schema: &Schema) -> Self {
        Interest(vec![0; schema.unknown_index().get() / 64 + 1].into())
    }

    /// Unknown ids included.
    pub fn all(schema: &Schema) -> Self {
        Interest(Interest::none(schema).0.iter().map(|_| u64::MAX).collect())
    }

    /// Whether the set holds this packet, which must be of the schema that it was made for.
    #[inline(always)]
    pub fn has(&self, packet: PacketIndex) -> bool {
        self.0[packet.get() / 64] >> (packet.get() % 64) & 1 != 0
    }
}

impl Extend<PacketIndex> for Interest {
    fn extend<I: IntoIterator<Item = PacketIndex>>(&mut self, packets: I) {
        for packet in packets {
            if !self.has(packet) {
                Arc::make_mut(&mut self.0)[packet.get() / 64] |= 1 << (packet.get() % 64);
            }
        }
    }
}

/// How much has passed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Traffic {
    /// The number of frames.
    pub packets: u64,
    /// As on the wire, headers included.
    pub bytes: u64,
}

impl std::ops::AddAssign for Traffic {
    #[inline(always)]
    fn add_assign(&mut self, other: Traffic) {
        self.packets += other.packets;
        self.bytes += other.bytes;
    }
}

/// Traffic by packet index. The last entry is for unknown ids.
#[derive(Debug, Clone)]
pub struct Tally(pub Box<[Traffic]>);

impl Tally {
    /// All zeros, with an entry for every packet of `schema`.
    pub fn new(schema: &Schema) -> Self {
        Tally(vec![Traffic::default(); schema.unknown_index().get() + 1].into())
    }

    /// Counts one frame of that many bytes.
    #[inline(always)]
    pub fn add(&mut self, packet: PacketIndex, bytes: usize) {
        self.0[packet.get()] += Traffic { packets: 1, bytes: bytes as u64 };
    }
}
