//! Xbox Live, which stands between a Microsoft account and Minecraft.

use serde_json::{Value as Json, json};

use super::api::{Api, ApiError, LONGEST_PAUSE};
use super::https::Endpoint;
use crate::cause;
use crate::games::minecraft::causes;

struct XboxToken {
    token: String,
    user_hash: String,
}

impl Api {
    /// Turns Microsoft's access token into the one that Minecraft's services take.
    pub async fn xbox_identity(&self, microsoft_token: &str) -> Result<String, ApiError> {
        let ticket = format!("d={microsoft_token}");
        let request = json!({
            "Properties": {"AuthMethod": "RPS", "SiteName": "user.auth.xboxlive.com", "RpsTicket": ticket},
            "RelyingParty": "http://auth.xboxlive.com",
            "TokenType": "JWT",
        });
        let user = self.xbox_token(&self.xbox_user, "/user/authenticate", &request).await?;
        let request = json!({
            "Properties": {"SandboxId": "RETAIL", "UserTokens": [user.token]},
            "RelyingParty": "rp://api.minecraftservices.com/",
            "TokenType": "JWT",
        });
        let xsts = self.xbox_token(&self.xbox_xsts, "/xsts/authorize", &request).await?;
        Ok(format!("XBL3.0 x={};{}", user.user_hash, xsts.token))
    }

    async fn xbox_token(&self, service: &Endpoint, path: &str, request: &Json) -> Result<XboxToken, ApiError> {
        let answer = self.https.post_json(&service.url(path), request).await;
        let answer = answer.map_err(|why| ApiError::unreachable(service, &why))?;
        if let (400..=403, Some(code)) = (answer.status(), answer.json["XErr"].as_u64()) {
            return Err(refusal(code));
        }
        let Some(token) = answer.json["Token"].as_str().filter(|_| answer.is_success()) else {
            return Err(ApiError::unexpected(service, &answer));
        };
        let user_hash = answer.json["DisplayClaims"]["xui"][0]["uhs"].as_str().unwrap_or_default();
        Ok(XboxToken { token: token.into(), user_hash: user_hash.into() })
    }
}

fn refusal(code: u64) -> ApiError {
    let (cause, what) = match code {
        2148916227 => (cause::BANNED, "the account is banned from Xbox"),
        2148916229 => (cause::LOGIN_REFUSED, "a guardian has not allowed the account to play online"),
        2148916233 => (cause::LOGIN_REFUSED, "the account has no Xbox profile; sign in at minecraft.net to make one"),
        2148916234 => (cause::LOGIN_REFUSED, "the account has not accepted Xbox's terms; sign in at xbox.com"),
        2148916235 => (cause::LOGIN_REFUSED, "Xbox is not available in the account's region"),
        2148916236 => (cause::LOGIN_REFUSED, "the account must give proof of age; sign in at xbox.com"),
        2148916237 => (causes::SIGN_IN, "the account has used up its playtime for now"),
        2148916238 => (cause::LOGIN_REFUSED, "the account is a child's, and an adult must add it to a family"),
        _ => (cause::LOGIN_REFUSED, "Xbox refuses the account; sign in at xbox.com to see why"),
    };
    let mut error = ApiError::new(cause, format!("{what} (XErr {code})"));
    // Playtime comes back by itself, but not within minutes.
    error.pause = cause.may_retry().then_some(LONGEST_PAUSE);
    error
}
