//! The player list, the sidebar and boss bars, in each of their layouts.

use bot_core::{Behaviour, Bot, Outcome, Role, Topic, Tracking};
use serde_json::{Value as Json, json};

use super::session::enter;
use crate::support::scene::{Scene, Stage};

const VERSIONS: [&str; 11] =
    ["1.8.9", "1.12.2", "1.13.2", "1.16.5", "1.19.2", "1.19.4", "1.20.2", "1.20.4", "1.21.6", "26.1", "26.2"];

const SIDEBAR: &str = "local board = bot:scoreboard() print(board and board.title)
    for _, line in ipairs(board and board.lines or {}) do print(line.text .. '|' .. line.score_text) end";

/// A component as NBT with its tags. Each list must hold one type.
pub(super) fn nbt(value: &Json) -> Json {
    let (tag, payload) = match value {
        Json::Object(members) => ("compound", members.iter().map(|(key, member)| (key, nbt(member))).collect()),
        Json::Array(items) => {
            let mut items: Vec<Json> = items.iter().map(nbt).collect();
            let tag = items.first().map_or(json!("end"), |first| first["type"].clone());
            let payloads: Json = items.iter_mut().map(|item| item["value"].take()).collect();
            ("list", json!({"type": tag, "value": payloads}))
        }
        Json::Bool(is_set) => ("byte", json!(u8::from(*is_set))),
        Json::Number(number) => (if number.is_f64() { "float" } else { "int" }, value.clone()),
        _ => ("string", value.clone()),
    };
    json!({"type": tag, "value": payload})
}

/// A server of some version, with a bot in play.
pub(super) struct Hub {
    pub scene: Scene,
    version: &'static str,
}

impl Hub {
    pub fn new(version: &'static str, script: &str) -> Hub {
        Hub::with_settings(version, "", script)
    }

    pub fn with_settings(version: &'static str, settings: &str, script: &str) -> Hub {
        let mut scene = Stage::new(&format!("minecraft@{version}"), settings).play(script);
        enter(scene.send("success", json!({"username": "bot1"})));
        scene.sent();
        Hub { scene, version }
    }

    /// The bot runs `look` once a second.
    fn watching(version: &'static str, look: &str) -> Hub {
        Hub::new(version, &format!("bot:join() bot:every(1, function() {look} end)"))
    }

    fn look(&mut self) -> Vec<String> {
        self.scene.wait(1.0).printed()
    }

    pub fn is_from(&self, version: &str) -> bool {
        let numbers = |version: &str| version.split('.').map(|it| it.parse().unwrap()).collect::<Vec<u32>>();
        numbers(self.version) >= numbers(version)
    }

    pub fn component(&self, component: Json) -> Json {
        if self.is_from("1.20.3") { nbt(&component) } else { component.to_string().into() }
    }

    fn board_text(&self, text: &str) -> Json {
        if self.is_from("1.13") { self.component(json!({"text": text})) } else { text.into() }
    }

    fn objective(&mut self, name: &str, title: &str, slot: i64) {
        self.scene.send("scoreboard_objective", json!({"name": name, "displayText": self.board_text(title)}));
        self.scene.send("scoreboard_display_objective", json!({"name": name, "position": slot}));
    }

    fn score(&mut self, holder: &str, value: i64) {
        self.scene.send("scoreboard_score", json!({"itemName": holder, "scoreName": "main", "value": value}));
    }

    fn team(&mut self, name: &str, mode: i64, [prefix, suffix]: [&str; 2], members: &[&str]) {
        let fields = json!({
            "team": name, "mode": mode, "name": self.board_text(name), "players": members, "color": 12, "formatting": 12,
            "prefix": self.board_text(prefix), "suffix": self.board_text(suffix),
        });
        self.scene.send(if self.is_from("1.9") { "teams" } else { "scoreboard_team" }, fields);
    }

    fn list(&mut self, number: u32, name: &str, is_listed: bool) {
        let all = json!({"add_player": true, "update_game_mode": true, "update_listed": true, "update_latency": true});
        let player = json!({
            "uuid": uuid(number), "name": name, "player": {"name": name}, "gamemode": 1, "ping": 40, "latency": 40,
            "listed": u8::from(is_listed),
        });
        let action = if self.is_from("1.19.3") { all } else { json!("add_player") };
        self.scene.send("player_info", json!({"action": action, "data": [player]}));
    }

    fn change_player(&mut self, action: &str, player: Json) {
        let action = if self.is_from("1.19.3") { json!({action: true}) } else { json!(action) };
        self.scene.send("player_info", json!({"action": action, "data": [player]}));
    }
}

fn uuid(number: u32) -> String {
    format!("00000000-0000-4000-8000-{number:012}")
}

