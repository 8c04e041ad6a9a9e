//! Stands in for `proto_files.rs` in a build without the `protobuf` feature.

use crate::{Protocol, SchemaError};

impl Protocol {
    /// Loads `game`, `game@version`, or the path of a `protocol.toml` or its folder.
    pub fn load(name: &str) -> Result<Protocol, SchemaError> {
        const MESSAGE: &str = "`[protobuf]` needs the cargo feature `protobuf`, which this program was built without";
        Protocol::load_with(name, |_, manifest| {
            Err(SchemaError::Manifest { file: manifest.display().to_string(), message: MESSAGE.into() })
        })
    }
}
