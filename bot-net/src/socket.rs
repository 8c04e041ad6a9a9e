//! The pump: moves bytes between a TCP socket and buffers that the caller owns.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::{TcpSocket, TcpStream};

/// A peer that leaves this many bytes unread has stopped reading.
pub const MAX_UNSENT: usize = 32 << 20;
/// An outbox keeps a buffer up to this size, so that small answers allocate nothing.
const KEPT_CAPACITY: usize = 256;

/// Frames waiting to be written.
#[derive(Debug, Default)]
pub struct Outbox {
    pub bytes: Vec<u8>,
    sent: usize,
}

impl Outbox {
    pub fn unsent(&self) -> &[u8] {
        &self.bytes[self.sent..]
    }

    /// Marks bytes as written.
    pub fn advance(&mut self, count: usize) {
        self.sent += count;
        if self.sent == self.bytes.len() && self.bytes.capacity() > KEPT_CAPACITY {
            *self = Outbox::default();
        } else if self.sent >= self.bytes.len() / 2 {
            self.bytes.drain(..std::mem::take(&mut self.sent));
        }
    }
}

/// A connected socket, in either role.
#[derive(Debug)]
pub struct Socket(TcpStream);

impl Socket {
    /// Tries each address in turn, from `source` if one is given.
    pub async fn connect(addresses: &[SocketAddr], source: Option<IpAddr>) -> io::Result<Socket> {
        let mut outcome = Err(io::Error::other("it has no address of the source address's family"));
        for &address in addresses.iter().filter(|it| source.is_none_or(|source| source.is_ipv4() == it.is_ipv4())) {
            let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
            source.map_or(Ok(()), |source| socket.bind((source, 0).into()))?;
            outcome = socket.connect(address).await;
            if outcome.is_ok() {
                break;
            }
        }
        Socket::new(outcome?)
    }

    pub fn new(stream: TcpStream) -> io::Result<Socket> {
        stream.set_nodelay(true)?;
        Ok(Socket(stream))
    }

    /// Reads once; 0 is the end of the stream. After a short read tokio waits for the next event instead of asking
    /// the kernel again.
    #[inline]
    pub fn poll_read(&mut self, cx: &mut Context, buffer: &mut [u8]) -> Poll<io::Result<usize>> {
        let mut buffer = ReadBuf::new(buffer);
        ready!(Pin::new(&mut self.0).poll_read(cx, &mut buffer))?;
        Poll::Ready(Ok(buffer.filled().len()))
    }

    /// Writes all that is waiting, in one call if the kernel takes it.
    ///
    /// A failed write drops the bytes and is not reported. The peer's last frames, often the reason it hung up, may
    /// still be unread, and reading reports the close after them.
    #[inline]
    pub fn poll_flush(&mut self, cx: &mut Context, outbox: &mut Outbox) -> Poll<()> {
        while let unsent @ [_, ..] = outbox.unsent() {
            let written = ready!(Pin::new(&mut self.0).poll_write(cx, unsent));
            outbox.advance(written.unwrap_or(unsent.len()));
        }
        Poll::Ready(())
    }

    /// Writes what is waiting, says goodbye, and reads until the peer does too. Closing with bytes unread would reset
    /// the connection, and the peer could lose our last frames.
    pub async fn close(mut self, mut outbox: Outbox) {
        std::future::poll_fn(|cx| self.poll_flush(cx, &mut outbox)).await;
        let _ = tokio::io::AsyncWriteExt::shutdown(&mut self.0).await;
        while let Ok(1..) = std::future::poll_fn(|cx| self.poll_read(cx, &mut [0; 4096])).await {}
    }
}
