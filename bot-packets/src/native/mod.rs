//! Types written in Rust because the schema language cannot say them.

mod lp_vec3;
mod nbt;

use uuid::Uuid;

use crate::codec::decode::Decoder;
use crate::codec::encode::Encoder;
use crate::codec::{DecodeFault, Decoded, EncodeFault, Encoded, Input, Source};
use crate::schema::{Int, Native, Sym};

/// The signed number that an unsigned one stands for: 0, -1, 1, -2 and so on.
pub(crate) fn unzigzag(raw: u64) -> i64 {
    (raw >> 1) as i64 ^ -(raw as i64 & 1)
}

pub(crate) fn zigzag(number: i64) -> i64 {
    number << 1 ^ number >> 63
}

fn decode_decimal(decoder: &mut Decoder, key: Sym) -> Decoded {
    let length = decoder.reader.rest().iter().take_while(|byte| byte.is_ascii_digit()).count();
    let digits = decoder.reader.take(length)?;
    let append = |number: i64, digit: &u8| number.checked_mul(10)?.checked_add((digit - b'0').into());
    let number = digits.iter().try_fold(0, append).ok_or(DecodeFault::BadNumber)?;
    decoder.reader.irregular |= matches!(digits, [b'0', _, ..]);
    decoder.push_integer(key, (length > 0).then_some(number));
    Ok(())
}

fn encode_decimal(encoder: &mut Encoder, key: Sym, source: &impl Source) -> Encoded {
    let is_given = !matches!(source.input(), Input::Absent | Input::Bool(false));
    let number = is_given.then(|| encoder.integer(Int::big(63, false), source)).transpose()?;
    encoder.bind_number(key, number);
    if let Some(number) = number {
        crate::write_json_plainly(&number, encoder.writer.bytes);
    }
    Ok(())
}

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
        Native::Decimal => decode_decimal(decoder, key),
        Native::ZigZag(int) => decoder.int(int).map(|raw| decoder.push_integer(key, Some(unzigzag(raw as u64)))),
        Native::Document(format) => decoder.document(key, format),
    }
}

pub(crate) fn encode(encoder: &mut Encoder, key: Sym, native: Native, source: &impl Source) -> Encoded {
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
        Native::Decimal => encode_decimal(encoder, key, source),
        Native::ZigZag(int) => {
            let number = encoder.integer(Int { signed: true, ..int }, source)?;
            encoder.bind_number(key, Some(number));
            encoder.writer.int(int, zigzag(number));
            Ok(())
        }
        Native::Document(format) => {
            encoder.bind_input(key, source.input());
            encoder.document(format, source)
        }
    }
}
