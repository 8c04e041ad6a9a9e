//! The readers of the client's files, and what they share.

use bot_packets::Reader;

pub use super::archive::Archive;
use super::map_file::MAX_MAP_SIZE;
pub use super::map_file::{CellFacts, MapFile};
use super::objects::{MAX_DEPTH, MAX_NAME};
pub use super::objects::{Objects, read_objects};
pub use super::texts::Texts;

/// Why one of the client's data files cannot be read.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum FileError {
    /// It does not begin as a `.d2o` file does.
    #[error("it does not start with `D2O`")]
    NotD2o,
    /// It does not begin as a `.d2p` file does.
    #[error("it does not start as a .d2p archive does")]
    NotArchive,
    /// It is not laid out as a `.dlm` file is.
    #[error("it is not laid out as a map is")]
    NotMap,
    /// It is a map of this version, which is newer than any that is known.
    #[error("it is a map of version {0}, which is newer than sockbot knows")]
    MapVersion(u8),
    /// It is an encrypted map that makes no sense once decrypted.
    #[error("it is encrypted, and `map_key` does not open it")]
    WrongKey,
    /// It ends too early.
    #[error("it is cut short, or an offset in it is wrong")]
    Cut,
    /// It uses a class, of this number, that it does not define.
    #[error("it uses the type or class {0}, which it does not define")]
    Undefined(i32),
    /// Its objects nest too deep or refer to too much.
    #[error("its objects overlap, or nest more than {MAX_DEPTH} deep")]
    Tangled,
    /// One of its classes has a field with too long a name.
    #[error("a field's name in it is over {MAX_NAME} bytes")]
    LongName,
    /// It is a map that inflates to far more than any real one.
    #[error("it is a map of over {} MiB", MAX_MAP_SIZE >> 20)]
    HugeMap,
}

impl From<bot_packets::DecodeFault> for FileError {
    fn from(_: bot_packets::DecodeFault) -> FileError {
        FileError::Cut
    }
}

pub(super) type Read<T> = Result<T, FileError>;

pub(super) fn int(reader: &mut Reader) -> Read<i32> {
    Ok(i32::from_be_bytes(reader.array()?))
}

pub(super) fn utf<'a>(reader: &mut Reader<'a>) -> Read<&'a [u8]> {
    let length = u16::from_be_bytes(reader.array()?);
    Ok(reader.take(length.into())?)
}

pub(super) fn string(reader: &mut Reader) -> Read<String> {
    Ok(String::from_utf8_lossy(utf(reader)?).into())
}

pub(super) fn at(file: &[u8], offset: i32) -> Read<Reader<'_>> {
    usize::try_from(offset).ok().and_then(|offset| file.get(offset..)).map(Reader::new).ok_or(FileError::Cut)
}

/// A section that opens with its size in bytes.
pub(super) fn sized<'a>(reader: &mut Reader<'a>) -> Read<Reader<'a>> {
    let size = usize::try_from(int(reader)?).map_err(|_| FileError::Cut)?;
    Ok(Reader::new(reader.take(size)?))
}
