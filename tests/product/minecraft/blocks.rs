//! Chunks, their changes, and what scripts see of them, on a virtual clock.

use serde_json::{Value as Json, json};

use super::session::logging_in;
use crate::support::captures;
use crate::support::scene::{Scene, Stage};

// Block ids of before 1.13, times 16.
const STONE: u16 = 1 << 4;
const LOG: u16 = 17 << 4;
const FENCE: u16 = 85 << 4;
const STAIRS: u16 = 53 << 4;
const DOOR: u16 = 64 << 4;
const CHEST: u16 = 54 << 4;
const TALL_PLANT: u16 = 175 << 4;

/// Prints the name of a block whenever the server sets the bot's health, from `places`.
fn watching(places: &str) -> String {
    format!(
        "bot:join()
        while bot:expect('update_health', {{ timeout = 999 }}) do
          local names = {{}}
          for _, place in ipairs({{ {places} }}) do table.insert(names, (bot:block_at(place) or {{ name = '-' }}).name) end
          print(table.concat(names, ' '))
        end"
    )
}

fn look(scene: &mut Scene) -> String {
    scene.send("update_health", json!({"health": 20})).wait(26.0).printed().concat()
}

fn place(scene: &mut Scene, [x, y, z]: [f64; 3]) {
    scene.send("position", json!({"x": x, "y": y, "z": z}));
}

/// A bot on 1.8, whose server compresses, that has yet to be placed.
fn entering(script: &str) -> Scene {
    let mut scene = logging_in("1.8.9", script);
    scene.send("compress", json!({"threshold": 64})).send("success", json!({}));
    scene.send("login", json!({"levelType": "default"}));
    scene
}

fn playing(script: &str) -> Scene {
    let mut scene = entering(script);
    place(&mut scene, [8.5, 16.0, 8.5]);
    scene
}

/// Sections that are each of one block, with their light and biomes.
fn sections(blocks: &[u16]) -> Vec<u8> {
    let blocks: Vec<u8> = blocks.iter().flat_map(|block| block.to_le_bytes().repeat(4096)).collect();
    let light = vec![0xff; blocks.len() / 2];
    [blocks, light, vec![1; 256]].concat()
}

fn send_chunk(scene: &mut Scene, [x, z]: [i32; 2], mask: u16, blocks: &[u16]) {
    let data = hex::encode(sections(blocks));
    scene.send("map_chunk", json!({"x": x, "z": z, "groundUp": true, "bitMap": mask, "chunkData": data}));
}

fn set(scene: &mut Scene, [x, y, z]: [i32; 3], block: u16) {
    scene.send("block_change", json!({"location": {"x": x, "y": y, "z": z}, "type": block}));
}

fn height_after(scene: &mut Scene, seconds: f64) -> Option<f64> {
    scene.wait(seconds).sent().iter().rev().find_map(|packet| packet["fields"]["y"].as_f64())
}

#[test]
fn bulk_partial_and_empty_chunks_and_every_kind_of_change_are_followed() {
    let mut scene = playing(&watching("{0, 0, 0}, {-1, 0, -16}, {-1, 32, -16}, {-2, 33, -15}"));
    let meta = json!([{"x": 0, "z": 0, "bitMap": 1}, {"x": -1, "z": -1, "bitMap": 0b101}]);
    let data = hex::encode([sections(&[STONE]), sections(&[LOG, LOG | 2])].concat());
    scene.send("map_chunk_bulk", json!({"skyLightSent": true, "meta": meta, "data": data}));
    assert_eq!(look(&mut scene), "stone oak_log birch_log birch_log");

    set(&mut scene, [-1, 32, -16], FENCE);
    let records = json!([{"horizontalPos": 0xf0, "y": 0, "blockId": CHEST}]);
    scene.send("multi_block_change", json!({"chunkX": -1, "chunkZ": -1, "records": records}));
    // The centre is rounded towards zero.
    let offsets = json!([{"x": -1, "y": 1, "z": 0}]);
    scene.send("explosion", json!({"x": -1.5, "y": 32.5, "z": -15.5, "affectedBlockOffsets": offsets}));
    assert_eq!(look(&mut scene), "stone chest oak_fence air");

    let data = hex::encode(sections(&[STONE]));
    scene.send("map_chunk", json!({"x": -1, "z": -1, "groundUp": false, "bitMap": 0b100, "chunkData": data}));
    assert_eq!(look(&mut scene), "stone chest stone stone");

    send_chunk(&mut scene, [-1, -1], 0, &[]);
    assert_eq!(look(&mut scene), "stone - - -");
    scene.send("respawn", json!({"dimension": -1, "levelType": "default"}));
    assert_eq!(look(&mut scene), "- - - -");
}

