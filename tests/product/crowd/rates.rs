use bot_core::{Bot, Rate, Role, Schedule, Shard, Stage, Swarm, fields};

use super::{Counts, at_once, lua, rehearse, run_on_three_threads, swarm_of};
use crate::rust::seconds;
use crate::support::program::Workspace;

/// One rate of questions that take `tenths` to answer, in each language.
fn in_both_languages(per_second: f64, duration: f64, tenths: u8) -> [Role; 2] {
    let script = format!("bot:at_rate('ask', {per_second}, function() ask({tenths}) end, {{ duration = {duration} }})");
    let rust = Role::rust(async move |bot: Bot| {
        bot.connect().await?;
        let ask = async || {
            bot.send_named("Ask", fields! { n: tenths })?;
            bot.expect_named("Answer", |_| true).await.map(drop)
        };
        bot.at_rate(Rate::new("ask", per_second).duration(seconds(duration)), ask).await
    });
    [lua(&script), rust]
}

/// Each planned action has either reached the mock or been counted as dropped. Returns the dropped ones.
#[track_caller]
fn assert_accounted_for(counts: &Counts, planned: u64) -> u64 {
    let timing = &counts.bots.timings["ask"];
    assert_eq!(counts.bots.bots.failed, 0, "{:?}", counts.bots.failures);
    assert_eq!(timing.attempts(), counts.asked());
    assert_eq!(timing.skipped, counts.counter("actions_dropped"));
    assert_eq!(timing.attempts() + timing.skipped, planned);
    timing.skipped
}

#[test]
fn the_rate_is_the_same_for_a_slow_server_and_any_number_of_bots() {
    for (bots, tenths) in [(1, 0), (7, 0), (300, 0), (120, 20)] {
        for role in in_both_languages(50.0, 10.0, tenths) {
            let counts = rehearse(swarm_of(vec![role], at_once(bots)), "");
            assert_eq!(assert_accounted_for(&counts, 500), 0, "{bots} bots");
            assert_eq!((0..10).map(|second| counts.asked_in_second(second)).collect::<Vec<_>>(), [50; 10]);
        }
    }
}

#[test]
fn what_finds_no_free_bot_is_counted() {
    for role in in_both_languages(50.0, 10.0, 10) {
        let counts = rehearse(swarm_of(vec![role], at_once(10)), "");
        // Ten bots that each take a second can do ten a second.
        assert!((395..=400).contains(&assert_accounted_for(&counts, 500)), "{:?}", counts.bots.counters);
    }
}

#[test]
fn a_stall_weighs_as_much_as_the_actions_that_it_held_up() {
    for role in in_both_languages(100.0, 20.0, 0) {
        let counts = rehearse(swarm_of(vec![role], at_once(5)), "stall_from = 5\nstall_to = 15");
        assert!((980..=990).contains(&assert_accounted_for(&counts, 2000)), "{:?}", counts.bots.counters);
        // Only five requests were slow, but half the actions were due in the stall, evenly over its 10 s.
        let p75 = counts.bots.timings["ask"].percentile(75.0).unwrap();
        assert!((4900.0..5100.0).contains(&p75), "{p75}");
    }
}

#[test]
fn a_stall_that_outlasts_the_run_is_counted_up_to_its_end() {
    for role in in_both_languages(100.0, 60.0, 0) {
        let schedule = Schedule::ramp(5, seconds(0.0), Some(seconds(10.0))).unwrap();
        let counts = rehearse(swarm_of(vec![role], schedule), "stall_from = 8\nstall_to = 11");
        // Those of the last 0.1 s were not yet overdue.
        assert_accounted_for(&counts, 990);
        assert_eq!(counts.bots.timings["ask"].unanswered, 5);
        assert!(counts.bots.timings["ask"].percentile(90.0) > Some(900.0));
    }
}

#[test]
fn bots_that_come_and_go_lose_no_action() {
    let stage = |bots, over| Stage::Population { bots, over: seconds(over) };
    for role in in_both_languages(2.0, 29.0, 0) {
        let schedule = Schedule::of(&[stage(40, 5.0), stage(1, 10.0), stage(1, 15.0)]).unwrap();
        let counts = rehearse(swarm_of(vec![role], schedule), "");
        assert_eq!(assert_accounted_for(&counts, 58), 0);
        assert_eq!((0..29).map(|second| counts.asked_in_second(second)).collect::<Vec<_>>(), [2; 29]);
    }
}

#[test]
fn the_shards_that_have_the_behaviour_share_its_rate() {
    let asked_by_shard = |askers: u32, of: u64| -> Vec<u64> {
        let run = |index| {
            let [asker, _] = in_both_languages(10.1, 10.0, 0);
            let roles = vec![Role { weight: askers, ..asker }, Role { weight: 12 - askers, ..lua("") }];
            rehearse(Swarm { shard: Shard { index, of }, ..swarm_of(roles, at_once(12)) }, "").asked()
        };
        (1..=of).map(run).collect()
    };
    assert_eq!(asked_by_shard(6, 1), [101]);
    assert_eq!(asked_by_shard(6, 3), [34, 34, 33]);
    assert_eq!(asked_by_shard(2, 4), [51, 0, 50, 0]);
    assert_eq!(asked_by_shard(12, 20).iter().sum::<u64>(), 101);
}

#[test]
fn a_failed_action_ends_its_bot_unless_it_is_not_to_raise() {
    let run = |raise| {
        let body = format!("bot:at_rate('ask', 4, function() ask(2, 0.1) end, {{ duration = 1, raise = {raise} }})");
        let counts = rehearse(swarm_of(vec![lua(&format!("{body} bot:sleep(1)"))], at_once(1)), "");
        (counts.asked(), counts.bots.timings["ask"].failed, counts.bots.failures.contains_key("timeout"))
    };
    assert_eq!(run(true), (1, 1, true));
    assert_eq!(run(false), (4, 4, false));
}

#[tokio::test]
async fn threads_share_one_rate() {
    for role in in_both_languages(100.0, 1.0, 0) {
        let counts = run_on_three_threads(role, 30).await;
        assert_accounted_for(&counts, 100);
    }
}

#[test]
fn dropped_actions_fail_the_run_unless_a_threshold_allows_for_them() {
    let workspace = Workspace::new();
    let slow = "return function(bot) bot:at_rate('nap', 10, function() bot:sleep(0.2) end, { duration = 20 }) end";
    workspace.write("bot.lua", slow);
    let test = |flags: &str| workspace.run(&format!("test bot.lua -p minecraft {flags}"));
    assert!(test("").expect(1).stdout.contains("actions of a fixed rate found no free bot"));
    test("--bots 3").expect(0);
    test("--threshold 'nap.skipped <= 51%'").expect(0);
    test("--threshold 'nap.skipped <= 48%'").expect(1);
    test("--threshold 'counters.actions_dropped <= 101'").expect(0);
}

#[test]
fn the_rate_goes_on_while_no_bot_takes_part() {
    let body = "pcall(bot.at_rate, bot, 'ask', 10, function() ask() error('away') end, { duration = 10 })
                bot:sleep(5.05) bot:at_rate('ask', 10, ask, { duration = 10 })";
    assert_eq!(assert_accounted_for(&rehearse(swarm_of(vec![lua(body)], at_once(1)), ""), 100), 49);
}
