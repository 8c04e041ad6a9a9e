//! Each way that a run goes wrong gives one plain message, and its exit code.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener};

use crate::support::program::{Finished, Running, Workspace, script};

fn wander(workspace: &Workspace, protocol: &str, address: &str) -> Finished {
    workspace.run(&format!(
        "run '{}' --protocol {protocol} --target {address} --bots 5 --duration 20s",
        script("wander.lua")
    ))
}

/// A server that sends each client these bytes and hangs up.
fn blurting(bytes: &'static [u8]) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let _ =
                stream.write_all(bytes).and(stream.shutdown(Shutdown::Write)).and(stream.read_to_end(&mut Vec::new()));
        }
    });
    address
}

#[test]
fn a_refused_connection() {
    // Bound, so that nothing else takes the port, but not listening.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let address = socket.local_addr().unwrap().to_string();
    for protocol in ["minecraft", "minecraft@1.21.1"] {
        wander(&Workspace::new(), protocol, &address).expect_error(1, &format!("connection to {address} refused"));
    }
}

#[test]
fn an_online_mode_server() {
    let address = blurting(b"\x04\x01\x00\x00\x00");
    wander(&Workspace::new(), "minecraft@1.12.2", &address).expect_error(1, "the server is in online mode");
}

#[test]
fn a_wrong_version() {
    let workspace = Workspace::new();
    let (_server, address) = workspace.serve("--protocol minecraft@1.20.1");
    wander(&workspace, "minecraft@1.8.9", &address).expect_error(1, "Please use 1.20.1; leave the version out");
    wander(&workspace, "minecraft@1.99", &address).expect_error(2, "minecraft has no version `1.99`");
    wander(&workspace, "minecraft@1.8.9", &blurting(b""))
        .expect_error(1, "it may run another version than minecraft@1.8.9");
}

#[test]
fn without_a_version_the_server_is_asked() {
    let workspace = Workspace::new();
    let (_server, address) = workspace.serve("--protocol minecraft@1.16.5");
    workspace.write("a.lua", "return function(bot) bot:join() print(bot.protocol.name) end");
    assert!(
        workspace
            .run(&format!("run a.lua -p minecraft -t {address}"))
            .expect(0)
            .stdout
            .starts_with("minecraft@1.16.5\n")
    );
}

#[test]
fn a_kick_that_arrives_with_the_close_is_read_and_shown_as_text() {
    let address = blurting(b"\x12\x00\x10\"bye\\u001b[2Jxx\"");
    let finished = wander(&Workspace::new(), "minecraft@1.21.1", &address)
        .expect_error(1, "kicked by the server: bye\\u{1b}[2Jxx");
    assert!(finished.stdout.contains("5 of 5 bots failed"));
}

#[test]
fn a_cut_frame() {
    wander(&Workspace::new(), "minecraft@1.21.1", &blurting(b"\x19\x02\x00"))
        .expect_error(1, "closed in the middle of a frame");
}

#[test]
fn a_script_that_cannot_work_stops_the_run_but_a_runtime_error_fails_one_bot() {
    let workspace = Workspace::new();
    let run = |source: &str| workspace.write("a.lua", source).run("run a.lua -p minecraft@1.21.1 -t 127.0.0.1:1 -n 3");
    run("return function(bot)\n  bot:join(\nend").expect_error(2, "a.lua:3: unexpected symbol near 'end'");
    run("local function main(bot) end").expect_error(2, "a.lua must end with `return function(bot) ... end`");
    run("return function(bot)\n bot:on('keep_alve', print) end")
        .expect_error(2, "a.lua:2: there is no server packet `keep_alve`; did you mean `keep_alive`?");
    let finished = run("return function(bot)\n if bot.id == 2 then nothing() end end")
        .expect_error(1, "a.lua:2: attempt to call a nil value");
    assert!(finished.stdout.contains("1 of 3 bots failed"));
    workspace.run("run none.lua -p minecraft@1.21.1 -t 127.0.0.1:1").expect_error(2, "cannot read none.lua");
}

#[cfg(unix)]
#[test]
fn too_few_file_descriptors_refuse_only_the_bots_that_are_there_at_once() {
    let workspace = Workspace::new();
    let (_server, address) = workspace.serve("--protocol minecraft@1.8");
    workspace.write("a.lua", "return function(bot) bot:join() bot:quit() end");
    let run = |load: &str| {
        let mut shell = std::process::Command::new("sh");
        let run = format!("run a.lua -p minecraft@1.8 -t {address} --threads 1 {load}");
        shell.args(["-c", &format!("ulimit -n 64; exec '{}' {run}", env!("CARGO_BIN_EXE_sockbot"))]);
        shell.current_dir(workspace.path("."));
        Running::of(shell).finish()
    };
    run("-n 500").expect_error(2, "500 bots need 520 file descriptors, but the limit is 64");
    assert!(run("--rate 25 -n 50").expect(0).stdout.contains("50 joined"));
}
