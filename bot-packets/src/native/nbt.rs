//! Minecraft's NBT, as `{type, value}` trees, so that every tag survives a round trip.

use simd_cesu8::mutf8;

use crate::codec::decode::Decoder;
use crate::codec::encode::Encoder;
use crate::codec::{Data, DecodeFault, Decoded, EncodeFault, Encoded, Input, Source, Within};
use crate::schema::{ByteOrder, Count, Int, NBT_TAGS, RecordId, Sym, Type, did_you_mean};

const END: u8 = 0;
const BYTE: u8 = 1;
const INT: u8 = 3;
const LONG: u8 = 4;
const FLOAT: u8 = 5;
const DOUBLE: u8 = 6;
const BYTE_ARRAY: u8 = 7;
const STRING: u8 = 8;
const LIST: u8 = 9;
const COMPOUND: u8 = 10;
const INT_ARRAY: u8 = 11;

const LENGTH: Int = Int::big(32, true);
const TEXT_LENGTH: Int = Int::big(16, false);

fn whole_number(tag: u8) -> Int {
    Int::big(4 << tag, true)
}

fn array_item(tag: u8) -> u8 {
    match tag {
        BYTE_ARRAY => BYTE,
        INT_ARRAY => INT,
        _ => LONG,
    }
}

pub(super) fn decode_root(decoder: &mut Decoder, key: Sym, named: bool, optional: bool) -> Decoded {
    let tag = read_tag(decoder)?;
    if tag == END && optional {
        decoder.push(key, Data::Null);
        return Ok(());
    }
    read_tagged(decoder, key, tag, |decoder| {
        if named && tag != END {
            read_text(decoder, Sym::NAME)?;
        }
        read_payload(decoder, Sym::VALUE, tag)
    })
}

pub(super) fn decode_sized(decoder: &mut Decoder, key: Sym) -> Decoded {
    let stated = decoder.reader.int(Int::VARINT)?;
    let stated = decoder.checked_count(stated)?;
    let start = decoder.reader.position();
    decode_root(decoder, key, false, true)?;
    let found = decoder.reader.position() - start;
    if found == stated { Ok(()) } else { Err(DecodeFault::WrongSize { stated, found }.into()) }
}

fn read_tag(decoder: &mut Decoder) -> Decoded<u8> {
    let [tag] = decoder.reader.array()?;
    if usize::from(tag) < NBT_TAGS.len() { Ok(tag) } else { Err(DecodeFault::UnknownNbtTag(tag).into()) }
}

fn read_tagged(decoder: &mut Decoder, key: Sym, tag: u8, rest: impl FnOnce(&mut Decoder) -> Decoded) -> Decoded {
    decoder.container(key, Data::Record(RecordId::NBT), |decoder| {
        decoder.push(Sym::TYPE, Data::Label(Sym::nbt_tag(tag), tag.into()));
        rest(decoder)
    })
}

fn read_text<'a>(decoder: &mut Decoder<'a>, key: Sym) -> Decoded<&'a [u8]> {
    let length = decoder.reader.int(TEXT_LENGTH)?;
    let bytes = decoder.reader.take(length as usize)?;
    let text = mutf8::decode_lossy(bytes);
    decoder.reader.irregular |= *mutf8::encode(&text) != *bytes;
    decoder.push_text(key, &text);
    Ok(bytes)
}

fn read_items(decoder: &mut Decoder, key: Sym, tag: u8) -> Decoded {
    let count = decoder.reader.int(LENGTH)?;
    let count = decoder.checked_count(count)?;
    if tag == END && count > 0 {
        return Err(DecodeFault::UntypedNbtList.into());
    }
    decoder.items(key, |decoder, index| {
        if index < count {
            read_payload(decoder, Sym::NONE, tag)?;
        }
        Ok(index < count)
    })
}

fn read_payload(decoder: &mut Decoder, key: Sym, tag: u8) -> Decoded {
    let data = match tag {
        END => Data::Null,
        BYTE..=LONG => Data::Int(decoder.reader.int(whole_number(tag))?),
        FLOAT => Data::F32(decoder.reader.f32(ByteOrder::Big)?),
        DOUBLE => Data::F64(decoder.reader.f64(ByteOrder::Big)?),
        STRING => return read_text(decoder, key).map(drop),
        LIST => {
            let item = read_tag(decoder)?;
            return read_tagged(decoder, key, item, |decoder| read_items(decoder, Sym::VALUE, item));
        }
        COMPOUND => return decoder.container(key, Data::Map, read_members),
        array => return read_items(decoder, key, array_item(array)),
    };
    decoder.push(key, data);
    Ok(())
}

