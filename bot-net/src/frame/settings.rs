//! Makes a [`Framer`] from the `[framing]` table of `protocol.toml`.

use std::ops::Range;

use bot_packets::Side;
use bot_packets::schema::Int;
use bot_packets::schema::manifest::{Framing, FramingKind, LengthCounts, Manifest, Transport};

use super::masked::MaskedId;
use super::{End, Field, Framer, Id, LONGEST_DATAGRAM, Length, packed, skim};

/// Whether each message of WebSocket, KCP or ENet is one frame, rather than a piece of a stream.
pub(crate) fn frames_are_messages(manifest: &Manifest) -> bool {
    let settings = &manifest.framing;
    let has_own_end = settings.length.is_some() || settings.delimiter.is_some();
    manifest.transport.is_some_and(Transport::has_messages)
        && !has_own_end
        && settings.kind != Some(FramingKind::PackedHeader)
}

impl Framer {
    pub fn new(manifest: &Manifest, sender: Side, max_frame: usize) -> Result<Framer, String> {
        let settings = &manifest.framing;
        let prefix = if sender == Side::Client { &settings.client_prefix } else { &settings.server_prefix };
        let prefix = prefix.clone().unwrap_or_default();
        let id = id_of(manifest, prefix.len())?;
        let end = end_of(manifest, sender, prefix.len(), id)?;

        let id_place = id.place();
        let length_place = match &end {
            End::Length(length) => place(length.int, length.at),
            End::Packed { .. } => prefix.len()..prefix.len() + packed::LEAST_SIZE,
            _ => 0..0,
        };
        if id_place.start < length_place.end && length_place.start < id_place.end {
            return Err("the id and the length overlap".into());
        }
        let header = prefix.len().max(id_place.end).max(length_place.end);
        let is_masked = settings.id_mask.is_some();
        let mut fields = Vec::new();
        let mut spare = Vec::new();
        for at in prefix.len()..header {
            match id {
                Id::InHeader { int, at: start } if at == start && !is_masked => fields.push(Field::Id(int)),
                _ if length_place.clone().next() == Some(at) => fields.push(Field::Length),
                _ if (id_place.contains(&at) && !is_masked) || length_place.contains(&at) => {}
                _ => {
                    fields.push(Field::Spare);
                    spare.push(at);
                }
            }
        }

        // A layer may split a frame over many datagrams.
        let max_payload = if manifest.layer.is_some() { max_frame } else { max_frame.min(end.longest_payload(header)) };
        let id = settings.id_mask.map_or(Ok(id), |mask| MaskedId::new(id, mask, &spare).map(Id::Masked))?;
        let is_skimmable = matches!(end, End::Length(Length { int: Int::VARINT, other_bytes: 0, bias: 0, .. }))
            && id == Id::InPayload(Int::VARINT)
            && settings.compression.is_none()
            && max_payload >= skim::SHORT.into();
        let compression = settings.compression;
        Ok(Framer { prefix, end, id, fields, spare, header, max_payload, compression, is_skimmable })
    }
}

fn int_setting(manifest: &Manifest, key: &str, name: Option<&str>) -> Result<Int, String> {
    let int = name.and_then(|name| Int::parse(name, manifest.byte_order.unwrap_or_default()));
    int.filter(|int| int.bits <= 32)
        .ok_or(format!("`framing.{key}` must name an integer type, such as \"u16\" or \"varint\""))
}

/// The bytes of an integer that starts at `at`. A varint counts as the one byte that it has at least.
fn place(int: Int, at: usize) -> Range<usize> {
    at..at + if int.order.is_some() { usize::from(int.bits / 8) } else { 1 }
}

fn adjusts_length(settings: &Framing) -> bool {
    settings.length_offset.is_some() || settings.length_counts.is_some() || settings.length_adjustment.is_some()
}

fn id_of(manifest: &Manifest, prefix: usize) -> Result<Id, String> {
    let settings = &manifest.framing;
    let name = settings.id.as_deref();
    if settings.kind == Some(FramingKind::PackedHeader) {
        let moves_id = settings.id_offset.is_some() || matches!(name, Some("none" | "oneof" | "match"));
        if moves_id || adjusts_length(settings) || settings.delimiter.is_some() {
            return Err("a packed header has its own id and length, so it takes no other, nor a delimiter".into());
        }
        return Ok(Id::Packed);
    }
    match (name, settings.id_offset) {
        (Some("none"), None) => Ok(Id::Absent),
        (Some("oneof"), None) => Ok(Id::Oneof),
        (Some("match"), None) => Ok(Id::Matched),
        (_, None) => int_setting(manifest, "id", name).map(Id::InPayload),
        (_, Some(offset)) => match int_setting(manifest, "id", name)? {
            Int { order: None, .. } => Err("an id at `framing.id_offset` cannot be a varint".into()),
            int => Ok(Id::InHeader { int, at: prefix + usize::from(offset) }),
        },
    }
}

