//! `place`

use std::time::Duration;

use bot_packets::games::minecraft::tables::{Block, State};

use super::approach::{Approach, approach_block};
use super::hand::{find, hands_with};
use super::reach::{
    BLOCK_REACH, SECOND_THOUGHTS, Word, aim_at, bring_into_view, change_of, click, describe, middle, out_of_reach,
    terrain_of, with_block, word_on,
};
use super::{Player, on_another_server, require_playing, settle};
use crate::bot::verb::bot_verb;
use crate::games::minecraft::BlockPlace;
use crate::games::minecraft::physics::{Controls, HALF_WIDTH, HEIGHT, Point};
use crate::games::minecraft::session::MinecraftSession;
use crate::games::minecraft::terrain::{Cell, Support};
use crate::kit::verbs::{PATIENCE, refused, unanswered};
use crate::{Failure, ItemChoice, Outcome, cause};

bot_verb! {
    /// Walks up to an empty place, and puts a carried block there.
    pub struct Place = place(item: ItemChoice, at: BlockPlace) {} -> ()
}

/// Sneaking across a whole block takes less.
const LONGEST_LEAN: Duration = Duration::from_secs(2);
/// By then the eyes have sunk, and the server knows.
const CROUCHING_TIME: Duration = Duration::from_millis(100);

pub(super) async fn place(bot: &Player, Place { item, at: BlockPlace(cell) }: Place) -> Outcome {
    require_playing(bot)?;
    let placed = block_of(bot, &item)?;
    bring_into_view(bot, cell).await?;
    require_room(bot, cell)?;
    bot.take_legs()?;
    if !bot.with(|session, _| Ok(can_place(session, placed, cell)))? {
        approach_block(bot, cell, Approach { keep_out: true, ..Approach::default() }).await?;
    }
    if bot.with(|session, _| Ok(support(session, cell).is_none()))? {
        lean_out(bot, cell).await?;
    }
    place_in_reach(bot, &item, cell).await
}

/// Places from where the bot stands.
pub(super) async fn place_in_reach(bot: &Player, item: &ItemChoice, cell @ [x, y, z]: Cell) -> Outcome {
    require_playing(bot)?;
    let placed = block_of(bot, item)?;
    let (_hands, _) = hands_with(bot, item).await?;
    // The body may still be sliding to where it was sent.
    bot.answer(LONGEST_LEAN).when(move |session, _| can_place(session, placed, cell).then_some(())).await?;
    let against = bot.with(|session, _| support(session, cell).ok_or_else(|| out_of_reach(cell)))?;
    let needs_sneaking = with_block(bot, against.cell, |block| block.is_interactive())?;
    let crouch = if needs_sneaking { Some(Crouch::begin(bot).await?) } else { None };

    require_playing(bot)?;
    require_room(bot, cell)?;
    let before = with_block(bot, cell, |block| block.state())?;
    let (sequence, tables) = bot.with(|session, link| {
        if is_in_body(session, placed, cell) {
            return Err(Failure::new(cause::BLOCKED, format!("the bot's own body is in the way at {x}, {y}, {z}")));
        }
        let against = support(session, cell).ok_or_else(|| out_of_reach(cell))?;
        Ok((click(against.cell, against.sighting, session, link)?, session.tracker(link)?.tables.clone()))
    })?;
    // It may take another form, as a torch on a wall does. Water that flows in is not it.
    let is_there = move |block: Block| {
        block.state() != before && (!block.is_replaceable() || block.is_same_type(tables.blocks().get(placed)))
    };
    let first = word_on(bot, cell, Some(sequence), PATIENCE, is_there.clone())?.await?;
    drop(crouch);
    let first = first.ok_or_else(unanswered::<Place>)?;
    match change_of(bot, cell, SECOND_THOUGHTS, is_there).await?.unwrap_or(first) {
        Word::Changed => settle(bot).await,
        Word::Left => Err(on_another_server()),
        _ => Err(refused::<Place>(format!("{x}, {y}, {z} is protected, taken by someone, or no place for that block"))),
    }
}

