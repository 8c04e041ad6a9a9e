//! Pass-or-fail rules, such as `join.p99 < 500ms`.

use std::str::FromStr;

use bot_core::metrics::Metrics;
use bot_packets::schema::did_you_mean;

use super::values::Span;

const OPERATORS: [&str; 6] = ["<=", ">=", "==", "!=", "<", ">"];
const BOT_FIGURES: [&str; 4] = ["started", "joined", "online_peak", "failed"];
const TIMING_FIGURES: [&str; 7] = ["p50", "p95", "p99", "max", "avg", "count", "failed"];

#[derive(Debug, Clone, PartialEq)]
pub enum Subject {
    Bots(String),
    Counter(String),
    /// Of one cause, or of all.
    Disconnects(Option<String>),
    /// Of one check, or of all.
    Checks {
        name: Option<String>,
        passed: bool,
    },
    /// `None` is the mean.
    Time {
        name: String,
        percentile: Option<f64>,
    },
    Attempts {
        name: String,
        failed: bool,
    },
}

#[derive(Debug, Clone, PartialEq)]
pub struct Threshold {
    pub rule: String,
    pub subject: Subject,
    operator: &'static str,
    /// Times are in milliseconds.
    limit: f64,
    is_percentage: bool,
}

fn parse_subject(text: &str) -> Result<Subject, String> {
    let unknown = |figure: &str, known: &[&str]| {
        format!("there is no figure `{figure}`{}", did_you_mean(figure, known.iter().copied()))
    };
    Ok(match text.split_once('.').unwrap_or((text, "")) {
        ("bots", figure) if BOT_FIGURES.contains(&figure) => Subject::Bots(figure.into()),
        ("bots", figure) => return Err(unknown(figure, &BOT_FIGURES)),
        ("counters", name) if !name.is_empty() => Subject::Counter(name.into()),
        ("disconnects", cause) => Subject::Disconnects((!cause.is_empty()).then(|| cause.into())),
        ("checks", rest) => {
            match rest.rsplit_once('.').map_or((None, rest), |(name, figure)| (Some(name.into()), figure)) {
                (name, figure @ ("passed" | "failed")) => Subject::Checks { name, passed: figure == "passed" },
                (_, figure) => return Err(unknown(figure, &["passed", "failed"])),
            }
        }
        _ => {
            let text = text.strip_prefix("timings.").unwrap_or(text);
            let percentile = text
                .rsplit_once(".p")
                .and_then(|(name, digits)| Some((name, digits.parse().ok().filter(|it| (0.0..=100.0).contains(it))?)));
            let time = |name: &str, percentile| Subject::Time { name: name.into(), percentile };
            match (percentile, text.rsplit_once('.').unwrap_or((text, ""))) {
                (Some((name, percentile)), _) => time(name, Some(percentile)),
                (_, (name, "max")) => time(name, Some(100.0)),
                (_, (name, "avg")) => time(name, None),
                (_, (name, figure @ ("count" | "failed"))) => {
                    Subject::Attempts { name: name.into(), failed: figure == "failed" }
                }
                (_, (_, figure)) => return Err(unknown(figure, &TIMING_FIGURES)),
            }
        }
    })
}

impl FromStr for Threshold {
    type Err = String;

    fn from_str(rule: &str) -> Result<Threshold, String> {
        let parse = || {
            let split = OPERATORS.into_iter().find_map(|operator| Some((operator, rule.rsplit_once(operator)?)));
            let (operator, (subject, limit)) = split.ok_or("it needs a comparison, as in `join.p99 < 500ms`")?;
            let (subject, limit) = (parse_subject(subject.trim())?, limit.trim());
            let number = limit.trim_end_matches('%').trim().parse::<f64>().ok().filter(|it| it.is_finite());
            let is_percentage = limit.ends_with('%');
            let limit = match (&subject, number) {
                (Subject::Time { .. }, None) => limit.parse::<Span>()?.0.as_secs_f64() * 1000.0,
                (Subject::Time { .. }, Some(_)) => return Err("a time needs its unit, as in 500ms".into()),
                (Subject::Counter(_), _) if is_percentage => {
                    return Err("a counter has no whole to be a percentage of".into());
                }
                (_, number) => number.ok_or_else(|| format!("`{limit}` is not a number"))?,
            };
            Ok(Threshold { rule: rule.trim().into(), subject, operator, limit, is_percentage })
        };
        parse().map_err(|problem: String| format!("in the threshold `{rule}`: {problem}"))
    }
}

