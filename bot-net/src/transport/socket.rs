//! The pump: moves bytes between a socket and buffers that the caller owns.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::{TcpSocket, TcpStream};

use super::Outbox;
use super::layers::Layered;
use super::udp::Datagrams;
use crate::Dialect;

/// A connected socket, in either role.
#[derive(Debug)]
pub struct Socket(Kind);

#[derive(Debug)]
enum Kind {
    Tcp(TcpStream),
    Udp(Box<Datagrams>),
    Layered(Box<Layered>),
}

impl From<Datagrams> for Socket {
    fn from(datagrams: Datagrams) -> Socket {
        Socket(Kind::Udp(Box::new(datagrams)))
    }
}

fn reachable(addresses: &[SocketAddr], source: Option<IpAddr>) -> impl Iterator<Item = SocketAddr> {
    addresses.iter().copied().filter(move |it| source.is_none_or(|source| source.is_ipv4() == it.is_ipv4()))
}

fn none_reachable() -> io::Error {
    io::Error::other("it has no address of the source address's family")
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
        if !dialect.is_udp() {
            return Ok(Socket(match (Socket::connect(addresses, source).await?.0, &dialect.layers) {
                // Boxed, so that the handshakes add nothing to the size of a plain bot's future.
                (Kind::Tcp(stream), Some(layers)) => {
                    Kind::Layered(Box::new(Box::pin(layers.connect(host, stream)).await?))
                }
                (plain, _) => plain,
            }));
        }
        let address = reachable(addresses, source).min_by_key(SocketAddr::is_ipv6).ok_or_else(none_reachable)?;
        Ok(Datagrams::connect(address, source).await?.into())
    }

    /// Tries each address in turn over TCP, from `source` if one is given.
    pub async fn connect(addresses: &[SocketAddr], source: Option<IpAddr>) -> io::Result<Socket> {
        let mut outcome = Err(none_reachable());
        for address in reachable(addresses, source) {
            let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
            source.map_or(Ok(()), |source| socket.bind((source, 0).into()))?;
            outcome = socket.connect(address).await;
            if outcome.is_ok() {
                break;
            }
        }
        Socket::new(outcome?)
    }

    /// A server's end. Any handshakes happen as it is polled.
    pub(crate) fn accepted(dialect: &Dialect, stream: TcpStream) -> io::Result<Socket> {
        Ok(Socket(match (Socket::new(stream)?.0, &dialect.layers) {
            (Kind::Tcp(stream), Some(layers)) => Kind::Layered(Box::new(layers.clone().accept(stream))),
            (plain, _) => plain,
        }))
    }

    /// Takes over a TCP connection, and turns off its delay of small writes.
    pub fn new(stream: TcpStream) -> io::Result<Socket> {
        stream.set_nodelay(true)?;
        Ok(Socket(Kind::Tcp(stream)))
    }

    /// Reads once; 0 is the end of the stream. After a short read tokio waits for the next event instead of asking
    /// the kernel again. Over UDP a read is one datagram, so `buffer` needs [`MAX_DATAGRAM`](crate::MAX_DATAGRAM) bytes.
    #[inline]
    pub fn poll_read(&mut self, cx: &mut Context, buffer: &mut [u8]) -> Poll<io::Result<usize>> {
        let stream = match &mut self.0 {
            Kind::Tcp(stream) => stream,
            Kind::Udp(datagrams) => return datagrams.poll_read(cx, buffer),
            Kind::Layered(layered) => return layered.poll_read(cx, buffer),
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
        // Its layers may hold bytes though the outbox is empty.
        if let Kind::Layered(layered) = &mut self.0 {
            return layered.poll_flush(cx, outbox);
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
                Kind::Layered(_) => break,
            }
        }
        Poll::Ready(())
    }

    /// Tells a TCP peer that nothing more will be written.
    pub fn poll_half_close(&mut self, cx: &mut Context) -> Poll<()> {
        match &mut self.0 {
            Kind::Tcp(stream) => Pin::new(stream).poll_shutdown(cx).map(drop),
            Kind::Layered(layered) => layered.poll_shutdown(cx),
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
    fn other_transports_add_nothing_to_the_size_of_a_tcp_socket() {
        assert_eq!(size_of::<Socket>(), size_of::<TcpStream>());
    }
}
