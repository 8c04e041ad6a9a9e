//! The two runs, and whether they can be compared at all.

use std::collections::{BTreeMap, BTreeSet};

use super::history::History;
use super::{Note, Settings};
use crate::results::Summary;
use crate::results::text::count_of;

pub struct Runs<'a> {
    /// The base run, and the new one. Every pair in this folder is in that order.
    pub both: [&'a Summary; 2],
    pub histories: [History<'a>; 2],
    pub settings: Settings,
    /// How their loads differ.
    pub differences: Vec<Note>,
}

impl<'a> Runs<'a> {
    pub fn new(both: [&'a Summary; 2], settings: Settings) -> Runs<'a> {
        Runs { both, histories: both.map(History::of), settings, differences: differences(both) }
    }

    /// The keys that either run has in that map, in order.
    pub fn names<T: 'a>(&self, map: fn(&'a Summary) -> &'a BTreeMap<String, T>) -> impl Iterator<Item = &'a str> {
        self.both.into_iter().flat_map(map).map(|(name, _)| name.as_str()).collect::<BTreeSet<_>>().into_iter()
    }

    /// Whether a search for the knee overloaded the server, as it is meant to.
    pub fn has_broken_level(&self) -> bool {
        self.both.iter().any(|summary| summary.knee.as_ref().is_some_and(|knee| knee.broke_at.is_some()))
    }

    /// Whether both searched for the knee, and one went on to more bots than the other.
    pub fn ended_at_other_levels(&self) -> bool {
        matches!(self.both.map(|it| it.knee.as_ref()), [Some(base), Some(new)] if base.held != new.held)
    }
}

fn differences(both: [&Summary; 2]) -> Vec<Note> {
    let [base, new] = both.map(|summary| &summary.run);
    if !new.has_started() {
        return Vec::new();
    }
    let mut found = Vec::new();
    let mut contrast = |describe: fn(&Summary) -> String| {
        let [before, now] = both.map(describe);
        found.extend((before != now).then(|| Note::plain(format!("the loads differ: {before}, and then {now}"))));
    };
    contrast(|it| if it.knee.is_some() { "a search for the knee" } else { "a set load" }.into());
    contrast(|it| count_of(it.run.planned_bots, "bot"));
    contrast(|it| it.run.planned_duration_s.map_or("no set duration".into(), |seconds| format!("{seconds} s")));
    contrast(|it| format!("a warm-up of {} s", it.run.warm_up_s));
    contrast(|it| match it.run.shard.of {
        1 => "a whole run".into(),
        shards => format!("one of {shards} shards"),
    });
    // A part that only one of them knows of is from a later version.
    let differs_in = |part: &str| base.plan.get(part).zip(new.plan.get(part)).is_some_and(|(one, other)| one != other);
    let has_other_stages =
        base.load.as_ref().zip(new.load.as_ref()).is_some_and(|(one, other)| one.stages != other.stages);
    if found.is_empty() && (differs_in("load") || has_other_stages) {
        found.push(Note::plain("the loads differ in their ramp, rate or stages"));
    }
    if differs_in("scripts") {
        found.push(Note::plain("the loads differ in their scripts, weights or vars"));
    }
    if differs_in("think") {
        found.push(Note::plain("the loads differ in their think time"));
    }
    if base.protocol != new.protocol {
        found.push(Note::quoting("the loads differ in their protocol", [&base.protocol, &new.protocol]));
    }
    found
}
