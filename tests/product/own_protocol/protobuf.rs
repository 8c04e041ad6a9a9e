use serde_json::json;

use super::{decode, encode, folder, lines};
use crate::support::program::Workspace;
use crate::support::scene::Stage;

const PROTO: &str = r#"syntax = "proto3";
package game;
import "google/protobuf/timestamp.proto";
enum Mood { CALM = 0; CROSS = -1; }
message Tree { int32 a = 1; string b = 2; Tree child = 3; repeated int32 packed = 6; }
message Mixed {
  sint32 small = 1; Mood mood = 2; optional bool set = 3; map<string, uint64> scores = 4; fixed32 word = 5;
  repeated Tree trees = 6; google.protobuf.Timestamp at = 7; repeated float loose = 8 [packed = false];
}
message Login { string name = 1; uint32 pin = 2; string token = 3 [debug_redact = true]; }
message Envelope { uint32 a = 1; oneof body { Tree tree = 2; string ping = 3; } }
"#;

fn numbered() -> Workspace {
    let manifest =
        "framing = { length = 'u8', id = 'u8' }\nprotobuf = { files = ['game.proto'], secret = ['Login.pin'] }";
    let workspace = folder(manifest, "ids { Tree = 1, Mixed, Login, Envelope }");
    workspace.write("game/game.proto", PROTO);
    workspace
}

fn framed(id: u8, body: &str) -> String {
    format!("{:02x}{id:02x}{body}", body.len() / 2 + 1)
}

#[test]
fn messages_have_protobufs_bytes_in_both_directions() {
    let tree = |a, b, child, packed| json!({"a": a, "b": b, "child": child, "packed": packed});
    let leaf = tree(150, "", json!(null), json!([]));
    let mixed = json!({
        "small": -2, "mood": "CROSS", "set": false, "scores": [{"key": "k", "value": u64::MAX}], "word": 1,
        "trees": [tree(0, "", json!(null), json!([]))], "at": {"seconds": 1, "nanos": 0}, "loose": [1.0, 0.0],
    });
    let ones = "ffffffffffffffffff01";
    let workspace = numbered();
    for (id, name, fields, body) in [
        (1, "Tree", leaf.clone(), "089601".into()),
        (
            1,
            "Tree",
            tree(0, "testing", leaf, json!([3, 270, 86942])),
            "120774657374696e671a030896013206038e029ea705".into(),
        ),
        (2, "Mixed", mixed, format!("080310{ones}1800220e0a016b10{ones}2d0100000032003a020801450000803f4500000000")),
    ] {
        let wire = framed(id, &body);
        assert_eq!(encode(&workspace, &[json!({"dir": "s2c", "name": name, "fields": fields})]), [&*wire]);
        assert_eq!(
            lines(decode(&workspace, &[&wire])),
            [json!({"dir": "s2c", "id": id, "name": name, "fields": fields})]
        );
    }
}

#[test]
fn unknown_fields_and_odd_orders_are_kept() {
    let workspace = numbered();
    let wires = [framed(1, "08011a02780178057b08017c"), framed(1, "30013002120161080132020304")];
    let mut packets = lines(decode(&workspace, &[&wires.concat()]));
    assert_eq!(
        [&packets[0]["fields"]["_unknown"], &packets[0]["fields"]["child"]["_unknown"]],
        ["78057b08017c", "7801"]
    );
    assert_eq!(packets[1]["fields"], json!({"a": 1, "b": "a", "child": null, "packed": [1, 2, 3, 4]}));
    assert_eq!(encode(&workspace, &packets), wires);
    packets[0]["fields"]["a"] = json!(2);
    assert_eq!(encode(&workspace, &packets[..1]), [framed(1, "08021a02780178057b08017c")]);
    let broken = decode(&workspace, &[&framed(1, "1a021205")]).expect(1).stdout;
    assert!(broken.contains("cannot decode `Tree.child` at byte 4"), "{broken}");
}

