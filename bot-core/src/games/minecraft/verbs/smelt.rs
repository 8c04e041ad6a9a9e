//! `smelt`: the bot visits the furnace as each item should be done, and holds nothing in between, so that it can eat.

use std::ops::Range;
use std::time::Duration;

use super::wanted::Wanted;
use super::window_in_use::{Destination, WindowInUse};
use super::{Player, require_playing, sent_away, with_inventory};
use crate::bot::verb::bot_verb;
use crate::games::minecraft::BlockPlace;
use crate::games::minecraft::packets::items::WindowProperty;
use crate::games::minecraft::session::MinecraftSession;
use crate::games::minecraft::terrain::Cell;
use crate::games::minecraft::world::{Inventory, Stack, WindowKind};
use crate::kit::verbs::{PATIENCE, refused};
use crate::{Count, Failure, ItemChoice, Outcome, cause};

const INPUT_SLOT: i64 = 0;
const FUEL_SLOT: i64 = 1;
const OUTPUT_SLOT: i64 = 2;
/// Of a fuel's ticks. A blast furnace or a smoker works twice as fast, and burns twice as fast too.
const TICKS_AN_ITEM: i64 = 200;
const TIME_AN_ITEM: Duration = Duration::from_secs(10);
/// The property of a furnace's window that says how far the present item is.
const PROGRESS: i64 = 2;
/// After a visit that came too early, as on a server that lags.
const VISIT_AGAIN_AFTER: Duration = Duration::from_secs(2);
/// Enough for a full inventory.
const TIMEOUT: Duration = Duration::from_secs(8 * 3600);
/// What is burnt if the script names nothing, best first. Tools and furniture are not.
const USUAL_FUELS: [&str; 5] = ["coal", "charcoal", "_planks", "_log", "stick"];

bot_verb! {
    /// Walks up to a furnace, loads it with items (by default all of that name) and fuel, and takes what comes of them.
    /// It gives the number of those.
    pub struct Smelt = smelt(
        furnace: BlockPlace, item: ItemChoice, count: Option<Count> = None, fuel: Option<ItemChoice> = None
    ) {} -> i64,
    timeout: TIMEOUT
}

struct Job {
    input: Wanted,
    fuel: Wanted,
    /// How many items have yet to go into the furnace.
    to_load: i64,
    /// How many of the items in the fuel slot are the bot's, at most.
    fuel_added: i64,
    made: i64,
}

pub(super) async fn smelt(bot: &Player, order: Smelt) -> Outcome<i64> {
    require_playing(bot)?;
    let BlockPlace(cell) = order.furnace;
    let input = kind_of(bot, &order.item)?;
    let carried = with_inventory(bot, |inventory, _| Ok(input.count(inventory, inventory.carried_slots())))?;
    let count = input.amount(order.count.map(|count| count.0), carried, "the bot")?;
    let mut job = Job { input, fuel: Wanted::Anything, to_load: count, fuel_added: 0, made: 0 };

    let window = open(bot, cell).await?;
    job.begin(&window, order.fuel.as_ref(), is_lit_now(bot, cell)?).await?;
    let mut pending = job.load(&window).await?;
    drop(window);

    let mut pause = time_an_item(bot, cell)?;
    loop {
        let lit = bot.answer(PATIENCE).when(sent_away).when(move |it, _| is_lit(it, cell).then_some(Ok(()))).await?;
        let has_burnt = lit.transpose()?.is_some();
        if has_burnt {
            bot.sleep(pause).await;
        }
        let window = open(bot, cell).await?;
        job.made += take(&window, OUTPUT_SLOT).await?;
        let pending_before = std::mem::replace(&mut pending, job.load(&window).await?);
        if pending == 0 {
            return job.finish(&window).await;
        }
        if pending < pending_before {
            pause = time_an_item(bot, cell)?;
        } else if has_burnt && is_at_work(&window).await? {
            pause = VISIT_AGAIN_AFTER;
        } else {
            return Err(job.give_up(&window, has_burnt).await?);
        }
    }
}

/// An item stands for its kind, since its slot is soon empty.
fn kind_of(bot: &Player, choice: &ItemChoice) -> Outcome<Wanted> {
    let &ItemChoice::Id(slot) = choice else { return Wanted::of(bot, choice) };
    let stack = with_inventory(bot, |inventory, _| Ok(inventory.own_stack(slot).cloned()))?;
    let stack = stack.ok_or_else(|| Failure::new(cause::NO_ITEM, format!("slot {slot} is empty")))?;
    Ok(Wanted::Type(stack.type_name().into()))
}

