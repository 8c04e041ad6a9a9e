//! What each packet does to the terrain.

use bot_net::Sealed;
use bot_packets::Reader;
use bot_packets::bind::Either;
use bot_packets::games::minecraft::tables::State;
use bot_packets::schema::Int;

use super::chunk::{Chunk, Column, Parts};
use super::columns::ChunkPlace;
use super::dimensions::{Dimension, Dimensions};
use super::sections::length_in_bulk;
use super::{Cell, Change, Terrain, cell, chunk_of};
use crate::Need::Always;
use crate::games::minecraft::packets::play::{Destination, JoinGame, Respawned};
use crate::games::minecraft::packets::terrain::*;
use crate::games::minecraft::release;
use crate::games::minecraft::session::MinecraftSession;
use crate::{Handlers, Link, Outcome};

type Table<'s> = Handlers<'s, MinecraftSession>;

/// x and z, and before 1.17 whether it is whole, and in 1.8 the mask of its sections.
const CHUNK_START: usize = 11;
/// The x, z and mask of a chunk in 1.8's packet of several.
const BULK_ENTRY: usize = 10;
/// Whether there is sky light, and the count of chunks.
const BULK_START: usize = 6;
/// The most chunks that such a packet may hold. A vanilla server sends ten.
const MAX_BULK: usize = 1024;

pub(in super::super) fn add(table: Table, release: i32) -> Table {
    let table = table
        .on_sealed::<RegistryData>(|session, packet, link| session.survey(link, |it, link| it.learn(packet, link)))
        .on::<JoinGame>(Always, |session, packet, link| session.survey(link, |it, _| it.joined(packet)))
        .on::<Respawned>(Always, |session, packet, link| session.survey(link, |it, _| it.enter(packet.destination())))
        .on_sealed::<ChunkData>(chunk_came)
        .on_sealed::<ChunkBulk>(bulk_came)
        .on::<UnloadChunk>(Always, |session, packet, link| {
            session.survey(link, |it, _| it.unload([packet.x() as i32, packet.z() as i32]))
        })
        .on::<BlockChange>(Always, |session, packet, link| {
            session.survey(link, |it, _| it.block_changed(packet.location(), packet.state()))
        })
        .on::<SectionChange>(Always, |session, packet, link| session.survey(link, |it, _| it.section_changed(packet)));
    if release >= release::V1_21_2 {
        return table;
    }
    table
        .on::<BlocksExploded>(Always, |session, packet, link| session.survey(link, |it, _| it.exploded(packet)))
        .on::<BlockConfirmed>(Always, |session, packet, link| match packet.location().zip(packet.state()) {
        Some((location, state)) => session.survey(link, |it, _| it.block_changed(location, state)),
        None => Ok(()),
    })
}

fn cell_of(given: Coordinates) -> Cell {
    [given.x() as i32, given.y() as i32, given.z() as i32]
}

fn read_place(reader: &mut Reader) -> Option<ChunkPlace> {
    Some([i32::from_be_bytes(reader.array().ok()?), i32::from_be_bytes(reader.array().ok()?)])
}

/// What the first bytes of a `map_chunk` say.
enum ChunkStart {
    Whole(ChunkPlace),
    /// Some sections, to replace those of a chunk that the bot has.
    Partial(ChunkPlace),
    /// 1.8 takes a chunk away by sending it without sections.
    Gone(ChunkPlace),
}

impl ChunkStart {
    fn of(sealed: &mut Sealed, release: i32) -> Option<ChunkStart> {
        let mut reader = Reader::new(sealed.start(CHUNK_START).ok()?);
        let place = read_place(&mut reader)?;
        Some(if release < release::V1_17 && !reader.bool().ok()? {
            ChunkStart::Partial(place)
        } else if release < release::V1_9 && reader.array() == Ok([0, 0]) {
            ChunkStart::Gone(place)
        } else {
            ChunkStart::Whole(place)
        })
    }
}

/// What the first bytes of a `map_chunk_bulk` say.
struct BulkStart {
    places: Vec<ChunkPlace>,
    parts: Parts,
}

impl BulkStart {
    fn of(sealed: &mut Sealed) -> Option<BulkStart> {
        let mut reader = Reader::new(sealed.start(BULK_START).ok()?);
        reader.bool().ok()?;
        let count = usize::try_from(reader.int(Int::VARINT).ok()?).ok().filter(|&count| count <= MAX_BULK)?;
        let start = reader.position();
        let mut reader = Reader::new(sealed.start(start + count * BULK_ENTRY).ok()?.get(start..)?);
        let mut places = Vec::new();
        let mut largest = 0;
        for _ in 0..count {
            places.push(read_place(&mut reader)?);
            largest = largest.max(length_in_bulk(u16::from_be_bytes(reader.array().ok()?), false));
        }
        Some(BulkStart { places, parts: Parts { count, largest } })
    }
}

fn chunk_came(session: &mut MinecraftSession, sealed: &mut Sealed, link: &mut Link) -> Outcome {
    match ChunkStart::of(sealed, session.common.release) {
        Some(ChunkStart::Whole(place)) => load(session, &[place], Parts::one(sealed), sealed, link),
        Some(ChunkStart::Partial(place)) => session.survey(link, |it, link| it.replace_sections(place, sealed, link)),
        Some(ChunkStart::Gone(place)) => session.survey(link, |it, _| it.unload(place)),
        None => {
            link.count_undecodable("map_chunk", "`map_chunk` is damaged before it says where it lies");
            Ok(())
        }
    }
}

