//! The pump: moves bytes between a socket and buffers that the caller owns.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use bot_packets::Side;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::{TcpSocket, TcpStream};

use super::Outbox;
use super::layers::Layered;
use super::reliable::Conversation;
use super::udp::Datagrams;
use crate::{Dialect, Upgrade};

/// A connected socket, in either role.
#[derive(Debug)]
pub struct Socket(pub(super) Kind);

#[derive(Debug)]
pub(super) enum Kind {
    Tcp(TcpStream),
    Udp(Box<Datagrams>),
    Layered(Box<Layered>),
    Reliable(Box<Conversation>),
}

impl From<Layered> for Socket {
    fn from(layered: Layered) -> Socket {
        Socket(Kind::Layered(Box::new(layered)))
    }
}

fn reachable(addresses: &[SocketAddr], source: Option<IpAddr>) -> impl Iterator<Item = SocketAddr> {
    addresses.iter().copied().filter(move |it| source.is_none_or(|source| source.is_ipv4() == it.is_ipv4()))
}

fn none_reachable() -> io::Error {
    io::Error::other("it has no address of the source address's family")
}

fn tcp_socket(address: SocketAddr, source: Option<IpAddr>) -> io::Result<TcpSocket> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    if let Some(source) = source {
        socket.bind((source, 0).into())?;
    }
    Ok(socket)
}

/// Which error to report once `address` has failed too.
///
/// A machine without IPv6, as many containers are, fails on such an address with the error that also means that no local
/// port is free. That must not hide what the server's other address said.
fn most_telling(earlier: Option<io::Error>, address: SocketAddr, error: io::Error) -> io::Error {
    match earlier {
        Some(earlier) if address.is_ipv6() && error.kind() != io::ErrorKind::ConnectionRefused => earlier,
        _ => error,
    }
}

impl Socket {
    /// Connects over the dialect's transport. UDP cannot tell which address works, and prefers IPv4. `host` is the
    /// name that TLS and WebSocket ask for.
    pub async fn open(
        dialect: &Arc<Dialect>,
        host: &str,
        addresses: &[SocketAddr],
        source: Option<IpAddr>,
    ) -> io::Result<Socket> {
        Socket::open_with(dialect, host, addresses, source, &Upgrade::default()).await
    }

    /// Like [`Socket::open`], with a path, headers or a number of this connection's own.
    pub async fn open_with(
        dialect: &Arc<Dialect>,
        host: &str,
        addresses: &[SocketAddr],
        source: Option<IpAddr>,
        upgrade: &Upgrade,
    ) -> io::Result<Socket> {
        if dialect.is_over_udp() {
            return Socket::open_udp(dialect, addresses, source, upgrade.number).await;
        }
        let stream = Socket::connect_tcp(addresses, source).await?;
        Ok(match &dialect.layers {
            // Boxed, so that the handshakes add nothing to the size of a plain bot's future.
            Some(layers) => Box::pin(layers.connect(host, upgrade, stream)).await?.into(),
            None => Socket(Kind::Tcp(stream)),
        })
    }

    /// `number` takes the place of the protocol's `kcp.conv` or `enet.data`.
    pub(super) async fn open_udp(
        dialect: &Dialect,
        addresses: &[SocketAddr],
        source: Option<IpAddr>,
        number: Option<u32>,
    ) -> io::Result<Socket> {
        let address = reachable(addresses, source).min_by_key(SocketAddr::is_ipv6).ok_or_else(none_reachable)?;
        let mut socket = Socket::over_udp(dialect, Side::Client, Datagrams::connect(address, source).await?, number);
        if let Kind::Reliable(conversation) = &mut socket.0 {
            conversation.opened().await?;
        }
        Ok(socket)
    }

    pub(super) fn over_udp(dialect: &Dialect, role: Side, datagrams: Datagrams, number: Option<u32>) -> Socket {
        Socket(match &dialect.reliable {
            Some(reliable) => Kind::Reliable(reliable.start(role, datagrams, number)),
            None => Kind::Udp(Box::new(datagrams)),
        })
    }

    /// Tries each address in turn over TCP, from `source` if one is given.
    pub async fn connect(addresses: &[SocketAddr], source: Option<IpAddr>) -> io::Result<Socket> {
        Ok(Socket(Kind::Tcp(Socket::connect_tcp(addresses, source).await?)))
    }

    pub(super) async fn connect_tcp(addresses: &[SocketAddr], source: Option<IpAddr>) -> io::Result<TcpStream> {
        let mut failure = None;
        for address in reachable(addresses, source) {
            let outcome = match tcp_socket(address, source) {
                Ok(socket) => socket.connect(address).await,
                Err(error) => Err(error),
            };
            match outcome {
                Ok(stream) => return stream.set_nodelay(true).map(|()| stream),
                Err(error) => failure = Some(most_telling(failure, address, error)),
            }
        }
        Err(failure.unwrap_or_else(none_reachable))
    }