async fn open(bot: &Player, cell: Cell) -> Outcome<WindowInUse<'_>> {
    let window = WindowInUse::of_block::<Smelt>(bot, cell).await?;
    let is_furnace = window.look(Inventory::window_kind)? == WindowKind::Furnace;
    if is_furnace { Ok(window) } else { Err(Failure::denied("that block is no furnace")) }
}

/// A furnace may burn on with something in it that it cannot smelt.
async fn is_at_work(window: &WindowInUse<'_>) -> Outcome<bool> {
    let answer = window
        .bot
        .answer(PATIENCE)
        .on::<WindowProperty>(|it, _, _| (it.property() == PROGRESS && it.value() > 0).then_some(()))
        .when(|session, link| session.tracker(link).ok()?.inventory.stack(OUTPUT_SLOT).map(drop))
        .await?;
    Ok(answer.is_some())
}

fn is_lit(session: &MinecraftSession, cell: Cell) -> bool {
    session.terrain().is_some_and(|terrain| terrain.view().block(cell).property("lit") == Some("true"))
}

fn is_lit_now(bot: &Player, cell: Cell) -> Outcome<bool> {
    bot.with(|session, _| Ok(is_lit(session, cell)))
}

fn time_an_item(bot: &Player, cell: Cell) -> Outcome<Duration> {
    bot.with(|session, _| {
        let name = session.terrain().map(|terrain| terrain.view().block(cell).name());
        Ok(if matches!(name, Some("blast_furnace" | "smoker")) { TIME_AN_ITEM / 2 } else { TIME_AN_ITEM })
    })
}

fn only(slot: i64) -> Range<i64> {
    slot..slot + 1
}

fn count_in(inventory: &Inventory, slot: i64) -> i64 {
    inventory.stack(slot).map_or(0, |stack| stack.count)
}

/// Empties a slot of the furnace, and returns how many items it held.
async fn take(window: &WindowInUse<'_>, slot: i64) -> Outcome<i64> {
    let Some(stack) = window.look(|inventory| inventory.stack(slot).cloned())? else { return Ok(0) };
    let carried = || window.look(|inventory| inventory.count(stack.name()));
    let before = carried()?;
    if !window.click(|inventory, link| inventory.take_out(slot, link)).await? {
        return Err(Failure::denied(format!("the inventory has no room for the furnace's `{}`", stack.name())));
    }
    let gained = carried()? - before;
    if gained > 0 { Ok(gained) } else { Err(refused::<Smelt>(format!("it did not hand over the `{}`", stack.name()))) }
}

impl Job {
    /// Checks that the job can be done, before anything goes in.
    async fn begin(&mut self, window: &WindowInUse<'_>, fuel: Option<&ItemChoice>, is_lit: bool) -> Outcome {
        if let Some(other) =
            window.look(|it| it.stack(INPUT_SLOT).filter(|it| !self.input.is(INPUT_SLOT, it)).cloned())?
        {
            return Err(Failure::denied(format!("the furnace is busy with `{}`", other.name())));
        }
        let needed = TICKS_AN_ITEM * (self.to_load + window.look(|it| count_in(it, INPUT_SLOT))?)
            - window.look(|it| it.stack(FUEL_SLOT).map_or(0, |fuel| fuel.count * fuel.fuel_ticks()))?;
        let candidates = match fuel {
            Some(fuel) => vec![kind_of(window.bot, fuel)?],
            None => USUAL_FUELS.iter().map(|&name| Wanted::of(window.bot, &name.into())).collect::<Outcome<_>>()?,
        };
        let ticks_of = |fuel: &Wanted| window.look(|inventory| self.ticks_to_spare(inventory, fuel));
        let ticks: Vec<i64> = candidates.iter().map(ticks_of).collect::<Outcome<_>>()?;
        let most = ticks.iter().copied().max().unwrap_or_default();
        // How long a furnace that is lit will go on burning is not known.
        if most < needed && !is_lit {
            let what = if fuel.is_some() { candidates[0].to_string() } else { "coal or wood".into() };
            let short = (needed - most - 1) / TICKS_AN_ITEM + 1;
            return Err(Failure::new(cause::NO_ITEM, format!("the bot lacks fuel ({what}) for {short} of the items")));
        }
        let chosen = ticks.iter().position(|&ticks| ticks >= needed.min(most));
        self.fuel = candidates.into_iter().nth(chosen.unwrap_or_default()).expect("there is a candidate");
        // What an earlier job has left is in the way, and is not counted.
        take(window, OUTPUT_SLOT).await.map(drop)
    }

