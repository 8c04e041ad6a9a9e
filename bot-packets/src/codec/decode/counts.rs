//! Decodes what has a count: lists, and the bytes of texts and byte strings.

use super::Decoder;
use crate::codec::tape::Node;
use crate::codec::{Data, DecodeFault, Decoded, Within};
use crate::schema::{Count, Presence, Sym, Type};

impl<'a> Decoder<'a> {
    /// Refuses a count that the rest of the packet could not hold at a byte an item.
    pub fn checked_count(&self, count: i64) -> Decoded<usize> {
        let left = self.reader.rest().len();
        Ok(usize::try_from(count).ok().filter(|&count| count <= left).ok_or(DecodeFault::BadCount { count, left })?)
    }

    /// `None` for the kinds of count that only the items reveal.
    fn known_count(&mut self, count: Count) -> Decoded<Option<i64>> {
        Ok(match count {
            Count::Prefix(int) => Some(self.reader.int(int)?),
            Count::Fixed(count) => Some(count as i64),
            Count::Field(path) => Some(self.tape.scope.count(path)),
            Count::Rest | Count::Until(_) | Count::Chained => None,
        })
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
