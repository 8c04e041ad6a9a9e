//! Offline logins on loopback. valence's own network plugin is left out, since it opens a UDP socket on every address.

use std::collections::VecDeque;
use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Instant;

use bytes::BytesMut;
use valence::client::{ClientBundle, ClientBundleArgs, ClientConnection, ReceivedPacket};
use valence::prelude::*;
use valence::protocol::anyhow::{Result, ensure};
use valence::protocol::decode::PacketFrame;
use valence::protocol::packets::login::{LoginHelloC2s, LoginSuccessS2c};
use valence::protocol::{PacketDecoder, PacketEncoder};

/// The players who have logged in, and are not in the world yet.
pub struct Arrivals(Receiver<ClientBundleArgs>);

/// What a player has sent. An error is the end of the connection.
type Inbox = Arc<Mutex<VecDeque<Result<ReceivedPacket>>>>;

struct Connection {
    stream: TcpStream,
    inbox: Inbox,
}

pub fn listen() -> Result<Arrivals> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    println!("listening on {}", listener.local_addr()?);
    let (arrived, arrivals) = mpsc::channel();
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let arrived = arrived.clone();
            thread::spawn(move || {
                let inbox = Inbox::default();
                if let Err(end) = serve(stream, &inbox, &arrived) {
                    inbox.lock().unwrap().push_back(Err(end));
                }
            });
        }
    });
    Ok(Arrivals(arrivals))
}

pub fn admit(mut commands: Commands, arrivals: NonSend<Arrivals>) {
    for player in arrivals.0.try_iter() {
        commands.spawn(ClientBundle::new(player));
    }
}

fn next_frame(stream: &mut TcpStream, decoder: &mut PacketDecoder) -> Result<PacketFrame> {
    loop {
        if let Some(frame) = decoder.try_next_packet()? {
            return Ok(frame);
        }
        let mut bytes = [0; 4096];
        let count = stream.read(&mut bytes)?;
        ensure!(count > 0, "the player has left");
        decoder.queue_slice(&bytes[..count]);
    }
}

fn serve(mut stream: TcpStream, inbox: &Inbox, arrived: &Sender<ClientBundleArgs>) -> Result<()> {
    let mut decoder = PacketDecoder::new();
    let _handshake = next_frame(&mut stream, &mut decoder)?;
    let username = next_frame(&mut stream, &mut decoder)?.decode::<LoginHelloC2s>()?.username.to_owned();
    let uuid = Uuid::from_u128(stream.peer_addr()?.port().into());
    let mut encoder = PacketEncoder::new();
    encoder.append_packet(&LoginSuccessS2c { uuid, username: &username, properties: Default::default() })?;
    stream.write_all(&encoder.take())?;

    let conn = Box::new(Connection { stream: stream.try_clone()?, inbox: inbox.clone() });
    let ip = Ipv4Addr::LOCALHOST.into();
    let player = ClientBundleArgs { username, uuid, ip, properties: Vec::new(), conn, enc: encoder };
    ensure!(arrived.send(player).is_ok(), "the server has stopped");
    loop {
        let frame = next_frame(&mut stream, &mut decoder)?;
        let packet = ReceivedPacket { timestamp: Instant::now(), id: frame.id, body: frame.body.freeze() };
        inbox.lock().unwrap().push_back(Ok(packet));
    }
}

impl ClientConnection for Connection {
    fn try_send(&mut self, bytes: BytesMut) -> Result<()> {
        Ok(self.stream.write_all(&bytes)?)
    }

    fn try_recv(&mut self) -> Result<Option<ReceivedPacket>> {
        self.inbox.lock().unwrap().pop_front().transpose()
    }

    fn len(&self) -> usize {
        self.inbox.lock().unwrap().len()
    }
}
