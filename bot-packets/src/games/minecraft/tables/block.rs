//! One state of a block, and all that the game's rules ask about it.

use std::fmt;

use super::blocks::{BlockType, Blocks, StateFacts};
use super::items::{ItemType, ToolKind};
use super::traits::{Kind, flag, material};

/// A block with a value for each of its properties. States are numbered from 0 without gaps.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct State(pub u16);

/// A collision box, measured in blocks from the least corner of its own.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Aabb {
    /// Its least x, y and z.
    pub min: [f64; 3],
    /// Its greatest x, y and z.
    pub max: [f64; 3],
}

/// The water or lava in a block.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Fluid {
    /// Otherwise it is water.
    pub is_lava: bool,
    /// 0 is a source, 1 to 7 are ever shallower, and from 8 it is falling.
    pub level: u8,
}

impl Fluid {
    /// How far up its block it reaches, when there is none of it above.
    #[inline]
    pub fn height(self) -> f32 {
        let amount = if self.level >= 8 { 8 } else { 8 - self.level };
        f32::from(amount) / 9.0
    }
}

/// A side of a block, numbered as on the wire.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Facing {
    /// Towards -y.
    Down,
    /// Towards +y.
    Up,
    /// Towards -z.
    North,
    /// Towards +z.
    South,
    /// Towards -x.
    West,
    /// Towards +x.
    East,
}

impl Facing {
    /// In the order of their numbers.
    pub const ALL: [Facing; 6] = [Facing::Down, Facing::Up, Facing::North, Facing::South, Facing::West, Facing::East];

    /// The step to the neighbour on this side.
    #[inline]
    pub fn offset(self) -> [i32; 3] {
        [[0, -1, 0], [0, 1, 0], [0, 0, -1], [0, 0, 1], [-1, 0, 0], [1, 0, 0]][self as usize]
    }

    /// As a property spells it.
    pub fn name(self) -> &'static str {
        ["down", "up", "north", "south", "west", "east"][self as usize]
    }

    /// The side across the block.
    pub fn opposite(self) -> Facing {
        Facing::ALL[self as usize ^ 1]
    }

    /// A quarter turn clockwise, as seen from above.
    pub fn clockwise(self) -> Facing {
        match self {
            Facing::North => Facing::East,
            Facing::East => Facing::South,
            Facing::South => Facing::West,
            Facing::West => Facing::North,
            vertical => vertical,
        }
    }
}

/// One state of a block.
#[derive(Clone, Copy)]
pub struct Block<'a> {
    pub(super) blocks: &'a Blocks,
    pub(super) facts: &'a StateFacts,
}

impl PartialEq for Block<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.state() == other.state()
    }
}

/// As the game's commands write it: `oak_log[axis=y]`.
impl fmt::Debug for Block<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let properties: Vec<_> = self.properties().map(|(name, value)| format!("{name}={value}")).collect();
        if properties.is_empty() {
            out.write_str(self.name())
        } else {
            write!(out, "{}[{}]", self.name(), properties.join(","))
        }
    }
}

/// What moving asks, none of which looks at text.
impl<'a> Block<'a> {
    #[inline]
    fn has(self, flag: u16) -> bool {
        self.facts.flags & flag != 0
    }

    /// Its number.
    #[inline]
    pub fn state(self) -> State {
        self.facts.state
    }

    /// The family that it behaves as.
    #[inline]
    pub fn kind(self) -> Kind {
        self.facts.kind
    }

