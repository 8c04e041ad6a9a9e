//! Whatever a server does to one bot costs that bot a named error, while the others of its thread carry on.
//! `query/hostile.rs` does the same to status queries.

mod relay;

use std::io::Write;

use bot_net::Dialect;
use flate2::write::{GzEncoder, ZlibEncoder};
use relay::{Spoil, Spoiler};
use serde_json::json;

use crate::support::program::{Finished, Workspace};
use crate::support::scene::Stage;

const MOST_RESIDENT_KIB: u64 = 400 << 10;
/// More than any practice server's login has.
const LOGIN_FRAMES: usize = 16;
const CARRIED_ON: &str = "carried on";

/// What is done to a bot, and how its outcome may begin; `|` parts the choices.
type Case = (Spoil, &'static str);

fn every_games_cases() -> impl Iterator<Item = Case> {
    let reset = "closed: |unreachable: |address_blocked: ";
    let phases = (0..LOGIN_FRAMES)
        .flat_map(move |frame| [(Spoil::ResetAt(frame), reset), (Spoil::SilentAt(frame), "timeout: |server_full: ")]);
    phases.chain([
        (Spoil::Nothing, CARRIED_ON),
        (Spoil::ByteAtATime, CARRIED_ON),
        (Spoil::Reset, "closed: "),
        (Spoil::NeverReads, "stalled: the other side has left 32 MiB unread"),
    ])
}

/// Runs a bot for each case, all on one thread. `undecodable` are the packets that must be lost, each with its reason.
fn withstand(protocol: &str, entry: &'static str, own_cases: Vec<Case>, undecodable: &[(&str, &str)]) {
    let (workspace, cases) = (Workspace::new(), every_games_cases().chain(own_cases).collect::<Vec<_>>());
    let part = |case: &Case| match case.0 {
        Spoil::Nothing | Spoil::ByteAtATime => 'C',
        Spoil::SilentAt(_) => 'W',
        Spoil::NeverReads => 'U',
        Spoil::Flood(..) => 'F',
        _ => 'S',
    };
    let parts: String = cases.iter().map(part).collect();
    let heard = cases.iter().filter_map(|case| match case.0 {
        Spoil::Packets(name, _) | Spoil::Flood(name, _) => Some(name),
        _ => None,
    });
    let (_server, server) = workspace.serve(&format!("-p {protocol}"));
    let ((listener, address), dialect) = (relay::listen(), Dialect::load(protocol).unwrap());
    // A flooding relay passes no pong on.
    let run = workspace.write("bot.lua", include_str!("bot.lua")).start(&format!(
        "run bot.lua -p {protocol} -t {address} -n {} --threads 1 -d 40s --set parts={parts} --set hear='{}' \
         --threshold 'ping.unanswered <= 100%' --summary s.json {}",
        cases.len(),
        heard.collect::<Vec<_>>().join(" "),
        if protocol.starts_with("minecraft") { "" } else { "--game stock_limits=false" }
    ));
    let spoils: Vec<_> = cases.iter().map(|case| case.0.clone()).collect();
    let (runtime, tasks) =
        (tokio::runtime::Builder::new_current_thread().enable_all().build(), tokio::task::LocalSet::new());
    tasks.spawn_local(async move {
        let listener = tokio::net::TcpListener::from_std(listener).unwrap();
        for spoil in spoils {
            let bot = std::future::ready(listener.accept().await.map(|it| it.0));
            Spoiler { dialect: dialect.clone(), entry, spoil, frames_seen: 0 }.spawn(bot, server.parse().unwrap());
        }
    });
    let finishing = async { tokio::task::spawn_blocking(|| run.finish_with_peak_kib()).await.unwrap() };
    let (finished, resident) = tasks.block_on(&runtime.unwrap(), finishing);

    let Finished { stdout, stderr, .. } = finished.expect(1);
    for ((_, wanted), id) in cases.iter().zip(1..) {
        let outcome = stdout.lines().find_map(|line| line.strip_prefix(&format!("bot {id}: "))).unwrap_or_default();
        assert!(wanted.split('|').any(|it| outcome.starts_with(it)), "bot {id}, not `{wanted}`:\n{stdout}{stderr}");
    }
    let summary = workspace.json("s.json");
    assert_eq!(summary["bots"]["failed"], cases.iter().filter(|case| case.1 != CARRIED_ON).count());
    assert_eq!(summary["undecodable"].as_object().unwrap().len(), undecodable.len(), "{stderr}");
    for (packet, reason) in undecodable {
        assert!(summary["undecodable"][packet]["messages"].to_string().contains(reason), "{packet}: {stderr}");
    }
    assert!(resident < MOST_RESIDENT_KIB, "{resident} KiB");
}

fn unhex(text: &str) -> Vec<u8> {
    hex::decode(text.replace(' ', "")).unwrap()
}

fn raw(text: &str) -> Spoil {
    Spoil::Bytes(unhex(text))
}

/// A body of `start`, and then `unit` over and over.
fn repeating(start: &str, unit: &str, times: usize) -> Vec<u8> {
    [unhex(start), unhex(unit).repeat(times)].concat()
}

/// A packet that costs only itself, as the close that follows shows.
fn lost(name: &'static str, body: Vec<u8>) -> Case {
    (Spoil::Packets(name, vec![body]), "closed: ")
}

fn zlib(plain: &[u8]) -> Vec<u8> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Default::default());
    encoder.write_all(plain).and_then(|()| encoder.finish()).unwrap()
}

/// As a varint that is three bytes long whatever its value.
fn varint(number: usize) -> [u8; 3] {
    [number as u8 | 0x80, (number >> 7) as u8 | 0x80, (number >> 14) as u8]
}

