//! `dig`

use std::sync::Arc;
use std::time::{Duration, Instant};

use bot_packets::games::minecraft::tables::{Block, Facing, Kind as BlockKind, State, Tables};
use tokio::sync::MutexGuard;

use super::approach::{Approach, approach_block};
use super::hand::hands_with;
use super::reach::{
    SECOND_THOUGHTS, Word, aim_at, bring_into_view, change_of, describe, out_of_reach, point_of, sighting, terrain_of,
    with_block, word_on,
};
use super::tools::{Gear, best_slot};
use super::{Player, SETTLING_TIME, SHORT_PATIENCE, on_another_server, require_playing, settle, with_inventory};
use crate::bot::verb::bot_verb;
use crate::games::minecraft::BlockPlace;
use crate::games::minecraft::packets::blocks::{ABORT_DIGGING, DigBlock, FINISH_DIGGING, START_DIGGING};
use crate::games::minecraft::packets::entities::{EntitySpawned, Swing};
use crate::games::minecraft::packets::items::{BlockLocation, MAIN_HAND};
use crate::games::minecraft::session::MinecraftSession;
use crate::games::minecraft::terrain::{Cell, cell as cell_of};
use crate::games::minecraft::world::Abort;
use crate::kit::verbs::{PATIENCE, refused, unanswered};
use crate::world::Kind;
use crate::{Failure, ItemChoice, Link, Outcome, Part, cause};

bot_verb! {
    /// Walks up to a block and breaks it, with the best tool that the bot carries.
    pub struct Dig = dig(block: BlockPlace) {} -> (),
    timeout: Duration::from_secs(300)
}

const TICK: Duration = Duration::from_millis(50);
/// The game's client waits five ticks after a block that took any time.
const PAUSE_BETWEEN_BLOCKS: Duration = Duration::from_millis(250);
/// Before 1.14.4 a server answers an abort by repeating the block. That may come this much later.
const ECHO_OF_ABORT: Duration = Duration::from_secs(1);
/// How often a bot that is pushed out of reach comes back.
const MAX_RETURNS: usize = 3;

pub(super) async fn dig(bot: &Player, Dig { block: BlockPlace(cell) }: Dig) -> Outcome {
    require_playing(bot)?;
    bring_into_view(bot, cell).await?;
    let nothing = |block: Block| Failure::new(cause::GONE, format!("{} cannot be dug", describe(block, cell)));
    with_block(bot, cell, |block| if is_empty(block) { Err(nothing(block)) } else { Ok(()) })??;
    require_breakable(bot, cell)?;
    walk_up_and_dig(bot, cell, Approach::default()).await
}

pub(super) async fn walk_up_and_dig(bot: &Player, cell: Cell, approach: Approach) -> Outcome {
    let mut returns = 0;
    loop {
        bot.take_legs()?;
        if bot.with(|session, _| Ok(sighting(session, cell).is_none()))? {
            approach_block(bot, cell, approach).await?;
        }
        match dig_in_reach(bot, cell).await {
            Err(failure) if failure.cause == cause::BLOCKED && returns < MAX_RETURNS => returns += 1,
            outcome => return outcome,
        }
    }
}

/// Digs from where the bot stands. It is over at once if there is nothing to dig.
pub(super) async fn dig_in_reach(bot: &Player, cell: Cell) -> Outcome {
    bot.pace(|session, link| session.tracker(link).ok()?.hands.next_dig).await?;
    require_playing(bot)?;
    if with_block(bot, cell, is_empty)? {
        return Ok(());
    }
    require_breakable(bot, cell)?;
    let _hands = hands_with_tool(bot, cell).await?;
    // Fetching the tool takes time.
    if with_block(bot, cell, is_empty)? {
        return Ok(());
    }
    Digging::new(bot, cell)?.run().await?;
    settle(bot).await
}

fn is_empty(block: Block) -> bool {
    block.is_air() || matches!(block.kind(), BlockKind::Water | BlockKind::Lava | BlockKind::BubbleColumn)
}

fn require_breakable(bot: &Player, cell: Cell) -> Outcome {
    bot.with(|session, link| {
        let is_creative = session.tracker(link)?.hands.is_creative;
        let block = terrain_of(session)?.view().block(cell);
        if block.hardness().is_none() && !is_creative {
            return Err(Failure::denied(format!("{} cannot be broken", describe(block, cell))));
        }
        Ok(())
    })
}

