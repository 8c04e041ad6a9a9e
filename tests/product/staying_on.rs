//! Bots that are left running: reconnecting, reloading, notices and messages.

use serde_json::json;

use crate::support::program::{Workspace, script};
use crate::support::scene::{Scene, Stage};

const OFFLINE: &str = "-p minecraft@1.8 -t 127.0.0.1:1";

fn reconnecting(body: &str) -> Scene {
    let mut stage = Stage::new("minecraft@1.12.2", "");
    stage.setup.reconnect = true;
    stage.play(body)
}

fn admit(scene: &mut Scene) -> &mut Scene {
    scene.send("success", json!({})).send("position", json!({}))
}

#[test]
fn a_dropped_bot_starts_again_with_its_store_but_fresh_globals_and_handlers() {
    let mut scene = reconnecting(
        "bot.store.runs, global = (bot.store.runs or 0) + 1, (global or 0) + 1
         bot:on('update_time', function() print(bot.store.runs, global) end)
         bot:join()",
    );
    admit(admit(&mut scene).close().wait(0.5)).send("update_time", json!({}));
    assert_eq!((scene.printed(), scene.failure()), (vec!["2\t1".into()], "".into()));
    assert_eq!(scene.simulation.metrics().counters["reconnects"], 1);
}

#[test]
fn the_delay_doubles_with_jitter_up_to_a_minute() {
    let mut scene = reconnecting("print(bot:now()) bot:join()");
    let mut delays = Vec::new();
    while delays.len() < 10 {
        let (attempts, since) = (scene.simulation.connections.len(), scene.printed()[0].parse::<f64>().unwrap());
        scene.close();
        let waited = (1..).find(|_| scene.wait(0.05).simulation.connections.len() > attempts).unwrap();
        delays.push((f64::from(waited) * 0.05, since));
    }
    for (attempt, (delay, _)) in delays.iter().enumerate() {
        let most = (0.5 * 2f64.powi(attempt as i32)).min(60.0);
        assert!((most / 2.0..=most + 0.051).contains(delay), "{delays:?}");
    }
    assert_ne!(delays[8].0, delays[9].0);
}

#[test]
fn what_would_not_help_is_never_retried() {
    for (reason, cause) in [("You are banned", "banned"), ("You logged in from another location", "displaced")] {
        let mut scene = reconnecting("bot:join() bot:sleep(999)");
        admit(&mut scene).send("kick_disconnect", json!({"reason": json!(reason).to_string()})).wait(999.0);
        assert!(scene.failure().starts_with(cause) && scene.simulation.connections.len() == 1);
    }
    for mistake in ["error('mine')", "bot:expect('update_time', {timeout = 1})"] {
        let mut scene = reconnecting(&format!("bot:join() {mistake}"));
        assert!(admit(&mut scene).wait(20.0).simulation.has_ended() && scene.simulation.connections.len() == 1);
    }
}

#[test]
fn a_dead_link_is_noticed() {
    let mut scene = reconnecting("bot:join() bot:sleep(9999)");
    admit(&mut scene);
    for _ in 0..5 {
        scene.wait(29.0).send("update_time", json!({}));
    }
    assert_eq!(scene.simulation.connections.len(), 1);
    assert_eq!(scene.wait(41.0).simulation.connections.len(), 2);
    assert_eq!(scene.simulation.metrics().disconnects["silent"], 1);
}

#[test]
fn an_edit_is_taken_up_on_the_same_connection_and_a_broken_one_is_not() {
    let workspace = Workspace::new();
    let (_server, address) = workspace.serve("");
    let source = |more: &str| {
        format!("return function(bot) bot:join() {more} bot:notify('runs ' .. require('word')) bot:sleep(99) end")
    };
    workspace.write("word.lua", "return 'first'").write("a.lua", &source(""));
    let mut run = workspace.start(&format!("run a.lua -p minecraft -t {address} --watch -d 100s --summary s.json"));
    run.line_with("runs first");
    run.line_with(" 1 s ");
    workspace.write("word.lua", "return 'second'");
    run.line_with("runs second");
    workspace.write("a.lua", &source("("));
    run.line_with("the script before goes on running");
    workspace.write("a.lua", &source("bot:on('nothing', print)"));
    run.line_with("goes back to the script before");
    run.line_with("runs second");
    workspace.write("a.lua", &source("bot:quit()"));
    run.finish().expect(0);
    assert_eq!(workspace.json("s.json")["timings"]["connect"]["count"], 1);
}

#[cfg(unix)]
#[test]
fn notices_reach_the_command_in_variables_only() {
    let workspace = Workspace::new();
    workspace.write("a.lua", "return function(bot) bot:notify('$(touch run); hi') error('oops', 0) end");
    let command = r#"echo "$SOCKBOT_EVENT|$SOCKBOT_BOT|$SOCKBOT_CAUSE|$SOCKBOT_TEXT" >> log"#;
    workspace.run(&format!("run a.lua {OFFLINE} --on-notify '{command}'")).expect(1);
    assert_eq!(workspace.read("log"), "notify|bot1||$(touch run); hi\nstopped|bot1|script|oops\n");
    assert!(!workspace.path("run").exists());
}

#[test]
fn bots_message_each_other_across_threads() {
    let workspace = Workspace::new();
    workspace.write(
        "a.lua",
        "return function(bot)
           if bot.id > 1 then
             local letter = bot:expect_event('message')
             return bot:tell(letter.from, letter.data.numbers[2] * bot.id)
           end
           bot:sleep(1)
           bot:tell(nil, { numbers = { 1, 10 } })
           for _ = 2, 9 do bot:count('sum', bot:expect_event('message').data) end
         end",
    );
    workspace.run(&format!("run a.lua {OFFLINE} -n 9 --threads 2 --summary s.json")).expect(0);
    assert_eq!(workspace.json("s.json")["counters"], json!({"sum": 440}));
}

#[test]
fn the_ready_scripts_do_their_jobs_together() {
    let workspace = Workspace::new();
    let (_server, address) = workspace.serve("-p mir2");
    workspace.write("ask.lua", "return function(bot) bot:join() bot:sleep(1) bot:say('!ping') bot:expect_event('chat', {where = function(e) return e.text:find('pong') end}) bot:count('pongs') end");
    let behaviour = |name: &str| format!("{{ script = '{}' }},", script(&format!("{name}.lua")));
    let behaviours: String = ["stay_online", "responder", "patrol", "follow"].map(behaviour).concat();
    let settings = bot_core::games::GAMES.iter().find(|game| game.name == "mir2").unwrap().demo_settings;
    workspace.write("s.toml", &format!("vars = {{ side = 2, fidget = 1 }}\nbehaviours = [{behaviours} {{ script = 'ask.lua' }}]\n[game]\n{settings}"));
    workspace.run(&format!("run s.toml -p mir2 -t {address} -n 5 -d 6s --summary s.json")).expect(0);
    let counters = &workspace.json("s.json")["counters"];
    assert!(
        ["answers", "pongs", "points_reached", "follows"].iter().all(|name| counters[name].as_u64() > Some(0)),
        "{counters}"
    );
    let store = format!("sockbot-stores/mir2/{}/bot1.lua", address.replace(':', "_"));
    assert!(workspace.read(&store).contains("[\"logins\"] = 1"));
}