fn read_members(decoder: &mut Decoder) -> Decoded {
    let mut names = Vec::new();
    loop {
        let tag = read_tag(decoder)?;
        if tag == END {
            // JSON and Lua keep only the last of two members with one name.
            names.sort_unstable();
            decoder.reader.irregular |= names.windows(2).any(|pair| pair[0] == pair[1]);
            return Ok(());
        }
        let name = read_text(decoder, Sym::NONE)?;
        names.push(name);
        read_tagged(decoder, Sym::NONE, tag, |decoder| read_payload(decoder, Sym::VALUE, tag))
            .map_err(|trail| trail.in_field(&String::from_utf8_lossy(name)))?;
    }
}

pub(super) fn encode_root(encoder: &mut Encoder, source: &impl Source, named: bool, optional: bool) -> Encoded {
    if optional && matches!(source.input(), Input::Absent | Input::Bool(false)) {
        encoder.writer.put(&[END]);
        return Ok(());
    }
    let name = encoder.member(source, Sym::NAME);
    let name = if name.input() == Input::Absent { "" } else { encoder.string(&name)? };
    write_tagged(encoder, source, named.then_some(name), write_payload)
}

pub(super) fn encode_sized(encoder: &mut Encoder, source: &impl Source) -> Encoded {
    let start = encoder.writer.bytes.len();
    encode_root(encoder, source, false, true)?;
    let tree = encoder.writer.bytes.split_off(start);
    encoder.run(&tree, Count::Prefix(Int::VARINT))
}

/// Writes the tag, the name if there is one, and then the value through `write`.
fn write_tagged<S: Source>(
    encoder: &mut Encoder,
    source: &S,
    name: Option<&str>,
    write: fn(&mut Encoder, u8, &S) -> Encoded,
) -> Encoded {
    encoder.record(RecordId::NBT, source, |encoder| {
        let kind = encoder.member(source, Sym::TYPE);
        let tag = match encoder.string(&kind).map_err(|trail| trail.in_field("type"))? {
            "" => COMPOUND,
            kind => NBT_TAGS.iter().position(|&it| it == kind).ok_or_else(|| {
                EncodeFault::UnknownName(format!("there is no NBT type `{kind}`{}", did_you_mean(kind, NBT_TAGS)))
            })? as u8,
        };
        encoder.writer.put(&[tag]);
        if let Some(name) = name.filter(|_| tag != END) {
            write_text(encoder, name)?;
        }
        write(encoder, tag, &encoder.member(source, Sym::VALUE))?;
        Ok(2)
    })
}

fn write_text(encoder: &mut Encoder, text: &str) -> Encoded {
    encoder.run(&mutf8::encode(text), Count::Prefix(TEXT_LENGTH))
}

fn write_items<S: Source>(encoder: &mut Encoder, tag: u8, source: &S) -> Encoded {
    encoder.expect_list(source)?;
    encoder.count(source.items().len(), Count::Prefix(LENGTH))?;
    let write = |(index, item)| write_payload(encoder, tag, &item).map_err(|trail| trail.in_item(index));
    source.items().enumerate().try_for_each(write)
}

fn write_payload<S: Source>(encoder: &mut Encoder, tag: u8, source: &S) -> Encoded {
    match tag {
        END => Ok(()),
        BYTE..=LONG => encoder.value(Sym::NONE, &Type::Int(whole_number(tag)), source),
        FLOAT => encoder.value(Sym::NONE, &Type::F32(ByteOrder::Big), source),
        DOUBLE => encoder.value(Sym::NONE, &Type::F64(ByteOrder::Big), source),
        STRING => write_text(encoder, encoder.string(source)?),
        LIST => write_tagged(encoder, source, None, write_items),
        COMPOUND => {
            encoder.expect_record(source)?;
            for (name, member) in source.members() {
                write_tagged(encoder, &member, Some(&name), write_payload).map_err(|trail| trail.in_field(&name))?;
            }
            encoder.writer.put(&[END]);
            Ok(())
        }
        array => write_items(encoder, array_item(array), source),
    }
}
