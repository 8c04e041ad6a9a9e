//! JSON and msgpack in scripts, numbered requests, and ids that are some bits of a byte.

use bot_core::{Bot, Role, cause, fields};
use serde_json::{Value as Json, json};

use super::{decode, encode, folder, lines};
use crate::support::program::Workspace;
use crate::support::scene::{Scene, Stage};

const RPC: &str = "framing = { delimiter = \"\\n\", id = 'match' }
    requests = { id = 'id', answers = ['result'], refusals = ['error'], highest_id = 3 }";
const METHODS: &str = r#"
    client packet add { ..json, method == "add" }
    server packet result { ..json, has result }
    server packet error { ..json, has error }
    server packet tick { ..json, method == "tick" }"#;

fn play(workspace: &Workspace, body: &str) -> Scene {
    let libraries = "local json, msgpack = require 'sockbot.json', require 'sockbot.msgpack'";
    Stage::new(workspace.path("game").to_str().unwrap(), "").play(&format!("{libraries} {body}"))
}

/// The script's assertions hold.
#[track_caller]
fn holds(body: &str) {
    let scene = play(&folder(RPC, METHODS), &format!("{body} print('done')"));
    assert_eq!((scene.failure(), scene.printed()), (String::new(), vec!["done".into()]));
}

fn sent_fields(scene: &mut Scene) -> Vec<Json> {
    scene.sent().iter().map(|packet| packet["fields"].clone()).collect()
}

#[test]
fn values_come_back_as_they_were() {
    holds(
        r#"for _, text in ipairs {
          '9007199254740993', '-9223372036854775808', '18446744073709551615', '1.0', '0.1', 'null', 'false', '"é\\u0000"',
          '[]', '{}', '[null,[],{},false]', '{"a":{"b":[1,2]},"b":""}',
        } do
          local value = json.decode(text)
          assert(json.encode(value) == text, text)
          assert(json.encode(msgpack.decode(msgpack.encode(value))) == text, text)
        end
        assert(math.type(json.decode('9007199254740993')) == 'integer' and json.decode('[null]')[1] == json.null)
        assert(next(json.decode('{"a":null}')) == nil and json.encode { a = json.null } == '{"a":null}')
        assert(json.encode { z = 1, a = json.list(), [7] = true } == '{"7":true,"a":[],"z":1}')
        assert(json.encode(setmetatable({ own = 1 }, { __index = { other = 2 } })) == '{"own":1}')
        assert(msgpack.encode { [7] = '\xff', a = { _bytes = 'a' } } == '\x82\7\xc4\1\xff\xa1a\xc4\1a')
        assert(msgpack.decode('\x81\7\xa1a')[7] == 'a' and msgpack.encode(msgpack.decode('\xd4\0\0')) == '\xd4\0\0')
        local value, next_position = msgpack.decode('\13\xa2hi\1', 2)
        assert(value == 'hi' and next_position == 5)
        local many = {}
        for index = 1, 400000 do many[index] = { n = index } end
        assert(#json.encode(many) > 400000)"#,
    );
}

#[test]
fn what_cannot_be_written_or_read_is_an_error_that_says_why() {
    holds(
        r#"local function fails(words, call, ...)
          local ok, failure = pcall(call, ...)
          assert(not ok and tostring(failure):find(words, 1, true), tostring(failure))
        end
        local circle = {}
        circle[1] = circle
        fails('nest more than 100 deep', json.encode, circle)
        fails('`value.a[1]`: json cannot hold a function', json.encode, { a = { 1, print } })
        fails('NaN', json.encode, 0 / 0)
        fails('UTF-8', json.encode, '\xff')
        fails('a key must be', msgpack.encode, { [true] = 1 })
        fails('invalid json: expected value at line 1 column 4', json.decode, '[1,?')
        fails('not UTF-8 from byte 2', json.decode, '["\xff"]')
        fails('nest more than 100 deep', json.decode, ('['):rep(1000000))
        fails('the value ends at byte 1 of 2', msgpack.decode, '\1\2')
        fails('outside the bytes', msgpack.decode, '\1', 3)
        local wide = ('x'):rep(1 << 20)
        for _ = 1, 40 do wide = { wide, wide } end
        fails('over the limit', msgpack.encode, wide)"#,
    );
}

#[test]
fn a_merged_object_is_sent_with_what_it_inherits_and_its_empty_lists() {
    let workspace = folder(RPC, METHODS);
    let mut scene = play(
        &workspace,
        "bot:connect() bot:send('add', setmetatable({ a = json.list() }, { __index = { b = { 1 } } }))",
    );
    assert_eq!(sent_fields(&mut scene), [json!({"method": "add", "a": [], "b": [1]})], "{}", scene.failure());
}

#[test]
fn a_request_gets_the_answer_with_its_number() {
    let workspace = folder(RPC, METHODS);
    let mut scene = play(
        &workspace,
        "bot:connect()
        local fields = { params = { 1, 2 } }
        for index = 1, 4 do
          bot:after(index, function()
            local ok, answer, name = pcall(bot.request, bot, 'add', fields, { timeout = 10 })
            print(index, ok and answer.result or answer.cause, name or answer.message, fields.id)
          end)
        end",
    );
    let numbers: Vec<_> = sent_fields(scene.wait(5.0)).iter().map(|fields| fields["id"].clone()).collect();
    assert_eq!(numbers, [1, 2, 3]);
    scene.send("tick", json!({"id": 1})).send("result", json!({"id": 9, "result": 0}));
    scene.send("result", json!({"id": "3", "result": 33})).send("error", json!({"id": 2, "error": "no"})).wait(10.0);
    assert_eq!(
        scene.printed(),
        [
            "4\tscript\tall 3 request numbers are waiting for their answers\tnil",
            "3\t33\tresult\tnil",
            "2\tdenied\tthe answer was `error`: {\"id\":2,\"error\":\"no\"}\tnil",
            "1\ttimeout\tno `result` or `error` came within 10s\tnil",
        ]
    );
}

