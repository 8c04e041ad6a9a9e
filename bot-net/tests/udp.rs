//! Datagram framing, the ordering of parts, and both roles over loopback.

use std::sync::Arc;
use std::time::Duration;

use bot_net::{Connection, ConnectionError, Dialect, Envelope, Inflater, Interest, Listener, Socket, Tally, Wire};
use bot_packets::Side::{Client, Server};
use bot_packets::{Fit, Protocol, fields};
use proptest::prelude::*;

const MANIFEST: &str = "transport = 'udp'
    framing = { id = 'u8', client_prefix = [0xfe, 0xfd] }
    rules = [{ on = 'server Part', parts = { index = 'index', last = 'last', group = 'group' } }]";
const PACKETS: &str = "
    packet Data = 1 { data: bytes(rest) }
    server packet Part = 2 { group: u8, index: u8, last: bool, data: bytes(rest) }";

fn load(manifest: &str) -> Result<Arc<Dialect>, String> {
    Protocol::from_text(manifest, PACKETS).and_then(|it| Dialect::new(it, &[])).map_err(|error| error.to_string())
}

fn dialect() -> Arc<Dialect> {
    load(MANIFEST).unwrap()
}

fn part(group: u8, index: u8, last: u8) -> Vec<u8> {
    vec![2, group, index, u8::from(index == last)]
}

#[test]
fn a_datagram_is_a_frame_and_a_foreign_one_is_kept_whole() {
    let dialect = dialect();
    let (mut wire, all, mut inflater) =
        (Wire::new(dialect.clone()), Interest::all(dialect.schema()), Inflater::default());
    for (datagram, id, body) in [
        (&b"\xfe\xfd\x01ab"[..], 1, &b"ab"[..]),
        (b"\x01ab", u32::MAX, b"\x01ab"),
        (b"\xfe\xfd", u32::MAX, b"\xfe\xfd"),
    ] {
        let (mut bytes, mut tally, mut again) = (datagram.to_vec(), Tally::new(dialect.schema()), Vec::new());
        let frame = wire.read(Client, &mut &mut bytes[..], &all, &mut tally, &mut inflater).unwrap().unwrap();
        assert_eq!((frame.id, frame.body), (id, body));
        wire.write(Client, id, body, Envelope::default(), &mut again).unwrap();
        assert_eq!(again, datagram);
    }
}

#[test]
fn settings_that_do_not_go_together_are_refused() {
    for (manifest, message) in [
        (MANIFEST.replace("id =", "kind = 'prefixed', id ="), "go together"),
        (MANIFEST.replace("'last'", "'lost'"), "`last`"),
    ] {
        assert!(load(&manifest).unwrap_err().contains(message), "{manifest}");
    }
}

/// The datagrams that a reader hands on once it has been given this one.
fn feed(wire: &mut Wire, mut datagram: Vec<u8>) -> Vec<Vec<u8>> {
    let all = Interest::all(wire.dialect().schema());
    let mut tally = Tally::new(wire.dialect().schema());
    let mut inflater = Inflater::default();
    let mut input = &mut datagram[..];
    let mut handed_on = Vec::new();
    while let Some(frame) = wire.read(Server, &mut input, &all, &mut tally, &mut inflater).unwrap() {
        handed_on.push([&[frame.id as u8], frame.body].concat());
    }
    handed_on
}

proptest! {
    #[test]
    fn parts_are_handed_on_in_order_once_all_are_in(order in Just(vec![0, 1, 2, 3, 4]).prop_shuffle()) {
        let mut wire = Wire::new(dialect());
        for &index in &order[1..] {
            for datagram in [part(7, index, 4), part(7, index, 4), part(8, order[0], 9), part(7, 200, 4)] {
                prop_assert!(feed(&mut wire, datagram).is_empty());
            }
            prop_assert_eq!(feed(&mut wire, b"\x01other".into()), [b"\x01other"]);
        }
        let whole: Vec<_> = (0..5).map(|index| part(7, index, 4)).collect();
        prop_assert_eq!(feed(&mut wire, part(7, order[0], 4)), whole);
    }
}

#[test]
fn unfinished_messages_are_given_up_at_the_limits() {
    let mut wire = Wire::new(dialect());
    for group in 0..17 {
        feed(&mut wire, part(group, 0, 1));
    }
    assert_eq!([1, 0].map(|group| feed(&mut wire, part(group, 1, 1)).len()), [2, 0]);
    for index in 0..20 {
        assert!(feed(&mut wire, [part(99, index, 19), vec![0; 60_000]].concat()).is_empty());
    }
}

async fn next_data(connection: &mut Connection) -> Result<Vec<u8>, ConnectionError> {
    let packet = tokio::time::timeout(Duration::from_secs(30), connection.receive()).await.unwrap()?;
    Ok(packet.get("data").as_bytes().unwrap().to_vec())
}

#[tokio::test]
async fn frames_sent_together_stay_apart_and_each_peer_has_its_own_connection() {
    let dialect = dialect();
    let listener = Listener::bind(&dialect, "127.0.0.1:0".parse().unwrap()).unwrap();
    let address = listener.address().unwrap();
    for name in [&b"ann"[..], &[7; 60_000]] {
        let socket = Socket::open(&dialect, "", &[address], None).await.unwrap();
        let mut client = Connection::new(socket, dialect.clone(), Client);
        client.send("Data", &fields! { data: name }, Fit::Exact).unwrap();
        client.flush().await;
        let mut server = Connection::new(listener.accept().await.unwrap().0, dialect.clone(), Server);
        assert_eq!(next_data(&mut server).await.unwrap(), name);
        for (index, data) in [(1, &b"second"[..]), (0, name)] {
            server.send("Part", &fields! { group: 1, index: index, last: index == 1, data: data }, Fit::Exact).unwrap();
        }
        server.flush().await;
        assert_eq!(next_data(&mut client).await.unwrap(), name);
        assert_eq!(next_data(&mut client).await.unwrap(), b"second");
    }
}
