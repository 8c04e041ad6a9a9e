//! World state, names from the client's files, and actions.

use serde_json::{Value as Json, json};

use super::VERSIONS;
use super::captures::protocol_of;
use super::login::{AES_KEY, replay};
use super::playing::{ACTOR, grant, playing_with};
use crate::support::captures;
use crate::support::scene::{Scene, Stage};

fn actor(kind: &str, id: i64, cell: u16, mut fields: Json) -> Json {
    (fields["_type"], fields["contextualId"]) = (json!(format!("GameRolePlay{kind}Informations")), json!(id));
    fields["disposition"] = json!({"_type": "EntityDispositionInformations", "cellId": cell});
    json!({"informations": fields})
}

/// A tracking bot beside the baker, with two loaves and 25 kamas, whose script has begun. Each version is given the
/// texts in the form of its time. `try(action, ...)` prints how an action ended.
pub fn in_village(protocol: &str, script: &str) -> Scene {
    let language = if protocol == "dofus@2.10" { "fr" } else { "en" };
    let settings = format!("ping_every = 0\nlang = '{language}'\ndata = '{}'", captures::path("dofus/data").display());
    let prelude = "bot:sleep(1)
        local baker = bot:nearest{kind = 'npc'}
        local function try(action, ...)
            local ok, problem = pcall(action, bot, ...)
            print(ok and 'ok' or problem.cause)
        end";
    let mut scene = playing_with(protocol, &settings, &format!("{prelude} {script}"));
    scene.send("GameRolePlayShowActorMessage", actor("Npc", -1, 215, json!({"npcId": 7})));
    let bread = json!({"objectGID": 468, "objectUID": 5, "quantity": 2});
    scene.send("InventoryContentMessage", json!({"objects": [bread], "kamas": 25})).wait(1.001);
    scene
}

#[test]
fn the_recorded_sessions_give_the_actors_that_they_show() {
    let script = "
        for _, event in ipairs{'appear', 'vanish'} do
            bot:on_event(event, function(e) if e.kind ~= 'other' then print(event, e.kind, e.cell) end end)
        end
        bot:join()
        bot:sleep(9)
        local own = bot:self()
        print(own.name, own.level, own.cell, #bot:entities() - #bot:entities{kind = 'other'})";
    for capture in ["dofus/session.jsonl", "dofus/v268-session.jsonl"] {
        let (mut scene, recorded) = (Stage::new(protocol_of(capture), AES_KEY).play(script), captures::read(capture));
        replay(&mut scene, &recorded);
        let map = recorded.iter().find(|line| line["name"] == "MapComplementaryInformationsDataMessage").unwrap();
        let others = &map["fields"]["actors"].as_array().unwrap()[1..];
        let mut expected: Vec<_> = (others.iter().zip(["npc", "monster"]))
            .map(|(actor, kind)| format!("appear\t{kind}\t{}", actor["disposition"]["cellId"]))
            .collect();
        expected.extend(["appear\tplayer\t133", "vanish\tplayer\t133", "Heronna\t12\t388\t2"].map(String::from));
        assert_eq!(scene.wait(9.0).printed(), expected, "{}", scene.failure());
    }
}

#[test]
fn things_are_named_from_the_clients_files() {
    let script = "bot:on_event('chat', function(e) print(e.text) end) bot:sleep(1)
        for _, it in ipairs(bot:entities()) do print(it.kind, it.name, it.cell) end
        print(bot:inventory()[1].name, bot:self().map_name, bot:call('name', 'item', 9))";
    for protocol in VERSIONS {
        let mut scene = in_village(protocol, script);
        let leader = json!({"creatureGenericId": 31, "genericId": 31});
        let group =
            json!({"staticInfos": {"_type": "GroupMonsterStaticInformations", "mainCreatureLightInfos": leader}});
        scene.send("GameRolePlayShowActorMessage", actor("GroupMonster", -2, 1, group));
        scene.send("GameMapMovementMessage", json!({"actorId": -2, "keyMovements": [1, 0x2000 + 302]}));
        scene.send("ObjectGroundListAddedMessage", json!({"cells": [301, 9], "referenceIds": [311, 311]}));
        scene.send("ObjectGroundRemovedMessage", json!({"cell": 9}));
        let own = actor("Actor", ACTOR, 300, json!({}))["informations"].take();
        scene.send("MapComplementaryInformationsDataMessage", json!({"subAreaId": 445, "mapId": 7, "actors": [own]}));
        scene.send("TextInformationMessage", json!({"msgType": 1, "msgId": 89, "parameters": ["Ann"]}));
        let seen = ["item\tWater\t301", "monster\tBlue Larva\t302", "npc\tBaker\t215"];
        assert_eq!(
            scene.wait(1.0).printed(),
            [&["Welcome, Ann!"][..], &seen, &["Bread\tÉpée Meadow\titem 9"]].concat()
        );
    }
}

#[test]
fn life_is_read_from_either_form_of_the_stats() {
    let script = "bot:on_event('damage', function(e)
        print(('%d %d %d %d'):format(e.amount, bot:self().health, bot:self().max_health, bot:self().gold))
    end)";
    let detailed = |id, base| json!({"_type": "CharacterCharacteristicDetailed", "characteristicId": id, "base": base});
    let loss = json!({"_type": "CharacterCharacteristicValue", "characteristicId": 97, "total": -5});
    let stats = json!({
        "kamas": 9, "lifePoints": 60, "maxLifePoints": 65, "characteristics": [detailed(0, 55), detailed(11, 10), loss],
    });
    for protocol in VERSIONS {
        let mut scene = in_village(protocol, script);
        scene.send("UpdateLifePointsMessage", json!({"lifePoints": 62, "maxLifePoints": 62}));
        assert_eq!(scene.send("CharacterStatsListMessage", json!({"stats": stats})).printed(), ["2 60 65 9"]);
    }
}

