//! A bot on a strip of stone that runs south, for tests of how it moves.

use std::ops::RangeInclusive;

use bot_packets::Protocol;
use bot_packets::games::minecraft::tables::Tables;
use serde_json::{Value as Json, json};

use super::session::logging_in;
use crate::support::scene::Scene;

/// One of each generation of movement packets.
pub const VERSIONS: [&str; 4] = ["1.8.9", "1.12.2", "1.21.4", "26.1"];
/// The bot's entity.
pub const OWN: i64 = 7;
/// The y of the strip's top.
pub const FLOOR: i32 = 5;

pub struct Strip {
    pub scene: Scene,
    pub tables: Tables,
    pub number: i32,
}

impl Strip {
    /// The bot stands at 8.5, 2.5 and faces south. Its script goes on from `body` a second later.
    pub fn new(version: &str, body: &str) -> Strip {
        let mut strip = Strip::before_chunks(version, &format!("bot:sleep(1) {body}"));
        strip.send_ground().put(f64::from(FLOOR));
        strip.scene.wait(0.51).sent();
        strip
    }

    /// The bot has been placed and its script has begun on `body`, but no chunk has come.
    pub fn before_chunks(version: &str, body: &str) -> Strip {
        let protocol = Protocol::load(&format!("minecraft@{version}")).unwrap();
        let scene = logging_in(version, &format!("bot:join() {body} bot:sleep(999)"));
        let mut strip =
            Strip { scene, tables: Tables::of(&protocol).unwrap(), number: protocol.manifest.number.unwrap() };
        strip.enter();
        strip
    }

    fn enter(&mut self) {
        self.scene.send("success", json!({}));
        if self.number >= 764 {
            let heights = json!({"min_y": {"type": "int", "value": 0}, "height": {"type": "int", "value": 16}});
            let entries = json!([{"key": "a:b", "value": {"type": "compound", "value": heights}}]);
            self.scene.send("registry_data", json!({"id": "minecraft:dimension_type", "entries": entries}));
            self.scene.send("finish_configuration", json!({}));
        }
        self.scene.send("login", json!({"entityId": OWN, "levelType": "default"}));
        self.scene.send("position", json!({"x": 8.5, "y": FLOOR, "z": 2.5}));
    }

    pub fn send_ground(&mut self) -> &mut Self {
        // One section of air, in each format.
        let (mask, length) = match self.number {
            47 => (1, 8192 + 2 * 2048 + 256),
            ..=754 => (0, 256),
            _ => (0, 8),
        };
        let heightmaps = if self.number >= 770 { json!([]) } else { json!({"type": "compound", "value": {}}) };
        for z in 0..2 {
            let data = "00".repeat(length);
            let chunk = json!({"z": z, "groundUp": true, "bitMap": mask, "chunkData": data, "heightmaps": heightmaps});
            self.scene.send("map_chunk", chunk);
        }
        self.fill("stone", FLOOR - 1..=FLOOR - 1, 0..=31)
    }

    /// Teleports the bot to its starting place, at that height.
    pub fn put(&mut self, y: f64) -> &mut Self {
        self.scene.send("position", json!({"x": 8.5, "y": y, "z": 2.5}));
        self
    }

    /// Sets blocks across the strip's width. `block` is a name, and then any properties as `key=value`.
    pub fn fill(&mut self, block: &str, heights: RangeInclusive<i32>, rows: RangeInclusive<i32>) -> &mut Self {
        let blocks = self.tables.blocks();
        let mut words = block.split(' ');
        let mut wanted = blocks.named(words.next().unwrap()).unwrap();
        let properties: Vec<_> = words.filter_map(|word| word.split_once('=')).collect();
        for (property, value) in &properties {
            wanted = wanted.with(property, value);
        }
        // Before 1.13 the wire leaves some properties to the neighbours, so only those that are named can be asked for.
        let is_alike = |id: &i64| {
            let block = blocks.get(blocks.of_wire(*id));
            block.is_same_type(wanted) && properties.iter().all(|(name, value)| block.property(name) == Some(value))
        };
        let exact = (0..40_000).find(|&id| blocks.of_wire(id) == wanted.state());
        let state = exact.or_else(|| (0..4096).find(is_alike)).unwrap();
        let cells =
            heights.flat_map(|y| rows.clone().flat_map(move |z| (7..=9).map(move |x| json!({"x": x, "y": y, "z": z}))));
        let changes: Vec<_> = cells.map(|cell| ("block_change", json!({"location": cell, "type": state}))).collect();
        self.scene.send_all(&changes);
        self
    }

    pub fn send(&mut self, name: &str, fields: Json) -> &mut Self {
        self.scene.send(name, fields);
        self
    }

    /// Gives the bot an effect at level 1 more than `amplifier`.
    pub fn give(&mut self, effect: &str, amplifier: i32) -> &mut Self {
        let id = self.tables.id("effects", effect).unwrap();
        self.send("entity_effect", json!({"entityId": OWN, "effectId": id, "amplifier": amplifier, "duration": 600}))
    }

    /// Each position that is sent in the next seconds, with y counted from the strip's top.
    pub fn trail(&mut self, seconds: f64) -> Vec<[f64; 3]> {
        let sent = self.scene.wait(seconds).sent();
        assert_eq!(self.scene.failure(), "");
        let moves = sent.iter().filter(|it| it["name"].as_str().unwrap().starts_with("position"));
        let points = moves.map(|it| ["x", "y", "z"].map(|axis| it["fields"][axis].as_f64().unwrap()));
        points.map(|[x, y, z]| [x, y - f64::from(FLOOR), z]).collect()
    }

    /// The last position of the next seconds.
    pub fn after(&mut self, seconds: f64) -> [f64; 3] {
        *self.trail(seconds).last().unwrap()
    }

    /// In blocks a second along an axis, in the last tick of the next seconds.
    pub fn speed(&mut self, axis: usize, seconds: f64) -> f64 {
        let trail = self.trail(seconds);
        let [.., before, last] = trail[..] else { panic!("it has not moved: {trail:?}") };
        (last[axis] - before[axis]) * 20.0
    }

    /// The greatest height of the next seconds.
    pub fn peak(&mut self, seconds: f64) -> f64 {
        self.trail(seconds).iter().map(|point| point[1]).fold(f64::MIN, f64::max)
    }
}

#[track_caller]
pub fn assert_near(found: f64, expected: f64, what: &str) {
    assert!((found - expected).abs() < 0.002, "{what}: {found}, not {expected}");
}
