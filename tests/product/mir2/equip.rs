//! `equip`, on frames that Crystal sent to a level 1 wizard.

use bot_core::{Behaviour, Bot, Failure, Outcome, Role, async_trait};
use serde_json::{Value as Json, json};

use super::{cause, feed, recorded};
use crate::support::scene::{Scene, Stage};

// Lines of the capture.
const ENTRY: std::ops::Range<usize> = 0..8;
const SWORD_REQUEST: usize = 8;
const DRESS_REQUEST: usize = 10;
const THREE_RINGS: std::ops::Range<usize> = 12..16;

const BAG: &str = "local function bag()
    local items = {}
    for _, item in ipairs(bot:inventory()) do
        if item.raw.Slot >= 6 then items[#items + 1] = ('%d:%s#%d'):format(item.raw.Slot, item.name, item.id) end
    end
    return table.concat(items, ' ')
end";

fn frames() -> Vec<Json> {
    recorded("play/equip")
}

/// A bot that has entered the world, and runs the script after a second. The script does not call `track`.
fn entered(script: &str) -> Scene {
    let mut scene = Stage::new("mir2", "").play(&format!("bot:connect() bot:sleep(1) {script} bot:sleep(99)"));
    feed(&mut scene, &frames()[ENTRY]);
    scene
}

/// Checks that the bot has just sent the recorded request, byte for byte, and gives it the recorded answer.
fn replay_exchange(scene: &mut Scene, request: usize) {
    let frames = frames();
    assert_eq!(scene.sent_names(), "EquipItem");
    let sent = hex::encode(&scene.simulation.connections[0].sent);
    assert!(sent.ends_with(frames[request]["wire"].as_str().unwrap()), "{sent}");
    feed(scene, [&frames[request + 1]]);
}

/// Answers the bot's one request, and returns the slot that it asked for.
fn answer(scene: &mut Scene, success: bool) -> i64 {
    let sent = scene.sent();
    assert_eq!(sent.len(), 1, "{sent:?}");
    let mut fields = sent[0]["fields"].clone();
    fields["Success"] = success.into();
    scene.send("EquipItem", fields.clone()).wait(0.0);
    fields["To"].as_i64().unwrap()
}

/// Gives the bot a `Thing`, which anyone can wear unless `info` says otherwise. Its id is also its kind's index.
fn give(scene: &mut Scene, id: i64, mut info: Json) {
    let defaults = json!({"Index": id, "Name": "Thing", "StackSize": 1, "RequiredClass": 31, "RequiredGender": 3});
    for (field, value) in defaults.as_object().unwrap() {
        if info[field].is_null() {
            info[field] = value.clone();
        }
    }
    scene.send("NewItemInfo", json!({"Info": info}));
    scene.send("GainedItem", json!({"Item": {"UniqueID": id, "ItemIndex": id, "Count": 1}}));
}

#[test]
fn it_sends_what_crystal_accepted_and_a_second_call_changes_nothing() {
    let mut scene = entered(&format!(
        "{BAG} local sword = bot:equip('sword') print(sword.name, sword.raw.Slot, bag())
        print(bot:equip('BaseDress').id, bag())
        print(bot:equip('sword').id, bot:equip(sword).id, bag())"
    ));
    assert_eq!(scene.wait(1.5).printed(), [""; 0]);
    replay_exchange(&mut scene, SWORD_REQUEST);
    assert_eq!(scene.printed(), ["WoodenSword\t0\t7:BaseDress#2 8:FireBall#5"]);
    replay_exchange(&mut scene, DRESS_REQUEST);
    assert_eq!(scene.wait(0.1).printed(), ["2\t8:FireBall#5", "1\t1\t8:FireBall#5"]);
    assert_eq!(scene.sent_names(), "");
}

#[test]
fn rings_fill_both_hands_and_the_one_replaced_is_back_in_the_bag() {
    let mut scene = entered(&format!(
        "{BAG} bot:equip('CopperRing') bot:equip('CopperRing') bot:equip(8) bot:equip(10) print(bag())
        bot:equip(7) print(bag())"
    ));
    feed(&mut scene, &frames()[THREE_RINGS]);
    scene.wait(1.0);
    assert_eq!(answer(&mut scene, true), 7);
    assert_eq!(answer(scene.wait(0.01), true), 8);
    assert_eq!(answer(&mut scene, true), 7);
    assert_eq!(scene.printed(), ["6:WoodenSword#1 7:BaseDress#2 8:FireBall#5 11:CopperRing#7"]);
    // The left one cannot come off now, so the right one does.
    assert_eq!(answer(&mut scene, false), 7);
    assert_eq!(answer(&mut scene, true), 8);
    assert_eq!(scene.printed(), ["6:WoodenSword#1 7:BaseDress#2 8:FireBall#5 11:CopperRing#8"]);
}

#[test]
fn each_type_goes_to_its_own_slot() {
    let types = [1, 2, 4, 12, 5, 6, 6, 7, 7, 8, 9, 10, 11, 19];
    let mut scene = entered("for id = 100, 113 do bot:equip(id) end");
    for (id, item_type) in (100..).zip(types) {
        give(&mut scene, id, json!({"Type": item_type}));
    }
    scene.wait(1.0);
    for slot in 0..14 {
        assert_eq!(answer(&mut scene, true), slot);
    }
}

#[test]
fn a_refusal_comes_at_once_says_why_and_leaves_the_item_in_the_bag() {
    let script = "local _, error = pcall(bot.equip, bot, 'Thing') print(error.cause, error.message)
        print(#bot:inventory())";
    for (info, reason) in [
        (json!({"Type": 4, "RequiredAmount": 9}), "it needs level 9, and the bot has 1"),
        (json!({"Type": 4, "RequiredClass": 1}), "it is for another class"),
        (json!({"Type": 4, "RequiredGender": 0}), "it is for the other gender"),
        (json!({"Type": 4}), "`Thing` may be too heavy"),
    ] {
        let mut scene = entered(script);
        give(&mut scene, 100, info);
        answer(scene.wait(1.0), false);
        let printed = scene.printed();
        assert!(printed[0].starts_with("denied\t"), "{printed:?}");
        assert!(printed[0].contains(&format!("the server refuses `equip`: {reason}")), "{printed:?}");
        assert_eq!(printed[1], "7");
    }
}

#[test]
fn what_cannot_be_worn_is_not_asked_for() {
    for (item, expected) in [("FireBall", "denied"), ("Crown", "no_item")] {
        let mut scene = entered(&format!("bot:equip('{item}')"));
        assert_eq!(cause(scene.wait(1.1)), expected);
        assert!(!scene.sent_names().contains("EquipItem"));
    }
}

#[test]
fn the_answer_about_another_item_does_not_end_it() {
    let mut scene = entered("bot:equip('sword')");
    feed(scene.wait(1.0), [&frames()[DRESS_REQUEST + 1]]);
    assert_eq!(scene.wait(5.1).failure(), "timeout: test.lua:1: the server did not answer `equip`");
}

struct Squire;

#[async_trait(?Send)]
impl Behaviour for Squire {
    async fn run(&self, bot: Bot) -> Outcome {
        bot.track();
        bot.join().await?;
        let sword = bot.equip("sword").await?;
        let again = bot.equip(&sword).await?;
        Err(Failure::new("wields", format!("{} {}", sword.name, again == sword)))
    }
}

#[test]
fn it_is_a_method_in_rust() {
    let mut scene = Stage::new("mir2", "").cast(Role::rust(Squire));
    feed(&mut scene, &frames()[ENTRY]);
    scene.send("SwitchGroup", json!({}));
    replay_exchange(&mut scene, SWORD_REQUEST);
    assert_eq!(scene.wait(0.1).failure(), "wields: WoodenSword true");
}

#[test]
fn another_game_has_no_quests() {
    let mut scene = Stage::new("dofus", "").play("bot:quests()");
    assert_eq!(scene.wait(0.1).failure(), "unsupported: test.lua:1: this game has no `quests`");
}
