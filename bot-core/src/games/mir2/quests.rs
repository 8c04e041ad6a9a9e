//! The server's quests, and how far the character is with each.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use rustc_hash::{FxHashMap, FxHashSet};

use super::dialogue::without_colours;
use super::packets::{QuestChanged, QuestInfo, QuestsFinished};
use super::vitals::Character;

// These are kept for the whole connection, so there is a limit to each.
const MAX_QUESTS: usize = 4096;
const MAX_LINES: usize = 16;
const LONGEST_LINE: usize = 256;
/// The `QuestState` of one that is finished or abandoned.
const REMOVED: i64 = 2;

/// How far the character is with a quest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum QuestState {
    /// The character can accept it.
    Available,
    /// Its tasks are not done yet.
    Taken,
    /// Its tasks are done, and it can be handed in.
    Ready,
    /// It has been handed in, and cannot be taken again.
    Finished,
}

/// A quest that the character can accept, has taken or has finished.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
pub struct Quest {
    /// The server's number for it.
    pub id: i64,
    /// Plain text.
    pub name: String,
    /// How far the character is with it.
    pub state: QuestState,
    /// What is to be done. Once it is taken, these lines tell the progress.
    pub tasks: Vec<String>,
    /// The entity id of the NPC that gives it.
    pub giver: i64,
    /// The entity id of the NPC that takes it back.
    pub taker: i64,
    /// The names of the items of which one can be chosen as a reward.
    pub choices: Vec<String>,
}

struct Definition {
    /// As it is before it is taken.
    quest: Quest,
    levels: RangeInclusive<i64>,
    classes: i64,
    /// The quest that must be finished first, or 0.
    follows: i64,
}

struct Progress {
    tasks: Vec<String>,
    is_ready: bool,
}

#[derive(Default)]
pub(super) struct Quests {
    /// Sent once a connection, so they outlive a log-out.
    definitions: BTreeMap<i64, Definition>,
    taken: FxHashMap<i64, Progress>,
    finished: FxHashSet<i64>,
}

fn line(text: &str) -> String {
    without_colours(&text[..text.floor_char_boundary(LONGEST_LINE)])
}

fn lines<'a>(texts: impl Iterator<Item = &'a str>) -> Vec<String> {
    texts.take(MAX_LINES).map(line).collect()
}

impl Quests {
    pub fn define(&mut self, info: QuestInfo) {
        if self.definitions.len() >= MAX_QUESTS {
            return;
        }
        let quest = Quest {
            id: info.index(),
            name: line(info.name()),
            state: QuestState::Available,
            tasks: lines(info.tasks()),
            giver: info.giver(),
            taker: info.taker(),
            choices: lines(info.choices().map(|reward| reward.item().name())),
        };
        let levels = info.least_level()..=info.greatest_level();
        self.definitions
            .insert(quest.id, Definition { quest, levels, classes: info.classes(), follows: info.follows() });
    }

    /// Another character may have entered.
    pub fn forget_progress(&mut self) {
        self.taken.clear();
        self.finished.clear();
    }

    pub fn changed(&mut self, packet: QuestChanged) {
        let quest = packet.quest();
        if packet.change() == REMOVED {
            self.taken.remove(&quest.id());
        } else if self.definitions.contains_key(&quest.id()) {
            self.taken.insert(quest.id(), Progress { tasks: lines(quest.tasks()), is_ready: quest.is_ready() });
        }
    }

    pub fn list_finished(&mut self, packet: QuestsFinished) {
        self.finished = packet.ids().collect();
    }

    pub fn is_taken(&self, id: i64) -> bool {
        self.taken.contains_key(&id)
    }

    fn shown_as(&self, definition: &Definition, character: Character) -> Option<Quest> {
        let quest = &definition.quest;
        if let Some(progress) = self.taken.get(&quest.id) {
            let state = if progress.is_ready { QuestState::Ready } else { QuestState::Taken };
            return Some(Quest { state, tasks: progress.tasks.clone(), ..quest.clone() });
        }
        if self.finished.contains(&quest.id) {
            return Some(Quest { state: QuestState::Finished, ..quest.clone() });
        }
        // A database may hold quests that no NPC gives.
        let is_open = quest.giver != 0
            && definition.levels.contains(&character.level)
            && character.is_of(definition.classes)
            && (definition.follows <= 0 || self.finished.contains(&definition.follows));
        is_open.then(|| quest.clone())
    }

    pub fn shown(&self, character: Character) -> Vec<Quest> {
        self.definitions.values().filter_map(|definition| self.shown_as(definition, character)).collect()
    }
}
