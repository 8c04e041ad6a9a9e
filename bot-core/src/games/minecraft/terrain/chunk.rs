//! Chunks as they come off the wire. One is inflated and read only when a bot first looks into it.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock, Weak};

use bot_net::{Dialect, Inflater, KeptBody, Sealed};
use bot_packets::bind::{Either, PacketView};
use bot_packets::games::minecraft::tables::{Blocks, State};
use bot_packets::{Codec, Packet, PacketIndex, Tape};

use super::index::Listing;
use super::sections::{Format, SECTION, Section, Stack, length_in_bulk};
use crate::games::minecraft::packets::terrain::{ChunkBulk, ChunkData};
use crate::games::minecraft::release;
use crate::system::lock;

/// What a column and a changed block take beside the sections, in bytes.
const COLUMN_WEIGHT: usize = 256;
const CHANGE_WEIGHT: usize = 16;
/// The size of an ordinary chunk's packet, once inflated.
const USUAL_BODY: usize = 64 << 10;

/// A packet that has not been decoded.
pub(super) struct Source {
    dialect: Arc<Dialect>,
    index: PacketIndex,
    body: KeptBody,
    body_size: usize,
}

impl Source {
    pub fn of(sealed: &Sealed, dialect: &Arc<Dialect>) -> Source {
        Source { dialect: dialect.clone(), index: sealed.index, body: sealed.keep(), body_size: sealed.body_size() }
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

    /// Reads some of the packet's chunks. It gives fewer if the packet is damaged.
    fn read(&self, parts: Range<usize>, blocks: &Blocks) -> Vec<Stack> {
        let format = Format { release: release::of(&self.dialect.protocol), blocks };
        let is_bulk = format.release < release::V1_9 && ChunkBulk::indexes(self.dialect.schema()).contains(&self.index);
        let stacks = self.decode(|packet| {
            if is_bulk {
                read_bulk(ChunkBulk::of(packet), parts, format)
            } else {
                vec![read_one(ChunkData::of(packet), format)]
            }
        });
        stacks.unwrap_or_default()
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

fn read_bulk(packet: ChunkBulk, parts: Range<usize>, format: Format) -> Vec<Stack> {
    let mut stacks = Vec::new();
    let mut rest = packet.bytes();
    for (part, chunk) in packet.chunks().enumerate().take(parts.end) {
        let mask = chunk.mask() as u16;
        if parts.contains(&part) {
            stacks.push(format.read(&[mask.into()], rest));
        }
        rest = rest.get(length_in_bulk(mask, packet.has_sky_light())..).unwrap_or_default();
    }
    stacks
}

/// What a packet's first bytes say that it holds.
#[derive(Clone, Copy)]
pub(super) struct Parts {
    /// One, but for 1.8's packet of several chunks.
    pub count: usize,
    /// The most bytes that one of them takes once it is read.
    pub largest: usize,
}

impl Parts {
    pub fn one(sealed: &Sealed) -> Parts {
        Parts { count: 1, largest: sealed.body_size() }
    }
}

/// What has been read of one part of a packet.
#[derive(Default)]
struct Reading {
    /// It takes a fraction of the memory, and most bots never look deeper. It lasts while a [`Column`] holds it.
    surface: Mutex<Weak<Stack>>,
    whole: OnceLock<Box<Stack>>,
}

/// How much of a chunk is to be looked at.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Depth {
    Surface,
    Whole,
}

/// The blocks of one packet, which all bots that were sent the same bytes share.
pub(super) struct Chunk {
    /// `None` if it was read at once.
    source: Option<Source>,
    /// One for each of its parts.
    readings: Box<[Reading]>,
    /// The most bytes that a bot keeps alive by holding one of its parts.
    weight: usize,
    /// Its place among the chunks that other bots can find, if it has one.
    pub listing: Option<Listing>,
}

impl Chunk {
    pub fn sealed(sealed: &Sealed, parts: Parts, dialect: &Arc<Dialect>) -> Chunk {
        Chunk {
            source: Some(Source::of(sealed, dialect)),
            readings: std::iter::repeat_with(Reading::default).take(parts.count).collect(),
            weight: sealed.bytes().len() + parts.largest,
            listing: None,
        }
    }

    /// Reads it now, and does not keep its bytes.
    pub fn read(sealed: &Sealed, parts: Parts, dialect: &Arc<Dialect>, blocks: &Blocks) -> Chunk {
        let mut stacks = Source::of(sealed, dialect).read(0..parts.count, blocks);
        stacks.resize(parts.count, Stack::cut_short(Vec::new(), blocks));
        Chunk::of(stacks)
    }

    pub fn of(stacks: Vec<Stack>) -> Chunk {
        let weight = stacks.iter().map(Stack::weight).sum();
        let readings = stacks.into_iter().map(|stack| Reading { whole: Box::new(stack).into(), ..Reading::default() });
        Chunk { source: None, readings: readings.collect(), weight, listing: None }
    }

    /// Whether it was made of this packet. `None` if it has not kept that.
    pub fn is_of(&self, sealed: &Sealed) -> Option<bool> {
        self.source.as_ref().map(|source| source.index == sealed.index && sealed.is_same(&source.body))
    }

    fn read_part(&self, part: usize, blocks: &Blocks) -> Stack {
        let read = self.source.as_ref().and_then(|source| source.read(part..part + 1, blocks).pop());
        read.unwrap_or_else(|| Stack::cut_short(Vec::new(), blocks))
    }

    pub fn whole(&self, part: usize, blocks: &Blocks) -> &Stack {
        self.readings[part].whole.get_or_init(|| Box::new(self.read_part(part, blocks)))
    }

    fn surface(&self, part: usize, blocks: &Blocks) -> Arc<Stack> {
        let mut shared = lock(&self.readings[part].surface);
        shared.upgrade().unwrap_or_else(|| {
            let surface = Arc::new(self.read_part(part, blocks).into_surface(blocks));
            *shared = Arc::downgrade(&surface);
            surface
        })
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
    surface: OnceCell<Arc<Stack>>,
    pub changes: Option<Box<Changes>>,
}

impl Column {
    pub fn new(chunk: Arc<Chunk>, part: usize) -> Column {
        Column { chunk, part: part as u16, surface: OnceCell::new(), changes: None }
    }

    pub fn is_read(&self, depth: Depth) -> bool {
        let reading = &self.chunk.readings[usize::from(self.part)];
        let has_surface = || self.surface.get().is_some() || lock(&reading.surface).strong_count() > 0;
        reading.whole.get().is_some() || (depth == Depth::Surface && has_surface())
    }

    /// How many ordinary chunks could be read in the time that this one has yet to take.
    pub fn cost_to_read(&self, depth: Depth) -> u32 {
        let unread = self.chunk.source.as_ref().filter(|_| !self.is_read(depth));
        unread.map_or(0, |source| source.body_size.div_ceil(USUAL_BODY) as u32)
    }

    pub fn stack(&self, depth: Depth, blocks: &Blocks) -> &Stack {
        let part = usize::from(self.part);
        if depth == Depth::Whole || self.chunk.readings[part].whole.get().is_some() {
            return self.chunk.whole(part, blocks);
        }
        self.surface.get_or_init(|| self.chunk.surface(part, blocks))
    }

    /// Frees the surface, unless another bot has it too. It is read again if the bot comes back.
    pub fn forget_surface(&mut self) {
        self.surface.take();
    }

    pub fn set(&mut self, index: u32, state: State) {
        let changes = self.changes.get_or_insert_default();
        changes.states.insert(index, state);
        changes.sections |= Changes::bit(index);
    }

    /// Takes the sections that a partial chunk has.
    pub fn replace_sections(&mut self, newer: &Stack, blocks: &Blocks) {
        self.chunk = Arc::new(Chunk::of(vec![self.stack(Depth::Whole, blocks).replaced_by(newer)]));
        self.part = 0;
        self.forget_surface();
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

    /// The bytes that it takes until it is read.
    pub fn sealed_weight(&self) -> usize {
        // The chunks of a packet share its bytes, though any one of them keeps all of those alive.
        const MOST_SHARES: usize = 8;
        let bytes = self.chunk.source.as_ref().map_or(0, |source| source.body.bytes().len());
        self.own_weight() + bytes / self.chunk.readings.len().min(MOST_SHARES)
    }
}
