//! The map and data files that users point sockbot at.

use bot_core::games::mir2::maps::{Cell, Terrain};
use bot_core::games::parsers::{Names, dofus_files, lineage_maps, lineage_sql};
use bot_core::{Accounts, Direction};
use bot_packets::games::minecraft::tables::Tables;
use serde_json::Value as Json;

use super::{Check, Target, pick, seed, unhex};
use crate::support::captures;

pub const FILES: Target = Target { name: "files", seeds, check: |mut input| pick(&mut input, &KINDS)?(input) };

const KINDS: [Check; 8] =
    [mir2_map, dofus_objects, dofus_texts, lineage_map, lineage_names, minecraft_tables, accounts, lineage_table];

fn mir2_map(file: &[u8]) -> Option<()> {
    let terrain = Terrain::parse(file).ok()?;
    let beyond = file.len() as i32;
    assert_eq!([(beyond, 0), (0, beyond), (-1, 0), (i32::MAX, 1)].map(|tile| terrain.cell(tile)), [Cell::Wall; 4]);
    Some(())
}

fn dofus_objects(file: &[u8]) -> Option<()> {
    dofus_files::read_objects(file, |_, object| assert!(object.is_object() || object.is_null())).ok()
}

fn dofus_texts(file: &[u8]) -> Option<()> {
    let texts = dofus_files::Texts::read(file.into()).ok()?;
    assert!((0..64).filter_map(|id| texts.get(id)).all(|text| text.chars().count() < file.len()));
    Some(())
}

/// A row of the table of maps, and then that map.
fn lineage_map(file: &[u8]) -> Option<()> {
    let (row, text) = str::from_utf8(file).ok()?.split_once('\n')?;
    let map = lineage_maps::Map::parse(text, lineage_maps::table_row(lineage_sql::number_rows(row).ok()?.first()?)?.1)
        .ok()?;
    for (x, y) in [(0, 0), (10, 20), (11, 21), (65535, 65535)] {
        assert!(!map.can_step((-2, y), Direction::East) && !map.can_step((x, -2), Direction::South));
        map.can_step((x, y), Direction::NorthEast);
    }
    Some(())
}

fn lineage_names(file: &[u8]) -> Option<()> {
    let text = str::from_utf8(file).ok()?;
    let names = Names::parse(text).ok()?;
    assert_eq!(names.resolve("a $ b"), "a $ b");
    names.resolve(text);
    Some(())
}

fn lineage_table(file: &[u8]) -> Option<()> {
    let text = str::from_utf8(file).ok()?;
    let read = lineage_sql::read_rows(text, |row| {
        assert!(!row.cells.is_empty());
        row.number("id").map(drop)
    });
    read.inspect_err(|error| assert!(error.line <= text.lines().count() + 1)).ok()
}

fn minecraft_tables(file: &[u8]) -> Option<()> {
    let tables = Tables::of_layers(&[str::from_utf8(file).ok()?]).ok()?;
    assert_eq!(tables.name("entities", -1), None);
    for block in tables.blocks().iter() {
        assert!(block.properties().all(|(name, value)| block.with(name, value).is_same_type(block)));
    }
    Some(())
}

fn accounts(file: &[u8]) -> Option<()> {
    let accounts = Accounts::parse(String::new(), str::from_utf8(file).ok()?, Some("x")).ok()?;
    assert_ne!(accounts.column(1, "username"), Some(""));
    Some(())
}

fn seeds() -> Vec<Vec<u8>> {
    let read = |name: &str| std::fs::read(captures::path(name)).unwrap();
    let maps: Vec<Json> = serde_json::from_slice(&read("mir2/maps.json")).unwrap();
    let mut seeds: Vec<_> = maps.iter().map(|it| seed(&[0], unhex(&it["file"]).unwrap())).collect();
    seeds.extend(["Items", "Npcs", "InfoMessages"].map(|it| seed(&[1], read(&format!("dofus/data/common/{it}.d2o")))));
    seeds.extend(["en", "fr"].map(|it| seed(&[2], read(&format!("dofus/data/i18n/i18n_{it}.d2i")))));
    seeds.extend([
        seed(&[3], "INSERT INTO `mapids` VALUES ('4', 'Land', '10', '12', '20', '21', '1');\n# note\n3,3,0\n1,2,15,"),
        seed(&[4], "# note\n67,Candle\n$68\t\\fRLamp $67"),
        seed(&[5], "// note\n[item_types] - a::9 b*3\n[item_types] @1-2 c\n[recipes] c:2:a./ab/:a,b|c\n[shapes] - 0,0,0,16,8,16\n[outlines] 0 1x2,0\n[properties] open;half=top,bottom\n[block_types] air:0:- door:1:3:axe::0:2:a"),
        seed(&[6], "Title\nteam;Username;password\nred;\"a;b\";x\n;c;"),
        seed(&[7], "/* a */ -- b\nCREATE TABLE `t` (`id` int(4), name text COMMENT 'x,y', KEY (`id`));\nINSERT INTO `t` VALUES ('1', 'it''s \\'燈'), (-2, NULL);\nREPLACE INTO t (name, id) VALUES (\"a\", 3);"),
    ]);
    seeds
}
