//! The key pair that an account signs chat with, and Mojang's signature on it.

use std::time::{Duration, SystemTime};

use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::signature::{RSA_PKCS1_SHA256, RsaKeyPair};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};

use crate::games::minecraft::causes;
use crate::games::minecraft::online::ChatKey;
use crate::{Failure, Outcome};

/// The packets have room for no other size.
const SIGNATURE_BYTES: usize = 256;
/// The game asks for a key no more often.
const SHORTEST_USE: Duration = Duration::from_secs(3600);

/// As the service sends it. Not `Debug`, since it holds the private key.
#[derive(Serialize, Deserialize, Clone)]
#[serde(rename_all = "camelCase")]
pub(super) struct Issued {
    key_pair: KeyPair,
    public_key_signature_v2: String,
    expires_at: String,
    refreshed_after: String,
}

#[derive(Serialize, Deserialize, Clone)]
#[serde(rename_all = "camelCase")]
struct KeyPair {
    private_key: String,
    public_key: String,
}

#[derive(Serialize, Deserialize, Clone)]
pub(super) struct Certificate {
    issued: Issued,
    fetched_at: SystemTime,
}

impl Certificate {
    /// Refuses one that could not be used.
    pub fn new(issued: Issued, now: SystemTime) -> Outcome<Certificate> {
        let certificate = Certificate { issued, fetched_at: now };
        if certificate.key()?.expires_at <= now {
            return Err(Failure::new(causes::SIGN_IN, "the new chat key has expired; is this machine's clock right?"));
        }
        Ok(certificate)
    }

    pub fn key(&self) -> Outcome<ChatKey> {
        self.read().ok_or_else(|| Failure::new(causes::SIGN_IN, "the chat key is not one that sockbot can read"))
    }

    fn read(&self) -> Option<ChatKey> {
        let issued = &self.issued;
        let pair = RsaKeyPair::from_pkcs8(&der(&issued.key_pair.private_key)?).ok()?;
        if pair.public_modulus_len() != SIGNATURE_BYTES {
            return None;
        }
        let expires_at = humantime::parse_rfc3339(&issued.expires_at).ok()?;
        let refreshed_after = humantime::parse_rfc3339(&issued.refreshed_after).ok()?;
        // A key that would not last the hour is still replaced in time.
        let life = expires_at.duration_since(self.fetched_at).unwrap_or_default();
        let earliest = self.fetched_at + SHORTEST_USE.min(life / 2);
        Some(ChatKey {
            private: PrivateKey(pair),
            public: der(&issued.key_pair.public_key)?,
            mojang_signature: BASE64_STANDARD.decode(&issued.public_key_signature_v2).ok()?,
            expires_at,
            renew_at: refreshed_after.max(earliest).min(expires_at),
        })
    }
}

/// The service's labels say PKCS#1 where the keys are PKCS#8 and SPKI, and its lines are longer than PEM allows, so
/// a PEM parser would refuse them.
fn der(pem: &str) -> Option<Vec<u8>> {
    let body: String = pem.lines().filter(|line| !line.starts_with("-----")).map(str::trim).collect();
    BASE64_STANDARD.decode(body).ok()
}

pub(in crate::games::minecraft::online) struct PrivateKey(RsaKeyPair);

impl PrivateKey {
    pub fn sign(&self, message: &[u8]) -> Outcome<Vec<u8>> {
        let mut signature = vec![0; SIGNATURE_BYTES];
        match self.0.sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), message, &mut signature) {
            Ok(()) => Ok(signature),
            Err(_) => Err(Failure::new(causes::SIGN_IN, "cannot sign with the chat key")),
        }
    }
}
