//! zlib and gzip, within size limits.

use std::cell::RefCell;
use std::io::{ErrorKind, Read, Write};

use bot_packets::schema::manifest::Compression;
use flate2::{Compress, FlushCompress, Status};

use crate::FrameError;

/// How every gzip stream begins.
pub(crate) const GZIP_MAGIC: [u8; 2] = [0x1f, 0x8b];
/// The empty block with which a sync flush ends.
const SYNC_FLUSH: [u8; 4] = [0, 0, 0xff, 0xff];

pub(super) fn damaged(cause: impl ToString) -> FrameError {
    FrameError::Compression(cause.to_string())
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
