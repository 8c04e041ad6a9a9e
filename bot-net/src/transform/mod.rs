//! What stands between a frame's bytes and its body: ciphers and compression.

mod cipher;
mod compression;
mod inflater;
mod layer;

pub(crate) use bot_packets::schema::manifest::Compression;
pub(crate) use cipher::Unmade;
pub use cipher::{Cipher, CipherFactory, CipherKey, CipherMaker, CipherScope};
pub(crate) use compression::{GZIP_MAGIC, compress, decompress};
pub use inflater::Inflater;
pub use layer::{Layer, LayerMaker, LayerOutput};
