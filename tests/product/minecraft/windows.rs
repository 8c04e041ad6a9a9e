//! Windows, what a click tells the server, and what the bot takes for the server's answer.

use serde_json::{Value as Json, json};

use super::session::playing;
use crate::support::scene::Scene;

const MENU: i64 = 7;
const STONE: i64 = 1;
// Of 1.21.4.
const ZOMBIE: i64 = 143;
const APPLE: i64 = 831;

/// One version for each layout of a click or of a stack.
const VERSIONS: [&str; 12] =
    ["1.8.9", "1.12.2", "1.13", "1.13.2", "1.16.5", "1.17", "1.17.1", "1.20.4", "1.20.6", "1.21.4", "1.21.5", "26.1"];

fn is_since(version: &str, first: &str) -> bool {
    let parts = |version: &str| version.split('.').map(|part| part.parse().unwrap()).collect::<Vec<u32>>();
    parts(version) >= parts(first)
}

fn stones(count: i64) -> Json {
    let id = if count > 0 { STONE } else { -1 };
    json!({"present": count > 0, "blockId": id, "itemId": id, "itemCount": count})
}

fn text(version: &str, text: &str) -> Json {
    if is_since(version, "1.20.3") { json!({"type": "string", "value": text}) } else { json!(json!(text).to_string()) }
}

/// A stone that is called `meow`.
fn button(version: &str) -> Json {
    let name = json!({"type": "string", "value": "meow"});
    let display = json!({"type": "compound", "value": {"Name": name}});
    let mut stack = stones(1);
    if is_since(version, "1.20.5") {
        stack["addedComponentCount"] = 1.into();
        stack["components"] = json!([{"type": "custom_name", "data": name}]);
    } else {
        stack["nbtData"] = json!({"type": "compound", "value": {"display": display}});
    }
    stack
}

