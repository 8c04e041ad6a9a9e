//! Queries from Lua and Rust.

use bot_core::query::{Options, query};

use super::mocks;
use crate::support::program::Workspace;

#[test]
fn a_script_waits_for_its_query_while_its_timers_run() {
    let (workspace, silent) = (Workspace::new(), mocks::udp(|_| vec![]));
    let (_server, address) = workspace.serve("--protocol gamespy3");
    let script = "return function(bot)
        local ticks = 0
        local timer = bot:every(0.01, function() ticks = ticks + 1 end)
        local down = bot:query('gamespy3', bot.vars.silent, { timeout = 0.5 })
        bot:off(timer)
        local up = bot:query('gamespy3')
        print(ticks > 0, down.online, down.cause, down.name, up.players, up.player_names[2], up.raw.team_rows[2].team_t)
      end";
    let words = format!("run a.lua -p gamespy3 -t {address} --set silent={silent}");
    let printed = workspace.write("a.lua", script).run(&words).expect(0).stdout;
    assert!(printed.starts_with("true\tfalse\ttimeout\tnil\t3\tPractice_Player2\tEU\n"), "{printed}");
}

#[test]
fn a_script_may_query_only_the_hosts_it_was_given() {
    let (workspace, other) = (Workspace::new(), mocks::gamespy3(mocks::case("mcquery-latin1-motd")));
    workspace.write("a.lua", "return function(bot) print(bot:query(bot.vars.kind, bot.vars.other).name) end");
    // The script never connects, so nothing is sent to the run's own target.
    let run = |rest: &str| workspace.run(&format!("run a.lua -p gamespy3 -t [::1]:1 --set other={other} {rest}"));
    run("--set kind=gamespy3").expect_error(1, "add `--allow-host 127.0.0.1`");
    run("--set kind=gamespy").expect_error(1, "there is no `gamespy` query");
    assert!(run("--set kind=gamespy3 --allow-host 127.0.0.1").expect(0).stdout.starts_with("Château » été\n"));
}

#[test]
fn the_end_of_a_run_cancels_a_query() {
    let workspace = Workspace::new();
    workspace
        .write("a.lua", "return function(bot) bot:query('gamespy3', nil, { timeout = math.huge }) error('woke') end");
    workspace.run(&format!("run a.lua -p gamespy3 -t {} --duration 200ms", mocks::udp(|_| vec![]))).expect(0);
}

#[tokio::test]
async fn rust_gets_the_same_report() {
    let address = mocks::minecraft(mocks::case("mc-string-description")).to_string();
    let report = query("minecraft", &address, &Options::default()).await.unwrap();
    assert_eq!((report.status.name.as_deref(), report.status.players), (Some("Old Mill - survival"), Some(1)));
    assert!(query("minecraft", "no host", &Options::default()).await.is_err());
}