async fn hands_with_tool(bot: &Player, cell: Cell) -> Outcome<MutexGuard<'_, ()>> {
    let hands = bot.claim(Part::Hands).await;
    let state = with_block(bot, cell, |block| block.state())?;
    let slot = bot.with(|session, link| {
        let it = session.tracker(link)?;
        Ok(best_slot(it.tables.blocks().get(state), &it.inventory, it.hands.is_creative, &it.tables))
    })?;
    if with_inventory(bot, |inventory, _| Ok(inventory.own_stack(slot).is_some()))? {
        drop(hands);
        return Ok(hands_with(bot, &ItemChoice::Id(slot)).await?.0);
    }
    with_inventory(bot, |inventory, link| {
        inventory.close(link)?;
        inventory.hold(slot, link)
    })?;
    Ok(hands)
}

/// One block being dug. Dropping it half way tells the server so.
struct Digging<'a> {
    bot: &'a Player,
    cell: Cell,
    tables: Arc<Tables>,
    /// As it was at the start.
    state: State,
    began: Instant,
    is_under_way: bool,
}

impl Drop for Digging<'_> {
    fn drop(&mut self) {
        // A bot that has died or left digs no more, and a lost connection is reported elsewhere.
        if self.is_under_way && require_playing(self.bot).is_ok() {
            let _ = self.bot.with(|session, link| {
                session.tracker(link)?.hands.last_abort = Some(Abort { cell: self.cell, at: link.now() });
                self.send(ABORT_DIGGING, Facing::Down, 0, link)
            });
        }
    }
}

impl<'a> Digging<'a> {
    fn new(bot: &'a Player, cell: Cell) -> Outcome<Digging<'a>> {
        let state = with_block(bot, cell, |block| block.state())?;
        bot.with(|session, link| {
            let tables = session.tracker(link)?.tables.clone();
            Ok(Digging { bot, cell, tables, state, began: link.now(), is_under_way: false })
        })
    }

    fn block(&self) -> Block<'_> {
        self.tables.blocks().get(self.state)
    }

    /// Ore that lights up, or leaves that age, are still the same block.
    fn is_gone(&self) -> impl Fn(Block) -> bool + use<> {
        let tables = self.tables.clone();
        let state = self.state;
        move |block| !block.is_same_type(tables.blocks().get(state))
    }

    fn refusal(&self) -> Failure {
        refused::<Dig>(format!("it keeps {}, which may be protected", describe(self.block(), self.cell)))
    }

    fn send(&self, status: u8, face: Facing, sequence: i32, link: &mut Link) -> Outcome {
        let [x, y, z] = self.cell;
        link.send(DigBlock { status, location: BlockLocation { x, y, z }, face: face as u8, sequence })
    }

    /// Faces the block, and starts or finishes. Gives the number of the request.
    fn request(&self, status: u8) -> Outcome<i32> {
        self.bot.with(|session, link| {
            let sighting = sighting(session, self.cell).ok_or_else(|| out_of_reach(self.cell))?;
            aim_at(sighting.point, session, link)?;
            let sequence = session.tracker(link)?.hands.next_sequence();
            self.send(status, sighting.face, sequence, link)?;
            swing(session, link)?;
            Ok(sequence)
        })
    }

    fn rate(&self, gear: &Gear) -> Outcome<f32> {
        self.bot.with(|session, link| {
            let hands = session.tracker(link)?.hands;
            Ok(gear.rate(self.block(), &hands, &session.movement, session.common.release))
        })
    }

    async fn run(mut self) -> Outcome {
        let tables = self.tables.clone();
        let gear = with_inventory(self.bot, |inventory, _| Ok(Gear::of(inventory.held_slot, inventory, &tables)))?;
        let rate = self.rate(&gear)?;
        if rate.is_nan() || rate <= 0.0 {
            return Err(refused::<Dig>("it has set the bot's digging speed to nothing"));
        }
        let start = self.request(START_DIGGING)?;
        if rate >= 1.0 {
            // A server that takes the block for a slower one waits to be told of the end.
            if self.verdict(start, SHORT_PATIENCE).await? == Verdict::Broken {
                return Ok(());
            }
        } else {
            self.is_under_way = true;
            if self.wear_down(&gear).await? == Verdict::Broken {
                return Ok(());
            }
        }
        let finish = self.request(FINISH_DIGGING)?;
        self.is_under_way = false;
        self.bot.with(|session, link| {
            session.tracker(link)?.hands.next_dig = Some(link.now() + PAUSE_BETWEEN_BLOCKS);
            Ok(())
        })?;
        match self.verdict(finish, PATIENCE).await? {
            Verdict::Broken => Ok(()),
            Verdict::Standing => Err(self.refusal()),
            Verdict::Unknown => Err(unanswered::<Dig>()),
        }
    }

