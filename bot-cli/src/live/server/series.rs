//! Turns the pages of a Prometheus endpoint into readings of a bounded number of gauges.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::time::Instant;

use prometheus_parse::{Sample, Scrape, Value};
use wildmatch::WildMatch;

/// Besides those that thresholds name. With the process's and some of the scripts' own, they fit a timeline's gauges.
pub const MAX_SERIES: usize = 24;
const MAX_LINES: usize = 100_000;
/// Longer lines, and series with longer names, are passed over.
const LONGEST_LINE: usize = 4096;
const LONGEST_NAME: usize = 200;
/// What client libraries add to every endpoint. A server's own series are taken before these.
const RUNTIME_PREFIXES: &[&str] = &["dotnet_", "go_", "jvm_", "nodejs_", "process_", "promhttp_", "python_"];

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum PageError {
    #[error("the answer has over {MAX_LINES} lines")]
    TooLong,
    #[error("the answer holds no metrics in Prometheus's text format")]
    NoMetrics,
}

#[derive(Debug, Clone, Copy)]
enum Figure {
    /// It is a reading as it is.
    Level(f64),
    /// Its growth in a second is the reading.
    Total(f64),
    /// The growth of the sum, over that of the count.
    Mean { sum: f64, count: f64 },
}

struct Series {
    gauge: String,
    /// The name that the endpoint gives it, without labels.
    metric: String,
    figure: Figure,
}

/// One answer of the endpoint.
pub struct Page(Vec<Series>);

/// A value for a gauge.
#[derive(Debug, PartialEq)]
pub struct Reading {
    pub gauge: String,
    pub value: f64,
    /// How many seconds it stands for. A server that stalls also answers seldom, and must not look better for it.
    pub seconds: u64,
}

/// Chooses series, and remembers their last figures.
pub struct SeriesReader {
    /// Each with whether a series has matched it.
    patterns: Vec<(WildMatch, bool)>,
    /// The names in thresholds.
    ruled: BTreeSet<String>,
    last: BTreeMap<String, (Figure, Instant)>,
    left_out: usize,
}

/// The metric's name and then each label as `.key_value`, in letters that a threshold can hold.
fn name_of(metric: &str, sample: &Sample) -> String {
    let plain = |text: &str| text.replace(|it: char| !it.is_ascii_alphanumeric() && it != '_', "_");
    let labels: BTreeMap<_, _> = sample.labels.iter().filter(|(_, value)| !value.is_empty()).collect();
    labels.into_iter().fold(plain(metric), |name, (key, value)| format!("{name}.{}_{}", plain(key), plain(value)))
}

/// The `_sum` or the `_count` of a histogram or a summary, with the name that the two share.
fn part_of(sample: &Sample, suffix: &str) -> Option<(String, f64)> {
    let Value::Untyped(value) = sample.value else { return None };
    Some((name_of(sample.metric.strip_suffix(suffix)?, sample), value))
}

fn series_of(samples: &[Sample]) -> Vec<Series> {
    let [sums, counts]: [HashMap<_, _>; 2] =
        ["_sum", "_count"].map(|suffix| samples.iter().filter_map(|sample| part_of(sample, suffix)).collect());
    let mut all = Vec::new();
    for sample in samples {
        let mut add = |gauge: String, metric: &str, figure| all.push(Series { gauge, metric: metric.into(), figure });
        let metric = sample.metric.as_str();
        let name = name_of(metric, sample);
        if let Some((shared, count)) = part_of(sample, "_count")
            && let Some(&sum) = sums.get(&shared)
        {
            let family = metric.strip_suffix("_count").unwrap_or(metric);
            add(format!("{shared}.mean"), family, Figure::Mean { sum, count });
            add(format!("{shared}.rate"), family, Figure::Total(count));
            continue;
        }
        match sample.value {
            _ if part_of(sample, "_sum").is_some_and(|(shared, _)| counts.contains_key(&shared)) => {}
            // These are the times at which counters were made.
            _ if metric.ends_with("_created") => {}
            Value::Counter(total) => add(format!("{name}.rate"), metric, Figure::Total(total)),
            Value::Untyped(total) if metric.ends_with("_total") => {
                add(format!("{name}.rate"), metric, Figure::Total(total));
            }
            Value::Gauge(level) | Value::Untyped(level) => add(name, metric, Figure::Level(level)),
            // Buckets and quantiles cannot be added up over seconds as gauges are.
            Value::Histogram(_) | Value::Summary(_) => {}
        }
    }
    all.retain(|series| series.gauge.len() <= LONGEST_NAME);
    // Labels may differ only in letters that a name cannot hold.
    let mut seen = HashSet::new();
    all.retain(|series| seen.insert(series.gauge.clone()));
    all.sort_by_key(|series| RUNTIME_PREFIXES.iter().any(|prefix| series.metric.starts_with(prefix)));
    all
}

