//! Walking over chunks, on a virtual clock.

use serde_json::{Value as Json, json};

use super::session::logging_in;
use crate::support::scene::{Scene, Stage};

// States that are the same from 1.21.5 to 26.1, and the first two in every version.
const AIR: u8 = 0;
const STONE: u8 = 1;
const WATER: u8 = 86;
const LAVA: u8 = 102;
const PALETTE: [u8; 4] = [AIR, STONE, WATER, LAVA];
/// Of the dimension, which is one section high.
const BOTTOM: i32 = -16;

/// The state at x, height above the bottom, and z.
type Land = fn(i32, i32, i32) -> u8;

fn flat(_: i32, y: i32, _: i32) -> u8 {
    if y < 5 { STONE } else { AIR }
}

fn chunk(number: i32, land: Land, x: i32, z: i32) -> Json {
    let index =
        |it: i32| PALETTE.iter().position(|&state| state == land(16 * x + it % 16, it / 256, 16 * z + it / 16 % 16));
    let word = |word: i32| (0..16).fold(0, |bits, it| bits | (index(16 * word + it).unwrap() as u64) << (4 * it));
    let (counts, lengths): (&[u8], [&[u8]; 2]) =
        (if number >= 775 { &[0; 4] } else { &[0; 2] }, if number >= 770 { [&[], &[]] } else { [&[0x80, 2], &[0]] });
    let words: Vec<u8> = (0..256).flat_map(|it| word(it).to_be_bytes()).collect();
    let bytes = [counts, &[4, 4], &PALETTE, lengths[0], &words, &[0, 0], lengths[1]].concat();
    json!({"x": x, "z": z, "chunkData": hex::encode(bytes), "heightmaps": if number >= 770 { json!([]) } else { compound(json!({})) }})
}

fn compound(members: Json) -> Json {
    json!({"type": "compound", "name": "", "value": members})
}

fn enter(scene: &mut Scene, number: i32) {
    let heights = json!({"min_y": {"type": "int", "value": BOTTOM}, "height": {"type": "int", "value": 16}});
    let unnamed = |members: Json| json!({"type": "compound", "value": members});
    let entry = json!({"name": {"type": "string", "value": "a:b"}, "element": unnamed(heights.clone())});
    let list = json!({"type": "list", "value": {"type": "compound", "value": [entry]}});
    let codec = json!({"minecraft:dimension_type": unnamed(json!({"value": list}))});
    scene.send("success", json!({}));
    if number >= 764 {
        let entries = json!([{"key": "a:other"}, {"key": "a:b", "value": unnamed(heights.clone())}]);
        let registry = json!({"codec": unnamed(codec.clone()), "id": "minecraft:dimension_type", "entries": entries});
        scene.send("registry_data", registry).send("finish_configuration", json!({}));
    }
    let login = json!({"dimensionCodec": compound(codec), "dimension": compound(heights), "worldType": "a:b", "worldState": {"dimension": 1}});
    scene.send("login", login).send("position", json!({"x": 0.5, "y": BOTTOM + 5, "z": 0.5}));
}

fn send_land(scene: &mut Scene, number: i32, land: Land) {
    for (x, z) in (-2..2).flat_map(|x| (-2..2).map(move |z| (x, z))) {
        scene.send("map_chunk", chunk(number, land, x, z));
    }
    scene.sent();
}

fn walking(land: Land, walk: &str) -> Scene {
    let script =
        format!("bot:join() local ok, it = pcall(function() {walk} end) print(ok or it.message) bot:sleep(999)");
    let mut scene = logging_in("26.1", &script);
    enter(&mut scene, 775);
    send_land(&mut scene, 775, land);
    scene
}

/// Each position sent, with y counted from the bottom.
fn trail(scene: &mut Scene, seconds: f64) -> Vec<[f64; 3]> {
    let sent = scene.wait(seconds).sent();
    let moves = sent.iter().filter(|it| it["name"].as_str().unwrap().starts_with("position"));
    let points = moves.map(|it| ["x", "y", "z"].map(|axis| it["fields"][axis].as_f64().unwrap()));
    points.map(|[x, y, z]| [x, y - f64::from(BOTTOM), z]).collect()
}

