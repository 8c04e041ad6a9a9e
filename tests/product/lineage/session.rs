//! Logging in, walking and staying in, on a virtual clock.

use serde_json::{Value as Json, json};

use super::captures::protocol_of;
use crate::support::scene::{Scene, Stage};
use crate::support::{captures, program};

const STAY: &str = "bot:join() bot:sleep(9999)";
pub const OWN_ID: u32 = 7;

/// Plays the server's side of a capture. Returns the scene and the client's recorded packets.
pub fn replay(name: &str, settings: &str, account: (&str, &str), script: &str) -> (Scene, Vec<Json>) {
    let name = format!("lineage/{name}.jsonl");
    let (protocol, recorded) = (protocol_of(&name), captures::read(&name));
    let mut scene = Stage::new(&protocol, settings).account(account.0, account.1).play(script);
    let mut now = 0.0;
    for line in recorded.iter().filter(|line| line["dir"] == "s2c") {
        let time = line["t_ms"].as_f64().unwrap() / 1000.0;
        scene.wait(time - std::mem::replace(&mut now, time)).send_wire(line["wire"].as_str().unwrap());
    }
    let packets = captures::decode(&protocol, captures::wire_lines(&recorded));
    (scene, packets.into_iter().filter(|packet| packet["dir"] == "c2s").collect())
}

fn asked_to_log_in(stage: Stage, language: u8, script: &str) -> Scene {
    let mut scene = stage.play(script);
    scene.send("S_INITPACKET", json!({"seed": 5})).send("S_SERVERVERSION", json!({"language": language}));
    scene
}

pub fn listed(stage: Stage, language: u8, script: &str, names: &[&str]) -> Scene {
    let mut scene = asked_to_log_in(stage, language, script);
    scene.send("S_LOGINRESULT", json!({"code": 0})).send("S_COMMONNEWS", json!({})).sent();
    scene.send("S_CHARAMOUNT", json!({"count": names.len()}));
    for name in names {
        scene.send("S_CHARLIST", json!({"name": name}));
    }
    scene
}

pub fn place(scene: &mut Scene, map: u16, x: u16, y: u16) -> &mut Scene {
    scene.send("S_MAPID", json!({"map_id": map})).send("S_CHARPACK", json!({"object_id": OWN_ID, "x": x, "y": y}))
}

/// A bot at 100, 200 on map 4. What its script sent at once is unclaimed, after `C_LOGINTOSERVEROK`.
pub fn playing(settings: &str, language: u8, script: &str) -> Scene {
    let mut scene = listed(Stage::new("lineage", settings), language, script, &["bot1"]);
    scene.send("S_OWNCHARSTATUS", json!({"object_id": OWN_ID, "hp": 9, "max_hp": 9})).sent();
    place(&mut scene, 4, 100, 200);
    scene
}

fn values(scene: &mut Scene, packet: &str, field: &str) -> Vec<Json> {
    scene.sent().iter().filter(|it| it["name"] == packet).map(|it| it["fields"][field].clone()).collect()
}

#[test]
fn recorded_servers_are_sent_byte_for_byte_what_they_accepted() {
    let new = "C_CLIENTVERSION C_LOGINPACKET C_COMMONCLICK C_NEWCHAR C_LOGINTOSERVER C_LOGINTOSERVEROK C_MOVECHAR";
    let script = "bot:join() local at = bot:position() print(at.map, at.x, at.y) bot:step('w') bot:sleep(999)";
    let (mut scene, accepted) = replay("350c-big5-speed-kick", "", ("hastyemu", "pwhastyemu"), script);
    let sent = scene.sent();
    assert_eq!(sent.iter().map(|it| it["name"].as_str().unwrap()).collect::<Vec<_>>().join(" "), new);
    assert_eq!(scene.printed(), ["2005\t32691\t32864"]);
    for (ours, theirs) in sent.iter().zip(&accepted) {
        let mut theirs = theirs["fields"].clone();
        // The bot names a new character after its account, and enters by the name that the server confirms.
        if ours["name"] == "C_NEWCHAR" {
            (theirs["name"], theirs["_tail"]) = (json!("hastyemu"), json!("0000"));
        }
        assert_eq!(ours["fields"], theirs, "{}", ours["name"]);
    }
    assert!(scene.failure().starts_with("too_fast: "), "{}", scene.failure());

    for (capture, settings, account, count) in
        [("350c-gbk-return-fight", "code_page = 936", "amberfox", 5), ("380c-big5-return-fight", "", "emberlark", 4)]
    {
        let (mut scene, mut accepted) = replay(capture, settings, (account, "secret1"), STAY);
        accepted.retain(|it| it["name"] != "C_NEWCHAR");
        let plain = |packets: &[Json]| packets.iter().map(|it| json!([it["name"], it["fields"]])).collect::<Vec<_>>();
        assert_eq!(plain(&scene.sent()[..count]), plain(&accepted[..count]), "{capture}");
    }
}

