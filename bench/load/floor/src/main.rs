//! The least that any Minecraft 1.21.1 client can cost: it cuts frames, logs in and answers keep-alives.
//!
//! `floor PORT BOTS [move] [inflate]` connects to 127.0.0.1. With `move` each bot sends a position every tick, and with
//! `inflate` it inflates every compressed frame. It trusts its server, and ends when a connection does.

use std::io::{ErrorKind, Read, Result, Write};
use std::time::{Duration, Instant};

use mio::net::TcpStream;
use mio::{Events, Interest, Poll, Token};

const TICK: Duration = Duration::from_millis(50);
const LIFETIME: Duration = Duration::from_secs(120);
const LOGINS_IN_FLIGHT: usize = 256;
const EVENTS_PER_WAIT: usize = 1024;

/// What all bots share.
struct Shared {
    /// What the bot whose turn it is has to send.
    out: Vec<u8>,
    inflater: Option<libdeflater::Decompressor>,
    inflated: Vec<u8>,
    joined: usize,
    /// Any real tool counts its traffic.
    frames_by_id: [u64; 128],
}

#[derive(Default, Clone, Copy)]
enum State {
    #[default]
    Login,
    Configuration,
    Play,
}

#[derive(Default)]
struct Bot {
    state: State,
    has_compression: bool,
    is_placed: bool,
    x: f64,
    unfinished: Vec<u8>,
}

/// Its value and its width.
#[inline(always)]
fn varint(bytes: &[u8]) -> Option<(usize, usize)> {
    let first = *bytes.first()?;
    if first < 0x80 {
        return Some((first.into(), 1));
    }
    let mut value = 0;
    for (index, &byte) in bytes.iter().take(5).enumerate() {
        value |= usize::from(byte & 0x7f) << (7 * index);
        if byte < 0x80 {
            return Some((value, index + 1));
        }
    }
    None
}

impl Bot {
    /// All that it sends is shorter than 128 bytes, so a length takes one byte and nothing is compressed.
    fn put(&self, out: &mut Vec<u8>, id: u8, body: &[u8]) {
        out.push(body.len() as u8 + 1 + u8::from(self.has_compression));
        if self.has_compression {
            out.push(0);
        }
        out.push(id);
        out.extend_from_slice(body);
    }

    fn log_in(&self, number: usize, out: &mut Vec<u8>) {
        const HANDSHAKE: [u8; 6] = [0xff, 5, 0, 0, 0, 2];
        self.put(out, 0, &HANDSHAKE);
        let name = format!("f{number}");
        self.put(out, 0, &[&[name.len() as u8], name.as_bytes(), &(number as u128).to_be_bytes()].concat());
    }

    fn step(&mut self, out: &mut Vec<u8>) {
        const POSITION_LOOK: u8 = 0x1b;
        self.x += 0.1;
        let mut body = [0; 33];
        body[..8].copy_from_slice(&self.x.to_be_bytes());
        body[8..16].copy_from_slice(&64_f64.to_be_bytes());
        body[16..24].copy_from_slice(&8.5_f64.to_be_bytes());
        self.put(out, POSITION_LOOK, &body);
    }

    #[inline(always)]
    fn take_frame(&mut self, mut frame: &[u8], shared: &mut Shared) {
        const KEEP_ALIVE: u8 = 0x26;
        const TELEPORT: u8 = 0x40;
        if self.has_compression {
            let (size, width) = varint(frame).expect("a frame states its size");
            frame = &frame[width..];
            // No packet that it acts on is large enough to be compressed.
            if size != 0 {
                if let Some(inflater) = &mut shared.inflater {
                    shared.inflated.resize(size.max(shared.inflated.len()), 0);
                    assert_eq!(inflater.zlib_decompress(frame, &mut shared.inflated[..size]), Ok(size));
                    shared.frames_by_id[usize::from(shared.inflated[0] & 0x7f)] += 1;
                }
                return;
            }
        }
        shared.frames_by_id[usize::from(frame[0] & 0x7f)] += 1;
        match (self.state, frame[0]) {
            (State::Play, KEEP_ALIVE) => self.put(&mut shared.out, 0x18, &frame[1..9]),
            (State::Play, TELEPORT) => {
                self.is_placed = true;
                self.put(&mut shared.out, 0, &frame[34..]);
            }
            (State::Login, 3) => self.has_compression = true,
            (State::Login, 2) => {
                self.put(&mut shared.out, 3, &[]);
                self.state = State::Configuration;
            }
            (State::Configuration, 3) => {
                self.put(&mut shared.out, 3, &[]);
                self.state = State::Play;
                shared.joined += 1;
            }
            _ => {}
        }
    }

