//! Turns what a source holds into what a field needs, or says why it cannot.

use std::borrow::Cow;
use std::fmt::Display;

use super::{Encoder, Fit};
use crate::codec::{EncodeFault, Encoded, Input, Source};
use crate::schema::Int;

pub(crate) fn out_of_range<T>(value: impl Display, low: impl Display, high: impl Display) -> Encoded<T> {
    Err(EncodeFault::OutOfRange { value: value.to_string(), range: format!("{low} to {high}") }.into())
}

/// A slow library call, which the compiler would otherwise make for every integer.
#[cold]
#[inline(never)]
fn wide_as_f64(value: i128) -> f64 {
    value as f64
}

impl Encoder<'_> {
    /// The answer to an input of the wrong kind: an error, unless it is absent and that is allowed.
    fn mismatch<T: Default>(&self, found: Input, expected: &'static str) -> Encoded<T> {
        match (found, self.fit) {
            (Input::Absent, Fit::Loose) => Ok(T::default()),
            (Input::Absent, Fit::Exact) => Err(EncodeFault::Missing.into()),
            _ => Err(EncodeFault::WrongKind { expected, found: found.kind() }.into()),
        }
    }

    pub fn expect_record(&self, source: &impl Source) -> Encoded {
        match source.input() {
            Input::Record | Input::Table => Ok(()),
            other => self.mismatch(other, "named fields"),
        }
    }

    pub fn expect_list(&self, source: &impl Source) -> Encoded {
        match source.input() {
            Input::List => Ok(()),
            // Any other key would be dropped without a word.
            Input::Table if source.member_count() == source.items().len() => Ok(()),
            Input::Table => self.mismatch(Input::Other("a table with other keys than 1, 2, 3…"), "a list"),
            other => self.mismatch(other, "a list"),
        }
    }

    #[inline]
    pub fn boolean(&self, source: &impl Source) -> Encoded<bool> {
        match source.input() {
            Input::Bool(value) => Ok(value),
            other => self.mismatch(other, "true or false"),
        }
    }

    #[inline(always)]
    pub fn integer<S: Source>(&self, int: Int, source: &S) -> Encoded<i64> {
        // Nearly all are small enough to check without 128-bit arithmetic.
        if let Input::Int(value) = source.input()
            && let Ok(value) = i64::try_from(value)
            && int.extend(value as u64) == value
            && (int.signed || value >= 0)
        {
            return Ok(value);
        }
        self.unusual_integer(int, source)
    }

    #[cold]
    fn unusual_integer<S: Source>(&self, int: Int, source: &S) -> Encoded<i64> {
        let value = match source.input() {
            Input::Int(value) if S::WRAPS_U64 && int.bits == 64 => return Ok(value as i64),
            Input::Int(value) => value,
            Input::Float(value) if value.fract() == 0.0 => value as i128,
            other => return self.mismatch(other, "an integer"),
        };
        let range = int.range();
        if range.contains(&value) { Ok(value as i64) } else { out_of_range(value, range.start(), range.end()) }
    }

    #[inline]
    pub fn double(&self, source: &impl Source) -> Encoded<f64> {
        match source.input() {
            Input::Float(value) => Ok(value),
            Input::Int(value) => Ok(i64::try_from(value).map_or_else(|_| wide_as_f64(value), |value| value as f64)),
            Input::Text("NaN") => Ok(f64::NAN),
            Input::Text("inf") => Ok(f64::INFINITY),
            Input::Text("-inf") => Ok(f64::NEG_INFINITY),
            other => self.mismatch(other, "a number"),
        }
    }

    #[inline]
    pub fn single(&self, source: &impl Source) -> Encoded<f32> {
        let value = self.double(source)?;
        if value.is_finite() && (value as f32).is_infinite() {
            return out_of_range(format!("{value:e}"), format!("{:e}", f32::MIN), format!("{:e}", f32::MAX));
        }
        Ok(value as f32)
    }

    pub fn string<'s>(&self, source: &'s impl Source) -> Encoded<&'s str> {
        match source.input() {
            Input::Text(text) => Ok(text),
            Input::Bytes(bytes) => {
                str::from_utf8(bytes).or_else(|_| self.mismatch(Input::Other("bytes that are not UTF-8"), "text"))
            }
            other => self.mismatch(other, "text"),
        }
    }

    pub fn bytes<'s>(&self, source: &'s impl Source) -> Encoded<Cow<'s, [u8]>> {
        match source.input() {
            Input::Bytes(bytes) => Ok(bytes.into()),
            Input::Text(text) => {
                hex::decode(text).map(Cow::from).or_else(|_| self.mismatch(Input::Other("other text"), "bytes in hex"))
            }
            Input::List => source.items().map(|item| self.integer(Int::U8, &item).map(|byte| byte as u8)).collect(),
            other => self.mismatch(other, "bytes"),
        }
    }
}