#[test]
fn recorded_chat_is_heard_in_both_encodings() {
    let script = "bot:on_event('chat', function(e) print(e.sender, e.text) end) bot:join()";
    for (capture, line) in [
        ("350c-gbk-player-b", "nil\tAmber: 你好，天堂！騎士法師 ok"),
        ("350c-big5-player-b", "Coral\tpsst 你好"),
        ("380c-big5-player-b", "nil\tEmber: 你好，許功蓋！ ok"),
    ] {
        let printed = replay(capture, "", ("a", "b"), script).0.printed();
        assert!(printed.iter().any(|it| it == line), "{capture}: {printed:?}");
    }
    let mut scene = playing("", 3, script);
    scene.send("S_GLOBALCHAT", json!({"text": "\\f3許\\f=功f2蓋\\f"}));
    scene.send("S_SERVERMSG", json!({"message_id": 73, "args": ["Ada"]})).send("S_SERVERMSG", json!({"message_id": 1}));
    assert_eq!(scene.printed(), ["nil\t許功f2蓋", "nil\tthat player is not online: Ada", "nil\tmessage 1"]);
}

#[test]
fn a_bot_that_reconnects_repeats_only_the_refusals_that_can_pass() {
    let stage = || {
        let mut stage = Stage::new("lineage", "");
        stage.setup.reconnect = true;
        stage
    };
    let tries_again = |scene: &mut Scene| scene.wait(20.0).simulation.connections.len() > 1;
    for (code, expected) in [(7, true), (8, false), (28, false), (99, false)] {
        let mut scene = asked_to_log_in(stage(), 3, STAY);
        assert_eq!(tries_again(scene.send("S_LOGINRESULT", json!({"code": code}))), expected, "{code}");
    }
    for code in [6, 9, 21, 99] {
        assert!(!tries_again(listed(stage(), 3, STAY, &[]).send("S_NEWCHARWRONG", json!({"code": code}))), "{code}");
    }
}

#[test]
fn each_refusal_has_its_cause_and_is_not_retried() {
    let stage = || Stage::new("lineage", "");
    for (code, cause) in
        [(7, "already_online"), (8, "wrong_password"), (22, "already_online"), (28, "no_credit"), (99, "login_refused")]
    {
        let mut scene = asked_to_log_in(stage(), 3, STAY);
        scene.send("S_LOGINRESULT", json!({"code": code})).wait(60.0);
        assert!(scene.failure().starts_with(cause), "{}", scene.failure());
        assert_eq!(scene.sent_names(), "C_CLIENTVERSION C_LOGINPACKET");
    }
    for (code, cause) in [(6, "name_taken"), (9, "bad_name"), (21, "no_slot"), (99, "creation_refused")] {
        let failure = listed(stage(), 3, STAY, &[]).send("S_NEWCHARWRONG", json!({"code": code})).failure();
        assert!(failure.starts_with(cause), "{failure}");
    }
    let failure = listed(Stage::new("lineage", "create_character = false"), 3, STAY, &[]).failure();
    assert!(failure.starts_with("no_character"), "{failure}");
    let mut long = listed(stage().account("fourteenletter", "x"), 3, STAY, &[]);
    let failure = long.send("S_NEWCHARPACK", json!({"name": "x"})).send("S_DISCONNECT", json!({})).failure();
    assert!(failure.starts_with("bad_name") && failure.contains("only 13 characters"), "{failure}");
    let mut us = asked_to_log_in(Stage::new("lineage@3.0-us", ""), 2, STAY);
    let failure = us.send("S_COMMONNEWS", json!({"text": "Banned.\n"})).failure();
    assert_eq!(failure, "banned: the server refused the login: Banned.");
}

