//! The answers to status queries, and the chat text in them.

use bot_core::games::minecraft::text::plain;
use bot_core::games::parsers::{A2sAnswers, Sections, read_legacy_status, read_status};
use bot_net::recording::{Decoder, Origin, PacketLine, Versions, WireLine};
use bot_net::{Envelope, Inflater, Interest, Tally, Wire};
use bot_packets::{Side, Tape};
use serde_json::Value as Json;

use super::traffic::TRANSPORTS;
use super::{Target, unhex};
use crate::support::captures;

pub const GAMESPY: Target = Target { name: "gamespy", seeds: gamespy_seeds, check: check_gamespy };
pub const A2S: Target = Target { name: "a2s", seeds: a2s_seeds, check: check_a2s };
pub const STATUS: Target = Target { name: "status", seeds: status_seeds, check: check_status };

/// No text holds this byte, so it stands between datagrams.
const BETWEEN: u8 = 0xfb;

/// The datagrams of the first answer that becomes whole, in order.
fn whole_answer<'a>(datagrams: impl Iterator<Item = &'a [u8]>) -> Option<Vec<Vec<u8>>> {
    let dialect = &TRANSPORTS[1];
    let mut wanted = Interest::none(dialect.schema());
    wanted.extend(dialect.schema().family(Side::Server, "Answer").map(|def| def.index));
    let mut wire = Wire::new(dialect.clone());
    let mut tally = Tally::new(dialect.schema());
    let mut inflater = Inflater::default();
    for datagram in datagrams {
        let mut bytes = datagram.to_vec();
        let mut input = &mut bytes[..];
        let mut answer = Vec::new();
        while let Some(frame) = wire.read(Side::Server, &mut input, &wanted, &mut tally, &mut inflater).ok()? {
            // A part that does not fit its layout is handed on at once, and belongs to no answer.
            if wire.codec().decode(dialect.schema().packet(frame.index), frame.body, &mut Tape::default()).is_ok() {
                let mut part = Vec::new();
                wire.write(Side::Server, frame.id, frame.body, Envelope::default(), &mut part).unwrap();
                answer.push(part);
            }
        }
        if !answer.is_empty() {
            return Some(answer);
        }
    }
    None
}

fn check_gamespy(input: &[u8]) -> Option<()> {
    let answer = whole_answer(input.split(|&byte| byte == BETWEEN))?;
    let mut last_parts = 0;
    let (mut decoder, mut sections) = (Decoder::new(Versions::only(TRANSPORTS[1].clone())), Sections::default());
    for wire in answer.clone() {
        let read = |packet: PacketLine| {
            let fields = packet.fields.unwrap();
            last_parts += u8::from(fields.get("last").is_true());
            sections.read(fields.get("section").as_i64().unwrap() as u8, fields.get("body").as_bytes().unwrap());
        };
        decoder.feed(WireLine { origin: Origin { t_ms: None, conn: None, dir: Side::Server }, wire }, read).unwrap();
    }
    assert!(last_parts != 1 || whole_answer(answer.iter().rev().map(Vec::as_slice)).is_some_and(|it| it == answer));
    let status = sections.into_status()?;
    assert!(status.player_names.iter().all(|name| !name.is_empty()));
    assert!(status.raw.to_string().len() < 200 * input.len(), "a small answer fills memory");
    Some(())
}

fn gamespy_seeds() -> Vec<Vec<u8>> {
    let datagrams = |case: &Json| case["datagrams"].as_array()?.iter().map(unhex).collect::<Option<Vec<_>>>();
    captures::read("query/cases.jsonl").iter().filter_map(datagrams).map(|all| all.join(&BETWEEN)).collect()
}

fn check_a2s(input: &[u8]) -> Option<()> {
    let mut answers = A2sAnswers::default();
    let answer = input.split(|&byte| byte == BETWEEN).find_map(|datagram| answers.add(datagram).ok())?;
    assert!(answer.body.len() < input.len());
    assert!(answer.fields.to_string().len() < 200 * input.len(), "a small answer fills memory");
    Some(())
}

fn a2s_seeds() -> Vec<Vec<u8>> {
    let seeds: [&[u8]; 4] = [
        b"\xff\xff\xff\xffI\x11name\0map\0cs\0Counter\0\x0a\0\x02\x10\0dl\0\x011.6\0\xa0\x87\x69fast\0",
        b"\xff\xff\xff\xffD\x01\0Ann\0\x05\0\0\0\0\0\xc0\x3f",
        b"\xfe\xff\xff\xff1234\x02\x01\x09\0b\0\xfb\xfe\xff\xff\xff1234\x02\0\x09\0\xff\xff\xff\xffE\x01\0a\0",
        b"\xfe\xff\xff\xff1234\x02\xff\xff\xff\xffA12\xfb\xfe\xff\xff\xff1234\x1234",
    ];
    seeds.map(Vec::from).into()
}

fn check_status(input: &[u8]) -> Option<()> {
    let text = str::from_utf8(input).ok()?;
    let status = read_status(text);
    if let Ok(json) = serde_json::from_str::<Json>(text) {
        let shown = plain(&json);
        assert!(!shown.contains('§') && shown.len() < 20 * text.len() + (128 << 10));
        match &status {
            Ok(status) => assert!(status.raw == json || text.matches(['[', '{']).count() >= 100),
            Err(failure) => assert!(!failure.message.contains("is not JSON:") || !shown.is_empty(), "{failure}"),
        }
    }
    let status = status.ok().or_else(|| read_legacy_status(text))?;
    assert!(!status.name.unwrap().contains(['§', '\0']));
    Some(())
}

fn status_seeds() -> Vec<Vec<u8>> {
    let odd = [
        "§1\x0078\x001.6.4\0Museum\x004\x0016",
        "§aOld§3§20",
        r#"{"description":{"translate":"%2$s %1$s%1$s %s%%","with":[{"translate":"chat.type.text","with":["a",1]},"\ud83d"]}}"#,
        r#"{"description":[{"translate":"a","fallback":"%s","with":[{"":"b"}]}],"modinfo":{"modList":[{"modid":"a"}]}}"#,
        r#"{"players":{},"forgeData":{"d":"\u001e\u0000\u0000Є᠔፻噷\u008c෍ᤗ渃棊䐅ࠉぐ⸎岘5"}}"#,
    ];
    let cases = captures::read("query/cases.jsonl");
    cases.iter().filter_map(|case| unhex(&case["status_json_hex"])).chain(odd.map(Vec::from)).collect()
}
