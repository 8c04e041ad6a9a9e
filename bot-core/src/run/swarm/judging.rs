//! Gives a swarm its thresholds.

use std::path::Path;
use std::sync::Arc;

use bot_packets::Side;

use super::{Shard, Swarm};
use crate::metrics::Metrics;
use crate::verdict::{Criteria, Names, Scope, Threshold, Verdict, Vocabulary};
use crate::{Program, Script, SetupError, Tracking};

/// What a run measured, and whether that was good enough.
#[derive(Debug, Clone)]
pub struct Report {
    /// Over the whole run.
    pub metrics: Metrics,
    /// See [`Verdict::passed`].
    pub verdict: Verdict,
    /// What the bots of each role kept of the world, in the order of [`Swarm::roles`].
    pub tracked: Vec<Tracking>,
}

/// The causes that a script and its modules raise, by `session:fail(cause, …)` or `error { cause = … }`.
fn causes_in(script: &Script) -> Names {
    let mut causes = Names::default();
    for source in script.files_now().into_values().flatten().chain([script.source.clone()]) {
        let arguments = source.split(".fail").skip(1).chain(source.split(":fail").skip(1));
        let arguments = arguments.filter_map(|rest| rest.trim_start().strip_prefix('('));
        let fields = source.split("cause").skip(1).filter_map(|rest| rest.trim_start().strip_prefix('='));
        for value in arguments.chain(fields.filter(|rest| !rest.starts_with('='))) {
            let quoted = value.trim_start().strip_prefix(['"', '\'']).and_then(|rest| rest.split_once(['"', '\'']));
            match quoted {
                Some((start, rest)) if rest.trim_start().starts_with("..") => causes.prefixes.insert(start.into()),
                Some((cause, _)) => causes.known.insert(cause.into()),
                None => causes.prefixes.insert(String::new()),
            };
        }
    }
    causes
}

impl Swarm {
    fn vocabulary(&self) -> Result<Vocabulary, SetupError> {
        let mut causes = match &self.setup.dialect.protocol.manifest.session {
            Some(path) => causes_in(&Script::read(Path::new(path))?),
            None => Names::default(),
        };
        let game = crate::games::of(&self.setup.dialect.protocol);
        causes.known.extend(game.iter().flat_map(|game| game.causes).map(ToString::to_string));
        let mut counters = Names::default();
        for role in &self.roles {
            let Program::Lua(script) = &role.program else { return Ok(Vocabulary::default()) };
            let counted = script.counters();
            counters.known.extend(counted.known);
            counters.prefixes.extend(counted.prefixes);
            // A cause that a behaviour does not write out is one that it caught and passes on.
            causes.known.extend(causes_in(script).known);
        }
        Ok(Vocabulary { counters, causes })
    }

    /// Tells the bots which names the thresholds need kept apart, and returns what to judge the run by.
    ///
    /// It refuses a threshold on a cause, counter or packet that the run cannot have. Call it before `setup` is shared.
    pub fn set_thresholds(&mut self, thresholds: Vec<Threshold>) -> Result<Criteria, SetupError> {
        let vocabulary = self.vocabulary()?;
        let schema = self.setup.dialect.schema();
        for threshold in &thresholds {
            vocabulary.check(threshold).map_err(|error| SetupError::Setting(error.to_string()))?;
            if let Some(packet) = threshold.packet()
                && schema.family(Side::Server, packet).next().is_none()
            {
                let error = threshold.error(schema.no_such_packet(Side::Server, packet));
                return Err(SetupError::Setting(error.to_string()));
            }
        }
        let scope = match self.shard {
            Shard::WHOLE => Scope::Whole,
            _ => Scope::Shard { lacks_a_role: self.lacks_a_role() },
        };
        let criteria = Criteria { thresholds, vocabulary, scope };
        let shared_already = || SetupError::Setting("set the thresholds before sharing the swarm's setup".into());
        Arc::get_mut(&mut self.setup).ok_or_else(shared_already)?.ruled = Arc::new(criteria.ruled());
        Ok(criteria)
    }

    /// Runs to the end, and judges the run as `sockbot run` would.
    pub async fn run_judged(mut self, thresholds: Vec<Threshold>) -> Result<Report, SetupError> {
        let criteria = self.set_thresholds(thresholds)?;
        let tracked = self.roles.iter().map(|role| role.program.tracking()).collect();
        let total = self.start()?.total().await?;
        let verdict = criteria.judge(&total.metrics, total.online_peak);
        Ok(Report { metrics: total.metrics, verdict, tracked })
    }
}

#[test]
fn a_sessions_causes_are_read_from_its_text() {
    let causes = |source: &str| causes_in(&Script::new("session.lua", source).unwrap());
    let written = causes("if e.cause == 'x' then s:fail('full', 'no room') else error { cause = \"odd\" } end");
    assert_eq!(written, Names { known: ["full".into(), "odd".into()].into(), prefixes: [].into() });
    assert_eq!(causes("s:fail('code_' .. n, '')").prefixes, ["code_".into()].into());
    assert_eq!(causes("s:fail(packet.reason, '')").prefixes, [String::new()].into());
}
