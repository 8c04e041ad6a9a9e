//! The rules that a fighting bot obeys, and the choices of its tactic.
//!
//! Cells 271, 286, 300, 315, 329, 344, 358 and 373 lie on one line, a step apart.

use serde_json::{Value as Json, json};

use super::client_files::{client, table};
use super::fights::{PACE, Recorded, SPELLS, requests};
use crate::support::captures;
use crate::support::program::Workspace;
use crate::support::scene::Scene;

const OWN: i64 = 31;

/// The bot's first turn in a fight on Stump, with 6 AP and 3 MP, on cell 300. The script begins with that turn.
fn own_turn(monster_cell: u16, settings: &str, script: &str) -> Scene {
    let mut recorded = Recorded::new("v210-alone", OWN, settings, &format!("placement() bot:await_turn() {script}"));
    recorded.play_to("GameEntitiesDispositionMessage", PACE).play_to("GameFightTurnReadyRequestMessage", 0.0);
    recorded.play_to("GameFightSynchronizeMessage", 0.0);
    let mut scene = recorded.scene;
    let places = json!([{"id": OWN, "cellId": 300}, {"id": -1, "cellId": monster_cell}]);
    scene.send("GameEntitiesDispositionMessage", json!({"dispositions": places})).sent();
    scene.wait(PACE);
    scene
}

fn spend(scene: &mut Scene, action: i64, points: usize) -> &mut Scene {
    let change = json!({"actionId": action, "targetId": OWN, "delta": -(points as i64)});
    scene.send("GameActionFightPointsVariationMessage", change);
    scene.send("SequenceEndMessage", json!({"authorId": OWN})).wait(PACE)
}

fn grant_move<'a>(scene: &'a mut Scene, path: &[u16]) -> &'a mut Scene {
    scene.send("GameMapMovementMessage", json!({"keyMovements": path, "actorId": OWN}));
    spend(scene, 129, path.len() - 1)
}

fn grant_cast(scene: &mut Scene) -> &mut Scene {
    spend(scene.send("GameActionFightSpellCastMessage", json!({"sourceId": OWN})), 102, 3)
}

#[test]
fn a_cast_that_a_client_would_not_make_is_not_sent() {
    let workspace = Workspace::new();
    let maps = workspace.write("maps.toml", "[7]\nblocked = [286]").path("maps.toml");
    let script = "for _, cell in ipairs{373, 300, 286, 271, 329} do try(bot.cast_at, 141, cell, {stay = true}) end
        bot:tactic{{id = 141, ap = 3, range = 4, in_line = true}}
        try(bot.cast_at, 141, 301, {stay = true})
        try(bot.cast, 7, -1)
        try(bot.tactic, {141})";
    let mut scene = own_turn(315, &format!("{SPELLS}\nmaps = '{}'", maps.display()), script);
    let problems = [
        "blocked: the cell is out of the spell's range",
        "blocked: the cell is out of the spell's range",
        "blocked: nothing can stand on that cell",
        "blocked: the cell is out of sight",
        "blocked: the cell is out of sight",
        "blocked: the cell is not in line",
        "denied: the character has no skill `7`",
        "script: the cost of spell 141 is unknown; set `data`, or give its `ap` and `range`",
    ];
    assert_eq!(scene.wait(1.0).printed(), problems);
    assert_eq!(requests(&mut scene), [""; 0]);
}

#[test]
fn a_fighter_that_shares_the_bots_cell_is_in_the_way_once_the_bot_has_left_it() {
    let script = "bot:tactic{{id = 141, ap = 3, min_range = 2, range = 2, in_line = true}} bot:cast_at(141, 286)";
    assert_eq!(requests(&mut own_turn(373, "", script)), ["move 315"]);
    assert_ne!(requests(&mut own_turn(300, "", script)), ["move 315"]);
}

#[test]
fn a_tackle_leaves_one_step_of_three() {
    let script = "print(#bot:fight().cells)";
    assert_eq!(own_turn(373, "", script).printed(), ["24"]);
    assert_eq!(own_turn(315, "", script).printed(), ["3"]);
}

#[test]
fn a_refusal_is_told_at_once_and_silence_after_five_seconds() {
    let script = "for _ = 1, 3 do try(bot.cast, 141, -1) end try(bot.move_fighter, 286) try(bot.move_fighter, 286)";
    let mut scene = own_turn(329, SPELLS, script);
    scene.send("TextInformationMessage", json!({"msgType": 1, "msgId": 175})).wait(PACE);
    scene.send("GameActionFightNoSpellCastMessage", json!({})).wait(PACE);
    assert_eq!(scene.printed(), ["denied: the server refuses the cast"; 2]);
    scene.send("SequenceEndMessage", json!({"authorId": OWN, "sequenceType": 1})).wait(5.3);
    assert_eq!(scene.printed(), ["timeout: the server did not answer `cast`"]);
    scene.send("GameMapNoMovementMessage", json!({})).wait(PACE);
    scene.send("SequenceEndMessage", json!({"authorId": OWN, "sequenceType": 5}));
    assert_eq!(scene.printed(), ["denied: the server refuses the move"; 2]);
}

