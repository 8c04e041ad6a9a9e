//! One end of a conversation over UDP.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use tokio::io::{Interest, ReadBuf};
use tokio::net::UdpSocket;
use tokio::sync::mpsc;

/// A buffer of this size holds any datagram.
pub const MAX_DATAGRAM: usize = 64 << 10;

type Refusal = Pin<Box<dyn Future<Output = io::Error> + Send + Sync>>;

pub(super) struct Datagrams {
    socket: Arc<UdpSocket>,
    role: Role,
}

enum Role {
    /// The socket is its own.
    Client(Refusal),
    /// The socket is the listener's, which passes on what this peer sends.
    Server(SocketAddr, mpsc::Receiver<Vec<u8>>),
}

/// Ends when the other machine reports that nothing listens, which does not wake `poll_recv`.
fn refusal(socket: Arc<UdpSocket>) -> Refusal {
    Box::pin(async move {
        let error = socket.ready(Interest::ERROR).await.and_then(|_| socket.take_error());
        error.unwrap_or_else(Some).unwrap_or(io::ErrorKind::ConnectionRefused.into())
    })
}

impl Datagrams {
    pub async fn connect(address: SocketAddr, source: Option<IpAddr>) -> io::Result<Self> {
        let any = if address.is_ipv4() { Ipv4Addr::UNSPECIFIED.into() } else { Ipv6Addr::UNSPECIFIED.into() };
        let socket = Arc::new(UdpSocket::bind((source.unwrap_or(any), 0)).await?);
        socket.connect(address).await?;
        // Until tokio has seen that once, it refuses a write that does not wait.
        socket.writable().await?;
        Ok(Datagrams { role: Role::Client(refusal(socket.clone())), socket })
    }

    pub fn accepted(socket: Arc<UdpSocket>, peer: SocketAddr, inbox: mpsc::Receiver<Vec<u8>>) -> Self {
        Datagrams { socket, role: Role::Server(peer, inbox) }
    }

    /// Reads one datagram that is not empty; 0 means that the listener has forgotten this peer.
    pub fn poll_read(&mut self, cx: &mut Context, buffer: &mut [u8]) -> Poll<io::Result<usize>> {
        loop {
            match ready!(self.poll_next(cx, buffer))? {
                Some(0) => {}
                length => return Poll::Ready(Ok(length.unwrap_or(0))),
            }
        }
    }

    fn poll_next(&mut self, cx: &mut Context, buffer: &mut [u8]) -> Poll<io::Result<Option<usize>>> {
        match &mut self.role {
            Role::Server(_, inbox) => {
                inbox.poll_recv(cx).map(|next| next.map(|it| io::Read::read(&mut &it[..], buffer)).transpose())
            }
            Role::Client(refused) => {
                let mut buffer = ReadBuf::new(buffer);
                if self.socket.poll_recv(cx, &mut buffer)?.is_ready() {
                    return Poll::Ready(Ok(Some(buffer.filled().len())));
                }
                let error = ready!(refused.as_mut().poll(cx));
                *refused = refusal(self.socket.clone());
                Poll::Ready(Err(error))
            }
        }
    }

    pub fn poll_send(&mut self, cx: &mut Context, datagram: &[u8]) -> Poll<io::Result<usize>> {
        match self.role {
            Role::Client(_) => self.socket.poll_send(cx, datagram),
            // A shared socket can wake only one sender, so what it has no room for is lost, as on any network.
            Role::Server(peer, _) => Poll::Ready(self.socket.try_send_to(datagram, peer)),
        }
    }
}

/// Sends without waiting, for a protocol that repeats what is lost.
#[cfg(feature = "reliable-udp")]
pub(super) struct Sender {
    socket: Arc<UdpSocket>,
    /// Where the socket is a listener's.
    peer: Option<SocketAddr>,
}

#[cfg(feature = "reliable-udp")]
impl Datagrams {
    pub(super) fn sender(&self) -> Sender {
        let peer = if let Role::Server(peer, _) = self.role { Some(peer) } else { None };
        Sender { socket: self.socket.clone(), peer }
    }
}

#[cfg(feature = "reliable-udp")]
impl Sender {
    pub fn send(&self, datagram: &[u8]) {
        let _ = match self.peer {
            Some(peer) => self.socket.try_send_to(datagram, peer),
            None => self.socket.try_send(datagram),
        };
    }
}

/// Each write is a datagram.
#[cfg(feature = "reliable-udp")]
impl io::Write for Sender {
    fn write(&mut self, datagram: &[u8]) -> io::Result<usize> {
        self.send(datagram);
        Ok(datagram.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl std::fmt::Debug for Datagrams {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.socket.fmt(f)
    }
}
