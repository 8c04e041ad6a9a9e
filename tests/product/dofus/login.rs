//! Logins against what Stump and Giny sent, and each way in which one can be refused.

use serde_json::{Value as Json, json};

use super::captures::{agrees, protocol_of};
use crate::support::captures;
use crate::support::scene::{Scene, Stage};

const STAY: &str = "bot:join() bot:sleep(9999)";
/// The key with which the 2.68 captures were made.
pub const AES_KEY: &str = "aes_key = '000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f'";

/// Plays the server's side, giving the bot time to answer each frame.
pub fn replay<'a>(scene: &mut Scene, lines: impl IntoIterator<Item = &'a Json>) {
    for line in lines.into_iter().filter(|line| line["dir"] == "s2c") {
        let pause = if line["name"] == "GameMapMovementMessage" { 2.0 } else { 0.0 };
        scene.send_wire(line["wire"].as_str().unwrap()).wait(pause);
    }
}

#[test]
fn recorded_servers_get_what_they_accepted() {
    let script = "
        bot:on_event('chat', function(e) print(e.sender, e.text) end)
        bot:join()
        bot:walk_to{cell = 388}
        print(bot:position().cell)
        bot:say(bot.account.line)";
    for (capture, word) in [("dofus/session.jsonl", "ember"), ("dofus/v268-session.jsonl", "iris")] {
        let look = "sex = 'female'\ncolors = [15249530, 3368601, -1, -1, -1]\nping_every = 0";
        let mut stage = Stage::new(protocol_of(capture), &format!("{look}\n{AES_KEY}"));
        let line = format!("Salut, ça va ? {word} 🐉");
        let accounts = format!("username;password;character;line\nquillon;tern-4-moss;Heronna;{line}");
        stage.setup.accounts = bot_core::Accounts::parse("a.csv".into(), &accounts, None).unwrap();
        let (mut scene, mut recorded) = (stage.play(script), captures::read(capture));
        replay(&mut scene, &recorded);
        assert_eq!((scene.failure(), scene.printed()), ("".into(), vec!["388".into(), format!("Heronna\t{line}")]));

        // The recorded client also tried a server that was offline, whispered and pinged.
        let is_extra = |it: &Json| {
            it["fields"]["serverId"] == 50
                || it["name"] == "ChatClientPrivateMessage"
                || it["name"] == "BasicPingMessage"
        };
        recorded.retain(|it| it["dir"] == "c2s" && !is_extra(it));
        let sent = scene.sent();
        assert_eq!(sent.len(), recorded.len(), "{sent:?}");
        for (mut ours, mut theirs) in sent.into_iter().zip(recorded) {
            for packet in [&mut ours, &mut theirs] {
                // RSA padding is random, and there is more than one shortest way.
                if let Some(Json::Array(block)) = packet["fields"].get_mut("credentials")
                    && block.len() == 128
                {
                    block.fill(json!(0));
                }
                if let Some(Json::Array(keys)) = packet["fields"].get_mut("keyMovements") {
                    *keys = [&keys[0], &keys[keys.len() - 1]].map(|key| json!(key.as_i64().unwrap() & 0xfff)).into();
                }
            }
            assert!(ours["name"] == theirs["name"] && agrees(&ours["fields"], &theirs["fields"]), "{ours}\n{theirs}");
        }
        let ports: Vec<_> = scene.simulation.connections.iter().map(|it| it.target.port).collect();
        assert!(ports == [1, 17205] || ports == [1, 17215], "{ports:?}");
    }
}

fn recorded_case(capture: &str, case: &str) -> Scene {
    let mut scene = Stage::new(protocol_of(capture), "").account("nonick", "pw").play(STAY);
    replay(&mut scene, captures::read(&format!("dofus/{capture}.jsonl")).iter().filter(|line| line["case"] == case));
    scene
}

#[test]
fn recorded_refusals_are_named_and_not_tried_again() {
    let wrong = "wrong_password: the password is wrong or the account does not exist";
    let banned = "banned: the account or the address is banned";
    let version = "wrong_version: the server wants another client version; add --game client_version=2.10.0";
    for (capture, case, failure) in [
        ("login-failures", "wrong-password", wrong),
        ("login-failures", "bad-version", version),
        ("login-failures", "banned", &format!("{banned} until 2031-05-06T00:00:00Z")),
        ("login-failures", "server-goes-offline", "server_unavailable: game server 1 is offline"),
        ("v268-login-failures", "wrong-password", wrong),
        ("v268-login-failures", "banned", banned),
    ] {
        let mut scene = recorded_case(capture, case);
        assert_eq!(scene.wait(60.0).failure(), failure);
        assert_eq!((scene.sent_names().matches("Identification").count(), scene.simulation.connections.len()), (1, 1));
    }
}

