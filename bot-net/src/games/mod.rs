//! What games need at this layer, and its registry.

pub mod lineage;
pub mod minecraft;

use crate::CipherFactory;

/// The ciphers that a rule in `protocol.toml` can name.
pub const CIPHERS: &[(&str, CipherFactory)] = &[("lineage", lineage::ChainedXor::from_seed)];
