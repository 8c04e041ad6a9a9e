//! Sockbot's end of the comparison with prismarine-physics, which `tests/interop/physics/compare.js` leads.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::sync::Arc;

use bot_packets::Protocol;
use bot_packets::games::minecraft::tables::Tables;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::{Body, Controls, Input, Physics, Point};
use crate::games::minecraft::release;
use crate::games::minecraft::terrain::{Cell, Terrain};

#[derive(Deserialize)]
struct Course {
    version: String,
    /// With their states as the wire numbers them.
    blocks: Vec<(Cell, i64)>,
    effects: Effects,
    start: Point,
    inputs: Vec<Step>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Effects {
    speed: f64,
    jump_boost: u8,
    levitation: u8,
    slow_falling: bool,
    dolphins_grace: bool,
}

#[derive(Deserialize)]
struct Step {
    keys: Keys,
    yaw: f64,
    knockback: Option<Point>,
}

#[derive(Deserialize)]
struct Keys {
    forward: bool,
    back: bool,
    left: bool,
    right: bool,
    jump: bool,
    sneak: bool,
    sprint: bool,
}

fn trajectory(course: Course, release: i32, tables: &Arc<Tables>) -> Json {
    let blocks = course.blocks.iter().map(|&(cell, state)| (cell, tables.blocks().of_wire(state)));
    let terrain = Terrain::of_blocks(tables.clone(), -4..=3, blocks);
    let Effects { speed, jump_boost, levitation, slow_falling, dolphins_grace } = course.effects;
    let physics = Physics { speed, jump_boost, levitation, slow_falling, dolphins_grace, ..Physics::new(release) };
    let mut body = Body { at: course.start, ..Body::default() };
    let mut states = Vec::new();
    for step in course.inputs {
        let Keys { forward, back, left, right, jump, sneak, sprint } = step.keys;
        let controls = Controls { forward, back, left, right, jump, sneak, sprint, use_item: false };
        body.velocity = step.knockback.unwrap_or(body.velocity);
        physics.tick(&mut body, Input { controls, yaw: step.yaw, ..Input::default() }, &terrain.view());
        states.push(json!({
            "at": body.at,
            "velocity": body.velocity,
            "onGround": body.on_ground,
            "hitWall": body.hit_wall,
            "inWater": body.in_water,
            "inLava": body.in_lava,
            "isSprinting": body.is_sprinting,
            "isSnared": body.snare.is_some(),
            "jumpDelay": body.jump_delay,
            "height": body.pose.height(),
        }));
    }
    states.into()
}

#[test]
#[ignore = "it needs Node.js and the packages that tests/interop/minecraft.sh installs"]
fn trajectories_match_prismarine_physics() {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/interop/physics/compare.js");
    let mut node = Command::new("node").arg(script).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut answers = node.stdin.take().unwrap();
    let mut versions = HashMap::new();
    let mut count = 0;
    for line in BufReader::new(node.stdout.take().unwrap()).lines() {
        let course: Course = serde_json::from_str(&line.unwrap()).unwrap();
        let (release, tables) = versions.entry(course.version.clone()).or_insert_with(|| {
            let protocol = Protocol::load(&format!("minecraft@{}", course.version)).unwrap();
            (release::of(&protocol), Arc::new(Tables::of(&protocol).unwrap()))
        });
        let answer = format!("{}\n", trajectory(course, *release, tables));
        answers.write_all(answer.as_bytes()).unwrap();
        count += 1;
    }
    assert!(node.wait().unwrap().success(), "the trajectories differ");
    assert_eq!(count, 1000);
}
