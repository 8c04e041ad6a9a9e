//! Inflates frames that state their size, and no more of each than its reader needs.

use flate2::{Decompress, FlushDecompress};
use rustc_hash::FxHashMap;

use super::compression::damaged;
use crate::FrameError;

/// Deflate cannot shrink data by more than this.
const BEST_RATIO: usize = 1032;
const LONGEST_ID: usize = 5;
/// Enough of a stream for its codes, which take about 100 bytes, and the first values after them.
const OPENING: usize = 160;
/// Enough for a packet's id and a chunk's place.
const LONGEST_START: usize = 16;
/// A few views of chunks, in 400 KB.
const MAX_STARTS: usize = 1700;

/// The state and buffers for inflating. One serves every connection of a thread.
#[derive(Debug, Default)]
pub struct Inflater {
    zlib: Option<Decompress>,
    /// Whether `zlib` is within the present frame's stream.
    has_begun: bool,
    plain: Vec<u8>,
    /// What the openings of recent streams inflate to. Setting up a stream's codes costs far more than all else that an
    /// unread frame does, and bots that are near each other are sent the same frames.
    starts: FxHashMap<[u8; OPENING], Start>,
    /// The last body that lay neither in the input nor in `plain`.
    kept: Vec<u8>,
}

#[derive(Debug, Clone, Copy)]
struct Start {
    bytes: [u8; LONGEST_START],
    length: u8,
}

impl Inflater {
    /// Turns to a new frame, and inflates just enough of it to read a packet id.
    pub(crate) fn begin(&mut self, deflated: &[u8], size: usize) -> Result<&[u8], FrameError> {
        self.has_begun = false;
        self.extend(deflated, size.min(LONGEST_ID))
    }

    /// Goes on from [`Inflater::begin`] until it has `length` bytes, or the stream ends.
    pub(crate) fn extend(&mut self, deflated: &[u8], length: usize) -> Result<&[u8], FrameError> {
        let opening = deflated.first_chunk().filter(|_| length <= LONGEST_START);
        let known = opening.filter(|_| !self.has_begun).and_then(|opening| self.starts.get(opening));
        if let Some(start) = known.filter(|start| usize::from(start.length) >= length) {
            self.plain[..length].copy_from_slice(&start.bytes[..length]);
            return Ok(&self.plain[..length]);
        }
        let (taken, given) = self.inflate_to(deflated, length, FlushDecompress::None)?;
        let length = length.min(given);
        if let Some(opening) = opening.filter(|_| taken <= OPENING) {
            self.remember(opening, length);
        }
        Ok(&self.plain[..length])
    }

    /// Goes on from [`Inflater::begin`] to the end, which must come after `size` bytes.
    pub(crate) fn finish(&mut self, deflated: &[u8], size: usize) -> Result<&[u8], FrameError> {
        // Some servers end a stream with a flush, without a last block or checksum. The size shows that it is whole.
        if size / BEST_RATIO > deflated.len() || self.inflate_to(deflated, size + 1, FlushDecompress::Finish)?.1 != size
        {
            return Err(damaged(format_args!("it does not inflate to the {size} bytes it states")));
        }
        Ok(&self.plain[..size])
    }

    /// Turns to a new frame, and inflates all of it.
    pub(crate) fn whole(&mut self, deflated: &[u8], size: usize) -> Result<&[u8], FrameError> {
        self.has_begun = false;
        self.finish(deflated, size)
    }

    /// Returns how many bytes the stream has taken and given so far.
    fn inflate_to(
        &mut self,
        deflated: &[u8],
        length: usize,
        flush: FlushDecompress,
    ) -> Result<(usize, usize), FrameError> {
        let zlib = self.zlib.get_or_insert_with(|| Decompress::new(true));
        if !std::mem::replace(&mut self.has_begun, true) {
            zlib.reset(true);
        }
        self.plain.resize(self.plain.len().max(length), 0);
        let given = zlib.total_out() as usize;
        if length > given {
            let input = &deflated[zlib.total_in() as usize..];
            zlib.decompress(input, &mut self.plain[given..length], flush).map_err(damaged)?;
        }
        Ok((zlib.total_in() as usize, zlib.total_out() as usize))
    }

    fn remember(&mut self, opening: &[u8; OPENING], length: usize) {
        if self.starts.len() == MAX_STARTS {
            self.starts.clear();
        }
        let mut start = Start { bytes: [0; LONGEST_START], length: length as u8 };
        start.bytes[..length].copy_from_slice(&self.plain[..length]);
        self.starts.insert(*opening, start);
    }

    /// Makes `bytes` last as long as an inflated body.
    pub(crate) fn keep(&mut self, bytes: Vec<u8>) -> &[u8] {
        self.kept = bytes;
        &self.kept
    }

    /// An empty buffer to fill for [`Inflater::keep`], which usually has room already.
    pub(crate) fn spare_buffer(&mut self) -> Vec<u8> {
        self.kept.clear();
        std::mem::take(&mut self.kept)
    }
}

#[cfg(test)]
mod tests {
    use bot_packets::schema::manifest::Compression;

    use super::*;
    use crate::transform::compress;

    #[test]
    fn frames_that_come_again_or_open_alike_read_as_they_are() {
        // Bodies that differ only in one byte have the same codes, so their streams open alike up to that byte.
        let usual: Vec<u8> =
            (0..4000_u32).map(|n| (n.wrapping_mul(n).wrapping_mul(2_654_435_761) >> 26) as u8).collect();
        let bodies = [0, 4, 10, 15, 16, 3999].map(|at| {
            let mut body = usual.clone();
            body[at] ^= 1;
            body
        });
        let mut inflater = Inflater::default();
        let mut remembered = 0;
        for length in [5, 16, 12, 40, 16] {
            for body in &bodies {
                let mut deflated = Vec::new();
                compress(Compression::Zlib, body, &mut deflated).unwrap();
                assert_eq!(inflater.begin(&deflated, body.len()).unwrap(), &body[..LONGEST_ID]);
                assert_eq!(inflater.extend(&deflated, length).unwrap(), &body[..length]);
                remembered += usize::from(!inflater.has_begun);
                assert_eq!(inflater.finish(&deflated, body.len()).unwrap(), body);
            }
        }
        assert!(remembered >= 2 * bodies.len(), "{remembered}");
    }
}
