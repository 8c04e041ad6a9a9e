//! Blocks as a height or a thin wall, which is how the body and the search see them.

use bot_packets::games::minecraft::tables::{self, Aabb, Kind};

use super::{Point, Terrain, cell};

/// What a block state is to someone walking.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Block {
    Open,
    Water,
    Hazard,
    /// Can be neither entered nor stood on.
    Obstacle,
    /// Can be stood on, at this many sixteenths of a block.
    Solid(u8),
    /// A thin wall along one side: 0 is north, and the rest follow clockwise.
    Panel(u8),
}

impl Block {
    fn of(block: tables::Block) -> Block {
        // North, east, south and west of a player in the middle.
        let sides = |it: &Aabb| [it.max[2] <= 0.2, it.min[0] >= 0.8, it.min[2] >= 0.8, it.max[0] <= 0.2];
        if block.kind() == Kind::Unloaded {
            Block::Obstacle
        } else if block.is_hazard() {
            Block::Hazard
        } else if !block.has_collision() {
            if block.is_water() { Block::Water } else { Block::Open }
        } else if block.boxes().iter().any(|it| it.max[1] == block.top() && sides(it) == [false; 4]) {
            Block::Solid((block.top() * 16.0).ceil() as u8)
        } else {
            let is_along = |side: &u8| block.boxes().iter().all(|it| sides(it)[usize::from(*side)]);
            (0..4).find(is_along).map_or(Block::Obstacle, Block::Panel)
        }
    }
}

impl Terrain {
    pub fn has_chunk_at(&self, [x, _, z]: Point) -> bool {
        self.is_loaded(cell(x), cell(z))
    }

    /// The blocks at one x and z, by y.
    pub(super) fn stack(&self, x: i32, z: i32) -> impl Fn(i32) -> Block {
        let view = self.view();
        move |y| Block::of(view.block([x, y, z]))
    }
}
