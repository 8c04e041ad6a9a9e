//! The login, against Crystal's recorded answers.

use bot_core::Accounts;
use serde_json::{Value as Json, json};

use super::{STAY, at, cause, feed, logging_in, recorded};
use crate::support::program::Workspace;
use crate::support::scene::Stage;

const HASH: &str = "version_hash = 'c81945bcebfde2064a08cc98c4273aba'";

fn with_character(settings: &str, account: &str, character: &str) -> Stage {
    let mut stage = Stage::new("mir2", settings);
    let table = format!("username,character\n{account},{character}");
    stage.setup.accounts = Accounts::parse("accounts.csv".into(), &table, Some("Fig90210")).unwrap();
    stage
}

#[test]
fn the_bot_sends_the_bytes_that_crystal_accepted() {
    // Of each capture, the lines of the requests that succeeded. Each is followed by its answer.
    for (capture, account, character, looks, accepted) in [
        ("player-one", "marrow1", "Marrow", "", &[1, 5, 9, 13][..]),
        ("player-two", "tansy22", "小白龙", "class = 'wizard'\ngender = 'female'", &[1, 5, 13, 15]),
        ("duplicate-login", "tansy22", "", "", &[1, 3, 5]),
    ] {
        let lines = recorded(capture);
        let mut scene = with_character(&format!("{HASH}\n{looks}"), account, character).play(STAY);
        feed(&mut scene, [0].into_iter().chain(accepted.iter().map(|it| it + 1)).map(|it| &lines[it]));
        let wire: String = accepted.iter().map(|&it| lines[it]["wire"].as_str().unwrap()).collect();
        assert_eq!(hex::encode(&scene.simulation.connections[0].sent), wire, "{capture}");
        feed(&mut scene, &lines[accepted.last().unwrap() + 2..]);
        assert_eq!(scene.simulation.metrics().bots.joined, 1, "{capture}");
    }
}

#[test]
fn a_missing_account_is_created_once_and_only_if_allowed() {
    let mut scene = logging_in("", STAY);
    let request = &scene.send("Login", json!({"Result": 3})).sent()[0];
    assert_eq!((&request["name"], &request["fields"]["AccountID"]), (&json!("NewAccount"), &json!("bot1")));
    feed(&mut scene, &recorded("player-one")[4..5]);
    assert_eq!(scene.sent_names(), "Login");
    assert_eq!(cause(scene.send("Login", json!({"Result": 3}))), "no_account");

    let mut scene = logging_in("create_account = false", STAY);
    assert!(scene.send("Login", json!({"Result": 3})).failure().contains("create_account=true"));
    assert_eq!(scene.sent_names(), "");
}

#[test]
fn the_character_is_chosen_by_name() {
    let list = json!({"Characters": [{"Index": 4, "Name": "Ash"}, {"Index": 9, "Name": "Elm"}]});
    let request = |settings, account, character| {
        let mut scene = with_character(settings, account, character).play(STAY);
        let sent = scene.send("LoginSuccess", list.clone()).sent();
        sent.first().map_or_else(|| cause(&scene).into(), |it| it["fields"].clone())
    };
    assert_eq!(request("", "someone", ""), json!({"CharacterIndex": 4}));
    assert_eq!(request("", "elm", ""), json!({"CharacterIndex": 9}));
    assert_eq!(request("", "ash", "Elm"), json!({"CharacterIndex": 9}));
    assert_eq!(request("", "ash", "Oak"), json!({"Name": "Oak", "Gender": 0, "Class": 0}));
    assert_eq!(request("create_character = false", "ash", "Oak"), "no_character");
    assert_eq!(request("", "ash", "O k"), "bad_name");
}

#[test]
fn recorded_refusals_have_their_causes_and_nothing_is_retried() {
    for (capture, name, result, expected) in [
        ("wrong-version", "ClientVersion", json!(0), "wrong_version"),
        ("login-failures", "Login", json!(1), "bad_account"),
        ("login-failures", "Login", json!(2), "bad_password"),
        ("login-failures", "Login", json!(4), "wrong_password"),
        ("login-failures", "LoginBanned", Json::Null, "banned"),
        ("login-failures", "NewAccount", json!(7), "account_taken"),
        ("account-limit", "NewAccount", json!(0), "creation_refused"),
        ("account-limit", "NewCharacter", json!(0), "creation_refused"),
        ("account-limit", "NewCharacter", json!(4), "characters_full"),
        ("account-limit", "StartGame", json!(0), "entry_disabled"),
        ("player-one", "NewCharacter", json!(1), "bad_name"),
        ("player-one", "StartGame", json!(2), "no_character"),
        ("player-two", "NewCharacter", json!(5), "name_taken"),
        ("player-two", "Disconnect", Json::Null, "displaced"),
        ("duplicate-login", "Disconnect", Json::Null, "kicked"),
    ] {
        let (lines, mut scene) = (recorded(capture), logging_in("", STAY));
        let is_meant = |it: &&Json| it["dir"] == "s2c" && it["name"] == name && it["fields"]["Result"] == result;
        feed(&mut scene, lines.iter().find(is_meant));
        assert_eq!(cause(&scene), expected, "{name} {result}");
        assert_eq!(scene.wait(60.0).sent_names(), "", "{name} {result}");
    }
}

