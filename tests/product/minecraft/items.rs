//! Wearing, dropping, storing, crafting and smelting, with one script for every version.

use super::strip::VERSIONS;
use super::workshop::{Workshop, list};

#[test]
fn logs_become_a_pickaxe_at_a_table_that_the_bot_finds() {
    let script =
        "try('craft', 'planks', 9) try('craft', 'stick') try('craft', 'wooden_pickaxe') try('craft', 'furnace', 3)";
    for version in VERSIONS {
        let carried = [("birch_log", 2), ("cobblestone", 5), ("birch_log", 3), ("cobblestone", 20)];
        let mut workshop = Workshop::new(version, &carried, script);
        assert_eq!(workshop.play(), ["12", "4", "1", "3"], "{version}");
        let expected = "2 birch_log, 7 birch_planks, 1 cobblestone, 3 furnace, 2 stick, 1 wooden_pickaxe";
        assert_eq!(list(&workshop.own), expected, "{version}");
    }
}

#[test]
fn crafting_names_what_is_missing_before_it_clicks() {
    let script = "try('craft', 'wooden_pickaxe') try('craft', 'torch', math.maxinteger) try('craft', 'dirt')
        try('craft', 'furnase')";
    for version in VERSIONS {
        let mut workshop = Workshop::new(version, &[("birch_planks", 3), ("stick", 1)], script);
        let printed = workshop.play();
        assert_eq!(printed[0], "no_item: to craft 1 `wooden_pickaxe`, the bot lacks 1 stick", "{version}");
        assert!(printed[1].starts_with("no_item") && printed[1].contains("coal"), "{printed:?}");
        assert_eq!(printed[2], "no_item: this version has no recipe for `dirt`");
        assert!(printed[3].starts_with("script") && printed[3].contains("`furnace`"), "{printed:?}");
        assert_eq!(workshop.clicks, 0);
    }
}

#[test]
fn a_craft_that_fails_or_is_cut_short_takes_its_ingredients_back() {
    for (script, cause) in [
        ("try('craft', 'cobblestone_stairs')", "denied"),
        ("bot:find_blocks('chest') try('craft', 'furnace', 1, {timeout = 0.45})", "timeout"),
    ] {
        let mut workshop = Workshop::new("1.12.2", &[("cobblestone", 8)], script);
        let printed = workshop.play();
        assert!(printed[0].starts_with(cause), "{printed:?}");
        assert!(workshop.clicks > 0);
        assert_eq!(list(&workshop.own), "8 cobblestone");
    }
}

#[test]
fn nothing_is_crafted_that_would_not_fit() {
    let mut carried = [("dirt", 64); 36];
    carried[0] = ("birch_log", 2);
    let mut workshop = Workshop::new("1.21.4", &carried, "try('craft', 'birch_planks')");
    assert_eq!(workshop.play(), ["denied: the inventory has no room for the `birch_planks`"]);
    assert_eq!(workshop.own[9], Some(("birch_log", 2)));
}

#[test]
fn any_number_goes_into_a_chest_and_comes_out() {
    let script = "try('deposit', chest, 'stone', 70) try('withdraw', chest, 'stone', 3) try('deposit', chest, '*_log')
        try('withdraw', chest, 'ender_pearl') try('deposit', chest, 'stone', 99) try('withdraw', chest, 'dirt')
        try('deposit', furnace)";
    for version in VERSIONS {
        let carried =
            [("stone", 64), ("stone_axe", 1), ("stone", 40), ("oak_log", 2), ("birch_log", 1), ("ender_pearl", 9)];
        let mut workshop = Workshop::new(version, &carried, script);
        workshop.chest[3] = Some(("stone", 60));
        workshop.chest[4] = Some(("ender_pearl", 16));
        let printed = workshop.play();
        assert_eq!(printed[..4], ["70", "3", "3", "16"], "{version}");
        assert_eq!(printed[4..6], ["no_item: the bot has only 37 `stone`", "no_item: the container has no `dirt`"]);
        assert!(printed[6].starts_with("denied: `deposit` needs a chest"), "{printed:?}");
        assert_eq!(list(&workshop.chest), "1 birch_log, 2 oak_log, 127 stone");
        assert_eq!(list(&workshop.own), "25 ender_pearl, 37 stone, 1 stone_axe");
    }
}

#[test]
fn a_full_chest_takes_what_fits_and_says_so() {
    let mut workshop = Workshop::new("1.21.4", &[("stone", 30), ("apple", 1)], "try('deposit', chest)");
    workshop.chest.fill(Some(("stone", 63)));
    assert_eq!(workshop.play(), ["denied: the container is full: 27 of 31 items went in"]);
    assert_eq!(list(&workshop.own), "1 apple, 3 stone");
}

#[test]
fn a_move_that_the_server_cancels_fails_and_loses_nothing() {
    for version in VERSIONS {
        for (script, locked) in [("try('deposit', chest, 'stone')", 0), ("try('equip', 'iron_helmet')", 5)] {
            let mut workshop = Workshop::new(version, &[("stone", 5), ("iron_helmet", 1)], script);
            workshop.locked = Some(locked);
            let printed = workshop.play();
            assert!(printed[0].starts_with("denied"), "{version}: {printed:?}");
            assert_eq!(list(&workshop.own[9..]), "1 iron_helmet, 5 stone");
        }
    }
}

