//! Pass-or-fail rules, such as `join.p99 < 500ms`, and their grammar.

use std::str::FromStr;

use bot_packets::schema::did_you_mean;

use crate::metrics::{ACTIONS_DROPPED, Outline, Part};

const OPERATORS: [&str; 6] = ["<=", ">=", "==", "!=", "<", ">"];
const BOT_FIGURES: [&str; 4] = ["started", "joined", "online_peak", "failed"];
const TIMING_FIGURES: [&str; 11] =
    ["p50", "p95", "p99", "max", "avg", "count", "failed", "unanswered", "skipped", "rate", "failed_rate"];

/// A threshold cannot be read, or names something that the run cannot measure.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("in the threshold `{rule}`: {problem}")]
pub struct ThresholdError {
    /// As it was written.
    pub rule: String,
    /// What is wrong with it.
    pub problem: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum BotFigure {
    Started,
    Joined,
    OnlinePeak,
    Failed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum GaugeFigure {
    Min,
    Max,
    Mean,
}

/// How an attempt ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Ending {
    Timed,
    Failed,
    Unanswered,
    /// It could not begin.
    Skipped,
}

/// A name that is `None` stands for all of its kind.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Subject {
    Bots(BotFigure),
    Counter(String),
    Disconnects(Option<String>),
    Undecodable(Option<String>),
    Checks { name: Option<String>, passed: bool },
    Percentile { name: String, percent: f64 },
    Mean { name: String },
    Attempts { name: String, ending: Ending },
    Rate { name: String, of_failures: bool },
    Gauge { name: String, figure: GaugeFigure },
}

/// A figure, a comparison and a limit.
///
/// It is parsed from text such as `join.p99 < 500ms`, `bots.failed <= 1%` or `buy.rate{stage=peak} >= 50`.
#[derive(Debug, Clone, PartialEq)]
pub struct Threshold {
    /// As it was written.
    pub rule: String,
    pub(super) subject: Subject,
    pub(super) part: Part,
    operator: &'static str,
    /// Times are in milliseconds.
    pub(super) limit: f64,
    pub(super) is_percentage: bool,
}

fn unknown_figure(figure: &str, known: &[&str]) -> String {
    format!("there is no figure `{figure}`{}", did_you_mean(figure, known.iter().copied()))
}

/// Takes `{stage=…, behaviour=…}` out of a figure. Braces without `=` belong to a name, as do those that come
/// before a gauge's figure, which are the labels of a scraped series.
fn parse_part(text: &str) -> Result<(String, Part), String> {
    let mut part = Part::default();
    let are_labels = text.starts_with("gauges.") && !text.ends_with('}');
    let Some((before, rest)) = text.rsplit_once('{').filter(|(_, rest)| rest.contains('=') && !are_labels) else {
        return Ok((text.into(), part));
    };
    let (choices, after) = rest.split_once('}').ok_or("its `{` is not closed")?;
    for choice in choices.split(',') {
        let (key, name) = choice.split_once('=').unwrap_or((choice, ""));
        let key = key.trim();
        let chosen = match key {
            "stage" => &mut part.stage,
            "behaviour" | "behavior" => &mut part.behaviour,
            _ => return Err(format!("braces take `stage` and `behaviour`, not `{key}`")),
        };
        let name = name.trim().trim_matches(['"', '\'']);
        if name.is_empty() || chosen.replace(name.into()).is_some() {
            return Err(format!("name one {key}, as in `{{{key}=NAME}}`"));
        }
    }
    Ok((before.trim_end().to_owned() + after, part))
}

fn parse_gauge(text: &str) -> Result<Subject, String> {
    let (name, figure) = match text.rsplit_once('.') {
        Some((name, "min")) => (name, GaugeFigure::Min),
        Some((name, "max")) => (name, GaugeFigure::Max),
        Some((name, "avg")) => (name, GaugeFigure::Mean),
        _ => return Err("a gauge's figure is `gauges.NAME.min`, `.max` or `.avg`".into()),
    };
    Ok(Subject::Gauge { name: name.into(), figure })
}