#[test]
fn a_damaged_chunk_is_known_as_far_as_it_is_whole() {
    let mut scene = playing(&watching("{0, 0, 0}, {0, 16, 0}, {16, 0, 0}"));
    send_chunk(&mut scene, [0, 0], 0xffff, &[STONE]);
    // The second has more chunks than any server sends.
    for (count, data) in [(1000, vec![0]), (5000, sections(&[STONE]))] {
        let meta = vec![json!({"x": 1, "z": 0, "bitMap": 1}); count];
        scene.send("map_chunk_bulk", json!({"meta": meta, "data": hex::encode(data)}));
    }
    set(&mut scene, [0, 300, 0], STONE);
    assert_eq!((look(&mut scene), scene.failure()), ("stone - -".into(), String::new()));
}

#[test]
fn a_server_cannot_make_a_bot_hold_chunks_without_end() {
    let mut scene = playing(&watching("{0, 0, 0}, {16 * 2000, 0, 0}"));
    for x in 0..=2000 {
        // Each says that it is of full height, and is counted so before it is read.
        let meta = json!([{"x": x, "z": 0, "bitMap": 0xffff}]);
        let data = if x % 2000 == 0 { hex::encode(sections(&[STONE])) } else { "00".repeat(64) };
        scene.send("map_chunk_bulk", json!({"meta": meta, "data": data}));
    }
    assert_eq!(look(&mut scene), "stone -");
}

