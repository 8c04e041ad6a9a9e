//! Scenarios, verdicts, results and shards, as programs.

use crate::support::program::{Workspace, script};

#[cfg(unix)]
#[test]
fn ctrl_c_still_writes_every_result() {
    let workspace = Workspace::new();
    let (_server, address) = workspace.serve("");
    let mut run = workspace.start(&format!(
        "run '{}' -p minecraft -t {address} -n 5 -d 100s --summary s.json --report r.html --junit j.xml",
        script("wander.lua")
    ));
    run.line_with("5 online");
    assert!(run.interrupt().expect(130).stdout.contains("5 joined"));
    let summary = workspace.json("s.json");
    assert_eq!((&summary["passed"], &summary["bots"]["failed"]), (&false.into(), &0.into()));
    assert!(["r.html", "j.xml"].iter().all(|name| workspace.read(name).contains("interrupted before its end")));
}
