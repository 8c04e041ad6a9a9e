//! Kinds of chat line, titles, the action bar, and text in the user's language.

use std::io::Write;

use serde_json::{Value as Json, json};

use super::screen::{Hub, nbt};
use super::session::{enter, logging_in};
use crate::support::program::Workspace;

/// It starts to listen only once the registries have passed.
const HEAR: &str = "bot:join() bot:on_event('chat', function(e) print(e.kind, e.sender, e.text) end)";

fn tell(hub: &mut Hub, component: Json, place: i64) {
    let text = hub.component(component);
    let fields = json!({"message": text, "position": place, "content": text, "type": place, "isActionBar": place == 2});
    hub.scene.send(if hub.is_from("1.19") { "system_chat" } else { "chat" }, fields);
}

#[test]
fn a_whisper_has_one_shape_in_every_version() {
    let mut hub = Hub::new("1.8.9", HEAR);
    tell(&mut hub, json!({"translate": "commands.message.display.incoming", "with": ["Ann", "psst"]}), 1);
    tell(&mut hub, json!({"translate": "commands.message.display.outgoing", "with": ["Ann", "yes"]}), 1);
    tell(&mut hub, json!({"translate": "chat.type.team.text", "with": ["[red]", "Ann", "go"]}), 1);
    tell(&mut hub, json!("[VIP] Ann: hi"), 0);
    let expected =
        ["whisper\tAnn\tpsst", "system\tnil\tYou whisper to Ann: yes", "party\tAnn\tgo", "public\tnil\t[VIP] Ann: hi"];
    assert_eq!(hub.scene.printed(), expected);

    let inline = json!({"data": {
        "chat": {"translationKey": "commands.message.display.incoming", "style": nbt(&json!({}))},
        "narration": {"style": nbt(&json!({}))},
    }});
    for (version, chat_type) in [
        ("1.19", json!(4)),
        ("1.19.2", json!(2)),
        ("1.20.4", json!(2)),
        ("26.1", json!({"chatType": 2})),
        ("26.1", inline),
    ] {
        let mut hub = Hub::new(version, HEAR);
        let ann = hub.component(json!("Ann"));
        let line = json!({
            "type": chat_type, "plainMessage": "psst", "signedChatContent": "\"psst\"", "senderName": ann, "networkName": ann,
        });
        assert_eq!(hub.scene.send("player_chat", line).printed(), ["whisper\tAnn\tpsst"], "{version}");
    }
}

#[test]
fn the_servers_own_order_of_chat_types_counts() {
    let names = ["minecraft:team_msg_command_incoming", "minecraft:msg_command_incoming", "paper:raw"];
    let entries: Vec<Json> = names.iter().enumerate().rev().map(|(id, name)| json!({"id": id, "name": name})).collect();
    let all = nbt(&json!({"minecraft:chat_type": {"value": entries}}));
    let one = json!({"id": "minecraft:chat_type", "entries": names.map(|name| json!({"key": name}))});
    for (version, registry) in [("1.20.1", None), ("1.20.4", Some(json!({"codec": all}))), ("1.20.6", Some(one))] {
        let mut scene = logging_in(version, HEAR);
        scene.send("success", json!({}));
        let name = if let Some(registry) = registry {
            enter(scene.send("registry_data", registry));
            nbt(&json!("Ann"))
        } else {
            scene.send("login", json!({"dimensionCodec": all})).send("position", json!({}));
            json!("\"Ann\"")
        };
        for number in 0..3 {
            scene.send("profileless_chat", json!({"type": number, "name": name, "message": name}));
        }
        assert_eq!(scene.printed(), ["party\tAnn\tAnn", "whisper\tAnn\tAnn", "public\tAnn\tAnn"], "{version}");
    }
}

