//! Opens a proxy's connection to the server in the way that its client opened its own.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

use tokio::net::TcpStream;

use super::layers::{HANDSHAKE_TIMEOUT, Layered, Layers};
use super::socket::{Kind, Socket};
use super::tls::explain;
use crate::Dialect;

/// With which of its two peers a proxy got no connection.
#[derive(Debug, thiserror::Error)]
pub enum IntroductionError {
    /// The client's handshake failed, and the server was not dialed.
    #[error(transparent)]
    Client(io::Error),
    /// The server could not be reached, or refused.
    #[error(transparent)]
    Server(io::Error),
}

async fn in_time<T>(step: impl Future<Output = io::Result<T>>) -> io::Result<T> {
    tokio::time::timeout(HANDSHAKE_TIMEOUT, step).await?.map_err(explain)
}

impl Socket {
    /// Takes a client that has just been [accepted](crate::Listener::accept), and connects to the server with what it
    /// asks for: its HTTP request, its KCP conversation or its ENet number.
    ///
    /// Returns the sockets that face the client and the server, or `None` after passing on a plain HTTP request and its
    /// answer. Call [`Socket::pass_signals`] after reading either.
    pub async fn introduce(
        self,
        dialect: &Arc<Dialect>,
        host: &str,
        addresses: &[SocketAddr],
    ) -> Result<Option<[Socket; 2]>, IntroductionError> {
        use IntroductionError::{Client, Server};
        let client = match self.0 {
            Kind::Layered(layered) => match *layered {
                Layered::Fresh(layers, client) => return introduce_layered(&layers, client, host, addresses).await,
                begun => Socket::from(begun),
            },
            Kind::Reliable(mut client) => {
                let number = in_time(client.opened()).await.map_err(Client)?;
                let server = in_time(Socket::open_udp(dialect, addresses, None, Some(number))).await.map_err(Server)?;
                return Ok(Some([Socket(Kind::Reliable(client)), server]));
            }
            plain => Socket(plain),
        };
        Ok(Some([client, in_time(Socket::open(dialect, host, addresses, None)).await.map_err(Server)?]))
    }

    /// Hands the other socket of an [introduction](Socket::introduce) what has come besides frames: pings and pongs,
    /// which it sends at its next flush, and the code with which it is to close.
    pub fn pass_signals(&mut self, other: &mut Socket) {
        match (&mut self.0, &mut other.0) {
            (Kind::Layered(own), Kind::Layered(other)) => {
                if let (Layered::Messages(own), Layered::Messages(other)) = (&mut **own, &mut **other) {
                    own.pass_signals(other);
                }
            }
            (Kind::Reliable(own), Kind::Reliable(other)) => own.pass_signals(other),
            _ => {}
        }
    }
}

async fn introduce_layered(
    layers: &Layers,
    client: TcpStream,
    host: &str,
    addresses: &[SocketAddr],
) -> Result<Option<[Socket; 2]>, IntroductionError> {
    use IntroductionError::{Client, Server};
    let client = in_time(layers.accept_tls(client)).await.map_err(Client)?;
    let dial = || in_time(async { layers.connect_tls(host, Socket::connect_tcp(addresses, None).await?).await });
    let Some(websocket) = &layers.websocket else {
        let (server, _) = dial().await.map_err(Server)?;
        return Ok(Some([client, server].map(|it| Layered::Bytes(it).into())));
    };
    let request = in_time(websocket.read_request(client)).await.map_err(Client)?;
    let (server, authority) = dial().await.map_err(Server)?;
    let ends = request.pass(websocket, authority, server).await.map_err(explain).map_err(Server)?;
    Ok(ends.map(|ends| ends.map(|it| Layered::Messages(Box::new(it)).into())))
}
