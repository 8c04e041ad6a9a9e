//! Lines of wire bytes to lines of packets.

use std::collections::BTreeMap;

use bot_packets::{Codec, Side, Tape, Value};

use super::{Origin, RecordingError, Versions, WireLine};
use crate::{Envelope, Frame, FrameError, Inflater, Interest, Reassembly, Tally, Wire};

/// One decoded frame, as `sockbot decode --json` prints it.
#[derive(Debug, serde::Serialize)]
pub struct PacketLine<'a> {
    #[serde(flatten)]
    pub origin: &'a Origin,
    /// Absent if the protocol has only one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<&'a str>,
    pub id: u32,
    /// `None` for an id that has no definition.
    pub name: Option<&'a str>,
    pub fields: Option<Value<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// In hexadecimal, whenever `fields` alone would not rebuild it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body: Option<String>,
    #[serde(flatten)]
    pub envelope: Envelope,
}

struct Followed {
    wire: Wire,
    /// By sender.
    reassembly: [Reassembly; 2],
}

/// Follows every connection of a recording, in memory that does not grow with its length.
pub struct Decoder {
    versions: Versions,
    connections: BTreeMap<u64, Followed>,
    /// By the number of packets in a dialect, which is all that these two depend on.
    everything: BTreeMap<usize, (Interest, Tally)>,
    inflater: Inflater,
    tape: Tape,
}

impl Decoder {
    pub fn new(versions: Versions) -> Self {
        let (connections, everything) = (BTreeMap::new(), BTreeMap::new());
        Decoder { versions, connections, everything, inflater: Inflater::default(), tape: Tape::default() }
    }

    /// Hands `each` the frames that this line completes. After an error that connection cannot be followed.
    pub fn feed(&mut self, mut line: WireLine, mut each: impl FnMut(PacketLine)) -> Result<(), RecordingError> {
        let fresh = || Followed { wire: self.versions.new_wire(), reassembly: Default::default() };
        let Followed { wire, reassembly } = self.connections.entry(line.origin.conn.unwrap_or(0)).or_insert_with(fresh);
        reassembly[line.origin.dir as usize].feed(&mut line.wire, |input| {
            loop {
                let schema = wire.dialect().schema();
                let (all, tally) = self
                    .everything
                    .entry(schema.packets().len())
                    .or_insert_with(|| (Interest::all(schema), Tally::new(schema)));
                let Some(frame) = wire.read(line.origin.dir, input, all, tally, &mut self.inflater)? else {
                    return Ok(());
                };
                each(describe(&line.origin, frame, Codec { encoding: frame.encoding, ..wire.codec() }, &mut self.tape));
                self.versions.follow(wire)?;
            }
        })
    }

    /// The streams that end inside a frame: connection, sender and error.
    pub fn finish(&self) -> impl Iterator<Item = (u64, Side, FrameError)> {
        self.connections.iter().flat_map(|(&conn, followed)| {
            Side::BOTH
                .into_iter()
                .filter_map(move |side| Some((conn, side, followed.reassembly[side as usize].finish().err()?)))
        })
    }
}

fn describe<'a>(origin: &'a Origin, frame: Frame, codec: Codec<'a>, tape: &'a mut Tape) -> PacketLine<'a> {
    let schema = codec.schema;
    let def = schema.packets().get(frame.index.get());
    let decoded = def.map(|def| codec.decode(def, frame.body, tape));
    let packet = decoded.as_ref().and_then(|it| it.as_ref().ok());
    PacketLine {
        origin,
        state: (schema.states().len() > 1).then(|| schema.state_name(frame.state)),
        id: frame.id,
        name: def.map(|def| def.name.as_str()),
        fields: packet.map(|packet| packet.fields),
        body: packet.is_none_or(|packet| packet.irregular).then(|| hex::encode(frame.body)),
        error: decoded.and_then(Result::err).map(|error| error.to_string()),
        envelope: frame.envelope,
    }
}
