//! Generated Rust packets, and behaviours that use them.

use std::time::Duration;

use bot_core::{Behaviour, Bot, Event, EventKind, Failure, Role, async_trait};
use bot_packets::typed::TypedPacket;
use bot_packets::typed::minecraft::{ClientPacket, ServerPacket, client, server};
use bot_packets::{Arg, Codec, Fit, Protocol, Side, Tape};
use futures::StreamExt;
use serde_json::json;

use crate::support::captures;
use crate::support::scene::Stage;

#[test]
fn recorded_packets_fill_their_structs_and_encode_back() {
    fn through<P: TypedPacket>(codec: Codec, packet: &bot_packets::Packet) -> Vec<u8> {
        let (typed, mut body) = (P::from_packet(packet).unwrap(), Vec::new());
        assert_eq!(typed.parts().0, packet.def.name);
        codec.encode(packet.def, &typed.parts().1, Fit::Exact, &mut body).unwrap();
        body
    }
    let protocol = Protocol::load("minecraft@26.1").unwrap();
    let (schema, codec) = (&protocol.schema, Codec::new(&protocol.schema));
    for line in
        captures::decode("minecraft@26.1", captures::wire_lines(&captures::read("minecraft/26.1-scripted.jsonl")))
    {
        let (state, side) = (
            schema.state(line["state"].as_str().unwrap()).unwrap(),
            serde_json::from_value(line["dir"].clone()).unwrap(),
        );
        let (def, mut body, mut tape) =
            (schema.by_name(state, side, line["name"].as_str().unwrap()).unwrap(), Vec::new(), Tape::default());
        codec.encode(def, &Arg::Json(&line["fields"]), Fit::Exact, &mut body).unwrap();
        let packet = codec.decode(def, &body, &mut tape).unwrap();
        let again = if side == Side::Server {
            through::<ServerPacket>(codec, &packet)
        } else {
            through::<ClientPacket>(codec, &packet)
        };
        assert!(again == body, "{}", def.name);
    }
}

struct Medic;

#[async_trait(?Send)]
impl Behaviour for Medic {
    async fn run(&self, bot: Bot) -> Result<(), Failure> {
        let mut chat = bot.events(EventKind::Chat);
        bot.join().await?;
        for _ in 0..2 {
            let low: server::UpdateHealth = bot.expect(|it: &server::UpdateHealth| it.health < 10.0).await?;
            bot.send(&client::HeldItemSlot { slot_id: low.food as i16, tail: None })?;
        }
        bot.sleep(Duration::from_secs(5)).await;
        let Some(Event::Chat { text, .. }) = chat.next().await else { unreachable!() };
        Err(Failure::new("heard", text))
    }
}

#[test]
fn a_rust_behaviour_acts_between_frames() {
    let mut scene = Stage::new("minecraft@1.16.5", "").cast(Role::rust(Medic));
    scene.send("success", json!({})).send("position", json!({})).sent();
    let health = |health, food| ("update_health", json!({"health": health, "food": food}));
    scene.send_all(&[health(20, 1), health(9, 2), health(8, 3), ("chat", json!({"message": "\"hi\""}))]);
    assert_eq!(scene.sent().iter().map(|it| &it["fields"]["slotId"]).collect::<Vec<_>>(), [2, 3]);
    assert_eq!(scene.wait(4.9).failure(), "");
    assert_eq!(scene.wait(0.2).failure(), "heard: hi");
}
