//! Encodes what has a count: lists, values of a stated size, and the bytes of texts and byte strings.

use super::{Encoder, Fit};
use crate::Encoding;
use crate::codec::error::{EncodeFault, Encoded, Trail, Within};
use crate::codec::scope::Bound;
use crate::codec::writer::Packing;
use crate::codec::{Arg, Input, MAX_VALUES, Source, text};
use crate::schema::{Count, Enclosure, Formula, Int, Sym, Type};

impl Encoder<'_> {
    pub(super) fn text(
        &mut self,
        key: Sym,
        count: Count,
        encoding: &'static Encoding,
        source: &impl Source,
    ) -> Encoded {
        let (text, schema) = (self.string(source)?, self.codec.schema);
        let lacking = || EncodeFault::Unwritable(format!("the text has a character that {} lacks", encoding.name()));
        let bytes = text::encode(text, encoding).ok_or_else(lacking)?;
        self.bind(Sym::NONE, key, || Bound { number: None, label: schema.symbol(text) });
        if let Count::Until(end) = count
            && let Some(last) = text::wide_end(end, encoding)
        {
            if bytes.as_chunks().0.contains(&last) {
                return Err(ends_early(end));
            }
            return self.run(&[&bytes[..], &last].concat(), Count::Rest);
        }
        self.run(&bytes, count)
    }

    /// Puts what `write` writes into a bit stream, or behind its size.
    pub(super) fn enclosed<T>(
        &mut self,
        enclosure: Enclosure,
        write: impl FnOnce(&mut Self) -> Encoded<T>,
    ) -> Encoded<T> {
        let start = self.writer.bytes.len();
        if let Enclosure::Bits(order) = enclosure {
            self.writer.packing = Some(Packing { order, free: 0 });
        }
        // The size may consult a field that one within has the name of.
        let outer = self.scope.mark();
        let written = write(self)?;
        self.writer.packing = None;
        if let Enclosure::Sized(count) = enclosure {
            let mut bytes = self.writer.bytes.split_off(start);
            if let Count::Fixed(size) = count {
                bytes.resize(size.max(bytes.len()), 0);
            }
            let inner = self.scope.split_off(outer);
            self.run(&bytes, count)?;
            self.scope.append(inner);
        }
        Ok(written)
    }

    fn computed_count(&mut self, length: usize, formula: &Formula) -> Encoded {
        let field = |path| self.scope.count(path);
        let Some(int) = formula.prefix() else {
            let unknown = || EncodeFault::Unwritable("the count overflows or divides by zero".into());
            return match formula.count(0, &field).ok_or_else(unknown)? {
                expected if expected == length as i64 => Ok(()),
                expected => Err(EncodeFault::WrongLength { found: length, expected }.into()),
            };
        };
        let prefix = formula.prefix_for(length as i64, &field).filter(|&prefix| int.range().contains(&prefix.into()));
        let unstatable = || EncodeFault::Unwritable(format!("no `{int}` before it gives the length {length}"));
        self.writer.int(int, prefix.ok_or_else(unstatable)?);
        Ok(())
    }

    /// Writes a length that is a prefix, and checks one that is known in another way.
    pub fn count(&mut self, length: usize, count: Count) -> Encoded {
        match (count, self.dictated(count)) {
            (Count::Prefix(int), _) if int.extend(length as u64) == length as i64 => {
                self.writer.int(int, length as i64)
            }
            (Count::Prefix(int), _) => {
                return Err(EncodeFault::TooLong { found: length, limit: *int.range().end() }.into());
            }
            (Count::Computed(id), _) => return self.computed_count(length, self.codec.schema.formula(id)),
            (Count::Chained, _) if length == 0 => {
                return Err(EncodeFault::Unwritable("the list cannot be empty".into()).into());
            }
            (_, Some(expected)) if expected != length as i64 => {
                return Err(EncodeFault::WrongLength { found: length, expected }.into());
            }
            _ => {}
        }
        Ok(())
    }

    #[inline]
    fn dictated(&self, count: Count) -> Option<i64> {
        match count {
            Count::Fixed(length) => Some(length as i64),
            Count::Field(path) => Some(self.scope.count(path)),
            Count::Computed(id) => {
                let formula = Some(self.codec.schema.formula(id)).filter(|formula| formula.prefix().is_none());
                formula?.count(0, &|path| self.scope.count(path))
            }
            _ => None,
        }
    }

    pub fn run(&mut self, bytes: &[u8], count: Count) -> Encoded {
        self.count(bytes.len(), count)?;
        self.check_room(bytes.len())?;
        self.writer.put(bytes);
        match count {
            Count::Until(end) if bytes.contains(&end) => Err(ends_early(end)),
            Count::Until(end) => {
                self.writer.put(&[end]);
                Ok(())
            }
            _ => Ok(()),
        }
    }

    pub(super) fn list<S: Source>(&mut self, item: &Type, count: Count, source: &S) -> Encoded {
        match (source.input(), item) {
            (Input::Bytes(bytes), Type::Int(Int { bits: 8, .. })) => self.run(bytes, count),
            (Input::Absent, _) if self.fit == Fit::Loose => {
                let length = self.dictated(count).unwrap_or(matches!(count, Count::Chained).into());
                self.items(item, count, std::iter::repeat_n(Arg::ABSENT, (length as usize).min(MAX_VALUES)))
            }
            _ => self.expect_list(source).and_then(|()| self.items(item, count, source.items())),
        }
    }

    fn items(&mut self, ty: &Type, count: Count, items: impl ExactSizeIterator<Item = impl Source>) -> Encoded {
        let length = items.len();
        self.count(length, count)?;
        for (index, item) in items.enumerate() {
            let start = self.writer.bytes.len();
            let outcome = self.nested(|encoder| encoder.value(Sym::NONE, ty, &item)).and_then(|()| {
                match (count, self.writer.bytes.get_mut(start)) {
                    (Count::Until(end), Some(first)) if *first == end => return Err(ends_early(end)),
                    (Count::Chained, Some(0x80..)) => {
                        return Err(EncodeFault::Unwritable("the first byte of an item must be 0 to 127".into()).into());
                    }
                    (Count::Chained, Some(first)) if index + 1 < length => *first |= 0x80,
                    _ => {}
                }
                Ok(())
            });
            outcome.map_err(|trail| trail.in_item(index))?;
        }
        if let Count::Until(end) = count {
            self.writer.put(&[end]);
        }
        Ok(())
    }
}

fn ends_early(end: u8) -> Box<Trail<EncodeFault>> {
    EncodeFault::Unwritable(format!("the byte {end} cannot stand here, since it marks the end")).into()
}
