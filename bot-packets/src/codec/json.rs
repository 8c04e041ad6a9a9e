//! The JSON shape of packets: bytes in hexadecimal, and `"NaN"`, `"inf"` and `"-inf"` for what JSON lacks.

use serde::{Serialize, Serializer};
use serde_json::Value as Json;

use super::{Arg, Codec, Fit, Input, Packet, Value, View};

impl Codec<'_> {
    /// Whether a packet's fields, printed as JSON and encoded again, give the body that it was decoded from.
    pub fn json_gives_back(self, packet: &Packet, body: &[u8]) -> bool {
        if !packet.irregular {
            return true;
        }
        let mut again = Vec::new();
        let encode = |json| self.encode(packet.def, &Arg::Json(&json), Fit::Exact, &mut again).is_ok();
        serde_json::to_value(packet.fields).is_ok_and(encode) && again == body
    }
}

impl Serialize for Value<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.view() {
            View::Null => serializer.serialize_unit(),
            View::Bool(it) => serializer.serialize_bool(it),
            View::Int(it) => serializer.serialize_i64(it),
            View::U64(it) => serializer.serialize_u64(it),
            View::F32(it) if it.is_finite() => serializer.serialize_f64(it.into()),
            View::F64(it) if it.is_finite() => serializer.serialize_f64(it),
            View::F32(it) => serializer.collect_str(&it),
            View::F64(it) => serializer.collect_str(&it),
            View::Text(it) => serializer.serialize_str(it),
            View::Bytes(it) => serializer.serialize_str(&hex::encode(it)),
            View::Label(label, _) => serializer.serialize_str(self.schema.name(label)),
            View::List(_) => serializer.collect_seq(self.children()),
            View::Record(_) | View::Map => serializer.collect_map(self.entries()),
        }
    }
}

impl Value<'_> {
    /// Appends what serde_json would write, but without looking for escapes in names and hexadecimal.
    pub fn write_json(self, out: &mut Vec<u8>) {
        let close = match self.view() {
            View::List(_) => {
                out.push(b'[');
                self.children().for_each(|item| item.write_json_member(out));
                b']'
            }
            View::Record(_) => {
                out.push(b'{');
                for field in self.children() {
                    write_json_text(self.schema.name(field.key()), out);
                    out.push(b':');
                    field.write_json_member(out);
                }
                b'}'
            }
            View::Bytes(bytes) => {
                out.push(b'"');
                out.extend_from_slice(hex::encode(bytes).as_bytes());
                return out.push(b'"');
            }
            _ => return write_json_plainly(&self, out),
        };
        out.pop_if(|last| *last == b',');
        out.push(close);
    }

    /// Appends the value and a comma.
    #[inline(always)]
    fn write_json_member(self, out: &mut Vec<u8>) {
        let digit = |number: i64| b'0' + (number % 10) as u8;
        match self.view() {
            View::Int(it @ 0..10) => out.extend_from_slice(&[digit(it), b',']),
            View::Int(it @ 10..100) => out.extend_from_slice(&[digit(it / 10), digit(it), b',']),
            View::Int(it @ 100..1000) => out.extend_from_slice(&[digit(it / 100), digit(it / 10), digit(it), b',']),
            _ => {
                self.write_json(out);
                out.push(b',');
            }
        }
    }
}

/// Appends a JSON string, quickest if nothing in it needs escaping.
#[inline]
pub fn write_json_text(text: &str, out: &mut Vec<u8>) {
    if text.bytes().fold(false, |found, byte| found | (byte < b' ') | (byte == b'"') | (byte == b'\\')) {
        return write_json_plainly(text, out);
    }
    out.push(b'"');
    out.extend_from_slice(text.as_bytes());
    out.push(b'"');
}

/// Appends a value that always serializes.
#[inline]
pub fn write_json_plainly(value: &(impl Serialize + ?Sized), out: &mut Vec<u8>) {
    serde_json::to_writer(out, value).expect("writing to memory does not fail");
}

pub(super) fn input(json: &Json) -> Input<'_> {
    match json {
        Json::Null => Input::Absent,
        Json::Bool(it) => Input::Bool(*it),
        Json::Number(it) => it.as_i128().map_or_else(|| Input::Float(it.as_f64().unwrap_or(f64::NAN)), Input::Int),
        Json::String(it) => Input::Text(it),
        Json::Array(_) => Input::List,
        Json::Object(_) => Input::Record,
    }
}
