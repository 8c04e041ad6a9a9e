//! Bots, `serve` and `proxy` on each transport. `tests/interop` has the checks against other implementations.

use std::net::UdpSocket;

use bot_packets::Protocol;

use crate::support::program::Workspace;

const PACKETS: &str = "packet Echo = 1 { data: bytes(rest) }";
const SERVER: &str = r#"return function(client) client:on("Echo", function(p) client:send("Echo", p) end) end"#;
/// More messages at once than a window holds, and then a long one.
const BOT: &str = r#"return function(bot)
  bot:connect()
  local count, long = 0, ("x"):rep(100000)
  bot:on("Echo", function(p)
    count = count + 1
    assert(p.data == tostring(count) or p.data == long)
  end)
  for number = 1, 1000 do bot:send("Echo", { data = tostring(number) }) end
  bot:send("Echo", { data = long })
  bot:expect("Echo", { timeout = 100, where = function(p) return p.data == long end })
  assert(count == 1001)
  bot:quit()
end"#;
const RELIABLE: [&str; 2] = ["transport = 'kcp'\nframing.id = 'u8'", "transport = 'enet'\nframing.id = 'u8'"];

fn speaking(manifest: &str) -> Workspace {
    let workspace = Workspace::new();
    workspace.write("p/protocol.toml", manifest).write("p/packets.wire", PACKETS);
    workspace.write("server.lua", SERVER).write("bot.lua", BOT);
    workspace
}

#[test]
fn messages_arrive_whole_and_in_order_through_the_proxy() {
    for manifest in RELIABLE.into_iter().chain([
        "transport = 'kcp'\nframing = { id = 'u8', length = 'u32' }\nkcp = { conv = 0, mtu = 500, window = 32 }",
        "transport = 'enet'\nframing.id = 'u8'\nenet = { checksum = true, compress = true }",
        "transport = 'websocket'\nframing.id = 'u8'\nwebsocket.deflate = true",
        "transport = 'websocket'\nframing = { id = 'u8', length = 'u32' }",
    ]) {
        let workspace = speaking(manifest);
        let (_server, server) = workspace.serve("server.lua -p p");
        let (_proxy, proxy) = workspace.listen("proxy", &format!("-p p --target {server}"));
        let finished = workspace.run(&format!("run bot.lua -p p --target {proxy} --bots 2"));
        assert_eq!(finished.code, 0, "{manifest}\n{}", finished.stderr);
    }
}

#[test]
fn a_closed_udp_port_is_refused() {
    for manifest in RELIABLE {
        // A socket that is connected elsewhere keeps the port from others, and takes nothing.
        let holder = UdpSocket::bind("127.0.0.1:0").unwrap();
        let address = holder.local_addr().unwrap();
        holder.connect(address).unwrap();
        let workspace = speaking(manifest);
        workspace.run(&format!("run bot.lua -p p --target {address} --summary s.json")).expect(1);
        assert!(workspace.json("s.json")["failures"].get("refused").is_some(), "{}", workspace.read("s.json"));
    }
}

#[test]
fn damaged_datagrams_cost_a_server_no_other_client() {
    for manifest in RELIABLE {
        let workspace = speaking(manifest);
        let (_server, address) = workspace.serve("server.lua -p p");
        let listener = UdpSocket::bind("127.0.0.1:0").unwrap();
        let _bot = workspace.start(&format!("run bot.lua -p p --target {}", listener.local_addr().unwrap()));
        let mut opening = vec![0; 2000];
        let length = listener.recv(&mut opening).unwrap();
        opening.truncate(length);

        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20 {
            let stranger = UdpSocket::bind("127.0.0.1:0").unwrap();
            stranger.send_to(&opening, &address).unwrap();
            for _ in 0..50 {
                let mut datagram = opening[..random.usize(1..=length)].to_vec();
                let place = random.usize(..datagram.len().min(48));
                datagram[place] = [0, 0x80, 0xff, random.u8(..)][random.usize(..4)];
                stranger.send_to(&datagram, &address).unwrap();
            }
        }
        workspace.run(&format!("run bot.lua -p p --target {address}")).expect(0);
    }
}

#[test]
fn a_message_that_kcp_cannot_carry_says_so() {
    let workspace = speaking("transport = 'kcp'\nframing.id = 'u8'\nkcp.mtu = 124");
    let (_server, address) = workspace.serve("server.lua -p p");
    let finished = workspace.run(&format!("run bot.lua -p p --target {address}")).expect(1);
    assert!(finished.stderr.contains("a KCP message holds at most 12700 bytes"), "{}", finished.stderr);
}

#[test]
fn wrong_settings_are_refused() {
    for (settings, error) in [
        ("", "for a WebSocket, write `transport = \"websocket\"`"),
        ("websocket.text = true", "`transport = \"websocket\"`"),
        ("transport = 'kcp'\nkcp.mtu = 10", "`kcp.mtu` must be from 50"),
        ("transport = 'kcp'\nkcp.window = 0", "`kcp.window` must be from 1"),
        ("transport = 'kcp'\ntls = {}", "TLS does not work over UDP"),
        ("transport = 'kcp'\nenet = {}", "`[enet]` needs `transport = \"enet\"`"),
        ("transport = 'enet'\nenet.channels = []", "from 1 to 255 channels"),
        ("transport = 'websocket'\nwebsocket.path = '/a b'", "without spaces"),
        ("transport = 'websocket'\nwebsocket.headers.A = \"b\\r\\nC: d\"", "`A` is not a valid HTTP header"),
        ("transport = 'websocket'\ntls.client_key = 'key.pem'", "go together"),
    ] {
        speaking(&format!("framing.id = 'u8'\n{settings}"))
            .run("run bot.lua -p p --target 127.0.0.1:1")
            .expect_error(2, error);
    }
}

#[test]
fn an_overlay_changes_only_the_keys_that_it_sets() {
    let workspace = speaking(
        "transport = 'websocket'\nframing.id = 'u8'\ntls.server_name = 'game.test'
        websocket = { path = '/game', text = true, deflate = true, headers = { Origin = 'a', Cookie = 'b' } }",
    );
    let overlay = "extends = '../p'\ntls.ca = 'ca.pem'\nwebsocket = { deflate = false, headers.origin = 'c' }";
    workspace.write("fork/protocol.toml", overlay);
    let manifest = Protocol::load(workspace.path("fork").to_str().unwrap()).unwrap().manifest;
    let (tls, websocket) = (manifest.tls.unwrap(), manifest.websocket.unwrap());
    assert_eq!((tls.server_name.as_deref(), tls.ca.is_some()), (Some("game.test"), true));
    assert_eq!(
        (websocket.path.as_deref(), websocket.text, websocket.deflate),
        (Some("/game"), Some(true), Some(false))
    );
    assert_eq!(format!("{:?}", websocket.headers), r#"{"Cookie": "b", "origin": "c"}"#);
}
