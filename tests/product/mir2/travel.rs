//! Walks from map to map, against a stand-in for the server that has exits and a ferryman.

use serde_json::{Value as Json, json};

use super::database::{Exit, FERRYMAN, MAPS, database, server_folder};
use super::{at, playing};
use crate::support::scene::Scene;

const OFFSETS: [(i32, i32); 8] = [(0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1)];
const DOOR: Exit = ([1, 13, 10], [2, 5, 5]);
const WAY_OUT: Exit = ([2, 4, 5], [1, 12, 10]);
const STAIRS: Exit = ([2, 6, 5], [3, 2, 2]);
const FERRY: &str = "[@MAIN]
#IF
CHECKPKPOINT > 2
#SAY
Go away.
#ELSEACT
GOTO @Hello
[@Hello]
<For a pearl/@barter> <Ferry/@ferry>
[@barter]
#ACT
TAKEITEM Pearl 1
MOVE Island 7 7
[@ferry]
#IF
CHECKGOLD > 499
#ACT
MOVE island 7 7
TAKEGOLD 500
";

struct Realm {
    scene: Scene,
    exits: Vec<Exit>,
    /// Map, x and y.
    place: [i32; 3],
    /// In tenths of a second.
    time: u32,
    exits_open_at: u32,
    /// What the ferryman's first page says.
    greeting: &'static str,
    fare: u32,
    /// The exits taken, the maps asked about and the pages asked for.
    log: Vec<String>,
}

impl Realm {
    fn new(settings: &str, exits: &[Exit], script: &str) -> Realm {
        let mut scene = playing(settings, &format!("bot:join() {script} print('done') bot:sleep(999)"));
        scene.send("ObjectNPC", json!({"ObjectID": 9, "Location": {"X": FERRYMAN.0, "Y": FERRYMAN.1}}));
        let (exits, greeting) = (exits.to_vec(), "<Ferry/@ferry>");
        Realm { scene, exits, place: [1, 10, 10], time: 0, exits_open_at: 0, greeting, fare: 500, log: Vec::new() }
    }

    /// Plays until the script is done or has failed. Returns the log, and then the bot's place or its failure.
    fn play(&mut self) -> String {
        while self.scene.printed().is_empty() && self.scene.failure().is_empty() {
            assert!(self.time < 1200, "still walking at {:?} after {:?}", self.place, self.log);
            for packet in self.scene.sent() {
                self.answer(packet["name"].as_str().unwrap(), &packet["fields"]);
            }
            self.scene.wait(0.1);
            self.time += 1;
        }
        let failure = self.scene.failure();
        self.log.push(if failure.is_empty() { format!("at {:?}", self.place) } else { failure });
        self.log.join("; ")
    }

    fn answer(&mut self, name: &str, fields: &Json) {
        match name {
            "Walk" | "Run" => {
                self.step(fields["Direction"].as_u64().unwrap() as usize, if name == "Run" { 2 } else { 1 })
            }
            "KeepAlive" => drop(self.scene.send(name, fields.clone())),
            "RequestMapInfo" => {
                let map = &fields["MapIndex"];
                self.log.push(format!("ask {map}"));
                let exits = self.exits.iter().filter(|(from, _)| *map == from[0]);
                let listed =
                    |(from, to): &Exit| json!({"Destination": to[0], "Location": {"X": from[1], "Y": from[2]}});
                let exits: Vec<Json> = exits.map(listed).collect();
                self.scene.send("NewMapInfo", json!({"MapIndex": map, "Info": {"Movements": exits}}));
            }
            "CallNPC" => {
                assert_eq!(fields["ObjectID"], 9);
                self.log.push(fields["Key"].as_str().unwrap().into());
                if fields["Key"] == "[@MAIN]" {
                    self.scene.send("NPCResponse", json!({"Page": [self.greeting]}));
                } else {
                    self.move_to([4, 7, 7]);
                    self.scene.send("LoseGold", json!({"Gold": self.fare})).send("NPCResponse", json!({}));
                }
            }
            _ => {}
        }
    }

    fn step(&mut self, direction: usize, tiles: u32) {
        for _ in 0..tiles {
            self.place[1] += OFFSETS[direction].0;
            self.place[2] += OFFSETS[direction].1;
            let exit = self.exits.iter().find(|(from, _)| *from == self.place && self.time >= self.exits_open_at);
            if let Some(&(from, to)) = exit {
                self.log.push(format!("exit {from:?}"));
                self.exits_open_at = self.time + 20;
                return self.move_to(to);
            }
        }
        self.scene.send("UserLocation", at(self.place[1], self.place[2]));
    }

