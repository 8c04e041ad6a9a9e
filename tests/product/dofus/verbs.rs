//! What verbs give, how they are refused, and how they share the bot.

use serde_json::{Value as Json, json};

use super::VERSIONS;
use super::playing::{grant, playing_with};
use super::world::in_village;

/// `meanwhile(action, ...)` tries an action a tenth of a second later, beside the main script.
const MEANWHILE: &str = "local function meanwhile(action, ...)
    local arguments, once = {...}, nil
    once = bot:every(0.1, function()
        bot:off(once)
        try(action, table.unpack(arguments))
    end)
end";

fn shop() -> Json {
    json!({"npcSellerId": -1, "objectsInfos": [{"objectGID": 468, "objectPrice": 10}]})
}

fn question() -> Json {
    json!({"messageId": 10, "dialogParams": ["Ann"], "visibleReplies": [20, 21]})
}

#[test]
fn the_end_of_an_earlier_dialogue_does_not_answer_talk() {
    let script = "print(#bot:talk(baker).choices) print(#bot:talk(baker).choices)
        print(#bot:talk(baker, 'goodbye').choices)";
    for protocol in VERSIONS {
        let mut scene = in_village(protocol, script);
        for _ in 0..2 {
            scene.send("LeaveDialogMessage", json!({})).send("NpcDialogCreationMessage", json!({"npcId": -1}));
            assert!(scene.printed().is_empty());
            assert_eq!(scene.send("NpcDialogQuestionMessage", question()).printed(), ["2"]);
        }
        assert_eq!(scene.send("ExchangeLeaveMessage", json!({})).printed(), ["0"]);
    }
}

#[test]
fn buy_gives_the_whole_name_and_an_item_waits_until_the_shop_is_closed() {
    let script = "meanwhile(bot.use_item, 'bread') local got = bot:buy(baker, 'rea', 2) print(got.name, got.count)";
    for protocol in VERSIONS {
        let mut scene = in_village(protocol, &format!("{MEANWHILE} {script}"));
        scene.send("ExchangeStartOkNpcShopMessage", shop()).wait(1.0);
        assert_eq!(scene.sent_names(), "NpcGenericActionRequestMessage ExchangeBuyMessage");
        scene.send("ObjectQuantityMessage", json!({"objectUID": 5, "quantity": 4}));
        scene.send("ExchangeBuyOkMessage", json!({})).wait(0.1);
        assert_eq!(scene.sent_names(), "LeaveDialogRequestMessage ObjectUseMessage");
        assert_eq!(scene.printed(), ["Bread\t2"]);
        assert_eq!(scene.send("ObjectQuantityMessage", json!({"objectUID": 5, "quantity": 3})).printed(), ["ok"]);
    }
}

#[test]
fn an_item_is_used_at_once_while_a_whisper_awaits_its_answer() {
    let script = format!("{MEANWHILE} meanwhile(bot.use_item, 'bread') try(bot.whisper, 'Ann', 'psst')");
    let mut scene = in_village("dofus", &script);
    assert_eq!(scene.wait(0.2).sent_names(), "ChatClientPrivateMessage ObjectUseMessage");
}

#[test]
fn pick_up_does_not_take_another_item_for_its_own() {
    let script = "try(bot.pick_up, baker) bot:sleep(1) try(bot.pick_up, bot:nearest{kind = 'item'})";
    let mut scene = in_village("dofus", script);
    scene.send("ObjectGroundAddedMessage", json!({"cellId": 301, "objectGID": 311})).wait(1.1);
    grant(&mut scene, json!([300, 301])).wait(1.0);
    scene.send("ObjectQuantityMessage", json!({"objectUID": 5, "quantity": 3}));
    scene.send("ObjectGroundRemovedMessage", json!({"cell": 301}));
    assert_eq!(scene.wait(5.0).printed(), ["denied", "gone"]);
}

#[test]
fn refusals_are_told_at_once() {
    let script = "local function complain(...) print(select(2, pcall(...)).message) end
        complain(bot.talk, bot, baker)
        complain(bot.buy, bot, baker, 'bread')
        complain(bot.use_item, bot, 'bread')
        complain(bot.use_item, bot, 'bread')
        complain(bot.whisper, bot, 'Botba', 'psst')
        complain(bot.kill, bot, baker)";
    for protocol in VERSIONS {
        let mut scene = in_village(protocol, script);
        scene.send("NpcGenericActionFailureMessage", json!({}));
        scene.send("ExchangeStartOkNpcShopMessage", shop()).send("ExchangeErrorMessage", json!({"errorType": 8}));
        scene.send("TextInformationMessage", json!({"msgType": 0, "msgId": 225}));
        scene.send("ObjectErrorMessage", json!({"reason": 7})).send("ChatErrorMessage", json!({"reason": 2}));
        let expected = [
            "the server refuses `talk`: the NPC does not offer that",
            "the server refuses `buy`: exchange error 8",
            "the server refuses `use_item`: the character's life is full",
            "the server refuses `use_item`: the character's level is too low",
            "the server refuses `whisper`: that is the bot's own name",
            "that is not a monster group",
        ];
        assert_eq!(scene.wait(0.1).printed(), expected, "{protocol}");
    }
}

#[test]
fn a_shop_that_a_cancelled_buy_left_open_is_closed_before_a_walk() {
    let mut scene = in_village("dofus@2.68", "try(bot.buy, baker, 'bread', 1, {timeout = 1}) bot:step('e')");
    scene.send("ExchangeStartOkNpcShopMessage", shop()).sent();
    assert_eq!(scene.wait(1.1).sent_names(), "LeaveDialogRequestMessage GameMapMovementRequestMessage");
    assert_eq!(scene.printed(), ["timeout"]);
}

#[test]
fn a_line_that_cannot_be_encoded_is_refused_and_the_bot_plays_on() {
    let script = "local long = ('a'):rep(65536)
        print(select(2, pcall(bot.say, bot, long)).cause)
        print(select(2, pcall(bot.whisper, bot, 'Ann', long)).cause)
        bot:say('short')";
    for protocol in VERSIONS {
        let mut scene = playing_with(protocol, "ping_every = 0", script);
        assert_eq!(scene.wait(0.1).sent_names(), "ChatClientMultiMessage");
        assert_eq!(scene.printed(), ["script", "script"]);
        assert_eq!(scene.failure(), "");
    }
}
