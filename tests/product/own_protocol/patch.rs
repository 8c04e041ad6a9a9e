//! A fork's Lua handlers around a built-in session.

use serde_json::json;

use super::folder;
use crate::support::program::{Workspace, script};
use crate::support::scene::{Scene, Stage};

const PACKETS: &str = "
    server packet Question = 900 { n: u8 }
    client packet Reply = 900 { n: u8 }";

fn fork(patch: &str) -> Workspace {
    let workspace = folder("extends = 'mir2'\npatch = 'patch.lua'", PACKETS);
    workspace.write("game/patch.lua", patch);
    workspace
}

fn play(workspace: &Workspace, body: &str) -> Scene {
    Stage::new(workspace.path("game").to_str().unwrap(), "stock_limits = false").play(body)
}

#[test]
fn a_handler_takes_the_place_of_one_login_step_and_the_rest_goes_on() {
    let patch = "return { before = { ClientVersion = function(s)
        if s:is_managed() then s:send('Login', { AccountID = 'realm/' .. s.name, Password = s:password() }) end
        return false
    end } }";
    let workspace = fork(patch);
    let mut scene = play(&workspace, "bot:join()");
    assert_eq!(scene.send("Connected", json!({})).sent_names(), "ClientVersion");
    let sent = scene.send("ClientVersion", json!({"Result": 1})).sent();
    assert_eq!((sent.len(), &sent[0]["fields"]["AccountID"]), (1, &json!("realm/bot1")));
    let characters = json!({"Characters": [{"Name": "bot1", "Index": 4}]});
    assert_eq!(scene.send("LoginSuccess", characters).sent_names(), "StartGame");

    let mut scene = play(&workspace, "bot:connect() bot:sleep(1)");
    assert_eq!(scene.send("Connected", json!({})).send("ClientVersion", json!({"Result": 1})).sent_names(), "");
}

#[test]
fn handlers_run_before_and_after_the_built_in_ones() {
    let workspace = fork(
        "local function reply(s) s:send('Reply', { n = 0 }) end
         return { login = reply, before = { Connected = reply }, on = { Connected = reply, Question = reply } }",
    );
    let mut scene = play(&workspace, "bot:join()");
    assert_eq!(scene.sent_names(), "Reply");
    assert_eq!(scene.send("Connected", json!({})).sent_names(), "Reply ClientVersion Reply");
    assert_eq!(scene.send("Question", json!({})).sent_names(), "Reply");
}

#[test]
fn the_patchs_timers_and_the_sessions_do_not_disturb_each_other() {
    let sent_in_a_while = |patch: &str| {
        let workspace = fork(patch);
        let mut scene = play(&workspace, "bot:join()");
        scene.send("Connected", json!({})).wait(13.0).sent_names()
    };
    let plain = sent_in_a_while("return {}");
    let patched =
        sent_in_a_while("return { login = function(s) s:every(3, function() s:send('Reply', { n = 0 }) end) end }");
    assert!(plain.contains("KeepAlive"), "{plain}");
    assert_eq!(patched.matches("Reply").count(), 4);
    assert_eq!(patched.replace(" Reply", ""), plain);
}

#[test]
fn the_games_verbs_work_under_a_patch() {
    let workspace = folder("extends = 'lineage'\npatch = 'patch.lua'", "");
    workspace.write("game/patch.lua", "return { login = function() end }");
    let hunt = format!("test {} -p game --server {} --set kills=2", script("hunt.lua"), script("servers/lineage.lua"));
    workspace.run(&format!("{hunt} --summary s.json")).expect(0);
    assert_eq!(workspace.json("s.json")["counters"]["kills"], 2);
}

#[test]
fn a_line_that_the_patch_sends_counts_towards_the_games_pace() {
    let workspace = folder("extends = 'lineage'\npatch = 'patch.lua'", "");
    let bot = "return function(bot)
      bot:join()
      bot:say('mine')
      bot:expect_event('chat', { where = function(it) return it.text:find('mine') end })
      print(bot:now() > 0.5 and 'queued' or 'at once')
    end";
    workspace.write("bot.lua", bot);
    for (handler, expected) in [("", "at once"), ("s:send('C_CHAT', { text = 'hi' })", "queued")] {
        workspace
            .write("game/patch.lua", &format!("return {{ on = {{ S_OWNCHARSTATUS = function(s) {handler} end }} }}"));
        let run = workspace.run(&format!("test bot.lua -p game --server {}", script("servers/lineage.lua"))).expect(0);
        assert!(run.stdout.contains(expected), "{}", run.stdout);
    }
}

#[test]
fn mistakes_are_found_before_a_run() {
    for (patch, error) in [
        ("return { before = { Qestion = print } }", "patch.lua: there is no server packet `Qestion`"),
        ("return { walk = print }", "patch.lua: a patch has no part `walk`"),
    ] {
        fork(patch).run("check game").expect_error(2, error);
    }
    let workspace = folder("framing = { length = 'u8', id = 'u16' }\npatch = 'patch.lua'", PACKETS);
    workspace.write("game/patch.lua", "return {}").run("check game").expect_error(2, "there is no session to patch");
}
