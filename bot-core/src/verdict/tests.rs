use std::collections::BTreeMap;
use std::time::Duration;

use bot_net::Traffic;

use super::*;
use crate::metrics::{BotCounts, Check, FailureGroup, Timing};

fn criteria(rules: &[&str]) -> Criteria {
    Criteria::new(rules.iter().map(|rule| rule.parse().unwrap()).collect())
}

fn with_timing(timing: Timing) -> Metrics {
    Metrics { timings: [("ask".into(), timing)].into(), ..Metrics::default() }
}

fn fast_samples(count: u64) -> Timing {
    let mut timing = Timing::default();
    timing.record_micros(1000, count);
    timing
}

#[test]
fn each_kind_of_figure_is_read() {
    let mut placed = Timing::default();
    for micros in 1..=1000 {
        placed.record_micros(micros, 1);
    }
    let mut ask = fast_samples(5);
    ask.failed = 2;
    ask.record_unanswered(Duration::from_millis(2));
    let mut metrics = Metrics {
        bots: BotCounts { started: 200, joined: 198, failed: 2 },
        timings: [("login.placed".into(), placed), ("ask".into(), ask)].into(),
        counters: [("moves".into(), 7)].into(),
        checks: [("a".into(), Check { passed: 3, failed: 1 }), ("b".into(), Check { passed: 4, failed: 0 })].into(),
        disconnects: [("kicked".into(), 2), ("closed".into(), 1)].into(),
        undecodable: [("Tick".into(), FailureGroup { count: 3, ..FailureGroup::default() })].into(),
        ..Metrics::default()
    };
    metrics.traffic.received.insert("Tick".into(), Traffic { packets: 30, bytes: 90 });
    for (rule, value, holds) in [
        ("login.placed.p99 < 1ms", Some(0.99), true),
        ("login.placed.p99.9<0.5ms", Some(1.0), false),
        ("ask.failed <= 25%", Some(25.0), true),
        ("ask.count == 62.5%", Some(62.5), true),
        ("ask.unanswered == 0", Some(1.0), false),
        ("ask.unanswered < 13%", Some(12.5), true),
        ("bots.failed < 1%", Some(1.0), false),
        ("bots.online_peak >= 190", Some(190.0), true),
        ("counters.moves > 7", Some(7.0), false),
        ("counters.errors == 0", Some(0.0), true),
        ("checks.a.failed == 25%", Some(25.0), true),
        ("checks.passed != 7", Some(7.0), false),
        ("disconnects < 4", Some(3.0), true),
        ("disconnects.kicked < 2", Some(2.0), false),
        ("undecodable < 3", Some(3.0), false),
        ("undecodable.Tick <= 10%", Some(10.0), true),
        ("nothing.p50 < 1s", None, false),
        ("nothing.failed == 0", None, false),
        ("checks.nothing.failed == 0", None, false),
    ] {
        let judged = &criteria(&[rule]).judge(&metrics, 190).thresholds[0];
        assert_eq!((judged.value, judged.passed), (value, Some(holds)), "{rule}");
    }
}

#[test]
fn an_error_quotes_the_rule() {
    let error = |rule: &str| rule.parse::<Threshold>().unwrap_err().to_string();
    assert_eq!(error("join.p99 < 500"), "in the threshold `join.p99 < 500`: a time needs its unit, as in 500ms");
    assert!(error("bots.faild < 1").ends_with("did you mean `failed`?"));
    assert!(error("disconects < 1").ends_with("did you mean `disconnects`?"));
    for rule in ["join.p99", "join.p101 < 1s", "counters.a < 1%", "bots.failed < nan"] {
        assert!(error(rule).contains(rule));
    }
}

#[test]
fn failed_attempts_are_slowest_unless_they_have_their_own_threshold() {
    let mut ask = fast_samples(9);
    ask.record_failed(Duration::from_micros(10));
    let metrics = with_timing(ask);
    assert!(criteria(&["ask.p90 < 1s"]).judge(&metrics, 0).passed());
    for rule in ["ask.p91 < 1s", "ask.max < 1s", "ask.avg < 1s"] {
        let problem = format!("the threshold `{rule}` is broken: 1 of 10 attempts failed");
        assert_eq!(criteria(&[rule]).judge(&metrics, 0).problems, [problem]);
        assert!(criteria(&[rule, "ask.failed <= 10%"]).judge(&metrics, 0).passed());
    }
}