#[test]
fn silence_is_explained_by_the_step_it_came_at() {
    let failure = asked_to_log_in(Stage::new("lineage", ""), 3, STAY).wait(31.0).failure();
    assert!(failure.starts_with("server_full: ") && failure.contains("MaximumOnlineUsers"), "{failure}");
    let newer = captures::read("lineage/380c-big5-player-a.jsonl");
    let mut scene = Stage::new("lineage", "").play(STAY);
    let failure = scene.send_wire(newer[0]["wire"].as_str().unwrap()).wait(31.0).failure();
    assert!(failure.ends_with("it may run another version than lineage@3.50c"), "{failure}");
}

#[test]
fn the_character_is_the_accounts_own_or_a_new_one_with_a_legal_name() {
    let stage = || Stage::new("lineage", "class = 'wizard'").account("load_7", "x");
    let entered = |names| values(&mut listed(stage(), 3, STAY, names), "C_LOGINTOSERVER", "name");
    assert_eq!(entered(&["First", "Load7", "Third"]), ["Load7"]);
    assert_eq!(entered(&["First", "Second"]), ["First"]);
    let request = &listed(stage(), 3, STAY, &[]).sent()[0]["fields"];
    assert_eq!((&request["name"], &request["class"], &request["int"]), (&json!("load7"), &json!(3), &json!(18)));
}

#[test]
fn join_takes_over_a_login_that_the_script_began() {
    let script = "bot:connect() bot:expect('S_INITPACKET') bot:send('C_CLIENTVERSION') bot:join()";
    let mut scene = asked_to_log_in(Stage::new("lineage", ""), 3, script);
    assert_eq!(values(&mut scene, "C_LOGINPACKET", "account"), ["bot1"]);
}

#[test]
fn steps_keep_the_legal_pace_and_only_big5_masks_the_heading() {
    for (language, east) in [(3, 0x4b), (5, 2)] {
        let mut scene = playing("", language, "bot:join() bot:walk_to{103, 200} print(bot:position().x) bot:sleep(9)");
        assert_eq!(values(scene.wait(0.679), "C_MOVECHAR", "heading"), [east]);
        assert_eq!(values(scene.wait(0.682), "C_MOVECHAR", "x"), [101, 102]);
        assert_eq!(scene.wait(0.7).printed(), ["103"]);
    }
}

#[test]
fn a_slowed_or_paralysed_bot_holds_back() {
    let mut scene = playing("", 3, "bot:join() bot:walk_to{150, 200}");
    scene.send("S_SKILLHASTE", json!({"object_id": OWN_ID, "speed": 2})).wait(0.68).sent();
    assert_eq!(scene.wait(0.9).sent_names(), "");
    assert_eq!(scene.wait(0.01).sent_names(), "C_MOVECHAR");
    assert_eq!(scene.send("S_PARALYSIS", json!({"kind": 22})).wait(5.0).sent_names(), "");
    assert_eq!(scene.send("S_PARALYSIS", json!({"kind": 23})).sent_names(), "C_MOVECHAR");
}

#[test]
fn a_walk_ends_when_the_goal_is_off_the_grid_or_the_server_moves_the_bot() {
    let script =
        "bot:join() for _, x in ipairs{-5, 150} do print(select(2, pcall(bot.walk_to, bot, {x, 200})).cause) end
        bot:sleep(1) bot:send('C_MOVECHAR', {x = 0, y = 0, heading = 4 ~ 0x49})
        local at = bot:position() print(at.map, at.x, at.y) bot:sleep(9)";
    let mut scene = playing("", 3, script);
    assert!(scene.wait(0.1).send("S_TELEPORT", json!({"object_id": OWN_ID})).sent_names().ends_with("C_TELEPORT"));
    assert_eq!(place(&mut scene, 9, 50, 60).wait(2.0).printed(), ["blocked", "cancelled", "9\t50\t61"]);
}

