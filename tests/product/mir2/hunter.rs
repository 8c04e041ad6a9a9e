//! The decisions of `scripts/hunt.lua`, which are the same in either game.

use serde_json::{Value as Json, json};

use super::{at, playing, steps};
use crate::support::program::{self, Workspace};
use crate::support::scene::Scene;

const POTION: u8 = 13;
const WEAPON: u8 = 1;
const MEAT: u8 = 15;
const HEALING: u8 = 61;
const FIRE_BALL: u8 = 31;
const WHISPER_IN: u8 = 6;

/// A hunter at 10, 10 with these settings, which are the inside of a Lua table. It has not yet begun.
fn hunter(settings: &str) -> Scene {
    let script = format!(
        "for name, value in pairs {{ {settings} }} do bot.vars[name] = value end
        bot:join() bot:sleep(1) require('hunt')(bot)"
    );
    let mut scene = playing("", &script);
    scene.send("UserSlotsRefresh", json!({"Inventory": vec![Json::Null; 46]}));
    scene.send("HealthChanged", json!({"HP": 20, "MP": 20})).wait(0.9).sent();
    scene
}

fn show(scene: &mut Scene, packet: &str, id: u32, name: &str, (x, y): (i32, i32)) {
    scene.send(packet, json!({"ObjectID": id, "Name": name, "Location": {"X": x, "Y": y}}));
}

fn give(scene: &mut Scene, id: u32, name: &str, kind: u8) {
    let info =
        json!({"Index": id, "Name": name, "Type": kind, "StackSize": 1, "RequiredClass": 31, "RequiredGender": 3});
    scene.send("NewItemInfo", json!({"Info": info}));
    scene.send("GainedItem", json!({"Item": {"UniqueID": id, "ItemIndex": id, "Count": 1}}));
}

fn sent(scene: &mut Scene, packet: &str, field: &str) -> Vec<Json> {
    scene.sent().iter().filter(|it| it["name"] == packet).map(|it| it["fields"][field].clone()).collect()
}

#[test]
fn a_mistake_in_its_settings_is_named() {
    for (settings, message) in [
        ("radius = 'far'", "`radius` must be a number of 0 or more"),
        ("rest_below = 35", "`rest_below` must be a share from 0 to 1"),
        ("monsters = { Hen = 'atack' }", "`monsters.Hen` must be one of: attack, ignore, avoid"),
        ("grounds = { x = 1, y = 2 }", "`grounds` must be a list"),
        ("town = {{ npc = 'Ann', buy = {{ count = 2 }} }}", "`town[1].buy[1].item` must be given"),
        ("town = {{ npc = 'Ann', x = 2 }}", "`town[1]` must be given both `x` and `y`"),
        ("skills = {{ name = 'Heal', below = 0.5 }}", "has no setting `skills[1].below`"),
    ] {
        let failure = hunter(settings).wait(1.0).failure();
        assert!(failure.contains(message), "{settings}: {failure}");
    }
}

#[test]
fn the_rule_that_spells_out_most_chooses_its_prey() {
    for (rules, blow) in [
        ("['*'] = 'ignore', ['*cat'] = 'attack'", "Attack6"),
        ("['*'] = 'attack', ['*cat'] = 'ignore'", "Attack2"),
        ("['*'] = 'ignore', ['cat'] = 'attack', ['hen (old)'] = 'attack'", "Attack2"),
    ] {
        let mut scene = hunter(&format!("monsters = {{ {rules} }}"));
        show(&mut scene, "ObjectMonster", 1, "HookingCat", (9, 10));
        show(&mut scene, "ObjectMonster", 2, "Hen (old)", (11, 10));
        assert_eq!(steps(scene.wait(0.5)), blow, "{rules}");
    }
}

#[test]
fn it_fights_back_first_and_runs_from_what_it_is_to_avoid() {
    for (rule, reply) in [("ignore", "Attack2"), ("avoid", "Walk")] {
        let mut scene = hunter(&format!("monsters = {{ Hen = 'attack', Oma = '{rule}' }}"));
        show(&mut scene, "ObjectMonster", 1, "Hen", (10, 9));
        show(&mut scene, "ObjectMonster", 2, "Oma", (11, 10));
        scene.send("Struck", json!({"AttackerID": 2}));
        let steps = steps(scene.wait(0.5));
        assert!(steps.starts_with(reply), "{rule}: {steps}");
        assert_eq!(scene.printed().iter().any(|line| line.ends_with("fleeing from Oma")), rule == "avoid");
    }
}

