//! Actions, their pace and their refusals.

use serde_json::{Value as Json, json};

use super::{at, cause, feed, playing, recorded, steps};
use crate::support::scene::{Scene, Stage};

/// A bot at 10, 10 that sees these objects, numbered from 1, and then runs the script.
fn seeing(objects: &[(&str, i32, i32)], script: &str) -> Scene {
    let mut scene = playing("", &format!("bot:track() bot:join() bot:sleep(0.1) {script} print('done') bot:sleep(99)"));
    for (&(packet, x, y), id) in objects.iter().zip(1..) {
        scene.send(packet, json!({"ObjectID": id, "Location": {"X": x, "Y": y}}));
    }
    scene.wait(0.1);
    scene
}

fn requests(scene: &mut Scene) -> Vec<Json> {
    scene.sent().iter().map(|it| it["fields"].clone()).collect()
}

/// A bot by the trader, with 60 gold, where potions cost 10 and stack by two.
fn shopping(script: &str) -> Scene {
    let mut scene = seeing(&[("ObjectNPC", 12, 12)], script);
    scene.send("GainedGold", json!({"Gold": 60}));
    scene.send("NewItemInfo", json!({"Info": {"Index": 5, "Name": "Tea", "StackSize": 2, "Price": 10}}));
    assert_eq!(requests(&mut scene), [json!({"ObjectID": 1, "Key": "[@MAIN]"})]);
    scene.send("NPCResponse", json!({"Page": ["1 < 2, {friend/Red}.", "<<Wares/@buysell>> <News/@news(2)/Blue>"]}));
    scene
}

fn open_shop(scene: &mut Scene) -> &mut Scene {
    assert_eq!(requests(scene)[0]["Key"], "[@buysell]");
    let tea = json!({"UniqueID": 77, "ItemIndex": 5, "IsShopItem": true});
    scene.send("NPCResponse", json!({})).send("NPCGoods", json!({"List": [tea], "Rate": 1.5}))
}

#[test]
fn a_kill_walks_up_and_strikes_at_the_pace_of_the_level() {
    let mut scene = seeing(&[("ObjectMonster", 12, 10)], "bot:kill(1)");
    assert_eq!(steps(scene.send("LevelChanged", json!({"Level": 10}))), "Walk2");
    assert_eq!(steps(scene.send("UserLocation", at(11, 10)).wait(0.59)), "");
    assert_eq!(steps(scene.wait(0.02)), "Attack2");
    assert_eq!(steps(scene.send("UserLocation", at(11, 10)).wait(1.25)), "");
    assert_eq!(steps(scene.wait(0.02)), "Attack2");
    scene.send("UserLocation", at(11, 10)).wait(0.3).send("ObjectDied", json!({"ObjectID": 1}));
    assert_eq!((scene.printed(), steps(scene.wait(3.0))), (vec!["done".into()], "".into()));
}

#[test]
fn a_potion_goes_out_while_a_blow_awaits_its_answer_or_its_turn() {
    let script = "bot:on('TimeOfDay', function() bot:use_item('tea') print('drunk') end) bot:kill(1)";
    let mut scene = seeing(&[("ObjectMonster", 11, 10)], script);
    scene.send("NewItemInfo", json!({"Info": {"Index": 5, "Name": "Tea"}}));
    scene.send("UserSlotsRefresh", json!({"Inventory": [{"UniqueID": 3, "ItemIndex": 5, "Count": 2}]}));
    assert_eq!(scene.sent_names(), "Attack");
    for _ in 0..2 {
        assert_eq!(scene.send("TimeOfDay", json!({})).sent_names(), "UseItem");
        assert_eq!(scene.send("UseItem", json!({"UniqueID": 3, "Success": true})).printed(), ["drunk"]);
        scene.send("UserLocation", at(10, 10));
    }
}

#[test]
fn a_blow_that_was_given_up_still_sets_the_pace() {
    let mut scene = seeing(&[("ObjectMonster", 11, 10)], "pcall(bot.attack, bot, 1, {timeout = 0.05}) bot:attack(1)");
    assert_eq!(steps(scene.wait(0.1).send("UserLocation", at(10, 10)).wait(1.25)), "Attack2");
    assert_eq!(steps(scene.wait(0.1)), "Attack2");
}

#[test]
fn a_refused_use_says_what_the_item_needs() {
    let mut scene = seeing(&[], "bot:expect('UserSlotsRefresh') bot:use_item('book')");
    let book = json!({"Index": 5, "Name": "Book", "RequiredGender": 3, "RequiredClass": 2});
    scene.send("NewItemInfo", json!({"Info": book}));
    scene.send("UserSlotsRefresh", json!({"Inventory": [{"UniqueID": 3, "ItemIndex": 5, "Count": 1}]}));
    scene.send("UseItem", json!({"UniqueID": 3, "Success": false}));
    assert_eq!(scene.failure(), "denied: test.lua:1: the server refuses `use_item`: it is for another class");
}

