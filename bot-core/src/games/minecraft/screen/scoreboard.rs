//! Objectives and their scores, and the sidebar that the game draws from them.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::teams::Teams;
use super::{LONGEST_TEXT, MAX_ENTRIES, board_text, optional_text, short_text};
use crate::games::minecraft::Common;
use crate::games::minecraft::packets::screen::{NumberFormat, ObjectiveChanged, ObjectiveShown, ScoreChanged};
use crate::screen::{ScoreLine, Scoreboard};
use crate::text::strip_codes;

/// Servers send only those that they show, and there are 19 places for that.
const MAX_OBJECTIVES: usize = 256;
const SHOWN_LINES: usize = 15;

// An objective's `action`.
const CREATE: i64 = 0;
const REMOVE: i64 = 1;

// Places in which an objective can be shown. Each colour of team has a sidebar that replaces the common one.
const SIDEBAR: i64 = 1;
const FIRST_TEAM_SIDEBAR: i64 = 3;
const LAST_TEAM_SIDEBAR: i64 = 18;

// The `kind` of a number format.
const BLANK: i64 = 0;
const FIXED: i64 = 2;

/// How a score is written.
enum Format {
    Number,
    Text(Box<str>),
}

impl Format {
    fn read(format: NumberFormat, common: &Common) -> Option<Format> {
        Some(match format.kind()? {
            BLANK => Format::Text("".into()),
            FIXED => Format::Text(short_text(format.content(), common)),
            _ => Format::Number,
        })
    }
}

struct Score {
    value: i64,
    display_name: Option<Box<str>>,
    /// It replaces the objective's.
    format: Option<Format>,
}

#[derive(Default)]
struct Objective {
    title: Box<str>,
    format: Option<Format>,
    /// By the name of their holder.
    scores: BTreeMap<Box<str>, Score>,
}

#[derive(Default)]
pub(super) struct Scores {
    objectives: BTreeMap<Box<str>, Objective>,
    /// The name of the objective in each place.
    shown: BTreeMap<i64, Box<str>>,
}

impl Scores {
    pub fn define(&mut self, packet: ObjectiveChanged, common: &Common) {
        let name = packet.name();
        if packet.action() == REMOVE {
            self.objectives.remove(name);
            self.shown.retain(|_, shown| **shown != *name);
        } else if packet.action() == CREATE && name.len() <= LONGEST_TEXT && self.objectives.len() < MAX_OBJECTIVES {
            self.objectives.entry(name.into()).or_default();
        }
        if let Some(objective) = self.objectives.get_mut(name) {
            objective.title = board_text(packet.title(), common);
            objective.format = Format::read(packet.format(), common);
        }
    }

    pub fn show(&mut self, packet: ObjectiveShown) {
        if self.objectives.contains_key(packet.name()) && (SIDEBAR..=LAST_TEAM_SIDEBAR).contains(&packet.slot()) {
            self.shown.insert(packet.slot(), packet.name().into());
        } else {
            self.shown.remove(&packet.slot());
        }
    }

    pub fn set(&mut self, packet: ScoreChanged, common: &Common) {
        let holder = packet.holder();
        let Some(value) = packet.value() else { return self.reset(holder, packet.objective()) };
        let count: usize = self.objectives.values().map(|objective| objective.scores.len()).sum();
        let Some(objective) = self.objectives.get_mut(packet.objective()) else { return };
        if holder.len() <= LONGEST_TEXT && (count < MAX_ENTRIES || objective.scores.contains_key(holder)) {
            let display_name = optional_text(packet.display_name(), common);
            let format = Format::read(packet.format(), common);
            objective.scores.insert(holder.into(), Score { value, display_name, format });
        }
    }

    /// An empty name stands for every objective.
    pub fn reset(&mut self, holder: &str, objective: &str) {
        for (name, known) in &mut self.objectives {
            if objective.is_empty() || **name == *objective {
                known.scores.remove(holder);
            }
        }
    }

    /// As the player of that name sees it.
    pub fn sidebar(&self, teams: &Teams, player: &str) -> Option<Scoreboard> {
        let for_team = teams.color_of(player).and_then(|color| self.shown.get(&(FIRST_TEAM_SIDEBAR + color)));
        let objective = self.objectives.get(for_team.or(self.shown.get(&SIDEBAR))?)?;
        let mut scores: Vec<_> = objective.scores.iter().filter(|(holder, _)| !holder.starts_with('#')).collect();
        scores.sort_by_cached_key(|(holder, score)| (Reverse(score.value), holder.to_lowercase()));
        let lines = scores.into_iter().take(SHOWN_LINES).map(|(holder, score)| ScoreLine {
            text: teams.decorate(holder, score.display_name.as_ref().unwrap_or(holder)),
            score: score.value,
            score_text: match score.format.as_ref().or(objective.format.as_ref()) {
                Some(Format::Text(text)) => text.to_string(),
                Some(Format::Number) | None => score.value.to_string(),
            },
        });
        Some(Scoreboard { title: strip_codes(&objective.title), lines: lines.collect() })
    }
}
