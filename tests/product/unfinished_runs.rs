//! A run that never starts or is cut short has not passed in any output, and what it measured is still written.

use crate::support::program::Workspace;

const OUTPUTS: &str = "--summary s.json --junit j.xml --report r.html";
const FILES: [&str; 3] = ["s.json", "j.xml", "r.html"];
/// The scripts here do not connect.
const OFFLINE: &str = "-p minecraft@1.8 -t 127.0.0.1:1";

/// With the results of a run that passed, and `a.lua`, which counts, says so, and stays.
fn after_a_pass() -> Workspace {
    let workspace = Workspace::new();
    workspace.write("done.lua", "return function() end").run(&format!("run done.lua {OFFLINE} {OUTPUTS}")).expect(0);
    assert_eq!(workspace.json("s.json")["passed"], true);
    workspace
        .write("a.lua", "return function(bot) bot:count('n') bot:notify('counted') while true do bot:sleep(1) end end");
    workspace
}

#[track_caller]
fn assert_failed_everywhere(workspace: &Workspace, reason: &str) {
    assert_eq!(workspace.json("s.json")["passed"], false);
    assert!(workspace.read("j.xml").contains("failures=\"1\"") && workspace.read("r.html").contains("<title>Failed"));
    for name in FILES {
        assert!(workspace.read(name).contains(reason), "{name} lacks `{reason}`: {}", workspace.read(name));
    }
}

#[track_caller]
fn assert_no_results(workspace: &Workspace) {
    assert_eq!(FILES.map(|name| workspace.path(name).exists()), [false; 3]);
}

#[test]
fn a_run_that_never_starts_says_why_in_every_output() {
    // Bound, so that nothing else takes the port, but not listening.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let down = format!("run a.lua -p minecraft -t {}", socket.local_addr().unwrap());
    for (command, code, reason) in [
        (&*down, 1, "is the server running there?"),
        ("run bad.toml", 2, "there is no key"),
        ("test missing.lua -p mir2", 2, "cannot read missing.lua"),
        ("demo -p nothing", 2, "nothing"),
        ("merge a.lua", 2, "is not a summary"),
    ] {
        let workspace = after_a_pass();
        workspace.write("bad.toml", "bot = 1").run(&format!("{command} {OUTPUTS}")).expect_error(code, reason);
        assert_failed_everywhere(&workspace, reason);
        assert!(workspace.read("j.xml").contains("errors=\"1\""));
        workspace.run("merge s.json").expect_error(2, "s.json has nothing to merge: the run did not start");
    }
}

#[test]
fn a_command_line_that_cannot_be_parsed_leaves_no_earlier_result() {
    let workspace = after_a_pass();
    workspace.run(&format!("run a.lua {OUTPUTS} --help")).expect(0);
    workspace.run(&format!("check a.lua {OUTPUTS}")).expect(0);
    workspace.run("run --summary a.lua").expect(2);
    assert!(FILES.iter().chain(&["a.lua"]).all(|name| workspace.path(name).exists()));
    workspace.run(&format!("run a.lua --threshold 'join.p99 < 5' {OUTPUTS}")).expect(2);
    assert_no_results(&workspace);
}

#[test]
fn a_killed_run_leaves_no_earlier_result() {
    let workspace = after_a_pass();
    workspace.start(&format!("run a.lua {OFFLINE} {OUTPUTS}")).line_with("counted");
    assert_no_results(&workspace);
}

#[test]
fn a_late_mistake_in_a_script_still_writes_what_was_measured() {
    let script = "return function(bot) bot:count('n') bot:sleep(0.2) bot:on('keep_' .. 'alve', print) end";
    for command in [format!("run a.lua {OFFLINE}"), "test a.lua -p minecraft@1.8".into()] {
        let workspace = after_a_pass();
        workspace.write("a.lua", script).run(&format!("{command} {OUTPUTS}")).expect_error(2, "keep_alve");
        assert_failed_everywhere(&workspace, "the run was stopped");
        assert_eq!(workspace.json("s.json")["counters"]["n"], 1);
    }
}

