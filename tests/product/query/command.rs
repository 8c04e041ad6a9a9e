//! The command, against the practice servers.

use serde_json::json;

use super::{mocks, report, reports};
use crate::support::program::Workspace;

#[test]
fn the_practice_server_is_read_whatever_its_challenge_and_wherever_it_splits() {
    let names: Vec<_> = (1..=20).map(|row| format!("Practice_Player{row}")).collect();
    for size in 100..124 {
        let challenge = ["0", "-2147483648", "7"][size % 3];
        let settings = format!("--set players=20 --set challenge={challenge} --set datagram={size} --set map=Hügel");
        let (_server, address) = Workspace::new().serve(&format!("--protocol gamespy3 {settings}"));
        let report = report(&format!("gamespy3 {address}"));
        assert_eq!((&report["player_names"], &report["map"]), (&json!(names), &json!("Hügel")), "{settings}");
        let rows = (1..=20).map(|row| {
            let [score, ping, team] = [row * 10, 20 + row, 1 + row % 2].map(|it| it.to_string());
            json!({"player_": names[row - 1], "score_": score, "ping_": ping, "team_": team})
        });
        assert_eq!(report["raw"]["player_rows"], json!(rows.collect::<Vec<_>>()), "{settings}");
        let teams = json!([{"team_t": "Pac", "score_t": "0"}, {"team_t": "EU", "score_t": "0"}]);
        assert_eq!((&report["raw"]["team_rows"], report["raw"].as_object().unwrap().len()), (&teams, 15), "{settings}");
    }
}

#[test]
fn the_table_has_a_row_a_server_and_one_that_is_down_fails_the_command() {
    let (workspace, down) = (Workspace::new(), mocks::tcp(|_| None));
    let (_server, up) = workspace.serve("--protocol minecraft@1.20.1 --set max_players=9");
    let table = workspace.run(&format!("query minecraft {down} {up}")).expect(1).stdout;
    let rows: Vec<_> = table.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    assert_eq!(rows[0], "Target State Latency Players Version Map Name");
    assert!(rows[1].starts_with(&format!("{down} DOWN - - - - the server closed")), "{table}");
    assert!(rows[2].starts_with(&format!("{up} up ")) && rows[2].ends_with("0/9 1.20.1 - sockbot practice server"));
}

#[test]
fn a_closed_udp_port_is_refused() {
    // Connected elsewhere, it keeps the port from other tests but takes nothing.
    let holder = std::net::UdpSocket::bind("127.0.0.1:0").unwrap();
    holder.connect(mocks::udp(|_| vec![])).unwrap();
    let report = report(&format!("gamespy3 {}", holder.local_addr().unwrap()));
    assert!(!cfg!(target_os = "linux") || report["cause"] == "refused", "{report}");
    assert_eq!((&report["name"], &report["player_names"]), (&json!(null), &json!([])));
}

#[test]
fn silent_servers_do_not_use_up_the_time_of_the_others() {
    let (up, silent) = (mocks::gamespy3(mocks::case("mcquery-latin1-motd")), mocks::udp(|_| vec![]));
    let reports = reports(&format!("gamespy3 --timeout 3s {}", format!("{silent} {up} ").repeat(50)));
    assert!(reports.iter().map(|it| it["online"] == true).eq([false, true].repeat(50)));
}

#[test]
fn target_files_are_read_as_people_save_them() {
    let (workspace, address) = (Workspace::new(), mocks::minecraft(mocks::case("mc-no-players")));
    let text = format!("\u{feff}# lobby, é\r\n\r\n \t{address}\u{a0} # first\r{address}\n\u{feff}{address}");
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.as_bytes(), &utf16] {
        std::fs::write(workspace.path("list"), bytes).unwrap();
        assert_eq!(workspace.run("query minecraft --file list --json").expect(0).stdout.lines().count(), 3);
    }
    workspace.write("bad", "# x\r\n127.0.0.1:1\r\n127.0.0.1 25565\r\n").write("empty", "# none\n");
    workspace.run("query minecraft -f bad").expect_error(2, "bad:3: `127.0.0.1 25565` has no valid host");
    workspace.run("query minecraft -f empty").expect_error(2, "lists no server");
    workspace.run("query minecraft -f absent").expect_error(2, "cannot read absent");
}

#[test]
fn mistakes_are_refused_before_anything_is_sent() {
    for (words, message) in [
        ("quake 127.0.0.1:1", "invalid value 'quake'"),
        ("minecraft", "required"),
        ("minecraft 127.0.0.1:99999", "no valid port"),
        ("minecraft 127.0.0.1:1 --timeout 0", "more than 0"),
        ("minecraft 127.0.0.1:1 --on-down x", "required"),
        ("minecraft 127.0.0.1:1 --resolver dns.test", "IP address"),
    ] {
        Workspace::new().run(&format!("query {words}")).expect_error(2, message);
    }
}

#[test]
fn a_run_learns_the_version_of_a_server_that_answers_no_ping() {
    let (workspace, address) = (Workspace::new(), mocks::minecraft(mocks::case("mc-no-pong")));
    workspace.write("a.lua", "return function(bot) print(bot.protocol.name) end");
    let finished = workspace.run(&format!("run a.lua -p minecraft -t {address}")).expect(0);
    assert!(finished.stdout.starts_with("minecraft@1.12.2\n"), "{}", finished.stdout);
}
