//! Types written in Rust because the schema language cannot say them.

mod lp_vec3;
mod nbt;

use uuid::Uuid;

use crate::codec::decode::Decoder;
use crate::codec::encode::Encoder;
use crate::codec::{Decoded, EncodeFault, Encoded, Input, Source};
use crate::schema::{Native, Sym};

pub(crate) fn decode(decoder: &mut Decoder, key: Sym, native: Native) -> Decoded {
    match native {
        Native::Uuid => {
            let uuid = Uuid::from_bytes(decoder.reader.array()?);
            decoder.push_text(key, uuid.hyphenated().encode_lower(&mut Uuid::encode_buffer()));
            Ok(())
        }
        Native::Nbt { sized: true, .. } => nbt::decode_sized(decoder, key),
        Native::Nbt { named, optional, .. } => nbt::decode_root(decoder, key, named, optional),
        Native::LpVec3 => lp_vec3::decode(decoder, key),
    }
}

pub(crate) fn encode(encoder: &mut Encoder, native: Native, source: &impl Source) -> Encoded {
    match native {
        Native::Uuid => {
            let text = encoder.string(source)?;
            let uuid = if source.input() == Input::Absent { Ok(Uuid::nil()) } else { Uuid::try_parse(text) };
            let uuid = uuid.map_err(|_| EncodeFault::WrongKind { expected: "a UUID", found: "other text" })?;
            encoder.writer.put(uuid.as_bytes());
            Ok(())
        }
        Native::Nbt { sized: true, .. } => nbt::encode_sized(encoder, source),
        Native::Nbt { named, optional, .. } => nbt::encode_root(encoder, source, named, optional),
        Native::LpVec3 => lp_vec3::encode(encoder, source),
    }
}
