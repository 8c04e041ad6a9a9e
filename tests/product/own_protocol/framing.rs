use std::io::{Read, Write};

use serde_json::json;

use super::{decode, encode, folder, lines};

const PACKETS: &str = "packet Say = 7 { line: text(rest) }\npacket Only = 0 { line: text(rest) }";

#[test]
fn each_setting_gives_these_bytes_and_reads_them_a_byte_at_a_time() {
    for (framing, name, wire) in [
        ("length = 'u16'\nid = 'u8'\nlength_counts = 'body'", "Say", "0002076869"),
        (
            "length = 'u16le'\nid = 'u16'\nlength_counts = 'frame'\nserver_prefix = [0xaa, 0x55]",
            "Say",
            "aa55080000076869",
        ),
        ("length = 'u8'\nid = 'u8'\nlength_adjustment = 1", "Say", "02076869"),
        ("length = 'u16'\nlength_offset = 2\nid = 'u16'\nid_offset = 0", "Say", "000700026869"),
        ("length = 'u8'\nlength_offset = 1\nlength_counts_itself = true\nid = 'u8'\nid_offset = 0", "Say", "07036869"),
        ("length = 'varint'\nlength_offset = 1\nid = 'u8'\nid_offset = 0", "Say", "07026869"),
        // The byte before the length is the body's first.
        ("length = 'u8'\nlength_offset = 1\nid = 'u8'", "Say", "68020769"),
        ("length = 'u8'\nid = 'u8'\nid_offset = 2\nlength_counts = 'body'", "Say", "01680769"),
        ("length = 'u32'\nid = 'none'", "Only", "000000026869"),
        ("delimiter = \"\\r\\n\"\nid = 'none'", "Only", "68690d0a"),
        ("delimiter = \"\\u00ff\"\nid = 'u8'", "Say", "076869ff"),
    ] {
        let workspace = folder(&format!("[framing]\n{framing}"), PACKETS);
        assert_eq!(encode(&workspace, &[json!({"dir": "s2c", "name": name, "fields": {"line": "hi"}})]), [wire]);
        let twice = wire.repeat(2);
        let bytes: Vec<_> = (0..twice.len()).step_by(2).map(|at| &twice[at..at + 2]).collect();
        for reads in [&bytes[..], &[&twice]] {
            let read: Vec<_> =
                lines(decode(&workspace, reads)).iter().map(|it| json!([it["name"], it["fields"]])).collect();
            assert_eq!(read, vec![json!([name, {"line": "hi"}]); 2], "{framing}");
        }
    }
}

#[test]
fn every_frame_can_be_compressed_within_a_limit() {
    let packet = [json!({"dir": "s2c", "name": "Say", "fields": {"line": "hi"}})];
    let zlib = folder("framing = { length = 'u16', id = 'u8', compression = 'zlib', max_inflated = 50 }", PACKETS);
    let mut plain = Vec::new();
    flate2::read::ZlibDecoder::new(&hex::decode(&encode(&zlib, &packet)[0]).unwrap()[2..])
        .read_to_end(&mut plain)
        .unwrap();
    assert_eq!(plain, b"\x07hi");

    let framing = "framing = { length = 'u16', id = 'u8', id_offset = 2, compression = 'gzip', max_inflated = 50 }";
    let gzip = folder(framing, PACKETS);
    let frame = |text: &str| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
        encoder.write_all(text.as_bytes()).unwrap();
        let stream = encoder.finish().unwrap();
        format!("{:04x}07{}", stream.len() + 1, hex::encode(stream))
    };
    assert_eq!(lines(decode(&gzip, &[&frame("hi")]))[0]["fields"], packet[0]["fields"]);
    assert_eq!(lines(decode(&gzip, &[&encode(&gzip, &packet)[0]]))[0]["fields"], packet[0]["fields"]);
    decode(&gzip, &[&frame(&"a".repeat(51))]).expect_error(1, "more than the limit of 50 bytes");
}

#[test]
fn a_datagram_that_fits_no_frame_costs_only_itself() {
    let workspace = folder("transport = 'udp'\nframing = { id = 'none', server_prefix = [1] }", PACKETS);
    let names: Vec<_> = lines(decode(&workspace, &["0268", "0168"])).iter().map(|it| it["name"].clone()).collect();
    assert_eq!(names, [json!(null), json!("Only")]);
    let limited = folder("transport = 'udp'\nframing = { id = 'none', max_frame = 2 }", PACKETS);
    decode(&limited, &["616263"]).expect_error(1, "over the limit of 2");
}

#[test]
fn a_datagram_whose_id_has_every_bit_set_is_kept_whole() {
    for framing in ["id = 'u32'", "id = 'i32', id_offset = 0"] {
        let workspace = folder(&format!("transport = 'udp'\nframing = {{ {framing} }}"), PACKETS);
        assert_eq!(encode(&workspace, &lines(decode(&workspace, &["ffffffff54"]))), ["ffffffff54"]);
    }
}

