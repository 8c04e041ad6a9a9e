//! The ping of servers older than 1.7. It has no frames: two bytes are answered by a kick that holds the status.

use std::future::poll_fn;

use bot_net::{Outbox, Socket};
use serde_json::json;
use tokio::time::Instant;

use super::answer;
use crate::query::{Status, milliseconds_since};
use crate::{Failure, Outcome, cause};

const PING: [u8; 2] = [0xfe, 0x01];
const KICK: u8 = 0xff;

pub(super) async fn ask(mut socket: Socket) -> Outcome<Status> {
    let unreadable = || Failure::new(cause::PROTOCOL, "the answer to the old ping holds no status");
    let began = Instant::now();
    let mut outbox = Outbox::default();
    outbox.bytes.extend(PING);
    poll_fn(|cx| socket.poll_flush(cx, &mut outbox)).await;
    let mut received = Vec::new();
    let mut buffer = [0; 1024];
    let text = loop {
        match &received[..] {
            [KICK, high, low, rest @ ..] => {
                if let Some(units) = rest.as_chunks().0.get(..u16::from_be_bytes([*high, *low]).into()) {
                    break String::from_utf16_lossy(
                        &units.iter().map(|&it| u16::from_be_bytes(it)).collect::<Vec<_>>(),
                    );
                }
            }
            [] | [KICK, ..] => {}
            _ => return Err(unreadable()),
        }
        let count = poll_fn(|cx| socket.poll_read(cx, &mut buffer)).await.ok().filter(|&count| count > 0);
        received.extend(&buffer[..count.ok_or_else(unreadable)?]);
    };
    Ok(Status { latency_ms: Some(milliseconds_since(began)), ..read(&text).ok_or_else(unreadable)? })
}

/// From 1.4: `§1`, protocol, version, motd, players and maximum, with zeros between. Before: the last three, with `§`.
pub fn read(text: &str) -> Option<Status> {
    let (version, rest, separator) = match text.strip_prefix("§1\0") {
        Some(rest) => {
            let (protocol, rest) = rest.split_once('\0')?;
            let (name, rest) = rest.split_once('\0')?;
            (json!({"name": name, "protocol": protocol.parse::<i64>().ok()}), rest, '\0')
        }
        None => (json!(null), text, '§'),
    };
    let (rest, max) = rest.rsplit_once(separator)?;
    let (motd, online) = rest.rsplit_once(separator)?;
    let players = json!({"online": online.parse::<i64>().ok()?, "max": max.parse::<i64>().ok()?});
    Some(answer::status(json!({"version": version, "players": players, "description": motd, "legacy": true})))
}

#[test]
fn the_form_before_1_4_is_read_and_a_plain_kick_is_not() {
    let status = read("§aOld§3§20").unwrap();
    assert_eq!((status.name.as_deref(), status.version, status.players), (Some("Old"), None, Some(3)));
    assert_eq!(read("§cProtocol §lerror"), None);
}
