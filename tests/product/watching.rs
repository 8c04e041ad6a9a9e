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
