//! The answers that keep a bot connected, on a virtual clock.

use serde_json::{Value as Json, json};

use crate::support::captures;
use crate::support::scene::{Scene, Stage};

pub(super) const STAY: &str = "bot:join() bot:sleep(9999)";
const PACK: &str = "11111111-2222-4333-8444-555555555555";

pub(super) fn logging_in(version: &str, script: &str) -> Scene {
    let mut scene = Stage::new(&format!("minecraft@{version}"), "").play(script);
    assert_eq!(scene.sent_names(), "set_protocol login_start");
    scene
}

pub(super) fn enter(scene: &mut Scene) {
    if scene.sent_names().contains("acknowledged") {
        scene.send("finish_configuration", json!({}));
    }
    scene.send("login", json!({})).send("position", json!({"x": 0.5, "y": 64, "z": 0.5, "teleportId": 1}));
}

/// A bot that has just been placed; what it has sent for that is unclaimed.
fn placed(version: &str, script: &str) -> Scene {
    let mut scene = logging_in(version, script);
    enter(scene.send("success", json!({})));
    scene
}

pub(super) fn playing(version: &str, script: &str) -> Scene {
    let mut scene = placed(version, script);
    scene.sent();
    scene
}

pub(super) fn only_fields(scene: &mut Scene, name: &str) -> Json {
    let sent = scene.sent();
    assert!(sent.len() == 1 && sent[0]["name"] == name, "{sent:?}");
    sent[0]["fields"].clone()
}

#[test]
fn recorded_servers_get_the_login_that_they_accepted_and_their_chat_is_heard() {
    for version in ["1.8.9", "1.12.2", "1.16.5", "1.20.1", "1.21.4"] {
        let script = "bot:on_event('chat', function(e) print(e.text) end) bot:join()";
        let mut scene = Stage::new(&format!("minecraft@{version}"), "").account("Alice", "").play(script);
        let recorded = captures::read(&format!("minecraft/{version}-session.jsonl"));
        for line in recorded.iter().filter(|line| line["dir"] == "s2c") {
            scene.send_wire(line["wire"].as_str().unwrap());
        }
        let sent = scene.sent();
        for name in ["login_start", "teleport_confirm", "keep_alive", "player_loaded", "finish_configuration"] {
            let first = |lines: &[Json]| {
                lines.iter().find(|it| it["dir"] == "c2s" && it["name"] == name).map(|it| it["fields"].clone())
            };
            let (ours, theirs) = (first(&sent).unwrap_or_default(), first(&recorded).unwrap_or_default());
            assert!(super::captures::agrees(&ours, &theirs), "{version} {name}: {ours} for {theirs}");
        }
        assert!(scene.printed().contains(&"<Bob> héllo 世界".into()), "{version}");
        assert_eq!(scene.failure(), "kicked: kicked by the server: session over");
    }
}

#[test]
fn every_version_joins_walks_chats_and_answers_keep_alives() {
    for builtin in bot_packets::schema::builtins().iter().filter(|it| it.game == "minecraft") {
        let Some(version) = builtin.manifest.versions.last() else { continue };
        let mut scene = playing(
            version,
            "bot:join() bot:step('e') bot:say('hi') bot:say('/list') print(bot:position().x) bot:sleep(99)",
        );
        let sent = scene.wait(0.5).sent();
        assert_eq!(scene.printed(), ["1.5"], "{version}: {}", scene.failure());
        assert!(sent.iter().any(|it| it["fields"]["message"] == "hi"), "{version}");
        assert!(
            sent.iter().any(|it| it["fields"]["message"] == "/list" || it["fields"]["command"] == "list"),
            "{version}"
        );
        scene.send("keep_alive", json!({"keepAliveId": -77}));
        assert_eq!(only_fields(&mut scene, "keep_alive"), json!({"keepAliveId": -77}), "{version}");
    }
}