#[test]
fn a_request_is_numbered_whatever_its_table_holds_or_inherits() {
    let workspace = folder(RPC, METHODS);
    let mut scene = play(
        &workspace,
        "bot:connect()
        local own, heir = { id = 'mine', inner = { id = 7 } }, setmetatable({}, { __index = { id = 8, b = 1 } })
        bot:after(1, function() bot:request('add', own) end)
        bot:after(2, function() bot:request('add', heir) end)
        bot:after(3, function() print(own.id, rawget(heir, 'id')) end)",
    );
    let expected = [json!({"method": "add", "id": 1, "inner": {"id": 7}}), json!({"method": "add", "id": 2, "b": 1})];
    assert_eq!(sent_fields(scene.wait(4.0)), expected);
    assert_eq!(scene.printed(), ["mine\tnil"]);
}

#[test]
fn a_request_from_rust_gets_its_answer_or_its_refusal() {
    let workspace = folder(&RPC.replace("highest_id = 3", "id_as_text = true"), METHODS);
    let mut scene = Stage::new(workspace.path("game").to_str().unwrap(), "").cast(Role::rust(async |bot: Bot| {
        bot.connect().await?;
        let sum: u8 = bot.request_named("add", fields! { a: 1 }).await?.get("result")?;
        let refusal = bot.request_named("add", fields! { a: sum }).await.unwrap_err();
        assert_eq!(refusal.cause, cause::DENIED);
        Err(refusal)
    }));
    scene.send("result", json!({"id": "7", "result": 0})).send("result", json!({"id": "1", "result": 5}));
    let expected = [json!({"method": "add", "id": "1", "a": 1}), json!({"method": "add", "id": "2", "a": 5})];
    assert_eq!(sent_fields(&mut scene), expected);
    assert!(scene.send("error", json!({"id": "2", "error": "no"})).failure().starts_with("denied: the answer was"));
}

#[test]
fn requests_are_timed_and_packets_counted_by_name() {
    let workspace = folder(RPC, METHODS);
    let server = "return function(client) client:on('add', function(it)
        client:send('tick')
        client:sleep(0.25)
        client:send(it.params and 'result' or 'error', { id = it.id })
    end) end";
    let bot =
        "return function(bot) bot:connect() bot:request('add', { params = 1 }) pcall(bot.request, bot, 'add') end";
    workspace.write("server.lua", server).write("bot.lua", bot);
    workspace.run("test bot.lua -p game --server server.lua --summary s.json --threshold 'add.failed == 1'").expect(0);
    let summary = workspace.json("s.json").to_string();
    assert!(summary.contains("\"tick\"") && summary.contains("\"add\""), "{summary}");
    let plain = folder("framing = { length = 'u8', id = 'u8' }", "packet add = 1 {}");
    assert!(play(&plain, "bot:connect() bot:request('add')").failure().contains("needs a `[requests]` table"));
}

#[test]
fn decode_keeps_the_bytes_only_of_json_that_is_spelt_in_another_way() {
    let workspace = folder(RPC, METHODS);
    let reads = [r#"{"method":"tick"}"#, r#"{ "method":"tick"}"#, "{}"].map(|text| hex::encode(format!("{text}\n")));
    let packets = lines(decode(&workspace, &reads.each_ref().map(String::as_str)));
    let shown: Vec<_> = packets.iter().map(|it| (it["name"].as_str(), it.get("body").is_some())).collect();
    assert_eq!(shown, [(Some("tick"), false), (Some("tick"), true), (None, true)]);
    assert_eq!(encode(&workspace, &packets), reads);
    assert!(workspace.run("decode wire.jsonl -p game --bytes").stdout.contains("method = \"tick\""));
}

#[test]
fn an_id_is_some_bits_of_an_integer_in_the_header_or_the_payload() {
    let packets =
        "packet Publish = 3 { ..flags u8 { retain, duplicate = 3 }, text: text(rest) } packet Wide = 16 { a: u8 }";
    for (framing, wire) in [
        ("id = 'u8', id_offset = 0, length = 'varint', length_offset = 1", "39026869"),
        ("id = 'u8', length = 'u8'", "03396869"),
    ] {
        let workspace = folder(&format!("framing = {{ {framing}, id_mask = 0xf0 }}"), packets);
        let fields = json!({"retain": true, "duplicate": true, "text": "hi"});
        assert_eq!(encode(&workspace, &[json!({"dir": "s2c", "name": "Publish", "fields": fields})]), [wire]);
        let read = lines(decode(&workspace, &[wire]));
        assert_eq!((&read[0]["name"], &read[0]["fields"]["duplicate"]), (&json!("Publish"), &json!(true)));
        assert_eq!(encode(&workspace, &read), [wire]);
        assert!(play(&workspace, "bot:connect() bot:send('Wide', { a = 0 })").failure().contains("16"));
    }
    folder("framing = { id = 'u8', length = 'u8', id_mask = 0x50 }", "")
        .run("check game")
        .expect_error(2, "one run of bits");
}
