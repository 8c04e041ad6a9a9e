//! A full disk gives one clear error and a closed pipe none, and neither leaves a file half written.

use std::fs::File;
use std::process::{Command, Stdio};

use crate::support::captures;
use crate::support::program::{Finished, Running, Workspace};

const OFFLINE: &str = "run a.lua -p minecraft@1.8 -t 127.0.0.1:1";

/// With no file allowed to grow beyond that many blocks of 512 bytes.
fn cramped(workspace: &Workspace, blocks: u32, words: &str) -> Finished {
    let (program, mut shell) = (workspace.command(words), Command::new("sh"));
    shell.args(["-c", &format!("ulimit -f {blocks}; exec \"$0\" \"$@\"")]).arg(program.get_program());
    shell.args(program.get_args()).current_dir(workspace.path("."));
    Running::of(shell).finish()
}

fn names_in(workspace: &Workspace, folder: &str) -> Vec<String> {
    let entries = workspace.path(folder).read_dir().unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn standard_output() {
    let workspace = Workspace::new();
    let (_server, address) = workspace.serve("");
    let capture = format!("'{}' -p mir2", captures::path("mir2/player-one.jsonl").display());
    workspace.write("packets.jsonl", &workspace.run(&format!("decode {capture} --json")).stdout);
    workspace.write("a.lua", "return function() end").run(&format!("{OFFLINE} --summary s.json")).expect(0);
    for words in [
        OFFLINE,
        "test a.lua -p mir2",
        "check a.lua",
        "merge s.json",
        "new fresh -p mir2",
        "packets",
        "serve -l 0 -d 10ms",
        "encode packets.jsonl -p mir2",
        &format!("decode {capture}"),
        &format!("decode {capture} --coverage"),
        &format!("query minecraft {address}"),
        &format!("query minecraft {address} --watch 100ms --duration 20s"),
    ] {
        let run_into = |stdout: Stdio| {
            let output = workspace.command(words).stdout(stdout).output().unwrap();
            let (code, stderr) = (output.status.code().unwrap_or(-1), String::from_utf8(output.stderr).unwrap());
            Finished { code, stdout: words.into(), stderr }
        };
        run_into(File::create("/dev/full").unwrap().into()).expect_error(2, "cannot write the results: No space left");
        let closed = std::io::pipe().unwrap().1;
        let stderr = run_into(closed.into()).expect(2).stderr;
        assert!(!stderr.contains("error"), "{words}: {stderr}");
    }
    assert_eq!(names_in(&workspace, "fresh"), [".luarc.json", "bot.lua", "scenario.toml", "types"]);
}

#[test]
fn a_result_is_replaced_whole_or_not_at_all_even_through_a_link() {
    let workspace = Workspace::new();
    workspace.write("a.lua", "return function() end").write("old", "kept");
    std::os::unix::fs::symlink("old", workspace.path("link")).unwrap();
    for flag in ["--summary old", "--report link", "--junit old"] {
        let finished = cramped(&workspace, 0, &format!("{OFFLINE} {flag}")).expect_error(2, "File too large");
        assert!(finished.stdout.contains("1 started"));
        assert_eq!(
            (workspace.read("old"), names_in(&workspace, ".").join(" ")),
            ("kept".into(), "a.lua link old".into())
        );
    }
    workspace.run(&format!("{OFFLINE} --summary link")).expect(0);
    assert!(workspace.path("link").is_symlink() && workspace.json("old")["passed"] == true);
}

#[test]
fn new_writes_all_its_files_or_none() {
    let workspace = Workspace::new();
    cramped(&workspace, 8, "new -p mir2").expect_error(2, "sockbot.lua: File too large");
    assert!(names_in(&workspace, ".") == ["types"] && names_in(&workspace, "types").is_empty());
}

#[test]
fn a_recording_keeps_its_whole_lines() {
    let workspace = Workspace::new();
    let finished = cramped(&workspace, 2, "demo -n 5 -d 1s --record r.jsonl");
    assert!(finished.expect_error(2, "cannot record to r.jsonl: File too large").stdout.contains("5 joined"));
    assert!(
        workspace.read("r.jsonl").ends_with("}\n") && !captures::parse_lines(&workspace.read("r.jsonl")).is_empty()
    );
}

#[test]
fn a_store_stays_as_it_was() {
    let workspace = Workspace::new();
    let run = |size| format!("{OFFLINE} --stores kept --set size={size}");
    workspace
        .write("a.lua", "return function(bot) bot.store.text = ('x'):rep(bot.vars.size) end")
        .run(&run(1))
        .expect(0);
    let folder = "kept/minecraft/127.0.0.1_1";
    let before = workspace.read(&format!("{folder}/bot1.lua"));
    cramped(&workspace, 1, &run(9999)).expect_error(2, "File too large");
    assert_eq!(workspace.read(&format!("{folder}/bot1.lua")), before);
    assert_eq!(names_in(&workspace, folder), [".sockbot", "bot1.lua"]);
    workspace.run(&run(2)).expect(0);
    assert_eq!(names_in(&workspace, &format!("{folder}/.sockbot")), ["claims"]);
}
