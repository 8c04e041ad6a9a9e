//! What a bot knows of the world, and how its actions end, on a virtual clock.

use serde_json::{Value as Json, json};

use super::session::playing;
use crate::support::captures;
use crate::support::scene::{Scene, Stage};

// Of 1.21.4.
const ZOMBIE: i64 = 143;
const ITEM: i64 = 68;

/// The script starts a second after joining, with `e` as entity 5.
fn with_entity(species: i64, script: &str) -> Scene {
    let script = format!(
        "bot:join() bot:sleep(1) local e = bot:nearest() print(select(2, pcall(function() {script} end))) bot:sleep(999)"
    );
    let mut scene = playing("1.21.4", &script);
    scene.send("spawn_entity", json!({"entityId": 5, "type": species, "x": 2.5, "y": 64, "z": 0.5})).wait(1.0);
    scene
}

fn count(sent: &[Json], name: &str) -> usize {
    sent.iter().filter(|it| it["name"] == name).count()
}

#[test]
fn recorded_sessions_give_the_players_and_health_that_they_show() {
    // In the recording of 1.21.4, flying-squid gives players the type of a boat.
    for version in ["1.8.9", "1.12.2", "1.16.5", "1.20.1"] {
        let script = "bot:on_event('appear', function(e) print(e.kind) end)
            bot:join() bot:sleep(1) print(bot:nearest().name, bot:self().health)";
        let mut scene = Stage::new(&format!("minecraft@{version}"), "").account("Alice", "").play(script);
        for line in captures::read(&format!("minecraft/{version}-session.jsonl")) {
            if line["dir"] == "s2c" && line["name"] != "kick_disconnect" {
                scene.send_wire(line["wire"].as_str().unwrap());
            }
        }
        assert_eq!(scene.wait(1.0).printed(), ["player", "Bob\t20.0"], "{version}");
    }
}

#[test]
fn entities_appear_move_get_hurt_and_vanish() {
    let script = "for _, name in ipairs{'appear', 'move', 'vanish'} do
        bot:on_event(name, function(e) print(name, e.kind, e.name, e.x, e.health, e.dead) end) end
        bot:on_event('damage', function(e) print(e.entity and e.entity.id, e.amount, e.attacker) end) bot:join()";
    let mut scene = playing("1.21.4", script);
    let health = |value: f64| json!({"entityId": 5, "metadata": [{"key": 9, "type": "float", "value": value}]});
    let name = json!({"key": 2, "type": "optional_component", "value": {"type": "string", "value": "§cBoss"}});
    scene.send_all(&[
        ("spawn_entity", json!({"entityId": 5, "type": ZOMBIE, "x": 3})),
        ("entity_metadata", health(40.0)),
        ("entity_metadata", json!({"entityId": 5, "metadata": [name]})),
        ("rel_entity_move", json!({"entityId": 5, "dX": 2048})),
        ("entity_metadata", health(10.0)),
        ("damage_event", json!({"entityId": 5, "sourceCauseId": 1})),
        ("entity_teleport", json!({"entityId": 5, "x": 2, "flags": {"x": true}})),
        ("update_health", json!({"health": 20})),
        ("damage_event", json!({"entityId": 0, "sourceCauseId": 6})),
        ("update_health", json!({"health": 17})),
        ("entity_status", json!({"entityId": 5, "entityStatus": 3})),
        ("respawn", json!({"worldState": {"name": "elsewhere"}})),
    ]);
    let expected = [
        "appear monster zombie 3.0 nil false",
        "move monster Boss 3.5 1.0 false",
        "5 nil 0",
        "move monster Boss 5.5 0.25 false",
        "nil 3.0 5",
        "vanish monster Boss 5.5 0.25 true",
    ];
    assert_eq!(scene.printed(), expected.map(|line| line.replace(' ', "\t")));
}

#[test]
fn blows_and_commands_keep_the_games_pace() {
    let mut scene = with_entity(ZOMBIE, "bot:kill(e) return 'killed'");
    assert_eq!(count(&scene.wait(5.1).sent(), "use_entity"), 10);
    assert_eq!(scene.send("entity_status", json!({"entityId": 5, "entityStatus": 3})).wait(1.0).printed(), ["killed"]);
    assert_eq!(count(&scene.sent(), "use_entity"), 0);

    let mut scene = playing("1.21.4", "bot:join() for _ = 1, 20 do bot:command('list') end");
    assert_eq!(count(&scene.wait(3.5).sent(), "chat_command"), 3);
}

#[test]
fn actions_fail_with_their_reasons() {
    let reason = |species, script| with_entity(species, script).wait(6.0).printed().concat();
    assert!(reason(ITEM, "bot:attack(e)").contains("`item` cannot be attacked"));
    assert!(reason(ZOMBIE, "bot:pick_up(e)").contains("`zombie` is not an item"));
    assert!(reason(ITEM, "bot:pick_up(e)").contains("the inventory is full"));
    assert!(reason(ZOMBIE, "bot:talk(e)").contains("no window opened"));
    assert!(reason(ZOMBIE, "bot:buy(e, 'bread')").contains("no offers were shown"));
    assert!(reason(ZOMBIE, "bot:use_item(20)").contains("slot 20 is empty"));
    assert!(reason(ZOMBIE, "bot:click(20)").contains("did not answer `click`"));
    assert!(reason(ZOMBIE, "bot:whisper('a b', 'c')").contains("not a player's name"));
    let mut scene = with_entity(ITEM, "bot:pick_up(e)");
    scene.send("collect", json!({"collectedEntityId": 5, "collectorEntityId": 9}));
    assert!(scene.printed().concat().contains("someone else picked it up"));
}

#[test]
fn a_window_shows_its_own_slots_and_moves_the_inventorys() {
    let script = "local w = bot:window() local it = bot:inventory()[1] return w.title, #w.items, w.items[1].name, it.id, it.raw.slot";
    let mut scene = with_entity(ZOMBIE, script);
    let title = json!({"type": "compound", "value": {"translate": {"type": "string", "value": "container.chest"}}});
    let items: Vec<_> = (0..63).map(|slot| json!({"itemCount": i32::from(slot % 62 == 0), "itemId": 1})).collect();
    scene.send("open_window", json!({"windowId": 2, "inventoryType": 2, "windowTitle": title}));
    scene.send("window_items", json!({"windowId": 2, "items": items}));
    assert_eq!(scene.wait(0.1).printed(), ["Chest\t1\tstone\t44\t62"]);
}
