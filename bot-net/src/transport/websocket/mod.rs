//! WebSocket: a protocol's settings, and the handshake of a client and of a server.

#[cfg(feature = "pcap")]
mod captured;
mod deflate;
mod frames;
mod head;
mod messages;
mod proxy;

use std::io;
use std::time::Duration;

use bot_packets::Side;
use bot_packets::schema::manifest::Manifest;
#[cfg(feature = "pcap")]
pub(crate) use captured::Captured;
use deflate::Terms;
use frames::Limits;
use head::Head;
pub(super) use messages::Messages;
use tokio::io::AsyncReadExt;
use tungstenite::handshake::client::generate_key;
use tungstenite::handshake::derive_accept_key;

use super::layers::{Authority, Stream};
use crate::frame::frames_are_messages;
use crate::{TransportError, Upgrade};

const KEY: &str = "Sec-WebSocket-Key";
const ACCEPT: &str = "Sec-WebSocket-Accept";
const SUBPROTOCOL: &str = "Sec-WebSocket-Protocol";
const VERSION: &str = "Sec-WebSocket-Version";
/// The body of a refusal is quoted if it is no longer than this, and comes within that time.
const LONGEST_QUOTE: usize = 200;
const QUOTE_PATIENCE: Duration = Duration::from_secs(1);

#[derive(Debug)]
pub(super) struct WebSocket {
    /// What every connection asks for, unless it says otherwise.
    usual: Upgrade,
    subprotocol: Option<String>,
    deflates: bool,
    is_text: bool,
    frames_are_messages: bool,
    has_layer: bool,
    limits: Limits,
}

impl WebSocket {
    pub fn new(manifest: &Manifest, max_frame: usize, max_inflated: usize) -> Result<WebSocket, String> {
        let settings = manifest.websocket.clone().unwrap_or_default();
        let subprotocol = settings.subprotocol.clone().map(|it| (SUBPROTOCOL.into(), it));
        let headers = settings.headers.into_iter().chain(subprotocol).collect();
        let usual = Upgrade { path: settings.path, headers, number: None };
        usual.check().map_err(|error| format!("in `websocket.path` or `websocket.headers`: {error}"))?;
        Ok(WebSocket {
            usual,
            subprotocol: settings.subprotocol,
            deflates: settings.deflate == Some(true),
            is_text: settings.text == Some(true),
            frames_are_messages: frames_are_messages(manifest),
            has_layer: manifest.layer.is_some(),
            limits: Limits { frame: max_frame, inflated: max_inflated },
        })
    }

    pub async fn connect(
        &self,
        authority: Authority<'_>,
        upgrade: &Upgrade,
        mut stream: Box<dyn Stream>,
    ) -> io::Result<Messages> {
        upgrade.check().map_err(TransportError::Handshake)?;
        let mut request = Head::get(upgrade.path.as_deref().or(self.usual.path.as_deref()).unwrap_or("/"));
        request.set("Host", &host_header(authority));
        request.set("Connection", "Upgrade");
        request.set("Upgrade", "websocket");
        request.set(VERSION, "13");
        request.set(KEY, &generate_key());
        if self.deflates {
            request.set(deflate::HEADER, deflate::OFFER);
        }
        for (name, value) in self.usual.headers.iter().chain(&upgrade.headers) {
            request.set(name, value);
        }
        request.write(&[], &mut stream).await?;
        let (response, early) = Head::read(Side::Server, &mut stream).await?;
        if response.status != 101 {
            return Err(refusal(&response, &short_body(&response, early, &mut stream).await).into());
        }
        check_response(&request, &response)?;
        Ok(Messages::new(self, Side::Client, agreed_terms(&request, &response)?, stream, &early))
    }