fn bulk_came(session: &mut MinecraftSession, sealed: &mut Sealed, link: &mut Link) -> Outcome {
    let Some(BulkStart { places, parts }) = BulkStart::of(sealed) else {
        let message = format!("`map_chunk_bulk` has a damaged list of chunks, or one of over {MAX_BULK}");
        link.count_undecodable("map_chunk_bulk", &message);
        return Ok(());
    };
    load(session, &places, parts, sealed, link)
}

fn load(
    session: &mut MinecraftSession,
    places: &[ChunkPlace],
    parts: Parts,
    sealed: &Sealed,
    link: &mut Link,
) -> Outcome {
    for &place in places {
        session.time_chunk(place, link);
    }
    session.survey(link, |terrain, link| terrain.load_all(places, parts, sealed, link))
}

impl Terrain {
    fn learn(&mut self, registry: &Sealed, link: &Link) {
        if let Some(dimensions) = self.store.dimensions_in(registry, link.wire().dialect()) {
            self.dimensions = Some(dimensions);
        }
    }

    fn joined(&mut self, packet: JoinGame) {
        // Until 1.19 a packet that names a dimension also describes it.
        if self.store.release >= release::V1_19
            && let Some(dimensions) = Dimensions::of_registries(packet.registries())
        {
            self.dimensions = Some(self.store.share_dimensions(dimensions));
        }
        self.unload_all();
        self.enter(packet.destination());
    }

    /// The chunks stay if it is the same world, as after a death.
    fn enter(&mut self, destination: Destination) {
        let described = Dimension::of_destination(destination, self.dimensions.as_deref(), self.store.release);
        let world = destination.world_hash();
        if self.world != world {
            self.unload_all();
        }
        let is_still_classic = self.store.release < release::V1_17 && !self.is_empty();
        self.dimension = described.or(self.dimension.filter(|_| is_still_classic));
        self.world = world;
        self.centre = None;
    }

    fn load_all(&mut self, places: &[ChunkPlace], parts: Parts, sealed: &Sealed, link: &Link) {
        let dialect = link.wire().dialect();
        let chunk = if self.keeps_all() && !sealed.is_deflated() {
            self.store.share_read(sealed, parts, dialect)
        } else {
            self.store.share(sealed, parts, dialect)
        };
        for (part, &place) in places.iter().enumerate() {
            self.load(place, Column::new(chunk.clone(), part), link.now());
        }
    }

    fn replace_sections(&mut self, place: ChunkPlace, sealed: &Sealed, link: &Link) {
        let tables = self.store.tables.clone();
        let replace = |column: &mut Column| {
            let newer = Chunk::sealed(sealed, Parts::one(sealed), link.wire().dialect());
            column.replace_sections(newer.whole(0, tables.blocks()), tables.blocks());
        };
        if self.edit(place, replace) {
            self.record(Change::Chunk { x: place[0], z: place[1] });
        } else {
            // A spare copy is out of date now, and not worth reading.
            self.unload(place);
        }
    }

    fn block_changed(&mut self, location: Coordinates, state: i64) {
        self.predict(cell_of(location), self.store.tables.blocks().of_wire(state));
    }

    fn section_changed(&mut self, packet: SectionChange) {
        let [x, y, z] = match packet.section() {
            // y has 20 bits, which two releases' definitions take to have no sign.
            Some(section) => [section.x() as i32, (section.y() as i32) << 12 >> 12, section.z() as i32],
            None => [packet.chunk_x().unwrap_or(0) as i32, 0, packet.chunk_z().unwrap_or(0) as i32],
        };
        let tables = self.store.tables.clone();
        let changes = packet.changes().map(|change| {
            let ([east, up, south], state) = match change {
                // From the top: the state, then four bits each of x, z and y.
                Either::Left(packed) => ([packed >> 8 & 15, packed & 15, packed >> 4 & 15], packed >> 12),
                Either::Right(old) => ([old.x_and_z() >> 4 & 15, old.y(), old.x_and_z() & 15], old.state()),
            };
            ([x << 4 | east as i32, y << 4 | up as i32, z << 4 | south as i32], tables.blocks().of_wire(state))
        });
        self.change([x, z], changes);
    }

    fn exploded(&mut self, packet: BlocksExploded) {
        const DESTROY: i64 = 1;
        const DESTROY_WITH_DECAY: i64 = 2;
        // A wind charge lists the blocks that it only rattles.
        if !matches!(packet.effect(), None | Some(DESTROY | DESTROY_WITH_DECAY)) {
            return;
        }
        // Before 1.14 the offsets count from the centre rounded towards zero.
        let round = if self.store.release < release::V1_14 { f64::trunc } else { f64::floor };
        let centre = [packet.centre_x(), packet.centre_y(), packet.centre_z()].map(|it| cell(round(it.unwrap_or(0.0))));
        for offset in packet.offsets().into_iter().flatten().map(cell_of) {
            let [x, y, z] = [0, 1, 2].map(|axis| centre[axis].wrapping_add(offset[axis]));
            self.change(chunk_of(x, z), [([x, y, z], State(0))]);
        }
    }
}
