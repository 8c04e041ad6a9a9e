//! zlib and gzip, within size limits.

use std::cell::RefCell;
use std::io::{ErrorKind, Read, Write};

use bot_packets::schema::manifest::Compression;
use flate2::{Compress, Decompress, FlushCompress, FlushDecompress, Status};

use crate::FrameError;

/// Deflate cannot shrink data by more than this.
const BEST_RATIO: usize = 1032;
/// How every gzip stream begins.
pub(crate) const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
/// The empty block with which a sync flush ends.
const SYNC_FLUSH: [u8; 4] = [0, 0, 0xff, 0xff];

/// The state and buffers for inflating. One serves every connection of a thread.
#[derive(Debug, Default)]
pub struct Inflater {
    zlib: Option<Decompress>,
    plain: Vec<u8>,
    /// The last body that lay neither in the input nor in `plain`.
    kept: Vec<u8>,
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

    /// Goes on from [`Inflater::begin`] until it has `length` bytes, or the stream ends.
    pub(crate) fn extend(&mut self, deflated: &[u8], length: usize) -> Result<&[u8], FrameError> {
        let zlib = self.zlib.as_mut().expect("a beginning has been made");
        if length > zlib.total_out() as usize {
            self.plain.resize(self.plain.len().max(length), 0);
            let output = &mut self.plain[zlib.total_out() as usize..length];
            zlib.decompress(&deflated[zlib.total_in() as usize..], output, FlushDecompress::None).map_err(damaged)?;
        }
        Ok(&self.plain[..length.min(zlib.total_out() as usize)])
    }

    /// Goes on from [`Inflater::begin`] to the end, which must come after `size` bytes.
    pub(crate) fn finish(&mut self, deflated: &[u8], size: usize) -> Result<&[u8], FrameError> {
        let wrong_size = || damaged(format_args!("it does not inflate to the {size} bytes it states"));
        let Some(zlib) = self.zlib.as_mut().filter(|_| size / BEST_RATIO <= deflated.len()) else {
            return Err(wrong_size());
        };
        self.plain.resize(self.plain.len().max(size + 1), 0);
        let input = &deflated[zlib.total_in() as usize..];
        let output = &mut self.plain[zlib.total_out() as usize..=size];
        // Some servers end a stream with a flush, without a last block or checksum. The size shows that it is whole.
        zlib.decompress(input, output, FlushDecompress::Finish).map_err(damaged)?;
        if zlib.total_out() == size as u64 { Ok(&self.plain[..size]) } else { Err(wrong_size()) }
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

/// Appends what a stream that does not state its size inflates to.
pub(crate) fn decompress(
    format: Compression,
    stream: &[u8],
    limit: usize,
    out: &mut Vec<u8>,
) -> Result<(), FrameError> {
    let most = limit as u64 + 1;
    let start = out.len();
    let outcome = match format {
        Compression::Zlib => flate2::bufread::ZlibDecoder::new(stream).take(most).read_to_end(out),
        Compression::Gzip => flate2::bufread::GzDecoder::new(stream).take(most).read_to_end(out),
    };
    if let Err(error) = outcome
        && !(error.kind() == ErrorKind::UnexpectedEof && stream.ends_with(&SYNC_FLUSH))
    {
        return Err(damaged(error));
    }
    if out.len() - start > limit {
        return Err(damaged(format_args!("it inflates to more than the limit of {limit} bytes")));
    }
    Ok(())
}

/// Appends `plain` as one stream.
pub(crate) fn compress(format: Compression, plain: &[u8], out: &mut Vec<u8>) -> Result<(), FrameError> {
    match format {
        Compression::Zlib => deflate(plain, out),
        Compression::Gzip => gzip(plain, out),
    }
}

fn deflate(plain: &[u8], out: &mut Vec<u8>) -> Result<(), FrameError> {
    thread_local! {
        static ZLIB: RefCell<Compress> = RefCell::new(Compress::new(flate2::Compression::default(), true));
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

fn gzip(plain: &[u8], out: &mut Vec<u8>) -> Result<(), FrameError> {
    let mut encoder = flate2::write::GzEncoder::new(out, flate2::Compression::default());
    encoder.write_all(plain).and_then(|()| encoder.try_finish()).map_err(damaged)
}
