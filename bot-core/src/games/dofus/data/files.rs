//! The client's .d2o object tables and .d2i texts. Nothing is reserved on a count's word: lists grow as they are read.

use bot_packets::Reader;
use rustc_hash::FxHashMap;
use serde_json::Value as Json;

const NULL_CLASS: i32 = 0xAAAA_AAAA_u32 as i32;
const MAX_DEPTH: u8 = 32;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum FileError {
    #[error("it does not start with `D2O`")]
    NotD2o,
    #[error("it is cut short, or an offset in it is wrong")]
    Cut,
    #[error("it uses the type or class {0}, which it does not define")]
    Undefined(i32),
    #[error("its objects overlap, or nest more than {MAX_DEPTH} deep")]
    Tangled,
}

impl From<bot_packets::DecodeFault> for FileError {
    fn from(_: bot_packets::DecodeFault) -> FileError {
        FileError::Cut
    }
}

type Read<T> = Result<T, FileError>;

fn int(reader: &mut Reader) -> Read<i32> {
    Ok(i32::from_be_bytes(reader.array()?))
}

fn utf<'a>(reader: &mut Reader<'a>) -> Read<&'a [u8]> {
    let length = u16::from_be_bytes(reader.array()?);
    Ok(reader.take(length.into())?)
}

fn string(reader: &mut Reader) -> Read<String> {
    Ok(String::from_utf8_lossy(utf(reader)?).into())
}

fn at(file: &[u8], offset: i32) -> Read<Reader<'_>> {
    usize::try_from(offset).ok().and_then(|offset| file.get(offset..)).map(Reader::new).ok_or(FileError::Cut)
}

/// A section that opens with its size in bytes.
fn sized<'a>(reader: &mut Reader<'a>) -> Read<Reader<'a>> {
    let size = usize::try_from(int(reader)?).map_err(|_| FileError::Cut)?;
    Ok(Reader::new(reader.take(size)?))
}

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
            -99 => FieldType::Vector(Box::new(utf(reader).and_then(|_| FieldType::read(reader, depth + 1))?)),
            0.. => FieldType::Object,
            other => return Err(FileError::Undefined(other)),
        })
    }
}

/// The fields of each class that a table describes.
struct Classes(FxHashMap<i32, Vec<(String, FieldType)>>);

impl Classes {
    fn read(reader: &mut Reader) -> Read<Classes> {
        let class = |reader: &mut Reader| {
            let (id, _name, _package) = (int(reader)?, utf(reader)?, utf(reader)?);
            let fields = (0..int(reader)?).map(|_| Ok((string(reader)?, FieldType::read(reader, 0)?)));
            Ok((id, fields.collect::<Read<_>>()?))
        };
        (0..int(reader)?).map(|_| class(reader)).collect::<Read<_>>().map(Classes)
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
            FieldType::Object => match int(reader)? {
                NULL_CLASS => Json::Null,
                class => {
                    let fields = self.0.get(&class).ok_or(FileError::Undefined(class))?.iter();
                    fields.map(|it| Ok((it.0.clone(), self.value(&it.1, reader, depth + 1)?))).collect::<Read<_>>()?
                }
            },
        })
    }
}

/// Hands `each` the key and the fields of every object in a .d2o file.
pub fn read_objects(file: &[u8], mut each: impl FnMut(i64, &Json)) -> Read<()> {
    let mut header = Reader::new(file.strip_prefix(b"D2O").ok_or(FileError::NotD2o)?);
    let mut footer = at(file, int(&mut header)?)?;
    let (mut index, classes) = (sized(&mut footer)?, Classes::read(&mut footer)?);
    let mut unread = file.len();
    while !index.rest().is_empty() {
        let (key, mut reader) = (int(&mut index)?, at(file, int(&mut index)?)?);
        each(key.into(), &classes.value(&FieldType::Object, &mut reader, 0)?);
        unread = unread.checked_sub(reader.position()).ok_or(FileError::Tangled)?;
    }
    Ok(())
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
        let index = |has_plain_copies: bool| {
            let start = int(&mut Reader::new(&file))?;
            let (mut index, mut offsets) = (sized(&mut at(&file, start)?)?, FxHashMap::default());
            while !index.rest().is_empty() {
                let (id, has_copy) = (int(&mut index)?, has_plain_copies && index.bool()?);
                let offset = int(&mut index)?;
                index.take(if has_copy { 4 } else { 0 })?;
                utf(&mut at(&file[..start as usize], offset)?)?;
                offsets.insert(id.into(), offset);
            }
            Ok::<_, FileError>(offsets)
        };
        Ok(Texts { offsets: index(true).or_else(|_| index(false))?, file })
    }

    pub fn get(&self, id: i64) -> Option<String> {
        string(&mut at(&self.file, *self.offsets.get(&id)?).ok()?).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One object, at offset 7, of a class whose only field is another object.
    fn chain(object: &str, keys: usize) -> Read<Vec<Json>> {
        let (index_at, index) = (7 + object.len() / 2, "0000000100000007".repeat(keys));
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
