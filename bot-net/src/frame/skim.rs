//! The fast path: counts unwanted frames of a varint length and id without cutting them.

use bot_packets::PacketIndex;

use crate::{Interest, Tally, Traffic};

/// A varint below this is one byte.
pub(super) const SHORT: u8 = 0x80;

/// Counts the short, plain, unwanted frames at the front of `input` and returns their length. `indexes` are by id.
/// With `has_sizes`, each payload opens with its inflated size.
#[inline(always)]
pub(crate) fn skim(
    input: &[u8],
    has_sizes: bool,
    indexes: &[PacketIndex],
    wanted: &Interest,
    tally: &mut Tally,
) -> usize {
    if has_sizes {
        skim_short::<2>(input, indexes, wanted, &mut tally.0)
    } else {
        skim_short::<1>(input, indexes, wanted, &mut tally.0)
    }
}

/// A crowd sends millions of frames whose length and id are a byte each, with the id at `ID_AT`. Any other frame,
/// sound or not, is left to the general path. Out of line, this loop stays in registers.
#[inline(never)]
fn skim_short<const ID_AT: usize>(
    input: &[u8],
    indexes: &[PacketIndex],
    wanted: &Interest,
    tally: &mut [Traffic],
) -> usize {
    let indexes = &indexes[..indexes.len().min(SHORT.into())];
    let mut at = 0;
    while let Some(head) = input.get(at..at + ID_AT + 1)
        && (ID_AT as u8..SHORT).contains(&head[0])
        && (ID_AT == 1 || head[1] == 0)
        && let Some(&index) = indexes.get(usize::from(head[ID_AT]))
        && let size = usize::from(head[0]) + 1
        && at + size <= input.len()
        && !wanted.has(index)
    {
        tally[index.get()] += Traffic { packets: 1, bytes: size as u64 };
        at += size;
    }
    at
}
