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
    /// With the word that scripts use, which also stands in for a name that is not known.
    pub const ALL: [(&'static str, Named); 7] = [
        ("item", Named::Item),
        ("monster", Named::Monster),
        ("npc", Named::Npc),
        ("area", Named::Area),
        ("question", Named::Question),
        ("reply", Named::Reply),
        ("notice", Named::Notice),
    ];
}

/// Each table, and the field of its objects that holds the id of their text.
const TABLES: [(&str, Named, &str); 6] = [
    ("Items", Named::Item, "nameId"),
    ("Monsters", Named::Monster, "nameId"),
    ("Npcs", Named::Npc, "nameId"),
    ("SubAreas", Named::Area, "nameId"),
    ("NpcMessages", Named::Question, "messageId"),
    ("InfoMessages", Named::Notice, "textId"),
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
    parse(std::fs::read(path).map_err(SetupError::io(action))?)
        .map_err(|error| SetupError::Setting(format!("{} is damaged: {error}", path.display())))
}

impl Data {
    pub fn read(folder: &Path, language: &str) -> Result<Data, SetupError> {
        let texts = read(&folder.join("i18n").join(format!("i18n_{language}.d2i")), Texts::read)?;
        let mut text_ids = FxHashMap::default();
        for (table, named, field) in TABLES {
            let note = |key, object: &Json| {
                let notice = object["typeId"].as_i64().zip(object["messageId"].as_i64());
                let key = notice.filter(|_| named == Named::Notice).map_or(key, |(kind, id)| notice_key(kind, id));
                text_ids.extend(object[field].as_i64().map(|text| ((named, key), text)));
                let replies = object["dialogReplies"].as_array().into_iter().flatten();
                text_ids.extend(replies.filter_map(|it| Some(((Named::Reply, it[0].as_i64()?), it[1].as_i64()?))));
            };
            read(&folder.join("common").join(format!("{table}.d2o")), |file| files::read_objects(&file, note))?;
        }
        Ok(Data { texts, text_ids })
    }

    pub fn known(&self, named: Named, id: i64) -> Option<String> {
        self.texts.get(*self.text_ids.get(&(named, id))?)
    }

    /// Such as `item 468` if it is not known.
    pub fn name(&self, named: Named, id: i64) -> String {
        self.known(named, id).unwrap_or_else(|| format!("{} {id}", Named::ALL[named as usize].0))
    }
}