#[test]
fn a_drop_throws_that_many_of_that_very_type() {
    let script = "try('drop', 'stone', 3) try('drop', 'stone', 50) try('drop', 'stone') try('drop', 'stone')";
    for version in VERSIONS {
        let mut workshop = Workshop::new(version, &[("cobblestone", 1), ("stone", 64), ("stone", 6)], script);
        assert_eq!(workshop.play(), ["3", "50", "17", "no_item: the bot has no `stone`"], "{version}");
        assert_eq!((workshop.dropped, list(&workshop.own)), (70, "1 cobblestone".into()));
    }
}

#[test]
fn armour_is_worn_and_anything_else_is_held() {
    let script = "local function show()
          local all = {}
          for _, item in ipairs(bot:equipment()) do all[#all + 1] = item.raw.equipped .. ' ' .. item.name end
          print(table.concat(all, ', '))
        end
        bot:equip('iron_helmet') bot:equip('sword') show()
        bot:equip('diamond_helmet') bot:equip('helmet') bot:equip('sword') show()
        bot:unequip('helmet') bot:unequip('sword') bot:unequip('apple') show()
        try('equip', 'apple', {off_hand = true})";
    for version in VERSIONS {
        let carried = [("iron_helmet", 1), ("diamond_helmet", 1), ("iron_sword", 1), ("apple", 5)];
        let mut workshop = Workshop::new(version, &carried, script);
        let printed = workshop.play();
        assert_eq!(printed[..3], ["head iron_helmet, hand iron_sword", "head diamond_helmet, hand iron_sword", ""]);
        if version == "1.8.9" {
            assert!(printed[3].starts_with("unsupported"), "{printed:?}");
        } else {
            assert_eq!(workshop.own[45], Some(("apple", 5)));
        }
        assert_eq!(list(&workshop.own[9..]), "5 apple, 1 diamond_helmet, 1 iron_helmet, 1 iron_sword");
    }
}

#[test]
fn a_furnace_is_loaded_and_emptied_and_spare_fuel_comes_back() {
    for version in VERSIONS {
        let carried = [("cobblestone", 5), ("wooden_axe", 1), ("coal", 4)];
        let mut workshop = Workshop::new(version, &carried, "try('smelt', furnace, 'cobblestone', 2)");
        assert_eq!(workshop.play(), ["2"], "{version}");
        assert_eq!(list(&workshop.own), "3 coal, 3 cobblestone, 2 stone, 1 wooden_axe");
        assert_eq!(list(&workshop.furnace), "");
    }
}

#[test]
fn logs_are_burnt_to_make_charcoal_of_others() {
    let script = "try('smelt', furnace, 'birch_log', 4) try('smelt', furnace, 'birch_log', 3)";
    let mut workshop = Workshop::new("1.21.4", &[("birch_log", 5)], script);
    assert_eq!(workshop.play(), ["no_item: the bot lacks fuel (coal or wood) for 3 of the items", "3"]);
    assert_eq!(list(&workshop.own), "3 charcoal");
}

#[test]
fn smelting_says_why_it_cannot_be_done() {
    let script = "try('smelt', furnace, 'dirt') try('smelt', furnace, 'dirt', 1, 'apple') try('smelt', chest, 'dirt')";
    let mut workshop = Workshop::new("1.12.2", &[("dirt", 2), ("coal", 1), ("apple", 1)], script);
    let expected = [
        "denied: the server refuses `smelt`: the furnace does not smelt `dirt`",
        "no_item: the bot lacks fuel (`apple`) for 1 of the items",
        "denied: that block is no furnace",
    ];
    assert_eq!(workshop.play(), expected);
    assert_eq!(list(&workshop.own), "1 apple, 1 coal, 2 dirt");

    let mut workshop = Workshop::new("1.12.2", &[("cobblestone", 1)], "try('smelt', furnace, 'cobblestone')");
    workshop.furnace[0] = Some(("sand", 1));
    assert_eq!(workshop.play(), ["denied: the furnace is busy with `sand`"]);
}

#[test]
fn a_furnace_that_burns_on_is_not_taken_for_one_at_work() {
    let script = "try('smelt', furnace, 'cobblestone') try('smelt', furnace, 'dirt', 1, nil, {timeout = 30})";
    let mut workshop = Workshop::new("1.21.4", &[("cobblestone", 1), ("dirt", 1), ("coal", 1)], script);
    assert_eq!(workshop.play(), ["1", "denied: the server refuses `smelt`: the furnace does not smelt `dirt`"]);
}

#[test]
fn a_furnace_on_a_server_that_lags_is_waited_for() {
    let mut workshop =
        Workshop::new("1.21.4", &[("cobblestone", 1), ("coal", 1)], "try('smelt', furnace, 'cobblestone')");
    workshop.ticks_an_item = 700;
    assert_eq!(workshop.play(), ["1"]);
}
