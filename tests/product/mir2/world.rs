//! What a tracking bot knows, after Crystal's recorded sessions and after changes to its bag.

use serde_json::json;

use super::{feed, playing, recorded};
use crate::support::scene::{Scene, Stage};

/// Prints the bot's state whenever the test sends `TimeOfDay`.
const REPORT: &str = "bot:track()
    bot:on('TimeOfDay', function()
        local me, bag, seen = bot:self(), {}, {}
        for i, it in ipairs(bot:inventory()) do bag[i] = ('%d:%s*%d'):format(it.raw.Slot, it.name, it.count) end
        for i, it in ipairs(bot:entities()) do seen[i] = ('%s %s %d,%d'):format(it.kind, it.name, it.x, it.y) end
        print(('%d,%d level %d health %d/%d mana %d/%d gold %d'):format(
            me.x, me.y, me.level, me.health, me.max_health, me.mana, me.max_mana, me.gold))
        print(table.concat(bag, ' '))
        print(table.concat(seen, '; '))
    end)";

fn report(scene: &mut Scene) -> Vec<String> {
    scene.printed();
    scene.send("TimeOfDay", json!({})).printed()
}

/// A bot that has been sent a capture up to the first frame of that name from the server.
fn replayed(capture: &str, until: &str, script: &str) -> Scene {
    let mut scene = Stage::new("mir2", "").play(&format!("{script} bot:connect()"));
    feed(&mut scene, recorded(capture).iter().take_while(|it| it["dir"] == "c2s" || it["name"] != until));
    scene
}

#[test]
fn replays_give_the_state_that_the_recordings_show() {
    assert_eq!(
        report(&mut replayed("player-one", "ObjectDied", REPORT)),
        [
            "109,100 level 1 health 16/18 mana 14/14 gold 0",
            "0:RedTonic*1",
            "monster FieldHen 110,100; npc Trader Olm 102,96; player 小白龙 102,99"
        ]
    );
    assert_eq!(
        report(&mut replayed("player-two", "Disconnect", REPORT)),
        [
            "102,99 level 1 health 15/15 mana 17/17 gold 0",
            "0:RedTonic*1 6:TwigSword*1",
            "npc Trader Olm 102,96; player Marrow 109,99"
        ]
    );
}

#[test]
fn what_was_followed_change_by_change_is_what_crystal_sends_at_the_next_entry() {
    let followed = report(&mut replayed("player-one", "LogOutSuccess", REPORT));
    let told = report(&mut replayed("player-one", "", REPORT));
    assert_eq!(followed[..2], ["109,99 level 2 health 24/24 mana 18/18 gold 293", "0:RedTonic*1 6:HenRing*1"]);
    assert_eq!(followed, told);
}

#[test]
fn wounds_come_with_their_attacker_and_the_new_health() {
    let script = "bot:track() bot:on_event('damage', function(e)
        print(e.entity and e.entity.name, e.amount, e.attacker, (e.entity or bot:self()).health) end)";
    assert_eq!(
        replayed("player-one", "LogOutFailed", script).printed()[..2],
        ["FieldHen\t5.0\t3\t0.58", "nil\t1.0\t2\t17.0"]
    );
}

#[test]
fn the_bag_follows_stacking_splitting_and_storage() {
    let mut scene = playing("", &format!("{REPORT} bot:join()"));
    let item = |id: i32, count: i32| json!({"UniqueID": id, "ItemIndex": 1, "Count": count});
    let empty = vec![json!(null); 8];
    scene.send("NewItemInfo", json!({"Info": {"Index": 1, "Name": "Tea2", "Type": 13, "StackSize": 5}}));
    scene.send("UserSlotsRefresh", json!({"Inventory": empty})).send("UserStorage", json!({"Storage": empty}));
    for (packet, fields, bag) in [
        ("GainedItem", json!({"Item": item(1, 4)}), "0:Tea*4"),
        ("GainedItem", json!({"Item": item(2, 3)}), "0:Tea*5 1:Tea*2"),
        ("DropItem", json!({"UniqueID": 1, "Count": 5, "Success": false}), "0:Tea*5 1:Tea*2"),
        ("SplitItem1", json!({"UniqueID": 1, "Count": 1, "Grid": 1, "Success": true}), "0:Tea*4 1:Tea*2"),
        ("SplitItem", json!({"Item": item(3, 1), "Grid": 1}), "0:Tea*4 1:Tea*2 2:Tea*1"),
        ("MergeItem", json!({"IDFrom": 2, "IDTo": 1, "Success": true}), "0:Tea*5 1:Tea*1 2:Tea*1"),
        ("MoveItem", json!({"Grid": 1, "From": 0, "To": 7, "Success": true}), "1:Tea*1 2:Tea*1 7:Tea*5"),
        ("StoreItem", json!({"From": 7, "To": 3, "Success": true}), "1:Tea*1 2:Tea*1"),
        ("SellItem", json!({"UniqueID": 2, "Count": 1, "Success": true}), "2:Tea*1"),
        ("TakeBackItem", json!({"From": 3, "To": 6, "Success": true}), "2:Tea*1 6:Tea*5"),
        ("DeleteItem", json!({"UniqueID": 1, "Count": 2}), "2:Tea*1 6:Tea*3"),
    ] {
        assert_eq!(report(scene.send(packet, fields))[1], bag, "{packet}");
    }
}

#[test]
fn random_values_in_any_packet_do_not_fail_a_tracking_bot() {
    let mut scene = playing("", "bot:track() bot:join() bot:sleep(9)");
    feed(&mut scene, recorded("every-packet").iter().filter(|it| it["name"] != "Disconnect"));
    assert_eq!(scene.failure(), "");
}
