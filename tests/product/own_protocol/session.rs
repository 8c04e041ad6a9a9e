//! The timers, pings and causes of a session in Lua.

use serde_json::json;

use super::folder;
use crate::support::program::Workspace;
use crate::support::scene::Stage;

fn game(session: &str) -> Workspace {
    let manifest = "framing = { length = 'u8', id = 'u8' }\nsession = 'session.lua'";
    let workspace = folder(manifest, "packet Ping = 1 { n: u8 }");
    workspace.write("game/session.lua", session);
    workspace
}

fn stage(workspace: &Workspace) -> Stage {
    Stage::new(workspace.path("game").to_str().unwrap(), "")
}

/// `it` is a bot or a session.
const TIMERS: &str = "
    local function ping(n) return function() it:send('Ping', { n = n }) end end
    local ticks = it:every(1, ping(1))
    it:after(2.5, function() it:off(ticks) it:off(nil) it:after(1, ping(2)) end)
    it:after(-1, ping(0))
    it:off(it:after(1, ping(9)))
    assert(not pcall(it.every, it, 0, print) and not pcall(it.after, it, 0 / 0, print))";

#[test]
fn a_bots_timers_and_a_sessions_follow_the_same_rules() {
    for (session, script) in [
        (format!("return {{ login = function(it) it:joined() {TIMERS} end }}"), "bot:join() bot:sleep(9)".to_owned()),
        ("return {}".to_owned(), format!("bot:connect() local it = bot {TIMERS}")),
    ] {
        let workspace = game(&session);
        let mut scene = stage(&workspace).play(&script);
        let numbers: Vec<_> = scene.wait(10.0).sent().iter().map(|it| it["fields"]["n"].clone()).collect();
        assert_eq!(numbers, [0, 1, 1, 2], "{}", scene.failure());
        assert!(scene.simulation.has_ended());
    }
}

#[test]
fn timers_made_in_a_loop_are_refused() {
    let workspace = game("return { login = function(s) for _ = 1, 10001 do s:after(1, print) end end }");
    assert!(stage(&workspace).play("bot:join()").failure().contains("session.lua:1: 10000 timers are set already"));
}

#[test]
fn a_lasting_cause_is_not_tried_again() {
    for (options, connections) in [("nil", 2), ("{ lasting = true }", 1)] {
        let fail = format!("s:fail('locked', 'no', {options})");
        let workspace = game(&format!("return {{ on = {{ Ping = function(s) {fail} end }} }}"));
        let mut stage = stage(&workspace);
        stage.setup.reconnect = true;
        let mut scene = stage.play("bot:join()");
        scene.send("Ping", json!({})).wait(20.0);
        assert_eq!(scene.simulation.connections.len(), connections, "{options}");
    }
}

const PINGING: &str = "local function ping(s)
  s.n = (s.n or 0) + 1
  s:send('Ping', { n = s.n })
  s:begin_ping(s.n)
end
return {
  login = function(s) s:joined() s:every(10, ping) end,
  on = { Ping = function(s, p) s:end_ping(p.n) end },
  probe = ping,
}";

#[test]
fn pings_are_timed_and_a_server_that_stops_answering_them_fails_the_bot() {
    let workspace = game(PINGING);
    let server = "return function(c) c:on('Ping', function(p) if p.n <= ANSWERS then c:send('Ping', p) end end) end";
    workspace.write("bot.lua", "return function(bot) bot:join() bot:sleep(25) end");
    // The third ping is the one that `probe` sends when the script has ended.
    for (answers, code) in [(3, 0), (2, 1), (1, 1)] {
        workspace.write("server.lua", &server.replace("ANSWERS", &answers.to_string()));
        workspace.run("test bot.lua -p game --server server.lua --summary s.json").expect(code);
        let summary = workspace.json("s.json");
        assert_eq!(summary["timings"]["ping"]["count"], answers);
        assert_eq!(summary["timings"]["ping"]["unanswered"].as_u64().unwrap_or(0), code as u64);
        assert_eq!(summary["failures"].get("silent").is_some(), code == 1);
    }
}

#[test]
fn a_session_can_say_what_kind_a_line_is() {
    let lines = "s:chat('a') s:chat('b', 'Ann') s:chat('c', 'Ann', 'guild') s:chat('d', nil, 'gild')";
    let workspace = game(&format!("return {{ on = {{ Ping = function(s) pcall(function() {lines} end) end }} }}"));
    let mut scene = stage(&workspace).play("bot:on_event('chat', function(e) print(e.kind) end) bot:join()");
    assert_eq!(scene.send("Ping", json!({})).printed(), ["system", "public", "guild"]);
}