/// Where the bot is after some seconds, to a fiftieth of a block.
fn waits_at(scene: &mut Scene, seconds: f64) -> [f64; 3] {
    trail(scene, seconds).last().unwrap().map(|axis| (axis * 50.0).round() / 50.0)
}

#[track_caller]
fn assert_keeps_out_of_blocks(trail: &[[f64; 3]], land: Land) {
    for &[x, y, z] in trail {
        for (dx, dz) in [(-0.3, -0.3), (-0.3, 0.3), (0.3, -0.3), (0.3, 0.3)] {
            let state = |dy: f64| land((x + dx).floor() as i32, (y + dy).floor() as i32, (z + dz).floor() as i32);
            assert!([0.0, 0.9, 1.79].map(state).iter().all(|it| [AIR, WATER].contains(it)), "at {x}, {y}, {z}");
        }
    }
}

#[test]
fn every_generation_of_chunks_and_dimensions_is_walked_on() {
    let walled: Land = |x, y, z| if x == 3 && z < 4 && z > -9 && y < 8 { STONE } else { flat(x, y, z) };
    for (version, number) in
        [("1.18", 757), ("1.19", 759), ("1.20.2", 764), ("1.20.6", 766), ("1.21.5", 770), ("26.1", 775)]
    {
        let mut scene = logging_in(version, "bot:join() bot:walk_to{x = 6.25, z = 0.75} print('there')");
        enter(&mut scene, number);
        // The walk waits for its chunks.
        assert!(trail(&mut scene, 1.0).iter().all(|it| *it == [0.5, 5.0, 0.5]), "{version}");
        send_land(&mut scene, number, walled);
        let trail = trail(&mut scene, 10.0);
        assert_eq!((scene.printed(), trail.last()), (vec!["there".into()], Some(&[6.25, 5.0, 0.75])), "{version}");
        assert_keeps_out_of_blocks(&trail, walled);
    }
}

#[test]
fn it_jumps_up_drops_safely_swims_and_keeps_off_lava() {
    let course: Land = |x, y, z| match (x, y) {
        (2, 5) | (3, 5..=6) | (4, 5..=7) => STONE,
        (7..=9, 2..=4) => WATER,
        (12, 4) if z != 5 => LAVA,
        _ => flat(x, y, z),
    };
    let mut scene = walking(course, "bot:walk_to({x = 15.5, z = 0.5}, {sprint = false})");
    let trail = trail(&mut scene, 15.0);
    assert_eq!((scene.printed(), trail.last()), (vec!["true".into()], Some(&[15.5, 5.0, 0.5])));
    assert_keeps_out_of_blocks(&trail, course);
    assert!(trail.iter().any(|it| it[1] == 8.0) && trail.iter().any(|it| it[0].floor() == 8.0 && it[1] < 5.0));
    assert!(trail.iter().all(|it| it[1] > 3.4), "the head stays above the water");
    assert!(trail.iter().all(|it| it[0].floor() != 12.0 || it[2].floor() == 5.0));
    let step = |it: &[[f64; 3]]| (it[1][0] - it[0][0]).hypot(it[1][2] - it[0][2]) < 0.22 && it[1][1] - it[0][1] < 0.63;
    assert!(trail.windows(2).all(step));
}

#[test]
fn an_unreachable_goal_fails_at_once_with_the_reason() {
    let cases: [(Land, &str); 5] = [
        (|x, y, z| if (x, y) == (9, 4) { LAVA } else { flat(x, y, z) }, "there is nowhere safe to stand there"),
        (|x, y, z| if (x, z) == (9, 0) && y < 7 { STONE } else { flat(x, y, z) }, "it is walled in, or too high"),
        (|x, y, z| if x.abs().max(z.abs()) == 3 && y < 7 { STONE } else { flat(x, y, z) }, "no way leads there"),
        // A drop of four blocks.
        (|x, y, z| if x > 4 && y > 0 { AIR } else { flat(x, y, z) }, "no way leads there"),
        // A gap of four.
        (|x, y, z| if (4..8).contains(&x) { AIR } else { flat(x, y, z) }, "no way leads there"),
    ];
    for (land, reason) in cases {
        let printed = walking(land, "bot:walk_to{x = 9.5, z = 0.5}").wait(0.1).printed().concat();
        assert!(printed.contains(&format!("cannot walk to 9.5, 0.5: {reason}")), "{printed} for {reason}");
    }
    let wall: Land = |x, y, z| if (x, z) == (1, 0) && y < 7 { STONE } else { flat(x, y, z) };
    assert!(walking(wall, "bot:step('e')").wait(0.1).printed().concat().contains("cannot walk to 1.5, 0.5"));
}

