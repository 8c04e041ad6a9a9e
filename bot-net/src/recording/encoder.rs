//! Lines of packets to lines of wire bytes.

use std::collections::BTreeMap;

use bot_packets::{Arg, Fit, PacketDef, Tape};
use serde_json::Value as Json;

use super::{Origin, RecordingError, Versions, WireLine};
use crate::{Envelope, SendError, Wire};

/// A packet to encode: a line that the decoder printed, or one written by hand with `dir`, `name` and `fields`.
#[derive(Debug, serde::Deserialize)]
pub struct FieldsLine {
    /// Who sends it, and on which connection.
    #[serde(flatten)]
    pub origin: Origin,
    /// Counts only where there is no `name`.
    pub id: Option<u32>,
    /// The packet's name.
    pub name: Option<String>,
    /// Its values. They count instead of `body` where the two disagree.
    pub fields: Option<Json>,
    /// Its bytes, ready made.
    pub body: Option<Body>,
    /// What else its header held.
    #[serde(flatten)]
    pub envelope: Envelope,
}

#[derive(Debug, serde::Deserialize)]
pub struct Body(#[serde(with = "hex::serde::no_prefix")] Vec<u8>);

/// Follows every connection of a recording as it writes it.
pub struct Encoder {
    versions: Versions,
    connections: BTreeMap<u64, Wire>,
}

impl Encoder {
    /// Starts with no connections; each begins with its first line.
    pub fn new(versions: Versions) -> Self {
        Encoder { versions, connections: BTreeMap::new() }
    }

    /// Makes one packet's frame, as its connection's state, compression and cipher are now.
    pub fn encode(&mut self, line: FieldsLine) -> Result<WireLine, RecordingError> {
        let wire = self.connections.entry(line.origin.connection()).or_insert_with(|| self.versions.new_wire());
        let from = line.origin.dir;
        let def = line.name.as_ref().map(|name| wire.resolve(from, name)).transpose()?;
        let body = match (def, line.body, line.fields) {
            (_, Some(Body(body)), None) => body,
            // `body` keeps an odd spelling of the same values. Once those are edited, they count instead.
            (Some(def), Some(Body(body)), Some(fields)) if decodes_to(wire, def, &body, &fields) => body,
            (Some(def), _, fields) => {
                let mut body = Vec::new();
                let fields = fields.as_ref().map_or(Arg::Fields(&[]), Arg::Json);
                wire.codec().encode(def, &fields, Fit::Exact, &mut body).map_err(SendError::from)?;
                body
            }
            (None, ..) => return Err(RecordingError::Incomplete),
        };
        let id = def.map_or(line.id, |def| def.id).ok_or(RecordingError::Incomplete)?;
        let mut bytes = Vec::new();
        wire.write(from, id, &body, line.envelope, &mut bytes)?;
        self.versions.follow(wire)?;
        Ok(WireLine { origin: line.origin, wire: wire.next_transmission(from).unwrap_or(bytes) })
    }

    /// The next of any further lines, where a layer has split the packet that was last encoded from `origin`.
    pub fn further_line(&mut self, origin: &Origin) -> Option<WireLine> {
        let wire = self.connections.get_mut(&origin.connection())?.next_transmission(origin.dir)?;
        Some(WireLine { origin: origin.clone(), wire })
    }
}

fn decodes_to(wire: &Wire, def: &PacketDef, body: &[u8], fields: &Json) -> bool {
    let mut tape = Tape::default();
    let decoded = wire.codec().decode(def, body, &mut tape);
    decoded.is_ok_and(|packet| serde_json::to_value(packet.fields).is_ok_and(|it| it == *fields))
}
