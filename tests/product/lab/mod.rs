//! `--record`, `decode` and `proxy`.

mod decode;
mod hex_dumps;
mod pcap;
mod proxy;
mod record;
mod released;
mod secrets;

use serde_json::Value as Json;

use crate::support::captures::parse_lines;
use crate::support::program::Workspace;

fn decoded(workspace: &Workspace, words: &str) -> Vec<Json> {
    parse_lines(&workspace.run(&format!("decode --json {words}")).expect(0).stdout)
}

fn named<'a>(packets: &'a [Json], name: &str) -> Vec<&'a Json> {
    packets.iter().filter(|packet| packet["name"] == name).map(|packet| &packet["fields"]).collect()
}
