//! Lineage's cipher: a chained XOR whose key moves on with every frame.

use bot_packets::Value;

use crate::{Cipher, CipherScope, FrameError};

/// One direction's key. Both directions start from the seed in `S_INITPACKET`.
#[derive(Debug, Clone)]
pub struct ChainedXor {
    low: u32,
    high: u32,
}

impl ChainedXor {
    /// The key for the first frame after the seed.
    pub fn new(seed: u32) -> Self {
        let low = (seed ^ 0x9C30_D539).rotate_left(19);
        ChainedXor { low, high: low ^ 0x930F_D7E2 ^ 0x7C72_E993 }
    }

    pub(super) fn from_seed(seed: Value) -> Result<Box<dyn Cipher>, FrameError> {
        let seed = seed.as_i64().ok_or_else(|| FrameError::Cipher("its key field is not a number".into()))?;
        Ok(Box::new(ChainedXor::new(seed as u32)))
    }

    fn key(&self) -> [u8; 8] {
        (u64::from(self.high) << 32 | u64::from(self.low)).to_le_bytes()
    }

    fn advance(&mut self, plain_head: [u8; 4]) {
        self.low ^= u32::from_le_bytes(plain_head);
        self.high = self.high.wrapping_add(0x287E_FFC3);
    }
}

fn head(bytes: &mut [u8]) -> Result<&mut [u8; 4], FrameError> {
    let length = bytes.len();
    bytes.first_chunk_mut().ok_or_else(|| FrameError::Cipher(format!("it has {length} bytes, and the least is 4")))
}

impl Cipher for ChainedXor {
    fn scope(&self) -> CipherScope {
        CipherScope::Payload
    }

    fn encrypt(&mut self, bytes: &mut [u8]) -> Result<(), FrameError> {
        let key = self.key();
        self.advance(*head(bytes)?);
        let mut previous = 0;
        for (index, byte) in bytes.iter_mut().enumerate() {
            *byte ^= key[index % 8] ^ previous;
            previous = *byte;
        }
        let [a, b, c, d] = head(bytes)?;
        *d ^= key[2];
        *c ^= key[3] ^ *d;
        *b ^= key[4] ^ *c;
        *a ^= key[5] ^ *b;
        Ok(())
    }

    fn decrypt(&mut self, bytes: &mut [u8]) -> Result<(), FrameError> {
        let key = self.key();
        let [a, b, c, d] = head(bytes)?;
        *a ^= key[5] ^ *b;
        *b ^= key[4] ^ *c;
        *c ^= key[3] ^ *d;
        *d ^= key[2];
        // Each byte is masked by the enciphered one before it. A reader has those, so it can undo eight at a time.
        let (words, rest) = bytes.as_chunks_mut();
        let mut previous = 0;
        for word in words {
            let enciphered = u64::from_le_bytes(*word);
            *word = (enciphered ^ u64::from_le_bytes(key) ^ (enciphered << 8 | u64::from(previous))).to_le_bytes();
            previous = (enciphered >> 56) as u8;
        }
        for (byte, mask) in rest.iter_mut().zip(key) {
            previous = std::mem::replace(byte, *byte ^ mask ^ previous);
        }
        self.advance(*head(bytes)?);
        Ok(())
    }
}
