//! What a tracking bot knows of itself, and how soon it learns of a refusal.

use serde_json::{Value as Json, json};

use super::{at, logging_in, playing, steps};
use crate::support::scene::Scene;

fn entering(script: &str) -> Scene {
    let mut scene = logging_in("", script);
    scene.send("LoginSuccess", json!({"Characters": [{"Index": 7}]})).send("StartGame", json!({"Result": 4}));
    scene.send("MapInformation", json!({})).send("UserInformation", at(10, 10));
    scene
}

fn monster(id: i64, x: i32, ai: i64) -> Json {
    json!({"ObjectID": id, "Location": {"X": x, "Y": 10}, "AI": ai})
}

#[test]
fn join_waits_for_the_surroundings_only_if_the_bot_tracks_them() {
    let script = "bot:join() print(#bot:entities{}) bot:sleep(9)";
    let mut scene = entering(script);
    assert_eq!(scene.send("ObjectNPC", at(11, 11)).printed(), [""; 0]);
    assert_eq!(scene.send("SwitchGroup", json!({})).printed(), ["1"]);
    assert_eq!(entering(script).wait(1.1).printed(), ["0"], "a server may not mark the end");
    assert_eq!(entering("bot:join() print('in')").printed(), ["in"]);
}

#[test]
fn only_a_script_that_listens_for_offers_lets_them_through() {
    let sent = |script| playing("", script).wait(0.1).sent_names();
    assert_eq!(sent("bot:join() bot:on_event('offer', print) bot:sleep(9)"), "SwitchGroup ChangeTrade");
    assert_eq!(sent("bot:track() bot:join() bot:sleep(9)"), "");
}

#[test]
fn effects_come_and_go_and_haste_quickens_the_blows() {
    let script = "bot:join() bot:on('TimeOfDay', function() print(table.concat(bot:self().effects, ' ')) end)
        bot:sleep(0.1) bot:kill(1)";
    let mut scene = playing("", script);
    let haste = json!({"Type": 3, "Stats": {"Values": [{"Key": 14, "Value": 5}]}});
    scene.send("ObjectMonster", monster(1, 11, 0)).send("AddBuff", json!({"Buff": haste}));
    scene.send("AddBuff", json!({"Buff": {"Type": 5, "ObjectID": 1}})).send("Poisoned", json!({"Poison": 1}));
    assert_eq!(scene.send("TimeOfDay", json!({})).printed(), ["haste poison"]);
    assert_eq!(steps(scene.wait(0.1)), "Attack2");
    assert_eq!(steps(scene.send("UserLocation", at(10, 10)).wait(1.09)), "");
    assert_eq!(steps(scene.wait(0.02)), "Attack2");
    scene.send("RemoveBuff", json!({"Type": 3})).send("Poisoned", json!({}));
    assert_eq!(steps(scene.send("UserLocation", at(10, 10)).wait(1.39)), "");
    assert_eq!(scene.send("TimeOfDay", json!({})).printed(), [""]);
}

#[test]
fn a_swing_at_another_tile_is_no_attack_and_a_guard_is_no_monster() {
    let script = "bot:join() bot:sleep(1)
        for _, it in ipairs(bot:entities{}) do print(it.kind, it.raw.aggressive, it.raw.harvestable) end
        for _, it in ipairs(bot:entities{attacking = true}) do print(it.id) end";
    let mut scene = playing("", script);
    for (id, x, ai) in [(1, 11, 0), (2, 12, 2), (3, 13, 6), (4, 14, 8)] {
        scene.send("ObjectMonster", monster(id, x, ai));
    }
    scene.send("ObjectAttack", json!({"ObjectID": 1, "Location": {"X": 11, "Y": 10}, "Direction": 2}));
    scene.send("ObjectRangeAttack", monster(4, 14, 8));
    assert_eq!(
        scene.wait(1.0).printed(),
        ["monster\ttrue\tfalse", "monster\tfalse\ttrue", "other\tnil\tnil", "monster\ttrue\tfalse", "4"]
    );
}

#[test]
fn gear_becomes_wearable_with_the_level_and_wears_out() {
    let script = "bot:join() bot:on('TimeOfDay', function()
        local raw = bot:inventory()[1].raw print(raw.slot, raw.power, raw.wearable, raw.durability) end)";
    let mut scene = playing("", script);
    let helmet = json!({"Index": 5, "Type": 4, "RequiredClass": 31, "RequiredGender": 3, "RequiredAmount": 9,
        "Durability": 4000, "Stats": {"Values": [{"Key": 1, "Value": 2}]}});
    let carried = json!({"UniqueID": 3, "ItemIndex": 5, "Count": 1, "CurrentDura": 4000, "MaxDura": 4000});
    scene.send("NewItemInfo", json!({"Info": helmet})).send("UserSlotsRefresh", json!({"Inventory": [carried]}));
    scene.send("TimeOfDay", json!({})).send("DuraChanged", json!({"UniqueID": 3, "CurrentDura": 1000}));
    scene.send("LevelChanged", json!({"Level": 9})).send("TimeOfDay", json!({}));
    assert_eq!(scene.printed(), ["helmet\t2\tfalse\t1.0", "helmet\t2\ttrue\t0.25"]);
}

#[test]
fn silence_is_a_refusal_once_a_later_keep_alive_has_come_back() {
    let mut scene = playing("", "bot:join() bot:sleep(0.1) bot:pick_up(1)");
    scene.send("ObjectItem", json!({"ObjectID": 1, "Location": {"X": 10, "Y": 10}}));
    let sent = scene.wait(0.4).sent();
    assert_eq!([&sent[0]["name"], &sent[1]["name"]], ["PickUp", "KeepAlive"]);
    assert_eq!(scene.send("KeepAlive", json!({"Time": 1})).failure(), "");
    assert!(scene.send("KeepAlive", sent[1]["fields"].clone()).failure().starts_with("denied: "));
}

#[test]
fn an_archer_whose_arrow_hits_a_wall_goes_nearer_unless_it_must_stay() {
    let shooting = |options: &str| {
        let mut scene = playing("", &format!("bot:join() bot:sleep(0.1) bot:attack(1, {options})"));
        scene.send("NewItemInfo", json!({"Info": {"Index": 5, "Type": 1, "Shape": 200}}));
        scene.send("UserSlotsRefresh", json!({"Equipment": [{"ItemIndex": 5, "Count": 1}]}));
        assert_eq!(steps(scene.send("ObjectMonster", monster(1, 13, 0)).wait(0.1)), "RangeAttack2");
        scene.send("UserLocation", at(10, 10)).send("RangeAttack", json!({"TargetID": 0})).wait(0.7);
        scene
    };
    assert_eq!(steps(&mut shooting("{}")), "Walk2");
    assert!(shooting("{stay = true}").failure().starts_with("blocked: "));
}

#[test]
fn a_trade_that_is_given_up_is_called_off() {
    let script = "bot:join() bot:expect_event('offer') pcall(bot.accept, bot, {timeout = 1}) bot:sleep(9)";
    let mut scene = playing("", script);
    scene.wait(0.1).sent();
    scene.send("TradeRequest", json!({"Name": "Ann"})).send("TradeAccept", json!({"Name": "Ann"}));
    assert_eq!(scene.wait(1.1).sent_names(), "TradeReply TradeCancel");
}
