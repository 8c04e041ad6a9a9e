//! `use_block`

use bot_packets::games::minecraft::tables::{Block, Kind};

use super::approach::{Approach, approach_block};
use super::hand::{find, take_in_hand};
use super::reach::{Word, bring_into_view, change_of, click, describe, out_of_reach, sighting, with_block, word_on};
use super::{Player, SHORT_PATIENCE, await_window, require_playing, settle, with_inventory};
use crate::bot::verb::bot_verb;
use crate::games::minecraft::BlockPlace;
use crate::games::minecraft::session::MinecraftSession;
use crate::games::minecraft::terrain::Cell;
use crate::games::minecraft::world::Inventory;
use crate::kit::verbs::{PATIENCE, refused, unanswered};
use crate::world::Window;
use crate::{Failure, ItemChoice, Link, Outcome, Part, VerbOutput, cause};

bot_verb! {
    /// Walks up to a block and right-clicks it, with `item` in hand if one is given. Gives the window that opens.
    pub struct UseBlock = use_block(block: BlockPlace) { item: Option<ItemChoice> = None } -> Option<Window>
}

impl VerbOutput for Option<Window> {
    const LUA_TYPE: &'static str = "Window?";
}

/// The endings of the blocks that can be used without changing or opening a window.
const MAY_NOT_ANSWER: [&str; 11] = [
    "_bed",
    "_sign",
    "bell",
    "jukebox",
    "note_block",
    "lectern",
    "_pot",
    "shelf",
    "command_block",
    "respawn_anchor",
    "dragon_egg",
];

pub(super) async fn use_block(bot: &Player, order: UseBlock) -> Outcome<Option<Window>> {
    let BlockPlace(cell) = order.block;
    require_playing(bot)?;
    if let Some(item) = &order.item {
        find(bot, item)?;
    }
    walk_up_to(bot, cell).await?;
    let _dialogue = bot.claim(Part::Dialogue).await;
    let _hands = bot.claim(Part::Hands).await;
    if let Some(item) = &order.item {
        take_in_hand(bot, &find(bot, item)?).await?;
    }
    let before = with_block(bot, cell, |block| block.state())?;
    let must_answer = with_block(bot, cell, always_answers)?;
    let sequence = click_from_here(bot, cell)?;

    let has_changed = move |block: Block| block.state() != before;
    let patience = if must_answer { PATIENCE } else { SHORT_PATIENCE };
    let first = word_on(bot, cell, Some(sequence), patience, has_changed)?.when(window_opened).await?;
    let word = match first {
        // A server repeats a clicked block whatever comes of it, and a plugin may open its menu some ticks later.
        Some(Word::Repeated | Word::Handled) => {
            change_of(bot, cell, SHORT_PATIENCE, has_changed).when(window_opened).await?.or(first)
        }
        word => word,
    };
    match word {
        Some(Word::Left) => return Ok(None),
        Some(Word::Changed) => settle(bot).await?,
        Some(_) if must_answer => {
            let what = with_block(bot, cell, |block| describe(block, cell))?;
            return Err(refused::<UseBlock>(format!("{what} neither opens nor changes")));
        }
        None if must_answer => return Err(unanswered::<UseBlock>()),
        _ => {}
    }
    let is_open = with_inventory(bot, |inventory, _| Ok(inventory.has_open_window()))?;
    if is_open && bot.world(|world| world.window.is_none())? {
        await_window::<UseBlock>(bot).await?;
    }
    bot.world(|world| world.window.clone())
}

/// Walks into reach, closes any window, and clicks. It claims nothing, and does not wait for an answer.
pub(super) async fn right_click_block(bot: &Player, cell: Cell) -> Outcome {
    walk_up_to(bot, cell).await?;
    click_from_here(bot, cell).map(drop)
}

async fn walk_up_to(bot: &Player, cell: Cell) -> Outcome {
    bring_into_view(bot, cell).await?;
    require_something(bot, cell)?;
    bot.take_legs()?;
    if bot.with(|session, _| Ok(sighting(session, cell).is_none()))? {
        approach_block(bot, cell, Approach::default()).await?;
    }
    Ok(())
}

fn require_something(bot: &Player, cell: Cell) -> Outcome {
    with_block(bot, cell, |block| {
        if block.is_air() || matches!(block.kind(), Kind::Water | Kind::Lava) {
            return Err(Failure::new(cause::GONE, format!("{} cannot be clicked", describe(block, cell))));
        }
        Ok(())
    })?
}

fn click_from_here(bot: &Player, cell: Cell) -> Outcome<i32> {
    require_playing(bot)?;
    require_something(bot, cell)?;
    with_inventory(bot, Inventory::close)?;
    bot.with(|session, link| {
        let sighting = sighting(session, cell).ok_or_else(|| out_of_reach(cell))?;
        click(cell, sighting, session, link)
    })
}

/// Whether a click that does nothing has been refused. An iron door refuses every one.
fn always_answers(block: Block) -> bool {
    let may_be_silent = MAY_NOT_ANSWER.iter().any(|ending| block.name().ends_with(ending));
    (block.is_interactive() && !may_be_silent) || matches!(block.kind(), Kind::Door | Kind::Trapdoor)
}

fn window_opened(session: &mut MinecraftSession, link: &mut Link) -> Option<Word> {
    session.tracker(link).ok()?.inventory.has_open_window().then_some(Word::Changed)
}
