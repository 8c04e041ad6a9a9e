//! TLS and WebSocket over a TCP stream, in either role. All of it is behind one box, which a plain socket lacks.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use bot_packets::Side;
use bot_packets::schema::manifest::{Manifest, Transport};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;

use super::tls::{Tls, explain};
use super::websocket::{Messages, WebSocket};
use crate::{Outbox, Upgrade};

/// How long a server or a proxy gives a peer for its handshakes.
pub(super) const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(30);

pub(super) trait Stream: AsyncRead + AsyncWrite + Unpin + Send + Sync {}

impl<T: AsyncRead + AsyncWrite + Unpin + Send + Sync> Stream for T {}

/// What a protocol puts between TCP and its frames.
#[derive(Debug)]
pub(crate) struct Layers {
    pub(super) tls: Option<Tls>,
    pub(super) websocket: Option<WebSocket>,
}

/// The server, as HTTP names it.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "websocket"), expect(dead_code, reason = "only WebSocket speaks HTTP"))]
pub(super) struct Authority<'a> {
    pub host: &'a str,
    pub port: u16,
    pub is_secure: bool,
}

pub(super) enum Layered {
    /// Nothing has been read from this client. A listener does not wait for one client's handshakes.
    Fresh(Arc<Layers>, TcpStream),
    Accepting(Pin<Box<dyn Future<Output = io::Result<Layered>> + Send + Sync>>),
    Bytes(Box<dyn Stream>),
    Messages(Box<Messages>),
    /// With why, until that has been told.
    Failed(Option<io::Error>),
}

impl Layers {
    pub fn of(manifest: &Manifest, max_frame: usize, max_inflated: usize) -> Result<Option<Arc<Layers>>, String> {
        let is_websocket = manifest.transport == Some(Transport::WebSocket);
        if manifest.websocket.is_some() && !is_websocket {
            return Err("`[websocket]` needs `transport = \"websocket\"`".into());
        } else if manifest.tls.is_some() && manifest.transport.is_some_and(Transport::is_over_udp) {
            return Err("TLS does not work over UDP".into());
        }
        let websocket = is_websocket.then(|| WebSocket::new(manifest, max_frame, max_inflated)).transpose()?;
        let tls = manifest.tls.clone().map(Tls::new).transpose()?;
        Ok((tls.is_some() || is_websocket).then(|| Arc::new(Layers { tls, websocket })))
    }

    /// Reads the files that this role needs.
    pub fn prepare(&self, role: Side) -> io::Result<()> {
        self.tls.as_ref().map_or(Ok(()), |tls| tls.prepare(role))
    }

    /// A client's stream, under TLS if the protocol has it.
    pub(super) async fn connect_tls<'a>(
        &self,
        host: &'a str,
        stream: TcpStream,
    ) -> io::Result<(Box<dyn Stream>, Authority<'a>)> {
        let authority = Authority { host, port: stream.peer_addr()?.port(), is_secure: self.tls.is_some() };
        let stream: Box<dyn Stream> = match &self.tls {
            Some(tls) => Box::new(tls.connect(host, stream).await?),
            None => Box::new(stream),
        };
        Ok((stream, authority))
    }

    /// A server's stream, under TLS if the protocol has it.
    pub(super) async fn accept_tls(&self, stream: TcpStream) -> io::Result<Box<dyn Stream>> {
        let stream: Box<dyn Stream> = match &self.tls {
            Some(tls) => Box::new(tls.accept(stream).await?),
            None => Box::new(stream),
        };
        Ok(stream)
    }

    pub(super) async fn connect(&self, host: &str, upgrade: &Upgrade, stream: TcpStream) -> io::Result<Layered> {
        let (stream, authority) = self.connect_tls(host, stream).await?;
        Ok(match &self.websocket {
            Some(it) => Layered::Messages(Box::new(it.connect(authority, upgrade, stream).await.map_err(explain)?)),
            None => Layered::Bytes(stream),
        })
    }

    async fn accept(self: Arc<Self>, stream: TcpStream) -> io::Result<Layered> {
        let handshakes = async {
            let stream = self.accept_tls(stream).await?;
            Ok(match &self.websocket {
                Some(websocket) => Layered::Messages(Box::new(websocket.accept(stream).await?)),
                None => Layered::Bytes(stream),
            })
        };
        tokio::time::timeout(HANDSHAKE_TIMEOUT, handshakes).await?
    }
}

impl Layered {
    fn poll_accepted(&mut self, cx: &mut Context) -> Poll<()> {
        if let Layered::Fresh(..) = self
            && let Layered::Fresh(layers, stream) = std::mem::replace(self, Layered::Failed(None))
        {
            *self = Layered::Accepting(Box::pin(layers.accept(stream)));
        }
        if let Layered::Accepting(handshakes) = self {
            *self = ready!(handshakes.as_mut().poll(cx)).unwrap_or_else(|error| Layered::Failed(Some(error)));
            // Reading and writing both wait for this, and only one of them has seen it.
            cx.waker().wake_by_ref();
        }
        Poll::Ready(())
    }

    #[inline(never)]
    pub fn poll_read(&mut self, cx: &mut Context, buffer: &mut [u8]) -> Poll<io::Result<usize>> {
        ready!(self.poll_accepted(cx));
        let outcome = match self {
            Layered::Bytes(stream) => {
                let mut buffer = ReadBuf::new(buffer);
                Pin::new(stream).poll_read(cx, &mut buffer).map_ok(|()| buffer.filled().len())
            }
            Layered::Messages(messages) => messages.poll_read(cx, buffer),
            Layered::Failed(error) => Poll::Ready(error.take().map_or(Ok(0), Err)),
            Layered::Fresh(..) | Layered::Accepting(_) => Poll::Pending,
        };
        outcome.map_err(explain)
    }

    /// As on a plain socket, a failed write drops the bytes.
    #[inline(never)]
    pub fn poll_flush(&mut self, cx: &mut Context, outbox: &mut Outbox) -> Poll<()> {
        ready!(self.poll_accepted(cx));
        let outcome = match self {
            Layered::Bytes(stream) => ready!(poll_write_all(stream, cx, outbox)),
            Layered::Messages(messages) => ready!(messages.poll_flush(cx, outbox)),
            _ => Err(io::ErrorKind::NotConnected.into()),
        };
        if outcome.is_err() {
            *outbox = Outbox::default();
        }
        Poll::Ready(())
    }

    pub fn poll_shutdown(&mut self, cx: &mut Context) -> Poll<()> {
        match self {
            Layered::Bytes(stream) => Pin::new(stream).poll_shutdown(cx).map(drop),
            Layered::Messages(messages) => messages.poll_close(cx),
            _ => Poll::Ready(()),
        }
    }
}

pub(super) fn poll_write_all(
    stream: &mut Box<dyn Stream>,
    cx: &mut Context,
    outbox: &mut Outbox,
) -> Poll<io::Result<()>> {
    while let unsent @ [_, ..] = outbox.unsent() {
        match ready!(Pin::new(&mut *stream).poll_write(cx, unsent))? {
            0 => return Poll::Ready(Err(io::ErrorKind::WriteZero.into())),
            written => outbox.advance(written),
        }
    }
    Pin::new(stream).poll_flush(cx)
}

impl std::fmt::Debug for Layered {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("Layered")
    }
}
