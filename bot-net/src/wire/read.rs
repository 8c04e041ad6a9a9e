//! Bytes to frames, in three steps: the lane takes a frame, `identify` finds its id, and `deliver` makes its body.
//! A frame that nothing wants skips the last.

use std::borrow::Cow;

use bot_packets::protobuf::field_numbers;
use bot_packets::schema::Int;
use bot_packets::{PacketIndex, Reader, Side};

use super::lane::{Incoming, split_front};
use super::{Frame, Received, Sealed, Wire};
use crate::error::within;
use crate::frame::{FOREIGN_ID, Id, read_id, skim};
use crate::transform::{Compression, GZIP_MAGIC, decompress};
use crate::{Envelope, FrameError, Inflater, Interest, Tally};

/// What the start of a payload says.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Head {
    pub id: u32,
    /// How much of the inflated payload is the id.
    pub id_width: usize,
    /// 0 for a payload that is not deflated. Of any other, the [`Inflater`] has made a beginning.
    pub inflated_size: usize,
}

impl Wire {
    /// Takes frames off the front of `input` up to the first one in `wanted`, and returns that. `None` means that
    /// more bytes are needed: what is left of `input` must then come first in the next call. Every frame is counted.
    pub fn read<'i: 'f, 'f>(
        &mut self,
        from: Side,
        input: &mut &'i mut [u8],
        wanted: &Interest,
        tally: &mut Tally,
        inflater: &'f mut Inflater,
    ) -> Result<Option<Frame<'f>>, FrameError> {
        Ok(match self.read_sealed(from, input, wanted, None, tally, inflater)? {
            Some(Received::Open(frame)) => Some(frame),
            Some(Received::Sealed(_)) => unreachable!("no packet was asked for as it came"),
            None => None,
        })
    }

    /// The same as [`Wire::read`], but wanted frames that are also in `sealed` are not inflated.
    pub fn read_sealed<'i: 'f, 'f>(
        &mut self,
        from: Side,
        input: &mut &'i mut [u8],
        wanted: &Interest,
        sealed: Option<&Interest>,
        tally: &mut Tally,
        inflater: &'f mut Inflater,
    ) -> Result<Option<Received<'f>>, FrameError> {
        loop {
            if self.lanes[from as usize].is_plain() {
                if self.dialect.framer(from).is_skimmable {
                    let indexes = self.dialect.schema().id_table(self.state(from), from);
                    let skipped = skim(input, self.threshold.is_some(), indexes, wanted, tally);
                    split_front(input, skipped);
                }
            } else if let Some(part) = self.lanes[from as usize].backlog.as_mut().and_then(|it| it.ready.pop_front()) {
                return Ok(Some(Received::Open(part.lend(inflater))));
            }
            let Some(mut incoming) = self.take(from, input)? else { return Ok(None) };
            let head = self.identify(from, &mut incoming, inflater)?;
            let index = self.index_of(from, head.id);
            tally.add(index, incoming.size);
            if !wanted.has(index) {
                continue;
            }
            if sealed.is_some_and(|sealed| sealed.has(index)) {
                return self.leave_sealed(from, incoming, head, index, inflater).map(|it| Some(Received::Sealed(it)));
            }
            if self.dialect.rules(index).parts.is_none() || self.lanes[from as usize].ignores_parts {
                return self.deliver(from, incoming, head, index, inflater).map(|frame| Some(Received::Open(frame)));
            }
            self.hold_part(from, incoming, head, index, inflater)?;
        }
    }

    #[inline(never)]
    fn leave_sealed<'f>(
        &mut self,
        from: Side,
        incoming: Incoming<'f>,
        head: Head,
        index: PacketIndex,
        inflater: &'f mut Inflater,
    ) -> Result<Sealed<'f>, FrameError> {
        let rules = self.dialect.rules(index);
        let needs_body = rules.is_required() || rules.is_gzipped || !self.dialect.framer(from).spare.is_empty();
        if head.inflated_size == 0 || needs_body {
            return Ok(Sealed::plain(index, self.deliver(from, incoming, head, index, inflater)?.body));
        }
        Ok(Sealed::deflated(index, incoming, head, inflater))
    }

    #[inline(always)]
    pub(super) fn take<'i>(
        &mut self,
        from: Side,
        input: &mut &'i mut [u8],
    ) -> Result<Option<Incoming<'i>>, FrameError> {
        if self.dialect.has_layer() {
            return self.take_layered(from, input);
        }
        self.lanes[from as usize].take(self.dialect.framer(from), self.dialect.can_rekey, input)
    }

    /// Undoes as little of the frame's compression as will show its id.
    #[inline(always)]
    pub(super) fn identify(
        &self,
        from: Side,
        incoming: &mut Incoming,
        inflater: &mut Inflater,
    ) -> Result<Head, FrameError> {
        if self.dialect.framer(from).is_datagram() {
            self.identify_datagram(from, incoming, inflater)
        } else {
            self.read_head(from, incoming, inflater)
        }
    }

    #[inline(never)]
    fn identify_datagram(
        &self,
        from: Side,
        incoming: &mut Incoming,
        inflater: &mut Inflater,
    ) -> Result<Head, FrameError> {
        let whole = incoming.bytes.clone();
        match self.read_head(from, incoming, inflater) {
            // The next datagram does not depend on this one, so one that makes no sense costs only itself.
            Ok(Head { id: FOREIGN_ID, .. })
            | Err(FrameError::NoPrefix | FrameError::NoId | FrameError::Compression(_)) => {
                incoming.bytes = whole;
                incoming.payload_at = 0;
                Ok(Head { id: FOREIGN_ID, ..Head::default() })
            }
            head => head,
        }
    }

    #[inline(always)]
    fn read_head(&self, from: Side, incoming: &mut Incoming, inflater: &mut Inflater) -> Result<Head, FrameError> {
        let framer = self.dialect.framer(from);
        framer.check_header(&incoming.bytes)?;
        let mut head = Head::default();
        // A container compresses its frames together, rather than each on its own.
        if let Some(compression) = framer.compression
            && !incoming.is_contained
        {
            let mut plain = incoming.bytes[..incoming.payload_at].to_vec();
            decompress(compression, incoming.payload(), self.dialect.max_inflated, &mut plain)?;
            incoming.bytes = plain.into();
        }
        if self.threshold.is_some() && !incoming.is_contained {
            let mut reader = Reader::new(incoming.payload());
            let size = reader.int(Int::VARINT).map_err(|_| FrameError::NoId)?;
            head.inflated_size = within(self.dialect.max_inflated, size as u64)?;
            incoming.payload_at += reader.position();
        }
        let payload = incoming.payload();
        let start = if head.inflated_size == 0 { payload } else { inflater.begin(payload, head.inflated_size)? };
        match framer.id {
            Id::InPayload(int) => read_id(int, start).map(|(id, id_width)| Head { id, id_width, ..head }),
            Id::Oneof | Id::Matched => self.search_body(from, incoming, head, inflater),
            Id::Masked(masked) => masked.read(&incoming.bytes, start).map(|id| Head { id, ..head }),
            _ => framer.id_in_header(&incoming.bytes).map(|id| Head { id, ..head }),
        }
    }

    /// This id can be anywhere in the body, so all of it is inflated.
    #[inline(never)]
    fn search_body(
        &self,
        from: Side,
        incoming: &mut Incoming,
        head: Head,
        inflater: &mut Inflater,
    ) -> Result<Head, FrameError> {
        if head.inflated_size != 0 {
            let plain = inflater.finish(incoming.payload(), head.inflated_size)?;
            incoming.replace_payload(plain);
        }
        // No protobuf message or JSON starts as a gzip stream does.
        let is_gzipped = incoming.payload().starts_with(&GZIP_MAGIC) && self.dialect.has_gzipped_packets();
        let body = if is_gzipped || !self.dialect.framer(from).spare.is_empty() {
            self.join_body(from, incoming, Head::default(), is_gzipped, inflater)?
        } else {
            incoming.payload()
        };
        Ok(Head { id: self.id_in_body(from, body), ..Head::default() })
    }

    pub(super) fn id_in_body(&self, from: Side, body: &[u8]) -> u32 {
        if self.dialect.framer(from).id == Id::Matched {
            return self.codec().matching_id(self.state(from), from, body);
        }
        // As in protobuf, the last member counts. Where none is known, the last field stands for it.
        let is_known = |id| self.dialect.schema().by_id(self.state(from), from, id).is_some();
        field_numbers(body).max_by_key(|&id| is_known(id)).unwrap_or(0)
    }

    /// Finishes a frame that has just been identified, and follows its rules.
    #[inline(always)]
    pub(super) fn deliver<'f>(
        &mut self,
        from: Side,
        incoming: Incoming<'f>,
        head: Head,
        index: PacketIndex,
        inflater: &'f mut Inflater,
    ) -> Result<Frame<'f>, FrameError> {
        let is_gzipped = self.dialect.rules(index).is_gzipped;
        let framer = self.dialect.framer(from);
        // A foreign datagram is all payload.
        let has_spare = !framer.spare.is_empty() && incoming.payload_at != 0;
        let envelope = Envelope {
            contained: incoming.is_contained,
            other_kind: incoming.other_kind,
            ..framer.envelope(&incoming.bytes)
        };
        let body = if is_gzipped || has_spare {
            self.join_body(from, &incoming, head, is_gzipped, inflater)?
        } else if head.inflated_size != 0 {
            &inflater.finish(incoming.payload(), head.inflated_size)?[head.id_width..]
        } else {
            let bytes = match incoming.bytes {
                Cow::Borrowed(bytes) => bytes,
                Cow::Owned(bytes) => inflater.keep(bytes),
            };
            &bytes[incoming.payload_at + head.id_width..]
        };
        let frame =
            Frame { from, state: self.state(from), id: head.id, index, body, envelope, encoding: self.encoding };
        self.follow(index, body, Some(from))?;
        Ok(frame)
    }

    /// A body that does not lie in one piece: the header's spare bytes, and then the rest, which may be gzipped.
    #[inline(never)]
    fn join_body<'f>(
        &self,
        from: Side,
        incoming: &Incoming,
        head: Head,
        is_gzipped: bool,
        inflater: &'f mut Inflater,
    ) -> Result<&'f [u8], FrameError> {
        let mut body = inflater.spare_buffer();
        body.extend(self.dialect.framer(from).spare.iter().map(|&at| incoming.bytes[at]));
        let payload = match head.inflated_size {
            0 => incoming.payload(),
            size => inflater.finish(incoming.payload(), size)?,
        };
        if is_gzipped {
            decompress(Compression::Gzip, &payload[head.id_width..], self.dialect.max_inflated, &mut body)?;
        } else {
            body.extend_from_slice(&payload[head.id_width..]);
        }
        Ok(inflater.keep(body))
    }
}
