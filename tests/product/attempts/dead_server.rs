//! A server that has stopped reading or answering fails a run that has no threshold, and a healthy one does not.

use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use super::{LET_IN, asking_game, causes, rehearse};
use crate::support::program::{Workspace, script};

const ASK: &str = "local function ask() bot:send('Ask', { n = 1 }) bot:expect('Answer', { timeout = timeout }) end
    bot:connect()
    while true do pcall(bot.time, bot, 'ask', ask) bot:sleep(0.1) end";

fn asking(seconds: f64, bot: &str, server: &str) -> bot_core::metrics::Metrics {
    let game = asking_game();
    rehearse(game.path("game").to_str().unwrap(), 3, seconds, bot, server)
}

#[test]
fn requests_that_get_no_more_answers_fail_their_bots_however_soon_the_run_ends() {
    let answer = "client:on('Ask', function() if client:now() < 1 then client:send('Answer', { n = 1 }) end end)";
    let news = "client:every(0.3, function() client:send('News') end)";
    // Each run ends with a request open.
    for seconds in [1.2, 20.0] {
        for timeout in ["timeout = 30", "timeout = 0.25"] {
            for server in [answer.to_owned(), format!("{answer} {news}")] {
                let metrics = asking(seconds, &format!("{timeout} {ASK}"), &server);
                assert_eq!(
                    (causes(&metrics), metrics.bots.failed),
                    ("silent".into(), 3),
                    "{seconds} {timeout} {server}"
                );
            }
        }
    }
    assert_eq!(causes(&asking(1.0, ASK, "client:on('Ask', function() end)")), "silent", "never answered");
}

#[test]
fn an_answer_that_is_still_on_its_way_is_unanswered_and_fails_nothing() {
    let metrics = asking(5.0, ASK, "client:on('Ask', function() client:sleep(2) client:send('Answer', { n = 1 }) end)");
    let timing = &metrics.timings["ask"];
    assert_eq!((causes(&metrics), timing.count(), timing.unanswered), (String::new(), 6, 3));
}

#[test]
fn a_server_that_loses_a_request_now_and_then_is_not_dead() {
    let server = "client:on('Ask', function() if math.random() > 0.03 then client:send('Answer', { n = 1 }) end end)";
    let game = asking_game();
    let bot = format!("timeout = 1 bot:sleep(math.random()) {ASK}");
    let metrics = rehearse(game.path("game").to_str().unwrap(), 100, 10.0, &bot, server);
    let timing = &metrics.timings["ask"];
    assert!(timing.failed > 0 && timing.unanswered > 0 && causes(&metrics).is_empty(), "{:?}", metrics.failures);
}

#[test]
fn a_long_attempt_that_asks_the_server_nothing_fails_nothing() {
    let server = "client:on('Ask', function() end)";
    for attempt in ["bot:expect('News')", "bot:send('Ask', { n = 1 }) bot:sleep(99)"] {
        let metrics = asking(20.0, &format!("bot:connect() bot:time('long', function() {attempt} end)"), server);
        let timing = &metrics.timings["long"];
        assert_eq!((causes(&metrics), timing.unanswered), (String::new(), 3));
        assert_eq!(timing.percentile(100.0).map(|ms| (ms / 1000.0).round()), Some(20.0));
    }
}

#[test]
fn ticks_behind_a_stalled_request_count_from_when_they_were_due() {
    let bot = "bot:connect()
        bot:every(0.1, function() bot:time('ask', function() bot:send('Ask', { n = 1 }) bot:expect('Answer') end) end)";
    let server = "client:on('Ask', function()
        if client:now() > 2 and client:now() < 6 then client:sleep(6 - client:now()) end
        client:send('Answer', { n = 1 })
      end)";
    let metrics = asking(8.0, bot, server);
    let timing = &metrics.timings["ask"];
    assert_eq!(timing.skipped as i64, metrics.counters["ticks_skipped"]);
    // Half of the ticks fell into the stall, so the slowest quarter waited at least half of it.
    assert!((1900.0..2200.0).contains(&timing.percentile(75.0).unwrap()), "{:?}", timing.percentile(75.0));
}

