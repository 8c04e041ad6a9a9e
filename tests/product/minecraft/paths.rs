//! Each kind of move that a walk makes, on a strip that leaves no way round, in every generation of the physics.

use serde_json::{Value as Json, json};

use super::strip::{FLOOR, Strip, VERSIONS};

/// Twelve blocks along the strip.
const GOAL: [f64; 3] = [8.5, 0.0, 14.5];

fn walking(version: &str, arguments: &str) -> Strip {
    let walk = format!("local ok, it = pcall(bot.walk_to, bot, {arguments}) print(ok or it.message)");
    let mut strip = Strip::new(version, &walk);
    // Otherwise the strip might go on in a chunk that has not come.
    build(&mut strip, "air", [-1, -1], [0, 0]);
    strip
}

fn crossing(version: &str) -> Strip {
    walking(version, "{x = 8.5, z = 14.5}")
}

/// Heights are counted from the strip's top.
fn build(strip: &mut Strip, block: &str, heights: [i32; 2], rows: [i32; 2]) {
    strip.fill(block, FLOOR + heights[0]..=FLOOR + heights[1], rows[0]..=rows[1]);
}

#[track_caller]
fn assert_arrives(strip: &mut Strip, goal: [f64; 3]) -> Vec<[f64; 3]> {
    let trail = strip.trail(20.0);
    assert_eq!((strip.scene.printed(), trail.last()), (vec!["true".into()], Some(&goal)), "{}", strip.number);
    trail
}

#[track_caller]
fn assert_fails(strip: &mut Strip, reason: &str) {
    let printed = strip.scene.wait(28.0).printed().concat();
    assert!(printed.starts_with("cannot walk to") && printed.ends_with(reason), "{printed}, in {}", strip.number);
}

fn lowest(trail: &[[f64; 3]]) -> f64 {
    trail.iter().map(|point| point[1]).fold(f64::MAX, f64::min)
}

fn longest_stride(trail: &[[f64; 3]]) -> f64 {
    trail.windows(2).map(|pair| pair[1][2] - pair[0][2]).fold(0.0, f64::max)
}

/// The clicks on blocks of the next seconds.
fn clicks(strip: &mut Strip, seconds: f64) -> Vec<Json> {
    let sent = strip.scene.wait(seconds).sent();
    sent.into_iter().filter(|it| it["name"] == "block_place").map(|it| it["fields"].clone()).collect()
}

fn set_doors(strip: &mut Strip, door: &str, is_open: bool) {
    // Before 1.13 the upper half says nothing of its facing, nor whether it is open.
    let upper = if strip.number < 393 { String::new() } else { format!("facing=south open={is_open}") };
    build(strip, &format!("{door} half=lower facing=south open={is_open}"), [0, 0], [8, 8]);
    build(strip, &format!("{door} half=upper {upper}"), [1, 1], [8, 8]);
}

#[test]
fn it_jumps_up_blocks_and_walks_up_stairs() {
    for version in VERSIONS {
        for (block, rise) in [("stone", 0.42), ("oak_stairs facing=south", 0.5)] {
            let mut strip = crossing(version);
            for step in 0..3 {
                build(&mut strip, "stone", [step, step], [7 + step, 15]);
                build(&mut strip, block, [step, step], [6 + step, 6 + step]);
            }
            let trail = assert_arrives(&mut strip, [8.5, 3.0, 14.5]);
            let first_rise = trail.iter().map(|point| point[1]).find(|&y| y > 0.0).unwrap();
            assert!((first_rise - rise).abs() < 1e-6, "{first_rise} on {block} in {version}");
        }
    }
}

#[test]
fn it_leaps_gaps_of_up_to_three_and_the_widest_only_if_it_may_sprint() {
    for version in VERSIONS {
        for width in 1..=3 {
            let mut strip = crossing(version);
            build(&mut strip, "air", [-1, -1], [6, 5 + width]);
            assert_eq!(lowest(&assert_arrives(&mut strip, GOAL)), 0.0);
        }
        for (width, options) in [(4, "nil"), (3, "{sprint = false}")] {
            let mut strip = walking(version, &format!("{{x = 8.5, z = 14.5}}, {options}"));
            build(&mut strip, "air", [-1, -1], [6, 5 + width]);
            assert_fails(&mut strip, "no way leads there");
        }
    }
}

#[test]
fn it_does_not_leap_over_lava() {
    let mut strip = crossing("26.1");
    build(&mut strip, "lava", [-1, -1], [6, 6]);
    assert_fails(&mut strip, "no way leads there");
}

