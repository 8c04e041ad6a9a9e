//! Online mode: the key exchange, and proving to the server whose account this is.

mod identity;
mod keys;
#[cfg_attr(not(feature = "minecraft-online"), path = "without_services.rs")]
mod services;

use std::sync::Arc;

use bot_net::games::minecraft::AesCfb8;
use bot_packets::Side;
use rsa::pkcs8::DecodePublicKey;
use rsa::{Pkcs1v15Encrypt, PublicKey};
use sha1::{Digest, Sha1};

pub(super) use self::identity::Identity;
pub(super) use self::keys::{ChatKey, KeySource, RenewedKey};
pub(super) use self::services::Services;
#[cfg(feature = "minecraft-online")]
pub use self::services::{DeviceCode, SignedIn, sign_in};
use super::chat::Chat;
use super::packets::login::{EncryptionRequest, EncryptionResponse, Proof};
use super::release;
use crate::{Failure, Link, Outcome, cause};

/// Servers use 1,024 bits. A huge key would stall the other bots.
const LONGEST_KEY_BYTES: usize = 600;

#[derive(Debug, serde::Deserialize)]
pub(super) struct Settings {
    token_env: String,
    pub token_command: String,
    /// Empty for the one in the user's home folder.
    sign_in_folder: String,
    microsoft_server: String,
    xbox_user_server: String,
    xbox_xsts_server: String,
    services_server: String,
    session_server: String,
}

/// The answer to `encryption_begin`.
struct KeyExchange {
    secret: [u8; 16],
    sealed_secret: Vec<u8>,
    sealed_challenge: Vec<u8>,
}

/// The session server has taken the join.
pub(super) struct Authenticated {
    exchange: KeyExchange,
    /// `None` if the bot will never sign its chat.
    key_source: Option<KeySource>,
    key: Option<Arc<ChatKey>>,
}

pub(super) fn answer(
    request: EncryptionRequest,
    identity: Option<Box<Identity>>,
    services: &Arc<Services>,
    link: &mut Link,
) -> Outcome {
    let server_key = request.public_key();
    let challenge = request.challenge();
    if request.should_authenticate() == Some(false) {
        return KeyExchange::new(server_key, challenge)?.finish(link);
    }
    let identity = *identity.ok_or_else(|| services.no_account())?;
    let exchange = KeyExchange::new(server_key, challenge)?;
    let hash = server_hash(&[request.server_id().as_bytes(), &exchange.secret, server_key]);
    let signs = release::of(link.protocol()) >= release::V1_19_3 && services.gives_chat_keys();
    let services = services.clone();
    let secrets = link.worker.setup.secrets().clone();
    link.resume_after(async move {
        services.join(&identity, &hash, &secrets).await?;
        if !signs {
            return Ok(Authenticated { exchange, key_source: None, key: None });
        }
        let source = KeySource { services, secrets, identity };
        let key = source.first().await;
        Ok(Authenticated { exchange, key_source: Some(source), key })
    });
    Ok(())
}

impl Authenticated {
    pub fn finish(self, chat: &mut Chat, link: &mut Link) -> Outcome {
        if let Some(source) = self.key_source {
            chat.sign_with(source, self.key, link);
        }
        self.exchange.finish(link)
    }
}

impl KeyExchange {
    fn new(key: &[u8], challenge: &[u8]) -> Outcome<KeyExchange> {
        let unusable =
            |why: String| Failure::new(cause::PROTOCOL, format!("cannot use the server's public key: {why}"));
        if key.len() > LONGEST_KEY_BYTES {
            return Err(unusable("it has over 4,096 bits".into()));
        }
        let key = PublicKey::from_public_key_der(key).map_err(|error| unusable(error.to_string()))?;
        let seal =
            |bytes| key.encrypt(&mut getrandom::SysRng, Pkcs1v15Encrypt, bytes).map_err(|it| unusable(it.to_string()));
        let mut secret = [0; 16];
        getrandom::fill(&mut secret).map_err(|error| unusable(error.to_string()))?;
        Ok(KeyExchange { secret, sealed_secret: seal(&secret)?, sealed_challenge: seal(challenge)? })
    }

    fn finish(&self, link: &mut Link) -> Outcome {
        link.send(EncryptionResponse {
            secret: &self.sealed_secret,
            challenge: &self.sealed_challenge,
            has_challenge: true,
            proof: Proof { challenge: &self.sealed_challenge },
        })?;
        for side in Side::BOTH {
            link.set_cipher(side, || Box::new(AesCfb8::new(self.secret)));
        }
        Ok(())
    }
}

/// SHA-1, written as Java writes a signed big integer.
fn server_hash(parts: &[&[u8]]) -> String {
    let mut digest = Sha1::digest(parts.concat());
    let is_negative = digest[0] >= 0x80;
    if is_negative {
        // Two's complement: invert each bit, and add one.
        let mut carry = true;
        for byte in digest.iter_mut().rev() {
            *byte = (!*byte).wrapping_add(carry.into());
            carry &= *byte == 0;
        }
    }
    format!("{}{}", if is_negative { "-" } else { "" }, hex::encode(digest).trim_start_matches('0'))
}

#[test]
fn hashes_are_signed_and_have_no_leading_zeros() {
    assert_eq!(server_hash(&[b"Notch"]), "4ed1f46bbe04bc756bcb17c0c7ce3e4632f06a48");
    assert_eq!(server_hash(&[b"je", b"b_"]), "-7c9d5b0044c130109a5d7b5fb5c317c02b4e28c1");
    assert_eq!(server_hash(&[b"simon"]), "88e16a1019277b15d58faf0541e11910eb756f6");
}
