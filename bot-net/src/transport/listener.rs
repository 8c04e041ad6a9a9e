//! Accepts connections over TCP or UDP. Over UDP, a connection is what one address and port sends.

use std::collections::HashMap;
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use bot_packets::Side;
use tokio::net::{TcpListener, TcpSocket, UdpSocket};
use tokio::sync::{Mutex, mpsc};
use tokio::time::{Instant, Interval};

use super::udp::Datagrams;
use crate::{Dialect, MAX_DATAGRAM, Socket};

/// A whole swarm may connect at once.
const BACKLOG: u32 = 8192;
/// The same for UDP. The system may grant less.
const RECEIVE_BUFFER: usize = 8 << 20;
/// UDP has no goodbye, so a peer that is silent for this long has gone.
const IDLE: Duration = Duration::from_secs(60);
const SWEEP: Duration = Duration::from_secs(5);
/// Datagrams beyond these two limits are dropped.
const MAX_PEERS: usize = 65_536;
const MAX_UNREAD: usize = 256;

/// A port on which a server or a proxy waits for connections.
pub struct Listener(Kind);

enum Kind {
    Tcp(TcpListener, Arc<Dialect>),
    Udp(Arc<UdpSocket>, Arc<Dialect>, Box<Mutex<Peers>>),
}

struct Peers {
    /// Each with the time of its last datagram.
    inboxes: HashMap<SocketAddr, (mpsc::Sender<Vec<u8>>, Instant)>,
    sweep: Interval,
    buffer: Vec<u8>,
}

impl Listener {
    /// Listens over the dialect's transport.
    pub fn bind(dialect: &Arc<Dialect>, address: SocketAddr) -> io::Result<Listener> {
        if dialect.is_over_udp() {
            let socket = std::net::UdpSocket::bind(address)?;
            socket.set_nonblocking(true)?;
            let _ = socket2::SockRef::from(&socket).set_recv_buffer_size(RECEIVE_BUFFER);
            let sweep = tokio::time::interval(SWEEP);
            let peers = Peers { inboxes: HashMap::new(), sweep, buffer: vec![0; MAX_DATAGRAM] };
            let socket = Arc::new(UdpSocket::from_std(socket)?);
            return Ok(Listener(Kind::Udp(socket, dialect.clone(), Box::new(Mutex::new(peers)))));
        }
        dialect.prepare(Side::Server)?;
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        // On Windows this would let another program take the port over.
        socket.set_reuseaddr(cfg!(unix))?;
        socket.bind(address)?;
        Ok(Listener(Kind::Tcp(socket.listen(BACKLOG)?, dialect.clone())))
    }

    /// Where it listens, with the port that the system picked if 0 was asked for.
    pub fn address(&self) -> io::Result<SocketAddr> {
        match &self.0 {
            Kind::Tcp(listener, _) => listener.local_addr(),
            Kind::Udp(socket, ..) => socket.local_addr(),
        }
    }

    /// The next connection and its peer. UDP connections receive only while this is being awaited.
    pub async fn accept(&self) -> io::Result<(Socket, SocketAddr)> {
        match &self.0 {
            Kind::Tcp(listener, dialect) => {
                listener.accept().await.and_then(|(stream, peer)| Ok((Socket::accepted(dialect, stream)?, peer)))
            }
            Kind::Udp(socket, dialect, peers) => peers.lock().await.accept(socket, dialect).await,
        }
    }
}

impl Peers {
    async fn accept(&mut self, socket: &Arc<UdpSocket>, dialect: &Dialect) -> io::Result<(Socket, SocketAddr)> {
        loop {
            let received = tokio::select! {
                received = socket.recv_from(&mut self.buffer) => received,
                _ = self.sweep.tick() => {
                    self.inboxes.retain(|_, (inbox, heard)| !inbox.is_closed() && heard.elapsed() < IDLE);
                    continue;
                }
            };
            let (length, peer) = match received {
                // Windows reports in this way that some peer has closed its port.
                Err(error) if error.kind() == io::ErrorKind::ConnectionReset => continue,
                received => received?,
            };
            let datagram = self.buffer[..length].to_vec();
            if let Some((inbox, heard)) = self.inboxes.get_mut(&peer).filter(|it| !it.0.is_closed()) {
                *heard = Instant::now();
                let _ = inbox.try_send(datagram);
            } else if self.inboxes.len() < MAX_PEERS
                && dialect.reliable.as_ref().is_none_or(|it| it.is_opening(&datagram))
            {
                let (sender, inbox) = mpsc::channel(MAX_UNREAD);
                let _ = sender.try_send(datagram);
                self.inboxes.insert(peer, (sender, Instant::now()));
                let datagrams = Datagrams::accepted(socket.clone(), peer, inbox);
                return Ok((Socket::over_udp(dialect, Side::Server, datagrams, None), peer));
            }
        }
    }
}
