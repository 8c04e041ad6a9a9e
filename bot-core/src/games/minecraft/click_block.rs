//! A right click on a block, which uses it or places what is in hand against it.

use bot_packets::ToArg;

use super::packets::blocks::{ClickBlock, Unnamed};
use super::packets::entities::Swing;
use super::packets::items::{BlockLocation, MAIN_HAND};
use super::release;
use super::terrain::{Cell, Sighting};
use crate::{Link, Outcome};

/// Clicks with the main hand. The bot should be facing the point, or turn to it in the same tick.
pub(super) fn click_block(cell: Cell, sighting: Sighting, link: &mut Link) -> Outcome {
    let location = BlockLocation { x: cell[0], y: cell[1], z: cell[2] };
    let face = sighting.face as u8;
    let within = [0, 1, 2].map(|axis| sighting.point[axis] - f64::from(cell[axis]));
    let sixteenths = within.map(|share| (share * 16.0) as u8);
    let is_coarse = release::of(link.protocol()) < release::V1_11;
    let [x, y, z] = [0, 1, 2].map(|axis| if is_coarse { sixteenths[axis].to_arg() } else { within[axis].to_arg() });
    link.send(ClickBlock { location, face, held: Unnamed { id: -1 }, x, y, z })?;
    link.send(Swing { hand: MAIN_HAND })
}
