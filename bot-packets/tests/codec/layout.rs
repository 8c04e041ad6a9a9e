//! One packet's layout, to give bytes and fields to.

use bot_packets::{Arg, Codec, Fit, PacketDef, Protocol, Tape};
use serde_json::Value as Json;

pub struct Layout(pub Protocol);

impl Layout {
    pub fn new(manifest: &str, types: &str, fields: &str) -> Layout {
        Layout(Protocol::from_text(manifest, &format!("{types}\nserver packet P = 1 {{ {fields} }}")).unwrap())
    }

    pub fn of(fields: &str) -> Layout {
        Layout::new("", "", fields)
    }

    pub fn def(&self) -> &PacketDef {
        &self.0.schema.packets()[0]
    }

    pub fn decode(&self, bytes: &[u8]) -> Result<(Json, bool), bot_packets::DecodeError> {
        let mut tape = Tape::default();
        let packet = Codec::new(&self.0.schema).decode(self.def(), bytes, &mut tape)?;
        Ok((serde_json::to_value(packet.fields).unwrap(), packet.irregular))
    }

    pub fn encode_as(&self, fit: Fit, fields: &Json) -> Result<String, String> {
        let mut out = Vec::new();
        let outcome = Codec::new(&self.0.schema).encode(self.def(), &Arg::Json(fields), fit, &mut out);
        outcome.map(|()| hex::encode(out)).map_err(|error| error.to_string())
    }

    pub fn encode(&self, fields: Json) -> Result<String, String> {
        self.encode_as(Fit::Exact, &fields)
    }

    #[track_caller]
    pub fn check(&self, spaced_hex: &str, fields: Json) {
        let hex = spaced_hex.replace(' ', "");
        assert_eq!(self.decode(&hex::decode(&hex).unwrap()).unwrap(), (fields.clone(), false));
        assert_eq!(self.encode(fields), Ok(hex));
    }
}

/// Why these definitions do not load.
pub fn refusal(manifest: &str, wire: &str) -> String {
    Protocol::from_text(manifest, wire).unwrap_err().to_string()
}
