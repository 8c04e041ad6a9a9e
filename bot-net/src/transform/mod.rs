//! What stands between a frame's bytes and its body: ciphers and compression.

mod cipher;
mod compression;

pub use cipher::{Cipher, CipherFactory, CipherScope};
pub use compression::Inflater;
pub(crate) use compression::{deflate, gzip, inflate};
