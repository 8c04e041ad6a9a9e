use std::time::Duration;

use bot_core::metrics::Gauge;
use bot_core::verdict::Verdict;
use bot_core::{Sample, Shard};

use super::{charts_of_both, render};
use crate::results::{RunInfo, Summary, Totals};

/// A run of so many seconds. `fill` is given each sample, and the second that it ends.
fn run(duration: f64, fill: impl Fn(&mut Sample, f64)) -> Summary {
    let mut totals = Totals::default();
    for second in 0..duration.ceil() as u64 {
        let end = duration.min(second as f64 + 1.0);
        let mut sample = Sample::default();
        sample.metrics.span = Some(Duration::from_secs(second)..Duration::from_secs_f64(end));
        fill(&mut sample, end);
        totals.add(1_000_003 + second, &sample, true);
    }
    let mut info = RunInfo::unstarted(Shard::WHOLE, None);
    info.interrupted = false;
    info.duration_s = duration;
    info.plan.insert("load".into(), String::new());
    Summary::new(info, totals, Verdict::default(), None)
}

fn time(sample: &mut Sample, name: &str, milliseconds: u64, count: u64) {
    sample.metrics.timings.entry(name.into()).or_default().record_micros(milliseconds * 1000, count);
}

/// The values of a line, in the first chart with that title and aspect.
fn values<'a>(page: &'a str, (title, aspect): (&str, &str), line: &str) -> Vec<&'a str> {
    let after = |text: &'a str, mark: String| text.split_once(&mark).unwrap_or_else(|| panic!("no {mark}")).1;
    let chart = after(page, format!("<b>{title}</b> <span class=\"faint\">{aspect}<"));
    let chart = chart.split("</figure>").next().unwrap();
    after(chart, format!("data-name=\"{line}\" data-values=\"")).split('"').next().unwrap().split('|').collect()
}

/// 50 bots ask 100 times a second. In the last 30 ms they leave, after one slow answer and one failure.
fn steady(seconds: f64) -> Summary {
    run(seconds + 0.03, |sample, end| {
        if end <= seconds {
            sample.online = 50;
            time(sample, "ask", 1, 100);
        } else {
            time(sample, "ask", 900, 1);
            sample.metrics.bots.failed = 1;
        }
    })
}

#[test]
fn a_partial_last_second_draws_no_cliff_and_hides_nothing() {
    for seconds in [5.0, 1300.0] {
        let page = render(&steady(seconds));
        assert!(values(&page, ("ask", "a second"), "ok").iter().all(|&it| it == "100"), "{seconds}");
        assert!(values(&page, ("Bots", "online"), "online").iter().all(|&it| it == "50"), "{seconds}");
        assert_eq!(values(&page, ("ask", "latency"), "p99").last(), Some(&"1.00 ms"));
        assert_eq!(values(&page, ("ask", "latency"), "max").last(), Some(&"893 ms"));
        assert_ne!(values(&page, ("Failures", "a second"), "failed bots").last(), Some(&"0"));
        assert!(!page.contains("Against bots online"), "one level of load is no curve");
    }
}

#[test]
fn bots_that_are_dropped_in_the_last_moment_do_draw_a_cliff() {
    let summary = run(3.5, |sample, end| {
        sample.online = if end <= 3.0 { 50 } else { 0 };
        sample.metrics.disconnects.insert("closed".into(), 50 - sample.online);
    });
    assert_eq!(values(&render(&summary), ("Bots", "online"), "online"), ["50", "50", "0"]);
}

#[test]
fn against_bots_online_each_level_pools_its_seconds_until_the_peak() {
    let summary = run(9.0, |sample, end| {
        let (online, cpu) =
            [(0, 1), (10, 10), (10, 20), (20, 40), (30, 70), (30, 90), (20, 99), (10, 99), (0, 1)][end as usize - 1];
        sample.online = online;
        sample.metrics.gauges.insert("server.cpu_percent".into(), Gauge::of(cpu.into()));
        time(sample, "server_tick", online.max(1) * 5, 1);
    });
    let page = render(&summary);
    let against = page.split_once("Against bots online").unwrap().1;
    assert!(against.contains("data-at=\"333=10 bots|667=20 bots|1000=30 bots\""), "{against}");
    assert_eq!(values(against, ("server.cpu_percent", "of one core"), "avg"), ["15.0%", "40.0%", "80.0%"]);
    let ticks = values(against, ("Server ticks", "a second"), "ticks");
    assert_eq!(ticks.iter().map(|it| it.parse::<f64>().unwrap().round()).collect::<Vec<_>>(), [20.0, 10.0, 7.0]);
}

#[test]
fn two_runs_of_different_lengths_share_each_chart() {
    let page = charts_of_both(&steady(3.0), &steady(5.0)).into_string();
    assert_eq!(values(&page, ("ask", "a second"), "base ok"), ["100"; 3]);
    assert_eq!(values(&page, ("ask", "a second"), "new ok"), ["100"; 5]);
}

#[test]
fn the_report_of_twelve_hours_is_small() {
    let summary = run(12.0 * 3600.0, |sample, end| {
        let second = end as u64;
        sample.online = second / 10;
        if second.is_multiple_of(50) {
            for (index, name) in (0..).zip(["a", "b", "c", "d", "e", "f"]) {
                time(sample, name, 1 + (second * 7 + index) % 97, 1 + second % 13);
                sample.metrics.gauges.insert(name.into(), Gauge::of((second % 997) as f64 / 7.0));
            }
        }
    });
    let page = render(&summary);
    assert!(values(&page, ("f", "latency"), "p95").len() > 100);
    assert!(page.len() < 300_000, "{}", page.len());
}

#[test]
fn a_run_of_a_moment_has_its_charts() {
    let page = render(&run(0.25, |sample, _| time(sample, "ask", 1, 5)));
    assert_eq!(values(&page, ("ask", "a second"), "ok"), ["20"]);
}
