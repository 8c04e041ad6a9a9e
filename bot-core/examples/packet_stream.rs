//! One bot that reads typed packets from a stream, and sends one. It needs bot-packets' `minecraft` feature.
//!
//!     sockbot serve --protocol minecraft
//!     cargo run -p bot-core --example packet_stream -- 127.0.0.1:25565

use std::time::Duration;

use bot_core::{Behaviour, Bot, Failure, Role, Schedule, Setup, Swarm, Vars, async_trait};
use bot_packets::typed::minecraft::{ServerPacket, client};
use futures::StreamExt;

struct Watcher;

#[async_trait(?Send)]
impl Behaviour for Watcher {
    async fn run(&self, bot: Bot) -> Result<(), Failure> {
        // Made before joining, so that it misses nothing. `bot.packets::<server::UpdateHealth>()` takes one kind.
        let mut packets = bot.packets::<ServerPacket>();
        bot.join().await?;
        while let Some(packet) = packets.next().await {
            match packet {
                ServerPacket::UpdateHealth(it) => println!("health {}, food {}", it.health, it.food),
                ServerPacket::Position(it) => {
                    println!("placed at {}, {}, {}", it.x, it.y, it.z);
                    return bot.send(&client::HeldItemSlot { slot_id: 3, tail: None });
                }
                _ => {}
            }
        }
        Ok(())
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let target = std::env::args().nth(1).ok_or("give the server's HOST:PORT")?;
    let setup = Setup::resolve("minecraft@26.1", &target, &Vars::new()).await?;
    let metrics = Swarm::new(setup, Role::rust(Watcher), Schedule::ramp(1, Duration::ZERO, None)?).run().await?;
    metrics.failures.values().next().map_or(Ok(()), |group| Err(group.messages.join("; ").into()))
}