#[test]
fn a_far_goal_is_approached_as_chunks_come_and_given_up_when_they_stop() {
    let mut scene = walking(flat, "bot:walk_to{x = 40.5, z = 0.5} print('there') bot:walk_to{x = 1e300, z = 0.5}");
    assert_eq!(waits_at(&mut scene, 10.0), [31.5, 5.0, 0.5]);
    scene.send("map_chunk", chunk(775, flat, 2, 0));
    assert!(trail(&mut scene, 30.0).contains(&[40.5, 5.0, 0.5]));
    let printed = scene.printed();
    assert!(
        printed[0] == "there" && printed[1].ends_with("the server has sent no terrain that leads there"),
        "{printed:?}"
    );
}

#[test]
fn a_server_that_is_slow_with_its_chunks_is_waited_for() {
    // Neither the bot's own chunk nor the goal's comes within the 30 s that a walk may make no progress for.
    let mut scene = logging_in("26.1", "bot:join() bot:walk_to{x = 20.5, z = 0.5} print('there')");
    enter(&mut scene, 775);
    scene.send("update_view_position", json!({}));
    for (x, z) in [(0, 0), (-1, 0), (0, -1), (-1, -1), (1, 0)] {
        let is_waiting = |it: &[f64; 3]| it[1] == 5.0 && it[0] < 15.7;
        assert!(trail(&mut scene, 20.0).iter().all(is_waiting) && scene.printed().is_empty());
        scene.send("map_chunk", chunk(775, flat, x, z));
    }
    assert_eq!(scene.wait(5.0).printed(), ["there"]);

    // The goal's chunk has come, but not the one that the way goes through.
    let walled: Land = |x, y, z| if x == 3 && z >= 0 && y < 8 { STONE } else { flat(x, y, z) };
    let mut scene = logging_in("26.1", "bot:join() bot:walk_to{x = 6.5, z = 0.5} print('there')");
    enter(&mut scene, 775);
    scene.send("map_chunk", chunk(775, walled, 0, 0)).wait(20.0).send("map_chunk", chunk(775, walled, 0, -1));
    assert_eq!(scene.wait(5.0).printed(), ["there"]);
}

#[test]
fn a_chunk_that_is_left_out_is_walked_round() {
    let mut scene = walking(flat, "bot:walk_to{x = 70.5, z = 0.5}");
    for (x, z) in [(2, -1), (2, 1), (3, -1), (3, 0), (3, 1)] {
        scene.send("map_chunk", chunk(775, flat, x, z));
    }
    assert_eq!(waits_at(&mut scene, 20.0), [63.5, 5.0, 0.5]);
}

#[test]
fn a_long_search_takes_several_ticks_and_the_same_course_each_time() {
    // The only way through the wall is at its far end, so most of the 6,000 places before it are tried.
    let walled: Land = |x, y, z| if x == 30 && z < 63 && y < 8 { STONE } else { flat(x, y, z) };
    let trails = [(); 2].map(|()| {
        let mut scene = walking(walled, "bot:walk_to{x = 31.5, z = -60.5}");
        for (x, z) in (-2..2).flat_map(|x| [-4, -3, 2, 3].map(|z| (x, z))) {
            scene.send("map_chunk", chunk(775, walled, x, z));
        }
        assert!(trail(&mut scene, 0.12).iter().all(|it| *it == [0.5, 5.0, 0.5]));
        let trail = trail(&mut scene, 25.0);
        scene.send("keep_alive", json!({})).wait(25.0);
        assert_eq!(scene.printed(), ["true"]);
        trail
    });
    assert_eq!(trails[0], trails[1]);
}

#[test]
fn explorers_spread_out() {
    let script = std::fs::read_to_string(crate::support::program::script("explore.lua")).unwrap();
    let mut scene =
        logging_in("26.1", &format!("bot.vars.stride = 12 local run = (function() {script} end)() run(bot)"));
    enter(&mut scene, 775);
    send_land(&mut scene, 775, flat);
    let [x, _, z] = *trail(&mut scene, 6.0).last().unwrap();
    // The first bot's bearing is 137.5 degrees from east.
    assert!(x < -12.0 && z > 12.0 && scene.failure().is_empty(), "{x}, {z}");
}

