//! One bot, on the caller's runtime, that returns a value or its failure.
//!
//!     sockbot serve --protocol minecraft
//!     cargo run -p bot-core --example one_bot -- 127.0.0.1:25565

use std::time::Duration;

use bot_core::{Bot, Event, EventKind, Failure, Outcome, Setup, Vars};

async fn greet(bot: Bot) -> Outcome<Event> {
    bot.join().timeout(Duration::from_secs(10)).await?;
    bot.say("hello")?;
    bot.expect_event(EventKind::Chat, |_| true).await
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Outcome {
    let target = std::env::args().nth(1).ok_or(Failure::script("give the server's HOST:PORT"))?;
    let heard = Setup::resolve("minecraft", &target, &Vars::new()).await?.run_one(greet).await?;
    println!("{heard:?}");
    Ok(())
}
