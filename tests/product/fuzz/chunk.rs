//! The blocks of a Minecraft chunk, in each of the ways that releases pack them.

use std::sync::LazyLock;

use bot_core::games::parsers::minecraft_sections::{Format, SECTION};
use bot_packets::Protocol;
use bot_packets::games::minecraft::tables::Tables;

use super::{Target, pick, seed, unhex};
use crate::support::captures;

pub const CHUNK: Target = Target { name: "chunk", seeds, check };

/// A chunk that is cut short has the same blocks as far as it goes, and none from there.
fn check(mut input: &[u8]) -> Option<()> {
    static TABLES: LazyLock<Tables> = LazyLock::new(|| Tables::of(&Protocol::load("minecraft@26.1").unwrap()).unwrap());
    let release = *pick(&mut input, &[763, 770, 775, 47, 340, 404, 498, 754, 756])?;
    let format = Format { release, blocks: TABLES.blocks() };
    let unloaded = TABLES.blocks().unloaded().state();
    let whole = format.read(&[0b1011], input);
    let half = format.read(&[0b1011], &input[..input.len() / 2]);
    // From 1.9 to 1.13 the length says whether there is sky light, so a half can be read in the other way.
    let levels = if [340, 404].contains(&release) { 0..1 } else { 0..30 };
    for level in levels {
        for index in [0, 13, 2049, SECTION - 1] {
            assert!([whole.section(level).get(index), unloaded].contains(&half.section(level).get(index)));
        }
    }
    (whole.section(0).get(0) != unloaded).then_some(())
}

fn seeds() -> Vec<Vec<u8>> {
    let name = "minecraft/1.20.1-session.jsonl";
    let packets = captures::decode("minecraft@1.20.1", captures::wire_lines(&captures::read(name)));
    let captured = packets.iter().filter_map(|it| unhex(&it["fields"]["chunkData"])).map(|it| seed(&[0], it));
    // A section of one block, then one with a palette of two.
    let sections = |counts: &[u8]| [counts, &[0, 1, 0, 0], counts, &[4, 2, 0, 1], &[0x10; 2048], &[0, 0]].concat();
    let old =
        |count: &[u8], light: usize| [count, &[4, 2, 0, 1, 0x80, 2], &[0x10; 2048], &vec![0; light]].concat().repeat(3);
    let made = [
        seed(&[1], sections(&[0; 2])),
        seed(&[2], sections(&[0; 4])),
        seed(&[3], [0x10, 0].repeat(3 * SECTION)),
        seed(&[4], old(&[], SECTION)),
        seed(&[7], old(&[0; 2], 0)),
    ];
    captured.chain(made).collect()
}
