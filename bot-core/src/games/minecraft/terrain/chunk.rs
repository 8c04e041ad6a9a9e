//! Chunks as they come off the wire. One is inflated and read only when a bot first looks into it.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use bot_net::{Dialect, Inflater, KeptBody, Sealed};
use bot_packets::bind::{Either, PacketView};
use bot_packets::games::minecraft::tables::{Blocks, State};
use bot_packets::{Codec, Packet, PacketIndex, Reader, Tape};

use super::sections::{Format, SECTION, Section, Stack};
use crate::games::minecraft::packets::terrain::{ChunkBulk, ChunkData};
use crate::games::minecraft::release;

/// The most chunks that one packet of 1.8 may hold. A vanilla server sends ten.
pub(super) const MAX_BULK: usize = 1024;
/// What a column and a changed block take beside the sections, in bytes.
const COLUMN_WEIGHT: usize = 256;
const CHANGE_WEIGHT: usize = 16;

/// A packet that has not been decoded.
pub(super) struct Source {
    dialect: Arc<Dialect>,
    index: PacketIndex,
    body: KeptBody,
}

impl Source {
    pub fn of(sealed: &Sealed, dialect: &Arc<Dialect>) -> Source {
        Source { dialect: dialect.clone(), index: sealed.index, body: sealed.keep() }
    }

    /// `None` if the packet is damaged.
    pub fn decode<T>(&self, read: impl FnOnce(&Packet) -> T) -> Option<T> {
        // The thread's own buffers are in use while a packet is handled, and a handler may look at blocks.
        thread_local! {
            static BUFFERS: RefCell<(Inflater, Tape)> = RefCell::default();
        }
        let schema = self.dialect.schema();
        let def = schema.packet(self.index);
        BUFFERS.with_borrow_mut(|(inflater, tape)| {
            let body = self.body.open(inflater).inspect_err(|error| tracing::warn!("{}: {error}", def.name)).ok()?;
            let packet = Codec::new(schema).decode(def, body, tape).inspect_err(|error| tracing::warn!("{error}"));
            Some(read(&packet.ok()?))
        })
    }

    fn read_stacks(&self, blocks: &Blocks) -> Box<[Stack]> {
        let format = Format { release: release::of(&self.dialect.protocol), blocks };
        let is_bulk = format.release < release::V1_9 && ChunkBulk::indexes(self.dialect.schema()).contains(&self.index);
        let stacks = self.decode(|packet| {
            if is_bulk {
                read_bulk(ChunkBulk::of(packet), format)
            } else {
                vec![read_one(ChunkData::of(packet), format)]
            }
        });
        // The last stands for any that are missing.
        stacks.into_iter().flatten().chain([Stack::cut_short(Vec::new(), blocks)]).collect()
    }
}

fn read_one(packet: ChunkData, format: Format) -> Stack {
    let mask: Vec<u64> = match packet.mask() {
        Some(Either::Left(bits)) => vec![bits as u64],
        Some(Either::Right(words)) => words.take(4).map(|word| word as u64).collect(),
        None => Vec::new(),
    };
    format.read(&mask, packet.bytes())
}

fn read_bulk(packet: ChunkBulk, format: Format) -> Vec<Stack> {
    let mut reader = Reader::new(packet.bytes());
    let masks = packet.chunks().take(MAX_BULK).map(|chunk| chunk.mask() as u16);
    masks.map(|mask| format.read_from_bulk(mask, packet.has_sky_light(), &mut reader)).collect()
}

/// The blocks of one packet, which all bots that were sent the same bytes share.
pub(super) struct Chunk {
    /// `None` if it was read at once.
    source: Option<Source>,
    /// One, or in 1.8 several.
    stacks: OnceLock<Box<[Stack]>>,
    /// The most bytes that each of its stacks takes, once read.
    weight: usize,
}

