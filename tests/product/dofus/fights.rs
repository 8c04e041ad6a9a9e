//! Fights recorded on Stump and Giny, fed to the session.

use serde_json::{Value as Json, json};

use super::captures::protocol_of;
use super::login::admitted;
use crate::support::captures;
use crate::support::scene::Scene;

pub const SPELLS: &str = "spells = [{ id = 141, ap = 3, range = 4 }]";
/// A little more than the pause before each request.
pub const PACE: f64 = 0.3;

/// A bot on cell 300 of map 7, and the frames of a recorded fight that it has not been sent yet.
pub struct Recorded {
    pub scene: Scene,
    own: i64,
    frames: std::vec::IntoIter<Json>,
}

impl Recorded {
    /// `try(action, ...)` prints how an action ended.
    pub fn new(name: &str, own: i64, settings: &str, script: &str) -> Recorded {
        let script = format!(
            "local function try(action, ...)
                local ok, problem = pcall(action, bot, ...)
                print(ok and 'ok' or problem.cause .. ': ' .. problem.message)
            end
            local function placement() repeat bot:sleep(0.01) until bot:fight() and bot:fight().cells[1] end
            bot:join() {script} bot:sleep(9999)"
        );
        let scene = admitted(protocol_of(name), &format!("ping_every = 0\n{settings}"), &script);
        let frames = captures::read(&format!("dofus/fights/{name}.jsonl")).into_iter();
        let mut recorded = Recorded { scene, own, frames };
        recorded.play_to("SpellListMessage", 0.0).show_map().sent();
        recorded
    }

    pub fn show_map(&mut self) -> &mut Scene {
        let disposition = json!({"_type": "EntityDispositionInformations", "cellId": 300});
        let own =
            json!({"_type": "GameRolePlayActorInformations", "contextualId": self.own, "disposition": disposition});
        self.scene.send("CurrentMapMessage", json!({"mapId": 7}));
        self.scene.send("MapComplementaryInformationsDataMessage", json!({"mapId": 7, "actors": [own]}))
    }

    /// Sends the frames up to and with the next of that name, with a pause after each.
    pub fn play_to(&mut self, name: &str, pause: f64) -> &mut Self {
        for frame in self.frames.by_ref() {
            self.scene.send_wire(frame["wire"].as_str().unwrap()).wait(pause);
            if frame["name"] == name {
                return self;
            }
        }
        panic!("the recording has no more {name}");
    }

    /// Sends the rest of the fight, and the map.
    pub fn finish(&mut self) -> &mut Scene {
        for frame in self.frames.by_ref() {
            self.scene.send_wire(frame["wire"].as_str().unwrap()).wait(0.0);
        }
        self.show_map().wait(0.1)
    }
}

/// What the bot has asked for since the last look, without the answers that it owed.
pub fn requests(scene: &mut Scene) -> Vec<String> {
    let describe = |packet: &Json| {
        let fields = &packet["fields"];
        Some(match packet["name"].as_str()? {
            "GameFightPlacementPositionRequestMessage" => format!("place {}", fields["cellId"]),
            "GameFightReadyMessage" => "ready".into(),
            "GameMapMovementRequestMessage" => {
                format!("move {}", fields["keyMovements"].as_array()?.last()?.as_i64()? & 0xfff)
            }
            "GameActionFightCastRequestMessage" => format!("cast {} {}", fields["spellId"], fields["cellId"]),
            "GameFightTurnFinishMessage" => "end".into(),
            "GameContextQuitMessage" => "quit".into(),
            _ => return None,
        })
    };
    scene.sent().iter().filter_map(describe).collect()
}

#[test]
fn each_recorded_fight_gives_the_fighters_at_every_turn_and_the_result() {
    let script = "bot:on('GameFightTurnStartMessage', function()
            local fight, seen = bot:fight(), {}
            for _, side in ipairs{{fight.own}, fight.allies, fight.enemies} do
                for _, it in ipairs(side) do seen[#seen + 1] = it.id .. ':' .. it.cell .. ':' .. it.life end
            end
            table.sort(seen)
            local own = bot:self()
            assert(own.in_fight and own.health == fight.own.life and own.cell == fight.own.cell)
            print(table.concat(seen, ' '))
        end)
        repeat bot:sleep(0.05) until bot:fight_result()
        local result = bot:fight_result()
        local item = result.items[1] or {}
        print(result.won, result.experience, result.kamas, item.id, item.count, bot:self().in_fight, bot:fight())";
    for (name, own, result) in [
        ("v210-alone", 31, "true 100 7 289 1"),
        ("v210-two-players", 48, "true 110 6 289 2"),
        ("v210-refusals", 32, "false 0 0 nil nil"),
        ("v268-alone", 17, "true 100 10 289 1"),
        ("v268-two-players", 109, "true 55 6 289 1"),
        ("v268-refusals", 18, "false 0 0 nil nil"),
    ] {
        let mut recorded = Recorded::new(name, own, "", script);
        let frames = recorded.frames.as_slice();
        let mut expected: Vec<String> = frames.iter().filter_map(|it| Some(it["fighters"].as_str()?.into())).collect();
        expected.push(format!("{result} false nil").replace(' ', "\t"));
        let checks = frames.iter().filter(|it| it["name"] == "GameFightTurnReadyRequestMessage").count();

        let scene = recorded.finish();
        assert_eq!((scene.failure(), scene.printed()), (String::new(), expected), "{name}");
        assert_eq!(scene.sent_names().matches("GameFightTurnReadyMessage").count(), checks, "{name}");
    }
}

