//! Tells the session server which game server an account is joining. This is the only place a token is sent.

use std::error::Error;
use std::net::IpAddr;
use std::sync::OnceLock;
use std::time::Duration;

use http_body_util::{BodyExt, Limited};
use hyper::{Request, StatusCode, Uri, header};
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::TokioExecutor;
use rustls::crypto::aws_lc_rs;
use serde_json::{Value as Json, json};

use super::Identity;
use crate::games::minecraft::causes;
use crate::{Failure, Outcome, SetupError, cause};

const TIMEOUT: Duration = Duration::from_secs(15);
const LONGEST_ANSWER: usize = 16 << 10;

pub(in super::super) struct SessionServer {
    join: Uri,
    /// Made at the first join, since it reads the system's certificates.
    tls: OnceLock<Result<HttpsConnector<HttpConnector>, String>>,
}

fn is_loopback(host: &str) -> bool {
    host == "localhost" || host.trim_matches(['[', ']']).parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

impl SessionServer {
    pub fn new(address: &str) -> Result<SessionServer, SetupError> {
        let join = format!("{}/session/minecraft/join", address.trim_end_matches('/')).parse::<Uri>().ok();
        let is_safe = |uri: &Uri| match (uri.scheme_str(), uri.host()) {
            (Some("http"), Some(host)) => is_loopback(host),
            (scheme, _) => scheme == Some("https"),
        };
        let refusal = "bad game setting: session_server must be an https:// address, or an http:// one on loopback";
        let join = join.filter(is_safe).ok_or_else(|| SetupError::Setting(refusal.into()))?;
        Ok(SessionServer { join, tls: OnceLock::new() })
    }

    pub(super) async fn join(&self, identity: &Identity, server_hash: &str) -> Outcome {
        let host = self.join.host().unwrap_or_default();
        let profile = identity.uuid.simple().to_string();
        let body = json!({"accessToken": identity.token, "selectedProfile": profile, "serverId": server_hash});
        let answer = tokio::time::timeout(TIMEOUT, self.post(body.to_string())).await;
        let (status, answer) = answer.unwrap_or_else(|_| Err("it was silent for 15 s".into())).map_err(|error| {
            let root = std::iter::successors(Some::<&dyn Error>(&*error), |&error| error.source()).last();
            Failure::new(
                causes::SESSION_SERVER,
                format!("cannot reach the session server {host}: {}", root.unwrap_or(&*error)),
            )
        })?;
        // An answer could repeat the token, so none of it is shown.
        let (cause, what) = match (status.as_u16(), answer["error"].as_str()) {
            (200..300, _) => return Ok(()),
            (_, Some("UserBannedException")) => (cause::BANNED, "says that the account is banned"),
            (_, Some("InsufficientPrivilegesException")) => {
                (cause::BANNED, "says that the account may not play online")
            }
            (401 | 403, _) => {
                (cause::WRONG_PASSWORD, "refused the token; it may have expired, or be another profile's")
            }
            _ => (causes::SESSION_SERVER, "did not take the join"),
        };
        Err(Failure::new(cause, format!("the session server {host} {what} (HTTP {})", status.as_u16())))
    }

    /// Uses no proxy and follows no redirect.
    async fn post(&self, body: String) -> Result<(StatusCode, Json), Box<dyn Error + Send + Sync>> {
        let request = Request::post(&self.join).header(header::CONTENT_TYPE, "application/json").body(body)?;
        let client = Client::builder(TokioExecutor::new());
        let response = if self.join.scheme_str() == Some("http") {
            client.build_http().request(request).await?
        } else {
            let tls = self.tls.get_or_init(|| {
                let builder =
                    HttpsConnectorBuilder::new().with_provider_and_native_roots(aws_lc_rs::default_provider());
                Ok(builder.map_err(|error| error.to_string())?.https_only().enable_http1().build())
            });
            client.build(tls.clone()?).request(request).await?
        };
        let status = response.status();
        let answer = Limited::new(response.into_body(), LONGEST_ANSWER).collect().await;
        Ok((status, answer.ok().and_then(|it| serde_json::from_slice(&it.to_bytes()).ok()).unwrap_or_default()))
    }
}

#[test]
fn a_token_may_travel_in_clear_only_on_loopback() {
    for address in ["https://auth.invalid/api/", "http://127.0.0.1:8", "http://[::1]:8", "http://localhost"] {
        assert!(SessionServer::new(address).is_ok(), "{address}");
    }
    for address in
        ["http://auth.invalid", "http://127.0.0.1.invalid", "http://127.0.0.1@auth.invalid", "auth.invalid", ""]
    {
        assert!(SessionServer::new(address).is_err(), "{address}");
    }
}