impl Chunk {
    pub fn sealed(sealed: &Sealed, stack_count: usize, dialect: &Arc<Dialect>) -> Chunk {
        let weight = (sealed.bytes().len() + sealed.body_size()) / stack_count.max(1);
        Chunk { source: Some(Source::of(sealed, dialect)), stacks: OnceLock::new(), weight }
    }

    pub fn of(stack: Stack) -> Chunk {
        Chunk { source: None, weight: stack.weight(), stacks: OnceLock::from(Box::from([stack])) }
    }

    /// Reads it now and forgets its bytes, for a packet that is larger than its blocks.
    pub fn read_at_once(mut self, blocks: &Blocks) -> Chunk {
        self.stacks(blocks);
        self.source = None;
        self
    }

    /// Whether it was made of this packet. `None` if it has forgotten.
    pub fn is_of(&self, sealed: &Sealed) -> Option<bool> {
        self.source.as_ref().map(|source| source.index == sealed.index && sealed.is_same(&source.body))
    }

    pub fn stacks(&self, blocks: &Blocks) -> &[Stack] {
        self.stacks.get_or_init(|| self.source.as_ref().expect("a chunk has stacks or a source").read_stacks(blocks))
    }
}

/// The blocks of a chunk that have changed since it came, by their indexes.
#[derive(Clone, Default)]
pub(super) struct Changes {
    states: BTreeMap<u32, State>,
    /// A bit for each section that has any. Sections 64 apart share one.
    sections: u64,
}

impl Changes {
    fn bit(index: u32) -> u64 {
        1 << (index as usize / SECTION % 64)
    }

    #[inline]
    pub fn get(&self, index: u32) -> Option<State> {
        if self.sections & Changes::bit(index) == 0 { None } else { self.states.get(&index).copied() }
    }

    pub fn in_section(&self, level: usize) -> impl Iterator<Item = (u32, State)> {
        let start = (level * SECTION) as u32;
        self.states.range(start..start + SECTION as u32).map(|(&index, &state)| (index, state))
    }
}

/// One bot's chunk. Bots hear of changes at different times, so those are not shared.
#[derive(Clone)]
pub(super) struct Column {
    chunk: Arc<Chunk>,
    /// Which of the chunk's stacks it is.
    part: u16,
    pub changes: Option<Box<Changes>>,
}

impl Column {
    pub fn new(chunk: Arc<Chunk>, part: usize) -> Column {
        Column { chunk, part: part as u16, changes: None }
    }

    pub fn is_read(&self) -> bool {
        self.chunk.stacks.get().is_some()
    }

    pub fn stack(&self, blocks: &Blocks) -> &Stack {
        let stacks = self.chunk.stacks(blocks);
        &stacks[usize::from(self.part).min(stacks.len() - 1)]
    }

    pub fn set(&mut self, index: u32, state: State) {
        let changes = self.changes.get_or_insert_default();
        changes.states.insert(index, state);
        changes.sections |= Changes::bit(index);
    }

    /// Takes the sections that a partial chunk has.
    pub fn replace_sections(&mut self, newer: &Stack, blocks: &Blocks) {
        self.chunk = Arc::new(Chunk::of(self.stack(blocks).replaced_by(newer)));
        self.part = 0;
        if let Some(changes) = &mut self.changes {
            changes.states.retain(|&index, _| matches!(newer.section(index as usize / SECTION), Section::Absent));
        }
    }

    fn own_weight(&self) -> usize {
        COLUMN_WEIGHT + self.changes.as_ref().map_or(0, |changes| CHANGE_WEIGHT * changes.states.len())
    }

    /// The most bytes that it can come to take.
    pub fn weight(&self) -> usize {
        self.own_weight() + self.chunk.weight
    }

    /// The bytes that it takes until it is read. Each chunk of a packet counts all of it, as each keeps it alive.
    pub fn sealed_weight(&self) -> usize {
        self.own_weight() + self.chunk.source.as_ref().map_or(0, |source| source.body.bytes().len())
    }
}
