//! Verbs that run at once, are cut short, or meet a server that says no.

use serde_json::{Value as Json, json};

use super::session::playing;
use crate::support::scene::Scene;

// Of 1.21.4.
const ZOMBIE: i64 = 143;
const STONE: i64 = 1;
const DIRT: i64 = 28;
const FIRST_HOTBAR_SLOT: i64 = 36;
const MERCHANT: i64 = 19;
const TRADE_WINDOW: i64 = 3;

/// The script starts a second after joining, with `e` two blocks away and stone in the hand.
fn beside_a_mob(script: &str) -> Scene {
    let script = format!(
        "local function outcome(...) local ok, it = pcall(...) return ok and 'done' or it.cause .. ': ' .. it.message end
        local function after(seconds, act) bot:every(seconds, function() act() bot:sleep(999) end) end
        bot:join() bot:sleep(1) local e = bot:nearest() {script} bot:sleep(999)"
    );
    let mut scene = playing("1.21.4", &script);
    scene.send("spawn_entity", json!({"entityId": 5, "type": ZOMBIE, "x": 2.5, "y": 64, "z": 0.5}));
    scene.send("set_slot", slot(0, FIRST_HOTBAR_SLOT, STONE, 1)).wait(1.0);
    scene
}

fn slot(window: i64, slot: i64, item: i64, count: i64) -> Json {
    json!({"windowId": window, "slot": slot, "item": {"itemId": item, "itemCount": count}})
}

/// The names of what has been sent, without the packets of movement and the requests that confirm clicks.
fn deeds(scene: &mut Scene) -> String {
    let names = scene.sent_names();
    let deeds: Vec<&str> = names
        .split(' ')
        .filter(|name| !name.starts_with("position") && !["tick_end", "client_command"].contains(name))
        .collect();
    deeds.join(" ")
}

fn offer_dirt(scene: &mut Scene) {
    let trade =
        json!({"inputItem1": {"itemId": STONE, "itemCount": 1}, "outputItem": {"itemId": DIRT, "itemCount": 4}});
    let title = json!({"type": "string", "value": "Mason"});
    scene.send_all(&[
        ("open_window", json!({"windowId": TRADE_WINDOW, "inventoryType": MERCHANT, "windowTitle": title})),
        ("window_items", json!({"windowId": TRADE_WINDOW, "items": vec![json!({}); 39]})),
        ("trade_list", json!({"windowId": TRADE_WINDOW, "trades": [trade]})),
    ]);
    scene.wait(0.2);
}

#[test]
fn an_item_is_used_at_once_while_a_blow_awaits_its_answer_or_its_turn() {
    for delay in [0.1, 0.52] {
        let mut scene = beside_a_mob(&format!("after({delay}, function() bot:use_item('stone') end) bot:kill(e)"));
        assert_eq!(deeds(scene.wait(delay + 0.01)), "use_entity arm_animation use_item", "{delay}");
    }
}

#[test]
fn an_item_on_the_hotbar_does_not_wait_for_a_silent_npc() {
    let mut scene = beside_a_mob("after(0.1, function() bot:use_item('stone') end) pcall(bot.talk, bot, e)");
    assert_eq!(deeds(scene.wait(0.2)), "use_entity use_entity use_item");
}

#[test]
fn two_attacks_at_once_keep_the_pace() {
    let mut scene = beside_a_mob("after(0.1, function() bot:attack(e) end) bot:attack(e)");
    assert_eq!(deeds(scene.wait(0.5)), "use_entity arm_animation");
    assert_eq!(deeds(scene.wait(0.1)), "use_entity arm_animation");
}

#[test]
fn an_attack_ends_on_the_bots_own_hit_and_not_on_anothers() {
    for (cause, printed) in [(1, vec!["done"]), (9, vec![])] {
        let mut scene = beside_a_mob("print(outcome(bot.attack, bot, e))");
        scene.send("damage_event", json!({"entityId": 5, "sourceCauseId": cause}));
        assert_eq!(scene.wait(0.2).printed(), printed);
    }
}

