//! What a server sends a bot over KCP or ENet. The datagrams go over loopback, as the two have no other way in.

use std::future::poll_fn;
use std::net::UdpSocket;
use std::sync::{Arc, LazyLock};
use std::task::Poll;

use bot_net::{Dialect, Envelope, Outbox, Socket, Wire};
use bot_packets::{Protocol, Side};
use tokio::runtime::{Builder, Runtime};

use super::{Target, pick, seed};

pub const RELIABLE: Target = Target { name: "reliable", seeds, check };

/// As many as a conversation reads in one turn.
const MOST_DATAGRAMS: usize = 64;

#[derive(Clone, Copy, PartialEq)]
enum Transport {
    Kcp,
    Enet,
}

static DIALECTS: LazyLock<[(Transport, Arc<Dialect>); 2]> = LazyLock::new(|| {
    let dialect = |settings| {
        let manifest = format!("framing = {{ id = 'u8' }}\n{settings}");
        Dialect::new(Protocol::from_text(&manifest, "").unwrap(), &[]).unwrap()
    };
    [
        (Transport::Kcp, dialect("transport = 'kcp'\nkcp = { conv = 1 }")),
        (Transport::Enet, dialect("transport = 'enet'\nenet = { channels = ['reliable', 'reliable'] }")),
    ]
});

thread_local! {
    static RUNTIME: Runtime = Builder::new_current_thread().enable_all().build().unwrap();
}

/// An ENet datagram for the first peer, sent at time 0, with one command that is to be acknowledged.
fn enet(command: u8, channel: u8, sequence: u16, rest: &[u8]) -> Vec<u8> {
    [&[0x80, 0, 0, 0, 0x80 | command, channel][..], &sequence.to_be_bytes(), rest].concat()
}

/// A KCP segment with data, of which `following` more make up its message.
fn kcp(sequence: u8, following: u8, data: &[u8]) -> Vec<u8> {
    let start = [1, 0, 0, 0, 81, following, 128, 0, 0, 0, 0, 0];
    [&start[..], &[sequence, 0, 0, 0], &[0; 4], &[data.len() as u8, 0, 0, 0], data].concat()
}

/// Agrees to the terms that the client asks for.
async fn accept_enet(server: &UdpSocket) {
    const VERIFY_CONNECT: u8 = 3;
    let mut request = [0; 64];
    let client = loop {
        tokio::task::yield_now().await;
        if let Ok((_, client)) = server.recv_from(&mut request) {
            break client;
        }
    };
    let peer_and_sessions = [0; 4];
    let terms = [&peer_and_sessions, &request[12..48]].concat();
    server.send_to(&enet(VERIFY_CONNECT, 0xff, 1, &terms), client).unwrap();
}

/// How many bytes the client reads of these datagrams.
async fn delivered(transport: Transport, dialect: &Arc<Dialect>, datagrams: &[&[u8]]) -> usize {
    let server = UdpSocket::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let address = [server.local_addr().unwrap()];
    let handshake = async {
        if transport == Transport::Enet {
            accept_enet(&server).await;
        }
    };
    let mut socket = tokio::join!(Socket::open(dialect, "", &address, None), handshake).0.unwrap();

    // The client's address is known only from something that it sends.
    let mut outbox = Outbox::default();
    Wire::new(dialect.clone()).write(Side::Client, 0, &[], Envelope::default(), &mut outbox.bytes).unwrap();
    outbox.end_frame(dialect);
    poll_fn(|cx| socket.poll_flush(cx, &mut outbox)).await;
    server.set_nonblocking(false).unwrap();
    let client = server.recv_from(&mut [0; 2048]).unwrap().1;
    for datagram in datagrams {
        server.send_to(datagram, client).unwrap();
    }

    // Yielding lets the runtime notice that the socket can be read.
    tokio::task::yield_now().await;
    let mut buffer = vec![0; 1 << 16];
    let mut total = 0;
    while let Poll::Ready(Ok(count @ 1..)) = poll_fn(|cx| Poll::Ready(socket.poll_read(cx, &mut buffer))).await {
        total += count;
    }
    total
}

/// After the choice of a transport, each datagram has its length before it.
fn check(mut input: &[u8]) -> Option<()> {
    let (transport, dialect) = pick(&mut input, &*DIALECTS)?;
    let sent = input.len();
    let next = || {
        let length = *input.split_off_first()?;
        input.split_off(..usize::from(length))
    };
    let datagrams: Vec<_> = std::iter::from_fn(next).take(MOST_DATAGRAMS).collect();
    let read = RUNTIME.with(|runtime| runtime.block_on(delivered(*transport, dialect, &datagrams)));
    // ENet fills the gaps between a packet's fragments, so it can give more.
    assert!(*transport == Transport::Enet || read <= sent);
    (read > 0).then_some(())
}

fn seeds() -> Vec<Vec<u8>> {
    const SEND_RELIABLE: u8 = 6;
    const SEND_FRAGMENT: u8 = 8;
    let fragment = |number: u8| {
        let (first_sequence, length, count, total) = ([0, 1], [0, 2], [0, 0, 0, 2], [0, 0, 0, 4]);
        let (place, offset) = ([0, 0, 0, number], [0, 0, 0, 2 * number]);
        let rest = [&first_sequence[..], &length, &count, &place, &total, &offset, b"ab"].concat();
        enet(SEND_FRAGMENT, 1, 1 + u16::from(number), &rest)
    };
    let conversations = [
        (0, vec![kcp(0, 0, b"one")]),
        (0, vec![kcp(1, 0, b"lit"), kcp(0, 1, b"sp")]),
        (1, vec![enet(SEND_RELIABLE, 0, 1, b"\0\x03one")]),
        (1, vec![fragment(1), fragment(0)]),
    ];
    let with_length = |datagram: Vec<u8>| [vec![datagram.len() as u8], datagram].concat();
    let joined = |datagrams: Vec<Vec<u8>>| datagrams.into_iter().flat_map(with_length).collect::<Vec<_>>();
    conversations.map(|(transport, datagrams)| seed(&[transport], joined(datagrams))).into()
}
