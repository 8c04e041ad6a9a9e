//! How far the difference between two runs may be from what was measured.
//!
//! There are two witnesses. The sample counts say how much a figure would vary if every sample were independent. A real
//! server's are not, so both runs are also cut into stretches, and the change must show from stretch to stretch.

use std::rc::Rc;

use bot_core::metrics::Timing;
use statrs::distribution::{ChiSquared, ContinuousCDF, Normal, StudentsT};

/// The chance that noise alone makes any of a comparison's figures look worse.
const FALSE_ALARMS: f64 = 0.005;
/// Fewer stretches say nothing of how they scatter.
pub const FEWEST_STRETCHES: usize = 3;
/// From this many stretches on, the highest and the lowest change are set aside, so that one burst hides no slowdown.
const TRIM_FROM: usize = 8;
/// Stretches show no bursts if they scatter no more than those of independent samples do in this share of runs.
const CALM: f64 = 0.99;
/// A slowdown that grows with a ramp makes neighbouring stretches alike too, and must still be found.
const MOST_CORRELATION: f64 = 0.6;

/// How sure each figure must be, given how many have the chance of a false alarm.
#[derive(Debug, Clone, Copy)]
pub struct Confidence {
    level: f64,
    z: f64,
}

impl Confidence {
    /// By Bonferroni's rule, which holds however the figures depend on each other.
    pub fn among(figures: usize) -> Confidence {
        let level = 1.0 - FALSE_ALARMS / figures.max(1) as f64;
        Confidence { level, z: Normal::standard().inverse_cdf(level) }
    }

    fn t(self, freedom: f64) -> f64 {
        // The distribution is normal by then, and its inverse loses precision.
        const MOST_FREEDOM: f64 = 1000.0;
        StudentsT::new(0.0, 1.0, freedom.min(MOST_FREEDOM)).map_or(f64::INFINITY, |it| it.inverse_cdf(self.level))
    }

    /// Wilson's interval for a share.
    fn of_share(self, share: f64, trials: f64) -> Bounds {
        let weight = self.z * self.z / trials;
        let middle = (share + weight / 2.0) / (1.0 + weight);
        Bounds::around(middle, (weight * share * (1.0 - share) + weight * weight / 4.0).sqrt() / (1.0 + weight))
    }
}

/// Either end may be infinite.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Bounds {
    pub low: f64,
    pub high: f64,
}

impl Bounds {
    pub const UNKNOWN: Bounds = Bounds { low: f64::NEG_INFINITY, high: f64::INFINITY };

    fn around(middle: f64, margin: f64) -> Bounds {
        Bounds { low: middle - margin, high: middle + margin }
    }

