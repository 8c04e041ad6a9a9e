//! What a KCP client makes of a server's segments, over loopback.
#![cfg(feature = "reliable-udp")]

use bot_net::{Connection, ConnectionError, Dialect, Socket, TransportError};
use bot_packets::{Fit, Protocol, Side, fields};
use tokio::net::UdpSocket;

/// A segment of conversation 1, which holds the byte 1 and has `following` more in its message.
fn segment(sequence: u32, following: u8) -> Vec<u8> {
    let start = [1, 0, 0, 0, 81, following, 128, 0, 0, 0, 0, 0];
    [&start[..], &sequence.to_le_bytes(), &[0; 4], &1u32.to_le_bytes(), &[1]].concat()
}

/// A client that has been sent this datagram.
async fn client_given(datagram: &[u8]) -> (Connection, UdpSocket) {
    let manifest = "transport = 'kcp'\nframing.id = 'u8'\nkcp.conv = 1";
    let protocol = Protocol::from_text(manifest, "packet Data = 1 { data: bytes(rest) }").unwrap();
    let dialect = Dialect::new(protocol, &[]).unwrap();
    let server = UdpSocket::bind("127.0.0.1:0").await.unwrap();
    let socket = Socket::open(&dialect, "", &[server.local_addr().unwrap()], None).await.unwrap();
    let mut client = Connection::new(socket, dialect, Side::Client);
    client.send("Data", &fields! {}, Fit::Loose).unwrap();
    client.flush().await;
    let (_, address) = server.recv_from(&mut [0; 2048]).await.unwrap();
    server.send_to(datagram, address).await.unwrap();
    (client, server)
}

async fn next_length(client: &mut Connection) -> Result<usize, ConnectionError> {
    Ok(client.receive().await?.get("data").as_bytes().unwrap().len())
}

#[tokio::test]
async fn a_message_of_255_segments_arrives_whole() {
    let datagram: Vec<u8> = (0..255).flat_map(|index| segment(index.into(), 254 - index)).collect();
    let (mut client, _server) = client_given(&datagram).await;
    assert_eq!(next_length(&mut client).await.unwrap(), 254);
}

#[tokio::test]
async fn the_start_of_a_message_of_256_segments_is_refused_and_not_delivered() {
    let (mut client, _server) = client_given(&[segment(0, 255), segment(1, 254)].concat()).await;
    let outcome = next_length(&mut client).await;
    let Err(ConnectionError::Io(error)) = &outcome else { panic!("{outcome:?}") };
    let refusal = TransportError::Malformed("a KCP message has more than 255 segments");
    assert_eq!(TransportError::within(error), Some(&refusal));
}
