//! Microsoft's OAuth: the device-code flow, and refreshing its token.

use std::time::Duration;

use oauth2::basic::{BasicClient, BasicTokenResponse};
use oauth2::{
    ClientId, DeviceAuthorizationUrl, ErrorResponseType, HttpRequest, HttpResponse, RefreshToken, RequestTokenError,
    Scope, StandardDeviceAuthorizationResponse, StandardErrorResponse, TokenResponse, TokenUrl,
};

use super::api::{Api, ApiError};
use crate::games::minecraft::causes;
use crate::{Failure, cause};

const SCOPES: [&str; 2] = ["XboxLive.signin", "offline_access"];
const SHORTEST_POLL: Duration = Duration::from_secs(1);
/// While the service cannot be reached, the time between two polls doubles up to this.
const LONGEST_POLL: Duration = Duration::from_secs(60);

/// What the user has to do in a browser to finish signing in. Its texts are the service's.
#[derive(Debug)]
pub struct DeviceCode<'a> {
    /// The page to open.
    pub address: &'a str,
    /// What to enter there.
    pub code: &'a str,
    /// How long the code lasts.
    pub expires_in: Duration,
}

pub(super) struct Tokens {
    pub access: String,
    /// It takes the place of the one before.
    pub refresh: Option<String>,
}

impl From<BasicTokenResponse> for Tokens {
    fn from(response: BasicTokenResponse) -> Tokens {
        Tokens {
            access: response.access_token().secret().clone(),
            refresh: response.refresh_token().map(|token| token.secret().clone()),
        }
    }
}

fn scopes() -> [Scope; 2] {
    SCOPES.map(|scope| Scope::new(scope.into()))
}

fn bad_address(error: oauth2::url::ParseError) -> ApiError {
    ApiError::new(cause::BAD_SCRIPT, format!("bad game setting: microsoft_server: {error}"))
}

impl Api {
    /// Has `show` tell the user where to sign in, and waits until they have.
    pub async fn device_sign_in(&self, client_id: &str, show: impl FnOnce(DeviceCode)) -> Result<Tokens, ApiError> {
        let device_url = DeviceAuthorizationUrl::new(self.microsoft.url("/devicecode")).map_err(bad_address)?;
        let client = BasicClient::new(ClientId::new(client_id.into()))
            .set_device_authorization_url(device_url)
            .set_token_uri(self.token_url()?);
        let http = |request| self.oauth_request(request);
        let request = client.exchange_device_code().add_scopes(scopes());
        let code: StandardDeviceAuthorizationResponse =
            request.request_async(&http).await.map_err(|error| self.explain(error))?;
        show(DeviceCode {
            address: code.verification_uri(),
            code: code.user_code().secret(),
            expires_in: code.expires_in(),
        });
        let sleep = |interval: Duration| tokio::time::sleep(interval.max(SHORTEST_POLL));
        let polling = client.exchange_device_access_token(&code).set_max_backoff_interval(LONGEST_POLL);
        polling.request_async(&http, sleep, None).await.map(Tokens::from).map_err(|error| self.explain(error))
    }

    pub async fn refresh(&self, client_id: &str, refresh_token: &str) -> Result<Tokens, ApiError> {
        let client = BasicClient::new(ClientId::new(client_id.into())).set_token_uri(self.token_url()?);
        let http = |request| self.oauth_request(request);
        let refresh_token = RefreshToken::new(refresh_token.into());
        let request = client.exchange_refresh_token(&refresh_token).add_scopes(scopes());
        request.request_async(&http).await.map(Tokens::from).map_err(|error| self.explain(error))
    }

    fn token_url(&self) -> Result<TokenUrl, ApiError> {
        TokenUrl::new(self.microsoft.url("/token")).map_err(bad_address)
    }

    /// An outage is an error of the transport, since the device flow polls on through those.
    async fn oauth_request(&self, request: HttpRequest) -> Result<HttpResponse, ApiError> {
        let answer = self.https.send(request).await.map_err(|why| ApiError::unreachable(&self.microsoft, &why))?;
        if answer.json.is_null() || matches!(answer.status(), 429 | 500..) {
            return Err(ApiError::unexpected(&self.microsoft, &answer));
        }
        Ok(answer.response)
    }

    fn explain<T>(&self, error: RequestTokenError<ApiError, StandardErrorResponse<T>>) -> ApiError
    where
        T: ErrorResponseType + AsRef<str> + std::fmt::Display + 'static,
    {
        match error {
            RequestTokenError::Request(error) => error,
            RequestTokenError::ServerResponse(response) => {
                let mut failure = refusal(response.error().as_ref());
                if let Some(number) = response.error_description().and_then(|text| error_number(text)) {
                    failure.message += &format!(" (AADSTS{number})");
                }
                failure.into()
            }
            RequestTokenError::Parse(..) | RequestTokenError::Other(_) => {
                let message = format!("{} gave an answer that sockbot cannot read", self.microsoft.host);
                ApiError::new(causes::SIGN_IN, message)
            }
        }
    }
}

/// The number by which Microsoft's pages explain an error. The rest of a description could quote a token.
fn error_number(description: &str) -> Option<u32> {
    description.strip_prefix("AADSTS")?.split(':').next()?.parse().ok()
}

fn refusal(code: &str) -> Failure {
    let (cause, message) = match code {
        "authorization_declined" | "access_denied" => (cause::LOGIN_REFUSED, "the sign-in was declined in the browser"),
        "expired_token" => (cause::LOGIN_REFUSED, "the code expired before the sign-in was finished; start again"),
        "bad_verification_code" => (cause::LOGIN_REFUSED, "Microsoft does not know the code that it gave; start again"),
        "invalid_grant" | "interaction_required" | "consent_required" => (
            causes::SIGNED_OUT,
            "Microsoft has ended the sign-in, as after a new password or 90 days unused; run `sockbot login minecraft`",
        ),
        "invalid_client" | "unauthorized_client" | "invalid_scope" | "invalid_request" => (
            cause::LOGIN_REFUSED,
            "Microsoft does not accept the client id; its application must be for personal accounts, and allow public \
             client flows",
        ),
        _ => (causes::SIGN_IN, "Microsoft cannot sign the account in for now"),
    };
    Failure::new(cause, message)
}