#[test]
fn a_leap_is_finished_when_its_walk_is_stopped() {
    let script = "local floor = bot:position().y
        bot:every(0.05, function() if bot:position().y > floor then bot:stop() end end)
        print(select(2, pcall(bot.walk_to, bot, {x = 8.5, z = 14.5})).cause)";
    let mut strip = Strip::new("26.1", script);
    build(&mut strip, "air", [-1, -1], [6, 8]);
    let [_, y, z] = strip.after(10.0);
    assert!(strip.scene.printed() == ["cancelled"] && y == 0.0 && (8.7..11.0).contains(&z), "{y}, {z}");
}

#[test]
fn it_climbs_a_ladder_and_comes_down_another() {
    for version in VERSIONS {
        let mut strip = crossing(version);
        build(&mut strip, "stone", [0, 6], [7, 9]);
        build(&mut strip, "ladder facing=north", [0, 6], [6, 6]);
        build(&mut strip, "ladder facing=south", [0, 6], [10, 10]);
        let trail = assert_arrives(&mut strip, GOAL);
        assert!(trail.iter().any(|point| point[1] == 7.0));
        // A fall of three blocks ends at this speed.
        assert!(trail.windows(2).all(|pair| pair[0][1] - pair[1][1] < 0.65), "it fell in {version}");
    }
}

#[test]
fn it_opens_a_door_or_a_gate_with_one_click_and_waits_for_the_server() {
    let door: fn(&mut Strip, bool) = |strip, is_open| set_doors(strip, "oak_door", is_open);
    let gate: fn(&mut Strip, bool) =
        |strip, is_open| build(strip, &format!("oak_fence_gate facing=south open={is_open}"), [0, 0], [8, 8]);
    for version in VERSIONS {
        for set in [door, gate] {
            let mut strip = crossing(version);
            set(&mut strip, false);
            let clicks = clicks(&mut strip, 4.0);
            let [click] = &clicks[..] else { panic!("{clicks:?} in {version}") };
            assert_eq!(click["location"], json!({"x": 8, "y": FLOOR, "z": 8}));
            // Its top, or its north side.
            assert!([json!(1), json!(2)].contains(&click["direction"]), "{click}");
            set(&mut strip, true);
            assert_arrives(&mut strip, GOAL);
        }
    }
}

#[test]
fn a_door_that_stays_shut_is_named_and_an_iron_one_is_not_tried() {
    let mut strip = crossing("26.1");
    set_doors(&mut strip, "oak_door", false);
    assert_fails(&mut strip, "no way leads there, and the server does not let the bot open a door");

    let mut strip = crossing("26.1");
    set_doors(&mut strip, "iron_door", false);
    assert!(clicks(&mut strip, 5.0).is_empty());
    assert_fails(&mut strip, "no way leads there");
}

/// A pool from row 5 to row 11, three blocks deep.
fn dig_pool(strip: &mut Strip) {
    build(strip, "stone", [-4, -1], [4, 12]);
    build(strip, "water", [-3, -1], [5, 11]);
}

#[test]
fn it_swims_across_and_dives_under_a_wall() {
    for version in VERSIONS {
        let mut strip = crossing(version);
        dig_pool(&mut strip);
        assert!((-2.0..0.0).contains(&lowest(&assert_arrives(&mut strip, GOAL))), "{version}");

        let mut strip = crossing(version);
        dig_pool(&mut strip);
        build(&mut strip, "stone", [-1, 4], [8, 9]);
        assert!(lowest(&assert_arrives(&mut strip, GOAL)) < -2.8, "{version}");
    }
}

#[test]
fn it_leaves_roofed_water_but_does_not_dive_further_than_its_breath() {
    for version in VERSIONS {
        let mut strip = crossing(version);
        build(&mut strip, "stone", [-4, 0], [0, 11]);
        build(&mut strip, "water", [-3, -1], [1, 11]);
        build(&mut strip, "air", [0, 0], [10, 11]);
        strip.put(f64::from(FLOOR - 3));
        assert_arrives(&mut strip, GOAL);
    }
    let mut strip = walking("26.1", "{x = 8.5, z = 30.5}");
    build(&mut strip, "stone", [-4, 4], [5, 27]);
    build(&mut strip, "stone", [-4, -4], [4, 28]);
    build(&mut strip, "water", [-3, -2], [4, 28]);
    for row in [4, 28] {
        build(&mut strip, "water", [-1, -1], [row, row]);
    }
    assert_fails(&mut strip, "no way leads there");
}