impl Figure {
    /// `None` for a total that is new or has fallen, as it does when the server starts again.
    fn reading(self, before: Option<(Figure, f64)>) -> Option<f64> {
        let value = match (self, before) {
            (Figure::Level(level), _) => level,
            (Figure::Total(total), Some((Figure::Total(earlier), seconds))) if total >= earlier => {
                (total - earlier) / seconds
            }
            (Figure::Mean { sum, count }, Some((Figure::Mean { sum: earlier_sum, count: earlier_count }, _)))
                if count > earlier_count =>
            {
                (sum - earlier_sum) / (count - earlier_count)
            }
            _ => return None,
        };
        value.is_finite().then_some(value)
    }
}

impl SeriesReader {
    /// Without patterns, any series may be taken. Those that are named in `ruled` always are.
    pub fn new(patterns: &[String], ruled: BTreeSet<String>) -> SeriesReader {
        let patterns = patterns.iter().map(|pattern| (WildMatch::new(pattern), false)).collect();
        SeriesReader { patterns, ruled, last: BTreeMap::new(), left_out: 0 }
    }

    /// Lines that are not metrics are passed over.
    pub fn parse(body: &[u8]) -> Result<Page, PageError> {
        let text = String::from_utf8_lossy(body);
        if text.lines().nth(MAX_LINES).is_some() {
            return Err(PageError::TooLong);
        }
        let lines = text.lines().filter(|line| line.len() <= LONGEST_LINE).map(|line| Ok(line.to_owned()));
        match Scrape::parse(lines) {
            Ok(scrape) if !scrape.samples.is_empty() => Ok(Page(series_of(&scrape.samples))),
            _ => Err(PageError::NoMetrics),
        }
    }

    fn is_chosen(&mut self, series: &Series) -> bool {
        let mut is_chosen = self.patterns.is_empty();
        for (pattern, has_matched) in &mut self.patterns {
            if pattern.matches(&series.metric) || pattern.matches(&series.gauge) {
                *has_matched = true;
                is_chosen = true;
            }
        }
        is_chosen
    }

    /// The readings of a page that came at that time. A series that has been taken keeps its place for the whole run.
    pub fn read(&mut self, page: &Page, at: Instant) -> Vec<Reading> {
        let mut readings = Vec::new();
        let mut room = MAX_SERIES - self.last.keys().filter(|gauge| !self.ruled.contains(*gauge)).count();
        let mut left_out = 0;
        for series in &page.0 {
            let is_chosen = self.is_chosen(series);
            if !self.last.contains_key(&series.gauge) && !self.ruled.contains(&series.gauge) {
                if !is_chosen || room == 0 {
                    left_out += usize::from(is_chosen);
                    continue;
                }
                room -= 1;
            }
            let before = self.last.insert(series.gauge.clone(), (series.figure, at));
            let before = before.map(|(figure, then)| (figure, (at - then).as_secs_f64()));
            if let Some(value) = series.figure.reading(before) {
                let span = before.filter(|_| matches!(series.figure, Figure::Total(_))).map(|(_, seconds)| seconds);
                let seconds = span.map_or(1, |seconds| seconds.round().max(1.0) as u64);
                readings.push(Reading { gauge: series.gauge.clone(), value, seconds });
            }
        }
        self.left_out = self.left_out.max(left_out);
        readings
    }