#[test]
fn a_dialogue_is_answered_by_its_words_and_left_before_a_walk() {
    let script = "local said = bot:talk(baker)
        print(said.title, said.text, table.concat(said.choices, '/'))
        try(bot.talk, baker, 'insult') try(bot.talk, baker, 'news') bot:step('e')";
    for protocol in VERSIONS {
        let mut scene = in_village(protocol, script);
        assert_eq!(scene.sent()[0]["fields"]["npcActionId"], 3);
        let question = json!({"messageId": 10, "dialogParams": ["Ann"], "visibleReplies": [20, 21]});
        scene.send("NpcDialogCreationMessage", json!({"npcId": -1})).send("NpcDialogQuestionMessage", question.clone());
        assert_eq!(scene.wait(0.1).sent()[0]["fields"], json!({"replyId": 21}));
        let sent = scene.send("NpcDialogQuestionMessage", question).sent_names();
        assert_eq!(sent, "LeaveDialogRequestMessage GameMapMovementRequestMessage");
        assert_eq!(scene.printed(), ["Baker\tGood day, Ann.\tGoodbye/Any news?", "denied", "ok"]);
    }
}

#[test]
fn buying_needs_the_goods_and_the_kamas() {
    let script = "try(bot.buy, baker, 'cake') try(bot.buy, baker, 'bread', 3) try(bot.buy, baker, 'bread', 2)";
    let mut scene = in_village("dofus@2.68", script);
    let shop = json!({"npcSellerId": -1, "objectsInfos": [{"objectGID": 468, "objectPrice": 10}]});
    (0..3).for_each(|_| _ = scene.send("ExchangeStartOkNpcShopMessage", shop.clone()));
    assert_eq!(scene.sent().pop().unwrap()["fields"], json!({"objectToBuyId": 468, "quantity": 2}));
    assert_eq!(scene.send("ExchangeBuyOkMessage", json!({})).sent_names(), "LeaveDialogRequestMessage");
    assert_eq!(scene.printed(), ["no_item", "denied", "ok"]);
}

#[test]
fn buying_keeps_to_its_max_cost() {
    let script = "try(bot.buy, baker, 'bread', 2, {max_cost = 19}) try(bot.buy, baker, 'bread', 2, {max_cost = 20})";
    let mut scene = in_village("dofus@2.68", script);
    let shop = json!({"npcSellerId": -1, "objectsInfos": [{"objectGID": 468, "objectPrice": 10}]});
    (0..2).for_each(|_| _ = scene.send("ExchangeStartOkNpcShopMessage", shop.clone()));
    assert_eq!(scene.sent_names().matches("ExchangeBuyMessage").count(), 1);
    assert_eq!(scene.send("ExchangeBuyOkMessage", json!({})).printed(), ["denied", "ok"]);
}

#[test]
fn items_are_used_and_picked_up() {
    let script = "try(bot.use_item, 'bread') try(bot.use_item, 'bread') try(bot.attack, baker)
        try(bot.pick_up, bot:nearest{kind = 'item'})
        for _, item in ipairs(bot:inventory()) do print(item.name, item.count) end";
    let mut scene = in_village("dofus@2.10", script);
    scene.send("ObjectGroundAddedMessage", json!({"cellId": 301, "objectGID": 311}));
    scene.send("ObjectQuantityMessage", json!({"objectUID": 5, "quantity": 1})).wait(5.1);
    grant(&mut scene, json!([300, 301])).wait(1.0).send("ObjectGroundRemovedMessage", json!({"cell": 301}));
    scene.send("ObjectAddedMessage", json!({"object": {"objectGID": 311, "objectUID": 6, "quantity": 1}}));
    assert_eq!(scene.printed(), ["ok", "timeout", "denied", "ok", "Bread\t1", "Water\t1"]);
}

#[test]
fn whispering_and_respawning_need_no_tracking() {
    let script = "bot:expect_event('death')
        walk(bot.step, 'e') bot:respawn() print(select(2, pcall(bot.whisper, bot, 'Ann', 'psst')).cause)";
    for protocol in VERSIONS {
        let mut scene = playing_with(protocol, "ping_every = 0", script);
        scene.send("GameRolePlayPlayerLifeStatusMessage", json!({"state": 1})).wait(0.1);
        assert_eq!(scene.sent_names(), "GameRolePlayFreeSoulRequestMessage");
        let whisper = scene.send("GameRolePlayPlayerLifeStatusMessage", json!({"state": 2})).sent().remove(0);
        assert!(whisper["fields"]["receiver"] == "Ann" || whisper["fields"]["receiver"]["name"] == "Ann");
        assert_eq!(scene.send("ChatErrorMessage", json!({"reason": 1})).printed(), ["dead 300", "gone"]);
    }
}
