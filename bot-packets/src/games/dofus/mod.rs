//! Turns the decompiled classes of a Dofus 2 client into an overlay on a built-in version.

mod class;
mod overlay;
mod statements;

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

pub use self::class::Unreadable;
use self::class::{Class, Source};
use crate::{Protocol, SchemaError, text_file};

const BASES: [&str; 2] = ["dofus@2.10", "dofus@2.68"];
/// The class that lists the messages which the client can receive.
const RECEIVER: &str = "class MessageReceiver";
/// It is written by hand, so its layout is the built-in one.
const CONTAINER: &str = "NetworkDataContainerMessage";
/// A class of the protocol has some kilobytes. Larger files are other parts of the client.
const MAX_FILE_SIZE: u64 = 4 << 20;

/// The `.as` files under a folder, in the order of their paths. Links to folders are not followed.
pub fn class_files(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    let mut folders = vec![folder.to_owned()];
    while let Some(folder) = folders.pop() {
        for entry in std::fs::read_dir(folder)? {
            let entry = entry?;
            let path = entry.path();
            if entry.file_type()?.is_dir() {
                folders.push(path);
            } else if path.extension().is_some_and(|it| it == "as") && path.metadata()?.len() <= MAX_FILE_SIZE {
                files.push(path);
            }
        }
    }
    files.sort();
    Ok(files)
}

/// Messages and types are named apart.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    is_message: bool,
    name: String,
}

/// What has been read of a client so far.
#[derive(Debug, Default)]
pub struct Client {
    classes: BTreeMap<Key, Class>,
    unreadable: BTreeMap<Key, Unreadable>,
    /// The words of its `MessageReceiver`. Only a whole client has one.
    received: Option<BTreeSet<String>>,
    container_id: Option<u16>,
}

/// What a [`Client`] gives.
#[derive(Debug)]
pub struct Overlay {
    /// The built-in version that it extends.
    pub base: &'static str,
    /// The names and texts of its files.
    pub files: [(&'static str, String); 2],
    /// How many classes it defines.
    pub classes: usize,
    /// The names of the classes that it leaves out, and why.
    pub unreadable: Vec<(String, Unreadable)>,
}

impl Client {
    /// Takes one `.as` file. One that is neither a message nor a type is passed over.
    pub fn add(&mut self, file: &[u8]) {
        let text = text_file::decode_lossy(file);
        if text.contains(RECEIVER) {
            self.received = Some(text.split(|letter: char| !letter.is_alphanumeric()).map(String::from).collect());
            return;
        }
        let Some(source) = Source::of(&text) else { return };
        if source.name == CONTAINER {
            self.container_id = source.id();
            return;
        }
        let key = Key { is_message: source.is_message, name: source.name.into() };
        match source.read() {
            Ok(class) => {
                self.classes.insert(key, class);
            }
            Err(why) => {
                self.unreadable.insert(key, why);
            }
        }
    }

    /// An overlay on whichever built-in version is the more like this client.
    pub fn overlay(mut self) -> Result<Overlay, SchemaError> {
        let [early, late] = BASES.map(|name| Protocol::load(name).map(|protocol| (name, protocol)));
        let (early, late) = (early?, late?);
        let is_late = self.distance(&overlay::keys(&late.1.schema)) < self.distance(&overlay::keys(&early.1.schema));
        let (base, protocol) = if is_late { late } else { early };
        let inherited = if self.received.is_some() { BTreeSet::new() } else { overlay::keys(&protocol.schema) };
        self.leave_out_incomplete(&inherited);
        Ok(Overlay {
            base,
            files: [
                ("protocol.toml", overlay::manifest(&self, base)),
                ("client.wire", overlay::definitions(&self, &protocol.schema)),
            ],
            classes: self.classes.len(),
            unreadable: self.unreadable.into_iter().map(|(key, why)| (key.name, why)).collect(),
        })
    }

    /// How many classes only one of the two has. A few classes out of a client say nothing by those that they lack.
    fn distance(&self, version: &BTreeSet<Key>) -> usize {
        let added = self.classes.keys().filter(|key| !version.contains(key)).count();
        let lacking = version.iter().filter(|key| !self.classes.contains_key(key)).count();
        if self.received.is_some() { added + lacking } else { added }
    }

    /// Drops each class that needs one which is neither here nor `inherited`.
    fn leave_out_incomplete(&mut self, inherited: &BTreeSet<Key>) {
        loop {
            let missing = |(key, class): (&Key, &Class)| {
                let parent = class.parent.iter().map(|name| Key { is_message: key.is_message, name: name.clone() });
                let types = class.uses.iter().map(|name| Key { is_message: false, name: name.clone() });
                let needed =
                    parent.chain(types).find(|it| !self.classes.contains_key(it) && !inherited.contains(it))?;
                Some((key.clone(), Unreadable::Needs(needed.name)))
            };
            let incomplete: Vec<_> = self.classes.iter().filter_map(missing).collect();
            if incomplete.is_empty() {
                return;
            }
            for (key, why) in incomplete {
                self.classes.remove(&key);
                self.unreadable.insert(key, why);
            }
        }
    }
}