#[test]
fn a_timing_that_was_never_answered_passes_no_limit_however_generous() {
    let mut ask = Timing::default();
    ask.record_unanswered(Duration::from_millis(2));
    let metrics = with_timing(ask);
    for (rule, seen) in
        [("ask.max < 1ms", "2.00 ms"), ("ask.p50 < 1h", "no samples"), ("ask.failed == 0", "no samples")]
    {
        assert_eq!(
            criteria(&[rule]).judge(&metrics, 0).problems,
            [format!("the threshold `{rule}` is broken: {seen}")]
        );
    }
}

#[test]
fn an_undecodable_packet_fails_the_run_unless_a_threshold_covers_it() {
    let undecodable = [("Tick".into(), FailureGroup { count: 2, ..FailureGroup::default() })].into();
    let metrics = Metrics { undecodable, ..Metrics::default() };
    let problems = |rules| criteria(rules).judge(&metrics, 0).problems;
    assert_eq!(problems(&["undecodable.Tock < 9"]), ["the packet `Tick` was undecodable 2 times"]);
    assert!(problems(&["undecodable.Tick <= 2"]).is_empty() && problems(&["undecodable < 9"]).is_empty());
}

#[test]
fn a_name_that_was_never_counted_does_not_pass_beside_one_very_like_it() {
    let counters = [("errors".into(), 5), ("status_502".into(), 1)].into();
    let metrics = Metrics { counters, disconnects: [("kicked".into(), 1)].into(), ..Metrics::default() };
    for rule in ["counters.erors == 0", "counters.Errors == 0", "disconnects.kick == 0"] {
        assert!(criteria(&[rule]).judge(&metrics, 0).problems[0].contains("never counted; did you mean"), "{rule}");
    }
    let mut meant = criteria(&["counters.status_500 == 0", "counters.deaths == 0", "counters.error == 0"]);
    meant.vocabulary.counters.known.insert("error".into());
    assert!(meant.judge(&metrics, 0).passed());
}

#[test]
fn a_shard_leaves_to_the_merge_only_what_it_cannot_know() {
    let outcomes = |lacks_a_role| {
        let rules = criteria(&["bots.joined >= 9", "trade.p99 < 1s", "ask.p99 < 1us"]);
        let shard = Criteria { scope: Scope::Shard { lacks_a_role }, ..rules };
        shard.judge(&with_timing(fast_samples(1)), 0).thresholds.iter().map(|it| it.passed).collect::<Vec<_>>()
    };
    assert_eq!(outcomes(false), [None, Some(false), Some(false)]);
    assert_eq!(outcomes(true), [None, None, Some(false)]);
}

#[test]
fn a_level_breaks_when_too_many_of_its_bots_are_starved() {
    let problems = |starved: u64, age_ms: u64, rule: &str| {
        let mut metrics = with_timing(fast_samples(100_000));
        metrics.bots.started = 20;
        let mut waiting = Timing::default();
        for _ in 0..starved {
            waiting.record_unanswered(Duration::from_millis(age_ms));
        }
        let open = BTreeMap::from([("ask".into(), waiting)]);
        let so_far = metrics.timings.clone();
        let level = Level { metrics, open: &open, so_far: &so_far, online: 20, hold: Duration::from_secs(4) };
        criteria(&[rule]).judge_level(level).problems
    };
    let p95 = "ask.p95 < 200ms";
    assert_eq!(problems(2, 3000, p95), [format!("the threshold `{p95}` is broken: 2 of 20 bots waited over 2.00 s")]);
    assert!(problems(1, 3000, p95).is_empty() && problems(20, 1000, p95).is_empty());
    assert_eq!(problems(1, 1000, "ask.max < 200ms").len(), 1);
    for rule in ["ask.failed == 0", "bots.failed == 0", "ask.avg < 200ms"] {
        assert_eq!(problems(2, 3000, rule), ["`ask` is no longer answered: 2 of 20 bots waited over 2.00 s"]);
        assert!(problems(1, 3000, rule).is_empty() && problems(20, 1000, rule).is_empty());
    }
    assert!(problems(2, 3000, "ask.unanswered <= 2").is_empty() && problems(2, 3000, "ask.p50 < 200ms").is_empty());
}

