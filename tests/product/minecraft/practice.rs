//! Whole jobs in the practice server's world, in virtual time.

use crate::support::program::{Workspace, script};

/// One of each way of sending chunks, dimensions and items.
const VERSIONS: [&str; 16] = [
    "1.8.9", "1.9", "1.12.2", "1.13", "1.14.4", "1.16.1", "1.16.5", "1.17", "1.18.2", "1.19", "1.19.4", "1.20.2",
    "1.20.6", "1.21.5", "26.1", "26.2",
];

fn play(version: &str, body: &str) {
    let carried = "local function carried(name)
          local count = 0
          for _, item in ipairs(bot:inventory()) do count = count + (item.name == name and item.count or 0) end
          return count
        end";
    let workspace = Workspace::new();
    workspace.write("job.lua", &format!("return function(bot) {carried} bot:join() {body} bot:quit() end"));
    workspace.run(&format!("test job.lua --protocol minecraft@{version} --set world=true")).expect(0);
}

#[test]
fn a_bot_chops_builds_and_opens_a_chest_in_every_generation() {
    let job = "assert(bot:gather('*_log', 2) == 2 and carried('oak_log') == 2)
        bot:place('oak_log', {8, 64, 10})
        assert(bot:block_at{8, 64, 10}.name == 'oak_log' and carried('oak_log') == 1)
        assert(bot:use_block({11, 64, 8}).items[1].name == 'stone_pickaxe')
        assert(select(2, pcall(bot.dig, bot, {11, 64, 8})).cause == 'denied')";
    for version in VERSIONS {
        play(version, job);
    }
}

#[test]
fn buried_stone_is_gathered_by_stairs_that_lead_out_again() {
    let job = "bot:use_block({11, 64, 8}) bot:click('stone_pickaxe', {shift = true})
        bot:gather('stone', 10)
        assert(bot:position().y < 63)
        bot:gather('cobblestone', 30)
        assert(carried('cobblestone') >= 40)
        bot:walk_to{x = 0.5, y = 64, z = 8.5}
        assert(bot:position().y == 64)";
    play("1.21.4", job);
}

#[test]
fn digging_the_surface_leaves_no_pit() {
    play("1.12.2", "bot:gather('dirt', 40) bot:walk_to{x = -8.5, y = 64, z = 8.5} assert(bot:position().y == 64)");
}

#[test]
fn the_gatherer_fills_the_chest() {
    let workspace = Workspace::new();
    let flags = "--protocol minecraft --set world=true --set load=5 --set total=12 --summary out.json";
    workspace.run(&format!("test {} {flags}", script("gather.lua"))).expect(0);
    assert_eq!(workspace.json("out.json")["counters"]["stored"], 12);
}
