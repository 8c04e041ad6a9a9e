//! Rates, gauges, the warm-up, thresholds on a part of a run, and `--fail-fast`.

mod counts;
mod fail_fast;
mod recording;
mod warm_up;

use serde_json::Value as Json;

use crate::support::program::{Finished, Workspace};

/// A workspace whose `s.toml` has these keys, and a behaviour with this body. Its bots need not connect.
fn scenario(keys: &str, body: &str) -> Workspace {
    let workspace = Workspace::new();
    let head = "protocol = 'minecraft@1.8'\ntarget = '127.0.0.1:1'\nbehaviours = [{ script = 'a.lua' }]";
    workspace.write("a.lua", &format!("return function(bot) {body} end")).write("s.toml", &format!("{head}\n{keys}"));
    workspace
}

fn flags_for(rules: &[impl AsRef<str>]) -> String {
    rules.iter().map(|rule| format!(" --threshold '{}'", rule.as_ref())).collect()
}

/// Runs `s.toml` in virtual time, and writes `s.json`.
fn test(workspace: &Workspace, rules: &[&str]) -> Finished {
    workspace.run(&format!("test s.toml --summary s.json{}", flags_for(rules)))
}

#[track_caller]
fn assert_near(seen: &Json, wanted: f64, what: &str) {
    let is_near = seen.as_f64().is_some_and(|seen| (seen - wanted).abs() <= 1e-9 * wanted.abs());
    assert!(is_near, "{what} is {seen}, not {wanted}");
}