    fn covering(self, other: Bounds) -> Bounds {
        Bounds { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    fn within(self, other: Bounds) -> Bounds {
        Bounds { low: self.low.max(other.low), high: self.high.min(other.high) }
    }
}

/// What a figure was taken from.
#[derive(Debug, Clone)]
pub enum Source {
    Percentile {
        timing: Rc<Timing>,
        percent: f64,
    },
    Mean {
        samples: f64,
        deviation: f64,
    },
    Share {
        trials: f64,
    },
    /// Events, divided by seconds or by bots.
    Events {
        per: f64,
    },
    /// Readings of a level, each of which follows from the one before, so that their number says nothing.
    Level,
}

/// One figure of one run.
#[derive(Debug, Clone)]
pub struct Measured {
    pub value: f64,
    pub source: Source,
}

impl Measured {
    /// Where the true figure is, if the samples are independent.
    fn bounds(&self, confidence: Confidence) -> Bounds {
        match self.source {
            Source::Percentile { ref timing, percent } => {
                let samples = timing.count() as f64;
                let share = confidence.of_share(percent / 100.0, samples);
                let at_rank = |rank: f64| {
                    (1.0..=samples).contains(&rank).then(|| timing.percentile(100.0 * (rank - 0.5) / samples)).flatten()
                };
                Bounds {
                    low: at_rank((share.low * samples).floor()).unwrap_or(0.0),
                    high: at_rank((share.high * samples).ceil() + 1.0).unwrap_or(f64::INFINITY),
                }
            }
            Source::Mean { samples, .. } if samples < 2.0 => Bounds::UNKNOWN,
            Source::Mean { samples, deviation } => {
                Bounds::around(self.value, confidence.t(samples - 1.0) * deviation / samples.sqrt())
            }
            Source::Share { trials } => confidence.of_share(self.value, trials),
            Source::Events { per } => {
                // The score interval of a Poisson count.
                let events = self.value * per;
                let z = confidence.z;
                Bounds::around((events + z * z / 2.0) / per, z * (events + z * z / 4.0).sqrt() / per)
            }
            Source::Level => Bounds::UNKNOWN,
        }
    }

    /// The factor by which bursts are taken to move such a figure at most.
    fn reach_of_bursts(&self, has_stretches: bool) -> Option<f64> {
        match self.source {
            Source::Level => None,
            // A single burst can set the tail and the mean, however large it is.
            Source::Percentile { percent, .. } if has_stretches && percent > 50.0 => None,
            Source::Mean { .. } if has_stretches => None,
            Source::Share { .. } | Source::Events { .. } if !has_stretches => Some(1.5),
            _ => Some(3.0),
        }
    }

    fn is_time(&self) -> bool {
        matches!(self.source, Source::Percentile { .. } | Source::Mean { .. })
    }
}

/// One figure of both runs.
#[derive(Debug, Clone)]
pub struct Evidence {
    pub base: Measured,
    pub new: Measured,
    /// The figure in each stretch of the base run, and in the same stretch of the new one.
    pub stretches: Vec<[f64; 2]>,
}

impl Evidence {
    pub fn change(&self) -> f64 {
        self.new.value - self.base.value
    }

    /// Where the true change is, in the figure's unit.
    pub fn bounds(&self, confidence: Confidence) -> Bounds {
        let by_counts = self.by_counts(confidence);
        let has_stretches = self.stretches.len() >= FEWEST_STRETCHES;
        let base = self.base.value;
        let widest = self.base.reach_of_bursts(has_stretches).map_or(Bounds::UNKNOWN, |reach| Bounds {
            low: (base + by_counts.low) / reach - base,
            high: (base + by_counts.high) * reach - base,
        });
        let widest = widest.covering(by_counts);
        if !has_stretches {
            return widest;
        }
        let bounds = match self.base.source {
            // Bots keep a pace, so a rate is often far steadier than its count suggests.
            Source::Events { .. } | Source::Level => {
                self.by_stretches(confidence, 0.0).covering(Bounds::around(self.change(), 0.0))
            }
            // The counts allow a tail so much scatter that a drifting server would pass for a calm one.
            Source::Percentile { percent, .. } if percent > 50.0 => {
                self.by_stretches(confidence, 0.0).covering(by_counts)
            }
            _ => {
                let error = (by_counts.high - by_counts.low) / 2.0 / confidence.z;
                self.by_stretches(confidence, if error.is_finite() { error } else { 0.0 }).covering(by_counts)
            }
        };
        bounds.within(widest)
    }

    /// The same if all samples are independent. This is Newcombe's way, which keeps each run's bounds lopsided.
    pub fn by_counts(&self, confidence: Confidence) -> Bounds {
        let [base, new] = [&self.base, &self.new].map(|it| it.bounds(confidence));
        Bounds {
            low: self.change() - f64::hypot(self.new.value - new.low, base.high - self.base.value),
            high: self.change() + f64::hypot(new.high - self.new.value, self.base.value - base.low),
        }
    }

    /// Stretches are paired so that a ramp, which both runs have, is not taken for noise.
    fn by_stretches(&self, confidence: Confidence, error_by_counts: f64) -> Bounds {
        let base = self.base.value;
        if !self.base.is_time() {
            let changes = self.stretches.iter().map(|[base, new]| new - base);
            return typical(changes.collect(), confidence, error_by_counts);
        }
        // Times scatter in proportion to their size. A microsecond is the least that is measured.
        let logarithm = |milliseconds: f64| milliseconds.max(0.001).ln();
        let changes = self.stretches.iter().map(|&[base, new]| logarithm(new) - logarithm(base));
        let middle = (base + self.new.value) / 2.0;
        let Bounds { low, high } = typical(changes.collect(), confidence, error_by_counts / middle);
        Bounds { low: base * low.exp_m1(), high: base * high.exp_m1() }
    }
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// Tukey and McLaughlin's interval for a trimmed mean. The changes are in the order of time.
fn typical(changes: Vec<f64>, confidence: Confidence, error_by_counts: f64) -> Bounds {
    let mut sorted = changes.clone();
    sorted.sort_by(f64::total_cmp);
    let trimmed = usize::from(sorted.len() >= TRIM_FROM);
    let kept = &sorted[trimmed..sorted.len() - trimmed];
    let clamped: Vec<f64> = changes.iter().map(|it| it.max(kept[0]).min(kept[kept.len() - 1])).collect();
    let centre = mean(&clamped);
    let squares: f64 = clamped.iter().map(|it| (it - centre).powi(2)).sum();
    let freedom = kept.len() as f64 - 1.0;
    let error = (squares / freedom / kept.len() as f64).sqrt();
    // Student's t pays for knowing the scatter from a few stretches only. Where the counts explain it, it is known.
    let calm = ChiSquared::new(freedom).map_or(0.0, |it| (it.inverse_cdf(CALM) / freedom).sqrt());
    if error <= calm * error_by_counts {
        return Bounds::around(mean(kept), confidence.z * error);
    }
    // A server that drifts makes neighbours alike, and then they are worth fewer stretches.
    let products: f64 = clamped.windows(2).map(|pair| (pair[0] - centre) * (pair[1] - centre)).sum();
    let correlation = (products / squares).clamp(0.0, MOST_CORRELATION);
    let widening = ((1.0 + correlation) / (1.0 - correlation)).sqrt();
    Bounds::around(mean(kept), confidence.t(freedom) * widening * error)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bounds_of_two_shares_are_those_of_newcombes_example() {
        let share = |hits: f64, trials| Measured { value: hits / trials, source: Source::Share { trials } };
        let evidence = Evidence { base: share(48.0, 80.0), new: share(56.0, 70.0), stretches: Vec::new() };
        let Bounds { low, high } = evidence.by_counts(Confidence { level: 0.975, z: 1.959_964 });
        assert_eq!(format!("{low:.4} {high:.4}"), "0.0524 0.3339");
    }

    #[test]
    fn more_figures_need_more_evidence_each() {
        let [one, ten] = [1, 10].map(Confidence::among);
        assert_eq!(format!("{:.3} {:.3} {:.3}", one.z, ten.z, ten.t(9.0)), "2.576 3.291 4.781");
    }
}
