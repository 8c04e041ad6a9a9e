//! Before 1.13 the wire has four bits for a block's properties, and a client works the rest out from its neighbours.

use bot_packets::games::minecraft::tables::{Block, Facing, Kind};

use super::{Cell, View};
use crate::games::minecraft::release;

const SIDES: [Facing; 4] = [Facing::North, Facing::East, Facing::South, Facing::West];

fn spelled(value: bool) -> &'static str {
    if value { "true" } else { "false" }
}

/// `block` with the values that `other` has for these properties.
fn borrow<'a>(block: Block<'a>, other: Block, properties: [&str; 2]) -> Block<'a> {
    properties.into_iter().fold(block, |block, name| block.with(name, other.property(name).unwrap_or_default()))
}

impl<'a> View<'a> {
    #[cold]
    pub(super) fn with_neighbours(&self, block: Block<'a>, cell: Cell) -> Block<'a> {
        match block.kind() {
            Kind::Fence | Kind::Pane | Kind::Wall => self.joined_up(block, cell),
            Kind::Stairs => block.with("shape", self.shape_of_stairs(block, cell).unwrap_or("straight")),
            Kind::Door => self.whole_door(block, cell),
            Kind::Chest => block.with("type", self.side_of_chest(block, cell).unwrap_or("single")),
            // The top of a tall plant does not say which it is.
            _ => {
                let below = self.beside(cell, Facing::Down);
                let is_plant = below.depends_on_neighbours() && below.kind() == Kind::Other && !below.is_upper();
                if block.is_upper() && is_plant { below.with("half", "upper") } else { block }
            }
        }
    }

    fn beside(&self, cell: Cell, side: Facing) -> Block<'a> {
        let offset = side.offset();
        self.as_sent([0, 1, 2].map(|axis| cell[axis].wrapping_add(offset[axis])))
    }

    fn joined_up(&self, mut block: Block<'a>, cell: Cell) -> Block<'a> {
        let joins = SIDES.map(|side| self.joins(block, self.beside(cell, side), side));
        for (side, joins) in SIDES.into_iter().zip(joins) {
            block = block.with(side.name(), spelled(joins));
        }
        if block.kind() == Kind::Wall {
            let is_straight = joins == [true, false, true, false] || joins == [false, true, false, true];
            block = block.with("up", spelled(!is_straight || !self.beside(cell, Facing::Up).is_air()));
        }
        block
    }

    /// Whether a fence, pane or wall reaches out to the block on that side of it.
    fn joins(&self, block: Block, other: Block, side: Facing) -> bool {
        // From 1.12 what counts is the face that the neighbour turns to it.
        let by_face = self.release() >= release::V1_12;
        let is_of_brick = |fence: Block| fence.name() == "nether_brick_fence";
        match (block.kind(), other.kind()) {
            (Kind::Fence, Kind::Fence) => is_of_brick(block) == is_of_brick(other),
            (Kind::Pane, Kind::Pane) | (Kind::Wall, Kind::Wall) => true,
            (Kind::Fence | Kind::Wall, Kind::Gate) => {
                !by_face || other.facing().is_some_and(|facing| facing != side && facing != side.opposite())
            }
            (_, Kind::Stairs) => by_face && other.facing() == Some(side.opposite()),
            (Kind::Pane, _) if other.name().ends_with("glass") => true,
            _ => other.holds_fences(),
        }
    }

    /// `None` if they are straight.
    fn shape_of_stairs(&self, stairs: Block, cell: Cell) -> Option<&'static str> {
        let facing = stairs.facing()?;
        // The way that the stairs on a side face, if they are the same way up.
        let facing_on = |side| {
            let other = self.beside(cell, side);
            other.facing().filter(|_| other.kind() == Kind::Stairs && other.is_upper() == stairs.is_upper())
        };
        let is_across = |other: &Facing| *other != facing && *other != facing.opposite();
        let left = facing.clockwise().opposite();
        if let Some(behind) = facing_on(facing).filter(is_across)
            && facing_on(behind.opposite()) != Some(facing)
        {
            return Some(if behind == left { "outer_left" } else { "outer_right" });
        }
        let in_front = facing_on(facing.opposite()).filter(is_across)?;
        (facing_on(in_front) != Some(facing)).then_some(if in_front == left { "inner_left" } else { "inner_right" })
    }

    /// The lower half says which way a door faces and whether it is open, and the upper one where its hinge is.
    fn whole_door(&self, door: Block<'a>, cell: Cell) -> Block<'a> {
        let other = self.beside(cell, if door.is_upper() { Facing::Down } else { Facing::Up });
        if !other.is_same_type(door) || other.is_upper() == door.is_upper() {
            return door;
        }
        borrow(door, other, if door.is_upper() { ["facing", "open"] } else { ["hinge", "powered"] })
    }

    /// `None` if it stands alone.
    fn side_of_chest(&self, chest: Block, cell: Cell) -> Option<&'static str> {
        let right = chest.facing()?.clockwise();
        if self.beside(cell, right).is_same_type(chest) {
            return Some("left");
        }
        self.beside(cell, right.opposite()).is_same_type(chest).then_some("right")
    }
}
