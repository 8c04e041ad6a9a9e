use bot_core::{Bot, Meeting, Role, Schedule, Shard, Swarm, fields};

use super::{Counts, at_once, lua, rehearse, run_on_three_threads, swarm_of};
use crate::rust::seconds;

/// The seconds in which questions reached the mock, each with their number.
fn bursts(counts: &Counts) -> Vec<(u64, u64)> {
    (0..300).map(|second| (second, counts.asked_in_second(second))).filter(|burst| burst.1 > 0).collect()
}

fn play(bots: u64, body: &str) -> Counts {
    rehearse(swarm_of(vec![lua(body)], at_once(bots)), "")
}

#[test]
fn all_act_when_the_last_of_a_long_ramp_has_come() {
    let rust = Role::rust(async |bot: Bot| {
        bot.connect().await?;
        bot.count("met", bot.meet("go").await? as i64);
        bot.send_named("Ask", fields! { n: 0 })?;
        bot.expect_named("Answer", |_| true).await.map(drop)
    });
    let roles = vec![lua("bot:count('met', bot:meet('go')) ask()"), rust];
    let counts = rehearse(swarm_of(roles, Schedule::ramp(10, seconds(200.0), None).unwrap()), "");
    assert_eq!((bursts(&counts), counts.counter("met")), (vec![(180, 10)], 100));
}

#[test]
fn a_meeting_can_be_held_again_and_again() {
    let counts = play(4, "for _ = 1, 3 do bot:sleep(bot.id) bot:meet('round') ask() end");
    assert_eq!(bursts(&counts), [(4, 4), (8, 4), (12, 4)]);
}

#[test]
fn nobody_waits_for_a_bot_that_has_failed_or_left() {
    let counts = play(
        6,
        "if bot.id == 1 then bot:sleep(3) error('broken') elseif bot.id == 2 then return bot:sleep(5) end
         if bot.id == 3 then bot:after(1, function() bot:quit() end) end
         bot:count('met', bot:meet('go')) ask()",
    );
    assert_eq!((bursts(&counts), counts.counter("met"), counts.bots.bots.failed), (vec![(5, 3)], 9, 1));
}

#[test]
fn nobody_waits_for_a_script_that_cannot_come() {
    let roles = vec![lua("bot:meet('go') ask()"), lua("bot:sleep(20)"), lua("bot:sleep(9) bot:meet('other') ask()")];
    assert_eq!(bursts(&rehearse(swarm_of(roles, at_once(6)), "")), [(0, 2), (9, 2)]);
}

#[test]
fn a_timeout_lets_all_who_wait_go_together_and_says_how_many_came() {
    let counts = play(
        4,
        "bot:sleep(bot.id == 4 and 100 or bot.id) if bot.id == 4 then return end
         local _, failure = pcall(bot.meet, bot, 'go', { timeout = 5 }) ask() error(failure)",
    );
    assert_eq!(bursts(&counts), [(6, 3)]);
    let message = &counts.bots.failures["timeout"].messages[0];
    assert!(message.ends_with("only 3 of 4 bots came to `go` within 5s"), "{message}");
}

#[test]
fn groups_go_as_they_fill_and_the_rest_go_last() {
    let counts = play(8, "bot:sleep(bot.id) bot:meet('party', { bots = 3 }) ask()");
    assert_eq!(bursts(&counts), [(3, 3), (6, 3), (8, 2)]);
}

#[test]
fn a_meeting_that_is_held_once_does_not_hold_up_a_bot_that_comes_again() {
    let body = "bot:sleep(bot.id) for _ = 1, bot.id == 1 and 2 or 1 do bot:meet('go', { once = true }) ask(20) end bot:sleep(99)";
    assert_eq!(bursts(&play(3, body)), [(3, 3), (5, 1)]);
}

#[test]
fn a_shard_waits_for_its_own_bots_only() {
    let swarm = swarm_of(vec![lua("bot:sleep(bot.id) bot:meet('go') ask()")], at_once(10));
    assert_eq!(bursts(&rehearse(Swarm { shard: Shard { index: 2, of: 3 }, ..swarm }, "")), [(8, 3)]);
}

#[tokio::test]
async fn bots_wait_for_those_of_other_threads() {
    let arrived = std::sync::Arc::new(std::sync::atomic::AtomicU64::new(0));
    let role = Role::rust(async move |bot: Bot| {
        for round in 1..=5 {
            bot.sleep(seconds(0.002 * bot.id() as f64)).await;
            arrived.fetch_add(1, std::sync::atomic::Ordering::SeqCst);
            let met = bot.meet(Meeting { timeout: Some(seconds(100.0)), ..Meeting::from("go") }).await?;
            bot.check("together", met == 12 && arrived.load(std::sync::atomic::Ordering::SeqCst) >= 12 * round);
        }
        Ok(())
    });
    let check = run_on_three_threads(role, 12).await.bots.checks["together"];
    assert_eq!((check.passed, check.failed), (60, 0));
    let counts = run_on_three_threads(lua("if bot.id > 2 then bot:count('met', bot:meet('go')) ask() end"), 12).await;
    assert_eq!((counts.counter("met"), counts.asked()), (100, 10));
}
