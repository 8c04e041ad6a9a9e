//! World state and maps.

use serde_json::json;

use super::session::{playing, replay};
use crate::support::program::Workspace;
use crate::support::scene::Scene;

/// `try` prints how a call ends, and `after` runs a function once, beside the script.
const TRY: &str = "bot:track() bot:join() bot:sleep(0.1)
    local function after(seconds, fn) bot:every(seconds, function() fn() bot:sleep(99) end) end
    local function try(...) local ok, it = pcall(...) print(ok and 'ok' or it.cause .. ': ' .. it.message) end ";
pub const GOBLIN: u32 = 20;
pub const SHOP: u32 = 21;
pub const COINS: u32 = 22;

pub fn in_the_village(settings: &str, script: &str) -> Scene {
    let mut scene = playing(settings, 3, &format!("{TRY}{script} bot:sleep(99)"));
    scene.send_all(&[
        ("S_CHARPACK", json!({"object_id": GOBLIN, "name": "$958", "x": 101, "y": 200, "level": 2, "amount": 5})),
        ("S_CHARPACK", json!({"object_id": SHOP, "name": "$1420", "x": 100, "y": 197})),
        ("S_CHARPACK", json!({"object_id": COINS, "name": "$4 (9)", "x": 99, "y": 200, "amount": 9})),
        ("S_INVLIST", json!({"items": [{"item_id": 1, "name": "$26 (2)", "count": 2, "icon": 80}]})),
    ]);
    scene.sent();
    scene.wait(0.1);
    scene
}

pub fn path_setting(key: &str, workspace: &Workspace, name: &str) -> String {
    format!("{key} = {}\n", json!(workspace.path(name)))
}

#[test]
fn a_replayed_fight_gives_the_health_and_inventory_that_it_shows() {
    let script = "bot:on_event('damage', function(e)
            print(e.entity and e.entity.kind .. ' ' .. e.entity.name or 'self ' .. bot:self().health, e.amount) end)
        bot:on_event('death', function() local me = bot:self() print(me.name, me.dead, me.gold, #bot:inventory()) end)
        bot:join()";
    let in_short = |lines: Vec<String>| lines.join(", ").replace('\t', " ").replace(".0", "");
    let printed = replay("350c-gbk-return-fight", "", ("amberfox", "x"), script).0.printed();
    // The server says 1 after a fatal blow, and only then 0.
    let shown = "monster $970 18, monster $267 23, self 10 6, self 3 7, self 1 2, self 0 1, Amber true 9 11";
    assert_eq!(in_short(printed), shown);
    let printed = replay("380c-big5-return-fight", "", ("emberlark", "x"), script).0.printed();
    assert_eq!(in_short(printed), "monster $970 12, monster $59 20, self 6 10, self 1 5, self 0 1, Ember true 9 13");
}

#[test]
fn a_watcher_sees_the_other_player_where_that_one_says_it_is() {
    // A shout carries the speaker's position as the server has it.
    let script = "bot:on('S_NORMALCHAT', function(p) if p.channel == 2 then
            local it = bot:nearest{id = p.object_id} print(it.kind, it.x - p.x, it.y - p.y, it.map) end end) bot:connect()";
    for capture in ["350c-gbk-player-a", "350c-big5-player-a", "380c-big5-player-a"] {
        assert_eq!(replay(capture, "", ("a", "b"), script).0.printed(), ["player\t0\t0\t2005"], "{capture}");
    }
}

#[test]
fn things_get_their_kind_and_the_users_name() {
    let workspace = Workspace::new();
    workspace.write("names.csv", "\u{feff}# number,name\n958,Goblin\n$4\tAdena\n26,Potion\n");
    let script = "for _, it in ipairs(bot:entities()) do print(it.kind, it.name) end print(bot:inventory()[1].name)";
    let printed = in_the_village(&path_setting("names", &workspace, "names.csv"), script).printed();
    assert_eq!(printed, ["monster\tGoblin", "item\tAdena", "npc\t$1420", "Potion"]);
}

/// Map 4 from 99, 198. A fence runs east of the bot's column, but for its top row.
fn with_map(tiles: &str) -> (Workspace, String) {
    let workspace = Workspace::new();
    workspace.write("maps/4.txt", tiles);
    workspace
        .write("db/Taiwan/mapids.sql", "INSERT INTO `mapids` VALUES ('4', 'a, (b)', '99', '102', '198', '202', '1');");
    let setting = path_setting("maps", &workspace, "maps");
    (workspace, setting)
}

#[test]
fn a_walk_goes_around_fences_and_monsters() {
    let (_workspace, setting) = with_map("# rows\n3,3,3,3\n3,2,3,3\n3,2,3,3\n3,2,3,3\n3,2,3,0\n");
    let mut scene = in_the_village(&setting, "try(bot.walk_to, bot, {101, 201}) try(bot.walk_to, bot, {102, 202})");
    let left: Vec<_> = scene.wait(9.0).sent().iter().map(|it| json!([it["fields"]["x"], it["fields"]["y"]])).collect();
    assert_eq!(json!(left), json!([[100, 200], [100, 199], [100, 198], [101, 199], [102, 200]]));
    assert_eq!(scene.printed(), ["ok", "blocked: cannot walk to 102, 202: that tile is blocked"]);
}

#[test]
fn bad_map_data_is_named() {
    for (tiles, reason) in [
        ("3,x", "4.txt: tile 2 of line 1 is not a number to 255"),
        ("\n3,3,3,3,3", "4.txt: line 2 is outside the 4 x 5 tiles in map_table"),
        ("", "4.txt: it has no tiles"),
    ] {
        let (_workspace, setting) = with_map(tiles);
        let printed = in_the_village(&setting, "try(bot.step, bot, 'n')").printed();
        assert!(printed[0].starts_with("bad_map: cannot walk on map 4") && printed[0].ends_with(reason), "{printed:?}");
    }
    let workspace = Workspace::new();
    workspace.write("names.csv", "1,Fine\nCandle\n");
    for (setting, error) in [
        ("maps=none", "cannot open the maps folder none"),
        ("maps=.", "set map_table to the server's mapids.sql"),
        ("names=names.csv", "names.csv:2: write a number and a name"),
    ] {
        workspace.run(&format!("demo --protocol lineage --game {setting}")).expect_error(2, error);
    }
}

#[test]
fn weight_and_food_follow_the_servers_notices() {
    let mut scene = in_the_village("", "bot:sleep(1) local raw = bot:self().raw print(raw.weight, raw.food)");
    for notice in [json!({"sub": 10, "weight": 76}), json!({"sub": 11, "food": 40}), json!({"sub": 87, "karma": 1})] {
        scene.send("S_PACKETBOX", notice);
    }
    assert_eq!(scene.wait(1.0).printed(), ["76\t40"]);
}

#[test]
fn an_id_finds_the_dead_unless_the_living_are_asked_for() {
    let script = "bot:sleep(1) print(#bot:entities{id = 20}, #bot:entities{id = 20, dead = false}, #bot:entities{id = 21, dead = true})";
    let mut scene = in_the_village("", script);
    assert_eq!(scene.send("S_DOACTIONGFX", json!({"object_id": GOBLIN, "action": 8})).wait(1.0).printed(), ["1\t0\t0"]);
}