fn parse_subject(text: &str) -> Result<Subject, String> {
    let optional = |name: &str| (!name.is_empty()).then(|| name.to_owned());
    match text.split_once('.').unwrap_or((text, "")) {
        ("bots", "started") => Ok(Subject::Bots(BotFigure::Started)),
        ("bots", "joined") => Ok(Subject::Bots(BotFigure::Joined)),
        ("bots", "online_peak") => Ok(Subject::Bots(BotFigure::OnlinePeak)),
        ("bots", "failed") => Ok(Subject::Bots(BotFigure::Failed)),
        ("bots", figure) => Err(unknown_figure(figure, &BOT_FIGURES)),
        ("counters", name) if !name.is_empty() => Ok(Subject::Counter(name.into())),
        ("gauges", rest) => parse_gauge(rest),
        ("disconnects", cause) => Ok(Subject::Disconnects(optional(cause))),
        ("undecodable", packet) => Ok(Subject::Undecodable(optional(packet))),
        ("checks", rest) => match rest.rsplit_once('.').unwrap_or(("", rest)) {
            (name, "passed") => Ok(Subject::Checks { name: optional(name), passed: true }),
            (name, "failed") => Ok(Subject::Checks { name: optional(name), passed: false }),
            (_, figure) => Err(unknown_figure(figure, &["passed", "failed"])),
        },
        _ => parse_timing(text.strip_prefix("timings.").unwrap_or(text)),
    }
}

fn parse_timing(text: &str) -> Result<Subject, String> {
    // A percentile may have a point of its own, as in `p99.9`.
    if let Some((name, digits)) = text.rsplit_once(".p")
        && let Ok(percent @ 0.0..=100.0) = digits.parse::<f64>()
    {
        return Ok(Subject::Percentile { name: name.into(), percent });
    }
    let Some((name, figure)) = text.rsplit_once('.') else {
        return Err(unknown_figure(text, &["disconnects", "undecodable", &format!("{text}.p99")]));
    };
    let name = name.to_owned();
    match figure {
        "max" => Ok(Subject::Percentile { name, percent: 100.0 }),
        "avg" => Ok(Subject::Mean { name }),
        "count" => Ok(Subject::Attempts { name, ending: Ending::Timed }),
        "failed" => Ok(Subject::Attempts { name, ending: Ending::Failed }),
        "unanswered" => Ok(Subject::Attempts { name, ending: Ending::Unanswered }),
        "skipped" => Ok(Subject::Attempts { name, ending: Ending::Skipped }),
        "rate" => Ok(Subject::Rate { name, of_failures: false }),
        "failed_rate" => Ok(Subject::Rate { name, of_failures: true }),
        _ => Err(unknown_figure(figure, &TIMING_FIGURES)),
    }
}

impl Subject {
    fn timing(&self) -> Option<&str> {
        match self {
            Subject::Percentile { name, .. }
            | Subject::Mean { name }
            | Subject::Attempts { name, .. }
            | Subject::Rate { name, .. } => Some(name),
            _ => None,
        }
    }

    fn is_time(&self) -> bool {
        matches!(self, Subject::Percentile { .. } | Subject::Mean { .. })
    }
}

fn parse_limit(text: &str, subject: &Subject) -> Result<f64, String> {
    let is_rate = matches!(subject, Subject::Rate { .. });
    let text = text.strip_suffix("/s").filter(|_| is_rate).unwrap_or(text);
    let number = text.trim_end_matches('%').trim().parse::<f64>().ok().filter(|it| it.is_finite());
    if subject.is_time() {
        if number.is_some() {
            return Err("a time needs its unit, as in 500ms".into());
        }
        let time =
            humantime::parse_duration(text).map_err(|_| format!("`{text}` is not a time such as 500ms or 2s"))?;
        return Ok(time.as_secs_f64() * 1000.0);
    }
    let complaint = match subject {
        Subject::Counter(_) => Some("a counter has no whole to be a percentage of"),
        Subject::Gauge { .. } => Some("a gauge's limit is a plain number, in the gauge's own unit"),
        Subject::Rate { .. } => Some("a rate is a number for a second; `.failed` and `.count` take percentages"),
        _ => None,
    };
    if let Some(complaint) = complaint.filter(|_| text.ends_with('%')) {
        return Err(complaint.into());
    }
    number.ok_or_else(|| format!("`{text}` is not a number"))
}

impl FromStr for Threshold {
    type Err = ThresholdError;

    fn from_str(rule: &str) -> Result<Threshold, ThresholdError> {
        let invalid = |problem: String| ThresholdError { rule: rule.into(), problem };
        let split = OPERATORS.into_iter().find_map(|operator| Some((operator, rule.rsplit_once(operator)?)));
        let Some((operator, (subject, limit))) = split else {
            return Err(invalid("it needs a comparison, as in `join.p99 < 500ms`".into()));
        };
        let (subject, part) = parse_part(subject.trim()).map_err(invalid)?;
        let subject = parse_subject(subject.trim()).map_err(invalid)?;
        let has_parts = subject.timing().is_some() || matches!(subject, Subject::Counter(_) | Subject::Gauge { .. });
        if !part.is_whole() && !has_parts {
            return Err(invalid("only timings, counters and gauges can be judged by stage or behaviour".into()));
        }
        let is_percentage = limit.trim().ends_with('%');
        let limit = parse_limit(limit.trim(), &subject).map_err(invalid)?;
        Ok(Threshold { rule: rule.trim().into(), subject, part, operator, limit, is_percentage })
    }
}

