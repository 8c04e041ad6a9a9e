//! Minecraft's stream cipher. Its key travels under RSA, so a session starts it rather than a rule.

use aes::Aes128;
use aes::cipher::KeyIvInit;

use crate::{Cipher, CipherScope, FrameError};

/// AES-128 in CFB8 mode, with the shared secret as both key and IV.
pub struct AesCfb8 {
    secret: [u8; 16],
    /// A direction is only ever enciphered or deciphered, so the other's key schedule is never made.
    encryptor: Option<Box<cfb8::Encryptor<Aes128>>>,
    decryptor: Option<Box<cfb8::Decryptor<Aes128>>>,
}

impl AesCfb8 {
    pub fn new(secret: [u8; 16]) -> AesCfb8 {
        AesCfb8 { secret, encryptor: None, decryptor: None }
    }
}

fn keyed<T: KeyIvInit>(secret: &[u8; 16]) -> Box<T> {
    Box::new(T::new_from_slices(secret, secret).expect("AES-128 takes a key and an IV of 16 bytes"))
}

impl Cipher for AesCfb8 {
    fn scope(&self) -> CipherScope {
        CipherScope::Stream
    }

    fn encrypt(&mut self, bytes: &mut [u8]) -> Result<(), FrameError> {
        self.encryptor.get_or_insert_with(|| keyed(&self.secret)).encrypt(bytes);
        Ok(())
    }

    fn decrypt(&mut self, bytes: &mut [u8]) -> Result<(), FrameError> {
        self.decryptor.get_or_insert_with(|| keyed(&self.secret)).decrypt(bytes);
        Ok(())
    }
}

#[test]
fn it_agrees_with_openssl_in_pieces_of_any_size() {
    let (secret, plain) = (*b"0123456789abcdef", b"longer than one block of AES");
    for size in [1, 5, 28] {
        let (mut cipher, mut bytes) = (AesCfb8::new(secret), *plain);
        bytes.chunks_mut(size).for_each(|piece| cipher.encrypt(piece).unwrap());
        assert_eq!(hex::encode(bytes), "1ee728cda69408f315661f38a537e050d79003c95d1808619bc13188");
        bytes.chunks_mut(size).for_each(|piece| cipher.decrypt(piece).unwrap());
        assert_eq!(&bytes, plain);
    }
}
