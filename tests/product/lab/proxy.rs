use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::time::Duration;

use bot_net::recording::WireLine;
use bot_packets::Side;
use serde_json::json;

use super::{decoded, named};
use crate::support::captures;
use crate::support::program::{Running, Workspace, script};

/// A proxy whose client and server are both played by the test.
struct Bench {
    proxy: Running,
    /// By side.
    ends: [TcpStream; 2],
    workspace: Workspace,
}

impl Bench {
    fn new(workspace: Workspace, words: &str) -> Bench {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (proxy, address) = workspace.listen("proxy", &format!("-t {} {words}", listener.local_addr().unwrap()));
        let ends = [TcpStream::connect(address).unwrap(), listener.accept().unwrap().0];
        for end in &ends {
            end.set_read_timeout(Some(Duration::from_secs(30))).and(end.set_nodelay(true)).unwrap();
        }
        Bench { proxy, ends, workspace }
    }

    fn scripted(protocol: &str, body: &str) -> Bench {
        let workspace = Workspace::new();
        workspace
            .write("edit.lua", &format!("return function(conn) {body} end"))
            .write("game/protocol.toml", "[framing]\nlength = 'u8'\nid = 'u8'\nmax_frame = 200\nmax_inflated = 200")
            .write("game/packets.wire", "packet Tick = 1 { n: u8 } packet Pin = 2 { secret pin: text(u8) }");
        Bench::new(workspace, &format!("-p {protocol} --script edit.lua"))
    }

    fn exchange(&mut self, from: Side, sent: &[u8], length: usize) -> Vec<u8> {
        let mut arrived = vec![0; length];
        self.ends[from as usize].write_all(sent).unwrap();
        self.ends[from.other() as usize].read_exact(&mut arrived).unwrap();
        arrived
    }

    #[track_caller]
    fn turns(&mut self, from: Side, sent: &str, expected: &str) {
        let [sent, expected] = [sent, expected].map(|it| hex::decode(it.replace(' ', "")).unwrap());
        assert_eq!(hex::encode(self.exchange(from, &sent, expected.len())), hex::encode(expected));
    }
}

#[test]
fn real_sessions_pass_byte_for_byte_under_a_script_that_sees_everything() {
    for (protocol, name) in [
        ("minecraft@1.21.4", "minecraft/1.21.4-session.jsonl"),
        ("minecraft@1.8.9", "minecraft/1.8.9-session.jsonl"),
        ("lineage@3.80c", "lineage/380c-big5-player-a.jsonl"),
        ("mir2", "mir2/player-one.jsonl"),
        ("dofus@2.68", "dofus/v268-edges.jsonl"),
        // The wrong definitions.
        ("lineage@3.50c", "lineage/380c-big5-login-refused.jsonl"),
    ] {
        let mut bench =
            Bench::scripted(protocol, "conn:on_server('*', function() end) conn:on_client('*', function() end)");
        for (number, WireLine { origin, wire }) in captures::wire_lines(&captures::read(name)).iter().enumerate() {
            assert!(bench.exchange(origin.dir, wire, wire.len()) == *wire, "{name}:{}", number + 1);
        }
    }
}

#[test]
fn a_script_changes_drops_and_injects() {
    let mut bench = Bench::scripted(
        "game",
        "conn:on_client('Tick', function(p)
           if p.n == 1 then p.n = 9 elseif p.n == 2 then return false
           elseif p.n == 3 then conn:to_server(7, 'x') conn:to_client('Tick', { n = 30 })
           elseif p.n == 4 then p.n = 256 elseif p.n == 5 then conn:clos()
           elseif p.n == 6 then conn:after(0.01, function() conn:to_server('Tick', { n = 60 }) conn:close() end) end
         end)",
    );
    bench.turns(Side::Client, "020101 020102 020103", "020109 020103 020778");
    bench.turns(Side::Server, "", "02011e");
    bench.turns(Side::Client, "020104 020105 0101 0209ff", "020104 020105 0101 0209ff");
    bench.proxy.line_with("cannot encode `Tick.n`: 256 is outside");
    assert!(bench.proxy.line_with("edit.lua:4").contains("did you mean `close`"));
    bench.turns(Side::Client, "020106", "020106 02013c");
    assert_eq!(bench.ends.each_mut().map(|end| end.read(&mut [0]).unwrap()), [0, 0]);
}

#[test]
fn what_is_no_frame_passes_as_it_is() {
    let mut bench = Bench::scripted("game", "");
    bench.turns(Side::Client, "020101 ff0102", "020101 ff0102");
    bench.turns(Side::Client, "03", "03");
    bench.proxy.line_with("what the client sends is passed on unread, as a frame of 255 bytes is over the limit");
    bench.turns(Side::Server, "6401", "6401");
    bench.proxy.line_with("its bytes do not make a whole frame");

    let mut bench = Bench::scripted("game", "");
    bench.ends[0].write_all(&[9, 1]).and(bench.ends[0].shutdown(Shutdown::Write)).unwrap();
    let mut arrived = Vec::new();
    bench.ends[1].read_to_end(&mut arrived).unwrap();
    assert_eq!(arrived, [9, 1]);
    bench.turns(Side::Server, "020101", "020101");
}

