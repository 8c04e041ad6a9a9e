//! `sockbot test`

use serde_json::json;

use crate::support::program::{Workspace, script};

fn game(transport: &str) -> Workspace {
    let workspace = Workspace::new();
    let framing = if transport == "tcp" { "length = 'u8'" } else { "" };
    workspace.write("game/protocol.toml", &format!("transport = '{transport}'\n[framing]\nid = 'u8'\n{framing}"));
    workspace.write("game/packets.wire", "client packet Ask = 1 { n: u8 }\nserver packet Answer = 2 { n: u8 }");
    workspace.write(
        "server.lua",
        "return function(client)
           client:on('Ask', function(p)
             client:check('small', p.n < 9)
             client:sleep(20)
             client:send('Answer', { n = 10 // p.n })
           end)
         end",
    );
    workspace.write(
        "bot.lua",
        "return function(bot)
           bot:connect()
           bot:send('Ask', { n = bot.vars.n })
           bot:check('five', bot:time('ask', function() return bot:expect('Answer').n end) == 5)
         end",
    );
    workspace
}

#[test]
fn a_server_script_answers_in_virtual_time_over_any_transport() {
    for transport in ["tcp", "udp", "websocket"] {
        let workspace = game(transport);
        workspace.run("test bot.lua -p game --server server.lua --set n=2 -n 3 --summary s.json").expect(0);
        let (summary, all) = (workspace.json("s.json"), json!({"passed": 3, "failed": 0}));
        assert_eq!(summary["checks"], json!({"five": all, "server.small": all}), "{transport}");
        assert_eq!(summary["timings"]["ask"]["p50_ms"].as_f64().map(|it| (it / 1000.0).round()), Some(20.0));
    }
}

#[test]
fn either_sides_check_or_error_fails_the_verdict() {
    let workspace = game("tcp");
    for (flags, problem) in [
        ("--set n=1", "the check `five` failed"),
        ("--set n=9", "the check `server.small` failed"),
        ("--set n=0", "the server's script failed: server.lua:5:"),
        ("--set n=2 --threshold 'ask.p99 < 1s'", "is broken"),
    ] {
        let result = workspace.run(&format!("test bot.lua -p game --server server.lua {flags}")).expect(1);
        assert!(result.stdout.contains(problem), "{}", result.stdout);
    }
    workspace.run("test bot.lua -p game").expect_error(2, "add --server or --recording");
    workspace.write("bot.lua", "return function(bot) bot:expect('Anser') end");
    workspace.run("test bot.lua -p game --server server.lua").expect_error(2, "did you mean `Answer`?");
}

#[test]
fn an_endless_script_passes_only_with_a_duration() {
    let workspace = game("tcp");
    workspace.write("bot.lua", "return function(bot) while true do bot:sleep(70) bot:count('naps') end end");
    workspace.run("test bot.lua -p game --server server.lua").expect_error(1, "give an endless one a --duration");
    workspace.run("test bot.lua -p game --server server.lua -d 1h --summary s.json").expect(0);
    assert_eq!(workspace.json("s.json")["counters"]["naps"], 51);
}

#[test]
fn a_recording_is_played_back_at_its_own_pace() {
    let workspace = game("tcp");
    let lines = [
        json!({"conn": 4, "t_ms": 1000, "dir": "c2s", "wire": "020102"}),
        json!({"conn": 2, "t_ms": 1500, "dir": "c2s", "wire": "020102"}),
        json!({"conn": 4, "t_ms": 2000, "dir": "s2c", "wire": "0202"}),
        json!({"conn": 4, "t_ms": 8000, "dir": "s2c", "wire": "05"}),
    ];
    workspace.write("r.jsonl", &lines.map(|it| it.to_string()).join("\n"));
    let test = |flags| workspace.run(&format!("test bot.lua -p game --set n=2 --recording r.jsonl {flags}"));
    test("--threshold 'ask.p50 > 6.9s' --threshold 'ask.p50 < 7.1s'").expect(0);
    test("--conn 2").expect_error(1, "had not finished when the recording did");
    test("--conn 3").expect_error(2, "has no connection 3");
}

#[test]
fn every_games_bots_play_on_its_practice_server_and_repeat() {
    for game in bot_core::games::GAMES {
        let workspace = Workspace::new();
        let play = || {
            let flags = "-n 3 -d 60s --set radius=2 --set chat_every=5 --summary s.json";
            workspace.run(&format!("test {} -p {} {flags}", script("wander.lua"), game.name)).expect(0);
            workspace.json("s.json")
        };
        let first = play();
        assert_eq!(first["bots"]["joined"], 3, "{}", game.name);
        assert!(first["counters"]["moves"].as_u64() > Some(0) && first["counters"]["chats_heard"].as_u64() > Some(0));
        assert_eq!(first["counters"], play()["counters"], "{}", game.name);
    }
}

#[test]
fn a_crowd_is_shown_in_the_same_order_in_every_run() {
    let workspace = Workspace::new();
    workspace.write(
        "bot.lua",
        "return function(bot)
           bot:on_event('appear', function(entity) print('sees', entity.id) end)
           bot:on_event('chat', function(line) print('hears', line.text) end)
           bot:join()
           bot:sleep(1)
           bot:say('hello')
         end",
    );
    for game in bot_core::games::GAMES {
        let limits = if game.name == "mir2" { "--game stock_limits=false" } else { "" };
        let play = || {
            let output = workspace.run(&format!("test bot.lua -p {} -n 8 -d 3s {limits}", game.name)).expect(0).stdout;
            output.lines().filter(|line| line.contains("sees") || line.contains("hears")).collect::<Vec<_>>().join("\n")
        };
        let first = play();
        assert!(first.lines().count() >= 56, "{}: {first}", game.name);
        assert_eq!(first, play(), "{}", game.name);
    }
}