    /// How long the carried fuel of a kind would burn, without the logs that are to become charcoal.
    fn ticks_to_spare(&self, inventory: &Inventory, fuel: &Wanted) -> i64 {
        let spare = self.spare(inventory, fuel);
        spare.iter().map(|stack| stack.count * stack.fuel_ticks()).sum()
    }

    fn spare(&self, inventory: &Inventory, fuel: &Wanted) -> Vec<Stack> {
        let mut reserved = self.to_load;
        let mut spare = Vec::new();
        for (slot, stack) in inventory.stacks(inventory.carried_slots()) {
            let kept = if self.input.is(slot, stack) { reserved.min(stack.count) } else { 0 };
            reserved -= kept;
            if fuel.is(slot, stack) && stack.fuel_ticks() > 0 {
                spare.extend(stack.with_count(stack.count - kept));
            }
        }
        spare
    }

    /// Tops up the items and the fuel, and returns how many items are still to be smelted.
    async fn load(&mut self, window: &WindowInUse<'_>) -> Outcome<i64> {
        let carried = window.look(Inventory::carried_slots)?;
        let to_input = Destination::Slots(only(INPUT_SLOT));
        self.to_load -= window.transfer(&self.input, carried.clone(), to_input, self.to_load).await?;
        let loaded = window.look(|inventory| count_in(inventory, INPUT_SLOT))?;
        let pending = loaded + self.to_load;
        if pending == 0 {
            return Ok(0);
        } else if loaded == 0 {
            return Err(Failure::new(cause::NO_ITEM, format!("the bot has run out of {}", self.input)));
        }

        // Lava leaves its bucket.
        if window.look(|inventory| inventory.stack(FUEL_SLOT).is_some_and(|it| it.type_name() == "bucket"))? {
            take(window, FUEL_SLOT).await?;
        }
        let is_out_of_fuel = window.look(|inventory| inventory.stack(FUEL_SLOT).is_none())?;
        let spare = window.look(|inventory| self.spare(inventory, &self.fuel))?;
        if is_out_of_fuel && let Some(fuel) = spare.first() {
            let count = fuel.count.min((pending * TICKS_AN_ITEM - 1) / fuel.fuel_ticks() + 1);
            let fuel = Wanted::Type(fuel.type_name().into());
            self.fuel_added = window.transfer(&fuel, carried, Destination::Slots(only(FUEL_SLOT)), count).await?;
        }
        Ok(pending)
    }

    async fn take_fuel_back(&self, window: &WindowInUse<'_>) -> Outcome {
        let carried = Destination::Slots(window.look(Inventory::carried_slots)?);
        window.transfer(&Wanted::Anything, only(FUEL_SLOT), carried, self.fuel_added).await.map(drop)
    }

    async fn finish(&mut self, window: &WindowInUse<'_>) -> Outcome<i64> {
        // The last item may have been done during this very visit.
        self.made += take(window, OUTPUT_SLOT).await?;
        self.take_fuel_back(window).await?;
        if self.made > 0 {
            Ok(self.made)
        } else {
            Err(Failure::new(cause::GONE, "someone else has emptied the furnace"))
        }
    }

    /// Takes the bot's things back, and gives the reason why nothing has come of them.
    async fn give_up(&self, window: &WindowInUse<'_>, has_burnt: bool) -> Outcome<Failure> {
        let has_fuel = window.look(|inventory| inventory.stack(FUEL_SLOT).is_some())?;
        take(window, INPUT_SLOT).await?;
        self.take_fuel_back(window).await?;
        Ok(if has_burnt || has_fuel {
            refused::<Smelt>(format!("the furnace does not smelt {}", self.input))
        } else {
            Failure::new(cause::NO_ITEM, format!("the fuel has run out after {} items", self.made))
        })
    }
}
