//! Minecraft's stream cipher. Its key travels under RSA, so a session starts it rather than a rule.

use aes::cipher::{BlockCipherEncrypt, KeyInit, KeyIvInit};
use aes::{Aes128Enc, Block};

use crate::{Cipher, CipherScope, FrameError};

const BLOCK: usize = 16;
/// How many bytes are deciphered together.
const STRETCH: usize = 128;

/// AES-128 in CFB8 mode, with the shared secret as both key and IV.
pub struct AesCfb8 {
    secret: [u8; 16],
    /// A direction is only ever enciphered or deciphered, so the other's key schedule is never made.
    encryptor: Option<Box<cfb8::Encryptor<Aes128Enc>>>,
    decryptor: Option<Box<Decryptor>>,
}

impl AesCfb8 {
    /// The cipher of one direction.
    pub fn new(secret: [u8; 16]) -> AesCfb8 {
        AesCfb8 { secret, encryptor: None, decryptor: None }
    }
}

/// Each byte is masked by AES of the 16 enciphered bytes before it. A reader has all of those at once, so the
/// processor can work on many blocks together, where the `cfb8` crate waits for each.
struct Decryptor {
    aes: Aes128Enc,
    before: [u8; BLOCK],
}

impl Decryptor {
    fn decrypt(&mut self, bytes: &mut [u8]) {
        let mut seen = [0; BLOCK + STRETCH];
        let mut masks = [Block::default(); STRETCH];
        for stretch in bytes.chunks_mut(STRETCH) {
            let length = stretch.len();
            let masks = &mut masks[..length];
            seen[..BLOCK].copy_from_slice(&self.before);
            seen[BLOCK..][..length].copy_from_slice(stretch);
            self.before.copy_from_slice(&seen[length..][..BLOCK]);
            masks.iter_mut().zip(seen.windows(BLOCK)).for_each(|(mask, before)| mask.copy_from_slice(before));
            self.aes.encrypt_blocks(masks);
            stretch.iter_mut().zip(masks).for_each(|(byte, mask)| *byte ^= mask[0]);
        }
    }
}

impl Cipher for AesCfb8 {
    fn scope(&self) -> CipherScope {
        CipherScope::Stream
    }

    fn encrypt(&mut self, bytes: &mut [u8]) -> Result<(), FrameError> {
        let secret = &self.secret.into();
        self.encryptor.get_or_insert_with(|| Box::new(cfb8::Encryptor::new(secret, secret))).encrypt(bytes);
        Ok(())
    }

    fn decrypt(&mut self, bytes: &mut [u8]) -> Result<(), FrameError> {
        let start = || Box::new(Decryptor { aes: Aes128Enc::new(&self.secret.into()), before: self.secret });
        self.decryptor.get_or_insert_with(start).decrypt(bytes);
        Ok(())
    }
}

#[test]
fn it_agrees_with_openssl_in_pieces_of_any_size() {
    let secret = *b"0123456789abcdef";
    let plain = b"longer than one block of AES";
    for size in [1, 5, 28] {
        let mut cipher = AesCfb8::new(secret);
        let mut bytes = *plain;
        bytes.chunks_mut(size).for_each(|piece| cipher.encrypt(piece).unwrap());
        assert_eq!(hex::encode(bytes), "1ee728cda69408f315661f38a537e050d79003c95d1808619bc13188");
        bytes.chunks_mut(size).for_each(|piece| cipher.decrypt(piece).unwrap());
        assert_eq!(&bytes, plain);
    }
}

#[test]
fn what_the_library_enciphers_is_deciphered_across_stretches() {
    let plain: Vec<u8> = (0..1000).map(|it: u32| (it * 7) as u8).collect();
    for size in [STRETCH - 1, STRETCH, STRETCH + 1, 1000] {
        let (mut cipher, mut bytes) = (AesCfb8::new([9; 16]), plain.clone());
        cipher.encrypt(&mut bytes).unwrap();
        bytes.chunks_mut(size).for_each(|piece| cipher.decrypt(piece).unwrap());
        assert_eq!(bytes, plain);
    }
}
