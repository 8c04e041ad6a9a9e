//! The client's archives of maps and its tables.

use std::io::Read;
use std::path::PathBuf;

use bot_core::games::parsers::dofus_files::{Archive, CellFacts, FileError, MapFile, Objects};
use serde_json::json;

use super::playing::{asked_keys, grant, place, playing_with};
use crate::support::captures;
use crate::support::program::Workspace;
use crate::support::scene::Scene;

pub fn utf(text: &str) -> Vec<u8> {
    [&(text.len() as u16).to_be_bytes(), text.as_bytes()].concat()
}

/// A .d2o table of one class. A field whose name ends in `?` is a boolean, and the others are integers.
pub fn table(fields: &[&str], rows: &[(i32, &[i32])]) -> Vec<u8> {
    let mut objects = Vec::new();
    let mut index = Vec::new();
    for (key, values) in rows {
        index.extend([*key, 7 + objects.len() as i32].map(i32::to_be_bytes).concat());
        objects.extend(1_i32.to_be_bytes());
        for (field, value) in fields.iter().zip(*values) {
            objects.extend(&value.to_be_bytes()[if field.ends_with('?') { 3 } else { 0 }..]);
        }
    }
    let int = |value: usize| (value as i32).to_be_bytes().to_vec();
    let mut file = [b"D2O".to_vec(), int(7 + objects.len()), objects, int(index.len()), index].concat();
    file.extend([int(1), int(1), utf("Row"), utf(""), int(fields.len())].concat());
    for field in fields {
        file.extend(utf(field.trim_end_matches('?')));
        file.extend(if field.ends_with('?') { -2_i32 } else { -1 }.to_be_bytes());
    }
    file
}

/// A client with three maps. 1001 is at 0,0; 1002 is right of it, and 1003 below that. A house shares 1,1 with 1003.
pub fn client(workspace: &Workspace) -> PathBuf {
    for (from, to) in [("data/common", "data/common"), ("data/i18n", "data/i18n"), ("maps", "content/maps")] {
        std::fs::create_dir_all(workspace.path(to)).unwrap();
        for entry in std::fs::read_dir(captures::path(&format!("dofus/{from}"))).unwrap().flatten() {
            std::fs::copy(entry.path(), workspace.path(to).join(entry.file_name())).unwrap();
        }
    }
    let rows: [(i32, &[i32]); 4] = [(1001, &[0, 0, 1]), (1002, &[1, 0, 1]), (1003, &[1, 1, 1]), (9, &[1, 1, 0])];
    let positions = table(&["posX", "posY", "outdoor?"], &rows);
    std::fs::write(workspace.path("data/common/MapPositions.d2o"), positions).unwrap();
    workspace.path("data")
}

/// The script starts once the bot is on cell 306 of map 1001.
fn playing(workspace: &Workspace, settings: &str, script: &str) -> Scene {
    let settings = format!("ping_every = 0\ndata = '{}'\n{settings}", client(workspace).display());
    let mut scene = playing_with("dofus", &settings, &format!("bot:sleep(1) {script}"));
    place(&mut scene, 1001, 306).wait(1.1);
    scene
}

/// Grants the walk that is asked for. Gives the cell on which it ends, and the map that is asked for there.
pub fn leave(scene: &mut Scene) -> (i64, i64) {
    let keys = asked_keys(scene);
    let end = keys.as_array().unwrap().last().unwrap().as_i64().unwrap() & 0xfff;
    let request = grant(scene, keys).wait(8.0).sent().pop().unwrap();
    assert_eq!(request["name"], "ChangeMapMessage");
    (end, request["fields"]["mapId"].as_i64().unwrap())
}

#[test]
fn maps_that_ginys_library_wrote_give_their_cells_neighbours_and_elements() {
    let files = ["maps0", "maps1"].map(|it| std::fs::read(captures::path(&format!("dofus/maps/{it}.d2p"))).unwrap());
    let archives = files.each_ref().map(|file| Archive::read(file).unwrap());
    assert_eq!(archives.each_ref().map(|it| it.link.as_deref()), [Some("maps1.d2p"), None]);
    let entries = archives.iter().flat_map(|it| &it.entries);
    let maps: Vec<_> = entries.map(|(_, entry)| MapFile::read(entry, b"").unwrap()).collect();
    assert_eq!(maps.iter().map(|map| map.id).collect::<Vec<_>>(), [1001, 1002, 1003]);
    assert_eq!(maps[1].neighbours, [-1, 1003, 1001, -4]);
    assert_eq!(maps[0].elements, [(10010, 200)]);
    assert_eq!([maps[0].cells[27].exits, maps[1].cells[532].exits], [1, 4 | 16]);
    for map in maps {
        let facts = |cell: usize| {
            let CellFacts { is_open, is_open_in_fight, is_see_through, .. } = map.cells[cell];
            [is_open, is_open_in_fight, is_see_through].map(u8::from)
        };
        // Plain ground, a wall, one barred in fights, one barred outside them, a paddock, and no floor.
        let expected = [[1, 1, 1], [0, 0, 0], [1, 0, 1], [0, 1, 1], [1, 1, 1], [0, 0, 0]];
        assert_eq!([300, 303, 100, 101, 102, 103].map(facts), expected);
    }
}

