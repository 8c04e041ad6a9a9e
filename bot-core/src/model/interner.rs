//! Keeps names that scripts make up, for types that hold a `&'static str`.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

/// Names are kept for good. These bound the memory that this takes.
const MAX_NAMES: usize = 4096;
const LONGEST_NAME: usize = 200;

/// The names of one kind.
pub(crate) struct Interner(Mutex<BTreeSet<&'static str>>);

impl Interner {
    pub const fn new() -> Interner {
        Interner(Mutex::new(BTreeSet::new()))
    }

    /// `None` if the name is too long, or there are too many.
    pub fn intern(&self, name: &str) -> Option<&'static str> {
        let mut names = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = names.get(name) {
            return Some(known);
        }
        if names.len() >= MAX_NAMES || name.len() > LONGEST_NAME {
            return None;
        }
        let kept = &*name.to_owned().leak();
        names.insert(kept);
        Some(kept)
    }
}