#[test]
fn a_burst_of_lines_is_spread_so_that_four_never_fall_in_two_seconds() {
    let script = "bot:join() for i = 1, 5 do bot:say('line ' .. i) end print(pcall(bot.say, bot, '한')) bot:sleep(9)";
    let mut scene = playing("", 3, script);
    assert_eq!(values(scene.wait(2.1), "C_CHAT", "text"), ["line 1", "line 2", "line 3"]);
    assert_eq!(values(scene.wait(2.0), "C_CHAT", "text"), ["line 4", "line 5"]);
    assert!(scene.printed()[0].ends_with("the text has a character that Big5 lacks"));
}

#[test]
fn lines_that_a_paused_server_gets_to_late_hold_back_the_next() {
    let mut scene = playing("", 3, "bot:join() for i = 1, 4 do bot:say('line ' .. i) end bot:sleep(9)");
    assert_eq!(values(scene.wait(1.4), "C_CHAT", "text"), ["line 1", "line 2"]);
    for text in ["line 1", "line 2"] {
        scene.send("S_NORMALCHAT", json!({"object_id": OWN_ID, "text": text}));
    }
    // The server counts 2 s from now, and the fourth line must fall outside them.
    assert_eq!(values(scene.wait(2.1), "C_CHAT", "text"), ["line 3"]);
    assert_eq!(values(scene.wait(0.3), "C_CHAT", "text"), ["line 4"]);
}

#[test]
fn an_idle_bot_stays_active_and_says_goodbye() {
    let script = "bot:join() bot:sleep(40)";
    let sent = |settings| playing(settings, 3, script).wait(41.0).sent_names();
    assert_eq!(sent(""), "C_LOGINTOSERVEROK C_CHANGEHEADING C_QUITGAME");
    assert_eq!(sent("stay_active = false"), "C_LOGINTOSERVEROK C_KEEPALIVE C_QUITGAME");
}

#[test]
fn a_dead_bot_is_told_and_restarts() {
    let mut scene = playing("", 3, "bot:on_event('death', function() print('died') end) bot:join()");
    for object_id in [OWN_ID + 1, OWN_ID] {
        scene.send("S_DOACTIONGFX", json!({"object_id": object_id, "action": 8}));
    }
    assert_eq!(scene.wait(3.0).sent_names(), "C_LOGINTOSERVEROK C_RESTART");
    assert_eq!(scene.printed(), ["died"]);
}

#[test]
fn the_demo_plays_3_50c() {
    program::assert_demo_plays("lineage@3.50c");
}

#[test]
fn the_demo_plays_3_80c() {
    program::assert_demo_plays("lineage@3.80c");
}

#[test]
fn the_practice_server_keeps_passwords_and_goes_silent_when_full() {
    let workspace = program::Workspace::new();
    workspace.write("join.lua", "return function(bot) bot:join{timeout = 2} bot:sleep(3) end");
    workspace.write("wrong.csv", "username,password\nbot1,wrong\n");
    let (_server, address) = workspace.serve("--protocol lineage --set max_players=1");
    for (flags, cause) in [("--bots 2", "server_full"), ("--accounts wrong.csv", "wrong_password")] {
        workspace
            .run(&format!("run join.lua --protocol lineage --target {address} {flags} --summary s.json"))
            .expect(1);
        assert_eq!(workspace.json("s.json")["disconnects"], json!({cause: 1}));
    }
}

#[test]
fn the_example_greets_and_walks_on_a_gbk_server_that_checks_speed() {
    let workspace = program::Workspace::new();
    let (_server, address) = workspace.serve("--protocol lineage --set language=5 --set check_speed=true");
    let example = program::script("examples/lineage.lua");
    let run =
        workspace.run(&format!("run {example} --protocol lineage --target {address} --bots 2 --username 騎士{{id}}"));
    assert!(run.expect(0).stdout.contains("騎士1 hears: 騎士2: hello, 騎士1"));
}

#[test]
fn a_line_has_the_kind_of_its_channel() {
    let mut scene = playing("", 3, "bot:on_event('chat', function(e) print(e.kind) end) bot:join()");
    for channel in [3, 4, 9, 11] {
        scene.send("S_GLOBALCHAT", json!({"channel": channel, "text": "hi"}));
    }
    scene.send("S_WHISPERCHAT", json!({"sender": "Ann", "text": "hi"}));
    assert_eq!(scene.printed(), ["public", "guild", "system", "party", "whisper"]);
}
