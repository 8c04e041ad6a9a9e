//! A load test with variables, stores, a timer and thresholds.
//!
//!     sockbot serve --protocol minecraft
//!     cargo run -p bot-core --example load_test -- 127.0.0.1:25565

use std::time::Duration;

use bot_core::{Behaviour, Bot, Outcome, Role, Schedule, Setup, Swarm, Tracking, Vars};

async fn stroll(bot: Bot) -> Outcome {
    let radius = bot.var("radius")?.unwrap_or(8.0);
    let visits = bot.store(|store| {
        let visits = store.get("visits").and_then(|visits| visits.as_i64()).unwrap_or(0) + 1;
        store.set("visits", visits);
        visits
    })?;
    bot.join().await?;
    let chat = bot.every(Duration::from_secs(2), async || bot.say(&format!("this is visit {visits}")));
    let walk = bot.every(Duration::from_secs(1), async || bot.time("stroll", bot.wander(radius)).await.map(drop));
    tokio::try_join!(chat, walk)?;
    Ok(())
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let target = std::env::args().nth(1).ok_or("give the server's HOST:PORT")?;
    let mut setup = Setup::resolve("minecraft", &target, &Vars::new()).await?;
    setup.stores = Some("stores".into());
    let role = Role { vars: "radius = 2".parse()?, ..Role::rust(stroll.with_tracking(Tracking::Terrain)) };
    let schedule = Schedule::ramp(20, Duration::from_secs(1), Some(Duration::from_secs(4)))?;
    let report = Swarm::new(setup, role, schedule).run_judged(vec!["join.p95 < 10s".parse()?]).await?;
    println!("{} bots joined", report.metrics.bots.joined);
    if report.verdict.passed() { Ok(()) } else { Err(report.verdict.problems.join("; ").into()) }
}
