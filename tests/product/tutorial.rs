//! Follows `docs/tutorial.md`, with nothing but the program and a shell.
//!
//! A block with a file's name after its language is written to that file. A `sh` block is run, and must succeed; one
//! that ends in `&` is a server, whose port then stands for 4000. A `text` block is lines that the command before printed.

use std::process::{Command, Stdio};

use crate::support::program::Workspace;

const PAGE: &str = include_str!("../../docs/tutorial.md");

#[test]
fn the_tutorial_goes_from_a_capture_to_a_swarm() {
    let (workspace, program) = (Workspace::new(), std::path::Path::new(env!("CARGO_BIN_EXE_sockbot")));
    let (mut server, mut printed) = (None, String::new());
    for block in PAGE.split("```").skip(1).step_by(2) {
        let (head, body) = block.split_once('\n').unwrap();
        match (head.split_once(' '), head, body.trim_end().strip_suffix(" &")) {
            (Some((_, file)), ..) => _ = workspace.write(file, body),
            (_, "sh", Some(command)) => server = Some(workspace.serve(command.strip_prefix("sockbot serve ").unwrap())),
            (_, "sh", None) => {
                let script = server.as_ref().map_or(body.into(), |it| body.replace("127.0.0.1:4000", &it.1));
                let mut shell = Command::new("/bin/sh");
                shell.args(["-ec", &script]).current_dir(workspace.path("")).stdin(Stdio::null());
                let output = shell.env_clear().env("PATH", program.parent().unwrap()).output().unwrap();
                printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
                assert!(output.status.success(), "{script}{printed}");
            }
            (_, "text", _) => {
                body.lines().for_each(|line| assert!(printed.contains(line), "no `{line}` in:\n{printed}"))
            }
            _ => panic!("a `{head}` block would go untested"),
        }
    }
    let summary = workspace.json("swarm.json");
    assert_eq!(summary["bots"], serde_json::json!({"started": 100, "joined": 100, "online_peak": 100, "failed": 0}));
    assert!(summary["counters"]["fish"].as_u64() >= Some(100));
}
