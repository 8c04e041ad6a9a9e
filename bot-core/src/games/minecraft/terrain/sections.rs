//! Reads a chunk's blocks, in each of the ways that releases have packed them.

use bot_packets::Reader;
use bot_packets::games::minecraft::tables::{Blocks, State};
use bot_packets::schema::Int;

use crate::games::minecraft::release;

/// The blocks of a section, which is 16 on each side. They go by x, then z, then y.
pub const SECTION: usize = 4096;
/// A dimension is at most 4,064 blocks high.
const MAX_SECTIONS: usize = 254;
/// Half a byte a block.
const LIGHT_BYTES: usize = SECTION / 2;
const BIOME_BYTES_OF_1_8: usize = 256;
/// The most sections that make a chunk's surface: enough for the ground under a tall tree.
const SURFACE: usize = 3;
const LAYER: usize = 256;
/// A body looks this far below the block that it stands on, as a fence is higher than its own block.
const LOOKED_BELOW: usize = 2;
const AIR: State = State(0);

/// Each width is a whole part of a byte, so that reading a block takes no division.
#[derive(Debug, Clone, PartialEq)]
pub enum Section {
    /// The packet left it out, so it is air, unless the packet only replaces some sections.
    Absent,
    /// All of one state.
    Uniform(State),
    /// Two blocks a byte, the first in the low half.
    Narrow(Box<Paletted<16, 2048>>),
    /// A block a byte.
    Wide(Box<Paletted<256, SECTION>>),
    /// Without a palette.
    Direct(Box<[State; SECTION]>),
}

/// Blocks as places in a list of states.
#[derive(Debug, Clone, PartialEq)]
pub struct Paletted<const STATES: usize, const BYTES: usize> {
    palette: [State; STATES],
    places: [u8; BYTES],
}

impl Section {
    /// `place_of` gives each block's place in the palette. One beyond its end stands for `damaged`.
    fn of_palette(palette: &[State], damaged: State, place_of: impl Fn(usize) -> u8) -> Section {
        let state = |place: usize| palette.get(place).copied().unwrap_or(damaged);
        if let [only] = *palette {
            return Section::Uniform(only);
        }
        if palette.len() <= 16 {
            let pair = |byte: usize| place_of(2 * byte).min(15) | place_of(2 * byte + 1).min(15) << 4;
            let narrow = Paletted { palette: std::array::from_fn(state), places: std::array::from_fn(pair) };
            return Section::Narrow(Box::new(narrow));
        }
        let wide = Paletted { palette: std::array::from_fn(state), places: std::array::from_fn(place_of) };
        Section::Wide(Box::new(wide))
    }

    /// Finds a palette, if the states are few enough.
    pub fn of_states(states: &[State; SECTION]) -> Section {
        let mut palette = vec![states[0]];
        let mut places = [0; SECTION];
        let mut place = 0;
        for (index, &state) in states.iter().enumerate() {
            if palette[place] != state {
                place = palette.iter().position(|&known| known == state).unwrap_or(palette.len());
                if place == 256 {
                    return Section::Direct(Box::new(*states));
                } else if place == palette.len() {
                    palette.push(state);
                }
            }
            places[index] = place as u8;
        }
        Section::of_palette(&palette, states[0], |index| places[index])
    }

    /// The state of one block. Only the low 12 bits of `index` count.
    #[inline]
    pub fn get(&self, index: usize) -> State {
        let index = index % SECTION;
        match self {
            Section::Absent => AIR,
            Section::Uniform(state) => *state,
            Section::Narrow(it) => it.palette[usize::from(it.places[index / 2] >> (index % 2 * 4) & 15)],
            Section::Wide(it) => it.palette[usize::from(it.places[index])],
            Section::Direct(states) => states[index],
        }
    }

    /// Whether the palette leaves open that one of its blocks is `wanted`.
    pub fn may_hold(&self, wanted: impl Fn(State) -> bool) -> bool {
        match self {
            Section::Absent | Section::Uniform(_) => wanted(self.get(0)),
            Section::Narrow(it) => it.palette.into_iter().any(wanted),
            Section::Wide(it) => it.palette.into_iter().any(wanted),
            Section::Direct(_) => true,
        }
    }

