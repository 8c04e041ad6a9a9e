//! One bot's HTTP/1.1 client, which keeps its connections between requests and follows redirects.

use std::collections::BTreeMap;
use std::error::Error;
use std::io::Read;
use std::sync::Arc;
use std::time::Duration;

use bot_net::TransportError;
use bot_packets::Side;
use flate2::bufread::{MultiGzDecoder, ZlibDecoder};
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::body::Bytes;
use hyper::header::{CONTENT_LENGTH, HeaderName, HeaderValue, USER_AGENT};
use hyper::{HeaderMap, Method, Request};
use hyper_util::client::legacy;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use url::{Position, Url};

use super::address::{first_url, redirect};
use super::connector::Connector;
use super::secrets::{learn_from_request, learn_from_response};
use crate::engine::Worker;
use crate::engine::destination::Dialer;
use crate::model::read_within;
use crate::{Failure, HttpRequest, HttpResponse, Outcome, Setup, cause};

const LONGEST_HEAD: usize = 64 << 10;
const LONGEST_BODY: usize = 4 << 20;
const MOST_REDIRECTS: usize = 5;
/// As many as a browser opens to one host.
const MOST_IDLE: usize = 6;
/// Node and Apache close an idle connection after 5 s, and a request that crosses that close is lost.
const IDLE_TIME: Duration = Duration::from_secs(4);

pub(crate) struct Client(legacy::Client<Connector, Full<Bytes>>);

impl Client {
    pub fn new(setup: Arc<Setup>, dialer: Dialer) -> Client {
        let connector = Connector { setup, dialer };
        let mut builder = legacy::Client::builder(TokioExecutor::new());
        builder.pool_timer(TokioTimer::new()).pool_idle_timeout(IDLE_TIME).pool_max_idle_per_host(MOST_IDLE);
        Client(builder.http1_max_buf_size(LONGEST_HEAD).build(connector))
    }

    /// Sends the request, and again wherever it is redirected to. In a simulation, its worker's stand-in answers.
    pub async fn fetch(
        &self,
        setup: &Setup,
        simulation: Option<&Worker>,
        mut request: HttpRequest,
    ) -> Outcome<HttpResponse> {
        learn_from_request(setup.secrets(), &request.url, &request.headers, &request.body);
        let mut url = first_url(setup, &request.url)?;
        for _ in 0..=MOST_REDIRECTS {
            let port = url.port_or_known_default().unwrap_or_default();
            setup.allowed_target(url.host_str().unwrap_or_default(), port)?;
            let outgoing = outgoing(&request, &url)?;
            let response = match simulation {
                Some(worker) => ask_stand_in(worker, &request, &url)?,
                None => self.send(outgoing).await?,
            };
            learn_from_response(setup.secrets(), &response);
            match response.headers.get("location") {
                Some(location) if matches!(response.status, 301..=303 | 307 | 308) => {
                    url = redirect(&mut request, &url, response.status, location)?;
                }
                _ => return Ok(response),
            }
        }
        Err(Failure::new(cause::PROTOCOL, format!("the server redirected it more than {MOST_REDIRECTS} times")))
    }

    async fn send(&self, request: Request<Full<Bytes>>) -> Outcome<HttpResponse> {
        let (head, body) = self.0.request(request).await.map_err(|error| failure_of(&error))?.into_parts();
        let body = Limited::new(body, LONGEST_BODY).collect().await.map_err(|error| failure_of(&*error))?;
        let headers = headers_by_name(&head.headers);
        let body = inflated(headers.get("content-encoding").map_or("", String::as_str), &body.to_bytes())?;
        Ok(HttpResponse::new(head.status.as_u16(), headers, body))
    }
}

/// A body that cannot be read is refused, since a token in it would not be learned as a secret.
fn inflated(encoding: &str, body: &[u8]) -> Outcome<Vec<u8>> {
    let unreadable = |why: String| Failure::new(cause::PROTOCOL, why);
    let decoder: Box<dyn Read> = match encoding.to_ascii_lowercase().as_str() {
        // The answer to HEAD names an encoding, and has no body.
        _ if body.is_empty() => return Ok(Vec::new()),
        "" | "identity" => return Ok(body.into()),
        "gzip" | "x-gzip" => Box::new(MultiGzDecoder::new(body)),
        "deflate" => Box::new(ZlibDecoder::new(body)),
        other => {
            let other = crate::text::printable(other);
            return Err(unreadable(format!("the answer is encoded with `{other}`; accept only gzip and deflate")));
        }
    };
    match read_within(decoder, LONGEST_BODY) {
        Ok(plain) => plain.ok_or_else(too_long),
        Err(error) => Err(unreadable(format!("the answer's body cannot be inflated: {error}"))),
    }
}

