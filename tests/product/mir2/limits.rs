//! Staying within what a stock server allows one address.

use serde_json::json;

use super::playing;
use crate::support::scene::Stage;

const LIFTED: &str = "stock_limits = false";

#[test]
fn a_swarm_is_spaced_or_refused_unless_the_limits_are_lifted() {
    let admit = |settings, bots| Stage::new("mir2", settings).setup.game.unwrap().admit(bots);
    let five = admit("", 5).unwrap();
    assert!(five.connect_gap.as_secs_f64() > 5.0 && five.notice.unwrap().contains("IPBlockSeconds"));
    let refusal = admit("", 6).unwrap_err().to_string();
    assert!(refusal.contains("MaxIP") && refusal.contains("stock_limits=false"), "{refusal}");
    assert!(admit(LIFTED, 500).is_ok_and(|it| it.connect_gap.is_zero() && it.notice.is_none()));
}

#[test]
fn a_chatty_script_gets_all_its_packets_out_in_few_writes() {
    let script =
        "bot:join() for time = 1, 400 do bot:send('KeepAlive', {Time = time}) bot:sleep(0.01) end bot:sleep(9)";
    let writes_and_packets = |settings| {
        let mut scene = playing(settings, script);
        let writes: Vec<usize> = (0..499).map(|_| scene.wait(0.01).sent().len()).filter(|&it| it > 0).collect();
        (writes.len(), writes.iter().sum::<usize>())
    };
    let (writes, packets) = writes_and_packets("");
    assert!((20..=40).contains(&writes) && packets == 400, "{writes} {packets}");
    assert_eq!(writes_and_packets(LIFTED), (399, 400));
}

#[test]
fn a_short_body_is_not_sent() {
    let script = "bot:join() bot:send_raw(11, '\\2') bot:send_raw(11, '') bot:sleep(1)";
    let mut scene = playing("", script);
    assert!(scene.failure().starts_with("over_limit: "));
    assert_eq!(scene.sent_names(), "Walk LogOut Disconnect");
    assert_eq!(playing(LIFTED, script).sent_names(), "Walk Walk");
}

#[test]
fn the_fifth_account_and_the_sixth_character_are_not_asked_for() {
    for (packet, allowed) in [("NewAccount", 4), ("NewCharacter", 5)] {
        let script = format!("bot:connect() for _ = 1, 9 do bot:send('{packet}', {{}}, {{loose = true}}) end");
        let count = |settings| {
            Stage::new("mir2", settings).play(&script).send("Connected", json!({})).sent_names().matches(packet).count()
        };
        assert_eq!((count(""), count(LIFTED)), (allowed, 9));
    }
}
