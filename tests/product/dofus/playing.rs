//! Walking, chat and upkeep in the world, on a virtual clock.

use serde_json::{Value as Json, json};

use super::VERSIONS;
use crate::support::scene::Scene;

const REQUEST: &str = "GameMapMovementRequestMessage";
const CONFIRM: &str = "GameMapMovementConfirmMessage";
pub const ACTOR: i64 = 41;

pub fn place(scene: &mut Scene, map: i64, cell: u16) -> &mut Scene {
    let disposition = json!({"_type": "EntityDispositionInformations", "cellId": cell});
    let own = json!({"_type": "GameRolePlayActorInformations", "contextualId": ACTOR, "disposition": disposition});
    scene.send("CurrentMapMessage", json!({"mapId": map})).sent();
    scene.send("MapComplementaryInformationsDataMessage", json!({"mapId": map, "actors": [own]}))
}

/// A bot on cell 300 of map 7. `walk(action)` prints how a walk ended, and where.
pub fn playing_with(protocol: &str, settings: &str, script: &str) -> Scene {
    let walk = "local function walk(action, goal)
        local ok, problem = pcall(action, bot, goal)
        print((ok and 'arrived' or problem.cause) .. ' ' .. bot:position().cell)
    end";
    let mut scene = super::login::admitted(protocol, settings, &format!("{walk} bot:join() {script} bot:sleep(9999)"));
    place(scene.send("CharacterSelectedSuccessMessage", json!({"infos": {"id": ACTOR}})), 7, 300);
    scene
}

fn playing(protocol: &str, script: &str) -> Scene {
    playing_with(protocol, "ping_every = 0", script)
}

pub fn asked_keys(scene: &mut Scene) -> Json {
    let last = scene.sent().pop().unwrap();
    assert_eq!(last["name"], REQUEST);
    last["fields"]["keyMovements"].clone()
}

pub fn grant(scene: &mut Scene, keys: Json) -> &mut Scene {
    scene.send("GameMapMovementMessage", json!({"keyMovements": keys, "actorId": ACTOR}))
}

#[test]
fn a_walk_is_confirmed_after_the_time_that_the_stock_client_takes() {
    for protocol in VERSIONS {
        let mut scene = playing(protocol, "walk(bot.walk_to, {cell = 304}) walk(bot.step, 's')");
        assert_eq!(asked_keys(&mut scene), json!([300, 304]));
        scene.send("GameMapMovementMessage", json!({"keyMovements": [1, 2], "actorId": 5}));
        assert_eq!(grant(&mut scene, json!([300, 304])).wait(1.019).sent_names(), "");
        let sent = scene.wait(0.002).sent();
        assert_eq!((&sent[0]["name"], &sent[1]["fields"]["keyMovements"]), (&json!(CONFIRM), &json!([0x2130, 0x214c])));
        assert_eq!(grant(&mut scene, json!([304, 332])).wait(0.424).sent_names(), "");
        assert_eq!(scene.wait(0.002).sent_names(), CONFIRM);
        assert_eq!(scene.printed(), ["arrived 304", "arrived 332"]);
    }
}

#[test]
fn a_goal_off_the_map_or_underfoot_sends_nothing() {
    let script = "walk(bot.walk_to, {cell = 560}) walk(bot.walk_to, {1e30, -5}) walk(bot.walk_to, {17, -4})";
    let mut scene = playing("dofus", script);
    assert_eq!(scene.sent_names(), "");
    assert_eq!(scene.printed(), ["blocked 300", "blocked 300", "arrived 300"]);
}

#[test]
fn a_new_walk_cancels_the_old_one_on_the_cell_reached() {
    let script =
        "local once once = bot:every(0.6, function() bot:off(once) bot:step('w') end) walk(bot.walk_to, {cell = 306})";
    let mut scene = playing("dofus", script);
    scene.sent();
    let sent = grant(&mut scene, json!([300, 306])).wait(0.7).sent();
    assert_eq!(sent[0]["fields"], json!({"cellId": 302}));
    assert_eq!(sent[1]["fields"]["keyMovements"], json!([0x4000 + 302, 0x4000 + 301]));
    assert_eq!(scene.printed(), ["cancelled 302"]);
}

#[test]
fn walls_are_found_from_refusals_and_shortened_paths() {
    for shortens in [true, false] {
        let mut scene = playing("dofus", "walk(bot.walk_to, {cell = 304})");
        for _ in 0..10 {
            let Some(request) = scene.sent().pop().filter(|it| it["name"] == REQUEST) else { break };
            let keys = request["fields"]["keyMovements"].clone();
            // Cell 302 is a wall, and only the way due east leads into it.
            match (keys[0].as_i64().unwrap(), keys[1].as_i64().unwrap() & 0xfff) {
                (300, 302..=304) if shortens => grant(&mut scene, json!([300, 301])),
                (300 | 301, 302..=304) => scene.send("GameMapNoMovementMessage", json!({})),
                _ => grant(&mut scene, keys),
            }
            .wait(3.0);
        }
        assert_eq!(scene.printed(), ["arrived 304"]);
    }
}

