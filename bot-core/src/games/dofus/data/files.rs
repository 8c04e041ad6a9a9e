//! The client's .d2o object tables and .d2i texts. Nothing is reserved on a count's word: lists grow as they are read.

use std::collections::BTreeMap;

use bot_packets::Reader;
use rustc_hash::FxHashMap;
use serde_json::Value as Json;

pub use super::archive::Archive;
pub use super::map_file::{CellFacts, MapFile};

const NULL_CLASS: i32 = 0xAAAA_AAAA_u32 as i32;
const MAX_DEPTH: u8 = 32;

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

fn utf<'a>(reader: &mut Reader<'a>) -> Read<&'a [u8]> {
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
fn sized<'a>(reader: &mut Reader<'a>) -> Read<Reader<'a>> {
    let size = usize::try_from(int(reader)?).map_err(|_| FileError::Cut)?;
    Ok(Reader::new(reader.take(size)?))
}

#[derive(Debug)]
enum FieldType {
    /// A text's id is one too.
    Int,
    Bool,
    Text,
    Double,
    Unsigned,
    Vector(Box<FieldType>),
    Object,
}

impl FieldType {
    fn read(reader: &mut Reader, depth: u8) -> Read<FieldType> {
        Ok(match int(reader)? {
            -1 | -5 => FieldType::Int,
            -2 => FieldType::Bool,
            -3 => FieldType::Text,
            -4 => FieldType::Double,
            -6 => FieldType::Unsigned,
            -99 if depth == MAX_DEPTH => return Err(FileError::Tangled),
            -99 => {
                let _type_name = utf(reader)?;
                FieldType::Vector(Box::new(FieldType::read(reader, depth + 1)?))
            }
            0.. => FieldType::Object,
            other => return Err(FileError::Undefined(other)),
        })
    }
}

#[derive(Debug)]
struct Field {
    name: String,
    kind: FieldType,
}

/// The fields of each class that a table describes.
#[derive(Debug)]
struct Classes(FxHashMap<i32, Vec<Field>>);

impl Classes {
    fn read(reader: &mut Reader) -> Read<Classes> {
        let mut classes = FxHashMap::default();
        for _ in 0..int(reader)? {
            let id = int(reader)?;
            let _name = utf(reader)?;
            let _package = utf(reader)?;
            let mut fields = Vec::new();
            for _ in 0..int(reader)? {
                let name = string(reader)?;
                let kind = FieldType::read(reader, 0)?;
                fields.push(Field { name, kind });
            }
            classes.insert(id, fields);
        }
        Ok(Classes(classes))
    }

    fn value(&self, kind: &FieldType, reader: &mut Reader, depth: u8) -> Read<Json> {
        Ok(match kind {
            _ if depth == MAX_DEPTH => return Err(FileError::Tangled),
            FieldType::Int => int(reader)?.into(),
            FieldType::Bool => reader.bool()?.into(),
            FieldType::Text => string(reader)?.into(),
            FieldType::Double => f64::from_be_bytes(reader.array()?).into(),
            FieldType::Unsigned => u32::from_be_bytes(reader.array()?).into(),
            FieldType::Vector(item) => {
                (0..int(reader)?).map(|_| self.value(item, reader, depth + 1)).collect::<Read<_>>()?
            }
            FieldType::Object => self.object(reader, depth)?,
        })
    }

    fn object(&self, reader: &mut Reader, depth: u8) -> Read<Json> {
        let class = int(reader)?;
        if class == NULL_CLASS {
            return Ok(Json::Null);
        }
        let mut object = serde_json::Map::new();
        for field in self.0.get(&class).ok_or(FileError::Undefined(class))? {
            object.insert(field.name.clone(), self.value(&field.kind, reader, depth + 1)?);
        }
        Ok(Json::Object(object))
    }
}

/// The index of a .d2o file: where each object is, and how to read it.
#[derive(Debug)]
struct Index {
    offsets: BTreeMap<i64, i32>,
    classes: Classes,
}

impl Index {
    fn read(file: &[u8]) -> Read<Index> {
        let mut header = Reader::new(file.strip_prefix(b"D2O").ok_or(FileError::NotD2o)?);
        let mut footer = at(file, int(&mut header)?)?;
        let mut entries = sized(&mut footer)?;
        let mut offsets = BTreeMap::new();
        while !entries.rest().is_empty() {
            let key = int(&mut entries)?;
            offsets.insert(key.into(), int(&mut entries)?);
        }
        Ok(Index { offsets, classes: Classes::read(&mut footer)? })
    }
}

