//! The least that this load can cost: one write and one read for each request, with nothing parsed and nothing timed.
//!
//! `floor PORT CLIENTS RATE` connects to 127.0.0.1. It trusts its server to send each answer in one piece.

use std::io::{ErrorKind, Read, Result, Write};
use std::time::{Duration, Instant};

use mio::net::TcpStream;
use mio::{Events, Interest, Poll, Token};

const LIFETIME: Duration = Duration::from_secs(90);
const UPGRADE: &str = "GET / HTTP/1.1\r\nHost: 127.0.0.1\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n\
    Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n\r\n";
/// A whole text message of under 126 bytes, whose length is yet to be added. A mask of zeros changes nothing.
const HEADER: [u8; 6] = [0x81, 0x80, 0, 0, 0, 0];

struct Client {
    socket: TcpStream,
    sent: u64,
    is_waiting: bool,
}

impl Client {
    fn connect(port: u16, buffer: &mut [u8]) -> Result<Client> {
        let mut socket = std::net::TcpStream::connect(("127.0.0.1", port))?;
        socket.set_nodelay(true)?;
        socket.write_all(UPGRADE.as_bytes())?;
        let _ = socket.read(buffer)?;
        socket.set_nonblocking(true)?;
        Ok(Client { socket: TcpStream::from_std(socket), sent: 0, is_waiting: false })
    }

    fn request(&mut self, frame: &mut Vec<u8>) -> Result<()> {
        if std::mem::replace(&mut self.is_waiting, true) {
            return Ok(());
        }
        let x = self.sent;
        self.sent += 1;
        frame.clear();
        frame.extend(HEADER);
        write!(frame, r#"{{"type":"move","id":{x},"player":"bot","from":{{"x":{x},"y":2.5}},"keys":["up","left"]}}"#)?;
        frame[1] |= (frame.len() - HEADER.len()) as u8;
        self.socket.write_all(frame)
    }
}

fn main() -> Result<()> {
    let numbers: Vec<u32> = std::env::args().skip(1).map(|word| word.parse().expect("a number")).collect();
    let [port, count, rate] = numbers[..] else { panic!("give a port, a number of clients and a rate") };
    let mut poll = Poll::new()?;
    let mut events = Events::with_capacity(1024);
    let mut buffer = vec![0; 256 << 10];
    let mut frame = Vec::new();
    let mut clients = Vec::new();
    for number in 0..count as usize {
        let mut client = Client::connect(port as u16, &mut buffer)?;
        poll.registry().register(&mut client.socket, Token(number), Interest::READABLE)?;
        clients.push(client);
    }

    // The clients take turns evenly. A wait is rounded up to a millisecond, as sockbot's timers are.
    let between_turns = Duration::from_secs(1) / (count * rate);
    let began = Instant::now();
    let mut turns = 0;
    while began.elapsed() < LIFETIME {
        let now = Instant::now();
        while began + between_turns * turns <= now {
            clients[(turns % count) as usize].request(&mut frame)?;
            turns += 1;
        }
        poll.poll(&mut events, Some(began + between_turns * turns - now))?;
        for event in &events {
            let client = &mut clients[event.token().0];
            if client.socket.read(&mut buffer)? == 0 {
                return Err(ErrorKind::UnexpectedEof.into());
            }
            client.is_waiting = false;
        }
    }
    Ok(())
}