    /// The most series of one page that were wanted, and had no room.
    pub fn left_out(&self) -> usize {
        self.left_out
    }

    /// The patterns that no series has matched.
    pub fn unmatched(&self) -> impl Iterator<Item = &WildMatch> {
        self.patterns.iter().filter(|(_, has_matched)| !has_matched).map(|(pattern, _)| pattern)
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    /// The readings of the last page, as text. The pages come two seconds apart.
    fn readings(reader: &mut SeriesReader, pages: &[&str]) -> Vec<String> {
        let began = Instant::now();
        let mut last = Vec::new();
        for (page, index) in pages.iter().zip(0..) {
            last = reader.read(&SeriesReader::parse(page.as_bytes()).unwrap(), began + Duration::from_secs(2 * index));
        }
        last.iter().map(|reading| format!("{} = {} x{}", reading.gauge, reading.value, reading.seconds)).collect()
    }

    fn read_all(pages: &[&str]) -> Vec<String> {
        readings(&mut SeriesReader::new(&[], BTreeSet::new()), pages)
    }

    #[test]
    fn levels_stay_as_they_are_and_totals_become_rates() {
        let page = |total| {
            format!(
                "go_threads 7\n# TYPE sent counter\nsent{{zone=\"a b\",code=\"200\"}} {total}\nsent_created 1e9\n\
                 ticks_total {total}\n# TYPE items_total gauge\nitems_total 3\nqueue_count 4\nbroken NaN\n"
            )
        };
        let levels = ["items_total = 3 x1", "queue_count = 4 x1", "go_threads = 7 x1"];
        assert_eq!(read_all(&[&page(10)]), levels);
        let rates = ["sent.code_200.zone_a_b.rate = 20 x2", "ticks_total.rate = 20 x2"];
        assert_eq!(read_all(&[&page(10), &page(50)]), [&rates[..], &levels].concat());
        assert_eq!(read_all(&[&page(50), &page(10)]), levels, "a restart gives no rate");
    }

    #[test]
    fn a_histogram_gives_the_rate_and_the_mean_of_what_is_new() {
        let page = |sum, count| {
            format!("# TYPE tick histogram\ntick_bucket{{le=\"+Inf\"}} {count}\ntick_sum {sum}\ntick_count {count}\n")
        };
        assert_eq!(read_all(&[&page(100, 10), &page(110, 50)]), ["tick.mean = 0.25 x1", "tick.rate = 20 x2"]);
        assert_eq!(read_all(&[&page(100, 10), &page(100, 10)]), ["tick.rate = 0 x2"]);
    }

    #[test]
    fn patterns_and_thresholds_choose_among_too_many() {
        let page: String = (0..100).map(|id| format!("player{{id=\"{id}\"}} 1\n")).chain(["tps 20".into()]).collect();
        let mut reader = SeriesReader::new(&[], ["tps".into()].into());
        assert_eq!((readings(&mut reader, &[&page]).len(), reader.left_out()), (MAX_SERIES + 1, 100 - MAX_SERIES));
        assert_eq!(readings(&mut reader, &["newcomer 1\ntps 19"]), ["tps = 19 x1"]);

        let mut reader = SeriesReader::new(&["t?s", "player.id_7", "tsp"].map(String::from), BTreeSet::new());
        assert_eq!(readings(&mut reader, &[&page]), ["player.id_7 = 1 x1", "tps = 20 x1"]);
        assert_eq!(reader.unmatched().map(ToString::to_string).collect::<Vec<_>>(), ["tsp"]);
    }

    #[test]
    fn a_page_that_is_something_else_or_too_long_is_refused() {
        let refusal = |page: &str| SeriesReader::parse(page.as_bytes()).err();
        assert_eq!(refusal("<html>\n<p>Metrics are at /metrics</p>"), Some(PageError::NoMetrics));
        assert_eq!(refusal(&"a 1\n".repeat(MAX_LINES + 1)), Some(PageError::TooLong));
        assert_eq!(refusal(&format!("a{{b=\"{}\"}} 1", "c".repeat(LONGEST_LINE))), Some(PageError::NoMetrics));
    }
}
