//! The services behind an account, and how their failures are told.

use std::time::Duration;

use serde::de::DeserializeOwned;

use super::https::{Answer, Endpoint, Https, Unreachable};
use crate::games::minecraft::causes;
use crate::games::minecraft::online::Settings;
use crate::{Cause, Failure, SetupError};

/// For a service that is too busy, and does not say for how long.
const USUAL_PAUSE: Duration = Duration::from_secs(60);
pub(super) const LONGEST_PAUSE: Duration = Duration::from_secs(3600);

/// Its calls are in `microsoft`, `xbox`, `mojang` and `session_server`.
pub(super) struct Api {
    pub https: Https,
    pub microsoft: Endpoint,
    pub xbox_user: Endpoint,
    pub xbox_xsts: Endpoint,
    pub minecraft: Endpoint,
    pub session: Endpoint,
}

impl Api {
    pub fn new(settings: &Settings) -> Result<Api, SetupError> {
        Ok(Api {
            https: Https::default(),
            microsoft: Endpoint::new("microsoft_server", &settings.microsoft_server)?,
            xbox_user: Endpoint::new("xbox_user_server", &settings.xbox_user_server)?,
            xbox_xsts: Endpoint::new("xbox_xsts_server", &settings.xbox_xsts_server)?,
            minecraft: Endpoint::new("services_server", &settings.services_server)?,
            session: Endpoint::new("session_server", &settings.session_server)?,
        })
    }

    /// The addresses that a sign-in gets its tokens from.
    pub fn issuers(&self) -> Vec<String> {
        [&self.microsoft, &self.xbox_user, &self.xbox_xsts, &self.minecraft].map(|it| it.address.clone()).into()
    }
}

/// A step of signing in has failed.
#[derive(Debug, thiserror::Error)]
#[error("{failure}")]
pub(super) struct ApiError {
    pub failure: Failure,
    /// How long the service should be left alone.
    pub pause: Option<Duration>,
}

impl From<ApiError> for Failure {
    fn from(error: ApiError) -> Failure {
        error.failure
    }
}

impl From<Failure> for ApiError {
    fn from(failure: Failure) -> ApiError {
        ApiError { failure, pause: None }
    }
}

impl ApiError {
    pub fn new(cause: Cause, message: impl Into<String>) -> ApiError {
        Failure::new(cause, message).into()
    }

    pub fn unreachable(service: &Endpoint, why: &Unreachable) -> ApiError {
        ApiError::new(causes::SIGN_IN, format!("cannot reach {}: {why}", service.host))
    }

    /// For an answer that says nothing about the account, so that a later try may succeed.
    pub fn unexpected(service: &Endpoint, answer: &Answer) -> ApiError {
        let status = answer.status();
        let mut pause = answer.retry_after();
        let what = match status {
            429 => {
                pause.get_or_insert(USUAL_PAUSE);
                "has had too many requests"
            }
            401 | 403 if answer.is_page() => "is behind a gateway that blocks this address for now",
            500.. => "is unavailable for now",
            200..300 => "gave an answer that sockbot cannot read",
            _ => "did not take the request",
        };
        let failure = Failure::new(causes::SIGN_IN, format!("{} {what} (HTTP {status})", service.host));
        ApiError { failure, pause: pause.map(|pause| pause.min(LONGEST_PAUSE)) }
    }
}

/// The body of a successful answer.
pub(super) fn read<T: DeserializeOwned>(service: &Endpoint, answer: &Answer) -> Result<T, ApiError> {
    match T::deserialize(&answer.json) {
        Ok(body) if answer.is_success() => Ok(body),
        _ => Err(ApiError::unexpected(service, answer)),
    }
}
