//! A set of byte strings that can be searched for all at once.
//!
//! Tickets are added between one packet and the next, which rules out an automaton that has to be built anew.

use std::collections::BTreeSet;
use std::ops::{Bound, Range};

use rustc_hash::FxHashSet;

const HEAD: usize = 4;

/// A search costs about the same for one value as for 100,000.
pub(super) struct Index {
    values: BTreeSet<Box<[u8]>>,
    /// The total length of the values.
    size: usize,
    /// By byte: whether a value of at least [`HEAD`] bytes begins with it.
    starts_long: [bool; 256],
    /// The same for the shorter values.
    starts_short: [bool; 256],
    heads: FxHashSet<[u8; HEAD]>,
}

impl Default for Index {
    fn default() -> Index {
        Index {
            values: BTreeSet::new(),
            size: 0,
            starts_long: [false; 256],
            starts_short: [false; 256],
            heads: FxHashSet::default(),
        }
    }
}

impl Index {
    pub fn size(&self) -> usize {
        self.size
    }

    pub fn insert(&mut self, value: &[u8]) {
        let Some(&first) = value.first() else { return };
        if !self.values.insert(value.into()) {
            return;
        }
        self.size += value.len();
        if let Some(&head) = value.first_chunk() {
            self.starts_long[usize::from(first)] = true;
            self.heads.insert(head);
        } else {
            self.starts_short[usize::from(first)] = true;
        }
    }

    /// Reports every occurrence of every value, overlapping ones too.
    pub fn find(&self, bytes: &[u8], mut found: impl FnMut(Range<usize>)) {
        if self.values.is_empty() {
            return;
        }
        for start in 0..bytes.len() {
            let mut rest = &bytes[start..];
            if !self.may_begin(rest) {
                continue;
            }
            while let Some(length) = self.longest_prefix(rest) {
                found(start..start + length);
                rest = &rest[..length - 1];
            }
        }
    }

    #[inline]
    fn may_begin(&self, bytes: &[u8]) -> bool {
        let first = usize::from(bytes[0]);
        self.starts_short[first]
            || (self.starts_long[first] && bytes.first_chunk().is_some_and(|head| self.heads.contains(head)))
    }

    /// The length of the longest value that `bytes` begins with.
    fn longest_prefix(&self, mut bytes: &[u8]) -> Option<usize> {
        loop {
            let before = self.values.range::<[u8], _>((Bound::Unbounded, Bound::Included(bytes))).next_back()?;
            let shared = before.iter().zip(bytes).take_while(|(ours, theirs)| ours == theirs).count();
            if shared == before.len() {
                return Some(shared);
            }
            // A prefix longer than the shared part would have sorted between the two.
            bytes = &bytes[..shared];
        }
    }
}

#[cfg(test)]
proptest::proptest! {
    #[test]
    fn finds_what_a_plain_search_finds(values in proptest::collection::btree_set("[ab]{1,7}", 0..9), text in "[abc]{0,40}") {
        let mut index = Index::default();
        for value in &values {
            index.insert(value.as_bytes());
        }
        let mut found = BTreeSet::new();
        index.find(text.as_bytes(), |range| {
            found.insert((range.start, range.end));
        });
        let ranges = (0..text.len()).flat_map(|start| (start..=text.len()).map(move |end| (start, end)));
        assert_eq!(found, ranges.filter(|&(start, end)| values.contains(&text[start..end])).collect());
    }
}
