//! Decodes what has a count: lists, values of a stated size, and the bytes of texts and byte strings.

use super::Decoder;
use crate::Encoding;
use crate::codec::tape::Node;
use crate::codec::{Data, DecodeFault, Decoded, Within, text};
use crate::schema::{Count, Enclosure, FormulaId, Presence, Sym, Type};

impl<'a> Decoder<'a> {
    /// Refuses a count that the rest of the packet could not hold at a byte an item.
    pub fn checked_count(&self, count: i64) -> Decoded<usize> {
        let left = self.reader.rest().len();
        Ok(usize::try_from(count).ok().filter(|&count| count <= left).ok_or(DecodeFault::BadCount { count, left })?)
    }

    /// `None` for the kinds of count that only the items reveal.
    #[inline]
    pub(super) fn known_count(&mut self, count: Count) -> Decoded<Option<i64>> {
        Ok(match count {
            Count::Prefix(int) => Some(self.reader.int(int)?),
            Count::Fixed(count) => Some(count as i64),
            Count::Field(path) => Some(self.tape.scope.count(path)),
            Count::Computed(formula) => Some(self.computed_count(formula)?),
            Count::Rest | Count::Until(_) | Count::Chained => None,
        })
    }

    #[inline(never)]
    fn computed_count(&mut self, formula: FormulaId) -> Decoded<i64> {
        let formula = self.codec.schema.formula(formula);
        let prefix = formula.prefix().map(|int| self.int(int)).transpose()?;
        let field = |path| self.tape.scope.count(path);
        let count = formula.count(prefix.unwrap_or(0), &field).ok_or(DecodeFault::BadNumber)?;
        // After a division, several prefixes give one count.
        self.reader.irregular |= prefix.is_some() && formula.prefix_for(count, &field) != prefix;
        Ok(count)
    }

    #[inline(never)]
    pub(super) fn encoded_text(&mut self, key: Sym, count: Count, encoding: &'static Encoding) -> Decoded {
        let bytes = if let Count::Until(end) = count
            && let Some(last) = text::wide_end(end, encoding)
        {
            let units = self.reader.rest().as_chunks().0.iter().position(|&unit| unit == last);
            let length = 2 * units.ok_or(DecodeFault::Unterminated(end))?;
            &self.reader.take(length + 2)?[..length]
        } else {
            self.run(count)?
        };
        self.push_decoded(key, bytes, encoding);
        Ok(())
    }

    /// Without a key, the value's fields are merged.
    #[inline(never)]
    pub(super) fn enclosed(&mut self, key: Option<Sym>, enclosure: Enclosure, inner: &Type) -> Decoded {
        let count = match enclosure {
            Enclosure::Sized(count) => count,
            Enclosure::Bits(order) => return self.bit_stream(key, order, inner),
        };
        let length = self.run(count)?.len();
        let end = self.reader.position() - usize::from(matches!(count, Count::Until(_)));
        let window = self.reader.window(end - length..end);
        let outer = std::mem::replace(&mut self.reader, window);
        let keeps_tail = match (key, inner) {
            (Some(key), Type::Record(id)) => self.record_with_tail(key, *id).map(|()| true)?,
            (Some(key), _) => self.any(key, inner).map(|()| false)?,
            (None, _) => self.merged(inner).map(|()| false)?,
        };
        let window = std::mem::replace(&mut self.reader, outer);
        let is_padding = |byte: &u8| *byte == 0 && matches!(count, Count::Fixed(_));
        self.reader.irregular |= window.irregular || !(keeps_tail || window.rest().iter().all(is_padding));
        Ok(())
    }

    pub(super) fn run(&mut self, count: Count) -> Decoded<&'a [u8]> {
        let rest = self.reader.rest();
        if let Count::Until(end) = count {
            let length = rest.iter().position(|&byte| byte == end).ok_or(DecodeFault::Unterminated(end))?;
            return Ok(&self.reader.take(length + 1)?[..length]);
        }
        let length = self.known_count(count)?.map_or(Ok(rest.len()), |count| self.checked_count(count))?;
        Ok(self.reader.take(length)?)
    }

    /// Pushes a list of what `item` pushes while it returns true.
    pub fn items(&mut self, key: Sym, mut item: impl FnMut(&mut Self, usize) -> Decoded<bool>) -> Decoded {
        let (node, mut length) = (self.tape.nodes.len(), 0);
        self.container(key, Data::List(0), |decoder| {
            while item(decoder, length).map_err(|trail| trail.in_item(length))? {
                decoder.check_size()?;
                length += 1;
            }
            decoder.tape.nodes[node].data = Data::List(length as u32);
            Ok(())
        })
    }

    pub(super) fn list(&mut self, key: Sym, item: &Type, count: Count) -> Decoded {
        let known = match (self.known_count(count)?, item) {
            // These items can be empty on the wire, so only the cap on values bounds them.
            (Some(count @ 0..), Type::List(_) | Type::Switch(_) | Type::Optional(Presence::Trailing, _)) => {
                count as usize
            }
            (Some(count), _) => self.checked_count(count)?,
            (None, _) => 0,
        };
        let mut chain_goes_on = true;
        let node = self.tape.nodes.len();
        let outcome = self.items(key, |decoder, index| {
            let next = decoder.reader.rest().first().copied();
            let more = match count {
                Count::Rest => next.is_some(),
                Count::Until(end) if next.ok_or(DecodeFault::Unterminated(end))? == end => {
                    decoder.reader.take(1).is_err()
                }
                Count::Until(_) => true,
                Count::Chained if chain_goes_on => {
                    chain_goes_on = next.is_some_and(|byte| byte >= 0x80);
                    return decoder.chained_item(item).map(|()| true);
                }
                _ => index < known,
            };
            if more {
                decoder.any(Sym::NONE, item)?;
            }
            Ok(more)
        });
        if outcome.is_err() {
            self.keep_stated_length(node, known);
        }
        outcome
    }

    /// The item's first value is a byte, whose top bit belongs to the list.
    fn chained_item(&mut self, item: &Type) -> Decoded {
        let start = self.tape.nodes.len();
        self.chain_byte_end = self.reader.position() + 1;
        self.any(Sym::NONE, item)?;
        if let Some(Node { data: Data::Int(first), .. }) = self.tape.nodes[start..].iter_mut().find(|it| it.span == 0) {
            *first &= 0x7f;
        }
        Ok(())
    }
}
