//! Where a body can be: the places that a way is made of, and the room between them.

use bot_packets::games::minecraft::tables::{Aabb, Block, Kind};

use crate::games::minecraft::physics::{HALF_WIDTH, HEIGHT, Point, STEP_HEIGHT};
use crate::games::minecraft::terrain::{Cell, View, cell as cell_of};

/// Below this, two lengths are the same.
pub(super) const SLACK: f64 = 1e-4;
const MARGIN: f64 = 1e-3;
/// How far a fence reaches into the block above it.
const FENCE_OVERHANG: f64 = 0.5;

/// East and south, in blocks.
pub(super) type Heading = [i32; 2];
pub(super) const SIDES: [Heading; 4] = [[1, 0], [0, 1], [-1, 0], [0, -1]];
pub(super) const CORNERS: [Heading; 4] = [[1, 1], [-1, 1], [-1, -1], [1, -1]];

/// Somewhere to stand, swim or cling, in the middle of a block.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub(super) struct Place {
    /// The block that the feet are in.
    pub cell: Cell,
    /// How far up that block they are, as on a slab.
    pub lift: f32,
    pub has_floor: bool,
    /// The floor is a post or a rim, which holds only a body in its middle.
    pub is_narrow: bool,
    pub in_fluid: bool,
    /// The head is under water.
    pub is_submerged: bool,
    /// Or on a vine.
    pub on_ladder: bool,
    /// Or in a gate.
    pub in_door: bool,
    pub is_harmful: bool,
}

impl Place {
    /// On top of a whole block, whether or not that is there yet.
    pub fn on_floor(cell: Cell) -> Place {
        Place { cell, has_floor: true, ..Place::default() }
    }

    pub fn y(self) -> f64 {
        f64::from(self.cell[1]) + f64::from(self.lift)
    }

    pub fn middle(self) -> Point {
        [f64::from(self.cell[0]) + 0.5, self.y(), f64::from(self.cell[2]) + 0.5]
    }

    /// Whether a bot can be left here.
    pub fn is_restful(self) -> bool {
        (self.has_floor || self.in_fluid) && !self.is_submerged && !self.is_harmful
    }

    /// Whether it can be crossed in any direction, and off its middle.
    pub fn is_plain(self) -> bool {
        !self.on_ladder && !self.in_door && !self.is_submerged && !self.is_narrow
    }

    /// The x and z of the column that is `count` blocks away.
    pub fn beside(self, [east, south]: Heading, count: i32) -> [i32; 2] {
        [self.cell[0] + east * count, self.cell[2] + south * count]
    }
}

/// What becomes of a body whose feet are in a block.
pub(super) enum Footing {
    Blocked,
    Falls,
    Holds(Place),
}

/// A part of a block as seen from above, in x and z from 0 to 1.
#[derive(Clone, Copy)]
pub(super) struct Area {
    min: [f64; 2],
    max: [f64; 2],
}

impl Area {
    pub const WHOLE: Area = Area { min: [0.0; 2], max: [1.0; 2] };
    /// What a body in the middle of the block covers.
    pub const MIDDLE: Area = Area { min: [0.5 - HALF_WIDTH; 2], max: [0.5 + HALF_WIDTH; 2] };

    /// What a body sweeps between the middle and a side or a corner.
    pub fn towards(heading: Heading) -> Area {
        let mut area = Area::MIDDLE;
        for (axis, sign) in heading.into_iter().enumerate() {
            if sign > 0 {
                area.max[axis] = 1.0;
            } else if sign < 0 {
                area.min[axis] = 0.0;
            }
        }
        area
    }

    fn overlaps(self, shape: &Aabb) -> bool {
        shape.min[0] < self.max[0]
            && shape.max[0] > self.min[0]
            && shape.min[2] < self.max[1]
            && shape.max[2] > self.min[1]
    }

    /// Whether the block has anything in this area between two heights above its own bottom.
    pub fn meets(self, block: Block, low: f64, high: f64) -> bool {
        let is_between = |shape: &Aabb| shape.max[1] > low + SLACK && shape.min[1] < high - SLACK;
        block.boxes().iter().any(|shape| is_between(shape) && self.overlaps(shape))
    }
}

/// A door or a gate that the bot can open. Ways are planned as if it were not there.
pub(super) fn is_door(block: Block) -> bool {
    matches!(block.kind(), Kind::Door | Kind::Gate) && block.opens_by_hand()
}

