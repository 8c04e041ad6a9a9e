//! `sockbot.compress`

use std::io::{self, Read, Write};

use flate2::Compression;
use flate2::bufread::{DeflateDecoder, DeflateEncoder, GzDecoder, GzEncoder, ZlibDecoder, ZlibEncoder};
use lz4_flex::frame::{FrameDecoder, FrameEncoder};
use mlua::{BString, BorrowedBytes, BorrowedStr, Error, Lua, Table};
use ruzstd::decoding::StreamingDecoder;
use ruzstd::encoding::CompressionLevel;

use super::choose;

const DEFAULT_LIMIT: usize = 16 << 20;
const HIGHEST_LIMIT: usize = 256 << 20;
/// A zstd decoder fills its window before it gives a byte. RFC 8878 asks decoders to take one of this size.
const USUAL_ZSTD_WINDOW: usize = 8 << 20;
/// An LZ4 block cannot shrink data by more than this.
const BEST_LZ4_RATIO: usize = 255;

#[derive(Clone, Copy)]
enum Format {
    Deflate,
    Gzip,
    Lz4,
    Lz4Block,
    Zlib,
    Zstd,
}

const FORMATS: [(&str, Format); 6] = [
    ("deflate", Format::Deflate),
    ("gzip", Format::Gzip),
    ("lz4", Format::Lz4),
    ("lz4-block", Format::Lz4Block),
    ("zlib", Format::Zlib),
    ("zstd", Format::Zstd),
];

pub(super) fn open(lua: &Lua) -> mlua::Result<Table> {
    lua.create_table_from([
        ("compress", lua.create_function(compress)?),
        ("decompress", lua.create_function(decompress)?),
    ])
}

fn compress(_: &Lua, (name, bytes): (BorrowedStr, BorrowedBytes)) -> mlua::Result<BString> {
    choose("format", &FORMATS, &name)?.compress(&bytes).map(BString::from).map_err(Error::runtime)
}

/// Also returns how many bytes the stream took, since some protocols put one after another.
fn decompress(
    _: &Lua,
    (name, bytes, limit): (BorrowedStr, BorrowedBytes, Option<usize>),
) -> mlua::Result<(BString, usize)> {
    let format = choose("format", &FORMATS, &name)?;
    let limit = limit.unwrap_or(DEFAULT_LIMIT);
    if limit > HIGHEST_LIMIT {
        return Err(Error::runtime(format!("the limit can be {HIGHEST_LIMIT} bytes at most")));
    }
    let mut rest = &bytes[..];
    match format.decompress(&mut rest, limit) {
        Ok(plain) => Ok((plain.into(), bytes.len() - rest.len())),
        Err(error) => Err(Error::runtime(format!("cannot decompress this {} stream: {error}", &*name))),
    }
}

fn over(limit: usize) -> io::Error {
    io::Error::other(format!("it holds more than the limit of {limit} bytes"))
}

fn read_within(reader: impl Read, limit: usize) -> io::Result<Vec<u8>> {
    crate::model::read_within(reader, limit)?.ok_or_else(|| over(limit))
}

fn unzstd(input: &mut &[u8], limit: usize) -> io::Result<Vec<u8>> {
    let window = limit.max(USUAL_ZSTD_WINDOW) as u64;
    let mut stream = StreamingDecoder::new_with_max_window_size(input, window).map_err(io::Error::other)?;
    let plain = read_within(&mut stream, limit)?;
    let frame = stream.into_frame_decoder();
    match frame.get_checksum_from_data() {
        Some(stated) if Some(stated) != frame.get_calculated_checksum() => {
            Err(io::Error::other("its checksum is wrong"))
        }
        _ => Ok(plain),
    }
}

impl Format {
    fn compress(self, plain: &[u8]) -> io::Result<Vec<u8>> {
        let level = Compression::default();
        match self {
            Format::Deflate => read_within(DeflateEncoder::new(plain, level), usize::MAX),
            Format::Gzip => read_within(GzEncoder::new(plain, level), usize::MAX),
            Format::Zlib => read_within(ZlibEncoder::new(plain, level), usize::MAX),
            Format::Zstd => Ok(ruzstd::encoding::compress_to_vec(plain, CompressionLevel::Fastest)),
            Format::Lz4Block => Ok(lz4_flex::block::compress(plain)),
            Format::Lz4 => {
                let mut encoder = FrameEncoder::new(Vec::new());
                encoder.write_all(plain)?;
                Ok(encoder.finish()?)
            }
        }
    }

    /// Takes one stream off the front of `input`.
    fn decompress(self, input: &mut &[u8], limit: usize) -> io::Result<Vec<u8>> {
        match self {
            Format::Deflate => read_within(DeflateDecoder::new(input), limit),
            Format::Gzip => read_within(GzDecoder::new(input), limit),
            Format::Zlib => read_within(ZlibDecoder::new(input), limit),
            Format::Zstd => unzstd(input, limit),
            Format::Lz4 => read_within(FrameDecoder::new(input), limit),
            Format::Lz4Block => {
                let block = std::mem::take(input);
                lz4_flex::block::decompress(block, limit.min(block.len() * BEST_LZ4_RATIO)).map_err(|error| match error
                {
                    lz4_flex::block::DecompressError::OutputTooSmall { .. } => over(limit),
                    other => io::Error::other(other),
                })
            }
        }
    }
}
