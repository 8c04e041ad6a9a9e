//! A right click on a block, which uses it or places what is in hand against it.

use bot_packets::ToArg;

use super::packets::blocks::ClickBlock;
use super::packets::entities::Swing;
use super::packets::items::{BlockLocation, MAIN_HAND};
use super::release;
use super::terrain::{Cell, Sighting};
use super::world::{Claim, Stack};
use crate::{Link, Outcome};

/// What a click says of the hand. A bot that does not track its world knows of nothing in it.
#[derive(Clone, Copy, Default)]
pub(super) struct Hand<'a> {
    /// A 1.8 server tells what is left of a stack only if that differs from this.
    pub held: Option<&'a Stack>,
    /// 0 if the bot does not wait to hear that the click was handled.
    pub sequence: i32,
}

/// Clicks with the main hand. The bot should be facing the point, or turn to it in the same tick.
pub(super) fn click_block(cell: Cell, sighting: Sighting, hand: Hand, link: &mut Link) -> Outcome {
    let location = BlockLocation { x: cell[0], y: cell[1], z: cell[2] };
    let face = sighting.face as u8;
    let within = [0, 1, 2].map(|axis| sighting.point[axis] - f64::from(cell[axis]));
    let sixteenths = within.map(|share| (share * 16.0) as u8);
    let release = release::of(link.protocol());
    let is_coarse = release < release::V1_11;
    let [x, y, z] = [0, 1, 2].map(|axis| if is_coarse { sixteenths[axis].to_arg() } else { within[axis].to_arg() });
    let held = Claim::of(hand.held.filter(|_| release < release::V1_9), release);
    link.send(ClickBlock { location, face, held: held.stack(), x, y, z, sequence: hand.sequence })?;
    link.send(Swing { hand: MAIN_HAND })
}