#[test]
fn a_script_plays_the_turn_that_giny_recorded() {
    let script = "placement()
        try(bot.place_fighter, 287)
        bot:place_fighter(325)
        bot:await_turn()
        for _, cell in ipairs{340, 354, 341} do bot:move_fighter(cell) end
        try(bot.move_fighter, 327)
        bot:cast(141, bot:fight().enemies[1])
        bot:cast_at('spell 141', 287)
        try(bot.cast, 141, -1)
        bot:end_turn()
        print(bot:await_turn(), bot:fight().round, bot:fight().own.ap, bot:fight().own.mp)
        local result = bot:play_fight()
        print(result.won, result.rounds, bot:await_turn())";
    let mut recorded = Recorded::new("v268-alone", 17, SPELLS, script);
    recorded.play_to("GameFightTurnEndMessage", PACE);
    let played = ["place 325", "ready", "move 340", "move 354", "move 341", "cast 141 287", "cast 141 287", "end"];
    assert_eq!(requests(&mut recorded.scene), played);
    recorded.play_to("GameFightTurnStartMessage", 0.0).play_to("GameFightTurnStartMessage", 0.0).scene.wait(PACE);
    let printed = [
        "blocked: cell 287 is not one of the team's free cells",
        "blocked: the bot cannot reach cell 327 in this turn",
        "denied: the bot has too few action points",
        "true\t2\t6\t3",
        "true\t2\tfalse",
    ];
    assert_eq!(recorded.finish().printed(), printed);
    let timings = &recorded.scene.close().simulation.metrics().timings;
    assert_eq!(["turn", "cast", "fight_move", "end_turn", "fight"].map(|name| timings[name].count()), [2, 3, 3, 1, 1]);
}

#[test]
fn a_fight_that_the_script_ignores_is_played_for_it() {
    let mut recorded = Recorded::new("v210-alone", 31, "", "");
    for _ in 0..3 {
        recorded.play_to("GameEntitiesDispositionMessage", 0.0);
    }
    assert_eq!(requests(recorded.scene.wait(2.2)), [""; 0]);
    // No starting cell is nearer to the monster.
    assert_eq!(requests(recorded.scene.wait(0.1)), ["place 298"]);
    recorded.scene.send("GameEntitiesDispositionMessage", json!({"dispositions": [{"id": 31, "cellId": 298}]}));
    assert_eq!(requests(recorded.scene.wait(PACE)), ["ready"]);
    recorded.play_to("GameFightTurnReadyRequestMessage", 0.0).play_to("GameFightSynchronizeMessage", 0.0);
    assert_eq!(recorded.scene.sent_names(), "GameFightTurnReadyMessage GameActionAcknowledgementMessage");
    // The server answers nothing here, and still the turn ends.
    let asked = requests(recorded.scene.wait(11.0));
    assert!(asked[0].starts_with("move ") && asked[1..].contains(&"end".into()), "{asked:?}");
}

#[test]
fn a_script_that_fights_with_packets_keeps_its_turns_until_it_idles() {
    let script = "bot:expect('GameFightPlacementPossiblePositionsMessage')
        bot:send('GameFightReadyMessage', {isReady = true})";
    let mut recorded = Recorded::new("v210-alone", 31, "", script);
    recorded.play_to("GameFightTurnReadyRequestMessage", 0.0).play_to("GameFightSynchronizeMessage", 0.0);
    assert_eq!(requests(recorded.scene.wait(20.0)), ["ready"]);
    assert_eq!(requests(recorded.scene.wait(PACE)).len(), 1);
}

fn show_group(scene: &mut Scene, cell: u16) -> &mut Scene {
    let group = json!({
        "_type": "GameRolePlayGroupMonsterInformations",
        "contextualId": -4,
        "disposition": {"_type": "EntityDispositionInformations", "cellId": cell},
        "staticInfos": {"_type": "GroupMonsterStaticInformations"},
    });
    scene.send("GameRolePlayShowActorMessage", json!({"informations": group})).wait(1.01)
}