#[test]
fn old_blocks_get_the_properties_that_their_neighbours_give_them() {
    let script = "bot:join() bot:expect('update_health')
        local function at(x, y, z) return bot:block_at{ x, y, z }.properties end
        print(at(1, 16, 1).east, at(1, 16, 1).south, at(1, 16, 1).north, at(1, 16, 1).west)
        print(at(5, 16, 5).shape, at(6, 16, 5).shape, at(5, 16, 8).shape)
        print(at(9, 16, 1).hinge, at(9, 17, 1).facing, at(9, 17, 1).open)
        print(at(12, 16, 1).type, at(13, 16, 1).type, #bot:find_blocks('peony'), #bot:find_blocks('sunflower'))";
    let mut scene = playing(script);
    send_chunk(&mut scene, [0, 0], 1, &[STONE]);
    let (east, south, north) = (STAIRS, STAIRS | 2, STAIRS | 3);
    for (at, block) in [
        ([1, 16, 1], FENCE),
        ([2, 16, 1], FENCE),
        ([1, 16, 2], STONE),
        ([1, 16, 0], 20 << 4),
        ([5, 16, 5], east),
        ([6, 16, 5], north),
        ([5, 16, 8], east),
        ([4, 16, 8], south),
        ([9, 16, 1], DOOR | 4 | 1),
        ([9, 17, 1], DOOR | 8),
        ([12, 16, 1], CHEST | 2),
        ([13, 16, 1], CHEST | 2),
        ([3, 16, 12], TALL_PLANT | 5),
        ([3, 17, 12], TALL_PLANT | 8),
    ] {
        set(&mut scene, at, block);
    }
    scene.send("update_health", json!({"health": 20})).wait(26.0);
    let expected =
        ["true\ttrue\tfalse\tfalse", "outer_left\tstraight\tinner_right", "left\tsouth\ttrue", "left\tright\t2\t0"];
    assert_eq!(scene.printed(), expected);
}

#[test]
fn blocks_are_found_nearest_first_once_their_chunks_have_come() {
    let script = "bot:join()
        local function show(query)
          local found = {}
          for _, it in ipairs(bot:find_blocks(query)) do table.insert(found, ('%s %d %d %d'):format(it.name, it.x, it.y, it.z)) end
          print(table.concat(found, ', '))
        end
        show{ name = 'spruce_log', count = 1 }
        show{ name = '*_log', count = 3 }
        show{ name = { 'oak_log', 'cherry_log' }, within = 5 }
        show{ name = 'birch_log', properties = { axis = 'x' }, within = math.huge }
        print(#bot:find_blocks{ name = 'stone', within = 999, count = 4096 }, #bot:find_blocks{ name = 'stone', within = 1 })";
    let mut scene = playing(script);
    send_chunk(scene.wait(3.0), [0, 0], 1, &[STONE]);
    set(&mut scene, [8, 19, 8], LOG);
    set(&mut scene, [0, 60, 0], LOG | 6);
    set(&mut scene, [6, 16, 8], LOG | 2);
    assert_eq!(scene.wait(1.0).printed(), [""; 0]);
    send_chunk(&mut scene, [1, 0], 0b10, &[LOG | 1]);
    let expected = [
        "spruce_log 16 16 8",
        "birch_log 6 16 8, oak_log 8 19 8, spruce_log 16 16 8",
        "oak_log 8 19 8",
        "birch_log 0 60 0",
        "4096\t1",
    ];
    assert_eq!(scene.wait(26.0).printed(), expected);
}

#[test]
fn a_search_for_blocks_waits_for_a_slow_servers_chunks() {
    let mut scene = playing("bot:join() print(bot:find_blocks{ name = 'oak_log', within = 48, count = 1 }[1].x)");
    let near = [[1, 1], [0, 0], [-1, -1], [-1, 0], [-1, 1], [0, -1], [0, 1], [1, -1], [1, 0]];
    let pauses = [0.0, 20.0, 10.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0];
    for (place, pause) in near.into_iter().zip(pauses) {
        assert_eq!(scene.wait(pause).printed(), [""; 0]);
        send_chunk(&mut scene, place, 1, &[STONE]);
    }
    send_chunk(scene.wait(4.0), [2, 0], 0b10, &[LOG]);
    assert_eq!(scene.wait(6.0).printed(), ["32"]);
}

#[test]
fn a_search_finds_a_block_that_was_set_while_it_waited_for_chunks() {
    let mut scene = playing("bot:join() print(#bot:find_blocks('chest'))");
    send_chunk(&mut scene, [0, 0], 1, &[STONE]);
    set(scene.wait(1.0), [9, 16, 9], CHEST | 2);
    assert_eq!(scene.wait(30.0).printed(), ["1"]);
}

#[test]
fn a_wrong_query_is_refused_with_the_reason() {
    for (call, reason) in [
        ("find_blocks{ name = 'oak_lgo' }", "there is no block `oak_lgo`; did you mean `oak_log`?"),
        ("find_blocks{ name = 'stone', radius = 3 }", "at most `within`, `count` and `properties`"),
        ("find_blocks{ name = 'stone', count = 1e9 }", "whose `count` is from 1 to 4096"),
        (
            "find_blocks{ name = 'wheat', properties = { age = 9 } }",
            "no such block has age=9; one of them is wheat[age=0]",
        ),
        ("block_at{ x = 1, z = 2 }", "expected a table with x, y and z"),
    ] {
        let failure = playing(&format!("bot:join() bot:{call}")).wait(0.1).failure();
        assert!(failure.contains(reason), "{failure}");
    }
    let mut scene = Stage::new("minecraft@1.8.9", "terrain = false").play("bot:join() bot:block_at{ 0, 0, 0 }");
    place(scene.send("success", json!({})).send("login", json!({})), [0.0; 3]);
    assert!(scene.wait(0.1).failure().starts_with("unsupported"));
}

#[test]
fn a_script_that_listens_to_chunks_gets_them_and_so_does_the_terrain() {
    let script = format!("bot:on('map_chunk', function(p) print(#p.chunkData, '') end) {}", watching("{0, 0, 0}"));
    let mut scene = playing(&script);
    send_chunk(&mut scene, [0, 0], 1, &[STONE]);
    assert_eq!(look(&mut scene), "12544\tstone");
}

#[test]
fn a_bot_that_only_idles_stands_on_what_came_before_or_after_it_was_placed() {
    let mut scene = entering(super::session::STAY);
    for x in -3..3 {
        send_chunk(&mut scene, [x, 0], if x == 1 { 0b10 } else { 1 }, &[STONE]);
    }
    // Its middle is over the low chunk, and its edge over the high one.
    place(&mut scene, [15.9, 35.0, 8.5]);
    assert_eq!(height_after(&mut scene, 3.0), Some(32.0));

    // The server does not send a chunk again when it moves the bot within its view.
    send_chunk(&mut scene, [5, 0], 1, &[STONE]);
    set(&mut scene, [-40, 16, 8], STONE);
    for (x, floor) in [(-39.5, 17.0), (88.5, 16.0), (8.5, 16.0)] {
        place(&mut scene, [x, 20.0, 8.5]);
        assert_eq!(height_after(&mut scene, 3.0), Some(floor), "{x}");
    }
    set(&mut scene, [8, 15, 8], 0);
    assert_eq!(height_after(&mut scene, 3.0), Some(15.0));

    place(&mut scene, [808.5, 20.0, 8.5]);
    assert_eq!(height_after(&mut scene, 3.0), Some(20.0));
    send_chunk(&mut scene, [50, 0], 1, &[STONE]);
    assert_eq!(height_after(&mut scene, 3.0), Some(16.0));
}

#[test]
fn the_ground_of_recorded_servers_is_seen() {
    let script = "bot:join() local it = bot:find_blocks{ name = 'bedrock', within = 999, count = 1 }[1]
        print(it.name, bot:block_at{ it.x, it.y + 200, it.z }.name)";
    for version in ["1.8.9", "1.12.2", "1.16.5", "1.20.1", "1.21.4"] {
        let mut scene = Stage::new(&format!("minecraft@{version}"), "").account("Alice", "").play(script);
        let recorded: Vec<Json> = captures::read(&format!("minecraft/{version}-session.jsonl"));
        for line in recorded.iter().filter(|line| line["dir"] == "s2c" && line["name"] != "kick_disconnect") {
            scene.send_wire(line["wire"].as_str().unwrap());
        }
        assert_eq!(scene.wait(26.0).printed(), ["bedrock\tair"], "{version}: {}", scene.failure());
    }
}