    /// A server's end. Any handshakes happen as it is polled.
    pub(crate) fn accepted(dialect: &Dialect, stream: TcpStream) -> io::Result<Socket> {
        Ok(Socket(match (Socket::new(stream)?.0, &dialect.layers) {
            (Kind::Tcp(stream), Some(layers)) => Kind::Layered(Box::new(Layered::Fresh(layers.clone(), stream))),
            (plain, _) => plain,
        }))
    }

    /// Takes over a TCP connection, and turns off its delay of small writes.
    pub fn new(stream: TcpStream) -> io::Result<Socket> {
        stream.set_nodelay(true)?;
        Ok(Socket(Kind::Tcp(stream)))
    }

    /// Reads once; 0 is the end of the stream, and an error may hold a [`TransportError`](crate::TransportError).
    ///
    /// After a short read tokio waits for the next event instead of asking the kernel again. Over UDP a read is one
    /// datagram, so `buffer` needs [`MAX_DATAGRAM`](crate::MAX_DATAGRAM) bytes.
    #[inline]
    pub fn poll_read(&mut self, cx: &mut Context, buffer: &mut [u8]) -> Poll<io::Result<usize>> {
        let stream = match &mut self.0 {
            Kind::Tcp(stream) => stream,
            Kind::Udp(datagrams) => return datagrams.poll_read(cx, buffer),
            Kind::Layered(layered) => return layered.poll_read(cx, buffer),
            Kind::Reliable(conversation) => return conversation.poll_read(cx, buffer),
        };
        let mut buffer = ReadBuf::new(buffer);
        ready!(Pin::new(stream).poll_read(cx, &mut buffer))?;
        Poll::Ready(Ok(buffer.filled().len()))
    }

    /// Writes all that is waiting, in one call if the kernel takes it.
    ///
    /// A failed write drops the bytes and is not reported. The peer's last frames, often the reason it hung up, may
    /// still be unread, and reading reports the close after them.
    #[inline]
    pub fn poll_flush(&mut self, cx: &mut Context, outbox: &mut Outbox) -> Poll<()> {
        // These may hold bytes though the outbox is empty.
        match &mut self.0 {
            Kind::Layered(layered) => return layered.poll_flush(cx, outbox),
            Kind::Reliable(conversation) => return conversation.poll_flush(cx, outbox),
            Kind::Tcp(_) | Kind::Udp(_) => {}
        }
        while let unsent @ [_, ..] = outbox.unsent() {
            match &mut self.0 {
                Kind::Tcp(stream) => {
                    let written = ready!(Pin::new(stream).poll_write(cx, unsent));
                    outbox.advance(written.unwrap_or(unsent.len()));
                }
                Kind::Udp(datagrams) => {
                    let _ = ready!(datagrams.poll_send(cx, outbox.next_datagram()));
                    outbox.drop_datagram();
                }
                Kind::Layered(_) | Kind::Reliable(_) => break,
            }
        }
        Poll::Ready(())
    }

    /// Tells the peer that nothing more will be written, if the transport can.
    pub fn poll_half_close(&mut self, cx: &mut Context) -> Poll<()> {
        match &mut self.0 {
            Kind::Tcp(stream) => Pin::new(stream).poll_shutdown(cx).map(drop),
            Kind::Layered(layered) => layered.poll_shutdown(cx),
            Kind::Reliable(conversation) => {
                conversation.close(cx);
                Poll::Ready(())
            }
            Kind::Udp(_) => Poll::Ready(()),
        }
    }

    /// Writes what is waiting, says goodbye, and reads until the peer does too. Closing with bytes unread would reset
    /// the connection, and the peer could lose our last frames.
    pub async fn close(mut self, mut outbox: Outbox) {
        std::future::poll_fn(|cx| self.poll_flush(cx, &mut outbox)).await;
        if let Kind::Udp(_) = self.0 {
            return;
        }
        std::future::poll_fn(|cx| self.poll_half_close(cx)).await;
        while let Ok(1..) = std::future::poll_fn(|cx| self.poll_read(cx, &mut [0; 4096])).await {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refusal_is_not_hidden_by_the_lack_of_ipv6() {
        use io::ErrorKind::{AddrNotAvailable, ConnectionRefused, NetworkUnreachable};
        for (earlier, address, later) in [
            (ConnectionRefused, "[::1]:1", AddrNotAvailable),
            (AddrNotAvailable, "127.0.0.1:1", ConnectionRefused),
            (NetworkUnreachable, "[::1]:1", ConnectionRefused),
        ] {
            let reported = most_telling(Some(earlier.into()), address.parse().unwrap(), later.into());
            assert_eq!(reported.kind(), ConnectionRefused, "{earlier}, and then {later}");
        }
    }

    #[test]
    fn other_transports_add_nothing_to_the_size_of_a_tcp_socket() {
        assert_eq!(size_of::<Socket>(), size_of::<TcpStream>());
    }
}