/// What a carried item becomes.
fn block_of(bot: &Player, choice: &ItemChoice) -> Outcome<State> {
    let item = find(bot, choice)?;
    bot.with(|session, link| {
        let it = session.tracker(link)?;
        let kind = it.inventory.own_stack(item.id).and_then(|stack| it.tables.item(stack.number(), stack.damage()));
        let block = kind.and_then(|kind| it.tables.block_placed_by(kind));
        block.map(Block::state).ok_or_else(|| Failure::denied(format!("`{}` is not a block", item.name)))
    })
}

fn require_room(bot: &Player, cell @ [x, y, z]: Cell) -> Outcome {
    bot.with(|session, _| {
        let terrain = terrain_of(session)?;
        let view = terrain.view();
        if !terrain.heights().contains(&y) {
            Err(Failure::denied(format!("{x}, {y}, {z} is above or below the world")))
        } else if !view.block(cell).is_replaceable() {
            Err(Failure::denied(format!("{} is in the way", describe(view.block(cell), cell))))
        } else if !view.has_support(cell) {
            Err(Failure::denied(format!("there is no block beside {x}, {y}, {z} to place against")))
        } else {
            Ok(())
        }
    })
}

fn support(session: &MinecraftSession, cell: Cell) -> Option<Support> {
    session.terrain()?.view().support(session.movement.eyes(), cell, BLOCK_REACH)
}

fn can_place(session: &MinecraftSession, placed: State, cell: Cell) -> bool {
    !is_in_body(session, placed, cell) && support(session, cell).is_some()
}

/// A block that has any shape counts as a cube, since the server decides which way it is turned.
fn is_in_body(session: &MinecraftSession, placed: State, cell: Cell) -> bool {
    const SLACK: f64 = 1e-6;
    let is_solid = session.terrain().is_some_and(|terrain| terrain.tables().blocks().get(placed).has_collision());
    let [x, y, z] = session.movement.body().at;
    let centre: Point = [x, y + HEIGHT / 2.0, z];
    let extent = [HALF_WIDTH, HEIGHT / 2.0, HALF_WIDTH];
    is_solid && (0..3).all(|axis| (middle(cell)[axis] - centre[axis]).abs() < extent[axis] + 0.5 - SLACK)
}

/// Sneaks over the edge of the block underfoot, until its side is in sight.
async fn lean_out(bot: &Player, cell: Cell) -> Outcome {
    let _keys = bot.with(|session, link| {
        if !terrain_of(session)?.view().adjoins_floor(session.movement.body().at, cell) {
            return Err(out_of_reach(cell));
        }
        aim_at(middle(cell), session, link)?;
        let before = session.movement.keys();
        session.movement.hold(Controls { forward: true, sneak: true, ..Controls::default() }, link);
        session.arm(link);
        Ok(RestoresKeys { bot, before })
    })?;
    bot.answer(LONGEST_LEAN).when(move |session, _| support(session, cell)).await?;
    Ok(())
}

struct RestoresKeys<'a> {
    bot: &'a Player,
    before: Controls,
}

impl Drop for RestoresKeys<'_> {
    fn drop(&mut self) {
        // A lost connection is reported elsewhere.
        let _ = self.bot.with(|session, link| {
            session.movement.hold(self.before, link);
            session.arm(link);
            Ok(())
        });
    }
}

/// The bot sneaks for as long as this lives, so that a click on a chest does not open it.
struct Crouch<'a>(&'a Player);

impl<'a> Crouch<'a> {
    async fn begin(bot: &'a Player) -> Outcome<Crouch<'a>> {
        let crouch = Crouch(bot);
        crouch.set(true)?;
        bot.sleep(CROUCHING_TIME).await;
        Ok(crouch)
    }

    fn set(&self, is_sneaking: bool) -> Outcome {
        self.0.with(|session, link| {
            session.movement.set_sneaking(is_sneaking, link)?;
            session.arm(link);
            Ok(())
        })
    }
}

impl Drop for Crouch<'_> {
    fn drop(&mut self) {
        // A lost connection is reported elsewhere.
        let _ = self.set(false);
    }
}
