//! The program against its practice server.

use std::net::TcpListener;
use std::time::Duration;

use super::VERSIONS;
use crate::support::program::{Workspace, assert_demo_plays, script};

const JOIN: &str = "return function(bot) bot:join() bot:sleep(bot.vars.stay or 0) end";

#[test]
fn the_demo_plays_2_10() {
    assert_demo_plays("dofus@2.10");
}

#[test]
fn the_demo_plays_2_68() {
    assert_demo_plays("dofus@2.68");
}

#[test]
fn the_example_walks_its_square() {
    let workspace = Workspace::new();
    let (_server, address) = workspace.serve("--protocol dofus");
    let run = workspace.run(&format!("run {} --protocol dofus --target {address}", script("examples/dofus.lua")));
    let printed = run.expect(0).stdout;
    assert!(
        printed.contains("Botba stands on cell 296") && printed.contains("on cell 368 of map 1, at 17, -9"),
        "{printed}"
    );
}

#[test]
fn the_practice_server_refuses_as_real_ones_do() {
    for protocol in VERSIONS {
        let workspace = Workspace::new();
        workspace.write("join.lua", JOIN).write("wrong.csv", "username,password\nann,no");
        workspace.write("banned.csv", "username\nbanned1").write("name.csv", "username,character\nann,R2D2");
        let (_server, address) = workspace.serve(&format!("--protocol {protocol} --set max_players=1"));
        for (flags, cause) in [
            ("--accounts wrong.csv", "wrong_password"),
            ("--accounts banned.csv", "banned"),
            ("--game client_version=2.9.1", "wrong_version"),
            ("--accounts name.csv", "bad_name"),
            ("--bots 2 --ramp 2s --set stay=3", "server_full"),
        ] {
            workspace.run(&format!("run join.lua -p {protocol} --target {address} --summary s.json {flags}")).expect(1);
            assert_eq!(workspace.json("s.json")["disconnects"][cause], 1, "{protocol} {flags}");
        }
    }
}

#[test]
fn forks_log_in_with_the_other_credentials_schemes() {
    let identification =
        "..flags u8 { autoconnect }, version: Version, lang: utf, login: utf, secret credentials: [i8; u16]";
    let packets = format!(
        "client packet IdentificationMessage {{ {identification} }}
        client packet ClearIdentificationMessage = 888 {{ lang: utf, username: utf, secret password: utf }}"
    );
    let workspace = Workspace::new();
    workspace
        .write("join.lua", JOIN)
        .write("fork/protocol.toml", "extends = 'dofus'")
        .write("fork/login.wire", &packets);
    for scheme in ["rsa_password", "clear", "clear_message"] {
        let flags = format!("--protocol fork/protocol.toml --game credentials={scheme}");
        let (_server, address) = workspace.serve(&flags);
        workspace.run(&format!("run join.lua --target {address} {flags} --summary s.json")).expect(0);
        assert_eq!(workspace.json("s.json")["bots"]["joined"], 1, "{scheme}");
    }
}

#[test]
fn a_fork_that_renames_what_the_session_uses_is_named() {
    let packets = "server packet TeleportOnSameMapMessage { targetId: f64, cell: varshort }
        extend client packet ObjectUseMessage { slot: u8 }";
    let workspace = Workspace::new();
    workspace.write("fork/protocol.toml", "extends = 'dofus@2.68'").write("fork/map.wire", packets);
    let run = workspace.run("check fork").expect_error(2, "does not fit the dofus session");
    assert!(run.stderr.contains("there is no field `cellId`"), "{run:?}");
    assert!(run.stderr.contains("the session has no value for `slot`"), "{run:?}");
}

#[test]
fn a_recorded_login_replays_though_its_ticket_is_masked() {
    for protocol in VERSIONS {
        let workspace = Workspace::new();
        workspace.write("join.lua", JOIN);
        let (_server, address) = workspace.serve(&format!("--protocol {protocol}"));
        workspace.run(&format!("run join.lua -p {protocol} --target {address} --record login.jsonl")).expect(0);
        workspace.run(&format!("test join.lua -p {protocol} --recording login.jsonl")).expect(0);
    }
}

#[test]
fn bad_settings_are_named() {
    for (setting, words) in [
        ("client_version=2.10", "three or four numbers"),
        ("credentials=md5", "rsa_password"),
        ("aes_key=ab", "64 hexadecimal digits"),
        ("breed=0", "breed"),
        ("credentials=rsa_password", "needs an overlay"),
        ("credentials=clear_message", "needs an overlay"),
    ] {
        Workspace::new().run(&format!("demo --protocol dofus --game {setting}")).expect_error(2, words);
    }
}

#[test]
fn one_login_is_in_flight_in_2_10() {
    let workspace = Workspace::new();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let server = std::thread::spawn(move || {
        let first = listener.accept().unwrap();
        std::thread::sleep(Duration::from_millis(500));
        listener.set_nonblocking(true).unwrap();
        let has_second_come_early = listener.accept().is_ok();
        drop(first);
        has_second_come_early
    });
    workspace.write("join.lua", JOIN).run(&format!("run join.lua -p dofus --target {address} -n 2")).expect(1);
    assert!(!server.join().unwrap());
}
