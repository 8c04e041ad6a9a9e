//! `decode`, `encode`, `packets` and `serve`, as programs.

use serde_json::json;

use crate::scripting::{MANIFEST, PACKETS};
use crate::support::captures;
use crate::support::program::Workspace;

fn with_own_protocol() -> Workspace {
    let workspace = Workspace::new();
    workspace.write("game/protocol.toml", MANIFEST).write("game/packets.wire", PACKETS);
    workspace
}

#[test]
fn decode_and_encode_lose_nothing() {
    // A frame across two lines, an unknown id, a short body, and a bool of 2 with text that is not UTF-8.
    let lines = ["0002", "0107", "0002eeff", "000101", "000f0300000000000000010201ff000001"];
    let workspace = with_own_protocol();
    workspace.write(
        "in.jsonl",
        &lines.map(|wire| format!("{}\r\n", json!({"dir": "s2c", "conn": 3, "wire": wire}))).concat(),
    );
    let decoded = workspace.run("decode in.jsonl -p game --json").expect_error(1, "1 frames do not fit").stdout;
    let packets = captures::parse_lines(&decoded);
    assert_eq!(packets[0], json!({"conn": 3, "dir": "s2c", "id": 1, "name": "Tick", "fields": {"n": 7}}));
    assert_eq!(packets[1], json!({"conn": 3, "dir": "s2c", "id": 238, "name": null, "fields": null, "body": "ff"}));
    assert_eq!(packets[2]["error"], "cannot decode `Tick.n` at byte 0: needs 1 bytes, but 0 are left");

    let encode = |text: &str| {
        let encoded = workspace.write("packets.jsonl", text).run("encode packets.jsonl -p game").expect(0).stdout;
        captures::parse_lines(&encoded).iter().map(|line| line["wire"].as_str().unwrap().to_owned()).collect::<String>()
    };
    assert_eq!(encode(&decoded), lines.concat());
    assert!(
        encode(&decoded.replace("\"big\":1", "\"big\":9")).contains("030000000000000009"),
        "an edit wins over `body`"
    );
}

#[test]
fn a_bad_line_is_named() {
    let workspace = with_own_protocol();
    workspace
        .write("a.jsonl", "\n{\"dir\":\"up\",\"wire\":\"\"}")
        .run("decode a.jsonl -p game")
        .expect_error(2, "a.jsonl:2: unknown variant `up`");
    workspace
        .write("a.jsonl", "{\"dir\":\"c2s\",\"wire\":\"0009\"}")
        .run("decode a.jsonl -p game")
        .expect_error(1, "ends 2 bytes into a frame");
    workspace
        .write("a.jsonl", "{\"dir\":\"c2s\",\"name\":\"Tick\"}")
        .run("encode a.jsonl -p game")
        .expect_error(2, "a.jsonl:1: cannot encode `Tick.n`");
}

#[test]
fn packets_lists_and_describes() {
    let run = |words: &str| Workspace::new().run(words);
    assert!(run("packets").expect(0).stdout.contains("minecraft (default 26.1)"));
    assert_eq!(run("packets -p minecraft@1.8.9").expect(0).stdout.lines().count(), 112);
    assert!(
        run("packets -p minecraft@1.8.9 update_health")
            .expect(0)
            .stdout
            .contains("server packet update_health = 6 {\n  health: f32,")
    );
    run("packets -p minecraft update_helth").expect_error(2, "did you mean `update_health`?");
}

#[test]
fn a_users_protocol_serves_and_plays_without_recompiling() {
    let workspace = with_own_protocol();
    workspace.write(
        "server.lua",
        "local n = 0 return function(client) client:expect('Hello') n = n + 1 client:send('Tick', {n = n}) end",
    );
    workspace.write(
        "bot.lua",
        "return function(bot) bot:connect() bot:send('Hello') bot:count('sum', bot:expect('Tick').n) end",
    );
    let (_server, address) = workspace.serve("server.lua -p game");
    workspace.run(&format!("run bot.lua -p game -t {address} -n 20 --summary s.json")).expect(0);
    assert_eq!(workspace.json("s.json")["counters"], json!({"sum": 210}));
}

#[test]
fn new_scaffolds_what_check_accepts_and_keeps_the_users_files() {
    let workspace = with_own_protocol();
    for (folder, protocol) in [("a", "minecraft@1.21.4"), ("b", "game")] {
        workspace.run(&format!("new {folder} -p {protocol}")).expect(0);
        assert!(
            workspace.run(&format!("check {folder}/scenario.toml")).expect(0).stdout.contains("is valid: 3 bots on")
        );
    }
    assert!(
        workspace
            .read("a/types/sockbot.lua")
            .contains("---@class server.update_health\n---@field [\"_tail\"] any?\n---@field [\"health\"] number\n")
    );
    workspace.write("a/bot.lua", "mine").run("new a").expect(0);
    assert_eq!(workspace.read("a/bot.lua"), "mine");
}

#[test]
fn new_names_the_protocol_that_it_was_given() {
    let workspace = Workspace::new();
    workspace.write("EXPORT/protocol.toml", "extends = 'mir2'").run("new own -p EXPORT").expect(0);
    workspace.run("check own/scenario.toml").expect(0);

    workspace.write("minecraft/notes.txt", "a folder that only has the game's name").run("new built-in").expect(0);
    workspace.run("check built-in/scenario.toml").expect(0);
}

#[test]
fn a_search_for_the_knee_among_no_bots_is_refused() {
    let workspace = Workspace::new();
    workspace.write("a.lua", "return function() end");
    workspace.write("a.toml", "bots = 0\nknee = { step = 10 }\nbehaviours = [{ script = 'a.lua' }]");
    workspace.run("check a.toml").expect_error(2, "looking for the knee needs --bots");
}

#[test]
fn check_finds_mistakes_without_connecting() {
    let workspace = Workspace::new();
    let check = |body: &str| {
        workspace.write("a.lua", &format!("return function(bot) {body} end")).run("check a.lua -p minecraft@1.8")
    };
    check("bot:join()\nbot:send('chta', {})")
        .expect_error(2, "a.lua:2: there is no client packet `chta`; did you mean `chat`?");
    check("bot:on_evnt('chat', print)").expect_error(2, "did you mean `on_event`?");
    check("bot:join() if bot:has('tick_end') then bot:send('tick_end') end -- bot:send('no')\n").expect(0);
    for entry in std::fs::read_dir(crate::support::program::script(""))
        .unwrap()
        .chain(std::fs::read_dir(crate::support::program::script("scenarios")).unwrap())
    {
        let path = entry.unwrap().path();
        if path.is_file() {
            // A scenario names its own game.
            let is_scenario = path.extension().is_some_and(|it| it == "toml");
            let game = if path.ends_with("route.lua") { "-p dofus" } else { "-p minecraft" };
            let flags = if is_scenario { "--target 127.0.0.1:1" } else { game };
            workspace.run(&format!("check '{}' {flags}", path.display())).expect(0);
        }
    }
    let route = crate::support::program::script("route.lua");
    workspace.run(&format!("check {route} -p mir2")).expect_error(2, "route.lua is for Dofus");
    assert!(!workspace.path("sockbot-stores").exists());
}

#[test]
fn completions_name_the_commands_and_flags() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        let script = Workspace::new().run(&format!("completions {shell}")).expect(0).stdout;
        assert!(script.contains("decode") && script.contains("allow-public"), "{shell}");
    }
}
