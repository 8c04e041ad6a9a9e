//! Mistakes that hand-written Dofus clients often make. bot-net's own tests cover those in the header and the length.

use bot_net::{Connection, ConnectionError, Dialect, Socket, Wire};
use bot_packets::{Fit, Protocol, Side, fields};
use serde_json::{Value as Json, json};

use crate::support::captures;

fn decode(wire: &str) -> Vec<Json> {
    captures::decode("dofus", captures::wire_lines(&[json!({ "dir": "s2c", "wire": wire })]))
}

fn send(from: Side, name: &str, fields: bot_packets::Arg) -> Result<String, String> {
    let (mut wire, mut out) = (Wire::new(Dialect::load("dofus").unwrap()), Vec::new());
    let outcome = wire.send(from, name, &fields, Fit::Exact, &mut out);
    assert_eq!(outcome.is_err(), out.is_empty());
    outcome.map(|()| hex::encode(out)).map_err(|error| error.to_string())
}

#[test]
fn a_frame_is_as_long_as_its_content() {
    assert_eq!(send(Side::Client, "ServerSelectionMessage", fields! { serverId: 1 }).unwrap(), "00a1020001");
    assert_eq!(send(Side::Client, "CharactersListRequestMessage", fields! {}).unwrap(), "0258");
}

#[test]
fn an_unknown_id_is_skipped_by_its_length() {
    let packets = decode("fffd02abcd00050800000594000005ff");
    assert_eq!(
        (&packets[0]["id"], &packets[0]["name"], &packets[0]["body"]),
        (&json!(16383), &Json::Null, &json!("abcd"))
    );
    assert_eq!(packets[1]["fields"], json!({ "requiredVersion": 1428, "currentVersion": 1535 }));
}

#[test]
fn an_unknown_type_id_costs_one_packet() {
    let packets = decode("580104270f00000194");
    let error = packets[0]["error"].as_str().unwrap();
    assert!(["GameRolePlayShowActorMessage", "informations", "9999"].iter().all(|it| error.contains(it)), "{error}");
    assert_eq!(packets[1]["name"], "HelloGameMessage");
}

#[test]
fn key_bytes_are_signed() {
    assert_eq!(decode("000d0600000002817f")[0]["fields"]["key"], json!([-127, 127]));
}

#[test]
fn a_string_over_65535_bytes_is_refused() {
    let say = |text: String| send(Side::Client, "ChatClientMultiMessage", fields! { content: text, channel: 0 });
    assert!(say("a".repeat(65535)).unwrap().starts_with("0d77010002ffff61"));
    let error = say("é".repeat(32768)).unwrap_err();
    assert!(error.contains("content") && error.contains("65535"), "{error}");
}

#[test]
fn a_parent_stands_for_its_children() {
    let schema = Protocol::load("dofus").unwrap().schema;
    let mut family: Vec<_> = schema.family(Side::Server, "IdentificationFailedMessage").map(|it| it.id).collect();
    family.sort();
    assert_eq!(family, [Some(20), Some(21), Some(6174)]);
}

#[tokio::test]
async fn frames_before_a_close_are_read_and_then_the_close_is_reported() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let socket = Socket::connect(&[listener.local_addr().unwrap()], None).await.unwrap();
    std::io::Write::write_all(&mut listener.accept().unwrap().0, b"\x01\x94").unwrap();
    let mut connection = Connection::new(socket, Dialect::load("dofus").unwrap(), Side::Client);
    assert_eq!(connection.receive().await.unwrap().def.name, "HelloGameMessage");
    assert!(matches!(connection.receive().await, Err(ConnectionError::Closed)));
}
