//! `tell`, by name and to all, and at its limits.

use crate::support::program::Workspace;

#[test]
fn every_bot_reads_every_broadcast_in_order() {
    let workspace = Workspace::new();
    workspace.write(
        "bot.lua",
        "return function(bot)
           local last = {}
           bot:on_event('message', function(event)
             bot:check('in_order', event.data == (last[event.from] or 0) + 1)
             last[event.from] = event.data
           end)
           bot:sleep(1)
           for n = 1, 30 do bot:tell(nil, n) end
         end",
    );
    workspace.run("test bot.lua -p minecraft -n 20 -d 2s --threshold 'checks.in_order.passed == 11400'").expect(0);
}

#[test]
fn a_message_by_name_reaches_that_bot_alone_while_bots_come_and_go() {
    let workspace = Workspace::new();
    workspace.write(
        "bot.lua",
        "return function(bot)
           bot:on_event('message', function(event)
             bot:check('is_mine', event.data == bot.name and event.from == 'bot1')
             bot:quit()
           end)
           while bot.id == 1 do
             for id = 2, 10 do bot:tell('bot' .. id, 'bot' .. id) end
             bot:sleep(0.3)
           end
           bot:sleep(60)
         end",
    );
    workspace.write("ramp.toml", "bots = 10\nramp = '5s'\nbehaviours = [{ script = 'bot.lua' }]");
    workspace.run("test ramp.toml -p minecraft -d 9s --threshold 'checks.is_mine.passed == 9'").expect(0);
}

#[cfg(target_os = "linux")]
#[test]
fn a_broadcast_is_not_copied_for_each_reader() {
    let workspace = Workspace::new();
    workspace.write(
        "bot.lua",
        "return function(bot)
           local heard = 0
           bot:on_event('message', function() heard = heard + 1 if heard == 99 then bot:sleep(0.2) bot:quit() end end)
           bot:sleep(1)
           bot:tell(nil, ('x'):rep(100000))
         end",
    );
    let run = workspace.start("run bot.lua -p minecraft@1.8.9 -t 127.0.0.1:1 -n 100 -d 60s -q");
    let (finished, peak) = run.finish_with_peak_kib();
    finished.expect(0);
    // A copy for each reader would be 990 MB.
    assert!((1..300 << 10).contains(&peak), "{peak} KiB");
}

#[test]
fn an_oversized_message_fails_its_sender_alone() {
    let workspace = Workspace::new();
    for (message, error) in [
        ("local t = { 1 } for _ = 1, 40 do t = { t, t } end bot:tell(nil, t)", "at most 16 MiB"),
        ("local t, s = {}, ('x'):rep(1 << 20) for n = 1, 3000 do t[n] = s end bot:tell(nil, t)", "at most 16 MiB"),
        ("local t = {} t.t = t bot:tell(nil, t)", "holds itself"),
        ("local s = ('x'):rep(15 << 20) for _ = 1, 2000 do bot:tell(nil, s) end", "256 MiB of messages"),
    ] {
        workspace.write("bot.lua", &format!("return function(bot) if bot.id == 1 then {message} end end"));
        workspace.run("test bot.lua -p minecraft -n 2 --threshold 'bots.failed == 1'").expect_error(0, error);
    }
}

#[test]
fn a_null_in_a_list_is_refused_while_a_gap_arrives_as_one() {
    let workspace = Workspace::new();
    workspace.write(
        "bot.lua",
        "local json = require('sockbot.json')
         return function(bot)
           if bot.id == 2 then
             local data = bot:expect_event('message').data
             return print(data.list[1], data.list[2], data.list[3], data.absent)
           end
           bot:sleep(1)
           print((select(2, pcall(bot.tell, bot, nil, { list = { 1, json.null, 3 } }))).message)
           bot:tell(nil, { list = { 1, nil, 3 }, absent = json.null })
         end",
    );
    let printed = workspace.run("test bot.lua -p minecraft -n 2").expect(0).stdout;
    let expected = "a message cannot carry `null` in a list; encode that value as text first\n1\tnil\t3\tnil\n";
    assert!(printed.starts_with(expected), "{printed}");
}