/// The height of what a body in the middle of the block would stand on.
fn middle_top(block: Block) -> Option<f64> {
    if !block.has_collision() || is_door(block) {
        None
    } else if block.is_full_cube() {
        Some(1.0)
    } else {
        block.boxes().iter().filter(|shape| Area::MIDDLE.overlaps(shape)).map(|shape| shape.max[1]).reduce(f64::max)
    }
}

fn is_narrow(block: Block) -> bool {
    let is_broad = |shape: &Aabb| shape.max[0] - shape.min[0] > 0.8 && shape.max[2] - shape.min[2] > 0.8;
    !block.is_full_cube() && !block.boxes().iter().any(is_broad)
}

/// The terrain as a walker sees it.
pub(super) struct Ground<'a> {
    pub view: View<'a>,
}

impl<'a> Ground<'a> {
    pub fn block(&self, cell: Cell) -> Block<'a> {
        self.view.block(cell)
    }

    pub fn footing(&self, cell @ [x, y, z]: Cell) -> Footing {
        let feet = self.block(cell);
        let own_top = middle_top(feet);
        if own_top.is_some_and(|top| top >= 1.0) {
            return Footing::Blocked;
        }
        let below = self.block([x, y - 1, z]);
        let top_below = middle_top(below).map(|top| top - 1.0).filter(|&top| top >= 0.0);
        let lift = own_top.into_iter().chain(top_below).reduce(f64::max);
        let in_fluid = feet.fluid().is_some();
        let on_ladder = self.is_ladder(feet, below);
        if lift.is_none() && !in_fluid && !on_ladder {
            return if feet.is_hazard() { Footing::Blocked } else { Footing::Falls };
        }

        let height = lift.unwrap_or(0.0);
        let head = self.block([x, y + 1, z]);
        let is_in_the_way = |block: Block, level: f64| {
            block.has_collision() && !is_door(block) && Area::MIDDLE.meets(block, 0.0, height + HEIGHT - level)
        };
        if is_in_the_way(head, 1.0) || (height + HEIGHT > 2.0 && is_in_the_way(self.block([x, y + 2, z]), 2.0)) {
            return Footing::Blocked;
        }
        Footing::Holds(Place {
            cell,
            lift: height as f32,
            has_floor: lift.is_some(),
            is_narrow: lift.is_some() && is_narrow(if own_top >= top_below { feet } else { below }),
            in_fluid,
            is_submerged: head.fluid().is_some(),
            on_ladder,
            in_door: is_door(feet) || is_door(head),
            is_harmful: feet.is_hazard() || head.is_hazard() || (own_top.is_none() && below.is_hazard()),
        })
    }

    fn is_ladder(&self, block: Block, below: Block) -> bool {
        match block.kind() {
            Kind::Scaffolding => false,
            Kind::Trapdoor => block.is_open() && below.kind() == Kind::Ladder && below.facing() == block.facing(),
            _ => block.is_climbable(),
        }
    }

    pub fn place(&self, cell: Cell) -> Option<Place> {
        match self.footing(cell) {
            Footing::Holds(place) => Some(place),
            Footing::Blocked | Footing::Falls => None,
        }
    }

    /// The places of a column whose heights are from `low` to `high`, from the top down.
    pub fn places(&self, [x, z]: [i32; 2], low: f64, high: f64) -> impl Iterator<Item = Place> {
        let levels = (cell_of(low)..=cell_of(high)).rev();
        levels.filter_map(move |y| self.place([x, y, z])).filter(move |place| (low..=high).contains(&place.y()))
    }

    /// Whether an area of a column holds nothing solid between two heights, nor anything that `is_shunned`.
    pub fn has_room(
        &self,
        [x, z]: [i32; 2],
        area: Area,
        low: f64,
        high: f64,
        is_shunned: impl Fn(Block) -> bool,
    ) -> bool {
        (cell_of(low - FENCE_OVERHANG + SLACK)..=cell_of(high - SLACK)).all(|y| {
            let block = self.block([x, y, z]);
            let bottom = f64::from(y);
            if is_shunned(block) && bottom + 1.0 > low + SLACK {
                return false;
            }
            !block.has_collision() || is_door(block) || !area.meets(block, low - bottom, high - bottom)
        })
    }

    /// Whether a body gets hurt that strays from a place in one of these directions, up to the level of `top`.
    pub fn is_beside_harm(&self, place: Place, headings: &[Heading], top: i32) -> bool {
        headings.iter().any(|&heading| {
            let [x, z] = place.beside(heading, 1);
            (place.cell[1] - 1..=top).any(|y| self.block([x, y, z]).is_hazard())
        })
    }

    /// The side on which a climber has something to press against.
    pub fn wall_of(&self, place: Place) -> Option<Heading> {
        let [_, y, _] = place.cell;
        let own = self.block(place.cell);
        let is_rungs = |side: &Heading| {
            let [east, south] = *side;
            own.has_collision() && own.facing().is_some_and(|facing| facing.offset() == [-east, 0, -south])
        };
        let is_solid = |side: &Heading| {
            let [x, z] = place.beside(*side, 1);
            self.block([x, y, z]).is_full_cube() || self.block([x, y + 1, z]).is_full_cube()
        };
        SIDES.into_iter().find(is_rungs).or_else(|| SIDES.into_iter().find(is_solid))
    }

    /// Whether a body can go straight between two points that are close together, at the height of the higher one.
    ///
    /// What it touches at the start does not count, since the game lets a body out of a block that it is in.
    pub fn is_clear(&self, from: Point, to: Point) -> bool {
        let low = from[1].max(to[1]);
        let samples = ((to[0] - from[0]).hypot(to[2] - from[2]) * 10.0).ceil().max(1.0);
        (1..=samples as u32).all(|sample| {
            let share = f64::from(sample) / samples;
            let point = [from[0] + (to[0] - from[0]) * share, low, from[2] + (to[2] - from[2]) * share];
            cells_around(point).all(|cell| !self.touches(point, cell) || self.touches(from, cell))
        })
    }

    /// Whether a body at a point has something under it, at most a step down.
    pub fn is_supported(&self, [x, y, z]: Point) -> bool {
        let lower = [x, y - STEP_HEIGHT, z];
        cells_around(lower).any(|cell| self.touches(lower, cell))
    }

    /// Whether a body fits at a point with a hair to spare, so that rounding cannot leave it on a ledge or in a wall.
    pub fn has_margin(&self, [x, y, z]: Point) -> bool {
        let nudged = CORNERS.map(|[east, south]| [x + f64::from(east) * MARGIN, y, z + f64::from(south) * MARGIN]);
        !nudged.into_iter().any(|point| cells_around(point).any(|cell| self.touches(point, cell)))
    }

    /// Whether the floor of a place goes on to the side of its block, as a fence does that joins the next.
    pub fn reaches_side(&self, place: Place, heading: Heading) -> bool {
        let mut edge = Area::towards(heading);
        for (axis, sign) in heading.into_iter().enumerate() {
            if sign > 0 {
                edge.min[axis] = Area::MIDDLE.max[axis];
            } else if sign < 0 {
                edge.max[axis] = Area::MIDDLE.min[axis];
            }
        }
        !self.has_room(place.beside(heading, 0), edge, place.y() - 0.1, place.y(), |_| false)
    }

    /// Whether a body at a point is in the solid part of a block, or is hurt by it.
    fn touches(&self, [x, y, z]: Point, cell: Cell) -> bool {
        let block = self.block(cell);
        let middle = [x - f64::from(cell[0]), z - f64::from(cell[2])];
        let reach = HALF_WIDTH - SLACK;
        let area = Area { min: middle.map(|axis| axis - reach), max: middle.map(|axis| axis + reach) };
        let low = y - f64::from(cell[1]);
        let is_over_block = area.overlaps(&Aabb { min: [0.0; 3], max: [1.0; 3] });
        area.meets(block, low, low + HEIGHT) || (block.is_hazard() && is_over_block && low < 1.0 + SLACK)
    }
}

/// The blocks that a body at a point is in or on.
fn cells_around([x, y, z]: Point) -> impl Iterator<Item = Cell> {
    let covered = |axis: f64| cell_of(axis - HALF_WIDTH)..=cell_of(axis + HALF_WIDTH);
    let levels = cell_of(y - FENCE_OVERHANG)..=cell_of(y + HEIGHT);
    levels.flat_map(move |y| covered(x).flat_map(move |x| covered(z).map(move |z| [x, y, z])))
}
