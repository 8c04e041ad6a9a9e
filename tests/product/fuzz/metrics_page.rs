//! What `--scrape` makes of an endpoint's pages.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use bot_cli::SeriesReader;
use bot_core::verdict::Threshold;

use super::Target;

pub const METRICS_PAGE: Target = Target { name: "metrics_page", seeds, check };

/// Pages, with a zero byte between them.
fn seeds() -> Vec<Vec<u8>> {
    let page = |count: u32| {
        format!(
            "# HELP sent \"All\\n\"\n# TYPE sent counter\nsent{{a=\"b \\\" é\",c=\"\"}} {count}e3 1700000000000\nload -0x1p-2\n\
             # TYPE tick histogram\ntick_bucket{{le=\"+Inf\"}} {count}\ntick_sum 0.{count}\ntick_count {count}\n\
             # TYPE lag summary\nlag{{quantile=\"0.5\"}} NaN\n{{\"a.b\",\"c d\"=\"e\"}} 1\n"
        )
    };
    vec![[1, 5, 2].map(page).join("\0").into()]
}

fn check(input: &[u8]) -> Option<()> {
    let mut reader = SeriesReader::new(&[], BTreeSet::new());
    let mut at = Instant::now();
    let mut names = BTreeSet::new();
    for body in input.split(|&byte| byte == 0) {
        at += Duration::from_secs(1);
        for reading in reader.read(&SeriesReader::parse(body).ok()?, at) {
            assert!(reading.value.is_finite());
            let threshold: Threshold = format!("gauges.{}.max < 1", reading.gauge).parse().unwrap();
            assert_eq!(threshold.gauge(), Some(reading.gauge.as_str()));
            names.insert(reading.gauge);
        }
        assert!(names.len() <= 24);
    }
    Some(())
}