#[test]
fn an_early_map_has_other_flags_and_needs_its_key() {
    let mut body = vec![0; 9 + 16 + 4 + 9];
    // Sound settings with an echo, no fixtures, the checksums, and no layers.
    body.extend([0, 1, 0, 0, 0, 9].iter().chain(&[0; 11]));
    for flags in [3, 1 | 4, 2 | 1 | 128].into_iter().cycle().take(560) {
        body.extend([0, flags, 0, 0, 0, 0]);
    }
    let encrypted = body.iter().zip(b"key".iter().cycle()).map(|(byte, mask)| byte ^ mask);
    let file: Vec<u8> = [b'M', 8, 0, 0, 0, 5, 1, 1, 0, 0, 0, 0].into_iter().chain(encrypted).collect();
    let map = MapFile::read(&file, b"key").unwrap();
    let facts = map.cells[..3].iter().map(|it| [it.is_open, it.is_open_in_fight, it.is_see_through].map(u8::from));
    assert_eq!(facts.collect::<Vec<_>>(), [[1, 1, 1], [1, 0, 0], [0, 1, 1]]);
    assert_eq!(MapFile::read(&file, b"other").unwrap_err(), FileError::WrongKey);
    assert_eq!(MapFile::read(b"M\x0c", b"").unwrap_err(), FileError::MapVersion(12));
}

#[test]
fn small_files_that_would_fill_the_memory_are_refused() {
    let mut map = Vec::new();
    flate2::read::ZlibEncoder::new(&vec![b'M'; 5 << 20][..], flate2::Compression::fast())
        .read_to_end(&mut map)
        .unwrap();
    assert_eq!(MapFile::read(&map, b"").unwrap_err(), FileError::HugeMap);
    assert_eq!(Objects::read(table(&[&"n".repeat(129)], &[])).unwrap_err(), FileError::LongName);
}

#[test]
fn coordinates_lead_over_the_clients_exits_to_the_outdoor_map() {
    let script = "print(bot:coordinates()) walk(bot.walk_to, {map = '1, 1'}) print(bot:coordinates())";
    let mut scene = playing(&Workspace::new(), "", script);
    assert_eq!(leave(&mut scene), (279, 1002));
    assert_eq!(leave(place(&mut scene, 1002, 294)).1, 1003);
    assert_eq!(place(&mut scene, 1003, 8).wait(0.1).printed(), ["0,0", "arrived 8", "1,1"]);
}

#[test]
fn a_side_is_left_once_and_one_without_an_exit_fails() {
    let script = "for _, map in ipairs{'top', 'north', '9,9', 'right'} do walk(bot.walk_to, {map = map}) end";
    let mut scene = playing(&Workspace::new(), "", script);
    assert_eq!(leave(&mut scene), (279, 1002));
    let printed = place(&mut scene, 77, 294).wait(0.1).printed();
    assert_eq!(printed, ["blocked 306", "script 306", "blocked 306", "arrived 294"]);
}

#[test]
fn an_exit_can_lead_elsewhere_than_to_the_map_that_is_asked_for() {
    let by_table = Workspace::new();
    client(&by_table);
    let overrides = table(&["rightMapId", "topMapId"], &[(1001, &[55, -1])]);
    std::fs::write(by_table.path("data/common/MapScrollActions.d2o"), overrides).unwrap();
    let by_user = Workspace::new();
    let maps = by_user.write("maps.toml", "[1001]\nexits.55.side = 'right'").path("maps.toml");
    for (workspace, settings) in [(by_table, String::new()), (by_user, format!("maps = '{}'", maps.display()))] {
        let mut scene = playing(&workspace, &settings, "walk(bot.walk_to, {map = 55})");
        assert_eq!(leave(&mut scene), (279, 1002));
        assert_eq!(place(&mut scene, 55, 294).wait(0.1).printed(), ["arrived 294"]);
    }
}

#[test]
fn the_clients_walls_are_walked_around() {
    let mut scene = playing(&Workspace::new(), "", "walk(bot.walk_to, {cell = 303}) walk(bot.walk_to, {cell = 302})");
    assert_eq!(scene.printed(), ["blocked 306"]);
    assert_ne!(asked_keys(&mut scene), json!([0x4000 + 306, 0x4000 + 302]));
}

#[test]
fn a_script_reads_any_table() {
    let script = "local house = bot:game_data('MapPositions', 9)
        print(house.posX, house.outdoor, bot:game_data('MapPositions', 2), #bot:game_data('MapPositions'))
        print(select(2, pcall(bot.game_data, bot, '../i18n/x', 1)).message)
        print(select(2, pcall(bot.game_data, bot, 'Pets', 1)).message:match('Pets.d2o: it is not there'))";
    let workspace = Workspace::new();
    let expected = ["1\tfalse\tnil\t4", "`../i18n/x` is not the name of a table, such as `Items`"];
    let printed = playing(&workspace, "", script).wait(0.1).printed();
    assert_eq!(printed, [expected[0], expected[1], "Pets.d2o: it is not there"]);
}
