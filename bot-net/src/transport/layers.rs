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

use super::tls::Tls;
use super::websocket::{Messages, WebSocket};
use crate::Outbox;
use crate::frame::frames_are_messages;

/// How long a server gives a client for its handshakes.
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(30);

pub(super) trait Stream: AsyncRead + AsyncWrite + Unpin + Send + Sync {}

impl<T: AsyncRead + AsyncWrite + Unpin + Send + Sync> Stream for T {}

/// What a protocol puts between TCP and its frames.
#[derive(Debug)]
pub(crate) struct Layers {
    tls: Option<Tls>,
    websocket: Option<WebSocket>,
    /// Each frame leaves as a message, and the outbox must note where it ends, as no length before it says so.
    pub needs_boundaries: bool,
}

pub(crate) struct Layered(State);

enum State {
    /// A listener does not wait for one client's handshakes.
    Accepting(Pin<Box<dyn Future<Output = io::Result<State>> + Send + Sync>>),
    Bytes(Box<dyn Stream>),
    Messages(Box<Messages>),
    Failed,
}

impl Layers {
    pub fn of(manifest: &Manifest, max_frame: usize) -> Result<Option<Arc<Layers>>, String> {
        let is_websocket = manifest.transport == Some(Transport::WebSocket);
        if manifest.websocket.is_some() && !is_websocket {
            return Err("`[websocket]` needs `transport = \"websocket\"`".into());
        } else if manifest.tls.is_some() && manifest.transport == Some(Transport::Udp) {
            return Err("TLS does not work over UDP".into());
        }
        let websocket = is_websocket.then(|| WebSocket::new(manifest, max_frame)).transpose()?;
        let tls = manifest.tls.clone().map(Tls::new).transpose()?;
        let needs_boundaries = is_websocket && !frames_are_messages(manifest);
        Ok((tls.is_some() || is_websocket).then(|| Arc::new(Layers { tls, websocket, needs_boundaries })))
    }

    /// Reads the files that this role needs.
    pub fn prepare(&self, role: Side) -> io::Result<()> {
        self.tls.as_ref().map_or(Ok(()), |tls| tls.prepare(role))
    }

    pub async fn connect(&self, host: &str, stream: TcpStream) -> io::Result<Layered> {
        let port = stream.peer_addr()?.port();
        let stream: Box<dyn Stream> = match &self.tls {
            Some(tls) => Box::new(tls.connect(host, stream).await?),
            None => Box::new(stream),
        };
        Ok(Layered(match &self.websocket {
            Some(it) => State::Messages(Box::new(it.connect(host, port, self.tls.is_some(), stream).await?)),
            None => State::Bytes(stream),
        }))
    }

    pub fn accept(self: Arc<Self>, stream: TcpStream) -> Layered {
        let handshakes = async move {
            let stream: Box<dyn Stream> = match &self.tls {
                Some(tls) => Box::new(tls.accept(stream).await?),
                None => Box::new(stream),
            };
            io::Result::Ok(match &self.websocket {
                Some(websocket) => State::Messages(Box::new(websocket.accept(stream).await?)),
                None => State::Bytes(stream),
            })
        };
        Layered(State::Accepting(Box::pin(async { tokio::time::timeout(HANDSHAKE_TIMEOUT, handshakes).await? })))
    }
}

impl Layered {
    fn poll_accepted(&mut self, cx: &mut Context) -> Poll<()> {
        if let State::Accepting(handshakes) = &mut self.0 {
            self.0 = ready!(handshakes.as_mut().poll(cx)).unwrap_or(State::Failed);
            // Reading and writing both wait for this, and only one of them has seen it.
            cx.waker().wake_by_ref();
        }
        Poll::Ready(())
    }

    #[inline(never)]
    pub fn poll_read(&mut self, cx: &mut Context, buffer: &mut [u8]) -> Poll<io::Result<usize>> {
        ready!(self.poll_accepted(cx));
        match &mut self.0 {
            State::Bytes(stream) => {
                let mut buffer = ReadBuf::new(buffer);
                Pin::new(stream).poll_read(cx, &mut buffer).map_ok(|()| buffer.filled().len())
            }
            State::Messages(messages) => messages.poll_read(cx, buffer),
            _ => Poll::Ready(Err(io::Error::other("the handshake failed"))),
        }
    }

    /// As on a plain socket, a failed write drops the bytes.
    #[inline(never)]
    pub fn poll_flush(&mut self, cx: &mut Context, outbox: &mut Outbox) -> Poll<()> {
        ready!(self.poll_accepted(cx));
        let outcome = match &mut self.0 {
            State::Bytes(stream) => ready!(poll_write_all(stream, cx, outbox)),
            State::Messages(messages) => ready!(messages.poll_flush(cx, outbox)),
            _ => Err(io::ErrorKind::NotConnected.into()),
        };
        if outcome.is_err() {
            *outbox = Outbox::default();
        }
        Poll::Ready(())
    }

    pub fn poll_shutdown(&mut self, cx: &mut Context) -> Poll<()> {
        match &mut self.0 {
            State::Bytes(stream) => Pin::new(stream).poll_shutdown(cx).map(drop),
            State::Messages(messages) => messages.poll_close(cx),
            _ => Poll::Ready(()),
        }
    }
}

fn poll_write_all(stream: &mut Box<dyn Stream>, cx: &mut Context, outbox: &mut Outbox) -> Poll<io::Result<()>> {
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