#[test]
fn configuration_requests_are_all_answered() {
    let mut scene = logging_in("26.1", STAY);
    scene.send("login_plugin_request", json!({"messageId": 5, "channel": "a:b"}));
    assert_eq!(only_fields(&mut scene, "login_plugin_response"), json!({"messageId": 5, "data": null}));
    assert_eq!(
        scene.send_all(&[("compress", json!({"threshold": 0})), ("success", json!({}))]).sent_names(),
        "login_acknowledged custom_payload settings"
    );
    for (request, fields, answer, answered) in [
        ("select_known_packs", json!({"packs": [{"id": "core"}]}), "select_known_packs", json!({"packs": []})),
        ("keep_alive", json!({"keepAliveId": i64::MIN + 1}), "keep_alive", json!({"keepAliveId": i64::MIN + 1})),
        ("ping", json!({"id": 7}), "pong", json!({"id": 7})),
        ("cookie_request", json!({"cookie": "a:b"}), "cookie_response", json!({"key": "a:b", "value": null})),
        ("code_of_conduct", json!({}), "accept_code_of_conduct", json!({})),
    ] {
        assert_eq!(only_fields(scene.send(request, fields), answer), answered);
    }
    let answers: Vec<_> =
        scene.send("add_resource_pack", json!({"uuid": PACK})).sent().iter().map(|it| it["fields"].clone()).collect();
    assert_eq!(answers, [json!({"uuid": PACK, "result": 3}), json!({"uuid": PACK, "result": 0})]);
}

#[test]
fn old_resource_packs_are_answered_by_hash() {
    let sent = playing("1.8.9", STAY).send("resource_pack_send", json!({"hash": "abc"})).sent();
    assert_eq!(sent[1]["fields"], json!({"hash": "abc", "result": 0}));
}

#[test]
fn a_spawn_is_confirmed_as_each_version_wants() {
    assert_eq!(placed("1.8.9", STAY).sent_names(), "settings custom_payload position_look");
    assert_eq!(placed("1.12.2", STAY).sent_names(), "settings custom_payload teleport_confirm position_look");
    assert_eq!(
        placed("1.21.4", STAY).sent_names(),
        "finish_configuration teleport_confirm position_look tick_end player_loaded"
    );
}

#[test]
fn relative_teleports_add_to_the_position() {
    for (version, flags) in [("1.12.2", json!(0b101)), ("1.21.4", json!({"x": true, "z": true}))] {
        let sent = playing(version, STAY)
            .send("position", json!({"x": 1, "y": 70, "z": -2, "flags": flags, "teleportId": 9}))
            .sent();
        assert_eq!(sent[0]["fields"], json!({"teleportId": 9}));
        assert_eq!(["x", "y", "z"].map(|axis| sent[1]["fields"][axis].as_f64().unwrap()), [1.5, 70.0, -1.5]);
    }
}

#[test]
fn a_still_bot_repeats_its_position_each_second_and_a_walking_one_each_tick() {
    let mut scene = playing("1.21.4", "bot:join() bot:sleep(2.5) bot:walk_to{x = 4.8, z = 0.5} print(bot:now())");
    assert_eq!(scene.wait(2.5).sent_names(), "position tick_end position tick_end");
    let steps = "position tick_end ".repeat(18);
    let walk = format!("player_input position_look tick_end {steps}player_input position tick_end");
    assert_eq!(scene.wait(2.0).sent_names(), walk);
    assert_eq!(scene.printed(), ["3.5"]);
}

#[test]
fn a_script_that_moves_the_bot_itself_is_not_contradicted() {
    let script = "bot:join() bot:sleep(0.5) bot:send('position', {x = 3, y = 64, z = 4, flags = {}}) bot:sleep(9)";
    let sent = playing("1.21.4", script).wait(1.6).sent();
    assert_eq!(
        sent.iter().map(|it| it["fields"]["x"].as_f64()).collect::<Vec<_>>(),
        [Some(3.0), None, Some(3.0), None]
    );
}

