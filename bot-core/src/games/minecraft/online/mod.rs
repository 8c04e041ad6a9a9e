//! Online mode: the key exchange, and proving to the server whose account this is.

mod identity;
#[cfg_attr(not(feature = "minecraft-online"), path = "without_session_server.rs")]
mod session_server;

use std::sync::Arc;

use bot_net::games::minecraft::AesCfb8;
use bot_packets::Side;
use rsa::pkcs8::DecodePublicKey;
use rsa::{Pkcs1v15Encrypt, PublicKey};
use sha1::{Digest, Sha1};

pub(super) use self::identity::Identity;
pub(super) use self::session_server::SessionServer;
use super::packets::login::{EncryptionRequest, EncryptionResponse, Proof};
use crate::{Failure, Link, Outcome, cause};

/// Servers use 1,024 bits. A huge key would stall the other bots.
const LONGEST_KEY_BYTES: usize = 600;

#[derive(Debug, serde::Deserialize)]
pub(super) struct Settings {
    token_env: String,
    pub token_command: String,
    pub session_server: String,
}

/// The answer to `encryption_begin`.
pub(super) struct KeyExchange {
    secret: [u8; 16],
    sealed_secret: Vec<u8>,
    sealed_challenge: Vec<u8>,
}

pub(super) fn answer(
    request: EncryptionRequest,
    identity: Option<Box<Identity>>,
    server: &Arc<SessionServer>,
    link: &mut Link,
) -> Outcome {
    let key = request.public_key();
    let challenge = request.challenge();
    if request.should_authenticate() == Some(false) {
        return KeyExchange::new(key, challenge)?.finish(link);
    }
    let offline = "the server is in online mode and wants a Minecraft account; set online-mode=false in its \
        server.properties, or give a token with SOCKBOT_MINECRAFT_TOKEN or --game token_command";
    let identity = identity.ok_or_else(|| Failure::new(cause::ONLINE_MODE, offline))?;
    link.worker.setup.secrets().add(&identity.token);
    let exchange = KeyExchange::new(key, challenge)?;
    let hash = server_hash(&[request.server_id().as_bytes(), &exchange.secret, key]);
    let server = server.clone();
    link.resume_after(async move { server.join(&identity, &hash).await.map(|()| exchange) });
    Ok(())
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

    pub fn finish(&self, link: &mut Link) -> Outcome {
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