    fn move_to(&mut self, place @ [map, x, y]: [i32; 3]) {
        self.place = place;
        let file = MAPS[map as usize - 1];
        self.scene.send("MapChanged", json!({"MapIndex": map, "FileName": file, "Location": {"X": x, "Y": y}}));
        if map == 1 {
            self.scene.send("ObjectNPC", json!({"ObjectID": 9, "Location": {"X": FERRYMAN.0, "Y": FERRYMAN.1}}));
        }
    }
}

/// The database lists some exits, and the server has some.
fn with_database(listed: &[Exit], real: &[Exit], settings: &str, script: &str) -> Realm {
    let (_folder, setting) = server_folder(&database(117, listed), FERRY);
    Realm::new(&format!("{setting}{settings}"), real, script)
}

#[test]
fn a_walk_takes_exit_after_exit_and_waits_until_the_server_heeds_the_next() {
    let exits = [DOOR, WAY_OUT, STAIRS];
    let mut realm = with_database(&exits, &exits, "", "bot:walk_to{map = 3, x = 6, y = 3}");
    assert_eq!(realm.play(), "exit [1, 13, 10]; exit [2, 6, 5]; at [3, 6, 3]");
}

#[test]
fn walks_and_wanders_go_round_an_exit_unless_it_is_the_goal() {
    let play = |script| with_database(&[DOOR], &[DOOR], "", script).play();
    assert_eq!(play("bot:walk_to{15, 10}"), "at [1, 15, 10]");
    assert_eq!(play("bot:walk_to{13, 10}"), "exit [1, 13, 10]; at [2, 5, 5]");
    let ring = OFFSETS.map(|(x, y)| ([1, 10 + x, 10 + y], [2, 5, 5]));
    assert_eq!(with_database(&ring, &ring, "", "for _ = 1, 30 do bot:wander{radius = 1} end").play(), "at [1, 10, 10]");
}

#[test]
fn a_bot_that_stands_on_the_exit_steps_off_and_on() {
    let exits = [([1, 10, 10], [2, 5, 5])];
    assert_eq!(with_database(&exits, &exits, "", "bot:walk_to{map = 2}").play(), "exit [1, 10, 10]; at [2, 5, 5]");
}

#[test]
fn a_shut_exit_is_left_for_another_or_named() {
    let back_door = ([1, 10, 16], [2, 9, 9]);
    let play = |real: &[Exit]| with_database(&[DOOR, back_door], real, "", "bot:walk_to{map = 2}").play();
    assert_eq!(play(&[back_door]), "exit [1, 10, 16]; at [2, 9, 9]");
    assert!(play(&[]).ends_with("cannot walk to map 2: the exit at 10, 16 of map 1 is shut"));
}

#[test]
fn a_bot_waits_for_the_only_door_but_not_for_ever() {
    let blocked_for = |seconds| {
        let mut realm = with_database(&[DOOR], &[DOOR], "", "bot:track() bot:sleep(1) bot:walk_to{map = 2}");
        realm.scene.send("ObjectPlayer", json!({"ObjectID": 5, "Location": {"X": 13, "Y": 10}})).wait(seconds);
        realm.scene.send("ObjectRemove", json!({"ObjectID": 5}));
        realm.play()
    };
    assert_eq!(blocked_for(12.0), "exit [1, 13, 10]; at [2, 5, 5]");
    assert!(blocked_for(17.0).contains("the exit at 13, 10 of map 1 is out of reach"));
}

#[test]
fn the_exit_is_chosen_from_which_the_walls_let_the_bot_reach_its_goal() {
    let exits = [DOOR, ([1, 10, 18], [2, 15, 5])];
    let (folder, setting) = server_folder(&database(83, &exits), "");
    // 20 x 20 in the classic format. The house has a wall down column 10.
    let map = |wall: usize| {
        let cells = (0..400).flat_map(|cell| [0, if cell / 20 == wall { 0x80 } else { 0 }].into_iter().chain([0; 10]));
        [20, 0, 20, 0].into_iter().chain([0; 48]).chain(cells).collect::<Vec<u8>>()
    };
    std::fs::write(folder.path("field.map"), map(0)).unwrap();
    std::fs::write(folder.path("house.map"), map(10)).unwrap();
    let settings = format!("{setting}maps = '{}'", folder.path("").display());
    let play = |x| Realm::new(&settings, &exits, &format!("bot:walk_to{{map = 2, x = {x}, y = 5}}")).play();
    assert_eq!(play(11), "exit [1, 10, 18]; at [2, 11, 5]");
    assert_eq!(play(9), "exit [1, 13, 10]; at [2, 9, 5]");
    assert!(play(10).ends_with("no exits lead to that place over the maps in `maps`"));
}

#[test]
fn without_a_database_the_server_is_asked_only_about_maps_that_it_has_named() {
    let play = |map| Realm::new("", &[DOOR, STAIRS], &format!("bot:walk_to{{map = {map}}}")).play();
    assert_eq!(play(3), "ask 1; ask 2; exit [1, 13, 10]; exit [2, 6, 5]; at [3, 2, 2]");
    let failure = play(99);
    assert!(failure.starts_with("ask 1; ask 2; ask 3; blocked: ") && failure.contains("set `database`"), "{failure}");
}

