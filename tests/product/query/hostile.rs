//! Whatever a server sends gives an error or plain text.

use std::io::Write;

use serde_json::json;

use super::{mocks, reports};
use crate::support::program::Workspace;

fn assert_errors(kind: &str, servers: &[(std::net::SocketAddr, &str)]) {
    let targets: String = servers.iter().map(|it| format!(" {}", it.0)).collect();
    let reports = reports(&format!("{kind}{targets} --timeout 2s"));
    assert_eq!(reports.len(), servers.len());
    for (report, (_, message)) in reports.iter().zip(servers) {
        assert!(report["error"].as_str().is_some_and(|it| it.contains(message)), "{message}: {report}");
    }
}

#[test]
fn garbage_and_endless_answers_over_tcp() {
    let saying = |bytes: &'static [u8]| {
        mocks::tcp(move |mut stream| {
            stream.write_all(bytes).ok()?;
            stream.shutdown(std::net::Shutdown::Write).ok()?;
            mocks::stay_silent(&mut stream)
        })
    };
    let repeating = |start: &'static [u8], bytes: &'static [u8], pause| {
        mocks::tcp(move |mut stream| {
            stream.write_all(start).ok()?;
            loop {
                stream.write_all(bytes).ok()?;
                std::thread::sleep(std::time::Duration::from_millis(pause));
            }
        })
    };
    assert_errors(
        "minecraft",
        &[
            (saying(b""), "still starting"),
            (saying(b"HTTP/1.1 400 Bad Request\r\n\r\n"), "middle of a frame"),
            (saying(b"\x04\x00\x02{{"), "not JSON"),
            (saying(b"\x03\x00\x7f{"), "server_info"),
            (saying(b"\xff\xff\xff\x7f"), "over the limit"),
            (repeating(b"", &[0xff; 4096], 0), "not a valid number"),
            (repeating(b"\xff\xff\x7f\x00", b"a", 10), "no status came within 2s"),
            (repeating(b"", &[0x7f; 4096], 0), "no status came within 2s"),
            (mocks::tcp(|mut stream| mocks::stay_silent(&mut stream)), "no status came within 2s"),
        ],
    );
}

#[test]
fn garbage_wrong_sessions_and_endless_answers_over_udp() {
    let altering = |alter: fn(&mut Vec<Vec<u8>>)| {
        let case = mocks::case("bf2142-full-64-players");
        mocks::udp(move |request| {
            let mut answer = mocks::gamespy3_answer(&case, request);
            if request[2] == 0 {
                alter(&mut answer);
            }
            answer
        })
    };
    let endless = |answer: &mut Vec<Vec<u8>>| {
        *answer = (0..500).map(|index| [&answer[0][..14], &[(index % 128) as u8], &answer[0][15..]].concat()).collect();
    };
    assert_errors(
        "gamespy3",
        &[
            (mocks::udp(|_| vec![]), "no answer came within 2s"),
            (mocks::udp(|_| vec![b"\x09ab".into(), vec![0xff; 9000]]), "malformed"),
            (mocks::udp(|request| vec![[&[9], &request[3..7], b"x\0"].concat()]), "no challenge that is a number"),
            (mocks::udp(|_| vec![b"\x09\xf0\xf0\xf0\xf01\0".into()]), "another session id"),
            (altering(|answer| answer.iter_mut().for_each(|part| part[1] = 0xf0)), "another session id"),
            (altering(|answer| drop(answer.remove(1))), "no whole answer"),
            (altering(|answer| answer.iter_mut().for_each(|part| part.truncate(16))), "without any keys"),
            (altering(endless), "no whole answer"),
        ],
    );
}

#[test]
fn escape_codes_reach_the_terminal_as_text() {
    let text = "a\x1b[2J\u{9b}1m\x07\u{202e}\x7fb";
    let address = mocks::minecraft_saying(json!({"description": text, "version": {"name": text}}));
    for flags in ["", "--json", "--watch 100ms --duration 2s"] {
        let shown = Workspace::new().run(&format!("query minecraft {address} {flags}")).expect(0).stdout;
        assert!(shown.contains("[2J") && shown.chars().all(|it| it == '\n' || (' '..='~').contains(&it)), "{shown:?}");
    }
    assert_eq!(reports(&format!("minecraft {address}"))[0]["name"], text);
}

#[test]
fn the_deepest_status_allowed_reaches_the_command_and_a_script() {
    let status = format!(r#"{{"description":{}"z"{}}}"#, r#"{"extra":"#.repeat(399), "}".repeat(399));
    let (workspace, address) = (Workspace::new(), mocks::minecraft(json!({"status_json_hex": hex::encode(status)})));
    assert_eq!(reports(&format!("minecraft {address}"))[0]["name"], "z");
    workspace.write("a.lua", "return function(bot) print(bot:query('minecraft').name) end");
    assert!(workspace.run(&format!("run a.lua -p minecraft@1.8 -t {address}")).expect(0).stdout.starts_with("z\n"));
}
