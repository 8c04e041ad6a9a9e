//! Finds blocks and items by the names that a script gives, whichever version it was written for.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use super::lists::fields;
use super::{Block, GAP, ItemType, State, Tables, blocks, built_in, items};
use crate::schema::did_you_mean;

/// Former names of blocks and items since 1.13, and what they are called now.
const RENAMES: &[(&str, &str)] = &[
    ("cactus_green", "green_dye"),
    ("chain", "iron_chain"),
    ("dandelion_yellow", "yellow_dye"),
    ("grass", "short_grass"),
    ("grass_path", "dirt_path"),
    ("rose_red", "red_dye"),
    ("scute", "turtle_scute"),
    ("sign", "oak_sign"),
    ("wall_sign", "oak_wall_sign"),
    ("zombie_pigman_spawn_egg", "zombified_piglin_spawn_egg"),
];

/// The newest name of a block or item, without its namespace.
pub(in super::super) fn newest(name: &str) -> &str {
    let name = name.strip_prefix("minecraft:").unwrap_or(name);
    RENAMES.iter().find(|(former, _)| *former == name).map_or(name, |(_, now)| now)
}

/// In a pattern, `*` stands for any text.
fn matches(pattern: &str, name: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == name };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let Some(inner) = name.strip_prefix(start).and_then(|name| name.strip_suffix(end)) else { return false };
    middle.split('*').try_fold(inner, |left, part| Some(left.split_once(part)?.1)).is_some()
}

/// The same for patterns that have a `*` only at one end, which is far quicker.
pub(super) fn matches_any(patterns: &[&str], name: &str) -> bool {
    patterns.iter().any(|pattern| match (pattern.strip_prefix('*'), pattern.strip_suffix('*')) {
        (Some(end), _) => name.ends_with(end),
        (_, Some(start)) => name.starts_with(start),
        _ => *pattern == name,
    })
}

/// A name that nothing has in any version.
///
/// The nearest name is searched for only when this is shown, since that takes a millisecond and callers often go on to
/// try the name as something else.
#[derive(Clone, thiserror::Error)]
#[error("there is no {} `{name}`{}", if self.is_block { "block" } else { "item" }, self.hint())]
pub struct UnknownName<'a> {
    is_block: bool,
    name: String,
    tables: &'a Tables,
}

impl UnknownName<'_> {
    fn hint(&self) -> String {
        let known: Vec<&str> = if self.is_block {
            self.tables.blocks.iter().map(Block::name).collect()
        } else {
            self.tables.items().iter().map(|item| item.name.as_str()).filter(|name| *name != GAP).collect()
        };
        // Names grew by a word in front as the game gained variants: `log` is now `oak_log`.
        let ending = format!("_{}", self.name);
        let variant = known.iter().copied().find(|known| known.ends_with(&ending));
        did_you_mean(&self.name, variant.map_or(known, |it| vec![it]))
    }
}

impl std::fmt::Debug for UnknownName<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{self}")
    }
}

/// The names in the newest built-in release.
struct NewestNames {
    blocks: FxHashSet<String>,
    items: FxHashSet<String>,
}

static NEWEST: LazyLock<NewestNames> = LazyLock::new(|| {
    let lists = built_in(i32::MAX).expect("the built-in tables are whole");
    let names = |list| lists.get(list).iter().map(|entry| fields::<1>(entry)[0].to_owned()).collect();
    NewestNames { blocks: names(blocks::LIST), items: names(items::LIST) }
});

/// Some of a version's block states.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct StateSet(Box<[u64]>);

impl StateSet {
    /// Whether the state is one of them.
    #[inline]
    pub fn contains(&self, state: State) -> bool {
        self.0.get(usize::from(state.0 / 64)).is_some_and(|word| word >> (state.0 % 64) & 1 != 0)
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.iter().all(|&word| word == 0)
    }
}

impl Tables {
    /// Reads the names of the newest release now, which takes some milliseconds, and not at the first name that these
    /// tables lack.
    pub fn prepare_names() {
        LazyLock::force(&NEWEST);
    }

    /// The states of the blocks with these names, in which `*` stands for any text. A name that only other versions
    /// have matches nothing, so that one script serves for all.
    pub fn states_named(&self, names: &[impl AsRef<str>]) -> Result<StateSet, UnknownName<'_>> {
        self.states_where(names, |_| true)
    }

    /// Those of [`Tables::states_named`] that are `wanted`.
    pub fn states_where(
        &self,
        names: &[impl AsRef<str>],
        mut wanted: impl FnMut(Block) -> bool,
    ) -> Result<StateSet, UnknownName<'_>> {
        let mut words = vec![0_u64; self.blocks.state_count().div_ceil(64)];
        for name in names {
            let name = newest(name.as_ref());
            let found: Vec<Block> = if name.contains('*') {
                self.blocks.iter().filter(|block| matches(name, block.name())).collect()
            } else {
                self.blocks.named(name).into_iter().collect()
            };
            if found.is_empty() && !NEWEST.blocks.iter().any(|known| matches(name, known)) {
                return Err(self.unknown(name, true));
            }
            for block in found.into_iter().flat_map(|block| self.blocks.states_like(block)) {
                if wanted(block) {
                    let State(state) = block.state();
                    words[usize::from(state / 64)] |= 1 << (state % 64);
                }
            }
        }
        Ok(StateSet(words.into()))
    }

    /// The item of this name or former name. `None` if only other versions have it.
    pub fn item_named(&self, name: &str) -> Result<Option<&ItemType>, UnknownName<'_>> {
        let name = newest(name);
        let item = self.items.named(name);
        if item.is_none() && !NEWEST.items.contains(name) {
            return Err(self.unknown(name, false));
        }
        Ok(item)
    }

    fn unknown(&self, name: &str, is_block: bool) -> UnknownName<'_> {
        UnknownName { is_block, name: name.chars().take(100).collect(), tables: self }
    }
}
