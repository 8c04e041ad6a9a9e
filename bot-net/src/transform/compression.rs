//! zlib for whole payloads and gzip for single bodies, within size limits.

use std::cell::RefCell;
use std::io::{Read, Write};

use bot_packets::schema::manifest;
use flate2::{Compress, Compression, Decompress, FlushCompress, FlushDecompress, Status};

use crate::FrameError;

/// Deflate cannot shrink data by more than this.
const BEST_RATIO: usize = 1032;

/// The state and buffer for inflating. One serves every connection of a thread.
#[derive(Debug, Default)]
pub struct Inflater {
    zlib: Option<Decompress>,
    plain: Vec<u8>,
}

fn damaged(cause: impl ToString) -> FrameError {
    FrameError::Compression(cause.to_string())
}

impl Inflater {
    /// Inflates just enough to read a packet id.
    pub(crate) fn begin(&mut self, deflated: &[u8], size: usize) -> Result<&[u8], FrameError> {
        const LONGEST_ID: usize = 5;
        let zlib = self.zlib.get_or_insert_with(|| Decompress::new(true));
        zlib.reset(true);
        self.plain.resize(self.plain.len().max(LONGEST_ID), 0);
        zlib.decompress(deflated, &mut self.plain[..size.min(LONGEST_ID)], FlushDecompress::None).map_err(damaged)?;
        Ok(&self.plain[..zlib.total_out() as usize])
    }

    /// Goes on from [`Inflater::begin`] to the end, which must come after `size` bytes.
    pub(crate) fn finish(&mut self, deflated: &[u8], size: usize) -> Result<&[u8], FrameError> {
        let wrong_size = || damaged(format_args!("it does not inflate to the {size} bytes it states"));
        let Some(zlib) = self.zlib.as_mut().filter(|_| size / BEST_RATIO <= deflated.len()) else {
            return Err(wrong_size());
        };
        self.plain.resize(self.plain.len().max(size + 1), 0);
        let (input, output) =
            (&deflated[zlib.total_in() as usize..], &mut self.plain[zlib.total_out() as usize..=size]);
        match zlib.decompress(input, output, FlushDecompress::Finish).map_err(damaged)? {
            Status::StreamEnd if zlib.total_out() == size as u64 => Ok(&self.plain[..size]),
            _ => Err(wrong_size()),
        }
    }

    pub(crate) fn gunzip(&mut self, stream: &[u8], limit: usize) -> Result<&[u8], FrameError> {
        read_within(flate2::bufread::GzDecoder::new(stream), limit, &mut self.plain)?;
        Ok(&self.plain)
    }

    /// Holds `payload`, inflated if it is compressed, for [`Inflater::held`].
    pub(crate) fn unpack(
        &mut self,
        compression: Option<manifest::Compression>,
        payload: &[u8],
        limit: usize,
    ) -> Result<&[u8], FrameError> {
        match compression {
            None => Ok(self.hold(payload)),
            Some(manifest::Compression::Gzip) => self.gunzip(payload, limit),
            Some(manifest::Compression::Zlib) => {
                read_within(flate2::bufread::ZlibDecoder::new(payload), limit, &mut self.plain)?;
                Ok(&self.plain)
            }
        }
    }

    pub(crate) fn held(&mut self) -> &mut Vec<u8> {
        &mut self.plain
    }

    /// A copy of `body` that lasts as long as an inflated one.
    pub(crate) fn hold(&mut self, body: &[u8]) -> &[u8] {
        body.clone_into(&mut self.plain);
        &self.plain
    }
}

fn read_within(decoder: impl Read, limit: usize, plain: &mut Vec<u8>) -> Result<(), FrameError> {
    plain.clear();
    if decoder.take(limit as u64 + 1).read_to_end(plain).map_err(damaged)? > limit {
        return Err(damaged(format_args!("it inflates to more than the limit of {limit} bytes")));
    }
    Ok(())
}

/// Inflates a zlib stream that does not state its size.
pub(crate) fn inflate(stream: &[u8], limit: usize) -> Result<Vec<u8>, FrameError> {
    let mut plain = Vec::new();
    read_within(flate2::bufread::ZlibDecoder::new(stream), limit, &mut plain)?;
    Ok(plain)
}

/// Appends `plain` as a zlib stream.
pub(crate) fn deflate(plain: &[u8], out: &mut Vec<u8>) -> Result<(), FrameError> {
    thread_local! {
        static ZLIB: RefCell<Compress> = RefCell::new(Compress::new(Compression::default(), true));
    }
    ZLIB.with_borrow_mut(|zlib| {
        zlib.reset();
        out.reserve(plain.len() + plain.len() / 8 + 64);
        match zlib.compress_vec(plain, out, FlushCompress::Finish).map_err(damaged)? {
            Status::StreamEnd => Ok(()),
            _ => Err(damaged("it outgrew zlib's stated bound")),
        }
    })
}

/// Appends `plain` as a gzip stream.
pub(crate) fn gzip(plain: &[u8], out: &mut Vec<u8>) -> Result<(), FrameError> {
    let mut encoder = flate2::write::GzEncoder::new(out, Compression::default());
    encoder.write_all(plain).and_then(|()| encoder.try_finish()).map_err(damaged)
}
