//! `Server.MirDB` and the NPCs' scripts beside it.

use serde_json::json;

use super::playing;
use crate::support::program::Workspace;

/// The map and tile that it is on, and those that it leads to.
pub type Exit = ([i32; 3], [i32; 3]);

/// Maps 1 to 4.
pub const MAPS: [&str; 4] = ["Field", "House", "Cellar", "Island"];
/// Where the one NPC stands on map 1.
pub const FERRYMAN: (i32, i32) = (16, 10);

/// Writes fields as Crystal's `BinaryWriter` does.
#[derive(Default)]
struct Writer(Vec<u8>);

impl Writer {
    fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.0.extend(bytes);
        self
    }

    fn zeros(&mut self, count: usize) -> &mut Self {
        self.bytes(&vec![0; count])
    }

    fn ints(&mut self, numbers: &[i32]) -> &mut Self {
        self.0.extend(numbers.iter().flat_map(|number| number.to_le_bytes()));
        self
    }

    fn text(&mut self, text: &str) -> &mut Self {
        self.bytes(&[text.len() as u8]).bytes(text.as_bytes())
    }
}

/// A database of version 83 or 117, whose records have the sizes that Crystal's have. Both of its monsters are shown
/// as `Deer`, and map 1 has more of the second.
pub fn database(version: i32, exits: &[Exit]) -> Vec<u8> {
    let by_age = |old: usize, new: usize| if version == 83 { old } else { new };
    let mut file = Writer::default();
    file.ints(&[version]).zeros(36).ints(&[4]);
    for (index, name) in (1..).zip(MAPS) {
        file.ints(&[index]).text(name).text("Title").zeros(5).ints(&[1]).zeros(11).ints(&[2]);
        for (monster, count) in [(1, 5), (2, if index == 1 { 30 } else { 1 })] {
            file.ints(&[monster, 9, 9]).bytes(&[count, 0]).zeros(5).text("route").zeros(9);
        }
        let own: Vec<_> = exits.iter().filter(|(from, _)| from[0] == index).collect();
        file.ints(&[own.len() as i32]);
        for (from, to) in own {
            file.ints(&[to[0], from[1], from[2], to[1], to[2]]).zeros(by_age(6, 11));
        }
        file.zeros(2).text("Field").zeros(21).ints(&[1]).zeros(11).zeros(by_age(8, 27));
    }
    file.ints(&[1, 1]).text("Sword").zeros(by_age(71, 36)).bytes(&[1]).text("Sharp");
    file.ints(&[2]);
    for (index, name, level, health) in [(1, "Deer1", 50, 1200), (2, "Deer", 12, 25)] {
        file.ints(&[index]).text(name).bytes(&[4, 0, 2, 0, level, 0, 7, 0]);
        if version == 83 {
            file.ints(&[health]).zeros(35);
        } else {
            file.ints(&[2]).bytes(&[5]).ints(&[3]).bytes(&[12]).ints(&[health]).zeros(13).text("drops").zeros(2);
        }
    }
    file.ints(&[1, 1, 1, 1, 77, 0]).text("Town\\Ferry").text("Ferryman").ints(&[FERRYMAN.0, FERRYMAN.1]);
    file.zeros(13).text("Monday").text("").zeros(by_age(8, 15));
    file.0
}

/// A server's folder, and the setting that names its database.
pub fn server_folder(database: &[u8], script: &str) -> (Workspace, String) {
    let folder = Workspace::new();
    std::fs::write(folder.path("Server.MirDB"), database).unwrap();
    std::fs::create_dir_all(folder.path("envir/npcs/town")).unwrap();
    // As Notepad saves it.
    std::fs::write(folder.path("envir/npcs/town/FERRY.txt"), format!("\u{feff}{}", script.replace('\n', "\r\n")))
        .unwrap();
    let setting = format!("database = '{}'\n", folder.path("Server.MirDB").display());
    (folder, setting)
}

#[test]
fn monsters_and_npcs_are_described_from_an_old_database_or_a_new_one() {
    let shop = "[@Main]\n<Trade/@BuySell> <Mend/@repair/Red> <Lost/@storage>\n[@BUYSELL]\n[@Repair]\n[@SELL]\n";
    let script = "bot:track() bot:join() bot:sleep(1)
        for _, it in ipairs(bot:entities()) do
            print(it.name, it.raw.level, it.raw.max_health, it.raw.sells, it.raw.buys, it.raw.repairs, it.raw.stores)
        end";
    for version in [83, 117] {
        let (_folder, setting) = server_folder(&database(version, &[([1, 2, 3], [2, 4, 5])]), shop);
        let mut scene = playing(&setting, script);
        let place = |x| json!({"X": x, "Y": 10});
        scene.send("ObjectMonster", json!({"ObjectID": 1, "Name": "Deer", "Image": 4, "Location": place(11)}));
        scene.send("ObjectMonster", json!({"ObjectID": 2, "Name": "Deer", "Image": 9, "Location": place(12)}));
        scene.send("ObjectNPC", json!({"ObjectID": 3, "Name": "Ferryman", "Location": place(FERRYMAN.0)}));
        assert_eq!(
            scene.wait(1.0).printed().join("; ").replace('\t', " "),
            "Deer 12 25 nil nil nil nil; Deer nil nil nil nil nil nil; Ferryman nil nil true true true nil"
        );
    }
}

#[test]
fn a_damaged_database_stops_the_run_before_it_starts() {
    let whole = database(117, &[]);
    let with_count = |count: i32| [&whole[..40], &count.to_le_bytes(), &whole[44..]].concat();
    let cases = [
        (Vec::new(), "its header cannot be read at byte 0"),
        (b"[General]\r\n".to_vec(), "a Server.MirDB has 60 to 117"),
        (database(118, &[]), "it begins with version 118"),
        (whole[..99].to_vec(), "its maps cannot be read at byte"),
        (whole[..whole.len() - 1].to_vec(), "its NPCs cannot be read at byte"),
        (with_count(-1), "its maps cannot be read at byte 44"),
        (with_count(i32::MAX), "it is damaged, or a fork has changed the format"),
    ];
    for (file, error) in cases {
        server_folder(&file, "").0.run("demo --protocol mir2 --game database=Server.MirDB").expect_error(2, error);
    }
    Workspace::new().run("demo --protocol mir2 --game database=gone").expect_error(2, "cannot use the database");
}
