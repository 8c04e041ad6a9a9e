//! Each verb against what real servers answered.

use std::collections::VecDeque;

use serde_json::Value as Json;

use crate::support::captures;
use crate::support::scene::Stage;

/// `try` prints a verb's result, or how it fails.
const PRELUDE: &str = "bot:track() bot:join()
    local function try(verb, ...)
      local ok, it = pcall(bot[verb], bot, ...)
      print(not ok and it.cause .. ': ' .. it.message:gsub('the server refuses `[%a_]+`: ', '') or type(it) == 'table' and it.name or it or 'ok')
    end
    local function worn() local slots = {} for i, it in ipairs(bot:equipment()) do slots[i] = it.raw.equipped end
      table.sort(slots) print(table.concat(slots, ' ')) end ";
/// What a bot sends by itself. The recordings have none of these.
const ROUTINE: &str = "C_CLIENTVERSION C_LOGINPACKET C_BEANFUNLOGINPACKET C_COMMONCLICK C_NEWCHAR C_LOGINTOSERVER \
    C_LOGINTOSERVEROK C_MOVECHAR C_CHANGEHEADING C_KEEPALIVE";

/// Without the padding, and the tiles, which depend on the way that the bot took.
fn essentials(packet: &Json) -> (Json, Json) {
    let mut fields = packet["fields"].clone();
    fields.as_object_mut().unwrap().retain(|field, _| !["_tail", "x", "y"].contains(&field.as_str()));
    (packet["name"].clone(), fields)
}

/// Plays the server's side of a recording. Where that has a request, it goes on only once the bot has sent the same.
/// Returns what the script printed.
fn play(scene: &str, script: &str) -> Vec<String> {
    let recorded = captures::read(&format!("lineage/play-{scene}.jsonl"));
    let mut scene =
        Stage::new(&format!("lineage@3.{}", &scene[1..4]), "").play(&format!("{PRELUDE}{script} bot:sleep(999)"));
    let is_request = |packet: &Json| !ROUTINE.split_whitespace().any(|name| packet["name"] == name);
    let mut requests = VecDeque::new();
    let mut then = 0.0;
    for line in &recorded {
        let time = line["t_ms"].as_f64().unwrap() / 1000.0;
        let pause = (time - std::mem::replace(&mut then, time)).clamp(0.0, 0.01);
        if line["dir"] == "s2c" {
            scene.wait(pause).send(line["name"].as_str().unwrap(), line["fields"].clone());
            continue;
        }
        let request = (0..2000).find_map(|_| {
            requests.extend(scene.wait(0.05).sent().into_iter().filter(is_request));
            requests.pop_front()
        });
        let request = request.unwrap_or_else(|| panic!("no {line} after {:?} {}", scene.printed(), scene.failure()));
        assert_eq!(essentials(&request), essentials(line));
    }
    requests.extend(scene.wait(1.0).sent().into_iter().filter(is_request));
    assert_eq!((Vec::from(requests), scene.failure()), (Vec::new(), String::new()));
    scene.printed()
}

