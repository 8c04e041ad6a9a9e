//! The bots of one thread.

use std::collections::BTreeSet;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::Bot;

#[derive(Default)]
pub(super) struct Roster {
    by_id: FxHashMap<u64, Bot>,
    /// The hash of each bot's name, and its id. Several bots can have one name. It is made when a name is first asked for.
    by_name: Option<BTreeSet<(u64, u64)>>,
}

/// The bot's state may be borrowed, so its name is taken from its account.
fn name_entry(bot: &Bot) -> (u64, u64) {
    (FxBuildHasher.hash_one(bot.worker().setup.accounts.username(bot.id())), bot.id())
}

impl Roster {
    pub fn is_empty(&self) -> bool {
        self.by_id.is_empty()
    }

    pub fn add(&mut self, bot: Bot) {
        if let Some(by_name) = &mut self.by_name {
            by_name.insert(name_entry(&bot));
        }
        self.by_id.insert(bot.id(), bot);
    }

    pub fn remove(&mut self, id: u64) {
        if let (Some(bot), Some(by_name)) = (self.by_id.remove(&id), &mut self.by_name) {
            by_name.remove(&name_entry(&bot));
        }
    }

    pub fn all(&self) -> impl Iterator<Item = &Bot> {
        self.by_id.values()
    }

    /// The bots of that name, and perhaps others whose name has the same hash.
    pub fn perhaps_named(&mut self, name: &str) -> impl Iterator<Item = &Bot> {
        let Roster { by_id, by_name } = self;
        let by_name = by_name.get_or_insert_with(|| by_id.values().map(name_entry).collect());
        let hash = FxBuildHasher.hash_one(name);
        by_name.range((hash, 0)..=(hash, u64::MAX)).map(|(_, id)| &by_id[id])
    }
}
