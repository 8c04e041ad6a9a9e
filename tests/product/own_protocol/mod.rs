//! A protocol that the user has written, in a folder.

mod calls;
mod documents;
mod framing;
mod layer;
mod lua;
mod patch;
mod protobuf;
mod session;
mod world;

use serde_json::Value as Json;

use crate::support::program::{Finished, Workspace};

/// A workspace whose protocol is in `game/`.
fn folder(manifest: &str, packets: &str) -> Workspace {
    let workspace = Workspace::new();
    workspace.write("game/protocol.toml", manifest).write("game/packets.wire", packets);
    workspace
}

fn lines(finished: Finished) -> Vec<Json> {
    finished.expect(0).stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The frames of these packets, in hexadecimal.
fn encode(workspace: &Workspace, packets: &[Json]) -> Vec<String> {
    workspace.write("packets.jsonl", &packets.iter().map(|it| format!("{it}\n")).collect::<String>());
    let frames = lines(workspace.run("encode packets.jsonl -p game"));
    frames.iter().map(|frame| frame["wire"].as_str().unwrap().to_owned()).collect()
}

/// `reads` are what the server sent, in hexadecimal.
fn decode(workspace: &Workspace, reads: &[&str]) -> Finished {
    let line = |wire| format!("{}\n", serde_json::json!({"dir": "s2c", "wire": wire}));
    workspace.write("wire.jsonl", &reads.iter().map(line).collect::<String>());
    workspace.run("decode wire.jsonl -p game --json")
}