    /// Whether a bot above it has no way to what lies below it, but by digging or from the side.
    fn has_floor(&self, blocks: &Blocks) -> bool {
        let is_solid = |index| blocks.get(self.get(index)).is_full_cube();
        (LOOKED_BELOW..16).any(|y| (y * LAYER..(y + 1) * LAYER).all(is_solid))
    }

    /// Shows `visit` the index of each block whose state is `wanted`.
    pub fn find(&self, wanted: impl Fn(State) -> bool, mut visit: impl FnMut(usize)) {
        match self {
            Section::Narrow(it) => {
                let hits = it.palette.map(wanted);
                for (byte, &pair) in it.places.iter().enumerate() {
                    if hits[usize::from(pair & 15)] {
                        visit(2 * byte);
                    }
                    if hits[usize::from(pair >> 4)] {
                        visit(2 * byte + 1);
                    }
                }
            }
            Section::Wide(it) => {
                let hits = it.palette.map(wanted);
                (0..SECTION).filter(|&index| hits[usize::from(it.places[index])]).for_each(visit);
            }
            _ => (0..SECTION).filter(|&index| wanted(self.get(index))).for_each(visit),
        }
    }
}

/// The sections of a chunk, from the bottom of the world up.
#[derive(Debug, Clone)]
pub struct Stack {
    sections: Box<[Section]>,
    /// What lies above them. Where the bytes were damaged or cut short, that counts as not sent.
    beyond: Section,
    /// The sections below this level have been left out.
    lowest: usize,
}

impl Stack {
    /// These sections, with air above them.
    pub fn of(sections: Vec<Section>) -> Stack {
        Stack { sections: sections.into(), beyond: Section::Absent, lowest: 0 }
    }

    /// These sections, and nothing known above them.
    pub fn cut_short(sections: Vec<Section>, blocks: &Blocks) -> Stack {
        Stack { sections: sections.into(), beyond: Section::Uniform(blocks.unloaded().state()), lowest: 0 }
    }

    /// Only what lies at the top of the land and above, which is all that a bot on the ground looks at.
    pub fn into_surface(mut self, blocks: &Blocks) -> Stack {
        let is_mixed = |section: &Section| !matches!(section, Section::Absent | Section::Uniform(_));
        let above = self.sections.iter().rposition(is_mixed).map_or(0, |top| top + 1);
        let deepest = above.saturating_sub(SURFACE);
        self.lowest = (deepest..above).rfind(|&level| self.sections[level].has_floor(blocks)).unwrap_or(deepest);
        self.sections[..self.lowest].fill(Section::Absent);
        self
    }

    /// Whether [`Stack::section`] knows that level.
    #[inline]
    pub fn reaches(&self, level: usize) -> bool {
        level >= self.lowest
    }

    /// Counted from the bottom of the world.
    #[inline]
    pub fn section(&self, level: usize) -> &Section {
        self.sections.get(level).unwrap_or(&self.beyond)
    }

    /// This stack, with the sections that `newer` has in place of its own.
    pub fn replaced_by(&self, newer: &Stack) -> Stack {
        let pick = |level| match newer.section(level) {
            Section::Absent => self.section(level).clone(),
            given => given.clone(),
        };
        let sections = (0..self.sections.len().max(newer.sections.len())).map(pick).collect();
        Stack { sections, beyond: pick(usize::MAX), lowest: 0 }
    }

    /// The memory that it takes, in bytes.
    pub fn weight(&self) -> usize {
        let blocks = self.sections.iter().map(|section| match section {
            Section::Absent | Section::Uniform(_) => 0,
            Section::Narrow(it) => size_of_val(&**it),
            Section::Wide(it) => size_of_val(&**it),
            Section::Direct(it) => size_of_val(&**it),
        });
        size_of_val(&*self.sections) + blocks.sum::<usize>()
    }
}

/// How many bytes a chunk takes in 1.8's packet of several: its blocks, their light, and its biomes.
pub fn length_in_bulk(mask: u16, has_sky_light: bool) -> usize {
    let light = LIGHT_BYTES * (1 + usize::from(has_sky_light));
    mask.count_ones() as usize * (2 * SECTION + light) + BIOME_BYTES_OF_1_8
}

