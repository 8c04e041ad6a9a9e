//! A swarm whose behaviour is written in Rust.
//!
//!     sockbot serve --protocol minecraft
//!     cargo run -p bot-core --example behaviour -- 127.0.0.1:25565

use std::time::Duration;

use bot_core::{Behaviour, Bot, Failure, Role, Schedule, Setup, Swarm, Vars, async_trait};

struct Stroller {
    radius: f64,
}

#[async_trait(?Send)]
impl Behaviour for Stroller {
    async fn run(&self, bot: Bot) -> Result<(), Failure> {
        bot.join().await?;
        bot.say(&format!("hello from {}", bot.name()))?;
        loop {
            bot.time("stroll", bot.wander(self.radius)).await?;
            bot.sleep(Duration::from_millis(500)).await;
        }
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let target = std::env::args().nth(1).ok_or("give the server's HOST:PORT")?;
    let setup = Setup::resolve("minecraft", &target, &Vars::new()).await?;
    let schedule = Schedule::ramp(20, Duration::from_secs(1), Some(Duration::from_secs(4)))?;
    let metrics = Swarm::new(setup, Role::rust(Stroller { radius: 3.0 }), schedule).run().await?;

    println!("{} of {} bots joined", metrics.bots.joined, metrics.bots.started);
    for (name, timing) in &metrics.timings {
        println!("{name}: {} samples, median {:.1} ms", timing.count(), timing.percentile(50.0).unwrap_or(f64::NAN));
    }
    match metrics.failures.values().next() {
        Some(group) => Err(group.messages.join("; ").into()),
        None => Ok(()),
    }
}
