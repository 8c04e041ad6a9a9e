//! `craft`: by clicks, since the recipe book is not in every version, and holds only what a player has discovered.

mod plan;

use bot_packets::games::minecraft::tables::{Recipe, Tables};

use self::plan::{Batch, Supplies};
use super::confirm::comes_about;
use super::find_blocks::nearest;
use super::wanted::Wanted;
use super::window_in_use::{Step, WindowInUse};
use super::{Player, SHORT_PATIENCE, require_playing, with_inventory};
use crate::bot::verb::bot_verb;
use crate::games::minecraft::world::{ClickKind, Inventory, Stack, WindowKind};
use crate::kit::verbs::refused;
use crate::{Count, Failure, Outcome, cause};

const RESULT_SLOT: i64 = 0;
/// In blocks.
const TABLE_WITHIN: f64 = 32.0;
/// The nearest table may be walled in.
const TABLES_TRIED: usize = 3;

bot_verb! {
    /// Makes at least that many of an item from what the bot carries, at the nearest crafting table if the recipe needs
    /// one. It gives their number.
    pub struct Craft = craft(item: String, count: Count = Count(1)) {} -> i64
}

pub(super) async fn craft(bot: &Player, Craft { item, count: Count(count) }: Craft) -> Outcome<i64> {
    require_playing(bot)?;
    let tables = bot.with(|session, link| Ok(session.tracker(link)?.tables.clone()))?;
    let recipes = recipes_for(&item, &tables)?;
    let plan = || {
        let supplies = with_inventory(bot, |inventory, _| Ok(Supplies::of(inventory)))?;
        plan::plan(&recipes, &supplies, count).map_err(|shortage| {
            let lack = shortage.in_words(&tables);
            Failure::new(cause::NO_ITEM, format!("to craft {count} `{item}`, the bot lacks {lack}"))
        })
    };

    let mut window = WindowInUse::own::<Craft>(bot).await?;
    let mut batches = plan()?;
    if batches.iter().any(|batch| batch.recipe.needs_table()) {
        drop(window);
        window = open_table(bot, &item, &tables).await?;
        // Things may have been picked up or used on the way.
        batches = plan()?;
    }
    let mut made = 0;
    for batch in &batches {
        fill_grid(&window, batch).await?;
        made += take_results(&window, batch, &tables).await?;
        // Such as the buckets that a cake leaves.
        window.click(Inventory::tidy).await?;
    }
    Ok(made)
}

/// Those that need no table come first.
fn recipes_for<'a>(name: &str, tables: &'a Tables) -> Outcome<Vec<&'a Recipe>> {
    let wanted = Wanted::named(name, tables)?;
    let items: Vec<_> = tables.items().iter().filter(|item| wanted.is_type(&item.name)).collect();
    let mut recipes: Vec<&Recipe> = items.iter().flat_map(|item| tables.recipes_for(item.id)).collect();
    recipes.sort_by_key(|recipe| recipe.needs_table());
    if !recipes.is_empty() {
        return Ok(recipes);
    }
    Err(match tables.item_named(name) {
        Err(unknown) if items.is_empty() => Failure::script(unknown.to_string()),
        _ => Failure::new(cause::NO_ITEM, format!("this version has no recipe for `{name}`")),
    })
}

async fn open_table<'a>(bot: &'a Player, item: &str, tables: &Tables) -> Outcome<WindowInUse<'a>> {
    let states = tables.states_named(&["crafting_table"]).map_err(|unknown| Failure::script(unknown.to_string()))?;
    let lack = format!("`{item}` needs a crafting table, and none stands within {TABLE_WITHIN} blocks");
    let mut failure = Failure::new(cause::NO_ITEM, lack);
    for cell in nearest(bot, &states, TABLE_WITHIN, TABLES_TRIED).await? {
        match WindowInUse::of_block::<Craft>(bot, cell).await {
            Ok(window) if window.look(Inventory::window_kind)? == WindowKind::Crafting => return Ok(window),
            Ok(_) => return Err(refused::<Craft>("the table has opened another kind of window")),
            Err(blocked) if blocked.cause == cause::BLOCKED => failure = blocked,
            Err(other) => return Err(other),
        }
    }
    Err(failure)
}

async fn fill_grid(window: &WindowInUse<'_>, batch: &Batch<'_>) -> Outcome {
    let grid_width = window.look(Inventory::grid_width)?;
    let width = if batch.recipe.width == 0 { grid_width } else { batch.recipe.width.into() };
    for (index, ingredient) in (0..).zip(&batch.cells) {
        let Some(ingredient) = ingredient else { continue };
        let to = 1 + index / width * grid_width + index % width;
        let mut needed = batch.times;
        while needed > 0 {
            let step = window.look(|inventory| {
                let (from, stack) = inventory.stacks(inventory.carried_slots()).find(|it| it.1.is_like(ingredient))?;
                Some(Step { from, to, count: stack.count.min(needed) })
            })?;
            let gone = || Failure::new(cause::NO_ITEM, format!("the bot has run out of `{}`", ingredient.name()));
            let step = step.ok_or_else(gone)?;
            window.take_step(&step).await?;
            needed -= step.count;
        }
    }
    Ok(())
}

/// Returns how many items it has brought.
async fn take_results(window: &WindowInUse<'_>, batch: &Batch<'_>, tables: &Tables) -> Outcome<i64> {
    let expected = tables.item_of(batch.recipe.result);
    let id = expected.id;
    let result =
        move |inventory: &Inventory| inventory.stack(RESULT_SLOT).filter(|it| it.type_id() == Some(id)).cloned();
    let carried = |like: &Stack| {
        window
            .look(|it| it.stacks(it.carried_slots()).filter(|it| it.1.is_like(like)).map(|it| it.1.count).sum::<i64>())
    };

    let mut made = 0;
    let mut times_left = batch.times;
    while times_left > 0 {
        comes_about(window.bot, SHORT_PATIENCE, move |inventory| result(inventory).is_some()).await?;
        let Some(result) = window.look(result)? else {
            return Err(refused::<Craft>(format!("it makes no `{}` of that recipe", expected.name)));
        };
        // The game would throw on the ground what does not fit.
        if window.look(|inventory| inventory.room_for(&result))? < result.count * times_left {
            return Err(Failure::denied(format!("the inventory has no room for the `{}`", expected.name)));
        }
        let before = carried(&result)?;
        // Most servers make the whole batch at this one click.
        window.click(|inventory, link| inventory.click(RESULT_SLOT, ClickKind::Shift { right: false }, link)).await?;
        let gained = carried(&result)? - before;
        if gained < result.count {
            return Err(refused::<Craft>(format!("it did not hand over the `{}`", expected.name)));
        }
        made += gained;
        times_left -= gained / result.count;
    }
    Ok(made)
}