#[test]
fn only_refusals_that_can_pass_are_tried_again() {
    for (reason, cause, is_retried) in [
        (2, "wrong_password", false),
        (10, "account_restricted", false),
        (99, "login_refused", false),
        (5, "server_unavailable", true),
        (6, "address_limit", true),
        (15, "already_online", true),
    ] {
        let mut stage = Stage::new("dofus", "credentials = 'clear'");
        stage.setup.reconnect = true;
        let mut scene = stage.play(STAY);
        scene.send("HelloConnectMessage", json!({})).send("IdentificationFailedMessage", json!({"reason": reason}));
        assert_eq!(scene.simulation.metrics().disconnects[cause], 1);
        assert_eq!(scene.wait(20.0).simulation.connections.len() > 1, is_retried, "{cause}");
    }
}

#[test]
fn a_refused_nickname_is_followed_by_another() {
    let sent = recorded_case("login-failures", "nickname").sent();
    let second = sent[2]["fields"]["nickname"].as_str().unwrap();
    assert!(sent[1]["fields"]["nickname"] == "Nonick" && second.starts_with("Nonick") && second.len() == 12);
    assert_eq!(sent[3]["name"], "ServerSelectionMessage");
}

fn server(id: u16, status: u8, characters: u8) -> Json {
    json!({"id": id, "status": status, "isSelectable": true, "charactersCount": characters})
}

/// A bot that has sent its credentials.
fn greeted(protocol: &str, settings: &str, script: &str) -> Scene {
    let mut scene = Stage::new(protocol, &format!("credentials = 'clear'\n{settings}")).play(script);
    assert_eq!(scene.send("HelloConnectMessage", json!({})).sent_names(), "IdentificationMessage");
    scene
}

fn listed(protocol: &str, settings: &str, servers: &[Json]) -> Scene {
    let mut scene = greeted(protocol, settings, STAY);
    scene.send("IdentificationSuccessMessage", json!({})).send("ServersListMessage", json!({"servers": servers}));
    scene
}

fn send_ticket<'a>(scene: &'a mut Scene, protocol: &str, address: &str) -> &'a mut Scene {
    let ticket = if protocol == "dofus@2.68" { json!(b"T") } else { json!("T") };
    let data = json!({"address": address, "port": 40000, "ports": [-25536], "ticket": ticket});
    scene.send("SelectedServerDataMessage", data)
}

/// A bot that has asked the game server for its characters.
pub fn admitted(protocol: &str, settings: &str, script: &str) -> Scene {
    let mut scene = greeted(protocol, settings, script);
    send_ticket(&mut scene, protocol, "127.0.0.1").send("HelloGameMessage", json!({}));
    assert_eq!(scene.simulation.connections[1].target.port, 40000);
    scene.send("AuthenticationTicketAcceptedMessage", json!({})).sent();
    scene
}

#[test]
fn the_server_is_the_one_asked_for_or_the_one_with_characters() {
    let servers = [server(1, 1, 0), server(2, 3, 0), server(3, 3, 1)];
    let chosen = |settings, servers| listed("dofus", settings, servers).sent()[0]["fields"]["serverId"].clone();
    assert_eq!([chosen("", &servers[..]), chosen("", &servers[..2]), chosen("server = 2", &servers)], [3, 2, 2]);
    let failure = |settings, servers| listed("dofus", settings, servers).failure();
    assert_eq!(failure("server = 9", &servers[..]), "no_server: there is no game server 9, only 1, 2, 3");
    assert_eq!(failure("", &[]), "no_server: the login server lists no game server that can be selected");
    let full = [server(1, 7, 0)];
    assert_eq!(failure("", &full), "server_full: game server 1 is full");
}

#[test]
fn a_server_that_is_saving_is_waited_for() {
    let mut scene = listed("dofus", "", &[server(1, 5, 0)]);
    assert_eq!(scene.send("ServerStatusUpdateMessage", json!({"server": server(2, 3, 0)})).sent_names(), "");
    scene.send("ServerStatusUpdateMessage", json!({"server": server(1, 3, 0)}));
    assert_eq!(scene.sent_names(), "ServerSelectionMessage");
}

