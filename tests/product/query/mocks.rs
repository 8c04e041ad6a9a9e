//! Servers on literal bytes, which share no code with the product. They end with the test process.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream, UdpSocket};

use serde_json::Value as Json;

use crate::support::captures;

pub fn case(name: &str) -> Json {
    captures::read("query/cases.jsonl").into_iter().find(|it| it["name"] == name).unwrap()
}

pub fn bytes(hex: &Json) -> Vec<u8> {
    hex::decode(hex.as_str().unwrap_or_default()).unwrap()
}

pub fn tcp_on(ip: &str, serve: impl Fn(TcpStream) -> Option<()> + Clone + Send + 'static) -> SocketAddr {
    let listener = TcpListener::bind((ip, 0)).unwrap();
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || {
        for (stream, serve) in listener.incoming().flatten().zip(std::iter::repeat(serve)) {
            std::thread::spawn(move || serve(stream));
        }
    });
    address
}

pub fn tcp(serve: impl Fn(TcpStream) -> Option<()> + Clone + Send + 'static) -> SocketAddr {
    tcp_on("127.0.0.1", serve)
}

/// Answers each datagram with those that `answer` returns.
pub fn udp(mut answer: impl FnMut(&[u8]) -> Vec<Vec<u8>> + Send + 'static) -> SocketAddr {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    let (address, mut buffer) = (socket.local_addr().unwrap(), [0; 2048]);
    std::thread::spawn(move || {
        while let Ok((length, peer)) = socket.recv_from(&mut buffer) {
            answer(&buffer[..length]).iter().for_each(|datagram| drop(socket.send_to(datagram, peer)));
        }
    });
    address
}

fn prefixed(bytes: &[u8]) -> Vec<u8> {
    let (mut length, mut prefix) = (bytes.len(), Vec::new());
    while length >= 0x80 {
        prefix.push(length as u8 | 0x80);
        length >>= 7;
    }
    [&prefix, &[length as u8][..], bytes].concat()
}

/// Reads a frame of under 128 bytes.
pub fn frame(stream: &mut TcpStream) -> Option<Vec<u8>> {
    let mut length = [0];
    stream.read_exact(&mut length).ok()?;
    let mut frame = vec![0; length[0].into()];
    stream.read_exact(&mut frame).ok().map(|()| frame)
}

/// `status` is shown the handshake.
pub fn answer_status(stream: &mut TcpStream, status: impl FnOnce(&[u8]) -> Vec<u8>, trailing: &[u8]) -> Option<()> {
    let (handshake, _request) = (frame(stream)?, frame(stream).filter(|it| *it == [0])?);
    stream.write_all(&prefixed(&[&[0], &prefixed(&status(&handshake))[..], trailing].concat())).ok()
}

pub fn echo_ping(stream: &mut TcpStream) -> Option<()> {
    let ping = frame(stream)?;
    stream.write_all(&prefixed(&ping)).ok()
}

pub fn stay_silent(stream: &mut TcpStream) -> Option<()> {
    stream.read_to_end(&mut Vec::new()).ok().map(drop)
}

pub fn minecraft_saying(status: Json) -> SocketAddr {
    minecraft(serde_json::json!({"status_json_hex": hex::encode(status.to_string())}))
}

pub fn minecraft(case: Json) -> SocketAddr {
    tcp(move |mut stream| {
        if case["legacy_hex"].is_string() {
            let mut first = [0; 512];
            let length = stream.read(&mut first).ok()?;
            return match (&first[..length], case["behaviour"].as_str()?) {
                ([0xfe, 1], _) => bytes(&case["legacy_hex"]).chunks(7).try_for_each(|it| stream.write_all(it).ok()),
                (_, "legacy-waits") => stay_silent(&mut stream),
                (_, "legacy-kicks") => stream.write_all(b"\xff\x00\x02\x00N\x00o").ok(),
                _ => None,
            };
        }
        answer_status(&mut stream, |_| bytes(&case["status_json_hex"]), &bytes(&case["trailing_hex"]))?;
        if case["behaviour"] == "no-pong" { stay_silent(&mut stream) } else { echo_ping(&mut stream) }
    })
}

/// What a case's server sends in answer to one request.
pub fn gamespy3_answer(case: &Json, request: &[u8]) -> Vec<Vec<u8>> {
    let (challenge, session) = (case["challenge"].as_str().unwrap(), &request[3..7]);
    assert!(request.starts_with(b"\xfe\xfd") && session.iter().all(|&byte| byte <= 0x0f));
    if request[2] == 9 {
        return vec![[&[9], session, challenge.as_bytes(), &[0]].concat()];
    }
    let token = challenge.parse::<i64>().unwrap().to_be_bytes();
    assert_eq!(request[7..], [if challenge == "0" { &[] } else { &token[4..] }, b"\xff\xff\xff\x01"].concat());
    case["datagrams"].as_array().unwrap().iter().map(|it| [&[0], session, &bytes(it)[5..]].concat()).collect()
}

pub fn gamespy3(case: Json) -> SocketAddr {
    udp(move |request| gamespy3_answer(&case, request))
}
