//! What a warm-up leaves out and what it never does, and the plans that are refused.

use serde_json::json;

use super::{scenario, test};

const PLAN: &str = "duration = '20s'\nwarm_up = '5s'";

/// Asks once a second. `first` is the body of the first attempt.
fn asking(first: &str) -> String {
    format!(
        "pcall(bot.time, bot, 'ask', function() {first} end) while true do bot:sleep(1) bot:record('ask', 0.01) end"
    )
}

#[test]
fn it_excuses_only_slowness_that_ends_within_it() {
    for (first, exit) in [("bot:sleep(4.9)", 0), ("bot:sleep(5.1)", 1), ("error('refused')", 1)] {
        test(&scenario(PLAN, &asking(first)), &["ask.max < 1s"]).expect(exit);
    }
    test(&scenario("duration = '20s'", &asking("bot:sleep(4.9)")), &["ask.max < 1s"]).expect(1);
}

#[test]
fn a_failed_bot_or_check_in_it_fails_the_run() {
    for (body, problem) in [
        ("if bot.id == 1 then error('no') end", "1 of 2 bots failed"),
        ("bot:check('fine', bot.id == 1)", "the check `fine` failed 1 of 2 times"),
    ] {
        let workspace = scenario(&format!("{PLAN}\nbots = 2"), &format!("{body} bot:sleep(99)"));
        test(&workspace, &[]).expect(1);
        assert_eq!(workspace.json("s.json")["problems"], json!([problem]));
    }
}

#[test]
fn a_server_that_dies_in_it_fails_the_run() {
    let ask = "bot:send('chat', { message = 'hi' }) bot:expect('update_time', { timeout = 999 })";
    let workspace = scenario(PLAN, &format!("bot:join() while true do bot:time('ask', function() {ask} end) end"));
    workspace.write(
        "server.lua",
        "return function(client)
          local name = client:expect('login_start').username
          client:send('success', { uuid = '00000000-0000-0000-0000-000000000001', username = name })
          client:send('login', {}, { loose = true })
          client:send('position', {}, { loose = true })
          for _ = 1, 3 do client:expect('chat') client:send('update_time', {}, { loose = true }) end
          client:sleep(999)
        end",
    );
    workspace.run("test s.toml --server server.lua --summary s.json").expect(1);
    let summary = workspace.json("s.json");
    assert_eq!(summary["failures"]["silent"]["count"], 1, "{}", summary["failures"]);
    let ask = &summary["timings"]["ask"];
    assert_eq!([&ask["count"], &ask["unanswered"], &ask["warm_up"]["count"]], [0, 1, 3]);
}

#[test]
fn what_was_measured_only_in_it_passes_no_rule_on_the_rest() {
    let workspace = scenario(PLAN, "bot:record('load', 2) bot:gauge('depth', 3) bot:sleep(99)");
    for rule in ["load.p99 < 1h", "gauges.depth.max < 9"] {
        let printed = test(&workspace, &[rule]).expect(1).stdout;
        assert!(printed.contains("is broken: only 1 sample in the warm-up; `{stage=warm_up}` judges"), "{printed}");
    }
    let rules = ["load.p99{stage=warm_up} < 3s", "gauges.depth.max{stage=warm_up} == 3", "load.failed == 0"];
    let printed = test(&workspace, &rules).expect(0).stdout;
    assert!(printed.contains("Timing in warm-up") && printed.contains("Gauge in warm-up"), "{printed}");
}

#[test]
fn a_plain_run_has_a_ramp_and_a_hold() {
    let workspace = scenario("bots = 4\nramp = '4s'\nduration = '10s'", "bot:count('n') bot:sleep(2.5) bot:count('n')");
    test(&workspace, &["counters.n{stage=ramp} == 6", "counters.n{stage=hold} == 2", "counters.n{behaviour=a} == 8"])
        .expect(0);
    let stage = |name, from, to| json!({"name": name, "from_s": from, "to_s": to, "bots": 4, "rate": null});
    assert_eq!(
        workspace.json("s.json")["run"]["load"],
        json!({
            "shape": "bots",
            "bots": 4,
            "stages": [stage("ramp", 0.0, 4.0), stage("hold", 4.0, 10.0)],
            "behaviours": [{"name": "a", "weight": 1}],
        })
    );
}

#[test]
fn a_plan_that_could_not_be_judged_is_refused() {
    let peak = "stages = [{ bots = 1, over = 0 }, { bots = 1, over = 5, name = 'peak' }]";
    let knee = "bots = 2\nknee = { step = 1, hold = '5s' }";
    for (keys, flags, reason) in [
        ("duration = 5", "--warm-up 5s", "the warm-up would last the whole run"),
        (peak, "--threshold 'a.max{stage=paek} < 1s'", "did you mean `peak`?"),
        (peak, "--threshold 'a.max{stage=3} < 1s'", "there is no stage `3` among the run's 2"),
        (peak, "--threshold 'a.max{stage=1} < 1s'", "the stage `1` lasts no time"),
        (peak, "--threshold 'a.max{stage=warm_up} < 1s'", "the stage `warm_up` lasts no time"),
        (peak, "--threshold 'a.max{behaviour=b} < 1s'", "there is no behaviour `b`; the run has `a`"),
        ("stages = [{ bots = 1, over = 1, name = '2' }]", "", "a stage cannot be named `2`"),
        ("stages = [{ bots = 1, over = 1, name = 'x' }, { bots = 1, over = 1, name = 'x' }]", "", "has that name"),
        (knee, "--fail-fast", "takes no --fail-fast"),
        (knee, "--warm-up 5s", "the knee's whole first level"),
        (knee, "--threshold 'a.max{stage=2} < 1s'", "cannot name a stage"),
    ] {
        scenario(keys, "").run(&format!("check s.toml {flags}")).expect_error(2, reason);
    }
}
