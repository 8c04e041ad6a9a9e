//! The client's .d2i files of texts.

use bot_packets::Reader;
use rustc_hash::FxHashMap;

use super::files::{Read, at, int, sized, string, utf};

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
