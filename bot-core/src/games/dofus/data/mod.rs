//! Names, texts and tables, from the `data` folder of the user's game client.

mod archive;
pub mod files;
mod map_file;
mod objects;
mod spells;
mod texts;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use self::files::{FileError, Objects, Texts};
pub(super) use self::spells::SpellLevel;
use crate::kit::background::Background;
use crate::kit::files::read_at_most;
use crate::{Failure, Link, Outcome, SetupError};

/// No file of a client comes near this.
const MAX_FILE_SIZE: u64 = 512 << 20;

/// Things that packets know only by number.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Named {
    Item,
    Monster,
    Npc,
    Area,
    Question,
    Reply,
    /// By [`notice_key`].
    Notice,
    Spell,
    /// A kind of interactive element.
    Element,
    /// Any text, by the id that a table gives.
    Text,
}

impl Named {
    pub const ALL: [Named; 10] = [
        Named::Item,
        Named::Monster,
        Named::Npc,
        Named::Area,
        Named::Question,
        Named::Reply,
        Named::Notice,
        Named::Spell,
        Named::Element,
        Named::Text,
    ];

    /// The word that scripts use, which also stands in for a name that is not known.
    pub fn word(self) -> &'static str {
        match self {
            Named::Item => "item",
            Named::Monster => "monster",
            Named::Npc => "npc",
            Named::Area => "area",
            Named::Question => "question",
            Named::Reply => "reply",
            Named::Notice => "notice",
            Named::Spell => "spell",
            Named::Element => "element",
            Named::Text => "text",
        }
    }
}

/// One of the client's .d2o files.
struct Table {
    file: &'static str,
    named: Named,
    /// The field of its objects that holds the id of their text.
    text_field: &'static str,
}

const TABLES: [Table; 6] = [
    Table { file: "Items", named: Named::Item, text_field: "nameId" },
    Table { file: "Monsters", named: Named::Monster, text_field: "nameId" },
    Table { file: "Npcs", named: Named::Npc, text_field: "nameId" },
    Table { file: "SubAreas", named: Named::Area, text_field: "nameId" },
    Table { file: "NpcMessages", named: Named::Question, text_field: "messageId" },
    Table { file: "InfoMessages", named: Named::Notice, text_field: "textId" },
];

/// A folder that lacks these still gives the other names.
const OPTIONAL_TABLES: [Table; 2] = [
    Table { file: "Spells", named: Named::Spell, text_field: "nameId" },
    Table { file: "Interactives", named: Named::Element, text_field: "nameId" },
];

pub(super) fn notice_key(kind: i64, id: i64) -> i64 {
    kind * 10_000 + id
}

/// A table that a script has asked for, or why it cannot be read. It is empty while the file is being read.
pub(super) type OpenedTable = Arc<OnceLock<Result<Objects, String>>>;

/// Empty if the user has given no folder.
#[derive(Debug, Default)]
pub(super) struct Data {
    texts: Texts,
    text_ids: FxHashMap<(Named, i64), i64>,
    spells: FxHashMap<(i64, i64), SpellLevel>,
    /// By the kind of item.
    weapons: FxHashMap<i64, SpellLevel>,
    /// By skill.
    gathered_items: FxHashMap<i64, i64>,
    folder: Option<PathBuf>,
    /// The tables that scripts have asked for, by name.
    opened: Mutex<FxHashMap<String, OpenedTable>>,
}

pub(super) fn read_file(path: &Path) -> Result<Vec<u8>, SetupError> {
    read_at_most(path, MAX_FILE_SIZE).map_err(SetupError::io(format!("cannot read {}", path.display())))
}

pub(super) fn damaged(path: &Path, error: &FileError) -> SetupError {
    SetupError::Setting(format!("{} is damaged: {error}", path.display()))
}

fn read<T>(path: &Path, parse: impl FnOnce(Vec<u8>) -> Result<T, FileError>) -> Result<T, SetupError> {
    if !path.exists() {
        let advice = "`data` names the client's folder of that name";
        return Err(SetupError::Setting(format!("cannot read {}: it is not there ({advice})", path.display())));
    }
    parse(read_file(path)?).map_err(|error| damaged(path, &error))
}