#[test]
fn titles_and_the_action_bar_are_events_of_their_own() {
    let script = "for _, name in ipairs{'chat', 'action_bar', 'title'} do
        bot:on_event(name, function(e) print(name, e.kind, e.text) end) end bot:join()";
    for version in ["1.8.9", "1.12.2", "1.16.5", "1.17.1", "1.19", "1.19.2", "1.20.4", "26.1"] {
        let mut hub = Hub::new(version, script);
        for (action, packet, text) in [
            (0, "set_title_text", ""),
            (0, "set_title_text", "§6Welcome"),
            (1, "set_title_subtitle", "to the hub"),
            (2, "action_bar", "20 mana"),
        ] {
            let fields = json!({"action": action, "text": hub.component(json!({"text": text}))});
            hub.scene.send(if hub.is_from("1.17") { packet } else { "title" }, fields);
        }
        tell(&mut hub, json!("19 mana"), 2);
        tell(&mut hub, json!("Hello"), 1);
        let mut expected = vec!["title\ttitle\tWelcome", "title\tsubtitle\tto the hub"];
        expected.extend(hub.is_from("1.11").then_some("action_bar\taction_bar\t20 mana"));
        expected.extend(["action_bar\taction_bar\t19 mana", "chat\tsystem\tHello"]);
        assert_eq!(hub.scene.printed(), expected, "{version}");
    }
}

#[test]
fn text_reads_a_packets_field_in_any_version() {
    let script = "bot:on('playerlist_header', function(p) print(bot:text(p.header)) end) bot:join()
        print(bot:text{translate = 'chat.type.text', with = {'Ann', {text = 'hi'}}}, bot:text('§aplain'), bot:text(nil))";
    for version in ["1.8.9", "26.1"] {
        let mut hub = Hub::new(version, script);
        let deep = (0..30).fold(json!({"text": "!", "extra": []}), |inner, _| json!({"text": "", "extra": [inner]}));
        let header = hub.component(json!({"type": "text", "text": "Hub", "extra": [{"": " 1"}, deep]}));
        hub.scene.send("playerlist_header", json!({"header": header, "footer": header}));
        assert_eq!(hub.scene.printed(), ["<Ann> hi\tplain\t", "Hub 1!"], "{version}");
    }
}

fn jar(name: &str, text: &str) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
    archive.write_all(text.as_bytes()).unwrap();
    archive.finish().unwrap().into_inner()
}

#[test]
fn a_language_file_is_read_as_people_save_it() {
    let modern = r#"{"death.fell": "%2$s ließ %1$s fallen", "multiplayer.disconnect.server_full": "Voll"}"#;
    let older = "# Deaths\r\n\r\ndeath.fell=%2$s ließ %1$d fallen\r\nmultiplayer.disconnect.server_full = Voll\r\n";
    let utf16 = format!("\u{feff}{older}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let workspace = Workspace::new();
    for (name, bytes) in [
        ("de_de.json", format!("\u{feff}{modern}").into_bytes()),
        ("5f1c0a", modern.into()),
        ("de_DE.lang", older.into()),
        ("notepad.lang", utf16),
        ("client.jar", jar("assets/minecraft/lang/en_us.json", modern)),
        ("1.8.9.JAR", jar("assets/minecraft/lang/en_US.lang", older)),
    ] {
        std::fs::write(workspace.path(name), bytes).unwrap();
        let mut hub =
            Hub::with_settings("1.21.4", &format!("language_file = '{}'", workspace.path(name).display()), HEAR);
        tell(&mut hub, json!({"translate": "death.fell", "with": ["Ann", "Bob"], "fallback": "unused"}), 1);
        assert_eq!(hub.scene.printed(), ["system\tnil\tBob ließ Ann fallen"], "{name}");
        hub.scene.send(
            "kick_disconnect",
            json!({"reason": nbt(&json!({"translate": "multiplayer.disconnect.server_full"}))}),
        );
        assert!(hub.scene.failure().starts_with("server_full: kicked by the server: Voll;"), "{name}");
    }
}

#[test]
fn a_file_that_is_no_language_is_refused_with_the_reason() {
    let workspace = Workspace::new();
    workspace.write("bot.lua", "return function(bot) bot:join() end");
    for (name, bytes, reason) in [
        ("cut.json", b"{\n\"a.b\": \"c\",\n".to_vec(), "line 3"),
        ("index.json", br#"{"objects": {}}"#.to_vec(), "holds no translations"),
        ("page.json", b"<!DOCTYPE html>\n<html lang=en>".to_vec(), "holds no translations"),
        ("latin.lang", b"a.b=c\nc.d=lie\xdf".to_vec(), "line 2 is not UTF-8"),
        ("server.jar", jar("Main.class", ""), "is it a client's jar?"),
    ] {
        std::fs::write(workspace.path(name), bytes).unwrap();
        let finished = workspace.run(&format!("test bot.lua -p minecraft --game language_file={name}"));
        assert!(
            finished.code == 2 && finished.stderr.contains(name) && finished.stderr.contains(reason),
            "{finished:?}"
        );
    }
}
