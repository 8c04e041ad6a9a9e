//! Minecraft's own services: the access token, the profile, and the certificate for signing chat.

use std::time::{Duration, SystemTime};

use hyper::Method;
use serde::{Deserialize, Serialize};
use serde_json::json;
use uuid::Uuid;

use super::api::{Api, ApiError, read};
use super::certificate::Certificate;
use super::https::Answer;
use crate::cause;

/// A token is renewed this long before it expires, so that it lasts through a login.
const EXPIRY_MARGIN: Duration = Duration::from_secs(300);

/// Not `Debug`, since it is a secret.
#[derive(Serialize, Deserialize)]
pub(super) struct AccessToken {
    pub value: String,
    pub renew_at: SystemTime,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Profile {
    #[serde(with = "uuid_text")]
    pub id: Uuid,
    pub name: String,
}

mod uuid_text {
    use serde::{Deserialize, Deserializer, Serializer};
    use uuid::Uuid;

    pub fn serialize<S: Serializer>(uuid: &Uuid, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(uuid)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Uuid, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

impl Api {
    /// Goes from Microsoft's access token, through Xbox, to Minecraft's.
    pub async fn minecraft_token(&self, microsoft_token: &str) -> Result<AccessToken, ApiError> {
        #[derive(Deserialize)]
        struct Granted {
            access_token: String,
            expires_in: u32,
        }

        let request = json!({"identityToken": self.xbox_identity(microsoft_token).await?});
        let answer = self.https.post_json(&self.minecraft.url("/authentication/login_with_xbox"), &request).await;
        let answer = answer.map_err(|why| ApiError::unreachable(&self.minecraft, &why))?;
        if answer.status() == 403 && !answer.is_page() {
            let message = "Mojang has not approved the client id; ask for that at https://aka.ms/mce-reviewappid";
            return Err(ApiError::new(cause::LOGIN_REFUSED, message));
        }
        let granted: Granted = read(&self.minecraft, &answer)?;
        let life = Duration::from_secs(granted.expires_in.into());
        let renew_at = SystemTime::now() + life - EXPIRY_MARGIN.min(life / 2);
        Ok(AccessToken { value: granted.access_token, renew_at })
    }

    pub async fn profile(&self, token: &str) -> Result<Profile, ApiError> {
        let answer = self.ask(Method::GET, "/minecraft/profile", token).await?;
        if answer.status() == 404 && !answer.is_page() {
            let message = "the account has no Minecraft profile: it does not own Java Edition, or has yet to choose \
                a name at minecraft.net";
            return Err(ApiError::new(cause::NO_CHARACTER, message));
        }
        read(&self.minecraft, &answer)
    }

    pub async fn certificate(&self, token: &str) -> Result<Certificate, ApiError> {
        let answer = self.ask(Method::POST, "/player/certificates", token).await?;
        Ok(Certificate::new(read(&self.minecraft, &answer)?, SystemTime::now())?)
    }

    /// Fails with [`cause::WRONG_PASSWORD`] if another token might do.
    async fn ask(&self, method: Method, path: &str, token: &str) -> Result<Answer, ApiError> {
        let answer = self.https.as_bearer(method, &self.minecraft.url(path), token).await;
        let answer = answer.map_err(|why| ApiError::unreachable(&self.minecraft, &why))?;
        if answer.status() == 401 && !answer.is_page() {
            let message = format!("{} refused the token (HTTP 401)", self.minecraft.host);
            return Err(ApiError::new(cause::WRONG_PASSWORD, message));
        }
        Ok(answer)
    }
}