#[test]
fn changed_blocks_and_setbacks_are_planned_around() {
    let mut scene = walking(flat, "bot:walk_to{x = 12.5, z = 0.5}");
    let records = [5, 6].map(|y| i32::from(STONE) << 12 | 4 << 8 | y);
    scene
        .wait(0.2)
        .send("multi_block_change", json!({"chunkCoordinates": {"x": 0, "y": -1, "z": 0}, "records": records}));
    scene.send("block_change", json!({"location": {"x": 8, "y": BOTTOM + 5, "z": 0}, "type": LAVA}));
    let changed: Land = |x, y, z| if matches!((x, y, z), (4, 5..=6, 0) | (8, 5, 0)) { STONE } else { flat(x, y, z) };
    assert_keeps_out_of_blocks(&trail(&mut scene, 9.0), changed);
    assert_eq!(scene.printed(), ["true"]);

    // The server knows of a pillar that the bot does not.
    let (mut scene, mut setbacks) = (walking(flat, "bot:walk_to{x = 6.5, z = 0.5}"), 0);
    for _ in 0..200 {
        if trail(&mut scene, 0.05).iter().any(|it| (it[0].floor(), it[2].floor()) == (3.0, 0.0)) {
            scene.send("position", json!({"x": 2.5, "y": BOTTOM + 5, "z": 0.5}));
            setbacks += 1;
        }
    }
    assert_eq!((scene.printed(), setbacks), (vec!["true".into()], 2));
}

#[test]
fn slabs_and_open_doors_let_it_through_but_fences_and_shut_doors_do_not() {
    let wall: Land = |x, y, z| if x == 3 && y < 9 { STONE } else { flat(x, y, z) };
    let (slab, fence, open_door, shut_door) = (13333, 6996, [5712, 5704], [5714, 5706]);
    let cases: [(&[i32], _); 4] =
        [(&[slab, 0, 0], Some(5.5)), (&open_door, Some(5.0)), (&[fence, 0, 0, 0], None), (&shut_door, None)];
    for (gap, height) in cases {
        let mut scene = walking(wall, "bot:walk_to{x = 6.5, z = 0.5}");
        for (state, y) in gap.iter().zip(5..) {
            scene.send("block_change", json!({"location": {"x": 3, "y": BOTTOM + y, "z": 0}, "type": state}));
        }
        let in_gap = trail(&mut scene, 5.0).into_iter().find(|it| (3.35..3.65).contains(&it[0])).map(|it| it[1]);
        assert_eq!((in_gap, scene.printed() == ["true"]), (height, height.is_some()), "{gap:?}");
    }
}

#[test]
fn a_still_bot_falls_when_its_floor_goes_but_not_when_the_chunk_does() {
    let mut scene = walking(flat, "bot:walk_to{x = 0.5, z = 0.5}");
    let dig = |scene: &mut Scene, y: i32| {
        scene.send("block_change", json!({"location": {"x": 0, "y": BOTTOM + y, "z": 0}, "type": AIR})).sent();
    };
    dig(scene.wait(1.0), 4);
    let heights: Vec<_> = trail(&mut scene, 0.5).iter().map(|it| (it[1] * 100.0).round()).collect();
    assert_eq!(heights, [492.0, 477.0, 454.0, 423.0, 400.0]);
    dig(scene.send("unload_chunk", json!({"chunkX": 0, "chunkZ": 0})), 3);
    assert!(trail(&mut scene, 3.0).iter().all(|it| it[1] == 4.0));
}

#[test]
fn without_terrain_the_walk_is_straight() {
    let script = "bot:join() bot:step('e') print('there')";
    let mut scene = Stage::new("minecraft@26.1", "terrain = false").play(script);
    enter(&mut scene, 775);
    send_land(&mut scene, 775, |_, _, _| STONE);
    assert_eq!(scene.wait(0.3).printed(), ["there"]);

    // A server that describes a dimension and sends no chunks.
    let mut scene = logging_in("26.1", script);
    enter(&mut scene, 775);
    assert_eq!((scene.wait(4.0).printed().len(), scene.wait(2.0).printed().len()), (0, 1));
}
