//! What comes from the server's own tables.

use bot_core::games::parsers::lineage_sql::read_rows;
use serde_json::json;

use super::session::{OWN_ID, listed};
use super::world::{in_the_village, path_setting};
use crate::support::program::Workspace;
use crate::support::scene::Stage;

const ELF: u32 = 138;
const WIZARD: u32 = 734;

/// Writes a dump where a stock server has it. A row is its values, without the brackets.
pub fn write_table(workspace: &Workspace, table: &str, columns: &str, rows: &[&str]) {
    let columns: Vec<_> = columns.split(", ").map(|column| format!("  `{column}` varchar(45) NOT NULL")).collect();
    let mut dump = format!("\u{feff}CREATE TABLE `{table}` (\r\n{}\r\n);\r\n", columns.join(",\r\n"));
    for row in rows {
        dump += &format!("INSERT INTO `{table}` VALUES ({row});\r\n");
    }
    workspace.write(&format!("db/Taiwan/{table}.sql"), &dump);
}

fn tables() -> Workspace {
    let workspace = Workspace::new();
    write_table(
        &workspace,
        "etcitem",
        "item_id, name, unidentified_name_id, identified_name_id, item_type, invgfx, delay_id, weight",
        &[
            "1, 'Healing potion', '$237', '$26', 'potion', 80, 2, 7500",
            "2, 'Scroll of light', '$1487 $1437', '$1487 $1437', 'scroll', 5, 0, 0",
            "3, 'Book(Light)', '$518', '$518', 'spellbook', 6, 0, 0",
            "40042, 'Mana potion', '$3370', '$3370', 'potion', 7, 0, 0",
        ],
    );
    write_table(
        &workspace,
        "weapon",
        "item_id, name, unidentified_name_id, identified_name_id, invgfx, dmg_small, dmgmodifier, range, use_mage",
        &["10, 'Sword', '$20', '$20', 30, 8, 0, 1, 1", "11, 'Elven bow', '$20', '$21', 31, 3, 1, -1, 0"],
    );
    write_table(
        &workspace,
        "armor",
        "item_id, name, unidentified_name_id, identified_name_id, type, invgfx, ac, min_lvl",
        &["20, 'Cap', '$40', '$40', 'helm', 40, -1, 0", "21, 'Plate', '$41', '$41', 'armor', 41, -7, 30"],
    );
    write_table(
        &workspace,
        "npc",
        "npcid, name, nameid, impl, gfxid, lvl, hp, agro",
        &[
            "1, 'Goblin', '$958', 'L1Monster', 0, 2, 3, 0",
            "2, 'Goblin', '$958', 'L1Monster', 0, 30, 400, 1",
            "3, 'Pandora', '$1420', 'L1Merchant', 0, 0, 0, 0",
        ],
    );
    write_table(&workspace, "shop", "npc_id, item_id, selling_price, purchasing_price", &["3, 1, 37, -1"]);
    write_table(&workspace, "skills", "skill_id, name, nameid", &["2, 'Light', '$1437'"]);
    workspace
}

/// Each row as its cells with bars between them, after its `id`.
fn rows(dump: &str) -> Result<Vec<String>, String> {
    let mut rows = Vec::new();
    let read = read_rows(dump, |row| {
        rows.push(format!("{}: {}", row.key("id")?, row.cells.join("|")));
        Ok(())
    });
    read.map(|()| rows).map_err(|error| error.to_string())
}

#[test]
fn dumps_of_navicat_and_of_mysqldump_are_read() {
    let dump = r#"/* it's INSERT INTO t VALUES (0) */ SET FOREIGN_KEY_CHECKS=0;
        -- isn't a row
        CREATE TABLE `t` (
          `name` set('a','b') DEFAULT '' COMMENT 'x, (y',
          `ID` decimal(10,2) NOT NULL,
          PRIMARY KEY (`ID`,`name`)
        ) ENGINE=MyISAM;
        INSERT INTO `t` VALUES ('燈, (lit);', '1');
        /*!40000 ALTER TABLE `t` DISABLE KEYS */;
        insert into `other` values ('it''s',-2),('a\'b\\',3),
          (NULL,4);
        REPLACE INTO t (id, `name`) VALUES (5, "")"#;
    assert_eq!(rows(dump).unwrap(), ["1: 燈, (lit);|1", "-2: it's|-2", r"3: a'b\|3", "4: |4", "5: 5|"]);
}

#[test]
fn damage_to_a_dump_is_told_with_its_line() {
    for (rest, error) in [
        ("VALUES (1, 'a", "2: a quote is never closed"),
        ("VALUES (1, 'a'),\n(2,", "3: the file ends in the middle of a statement"),
        ("VAL", "2: the file ends in the middle of a statement"),
        ("VALUES (1)", "2: the row has 1 values for 2 columns"),
        ("VALUES (1 'a')", "2: a value must be followed by `,` or `)`"),
        ("VALUES ('one', 'a')", "2: `id` is not a whole number"),
        ("(name) VALUES ('a')", "2: no column `id`; dump the table with its CREATE TABLE"),
    ] {
        assert_eq!(rows(&format!("CREATE TABLE t (id int, name text);\nINSERT INTO t {rest}")), Err(error.into()));
    }
}

