//! Picks the version in which each connection of a recording is read.

use std::collections::BTreeMap;
use std::sync::Arc;

use bot_packets::schema::Builtin;
use bot_packets::{SchemaError, StateId};

use super::RecordingError;
use crate::{Dialect, Wire};

/// The protocol that a recording is read in. If no version was named, each connection's handshake picks one.
#[derive(Debug)]
pub struct Versions {
    first: Arc<Dialect>,
    /// `None` if a version was named.
    by_number: Option<BTreeMap<i32, Arc<Dialect>>>,
    state: StateId,
}

impl Versions {
    /// Loads a protocol by the name that users give it, with the built-in ciphers only.
    pub fn load(name: &str) -> Result<Versions, SchemaError> {
        Ok(Versions::named(name, Dialect::load(name)?))
    }

    /// `first` is what `name` loads.
    pub fn named(name: &str, first: Arc<Dialect>) -> Versions {
        Versions { by_number: (first.protocol.name != name).then(BTreeMap::new), ..Versions::only(first) }
    }

    /// Reads every connection in this version, whatever its handshake states.
    pub fn only(dialect: Arc<Dialect>) -> Versions {
        Versions { state: dialect.first_state, first: dialect, by_number: None }
    }

    /// What connections are read in until a handshake says otherwise.
    pub fn first(&self) -> &Arc<Dialect> {
        &self.first
    }

    /// For traffic that begins in the middle of a connection.
    pub fn begin_in(&mut self, state: &str) -> Result<(), String> {
        crate::dialect::state(self.first.schema(), state).map(|state| self.state = state)
    }

    pub(super) fn new_wire(&self) -> Wire {
        let mut wire = Wire::new(self.first.clone());
        wire.enter(self.state);
        wire
    }

    /// Moves `wire` to the version that its handshake stated, if any.
    pub(super) fn follow(&mut self, wire: &mut Wire) -> Result<(), RecordingError> {
        let manifest = &wire.dialect().protocol.manifest;
        // A status request may state -1, and is the same in every version.
        let stated = wire.stated_number().filter(|&number| number > 0 && Some(number) != manifest.number);
        let (Some(number), Some(loaded)) = (stated, &mut self.by_number) else { return Ok(()) };
        let dialect = match loaded.get(&number) {
            Some(dialect) => dialect.clone(),
            None => {
                let builtin = Builtin::numbered(manifest.name.as_deref().unwrap_or_default(), number);
                Dialect::load(&builtin.ok_or(RecordingError::UnknownNumber(number))?.name())?
            }
        };
        loaded.insert(number, dialect.clone());
        wire.change_dialect(dialect);
        Ok(())
    }
}
