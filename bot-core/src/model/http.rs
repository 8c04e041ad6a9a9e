//! An HTTP request of a bot's, and its answer. Neither is `Debug`, since they hold passwords and tokens.

use std::collections::BTreeMap;

use bot_packets::{Format, Tape, Value};
use serde_json::Value as Json;

/// What [`Bot::http`](crate::Bot::http) sends.
#[derive(Clone)]
pub struct HttpRequest {
    /// Such as `GET`.
    pub method: String,
    /// An `http://` or `https://` address, or a path from `/` on the run's target.
    pub url: String,
    /// By name, in lower case.
    pub headers: BTreeMap<String, String>,
    /// Empty if there is none.
    pub body: Vec<u8>,
    /// The timing that it counts under.
    pub timing: String,
    /// Whether a status of 400 or more is a failure, and not an answer.
    pub raises: bool,
}

impl HttpRequest {
    /// Without headers or a body, and timed as `http`.
    pub fn new(method: &str, url: impl Into<String>) -> HttpRequest {
        HttpRequest {
            method: method.to_ascii_uppercase(),
            url: url.into(),
            headers: BTreeMap::new(),
            body: Vec::new(),
            timing: "http".into(),
            raises: false,
        }
    }

    /// With this header, in place of any other of its name.
    pub fn header(mut self, name: &str, value: impl Into<String>) -> HttpRequest {
        self.headers.insert(name.to_ascii_lowercase(), value.into());
        self
    }

    /// With this body and, unless it has another, JSON's content type.
    pub fn json(self, value: &Json) -> HttpRequest {
        self.json_text(value.to_string().into_bytes())
    }

    pub(crate) fn json_text(mut self, text: Vec<u8>) -> HttpRequest {
        self.headers.entry("content-type".into()).or_insert_with(|| "application/json".into());
        self.body = text;
        self
    }
}

/// What a server has answered, after any redirects.
#[derive(Clone)]
pub struct HttpResponse {
    /// Such as 200.
    pub status: u16,
    /// By name, in lower case. The values of a name that came several times are on a line each.
    pub headers: BTreeMap<String, String>,
    /// As it came, but inflated if it was sent with gzip or deflate.
    pub body: Vec<u8>,
}

impl HttpResponse {
    /// `headers` has its names in lower case.
    pub fn new(status: u16, headers: BTreeMap<String, String>, body: Vec<u8>) -> HttpResponse {
        HttpResponse { status, headers, body }
    }

    /// Reads the body as JSON whatever its content type, which small servers often leave wrong.
    pub fn json(&self) -> Option<Json> {
        with_json(&self.body, |json| serde_json::to_value(json).ok())?
    }
}

/// Shows `read` a body, if it is JSON. Secrets are learned from the same reading that behaviours get.
pub(crate) fn with_json<T>(body: &[u8], read: impl FnOnce(Value) -> T) -> Option<T> {
    Format::Json.decode(body, &mut Tape::default()).ok().map(|(json, _)| read(json))
}
