//! Live bots: one on the caller's runtime, stores, and the verdict.

use bot_core::store::{Table, Value};
use bot_core::{Behaviour, Bot, Failure, Outcome, Role, Schedule, Script, Setup, Swarm, Tracking, cause, fields};

use super::{in_time, seconds, server, setup_against};
use crate::support::program::Workspace;

async fn ask(bot: &Bot, n: u8) -> Outcome<u8> {
    bot.connect().await?;
    bot.send_named("Ask", fields! { n: n })?;
    bot.time("ask", bot.expect_named("Answer", |_| true)).await?.get("n")
}

#[tokio::test]
async fn one_bot_returns_its_value_or_its_own_failure() {
    let server = server();
    let here = std::thread::current().id();
    let answer = setup_against(&server).run_one(async |bot| Ok((ask(&bot, 4).await?, std::thread::current().id())));
    assert_eq!(in_time(answer).await, Ok((8, here)));

    let closed = in_time(setup_against(&server).run_one(async |bot| ask(&bot, 0).await)).await;
    assert_eq!(closed.unwrap_err().cause, cause::CLOSED);

    let own = || Failure::new(bot_core::Cause::lasting("no_gold"), "the purse is empty");
    assert_eq!(in_time(setup_against(&server).run_one(async move |_| Err::<(), _>(own()))).await, Err(own()));
}

async fn visit(bot: Bot) -> Outcome<i64> {
    bot.store(|store| {
        let visits = store.get("visits").and_then(Value::as_i64).unwrap_or(0) + 1;
        store.set("visits", visits);
        visits
    })
}

#[tokio::test]
async fn a_store_is_kept_across_runs_and_shared_with_scripts() {
    let workspace = Workspace::new();
    let server = server();
    let setup = || {
        let mut setup: Setup = setup_against(&server);
        setup.stores = Some(workspace.path("stores"));
        setup
    };
    assert_eq!(setup().run_one(visit).await, Ok(1));

    let script = Script::new("a.lua", "return function(bot) bot.store.visits = bot.store.visits + 10 end").unwrap();
    Swarm::new(setup(), Role::lua(script), Schedule::ramp(1, seconds(0.0), None).unwrap()).run().await.unwrap();
    assert_eq!(setup().run_one(visit).await, Ok(12));

    // A bot that its caller gives up on has saved its change, and lets go of the store.
    let (visited, mut has_visited) = tokio::sync::mpsc::unbounded_channel();
    let endless = setup().run_one(async move |bot| {
        visited.send(visit(bot.clone()).await).unwrap();
        bot.sleep(seconds(999.0)).await;
        Ok(())
    });
    tokio::select! {
        outcome = endless => panic!("{outcome:?}"),
        visits = has_visited.recv() => assert_eq!(visits, Some(Ok(13))),
    }

    let after_bad_change = setup().run_one(async |bot| {
        let refused = bot.store(|store| {
            store.remove("visits");
            store.set(Table::default(), true);
        });
        assert!(refused.unwrap_err().message.contains("cannot be saved"));
        visit(bot).await
    });
    assert_eq!(after_bad_change.await, Ok(14));
}

#[tokio::test]
async fn a_store_that_cannot_be_opened_fails_its_bot() {
    let workspace = Workspace::new();
    let mut setup = setup_against(&server());
    setup.stores = Some(workspace.write("file", "").path("file"));
    assert!(setup.run_one(visit).await.unwrap_err().message.contains("cannot keep stores in"));
}

#[tokio::test]
async fn a_swarm_is_judged_and_says_what_it_tracked() {
    let server = server();
    for (threshold, passes) in [("ask.p99 < 1h", true), ("bots.joined >= 5", false)] {
        let asking = async |bot: Bot| ask(&bot, 1).await.map(drop);
        let schedule = Schedule::ramp(4, seconds(0.0), None).unwrap();
        let mut swarm = Swarm::new(setup_against(&server), Role::rust(asking), schedule);
        swarm.roles.push(Role::rust(asking.with_tracking(Tracking::Nothing)));
        let report = in_time(swarm.run_judged(vec![threshold.parse().unwrap()])).await.unwrap();
        assert_eq!(report.verdict.passed(), passes, "{:?}", report.verdict);
        assert_eq!(report.tracked, [Tracking::World, Tracking::Nothing]);
    }
}

#[tokio::test]
async fn a_bot_has_the_password_of_the_environment() {
    // A test cannot safely change its own environment, so this one starts itself again.
    if std::env::var_os("HAS_STARTED_AGAIN").is_none() {
        let output = std::process::Command::new(std::env::current_exe().unwrap())
            .arg("a_bot_has_the_password_of_the_environment")
            .envs([("HAS_STARTED_AGAIN", "1"), ("SOCKBOT_PASSWORD", "sesame")])
            .output()
            .unwrap();
        assert!(String::from_utf8_lossy(&output.stdout).contains("ok. 1 passed"), "{output:?}");
        return;
    }
    let password = setup_against(&server()).run_one(async |bot| Ok(bot.account("password").map(String::from))).await;
    assert_eq!(password, Ok(Some("sesame".into())));
}
