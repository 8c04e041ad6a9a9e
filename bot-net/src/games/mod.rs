//! What games need at this layer, and its registry.

use crate::CipherFactory;

/// The ciphers that a rule in `protocol.toml` can name.
pub const CIPHERS: &[(&str, CipherFactory)] = &[];