#[test]
fn the_sidebar_reads_as_a_player_sees_it() {
    for version in VERSIONS {
        let mut hub = Hub::watching(version, SIDEBAR);
        assert_eq!(hub.look(), ["nil"]);
        hub.objective("main", "§e[1]", 1);
        hub.objective("health", "Under names", 2);
        for (holder, value) in [("§a§r", 9), ("bob", 5), ("Cy", 5), ("Ann", 5), ("#hidden", 7), ("gone", 1)] {
            hub.score(holder, value);
        }
        hub.team("coins", 0, ["Coins: ", "§6120"], &["§a§r"]);
        if hub.is_from("1.20.3") {
            hub.scene.send("reset_score", json!({"entity_name": "gone"}));
        } else {
            hub.scene.send("scoreboard_score", json!({"itemName": "gone", "action": 1}));
        }
        assert_eq!(hub.look(), ["[1]", "Coins: 120|9", "Ann|5", "bob|5", "Cy|5"], "{version}");

        // A member of a second team has left the first, whose end then changes nothing for it.
        hub.team("gems", 0, ["Gems: ", "0"], &[]);
        hub.team("gems", 3, ["", ""], &["§a§r", "Ann"]);
        hub.team("gems", 2, ["Gems: ", "7"], &[]);
        hub.team("gems", 4, ["", ""], &["Ann"]);
        hub.team("coins", 1, ["", ""], &[]);
        assert_eq!(hub.look()[1..3], ["Gems: 7|9", "Ann|5"], "{version}");

        hub.objective("red", "For red", 3 + 12);
        assert_eq!(hub.look()[0], "[1]");
        hub.team("gems", 3, ["", ""], &["bot1"]);
        assert_eq!(hub.look(), ["For red"], "{version}");
        for name in ["red", "main"] {
            hub.scene.send("scoreboard_objective", json!({"name": name, "action": 1}));
        }
        assert_eq!(hub.look(), ["nil"], "{version}");
    }
}

#[test]
fn scores_have_display_names_and_formats_from_1_20_3() {
    let mut hub = Hub::watching("1.20.4", SIDEBAR);
    let blank = json!({"name": "main", "displayText": nbt(&json!("Hub")), "number_format": 0});
    hub.scene
        .send("scoreboard_objective", blank)
        .send("scoreboard_display_objective", json!({"name": "main", "position": 1}));
    hub.team("rank", 0, ["> ", ""], &["a"]);
    for score in [
        json!({"itemName": "a", "scoreName": "main", "value": 3, "display_name": nbt(&json!("Rank"))}),
        json!({"itemName": "b", "scoreName": "main", "value": 2, "number_format": 2, "styling": nbt(&json!("VIP"))}),
        json!({"itemName": "c", "scoreName": "main", "value": 1, "number_format": 1, "styling": nbt(&json!({}))}),
    ] {
        hub.scene.send("scoreboard_score", score);
    }
    assert_eq!(hub.look(), ["Hub", "> Rank|", "b|VIP", "c|1"]);
}

#[test]
fn a_colour_code_can_be_split_between_a_prefix_and_a_name() {
    let mut hub = Hub::watching("1.8.9", SIDEBAR);
    hub.objective("main", "Hub", 1);
    hub.score("aOnline", 1);
    hub.team("line", 0, ["Now §", ": 3"], &["aOnline"]);
    assert_eq!(hub.look(), ["Hub", "Now Online: 3|1"]);
}

#[test]
fn the_player_list_follows_its_changes() {
    let look = "for _, p in ipairs(bot:players()) do print(p.name, p.display_name, p.ping, p.game_mode, p.team) end";
    for version in VERSIONS {
        let mut hub = Hub::watching(version, look);
        for (number, name) in [(1, "Zoe"), (2, "ann"), (3, "Bob"), (4, "Gone")] {
            hub.list(number, name, true);
        }
        if hub.is_from("1.19.3") {
            hub.list(5, "Npc", false);
            hub.scene.send("player_remove", json!({"players": [uuid(4)]}));
        } else {
            hub.change_player("remove_player", json!({"uuid": uuid(4)}));
        }
        hub.team("vip", 0, ["[VIP] ", ""], &["ann"]);
        hub.change_player(
            "update_display_name",
            json!({"uuid": uuid(1), "displayName": hub.component(json!("§cBoss"))}),
        );
        hub.change_player("update_latency", json!({"uuid": uuid(1), "ping": 7, "latency": 7}));
        hub.change_player("update_game_mode", json!({"uuid": uuid(3), "gamemode": 3}));
        hub.change_player("update_latency", json!({"uuid": uuid(9), "ping": 7, "latency": 7}));
        let expected =
            ["Zoe\tBoss\t7\tcreative\tnil", "ann\t[VIP] ann\t40\tcreative\tvip", "Bob\tBob\t40\tspectator\tnil"];
        assert_eq!(hub.look(), expected, "{version}");
        hub.change_player("update_display_name", json!({"uuid": uuid(1)}));
        assert!(hub.look()[0].starts_with("Zoe\tZoe"), "{version}");
    }
}

const BARS: &str = "for _, bar in ipairs(bot:boss_bars()) do print(bar.title, bar.progress, bar.color) end";

