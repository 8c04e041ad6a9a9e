//! The client's .d2o tables. Nothing is reserved on a count's word: lists grow as they are read.

use std::collections::BTreeMap;

use bot_packets::Reader;
use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use super::files::{FileError, Read, at, int, sized, string, utf};

const NULL_CLASS: i32 = 0xAAAA_AAAA_u32 as i32;
pub(super) const MAX_DEPTH: u8 = 32;
/// Each object gets a copy of its fields' names, so long ones could make a small file fill the memory.
pub(super) const MAX_NAME: usize = 128;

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
                if name.len() > MAX_NAME {
                    return Err(FileError::LongName);
                }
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
