//! Lines of wire bytes to lines of packets.

use std::collections::BTreeMap;

use bot_packets::{Codec, PacketDef, Side, Tape, Value, write_json_plainly, write_json_text};

use super::{Everything, Origin, RecordingError, Versions, WireLine};
use crate::{Envelope, Frame, FrameError, Reassembly, Wire};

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
    #[serde(skip)]
    pub raw: Raw<'a>,
}

impl PacketLine<'_> {
    /// Appends what serde_json would write, with a quick way for the usual frame.
    pub fn write_json(&self, out: &mut Vec<u8>) {
        let is_usual = self.body.is_none() && self.envelope == Envelope::default();
        let (Some(name), Some(fields), true) = (self.name, self.fields, is_usual) else {
            return write_json_plainly(self, out);
        };
        out.push(b'{');
        if let Some(time) = &self.origin.t_ms {
            out.extend_from_slice(b"\"t_ms\":");
            write_json_plainly(time, out);
            out.push(b',');
        }
        if let Some(conn) = &self.origin.conn {
            out.extend_from_slice(b"\"conn\":");
            write_json_plainly(conn, out);
            out.push(b',');
        }
        out.extend_from_slice([br#""dir":"c2s""#, br#""dir":"s2c""#][self.origin.dir as usize]);
        if let Some(state) = self.state {
            out.extend_from_slice(b",\"state\":");
            write_json_text(state, out);
        }
        out.extend_from_slice(b",\"id\":");
        write_json_plainly(&self.id, out);
        out.extend_from_slice(b",\"name\":");
        write_json_text(name, out);
        out.extend_from_slice(b",\"fields\":");
        fields.write_json(out);
        out.push(b'}');
    }
}

/// What a packet was decoded from.
#[derive(Debug, Clone, Copy)]
pub struct Raw<'a> {
    pub codec: Codec<'a>,
    pub def: Option<&'a PacketDef>,
    pub body: &'a [u8],
}

struct Followed {
    wire: Wire,
    /// By sender.
    reassembly: [Reassembly; 2],
}

impl Followed {
    fn new(versions: &Versions) -> Followed {
        Followed { wire: versions.new_wire(), reassembly: Default::default() }
    }

    fn cuts(&self) -> impl Iterator<Item = (Side, FrameError)> {
        Side::BOTH.into_iter().filter_map(|side| Some((side, self.reassembly[side as usize].finish().err()?)))
    }
}

/// Follows every connection of a recording, in memory that does not grow with its length.
pub struct Decoder {
    versions: Versions,
    connections: BTreeMap<u64, Followed>,
    everything: Everything,
    tape: Tape,
}

impl Decoder {
    pub fn new(versions: Versions) -> Self {
        Decoder { versions, connections: BTreeMap::new(), everything: Everything::default(), tape: Tape::default() }
    }

    /// Hands `each` the frames that this line completes. After an error that connection cannot be followed.
    pub fn feed(&mut self, mut line: WireLine, each: impl FnMut(PacketLine)) -> Result<(), RecordingError> {
        self.feed_bytes(&line.origin, &mut line.wire, each)
    }

    /// [`Decoder::feed`], deciphering in the caller's buffer.
    pub fn feed_bytes(
        &mut self,
        origin: &Origin,
        bytes: &mut [u8],
        mut each: impl FnMut(PacketLine),
    ) -> Result<(), RecordingError> {
        let Followed { wire, reassembly } =
            self.connections.entry(origin.conn.unwrap_or(0)).or_insert_with(|| Followed::new(&self.versions));
        reassembly[origin.dir as usize].feed(bytes, |input| {
            while let Some(frame) = self.everything.read(wire, origin.dir, input)? {
                each(describe(origin, frame, wire, &mut self.tape));
                self.versions.follow(wire)?;
            }
            Ok(())
        })
    }

    /// Takes an id and a body that have no header and no cipher.
    pub fn feed_unframed(
        &mut self,
        origin: &Origin,
        payload: &[u8],
        each: impl FnOnce(PacketLine),
    ) -> Result<(), RecordingError> {
        let Followed { wire, .. } =
            self.connections.entry(origin.conn.unwrap_or(0)).or_insert_with(|| Followed::new(&self.versions));
        each(describe(origin, wire.read_unframed(origin.dir, payload)?, wire, &mut self.tape));
        self.versions.follow(wire)
    }

    /// Lets go of one direction's unfinished frame, whose end will not come.
    pub fn abandon(&mut self, origin: &Origin) {
        if let Some(followed) = self.connections.get_mut(&origin.conn.unwrap_or(0)) {
            followed.reassembly[origin.dir as usize] = Reassembly::default();
        }
    }

    /// Forgets a connection, and returns its directions that end inside a frame.
    pub fn close(&mut self, conn: u64) -> Vec<(Side, FrameError)> {
        self.connections.remove(&conn).iter().flat_map(Followed::cuts).collect()
    }

    /// The streams that end inside a frame: connection, sender and error.
    pub fn finish(&self) -> impl Iterator<Item = (u64, Side, FrameError)> {
        self.connections.iter().flat_map(|(&conn, followed)| followed.cuts().map(move |it| (conn, it.0, it.1)))
    }
}

pub(crate) fn describe<'a>(origin: &'a Origin, frame: Frame<'a>, wire: &'a Wire, tape: &'a mut Tape) -> PacketLine<'a> {
    let codec = Codec { encoding: frame.encoding, ..wire.codec() };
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
        raw: Raw { codec, def, body: frame.body },
    }
}
