//! Values that are written the same way on the command line and in a scenario.

use std::ops::RangeInclusive;
use std::str::FromStr;
use std::time::{Duration, SystemTime};

use bot_core::Vars;

/// Lets a scenario hold as a string what the command line parses.
macro_rules! deserialize_from_str {
    ($($ty:ty),*) => {$(
        impl<'de> serde::Deserialize<'de> for $ty {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let value = toml::Value::deserialize(deserializer)?;
                value.as_str().map_or_else(|| value.to_string().parse(), str::parse).map_err(serde::de::Error::custom)
            }
        }
    )*};
}
deserialize_from_str!(Span, SpanRange);

/// A length of time: `90s`, `1m 30s`, `250ms`, or a number of seconds.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Span(pub Duration);

impl FromStr for Span {
    type Err = String;

    fn from_str(text: &str) -> Result<Span, String> {
        const LONGEST: Duration = Duration::from_secs(10 * 365 * 24 * 3600);
        let seconds = text.trim().parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        let span = seconds.or_else(|| humantime::parse_duration(text.trim()).ok()).filter(|&it| it <= LONGEST);
        span.map(Span).ok_or_else(|| format!("`{text}` is not a time such as 500ms, 30s or 2m, of at most ten years"))
    }
}

/// `1s..3s`, or one time.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SpanRange(pub RangeInclusive<Duration>);

impl FromStr for SpanRange {
    type Err = String;

    fn from_str(text: &str) -> Result<SpanRange, String> {
        let (low, high) = text.split_once("..").unwrap_or((text, text));
        let range = low.parse::<Span>()?.0..=high.parse::<Span>()?.0;
        if range.is_empty() { Err(format!("in `{text}`, the shorter time goes first")) } else { Ok(SpanRange(range)) }
    }
}

/// `KEY=VALUE`. The value is a number or boolean only if that loses nothing, so `007` stays text.
#[derive(Debug, Clone)]
pub struct Assignment(String, toml::Value);

impl FromStr for Assignment {
    type Err = String;

    fn from_str(text: &str) -> Result<Assignment, String> {
        let (key, value) = text.split_once('=').ok_or("write KEY=VALUE")?;
        let is_exact = |it: &toml::Value| {
            (it.is_integer() || it.is_bool() || it.as_float().is_some_and(f64::is_finite)) && it.to_string() == value
        };
        Ok(Assignment(key.trim().into(), value.parse().ok().filter(is_exact).unwrap_or_else(|| value.into())))
    }
}

pub fn assignments(list: Vec<Assignment>) -> Vars {
    list.into_iter().map(|Assignment(key, value)| (key, value)).collect()
}

/// An RFC 3339 time in UTC, or Unix seconds.
pub fn parse_moment(text: &str) -> Result<SystemTime, String> {
    let unix =
        text.parse().ok().and_then(|it| SystemTime::UNIX_EPOCH.checked_add(Duration::try_from_secs_f64(it).ok()?));
    let moment = unix.or_else(|| humantime::parse_rfc3339(text).ok());
    moment.ok_or_else(|| "write a UTC time such as 2030-01-02T15:04:05Z, or Unix seconds".into())
}

#[test]
fn assignments_keep_text_that_only_looks_like_a_number() {
    let list = ["a=5", "b=0.5", "c=true", "d=007", "e=1.10", "f=x=y", "g=nan"].map(|text| text.parse().unwrap());
    assert_eq!(
        assignments(list.into()),
        toml::toml! { a = 5 b = 0.5 c = true d = "007" e = "1.10" f = "x=y" g = "nan" }
    );
}
