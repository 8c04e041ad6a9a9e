//! Finds the chunks that some bot still holds, by a hash of their packets.

use std::sync::{Arc, Mutex, Weak};

use rustc_hash::FxHashMap;

use super::chunk::Chunk;
use crate::system::lock;

#[derive(Clone, Default)]
pub(super) struct Index(Arc<Mutex<FxHashMap<u64, Weak<Chunk>>>>);

/// Takes a chunk out of its index when the chunk goes. Sweeping a large swarm's index would hold up its bots.
pub(super) struct Listing {
    index: Index,
    hash: u64,
}

impl Index {
    pub fn find(&self, hash: u64) -> Option<Arc<Chunk>> {
        lock(&self.0).get(&hash)?.upgrade()
    }

    /// It takes the place of any other with that hash.
    pub fn enter(&self, hash: u64, mut chunk: Chunk) -> Arc<Chunk> {
        chunk.listing = Some(Listing { index: self.clone(), hash });
        let chunk = Arc::new(chunk);
        lock(&self.0).insert(hash, Arc::downgrade(&chunk));
        chunk
    }
}

impl Drop for Listing {
    fn drop(&mut self) {
        let mut chunks = lock(&self.index.0);
        // Another chunk may have taken its place, and that one stays.
        if chunks.get(&self.hash).is_some_and(|listed| listed.strong_count() == 0) {
            chunks.remove(&self.hash);
        }
    }
}

#[test]
fn a_chunk_is_listed_while_it_is_held_and_does_not_take_its_successor_along() {
    let index = Index::default();
    let first = index.enter(7, Chunk::of(Vec::new()));
    assert!(Arc::ptr_eq(&index.find(7).unwrap(), &first));
    let second = index.enter(7, Chunk::of(Vec::new()));
    drop(first);
    assert!(Arc::ptr_eq(&index.find(7).unwrap(), &second));
    drop(second);
    assert!(lock(&index.0).is_empty());
}