#[test]
fn what_comes_twice_or_not_at_all_is_read_as_protobuf_specifies() {
    let workspace = numbered();
    let fields = |id, body: &str| lines(decode(&workspace, &[&framed(id, &body.replace(' ', ""))]))[0]["fields"].take();
    let merged = json!({"a": 2, "b": "x", "child": null, "packed": [7, 8]});
    assert_eq!(fields(1, "1a07 0801 120178 3007  0805  1a04 0802 3008")["child"], merged);
    assert_eq!(fields(4, "1a0178 1202 0801  1a0179"), json!({"a": 0, "tree": null, "ping": "y"}));
    let last = fields(4, "1202 0801  1a0178  1202 3007  1202 3008");
    assert_eq!(last, json!({"a": 0, "tree": {"a": 0, "b": "", "child": null, "packed": [7, 8]}, "ping": null}));
    assert_eq!(fields(2, "2200")["scores"], json!([{"key": "", "value": 0}]));
    assert_eq!(fields(2, "08 8280808010")["small"], 1);

    workspace.write("p.jsonl", r#"{"dir": "c2s", "name": "Envelope", "fields": {"tree": {}, "ping": ""}}"#);
    workspace.run("encode p.jsonl -p game").expect_error(2, "`tree` and `ping` are both of the oneof `body`");
}

#[test]
fn an_envelopes_oneof_names_the_packets_that_scripts_see() {
    let workspace = numbered();
    let manifest = "framing = { length = 'varint', id = 'oneof' }
        protobuf = { files = ['game.proto'], client_envelope = 'Envelope', server_envelope = 'game.Envelope' }";
    workspace.write("game/protocol.toml", manifest).write("game/packets.wire", "");
    let mut scene = Stage::new(workspace.path("game").to_str().unwrap(), "").play(
        "bot:connect() local p = bot:expect('tree') print(p.envelope_a, p.a, p.child)
         bot:send('tree', p) bot:send('tree') bot:send('ping', { ping = '' }) bot:send('tree', { chlid = {} })",
    );
    assert_eq!(scene.send_wire("022200").send_wire("0a0807120408017801").printed(), [""; 0]);
    assert_eq!(scene.send_wire("7802").printed(), ["7\t1\tnil"]);
    assert_eq!(hex::encode(&scene.simulation.connections[0].sent), "0a08071204080178017802021200021a00");
    assert!(scene.failure().contains("did you mean `child`?"), "{}", scene.failure());
}

#[test]
fn packets_shows_layouts_and_mistakes_are_placed() {
    let workspace = numbered();
    let shown = workspace.run("packets -p game Login").expect(0).stdout;
    assert!(shown.contains("1 name: string, 2 secret pin: uint32, 3 secret token: string"), "{shown}");
    workspace
        .write("game/packets.wire", "ids { Logn = 1 }")
        .run("packets -p game")
        .expect_error(2, "did you mean `Login`?");
    workspace.write("game/game.proto", &PROTO.replace("Tree child", "Tre child"));
    workspace.run("packets -p game").expect_error(2, "game.proto:5:");
}

#[test]
fn a_recording_masks_secret_fields_through_any_framing_and_cipher() {
    let workspace = numbered();
    let manifest =
        workspace.read("game/protocol.toml").replace("id = 'u8'", "id = 'u8', id_offset = 0, length_offset = 1");
    workspace.write("game/protocol.toml", &format!("{manifest}\ncipher = {{ name = 'cipher.lua', key = 1 }}"));
    workspace.write("game/cipher.lua", super::lua::CIPHER);
    workspace.write("server.lua", "return function(c) c:send('Tree', { a = c:expect('Login').pin }) c:sleep(9) end");
    workspace.write(
        "bot.lua",
        "return function(bot)
           bot:connect() bot:send('Login', { name = 'ann', pin = 1234, token = 'hush' }) bot:expect('Tree')
         end",
    );
    let (_server, address) = workspace.serve("server.lua -p game");
    workspace.run(&format!("run bot.lua -p game -t {address} --record r.jsonl")).expect(0);
    let packets = lines(workspace.run("decode r.jsonl -p game --json"));
    assert_eq!(packets[0]["fields"], json!({"name": "ann", "pin": 0, "token": "****"}));
    assert_eq!(packets[1]["fields"]["a"], 1234);
    assert!(workspace.run("decode r.jsonl -p game --bytes").expect(0).stdout.contains("0a 03 61 6e 6e"));
}