#[test]
fn a_rule_on_a_rate_a_gauge_or_a_part_says_what_is_wrong_with_it() {
    for (rule, problem) in [
        ("ask.rate > 5%", "a rate is a number for a second"),
        ("ask.rates > 5", "did you mean `rate`?"),
        ("gauges.depth < 5", "a gauge's figure is `gauges.NAME.min`"),
        ("gauges.depth.max < 5%", "a plain number"),
        ("ask.max{stage=1 < 1s", "is not closed"),
        ("ask.max{stag=1} < 1s", "not `stag`"),
        ("ask.max{stage=} < 1s", "name one stage"),
        ("ask.max{stage=1,stage=2} < 1s", "name one stage"),
        ("bots.failed{stage=1} < 1", "only timings, counters and gauges"),
    ] {
        let error = rule.parse::<Threshold>().unwrap_err();
        assert!(error.problem.contains(problem), "{error}");
    }
}

#[test]
fn braces_name_a_part_unless_they_belong_to_a_name() {
    for (rule, name, stage) in [
        ("ask.p99.9{stage=peak}<1s", "ask", Some("peak")),
        ("ask{ stage = 'peak' }.rate >= 5/s", "ask", Some("peak")),
        ("/users/{id}.p99 < 1s", "/users/{id}", None),
        ("gauges.jobs{stage=\"new\"}.max < 1", "jobs{stage=\"new\"}", None),
        ("gauges.jobs{kind=\"a\"}.rate.max{stage=2}==1", "jobs{kind=\"a\"}.rate", Some("2")),
    ] {
        let threshold: Threshold = rule.parse().unwrap();
        assert_eq!((threshold.name(), threshold.part().stage.as_deref()), (Some(name), stage), "{rule}");
    }
}

#[test]
fn a_shard_leaves_a_least_rate_and_a_gauge_that_it_lacks_to_the_merge() {
    let mut metrics = Metrics { span: Some(Duration::ZERO..Duration::from_secs(2)), ..with_timing(fast_samples(10)) };
    metrics.gauges.insert("own".into(), crate::metrics::Gauge::of(5.0));
    for (rule, outcome) in [
        ("ask.rate >= 9", None),
        ("ask.rate < 5", Some(false)),
        ("ask.failed_rate == 0", Some(true)),
        ("gauges.own.min > 5", Some(false)),
        ("gauges.own.min < 5", None),
        ("gauges.own.max > 5", None),
        ("gauges.own.avg >= 5", Some(true)),
        ("gauges.other.max < 5", None),
    ] {
        let shard = Criteria { scope: Scope::Shard { lacks_a_role: false }, ..criteria(&[rule]) };
        assert_eq!(shard.judge(&metrics, 0).thresholds[0].passed, outcome, "{rule}");
    }
}

#[test]
fn dropped_actions_fail_the_run_unless_a_threshold_covers_them() {
    let mut ask = fast_samples(3);
    ask.record_skipped(Duration::from_millis(1));
    let metrics = Metrics { counters: [("actions_dropped".into(), 1)].into(), ..with_timing(ask) };
    let problems = |rules| criteria(rules).judge(&metrics, 0).problems;
    assert_eq!(problems(&[]), ["1 action of a fixed rate found no free bot"]);
    assert!(problems(&["ask.skipped == 25%"]).is_empty() && problems(&["counters.actions_dropped < 2"]).is_empty());
    for elsewhere in [&["other.skipped < 9"], &["ask.skipped{stage=1} < 9"]] {
        assert!(problems(elsewhere).contains(&"1 action of a fixed rate found no free bot".into()));
    }

    let mut ask = fast_samples(3);
    ask.warm_up_mut().record_skipped(Duration::from_millis(1));
    assert!(criteria(&[]).judge(&Metrics { timings: with_timing(ask).timings, ..metrics }, 0).passed());
}

#[test]
fn a_small_rate_or_reading_is_not_shown_as_none() {
    let shown = [(1.0 / 3600.0, "/s"), (0.05, "/s"), (12.34, "/s"), (0.00421, ""), (19.96, ""), (1500.0, "")];
    assert_eq!(
        shown.map(|(value, unit)| figure(value, unit)),
        ["2.78e-4/s", "0.0500/s", "12.3/s", "0.00421", "20.0", "1500"]
    );
}
