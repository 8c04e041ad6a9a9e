//! A bot's chat key, and its renewal while the bot plays.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use bot_packets::Secrets;

use super::services::PrivateKey;
use super::{Identity, Services};
use crate::games::minecraft::causes;
use crate::{Failure, Outcome, text};

/// The server is waiting for the login meanwhile, so the bot goes in without a key and fetches it later.
const PATIENCE_AT_LOGIN: Duration = Duration::from_secs(10);
const FIRST_RETRY: Duration = Duration::from_secs(10);
const LONGEST_RETRY: Duration = Duration::from_secs(3600);

/// What an account signs its chat with.
pub(in super::super) struct ChatKey {
    pub(super) private: PrivateKey,
    /// In DER.
    pub public: Vec<u8>,
    /// Over the profile's UUID, the expiry and the public key.
    pub mojang_signature: Vec<u8>,
    pub expires_at: SystemTime,
    pub(super) renew_at: SystemTime,
}

impl ChatKey {
    pub fn sign(&self, message: &[u8]) -> Outcome<Vec<u8>> {
        self.private.sign(message)
    }

    pub fn has_expired(&self) -> bool {
        self.expires_at <= SystemTime::now()
    }

    pub(super) fn is_due(&self) -> bool {
        self.renew_at <= SystemTime::now()
    }

    fn time_until_due(&self) -> Duration {
        self.renew_at.duration_since(SystemTime::now()).unwrap_or_default()
    }
}

/// A key that expires later than the one in use.
pub(in super::super) struct RenewedKey(pub Arc<ChatKey>);

/// Where a bot gets its keys.
#[derive(Clone)]
pub(in super::super) struct KeySource {
    pub(super) services: Arc<Services>,
    pub(super) secrets: Arc<Secrets>,
    pub identity: Identity,
}

impl KeySource {
    /// Most servers take unsigned chat, so a bot without a key still logs in.
    pub(super) async fn first(&self) -> Option<Arc<ChatKey>> {
        let key = tokio::time::timeout(PATIENCE_AT_LOGIN, self.services.chat_key(&self.identity)).await;
        let key = key.unwrap_or_else(|_| Err(Failure::new(causes::SIGN_IN, "the service is slow to answer")));
        key.inspect_err(|failure| self.warn("chat is unsigned until there is a key", failure)).ok()
    }

    /// Waits until `current` is due, and then tries until there is a later key. A server kicks for an earlier one.
    pub async fn successor(self, current: Option<Arc<ChatKey>>) -> Outcome<RenewedKey> {
        let mut retry = FIRST_RETRY;
        let mut wait = current.as_ref().map_or(retry, |key| key.time_until_due());
        loop {
            tokio::time::sleep(wait).await;
            wait = retry;
            match self.fetch().await {
                Ok(key) if current.as_ref().is_none_or(|current| key.expires_at > current.expires_at) => {
                    return Ok(RenewedKey(key));
                }
                Ok(key) => wait = wait.max(key.time_until_due()),
                Err(failure) => self.warn("cannot renew the chat key", &failure),
            }
            retry = LONGEST_RETRY.min(retry * 4);
        }
    }

    async fn fetch(&self) -> Outcome<Arc<ChatKey>> {
        let identity = self.identity.refreshed(&self.secrets).await?;
        self.services.chat_key(&identity).await
    }

    fn warn(&self, what: &str, failure: &Failure) {
        let line = format!("{}: {what}: {failure}", self.identity.name);
        tracing::warn!("{}", text::printable(&self.secrets.mask_text(&line)));
    }
}