#[test]
fn an_online_mode_login_goes_on_encrypted() {
    let mut bench = Bench::scripted("minecraft@1.8.9", "");
    let login = "07002f0161000102 050101aa01bb 7f0102";
    bench.turns(Side::Client, login, login);
    bench.turns(Side::Server, "7f03", "7f03");
    bench.proxy.line_with("a key that only the two ends know");
}

#[test]
fn a_slow_reader_slows_the_writer_and_loses_nothing() {
    let Bench { ends: [mut client, mut server], proxy: _proxy, .. } = Bench::scripted("game", "");
    let (burst, mut written) = ([&[199, 9][..], &[7; 198]].concat().repeat(500), 0);
    server.set_write_timeout(Some(Duration::from_millis(500))).unwrap();
    while let Ok(count) = server.write(&burst[written % burst.len()..]) {
        written += count;
        assert!(written < 128 << 20, "the proxy takes all it is given");
    }
    drop(server);
    let mut arrived = Vec::new();
    assert_eq!(client.read_to_end(&mut arrived).unwrap(), written);
    assert!(arrived.chunks(burst.len()).all(|chunk| burst.starts_with(chunk)));
}

#[test]
fn sequence_numbers_and_containers_survive_edits() {
    let ping = |quiet: bool| json!({"dir": "c2s", "name": "BasicPingMessage", "fields": {"quiet": quiet}});
    let pong = |quiet: bool| json!({"dir": "s2c", "name": "BasicPongMessage", "fields": {"quiet": quiet}});
    let wire =
        |packets: &[_]| captures::encode("dofus@2.68", packets).into_iter().flat_map(|it| it.wire).collect::<Vec<_>>();
    let contained = |packets: &[_]| {
        let mut zlib = flate2::write::ZlibEncoder::new(Vec::new(), Default::default());
        zlib.write_all(&wire(packets)).unwrap();
        let fields = json!({"content": hex::encode(zlib.finish().unwrap())});
        wire(&[json!({"dir": "s2c", "name": "NetworkDataContainerMessage", "fields": fields})])
    };
    let mut bench = Bench::scripted(
        "dofus@2.68",
        "local function loud(p) return not p.quiet end
         conn:on_client('BasicPingMessage', loud) conn:on_server('BasicPongMessage', loud)",
    );
    let untouched = contained(&[pong(false), pong(false)]);
    for (from, sent, expected) in [
        (Side::Client, wire(&[ping(false), ping(true), ping(false)]), wire(&[ping(false), ping(false)])),
        (Side::Server, untouched.clone(), untouched),
        (Side::Server, contained(&[pong(true), pong(false)]), wire(&[pong(false)])),
    ] {
        assert_eq!(bench.exchange(from, &sent, expected.len()), expected);
    }
}

#[cfg(unix)]
#[test]
fn what_is_shown_and_recorded_has_no_secrets() {
    let mut bench = Bench::new(Bench::scripted("game", "").workspace, "-p game --show --record r.jsonl");
    bench.turns(Side::Client, "0402026869", "0402026869");
    assert!(bench.proxy.interrupt().stdout.starts_with("#1 c2s    2 Pin {\"pin\":\"**\"}\n"));
    assert_eq!(decoded(&bench.workspace, "r.jsonl -p game")[0]["fields"], json!({"pin": "**"}));
}

