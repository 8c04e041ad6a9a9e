//! Random stalls, losses and stops, on the virtual clock.

use bot_core::metrics::Ranked;
use proptest::prelude::*;

use super::{LET_IN, asking_game, rehearse};
use crate::support::program::{Workspace, script};

/// What goes wrong with the server, and when the run stops. Times are in seconds.
#[derive(Debug, Clone)]
struct Trouble {
    stall_at: f64,
    stall_for: f64,
    /// The share of requests that it drops.
    loss: f64,
    /// It hangs up then.
    close_at: f64,
    run_for: f64,
}

fn trouble() -> impl Strategy<Value = Trouble> {
    let stall_for = prop_oneof![Just(0.0), 0.1..8.0, Just(999.0)];
    let loss = prop_oneof![Just(0.0), 0.0..0.5];
    let close_at = prop_oneof![3 => Just(999.0), 1 => 0.0..40.0];
    (0.0..20.0, stall_for, loss, close_at, 0.5..40.0).prop_map(|(stall_at, stall_for, loss, close_at, run_for)| {
        Trouble { stall_at, stall_for, loss, close_at, run_for }
    })
}

impl Trouble {
    /// A server's body that runs `answer` for each `request`, but for the trouble.
    fn server(&self, request: &str, answer: &str) -> String {
        let Trouble { stall_at, stall_for, loss, close_at, .. } = self;
        format!(
            "client:on('{request}', function(request)
               local stalled = {stall_at} + {stall_for} - client:now()
               if client:now() >= {stall_at} and stalled > 0 then client:sleep(stalled) end
               if math.random() >= {loss} then {answer} end
             end)
             client:sleep({close_at})
             client:quit()"
        )
    }

    /// For how long the server was stalled while bots were there to see it.
    fn stall_seen(&self) -> f64 {
        (self.stall_at + self.stall_for).min(self.run_for).min(self.close_at) - self.stall_at
    }
}

/// Whether `TIMING.max < limit` would hold.
fn max_is_under(timing: &bot_core::metrics::Timing, seconds: f64) -> bool {
    matches!(timing.ranked(100.0), Some(Ranked::Time(ms)) if ms < seconds * 1000.0)
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(96))]

    #[test]
    fn timed_requests_add_up_and_no_stall_slips_under_a_max(
        trouble in trouble(),
        bots in 1..5u64,
        gap in 0.05..0.5f64,
        timeout in 0.3..30.0f64,
        is_on_a_timer: bool,
    ) {
        let ask = format!(
            "local n = 0
             local function ask()
               n = n + 1
               pcall(bot.time, bot, 'ask', function()
                 bot:count('begun')
                 bot:send('Ask', {{ n = n }})
                 bot:expect('Answer', {{ timeout = {timeout}, where = function(answer) return answer.n == n end }})
               end)
             end
             bot:connect()
             if {is_on_a_timer} then bot:every({gap}, ask) else while true do bot:sleep({gap}) ask() end end"
        );
        let game = asking_game();
        let server = trouble.server("Ask", "client:send('Answer', { n = request.n })");
        let metrics = rehearse(game.path("game").to_str().unwrap(), bots, trouble.run_for, &ask, &server);
        let timing = metrics.timings.get("ask").cloned().unwrap_or_default();
        let begun = metrics.counters.get("begun").copied().unwrap_or_default();
        prop_assert_eq!(begun as u64, timing.count() + timing.failed + timing.unanswered);
        // A bot cannot see the part of a stall that falls between two of its requests.
        let limit = trouble.stall_seen() - gap - 0.01;
        prop_assert!(!max_is_under(&timing, limit), "{timing:?}");
        if trouble.stall_for == 0.0 && trouble.loss == 0.0 && trouble.close_at > trouble.run_for + 1.0 {
            prop_assert_eq!((metrics.bots.failed, timing.failed), (0, 0));
        }
    }

    #[test]
    fn chat_lines_add_up_and_no_stall_slips_under_a_max(trouble in trouble(), bots in 1..5u64, is_one_text: bool) {
        let say = format!(
            "bot:join()
             for n = 1, 99 do bot:say({is_one_text} and 'hello' or 'line ' .. n) bot:count('begun') bot:sleep(1.1) end"
        );
        let beat = "client:every(5, function() client:send('keep_alive', { keepAliveId = 1 }) end)";
        let echo = trouble.server("chat", "tell('<' .. name .. '> ' .. request.message)");
        let metrics = rehearse("minecraft@1.8.9", bots, trouble.run_for, &say, &format!("{LET_IN} {beat} {echo}"));
        let timing = metrics.timings.get("chat_echo").cloned().unwrap_or_default();
        let begun = metrics.counters.get("begun").copied().unwrap_or_default();
        prop_assert_eq!(begun as u64, timing.count() + timing.failed + timing.unanswered);
        prop_assert_eq!(metrics.timings["join"].attempts(), bots);
        prop_assert!(!max_is_under(&timing, trouble.stall_seen() - 1.11), "{timing:?}");
    }
}

#[test]
fn steps_and_pings_add_up_whenever_the_run_ends() {
    let workspace = Workspace::new();
    let games: [(&str, &[&str], &str); 2] =
        [("mir2", &["Walk", "Run"], "KeepAlive"), ("dofus", &["GameMapMovementRequestMessage"], "BasicPingMessage")];
    for (game, steps, ping) in games {
        for milliseconds in [1217, 6029, 31_007] {
            let flags = format!("-p {game} -n 20 -d {milliseconds}ms --game stock_limits=false --summary s.json");
            workspace.run(&format!("test {} {flags}", script("wander.lua"))).expect(0);
            let summary = workspace.json("s.json");
            let sent = |name: &str| summary["traffic"]["sent"][name]["packets"].as_u64().unwrap_or_default();
            let attempts = |timing: &str| {
                let figure = |key| summary["timings"][timing][key].as_u64().unwrap_or_default();
                figure("count") + figure("failed") + figure("unanswered")
            };
            assert!(attempts("move") > 0);
            assert_eq!(attempts("move"), steps.iter().map(|step| sent(step)).sum::<u64>(), "{game}");
            assert_eq!(attempts("ping"), sent(ping), "{game}");
        }
    }
}