    pub async fn accept(&self, mut stream: Box<dyn Stream>) -> io::Result<Messages> {
        let (request, early) = Head::read(Side::Client, &mut stream).await?;
        let Some(key) = request.value(KEY).filter(|_| request.is_upgrade() && request.value(VERSION) == Some("13"))
        else {
            let mut response = Head::response(426, "Upgrade Required");
            for (name, value) in [("Upgrade", "websocket"), (VERSION, "13"), ("Content-Length", "0")] {
                response.set(name, value);
            }
            response.write(&[], &mut stream).await?;
            return Err(TransportError::Handshake("the client did not ask for a WebSocket of version 13".into()).into());
        };
        let mut response = Head::response(101, "Switching Protocols");
        response.set("Connection", "Upgrade");
        response.set("Upgrade", "websocket");
        response.set(ACCEPT, &derive_accept_key(key.as_bytes()));
        if let Some(own) = self.subprotocol.as_ref().filter(|own| request.items(SUBPROTOCOL).any(|it| it == *own)) {
            response.set(SUBPROTOCOL, own);
        }
        if let Some(offer) = request.items(deflate::HEADER).find(|it| self.deflates && deflate::is_named(it)) {
            response.set(deflate::HEADER, &deflate::answer(offer));
        }
        let terms = agreed_terms(&request, &response)?;
        response.write(&[], &mut stream).await?;
        Ok(Messages::new(self, Side::Server, terms, stream, &early))
    }
}

/// As browsers write it, without the usual port.
fn host_header(Authority { host, port, is_secure }: Authority) -> String {
    let host = if host.contains(':') { format!("[{host}]") } else { host.into() };
    if port == if is_secure { 443 } else { 80 } { host } else { format!("{host}:{port}") }
}

fn check_response(request: &Head, response: &Head) -> Result<(), TransportError> {
    let expected = request.value(KEY).map(|key| derive_accept_key(key.as_bytes()));
    if !response.is_upgrade() || response.value(ACCEPT) != expected.as_deref() {
        return Err(TransportError::Handshake("the server's answer does not fit the request's key".into()));
    }
    let is_agreed = match response.value(SUBPROTOCOL) {
        Some(chosen) => request.items(SUBPROTOCOL).any(|it| it == chosen),
        None => request.value(SUBPROTOCOL).is_none(),
    };
    if !is_agreed {
        return Err(TransportError::Handshake("the server did not agree to a subprotocol that was offered".into()));
    }
    Ok(())
}

/// The terms of compression, if the two sides have agreed on any.
fn agreed_terms(request: &Head, response: &Head) -> Result<Option<Terms>, TransportError> {
    let mut chosen = response.items(deflate::HEADER);
    let Some(extension) = chosen.next() else { return Ok(None) };
    let was_offered = request.items(deflate::HEADER).any(deflate::is_named) && chosen.next().is_none();
    match Terms::parse(extension).filter(|_| was_offered) {
        Some(terms) => Ok(Some(terms)),
        None => Err(TransportError::Handshake("the extensions are not valid, or were not offered".into())),
    }
}

/// A refusal's body often says why. It is left out if it is long, a page, or slow to come.
async fn short_body(response: &Head, early: Vec<u8>, stream: &mut Box<dyn Stream>) -> Vec<u8> {
    let length = response.value("Content-Length").and_then(|it| it.parse().ok()).filter(|it| *it <= LONGEST_QUOTE);
    let mut body = vec![0; length.unwrap_or(0)];
    let read = tokio::time::timeout(QUOTE_PATIENCE, (&early[..]).chain(stream).read_exact(&mut body)).await;
    if matches!(read, Ok(Ok(_))) && !body.starts_with(b"<") { body } else { Vec::new() }
}

fn refusal(response: &Head, body: &[u8]) -> TransportError {
    let phrase = response.phrase();
    let body = String::from_utf8_lossy(body);
    // A query may hold a token.
    let location = response.value("Location").and_then(|it| it.split('?').next());
    let text = match (location, body.trim()) {
        (Some(location), _) => format!("{phrase}, to {location}"),
        (None, body) if body.is_empty() || body == phrase => phrase.into(),
        (None, body) => format!("{phrase}, {body}"),
    };
    TransportError::Status { status: response.status, text: text.chars().take(2 * LONGEST_QUOTE).collect() }
}