impl Threshold {
    /// `None` if there is nothing to measure it by, which fails it.
    pub fn value(&self, metrics: &Metrics, online_peak: u64) -> Option<f64> {
        let is_named = |wanted: &Option<String>, name: &String| wanted.as_ref().is_none_or(|wanted| wanted == name);
        let bots = metrics.bots;
        let (part, whole) = match &self.subject {
            Subject::Counter(name) => return Some(metrics.counters.get(name).map_or(0.0, |&count| count as f64)),
            Subject::Time { name, percentile } => {
                let timing = metrics.timings.get(name)?;
                return percentile.map_or(timing.mean(), |percentile| timing.percentile(percentile));
            }
            Subject::Bots(figure) => (
                [bots.started, bots.joined, online_peak, bots.failed]
                    [BOT_FIGURES.iter().position(|it| it == figure)?],
                bots.started,
            ),
            Subject::Disconnects(cause) => {
                (metrics.disconnects.iter().filter(|it| is_named(cause, it.0)).map(|it| it.1).sum(), bots.started)
            }
            Subject::Checks { name, passed } => {
                let checks =
                    metrics.checks.iter().filter(|it| is_named(name, it.0)).map(|it| (it.1.passed, it.1.failed));
                let (passes, failures) = checks.reduce(|a, b| (a.0 + b.0, a.1 + b.1))?;
                (if *passed { passes } else { failures }, passes + failures)
            }
            Subject::Attempts { name, failed } => {
                let timing = metrics.timings.get(name)?;
                (if *failed { timing.failed } else { timing.count() }, timing.count() + timing.failed)
            }
        };
        if self.is_percentage { (whole > 0).then(|| 100.0 * part as f64 / whole as f64) } else { Some(part as f64) }
    }

    pub fn holds_for(&self, value: f64) -> bool {
        match self.operator {
            "<=" => value <= self.limit,
            ">=" => value >= self.limit,
            "==" => value == self.limit,
            "!=" => value != self.limit,
            "<" => value < self.limit,
            _ => value > self.limit,
        }
    }

    pub fn unit(&self) -> &'static str {
        match self.subject {
            Subject::Time { .. } => "ms",
            _ if self.is_percentage => "%",
            _ => "",
        }
    }

    /// Whether it asks for a total that one shard alone need not reach.
    pub fn needs_every_shard(&self) -> bool {
        self.unit().is_empty() && !self.operator.starts_with('<') && !(self.operator == "==" && self.limit == 0.0)
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use bot_core::metrics::{BotCounts, Check, Timing};

    use super::*;

    #[test]
    fn each_kind_of_figure_is_read() {
        let mut join = Timing::default();
        (1..=1000).for_each(|micros| join.record(Some(Duration::from_micros(micros))));
        (0..250).for_each(|_| join.record(None));
        let metrics = Metrics {
            bots: BotCounts { started: 200, joined: 198, failed: 2 },
            timings: [("login.placed".into(), join)].into(),
            counters: [("moves".into(), 7)].into(),
            checks: [("a".into(), Check { passed: 3, failed: 1 }), ("b".into(), Check { passed: 4, failed: 0 })].into(),
            disconnects: [("kicked".into(), 2), ("closed".into(), 1)].into(),
            ..Metrics::default()
        };
        for (rule, value, holds) in [
            ("login.placed.p99 < 1ms", Some(0.99), true),
            ("login.placed.p99.9<0.5ms", Some(1.0), false),
            ("login.placed.failed <= 20%", Some(20.0), true),
            ("bots.failed < 1%", Some(1.0), false),
            ("bots.online_peak >= 190", Some(190.0), true),
            ("counters.moves > 7", Some(7.0), false),
            ("checks.a.failed == 25%", Some(25.0), true),
            ("checks.passed != 7", Some(7.0), false),
            ("disconnects < 4", Some(3.0), true),
            ("disconnects.kicked < 2", Some(2.0), false),
            ("nothing.p50 < 1s", None, false),
            ("nothing.failed == 0", None, false),
            ("checks.nothing.failed == 0", None, false),
        ] {
            let threshold: Threshold = rule.parse().unwrap();
            let seen = threshold.value(&metrics, 190);
            assert_eq!((seen, seen.is_some_and(|it| threshold.holds_for(it))), (value, holds), "{rule}");
        }
    }

    #[test]
    fn an_error_quotes_the_rule() {
        let error = |rule: &str| rule.parse::<Threshold>().unwrap_err();
        assert_eq!(error("join.p99 < 500"), "in the threshold `join.p99 < 500`: a time needs its unit, as in 500ms");
        assert!(error("bots.faild < 1").ends_with("did you mean `failed`?"));
        assert!(
            ["join.p99", "join.p101 < 1s", "counters.a < 1%", "bots.failed < nan"]
                .iter()
                .all(|it| error(it).contains(it))
        );
    }
}
