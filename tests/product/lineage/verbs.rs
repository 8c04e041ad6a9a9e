//! The verbs, alone and at the same time.

use serde_json::{Value as Json, json};

use super::session::OWN_ID;
use super::world::{COINS, GOBLIN, SHOP, in_the_village};

#[test]
fn blows_keep_their_pace_until_the_monster_falls() {
    let mut scene = in_the_village("", "try(bot.kill, bot, 20)");
    let blow = json!({"action": 1, "attacker_id": OWN_ID, "target_id": GOBLIN, "damage": 3});
    assert_eq!(scene.sent_names(), "C_ATTACK");
    assert_eq!(scene.send("S_ATTACKPACKET", blow.clone()).wait(1.19).sent_names(), "");
    assert_eq!(scene.wait(0.02).sent_names(), "C_ATTACK");
    scene.send("S_ATTACKPACKET", blow).send("S_DOACTIONGFX", json!({"object_id": GOBLIN, "action": 8}));
    assert_eq!((scene.printed(), scene.wait(3.0).sent_names()), (vec!["ok".into()], String::new()));
}

#[test]
fn actions_fail_with_the_servers_reason() {
    let wares = json!({"object_id": SHOP, "items": [{"index": 6, "name": "Potion", "icon": 80, "price": 5}]});
    let message = |id: u16| ("S_SERVERMSG", json!({"message_id": id}));
    for (call, answers, outcome) in [
        (
            "buy, bot, 21, 'potion'",
            vec![("S_SHOWSHOPBUYLIST", wares.clone()), message(189)],
            "denied: the server refuses `buy`: not enough adena",
        ),
        ("buy, bot, 21, 'sword'", vec![("S_SHOWSHOPBUYLIST", wares)], "no_item: the shop sells no `sword`"),
        ("pick_up, bot, 22", vec![message(623)], "denied: the server refuses `pick_up`: that item is another player's"),
        ("pick_up, bot, 22", vec![("S_REMOVE_OBJECT", json!({"object_id": COINS}))], "gone: "),
        ("use_item, bot, '$26'", vec![message(1)], "timeout: the server did not answer `use_item`"),
        ("use_item, bot, 999", vec![], "no_item: "),
        (
            "whisper, bot, 'Ada', 'hi'",
            vec![message(404)],
            "denied: the server refuses `whisper`: whispering needs a higher level",
        ),
        ("whisper, bot, 'Ada', '한'", vec![], "script: "),
        ("whisper, bot, 'Ada', 'hi'", vec![("S_GLOBALCHAT", json!({"text": "-> (Ada) hi"}))], "ok"),
        ("talk, bot, 21", vec![("S_SHOWHTML", json!({"page": "shop"}))], "ok"),
        ("command, bot, 'help'", vec![], "unsupported: "),
    ] {
        let mut scene = in_the_village("", &format!("try(bot.{call})"));
        let printed = scene.send_all(&answers).wait(6.0).printed();
        assert!(printed.len() == 1 && printed[0].starts_with(outcome), "{call}: {printed:?} {}", scene.failure());
    }
}

#[test]
fn a_teleporters_answer_is_the_arrival() {
    let mut scene = in_the_village("", "bot:talk(21, 'teleport') print(bot:position().x, #bot:entities())");
    scene.send("S_MAPID", json!({})).send("S_CHARPACK", json!({"object_id": OWN_ID, "x": 55}));
    assert_eq!(scene.printed(), ["55\t0"]);
}

#[test]
fn the_dead_can_only_respawn() {
    let script = "bot:expect_event('death') try(bot.step, bot, 'n') try(bot.use_item, bot, 1) print(bot:self().health)
        try(bot.respawn, bot) print(bot:self().health, bot:self().dead)";
    let mut scene = in_the_village("auto_respawn = false", script);
    scene.send("S_DOACTIONGFX", json!({"object_id": OWN_ID, "action": 8})).send("S_HPUPDATE", json!({"hp": 1}));
    assert_eq!(scene.wait(2.1).sent_names(), "C_RESTART");
    scene
        .send("S_HPUPDATE", json!({"hp": 3}))
        .send("S_MAPID", json!({}))
        .send("S_CHARPACK", json!({"object_id": OWN_ID}));
    let dead = "dead: the bot is dead; call `respawn`";
    assert_eq!(scene.printed(), [dead, dead, "0.0", "ok", "3.0\tfalse"]);
}

fn potions_left(count: u32) -> Json {
    json!({"item_id": 1, "name": format!("$26 ({count})"), "count": count})
}

#[test]
fn a_potion_does_not_wait_for_a_blow() {
    let script = "after(0.3, function() try(bot.use_item, bot, 1) end) try(bot.kill, bot, 20)";
    for is_answered in [true, false] {
        let mut scene = in_the_village("", script);
        if is_answered {
            scene.send("S_ATTACKPACKET", json!({"action": 1, "attacker_id": OWN_ID, "target_id": GOBLIN}));
        }
        assert_eq!(scene.wait(0.31).sent_names(), "C_ATTACK C_USEITEM");
        assert_eq!(scene.send("S_ITEMSTATUS", potions_left(1)).printed(), ["ok"]);
    }
}

#[test]
fn two_uses_of_an_item_need_an_answer_each_and_keep_apart() {
    let mut scene =
        in_the_village("", "after(0.001, function() try(bot.use_item, bot, 1) end) try(bot.use_item, bot, 1)");
    assert_eq!(scene.wait(0.01).sent_names(), "C_USEITEM");
    scene.send("S_ITEMSTATUS", potions_left(1));
    assert_eq!((scene.printed(), scene.sent_names()), (vec!["ok".into()], String::new()));
    assert_eq!(scene.wait(0.06).sent_names(), "C_USEITEM");
    assert_eq!(scene.send("S_DELETEINVENTORYITEM", json!({"item_id": 1})).printed(), ["ok"]);
}

