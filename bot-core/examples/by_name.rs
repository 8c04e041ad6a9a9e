//! Packets by name, in a protocol that is loaded at run time.
//!
//!     sockbot serve --protocol minecraft
//!     cargo run -p bot-core --example by_name -- 127.0.0.1:25565

use bot_core::{Bot, Failure, Outcome, Setup, Vars, fields};

async fn ask_status(bot: Bot) -> Outcome<String> {
    let version = bot.protocol().manifest.number.unwrap_or_default();
    let server = bot.address();
    bot.connect().await?;
    bot.send_named(
        "set_protocol",
        fields! { protocolVersion: version, serverHost: server.host.as_str(), serverPort: server.port, nextState: 1 },
    )?;
    bot.send_named("ping_start", fields! {})?;
    bot.expect_named("server_info", |_| true).await?.get("response")
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Outcome {
    let target = std::env::args().nth(1).ok_or(Failure::script("give the server's HOST:PORT"))?;
    println!("{}", Setup::resolve("minecraft", &target, &Vars::new()).await?.run_one(ask_status).await?);
    Ok(())
}
