//! Scripts that ran on Stump and Giny, played again against what those servers sent.

use std::collections::VecDeque;

use serde_json::Value as Json;

use super::captures::protocol_of;
use super::login::admitted;
use crate::support::captures;
use crate::support::program::Workspace;

/// `try(action, ...)` prints an action's failure, and `show(items)` a list of items.
const PRELUDE: &str = "local function try(action, ...)
        local ok, result = pcall(action, bot, ...)
        if not ok then print(result.cause .. ': ' .. result.message) end
        return ok and result
    end
    local function show(items)
        local words = {}
        for _, it in ipairs(items) do words[#words + 1] = it.count .. ' ' .. it.name end
        table.sort(words)
        print('[' .. table.concat(words, ', ') .. ']')
    end
    bot:join()
    local npc = bot:nearest{kind = 'npc'}";

/// What the session sends by itself, which the recordings leave out.
const UPKEEP: [&str; 3] = ["GameContextCreateRequestMessage", "CharacterLoadingCompleteMessage", "BasicPingMessage"];

/// Gives what the script printed. The bot must make the recorded requests, in their order, and no others.
fn replay(name: &str, maps: &str, script: &str) -> Vec<String> {
    let workspace = Workspace::new();
    let maps = workspace.write("maps.toml", maps).path("maps.toml");
    let settings = format!("ping_every = 0\nmaps = '{}'", maps.display());
    let mut scene = admitted(protocol_of(name), &settings, &format!("{PRELUDE}\n{script}\nbot:sleep(9999)"));
    let is_request = |packet: &Json| !UPKEEP.iter().any(|name| packet["name"] == *name);
    let mut requests = VecDeque::new();
    let mut now = 0;
    for (index, frame) in captures::read(&format!("dofus/errands/{name}.jsonl")).iter().enumerate() {
        let time = frame["ms"].as_u64().unwrap();
        scene.wait((time - now) as f64 / 1000.0);
        now = time;
        if let Some(wire) = frame["wire"].as_str() {
            scene.send_wire(wire);
            continue;
        }
        // The times are rounded, so a request may be due a moment later than it was recorded.
        requests.extend(scene.wait(0.002).sent().into_iter().filter(is_request));
        let request = requests.pop_front().unwrap_or_default();
        let place = format!("{name}, line {}: {} {:?}", index + 1, scene.failure(), request);
        assert_eq!((&request["name"], &request["fields"]), (&frame["name"], &frame["fields"]), "{place}");
    }
    requests.extend(scene.wait(4.0).sent().into_iter().filter(is_request));
    assert_eq!((requests, scene.failure()), Default::default(), "{name}");
    scene.printed()
}

#[test]
fn a_harvest_goes_into_ginys_bank_and_comes_back() {
    let script = "print(bot:gather('element 38', 5) > 0, bot:self().weight)
        try(bot.gather, 'element 38')
        bot:talk(npc) bot:talk(npc, 'reply 21') bot:expect('KamasUpdateMessage')
        bot:buy(npc, 'item 468', 5)
        bot:talk(npc) bot:talk(npc, 'reply 23')
        print(bot:deposit(npc, 'item 468', 2), bot:deposit(npc, 'item 468', 1), bot:self().gold)
        show(bot:window().items) show(bot:inventory())
        bot:close_window()
        local safe = bot:nearest{name = 'element 85'}
        print(bot:deposit(safe)) show(bot:inventory())
        print(bot:withdraw(safe, 'item 468', 4)) try(bot.withdraw, safe, 'item 46')
        print(bot:withdraw(safe)) show(bot:inventory())";
    let expected = [
        "true\t0.0",
        "gone: no `element 38` is ripe on this map",
        "2\t1\t950",
        "[3 item 468]",
        "[1 item 289, 2 item 468]",
        "3",
        "[]",
        "4",
        "no_item: there is no `item 46` in the bank",
        "2",
        "[1 item 289, 5 item 468]",
    ];
    assert_eq!(replay("v268-bank", "[1001]\nblocked = [340]", script), expected);
}

#[test]
fn gear_is_worn_dropped_and_refused_on_giny() {
    let script = "bot:talk(npc) bot:talk(npc, 'reply 21') bot:expect('KamasUpdateMessage')
        bot:buy(npc, 'item 44', 2) bot:buy(npc, 'item 45') bot:buy(npc, 'item 289', 3) bot:buy(npc, 'item 468')
        try(bot.equip, 'item 44') try(bot.equip_at, 'item 45', 'weapon')
        print(bot:equip_at('item 44', 'weapon').name, bot:equip('item 44').name, bot:equipment()[1].raw.equipped)
        print(bot:drop('item 44'), bot:drop('item 289', 2)) show(bot:equipment())
        bot:unequip('item 44') show(bot:equipment())
        try(bot.use_item, 'item 289') bot:use_item('item 468')
        show(bot:inventory()) print(bot:self().experience)";
    let expected = [
        "unsupported: no `data` tells where `item 44` is worn; name the slot with `equip_at`",
        "denied: the server refuses `equip_at`: the character's level is too low",
        "item 44\titem 44\tweapon",
        "1\t2",
        "[1 item 44]",
        "[]",
        "denied: the server refuses `use_item`: the item was not used up",
        "[1 item 289, 1 item 44, 1 item 45]",
        "10",
    ];
    assert_eq!(replay("v268-gear", "", script), expected);
}

#[test]
fn gear_is_weighed_worn_and_sold_on_stump_whose_chat_is_unescaped() {
    let script = "bot:buy(npc, 'item 44', 2) bot:buy(npc, 'item 468', 4) print(bot:self().weight, bot:self().gold)
        print(bot:equip_at('item 44', 'weapon').name, bot:equipment()[1].raw.equipped)
        local sold = bot:sell(npc, 'item 44') print(sold.name, sold.count, sold.gold)
        try(bot.sell, npc, 'item 44') try(bot.use_item, 'item 468')
        bot:unequip('item 44') show(bot:equipment())
        print(bot:drop('item 468', 3)) show(bot:inventory()) print(bot:self().weight)
        bot:say('1 < 2 & <b>') print(bot:expect_event('chat', {where = function(line) return line.sender end}).text)";
    let expected = [
        "0.006\t760",
        "item 44\tweapon",
        "item 44\t1\t10",
        "no_item: there is no `item 44` in the bot's bag",
        "denied: the server refuses `use_item`: the character's life is full",
        "[]",
        "3",
        "[1 item 44, 1 item 468]",
        "0.005",
        "1 < 2 & <b>",
    ];
    assert_eq!(replay("v210-gear", "", script), expected);
}

#[test]
fn a_journey_takes_ginys_zaap_and_comes_back_by_an_exit_and_a_door() {
    let script = "try(bot.zaap, 1003) try(bot.zaap, 1002)
        bot:talk(npc) bot:talk(npc, 'reply 21') bot:expect('KamasUpdateMessage')
        bot:use_element(bot:nearest{name = 'element 16'}) show(bot:window().items)
        bot:step('e')
        bot:walk_to{map = 1003} print(bot:position().map, bot:self().gold)
        bot:travel(1001, {zaaps = false}) print(bot:position().map, bot:self().gold)";
    let maps = "[1002]\ndoors = { 1001 = 10020 }\n[1003]\nexits = { 1002 = [3] }";
    let expected = [
        "denied: the zaap costs 14 kamas, which is more than the bot has",
        "denied: the zaap does not list map 1002",
        "[1 map 1001, 1 map 1003]",
        "1003\t986",
        "1001\t986",
    ];
    assert_eq!(replay("v268-travel", maps, script), expected);
}

#[test]
fn a_journey_takes_a_zaap_of_stumps_that_a_file_names() {
    let script = "bot:walk_to{map = 1003} print(bot:position().map)
        try(bot.zaap, 1002) bot:zaap(1001) print(bot:position().map)";
    let printed = replay("v210-travel", "[1001]\nzaap = true\n[1003]\nzaap = true", script);
    assert_eq!(printed, ["1003", "denied: the zaap does not list map 1002", "1001"]);
}

/// The third figure is the bot's own count, just before Stump tells the fourth.
#[test]
fn regenerated_life_is_counted_as_stump_counts_it() {
    let script = "print(bot:self().health) bot:sleep(6.5) print(bot:self().health)
        bot:on('CurrentMapMessage', function() print(bot:self().health) end)
        bot:walk_to{map = 1002} print(bot:self().health)";
    assert_eq!(replay("v210-rest", "[1001]\nexits = { 1002 = [307] }", script), ["1.0", "4.0", "5.0", "5.0"]);
}

#[test]
fn an_invitation_is_declined_and_then_accepted() {
    let members = "local function members()
        for _, it in ipairs(bot:party()) do print(it.name, it.health, it.id ~= nil) end
        print(#bot:party())
    end";
    let host = "bot:sleep(3)
        local other = bot:nearest{kind = 'player'}.name
        try(bot.invite, 'Nobody') try(bot.invite, other) bot:sleep(1)
        bot:invite(other) members() bot:sleep(2) members()";
    let guest = "print(bot:expect_event('offer').kind) bot:decline() try(bot.accept)
        bot:expect_event('offer') bot:accept() members() bot:sleep(1) bot:leave_party() members()";
    for version in ["v210", "v268"] {
        assert_eq!(
            replay(&format!("{version}-party-host"), "", &format!("{members} {host}")),
            ["gone: no player of that name is online", "denied: Dwbade has declined", "Dwbade\t1.0\ttrue", "1", "0"]
        );
        assert_eq!(
            replay(&format!("{version}-party-guest"), "", &format!("{members} {guest}")),
            ["party", "gone: no offer is open", "Dwbaba\t1.0\ttrue", "1", "0"]
        );
    }
}