#[test]
fn a_minecraft_server_is_dead_once_its_echoes_or_its_keep_alives_have_stopped() {
    let echo =
        "client:on('chat', function(it) if client:now() < UNTIL then tell('<' .. name .. '> ' .. it.message) end end)";
    let beat = "client:every(1, function() if client:now() < UNTIL then client:send('keep_alive', { keepAliveId = 1 }) end end)";
    let say = "bot:join() while true do bot:say('hi') bot:sleep(1) end";
    for (server, bot) in [(echo, say), (beat, "bot:join() bot:sleep(99)")] {
        for (until, cause) in [("4", "silent"), ("99", "")] {
            let server = format!("{LET_IN} {}", server.replace("UNTIL", until));
            assert_eq!(causes(&rehearse("minecraft@1.8.9", 2, 5.5, bot, &server)), cause, "{server}");
        }
    }
    let never_echoes = format!("{LET_IN} client:on('chat', function() end)");
    assert_eq!(causes(&rehearse("minecraft@1.8.9", 2, 9.0, say, &never_echoes)), "");
}

#[test]
fn a_login_that_is_open_at_the_end_is_unanswered() {
    let metrics = rehearse("minecraft@1.8.9", 2, 1.0, "bot:join()", "client:sleep(99)");
    let join = &metrics.timings["join"];
    assert_eq!((causes(&metrics), join.unanswered, join.failed), ("still_joining".into(), 2, 0));
}

#[cfg(unix)]
#[test]
fn a_frozen_process_is_noticed_by_idle_bots_in_every_game() {
    std::thread::scope(|scope| {
        for game in ["minecraft", "mir2", "lineage", "dofus"] {
            scope.spawn(move || {
                let workspace = Workspace::new();
                let (server, address) = workspace.serve(&format!("-p {game}"));
                workspace.write("bot.lua", "return function(bot) bot:join() bot:notify('joined') bot:sleep(2) end");
                let mut run = workspace.start(&format!("run bot.lua -p {game} -t {address}"));
                run.line_with("joined");
                let freeze = format!("kill -STOP {}", server.child.id());
                assert!(std::process::Command::new("sh").args(["-c", &freeze]).status().unwrap().success());
                run.finish().expect_error(1, "the server has stopped");
            });
        }
    });
}

#[test]
fn a_server_that_never_closes_is_dead_only_if_it_also_left_something_unanswered() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let run = format!("run bot.lua -p game -t {}", listener.local_addr().unwrap());
    let workspace = asking_game();
    workspace.write("bot.lua", "return function(bot) bot:connect() end").run(&run).expect(0);
    workspace.write("bot.lua", "return function(bot) bot:connect() bot:send('Ask', { n = 1 }) end");
    workspace.run(&run).expect_error(1, "set `half_open` in protocol.toml");
    workspace.write("game/protocol.toml", &format!("half_open = true\n{}", workspace.read("game/protocol.toml")));
    workspace.run(&run).expect(0);
}

#[test]
fn healthy_servers_pass_whenever_the_run_ends() {
    let workspace = Workspace::new();
    for game in ["minecraft --game ping_every=1", "mir2", "lineage", "dofus --game ping_every=1"] {
        for milliseconds in [40, 1003, 7777, 41_000] {
            let flags = format!("-p {game} -n 5 -d {milliseconds}ms --set chat_every=1 --game stock_limits=false");
            workspace.run(&format!("test {} {flags}", script("wander.lua"))).expect(0);
        }
    }
}