/// How a section packs one kind of value.
struct Packing {
    values: usize,
    /// The least and the greatest width at which values are places in a palette. Wider ones stand for themselves.
    palette_bits: [u8; 2],
}

const BLOCKS: Packing = Packing { values: SECTION, palette_bits: [4, 8] };
const BIOMES: Packing = Packing { values: 64, palette_bits: [1, 3] };

/// A section's values, still in the packet.
struct Packed<'a> {
    bits: usize,
    /// `None` if the values stand for themselves.
    palette: Option<Vec<i64>>,
    words: &'a [u8],
}

/// Reads the chunks of one release.
#[derive(Clone, Copy)]
pub struct Format<'a> {
    /// The protocol number.
    pub release: i32,
    /// That release's blocks.
    pub blocks: &'a Blocks,
}

impl Format<'_> {
    /// `mask` has a bit for each section that the bytes hold. From 1.18 they hold all, and it is not looked at.
    pub fn read(self, mask: &[u64], bytes: &[u8]) -> Stack {
        let mut reader = Reader::new(bytes);
        if self.release >= release::V1_18 {
            let sections = std::iter::from_fn(|| self.read_section(&mut reader, 0)).take(MAX_SECTIONS);
            return Stack::cut_short(sections.collect(), self.blocks);
        } else if self.release < release::V1_9 {
            return self.read_masked(mask, || self.read_plain(&mut reader));
        } else if self.release >= release::V1_14 {
            return self.read_masked(mask, || self.read_section(&mut reader, 0));
        }
        // Sky light follows the block light only under a sky, and some servers send it everywhere.
        let with_sky = self.read_masked(mask, || self.read_section(&mut reader, 2 * LIGHT_BYTES));
        if with_sky.beyond == Section::Absent {
            return with_sky;
        }
        let mut reader = Reader::new(bytes);
        let without = self.read_masked(mask, || self.read_section(&mut reader, LIGHT_BYTES));
        if without.beyond == Section::Absent { without } else { with_sky }
    }

    fn read_masked(self, mask: &[u64], mut next: impl FnMut() -> Option<Section>) -> Stack {
        let most = if self.release >= release::V1_17 { MAX_SECTIONS } else { 16 };
        let is_given = |level: &usize| mask.get(level / 64).is_some_and(|word| word >> (level % 64) & 1 != 0);
        let mut sections = Vec::new();
        for level in (0..most).filter(is_given) {
            sections.resize(level, Section::Absent);
            let Some(section) = next() else { return Stack::cut_short(sections, self.blocks) };
            sections.push(section);
        }
        Stack::of(sections)
    }

    /// 1.8 has two bytes a block, the low one first.
    fn read_plain(self, reader: &mut Reader) -> Option<Section> {
        let (pairs, _) = reader.take(2 * SECTION).ok()?.as_chunks::<2>();
        let state = |index: usize| self.blocks.of_wire(u16::from_le_bytes(pairs[index]).into());
        Some(Section::of_states(&std::array::from_fn(state)))
    }

    fn read_section(self, reader: &mut Reader, light_bytes: usize) -> Option<Section> {
        // From 1.14 a section starts with the count of its blocks, and from 26.1 that of its fluids.
        let counts = usize::from(self.release >= release::V1_14) + usize::from(self.release >= release::V26_1);
        reader.take(2 * counts).ok()?;
        let packed = self.read_packed(reader, &BLOCKS)?;
        if self.release >= release::V1_18 {
            self.read_packed(reader, &BIOMES)?;
        }
        reader.take(light_bytes).ok()?;
        Some(self.unpack(&packed))
    }

    fn read_packed<'a>(self, reader: &mut Reader<'a>, packing: &Packing) -> Option<Packed<'a>> {
        let read_count = |reader: &mut Reader| usize::try_from(reader.int(Int::VARINT).ok()?).ok();
        let [stated] = reader.array().ok().filter(|&[bits]| bits <= 32)?;
        let [narrowest, widest] = packing.palette_bits;
        let is_single = stated == 0 && self.release >= release::V1_18;
        let bits = if is_single { 0 } else { usize::from(stated.max(narrowest)) };
        let mut palette = None;
        // Before 1.13, values that stand for themselves come with an empty palette.
        if stated <= widest || self.release < release::V1_13 {
            let count = if is_single { 1 } else { read_count(reader).filter(|&count| count <= SECTION)? };
            let entries: Option<Vec<i64>> = (0..count).map(|_| reader.int(Int::VARINT).ok()).collect();
            palette = Some(entries?).filter(|_| stated <= widest);
        }
        let needed = match bits {
            0 => 0,
            _ if self.release < release::V1_16 => (packing.values * bits).div_ceil(64),
            _ => packing.values.div_ceil(64 / bits),
        };
        // From 1.21.5 the words are not preceded by their count.
        let count = if self.release >= release::V1_21_5 { needed } else { read_count(reader)? };
        let words = reader.take(count.checked_mul(8)?).ok().filter(|_| count >= needed)?;
        Some(Packed { bits, palette, words })
    }

    fn unpack(self, packed: &Packed) -> Section {
        let Some(numbers) = &packed.palette else {
            let values = self.values(packed);
            return Section::of_states(&values.map(|value| self.blocks.of_wire(value.into())));
        };
        let palette: Vec<State> = numbers.iter().take(1 << packed.bits).map(|&it| self.blocks.of_wire(it)).collect();
        let damaged = self.blocks.unloaded().state();
        if let [only] = *palette {
            return Section::Uniform(only);
        } else if packed.bits == 4 {
            // Nearly every section is of this width, whose words only have to be turned round.
            let palette = std::array::from_fn(|place| palette.get(place).copied().unwrap_or(damaged));
            let mut narrow = Box::new(Paletted { palette, places: [0; 2048] });
            for (to, from) in narrow.places.as_chunks_mut::<8>().0.iter_mut().zip(packed.words.as_chunks::<8>().0) {
                *to = u64::from_be_bytes(*from).to_le_bytes();
            }
            return Section::Narrow(narrow);
        }
        let values = self.values(packed);
        Section::of_palette(&palette, damaged, |index| values[index] as u8)
    }

    /// Before 1.16 a value may straddle two words. From then, the bits that are left over in a word are unused.
    fn values(self, packed: &Packed) -> [u32; SECTION] {
        let mut words = packed.words.as_chunks::<8>().0.iter().map(|word| u64::from_be_bytes(*word));
        let mut values = [0; SECTION];
        let mut buffer = 0_u128;
        let mut buffered = 0;
        for value in &mut values {
            if buffered < packed.bits {
                if self.release >= release::V1_16 {
                    buffer = 0;
                    buffered = 0;
                }
                buffer |= u128::from(words.next().unwrap_or(0)) << buffered;
                buffered += 64;
            }
            *value = (buffer as u64 & ((1 << packed.bits) - 1)) as u32;
            buffer >>= packed.bits;
            buffered -= packed.bits;
        }
        values
    }
}

#[test]
fn a_surface_ends_at_the_first_floor_that_has_no_hole() {
    let dialect = bot_net::Dialect::load("minecraft@26.1").unwrap();
    let tables = bot_packets::games::minecraft::tables::Tables::of(&dialect.protocol).unwrap();
    let blocks = tables.blocks();
    let stone = blocks.of_wire(1);
    let ground = |layers: usize, hole: Option<usize>| {
        let is_solid = |index| index / LAYER < layers && Some(index % LAYER) != hole;
        Section::of_states(&std::array::from_fn(|index| if is_solid(index) { stone } else { AIR }))
    };
    let lowest = |top: [Section; 2]| {
        let sections = [ground(9, None), ground(9, Some(0))].into_iter().chain(top).chain([Section::Uniform(AIR)]);
        Stack::of(sections.collect()).into_surface(blocks).lowest
    };
    assert_eq!(lowest([ground(16, None), ground(3, None)]), 3);
    assert_eq!(lowest([ground(16, None), ground(2, None)]), 2);
    assert_eq!(lowest([ground(16, None), ground(9, Some(255))]), 2);
    assert_eq!(lowest([ground(16, Some(7)), ground(9, Some(7))]), 1);
}
