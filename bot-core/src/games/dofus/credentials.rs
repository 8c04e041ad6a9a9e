//! How each emulator wants the password, and how it hands the ticket back.

use aes::Aes256;
use aes::cipher::block_padding::Pkcs7;
use aes::cipher::{BlockModeDecrypt, BlockModeEncrypt, KeyIvInit};
use bot_packets::{Protocol, bind};
use rsa::pkcs8::{DecodePublicKey, EncodePublicKey};

use super::causes::CREDENTIALS_SCHEME;
use super::packets::login::{clear_message, rsa_password};
use crate::{Failure, Outcome, SetupError, cause};

pub(super) type AesKey = [u8; 32];

/// The stock client pads a shorter salt with spaces.
const SALT_LENGTH: usize = 32;
const IV_LENGTH: usize = 16;
/// The size of Stump's key.
const SERVER_KEY_BITS: usize = 1024;

#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Scheme {
    /// The salt, the login and the password under the server's key.
    Rsa,
    /// The same without the login, which clients before 2.9 send in a field of its own.
    RsaPassword,
    Clear,
    /// In clear, with a key under which the ticket comes back.
    Aes,
    /// In clear, as the fields of an emulator's own ClearIdentificationMessage.
    ClearMessage,
}

/// What HelloConnectMessage holds.
pub(super) struct Greeting {
    pub salt: String,
    pub key: Vec<u8>,
}

fn too_long() -> Failure {
    Failure::new(cause::SCRIPT, "the login and the password together are too long for this server's credentials block")
}

/// Text after its length, as in the game's packets.
fn utf(text: &str) -> Outcome<Vec<u8>> {
    let length = u16::try_from(text.len()).map_err(|_| too_long())?;
    Ok([&length.to_be_bytes(), text.as_bytes()].concat())
}

impl Scheme {
    pub fn name(self) -> &'static str {
        match self {
            Scheme::Rsa => "rsa",
            Scheme::RsaPassword => "rsa_password",
            Scheme::Clear => "clear",
            Scheme::Aes => "aes",
            Scheme::ClearMessage => "clear_message",
        }
    }

    /// Refuses a protocol that lacks the packet or field in which this scheme sends the login.
    pub fn check(self, protocol: &Protocol) -> Result<(), SetupError> {
        let needed = match self {
            Scheme::RsaPassword => rsa_password::PACKETS,
            Scheme::ClearMessage => clear_message::PACKETS,
            Scheme::Rsa | Scheme::Clear | Scheme::Aes => return Ok(()),
        };
        bind::check(protocol, needed).map_err(|mismatch| {
            SetupError::Setting(format!("credentials={} needs an overlay; see docs/dofus.md:\n{mismatch}", self.name()))
        })
    }

    /// The `credentials` field of IdentificationMessage.
    pub fn block(self, greeting: &Greeting, login: &str, password: &str, aes_key: &AesKey) -> Outcome<Vec<u8>> {
        match self {
            Scheme::Rsa => {
                let length = u8::try_from(login.len()).map_err(|_| too_long())?;
                greeting.encrypt(&[&[length], login.as_bytes(), password.as_bytes()].concat())
            }
            Scheme::RsaPassword => greeting.encrypt(password.as_bytes()),
            Scheme::Clear => Ok([utf(login)?, utf(password)?].concat()),
            Scheme::Aes => Ok([utf(login)?, utf(password)?, aes_key.into()].concat()),
            Scheme::ClearMessage => Ok(Vec::new()),
        }
    }
}

impl Greeting {
    fn encrypt(&self, secret: &[u8]) -> Outcome<Vec<u8>> {
        // Falling back by itself would send a password in clear that the user expects to be encrypted.
        let key = rsa::PublicKey::from_public_key_der(&self.key).map_err(|_| {
            let message = if self.key.is_empty() {
                "the server sends no RSA key; if it takes passwords in clear, add --game credentials=clear"
            } else {
                "the server's key is not a plain DER RSA public key; check the `credentials` setting"
            };
            Failure::new(CREDENTIALS_SCHEME, message)
        })?;
        let mut plain = self.salt.clone().into_bytes();
        plain.resize(plain.len().max(SALT_LENGTH), b' ');
        plain.extend(secret);
        key.pkcs1v15_encrypt(&plain).map_err(|_| too_long())
    }
}

/// The ticket as the game server wants it, with the length byte that opens it.
pub(super) fn open_ticket(key: &AesKey, sealed: &[u8]) -> Option<Vec<u8>> {
    let cipher = cbc::Decryptor::<Aes256>::new_from_slices(key, &key[..IV_LENGTH]).ok()?;
    cipher.decrypt_padded_vec::<Pkcs7>(sealed).ok()
}

pub(super) fn seal_ticket(key: &[u8], plain: &[u8]) -> Outcome<Vec<u8>> {
    let cipher = key.get(..IV_LENGTH).and_then(|iv| cbc::Encryptor::<Aes256>::new_from_slices(key, iv).ok());
    let cipher = cipher.ok_or_else(|| Failure::script("an AES key has 32 bytes"))?;
    Ok(cipher.encrypt_padded_vec::<Pkcs7>(plain))
}

/// The key of a scripted login server.
pub(super) struct ServerKey {
    private: rsa::PrivateKey,
    pub public_der: Vec<u8>,
}

impl ServerKey {
    pub fn generate() -> Outcome<ServerKey> {
        let failed = |error: &dyn std::fmt::Display| Failure::script(format!("cannot make an RSA key: {error}"));
        let private = rsa::PrivateKey::new(&mut getrandom::SysRng, SERVER_KEY_BITS).map_err(|it| failed(&it))?;
        let public_der = private.to_public_key().to_public_key_der().map_err(|it| failed(&it))?.into_vec();
        Ok(ServerKey { private, public_der })
    }

    pub fn decrypt(&self, block: &[u8]) -> Outcome<Vec<u8>> {
        self.private.pkcs1v15_decrypt(block).map_err(|_| Failure::script("that block is not for this server's key"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_scheme_lays_out_its_block() {
        let key = ServerKey::generate().unwrap();
        let greeting = Greeting { salt: "SALT".into(), key: key.public_der.clone() };
        let block = |scheme: Scheme, password: &str| scheme.block(&greeting, "ann", password, &[7; 32]);
        let opened = |scheme| String::from_utf8(key.decrypt(&block(scheme, "pw").unwrap()).unwrap()).unwrap();
        assert_eq!(opened(Scheme::Rsa), format!("{:32}\x03annpw", "SALT"));
        assert_eq!(opened(Scheme::RsaPassword), format!("{:32}pw", "SALT"));
        assert_eq!(block(Scheme::Clear, "pw").unwrap(), b"\0\x03ann\0\x02pw");
        assert_eq!(block(Scheme::Aes, "pw").unwrap(), [&b"\0\x03ann\0\x02pw"[..], &[7; 32]].concat());
        assert_eq!(block(Scheme::Rsa, &"p".repeat(81)).unwrap().len(), 128);
        assert_eq!(block(Scheme::Rsa, &"p".repeat(82)), Err(too_long()));
    }
}