#[test]
fn every_stock_code_has_words_and_any_other_is_quoted() {
    for (name, field, codes) in [
        ("Login", "Result", &[0, 1, 2, 4, 5][..]),
        ("NewAccount", "Result", &[0, 1, 2, 3, 4, 5, 6, 7]),
        ("NewCharacter", "Result", &[0, 1, 2, 3, 4, 5]),
        ("StartGame", "Result", &[0, 1, 2, 3]),
        ("Disconnect", "Reason", &[0, 1, 2, 3, 4, 5, 6]),
    ] {
        let failure = |code: i32| logging_in("", STAY).send(name, json!({field: code})).failure();
        assert!(codes.iter().map(|&it| failure(it)).all(|it| !it.is_empty() && !it.contains("unknown")), "{name}");
        assert!(failure(99).ends_with(&format!("{name} with the unknown code 99")));
    }
}

#[test]
fn reconnecting_repeats_no_refusal_of_the_account_its_password_or_its_character() {
    let connections = |packet: &str, fields: Json| {
        let mut stage = Stage::new("mir2", "");
        stage.setup.reconnect = true;
        let mut scene = stage.play(STAY);
        scene.send("Connected", json!({})).send("ClientVersion", json!({"Result": 1}));
        scene.send(packet, fields).wait(20.0).simulation.connections.len()
    };
    for (packet, codes) in [
        ("ClientVersion", &[0][..]),
        ("Login", &[1, 2, 4, 5, 99]),
        ("NewAccount", &[0, 1, 2, 3, 4, 5, 6, 7, 99]),
        ("NewCharacter", &[0, 1, 2, 3, 4, 5, 99]),
        ("StartGame", &[2]),
    ] {
        for code in codes {
            assert_eq!(connections(packet, json!({"Result": code})), 1, "{packet} {code}");
        }
    }
    assert_eq!(connections("LoginBanned", json!({})), 1);
    assert_eq!(connections("Disconnect", json!({"Reason": 1})), 1);

    for (packet, fields) in [
        ("Login", json!({"Result": 0})),
        ("StartGame", json!({"Result": 0})),
        ("Disconnect", json!({"Reason": 0})),
        ("Disconnect", json!({"Reason": 3})),
    ] {
        assert!(connections(packet, fields.clone()) > 1, "{packet} {fields}");
    }
}

#[test]
fn reconnecting_does_not_ask_again_for_an_account_that_is_missing() {
    let mut stage = Stage::new("mir2", "create_account = false");
    stage.setup.reconnect = true;
    let mut scene = stage.play(STAY);
    scene.send("Login", json!({"Result": 3})).wait(20.0);
    assert_eq!(cause(&scene), "no_account");
    assert_eq!(scene.simulation.connections.len(), 1);
}

#[test]
fn a_missing_greeting_names_the_server_setting() {
    let closed = Stage::new("mir2", "").play(STAY).close().failure();
    assert!(closed.starts_with("address_blocked: ") && closed.contains("IPBlockSeconds"), "{closed}");
    let silent = Stage::new("mir2", "").play(STAY).wait(31.0).failure();
    assert!(silent.starts_with("server_full: ") && silent.contains("MaxUser"), "{silent}");
}

#[test]
fn a_delayed_entry_is_asked_for_again() {
    let mut scene = logging_in("", STAY);
    scene.send("LoginSuccess", json!({"Characters": [{}]})).sent();
    assert_eq!(scene.send("StartGameDelay", json!({"Milliseconds": 2000})).wait(1.9).sent_names(), "");
    assert_eq!(scene.wait(0.2).sent_names(), "StartGame");
}

#[test]
fn join_takes_over_where_a_script_has_got_to() {
    let script = "bot:connect() bot:expect('Connected') bot:send('ClientVersion', {VersionHash = 'x'})
        bot:expect('ClientVersion') bot:sleep(6) bot:join() print(bot:position().x)";
    let mut scene = Stage::new("mir2", "").play(script);
    scene.send("Connected", json!({})).send("ClientVersion", json!({"Result": 1}));
    assert_eq!(scene.wait(7.0).sent_names(), "ClientVersion KeepAlive Login");
    assert_eq!(scene.send("UserInformation", at(3, 4)).printed(), ["3"]);
}

#[test]
fn the_hash_can_be_computed_from_the_client() {
    let workspace = Workspace::new();
    let file = workspace.write("Client.exe", "abc").path("Client.exe");
    let mut scene = Stage::new("mir2", &format!("client_file = '{}'", file.display())).play(STAY);
    let md5_of_abc = hex::decode("900150983cd24fb0d6963f7d28e17f72").unwrap();
    assert_eq!(scene.send("Connected", json!({})).sent()[0]["fields"]["VersionHash"], json!(md5_of_abc));

    for (setting, error) in [
        ("client_file=Missing.exe", "cannot read client_file Missing.exe"),
        ("version_hash=c819", "32 hexadecimal digits"),
        ("class=bard", "`warrior`"),
    ] {
        workspace.run(&format!("demo --protocol mir2 --game {setting}")).expect_error(2, error);
    }
}
