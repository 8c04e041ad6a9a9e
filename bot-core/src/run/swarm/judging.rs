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
