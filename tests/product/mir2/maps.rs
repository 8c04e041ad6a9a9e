//! Map files, and walking over them.

use bot_core::games::mir2::maps::{Cell, Terrain};
use serde_json::Value as Json;

use super::{at, cause, playing, steps};
use crate::support::captures;
use crate::support::program::Workspace;
use crate::support::scene::Scene;

/// Each format's name, file, and rows as Crystal read them.
fn samples() -> Vec<(String, Vec<u8>, Json)> {
    let samples: Vec<Json> = serde_json::from_slice(&std::fs::read(captures::path("mir2/maps.json")).unwrap()).unwrap();
    let file = |sample: &Json| hex::decode(sample["file"].as_str().unwrap()).unwrap();
    samples.iter().map(|sample| (sample["format"].to_string(), file(sample), sample["rows"].clone())).collect()
}

/// 20 x 20 in Crystal's own format, with a wall down column 11 that has door 5 in row 12.
fn walled_field() -> Vec<u8> {
    let mut file = [&[1, 0, b'C', b'#', 20, 0, 20, 0][..], &[0; 20 * 20 * 26]].concat();
    for y in 0..20 {
        let (offset, byte) = if y == 12 { (14, 0x85) } else { (5, 0x20) };
        file[8 + (11 * 20 + y) * 26 + offset] = byte;
    }
    file
}

fn walking_on(name: &str, file: &[u8], goal: &str) -> Scene {
    let folder = Workspace::new();
    std::fs::write(folder.path(name), file).unwrap();
    playing(&format!("maps = '{}'", folder.path("").display()), &format!("bot:join() bot:walk_to{goal}"))
}

#[test]
fn every_format_reads_as_crystal_reads_it() {
    assert_eq!(samples().len(), 10);
    for (format, file, rows) in samples() {
        let terrain = Terrain::parse(&file).unwrap();
        let show = |x, y| match terrain.cell((x, y)) {
            Cell::Open => ".".into(),
            Cell::Wall => "#".into(),
            Cell::Door(index) => index.to_string(),
        };
        let ours: Vec<_> = (0..4).map(|y| (0..5).map(|x| show(x, y)).collect::<Vec<_>>().join(" ")).collect();
        assert_eq!(Json::from(ours), rows, "{format}");
        assert_eq!([(-1, 0), (5, 0), (0, 4)].map(|tile| terrain.cell(tile)), [Cell::Wall; 3], "{format}");
        assert!(Terrain::parse(&file[..file.len() / 3]).is_err(), "{format}");
    }
}

#[test]
fn a_walk_goes_through_the_door_and_opens_it() {
    let mut scene = walking_on("FIELD.map", &walled_field(), "{12, 13}");
    assert_eq!(steps(&mut scene), "Walk4");
    let sent = scene.send("UserLocation", at(10, 11)).wait(0.6).sent();
    assert_eq!((&sent[0]["fields"]["DoorIndex"], &sent[1]["name"]), (&5.into(), &"Run".into()));
}

#[test]
fn a_wall_or_an_unusable_map_fails_the_walk_before_any_step() {
    assert_eq!(cause(&walking_on("field.map", &walled_field(), "{11, 3}")), "blocked");
    assert!(walking_on("other.map", b"", "{9, 9}").failure().contains("on Field.map, which is not in "));
    let cut = walking_on("field.map", &walled_field()[..99], "{9, 9}").failure();
    assert!(cut.ends_with("field.map: 20 x 20 cells need 10408 bytes, but it has 99"), "{cut}");
    Workspace::new().run("demo --protocol mir2 --game maps=.").expect_error(2, "holds no .map files");
}
