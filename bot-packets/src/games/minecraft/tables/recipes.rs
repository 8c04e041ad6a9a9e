//! Crafting recipes.
//!
//! An entry of `recipes` is the result, its count (1 if left out), a pattern, and the ingredients that the pattern's
//! letters stand for, joined by commas. `/` ends each row of a shaped pattern, and `.` is a gap. An ingredient is the
//! items that will do, joined by `|`.

use super::items::{ItemId, Items};
use super::lists::{fields, number_or};

const GRID: usize = 3;

/// One way to craft an item.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Recipe {
    /// What it makes.
    pub result: ItemId,
    /// How many of that.
    pub count: u8,
    /// How many cells a row has; 0 if the ingredients may lie anywhere.
    pub width: u8,
    /// Row by row, the items that will do in each cell. It is empty for a gap.
    pub cells: Vec<Vec<ItemId>>,
}

impl Recipe {
    pub(super) fn read(entry: &str, items: &Items) -> Option<Recipe> {
        let [result, count, pattern, ingredients] = fields(entry);
        let id_of = |name| Some(items.named(name)?.id);
        let ingredients = ingredients.split(',').map(|choices| choices.split('|').map(id_of).collect());
        let ingredients: Vec<Vec<ItemId>> = ingredients.collect::<Option<_>>()?;
        let width = pattern.find('/').unwrap_or(0);
        let letters = pattern.bytes().filter(|&letter| letter != b'/');
        let cell_count = letters.clone().count();
        if width > GRID || cell_count > GRID * if width == 0 { GRID } else { width } {
            return None;
        }
        let cell = |letter: u8| match letter {
            b'.' => Some(Vec::new()),
            _ => ingredients.get(usize::from(letter.checked_sub(b'a')?)).cloned(),
        };
        let cells = letters.map(cell).collect::<Option<_>>()?;
        Some(Recipe { result: id_of(result)?, count: number_or(count, 1)?, width: width as u8, cells })
    }

    /// Whether it is too large for the two by two grid of the inventory.
    pub fn needs_table(&self) -> bool {
        match usize::from(self.width) {
            0 => self.cells.len() > 4,
            width => width > 2 || self.cells.len() > 2 * width,
        }
    }
}
