//! Plays Crystal's side of a recording, and holds the bot to the requests that Crystal answered.

use serde_json::Value as Json;

use super::recorded;
use crate::support::scene::{Scene, Stage};

/// `try` prints a failure, and says if it took so long that the bot must have waited for a timeout.
const HELPERS: &str = "local function try(verb, ...)
    local began = bot:now()
    local is_done, result = pcall(bot[verb], bot, ...)
    if is_done then return result end
    print(result.cause .. ': ' .. result.message .. (bot:now() - began > 3 and ' (late)' or ''))
end
local function bag()
    local items = {}
    for i, item in ipairs(bot:inventory()) do items[i] = ('%d:%s*%d'):format(item.raw.Slot, item.name, item.count) end
    print(table.concat(items, ' '), bot:self().gold)
end
local function near(name) return bot:nearest { name = name } end";

const TICK: f64 = 0.05;
/// A little longer than from one keep-alive to the next.
const MAX_TICKS: usize = 110;

/// What the bot has sent, in hexadecimal and frame by frame. Keep-alives are echoed instead.
fn requests(scene: &mut Scene, read: &mut usize) -> Vec<String> {
    let mut requests = Vec::new();
    loop {
        let packets = scene.sent();
        if packets.is_empty() {
            return requests;
        }
        for packet in packets {
            let rest = &scene.simulation.connections[0].sent[*read..];
            let frame = hex::encode(&rest[..u16::from_le_bytes([rest[0], rest[1]]).into()]);
            *read += frame.len() / 2;
            if packet["name"] == "KeepAlive" {
                scene.send("KeepAlive", packet["fields"].clone());
            } else {
                requests.push(frame);
            }
        }
    }
}

/// What came of a replay.
pub struct Replay {
    pub printed: Vec<String>,
    /// The name of each request, and the seconds from the script's start until the bot had sent it.
    pub times: Vec<(String, f64)>,
}

/// Runs a script against `play/CAPTURE`. The bot must send the recorded requests byte for byte, and no others.
pub fn replay(capture: &str, script: &str) -> Replay {
    let script = format!("{HELPERS} bot:track() bot:connect() bot:sleep(0.01) {script} print('end') bot:sleep(999)");
    let mut scene = Stage::new("mir2", "").play(&script);
    let (mut read, mut now) = (0, 0.0);
    let (mut sent, mut times) = (Vec::new(), Vec::new());
    for (frame, line) in recorded(&format!("play/{capture}")).iter().zip(1..) {
        let text = |field: &str| frame.get(field).and_then(Json::as_str).unwrap();
        if text("dir") == "s2c" {
            scene.send_wire(text("wire"));
            continue;
        }
        for _ in 0..MAX_TICKS {
            sent.extend(requests(&mut scene, &mut read));
            if !sent.is_empty() {
                break;
            }
            scene.wait(TICK);
            now += TICK;
        }
        let request = (!sent.is_empty()).then(|| sent.remove(0));
        assert_eq!(request.as_deref(), Some(text("wire")), "line {line}: {} {:?}", scene.failure(), scene.printed());
        times.push((text("name").to_owned(), now));
        // The answer takes a round trip.
        scene.wait(TICK);
        now += TICK;
    }
    for _ in 0..MAX_TICKS {
        sent.extend(requests(scene.wait(TICK), &mut read));
    }
    assert_eq!((sent, scene.failure()), (vec![], String::new()));
    let mut printed = scene.printed();
    assert_eq!(printed.pop().as_deref(), Some("end"), "{printed:?}");
    Replay { printed, times }
}

impl Replay {
    /// The seconds between the requests of that name, to the nearest tenth.
    pub fn gaps(&self, name: &str) -> Vec<f64> {
        let times: Vec<f64> = self.times.iter().filter(|it| it.0 == name).map(|it| it.1).collect();
        times.windows(2).map(|pair| ((pair[1] - pair[0]) * 10.0).round() / 10.0).collect()
    }
}
