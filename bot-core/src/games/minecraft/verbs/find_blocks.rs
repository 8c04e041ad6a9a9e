//! `block_at` and `find_blocks`

use std::time::Duration;

use bot_packets::games::minecraft::tables::{Block, StateSet, Tables};

use super::Player;
use crate::bot::verb::bot_verb;
use crate::games::minecraft::session::MinecraftSession;
use crate::games::minecraft::terrain::{BlockSearch, Cell, Progress, Terrain, cell};
use crate::games::minecraft::{BlockPlace, BlockQuery, WorldBlock};
use crate::{Failure, Link, Outcome, cause};

/// How long after the chunk of a held player a server lets go of it: two ticks.
const LAST_PLACING: Duration = Duration::from_millis(100);

bot_verb! {
    /// The block at a place, or nothing if the server has not sent it. It waits while chunks are still arriving.
    pub struct BlockAt = block_at(place: BlockPlace) {} -> Option<WorldBlock>,
    outlives_death: true, only_looks: true
}

bot_verb! {
    /// The blocks of a name around the bot, nearest first. It waits while chunks are still arriving.
    pub struct FindBlocks = find_blocks(query: BlockQuery) {} -> Vec<WorldBlock>,
    outlives_death: true, only_looks: true
}

/// What a search or a look needs to know of the session.
struct Surroundings<'a> {
    terrain: &'a Terrain,
    feet: [f64; 3],
    /// In chunks.
    view_distance: u32,
    /// How much longer a missing chunk is worth waiting for.
    patience: Option<Duration>,
}

impl<'a> Surroundings<'a> {
    fn of(session: &'a mut MinecraftSession, link: &Link) -> Outcome<Surroundings<'a>> {
        let Some(terrain) = session.terrain.as_deref_mut() else {
            return Err(sees_no_blocks());
        };
        let at = session.movement.position().unwrap_or_default();
        let feet = [at.x, at.y, at.z.unwrap_or_default()];
        let view_distance = session.common.settings.view_distance.unsigned_abs().into();
        Ok(Surroundings { patience: terrain.patience(link.now()), terrain, feet, view_distance })
    }

    fn is_in_view(&self, x: i32, z: i32) -> bool {
        let away = |block: i32, own: f64| (block >> 4).abs_diff(cell(own) >> 4);
        away(x, self.feet[0]).max(away(z, self.feet[2])) <= self.view_distance
    }
}

pub(super) fn sees_no_blocks() -> Failure {
    Failure::new(cause::UNSUPPORTED, "the bot sees no blocks, since `terrain` is set to false")
}

async fn await_chunk(bot: &Player, x: i32, z: i32, patience: Duration) -> Outcome {
    let has_come = move |session: &mut MinecraftSession| session.terrain.as_ref().is_some_and(|it| it.is_loaded(x, z));
    bot.answer(patience).when(move |session, _| has_come(session).then_some(())).await?;
    Ok(())
}

pub(super) async fn block_at(
    bot: &Player,
    BlockAt { place: BlockPlace(place) }: BlockAt,
) -> Outcome<Option<WorldBlock>> {
    let [x, _, z] = place;
    loop {
        let (block, patience) = bot.with(|session, link| {
            let around = Surroundings::of(session, link)?;
            let block = Some(around.terrain.view().block(place)).filter(|block| !block.is_unloaded());
            let is_awaited = !around.terrain.is_loaded(x, z) && around.is_in_view(x, z);
            let patience = around.patience.filter(|_| is_awaited);
            Ok((block.map(|block| WorldBlock::new(block, place)), patience))
        })?;
        match patience {
            Some(patience) => await_chunk(bot, x, z, patience).await?,
            None => return Ok(block),
        }
    }
}

/// Waits for the chunk that the bot is in, if one is to be expected. A server holds a player still until it is sent,
/// and may then place and turn it once more.
pub(super) async fn await_ground(bot: &Player) -> Outcome {
    let feet = bot.with(|session, _| Ok(session.movement.body().at.map(cell)))?;
    let is_expected = |terrain: &Terrain| terrain.is_described() && !terrain.is_loaded(feet[0], feet[2]);
    if bot.with(|session, _| Ok(session.terrain().is_some_and(is_expected)))?
        && block_at(bot, BlockAt { place: BlockPlace(feet) }).await?.is_some()
    {
        bot.sleep(LAST_PLACING).await;
    }
    Ok(())
}

pub(super) async fn find_blocks(bot: &Player, FindBlocks { query }: FindBlocks) -> Outcome<Vec<WorldBlock>> {
    let tables = bot.with(|session, link| session.common.tables(link.protocol()))?;
    let cells = nearest(bot, &states_of(&query, &tables)?, query.within, query.count).await?;
    bot.with(|session, link| {
        let view = Surroundings::of(session, link)?.terrain.view();
        Ok(cells.into_iter().map(|cell| WorldBlock::new(view.block(cell), cell)).collect())
    })
}

fn states_of(query: &BlockQuery, tables: &Tables) -> Outcome<StateSet> {
    let mut named = None;
    let has_properties = |block: Block| {
        named.get_or_insert(block.state());
        query.properties.iter().all(|(name, value)| block.property(name) == Some(value))
    };
    let states = tables.states_where(&query.names, has_properties);
    let states = states.map_err(|unknown| Failure::script(unknown.to_string()))?;
    match named {
        Some(state) if states.is_empty() => {
            let wanted: Vec<_> = query.properties.iter().map(|(name, value)| format!("{name}={value}")).collect();
            let example = tables.blocks().get(state);
            Err(Failure::script(format!("no such block has {}; one of them is {example:?}", wanted.join(" and "))))
        }
        _ => Ok(states),
    }
}

/// Up to `count` blocks in one of these states, nearest first. Other bots run meanwhile.
pub(super) async fn nearest(bot: &Player, states: &StateSet, within: f64, count: usize) -> Outcome<Vec<Cell>> {
    let feet = bot.with(|session, link| Ok(Surroundings::of(session, link)?.feet))?;
    let mut search = BlockSearch::new(states, feet, within, count);
    let mut may_wait = true;
    let mut has_waited = false;
    loop {
        let (progress, patience) = bot.with(|session, link| {
            let around = Surroundings::of(session, link)?;
            let patience = around.patience.filter(|_| may_wait);
            Ok((search.advance(around.terrain, patience.map(|_| around.view_distance)), patience))
        })?;
        match progress {
            // What it looked through before the wait may have changed since.
            Progress::Done if has_waited && may_wait => {
                may_wait = false;
                search = BlockSearch::new(states, feet, within, count);
            }
            Progress::Done => {
                return bot.with(|session, link| Ok(search.finish(Surroundings::of(session, link)?.terrain)));
            }
            Progress::Paused => bot.sleep(Duration::ZERO).await,
            Progress::Missing { x, z } => {
                has_waited = true;
                await_chunk(bot, x, z, patience.unwrap_or_default()).await?;
            }
        }
    }
}
