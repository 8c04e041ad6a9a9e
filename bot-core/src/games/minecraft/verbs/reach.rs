//! Steps that the verbs which act on a block share: seeing it, aiming at it, and hearing what became of it.

use std::time::Duration;

use bot_packets::games::minecraft::tables::Block;

use super::find_blocks::{BlockAt, block_at, sees_no_blocks};
use super::{Player, has_left};
use crate::games::minecraft::click_block::{Hand, click_block};
use crate::games::minecraft::packets::blocks::BlockAnswer;
use crate::games::minecraft::packets::terrain::{BlockChange, Coordinates, SectionChange};
use crate::games::minecraft::physics::Point;
use crate::games::minecraft::session::MinecraftSession;
use crate::games::minecraft::terrain::{Cell, Change, Sighting, Terrain};
use crate::{Answer, Failure, Goal, Link, Outcome, Position, cause};

/// From the eyes. The game allows 4.5, and a walk ends nearer, so that a little sliding does no harm.
pub(super) const BLOCK_REACH: f64 = 4.49;
/// A server may repeat a block as it was and change it a tick or two later, so a refusal is sure only after this.
pub(super) const SECOND_THOUGHTS: Duration = Duration::from_millis(300);
/// Even the shortest view holds a block that is this near.
const SURELY_IN_VIEW: f64 = 12.0;

pub(super) fn terrain_of(session: &MinecraftSession) -> Outcome<&Terrain> {
    session.terrain().ok_or_else(sees_no_blocks)
}

pub(super) fn with_block<T>(bot: &Player, cell: Cell, read: impl FnOnce(Block) -> T) -> Outcome<T> {
    bot.with(|session, _| Ok(read(terrain_of(session)?.view().block(cell))))
}

/// As in "the `stone` at 1, 64, 2".
pub(super) fn describe(block: Block, [x, y, z]: Cell) -> String {
    format!("the `{}` at {x}, {y}, {z}", block.name())
}

pub(super) fn middle(cell: Cell) -> Point {
    cell.map(|axis| f64::from(axis) + 0.5)
}

pub(super) fn position_of([x, y, z]: Point) -> Position {
    Position { z: Some(z), ..Position::at(x, y) }
}

pub(super) fn point_of(position: Position) -> Point {
    [position.x, position.y, position.z.unwrap_or_default()]
}

pub(super) fn distance(from: Point, to: Point) -> f64 {
    (0..3).map(|axis| (to[axis] - from[axis]).powi(2)).sum::<f64>().sqrt()
}

/// Waits for a block's chunk, and goes towards one that is out of view.
pub(super) async fn bring_into_view(bot: &Player, cell @ [x, y, z]: Cell) -> Outcome {
    let is_known = async || Ok::<_, Failure>(block_at(bot, BlockAt { place: cell.into() }).await?.is_some());
    if is_known().await? {
        return Ok(());
    }
    if bot.with(|session, _| Ok(!terrain_of(session)?.is_empty()))? {
        let [east, _, south] = middle(cell);
        bot.walk(Goal::Near(Position::at(east, south), SURELY_IN_VIEW)).await?;
        if is_known().await? {
            return Ok(());
        }
    }
    Err(Failure::new(cause::BLOCKED, format!("the server has not sent the block at {x}, {y}, {z}")))
}

/// A point of a block that the bot can click from where it is.
pub(super) fn sighting(session: &MinecraftSession, cell: Cell) -> Option<Sighting> {
    session.terrain()?.view().sighting(session.movement.eyes(), cell, BLOCK_REACH)
}

pub(super) fn out_of_reach([x, y, z]: Cell) -> Failure {
    Failure::new(cause::BLOCKED, format!("the block at {x}, {y}, {z} is out of reach or out of sight"))
}

/// Turns the head to a point, unless it is turned there already.
pub(super) fn aim_at(point: Point, session: &mut MinecraftSession, link: &mut Link) -> Outcome {
    const NEAR_ENOUGH: f64 = 0.01;
    let eyes = session.movement.eyes();
    let yaw = session.movement.yaw.to_radians();
    let pitch = session.movement.pitch.to_radians();
    let gaze = [-yaw.sin() * pitch.cos(), -pitch.sin(), yaw.cos() * pitch.cos()];
    let range = distance(eyes, point);
    if distance([0, 1, 2].map(|axis| eyes[axis] + gaze[axis] * range), point) > NEAR_ENOUGH {
        session.movement.look_at(point, link)?;
        session.arm(link);
    }
    Ok(())
}

/// Faces a point of a block and right-clicks it. Gives the number of the click.
pub(super) fn click(cell: Cell, sighting: Sighting, session: &mut MinecraftSession, link: &mut Link) -> Outcome<i32> {
    aim_at(sighting.point, session, link)?;
    let tracker = session.tracker(link)?;
    let sequence = tracker.hands.next_sequence();
    tracker.hands.tire(link.now());
    click_block(cell, sighting, Hand { held: tracker.inventory.held(), sequence }, link)?;
    Ok(sequence)
}

/// What a server says about a block that the bot acts on.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Word {
    /// What was hoped for has come about.
    Changed,
    /// It has sent the block again as it was, which is how it refuses.
    Repeated,
    /// It has handled the request, and said nothing of the block.
    Handled,
    /// An item has appeared in the block's place.
    Dropped,
    /// The bot was sent to another server.
    Left,
}

fn is_at(location: Coordinates, cell: Cell) -> bool {
    [location.x(), location.y(), location.z()] == cell.map(i64::from)
}

/// Waits only for a block to become one that `is_done` accepts.
pub(super) fn change_of<'a>(
    bot: &'a Player,
    cell: Cell,
    patience: Duration,
    is_done: impl Fn(Block) -> bool + 'static,
) -> Answer<'a, MinecraftSession, Word> {
    bot.answer(patience).when(|session, link| has_left(session, link).map(|()| Word::Left)).when(move |session, _| {
        let block = session.terrain()?.view().block(cell);
        (!block.is_unloaded() && is_done(block)).then_some(Word::Changed)
    })
}

/// [`change_of`], or any other word on the block. `sequence` is that of the request, if its handling counts.
pub(super) fn word_on<'a>(
    bot: &'a Player,
    cell: Cell,
    sequence: Option<i32>,
    patience: Duration,
    is_done: impl Fn(Block) -> bool + 'static,
) -> Outcome<Answer<'a, MinecraftSession, Word>> {
    let before = with_block(bot, cell, |block| block.state())?;
    let repeated = move |terrain: &Terrain| (terrain.view().block(cell).state() == before).then_some(Word::Repeated);
    let answer = change_of(bot, cell, patience, is_done)
        .on::<BlockChange>(move |change, session, _| {
            repeated(session.terrain()?).filter(|_| is_at(change.location(), cell))
        })
        .on::<SectionChange>(move |packet, session, _| {
            let terrain = session.terrain()?;
            let revision = terrain.revision().checked_sub(packet.changes().count() as u64)?;
            let is_named = terrain.changes_since(revision)?.any(|change| change == Change::Block(cell));
            repeated(terrain).filter(|_| is_named)
        })
        .on::<BlockAnswer>(move |answer, _, _| {
            if answer.is_refusal() && answer.location().is_some_and(|location| is_at(location, cell)) {
                return Some(Word::Repeated);
            }
            (answer.sequence()? >= i64::from(sequence?)).then_some(Word::Handled)
        });
    Ok(answer)
}
