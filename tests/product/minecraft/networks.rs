//! Proxies' and plugins' refusals, and `scripts/login.lua`.

use bot_core::{Role, Script, Tracking};
use serde_json::{Value as Json, json};

use super::screen::nbt;
use super::session::{enter, logging_in};
use crate::support::program::{Workspace, script};
use crate::support::scene::{Scene, Stage};

#[test]
fn a_refusal_has_its_cause_and_names_the_setting() {
    let key = |key: &str| json!({"translate": key});
    for (reason, cause, setting) in [
        (json!("You are logging in too fast, try again later."), "throttled", "login-ratelimit"),
        (key("velocity.error.logging-in-too-fast"), "throttled", "login-ratelimit"),
        (json!("§cYou are already connected to this proxy!"), "already_online", "name"),
        (json!("A player of the username is already logged in"), "already_online", "name"),
        (json!("§cServer is full!"), "server_full", "player_limit"),
        (json!("Unable to connect to lobby: The server is full!"), "server_full", "max-players"),
        (json!("The server is currently full :(\nTry again later?"), "server_full", "MaxPlayers"),
        (json!("Unsupported protocol version 9.\nTry connecting with Minecraft 1.8.x"), "wrong_version", "--protocol"),
        (json!("This server requires you to connect with Velocity."), "proxy_required", "proxy's address"),
        (json!("Unable to connect you to lobby. Please try again later."), "no_backend", "behind it"),
        (json!("§cNot authenticated with Minecraft.net"), "online_mode", "online mode"),
        (key("multiplayer.disconnect.authservers_down"), "session_server", ""),
        (key("multiplayer.disconnect.not_whitelisted"), "not_whitelisted", "whitelist add"),
        (key("multiplayer.disconnect.idling"), "kicked", "player-idle-timeout"),
        (json!("§cUsername contains invalid characters."), "bad_name", ""),
        (json!("You have been banned: outdated hacks"), "banned", ""),
    ] {
        let failure =
            logging_in("1.21.4", "bot:join()").send("disconnect", json!({"reason": reason.to_string()})).failure();
        assert!(failure.starts_with(&format!("{cause}: ")) && failure.contains(setting), "{reason}: {failure}");
    }
}

#[test]
fn a_bot_that_was_asked_for_its_account_may_try_again_when_it_is_not_verified() {
    let mut scene = Stage::new("minecraft@1.21.4", "").play(
        "bot:connect() bot:send('set_protocol', { protocolVersion = 769, nextState = 2 }, { loose = true }) bot:sleep(9)",
    );
    scene.send("encryption_begin", json!({"shouldAuthenticate": true}));
    let failure = scene.send("disconnect", json!({"reason": "\"Failed to verify username!\""})).failure();
    assert!(failure.starts_with("session_server: "), "{failure}");
}

/// A bot in the configuration state, whose script prints `in` once `login.lua` has returned.
fn with_login() -> Scene {
    let source = "return function(bot) require('login')(bot) print('in') end";
    let script = Script::with_modules("test.lua", source, |file| std::fs::read_to_string(script(file))).unwrap();
    let mut scene = Stage::new("minecraft@26.1", "").account("bot1", "sesame").cast(Role::lua(script));
    scene.send("success", json!({}));
    scene
}

/// The commands with which the bot answers a line of the server's.
fn answer_to(scene: &mut Scene, line: &str) -> Vec<Json> {
    let sent = scene.send("system_chat", json!({"content": nbt(&json!(line))})).wait(0.1).sent();
    sent.iter().filter(|it| it["name"] == "chat_command").map(|it| it["fields"]["command"].clone()).collect()
}

const LOG_IN: &str = "§cPlease, login with the command: /login <password>";

#[test]
fn the_login_script_costs_no_tracking() {
    assert_eq!(Script::read(script("login.lua").as_ref()).unwrap().tracking(), Tracking::Nothing);
}

