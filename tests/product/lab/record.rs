use std::io::Write;
use std::sync::Arc;

use bot_net::recording::Recorder;
use bot_net::{Cipher, CipherScope, Dialect, FrameError, Wire};
use bot_packets::{Arg, Fit, Protocol, Side};
use serde_json::{Value as Json, json};

use super::{decoded, named};
use crate::support::captures;
use crate::support::program::Workspace;

const JOIN: &str = "return function(bot) bot:join() bot:say('hi') bot:expect_event('chat') end";

#[test]
fn both_ends_record_a_ciphered_login_without_its_password() {
    let workspace = Workspace::new();
    let (server, address) = workspace.serve("-p lineage --record server.jsonl");
    workspace.write("a.lua", JOIN).run(&format!("run a.lua -p lineage -t {address} -n 2 --record run.jsonl")).expect(0);
    let mut files = vec!["run.jsonl"];
    #[cfg(unix)]
    files.extend([server.interrupt().expect(130)].map(|_| "server.jsonl"));
    for file in files {
        let packets = decoded(&workspace, &format!("{file} -p lineage"));
        let logins = named(&packets, "C_LOGINPACKET");
        assert!(logins.len() == 2 && logins.iter().all(|it| it["password"] == "********"), "{logins:?}");
        assert_eq!(named(&packets, "C_CHAT").len(), 2);
        let lines = captures::parse_lines(&workspace.read(file));
        assert_eq!(lines.iter().filter(|line| line["closed"] == true).count(), 2);
        assert!(lines.is_sorted_by_key(|line| line["t_ms"].as_f64().unwrap()));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error_after_the_results() {
    let finished = Workspace::new().run("demo -n 1 -d 1s --record /dev/full");
    assert!(finished.expect_error(2, "cannot record to /dev/full: No space left").stdout.contains("joined"));
}

#[test]
fn an_earlier_recording_stays_until_there_is_traffic() {
    let workspace = Workspace::new();
    let earlier = "earlier\n".repeat(100_000);
    workspace.write("r.jsonl", &earlier).write("a.lua", JOIN).write("broken.lua", "error('no')");
    let (server, address) = workspace.serve("-p lineage");
    let refused = |command: &str, code| {
        for file in ["r.jsonl", "new.jsonl"] {
            workspace.run(&format!("{command} -p lineage --record {file}")).expect(code);
        }
        assert!(workspace.read("r.jsonl") == earlier, "{command}");
    };
    refused(&format!("serve --listen {address}"), 2);
    refused(&format!("proxy --listen {address} -t 127.0.0.1:1"), 2);
    refused(&format!("run a.lua -n 2 --username same -t {address}"), 2);
    assert!(!workspace.path("new.jsonl").exists());
    refused(&format!("run broken.lua -t {address}"), 2);
    workspace.run(&format!("run a.lua -p lineage -t {address} --record no/r.jsonl")).expect_error(2, "cannot record");

    workspace.write("replaced.jsonl", &earlier);
    workspace.run(&format!("run a.lua -p lineage -t {address} --record replaced.jsonl")).expect(0);
    assert_eq!(named(&decoded(&workspace, "replaced.jsonl -p lineage"), "C_CHAT").len(), 1);
    drop(server);
    refused(&format!("run a.lua -t {address}"), 1);
}

#[cfg(unix)]
#[test]
fn only_its_owner_can_read_a_recording() {
    use std::os::unix::fs::PermissionsExt;

    let workspace = Workspace::new();
    workspace.write("old.jsonl", "");
    std::fs::set_permissions(workspace.path("old.jsonl"), PermissionsExt::from_mode(0o666)).unwrap();
    for file in ["old.jsonl", "new.jsonl"] {
        workspace.run(&format!("demo -n 1 -d 500ms --record {file}")).expect(0);
        assert_eq!(workspace.path(file).metadata().unwrap().permissions().mode() & 0o777, 0o600, "{file}");
    }
}

fn record(dialect: &Arc<Dialect>, play: impl FnOnce(&mut bot_net::recording::Tap)) -> Vec<Json> {
    let file = tempfile::NamedTempFile::new().unwrap();
    let recorder = Recorder::new(dialect.clone(), file.reopen().unwrap());
    play(&mut recorder.tap(Side::Client));
    recorder.flush().unwrap();
    captures::parse_lines(&std::fs::read_to_string(file).unwrap())
}

#[test]
fn a_recording_of_a_capture_differs_only_in_secrets() {
    for (protocol, name, secrets) in [
        ("minecraft@1.21.4", "minecraft/1.21.4-session.jsonl", &[][..]),
        ("mir2", "mir2/player-one.jsonl", &["Password", "SecretAnswer"]),
        ("lineage@3.80c", "lineage/380c-big5-player-a.jsonl", &["password"]),
    ] {
        let lines = captures::wire_lines(&captures::read(name));
        let reads = captures::resplit(&lines, &[7, 300]);
        let recorded = record(&Dialect::load(protocol).unwrap(), |tap| {
            reads.iter().for_each(|read| tap.feed(read.origin.dir, &read.wire))
        });
        let recorded = captures::wire_lines(&recorded);
        assert!(!secrets.is_empty() || lines.iter().zip(&recorded).all(|(a, b)| a.wire == b.wire), "{name}");
        let (before, after) = (captures::decode(protocol, lines), captures::decode(protocol, recorded));
        assert_eq!(before.len(), after.len());
        for (mut before, after) in before.into_iter().zip(after) {
            for secret in secrets {
                if let Some(Json::String(text)) = before["fields"].get_mut(secret) {
                    *text = "*".repeat(text.len());
                }
            }
            assert_eq!(before["fields"], after["fields"], "{name}");
        }
    }
}

fn invented(wire: &str) -> Arc<Dialect> {
    Dialect::new(Protocol::from_text("[framing]\nlength = 'u8'\nid = 'u8'", wire).unwrap(), &[]).unwrap()
}

#[test]
fn secrets_are_masked_at_any_depth_and_in_packets_that_do_not_decode() {
    let dialect = invented(
        "struct Key = 1 {} struct Pin = 2 : Key { secret pin: u16, secret raw: [u8; u8] }
         client packet Keys = 1 { keys: [poly(u8) Key; u8], last: u8 }",
    );
    let lines = record(&dialect, |tap| {
        for frame in ["0a01020102123402aabb07", "0501010212 34", "00", "03aabbcc"] {
            tap.feed(Side::Client, &hex::decode(frame.replace(' ', "")).unwrap());
        }
    });
    let wires: Vec<_> = lines.iter().map(|line| line["wire"].as_str().unwrap()).collect();
    assert_eq!(wires, ["0a010201020000022a2a07", "050100000000", "", ""]);
    assert_eq!(lines[2]["lost"], "a frame is too short to hold a packet id");
}

#[test]
fn secrets_are_masked_inside_containers_even_damaged_ones() {
    let packet = |name, fields| {
        captures::encode("dofus@2.68", &[json!({"dir": "s2c", "name": name, "fields": fields})]).remove(0).wire
    };
    let contained = |frames: &[u8]| {
        // Stored, not deflated, so that a secret would show.
        let mut zlib = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::none());
        let stream = zlib.write_all(frames).and_then(|()| zlib.finish()).unwrap();
        packet("NetworkDataContainerMessage", json!({"content": hex::encode(stream)}))
    };
    let (token, pong) =
        (packet("HaapiTokenMessage", json!({"token": "hunter2"})), packet("BasicPongMessage", json!({"quiet": true})));
    let recorded = |frames: &[&[u8]]| {
        let lines =
            record(&Dialect::load("dofus@2.68").unwrap(), |tap| tap.feed(Side::Server, &contained(&frames.concat())));
        lines.iter().map(|line| line["wire"].as_str().unwrap()).collect::<String>()
    };
    assert_eq!(recorded(&[&pong]), hex::encode(contained(&pong)));
    assert_eq!(
        recorded(&[&pong, &token]),
        hex::encode([&pong[..], &packet("HaapiTokenMessage", json!({"token": "*******"}))].concat())
    );
    for damaged in [&token[..token.len() - 1], &contained(&token)] {
        assert!(!recorded(&[&pong, damaged]).contains(&hex::encode("hunter")));
    }
}

struct Counting(u8);

impl Cipher for Counting {
    fn scope(&self) -> CipherScope {
        CipherScope::Stream
    }

    fn encrypt(&mut self, bytes: &mut [u8]) -> Result<(), FrameError> {
        for byte in bytes {
            self.0 += 1;
            *byte ^= self.0;
        }
        Ok(())
    }

    fn decrypt(&mut self, bytes: &mut [u8]) -> Result<(), FrameError> {
        self.encrypt(bytes)
    }
}

#[test]
fn a_stream_with_a_private_key_is_stored_decrypted_and_marked() {
    let dialect = invented("client packet Say = 1 { n: u8 }");
    let (mut wire, mut bytes) = (Wire::new(dialect.clone()), Vec::new());
    wire.set_cipher(Side::Client, Box::new(Counting(0)));
    wire.send(Side::Client, "Say", &Arg::Json(&json!({"n": 9})), Fit::Exact, &mut bytes).unwrap();
    let lines = record(&dialect, |tap| {
        tap.decipher(Side::Client, Box::new(Counting(0)));
        bytes.chunks(2).for_each(|read| tap.feed(Side::Client, read));
    });
    assert_eq!((&lines[0]["wire"], &lines[0]["decrypted"]), (&json!("020109"), &json!(true)));
}