#[test]
fn a_run_names_the_table_that_it_cannot_read() {
    let workspace = tables();
    workspace.run("demo --protocol lineage --game tables=nowhere").expect_error(2, "cannot open the tables folder");
    write_table(&workspace, "weapon", "item_id, dmg_small", &["1, 2", "2, 'many'"]);
    let run = workspace.run("demo --protocol lineage --game tables=db/Taiwan");
    run.expect_error(2, "weapon.sql:6: `dmg_small` is not a whole number");
}

#[test]
fn references_get_the_servers_words_unless_the_user_has_others() {
    let workspace = tables();
    workspace.write("names.csv", "958,Imp\n1437,Glow\n");
    let script = "bot:sleep(1) for _, item in ipairs(bot:inventory()) do print(item.name) end
        print(bot:nearest{kind = 'monster'}.name, bot:nearest{kind = 'npc'}.name)";
    let names = |settings: &str| {
        let mut scene = in_the_village(&(path_setting("tables", &workspace, "db/Taiwan") + settings), script);
        let items = [("$26", 80), ("$237", 80), ("$1487 $1437", 5), ("$2 $26 $x", 0)];
        let items = items.map(|(name, icon)| json!({"name": name, "count": 1, "icon": icon}));
        scene.send("S_INVLIST", json!({"items": items}));
        scene.wait(2.0).printed()
    };
    let stock = ["Healing potion", "Healing potion", "Scroll of light", "$2 Healing potion $x", "Goblin\tPandora"];
    assert_eq!(names(""), stock);
    let own = names(&path_setting("names", &workspace, "names.csv"));
    assert_eq!([&own[0], &own[2], &own[4]], ["Healing potion", "$1487 Glow", "Imp\tPandora"]);
}

#[test]
fn items_get_what_the_tables_say_of_them() {
    let workspace = tables();
    let script = "bot:sleep(1) for _, it in ipairs(bot:inventory()) do local raw = it.raw
        print(it.name, raw.slot or raw.heals or raw.teaches, raw.power, raw.range, raw.wearable) end";
    // The bot's class is known by the sprite with which it joins.
    let described = |sprite: u32| {
        let stage = Stage::new("lineage", &path_setting("tables", &workspace, "db/Taiwan"));
        let mut scene = listed(stage, 3, &format!("bot:join() {script}"), &["bot1"]);
        scene.send("S_OWNCHARSTATUS", json!({"object_id": OWN_ID, "hp": 9, "max_hp": 9, "level": 1}));
        scene.send("S_MAPID", json!({"map_id": 4}));
        scene.send("S_CHARPACK", json!({"object_id": OWN_ID, "x": 100, "y": 200, "gfx": sprite}));
        let items = [("$26", 80), ("$3370", 7), ("$518", 6), ("$20", 30), ("$20", 31), ("$40", 40), ("$41", 41)];
        let items = items.map(|(name, icon)| json!({"name": name, "count": 1, "icon": icon}));
        let printed = scene.send("S_INVLIST", json!({"items": items})).wait(2.0).printed();
        printed.iter().map(|line| line.replace("\tnil", "").replace('\t', ", ")).collect::<Vec<_>>()
    };
    let for_an_elf = [
        "Healing potion, health",
        "Mana potion, mana",
        "Book(Light), true",
        "Sword, weapon, 4.5, 1, true",
        "Elven bow, weapon, 3.0, 10, true",
        "Cap, helmet, 1.0, true",
        "Plate, armour, 7.0, false",
    ];
    assert_eq!(described(ELF), for_an_elf);
    assert_eq!(described(WIZARD)[4], "Elven bow, weapon, 3.0, 10, false");
}

#[test]
fn monsters_that_look_alike_are_told_apart_by_level_and_shops_are_known() {
    let workspace = tables();
    let script = "bot:sleep(1) for _, id in ipairs{20, 23, 21} do local it = bot:nearest{id = id}
        print(it.kind, it.raw.max_health or it.raw.sells, it.raw.aggressive or it.raw.buys) end";
    let mut scene = in_the_village(&path_setting("tables", &workspace, "db/Taiwan"), script);
    scene.send("S_CHARPACK", json!({"object_id": 23, "name": "$958", "x": 103, "y": 200, "level": 29}));
    assert_eq!(scene.wait(2.0).printed(), ["monster\t3\tnil", "monster\t400\ttrue", "npc\ttrue\tnil"]);
}
