//! The one HTTP client that tokens travel by. It uses no proxy and follows no redirect.

use std::error::Error;
use std::net::IpAddr;
use std::sync::OnceLock;
use std::time::Duration;

use http_body_util::{BodyExt, Full, Limited};
use hyper::body::Bytes;
use hyper::header::{ACCEPT, AUTHORIZATION, CONTENT_LENGTH, CONTENT_TYPE, HeaderValue, RETRY_AFTER, USER_AGENT};
use hyper::{Method, Request, Response, Uri};
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::TokioExecutor;
use rustls::crypto::aws_lc_rs;
use serde_json::Value as Json;

use crate::SetupError;

const TIMEOUT: Duration = Duration::from_secs(15);
const LONGEST_ANSWER: usize = 64 << 10;

/// Where a service is. Only a loopback address can be plain HTTP.
pub(super) struct Endpoint {
    /// Without a slash at the end.
    pub address: String,
    pub host: String,
}

fn is_loopback(host: &str) -> bool {
    host == "localhost" || host.trim_matches(['[', ']']).parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

impl Endpoint {
    pub fn new(setting: &str, address: &str) -> Result<Endpoint, SetupError> {
        let address = address.trim_end_matches('/');
        let uri = address.parse::<Uri>().unwrap_or_default();
        let host = match (uri.scheme_str(), uri.host()) {
            (Some("https"), Some(host)) => host,
            (Some("http"), Some(host)) if is_loopback(host) => host,
            _ => {
                let rule = "must be an https:// address, or an http:// one on loopback";
                return Err(SetupError::Setting(format!("bad game setting: {setting} {rule}")));
            }
        };
        Ok(Endpoint { address: address.into(), host: host.into() })
    }

    pub fn url(&self, path: &str) -> String {
        format!("{}{path}", self.address)
    }
}

/// What a service has answered. It could repeat a token, so no message may quote it.
pub(super) struct Answer {
    pub response: Response<Vec<u8>>,
    /// Null unless the body is JSON.
    pub json: Json,
}

impl Answer {
    pub fn status(&self) -> u16 {
        self.response.status().as_u16()
    }

    pub fn is_success(&self) -> bool {
        self.response.status().is_success()
    }

    /// Whether it is a web page, as the gateway in front of a service sends to an address that it finds too busy.
    pub fn is_page(&self) -> bool {
        self.json.is_null() && !self.response.body().is_empty()
    }

    pub fn retry_after(&self) -> Option<Duration> {
        let seconds = self.response.headers().get(RETRY_AFTER)?.to_str().ok()?;
        seconds.parse().ok().map(Duration::from_secs)
    }
}

/// Why there is no answer, in words that hold nothing of the request.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(super) struct Unreachable(String);

impl Unreachable {
    fn from_root_of(error: &(dyn Error + 'static)) -> Unreachable {
        let root = std::iter::successors(Some(error), |&error| error.source()).last();
        Unreachable(root.unwrap_or(error).to_string())
    }
}

#[derive(Default)]
pub(super) struct Https {
    /// Made at the first request, since it reads the system's certificates.
    tls: OnceLock<Result<HttpsConnector<HttpConnector>, String>>,
}

impl Https {
    pub async fn post_json(&self, url: &str, body: &Json) -> Result<Answer, Unreachable> {
        let request = Request::post(url).header(CONTENT_TYPE, "application/json").body(body.to_string().into_bytes());
        self.send(request.map_err(|error| Unreachable::from_root_of(&error))?).await
    }

    /// A request without a body.
    pub async fn as_bearer(&self, method: Method, url: &str, token: &str) -> Result<Answer, Unreachable> {
        let request = Request::builder().method(method).uri(url).header(AUTHORIZATION, format!("Bearer {token}"));
        self.send(request.body(Vec::new()).map_err(|error| Unreachable::from_root_of(&error))?).await
    }

    pub async fn send(&self, mut request: Request<Vec<u8>>) -> Result<Answer, Unreachable> {
        // Gateways refuse a POST that states no length, even an empty one.
        if request.method() == Method::POST {
            let length = request.body().len();
            request.headers_mut().insert(CONTENT_LENGTH, length.into());
        }
        let headers = request.headers_mut();
        headers.insert(ACCEPT, HeaderValue::from_static("application/json"));
        headers.insert(USER_AGENT, HeaderValue::from_static(concat!("sockbot/", env!("CARGO_PKG_VERSION"))));
        match tokio::time::timeout(TIMEOUT, self.exchange(request.map(Full::from))).await {
            Ok(answer) => answer.map_err(|error| Unreachable::from_root_of(&*error)),
            Err(_) => Err(Unreachable(format!("it was silent for {} s", TIMEOUT.as_secs()))),
        }
    }

    async fn exchange(&self, request: Request<Full<Bytes>>) -> Result<Answer, Box<dyn Error + Send + Sync>> {
        let client = Client::builder(TokioExecutor::new());
        let response = if request.uri().scheme_str() == Some("http") {
            client.build_http().request(request).await?
        } else {
            let tls = self.tls.get_or_init(|| {
                let builder =
                    HttpsConnectorBuilder::new().with_provider_and_native_roots(aws_lc_rs::default_provider());
                Ok(builder.map_err(|error| error.to_string())?.https_only().enable_http1().build())
            });
            client.build(tls.clone()?).request(request).await?
        };
        let (head, body) = response.into_parts();
        let body = Limited::new(body, LONGEST_ANSWER).collect().await?.to_bytes().to_vec();
        let json = serde_json::from_slice(&body).unwrap_or_default();
        Ok(Answer { response: Response::from_parts(head, body), json })
    }
}

#[test]
fn a_token_may_travel_in_clear_only_on_loopback() {
    for address in ["https://auth.invalid/api/", "http://127.0.0.1:8", "http://[::1]:8", "http://localhost"] {
        assert!(Endpoint::new("server", address).is_ok(), "{address}");
    }
    for address in
        ["http://auth.invalid", "http://127.0.0.1.invalid", "http://127.0.0.1@auth.invalid", "auth.invalid", ""]
    {
        assert!(Endpoint::new("server", address).is_err(), "{address}");
    }
}