#[test]
fn a_request_that_is_not_timed_shows_a_dead_server_if_it_used_to_be_answered() {
    let game = asking_game();
    game.write("udp/protocol.toml", "transport = 'udp'\n[framing]\nid = 'u8'");
    game.write("udp/packets.wire", &game.read("game/packets.wire"));
    let outcome = |protocol: &str, wait: &str, answers_if: &str| {
        let bot = format!("bot:connect() while true do bot:send('Ask', {{ n = bot.id }}) {wait} bot:sleep(0.1) end");
        let answer = format!("if {answers_if} then client:send('Answer', {{ n = 1 }}) end");
        let server = format!("client:on('Ask', function(ask) {answer} end)");
        causes(&rehearse(game.path(protocol).to_str().unwrap(), 3, 2.0, &bot, &server))
    };
    let dies = "client:now() < 1";
    for protocol in ["game", "udp"] {
        for wait in ["bot:expect('Answer')", "bot:time('wait', function() bot:expect('Answer') end)"] {
            assert_eq!(outcome(protocol, wait, dies), "silent", "{protocol} {wait}");
            assert_eq!(outcome(protocol, wait, "true"), "", "healthy");
            assert_eq!(outcome(protocol, wait, "client:now() < 0.05"), "", "answered just once");
            assert_eq!(outcome(protocol, wait, "client:now() < 1 or ask.n > 1"), "", "others are answered");
        }
        let rare = "bot:expect(bot:now() < 1 and 'Answer' or 'News')";
        assert_eq!(outcome(protocol, rare, dies), "", "a packet that never came before");
        let patient = "bot:expect('Answer', { timeout = bot:now() < 1 and 30 or 600 })";
        assert_eq!(outcome(protocol, patient, dies), "", "a request that the script expects to be slow");
    }
    let gives_up = "pcall(bot.expect, bot, 'Answer', { timeout = 0.2 })";
    assert_eq!(outcome("udp", gives_up, dies), "silent");
    assert_eq!(outcome("game", gives_up, dies), "", "the server's close decides");
}

#[test]
fn the_last_level_of_a_knee_does_not_hold_on_a_dead_server() {
    let never_reads = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let workspace = asking_game();
    workspace.write("bot.lua", "return function(bot) bot:connect() bot:send('Ask', { n = 1 }) bot:sleep(99) end");
    let run = format!("run bot.lua -p game -t {} -n 2 --knee 2 --hold 1s", never_reads.local_addr().unwrap());
    workspace.run(&format!("{run} --summary s.json")).expect(1);
    assert_eq!(workspace.json("s.json")["knee"]["reasons"][0], "2 of 2 bots failed");
}

/// This needs the real clock, which moves on between the bot's end and its last ping.
#[test]
fn a_bot_waits_for_the_answer_to_its_last_ping() {
    let workspace = Workspace::new();
    let (_server, address) = workspace.serve("-p mir2");
    let use_up_writes = "for _ = 1, 60 do bot:send('KeepAlive', { Time = 1 }) bot:sleep(0.002) end";
    for ending in ["", use_up_writes] {
        workspace.write("bot.lua", &format!("return function(bot) bot:join() bot:expect('KeepAlive') {ending} end"));
        let flags = "--game keep_alive=1 --once --threshold ping.count>=2 --summary summary.json";
        workspace.run(&format!("run bot.lua -p mir2 -t {address} {flags}")).expect(0);
        let ping = &workspace.json("summary.json")["timings"]["ping"];
        assert_eq!(ping["unanswered"], 0, "{ping} {ending}");
    }
}

#[test]
fn a_server_that_tells_a_bot_that_it_is_muted_is_not_dead() {
    let flood = "for _ = 1, 4 do bot:send('C_CHAT', { channel = 0, text = 'flood' }) end";
    let speak = "for line = 1, 4 do bot:say('line ' .. line) bot:sleep(1) end";
    let workspace = Workspace::new();
    workspace.write("bot.lua", &format!("return function(bot) bot:join() {speak} {flood} {speak} end"));
    workspace.run("test bot.lua -p lineage --threshold chat_echo.count==4").expect(0);
}

#[test]
fn a_minecraft_server_that_leaves_connections_open_is_asked_whether_it_lives() {
    let workspace = Workspace::new();
    let (_server, address) = workspace.serve("-p minecraft@1.21.4");
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let words = format!("run bot.lua -p minecraft@1.21.4 -t {} --bots 20 --threads 1", listener.local_addr().unwrap());
    let left_open = Arc::new(Mutex::new(Vec::new()));
    let clients = left_open.clone();
    std::thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let server = TcpStream::connect(&address).unwrap();
            for (from, to) in [(&client, &server), (&server, &client)] {
                let [mut from, mut to] = [from, to].map(|it| it.try_clone().unwrap());
                std::thread::spawn(move || std::io::copy(&mut from, &mut to));
            }
            clients.lock().unwrap().push(client);
        }
    });
    workspace.write("bot.lua", "return function(bot) bot:join() bot:quit() end").run(&words).expect(0);
    let questions = left_open.lock().unwrap().len() - 20;
    assert!((1..20).contains(&questions), "{questions}");
}