const TOO_MANY: &str = "count";
const TOO_DEEP: &str = "deep";
const BOMB: &str = "protocol: a compressed frame is damaged: it inflates to more than the limit of 2097152 bytes";

#[test]
fn minecraft() {
    // A `keep_alive` that says it has 300 bytes.
    let bomb = [&varint(300)[..], &zlib(&repeating("27", "00", 3 << 20))].concat();
    let cases = vec![
        (raw("ffffff7f"), "protocol: a frame of 268435455 bytes is over the limit"),
        (raw("06 ffffff7f 789c"), "protocol: a frame of 268435455 bytes is over the limit of 8388608"),
        (raw("ffff7f 00"), "cut_frame: "),
        (Spoil::Bytes([&varint(bomb.len())[..], &bomb].concat()), "protocol: a compressed frame is damaged"),
        lost("entity_destroy", unhex("ffffffff07 01")),
        lost("system_chat", repeating("09", "09 00000001", 100_000)),
        (Spoil::Flood("entity_destroy", repeating("808004", "01", 1 << 16)), CARRIED_ON),
    ];
    withstand("minecraft@1.21.4", "position", cases, &[("entity_destroy", TOO_MANY), ("system_chat", TOO_DEEP)]);
}

/// `look` is the start of an `EntityLook` with one part, and `prefix` what comes before a container's stream.
fn dofus(protocol: &str, look: &str, id: &str, prefix: fn(usize) -> Vec<u8>) {
    const CONTAINER: &str = "NetworkDataContainerMessage";
    const LOOK: &str = "GameContextRefreshEntityLookMessage";
    let container = |frames: &[u8]| [prefix(zlib(frames).len()), zlib(frames)].concat();
    let nested = [&[0, 9, container(&[0, 0]).len() as u8][..], &container(&[0, 0])].concat();
    let cases = vec![
        (raw("0007 ffffff 00"), "cut_frame: "),
        (Spoil::Packets(CONTAINER, vec![container(&vec![0; 3 << 20])]), BOMB),
        (Spoil::Packets(CONTAINER, vec![container(&nested)]), "protocol: a container packet holds another container"),
        lost("ServersListMessage", unhex("ffff 00")),
        lost(LOOK, repeating(id, look, 10_000)),
        (Spoil::Flood(CONTAINER, container(&vec![0; 128 << 10])), CARRIED_ON),
    ];
    let undecodable = [("ServersListMessage", TOO_MANY), (LOOK, TOO_DEEP)];
    withstand(protocol, "MapComplementaryInformationsDataMessage", cases, &undecodable);
}

#[test]
fn dofus_2_10() {
    dofus("dofus@2.10", "0000 0000 0000 0000 0001 0000", "00000001", |length| (length as u16).to_be_bytes().into());
}

#[test]
fn dofus_2_68() {
    dofus("dofus@2.68", "00 0000 0000 0000 0001 0000", "0000000000000000", |length| varint(length).into());
}

#[test]
fn mir2() {
    let mut gzip = GzEncoder::new(Vec::new(), Default::default());
    let goods = gzip.write_all(&vec![0; 3 << 20]).and_then(|()| gzip.finish()).unwrap();
    let bomb = [&(goods.len() as u16 + 4).to_le_bytes()[..], &[102, 0], &goods].concat();
    let npc = |id: u32| [&id.to_le_bytes()[..], &[0; 20], &16_000_u32.to_le_bytes(), &[0; 64_000]].concat();
    let cases = vec![
        (raw("0100 0000"), "protocol: "),
        (raw("ffff 0000"), "cut_frame: "),
        (Spoil::Bytes(bomb), BOMB),
        lost("LoginSuccess", unhex("ffffff7f 00")),
        lost("GainedItem", repeating("", &("00".repeat(23) + "01000000 00"), 2000)),
        (
            Spoil::Packets("ObjectNPC", (1000..1200).map(npc).collect()),
            "protocol: the server has described over 64 MiB",
        ),
        (Spoil::Flood("KeepAlive", vec![0; 8]), CARRIED_ON),
    ];
    withstand("mir2", "UserInformation", cases, &[("LoginSuccess", TOO_MANY), ("GainedItem", TOO_DEEP)]);
}

/// Its packets have neither compression nor nesting.
#[test]
fn lineage() {
    let cases = vec![
        (raw("0100 0000"), "protocol: "),
        (raw("0500 000000"), "protocol: "),
        (raw("ffff 0000"), "cut_frame: "),
        lost("S_INVLIST", unhex("ff 010101")),
        (Spoil::Flood("S_SERVERMSG", repeating("0000 ff", "4100", 255)), CARRIED_ON),
    ];
    withstand("lineage", "S_CHARPACK", cases, &[("S_INVLIST", TOO_MANY)]);
}

#[test]
fn a_frame_that_drips_for_ever_is_silence() {
    let mut scene = Stage::new("minecraft@1.12.2", "").play("bot:join() bot:sleep(999)");
    scene.send("success", json!({})).send("position", json!({})).send_wire("ffff7f");
    for _ in 0..41 {
        scene.wait(1.0).send_wire("00");
    }
    assert_eq!(scene.failure(), "silent: the server has sent no whole packet for over 30 s");
}

#[test]
fn a_bot_is_not_sent_round_in_circles() {
    let mut scene = Stage::new("minecraft@1.21.4", "").play("bot:join() bot:sleep(999)");
    for _ in 0..9 {
        scene.send("success", json!({})).send("transfer", json!({"host": "127.0.0.1", "port": 1}));
    }
    assert_eq!(scene.failure(), "protocol: the server has sent the bot on 8 times without letting it in");
}
