//! Layers in Lua, with the shipped definitions of Redis and Minetest as the main examples.

use serde_json::{Value as Json, json};

use super::{decode, encode, folder, lines};
use crate::support::program::{Workspace, script};

fn extending(shipped: &str, more: &str) -> Workspace {
    folder(&format!("extends = '{}'\n{more}", script(&format!("protocols/{shipped}"))), "")
}

fn with_layer(manifest: &str, layer: &str) -> Workspace {
    let workspace =
        folder(&format!("layer = 'layer.lua'\nframing.id = 'u8'\n{manifest}"), "packet Note = 1 { text: text(rest) }");
    workspace.write("game/layer.lua", layer);
    workspace
}

fn names(packets: &[Json]) -> Vec<&str> {
    packets.iter().map(|it| it["name"].as_str().unwrap_or("?")).collect()
}

#[test]
fn a_stream_gives_the_same_frames_however_it_is_cut_and_they_are_written_back() {
    let workspace = extending("redis", "");
    let stream = hex::encode("+OK\r\n$4\r\na\r\nb\r\n:-1\r\n*-1\r\n$-1\r\n*2\r\n*1\r\n$0\r\n\r\n-ERR no\r\n*0\r\n");
    let whole = lines(decode(&workspace, &[&stream]));
    assert_eq!(names(&whole), ["Status", "Reply", "Reply", "Reply", "Reply", "Reply", "Reply"]);
    assert_eq!(whole[1]["fields"]["value"], "a\r\nb");
    assert_eq!(whole[5]["fields"]["value"], json!([[""], {"mark": "-", "text": "ERR no"}]));
    for size in [2, 6, 14] {
        let pieces: Vec<_> = stream.as_bytes().chunks(size).map(|it| str::from_utf8(it).unwrap()).collect();
        assert_eq!(lines(decode(&workspace, &pieces)), whole);
    }
    assert_eq!(encode(&workspace, &whole).concat(), stream);
}

#[test]
fn a_bad_stream_is_told_after_the_frames_before_it() {
    let workspace = extending("redis", "framing.max_frame = 100");
    for (bad, message) in [
        ("$5\r\nab", "ends 6 bytes into a frame"),
        ("HTTP/1.1 400\r\n", "layer.lua:17: this is not RESP2"),
        ("$9999999\r\n", "takes a count from 0 to 100, not 10000001"),
        (&"+".repeat(2000), "2000 bytes is over the limit"),
        (&format!("+{}\r\n", "a".repeat(200)), "over the limit of 100"),
    ] {
        let finished = decode(&workspace, &[&hex::encode(format!("+OK\r\n{bad}"))]);
        assert!(finished.stdout.contains("Status") && finished.stderr.contains(message), "{finished:?}");
    }
}

/// Minetest's layer, on a network that loses every fourth datagram and holds every third one back.
const BAD_NETWORK: &str = "local make = require 'minetest'
return function(layer)
  local count = 0
  local function transmit(_, bytes)
    count = count + 1
    if count % 3 == 0 then
      layer:after(0.7, function() layer:transmit(bytes) end)
    elseif count % 4 ~= 0 then
      layer:transmit(bytes)
    end
  end
  return make(setmetatable({ side = layer.side, transmit = transmit }, {
    __index = function(_, key) return function(_, ...) return layer[key](layer, ...) end end,
  }))
end";
const ECHO: &str = "return function(client)
  client:on('SrpM', function() client:send('Privileges', { names = { 'proved' } }) end)
  client:on('Init2', function(packet) client:send('Privileges', { names = { packet.language } }) end)
  client:on_event('disconnect', function(event) print('the client is gone: ' .. event.cause) end)