#[test]
fn a_closed_pipe_ends_a_run_quietly_with_its_results() {
    let printing = "return function(bot) bot:count('n') while true do print('line') bot:sleep(0.05) end end";
    for command in [format!("run a.lua {OFFLINE} -d 100s -q"), "test a.lua -p minecraft@1.8 -d 100d".into()] {
        let workspace = after_a_pass();
        let mut command = workspace.write("a.lua", printing).command(&format!("{command} {OUTPUTS}"));
        let mut child =
            command.stdout(std::process::Stdio::piped()).stderr(std::process::Stdio::piped()).spawn().unwrap();
        std::io::Read::read_exact(&mut child.stdout.take().unwrap(), &mut [0; 5]).unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), &*String::from_utf8_lossy(&output.stderr)), (Some(2), ""));
        assert_failed_everywhere(&workspace, "interrupted before its end");
        assert_eq!(workspace.json("s.json")["counters"]["n"], 1);
    }
}

#[cfg(unix)]
mod signals {
    use std::process::Command;

    use super::*;
    use crate::support::program::Running;

    fn send(signal: &str, running: &Running) {
        let kill = format!("kill -{signal} {}", running.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    #[test]
    fn an_interrupted_run_without_a_duration_has_not_passed_nor_has_its_merge() {
        for command in [format!("run a.lua {OFFLINE}"), "test a.lua -p minecraft@1.8 -d 1000d".into()] {
            let workspace = after_a_pass();
            let mut running = workspace.start(&format!("{command} {OUTPUTS}"));
            running.line_with("counted");
            send("TERM", &running);
            running.finish().expect(130);
            assert_failed_everywhere(&workspace, "interrupted before its end");

            workspace.run(&format!("merge s.json {OUTPUTS}")).expect(1);
            assert_failed_everywhere(&workspace, "interrupted before its end");
            let merged = workspace.json("s.json");
            assert!(merged["run"]["interrupted"] == true && merged["counters"]["n"] == 1);
        }
    }

    #[test]
    fn ctrl_c_while_waiting_to_start() {
        let workspace = after_a_pass();
        let mut running = workspace.start(&format!("run a.lua {OFFLINE} --start-at 2200-01-01T00:00:00Z {OUTPUTS}"));
        running.line_with("Starting in");
        running.interrupt().expect(130);
        assert_failed_everywhere(&workspace, "interrupted before it started");
    }

    /// The test's own parent may ignore SIGHUP, and only GNU's `env` can undo that.
    #[cfg(target_os = "linux")]
    #[test]
    fn a_hangup_ends_a_run_with_its_results_unless_it_is_ignored() {
        let start = |workspace: &Workspace, option: &str, flags: &str| {
            let program = workspace.command(&format!("run a.lua {OFFLINE} {flags} {OUTPUTS}"));
            let mut env = Command::new("env");
            env.arg(option).arg(program.get_program()).args(program.get_args()).current_dir(workspace.path("."));
            let mut running = Running::of(env);
            running.line_with("counted");
            send("HUP", &running);
            running.finish()
        };
        let workspace = after_a_pass();
        start(&workspace, "--default-signal=HUP", "-d 100s").expect(130);
        assert_failed_everywhere(&workspace, "interrupted before its end");
        start(&workspace, "--ignore-signal=HUP", "-d 2s").expect(0);
    }

    #[test]
    fn a_pause_that_outlasts_the_run_is_reported_as_sockbots_own() {
        let workspace = after_a_pass();
        let mut running = workspace.start(&format!("run a.lua {OFFLINE} -d 2s {OUTPUTS}"));
        running.line_with("counted");
        send("STOP", &running);
        std::thread::sleep(std::time::Duration::from_millis(2500));
        send("CONT", &running);
        assert!(running.finish().stdout.contains("sockbot was the limit"));
        assert_eq!(workspace.json("s.json")["generator"]["limited"], true);
    }
}