#[test]
fn kill_starts_the_fight_as_each_version_does_and_tells_a_defeat() {
    let confirm = "GameMapMovementConfirmMessage";
    let ask = "GameMapMovementConfirmMessage GameRolePlayAttackMonsterRequestMessage";
    let lost = "defeated: the bot has lost the fight";
    for (name, own, start, end) in [
        ("v210-alone", 31, confirm, "ok"),
        ("v210-refusals", 32, confirm, lost),
        ("v268-alone", 17, ask, "ok"),
        ("v268-refusals", 18, ask, lost),
    ] {
        let mut recorded = Recorded::new(name, own, SPELLS, "bot:sleep(1) try(bot.kill, -4)");
        assert_eq!(requests(show_group(&mut recorded.scene, 301)), ["move 301"], "{name}");
        recorded.scene.send("GameMapMovementMessage", json!({"keyMovements": [300, 301], "actorId": own}));
        assert_eq!(recorded.scene.wait(0.6).sent_names(), start, "{name}");
        assert_eq!(recorded.finish().printed(), [end], "{name}");
    }
}

#[test]
fn in_2_10_a_group_underfoot_is_attacked_by_stepping_off_first() {
    let mut recorded = Recorded::new("v210-alone", 31, "", "bot:sleep(1) try(bot.attack, -4)");
    assert_eq!(requests(show_group(&mut recorded.scene, 300)), ["move 315"]);
    recorded.scene.send("GameMapMovementMessage", json!({"keyMovements": [300, 315], "actorId": 31}));
    assert_eq!(requests(recorded.scene.wait(0.6)), ["move 300"]);
}

#[test]
fn a_bot_joins_a_named_players_team() {
    let script = "try(bot.join_fight, 'ann') try(bot.join_fight, 108)";
    let mut recorded = Recorded::new("v268-two-players", 109, "", script);
    let member = json!({"_type": "FightTeamMemberCharacterInformations", "id": 108, "name": "Ann"});
    let team = json!({"_type": "FightTeamInformations", "leaderId": 108, "teamMembers": [member]});
    let scene = recorded.scene.wait(9.0);
    let disposition = json!({"_type": "EntityDispositionInformations", "cellId": 5});
    let ann = json!({
        "_type": "GameRolePlayCharacterInformations",
        "contextualId": 108,
        "disposition": disposition,
        "humanoidInfo": {"_type": "HumanInformations"},
    });
    scene.send("GameRolePlayShowActorMessage", json!({"informations": ann}));
    scene.send("GameRolePlayShowChallengeMessage", json!({"commonsInfos": {"fightId": 5, "fightTeams": [team]}}));
    assert_eq!(scene.sent_names(), "", "a player who stands on the map has left that fight");
    scene.send("GameContextRemoveElementMessage", json!({"id": 108}));
    assert_eq!(scene.sent()[0]["fields"], json!({"fighterId": 108.0, "fightId": 5}));
    scene.send("ChallengeFightJoinRefusedMessage", json!({"reason": 3}));
    recorded.play_to("GameEntitiesDispositionMessage", 0.0);
    assert_eq!(recorded.scene.wait(0.1).printed(), ["denied: the server refuses `join_fight`: reason 3", "ok"]);
}

#[test]
fn a_leader_is_not_ready_until_the_team_is_whole() {
    for (players, asked) in [(2, 1), (3, 0)] {
        let script = format!("placement() bot:play_fight{{players = {players}}}");
        let mut recorded = Recorded::new("v268-two-players", 109, "", &script);
        recorded.play_to("GameEntitiesDispositionMessage", 0.0);
        assert_eq!(requests(recorded.scene.wait(4.0)).len(), asked);
    }
}

#[test]
fn a_bot_leaves_the_best_starting_cell_to_a_team_mate_who_will_ask_for_it() {
    // 298 and 326 are the nearest to the monsters, and 283 and 311 the farthest.
    for (mate_cell, is_ready, asked) in [(283, false, "place 326"), (283, true, "place 298"), (326, false, "place 298")]
    {
        let mut recorded = Recorded::new("v210-two-players", 48, "", "placement() bot:play_fight()");
        let scene = &mut recorded.play_to("GameEntitiesDispositionMessage", 0.0).scene;
        let places = json!([{"id": 47, "cellId": mate_cell}, {"id": 48, "cellId": 311}]);
        scene.send("GameEntitiesDispositionMessage", json!({"dispositions": places}));
        scene.send("GameFightHumanReadyStateMessage", json!({"characterId": 47, "isReady": is_ready}));
        assert_eq!(requests(scene.wait(1.0)), [asked]);
    }
}

#[test]
fn giving_up_is_over_when_the_map_is_back() {
    let mut recorded = Recorded::new("v210-refusals", 32, "", "placement() try(bot.give_up) try(bot.give_up)");
    let scene = recorded.play_to("GameEntitiesDispositionMessage", 0.0).scene.wait(1.0);
    assert_eq!((requests(scene), scene.printed()), (vec!["quit".into()], vec![]));
    assert_eq!(recorded.finish().printed(), ["ok", "denied: the bot is not in a fight"]);
}
