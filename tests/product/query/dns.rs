//! SRV records, from a DNS server on loopback.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex};

use hickory_resolver::proto::op::{Message, ResponseCode};
use hickory_resolver::proto::rr::rdata::SRV;
use hickory_resolver::proto::rr::{RData, Record, RecordType};
use serde_json::json;

use super::{mocks, report, reports};
use crate::support::program::Workspace;

/// `play.test` has records that point to `port` on `node.test`. `slow.test` gets no answer about its records.
fn resolver(port: u16) -> SocketAddr {
    mocks::udp(move |request| {
        let request = Message::from_vec(request).unwrap();
        let (mut response, query) =
            (Message::response(request.metadata.id, request.metadata.op_code), &request.queries[0]);
        let srv = |priority, port, host: &str| RData::SRV(SRV::new(priority, 1, port, host.parse().unwrap()));
        let records = match (&*query.name().to_ascii(), query.query_type()) {
            ("_minecraft._tcp.play.test.", _) => {
                vec![srv(9, 1, "node.test."), srv(1, 1, "gone.test."), srv(5, port, "node.test.")]
            }
            ("_minecraft._tcp.stale.test.", _) => vec![srv(1, port, "gone.test.")],
            ("_minecraft._tcp.slow.test.", _) => return vec![],
            ("node.test." | "plain.test." | "slow.test.", RecordType::A) => vec![RData::A(Ipv4Addr::LOCALHOST.into())],
            _ => vec![],
        };
        response.metadata.response_code =
            if records.is_empty() { ResponseCode::NXDomain } else { ResponseCode::NoError };
        response.add_answers(records.into_iter().map(|data| Record::from_rdata(query.name().clone(), 60, data)));
        response.add_query(query.clone());
        vec![response.to_vec().unwrap()]
    })
}

#[test]
fn the_record_is_followed_unless_another_port_than_the_usual_is_given() {
    let server = mocks::tcp(|mut stream| {
        mocks::answer_status(
            &mut stream,
            |it| json!({"description": String::from_utf8_lossy(&it[7..16])}).to_string().into(),
            &[],
        )
    });
    let (port, dns) = (server.port(), resolver(server.port()));
    let reports = reports(&format!(
        "minecraft play.test node.test:{port} play.test:{port} stale.test play.test:25565 --resolver {dns}"
    ));
    assert_eq!([&reports[0]["name"], &reports[1]["name"]], ["play.test", "node.test"]);
    assert_eq!(reports[4]["name"], "play.test");
    assert_eq!(reports[2]["error"], "cannot look play.test up: it has no address");
    assert_eq!(reports[3]["error"], "cannot look gone.test up: it has no address");
}

#[test]
fn without_a_record_the_host_and_the_usual_port_are_used() {
    let workspace = Workspace::new();
    workspace.write("a.lua", "return function(bot) print(bot.address) end");
    for host in ["plain.test", "slow.test"] {
        let finished =
            workspace.run(&format!("run a.lua -p minecraft@1.8 -t {host} --resolver {}", resolver(1))).expect(0);
        assert!(finished.stdout.starts_with(&format!("{host}:25565\n")), "{}", finished.stdout);
    }
}

#[test]
fn a_silent_resolver_costs_the_timeout() {
    let report = report(&format!("minecraft play.test --timeout 300ms --resolver {}", mocks::udp(|_| vec![])));
    assert_eq!(report["error"], "play.test could not be looked up within 300ms");
}

#[test]
fn a_run_follows_the_record_too() {
    let workspace = Workspace::new();
    let (_server, address) = workspace.serve("--protocol minecraft@1.16.5");
    let port = address.parse::<SocketAddr>().unwrap().port();
    let script = "return function(bot) bot:join() print(bot.address, bot:query('minecraft', 'play.test').players) end";
    let words = format!("run a.lua -p minecraft -t play.test --resolver {}", resolver(port));
    let finished = workspace.write("a.lua", script).run(&words).expect(0);
    assert!(finished.stdout.starts_with(&format!("play.test:{port}\t1\n")), "{}", finished.stdout);
}

#[test]
fn the_version_question_and_the_login_name_the_same_host() {
    for (options, host) in [("", "node.test"), ("--game handshake_host=lobby.test", "lobby.test")] {
        let handshakes = Arc::new(Mutex::new(Vec::new()));
        let seen = handshakes.clone();
        let server = mocks::tcp(move |mut stream| {
            let mut first = [0; 64];
            let length = stream.peek(&mut first).unwrap();
            seen.lock().unwrap().push(String::from_utf8_lossy(&first[..length]).into_owned());
            if seen.lock().unwrap().len() == 1 {
                mocks::answer_status(&mut stream, |_| json!({"version": {"protocol": 47}}).to_string().into(), &[])?;
            }
            None
        });
        let words =
            format!("run a.lua -p minecraft -t play.test:25565 --resolver {} {options}", resolver(server.port()));
        Workspace::new().write("a.lua", "return function(bot) bot:join() end").run(&words).expect(1);
        let handshakes = handshakes.lock().unwrap();
        assert!(handshakes.len() >= 2 && handshakes.iter().all(|it| it.contains(host)), "{handshakes:?}");
    }
}
