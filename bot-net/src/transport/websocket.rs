//! WebSocket messages as a stream of bytes. Where a message is a frame, the stream has its length before it.

use std::io::{self, Cursor, Read};
use std::task::{Context, Poll, ready};

use bot_packets::schema::manifest::Manifest;
use futures::{SinkExt, StreamExt};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::handshake::server::{Request, Response};
use tokio_tungstenite::tungstenite::http::header::SEC_WEBSOCKET_PROTOCOL;
use tokio_tungstenite::tungstenite::http::uri::PathAndQuery;
use tokio_tungstenite::tungstenite::http::{HeaderMap, HeaderName};
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;

use super::layers::Stream;
use crate::Outbox;
use crate::frame::{frames_are_messages, split_message};

/// The library's default of 128 KiB each way is too much for a swarm.
const BUFFER: usize = 2048;
/// A message may hold a frame's header too.
const LONGEST_HEADER: usize = 1024;

#[derive(Debug)]
pub(super) struct WebSocket {
    path: PathAndQuery,
    headers: HeaderMap,
    config: WebSocketConfig,
    form: Form,
}

#[derive(Debug, Clone, Copy)]
struct Form {
    is_text: bool,
    frames_are_messages: bool,
}

pub(super) struct Messages {
    stream: WebSocketStream<Box<dyn Stream>>,
    form: Form,
    /// What the caller's buffer had no room for.
    unread: Cursor<Vec<u8>>,
}

impl WebSocket {
    pub fn new(manifest: &Manifest, max_frame: usize) -> Result<WebSocket, String> {
        let settings = manifest.websocket.clone().unwrap_or_default();
        let path = Some(settings.path.as_deref().unwrap_or("/")).filter(|it| it.starts_with('/'));
        let path = path.and_then(|it| it.parse().ok()).ok_or("`websocket.path` must be a path, such as \"/game\"")?;
        let subprotocol = settings.subprotocol.map(|it| (SEC_WEBSOCKET_PROTOCOL.to_string(), it));
        let header = |(name, value): (String, String)| {
            name.parse::<HeaderName>()
                .ok()
                .zip(value.parse().ok())
                .ok_or(format!("`{name}` is not a valid HTTP header"))
        };
        let headers = settings.headers.into_iter().chain(subprotocol).map(header).collect::<Result<_, _>>()?;
        let limit = Some(max_frame + LONGEST_HEADER);
        let config = WebSocketConfig::default().read_buffer_size(BUFFER).write_buffer_size(BUFFER);
        let form = Form { is_text: settings.text, frames_are_messages: frames_are_messages(manifest) };
        Ok(WebSocket { path, headers, config: config.max_message_size(limit).max_frame_size(limit), form })
    }

    pub async fn connect(
        &self,
        host: &str,
        port: u16,
        is_secure: bool,
        stream: Box<dyn Stream>,
    ) -> io::Result<Messages> {
        let failed = |error| io::Error::other(format!("the WebSocket handshake failed: {error}"));
        let host = if host.contains(':') { format!("[{host}]") } else { host.into() };
        let url = format!("{}://{host}:{port}{}", if is_secure { "wss" } else { "ws" }, self.path);
        let mut request = url.into_client_request().map_err(failed)?;
        request.headers_mut().extend(self.headers.clone());
        let handshake = tokio_tungstenite::client_async_with_config(request, stream, Some(self.config));
        Ok(Messages { stream: handshake.await.map_err(failed)?.0, form: self.form, unread: Cursor::default() })
    }

    pub async fn accept(&self, stream: Box<dyn Stream>) -> io::Result<Messages> {
        #[allow(clippy::result_large_err, reason = "the library's type")]
        let answer = |request: &Request, mut response: Response| {
            let offered = request.headers().get_all(SEC_WEBSOCKET_PROTOCOL);
            let mut offered = offered.iter().flat_map(|it| it.to_str().unwrap_or_default().split(','));
            if let Some(own) =
                self.headers.get(SEC_WEBSOCKET_PROTOCOL).filter(|own| offered.any(|it| it.trim() == *own))
            {
                response.headers_mut().insert(SEC_WEBSOCKET_PROTOCOL, own.clone());
            }
            Ok(response)
        };
        let stream = tokio_tungstenite::accept_hdr_async_with_config(stream, answer, Some(self.config)).await;
        Ok(Messages { stream: stream.map_err(io::Error::other)?, form: self.form, unread: Cursor::default() })
    }
}

impl Messages {
    pub fn poll_read(&mut self, cx: &mut Context, buffer: &mut [u8]) -> Poll<io::Result<usize>> {
        while self.unread.get_ref().is_empty() {
            let data = match ready!(self.stream.poll_next_unpin(cx)).transpose().map_err(io::Error::other)? {
                None => return Poll::Ready(Ok(0)),
                Some(message @ (Message::Binary(_) | Message::Text(_))) => message.into_data(),
                // The library answers pings and goodbyes.
                Some(_) => continue,
            };
            let length = (data.len() as u32).to_be_bytes();
            self.unread =
                Cursor::new([if self.form.frames_are_messages { &length[..] } else { &[] }, &data[..]].concat());
        }
        let count = self.unread.read(buffer)?;
        if self.unread.position() == self.unread.get_ref().len() as u64 {
            self.unread = Cursor::default();
        }
        Poll::Ready(Ok(count))
    }

    /// Each frame leaves as a message of its own.
    pub fn poll_flush(&mut self, cx: &mut Context, outbox: &mut Outbox) -> Poll<io::Result<()>> {
        while !outbox.unsent().is_empty() {
            ready!(self.stream.poll_ready_unpin(cx)).map_err(io::Error::other)?;
            let data = if self.form.frames_are_messages {
                let Some(message) = split_message(outbox.unsent()) else { break };
                let Some(data) = outbox.unsent().get(message.clone()).map(<[u8]>::to_vec) else { break };
                outbox.advance(message.end);
                data
            } else {
                outbox.take_next()
            };
            let message = if self.form.is_text {
                String::from_utf8(data).map_or_else(|it| Message::binary(it.into_bytes()), Message::text)
            } else {
                Message::binary(data)
            };
            self.stream.start_send_unpin(message).map_err(io::Error::other)?;
        }
        self.stream.poll_flush_unpin(cx).map_err(io::Error::other)
    }

    pub fn poll_close(&mut self, cx: &mut Context) -> Poll<()> {
        self.stream.poll_close_unpin(cx).map(drop)
    }
}