    /// Returns how many bytes were whole frames.
    fn take_frames(&mut self, bytes: &[u8], shared: &mut Shared) -> usize {
        let mut at = 0;
        while let Some((length, width)) = varint(&bytes[at..])
            && let Some(frame) = bytes.get(at + width..at + width + length)
        {
            self.take_frame(frame, shared);
            at += width + length;
        }
        at
    }

    fn feed(&mut self, fresh: &[u8], shared: &mut Shared) {
        if self.unfinished.is_empty() {
            let used = self.take_frames(fresh, shared);
            return self.unfinished.extend_from_slice(&fresh[used..]);
        }
        let mut joined = std::mem::take(&mut self.unfinished);
        joined.extend_from_slice(fresh);
        let used = self.take_frames(&joined, shared);
        if used < joined.len() {
            joined.drain(..used);
            self.unfinished = joined;
        }
    }

    /// A short read shows that the socket is empty, which saves a system call.
    fn read(&mut self, socket: &mut TcpStream, buffer: &mut [u8], shared: &mut Shared) -> Result<()> {
        loop {
            match socket.read(buffer) {
                Ok(0) => return Err(ErrorKind::UnexpectedEof.into()),
                Ok(count) if count == buffer.len() => self.feed(buffer, shared),
                Ok(count) => {
                    self.feed(&buffer[..count], shared);
                    return Ok(());
                }
                Err(error) if error.kind() == ErrorKind::WouldBlock => return Ok(()),
                Err(error) => return Err(error),
            }
        }
    }
}

fn flush(socket: &mut impl Write, out: &mut Vec<u8>) -> Result<()> {
    socket.write_all(out)?;
    out.clear();
    Ok(())
}

fn dial(port: u16, number: usize, out: &mut Vec<u8>) -> Result<TcpStream> {
    let mut socket = std::net::TcpStream::connect(("127.0.0.1", port))?;
    socket.set_nodelay(true)?;
    Bot::default().log_in(number, out);
    flush(&mut socket, out)?;
    socket.set_nonblocking(true)?;
    Ok(TcpStream::from_std(socket))
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let has = |word: &str| arguments.iter().any(|it| it == word);
    let port = arguments[0].parse().expect("a port");
    let count = arguments[1].parse().expect("a number of bots");
    let moves = has("move");
    let inflater = has("inflate").then(libdeflater::Decompressor::new);
    let mut shared = Shared { out: Vec::new(), inflater, inflated: Vec::new(), joined: 0, frames_by_id: [0; 128] };

    let mut poll = Poll::new()?;
    let mut events = Events::with_capacity(EVENTS_PER_WAIT);
    let mut buffer = vec![0; 256 << 10];
    let mut bots: Vec<(TcpStream, Bot)> = Vec::with_capacity(count);
    let began = Instant::now();
    let mut next_tick = began + TICK;
    while began.elapsed() < LIFETIME {
        while bots.len() < count && bots.len() - shared.joined < LOGINS_IN_FLIGHT {
            let mut socket = dial(port, bots.len(), &mut shared.out)?;
            poll.registry().register(&mut socket, Token(bots.len()), Interest::READABLE)?;
            bots.push((socket, Bot::default()));
        }
        let is_moving = moves && shared.joined == count;
        let wait = if is_moving { next_tick.saturating_duration_since(Instant::now()) } else { Duration::from_secs(1) };
        poll.poll(&mut events, Some(wait))?;
        for event in &events {
            let (socket, bot) = &mut bots[event.token().0];
            bot.read(socket, &mut buffer, &mut shared)?;
            flush(socket, &mut shared.out)?;
        }
        let has_caught_up = events.iter().count() < EVENTS_PER_WAIT;
        if is_moving && has_caught_up && Instant::now() >= next_tick {
            next_tick = (next_tick + TICK).max(Instant::now());
            for (socket, bot) in bots.iter_mut().filter(|(_, bot)| bot.is_placed) {
                bot.step(&mut shared.out);
                flush(socket, &mut shared.out)?;
            }
        }
    }
    std::hint::black_box(shared.frames_by_id);
    Ok(())
}