#[test]
fn a_wildcard_leaves_loot_lying_but_not_gold_or_potions() {
    for (packet, name, is_taken) in
        [("ObjectGold", "", true), ("ObjectItem", "(HP)Potion", true), ("ObjectItem", "Candle", false)]
    {
        let mut scene = hunter("harvest = false, items = { ['*'] = 'ignore' }");
        show(&mut scene, "ObjectMonster", 1, "Hen", (11, 10));
        assert_eq!(steps(scene.wait(0.5)), "Attack2");
        scene.send("UserLocation", at(10, 10)).wait(0.1);
        scene.send("ObjectDied", json!({"ObjectID": 1, "Location": {"X": 11, "Y": 10}}));
        let mut heap = json!({"ObjectID": 2, "Location": {"X": 10, "Y": 10}});
        if packet == "ObjectItem" {
            heap["Name"] = name.into();
        }
        let sent = scene.send(packet, heap).wait(5.0).sent_names();
        assert_eq!(sent.contains("PickUp"), is_taken, "{packet} {name}: {sent} {:?}", scene.printed());
    }
}

#[test]
fn it_leaves_alone_the_kind_that_killed_it() {
    let mut scene = hunter("");
    show(&mut scene, "ObjectMonster", 1, "Oma", (11, 10));
    assert_eq!(steps(scene.wait(0.5)), "Attack2");
    scene.send("UserLocation", at(10, 10)).send("Struck", json!({"AttackerID": 1})).send("Death", at(10, 10));
    assert!(scene.wait(0.5).sent_names().contains("TownRevive"));
    scene.send("Revived", json!({})).send("HealthChanged", json!({"HP": 20}));
    scene.send("ObjectRemove", json!({"ObjectID": 1}));
    show(&mut scene, "ObjectMonster", 2, "Oma", (11, 10));
    show(&mut scene, "ObjectMonster", 3, "Hen", (9, 11));
    assert_eq!(steps(scene.wait(2.0)), "Attack5");
}

/// The ids of what a hunter with a potion, a sword and two meats offers to a trader who buys everything.
fn sold_under(rules: &str) -> Vec<Json> {
    let mut scene = hunter(&format!(
        "wear_best = false, town_at_loot = 1, items = {{ {rules} }}, town = {{{{ npc = 'Ann', sell = true }}}}"
    ));
    show(&mut scene, "ObjectNPC", 9, "Ann", (11, 10));
    give(&mut scene, 1, "HealthPotion", POTION);
    give(&mut scene, 2, "Sword", WEAPON);
    give(&mut scene, 3, "Venison", MEAT);
    give(&mut scene, 4, "Old Venison", MEAT);
    let mut sold = Vec::new();
    for _ in 0..50 {
        for request in scene.wait(0.1).sent() {
            let fields = &request["fields"];
            if fields["Key"] == "[@MAIN]" {
                scene.send("NPCResponse", json!({"Page": ["<Sell/@SELL>"]}));
            } else if fields["Key"] == "[@SELL]" {
                scene.send("NPCResponse", json!({"Page": ["Show me."]})).send("NPCSell", json!({}));
            } else if request["name"] == "SellItem" {
                sold.push(fields["UniqueID"].clone());
                scene.send("SellItem", json!({"UniqueID": fields["UniqueID"], "Count": 1, "Success": true}));
                scene.send("GainedGold", json!({"Gold": 5}));
            }
        }
    }
    sold
}

#[test]
fn it_sells_only_what_it_was_told_to() {
    assert_eq!(sold_under(""), [0; 0]);
    assert_eq!(sold_under("venison = 'sell'"), [3]);
    assert_eq!(sold_under("['*'] = 'sell', Sword = 'keep'"), [3, 4]);
    assert_eq!(sold_under("HealthPotion = 'sell'"), [1]);
}

fn teach(scene: &mut Scene, name: &str, spell: u8) {
    scene.send("NewMagic", json!({"Magic": {"Name": name, "Spell": spell, "BaseCost": 3, "Range": 9}}));
}

#[test]
fn a_skill_goes_before_the_weapon_while_there_is_mana_for_it() {
    for (mana, request) in [(3, "Magic"), (2, "Attack")] {
        let mut scene = hunter("skills = {{ name = 'Thunder' }, { name = 'fireball' }}");
        teach(&mut scene, "FireBall", FIRE_BALL);
        scene.send("HealthChanged", json!({"HP": 20, "MP": mana}));
        show(&mut scene, "ObjectMonster", 1, "Hen", (11, 10));
        assert_eq!(scene.wait(0.5).sent_names(), request);
    }
}