#[test]
fn buying_gives_the_whole_name_and_count_and_closes_the_window() {
    let mut scene = beside_a_mob("local bought = bot:buy(e, 'dir', 3) print(bought.name, bought.count)");
    offer_dirt(&mut scene);
    scene.send("set_slot", slot(TRADE_WINDOW, 2, DIRT, 4));
    for _ in 0..3 {
        scene.send("statistics", json!({})).wait(0.1);
    }
    assert_eq!(scene.printed(), ["dirt\t4"]);
    assert_eq!(deeds(&mut scene), "use_entity use_entity select_trade window_click window_click close_window");
}

#[test]
fn a_purchase_over_its_max_cost_makes_no_trade() {
    let mut scene = beside_a_mob("print(outcome(bot.buy, bot, e, 'dirt', 5, {max_cost = 1}))");
    offer_dirt(&mut scene);
    let printed = scene.wait(1.0).printed().concat();
    assert!(printed.starts_with("denied: that costs ") && printed.ends_with("`max_cost` of 1"), "{printed}");
    assert_eq!(deeds(&mut scene), "use_entity use_entity close_window");
}

#[test]
fn a_purchase_that_times_out_closes_its_window() {
    let mut scene = beside_a_mob("print(outcome(bot.buy, bot, e, 'dirt', 1, {timeout = 1}))");
    offer_dirt(&mut scene);
    assert!(scene.wait(1.0).printed().concat().starts_with("timeout: "));
    assert_eq!(deeds(&mut scene), "use_entity use_entity select_trade close_window");
}

#[test]
fn a_trade_that_the_server_closes_clicks_in_no_other_window() {
    let mut scene = beside_a_mob("print(outcome(bot.buy, bot, e, 'dirt'))");
    offer_dirt(&mut scene);
    scene.send("close_window", json!({"windowId": TRADE_WINDOW})).wait(0.2);
    assert!(scene.printed().concat().ends_with("the server has closed the trade"));
    assert_eq!(deeds(&mut scene), "use_entity use_entity select_trade");
}

#[test]
fn a_refused_swap_does_not_use_what_was_in_the_hand() {
    let mut scene = beside_a_mob("bot:sleep(1) print(outcome(bot.use_item, bot, 'dirt'))");
    for place in FIRST_HOTBAR_SLOT..FIRST_HOTBAR_SLOT + 9 {
        scene.send("set_slot", slot(0, place, STONE, 1));
    }
    scene.send("set_slot", slot(0, 9, DIRT, 1)).wait(1.0);
    scene.send("set_slot", slot(0, 9, DIRT, 1)).send("set_slot", slot(0, FIRST_HOTBAR_SLOT, STONE, 1)).wait(1.0);
    assert!(scene.printed().concat().ends_with("did not let the bot take the item in hand"));
    assert_eq!(deeds(&mut scene), "window_click");
}

#[test]
fn a_server_switch_completes_a_click_and_cancels_a_talk() {
    let transfer = json!({"host": "127.0.0.1", "port": 9});
    for (packet, fields) in [("start_configuration", json!({})), ("login", json!({})), ("transfer", transfer)] {
        for (call, outcome) in [("bot.click, bot, 20", "done"), ("bot.talk, bot, e", "cancelled")] {
            let mut scene = beside_a_mob(&format!("print(outcome({call}))"));
            let printed = scene.send(packet, fields.clone()).wait(0.1).printed().concat();
            assert!(printed.starts_with(outcome), "{packet}, {call}: {printed}");
        }
    }
}

#[test]
fn closing_a_window_works_in_a_script_that_does_nothing_else() {
    let mut scene = playing("1.21.4", "bot:join() bot:close_window() print('closed')");
    assert_eq!(scene.wait(0.1).printed(), ["closed"], "{}", scene.failure());
}