#[test]
fn the_login_script_answers_each_question_once() {
    for (question, answer) in [
        (LOG_IN, "login sesame"),
        ("Register with the command: /register <password> <ConfirmPassword>", "register sesame sesame"),
        ("Используйте /reg [пароль]", "register sesame"),
        ("Use /register to play", "register sesame sesame"),
    ] {
        let mut scene = with_login();
        enter(&mut scene);
        assert!(answer_to(&mut scene, "<Eve> type /login now, or see /list").is_empty());
        assert_eq!(answer_to(&mut scene, question), [answer]);
        assert!(answer_to(&mut scene, question).is_empty() && scene.printed().is_empty());
        answer_to(&mut scene, "§2Successful login!");
        assert_eq!(scene.printed(), ["in"]);
    }
}

#[test]
fn the_login_script_answers_a_question_that_came_before_the_first_position() {
    let mut scene = with_login();
    scene.send("finish_configuration", json!({})).send("login", json!({}));
    assert!(answer_to(&mut scene, LOG_IN).is_empty());
    assert!(scene.send("position", json!({})).sent_names().contains("chat_command"));
}

#[test]
fn the_login_script_fails_with_the_plugins_reason() {
    for (verdict, failure) in [
        ("§cWrong password!", "wrong_password: "),
        ("You have exceeded the maximum number of registrations (1/1 a) for your connection!", "maxRegPerIp"),
        (LOG_IN, "login_refused: the server goes on asking"),
    ] {
        let mut scene = with_login();
        enter(&mut scene);
        answer_to(&mut scene, LOG_IN);
        answer_to(scene.wait(5.0), verdict);
        assert!(scene.wait(5.0).failure().contains(failure), "{}", scene.failure());
        assert!(scene.printed().is_empty());
    }
}

#[test]
fn the_login_script_keeps_the_password_from_a_server_that_does_not_ask() {
    let mut scene = with_login();
    enter(&mut scene);
    assert_eq!(scene.wait(8.0).printed(), ["in"]);
    assert!(answer_to(&mut scene, "[VIP] Eve: try /login").is_empty());
    // The next server of the network may ask.
    enter(scene.send("start_configuration", json!({})));
    assert_eq!(answer_to(&mut scene, LOG_IN), ["login sesame"]);
}

/// Asks by dialog and then by chat, and repeats the password in its kick.
const GATE: &str = r#"
local function text(value) return { type = "string", value = value } end
local function compound(members) return { type = "compound", value = members } end
return function(client)
  local loose = { loose = true }
  client:expect("login_start")
  client:send("compress", { threshold = 8 })
  client:send("success", {}, loose)
  client:expect("login_acknowledged")
  local function input(key) return { type = text("text"), key = text(key), label = text("") } end
  client:send("show_dialog", { dialog = compound {
    type = text("notice"),
    title = text("Register"),
    inputs = { type = "list", value = { type = "compound", value = { input("password"), input("confirm") } } },
    action = compound { label = text("Go"), action = compound { type = text("dynamic/custom"), id = text("gate:go") } },
  } })
  local form = client:expect("custom_click_action").nbt.value
  client:send("finish_configuration")
  client:expect("finish_configuration")
  client:send("position", {}, loose)
  client:send("system_chat", { content = text("/login <password>") }, loose)
  local command = client:expect("chat_command").command
  local agrees = form.confirm.value == form.password.value and command == "login " .. form.password.value
  client:send("kick_disconnect", { reason = text(("%s %d %s"):format(agrees, #command, command)) })
end"#;

#[test]
fn the_password_stays_out_of_recordings_and_logs() {
    let workspace = Workspace::new();
    let (_server, address) = workspace.write("gate.lua", GATE).serve("gate.lua -p minecraft@26.1");
    let run =
        workspace.run(&format!("run {} -p minecraft@26.1 -t {address} --record run.jsonl -vv", script("login.lua")));
    assert!(run.stderr.contains("true 14 login ********"), "{run:?}");
    let decoded = workspace.run("decode run.jsonl -p minecraft@26.1 --json");
    assert!(decoded.stdout.contains("gate:go") && decoded.stdout.contains("login ********"), "{decoded:?}");
    for text in [run.stdout, run.stderr, decoded.stdout, workspace.read("run.jsonl")] {
        assert!(!text.contains("practice") && !text.contains(&hex::encode("practice")), "{text}");
    }
}