#[test]
fn frames_after_a_gap_are_read_afresh() {
    let workspace = folder("framing = { delimiter = ';', id = 'none' }", PACKETS);
    let reads = [json!({"wire": "61616161"}), json!({"wire": "", "lost": "gap"}), json!({"wire": "623b"})];
    workspace.write("r.jsonl", &reads.map(|it| it.to_string().replace('{', r#"{"dir":"s2c","#)).join("\n"));
    assert!(workspace.run("decode r.jsonl -p game --json").expect(1).stdout.contains(r#"{"line":"b"}"#));
}

#[test]
fn bad_frames_and_settings_are_named() {
    for (framing, wire, error) in [
        ("length = 'u8', id = 'u8', server_prefix = [1]", "02", "does not start with the protocol's prefix"),
        ("length = 'u8', id = 'u8', length_counts = 'frame'", "00", "length is not a valid number"),
        ("length = 'u32', id = 'none'", "7fffffff", "over the limit"),
        ("delimiter = ';', id = 'none', max_frame = 2", "616161", "over the limit of 2"),
    ] {
        decode(&folder(&format!("framing = {{ {framing} }}"), PACKETS), &[wire]).expect_error(1, error);
    }
    for (framing, error) in [
        ("length = 'u16', id = 'u8', id_offset = 1", "overlap"),
        ("length = 'varint', id = 'u8', length_counts = 'frame'", "cannot count itself"),
        ("length = 'u8', id = 'u8', delimiter = ';'", "have no `framing.length`"),
    ] {
        decode(&folder(&format!("framing = {{ {framing} }}"), PACKETS), &[]).expect_error(2, error);
    }
    let workspace = folder("framing = { delimiter = ';', id = 'none' }", PACKETS);
    workspace.write("p.jsonl", r#"{"dir": "c2s", "name": "Only", "fields": {"line": "a;b"}}"#);
    workspace.run("encode p.jsonl -p game").expect_error(2, "it holds the delimiter");
}

/// Pads to blocks of 4 bytes, appends their sum as a signature, and writes it all in hexadecimal.
const RESIZING_CIPHER: &str = r#"
local function sum(bytes)
  local total = 0
  for at = 1, #bytes do total = total + bytes:byte(at) end
  return string.char(total % 256)
end
return function()
  return {
    encrypt = function(plain)
      local padding = 4 - #plain % 4
      local padded = plain .. string.char(padding):rep(padding)
      return ((padded .. sum(padded)):gsub(".", function(byte) return ("%02x"):format(byte:byte()) end))
    end,
    decrypt = function(text)
      local signed = text:gsub("..", function(pair) return string.char(tonumber(pair, 16)) end)
      local padded = signed:sub(1, -2)
      assert(sum(padded) == signed:sub(-1), "the signature is wrong")
      return padded:sub(1, -1 - padded:byte(-1))
    end,
  }
end"#;

#[test]
fn a_cipher_in_lua_can_pad_sign_and_encode() {
    let say = json!({"dir": "s2c", "name": "Say", "fields": {"line": "hi"}});
    for (framing, wire) in [
        ("framing = { length = 'u8', id = 'u8' }", "\n07686901d9"),
        ("framing = { delimiter = ';', id = 'u8' }", "07686901d9;"),
        ("transport = 'udp'\nframing = { id = 'u8', id_offset = 0 }", "\x0768690202d5"),
    ] {
        let workspace = folder(&format!("cipher.name = 'cipher.lua'\n{framing}"), PACKETS);
        workspace.write("game/cipher.lua", RESIZING_CIPHER);
        assert_eq!(encode(&workspace, std::slice::from_ref(&say)), [hex::encode(wire)]);
        assert_eq!(lines(decode(&workspace, &[&hex::encode(wire)]))[0]["fields"], say["fields"]);
        decode(&workspace, &[&hex::encode(wire.replace("69", "6a"))]).expect_error(1, "the signature is wrong");
    }
}

#[test]
fn a_bot_gets_the_parts_of_an_enciphered_message_in_order() {
    let manifest = "transport = 'udp'
        cipher.name = 'cipher.lua'
        framing = { id = 'u8', id_offset = 0, compression = 'gzip' }
        rules = [{ on = 'server Part', parts = { index = 'index', last = 'last' } }]";
    let workspace = folder(manifest, "client packet Ask = 1 {}\nserver packet Part = 2 { index: u8, last: bool }");
    let server = "return function(client)
      client:expect('Ask')
      for _, index in ipairs({ 2, 0, 1 }) do client:send('Part', { index = index, last = index == 2 }) end
      client:sleep(5)
    end";
    let bot = "return function(bot)
      local order = ''
      bot:on('Part', function(part) order = order .. part.index end)
      bot:connect()
      bot:send('Ask')
      bot:sleep(1)
      print('order ' .. order)
      bot:quit()
    end";
    workspace.write("game/cipher.lua", RESIZING_CIPHER).write("server.lua", server).write("bot.lua", bot);
    let finished = workspace.run("test bot.lua -p game --server server.lua").expect(0);
    assert!(format!("{}{}", finished.stdout, finished.stderr).contains("order 012"), "{}", finished.stdout);
}
