//! Timeouts, timers, packets by name and tracking, in virtual time.

use bot_core::{Behaviour, Bot, Direction, EventKind, Outcome, Position, Role, Tracking, cause, fields};
use futures::FutureExt;
use futures::future::LocalBoxFuture;
use serde_json::json;

use super::{seconds, stage};
use crate::support::scene::Stage;

type Wait = for<'a> fn(&'a Bot) -> LocalBoxFuture<'a, Outcome>;

#[test]
fn every_wait_takes_a_timeout() {
    let waits: [(Wait, &str); 4] = [
        (|bot| Box::pin(bot.join().timeout(seconds(2.0))), "did not let the bot in"),
        (
            |bot| Box::pin(async { bot.expect_named("success", |_| true).timeout(seconds(2.0)).await.map(drop) }),
            "no `success` came",
        ),
        (
            |bot| {
                Box::pin(async { bot.expect_event(EventKind::Death, |_| true).timeout(seconds(2.0)).await.map(drop) })
            },
            "no `death` event came",
        ),
        (
            |bot| Box::pin(async { bot.events(EventKind::Chat).recv().timeout(seconds(2.0)).await.map(drop) }),
            "no `chat` event came",
        ),
    ];
    for (wait, words) in waits {
        let mut scene = Stage::new("minecraft@1.16.5", "").cast(Role::rust(async move |bot: Bot| {
            bot.connect().await?;
            wait(&bot).await
        }));
        assert_eq!(scene.wait(1.9).failure(), "");
        let failure = scene.wait(0.2).failure();
        assert!(failure.starts_with("timeout: ") && failure.contains(&format!("{words} within 2s")), "{failure}");
    }
}

