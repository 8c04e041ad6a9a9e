//! What a version's numbers stand for: block states, items, recipes, entities and effects.
//!
//! Blocks and items go by the names of the newest release in every version. `sockbot import` writes the tables, as a
//! `tables.txt` beside each version's definitions.

mod block;
pub(super) mod blocks;
pub(super) mod items;
pub(super) mod lists;
pub(super) mod names;
mod recipes;
mod traits;

use rustc_hash::FxHashMap;

pub use self::block::{Aabb, Block, Facing, Fluid, State};
pub use self::blocks::Blocks;
use self::items::Items;
pub use self::items::{EquipmentSlot, ItemId, ItemType, Tool, ToolKind};
use self::lists::{Lists, fields};
pub use self::names::{StateSet, UnknownName};
pub use self::recipes::Recipe;
pub use self::traits::Kind;
use crate::Protocol;
use crate::schema::builtins;

/// The name of the file, beside a version's `protocol.toml`, that holds its tables.
pub const FILE: &str = "tables.txt";
/// Stands for a number that nothing has.
pub(super) const GAP: &str = "-";
/// Follows the name of a hostile entity.
pub(super) const MARK: char = '!';
/// The lists that are looked up as they are.
const PLAIN_LISTS: &[&str] = &["attributes", "effects", "enchantments", "entities", "menus", "objects"];

/// Why a version's tables could not be loaded.
#[derive(Debug, thiserror::Error)]
pub enum TablesError {
    /// The file cannot be read.
    #[error(transparent)]
    Unreadable(#[from] crate::SchemaError),
    /// The file has this text where it cannot be.
    #[error("a {FILE} is damaged at `{0}`; write it again with `sockbot import`")]
    Damaged(String),
}

impl TablesError {
    fn damaged(text: &str) -> TablesError {
        TablesError::Damaged(text.chars().take(100).collect())
    }
}

/// The box that an entity takes up, in blocks.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Size {
    /// Along both x and z.
    pub width: f64,
    /// From its feet.
    pub height: f64,
}

/// What a version's numbers stand for.
#[derive(Debug)]
pub struct Tables {
    blocks: Blocks,
    items: Items,
    /// In the order of their results.
    recipes: Vec<Recipe>,
    sizes: FxHashMap<String, Size>,
    plain: Lists,
}

impl Tables {
    /// Reads the tables of every layer of a protocol. One that describes no blocks has the tables of the built-in
    /// release with its number.
    pub fn of(protocol: &Protocol) -> Result<Tables, TablesError> {
        let mut lists = layered(&protocol.companions(FILE)?)?;
        if lists.get(blocks::LIST).is_empty() {
            lists = built_in(protocol.manifest.number.unwrap_or_default())?;
        }
        Tables::of_lists(lists)
    }

    /// Reads the texts of a version's file and of those before it, the oldest first.
    pub fn of_layers(texts: &[impl AsRef<str>]) -> Result<Tables, TablesError> {
        Tables::of_lists(layered(texts)?)
    }

    fn of_lists(mut lists: Lists) -> Result<Tables, TablesError> {
        let blocks = Blocks::read(&lists)?;
        let items = Items::read(&lists)?;
        let mut recipes = lists.parse("recipes", |entry| Recipe::read(entry, &items))?;
        recipes.sort_by_key(|recipe| recipe.result);
        let sizes = lists.parse("sizes", |entry| {
            let [name, width, height] = fields(entry);
            Some((name.to_owned(), Size { width: width.parse().ok()?, height: height.parse().ok()? }))
        })?;
        lists.retain(PLAIN_LISTS);
        Ok(Tables { blocks, items, recipes, sizes: sizes.into_iter().collect(), plain: lists })
    }

    /// The name of an entry of `entities`, `objects`, `effects`, `enchantments` or `attributes`, and whether it is a
    /// hostile mob.
    pub fn name(&self, table: &str, id: i64) -> Option<(&str, bool)> {
        let entry = self.plain.get(table).get(usize::try_from(id).ok()?).filter(|entry| ***entry != *GAP)?;
        Some((entry.trim_end_matches(MARK), entry.ends_with(MARK)))
    }

    /// The id that has this [name](Tables::name). It searches the whole table.
    pub fn id(&self, table: &str, name: &str) -> Option<i64> {
        let place = self.plain.get(table).iter().position(|entry| entry.trim_end_matches(MARK) == name)?;
        Some(place as i64)
    }

    /// The English for a key such as `container.chest`.
    pub fn menu(&self, key: &str) -> Option<String> {
        let title = self.plain.get("menus").iter().find_map(|entry| entry.strip_prefix(key)?.strip_prefix('='))?;
        Some(title.replace('_', " "))
    }

    /// The size of a grown entity of the type with this [name](Tables::name).
    pub fn entity_size(&self, name: &str) -> Option<Size> {
        self.sizes.get(name).copied()
    }

    /// Every block and its states.
    #[inline]
    pub fn blocks(&self) -> &Blocks {
        &self.blocks
    }

    /// Every item, by [`ItemId`].
    pub fn items(&self) -> &[ItemType] {
        &self.items.all
    }

    /// The item with an id that these tables have given.
    pub fn item_of(&self, id: ItemId) -> &ItemType {
        &self.items.all[usize::from(id.0)]
    }

    /// The item that the wire numbers so. Before 1.13 `damage` tells an item's variants apart.
    pub fn item(&self, number: i64, damage: i64) -> Option<&ItemType> {
        self.items.of_wire(number, damage)
    }

    /// The block that an item becomes when it is placed, in its default state.
    pub fn block_placed_by(&self, item: &ItemType) -> Option<Block<'_>> {
        self.blocks.named(items::placed_as(&item.name)?).filter(|block| !block.is_air())
    }

    /// The ways to craft an item.
    pub fn recipes_for(&self, item: ItemId) -> &[Recipe] {
        let start = self.recipes.partition_point(|recipe| recipe.result < item);
        let end = self.recipes.partition_point(|recipe| recipe.result <= item);
        &self.recipes[start..end]
    }
}

fn layered(texts: &[impl AsRef<str>]) -> Result<Lists, TablesError> {
    let mut lists = Lists::default();
    for text in texts {
        lists.apply(text.as_ref())?;
    }
    Ok(lists)
}

/// The lists of the newest built-in release whose protocol number is at most `number`.
fn built_in(number: i32) -> Result<Lists, TablesError> {
    let releases = builtins().iter().filter(|it| it.game == "minecraft" && it.manifest.number <= Some(number));
    let texts: Vec<_> = releases.filter_map(|release| release.companion(FILE)).collect();
    layered(&texts)
}
