//! Valve's queries, against servers on literal bytes.

use serde_json::json;

use super::{mocks, report};
use crate::support::program::Workspace;

const WHOLE: &[u8] = b"\xff\xff\xff\xff";
const INFO: &[u8] = b"I\x11Caf\xc3\xa9 \xff\0de_dust\0cs\0Counter\0\x0a\0\x02\x10\0dl\0\x011.6\0\xa0\x87\x69fast\0";
const OLD_INFO: &[u8] = b"m127.0.0.1:1\0Old\0crossfire\0valve\0Half-Life\0\x02\x10\x2fDW\0\0\0\0";
const PLAYERS: &[u8] = b"D\x03\0Ann\0\x05\0\0\0\0\0\xc0\x3f\0\0\0\0\0\0\0\0\0\0";
const RULES: &[u8] = b"E\x02\0mp_timelimit\x0020\0sv_gravity\x00800\0";

fn whole(answer: &[u8]) -> Vec<Vec<u8>> {
    vec![[WHOLE, answer].concat()]
}

/// Parts of 12 bytes, last first, and each twice. `header` gets the index and the count.
fn split(answer: &[u8], id: &[u8], header: fn(u8, u8) -> Vec<u8>) -> Vec<Vec<u8>> {
    let all = [WHOLE, answer].concat();
    let count = all.len().div_ceil(12) as u8;
    let part =
        |index| [b"\xfe\xff\xff\xff", id, &header(index, count), all.chunks(12).nth(index.into()).unwrap()].concat();
    (0..count).rev().flat_map(|index| [part(index), part(index)]).collect()
}

#[test]
fn each_form_of_split_answer_is_joined_after_a_challenge_and_a_lost_datagram() {
    let headers: [fn(u8, u8) -> Vec<u8>; 3] = [
        |index, count| vec![count, index, 12, 0],
        |index, count| vec![count, index],
        |index, count| vec![index << 4 | count],
    ];
    for header in headers {
        let mut requests = 0;
        let server = mocks::udp(move |request| {
            requests += 1;
            match request.strip_prefix(WHOLE).unwrap() {
                _ if requests == 2 => vec![],
                b"TSource Engine Query\0" => whole(b"A\x01\x02\x03\x04"),
                b"TSource Engine Query\0\x01\x02\x03\x04" => split(INFO, &[1, 0, 0, 0], header),
                b"U\x01\x02\x03\x04" => whole(b"Anext"),
                b"Unext" => split(PLAYERS, &[2, 0, 0, 0], header),
                b"Vnext" => split(RULES, &[3, 0, 0, 0], header),
                other => panic!("{other:?}"),
            }
        });
        let report = report(&format!("a2s {server} --timeout 30s"));
        let stated = ["name", "map", "version", "players", "max_players", "player_names"].map(|key| &report[key]);
        assert_eq!(json!(stated), json!(["Café \u{fffd}", "de_dust", "1.6", 2, 16, ["Ann"]]), "{report}");
        let raw = &report["raw"];
        assert_eq!(json!([raw["port"], raw["keywords"], raw["has_vac"]]), json!([27015, "fast", true]));
        assert_eq!(raw["player_rows"][0], json!({"index": 0, "name": "Ann", "score": 5, "seconds": 1.5}));
        assert_eq!(raw["rules"], json!({"mp_timelimit": "20", "sv_gravity": "800"}));
    }
}

#[test]
fn a_server_that_gives_only_its_information_is_up() {
    let server = mocks::udp(|request| if request[4] == b'T' { whole(OLD_INFO) } else { vec![] });
    let report = report(&format!("a2s {server}"));
    let stated = json!([report["name"], report["players"], report["player_names"], report["raw"]["rules"]]);
    assert_eq!(stated, json!(["Old", 2, [], null]));
}

#[test]
fn a_timeout_says_what_came_instead() {
    let source = |index, count| vec![count, index, 12, 0];
    for (datagrams, message) in [
        (whole(b"Aloop"), "a challenge came, but no answer"),
        (whole(&INFO[..9]), "only malformed answers came"),
        (split(INFO, &[1, 0, 0, 0], source)[2..].to_vec(), "only parts of an answer came"),
        (vec![b"\xfe\xff\xff\xff\x01\0\0\x80\x01\0\x0c\0sizecrc.BZh".to_vec()], "bzip2"),
    ] {
        let server = mocks::udp(move |_| datagrams.clone());
        let report = report(&format!("a2s {server} --timeout 2s"));
        assert!(report["cause"] == "timeout" && report["error"].as_str().unwrap().contains(message), "{report}");
    }
}

#[test]
fn the_practice_server_is_read() {
    let (_server, address) = Workspace::new().serve("--protocol a2s --set players=90 --set rules=200");
    let report = report(&format!("a2s {address} --timeout 30s"));
    assert_eq!(
        json!([report["player_names"][89], report["raw"]["rules"]["practice_rule200"]]),
        json!(["Practice_Player90", "200"])
    );
}