#[test]
fn packets_go_by_name_and_none_slips_between_two_waits() {
    let mut scene = stage().cast(Role::rust(async |bot: Bot| {
        let mut news = bot.packets_named("News")?;
        bot.connect().await?;
        bot.send_named("Ask", fields! { n: 4 })?;
        for _ in 0..2 {
            let packet = bot.expect_named(["Answer", "News"], |it| it.get::<u8>("n") != Ok(1)).await?;
            bot.print(format!("{} {}", packet.name(), packet.fields()));
        }
        let first = news.recv().await?;
        bot.print(format!("{} {} {}", first.get::<u8>("n")?, bot.has("Ask"), bot.has("Aks")));
        bot.print(bot.send_named("Ask", fields! {}).is_err());
        first.get("m")
    }));
    assert_eq!(scene.sent()[0]["fields"], json!({"n": 4}));
    scene.send_all(&[("News", json!({"n": 1})), ("Answer", json!({"n": 8})), ("News", json!({"n": 9}))]);
    assert_eq!(scene.printed(), [r#"Answer {"n":8}"#, r#"News {"n":9}"#, "1 true false", "true"]);
    assert!(scene.failure().starts_with("script: in `News`, there is no field `m`"), "{}", scene.failure());
}

#[test]
fn other_packets_do_not_put_a_timeout_off_and_a_close_ends_the_wait() {
    let waiting = || {
        stage().cast(Role::rust(async |bot: Bot| {
            bot.connect().await?;
            let failure = bot.expect_named("Answer", |_| false).timeout(seconds(2.0)).await.unwrap_err();
            bot.print(failure.cause);
            Ok(())
        }))
    };
    assert_eq!(waiting().wait(1.5).send("Answer", json!({})).wait(0.6).printed(), ["timeout"]);
    assert_eq!(waiting().close().printed(), ["closed"]);
}

#[test]
fn a_misspelt_packet_is_named() {
    let mut scene = stage().cast(Role::rust(async |bot: Bot| bot.expect_named("Anser", |_| true).await.map(drop)));
    assert!(scene.wait(0.1).failure().contains("did you mean `Answer`?"), "{}", scene.failure());
}

#[test]
fn a_timer_ticks_and_skips_as_a_scripts_does() {
    for busy in [0.5, 1.0, 2.5] {
        let mut lua = stage().play(&format!(
            "bot:every(1, function()
               print(math.floor(bot:now() * 10 + 0.5))
               bot:time('work', function() bot:sleep({busy}) end)
             end)
             bot:time('beside', function() bot:sleep(9) end)"
        ));
        let mut rust = stage().cast(Role::rust(async move |bot: Bot| {
            let began = bot.now();
            let timer = bot.every(seconds(1.0), async || {
                bot.print(((bot.now() - began).as_secs_f64() * 10.0).round());
                bot.time("work", bot.sleep(seconds(busy)).map(Ok)).await
            });
            let beside = bot.time("beside", bot.sleep(seconds(9.0)).map(Ok));
            tokio::try_join!(timer, beside).map(drop)
        }));
        let [lua, rust] = [&mut lua, &mut rust].map(|scene| {
            let metrics = scene.wait(9.9).simulation.metrics();
            (scene.printed(), metrics.counters, format!("{:?}", metrics.timings))
        });
        assert!(lua == rust, "{busy}: {:?} {:?}, {:?} {:?}", lua.0, lua.1, rust.0, rust.1);
        assert_eq!(rust.0[0], "10");
        assert_eq!(rust.1.contains_key("ticks_skipped"), busy >= 1.0);
    }
}

#[test]
fn a_loop_around_what_ends_at_once_lets_time_pass() {
    let waits: [Wait; 10] = [
        |bot| Box::pin(bot.join()),
        |bot| Box::pin(bot.step(Direction::ALL[0].1)),
        |bot| Box::pin(bot.walk_to(Position::at(f64::NAN, 0))),
        |bot| Box::pin(async { bot.wander(3.0).await.map(drop) }),
        |bot| Box::pin(async { bot.expect_named("Nothing", |_| true).await.map(drop) }),
        |bot| Box::pin(bot.every(seconds(0.0), async || Ok(()))),
        |bot| Box::pin(bot.time("nothing", async { Ok(()) })),
        |bot| Box::pin(async { bot.query("nothing", None, None).await.map(drop) }),
        |bot| bot.respawn().into_future(),
        |bot| Box::pin(bot.connect()),
    ];
    for (number, wait) in waits.into_iter().enumerate() {
        let mut scene = stage().cast(Role::rust(async move |bot: Bot| {
            let began = bot.now();
            for _ in 0..5000 {
                let _ = wait(&bot).await;
                if bot.now() > began {
                    bot.print("time has passed");
                    break;
                }
            }
            Ok(())
        }));
        assert_eq!(scene.wait(1.0).printed(), ["time has passed"], "wait {number}");
    }
}

#[test]
fn variables_are_typed_and_secret_ones_are_masked() {
    let role = Role::rust(async |bot: Bot| {
        bot.print(format!("{:?} {:?}", bot.var::<f64>("radius")?, bot.var::<bool>("other")?));
        bot.var::<u8>("api_token").map(drop)
    });
    let scene = stage().cast(Role { vars: "radius = 3\napi_token = 'hunter2hunter2'".parse().unwrap(), ..role });
    assert_eq!(scene.printed(), ["Some(3.0) None"]);
    let failure = scene.failure();
    assert!(failure.starts_with("script: the variable `api_token`: invalid type") && !failure.contains("hunter2"));
}

#[test]
fn a_behaviour_is_tracked_unless_it_says_otherwise_and_cannot_change_its_mind_late() {
    async fn early(bot: Bot) -> Outcome {
        bot.print(bot.world(|_| ()).is_ok());
        bot.track();
        bot.connect().await?;
        bot.track();
        bot.world(|_| ())
    }
    async fn late(bot: Bot) -> Outcome {
        bot.connect().await?;
        bot.track();
        Ok(())
    }
    async fn late_event(bot: Bot) -> Outcome {
        bot.connect().await?;
        bot.expect_event(EventKind::Appear, |_| true).await.map(drop)
    }
    for (role, was_tracked) in
        [(Role::rust(early), "true"), (Role::rust(early.with_tracking(Tracking::Nothing)), "false")]
    {
        let scene = stage().cast(role);
        assert_eq!((scene.printed(), scene.failure()), (vec![was_tracked.into()], "".into()));
    }
    assert_eq!(stage().cast(Role::rust(late)).failure(), "");
    for role in
        [Role::rust(late.with_tracking(Tracking::Terrain)), Role::rust(late_event.with_tracking(Tracking::Nothing))]
    {
        let failure = stage().cast(role).simulation.failure().unwrap();
        assert!(failure.cause == cause::SCRIPT && failure.message.contains("too late"), "{failure}");
    }
}

/// tokio lets a task take only 128 locks between two yields, and a simulation never yields.
#[tokio::test]
async fn virtual_time_works_inside_an_async_test() {
    let mut scene = stage().cast(Role::rust(async |bot: Bot| {
        let count = tokio::sync::Mutex::new(0);
        for _ in 0..500 {
            *count.lock().await += 1;
            bot.sleep(seconds(0.01)).await;
        }
        bot.print(count.into_inner().to_string());
        Ok(())
    }));
    scene.wait(5.1);
    assert_eq!(scene.printed(), ["500"]);
}
