//! Dialogs, before the join and in play.

use serde_json::{Value as Json, json};

use super::screen::{Hub, nbt};
use super::session::{logging_in, only_fields};
use crate::support::scene::Scene;

/// A bot in the configuration state.
fn configuring(script: &str) -> Scene {
    let mut scene = logging_in("26.1", script);
    scene.send("success", json!({})).sent();
    scene
}

fn form(action: Json) -> Json {
    json!({
        "type": "minecraft:multi_action",
        "title": {"text": "Sign up"},
        "body": {"type": "minecraft:plain_message", "contents": "Tell us"},
        "inputs": [
            {"type": "minecraft:text", "key": "word", "label": "Word", "max_length": 8},
            {"type": "boolean", "key": "agree", "label": "Agree", "on_true": "yes"},
            {"type": "single_option", "key": "side", "label": "Side", "options": [{"id": "a"}, {"id": "b", "initial": true}]},
            {"type": "number_range", "key": "age", "label": "Age", "start": 0.0, "end": 10.0},
        ],
        "actions": [{"label": "Send", "action": action}],
        "exit_action": {"label": "Not now", "action": {"type": "custom", "id": "gate:leave"}},
    })
}

fn submitting_form() -> Json {
    nbt(&form(json!({"type": "minecraft:dynamic/custom", "id": "gate:send", "additions": {"ticket": 7}})))
}

#[test]
fn a_dialog_is_described_and_answered_before_the_join() {
    let script = "bot:on_event('dialog', function(d)
        print(d.title, d.text, table.concat(d.buttons, ','))
        for _, input in ipairs(d.inputs) do print(input.key, input.kind, input.value, #input.options) end
        bot:answer_dialog{word = 'sesame', agree = true} print(bot:dialog()) end) bot:join()";
    let mut scene = configuring(script);
    scene.send("show_dialog", json!({"dialog": submitting_form()}));
    let expected = [
        "Sign up\tTell us\tSend,Not now",
        "word\ttext\t\t0",
        "agree\tboolean\tfalse\t0",
        "side\toption\tb\t2",
        "age\tnumber\t5.0\t0",
        "nil",
    ];
    assert_eq!(scene.printed(), expected);
    let payload = nbt(&json!({"ticket": 7, "word": "sesame", "agree": true, "side": "b", "age": 5.0}));
    assert_eq!(only_fields(&mut scene, "custom_click_action"), json!({"id": "gate:send", "nbt": payload}));
    assert!(scene.wait(30.0).failure().starts_with("timeout"));
}

#[test]
fn a_button_can_run_a_command_or_send_nothing_but_its_id() {
    let script = "bot:join() bot:expect_event('dialog') bot:answer_dialog{word = 'a\"b', agree = true, age = 3}
        bot:expect_event('dialog') bot:answer_dialog(nil, 'not')";
    let mut scene = Hub::new("1.21.6", script).scene;
    let dialog = nbt(&form(json!({"type": "dynamic/run_command", "template": "join $(word) $(agree) $(side) $(age)"})));
    scene.send("show_dialog", json!({"dialog": {"data": dialog}}));
    assert_eq!(only_fields(&mut scene, "chat_command")["command"], "join a\\\"b yes b 3");
    scene.send("show_dialog", json!({"dialog": {"data": dialog}}));
    let click = only_fields(&mut scene, "custom_click_action");
    assert!(click["id"] == "gate:leave" && click["nbt"].is_null(), "{click}");
}

#[test]
fn a_dialog_can_come_from_the_registry_and_lead_to_another() {
    let mut scene =
        configuring("bot:join() for _ = 1, 2 do print(bot:expect_event('dialog').title) bot:answer_dialog() end");
    let rules = json!({"type": "notice", "title": "Rules", "action": {"label": "On", "action": {"type": "show_dialog", "dialog": "gate:form"}}});
    let entries =
        json!([{"key": "gate:form", "value": submitting_form()}, {"key": "gate:rules", "value": nbt(&rules)}]);
    scene.send("registry_data", json!({"id": "minecraft:dialog", "entries": entries}));
    scene.send("finish_configuration", json!({})).send("login", json!({})).send("position", json!({})).sent();
    scene.send("show_dialog", json!({"dialog": {"dialog": 1}})).wait(0.01);
    assert_eq!(scene.printed(), ["Rules", "Sign up"]);
    assert!(scene.sent_names().contains("custom_click_action"));
}

#[test]
fn an_answer_that_a_player_could_not_give_is_refused_and_the_dialog_stays() {
    for (arguments, reason) in [
        ("{wrod = 'a'}", "no input `wrod`; it has `word`, `agree`"),
        ("{word = 'far too secret'}", "`word` takes text of at most 8 characters"),
        ("{agree = 'yes'}", "true or false"),
        ("{side = 'c'}", "one of `a`, `b`"),
        ("{age = 11}", "a number from 0 to 10"),
        ("{'sesame'}", "by the keys"),
        ("{}, 'Go'", "no button `Go`; it has `Send`, `Not now`"),
    ] {
        let mut scene = configuring(&format!(
            "bot:on_event('dialog', function() print(select(2, pcall(bot.answer_dialog, bot, {arguments})), bot:dialog().title) end)
            bot:join()"
        ));
        let printed = scene.send("show_dialog", json!({"dialog": submitting_form()})).printed().concat();
        assert!(printed.contains(reason) && printed.ends_with("Sign up") && !printed.contains("secret"), "{printed}");
        assert_eq!(scene.sent_names(), "");
    }
}

#[test]
fn a_login_that_waits_on_a_dialog_says_so() {
    let shown = |dialog: Json| {
        let mut scene = configuring("bot:join()");
        scene.send("show_dialog", json!({"dialog": dialog}));
        scene
    };
    let failure = shown(submitting_form()).wait(30.0).failure();
    assert!(failure.starts_with("dialog: ") && failure.contains("\"Sign up\""), "{failure}");
    let failure = shown(submitting_form()).send("disconnect", json!({"reason": nbt(&json!("Too slow"))})).failure();
    assert!(failure.starts_with("dialog: kicked by the server: Too slow; "), "{failure}");

    // A notice asks nothing, so that trying again may help.
    let failure = shown(nbt(&json!({"type": "notice", "title": "In the queue"}))).wait(30.0).failure();
    assert!(failure.starts_with("timeout: ") && failure.contains("\"In the queue\""), "{failure}");
    let failure = shown(submitting_form()).send("clear_dialog", json!({})).wait(30.0).failure();
    assert!(failure.starts_with("timeout: ") && !failure.contains("dialog"), "{failure}");
}