#[test]
fn a_walk_that_keeps_being_put_back_fails() {
    let mut scene = playing("1.16.5", "bot:join() bot:walk_to{x = 9, z = 9}");
    for _ in 0..22 {
        scene.wait(0.1).send("position", json!({"x": 0.5, "y": 64, "z": 0.5}));
    }
    assert_eq!(scene.failure(), "blocked: test.lua:1: cannot walk to 9.0, 9.0: the server keeps putting the bot back");
}

#[test]
fn death_cancels_the_walk_and_the_bot_respawns() {
    let script = "bot:on_event('death', function() print('died') end) bot:join() print(select(2, pcall(bot.step, bot, 'n')).cause)";
    let mut scene = playing("1.21.4", script);
    scene.send("update_health", json!({"health": 0})).send("update_health", json!({"health": 0})).wait(3.0);
    assert_eq!(only_fields(&mut scene, "client_command"), json!({"actionId": "perform_respawn"}));
    assert_eq!(scene.printed(), ["died", "cancelled"]);
    assert!(scene.send("respawn", json!({})).send("position", json!({})).sent_names().ends_with("player_loaded"));
}

fn signed_line(number: u8) -> (&'static str, Json) {
    ("player_chat", json!({"senderUuid": PACK, "signature": format!("{number:02x}").repeat(256)}))
}

#[test]
fn signed_lines_are_counted_as_the_server_counts_them() {
    let script = "bot:on_event('joined', function() bot:say('hello') end) bot:join()";
    for version in ["1.19.3", "1.21.4", "26.1"] {
        let mut scene = playing(version, script);
        let mut offset_after = |lines: &[u8]| {
            let lines: Vec<_> = lines.iter().copied().map(signed_line).collect();
            scene.send("login", json!({})).send_all(&lines).send("position", json!({"y": 64}));
            let said = scene.sent().into_iter().find(|packet| packet["name"] == "chat_message").unwrap();
            scene.send_all(&[signed_line(1)]);
            said["fields"]["offset"].clone()
        };
        // Only a repeat in a row is skipped, and lines count from `login` on.
        assert_eq!(offset_after(&[1, 1, 2, 2, 2, 1]), 3, "{version}");
        // The next server knows nothing of the lines before.
        assert_eq!(offset_after(&[1]), 1, "{version}");
        assert_eq!(offset_after(&[]), 0, "{version}");
    }
}

#[test]
fn chunk_batches_and_signed_chat_are_acknowledged() {
    let mut scene = playing("1.21.4", STAY);
    assert_eq!(
        only_fields(scene.send("chunk_batch_finished", json!({})), "chunk_batch_received"),
        json!({"chunksPerTick": 64.0})
    );
    let lines = |count| (0..count).map(signed_line).collect::<Vec<_>>();
    scene.send_all(&vec![("player_chat", json!({})); 99]).send_all(&lines(70));
    assert_eq!(only_fields(&mut scene, "message_acknowledgement"), json!({"count": 64}));

    let mut scene = playing("1.19.2", STAY);
    let acknowledged = only_fields(scene.send_all(&lines(64)), "message_acknowledgement");
    assert_eq!(acknowledged["previousMessages"][0]["messageSender"], PACK);
}

#[test]
fn players_are_heard_with_their_names_and_the_action_bar_is_not() {
    let mut scene = playing("1.21.4", "bot:on_event('chat', function(e) print(e.sender, e.text) end) bot:join()");
    let text = |text| json!({"type": "string", "value": text});
    scene.send("player_chat", json!({"plainMessage": "{\"text\":1}", "networkName": text("Ann")}));
    scene
        .send("system_chat", json!({"content": text("§cbar"), "isActionBar": true}))
        .send("system_chat", json!({"content": text("§chi")}));
    assert_eq!(scene.printed(), ["Ann\t{\"text\":1}", "nil\thi"]);
}

#[test]
fn a_server_switch_stops_play_packets_and_holds_chat() {
    let script = "bot:on_event('joined', function() print('joined') end) bot:join() bot:sleep(1) bot:say('later')";
    let mut scene = playing("1.21.1", script);
    scene.send("start_configuration", json!({})).wait(5.0);
    assert_eq!(scene.sent_names(), "configuration_acknowledged settings");
    enter(scene.send("finish_configuration", json!({})));
    assert_eq!(scene.sent_names(), "teleport_confirm position_look chat_message");
    assert_eq!(scene.printed(), ["joined", "joined"]);
}