#[test]
fn it_leaves_magma_and_cobwebs_but_does_not_enter_them() {
    for (block, height) in [("magma_block", -1), ("cobweb", 0)] {
        let mut strip = crossing("1.21.4");
        build(&mut strip, block, [height, height], [1, 3]);
        assert_arrives(&mut strip, GOAL);

        let mut strip = crossing("1.21.4");
        build(&mut strip, block, [height, height], [6, 7]);
        assert_fails(&mut strip, "no way leads there");
    }
}

#[test]
fn it_stops_on_the_spot_on_ice() {
    for version in VERSIONS {
        let mut strip = crossing(version);
        build(&mut strip, "ice", [-1, -1], [0, 14]);
        build(&mut strip, "air", [-1, -1], [15, 31]);
        assert_arrives(&mut strip, GOAL);
    }
}

#[test]
fn a_height_picks_the_storey_even_if_the_bot_is_at_it_already() {
    // Stairs lead up onto a deck, and on down its far side. The ground under it is entered only from there.
    for (height, storey) in [(FLOOR + 3, 3.0), (FLOOR, 0.0), (FLOOR - 1, 0.0)] {
        let mut strip = walking("26.1", &format!("{{x = 8.5, y = {height}, z = 9.5}}"));
        for step in 0..3 {
            build(&mut strip, "stone", [0, step], [5 + step, 5 + step]);
        }
        build(&mut strip, "stone", [2, 2], [8, 12]);
        assert_arrives(&mut strip, [8.5, storey, 9.5]);
    }
}

#[test]
fn a_distance_ends_the_walk_short_of_a_goal_that_may_be_solid() {
    let mut strip = walking("26.1", &format!("{{x = 8.5, y = {FLOOR}, z = 14.5}}, {{distance = 3}}"));
    build(&mut strip, "stone", [0, 3], [13, 15]);
    let [_, _, z] = strip.after(10.0);
    assert!(strip.scene.printed() == ["true"] && (11.5..12.1).contains(&z), "{z}");

    for (options, message) in [("{distance = -1}", "a distance of 0 or more"), ("{near = 1}", "no option `near`")] {
        let printed = walking("26.1", &format!("{{x = 8.5, z = 9.5}}, {options}")).scene.wait(1.0).printed().concat();
        assert!(printed.contains(message), "{printed}");
    }
}

#[test]
fn a_timeout_stops_a_walk_that_takes_longer() {
    assert_arrives(&mut walking("26.1", "{x = 8.5, z = 14.5}, {timeout = 10}"), GOAL);

    let mut strip = walking("26.1", "{x = 8.5, z = 14.5}, {timeout = 1}");
    let [_, _, z] = strip.after(10.0);
    assert_eq!(strip.scene.printed(), ["the walk was not done within 1s"]);
    assert!((6.0..7.0).contains(&z), "{z}");
}

#[test]
fn it_sprints_on_a_long_way_while_it_is_well_fed_or_as_it_is_told() {
    let cases = [
        (28.5, "nil", 20, true),
        (14.5, "nil", 20, false),
        (28.5, "nil", 18, false),
        (28.5, "{sprint = false}", 20, false),
        (14.5, "{sprint = true}", 7, true),
        (14.5, "{sprint = true}", 6, false),
    ];
    for (z, options, food, sprints) in cases {
        let mut strip = walking("1.21.4", &format!("{{x = 8.5, z = {z}}}, {options}"));
        strip.send("update_health", json!({"health": 20, "food": food}));
        let stride = longest_stride(&assert_arrives(&mut strip, [8.5, 0.0, z]));
        let expected = if sprints { 0.2806 } else { 0.2159 };
        assert!((stride - expected).abs() < 0.001, "{stride} to {z} with {options} and {food} food");
    }
}

#[test]
fn a_walk_that_is_begun_again_all_the_time_still_gets_up_a_hill() {
    let script = "bot:every(0.2, function() bot:stop() end)
        repeat until pcall(bot.walk_to, bot, {x = 8.5, z = 14.5})
        print(true)";
    let mut strip = Strip::new("26.1", script);
    for step in 0..3 {
        build(&mut strip, "stone", [step, step], [6 + 2 * step, 15]);
    }
    assert_arrives(&mut strip, [8.5, 3.0, 14.5]);
}
