//! `--fail-fast` ends a run that is lost, and no other.

use super::{scenario, test};

const PLAN: &str = "fail_fast = true
    stages = [{ bots = 1, over = 0 }, { bots = 1, over = 10, name = 'first' }, { bots = 10, over = 9 }, { bots = 10, over = 81 }]";

/// Each bot measures once a second. The first does `once` at 2.5 s.
fn steady_but(once: &str) -> String {
    format!(
        "bot:every(1, function() bot:record('ask', 0.01) bot:gauge('depth', 5) bot:check('fine', true) end)
        if bot.id == 1 then bot:sleep(2.5) {once} end
        bot:sleep(999)"
    )
}

#[test]
fn it_ends_a_run_in_the_second_in_which_that_is_lost() {
    for (once, rule, second) in [
        ("error('no')", "ask.count > 0", 3),
        ("error('no')", "bots.failed < 10%", 3),
        ("bot:check('fine', false)", "ask.count > 0", 3),
        ("bot:check('fine', false)", "checks.passed == 100%", 3),
        ("bot:record('ask', 2)", "ask.max < 1s", 3),
        ("bot:record('ask', false)", "ask.avg < 1s", 3),
        ("bot:record('ask', false)", "ask.failed == 0", 3),
        ("bot:record('ask', false)", "ask.failed <= 0%", 3),
        ("bot:record('ask', false)", "ask.failed_rate < 0.01", 3),
        ("bot:gauge('depth', 9)", "gauges.depth.max < 9", 3),
        ("bot:gauge('depth', 1)", "gauges.depth.min >= 2", 3),
        ("", "bots.joined > 10", 1),
        // A stage is judged at the sample after its last attempt has ended.
        ("bot:record('ask', 2)", "ask.p95{stage=first} < 1s", 11),
        ("bot:time('ask', function() bot:sleep(12) end)", "ask.p95{stage=first} < 1s", 16),
        ("", "ask.rate{stage=first} > 2", 11),
    ] {
        let workspace = scenario(PLAN, &steady_but(once));
        assert!(test(&workspace, &[rule]).expect(1).stderr.contains("Ending the run: "), "{rule}");
        let summary = workspace.json("s.json");
        assert_eq!(summary["run"]["duration_s"], f64::from(second), "{rule}");
        assert_eq!(summary["run"]["ended_early"], true);
        assert!(summary["problems"].as_array().unwrap().len() > 1, "{rule}: {}", summary["problems"]);
    }
}

#[test]
fn it_lets_a_run_recover() {
    for (once, rule) in [
        ("error('no')", "bots.failed <= 10%"),
        ("bot:check('fine', false)", "checks.passed > 99%"),
        ("bot:record('ask', 2)", "ask.p99 < 1s"),
        ("bot:record('ask', 2)", "ask.avg < 20ms"),
        ("bot:record('ask', false)", "ask.p99 < 1s"),
        ("bot:record('ask', false)", "ask.failed < 1%"),
        ("bot:record('ask', false)", "ask.failed_rate <= 0.01"),
        ("bot:gauge('depth', 99)", "gauges.depth.avg < 6"),
        ("bot:count('debt', 5) bot:sleep(9) bot:count('debt', -5)", "counters.debt == 0"),
        ("bot:time('slow', function() bot:sleep(20) end)", "slow.unanswered == 0"),
        ("bot:time('slow', function() bot:sleep(20) end)", "slow.count{stage=first} == 1"),
        ("", "ask.rate > 5"),
        ("", "bots.started == 10"),
    ] {
        let workspace = scenario(PLAN, &steady_but(once));
        test(&workspace, &[rule]).expect(0);
        assert_eq!(workspace.json("s.json")["run"]["duration_s"], 100.0, "{rule}");
    }
    let workspace = scenario(&format!("warm_up = 3\n{PLAN}"), &steady_but("bot:record('ask', 2)"));
    test(&workspace, &["ask.max < 1s"]).expect(0);
}

#[test]
fn a_shard_that_it_ends_writes_its_results_and_fails_the_merge() {
    let workspace = scenario("bots = 2\nduration = '1h'", "bot:check('fine', false) bot:sleep(9999)");
    let start = |shard| workspace.start(&format!("run s.toml --fail-fast --shard {shard}/2 --summary {shard}.json"));
    for shard in [1, 2].map(start) {
        shard.finish().expect(1);
    }
    // On a busy machine, one may have ended before the other began.
    let mut second = workspace.json("2.json");
    second["run"]["started_at"] = workspace.json("1.json")["run"]["started_at"].clone();
    workspace.write("2.json", &second.to_string());
    let merged = workspace.run("merge 1.json 2.json --threshold 'checks.failed <= 2'").expect(1);
    assert!(merged.stdout.ends_with("FAILED\n  the run was ended early, since it could no longer pass\n"));
}