#[test]
fn an_npcs_page_answers_the_talk_and_not_the_item() {
    let mut scene =
        in_the_village("", "after(0.1, function() print(bot:talk(21).title) end) try(bot.use_item, bot, 1)");
    assert_eq!(scene.wait(0.2).sent_names(), "C_USEITEM C_NPCTALK");
    assert_eq!(scene.send("S_SHOWHTML", json!({"object_id": SHOP, "page": "shop"})).printed(), ["shop"]);
}

#[test]
fn a_purchase_is_seen_though_a_potion_is_drunk_meanwhile() {
    let mut scene = in_the_village("", "local bought = bot:buy(21, 'pot') print(bought.name, bought.count)");
    let wares = json!([{"index": 6, "name": "Potion", "icon": 80, "price": 5}]);
    scene.send("S_SHOWSHOPBUYLIST", json!({"object_id": SHOP, "items": wares}));
    assert_eq!(scene.sent()[1]["fields"]["orders"], json!([{"id": 6, "count": 1}]));
    assert!(scene.send("S_ITEMSTATUS", potions_left(1)).printed().is_empty());
    assert_eq!(scene.send("S_ITEMSTATUS", potions_left(2)).printed(), ["Potion\t1"]);
}

#[test]
fn a_blow_that_waits_for_its_pace_is_dropped_for_a_newer_movement() {
    let mut scene = in_the_village("", "after(0.3, function() bot:step('w') end) try(bot.kill, bot, 20)");
    scene.send("S_ATTACKPACKET", json!({"action": 1, "attacker_id": OWN_ID, "target_id": GOBLIN}));
    assert_eq!(scene.wait(3.0).sent_names(), "C_ATTACK C_MOVECHAR");
    assert!(scene.printed()[0].starts_with("cancelled: "));
}

#[test]
fn steps_follow_haste_bravery_and_a_shape_of_unknown_speed() {
    let haste = |speed: u8| ("S_SKILLHASTE", json!({"object_id": OWN_ID, "speed": speed}));
    for (changes, steps) in [
        (vec![haste(1), haste(0)], 15),
        (vec![haste(1)], 20),
        (vec![haste(1), ("S_SKILLBRAVE", json!({"object_id": OWN_ID, "kind": 1}))], 26),
        (vec![("S_SKILLHASTE", json!({"object_id": GOBLIN, "speed": 1}))], 15),
        (vec![("S_POLY", json!({"object_id": OWN_ID, "gfx": 3904}))], 8),
    ] {
        let mut scene = in_the_village("", "bot:sleep(1) bot:walk_to{100, 300}");
        assert_eq!(scene.send_all(&changes).wait(11.0).sent().len(), steps, "{changes:?}");
    }
}

#[test]
fn a_walk_opens_a_shut_door_and_leaves_an_open_one() {
    let mut scene = in_the_village("", "bot:sleep(1) bot:walk_to{100, 203}");
    let door = |id: u32, y: u16, pose: u8| ("S_CHARPACK", json!({"object_id": id, "x": 100, "y": y, "pose": pose}));
    let sent = scene.send_all(&[door(30, 201, 28), door(31, 202, 29)]).wait(5.0).sent();
    let toggled: Vec<_> =
        sent.iter().filter(|it| it["name"] == "C_DOOR").map(|it| &it["fields"]["object_id"]).collect();
    assert_eq!(toggled, [31]);
}

#[test]
fn a_bow_without_arrows_says_so() {
    let mut scene = in_the_village("", "bot:sleep(1) try(bot.kill, bot, 20)");
    scene.send("S_CHARVISUALUPDATE", json!({"object_id": OWN_ID, "pose": 20})).wait(1.0);
    scene.send("S_ATTACKPACKET", json!({"action": 1, "attacker_id": OWN_ID, "target_id": GOBLIN}));
    assert_eq!(scene.printed(), ["no_item: the bot has nothing to shoot"]);
}

#[test]
fn a_miss_marks_its_attacker_and_a_system_line_has_its_number() {
    let script =
        "local line = bot:expect_event('chat') print(line.kind, line.number, bot:nearest{attacking = true}.id)";
    let mut scene = in_the_village("", script);
    scene.send("S_ATTACKPACKET", json!({"action": 1, "attacker_id": GOBLIN, "target_id": OWN_ID}));
    assert_eq!(scene.send("S_SERVERMSG", json!({"message_id": 143})).printed(), ["system\t143\t20"]);
}

#[test]
fn a_gift_that_is_stopped_halfway_calls_its_trade_off() {
    let script = "after(3, function() bot:stop() end) bot:sleep(1) try(bot.give, bot, 30, 1)";
    let mut scene = in_the_village("", script);
    scene.send("S_CHARPACK", json!({"object_id": 30, "name": "Ada", "x": 100, "y": 201, "flags": 4}));
    assert_eq!(scene.wait(1.5).sent_names(), "C_CHANGEHEADING C_TRADE");
    assert_eq!(scene.send("S_TRADE", json!({"name": "Ada"})).sent_names(), "C_TRADEADDITEM");
    assert_eq!(scene.wait(2.0).sent_names(), "C_TRADEADDCANCEL");
    assert!(scene.printed()[0].starts_with("cancelled: "));
}
