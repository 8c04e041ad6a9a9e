//! Opens the connections of a bot's HTTP pool, by the rules that its socket keeps to.

use std::sync::Arc;
use std::task::{Context, Poll};

use futures::future::BoxFuture;
use hyper::Uri;
use hyper_util::client::legacy::connect::{Connected, Connection};
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};

use crate::engine::destination::Dialer;
use crate::{Failure, Outcome, Setup};

/// hyper's trait can be implemented only for a type of this crate's.
pub(super) trait Stream: AsyncRead + AsyncWrite + Unpin + Send {}

impl<T: AsyncRead + AsyncWrite + Unpin + Send> Stream for T {}

impl Connection for Box<dyn Stream> {
    fn connected(&self) -> Connected {
        Connected::new()
    }
}

#[derive(Clone)]
pub(super) struct Connector {
    pub setup: Arc<Setup>,
    pub dialer: Dialer,
}

impl Connector {
    async fn connect(self, uri: Uri) -> Outcome<TokioIo<Box<dyn Stream>>> {
        let is_secure = uri.scheme_str() == Some("https");
        let port = uri.port_u16().unwrap_or(if is_secure { 443 } else { 80 });
        let target = self.setup.allowed_target(uri.host().unwrap_or_default(), port)?;
        let target = self.dialer.resolve(&self.setup, target).await?;
        let tls = self.setup.dialect.protocol.manifest.tls.as_ref();
        let own_name = tls.and_then(|tls| tls.server_name.as_ref()).filter(|_| target.host == self.setup.target.host);
        let server_name = is_secure.then(|| own_name.unwrap_or(&target.host).as_str());
        let open = self.setup.streams.open(&target.addresses, self.dialer.source, server_name);
        let stream = open.await.map_err(|error| Failure::dialing(&target, &error))?;
        Ok(TokioIo::new(Box::new(stream)))
    }
}

impl tower_service::Service<Uri> for Connector {
    type Response = TokioIo<Box<dyn Stream>>;
    type Error = Failure;
    type Future = BoxFuture<'static, Outcome<Self::Response>>;

    fn poll_ready(&mut self, _: &mut Context) -> Poll<Outcome> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, uri: Uri) -> Self::Future {
        Box::pin(self.clone().connect(uri))
    }
}
