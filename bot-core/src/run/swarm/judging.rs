//! Gives a swarm its thresholds.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use bot_packets::Side;

use super::{Shard, Swarm};
use crate::engine::{Bearings, Shared};
use crate::metrics::{Metrics, Outline, Window};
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

impl Swarm {
    fn vocabulary(&self) -> Result<Vocabulary, SetupError> {
        let manifest = &self.setup.dialect.protocol.manifest;
        let mut causes = Names::default();
        for path in manifest.session.iter().chain(&manifest.patch) {
            let raised = Script::read(Path::new(path))?.causes();
            causes.known.extend(raised.known);
            causes.prefixes.extend(raised.prefixes);
        }
        let game = crate::games::of(&self.setup.dialect.protocol);
        causes.known.extend(game.iter().flat_map(|game| game.causes).map(ToString::to_string));
        let mut counters = Names::default();
        for role in &self.roles {
            let Program::Lua(script) = &role.program else { return Ok(Vocabulary::default()) };
            let counted = script.counters();
            counters.known.extend(counted.known);
            counters.prefixes.extend(counted.prefixes);
            // A cause that a behaviour does not write out is one that it caught and passes on.
            causes.known.extend(script.causes().known);
        }
        Ok(Vocabulary { counters, causes })
    }

    fn outline(&self) -> Result<Outline, SetupError> {
        let schedule = &self.schedule;
        if !schedule.warm_up.is_zero() && schedule.duration.is_some_and(|duration| duration <= schedule.warm_up) {
            return Err(SetupError::Setting("the warm-up would last the whole run, and leave nothing to judge".into()));
        }
        let to_s = schedule.duration.map(|duration| duration.as_secs_f64());
        Ok(Outline {
            judged: Window { from_s: schedule.warm_up.as_secs_f64(), to_s },
            bots: Some(schedule.bots()),
            stages: schedule.planned_stages(),
            behaviours: self.roles.iter().zip(1..).map(|(role, number)| role.name_as(number)).collect(),
        })
    }

    /// Lets the bots tell when and by which role a thing was measured, if the verdict depends on that.
    pub(super) fn give_bearings(&self, shared: &Shared, began: Instant) {
        let ruled = &self.setup.ruled;
        if ruled.judged.from_s > 0.0 || !ruled.parts.is_empty() {
            let names_a_behaviour = ruled.parts.keys().any(|part| part.behaviour.is_some());
            let role_of = names_a_behaviour.then(|| Arc::new(self.dealer()) as _);
            shared.bearings.get_or_init(|| Bearings { began, role_of });
        }
    }

    /// Tells the bots which names the thresholds need kept apart, and returns what to judge the run by.
    ///
    /// It refuses a threshold on a cause, counter, packet, stage or behaviour that the run cannot have. Call it before
    /// `setup` is shared.
    pub fn set_thresholds(&mut self, thresholds: Vec<Threshold>) -> Result<Criteria, SetupError> {
        let vocabulary = self.vocabulary()?;
        let outline = self.outline()?;
        let schema = self.setup.dialect.schema();
        for threshold in &thresholds {
            let checked = vocabulary.check(threshold).and_then(|()| threshold.check_part(&outline));
            checked.map_err(|error| SetupError::Setting(error.to_string()))?;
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
        let criteria = Criteria { thresholds, vocabulary, scope, outline };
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
