//! One figure of both runs, and what is made of it.

use std::str::FromStr;

use super::noise::{Bounds, Confidence, Evidence};

/// How much worse a figure may be, as a share of the base run's.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Tolerance(pub f64);

impl FromStr for Tolerance {
    type Err = String;

    fn from_str(text: &str) -> Result<Tolerance, String> {
        // A bare 0.5 could be meant as a half, or as half a percent.
        let percent = text.trim().strip_suffix('%').and_then(|number| number.trim().parse::<f64>().ok());
        let percent = percent.filter(|it| it.is_finite() && *it >= 0.0);
        percent.map(|it| Tolerance(it / 100.0)).ok_or_else(|| "write a percentage with its sign, such as 10%".into())
    }
}

impl std::fmt::Display for Tolerance {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}%", (self.0 * 1e6).round() / 1e4)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Worse,
    Better,
    NoWorse,
    Unclear,
    /// The runs differ in a way that would make any judgement of it misleading.
    NotJudged,
    /// It has no better and worse.
    Shown,
}

impl Outcome {
    pub fn words(self) -> &'static str {
        match self {
            Outcome::Worse => "WORSE",
            Outcome::Better => "better",
            Outcome::NoWorse => "no worse",
            Outcome::Unclear => "too little to tell",
            Outcome::NotJudged => "not judged",
            Outcome::Shown => "",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Knee,
    Time,
    Rate,
    /// Attempts, checks, packets or bots that went wrong.
    Loss,
    /// Something that the base run measured and the new one did not.
    Vanished,
    Gauge {
        is_higher_better: bool,
    },
    Other,
}

/// A change in time that is too small to count.
#[derive(Debug, Clone, Copy)]
pub enum Floor {
    /// The user does not care about it.
    Given(f64),
    /// sockbot's own timers ran this late, so a smaller change may be its doing.
    Lag(f64),
}

impl Floor {
    pub fn milliseconds(self) -> f64 {
        let (Floor::Given(milliseconds) | Floor::Lag(milliseconds)) = self;
        milliseconds
    }
}

pub struct Row {
    /// Text of a script's or a server's, or empty.
    pub name: String,
    pub figure: &'static str,
    pub kind: Kind,
    /// The base run's figure and the new one's, as people read them.
    pub shown: [String; 2],
    pub values: Option<[f64; 2]>,
    pub evidence: Option<Evidence>,
    pub floor: Floor,
    pub bounds: Option<Bounds>,
    pub outcome: Outcome,
    /// Whether it would be worse if the samples were independent.
    pub is_worse_by_counts: bool,
}

impl Row {
    /// A row that is only shown, until it is given evidence or an outcome.
    pub fn new(name: &str, figure: &'static str, values: [Option<f64>; 2], show: impl Fn(f64) -> String) -> Row {
        Row {
            name: name.into(),
            figure,
            kind: Kind::Other,
            shown: values.map(|value| value.map_or("-".into(), &show)),
            values: values[0].zip(values[1]).map(Into::into),
            evidence: None,
            floor: Floor::Lag(0.0),
            bounds: None,
            outcome: Outcome::Shown,
            is_worse_by_counts: false,
        }
    }

    pub fn counted(name: &str, figure: &'static str, counts: [Option<f64>; 2]) -> Row {
        Row::new(name, figure, counts, |count| format!("{count:.0}"))
    }

    pub fn weighed(kind: Kind, evidence: Evidence, row: Row) -> Row {
        Row { kind, values: Some([evidence.base.value, evidence.new.value]), evidence: Some(evidence), ..row }
    }

    /// For what the base run saw `count` times, and the new one never.
    pub fn vanished(name: &str, figure: &'static str, count: f64) -> Row {
        /// Something rarer than this can be missing by chance.
        const COMMON: f64 = 10.0;
        let outcome = if count >= COMMON { Outcome::Worse } else { Outcome::Unclear };
        Row { kind: Kind::Vanished, outcome, ..Row::counted(name, figure, [Some(count), Some(0.0)]) }
    }

    /// 1 if more is worse, and -1 if less is.
    fn direction(&self) -> f64 {
        match self.kind {
            Kind::Knee | Kind::Rate | Kind::Vanished | Kind::Gauge { is_higher_better: true } => -1.0,
            _ => 1.0,
        }
    }

    /// Turns the bounds of a change so that more is worse.
    fn as_harm(&self, bounds: Bounds) -> Bounds {
        if self.direction() > 0.0 { bounds } else { Bounds { low: -bounds.high, high: -bounds.low } }
    }

    /// Whether it is worse by more than the tolerance as measured, be that noise or not.
    pub fn looks_worse(&self, tolerance: Tolerance) -> bool {
        self.kind == Kind::Vanished
            || self.values.is_some_and(|[base, new]| (new - base) * self.direction() > tolerance.0 * base.abs())
    }

    /// Weighs the evidence of a row that has no outcome yet.
    pub fn judge(&mut self, tolerance: Tolerance, confidence: Confidence) {
        let Some(evidence) = self.evidence.as_ref().filter(|_| self.outcome == Outcome::Shown) else { return };
        let bounds = evidence.bounds(confidence);
        let harm = evidence.change() * self.direction();
        let Bounds { low: least, high: most } = self.as_harm(bounds);
        let tolerated = tolerance.0 * evidence.base.value.abs();
        let notable = tolerated.max(self.floor.milliseconds());
        let harmless = if matches!(self.floor, Floor::Given(_)) { notable } else { tolerated };
        self.outcome = if harm > notable && least > 0.0 {
            Outcome::Worse
        } else if -harm > notable && most < 0.0 {
            Outcome::Better
        } else if most <= harmless {
            Outcome::NoWorse
        } else {
            Outcome::Unclear
        };
        self.is_worse_by_counts = harm > notable && self.as_harm(evidence.by_counts(confidence)).low > 0.0;
        self.bounds = Some(bounds);
    }

    /// As in `+20%`; empty where there is no base to take a share of.
    pub fn change(&self) -> String {
        match self.values {
            Some([base, new]) if base != 0.0 => percentage((new - base) / base.abs()),
            _ => String::new(),
        }
    }

    /// Where the true change is, as in `+17% to +23%`.
    pub fn range(&self) -> String {
        match (self.bounds, self.values) {
            (Some(Bounds { low, high }), Some([base, _])) if base != 0.0 => {
                let least = if matches!(self.kind, Kind::Gauge { .. }) { f64::NEG_INFINITY } else { -1.0 };
                match [(low / base.abs()).max(least), high / base.abs()] {
                    [low, high] if low.is_finite() && high.is_finite() => {
                        format!("{} to {}", percentage(low), percentage(high))
                    }
                    [low, _] if low > -1.0 => format!("{} or more", percentage(low)),
                    _ => "any".into(),
                }
            }
            _ => String::new(),
        }
    }
}

fn percentage(share: f64) -> String {
    match (share * 100.0).round() {
        0.0 => "0%".into(),
        1000.0.. => format!("{:.0}x", share + 1.0),
        percent => format!("{percent:+}%"),
    }
}
