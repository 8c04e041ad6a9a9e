//! Streams of bytes without frames, for what a bot speaks beside its protocol, such as HTTP.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::pin::Pin;
use std::task::{Context, Poll};

use bot_packets::schema::manifest::{self, Manifest};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use super::layers::Stream;
use super::tls::{Tls, explain};
use crate::Socket;

/// Opens TCP streams. Under TLS they have the authorities and the client certificate of a protocol's `[tls]`.
#[derive(Debug)]
pub struct Streams(Result<Tls, String>);

impl Streams {
    /// No file is read until a stream needs it.
    pub fn new(manifest: &Manifest) -> Streams {
        Streams(Tls::new(manifest::Tls { server_name: None, ..manifest.tls.clone().unwrap_or_default() }))
    }

    /// Tries each address in turn. With a `server_name` the stream is under TLS, and the certificate must have that name.
    pub async fn open(
        &self,
        addresses: &[SocketAddr],
        source: Option<IpAddr>,
        server_name: Option<&str>,
    ) -> io::Result<impl AsyncRead + AsyncWrite + Unpin + Send + use<>> {
        let plain = Socket::connect_tcp(addresses, source).await?;
        let stream: Box<dyn Stream> = match (server_name, &self.0) {
            (None, _) => Box::new(plain),
            (Some(name), Ok(tls)) => Box::new(Explained(tls.connect(name, plain).await?)),
            (Some(_), Err(missing_feature)) => return Err(io::Error::other(missing_feature.clone())),
        };
        Ok(stream)
    }
}

/// A TLS stream whose alerts are read as [`TransportError`](crate::TransportError)s.
struct Explained<S>(S);

impl<S: Stream> AsyncRead for Explained<S> {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_read(cx, buffer).map_err(explain)
    }
}

impl<S: Stream> AsyncWrite for Explained<S> {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.0).poll_write(cx, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_shutdown(cx)
    }
}
