//! Names and texts, from the `data` folder of the user's game client.

pub mod files;

use std::path::Path;

use rustc_hash::FxHashMap;
use serde_json::Value as Json;

use self::files::Texts;
use crate::SetupError;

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
}

impl Named {
    pub const ALL: [Named; 7] =
        [Named::Item, Named::Monster, Named::Npc, Named::Area, Named::Question, Named::Reply, Named::Notice];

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
    Table { file: "Items.d2o", named: Named::Item, text_field: "nameId" },
    Table { file: "Monsters.d2o", named: Named::Monster, text_field: "nameId" },
    Table { file: "Npcs.d2o", named: Named::Npc, text_field: "nameId" },
    Table { file: "SubAreas.d2o", named: Named::Area, text_field: "nameId" },
    Table { file: "NpcMessages.d2o", named: Named::Question, text_field: "messageId" },
    Table { file: "InfoMessages.d2o", named: Named::Notice, text_field: "textId" },
];

pub(super) fn notice_key(kind: i64, id: i64) -> i64 {
    kind * 10_000 + id
}

/// Empty if the user has given no folder.
#[derive(Debug, Default)]
pub(super) struct Data {
    texts: Texts,
    text_ids: FxHashMap<(Named, i64), i64>,
}

fn read<T>(path: &Path, parse: impl FnOnce(Vec<u8>) -> Result<T, files::FileError>) -> Result<T, SetupError> {
    let action = format!("cannot read {} (`data` names the client's folder of that name)", path.display());
    let file = std::fs::read(path).map_err(SetupError::io(action))?;
    parse(file).map_err(|error| SetupError::Setting(format!("{} is damaged: {error}", path.display())))
}

impl Data {
    pub fn read(folder: &Path, language: &str) -> Result<Data, SetupError> {
        let texts = read(&folder.join("i18n").join(format!("i18n_{language}.d2i")), Texts::read)?;
        let mut data = Data { texts, text_ids: FxHashMap::default() };
        for table in &TABLES {
            let path = folder.join("common").join(table.file);
            read(&path, |file| files::read_objects(&file, |key, object| data.note(table, key, object)))?;
        }
        Ok(data)
    }

    fn note(&mut self, table: &Table, mut key: i64, object: &Json) {
        if table.named == Named::Notice
            && let (Some(kind), Some(id)) = (object["typeId"].as_i64(), object["messageId"].as_i64())
        {
            key = notice_key(kind, id);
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
        self.texts.get(*self.text_ids.get(&(named, id))?)
    }

    /// Such as `item 468` if it is not known.
    pub fn name(&self, named: Named, id: i64) -> String {
        self.known(named, id).unwrap_or_else(|| format!("{} {id}", named.word()))
    }
}