#[test]
fn boss_bars_come_change_and_go() {
    for &version in &VERSIONS[1..] {
        let mut hub = Hub::watching(version, BARS);
        let [first, second] = ["Queue", "Event"].map(|title| hub.component(json!({"text": title})));
        hub.scene.send_all(&[
            ("boss_bar", json!({"entityUUID": uuid(2), "title": first, "health": 1, "color": 2})),
            ("boss_bar", json!({"entityUUID": uuid(1), "title": first, "health": 7})),
            ("boss_bar", json!({"entityUUID": uuid(3), "title": first})),
            ("boss_bar", json!({"entityUUID": uuid(2), "action": 2, "health": 0.25})),
            ("boss_bar", json!({"entityUUID": uuid(1), "action": 3, "title": second})),
            ("boss_bar", json!({"entityUUID": uuid(3), "action": 1})),
        ]);
        assert_eq!(hub.look(), ["Queue\t0.25\tred", "Event\t1.0\tpink"], "{version}");
    }
}

#[test]
fn in_1_8_a_wither_is_the_boss_bar() {
    let mut hub = Hub::watching("1.8.9", BARS);
    let name = json!({"key": 2, "type": 4, "value": "§dWelcome"});
    hub.scene.send_all(&[
        ("spawn_entity_living", json!({"entityId": 4, "type": 54, "metadata": [name]})),
        ("spawn_entity_living", json!({"entityId": 5, "type": 64, "metadata": [name]})),
        ("entity_metadata", json!({"entityId": 5, "metadata": [{"key": 6, "type": 3, "value": 150}]})),
    ]);
    assert_eq!(hub.look(), ["Welcome\t0.5\tpink"]);
    hub.scene.send("entity_destroy", json!({"entityIds": [5]}));
    assert!(hub.look().is_empty());
}

#[test]
fn a_change_of_server_clears_what_the_game_clears() {
    for (version, packet, left) in [("1.16.5", "login", "1\t1\tnil"), ("1.21.4", "start_configuration", "0\t0\tnil")] {
        let mut hub = Hub::watching(version, "print(#bot:players(), #bot:boss_bars(), bot:scoreboard())");
        hub.list(1, "Ann", true);
        hub.objective("main", "Hub", 1);
        hub.scene.send("boss_bar", json!({"title": hub.component(json!("Bar"))}));
        assert!(hub.look()[0].starts_with("1\t1\ttable"));
        hub.scene.send(packet, json!({}));
        assert_eq!(hub.look(), [left]);
    }
}

#[test]
fn what_a_server_can_have_a_bot_keep_is_bounded() {
    let look = "local board = bot:scoreboard() print(#bot:players(), #bot:boss_bars(), #board.title, #board.lines)";
    let mut hub = Hub::watching("1.12.2", look);
    let players: Vec<Json> = (0..20_010).map(|number| json!({"uuid": uuid(number), "name": "a"})).collect();
    hub.scene.send("player_info", json!({"action": "add_player", "data": players}));
    hub.objective("main", &"x".repeat(9999), 1);
    for number in 0..300 {
        hub.scene.send("boss_bar", json!({"entityUUID": uuid(number)}));
        hub.score(&number.to_string(), 1);
    }
    assert_eq!(hub.look(), ["20000\t256\t256\t15"]);
}

#[test]
fn a_bot_decodes_only_the_topics_that_its_script_uses() {
    // A boss bar's packet that ends after its id, which shows as undecodable only if it is decoded.
    let was_decoded = |script: &str| {
        let mut hub = Hub::new("1.12.2", &format!("bot:join() bot:sleep(9) {script}"));
        hub.scene.send_wire("010c");
        !hub.scene.simulation.metrics().undecodable.is_empty()
    };
    assert!(was_decoded("bot:boss_bars()"));
    assert!(!was_decoded("bot:players() bot:scoreboard() bot:nearest()"));
}

#[test]
fn rust_keeps_the_topics_that_it_names() {
    async fn look(bot: Bot) -> Outcome {
        bot.keep(Topic::Players)?;
        bot.join().await?;
        bot.sleep(std::time::Duration::from_secs(1)).await;
        assert_eq!(bot.players()?[0].name, "Ann");
        assert_eq!(bot.text(&nbt(&json!({"text": "a", "extra": ["b"]})))?, "ab");
        assert!(bot.keep(Topic::Scoreboard).is_err());
        bot.scoreboard().map(drop)
    }
    let mut scene = Stage::new("minecraft@1.21.4", "").cast(Role::rust(look.with_tracking(Tracking::Nothing)));
    enter(scene.send("success", json!({})));
    let mut hub = Hub { scene, version: "1.21.4" };
    hub.list(1, "Ann", true);
    assert_eq!(hub.scene.wait(2.0).failure(), "script: `scoreboard` needs `keep(Topic::Scoreboard)` before `join`");
}

#[test]
fn other_games_have_no_screen() {
    let script = "for _, name in ipairs{'players', 'scoreboard', 'boss_bars', 'dialog', 'answer_dialog', 'text'} do
        print(select(2, pcall(bot[name], bot)).cause) end";
    assert_eq!(Stage::new("mir2", "").play(script).printed(), ["unsupported"; 6]);
}