#[test]
fn a_tracking_bot_walks_around_who_stands_in_its_way_but_over_items() {
    assert_ne!(steps(&mut seeing(&[("ObjectPlayer", 11, 10)], "bot:walk_to{12, 10}")), "Walk2");
    assert_eq!(steps(&mut seeing(&[("ObjectGold", 11, 10)], "bot:walk_to{12, 10}")), "Walk2");
}

#[test]
fn a_pick_up_goes_on_until_it_has_the_thing_meant() {
    let heaps = [("ObjectGold", 10, 10), ("ObjectItem", 10, 10)];
    let mut scene = seeing(&heaps, "bot:pick_up(2)");
    scene.send("GainedGold", json!({})).send("ObjectRemove", json!({"ObjectID": 1}));
    assert_eq!((scene.sent_names(), scene.printed()), ("PickUp PickUp".into(), vec![]));
    assert_eq!(scene.send("GainedItem", json!({})).send("ObjectRemove", json!({"ObjectID": 2})).printed(), ["done"]);

    assert_eq!(cause(seeing(&heaps, "bot:pick_up(2)").send("ObjectRemove", json!({"ObjectID": 2}))), "gone");
    assert!(seeing(&heaps, "bot:pick_up(2)").wait(5.0).failure().ends_with("full or too heavy"));
    let notice = json!({"Message": "Not yours.", "Type": 2});
    assert!(seeing(&heaps, "bot:pick_up(2)").send("Chat", notice).wait(0.5).failure().ends_with(": Not yours."));
}

#[test]
fn a_dialogue_is_plain_text_with_choices() {
    let script = "local page = bot:talk(1) print(page.text, table.concat(page.choices, '|')) bot:talk(1, 'news')";
    let mut scene = shopping(script);
    assert_eq!(scene.printed().join("\n"), "1 < 2, friend.\nWares News\tWares|News");
    assert_eq!(requests(&mut scene), [json!({"ObjectID": 1, "Key": "[@news(2)]"})]);
    assert_eq!(cause(&shopping("bot:talk(1, 'dance')")), "denied");
}

#[test]
fn a_purchase_comes_in_stacks_and_says_why_it_cannot() {
    let mut scene = shopping("local bought = bot:buy(1, 'tea', 3) print(bought.name, bought.count)");
    open_shop(&mut scene).send("GainedItem", json!({})).send("GainedItem", json!({}));
    let lot = |count| json!({"ItemIndex": 77, "Count": count, "Type": 0});
    assert_eq!((requests(&mut scene), scene.printed()), (vec![lot(2), lot(1)], vec!["Tea\t3".into(), "done".into()]));

    assert!(open_shop(&mut shopping("bot:buy(1, 'tea', 5)")).failure().ends_with("75 gold, and the bot has 60"));
    assert_eq!(cause(open_shop(&mut shopping("bot:buy(1, 'sword')"))), "no_item");
}

#[test]
fn drinking_and_buying_send_what_crystal_accepted() {
    let script = "bot:track() bot:connect() bot:expect('GainedGold')
        bot:use_item('tonic') bot:buy(bot:nearest{kind = 'npc'}, 'tonic') print('done') bot:sleep(9)";
    let (lines, mut scene) = (recorded("player-one"), Stage::new("mir2", "").play(script));
    let used = lines.iter().position(|it| it["name"] == "UseItem").unwrap();
    feed(&mut scene, &lines[..used]);
    // The recorded player talked from further away than a bot does.
    scene.send("Pushed", at(103, 97));
    feed(&mut scene, &lines[used..used + 10]);
    let accepted = lines[used..used + 10].iter().filter(|it| it["dir"] == "c2s").map(|it| it["fields"].clone());
    assert_eq!((requests(&mut scene), scene.printed()), (accepted.collect(), vec!["done".into()]));
}

#[test]
fn a_whisper_needs_no_tracking_and_reports_an_absent_player() {
    let whispering = || playing("", "bot:join() bot:whisper('Ann', 'psst') print('done')");
    let mut scene = whispering();
    assert_eq!(requests(&mut scene)[0]["Message"], "/Ann psst");
    assert_eq!(scene.send("Chat", json!({"Type": 7})).printed(), ["done"]);
    assert_eq!(cause(whispering().send("Chat", json!({"Type": 2})).wait(0.5)), "denied");
}