/// The script starts a second after joining. It prints `done`, or the cause of its failure.
fn start(version: &str, script: &str) -> Scene {
    let script = format!(
        "local function list(items)
          local all = {{}}
          for _, it in ipairs(items) do all[#all + 1] = it.id .. ':' .. it.count end
          return table.concat(all, ' ')
        end
        bot:join() bot:sleep(1)
        local ok, failure = pcall(function() {script} end)
        print(ok and 'done' or failure.cause) bot:sleep(999)"
    );
    playing(version, &script)
}

fn open_six_rows(scene: &mut Scene, version: &str) {
    let menu = if is_since(version, "1.14") { json!(5) } else { json!("minecraft:chest") };
    let title = text(version, "Menu");
    scene.send("open_window", json!({"windowId": MENU, "inventoryType": menu, "slotCount": 54, "windowTitle": title}));
}

fn fill(scene: &mut Scene, slots: usize, stacks: &[(usize, Json)]) {
    let mut items = vec![stones(0); slots];
    for (slot, stack) in stacks {
        items[*slot] = stack.clone();
    }
    scene.send("window_items", json!({"windowId": MENU, "stateId": 41, "items": items, "carriedItem": stones(0)}));
}

fn with_menu(version: &str, stacks: &[(usize, Json)], script: &str) -> Scene {
    let mut scene = start(version, script);
    open_six_rows(&mut scene, version);
    fill(&mut scene, 90, stacks);
    scene.wait(1.01);
    scene
}

fn sent(scene: &mut Scene, name: &str) -> Vec<Json> {
    scene.sent().into_iter().filter(|packet| packet["name"] == name).map(|packet| packet["fields"].clone()).collect()
}

/// The server has handled what came before, and has nothing to correct.
fn agree(scene: &mut Scene) -> &mut Scene {
    scene.send("statistics", json!({})).wait(0.2)
}

fn changes(click: &Json) -> String {
    let count = |stack: &Json| stack["itemCount"].as_i64().unwrap_or_default();
    let changed = click["changedSlots"].as_array().unwrap().iter();
    let slots: Vec<String> = changed.map(|it| format!("{}:{}", it["location"], count(&it["item"]))).collect();
    format!("{} cursor {}", slots.join(" "), count(&click["cursorItem"]))
}

#[test]
fn a_click_by_name_describes_the_item_as_each_version_does() {
    for version in VERSIONS {
        let mut scene = with_menu(version, &[(3, stones(1)), (49, button(version))], "bot:click('meow')");
        let click = &sent(&mut scene, "window_click")[0];
        assert_eq!([&click["windowId"], &click["slot"]], [MENU, 49], "{version}");
        let stack = &click[if is_since(version, "1.17") { "cursorItem" } else { "item" }];
        assert_eq!(stack["itemCount"], 1, "{version}");
        if is_since(version, "1.21.5") {
            assert_eq!(stack["components"], json!([{"type": "custom_name", "hash": 2222287064u32 as i32}]));
        } else if is_since(version, "1.20.5") {
            assert_eq!(stack["components"], button(version)["components"], "{version}");
        } else {
            assert_eq!(stack["nbtData"]["value"], button(version)["nbtData"]["value"], "{version}");
        }
        if is_since(version, "1.17") {
            assert_eq!(changes(click), "49:0 cursor 1", "{version}");
        }
        if is_since(version, "1.17.1") {
            assert_eq!(click["stateId"], 41, "{version}");
        }
        assert_eq!(agree(&mut scene).printed(), ["done"], "{version}");
    }
}

#[test]
fn clicks_take_halve_put_merge_move_and_drop_by_the_games_rules() {
    let steps = [
        ("0, {right = true}", "0:30 cursor 31"),
        ("2, {right = true}", "2:1 cursor 30"),
        ("1", "1:64 cursor 26"),
        ("5", "5:26 cursor 1"),
        ("-999", " cursor 0"),
        ("0, {shift = true}", "60:64 89:16 0:0 cursor 0"),
        ("60, {shift = true}", "2:64 5:27 60:0 cursor 0"),
    ];
    let script: String = steps.iter().map(|(arguments, _)| format!("bot:click({arguments}) ")).collect();
    let stacks = [(0, stones(61)), (1, stones(60)), (5, button("1.21.4")), (60, stones(50))];
    let mut scene = with_menu("1.21.4", &stacks, &(script + "print(list(bot:window().items), list(bot:inventory()))"));
    for (arguments, expected) in steps {
        assert_eq!(changes(&sent(&mut scene, "window_click")[0]), expected, "{arguments}");
        agree(&mut scene);
    }
    assert_eq!(scene.printed(), ["1:64 2:64 5:27\t44:16", "done"]);
}

#[test]
fn a_shift_click_that_empties_its_slot_names_the_stack_only_before_1_12() {
    for (version, count) in [("1.8.9", json!(5)), ("1.12.2", Json::Null)] {
        let mut scene = with_menu(version, &[(0, stones(5))], "bot:click(0, {shift = true})");
        assert_eq!(sent(&mut scene, "window_click")[0]["item"]["itemCount"], count, "{version}");
    }
}

#[test]
fn a_menu_has_the_size_of_its_type_however_it_is_filled() {
    let script = "print(list(bot:window().items), list(bot:inventory()))";
    for version in ["1.8.9", "1.20.1"] {
        let mut scene = start(version, script);
        open_six_rows(&mut scene, version);
        fill(&mut scene, 54, &[(31, stones(2))]);
        assert_eq!(scene.wait(1.1).printed(), ["31:2\t", "done"], "{version}");

        let mut scene = start(version, script);
        open_six_rows(&mut scene, version);
        for slot in [53, 54] {
            scene.send("set_slot", json!({"windowId": MENU, "slot": slot, "item": stones(3)}));
        }
        assert_eq!(scene.wait(1.1).printed(), ["53:3\t9:3", "done"], "{version}");
    }
}

#[test]
fn a_click_fails_and_is_taken_back_if_the_server_only_speaks_of_other_slots() {
    let script = "print(pcall(bot.click, bot, 0, {shift = true}), list(bot:window().items), list(bot:inventory()))";
    for version in ["1.12.2", "1.21.4"] {
        let mut scene = with_menu(version, &[(0, stones(5))], script);
        scene.send("set_slot", json!({"windowId": MENU, "slot": 8, "item": stones(1)}));
        assert_eq!(scene.wait(6.0).printed(), ["false\t0:5 8:1\t", "done"], "{version}");
    }
}

#[test]
fn a_server_that_ignores_the_request_for_statistics_is_asked_for_the_window() {
    let script = "bot:click(0, {shift = true}) print(list(bot:window().items), list(bot:inventory()))";
    for (left, shown) in [(0, "\t44:5"), (5, "0:5\t")] {
        let mut scene = with_menu("1.20.1", &[(0, stones(5))], script);
        let clicks = sent(scene.wait(1.0), "window_click");
        assert_eq!([&clicks[1]["slot"], &clicks[1]["stateId"]], [-999, -1]);
        assert!(scene.printed().is_empty());
        fill(&mut scene, 54, &[(0, stones(left))]);
        assert_eq!(scene.wait(0.5).printed(), [shown, "done"]);
    }
}

#[test]
fn a_slow_server_has_answered_all_that_it_was_asked_before_the_click_ends() {
    let mut scene = with_menu("1.21.4", &[(0, stones(5))], "bot:click(0)");
    assert!(agree(scene.wait(1.0)).printed().is_empty());
    fill(&mut scene, 90, &[]);
    assert_eq!(agree(&mut scene).printed(), ["done"]);
}

#[test]
fn an_accepted_click_with_unknown_effects_is_followed_by_a_look() {
    for (slot, clicks) in [(9, 1), (1, 2)] {
        let mut scene = start("1.8.9", &format!("bot:click({slot})"));
        scene.send("set_slot", json!({"windowId": 0, "slot": slot, "item": stones(1)})).wait(1.01);
        scene.send("transaction", json!({"windowId": 0, "action": 1, "accepted": true}));
        assert_eq!(sent(agree(&mut scene), "window_click").len(), clicks);
    }
}

#[test]
fn a_choice_needs_no_npc_in_view_and_a_wrong_one_names_the_others() {
    let mut scene = with_menu("1.21.4", &[(4, button("1.21.4"))], "bot:talk(99, 'meow')");
    assert_eq!(sent(&mut scene, "window_click")[0]["slot"], 4);
    let script = "print(select(2, pcall(bot.click, bot, 'woof')).message)";
    let scene = with_menu("1.21.4", &[(4, button("1.21.4"))], script);
    assert!(scene.printed()[0].ends_with("no open window has `woof`; there is meow"));
}

#[test]
fn a_bot_that_tracks_nothing_confirms_refused_transactions() {
    for version in ["1.8.9", "1.16.5"] {
        let mut scene = playing(version, "bot:join() bot:sleep(9)");
        for (action, accepted) in [(-1, false), (-2, true), (-3, false)] {
            scene.send("transaction", json!({"windowId": 0, "action": action, "accepted": accepted}));
        }
        let expected = [-1, -3].map(|action| json!({"windowId": 0, "action": action, "accepted": true}));
        assert_eq!(sent(&mut scene, "transaction"), expected, "{version}");
    }
}

#[test]
fn a_right_click_names_a_point_on_the_near_side_of_the_entity() {
    for (version, halves) in [("1.21.4", vec![json!(2), json!(0)]), ("26.1", vec![Json::Null])] {
        let mut scene = start(version, "bot:talk(5)");
        scene.send("spawn_entity", json!({"entityId": 5, "type": ZOMBIE, "x": 2.5, "y": 64, "z": 0.5}));
        let clicks = sent(scene.wait(1.1), "use_entity");
        assert_eq!(clicks.iter().map(|click| click["mouse"].clone()).collect::<Vec<_>>(), halves);
        let point = clicks[0].get("location").unwrap_or(&clicks[0]);
        let [x, y] = ["x", "y"].map(|axis| point[axis].as_f64().unwrap());
        assert!((-0.3..-0.2).contains(&x) && (0.5..1.5).contains(&y), "{point}");
    }
}

#[test]
fn a_meal_ends_on_any_sign_that_it_was_eaten() {
    let apples = |count| json!({"windowId": 0, "slot": 36, "item": {"itemId": APPLE, "itemCount": count}});
    let food = |food| json!({"health": 20, "food": food});
    for (packet, fields, outcome) in [
        ("entity_status", json!({"entityId": 0, "entityStatus": 9}), "done"),
        ("set_slot", apples(1), "done"),
        ("update_health", food(9), "done"),
        ("set_slot", apples(2), "denied"),
        ("update_health", food(6), "denied"),
    ] {
        let mut scene = start("1.21.4", "bot:use_item('apple')");
        scene.send("set_slot", apples(2)).send("update_health", food(5)).wait(2.0);
        assert_eq!(scene.send(packet, fields.clone()).wait(5.0).printed(), [outcome], "{packet} {fields}");
    }
}

#[test]
fn what_is_worn_comes_to_the_hand_by_plain_clicks() {
    let mut scene = start("1.21.4", "bot:use_item(5)");
    scene.send("set_slot", json!({"windowId": 0, "slot": 5, "item": stones(1)})).wait(1.01);
    let clicks: Vec<String> = sent(&mut scene, "window_click").iter().map(changes).collect();
    assert_eq!(clicks, ["5:0 cursor 1", "36:1 cursor 0"]);
    assert_eq!(sent(agree(&mut scene), "use_item").len(), 1);
}

#[test]
fn the_bot_follows_a_script_that_changes_its_hand_or_closes_the_window_itself() {
    let script = "bot:send('held_item_slot', {slotId = 3}) bot:send('close_window', {windowId = 7}) bot:use_item(36)";
    let names = with_menu("1.21.4", &[(81, stones(1))], script).sent_names();
    assert!(names.contains("held_item_slot close_window held_item_slot use_item"), "{names}");
}
