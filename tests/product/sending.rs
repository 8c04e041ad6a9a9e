//! What `send` makes of tables with metatables, and of packets that are far too large.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};

use crate::support::program::{Finished, Workspace};

const PACKETS: &str = "
struct Spot { x: u8, y: u8 = 1 }
struct Tree { branches: [Tree; u8] }
packet Buy = 1 { item: u8, count: u8 = 1, coupon: u8?, spots: [Spot; u8] = 0 }
packet Lines = 2 { lines: [text(u32); u32] }
packet Forest = 3 { tree: Tree }
";

const MANIFEST: &str = "framing = { length = 'u32', id = 'u8', max_frame = 50000, max_inflated = 50000 }";
const DOUBLING: &str = "local t = { branches = {} } for _ = 1, 40 do t = { branches = { t, t } } end";
const ECHO: &str = "client:on('Buy', function(p) client:send('Buy', p) end)";

/// The bot's `show` sends a purchase, and prints it as it comes back.
fn play(server: &str, bot: &str) -> Finished {
    let show = "local function show(fields)
        bot:send('Buy', fields)
        local p, spots = bot:expect('Buy'), ''
        for _, spot in ipairs(p.spots) do spots = spots .. ' ' .. spot.x .. ',' .. spot.y end
        print(('got %d %d %s%s'):format(p.item, p.count, p.coupon, spots))
        return p
      end
      local function from(parent, own) return setmetatable(own or {}, { __index = parent }) end";
    Workspace::new()
        .write("p/protocol.toml", MANIFEST)
        .write("p/packets.wire", PACKETS)
        .write("server.lua", &format!("return function(client) {server} end"))
        .write("bot.lua", &format!("return function(bot) {show} bot:connect() {bot} end"))
        .run("test bot.lua -p ./p --server server.lua")
}

#[test]
fn inherited_fields_are_sent() {
    let finished = play(
        ECHO,
        "local received = show(from(from({ coupon = 9 }, { count = 5 }), { item = 7 }))
         show(from(received, { item = 8 }))
         show(from(function(_, name) return name ~= 'spots' and math.random(3, 3) or nil end))
         show({ item = 1, spots = from({ from({ y = 4 }, { x = 2 }), { x = 3 } }) })
         local counted = { __len = function() return 2 end, __index = function(_, index) return { x = index } end }
         show({ item = 2, spots = setmetatable({}, counted) })
         show(from({ count = print, unrelated = 1 }, { item = 3 }))",
    )
    .expect(0);
    let lines: Vec<_> = finished.stdout.lines().filter_map(|line| line.strip_prefix("got ")).collect();
    assert_eq!(lines, ["7 5 9", "8 5 9", "3 3 3", "1 1 nil 2,4 3,1", "2 1 nil 1,1 2,1", "3 1 nil"]);
}

#[test]
fn mistakes_in_a_table_that_inherits_are_reported() {
    for (fields, message) in [
        ("from({ item = 1 }, { cuont = 2 })", "cuont"),
        ("from({ item = 300 })", "300 is outside"),
        ("from(function() error('no such thing') end)", "no such thing"),
    ] {
        play(ECHO, &format!("show({fields})")).expect_error(1, message);
    }
}

#[test]
fn an_oversized_packet_is_given_up_at_the_frame_limit() {
    for mistake in [
        "local line, lines = ('x'):rep(9999), {} for i = 1, 1e6 do lines[i] = line end PEER:send('Lines', { lines = lines })",
        &format!("{DOUBLING} PEER:send('Forest', {{ tree = t }})"),
        &format!("{DOUBLING} PEER:send('Forest', setmetatable({{}}, {{ __index = {{ tree = t }} }}))"),
    ] {
        play(ECHO, &mistake.replace("PEER", "bot")).expect_error(1, "over the limit of 50000 bytes");
        let finished = play(&mistake.replace("PEER", "client"), "bot:expect('Lines')").expect(1);
        assert!(finished.stdout.contains("over the limit of 50000 bytes"), "{}", finished.stdout);
    }
}

#[test]
fn a_proxy_script_inherits_fields_and_loses_one_connection_to_an_oversized_packet() {
    let upstream = TcpListener::bind("127.0.0.1:0").unwrap();
    let script = format!(
        "return function(conn) conn:on_client('Buy', function(p)
           if p.item == 1 then return conn:to_client('Buy', setmetatable({{ count = 5 }}, {{ __index = p }})) end
           {DOUBLING} conn:to_client('Forest', {{ tree = t }})
         end) end"
    );
    let workspace = Workspace::new();
    workspace.write("p/protocol.toml", MANIFEST).write("p/packets.wire", PACKETS).write("a.lua", &script);
    let flags = format!("-p ./p -t {} --script a.lua", upstream.local_addr().unwrap());
    let (mut proxy, address) = workspace.listen("proxy", &flags);
    TcpStream::connect(&address).unwrap().write_all(&[0, 0, 0, 5, 1, 2, 1, 0, 0]).unwrap();
    proxy.line_with("over the limit of 50000 bytes");
    let mut client = TcpStream::connect(&address).unwrap();
    client.write_all(&[0, 0, 0, 6, 1, 1, 1, 1, 9, 0]).unwrap();
    let mut answer = [0; 10];
    client.read_exact(&mut answer).unwrap();
    assert_eq!(answer, [0, 0, 0, 6, 1, 1, 5, 1, 9, 0]);
}
