//! A frame with its decoded fields, and its form in JSON.

use bot_packets::{Codec, PacketDef, Tape, Value, write_json_plainly, write_json_text};

use super::Origin;
use crate::{Envelope, Frame, Wire};

/// One decoded frame, as `sockbot decode --json` prints it.
#[derive(Debug, serde::Serialize)]
pub struct PacketLine<'a> {
    /// The line that completed the frame.
    #[serde(flatten)]
    pub origin: &'a Origin,
    /// Absent if the protocol has only one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub state: Option<&'a str>,
    /// The packet id that the frame states.
    pub id: u32,
    /// `None` for an id that has no definition.
    pub name: Option<&'a str>,
    /// `None` if the id has no definition, or the body does not fit it.
    pub fields: Option<Value<'a>>,
    /// Why the body does not fit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// In hexadecimal, whenever `fields` alone would not rebuild it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body: Option<String>,
    /// What else its header held.
    #[serde(flatten)]
    pub envelope: Envelope,
    /// For looking closer. It is not printed.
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
    /// With the text encoding that held at the time.
    pub codec: Codec<'a>,
    /// `None` for an id that has no definition.
    pub def: Option<&'a PacketDef>,
    /// Deciphered and inflated.
    pub body: &'a [u8],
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
        body: packet.is_none_or(|packet| !codec.json_gives_back(packet, frame.body)).then(|| hex::encode(frame.body)),
        error: decoded.and_then(Result::err).map(|error| error.to_string()),
        envelope: frame.envelope,
        raw: Raw { codec, def, body: frame.body },
    }
}
