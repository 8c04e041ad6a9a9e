//! Calls and events between a session in Lua and its script.

use serde_json::json;

use super::folder;
use crate::support::program::Workspace;
use crate::support::scene::{Scene, Stage};

const SESSION: &str = "return {
  events = { 'heard', 'other' },
  on = { Ping = function(s, p) s:emit('other') s:emit('heard', { n = p.n, bytes = '\\255' }) end },
  calls = {
    same = function(_, ...) return ... end,
    ask = function(s, n) s:send('Ping', { n = n }) return s:expect('Ping').n end,
    refuse = function(s) s:fail('denied', 'not now') end,
    misspell = function(s) s:emit('herd') end,
  },
}";

fn game(session: &str) -> Workspace {
    let workspace =
        folder("framing = { length = 'u8', id = 'u8' }\nsession = 'session.lua'", "packet Ping = 1 { n: u8 }");
    workspace.write("game/session.lua", session);
    workspace
}

fn play(code: &str) -> Scene {
    Stage::new(game(SESSION).path("game").to_str().unwrap(), "").play(&format!("bot:connect() {code}"))
}

#[test]
fn values_cross_with_their_bytes_their_kinds_and_their_gaps() {
    let mut scene = play(
        "local got = table.pack(bot:call('same', '\\0\\255', nil, 2, 2.0, { list = { false, 'b' }, [7] = 8 }, nil))
        print(got.n, got[1] == '\\0\\255', got[2], got[3], got[4], #got[5].list, got[5].list[1], got[5][7])",
    );
    assert_eq!(scene.wait(0.1).printed(), ["6\ttrue\tnil\t2\t2.0\t2\tfalse\t8"], "{}", scene.failure());
}

#[test]
fn a_null_in_a_list_crosses_in_calls_and_events() {
    let session = "return {
      events = { 'echo' },
      calls = { echo = function(s, value) s:emit('echo', value) return value end },
    }";
    let code = r#"local json = require('sockbot.json')
        bot:connect()
        bot:on_event('echo', function(value) print(json.encode(value)) end)
        print(json.encode(bot:call('echo', json.decode('{"a":[null,[1,null],3],"b":2}'))))"#;
    let mut scene = Stage::new(game(session).path("game").to_str().unwrap(), "").play(code);
    assert_eq!(scene.wait(0.1).printed(), [r#"{"a":[null,[1,null],3],"b":2}"#; 2], "{}", scene.failure());
}

#[test]
fn a_call_waits_and_ends_with_its_answer_its_timeout_or_its_connection() {
    let mut scene = play("for n = 1, 3 do local _, it = pcall(bot.call, bot, 'ask', n) print(it) end");
    assert_eq!(scene.wait(0.1).sent()[0]["fields"]["n"], 1);
    assert_eq!(scene.send("Ping", json!({"n": 9})).printed(), ["9"]);
    assert!(scene.wait(6.0).printed()[0].contains("the server did not answer `ask`"));
    assert!(scene.close().failure().starts_with("closed: "));
}

#[test]
fn events_reach_handlers_and_waits_by_their_names() {
    let mut scene = play(
        "bot:on_event('heard', function(it) print('on', it.n, it.bytes:byte()) end)
        print('expected', bot:expect_event('heard', { where = function(it) return it.n == 2 end }).n)
        bot:expect_event('heard', { timeout = 1 })",
    );
    scene.send_all(&[("Ping", json!({"n": 1})), ("Ping", json!({"n": 2}))]);
    assert_eq!(scene.printed(), ["on\t1\t255", "on\t2\t255", "expected\t2"]);
    assert_eq!(scene.wait(2.0).failure(), "timeout: test.lua:3: no `heard` event came within 1s");
}

#[test]
fn a_patch_leaves_its_sessions_calls_and_events_in_place() {
    let workspace = game(SESSION);
    workspace
        .write("fork/protocol.toml", "extends = '../game'\npatch = 'patch.lua'")
        .write("fork/patch.lua", "return {}");
    let code = "bot:connect() print(bot:call('same', 1)) print(bot:expect_event('heard').n)";
    let mut scene = Stage::new(workspace.path("fork").to_str().unwrap(), "").play(code);
    assert_eq!(scene.wait(0.1).send("Ping", json!({"n": 2})).printed(), ["1", "2"]);
}

#[test]
fn mistakes_and_refusals_are_named() {
    for (code, message) in [
        ("bot:call('refuse')", "denied: test.lua:1: not now"),
        ("bot:call('smae')", "no call `smae`"),
        ("bot:call('misspell')", "do not list `herd`; did you mean `heard`"),
        ("bot:call('same', print)", "a function cannot pass"),
        ("local t = {} t.t = t bot:call('same', t)", "holds itself"),
        ("bot:on_event('herd', print)", "there is no event `herd`"),
    ] {
        let failure = play(code).wait(0.1).failure();
        assert!(failure.contains(message), "{failure}");
    }
    game("return { events = { 'chat' } }").run("check game").expect_error(2, "one of sockbot's own events");
    game("return { events = { a = print } }").run("check game").expect_error(2, "a list of names");
}
