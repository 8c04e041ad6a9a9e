//! The first line and the headers of an HTTP request or response.

use std::io;

use bot_packets::Side;
use httparse::Status;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::TransportError;
use crate::transport::layers::Stream;

const LONGEST: usize = 32 << 10;
const MAX_HEADERS: usize = 128;
/// Most heads come in one read of this size.
const USUAL_SIZE: usize = 512;

/// Headers keep their order and spelling, so that a proxy passes them on as they came.
#[derive(Debug)]
pub(super) struct Head {
    line: String,
    /// Of a response. A request has 0.
    pub status: u16,
    headers: Vec<(String, Vec<u8>)>,
}

impl Head {
    pub fn get(path: &str) -> Head {
        Head { line: format!("GET {path} HTTP/1.1"), status: 0, headers: Vec::new() }
    }

    pub fn response(status: u16, phrase: &str) -> Head {
        Head { line: format!("HTTP/1.1 {status} {phrase}"), status, headers: Vec::new() }
    }

    /// The head at the front of `bytes` and its size, or `None` until all of it is there.
    pub fn parse(from: Side, bytes: &[u8]) -> Result<Option<(Head, usize)>, TransportError> {
        let invalid = |error| TransportError::Handshake(format!("what the {from} sent is not HTTP ({error})"));
        let bytes = &bytes[..bytes.len().min(LONGEST)];
        let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
        let (parsed, status) = match from {
            Side::Client => (httparse::Request::new(&mut headers).parse(bytes), None),
            Side::Server => {
                let mut response = httparse::Response::new(&mut headers);
                (response.parse(bytes), response.code)
            }
        };
        let size = match parsed.map_err(invalid)? {
            Status::Complete(size) => size,
            Status::Partial if bytes.len() < LONGEST => return Ok(None),
            Status::Partial => {
                return Err(TransportError::Handshake(format!("the {from}'s headers are over {} KiB", LONGEST >> 10)));
            }
        };
        let line = String::from_utf8_lossy(&bytes[..size]).trim_start().lines().next().unwrap_or_default().to_owned();
        let headers = headers.iter().take_while(|it| !it.name.is_empty());
        let headers = headers.map(|it| (it.name.to_owned(), it.value.to_vec())).collect();
        Ok(Some((Head { line, status: status.unwrap_or(0), headers }, size)))
    }

    /// Also returns what came after the head in the same read.
    pub async fn read(from: Side, stream: &mut Box<dyn Stream>) -> io::Result<(Head, Vec<u8>)> {
        let mut bytes = Vec::new();
        loop {
            bytes.reserve(USUAL_SIZE);
            if stream.read_buf(&mut bytes).await? == 0 {
                let message = format!("the {from} closed the connection during the WebSocket handshake");
                return Err(io::Error::new(io::ErrorKind::UnexpectedEof, message));
            }
            if let Some((head, size)) = Head::parse(from, &bytes)? {
                return Ok((head, bytes.split_off(size)));
            }
        }
    }

    /// Writes the head, and then `rest`.
    pub async fn write(&self, rest: &[u8], stream: &mut Box<dyn Stream>) -> io::Result<()> {
        let mut bytes = format!("{}\r\n", self.line).into_bytes();
        for (name, value) in &self.headers {
            bytes.extend([name.as_bytes(), b": ", value, b"\r\n"].concat());
        }
        bytes.extend([b"\r\n", rest].concat());
        stream.write_all(&bytes).await?;
        stream.flush().await
    }

    /// What follows a response's status.
    pub fn phrase(&self) -> &str {
        self.line.splitn(3, ' ').nth(2).unwrap_or_default()
    }

    fn values(&self, name: &str) -> impl Iterator<Item = &str> {
        let named = self.headers.iter().filter(move |it| it.0.eq_ignore_ascii_case(name));
        named.filter_map(|it| str::from_utf8(&it.1).ok())
    }

    pub fn value(&self, name: &str) -> Option<&str> {
        self.values(name).next()
    }

    /// The items of a header that is a list, on however many lines it came.
    pub fn items(&self, name: &str) -> impl Iterator<Item = &str> {
        self.values(name).flat_map(|it| it.split(',')).map(str::trim).filter(|it| !it.is_empty())
    }

    /// Whether it asks for a WebSocket, or grants one.
    pub fn is_upgrade(&self) -> bool {
        matches!(self.status, 0 | 101) && self.items("Upgrade").any(|it| it.eq_ignore_ascii_case("websocket"))
    }

    /// Takes the place of any header of that name.
    pub fn set(&mut self, name: &str, value: &str) {
        let place = self.headers.iter().position(|it| it.0.eq_ignore_ascii_case(name));
        self.remove(name);
        self.headers.insert(place.unwrap_or(self.headers.len()), (name.into(), value.into()));
    }

    pub fn remove(&mut self, name: &str) {
        self.headers.retain(|it| !it.0.eq_ignore_ascii_case(name));
    }
}