#[test]
fn mistakes_stop_the_proxy() {
    let (workspace, listener) = (Workspace::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let target = listener.local_addr().unwrap();
    workspace.run(&format!("proxy -p mir2 -t {target} -l {target}")).expect_error(2, "to itself");
    Bench::scripted("game", "conn:on_client('Tock', print)").proxy.finish().expect_error(2, "did you mean `Tick`");
}

#[test]
fn a_hop_to_another_host_needs_leave() {
    let fields =
        json!({"serverId": 1, "address": "127.0.0.2", "port": 5, "canCreateNewCharacter": true, "ticket": "t"});
    let sent =
        captures::encode("dofus@2.10", &[json!({"dir": "s2c", "name": "SelectedServerDataMessage", "fields": fields})]);
    let mut refusing = Bench::new(Workspace::new(), "-p dofus@2.10");
    assert_eq!(refusing.exchange(Side::Server, &sent[0].wire, sent[0].wire.len()), sent[0].wire);
    refusing.proxy.line_with("--allow-host 127.0.0.2");

    let mut following = Bench::new(Workspace::new(), "-p dofus@2.10 --allow-host 127.0.0.2");
    let wire = following.exchange(Side::Server, &sent[0].wire, sent[0].wire.len());
    let hop = &captures::decode("dofus@2.10", vec![WireLine { wire, ..sent[0].clone() }])[0]["fields"];
    following.proxy.line_with(&format!("relaying {}:{} to 127.0.0.2:5", hop["address"].as_str().unwrap(), hop["port"]));
}

#[cfg(unix)]
#[test]
fn bots_of_every_game_play_through_it() {
    let play = |(protocol, connections): (&str, u64)| {
        let workspace = Workspace::new();
        let (_server, target) = workspace.serve(&format!("-p {protocol}"));
        let (proxy, address) = workspace.listen("proxy", &format!("-p {protocol} -t {target} --record r.jsonl"));
        workspace
            .run(&format!("run {} -p {protocol} -t {address} -d 3s --summary s.json", script("wander.lua")))
            .expect(0);
        assert_eq!(workspace.json("s.json")["bots"]["joined"], 1, "{protocol}");
        let finished = proxy.interrupt();
        assert_eq!(finished.stdout.trim(), format!("connections {connections}"), "{protocol}: {}", finished.stderr);
        assert_eq!(decoded(&workspace, &format!("r.jsonl -p {protocol}")).last().unwrap()["conn"], connections);
    };
    let games = [("minecraft@1.21.1", 1), ("mir2", 1), ("lineage", 1), ("dofus@2.10", 2), ("dofus@2.68", 2)];
    std::thread::scope(|scope| games.into_iter().for_each(|game| drop(scope.spawn(move || play(game)))));
}

#[test]
fn udp_passes_too() {
    let workspace = Workspace::new();
    let (_server, target) = workspace.serve("-p gamespy3");
    let (_proxy, address) = workspace.listen("proxy", &format!("-p gamespy3 -t {target}"));
    let ask = |address: &str| {
        captures::parse_lines(&workspace.run(&format!("query gamespy3 {address} --json")).expect(0).stdout).remove(0)
    };
    assert_eq!(ask(&address)["raw"], ask(&target)["raw"]);
}

/// Every frame moves Lineage's key, so each drop and injection parts the two sides' ciphers further.
#[cfg(unix)]
#[test]
fn a_lineage_bot_plays_while_packets_are_dropped_and_injected() {
    let workspace = Workspace::new();
    workspace.write(
        "edit.lua",
        "return function(conn)
           conn:on_client('C_CHAT', function(p)
             if p.text == 'dropped' then return false end
             conn:to_server('C_CHAT', { text = 'injected' })
           end)
           conn:on_server('S_NORMALCHAT', function(p)
             if p.text:find('injected') then
               p.text = 'forged'
               conn:to_client('S_NORMALCHAT', p)
               return false
             end
           end)
         end",
    );
    workspace.write(
        "bot.lua",
        "return function(bot)
           bot:on_event('chat', function(e) print(e.text) end)
           bot:join() bot:say('dropped') bot:say('kept')
           bot:expect_event('chat', { where = function(e) return e.text == 'forged' end })
           bot:step('n') bot:step('s') bot:quit()
         end",
    );
    let (server, target) = workspace.serve("-p lineage --record server.jsonl");
    let (proxy, address) = workspace.listen("proxy", &format!("-p lineage -t {target} --script edit.lua"));
    let heard = workspace.run(&format!("run bot.lua -p lineage -t {address}")).expect(0).stdout;
    assert!(heard.contains("kept\nforged\n") && !heard.contains("dropped\n") && !heard.contains("injected"), "{heard}");
    assert_eq!(proxy.interrupt().stdout, "connections 1, dropped 2, injected 2\n");
    server.interrupt();
    let packets = decoded(&workspace, "server.jsonl -p lineage");
    assert_eq!(named(&packets, "C_CHAT").iter().map(|it| &it["text"]).collect::<Vec<_>>(), ["kept", "injected"]);
    assert_eq!(named(&packets, "C_MOVECHAR").len(), 2);
}

#[test]
fn a_timer_can_be_ended_and_a_period_of_zero_is_refused() {
    let mut bench = Bench::scripted(
        "game",
        "conn:on_client('Tick', function()
           local function tick(n) conn:to_server('Tick', { n = n }) end
           local count, ticks = 0, nil
           conn:off(conn:after(0, function() tick(9) end))
           ticks = conn:every(0.001, function()
             count = count + 1
             tick(count)
             if count == 2 then
               conn:off(ticks)
               conn:after(0.02, function() tick(pcall(conn.every, conn, 0, print) and 8 or 7) end)
             end
           end)
         end)",
    );
    bench.turns(Side::Client, "020100", "020100 020101 020102 020107");
}

#[test]
fn an_edit_that_outgrows_a_frame_is_logged_and_the_packet_passes() {
    let mut bench = Bench::scripted("game", "conn:on_client('Pin', function(it) it.pin = ('x'):rep(250) end)");
    bench.turns(Side::Client, "03020161", "03020161");
    bench.proxy.line_with("cannot encode `Pin");
}