    /// Swings once a tick until the work is done. The speed is taken anew each time, as the game does.
    async fn wear_down(&self, gear: &Gear<'_>) -> Outcome<Verdict> {
        let abort = self.bot.with(|session, link| Ok(session.tracker(link)?.hands.last_abort))?;
        let mut expects_echo = abort.is_some_and(|it| it.cell == self.cell && self.began < it.at + ECHO_OF_ABORT);
        let mut next_tick = self.began + TICK;
        let mut progress = 0.0;
        loop {
            let wait = next_tick.saturating_duration_since(self.bot.worker().now());
            match word_on(self.bot, self.cell, None, wait, self.is_gone())?.await? {
                Some(Word::Left) => return Err(on_another_server()),
                Some(Word::Changed) if with_block(self.bot, self.cell, is_empty)? => return Ok(Verdict::Broken),
                Some(Word::Changed) => {
                    let message = format!("{} has become another block", describe(self.block(), self.cell));
                    return Err(Failure::new(cause::GONE, message));
                }
                Some(_) if expects_echo => expects_echo = false,
                Some(_) => return Err(self.refusal()),
                None => {
                    progress += self.rate(gear)?;
                    if progress >= 1.0 {
                        return Ok(Verdict::Standing);
                    }
                    self.bot.with(|session, link| {
                        sighting(session, self.cell).ok_or_else(|| out_of_reach(self.cell))?;
                        swing(session, link)
                    })?;
                    // After a stall it does not hurry, since the server may have been held up too.
                    next_tick = (next_tick + TICK).max(self.bot.worker().now());
                }
            }
        }
    }

    /// What the server makes of a request that should break the block. It fails if that is refused outright.
    async fn verdict(&self, sequence: i32, patience: Duration) -> Outcome<Verdict> {
        let cell = self.cell;
        let dropped = move |spawned: EntitySpawned, _: &mut MinecraftSession, link: &mut Link| {
            let entity = link.world()?.entity(spawned.placement().id())?;
            (entity.kind == Kind::Item && point_of(entity.position).map(cell_of) == cell).then_some(Word::Dropped)
        };
        let answer = word_on(self.bot, cell, Some(sequence), patience, self.is_gone())?;
        let Some(first) = answer.on::<EntitySpawned>(dropped).await? else { return Ok(Verdict::Unknown) };
        let grace = match first {
            Word::Changed | Word::Left => Duration::ZERO,
            Word::Dropped => SETTLING_TIME,
            Word::Repeated => SECOND_THOUGHTS,
            // A server that lags finishes the block by its own clock, and says nothing until then.
            Word::Handled => (self.bot.worker().now() - self.began).clamp(SECOND_THOUGHTS, PATIENCE),
        };
        let later = change_of(self.bot, cell, grace, self.is_gone()).on::<EntitySpawned>(dropped).await?;
        match later.unwrap_or(first) {
            Word::Left => Err(on_another_server()),
            Word::Changed => Ok(Verdict::Broken),
            Word::Dropped => {
                // flying-squid tells everyone of the hole but the digger, whose client is taken to know.
                let air = self.tables.blocks().air().state();
                self.bot.with(|session, link| session.survey(link, |terrain, _| terrain.predict(cell, air)))?;
                Ok(Verdict::Broken)
            }
            Word::Repeated => Err(self.refusal()),
            Word::Handled => Ok(Verdict::Standing),
        }
    }
}

#[derive(PartialEq)]
enum Verdict {
    Broken,
    Standing,
    /// The server has said nothing.
    Unknown,
}

fn swing(session: &mut MinecraftSession, link: &mut Link) -> Outcome {
    session.tracker(link)?.hands.tire(link.now());
    link.send(Swing { hand: MAIN_HAND })
}
