//! `--watch` with bad edits.

use crate::support::program::Workspace;

#[test]
fn bad_edits_end_neither_a_bot_nor_the_run_even_for_bots_that_start_later() {
    let workspace = Workspace::new();
    let (_server, address) = workspace.serve("-p minecraft");
    let source = |body: &str| format!("return function(bot) {body} end");
    workspace.write("a.lua", &source("bot:join() bot:notify('first') bot:sleep(99)"));
    let mut run = workspace.start(&format!("run a.lua -p minecraft -t {address} --watch -n 3 --ramp 12s -d 99s"));
    run.line_with("bot1: first");
    for mistake in ["bot:on('nothing', print)", "bot:join() bot:expect_event('death', { timeout = 0.1 })"] {
        workspace.write("a.lua", &source(mistake));
        run.line_with("bot1 goes back to the script before");
        run.line_with("bot1: first");
    }
    run.line_with("bot3: first");
    workspace.write("a.lua", &source("bot:quit()"));
    run.finish().expect(0);
}

#[test]
fn an_edit_that_spoils_the_store_is_taken_back() {
    let workspace = Workspace::new();
    let source = |body: &str| format!("return function(bot) {body} bot:sleep(99) end");
    workspace
        .write("a.lua", &source("bot.store.n = (bot.store.n or 0) + 1 bot:sleep(1) bot:notify('n' .. bot.store.n)"));
    let mut run = workspace.start("run a.lua -p mir2 -t 127.0.0.1:1 --watch -d 99s");
    run.line_with("bot1: n1");
    workspace.write("a.lua", &source("bot.store.f = print"));
    run.line_with("bot1: n2");
    workspace.write("a.lua", &source("bot:quit()"));
    run.finish().expect(0);
}

#[test]
fn an_edit_that_is_still_looping_at_the_end_does_not_fail_the_run() {
    let workspace = Workspace::new();
    workspace.write("a.lua", "return function(bot) bot:notify('first') bot:sleep(99) end");
    // Each bot loops for a second, so some are stopped only after the end.
    let mut run = workspace.start("run a.lua -p mir2 -t 127.0.0.1:1 --watch -n 4 -d 3s");
    run.line_with("first");
    workspace.write("a.lua", "while true do end");
    run.finish().expect(0);
}