#[test]
fn refusal_codes_are_read_by_version() {
    for (protocol, subscribers, too_many) in [("dofus@2.10", 5, 4), ("dofus@2.68", 3, 3)] {
        let mut scene = listed(protocol, "", &[server(1, 3, 0)]);
        scene.send("SelectedServerRefusedMessage", json!({"serverId": 1, "error": subscribers}));
        assert_eq!(scene.failure(), "account_restricted: game server 1 is for subscribers only");
        let mut scene = admitted(protocol, "", STAY);
        scene.send("CharacterCreationResultMessage", json!({"result": too_many}));
        assert_eq!(scene.failure(), "no_character: cannot create the character: the account has too many characters");
    }
    for (reason, cause) in
        [(5, "server_unavailable"), (6, "address_limit"), (15, "already_online"), (99, "login_refused")]
    {
        let failure =
            greeted("dofus", "", STAY).send("IdentificationFailedMessage", json!({"reason": reason})).failure();
        assert!(failure.starts_with(cause), "{failure}");
    }
}

#[test]
fn a_taken_character_name_is_varied_five_times_at_most() {
    for (protocol, taken) in [("dofus@2.10", json!({"result": 3})), ("dofus@2.68", json!({"result": 2, "reason": 2}))] {
        let mut scene = admitted(protocol, "", STAY);
        let first = scene.send("CharactersListMessage", json!({})).sent().remove(0);
        assert_eq!((&first["fields"]["name"], &first["fields"]["cosmeticId"]), (&json!("Botba"), &json!(113)));
        (0..5).for_each(|_| _ = scene.send("CharacterCreationResultMessage", taken.clone()));
        assert_eq!(scene.sent().len(), 4);
        assert!(scene.failure().starts_with("name_taken: "), "{}", scene.failure());
    }
    let failure =
        admitted("dofus", "create_character = false", STAY).send("CharactersListMessage", json!({})).failure();
    assert!(failure.starts_with("no_character: "), "{failure}");
}

#[test]
fn giny_selects_a_new_character_by_itself() {
    let mut scene = admitted("dofus@2.68", "", STAY);
    for name in ["CharactersList", "CharacterCreationResult", "CharacterSelectedSuccess", "CharacterSelectedError"] {
        scene.send(&format!("{name}Message"), json!({}));
    }
    assert_eq!(scene.sent_names(), "CharacterCreationRequestMessage GameContextCreateRequestMessage");
    assert_eq!(scene.failure(), "");
}

#[test]
fn silence_is_explained() {
    let failure = Stage::new("dofus", "").play(STAY).wait(31.0).failure();
    assert!(
        failure.starts_with("timeout: ") && failure.ends_with("MaxIPConnexions in its auth_config.xml"),
        "{failure}"
    );
    let failure = send_ticket(&mut greeted("dofus", "", STAY), "dofus", "localhost").wait(31.0).failure();
    assert!(failure.ends_with("MaxIPConnexions in its world_config.xml"), "{failure}");
    let failure = Stage::new("dofus", "").play(STAY).close().failure();
    assert!(failure.starts_with("closed: ") && failure.contains("MaxIPConnexions"), "{failure}");
    let mut scene = greeted("dofus@2.68", "", STAY);
    let failure = scene.send("LoginQueueStatusMessage", json!({"position": 9, "total": 9})).wait(31.0).failure();
    assert!(failure.ends_with("queue; spread the logins with --ramp"), "{failure}");
}

#[test]
fn neither_password_nor_ticket_goes_where_the_user_did_not_say() {
    let mut scene = Stage::new("dofus", "").play(STAY);
    assert_eq!(scene.send("HelloConnectMessage", json!({})).sent_names(), "");
    assert!(scene.failure().ends_with("add --game credentials=clear"), "{}", scene.failure());

    let mut scene = greeted("dofus", "", STAY);
    assert!(send_ticket(&mut scene, "dofus", "127.0.0.2").failure().starts_with("address_refused: "));
    assert_eq!(scene.simulation.connections.len(), 1);
}

#[test]
fn a_script_may_look_at_the_greeting_before_it_joins() {
    let script = "bot:connect() bot:expect('HelloConnectMessage') bot:sleep(1) bot:join()";
    let mut scene = Stage::new("dofus@2.68", "").play(script);
    assert_eq!(scene.send("HelloConnectMessage", json!({})).sent_names(), "");
    assert_eq!(scene.wait(1.0).sent_names(), "IdentificationMessage");
}
