//! Scripts on both ends of a UDP protocol.

use crate::support::program::Workspace;

#[test]
fn bots_speak_udp_and_get_the_parts_of_an_answer_in_order() {
    let workspace = Workspace::new();
    let server = "return function(client)
        local session = client:expect('Query').session
        client:send_raw(0xffffffff, '')
        for _, index in ipairs { 2, 0, 0, 1 } do
          client:send('Answer', { session = session, index = index, last = index == 2, section = 0, body = 'p' .. index })
        end
      end";
    let bot = "return function(bot)
        bot:connect()
        bot:send_raw(0xffffffff, 'noise')
        bot:send('OpenQuery', { session = bot.id })
        local bodies = ''
        repeat
          local part = bot:expect('Answer')
          bodies = bodies .. part.body .. (part.session == bot.id and '' or '?')
        until part.last
        print(bodies)
      end";
    let (_server, address) = workspace.write("s.lua", server).write("b.lua", bot).serve("s.lua --protocol gamespy3");
    let finished = workspace.run(&format!("run b.lua -p gamespy3 -t {address} --bots 3")).expect(0);
    assert!(finished.stdout.starts_with(&"p0p1p2\n".repeat(3)), "{}", finished.stdout);
}

#[test]
fn the_practice_server_ignores_a_wrong_token_and_has_minecrafts_short_answer() {
    let (_server, address) = Workspace::new().serve("--protocol gamespy3 --set challenge=-2 --set name=N");
    let socket = std::net::UdpSocket::bind("127.0.0.1:0").unwrap();
    socket.connect(&address).unwrap();
    socket.set_read_timeout(Some(std::time::Duration::from_secs(30))).unwrap();
    for request in [&b"\xfe\xfd\0aaaa\0\0\0\x02\xff\xff\xff\x01"[..], b"noise", b"\xfe\xfd\0bbbb\xff\xff\xff\xfe"] {
        socket.send(request).unwrap();
    }
    let (mut answer, port) = ([0; 99], socket.peer_addr().unwrap().port().to_le_bytes());
    let length = socket.recv(&mut answer).unwrap();
    assert_eq!(answer[..length], [&b"\0bbbbN\0SMP\0Practice\x003\x0064\0"[..], &port, b"127.0.0.1\0"].concat());
}
