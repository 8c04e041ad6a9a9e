//! `chat_echo`, and the pace of `say`.

use bot_core::metrics::Timing;

use super::{LET_IN, causes, rehearse};
use crate::support::program::Workspace;

/// `answer` runs for each line, with `line`, its number `n`, and `echo(text)`, which goes to every bot.
fn echoes(bots: u64, bot: &str, answer: &str) -> Timing {
    let server = format!(
        "{LET_IN}
         all[name] = tell
         local function echo(text) for _, tell in pairs(all) do pcall(tell, '<' .. name .. '> ' .. text) end end
         local count = 0
         client:on('chat', function(packet) count = count + 1 local line, n = packet.message, count {answer} end)"
    );
    let metrics = rehearse("minecraft@1.8.9", bots, 29.0, &format!("bot:join() {bot} bot:sleep(4)"), &server);
    assert_eq!(causes(&metrics), "");
    metrics.timings["chat_echo"].clone()
}

/// The shortest and the longest sample, in tenths of a second.
fn range(timing: &Timing) -> (u64, u64) {
    let tenths: Vec<u64> = timing.buckets().map(|(micros, _)| micros / 100_000).collect();
    (tenths[0], tenths[tenths.len() - 1])
}

#[test]
fn another_bots_line_is_no_echo() {
    let timing =
        echoes(12, "for _ = 1, 5 do bot:sleep(1.2 + math.random()) bot:say('hi') end", "client:sleep(1) echo(line)");
    assert_eq!((timing.count(), range(&timing)), (60, (10, 10)));
}

#[test]
fn a_slow_server_is_not_taken_for_a_fast_one_that_loses_lines() {
    let repeat = "for _ = 1, 12 do bot:say('hi') bot:sleep(1) end";
    let timing = echoes(1, repeat, "client:sleep(3) echo(line)");
    assert_eq!((timing.count(), timing.failed, range(&timing)), (12, 0, (30, 30)));
    let timing = echoes(1, repeat, "if n > 3 then client:sleep(2) end echo(line)");
    assert_eq!((timing.count(), timing.failed, range(&timing)), (12, 0, (0, 20)));
}

#[test]
fn a_lost_line_fails_and_shifts_no_other() {
    for text in ["'hi'", "'line ' .. n"] {
        for pause in ["1", "1 + math.random()"] {
            for (lost, count) in [("n == 1", 1), ("n == 4", 1), ("n % 4 == 2", 3)] {
                let bot = format!("for n = 1, 12 do bot:say({text}) bot:sleep({pause}) end");
                let timing = echoes(2, &bot, &format!("if not ({lost}) then client:sleep(0.1) echo(line) end"));
                let seen = (timing.failed, timing.unanswered, range(&timing));
                assert_eq!(seen, (2 * count, 0, (1, 1)), "{text}, every {pause}, losing {lost}");
            }
        }
    }
}

#[test]
fn the_bots_own_pacing_is_in_no_echo_and_loses_no_line() {
    let workspace = Workspace::new();
    workspace.write(
        "bot.lua",
        "return function(bot) bot:join() for n = 1, 20 do bot:say('line ' .. n) end bot:sleep(1) end",
    );
    for game in ["minecraft", "mir2", "lineage", "dofus"] {
        workspace.run(&format!("test bot.lua -p {game} --summary s.json")).expect(0);
        let summary = workspace.json("s.json");
        let echo = &summary["timings"]["chat_echo"];
        assert!(echo["count"].as_u64() >= Some(19) && echo["max_ms"].as_f64() < Some(50.0), "{game}: {echo}");
        assert!(summary["counters"]["chats_dropped"].is_null(), "{game}");
    }
}

#[test]
fn a_flood_of_lines_is_an_error_in_every_game_that_has_a_pace() {
    let workspace = Workspace::new();
    workspace.write("bot.lua", "return function(bot) bot:join() for n = 1, 80 do bot:say('line ' .. n) end end");
    for game in ["minecraft", "mir2", "lineage"] {
        workspace.run(&format!("test bot.lua -p {game} --summary s.json")).expect_error(1, "64 chat lines are waiting");
        assert_eq!(workspace.json("s.json")["counters"]["chats_dropped"], 64, "{game}");
    }
    workspace.run("test bot.lua -p minecraft --game stock_limits=false").expect(0);
}

#[test]
fn minecraft_lines_and_commands_together_keep_to_the_spam_rule() {
    let server = format!(
        "{LET_IN}
         local score, last = 0, 0
         client:on('chat', function()
           score, last = math.max(0, score - (client:now() - last) * 20) + 20, client:now()
           assert(score <= 200, 'kicked for spamming')
         end)"
    );
    let bot = "bot:join()
        for _ = 1, 4 do bot:send('chat', { message = 'raw' }) end
        for n = 1, 12 do bot:say('line ' .. n) end
        for _ = 1, 8 do bot:command('help') bot:say('more') end";
    let metrics = rehearse("minecraft@1.8.9", 1, 29.0, bot, &server);
    assert_eq!((causes(&metrics), metrics.traffic.sent["chat"].packets), (String::new(), 32));
}

#[test]
fn a_bot_that_is_dropped_before_its_last_lines_have_left_has_failed() {
    let server = format!("{LET_IN} client:sleep(2) client:quit()");
    let metrics = rehearse("minecraft@1.8.9", 1, 29.0, "bot:join() for _ = 1, 20 do bot:say('hi') end", &server);
    assert!(causes(&metrics) == "closed" && metrics.counters["chats_dropped"] >= 10, "{:?}", metrics.counters);
}
