//! The client's .d2p archives.

use bot_packets::Reader;

use super::files::{FileError, Read, at, int, string};

/// Six numbers at the end of the file say where its parts are.
const FOOTER: usize = 24;

/// The files in one .d2p archive.
#[derive(Debug)]
pub struct Archive<'a> {
    /// Each one's name and contents.
    pub entries: Vec<(String, &'a [u8])>,
    /// The name of the next archive, which lies beside this one.
    pub link: Option<String>,
}

impl<'a> Archive<'a> {
    /// Reads the index, and leaves the entries as they are.
    pub fn read(file: &'a [u8]) -> Read<Archive<'a>> {
        if !file.starts_with(&[2, 1]) {
            return Err(FileError::NotArchive);
        }
        let mut footer = Reader::new(file.last_chunk::<FOOTER>().ok_or(FileError::Cut)?);
        let contents = at(file, int(&mut footer)?)?.rest();
        let _contents_size = int(&mut footer)?;

        let mut index = at(file, int(&mut footer)?)?;
        let mut entries = Vec::new();
        // Entries that overlap could make a small file take any time to read.
        let mut unclaimed = file.len();
        for _ in 0..int(&mut footer)? {
            let name = string(&mut index)?;
            let mut entry = at(contents, int(&mut index)?)?;
            let size = usize::try_from(int(&mut index)?).map_err(|_| FileError::Cut)?;
            entries.push((name, entry.take(size)?));
            unclaimed = unclaimed.checked_sub(size).ok_or(FileError::Tangled)?;
        }

        let mut properties = at(file, int(&mut footer)?)?;
        let mut link = None;
        for _ in 0..int(&mut footer)? {
            let key = string(&mut properties)?;
            let value = string(&mut properties)?;
            if key == "link" {
                link = Some(value);
            }
        }
        Ok(Archive { entries, link })
    }
}
