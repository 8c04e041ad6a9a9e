//! Shops, storage, repairs and quests, on recordings of Crystal.

use super::replay::replay;

#[test]
fn buying_keeps_to_max_cost_and_selling_and_dropping_lighten_the_bag() {
    let script = "local ruben = near('Ruben')
        try('buy', ruben, '(HP)DrugSmall', 8, {max_cost = 319})
        print(bot:buy(ruben, '(HP)DrugSmall', 8, {max_cost = 320}).count, bot:self().weight)
        local sold = bot:sell(ruben, 'drug', 2)
        print(sold.name, sold.count, sold.gold)
        try('sell', ruben, 'sword')
        try('repair', ruben)
        print(bot:drop('drug', 3), bot:drop('candle'), bot:self().weight)
        bag()";
    let played = replay("shop", script);
    assert_eq!(
        played.printed,
        [
            "denied: that costs 320, which is over the `max_cost` of 319",
            "8\t0.4",
            "(HP)DrugSmall\t2\t40",
            "denied: the server refuses `sell`: You cannot sell this item here.",
            "denied: the NPC's page leads to no repairs; `talk` the way to one that does",
            "3\t1\t0.28",
            "0:(HP)DrugSmall*4 6:WoodenSword*1 7:BaseDress(M)*1 9:TestServerScroll*1\t720"
        ]
    );
}

#[test]
fn a_choice_is_found_behind_a_jump_and_from_a_page_that_lacks_it() {
    let script = "local gilbert = near('Gilbert')
        print(bot:talk(gilbert, 'Service').choices[1])
        print(bot:talk(gilbert, 'Service').choices[1])
        try('talk', gilbert, 'Dance')";
    let played = replay("talk", script);
    assert_eq!(played.printed, ["CastleBichon", "CastleBichon", "denied: the page has no choice `Dance`"]);
}

#[test]
fn storage_splits_and_joins_stacks() {
    let script = "local keeper = near('Anthony')
        print(bot:deposit(keeper, 'drug', 3), bot:deposit(keeper, 'sword'))
        bag()
        print(bot:withdraw(keeper, 'drug', 1))
        try('withdraw', keeper, 'crown')
        bag()
        print(bot:withdraw(keeper))
        bag()";
    let played = replay("storage", script);
    assert_eq!(
        played.printed,
        [
            "3\t1",
            "0:(HP)DrugSmall*4 7:BaseDress(M)*1 8:Candle*1 9:TestServerScroll*1\t0",
            "1",
            "no_item: the storage holds no `crown`",
            "0:(HP)DrugSmall*5 7:BaseDress(M)*1 8:Candle*1 9:TestServerScroll*1\t0",
            "3",
            "0:(HP)DrugSmall*7 6:WoodenSword*1 7:BaseDress(M)*1 8:Candle*1 9:TestServerScroll*1\t0"
        ]
    );
}

#[test]
fn a_repair_takes_gear_off_and_puts_it_back_and_passes_over_what_the_npc_refuses() {
    let script = "local smith = near('Smith')
        local function gear()
            for _, it in ipairs(bot:equipment()) do print(it.name, it.raw.equipped, ('%.2f'):format(it.raw.durability)) end
        end
        gear()
        try('repair', smith, {max_cost = 1})
        print(bot:repair(smith), bot:self().gold)
        gear()
        try('repair', smith)
        bot:unequip('dagger')
        bot:unequip('dagger')
        gear()";
    let played = replay("repair", script);
    assert_eq!(
        played.printed,
        [
            "Dagger\tweapon\t0.96",
            "LightArmour(M)\tarmour\t0.16",
            "denied: mending `Dagger` costs 5, which is over the 1 left of `max_cost`",
            "1\t995",
            "Dagger\tweapon\t1.00",
            "LightArmour(M)\tarmour\t0.16",
            "denied: the server refuses `repair`: You cannot Repair this item here.",
            "LightArmour(M)\tarmour\t0.16"
        ]
    );
}

#[test]
fn an_orb_is_used_up_only_on_an_item_that_takes_it() {
    let script = "try('use_item', 'orb', 'candle')
        bot:use_item('orb', 'dagger')
        bag()";
    let played = replay("gem", script);
    assert_eq!(
        played.printed,
        [
            "denied: the server refuses `use_item`: it is not for `Candle`",
            "0:(HP)DrugSmall*1 6:WoodenSword*1 7:BaseDress(M)*1 8:Candle*1 9:TestServerScroll*1 11:Dagger*1\t0"
        ]
    );
}

#[test]
fn a_quest_is_listed_accepted_and_handed_in_for_its_rewards() {
    let script = "bot:sleep(1)
        local quest = bot:quests()[1]
        print(quest.name, quest.state, quest.tasks[1])
        try('finish_quest', quest)
        bot:accept_quest('request')
        bot:accept_quest('request')
        print(bot:quests()[1].state)
        bot:finish_quest(quest)
        print(bot:quests()[1].state, bot:self().experience)
        bag()";
    let played = replay("quest", script);
    assert_eq!(
        played.printed,
        [
            "Assistant's Request\tavailable\tTransport CannibalLeaves to CraftLady",
            "denied: the character is not on the quest `Assistant's Request`",
            "ready",
            "finished\t10",
            "0:(HP)DrugSmall*2 6:WoodenSword*1 7:BaseDress(M)*1 8:Candle*1 9:TestServerScroll*1\t0"
        ]
    );
}
