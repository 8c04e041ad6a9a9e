//! Odd answers that real servers give, and what a network does to them.

use serde_json::{Value as Json, json};

use super::{mocks, report};
use crate::support::captures;

fn assert_expected(case: &Json, report: &Json) {
    assert_eq!((&report["online"], &report["error"]), (&json!(true), &Json::Null), "{}", case["name"]);
    for (key, value) in case["expect"].as_object().unwrap() {
        assert_eq!(report.get(key), Some(value), "{}: {key}", case["name"]);
    }
    for (key, value) in case["expect_more"]["keys"].as_object().into_iter().flatten() {
        assert_eq!(&report["raw"][key], value);
    }
    if let Some(names) = case["expect_more"]["team_names"].as_array() {
        assert!(report["raw"]["team_rows"].as_array().unwrap().iter().map(|row| &row["team_t"]).eq(names));
    }
    assert_eq!(report["latency_ms"].is_number(), case["behaviour"] != "no-pong", "{}", case["name"]);
}

#[test]
fn every_case_gives_its_values() {
    let cases = captures::read("query/cases.jsonl");
    assert_eq!(cases.len(), 14);
    for case in cases {
        let kind = case["protocol"].as_str().unwrap();
        let address = if kind == "minecraft" { mocks::minecraft } else { mocks::gamespy3 }(case.clone());
        assert_expected(&case, &report(&format!("{kind} {address}")));
    }
}

#[test]
fn an_old_server_may_also_kick_the_handshake_or_wait_for_more() {
    for behaviour in ["legacy-kicks", "legacy-waits"] {
        let mut case = mocks::case("mc-legacy-only");
        case["behaviour"] = behaviour.into();
        assert_expected(&case, &report(&format!("minecraft {} --timeout 2s", mocks::minecraft(case.clone()))));
    }
}

#[test]
fn the_handshake_states_no_version_and_works_over_ipv6() {
    if std::net::TcpListener::bind("[::1]:0").is_err() {
        return eprintln!("skipped: this machine has no IPv6");
    }
    let address = mocks::tcp_on("::1", |mut stream| {
        mocks::answer_status(&mut stream, |it| json!({"description": hex::encode(it)}).to_string().into(), &[])
    });
    let handshake = format!("00ffffffff0f03{}{:04x}01", hex::encode("::1"), address.port());
    assert_eq!(report(&format!("minecraft {address}"))["name"], handshake);
}

#[test]
fn parts_may_come_in_any_order_twice_and_among_strays() {
    for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
        let case = mocks::case("bf2142-full-64-players");
        let served = case.clone();
        let address = mocks::udp(move |request| {
            let answer = mocks::gamespy3_answer(&served, request);
            let stray = b"\0\xf0\xf0\xf0\xf0splitnum\0\x80\0hostname\0Other\0\0".to_vec();
            let noisy = |part: &Vec<u8>| [stray.clone(), vec![], b"\x07x".into(), vec![0], part.clone(), part.clone()];
            order.iter().filter_map(|&index| answer.get(index)).flat_map(noisy).collect()
        });
        assert_expected(&case, &report(&format!("gamespy3 {address}")));
    }
}

#[test]
fn after_any_loss_the_query_starts_again_from_the_challenge() {
    for lost in 0..4 {
        let mut case = mocks::case("bf2142-full-64-players");
        let (mut served, mut sent, mut token) = (case.clone(), 0, i64::from(u32::MAX) - 100);
        let address = mocks::udp(move |request| {
            // Each token is good once, and is printed without a sign.
            token += 1;
            served["challenge"] = (token - i64::from(request[2] != 9)).to_string().into();
            let mut answer = mocks::gamespy3_answer(&served, request);
            answer.retain(|_| (sent != lost, sent += 1).0);
            answer
        });
        case["name"] = format!("datagram {lost} lost").into();
        assert_expected(&case, &report(&format!("gamespy3 {address}")));
    }
}
