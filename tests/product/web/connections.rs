//! A bot's further connections.

use bot_core::{Arg, Bot, Setup, Vars};
use serde_json::{Value as Json, json};

use super::{ECHO, FRAMING, PACKETS, game};
use crate::support::program::{Finished, Workspace};

/// Echoes, but hangs up on `bye`.
const SERVER: &str = "return function(client)
  client:on('Ask', function(it)
    if it.text == 'bye' then client:quit() end
    client:send('Tell', { text = it.text .. client.id })
  end)
end";

/// Plays in virtual time and on real sockets, which must come to the same. Gives each run and its summary.
fn both_ways(workspace: &Workspace, flags: &str) -> [(Finished, Json); 2] {
    let (_server, target) = workspace.serve("server.lua -p game");
    ["test bot.lua --server server.lua".into(), format!("run bot.lua --target {target}")].map(|command: String| {
        (workspace.run(&format!("{command} -p game --summary s.json {flags}")), workspace.json("s.json"))
    })
}

fn play(body: &str, flags: &str) -> [(Finished, Json); 2] {
    both_ways(game(FRAMING, body).write("server.lua", SERVER), flags)
}

#[test]
fn each_connection_has_its_own_packets_and_any_code_may_wait_on_either() {
    let body = "bot:connect()
        local match = bot:connection()
        match:connect()
        match:send('Ask', { text = 'match' })
        print(match:expect('Tell').text, match.name, match.id)
        match:on('Tell', function(it)
          bot:send('Ask', { text = it.text .. ' lobby' })
          print(bot:expect('Tell').text)
          match:quit()
        end)
        match:send('Ask', { text = 'again' })";
    for (finished, summary) in play(body, "") {
        assert!(finished.expect(0).stdout.starts_with("match2\tbot1\t1\nagain2 lobby1\n"));
        assert_eq!(summary["bots"], json!({"started": 1, "joined": 1, "online_peak": 1, "failed": 0}));
    }
}

#[test]
fn losing_one_fails_the_bot_unless_the_script_listens_for_that() {
    let lose = "bot:connect() local match = bot:connection() match:connect() match:send('Ask', { text = 'bye' })";
    for (finished, summary) in play(&format!("{lose} bot:sleep(60)"), "") {
        finished.expect_error(1, "closed the connection");
        assert_eq!(summary["bots"]["failed"], 1);
    }
    let go_on =
        "print(match:expect_event('disconnect').cause) bot:send('Ask', { text = 'on' }) print(bot:expect('Tell').text)";
    for (finished, summary) in play(&format!("{lose} {go_on}"), "") {
        assert!(finished.expect(0).stdout.starts_with("closed\non1\n"));
        assert_eq!(summary["disconnects"], json!({"closed": 1}));
    }
}

#[test]
fn its_disconnect_handler_can_wait_and_can_fail_the_bot() {
    let losing = |handler: &str| {
        format!(
            "bot:connect() local match = bot:connection() match:connect()
             match:on_event('disconnect', function() {handler} end)
             match:send('Ask', {{ text = 'bye' }})"
        )
    };
    let rematch = "local next = bot:connection() next:connect() next:send('Ask', { text = 'new' }) print(next:expect('Tell').text)";
    for (finished, _) in play(&losing(rematch), "") {
        assert!(finished.expect(0).stdout.starts_with("new3\n"));
    }
    for (finished, _) in play(&losing("error('oops')"), "") {
        finished.expect_error(1, "oops");
    }
}

#[test]
fn with_reconnect_a_lost_one_starts_the_whole_bot_again() {
    let body = "bot:connect()
        local match = bot:connection()
        match:connect()
        bot.store.lives = (bot.store.lives or 0) + 1
        match:send('Ask', { text = match.store.lives == 1 and 'bye' or 'back' })
        print(match:expect('Tell').text)";
    let workspace = game(FRAMING, body);
    let finished = workspace.write("server.lua", SERVER).serve("server.lua -p game");
    let run = workspace.run(&format!("run bot.lua -p game --target {} --reconnect", finished.1));
    assert!(run.expect(0).stdout.starts_with("back4\n"));
}