impl<'de> serde::Deserialize<'de> for Threshold {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Threshold, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

impl Threshold {
    /// The timing, counter, gauge, check, cause or packet that it is about.
    pub fn name(&self) -> Option<&str> {
        match &self.subject {
            Subject::Bots(_) => None,
            Subject::Disconnects(name) | Subject::Undecodable(name) | Subject::Checks { name, .. } => name.as_deref(),
            Subject::Counter(name) | Subject::Gauge { name, .. } => Some(name),
            other => other.timing(),
        }
    }

    /// Its name, if it is about a timing.
    pub fn timing(&self) -> Option<&str> {
        self.subject.timing()
    }

    /// Its name, if it is about a gauge.
    pub fn gauge(&self) -> Option<&str> {
        self.name().filter(|_| matches!(self.subject, Subject::Gauge { .. }))
    }

    /// The percentile that it limits, where 100 is `max`.
    pub fn percentile(&self) -> Option<f64> {
        if let Subject::Percentile { percent, .. } = self.subject { Some(percent) } else { None }
    }

    /// Whether it limits how often attempts fail: as a number, a share or a rate.
    pub fn limits_failures(&self) -> bool {
        matches!(
            self.subject,
            Subject::Attempts { ending: Ending::Failed, .. } | Subject::Rate { of_failures: true, .. }
        )
    }

    /// In its [unit](Threshold::unit).
    pub fn limit(&self) -> f64 {
        self.limit
    }

    /// The part of the run that it judges.
    pub fn part(&self) -> &Part {
        &self.part
    }

    /// Refuses a stage or a behaviour that the run does not have.
    pub fn check_part(&self, outline: &Outline) -> Result<(), ThresholdError> {
        outline.window(&self.part).and(outline.roles(&self.part)).map(drop).map_err(|problem| self.error(problem))
    }

    pub(crate) fn packet(&self) -> Option<&str> {
        self.name().filter(|_| matches!(self.subject, Subject::Undecodable(_)))
    }

    pub(crate) fn error(&self, problem: String) -> ThresholdError {
        ThresholdError { rule: self.rule.clone(), problem }
    }

    pub(super) fn holds_for(&self, value: f64) -> bool {
        match self.operator {
            "<=" => value <= self.limit,
            ">=" => value >= self.limit,
            "==" => value == self.limit,
            "!=" => value != self.limit,
            "<" => value < self.limit,
            _ => value > self.limit,
        }
    }

    /// Whether it has `<` or `<=`.
    pub fn is_upper_limit(&self) -> bool {
        self.operator.starts_with('<')
    }

    /// Whether it has `>` or `>=`.
    pub fn is_lower_limit(&self) -> bool {
        self.operator.starts_with('>')
    }

    /// `ms`, `%`, `/s` or empty.
    pub fn unit(&self) -> &'static str {
        if self.subject.is_time() {
            "ms"
        } else if self.is_percentage {
            "%"
        } else if matches!(self.subject, Subject::Rate { .. }) {
            "/s"
        } else {
            ""
        }
    }

    /// Whether it asks for a total that one shard alone need not reach.
    pub(super) fn needs_every_shard(&self) -> bool {
        let asks_for_none = self.operator == "==" && self.limit == 0.0;
        match self.subject {
            Subject::Gauge { figure: GaugeFigure::Mean, .. } => false,
            Subject::Gauge { figure: GaugeFigure::Min, .. } => !self.is_lower_limit(),
            Subject::Gauge { figure: GaugeFigure::Max, .. } => !self.is_upper_limit(),
            _ => !self.subject.is_time() && !self.is_percentage && !self.is_upper_limit() && !asks_for_none,
        }
    }

    /// Whether it is about `name`, alone or with all the others of its kind.
    pub(super) fn covers(&self, name: &str) -> bool {
        self.name().is_none_or(|own| own == name)
    }

    pub(super) fn limits_failures_of_check(&self, name: &str) -> bool {
        // A least number of passes says nothing of how many may fail.
        matches!(self.subject, Subject::Checks { passed, .. } if !passed || self.is_percentage) && self.covers(name)
    }

    /// Whether it says how many of that timing's attempts may be skipped, over the whole run.
    pub(super) fn limits_skipped(&self, timing: &str) -> bool {
        let is_about_it = match &self.subject {
            Subject::Counter(name) => name == ACTIONS_DROPPED,
            Subject::Attempts { name, ending: Ending::Skipped } => name == timing,
            _ => false,
        };
        is_about_it && self.part.is_whole()
    }

    pub(super) fn limits_undecodable(&self, packet: &str) -> bool {
        matches!(self.subject, Subject::Undecodable(_)) && self.covers(packet)
    }
}