fn too_long() -> Failure {
    Failure::new(cause::PROTOCOL, format!("the answer's body is over {} MiB", LONGEST_BODY >> 20))
}

fn outgoing(request: &HttpRequest, url: &Url) -> Outcome<Request<Full<Bytes>>> {
    let builder = Request::builder().method(request.method.as_str()).uri(&url[..Position::AfterQuery]);
    let mut outgoing = builder.body(Full::from(request.body.clone())).map_err(|it| Failure::script(it.to_string()))?;
    let takes_body = [Method::POST, Method::PUT, Method::PATCH].contains(outgoing.method());
    let headers = outgoing.headers_mut();
    headers.insert(USER_AGENT, HeaderValue::from_static(concat!("sockbot/", env!("CARGO_PKG_VERSION"))));
    for (name, value) in &request.headers {
        let (Ok(name), Ok(value)) = (name.parse::<HeaderName>(), value.parse()) else {
            return Err(Failure::script(format!("`{name}` is not a valid HTTP header")));
        };
        headers.insert(name, value);
    }
    // Gateways refuse a POST that states no length, even an empty one.
    if takes_body || headers.contains_key(CONTENT_LENGTH) {
        headers.insert(CONTENT_LENGTH, request.body.len().into());
    }
    Ok(outgoing)
}

fn ask_stand_in(worker: &Worker, request: &HttpRequest, url: &Url) -> Outcome<HttpResponse> {
    let Some(stand_in) = worker.http_stand_in.get() else {
        let message = "a test has no network; give it a --server script whose `on_http` answers";
        return Err(Failure::new(cause::UNSUPPORTED, message));
    };
    stand_in(&HttpRequest { url: url[Position::BeforePath..Position::AfterQuery].into(), ..request.clone() })
}

fn headers_by_name(headers: &HeaderMap) -> BTreeMap<String, String> {
    let lines_of = |name| {
        let values: Vec<_> = headers.get_all(name).iter().map(|it| String::from_utf8_lossy(it.as_bytes())).collect();
        values.join("\n")
    };
    headers.keys().map(|name| (name.to_string(), lines_of(name))).collect()
}

fn failure_of(error: &(dyn Error + 'static)) -> Failure {
    let chain: Vec<_> = std::iter::successors(Some(error), |&error| error.source()).collect();
    let root = chain[chain.len() - 1];
    let is_unreadable = |error: &&(dyn Error + 'static)| error.downcast_ref().is_some_and(hyper::Error::is_parse);
    if let Some(not_connected) = root.downcast_ref::<Failure>() {
        not_connected.clone()
    } else if let Some(error) = root.downcast_ref().and_then(TransportError::within) {
        Failure::of_transport(Side::Server, error)
    } else if root.is::<LengthLimitError>() {
        too_long()
    } else if chain.iter().any(is_unreadable) {
        Failure::new(cause::PROTOCOL, format!("the answer cannot be read as HTTP: {root}"))
    } else {
        Failure::new(cause::CLOSED, format!("the connection ended before the whole answer had come: {root}"))
    }
}

#[test]
fn a_compressed_body_is_inflated_within_the_limit() {
    let gzip = |plain: &[u8]| {
        let mut packed = Vec::new();
        flate2::bufread::GzEncoder::new(plain, flate2::Compression::fast()).read_to_end(&mut packed).unwrap();
        packed
    };
    let problem = |encoding, body: &[u8]| inflated(encoding, body).unwrap_err().message;
    assert_eq!(inflated("GZIP", &gzip(b"{}")).unwrap(), b"{}");
    assert_eq!(inflated("deflate", b"\x78\x9c\xab\xae\x05\x00\x01\x75\x00\xf9").unwrap(), b"{}");
    assert_eq!(inflated("gzip", b"").unwrap(), b"");
    assert_eq!(problem("gzip", &gzip(&vec![0; LONGEST_BODY + 1])), "the answer's body is over 4 MiB");
    assert!(problem("gzip", b"{}").starts_with("the answer's body cannot be inflated"));
    assert_eq!(problem("br", b"{}"), "the answer is encoded with `br`; accept only gzip and deflate");
}