#[test]
fn an_error_in_its_handler_is_the_bots_and_closing_it_ends_its_waits() {
    let open = "bot:connect() local match = bot:connection() match:connect()";
    let mistake = "match:on('Tell', function() error('oops') end) match:send('Ask', { text = '' })";
    for (finished, _) in play(&format!("{open} {mistake}"), "") {
        finished.expect_error(1, "oops");
    }
    let close = "bot:after(0.01, function() match:quit() end)
        print(select(2, pcall(match.expect, match, 'Tell')).cause, select(2, pcall(match.send, match, 'Ask')).cause)
        for _ = 1, 20 do bot:connection():quit() end
        for _ = 1, 8 do bot:connection() end
        print(select(2, pcall(bot.connection, bot)).message)";
    for (finished, _) in play(&format!("{open} {close}"), "") {
        let stdout = finished.expect(0).stdout;
        assert!(stdout.starts_with("not_connected\tnot_connected\na bot can have 8"), "{stdout}");
    }
}

#[test]
fn it_ends_with_the_run() {
    let body = "bot:connect() local match = bot:connection() match:connect()
        match:every(0.1, function() match:send('Ask', { text = '' }) match:expect('Tell') bot:count('told') end)";
    for (finished, summary) in play(body, "--bots 3 --duration 2s --threshold 'counters.told >= 3'") {
        finished.expect(0);
        assert_eq!(summary["bots"], json!({"started": 3, "joined": 3, "online_peak": 3, "failed": 0}));
    }
}

#[test]
fn a_named_one_has_its_own_transport_framing_and_state() {
    let voice = "[connections.voice]\ntransport = 'udp'\nfirst_state = 'voice'\nframing = { id = 'u16' }";
    let workspace = game(
        &format!("{FRAMING}{voice}"),
        "bot:connect()
         local voice = bot:connection('voice')
         voice:connect { target = ':' .. bot:expect('Tell').text }
         voice:send('Sound', { level = 4 })
         print(voice:expect('Sound').level, select(2, pcall(bot.send, bot, 'Sound', { level = 1 })).cause)",
    );
    workspace
        .write("game/packets.wire", &format!("state main\n{PACKETS}state voice\npacket Sound = 1 {{ level: u8 }}"));
    let server = "return {
        main = function(client) client:send('Tell', { text = tostring(client.listeners.voice.port) }) client:sleep(60) end,
        voice = function(client) client:send('Sound', { level = client:expect('Sound').level * 2 }) end,
      }";
    for (finished, _) in both_ways(workspace.write("server.lua", server), "") {
        assert!(finished.expect(0).stdout.starts_with("8\twrong_state\n"));
    }
    workspace.write("voice.jsonl", r#"{"dir": "s2c", "wire": "000107"}"#);
    assert!(workspace.run("decode voice.jsonl -p 'game#voice'").expect(0).stdout.contains(r#"Sound {"level":7}"#));

    workspace.write("bot.lua", "return function(bot) bot:connection('vioce') end");
    workspace.run("check bot.lua -p game").expect_error(2, "did you mean `voice`");
    workspace.write("game/protocol.toml", &format!("{FRAMING}{voice}\nbyte_order = 'little'"));
    workspace.run("check game").expect_error(2, "cannot have `byte_order`");
    workspace.write("game/protocol.toml", &format!("{FRAMING}{}", voice.replace("u16", "match")));
    workspace.run("check game").expect_error(2, "must both have");
}

#[tokio::test]
async fn a_rust_behaviour_opens_one_too() {
    let workspace = game(FRAMING, "");
    let (_server, target) = workspace.write("server.lua", &format!("return {ECHO}")).serve("server.lua -p game");
    let setup = Setup::resolve(&workspace.path("game").display().to_string(), &target, &Vars::new()).await.unwrap();
    let behaviour = async |bot: Bot| {
        let second = bot.connection(None)?;
        futures::try_join!(bot.connect(), second.connect())?;
        let mut on_first = bot.packets_named("Tell")?;
        second.send_named("Ask", Arg::Json(&json!({"text": "second"})))?;
        assert_eq!(second.expect_named("Tell", |_| true).await?.get::<String>("text")?, "second");
        assert!(on_first.drain().is_empty());
        Ok(())
    };
    setup.run_one(behaviour).await.unwrap();
}
