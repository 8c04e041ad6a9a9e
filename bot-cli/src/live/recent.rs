//! The last seconds of the timings that matter most, for the live views. Figures since the start would hide a server
//! that has only now become slow.

use std::collections::{BTreeMap, VecDeque};

use bot_core::Sample;
use bot_core::metrics::Timing;
use bot_core::verdict::Criteria;

use crate::results::TimingKind;
use crate::results::statistic::{name_of, time_of};
use crate::results::text::{figure, shortened};

/// How many seconds the figures are of. The progress lines come as often, so they miss none.
pub const WINDOW: usize = super::PROGRESS_EVERY as usize;
/// How many timings are followed.
const MAX_TIMINGS: usize = 4;
/// What is shown of a timing on whose time there is no threshold.
const USUAL_PERCENTILE: f64 = 95.0;
const LONGEST_NAME: usize = 32;

/// One timing, by the percentile that its threshold names.
pub struct Followed {
    pub name: String,
    /// `None` is the mean.
    percentile: Option<f64>,
    /// Its threshold's, in milliseconds.
    pub limit: Option<f64>,
}

/// A timing's figures over the window.
pub struct Reading<'a> {
    pub followed: &'a Followed,
    /// With the attempts that are open now.
    timing: Timing,
    seconds: usize,
}

impl Followed {
    /// As in `buy p99`, fit for a terminal.
    pub fn title(&self) -> String {
        format!("{} {}", shortened(&self.name, LONGEST_NAME), name_of(self.percentile))
    }
}

impl Reading<'_> {
    /// In milliseconds. `None` if no time is known.
    pub fn value(&self) -> Option<f64> {
        time_of(&self.timing, self.followed.percentile)
    }

    pub fn is_over_limit(&self) -> bool {
        self.value().zip(self.followed.limit).is_some_and(|(value, limit)| value > limit)
    }

    /// As in `buy p99 12.0 ms, 40.0/s, 2 failed`. `None` if nothing was attempted.
    pub fn words(&self) -> Option<String> {
        let time = self.value().map_or("-".into(), |time| figure(time, "ms"));
        let rate = self.timing.count() as f64 / self.seconds.max(1) as f64;
        let mut words = format!("{} {time}, {}", self.followed.title(), figure(rate, "/s"));
        if self.timing.failed > 0 {
            words += &format!(", {} failed", self.timing.failed);
        }
        (self.timing.attempts() > 0).then_some(words)
    }
}

pub struct Recent {
    followed: Vec<Followed>,
    /// Without a threshold on any timing, the ones that turn up are followed.
    is_choosing: bool,
    /// Each second's attempts of the followed timings.
    window: VecDeque<BTreeMap<String, Timing>>,
}

impl Recent {
    pub fn new(criteria: &Criteria) -> Recent {
        let mut rules: Vec<_> = criteria.thresholds.iter().filter_map(|it| Some((it.timing()?, it))).collect();
        rules.sort_by_key(|(name, rule)| (TimingKind::of(name), rule.unit() != "ms"));
        let mut followed = Vec::<Followed>::new();
        for (name, rule) in rules {
            if followed.len() < MAX_TIMINGS && followed.iter().all(|it| it.name != name) {
                let is_time = rule.unit() == "ms";
                let is_on_all = rule.part().is_whole() && rule.is_upper_limit();
                followed.push(Followed {
                    name: name.into(),
                    percentile: if is_time { rule.percentile() } else { Some(USUAL_PERCENTILE) },
                    limit: (is_time && is_on_all).then(|| rule.limit()),
                });
            }
        }
        Recent { is_choosing: followed.is_empty(), followed, window: VecDeque::new() }
    }

    pub fn add(&mut self, sample: &Sample) {
        let timings = &sample.metrics.timings;
        if self.is_choosing {
            self.choose(timings.keys().chain(sample.open.keys()));
        }
        let own =
            self.followed.iter().filter_map(|it| Some((it.name.clone(), timings.get(&it.name)?.whole().into_owned())));
        self.window.push_back(own.collect());
        if self.window.len() > WINDOW {
            self.window.pop_front();
        }
    }

    /// The script's own timings come first, then the game's, and of logging in only the whole.
    fn choose<'a>(&mut self, names: impl Iterator<Item = &'a String>) {
        for name in names.filter(|name| *name == "join" || TimingKind::of(name) != TimingKind::Login) {
            if self.followed.iter().all(|it| it.name != *name) {
                self.followed.push(Followed { name: name.clone(), percentile: Some(USUAL_PERCENTILE), limit: None });
                self.followed.sort_by_key(|it| TimingKind::of(&it.name));
                self.followed.truncate(MAX_TIMINGS);
            }
        }
    }

    /// `sample` is the one that was added last. Its open attempts count, so a server that hangs does not look fast.
    pub fn readings<'a>(&'a self, sample: &'a Sample) -> impl Iterator<Item = Reading<'a>> {
        self.followed.iter().map(|followed| {
            let mut timing = Timing::default();
            for part in self.window.iter().chain([&sample.open]).filter_map(|second| second.get(&followed.name)) {
                timing.add(part);
            }
            Reading { followed, timing, seconds: self.window.len() }
        })
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    /// Ten attempts of each name.
    fn second(names: &[&str], milliseconds: u64) -> Sample {
        let mut sample = Sample::default();
        for &name in names {
            sample.metrics.timings.entry(name.into()).or_default().record_micros(milliseconds * 1000, 10);
        }
        sample
    }

    fn after(recent: &mut Recent, sample: &Sample) -> Vec<String> {
        recent.add(sample);
        recent.readings(sample).filter_map(|it| it.words()).collect()
    }

    #[test]
    fn a_timing_under_threshold_is_shown_as_it_was_in_the_last_seconds() {
        let rules = ["join.max < 1s", "buy.failed < 1", "buy.p99 < 50ms"].map(|rule| rule.parse().unwrap());
        let mut recent = Recent::new(&Criteria::new(rules.into()));
        let slow = second(&["buy", "join", "sell"], 900);
        assert_eq!(after(&mut recent, &slow), ["buy p99 900 ms, 10.0/s", "join max 900 ms, 10.0/s"]);
        let mut fast = second(&["buy", "sell"], 2);
        for _ in 1..WINDOW {
            assert_eq!(after(&mut recent, &fast)[0], "buy p99 900 ms, 10.0/s");
        }
        assert_eq!(after(&mut recent, &fast), ["buy p99 2.00 ms, 10.0/s"]);
        assert!(!recent.readings(&fast).any(|it| it.is_over_limit()));

        fast.open.entry("buy".into()).or_default().record_unanswered(Duration::from_secs(3));
        fast.metrics.timings.get_mut("buy").unwrap().record(None);
        assert_eq!(after(&mut recent, &fast), ["buy p99 3.00 s, 10.0/s, 1 failed"]);
        assert!(recent.readings(&fast).any(|it| it.is_over_limit()));
    }

    #[test]
    fn without_thresholds_the_scripts_own_timings_come_first() {
        let mut recent = Recent::new(&Criteria::default());
        let names = |words: Vec<String>| words.iter().map(|it| it.split(' ').next().unwrap().to_owned()).collect();
        let shown: Vec<_> = names(after(&mut recent, &second(&["connect", "join", "login.a", "ping"], 1)));
        assert_eq!(shown, ["ping", "join"]);
        let shown: Vec<_> = names(after(&mut recent, &second(&["a", "b", "move"], 1)));
        assert_eq!(shown, ["a", "b", "ping", "move"]);
    }
}
