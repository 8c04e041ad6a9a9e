//! The trait that a game's cipher implements.

use std::sync::Arc;

use bot_packets::{Packet, Side, Value};

use crate::{Dialect, FrameError};

/// Which bytes a cipher is given.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CipherScope {
    /// Each frame's payload, whole and in order; the header travels in clear.
    Payload,
    /// Every byte, in pieces of any size. A datagram, or a WebSocket message that is a frame, is one piece.
    Stream,
}

/// The cipher state of one direction.
///
/// Most ciphers keep the length, and work in place. One that pads, signs or encodes its input keeps the result instead,
/// and hands it over in [`Cipher::take_resized`].
pub trait Cipher {
    /// Which bytes it is to be given. The answer must not change.
    fn scope(&self) -> CipherScope;

    /// Enciphers the next bytes to be sent.
    fn encrypt(&mut self, bytes: &mut [u8]) -> Result<(), FrameError>;

    /// Deciphers the next bytes that were received. An error, such as for a wrong signature, ends the connection.
    fn decrypt(&mut self, bytes: &mut [u8]) -> Result<(), FrameError>;

    /// Called after each `encrypt` and `decrypt`: their result, if it was not left in place.
    fn take_resized(&mut self) -> Option<Vec<u8>> {
        None
    }
}

/// Makes one direction's cipher from the field that a rule names as the key.
pub type CipherFactory = fn(key: Value) -> Result<Box<dyn Cipher>, FrameError>;

/// What a cipher starts from.
#[derive(Debug, Clone, Copy)]
pub enum CipherKey<'a> {
    /// The packet that a rule is on, and the field that it names.
    Field(&'a Packet<'a>, &'a str),
    /// What `protocol.toml` gives the cipher that connections start with.
    Fixed(Option<&'a toml::Value>),
}

/// Makes ciphers for any thread.
pub trait CipherMaker: Send + Sync + std::fmt::Debug {
    /// The cipher of what `sender` sends; `None` if that travels in clear.
    fn make(&self, dialect: &Arc<Dialect>, sender: Side, key: CipherKey)
    -> Result<Option<Box<dyn Cipher>>, FrameError>;
}

impl CipherMaker for CipherFactory {
    fn make(&self, _: &Arc<Dialect>, _: Side, key: CipherKey) -> Result<Option<Box<dyn Cipher>>, FrameError> {
        match key {
            CipherKey::Field(packet, field) => self(packet.get(field)).map(Some),
            CipherKey::Fixed(_) => Err(FrameError::Cipher("it takes its key from a packet".into())),
        }
    }
}

/// Stands in for a cipher that could not be made, so that nothing travels in clear instead.
pub(crate) struct Unmade(pub FrameError);

impl Cipher for Unmade {
    fn scope(&self) -> CipherScope {
        CipherScope::Stream
    }

    fn encrypt(&mut self, _: &mut [u8]) -> Result<(), FrameError> {
        Err(self.0.clone())
    }

    fn decrypt(&mut self, bytes: &mut [u8]) -> Result<(), FrameError> {
        self.encrypt(bytes)
    }
}