#[test]
fn the_tactic_walks_into_range_casts_and_then_closes_in_or_keeps_away() {
    for (keep_away, last) in [(0, "move 344"), (4, "end")] {
        let mut scene = own_turn(373, &format!("{SPELLS}\nkeep_away = {keep_away}"), "bot:play_turn()");
        grant_cast(grant_cast(grant_move(&mut scene, &[300, 315])));
        assert_eq!(requests(&mut scene), ["move 315", "cast 141 373", "cast 141 373", last]);
    }
}

#[test]
fn the_tactic_steps_back_after_its_casts() {
    let mut scene = own_turn(329, &format!("{SPELLS}\nkeep_away = 3"), "bot:play_turn() print(bot:fight().turn)");
    let asked = requests(grant_cast(grant_cast(&mut scene)));
    let cell = asked[2].strip_prefix("move ").unwrap().parse().unwrap();
    assert!([286, 287, 314].contains(&cell), "{asked:?}");
    assert_eq!(requests(grant_move(&mut scene, &[300, cell])), ["end"]);
    assert_eq!(scene.send("GameFightTurnEndMessage", json!({"id": OWN})).wait(0.1).printed(), ["nil"]);
}

#[test]
fn spells_go_by_priority_within_their_limits() {
    for limit in ["per_turn = 1", "per_target = 1", "cooldown = 2"] {
        let mut scene = own_turn(315, &format!("spells = [{{ id = 141, ap = 3, {limit} }}, 0]"), "bot:play_turn()");
        assert_eq!(requests(grant_cast(grant_cast(&mut scene))), ["cast 141 315", "cast 0 315", "end"], "{limit}");
    }
    let mut scene = own_turn(315, "spells = [{ id = 141, ap = 3, on = 'self' }]", "bot:play_turn()");
    assert_eq!(requests(grant_cast(&mut scene)), ["cast 141 300", "cast 0 315"]);
}

#[test]
fn the_tactic_leaves_out_a_spell_that_the_server_has_refused() {
    let mut scene = own_turn(315, "spells = [{ id = 141, ap = 3 }, 0]", "bot:play_turn()");
    scene.send("GameActionFightNoSpellCastMessage", json!({})).wait(PACE);
    assert_eq!(requests(&mut scene), ["cast 141 315", "cast 0 315"]);
}

#[test]
fn pushes_swaps_and_healing_keep_the_bot_current() {
    let script = "for _ = 1, 3 do bot:sleep(1) print(bot:position().cell, math.tointeger(bot:self().health)) end";
    let mut scene = own_turn(315, "", script);
    let on_bot = |mut fields: Json| {
        (fields["sourceId"], fields["targetId"]) = (json!(-1), json!(OWN));
        fields
    };
    scene.send("GameActionFightLifePointsLostMessage", on_bot(json!({"loss": 50, "permanentDamages": 5})));
    scene.send("GameActionFightSlideMessage", on_bot(json!({"endCellId": 271}))).wait(1.0);
    scene.send("GameActionFightExchangePositionsMessage", on_bot(json!({}))).wait(1.0);
    scene.send("GameActionFightLifePointsGainMessage", on_bot(json!({"delta": 99}))).wait(1.0);
    assert_eq!(scene.printed(), ["271\t155", "315\t155", "315\t200"]);
}

#[test]
fn skills_are_those_that_the_server_lists() {
    let script =
        "for _, it in ipairs(bot:skills()) do if it.id == 141 then print(it.name, it.range, it.raw.apCost) end end";
    for (name, own) in [("v210-alone", OWN), ("v268-alone", 17)] {
        assert_eq!(Recorded::new(name, own, SPELLS, script).scene.wait(0.1).printed(), ["spell 141\t4\t3"]);
    }
}

#[test]
fn without_a_list_the_clients_files_give_the_spells_that_do_most_for_their_cost() {
    let settings = format!("data = '{}'", captures::path("dofus/data").display());
    let mut scene = own_turn(329, &settings, "bot:sleep(1) bot:play_turn()");
    // 3 heals, 150 is weak, 161 costs 4 AP, and 141 at level 2 is the best but can be cast only once a turn.
    let spells = [(3, 1), (150, 1), (161, 1), (141, 2)].map(|(id, level)| json!({"spellId": id, "spellLevel": level}));
    scene.send("SpellListMessage", json!({"spells": spells})).wait(1.0);
    assert_eq!(requests(grant_cast(&mut scene)), ["cast 141 329", "cast 150 329"]);
}

#[test]
fn a_weapon_is_used_by_its_own_cost_and_range() {
    let workspace = Workspace::new();
    let settings = format!("spells = [0]\ndata = '{}'", client(&workspace).display());
    let items = table(&["apCost", "minRange", "range"], &[(88, &[4, 2, 6])]);
    std::fs::write(workspace.path("data/common/Items.d2o"), items).unwrap();
    for (position, asked) in [(1, ["cast 0 373", "move 344"].as_slice()), (63, &["move 344"])] {
        let mut scene = own_turn(373, &settings, "bot:sleep(1) bot:play_turn()");
        let bow = json!({"position": position, "objectGID": 88, "objectUID": 5, "quantity": 1});
        scene.send("ObjectAddedMessage", json!({"object": bow})).wait(1.0);
        if position == 1 {
            grant_cast(&mut scene);
        }
        assert_eq!(requests(&mut scene), asked);
    }
}