#[test]
fn a_transfer_keeps_cookies_and_stays_on_the_host() {
    let mut scene = playing("1.21.1", STAY);
    scene
        .send("store_cookie", json!({"key": "a:b", "value": "0102"}))
        .send("transfer", json!({"host": "127.0.0.1", "port": 9}));
    assert_eq!(scene.simulation.connections[1].target.to_string(), "127.0.0.1:9");
    assert_eq!(scene.sent()[0]["fields"]["nextState"], 3);
    assert_eq!(only_fields(scene.send("cookie_request", json!({"cookie": "a:b"})), "cookie_response")["value"], "0102");

    let mut scene = playing("1.21.1", STAY);
    assert!(
        scene
            .send("transfer", json!({"host": "elsewhere.test", "port": 9}))
            .failure()
            .contains("--allow-host elsewhere.test")
    );
    assert_eq!(scene.simulation.connections.len(), 1);
}

#[test]
fn connect_leaves_the_login_to_the_script() {
    let script = "bot:connect()
        bot:send('set_protocol', {protocolVersion = 767, serverHost = 'h', serverPort = 1, nextState = 2})
        bot:expect('success') bot:sleep(1) bot:send('login_acknowledged') bot:sleep(9)";
    let mut scene = Stage::new("minecraft@1.21.1", "").play(script);
    assert_eq!(scene.send("success", json!({})).sent_names(), "set_protocol");
    assert_eq!(scene.wait(1.0).send("keep_alive", json!({})).sent_names(), "login_acknowledged keep_alive");
}

#[test]
fn refusals_have_their_causes() {
    let cause =
        |name, fields| logging_in("1.21.1", STAY).send(name, fields).failure().split(':').next().unwrap().to_owned();
    let kick = |key: &str| {
        cause(
            "disconnect",
            json!({"reason": json!({"translate": format!("multiplayer.disconnect.{key}")}).to_string()}),
        )
    };
    assert_eq!(
        ["incompatible", "server_full", "banned", "kicked"].map(kick),
        ["wrong_version", "server_full", "banned", "kicked"]
    );
    assert_eq!(cause("encryption_begin", json!({"shouldAuthenticate": true})), "online_mode");
    assert_eq!(
        logging_in("1.21.1", STAY).wait(31.0).failure(),
        "timeout: 127.0.0.1:1 did not let the bot in within 30s (in the login state)"
    );
}

#[test]
fn only_refusals_that_may_pass_are_tried_again() {
    for (reason, may_retry) in [
        ("Connection throttled! Please wait before reconnecting.", true),
        ("The server is full", true),
        ("Server closed", true),
        ("Outdated client!", false),
        ("You are banned from this server", false),
        ("You logged in from another location", false),
    ] {
        let mut scene = logging_in("1.21.1", STAY);
        scene.send("disconnect", json!({"reason": reason}));
        assert_eq!(scene.simulation.failure().unwrap().cause.may_retry(), may_retry, "{reason}");
    }
}

#[test]
fn pings_are_timed_when_asked_for() {
    let mut scene = Stage::new("minecraft@1.21.1", "ping_every = 1").play(STAY);
    enter(scene.send("success", json!({})));
    // The first answer is to a ping that the session did not send.
    scene.wait(0.5).send("ping_response", json!({"id": 7}));
    scene.wait(2.0).send("ping_response", json!({}));
    assert_eq!(scene.sent_names().matches("ping_request").count(), 3);
    assert_eq!(scene.simulation.metrics().timings["ping"].percentile(50.0).map(|it| (it / 100.0).round()), Some(25.0));
}

#[test]
fn a_simulated_bot_runs_no_token_command() {
    let scene = Stage::new("minecraft@1.21.4", "token_command = 'exit 1'").play(STAY);
    assert!(scene.failure().starts_with("unsupported: "), "{}", scene.failure());
}