#[test]
fn an_exit_that_was_run_into_is_remembered() {
    let script = "pcall(bot.walk_to, bot, {19, 10}) bot:sleep(2) bot:walk_to{4, 5} bot:walk_to{map = 2}";
    assert_eq!(
        Realm::new("", &[DOOR, WAY_OUT], script).play(),
        "exit [1, 13, 10]; exit [2, 4, 5]; exit [1, 13, 10]; at [2, 5, 5]"
    );
}

#[test]
fn a_teleporter_is_paid_only_if_allowed_and_never_with_an_item() {
    let realm =
        |gold| with_database(&[], &[], &format!("teleport_gold = {gold}"), "bot:walk_to{map = 4, x = 9, y = 7}");
    assert_eq!(realm(500).play(), "[@MAIN]; [@FERRY]; at [4, 9, 7]");
    let refused = realm(499).play();
    assert!(refused.starts_with("blocked: ") && refused.contains("cost more than `teleport_gold`"), "{refused}");

    let mut unwelcome = realm(500);
    unwelcome.greeting = "Go away.";
    let failure = unwelcome.play();
    assert!(failure.starts_with("[@MAIN]; blocked: "), "{failure}");
    assert!(failure.ends_with("the teleporter at 16, 10 of map 1 does not take the bot"), "{failure}");
}

#[test]
fn a_teleporter_that_the_bot_has_talked_to_is_remembered_with_its_fare() {
    let script = "bot:track() bot:sleep(1) bot:talk(9, 'Ferry') bot:sleep(2) bot:walk_to{8, 7} bot:walk_to{map = 4}";
    let play = |gold| {
        let mut realm = Realm::new(&format!("teleport_gold = {gold}"), &[([4, 8, 7], [1, 10, 10])], script);
        realm.scene.send("GainedGold", json!({"Gold": 2000}));
        realm.play()
    };
    assert_eq!(play(500), "[@MAIN]; [@ferry]; exit [4, 8, 7]; [@MAIN]; [@FERRY]; at [4, 7, 7]");
    assert!(play(499).contains("cost more than `teleport_gold`"));
}

#[test]
fn a_teleporter_that_was_free_once_is_not_trusted_by_a_walk_that_may_spend_nothing() {
    let script = "bot:track() bot:sleep(1) bot:talk(9, 'Ferry') bot:sleep(2) bot:walk_to{8, 7} bot:walk_to{map = 4}";
    let mut realm = Realm::new("", &[([4, 8, 7], [1, 10, 10])], script);
    realm.fare = 0;
    realm.scene.send("GainedGold", json!({"Gold": 2000}));
    assert!(realm.play().contains("cost more than `teleport_gold`"));
}

#[test]
fn a_fare_that_a_walk_has_found_risen_is_not_paid_again() {
    let way_back = [([4, 8, 7], [1, 10, 10])];
    let script = "bot:walk_to{map = 4} bot:sleep(2) bot:walk_to{8, 7} bot:walk_to{map = 4}";
    let mut realm = with_database(&way_back, &way_back, "teleport_gold = 500", script);
    realm.fare = 900;
    let log = realm.play();
    assert!(log.starts_with("[@MAIN]; [@FERRY]; exit [4, 8, 7]; blocked: "), "{log}");
    assert!(log.contains("cost more than `teleport_gold`"), "{log}");
}

#[test]
fn a_teleporter_that_its_script_shows_to_be_free_stays_so_once_it_has_been_used() {
    let way_back = [([4, 8, 7], [1, 10, 10])];
    let (_folder, setting) = server_folder(&database(117, &way_back), &FERRY.replace("TAKEGOLD 500", ""));
    for first_trip in ["bot:talk(9, 'Ferry')", "bot:walk_to{map = 4}"] {
        let script =
            format!("bot:track() bot:sleep(1) {first_trip} bot:sleep(2) bot:walk_to{{8, 7}} bot:walk_to{{map = 4}}");
        let mut realm = Realm::new(&setting, &way_back, &script);
        realm.fare = 0;
        let log = realm.play();
        assert!(log.ends_with("exit [4, 8, 7]; [@MAIN]; [@FERRY]; at [4, 7, 7]"), "{log}");
    }
}

#[test]
fn a_journey_ends_if_something_else_moves_the_bot() {
    let mut realm = with_database(&[DOOR], &[DOOR], "", "bot:walk_to{map = 2}");
    realm.scene.send("UserLocation", at(11, 10));
    realm.move_to([3, 1, 1]);
    assert!(realm.scene.failure().starts_with("cancelled: "), "{}", realm.scene.failure());
}