#[test]
fn a_healer_joins_only_its_leaders_party_and_heals_it_when_it_is_low() {
    let mut scene = hunter("leader = 'ada', skills = {{ name = 'Healing', on = 'leader', health_below = 0.6 }}");
    teach(&mut scene, "Healing", HEALING);
    show(&mut scene, "ObjectPlayer", 1, "Adam", (11, 10));
    show(&mut scene, "ObjectPlayer", 2, "Ada", (12, 10));
    scene.wait(0.5).send("GroupInvite", json!({"Name": "Adam"}));
    assert_eq!(sent(scene.wait(0.5), "GroupInvite", "AcceptInvite"), [false; 0]);
    scene.send("GroupInvite", json!({"Name": "Ada"}));
    assert_eq!(sent(scene.wait(0.5), "GroupInvite", "AcceptInvite"), [true]);
    scene.send("AddMember", json!({"Name": "Ada"}));
    for (player, percent, targets) in [(1, 10, vec![]), (2, 60, vec![]), (2, 59, vec![json!(2)])] {
        scene.send("ObjectHealth", json!({"ObjectID": player, "Percent": percent, "Expire": 5}));
        assert_eq!(sent(scene.wait(0.5), "Magic", "TargetID"), targets);
    }
}

#[test]
fn a_follower_without_its_leader_fails() {
    let hunt = program::script("hunt.lua");
    Workspace::new()
        .run(&format!("test {hunt} --protocol mir2 --set leader=Nobody --set assist=false --duration 10m"))
        .expect_error(1, "it has not been with `Nobody` for 30");
}

#[test]
fn a_single_hunter_shows_its_figures() {
    let workspace = Workspace::new();
    let (_server, address) = workspace.serve("--protocol mir2");
    let hunt = program::script("hunt.lua");
    let run = workspace.run(&format!("run {hunt} --protocol mir2 --target {address} --set kills=2 --once")).expect(0);
    assert!(run.stdout.contains(": killed Hen"), "{}", run.stdout);
    assert!(run.stderr.contains(" gold an hour, ") && run.stderr.contains(" kills, 0 deaths; "), "{}", run.stderr);
}

fn whisper(scene: &mut Scene, line: &str) {
    scene.send("Chat", json!({"Message": line, "Type": WHISPER_IN}));
}

#[test]
fn a_follower_asks_where_its_leader_is_and_goes_there() {
    let mut scene = hunter("leader = 'Ada', grounds = {{ x = 10, y = 10, radius = 0 }}");
    assert_eq!(sent(scene.wait(1.0), "Chat", "Message"), ["/Ada Where are you?"]);
    whisper(&mut scene, "Eve=> I am on map 1 at 10, 30.");
    assert_eq!(steps(scene.wait(1.0)), "");
    whisper(&mut scene, "Ada=> I am on map 1 at 30, 10.");
    assert_eq!(steps(scene.wait(1.0)), "Walk2");
}

#[test]
fn a_leader_tells_only_its_party_where_it_is() {
    let mut scene = hunter("party = 'Ada', radius = 0");
    whisper(scene.wait(0.5), "Eve=> Where are you?");
    whisper(&mut scene, "Ada=> Where are you?");
    assert_eq!(sent(scene.wait(0.5), "Chat", "Message"), ["/Ada I am on map 1 at 10, 10."]);
}

#[test]
fn a_party_goes_to_town_at_the_same_time() {
    let settings = "party = 'Ada', radius = 0, town_at_loot = 2, items = { ['*'] = 'sell' }, \
        town = {{ npc = 'Ann', x = 30, y = 10, sell = true }}";
    let mut caller = hunter(settings);
    give(&mut caller, 1, "Venison", MEAT);
    give(&mut caller, 2, "Venison", MEAT);
    assert_eq!(sent(caller.wait(0.5), "Chat", "Message"), ["/Ada I am going to town."]);

    let mut called = hunter(settings);
    give(&mut called, 1, "Venison", MEAT);
    assert_eq!(steps(called.wait(1.0)), "");
    whisper(&mut called, "Ada=> I am going to town.");
    assert_eq!(steps(called.wait(1.0)), "Walk2");
}

#[test]
fn a_ground_has_rules_of_its_own_and_an_empty_one_is_left_for_the_next() {
    let mut scene = hunter(
        "monsters = { Hen = 'attack' }, grounds = {
            { x = 10, y = 10, radius = 1, monsters = { Hen = 'ignore' } }, { x = 10, y = 12, radius = 1 } }",
    );
    show(&mut scene, "ObjectMonster", 1, "Hen", (10, 11));
    let mut first_blow = None;
    for second in 0..60 {
        for request in scene.wait(1.0).sent() {
            if request["name"] == "Attack" {
                first_blow = first_blow.or(Some(second));
            } else if ["Walk", "Run", "Turn"].iter().any(|name| request["name"] == *name) {
                scene.send("UserLocation", at(10, 10));
            } else if request["name"] == "KeepAlive" {
                scene.send("KeepAlive", request["fields"].clone());
            }
        }
    }
    assert!(first_blow.is_some_and(|second| second >= 20), "{first_blow:?} {}", scene.failure());
}