/// Hands `each` the key and the fields of every object in a .d2o file.
pub fn read_objects(file: &[u8], mut each: impl FnMut(i64, &Json)) -> Read<()> {
    let index = Index::read(file)?;
    // Objects that overlap could make a small file take any time to read.
    let mut unread = file.len();
    for (&key, &offset) in &index.offsets {
        let mut reader = at(file, offset)?;
        each(key, &index.classes.object(&mut reader, 0)?);
        unread = unread.checked_sub(reader.position()).ok_or(FileError::Tangled)?;
    }
    Ok(())
}

/// A .d2o file whose objects are decoded only when they are asked for.
#[derive(Debug)]
pub struct Objects {
    file: Vec<u8>,
    index: Index,
}

impl Objects {
    /// Reads the index.
    pub fn read(file: Vec<u8>) -> Read<Objects> {
        Ok(Objects { index: Index::read(&file)?, file })
    }

    /// In rising order.
    pub fn keys(&self) -> impl Iterator<Item = i64> {
        self.index.offsets.keys().copied()
    }

    /// The fields of the object with that key.
    pub fn get(&self, key: i64) -> Read<Option<Json>> {
        let Some(&offset) = self.index.offsets.get(&key) else { return Ok(None) };
        self.index.classes.object(&mut at(&self.file, offset)?, 0).map(Some)
    }
}

/// The numbered texts of a .d2i file.
#[derive(Debug, Default)]
pub struct Texts {
    file: Vec<u8>,
    offsets: FxHashMap<i64, i32>,
}

impl Texts {
    /// The file does not say which of the two forms its index has, but only one of them fits.
    pub fn read(file: Vec<u8>) -> Read<Texts> {
        let offsets = Texts::read_index(&file, true).or_else(|_| Texts::read_index(&file, false))?;
        Ok(Texts { file, offsets })
    }

    /// In the later form of the index, a text can have a second offset, to a copy without accents.
    fn read_index(file: &[u8], has_plain_copies: bool) -> Read<FxHashMap<i64, i32>> {
        let start = int(&mut Reader::new(file))?;
        let mut index = sized(&mut at(file, start)?)?;
        let texts = &file[..start as usize];
        let mut offsets = FxHashMap::default();
        while !index.rest().is_empty() {
            let id = int(&mut index)?;
            let has_copy = has_plain_copies && index.bool()?;
            let offset = int(&mut index)?;
            if has_copy {
                let _copy_offset = int(&mut index)?;
            }
            // Reading the text shows whether this form of the index is the right one.
            utf(&mut at(texts, offset)?)?;
            offsets.insert(id.into(), offset);
        }
        Ok(offsets)
    }

    /// The text with that id.
    pub fn get(&self, id: i64) -> Option<String> {
        let offset = *self.offsets.get(&id)?;
        let mut reader = at(&self.file, offset).ok()?;
        string(&mut reader).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One object, at offset 7, of a class whose only field is another object.
    fn chain(object: &str, keys: usize) -> Read<Vec<Json>> {
        let index_at = 7 + object.len() / 2;
        let index: String = (0..keys).map(|key| format!("{key:08x}00000007")).collect();
        let class = "00000001 00000001 000141 0000 00000001 00016e 00000001".replace(' ', "");
        let file = hex::decode(format!("44324f{index_at:08x}{object}{:08x}{index}{class}", keys * 8)).unwrap();
        let mut objects = Vec::new();
        read_objects(&file, |_, object| objects.push(object.clone())).map(|()| objects)
    }

    #[test]
    fn objects_nest_within_bounds() {
        let nested = |depth| "00000001".repeat(depth) + "aaaaaaaa";
        assert_eq!(chain(&nested(2), 1), Ok(vec![serde_json::json!({"n": {"n": null}})]));
        assert_eq!(chain(&nested(40), 1), Err(FileError::Tangled));
        assert_eq!(chain(&nested(20), 9), Err(FileError::Tangled));
        assert_eq!(chain("00000009", 1), Err(FileError::Undefined(9)));
    }
}
