//! The blocks of a Minecraft chunk, in each of the three ways that releases pack them.

use std::sync::LazyLock;

use bot_core::games::parsers::ChunkStore;
use bot_packets::games::minecraft::tables::Block;

use super::{Target, pick, seed, unhex};
use crate::support::captures;

pub const CHUNK: Target = Target { name: "chunk", seeds, check };

const SECTION: usize = 4096;

/// A chunk that is cut short has the same blocks as far as it goes, and obstacles from there.
fn check(mut input: &[u8]) -> Option<()> {
    static STORES: LazyLock<[ChunkStore; 3]> =
        LazyLock::new(|| [763, 770, 775].map(|number| ChunkStore::new(number, (1..=24).map(Block::Solid).collect())));
    let store = pick(&mut input, &*STORES)?;
    let (whole, half) = (store.share(input), store.share(&input[..input.len() / 2]));
    for index in (0..30).flat_map(|section| [0, 13, 2049, SECTION - 1].map(|it| section * SECTION + it)) {
        assert!([whole.block(index, store), Block::Obstacle].contains(&half.block(index, store)));
    }
    assert_eq!(whole.block(input.len() * SECTION, store), Block::Obstacle);
    (whole.block(0, store) != Block::Obstacle).then_some(())
}

fn seeds() -> Vec<Vec<u8>> {
    let name = "minecraft/1.20.1-session.jsonl";
    let packets = captures::decode("minecraft@1.20.1", captures::wire_lines(&captures::read(name)));
    let captured = packets.iter().filter_map(|it| unhex(&it["fields"]["chunkData"])).map(|it| seed(&[0], it));
    // A section of one block, then one with a palette of two.
    let sections = |counts: &[u8]| [counts, &[0, 1, 0, 0], counts, &[4, 2, 0, 1], &[0x10; 2048], &[0, 0]].concat();
    captured.chain([seed(&[1], sections(&[0; 2])), seed(&[2], sections(&[0; 4]))]).collect()
}
