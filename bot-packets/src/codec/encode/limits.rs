//! Starts the encoder, and stops it when a packet grows too large. A few tables that hold each other twice can stand
//! for terabytes, so the size is checked as the packet is written, not afterwards.

use super::{Encoder, Fit};
use crate::codec::error::{EncodeError, EncodeFault, Encoded, Trail};
use crate::codec::scope::Scope;
use crate::codec::{Codec, MAX_DEPTH, MAX_VALUES, Source, Writer};
use crate::schema::{PacketDef, RecordId};

/// The longest body that is written where no frame limit is known.
const DEFAULT_LIMIT: usize = 256 << 20;
/// Stops values that take no bytes. A record in a list is entered twice, as an item and as a record.
const MAX_STEPS: usize = 2 * MAX_VALUES;

/// What one packet may take, and has taken.
pub(super) struct Budget {
    /// Where the body starts in the output.
    start: usize,
    limit: usize,
    depth: usize,
    steps: usize,
}

impl Codec<'_> {
    /// Appends a packet's body, of up to 256 MiB, to `out`, which is left as it was on failure.
    pub fn encode(self, def: &PacketDef, fields: &impl Source, fit: Fit, out: &mut Vec<u8>) -> Result<(), EncodeError> {
        self.encode_within(def, fields, fit, DEFAULT_LIMIT, out)
    }

    /// As [`Codec::encode`], but gives up soon after the body has passed `limit` bytes.
    pub fn encode_within(
        self,
        def: &PacketDef,
        fields: &impl Source,
        fit: Fit,
        limit: usize,
        out: &mut Vec<u8>,
    ) -> Result<(), EncodeError> {
        fields.begin_packet(def.index, self.encoding, limit);
        let start = out.len();
        let mut encoder = self.encoder(fit, limit, out);
        encoder.conditions = &def.conditions;
        encoder.record_with_tail(def.record, fields).map_err(|trail| {
            out.truncate(start);
            let Trail { path, fault } = *trail;
            EncodeError { packet: def.name.clone(), path, fault }
        })
    }
}

impl<'a> Codec<'a> {
    #[inline]
    pub(in crate::codec) fn encoder(self, fit: Fit, limit: usize, out: &'a mut Vec<u8>) -> Encoder<'a> {
        Encoder {
            codec: self,
            fit,
            budget: Budget { start: out.len(), limit, depth: 0, steps: 0 },
            writer: Writer::new(out),
            scope: Scope::default(),
            conditions: &[],
            record: RecordId::NBT,
        }
    }
}

impl Encoder<'_> {
    /// Fails if `more` bytes would take the body over its limit.
    #[inline]
    pub(super) fn check_room(&self, more: usize) -> Encoded {
        if self.writer.bytes.len() - self.budget.start + more > self.budget.limit {
            return Err(EncodeFault::TooLarge { limit: self.budget.limit }.into());
        }
        Ok(())
    }

    /// Enters a record, or an item of a list.
    pub fn nested<T>(&mut self, walk: impl FnOnce(&mut Self) -> Encoded<T>) -> Encoded<T> {
        self.budget.depth += 1;
        self.budget.steps += 1;
        if self.budget.depth > MAX_DEPTH {
            return Err(EncodeFault::TooDeep.into());
        }
        if self.budget.steps > MAX_STEPS {
            return Err(EncodeFault::TooManyValues.into());
        }
        self.check_room(0)?;
        let outcome = walk(self);
        self.budget.depth -= 1;
        outcome
    }
}
