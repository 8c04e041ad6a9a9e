//! Passes a client's HTTP request on to the server, and the answer back, whether or not they make a WebSocket.

use std::io;
use std::net::IpAddr;

use bot_packets::Side;

use super::head::Head;
use super::{Messages, WebSocket, agreed_terms, deflate, host_header, refusal};
use crate::transport::layers::{Authority, HANDSHAKE_TIMEOUT, Stream};

/// What a proxy's client has asked for.
pub(in crate::transport) struct Request {
    head: Head,
    early: Vec<u8>,
    client: Box<dyn Stream>,
}

impl WebSocket {
    pub async fn read_request(&self, mut client: Box<dyn Stream>) -> io::Result<Request> {
        let (head, early) = Head::read(Side::Client, &mut client).await?;
        Ok(Request { head, early, client })
    }
}

impl Request {
    /// Returns the ends that face the client and the server, or `None` once a plain request has been served.
    pub async fn pass(
        self,
        settings: &WebSocket,
        authority: Authority<'_>,
        mut server: Box<dyn Stream>,
    ) -> io::Result<Option<[Messages; 2]>> {
        let Request { mut head, early, mut client } = self;
        // The client has named the proxy, and a server with several names would not know which of them is meant.
        if authority.host.parse::<IpAddr>().is_err() {
            head.set("Host", &host_header(authority));
        }
        if !head.is_upgrade() {
            // The rest is not looked at, so the next request, which may be for a WebSocket, must come on its own.
            head.set("Connection", "close");
            head.write(&early, &mut server).await?;
            let _ = tokio::io::copy_bidirectional(&mut client, &mut server).await;
            return Ok(None);
        }
        keep_readable_extensions(&mut head);
        head.write(&[], &mut server).await?;
        let answer = tokio::time::timeout(HANDSHAKE_TIMEOUT, Head::read(Side::Server, &mut server));
        let (mut response, rest) = answer.await??;
        if response.status != 101 {
            response.set("Connection", "close");
            if response.write(&rest, &mut client).await.is_ok() {
                let body = tokio::io::copy_bidirectional(&mut client, &mut server);
                let _ = tokio::time::timeout(HANDSHAKE_TIMEOUT, body).await;
            }
            return Err(refusal(&response, &[]).into());
        }
        let terms = agreed_terms(&head, &response)?;
        // A client that has left shows when its end is read.
        let _ = response.write(&[], &mut client).await;
        let client = Messages::new(settings, Side::Server, terms, client, &early);
        let server = Messages::new(settings, Side::Client, terms, server, &rest);
        Ok(Some([client.relayed(settings), server.relayed(settings)]))
    }
}

/// Under any other extension than permessage-deflate, the proxy could not read the messages.
fn keep_readable_extensions(request: &mut Head) {
    let readable: Vec<_> = request.items(deflate::HEADER).filter(|it| deflate::is_named(it)).collect();
    match readable.join(", ") {
        offers if offers.is_empty() => request.remove(deflate::HEADER),
        offers => request.set(deflate::HEADER, &offers),
    }
}