end";
const ASKER: &str = "return function(bot)
  bot:connect()
  bot:send('SrpM', { proof = 'hush-hush-proof' })
  assert(bot:expect('Privileges').names[1] == 'proved')
  for size = 1, 4 do bot:send('Init2', { language = ('x'):rep(size * 700) }) end
  for _ = 1, 4 do print(#bot:expect('Privileges').names[1]) end
end";

#[test]
fn a_layer_resends_orders_and_joins_on_a_virtual_clock() {
    let workspace = extending("minetest", "layer = 'layer.lua'");
    workspace.write("game/minetest.lua", &std::fs::read_to_string(script("protocols/minetest/layer.lua")).unwrap());
    workspace.write("game/layer.lua", BAD_NETWORK).write("server.lua", ECHO).write("bot.lua", ASKER);
    let finished = workspace.run("test bot.lua -p game --server server.lua").expect(0);
    assert!(finished.stdout.starts_with("700\n1400\n2100\n2800\n"), "{finished:?}");

    workspace.write("game/layer.lua", &BAD_NETWORK.replace("layer:transmit(bytes)", ""));
    let finished = workspace.run("test bot.lua -p game --server server.lua").expect(1);
    assert!(finished.stdout.contains("the other side has stopped acknowledging"), "{finished:?}");
}

#[test]
fn a_goodbye_in_the_layer_closes_a_connection_over_udp() {
    let workspace = extending("minetest", "");
    workspace.write("server.lua", "return function(client) client:expect('Knock') client:send('Health') end");
    workspace.write(
        "bot.lua",
        "return function(bot) bot:connect() bot:send('Knock') bot:on('Health', function() print 'last words' end) end",
    );
    let finished = workspace.run("test bot.lua -p game --server server.lua --summary s.json").expect(1);
    assert!(finished.stdout.starts_with("last words"), "{finished:?}");
    assert_eq!(workspace.json("s.json")["disconnects"], json!({"closed": 1}));
}

#[test]
fn the_proxy_edits_split_messages_and_both_recordings_decode_and_replay_without_the_secret() {
    let workspace = extending("minetest", "");
    workspace.write("server.lua", ECHO).write("bot.lua", ASKER);
    let longer = "return function(conn) conn:on_client('Init2', function(p) p.language = p.language .. 'yy' end) end";
    workspace.write("edit.lua", longer);
    let (_server, address) = workspace.serve("server.lua -p game");
    let (proxy, address) =
        workspace.listen("proxy", &format!("--script edit.lua -p game --target {address} --record proxy.jsonl"));
    let finished = workspace.run(&format!("run bot.lua -p game --target {address} --record bot.jsonl")).expect(0);
    assert!(finished.stdout.starts_with("702\n1402\n2102\n2802\n"), "{finished:?}");
    let mut files = vec!["bot.jsonl"];
    #[cfg(unix)]
    {
        proxy.interrupt();
        files.push("proxy.jsonl");
    }
    for file in files {
        assert!(!workspace.read(file).contains(&hex::encode("hush-hush")));
        let packets = lines(workspace.run(&format!("decode {file} -p game --json")));
        let mut seen = names(&packets);
        seen.sort_unstable();
        assert_eq!(seen, [&["Init2"; 4][..], &["Privileges"; 5], &["SrpM"]].concat(), "{file}");
    }
    let replayed = workspace.run("test bot.lua -p game --recording bot.jsonl").expect(0);
    assert!(replayed.stdout.starts_with("702\n1402\n2102\n2802\n"), "{replayed:?}");
}

#[test]
fn a_datagram_that_the_layer_refuses_costs_the_bot_and_stays_out_of_its_recording() {
    let picky = "return function(layer) return {
      write = function(frame) layer:transmit(frame) end,
      receive = function(bytes) layer:deliver(assert(not bytes:find('bad') and bytes, 'no good')) end,
    } end";
    let workspace = with_layer("transport = 'udp'", picky);
    let answers = "client:send('Note', { text = 'fine' }) client:send('Note', { text = 'bad' })";
    workspace.write("server.lua", &format!("return function(client) client:expect('Note') {answers} end"));
    workspace
        .write("bot.lua", "return function(bot) bot:connect() bot:send('Note', { text = 'hi' }) bot:sleep(60) end");
    let (_server, address) = workspace.serve("server.lua -p game");
    let finished = workspace.run(&format!("run bot.lua -p game --target {address} --record r.jsonl")).expect(1);
    assert!(finished.stdout.contains("layer.lua:3: no good"), "{finished:?}");
    let recorded = lines(workspace.run("decode r.jsonl -p game --json"));
    assert_eq!(recorded.iter().map(|it| &it["fields"]["text"]).collect::<Vec<_>>(), ["hi", "fine"]);
}

#[test]
fn encode_prints_a_line_for_each_datagram_of_a_packet() {
    let workspace = extending("minetest", "");
    let long = json!({"dir": "c2s", "name": "Init2", "fields": {"language": "x".repeat(1000)}});
    assert_eq!(encode(&workspace, &[long]).iter().map(|it| it.len() / 2).collect::<Vec<_>>(), [512, 512, 31]);
}

#[test]
fn a_layer_gets_websocket_messages_whole_and_lies_outside_the_cipher() {
    let halves = "return function(layer)
      local first
      return {
        write = function(frame) layer:transmit(frame:sub(1, 2)) layer:transmit(frame:sub(3)) end,
        receive = function(bytes) if first then layer:deliver(first .. bytes) end first = not first and bytes end,
      }
    end";
    let workspace = with_layer("transport = 'websocket'\ncipher = { name = 'cipher.lua', key = 0 }", halves);
    workspace.write("game/cipher.lua", super::lua::CIPHER);
    let note = json!({"dir": "s2c", "name": "Note", "fields": {"text": "abc"}});
    assert_eq!(encode(&workspace, &[note]), ["000000020063", "000000026167"]);
    workspace
        .write("server.lua", "return function(client) client:on('Note', function(it) client:send('Note', it) end) end");
    workspace.write(
        "bot.lua",
        "return function(bot) bot:connect() bot:send('Note', { text = 'abc' }) print(bot:expect('Note').text) end",
    );
    let (_server, address) = workspace.serve("server.lua -p game");
    assert!(workspace.run(&format!("run bot.lua -p game --target {address}")).expect(0).stdout.starts_with("abc\n"));
}

#[test]
fn mistakes_in_a_layer_are_named() {
    let parts = |parts: &str| format!("return function(layer) return {{ write = print, {parts} }} end");
    for (manifest, layer, message) in [
        ("", "return {}".to_owned(), "must end with `return function(layer)"),
        ("", parts(""), "`read` or `receive`"),
        ("", parts("read = print, clsoe = print"), "perhaps `close`"),
        ("framing.length = 'u8'", parts("read = print"), "no length or delimiter"),
    ] {
        with_layer(manifest, &layer).run("check game").expect_error(2, message);
    }
    for (read, message) in [
        ("", "`read` has taken no bytes"),
        ("layer:delivr(input:bytes(1))", "did you mean `deliver`"),
        ("layer:deliver(input:unpack('B'))", "expected a string, found number"),
        ("coroutine.yield()", "outside the layer's own coroutines"),
        ("while true do end", "layer.lua:1"),
    ] {
        let finished = decode(&with_layer("", &parts(&format!("read = function(input) {read} end"))), &["01"]);
        assert!(finished.stderr.contains(message), "{finished:?}");
    }
}
