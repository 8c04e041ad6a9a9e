//! Tells the session server which game server an account is joining.

use serde_json::json;
use uuid::Uuid;

use super::api::Api;
use super::https::Answer;
use crate::games::minecraft::causes;
use crate::{Cause, Failure, Outcome, cause};

impl Api {
    /// Fails with [`cause::WRONG_PASSWORD`] if another token might do.
    pub async fn join(&self, token: &str, profile: Uuid, server_hash: &str) -> Outcome {
        let host = &self.session.host;
        let body =
            json!({"accessToken": token, "selectedProfile": profile.simple().to_string(), "serverId": server_hash});
        let answer =
            self.https.post_json(&self.session.url("/session/minecraft/join"), &body).await.map_err(|why| {
                Failure::new(causes::SESSION_SERVER, format!("cannot reach the session server {host}: {why}"))
            })?;
        if answer.is_success() {
            return Ok(());
        }
        let (cause, what) = refusal(&answer);
        Err(Failure::new(cause, format!("the session server {host} {what} (HTTP {})", answer.status())))
    }
}

/// Only the service's own word on the account or the token ends a bot for good.
fn refusal(answer: &Answer) -> (Cause, &'static str) {
    const REFUSED: (Cause, &str) =
        (cause::WRONG_PASSWORD, "refused the token; it may have expired, or be another profile's");
    match (answer.status(), answer.json["error"].as_str()) {
        (429, _) => (causes::SESSION_SERVER, "has had too many joins; it allows an account 6 in 30 s"),
        (_, Some("UserBannedException")) => (cause::BANNED, "says that the account is banned"),
        (_, Some("InsufficientPrivilegesException")) => (cause::BANNED, "says that the account may not play online"),
        (_, Some("AuthenticationUnavailableException")) => (causes::SESSION_SERVER, "is unavailable for now"),
        (401, _) if !answer.is_page() => REFUSED,
        (403, Some(_)) => REFUSED,
        (401 | 403, _) => (causes::SESSION_SERVER, "is behind a gateway that blocks this address for now"),
        _ => (causes::SESSION_SERVER, "did not take the join"),
    }
}