    /// What a body collides with.
    #[inline]
    pub fn boxes(self) -> &'a [Aabb] {
        &self.blocks.shapes[usize::from(self.facts.shape)].boxes
    }

    /// The highest point of its boxes, or 0 if it has none.
    #[inline]
    pub fn top(self) -> f64 {
        self.blocks.shapes[usize::from(self.facts.shape)].top
    }

    /// Whether it has any boxes.
    #[inline]
    pub fn has_collision(self) -> bool {
        self.has(flag::COLLIDES)
    }

    /// Whether one box fills it exactly.
    #[inline]
    pub fn is_full_cube(self) -> bool {
        self.has(flag::FULL_CUBE)
    }

    /// Of any kind, cave air too.
    #[inline]
    pub fn is_air(self) -> bool {
        self.kind() == Kind::Air
    }

    /// Whether it stands for a block that the server has not sent.
    #[inline]
    pub fn is_unloaded(self) -> bool {
        self.kind() == Kind::Unloaded
    }

    /// A waterlogged block, kelp, seagrass and a bubble column hold a source of water.
    #[inline]
    pub fn fluid(self) -> Option<Fluid> {
        self.has(flag::WATER | flag::LAVA).then(|| Fluid { is_lava: self.is_lava(), level: self.facts.level })
    }

    /// Whether its [fluid](Block::fluid) is water.
    #[inline]
    pub fn is_water(self) -> bool {
        self.has(flag::WATER)
    }

    /// Whether its [fluid](Block::fluid) is lava.
    #[inline]
    pub fn is_lava(self) -> bool {
        self.has(flag::LAVA)
    }

    /// Its `waterlogged` property.
    #[inline]
    pub fn is_waterlogged(self) -> bool {
        self.has(flag::WATERLOGGED)
    }

    /// How much of its speed a body on it keeps each tick, before the drag of the air.
    #[inline]
    pub fn slipperiness(self) -> f32 {
        match self.kind() {
            Kind::Ice => 0.98,
            Kind::BlueIce => 0.989,
            Kind::Slime => 0.8,
            _ => 0.6,
        }
    }

    /// What it multiplies a walker's speed by.
    #[inline]
    pub fn speed_factor(self) -> f32 {
        if matches!(self.kind(), Kind::SoulSand | Kind::Honey) { 0.4 } else { 1.0 }
    }

    /// What it multiplies a jump's speed by.
    #[inline]
    pub fn jump_factor(self) -> f32 {
        if self.kind() == Kind::Honey { 0.5 } else { 1.0 }
    }

    /// A ladder, a vine or scaffolding.
    #[inline]
    pub fn is_climbable(self) -> bool {
        matches!(self.kind(), Kind::Ladder | Kind::Vine | Kind::Scaffolding)
    }

    /// Whether it hurts, traps or carries off whoever touches it.
    #[inline]
    pub fn is_hazard(self) -> bool {
        self.has(flag::HAZARD)
    }

    /// Of a door, a gate or a trapdoor.
    #[inline]
    pub fn is_open(self) -> bool {
        self.has(flag::OPEN)
    }

    /// A door, gate or trapdoor that is not of iron.
    #[inline]
    pub fn opens_by_hand(self) -> bool {
        matches!(self.kind(), Kind::Door | Kind::Gate | Kind::Trapdoor) && self.is_interactive()
    }

    /// Whether its `half` is `upper` or `top`.
    #[inline]
    pub fn is_upper(self) -> bool {
        self.has(flag::UPPER)
    }

    /// Its `facing` property.
    #[inline]
    pub fn facing(self) -> Option<Facing> {
        self.facts.facing
    }

    /// Of a bubble column.
    #[inline]
    pub fn drags_down(self) -> bool {
        self.has(flag::DRAGS_DOWN)
    }

    /// Whether it falls when nothing is under it, as sand does.
    #[inline]
    pub fn falls(self) -> bool {
        self.has(flag::FALLS)
    }

    /// Whether a block can be placed where it is.
    #[inline]
    pub fn is_replaceable(self) -> bool {
        self.has(flag::REPLACEABLE)
    }

    /// Whether a right click uses it, so that one must sneak to place a block against it.
    #[inline]
    pub fn is_interactive(self) -> bool {
        self.has(flag::INTERACTIVE)
    }

    /// Whether fences and walls reach out to it.
    #[inline]
    pub fn holds_fences(self) -> bool {
        self.is_full_cube() && !self.has(flag::SHUNS_FENCES)
    }

    /// Before 1.13, whether the wire leaves out properties that a client works out from the block's neighbours.
    #[inline]
    pub fn depends_on_neighbours(self) -> bool {
        self.has(flag::DERIVED)
    }
}

/// Digging.
impl<'a> Block<'a> {
    fn block_type(self) -> &'a BlockType {
        &self.blocks.types[usize::from(self.facts.block)]
    }

    /// `None` for what cannot be dug, such as bedrock, air and fluids.
    pub fn hardness(self) -> Option<f32> {
        self.block_type().hardness
    }

    /// How many times faster than a bare hand an item digs it, without enchantments.
    pub fn dig_speed(self, held: Option<&ItemType>) -> f32 {
        let Some(tool) = held.and_then(|item| item.tool) else { return 1.0 };
        let is = |materials: u16| self.block_type().materials & materials != 0;
        match tool.kind {
            ToolKind::Pickaxe if is(material::PICKAXE) => tool.speed,
            ToolKind::Axe if is(material::AXE) => tool.speed,
            ToolKind::Shovel if is(material::SHOVEL) => tool.speed,
            ToolKind::Hoe if is(material::HOE) => tool.speed,
            ToolKind::Sword if is(material::BAMBOO) => f32::MAX,
            ToolKind::Sword if is(material::WEB) => 15.0,
            ToolKind::Sword if is(material::LEAVES | material::PLANT) => 1.5,
            ToolKind::Shears if is(material::WEB | material::LEAVES) => 15.0,
            ToolKind::Shears if is(material::WOOL) => 5.0,
            ToolKind::Shears if is(material::VINE) => 2.0,
            _ => 1.0,
        }
    }

    /// Whether it drops anything when dug with this item. If not, digging also takes over three times as long.
    pub fn is_harvested_by(self, held: Option<&ItemType>) -> bool {
        let Some(needed) = self.block_type().tier else { return true };
        held.and_then(|item| item.tool).is_some_and(|tool| tool.tier >= needed) && self.dig_speed(held) > 1.0
    }

    /// The names of the items that it may drop, without silk touch.
    pub fn drops(self) -> &'a [String] {
        &self.block_type().drops
    }
}

/// Its name and properties.
impl<'a> Block<'a> {
    /// Such as `oak_log`.
    pub fn name(self) -> &'a str {
        &self.block_type().name
    }

    /// Whether both are states of one block.
    #[inline]
    pub fn is_same_type(self, other: Block) -> bool {
        self.facts.block == other.facts.block
    }

    fn offset(self) -> usize {
        usize::from(self.state().0 - self.block_type().first.0)
    }

    /// Each property's name and value.
    pub fn properties(self) -> impl Iterator<Item = (&'a str, &'a str)> {
        let offset = self.offset();
        self.block_type().properties.iter().map(move |property| (&*property.name, property.value_at(offset)))
    }

    /// The value of one property.
    pub fn property(self, name: &str) -> Option<&'a str> {
        self.properties().find(|(known, _)| *known == name).map(|(_, value)| value)
    }

    /// The state that differs in this property. It is the same one if the block has no such property or value.
    pub fn with(self, name: &str, value: &str) -> Block<'a> {
        let block = self.block_type();
        let property = block.properties.iter().find(|property| property.name == name);
        let Some(offset) = property.and_then(|property| property.offset_with(self.offset(), value)) else {
            return self;
        };
        self.blocks.get(State(block.first.0 + offset as u16))
    }

    /// The same door, gate or trapdoor after it has been opened or shut.
    pub fn toggled(self) -> Block<'a> {
        self.with("open", if self.is_open() { "false" } else { "true" })
    }
}