fn end_of(manifest: &Manifest, sender: Side, prefix: usize, id: Id) -> Result<End, String> {
    const NO_LENGTH: &str = "frames that end at a delimiter or with their datagram have no `framing.length`";
    const NO_END: &str = "frames over TCP need a `framing.length`, such as \"u16\", or a `framing.delimiter`; for a \
                          WebSocket, write `transport = \"websocket\"` above the first table";
    let settings = &manifest.framing;
    let is_udp = manifest.transport == Some(Transport::Udp);
    if settings.kind.is_some_and(|kind| is_udp != (kind == FramingKind::Datagram)) {
        return Err("`transport = \"udp\"` and `framing.kind = \"datagram\"` go together".into());
    }
    if manifest.layer.is_some() {
        if id == Id::Packed || settings.length.is_some() || settings.delimiter.is_some() || adjusts_length(settings) {
            return Err("a `layer` finds the ends of frames, so `[framing]` can have no length or delimiter".into());
        } else if !is_udp && !frames_are_messages(manifest) {
            return Ok(End::Stream);
        }
    }
    if id == Id::Packed {
        return Ok(End::Packed { is_sequenced: sender == Side::Client && settings.client_sequence == Some(true) });
    }
    match settings.delimiter.as_deref() {
        Some(_) if adjusts_length(settings) || settings.length.is_some() => Err(NO_LENGTH.into()),
        Some(text) if is_udp || text.is_empty() => {
            Err("`framing.delimiter` needs at least one character, and is not for UDP".into())
        }
        Some(text) => {
            let bytes: Result<_, _> = text.chars().map(u8::try_from).collect();
            Ok(End::Delimiter(bytes.map_err(|_| "each character of `framing.delimiter` is a byte, up to \\u00ff")?))
        }
        // A plain `length` is let through, as it may be inherited from a protocol over TCP.
        None if is_udp && adjusts_length(settings) => Err(NO_LENGTH.into()),
        None if is_udp => Ok(End::Datagram),
        None if frames_are_messages(manifest) && !adjusts_length(settings) => Ok(End::Message),
        None if settings.length.is_none() && !adjusts_length(settings) => Err(NO_END.into()),
        None => length_of(manifest, prefix, id).map(End::Length),
    }
}

fn length_of(manifest: &Manifest, prefix: usize, id: Id) -> Result<Length, String> {
    let settings = &manifest.framing;
    let int = int_setting(manifest, "length", settings.length.as_deref())?;
    let is_varint = int.order.is_none();
    let own = place(int, prefix + usize::from(settings.length_offset.unwrap_or(0)));
    if is_varint && id.place().start > own.start {
        return Err("an id has no fixed offset behind a varint length".into());
    }
    let header = own.end.max(id.place().end);
    // The place in the frame from which the length counts.
    let counted_from = match (settings.length_counts, settings.length_counts_itself == Some(true)) {
        (Some(_), true) => {
            return Err("give `framing.length_counts` or `framing.length_counts_itself`, not both".into());
        }
        (None, true) | (Some(LengthCounts::Frame), _) if is_varint => {
            return Err("a varint length cannot count itself".into());
        }
        (Some(LengthCounts::Body), _) if matches!(id, Id::InPayload(Int { order: None, .. })) => {
            return Err("a length that leaves the id out needs an id of fixed width".into());
        }
        (Some(LengthCounts::Frame), _) => 0,
        (None, true) => own.start,
        (None | Some(LengthCounts::Rest), _) => own.end,
        (Some(LengthCounts::Body), _) => header + id.fixed_width_in_payload(),
    };
    let bias = counted_from as i64 - header as i64 + i64::from(settings.length_adjustment.unwrap_or(0));
    Ok(Length { int, at: own.start, other_bytes: header - own.len(), bias })
}

impl Id {
    /// Its own bytes in the header, if it has any.
    fn place(self) -> Range<usize> {
        if let Id::InHeader { int, at } = self { place(int, at) } else { 0..0 }
    }
}

impl End {
    fn longest_payload(&self, header: usize) -> usize {
        match self {
            End::Length(length) => {
                let longest = length.int.range().end() + i128::from(length.bias);
                longest.max(0).try_into().unwrap_or(usize::MAX)
            }
            End::Packed { .. } => packed::LONGEST_PAYLOAD,
            End::Datagram => LONGEST_DATAGRAM.saturating_sub(header),
            End::Delimiter(_) | End::Message | End::Stream => usize::MAX,
        }
    }
}
