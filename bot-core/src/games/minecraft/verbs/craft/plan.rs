//! Chooses recipes and ingredients for a number of items, before anything is clicked.

use std::collections::BTreeMap;

use bot_packets::games::minecraft::tables::{ItemId, Recipe, Tables};

use crate::games::minecraft::world::{Inventory, Stack};

/// One filling of the grid.
pub(super) struct Batch<'a> {
    pub recipe: &'a Recipe,
    /// How many times the recipe is made, which is how many items go into each cell.
    pub times: i64,
    /// One for each of the recipe's cells.
    pub cells: Vec<Option<Stack>>,
}

/// What the bot lacks for the recipe that it comes closest to.
pub(super) struct Shortage<'a> {
    pub recipe: &'a Recipe,
    /// How many are missing of each ingredient, which is any of several items.
    missing: BTreeMap<&'a [ItemId], i64>,
}

/// The ingredients at hand. Each is all that the bot has of a kind, as one stack beyond any limit.
#[derive(Clone)]
pub(super) struct Supplies(Vec<Stack>);

impl Supplies {
    pub fn of(inventory: &Inventory) -> Supplies {
        let mut supplies: Vec<Stack> = Vec::new();
        // An item that has been given a name is somebody's keepsake, or a plugin's key.
        for (_, stack) in inventory.stacks(inventory.carried_slots()).filter(|(_, it)| it.name() == it.type_name()) {
            match supplies.iter_mut().find(|supply| supply.is_like(stack)) {
                Some(supply) => supply.count += stack.count,
                None => supplies.push(stack.clone()),
            }
        }
        Supplies(supplies)
    }

    fn largest(&mut self, choices: &[ItemId]) -> Option<&mut Stack> {
        let fitting = self.0.iter_mut().filter(|supply| supply.type_id().is_some_and(|id| choices.contains(&id)));
        fitting.filter(|supply| supply.count > 0).max_by_key(|supply| supply.count)
    }

    /// Takes the ingredients for a batch, or nothing.
    fn take<'a>(&mut self, recipe: &'a Recipe, times: i64) -> Option<Batch<'a>> {
        let mut left = self.clone();
        let mut cells = vec![None; recipe.cells.len()];
        for index in choosiest_first(recipe) {
            let supply = left.largest(&recipe.cells[index]).filter(|it| it.count.min(it.limit()) >= times)?;
            supply.count -= times;
            cells[index] = Some(supply.clone());
        }
        *self = left;
        Some(Batch { recipe, times, cells })
    }

    fn shortage<'a>(&self, recipe: &'a Recipe, count: i64) -> Shortage<'a> {
        let mut left = self.clone();
        let mut missing = BTreeMap::<&[ItemId], i64>::new();
        for index in choosiest_first(recipe) {
            let choices = &recipe.cells[index];
            let mut needed = times_for(recipe, count);
            while let Some(supply) = left.largest(choices).filter(|_| needed > 0) {
                let taken = supply.count.min(needed);
                supply.count -= taken;
                needed -= taken;
            }
            if needed > 0 {
                let total = missing.entry(choices).or_default();
                *total = total.saturating_add(needed);
            }
        }
        Shortage { recipe, missing }
    }

    fn has_any_for(&self, recipe: &Recipe) -> bool {
        self.0.iter().filter_map(Stack::type_id).any(|id| recipe.cells.iter().any(|choices| choices.contains(&id)))
    }
}

/// The cells that are not gaps. One that takes any of several items must not use up what another cannot do without.
fn choosiest_first(recipe: &Recipe) -> Vec<usize> {
    let mut cells: Vec<usize> = (0..recipe.cells.len()).filter(|&index| !recipe.cells[index].is_empty()).collect();
    cells.sort_by_key(|&index| recipe.cells[index].len());
    cells
}

fn times_for(recipe: &Recipe, count: i64) -> i64 {
    (count - 1) / i64::from(recipe.count.max(1)) + 1
}

/// The batches that make at least `count` items. `recipes` must not be empty, and the earlier ones are preferred.
pub(super) fn plan<'a>(recipes: &[&'a Recipe], all: &Supplies, count: i64) -> Result<Vec<Batch<'a>>, Shortage<'a>> {
    const FULL_CELL: i64 = 64;
    let mut supplies = all.clone();
    let mut batches = Vec::new();
    let mut left = count;
    while left > 0 {
        let batch = recipes.iter().find_map(|recipe| {
            let once = supplies.clone().take(recipe, 1)?;
            (1..=times_for(recipe, left).min(FULL_CELL)).rev().find_map(|times| supplies.take(once.recipe, times))
        });
        let Some(batch) = batch else {
            // Of the recipes that the bot has something for, the one that lacks least is the likeliest to be meant.
            let shortages = recipes.iter().map(|recipe| supplies.shortage(recipe, left));
            let closest = shortages.min_by_key(|it| (!all.has_any_for(it.recipe), it.total()));
            return Err(closest.expect("there is a recipe"));
        };
        left -= batch.times * i64::from(batch.recipe.count.max(1));
        batches.push(batch);
    }
    Ok(batches)
}

impl Shortage<'_> {
    fn total(&self) -> i64 {
        self.missing.values().fold(0, |total, &count| total.saturating_add(count))
    }

    /// Such as `2 stick and 1 oak_planks (or the like)`.
    pub fn in_words(&self, tables: &Tables) -> String {
        const MOST_NAMED: usize = 3;
        let words = self.missing.iter().map(|(choices, count)| {
            let names: Vec<&str> = choices.iter().map(|&id| tables.item_of(id).name.as_str()).collect();
            if names.len() <= MOST_NAMED {
                format!("{count} {}", names.join(" or "))
            } else {
                format!("{count} {} (or the like)", names[0])
            }
        });
        words.collect::<Vec<_>>().join(" and ")
    }
}
