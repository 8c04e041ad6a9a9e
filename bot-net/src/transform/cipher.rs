//! The trait that a game's cipher implements.

use bot_packets::Value;

use crate::FrameError;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CipherScope {
    /// Each frame's payload, whole and in order; the header travels in clear.
    Payload,
    /// Every byte, in pieces of any size.
    Stream,
}

/// The cipher state of one direction. Both methods work in place and keep the length.
pub trait Cipher {
    fn scope(&self) -> CipherScope;
    fn encrypt(&mut self, bytes: &mut [u8]) -> Result<(), FrameError>;
    fn decrypt(&mut self, bytes: &mut [u8]) -> Result<(), FrameError>;
}

/// Makes one direction's cipher from the field that a rule names as the key.
pub type CipherFactory = fn(key: Value) -> Result<Box<dyn Cipher>, FrameError>;