#[test]
fn ginys_first_denial_answers_nothing_and_a_later_one_corrects_the_cell() {
    let mut scene = playing("dofus@2.68", "walk(bot.walk_to, {cell = 301})");
    scene.sent();
    assert_eq!(scene.send("GameMapNoMovementMessage", json!({"cellX": 17, "cellY": -4})).sent_names(), "");
    assert_eq!(
        asked_keys(scene.send("GameMapNoMovementMessage", json!({"cellX": 16, "cellY": -5}))),
        json!([299, 301])
    );
}

#[test]
fn an_ignored_request_ends_the_walk_and_a_late_answer_is_still_confirmed() {
    let mut scene = playing("dofus", "walk(bot.step, 'e')");
    assert_eq!(scene.wait(10.1).printed(), ["blocked 300"]);
    assert_eq!(grant(&mut scene, json!([300, 301])).wait(1.0).sent_names(), format!("{REQUEST} {CONFIRM}"));
}

#[test]
fn a_script_that_asks_to_move_also_confirms() {
    let script = format!(
        "bot:send('{REQUEST}', {{keyMovements = {{300, 302}}, mapId = 7}}) bot:sleep(5)
        bot:send('{CONFIRM}') print(bot:position().cell)"
    );
    let mut scene = playing("dofus", &script);
    assert_eq!(grant(&mut scene, json!([300, 302])).wait(6.0).sent_names(), format!("{REQUEST} {CONFIRM}"));
    assert_eq!(scene.printed(), ["302"]);
}

#[test]
fn a_change_of_map_or_a_fight_ends_the_walk() {
    let mut scene = playing("dofus", "for _ = 1, 3 do walk(bot.step, 'e') end print(bot:position().map)");
    assert_eq!(asked_keys(place(&mut scene, 8, 20)), json!([20, 21]));
    scene.send("GameContextCreateMessage", json!({"context": 2}));
    assert_eq!(scene.printed(), ["cancelled 300", "cancelled 20", "blocked 20", "8"]);
}

#[test]
fn requests_are_answered_and_pings_find_a_dead_link() {
    for protocol in VERSIONS {
        let mut scene = playing_with(protocol, "", "");
        assert_eq!(scene.wait(0.25).send("BasicPongMessage", json!({})).sent_names(), "BasicPingMessage");
        let requests =
            ["SequenceNumberRequestMessage", "SequenceNumberRequestMessage", "BasicLatencyStatsRequestMessage"];
        let sent = scene.send_all(&requests.map(|name| (name, json!({})))).sent();
        assert_eq!(
            [&sent[0]["fields"]["number"], &sent[1]["fields"]["number"], &sent[2]["fields"]["latency"]],
            [1, 2, 250]
        );
        assert_eq!(scene.wait(89.0).sent().len(), 2);
        assert!(scene.wait(60.0).failure().starts_with("silent: "), "{}", scene.failure());
    }
    assert_eq!(playing("dofus", "").wait(46.0).sent_names(), "BasicPingMessage");
}

#[test]
fn sequence_numbers_go_on_past_a_signed_fields_end() {
    for (protocol, last) in [("dofus@2.10", 32768), ("dofus@2.68", -32768)] {
        let mut scene = playing(protocol, "");
        scene.send_all(&vec![("SequenceNumberRequestMessage", json!({})); 32768]).wait(0.1);
        assert_eq!(scene.sent().pop().unwrap()["fields"]["number"], last);
    }
}

#[test]
fn chat_death_and_a_kick_reach_the_script() {
    let script =
        "bot:on_event('chat', function(e) print(e.text) end) bot:on_event('death', function() print('dead') end)";
    let mut scene = playing("dofus", script);
    scene.send("ChatAdminServerMessage", json!({"content": "<b>as typed"}));
    scene.send("TextInformationMessage", json!({"parameters": ["<b>Restart</b> soon"]}));
    scene.send("TextInformationMessage", json!({"msgId": 89, "parameters": ["12"]}));
    scene.send("GameRolePlayPlayerLifeStatusMessage", json!({"state": 1}));
    scene.send("SystemMessageDisplayMessage", json!({"hangUp": true, "msgId": 18, "parameters": ["Admin"]}));
    assert_eq!(scene.printed(), ["<b>as typed", "Restart soon", "dead"]);
    assert_eq!(scene.failure(), "kicked: kicked by the server, with notice 18, Admin");
}

#[test]
fn frames_in_a_container_reach_the_session_and_the_handlers() {
    let mut scene = playing("dofus", "bot:on('BasicPongMessage', function(p) print(p.quiet) end)");
    // SequenceNumberRequestMessage and BasicPongMessage, deflated by Python's zlib.
    assert_eq!(scene.send_wire("000910000e789c4bdac07497911100086401f4").sent_names(), "SequenceNumberMessage");
    assert_eq!(scene.printed(), ["true"]);
}

#[test]
fn a_line_has_the_kind_of_its_channel() {
    let mut scene = playing("dofus", "bot:on_event('chat', function(e) print(e.kind) end)");
    for channel in [0, 2, 4, 5, 9] {
        scene.send("ChatServerMessage", json!({"channel": channel, "content": "hi"}));
    }
    scene.send("TextInformationMessage", json!({"parameters": ["hi"]}));
    assert_eq!(scene.printed(), ["public", "guild", "party", "public", "whisper", "system"]);
}