#[test]
fn a_leader_knows_its_world_at_once_and_invites_and_gives() {
    let script = "local me = bot:self() print(me.gold, me.experience, math.floor(me.weight * 100), #bot:inventory())
        local other = bot:nearest{name = 'linkb2'}
        try('invite', 'linkb2') try('invite', 'linkb2') try('invite', 'LINKB2') try('give', other, 7011, 2)
        local member = bot:party()[1] print(member.name, member.health, bot:nearest{id = member.id}.health)
        try('leave_party') try('leave_party') print(#bot:party())";
    let declined = "denied: that player will not join: linkb2";
    let lines = ["9004\t1400\t30\t22", declined, "ok", "ok", "2", "linkb2\t1.0\t1.0", "ok", "ok", "0"];
    assert_eq!(play("350c-leader", script), lines);

    let script =
        "bot:sleep(3) try('give', bot:nearest{name = 'pw1'}, 1015, 3) try('invite', 'pw1') print(#bot:party())";
    assert_eq!(play("380c-leader", script), ["3", "ok", "1"]);
}

#[test]
fn offers_are_declined_and_accepted() {
    let script = "local function offered() local it = bot:expect_event('offer') print(it.kind, it.from) end
        try('decline') offered() try('accept') print(bot:party()[1].name) offered() try('accept') try('accept')
        print(bot:inventory()[#bot:inventory()].count)";
    let lines =
        ["ok", "party\tlinkb1", "ok", "linkb1", "trade\tlinkb1", "ok", "gone: no offer is waiting for an answer", "2"];
    assert_eq!(play("350c-member", script), lines);
}

#[test]
fn gear_goes_on_in_layers_and_items_take_targets() {
    let script = "for _, id in ipairs{7005, 7004, 7006, 7007, 7008, 7008} do bot:equip(id) end worn() try('equip', 7011)
        local sword = bot:equip(7008) try('use_item', 7010, sword) print(sword.raw.durability, bot:equip(7008).raw.durability)
        bot:use_item(7011) bot:use_item(7011) try('drop', 7011, 1) try('drop', 7008)
        bot:unequip(7006) bot:unequip(7006) worn()
        bot:use_item(7002) try('use_item', 7003, 'orc') print(table.unpack(bot:self().effects))";
    let lines = [
        "armour cloak shield shirt weapon",
        "denied: `$26` is nothing to wear or wield",
        "ok",
        "0.6\t0.8",
        "1",
        "no_item: `+0 $16` is worn; `unequip` it first",
        "armour cloak shield weapon",
        "denied: that shape cannot be taken",
        "haste",
    ];
    assert_eq!(play("350c-gear", script), lines);
}

#[test]
fn a_shop_buys_what_it_bids_for() {
    let script =
        "local shop = 269406465 local bid = bot:talk(shop, 'sell').items[1] print(bid.name, bid.count, bid.price)
        local sold = bot:sell(shop, '$26', 1) print(sold.name, sold.count, sold.gold)
        try('sell', shop, 7010) try('buy', shop, '治癒藥水', 2)
        bot:use_item(7003, 'stone golem') bot:sleep(0.5) print(table.unpack(bot:self().effects))";
    let printed = play("350c-shop", script);
    assert_eq!(printed[..2], ["$26\t4\t18", "$26\t1\t18"]);
    assert!(printed[2].starts_with("denied: that NPC does not buy"), "{printed:?}");
    assert_eq!(printed[3..], ["denied: not enough adena", "haste\tpolymorph"]);
}

#[test]
fn a_smith_mends_within_the_budget() {
    let script =
        "try('repair', 269406634, {max_cost = 10}) try('repair', 269406634) print(bot:equip(7008).raw.durability)";
    assert_eq!(play("350c-smith", script), ["denied: that costs 200, which is over the `max_cost` of 10", "1", "1.0"]);
}

#[test]
fn a_warehouse_takes_and_gives_back() {
    let script = "local keeper = 269406981 try('withdraw', keeper) try('deposit', keeper, '$26')
        try('deposit', keeper, 269409108) try('withdraw', keeper, '$26', 1)";
    let lines = ["denied: the warehouse is empty", "2", "denied: that item cannot be parted with: 象牙塔斧頭", "1"];
    assert_eq!(play("350c-warehouse", script), lines);
}

#[test]
fn a_town_trip_on_3_80c() {
    let script = "print(bot:sell(268469242, 1010, 1).count) bot:buy(268469242, '小盾牌') try('equip', 268471550)
        bot:sleep(2) try('withdraw', 268469212, 1012) try('learn', 268469242, 1)";
    let unsupported = "unsupported: this version's teachers sell no skills; use a spell book";
    assert_eq!(
        play("380c-town", script),
        ["1", "denied: a shield does not go with a weapon for two hands", "1", unsupported]
    );
}

#[test]
fn spells_are_learnt_and_cast_until_the_mana_is_gone() {
    let script = "local teacher = 269406738 try('cast', 1) try('learn', teacher, 1, {max_cost = 50})
        for _, skill in ipairs{1, 3, 3, 20} do try('learn', teacher, skill) end print(#bot:skills())
        bot:cast(3) bot:cast(1) print(table.unpack(bot:self().effects))
        for _ = 1, 4 do bot:cast(3) end try('cast', 3) try('cast', 3)";
    let lines = [
        "denied: the character has no skill `1`",
        "denied: that costs 100, which is over the `max_cost` of 50",
        "skill 1",
        "skill 3",
        "skill 3",
        "denied: teachers do not offer that skill to this character",
        "3",
        "shield",
        "denied: not enough mana",
        "denied: not enough mana",
    ];
    assert_eq!(play("350c-teacher", script), lines);
    assert_eq!(play("350c-bolt", "try('cast', 4, 269380192)"), ["ok"]);
}

#[test]
fn a_bow_kills_from_afar() {
    let script = "bot:equip(269409683) bot:equip(269409684) bot:use_item(269409686) bot:sleep(2) worn()
        bot:kill(269400134) print(bot:nearest{id = 269400134}.distance > 4)";
    assert_eq!(play("350c-bow", script), ["weapon", "true"]);
}

#[test]
fn a_walk_opens_the_shut_door_of_an_inn() {
    let script = "local function door() return bot:nearest{where = function(it) return it.raw.door end} end
        print(door().raw.door) bot:walk_to{door().x, door().y} print(door().raw.door)";
    assert_eq!(play("350c-door", script), ["shut", "open"]);
}

#[test]
fn a_book_is_read_and_what_cannot_be_dropped_is_destroyed() {
    let script = "print(#bot:skills(), #bot:inventory()) try('use_item', 269486007)
        try('drop', 269484128) try('destroy', 269484128) try('destroy', bot:inventory()[1].name)
        print(#bot:skills(), #bot:inventory())";
    let bound = "denied: that item cannot be parted with: 象牙塔短劍";
    assert_eq!(play("350c-book", script), ["1\t7", "ok", bound, "1", "2", "2\t3"]);
}