fn table_path(folder: &Path, table: &str) -> PathBuf {
    folder.join("common").join(format!("{table}.d2o"))
}

/// Goes through a table that not every client has.
pub(super) fn each_row(folder: &Path, table: &str, each: impl FnMut(i64, &Json)) -> Result<(), SetupError> {
    let path = table_path(folder, table);
    if path.exists() { read(&path, |file| files::read_objects(&file, each)) } else { Ok(()) }
}

/// Later clients keep ids as floating-point numbers.
pub(super) fn whole(value: &Json) -> Option<i64> {
    value.as_f64().map(|number| number as i64)
}

impl Data {
    pub fn read(folder: &Path, language: &str) -> Result<Data, SetupError> {
        let texts = read(&folder.join("i18n").join(format!("i18n_{language}.d2i")), Texts::read)?;
        let mut data = Data { texts, folder: Some(folder.into()), ..Data::default() };
        for table in &TABLES {
            let path = table_path(folder, table.file);
            read(&path, |file| files::read_objects(&file, |key, object| data.note(table, key, object)))?;
        }
        for table in &OPTIONAL_TABLES {
            each_row(folder, table.file, |key, object| data.note(table, key, object))?;
        }
        each_row(folder, "Skills", |skill, row| {
            if let Some(item) = whole(&row["gatheredRessourceItem"]).filter(|&item| item > 0) {
                data.gathered_items.insert(skill, item);
            }
        })?;
        data.spells = spells::read(folder)?;
        Ok(data)
    }

    pub fn spell(&self, id: i64, level: i64) -> Option<&SpellLevel> {
        self.spells.get(&(id, level))
    }

    /// The kind of item that a skill harvests.
    pub fn gathered_item(&self, skill: i64) -> Option<i64> {
        self.gathered_items.get(&skill).copied()
    }

    pub fn has_folder(&self) -> bool {
        self.folder.is_some()
    }

    pub fn weapon(&self, item: i64) -> Option<&SpellLevel> {
        self.weapons.get(&item)
    }

    /// Any table of the client. The first bot to ask for it has it read for all, on another thread.
    pub fn table(&self, name: &str, link: &Link) -> Outcome<OpenedTable> {
        let Some(folder) = &self.folder else {
            return Err(Failure::script("the client's tables need --game data=FOLDER"));
        };
        if !name.chars().all(|letter| letter.is_ascii_alphanumeric()) {
            return Err(Failure::script(format!("`{name}` is not the name of a table, such as `Items`")));
        }
        let mut opened = self.opened.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(table) = opened.get(name) {
            return Ok(table.clone());
        }
        let table = opened.entry(name.into()).or_default().clone();
        let shared = table.clone();
        let path = table_path(folder, name);
        Background::start(link, move || {
            shared.get_or_init(|| read(&path, Objects::read).map_err(|error| error.to_string()));
        });
        Ok(table)
    }

    fn note(&mut self, table: &Table, mut key: i64, object: &Json) {
        if table.named == Named::Notice
            && let (Some(kind), Some(id)) = (object["typeId"].as_i64(), object["messageId"].as_i64())
        {
            key = notice_key(kind, id);
        }
        if table.named == Named::Item && object["apCost"].is_number() {
            self.weapons.insert(key, SpellLevel::of(object));
        }
        if let Some(text) = object[table.text_field].as_i64() {
            self.text_ids.insert((table.named, key), text);
        }
        // Replies have no table of their own. Each NPC lists its own, as pairs of a reply's id and its text's.
        for pair in object["dialogReplies"].as_array().into_iter().flatten() {
            if let (Some(reply), Some(text)) = (pair[0].as_i64(), pair[1].as_i64()) {
                self.text_ids.insert((Named::Reply, reply), text);
            }
        }
    }

    pub fn known(&self, named: Named, id: i64) -> Option<String> {
        self.texts.get(if named == Named::Text { id } else { *self.text_ids.get(&(named, id))? })
    }

    /// Such as `item 468` if it is not known.
    pub fn name(&self, named: Named, id: i64) -> String {
        self.known(named, id).unwrap_or_else(|| format!("{} {id}", named.word()))
    }
}
