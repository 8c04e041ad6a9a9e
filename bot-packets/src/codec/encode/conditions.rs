//! Fills in the values that a packet's name stands for, so that a sender gives only the others.

use super::Encoder;
use crate::codec::{Arg, EncodeFault, Encoded, Input, Source};
use crate::schema::{Constant, Field, Native, Sym, Test, Type};

impl<'a> Encoder<'a> {
    #[inline]
    pub(super) fn test_of(&self, key: Sym) -> Option<&'a Test> {
        self.conditions.iter().find(|condition| condition.key == key).map(|condition| &condition.test)
    }

    /// What to write in place of a member that was not given. One that was given must not gainsay the packet's name.
    #[inline]
    pub(super) fn stand_in(&self, key: Sym, given: Input) -> Encoded<Option<Arg<'a>>> {
        let constant = match self.test_of(key) {
            Some(Test::Equals(Constant::Bool(value))) => Input::Bool(*value),
            Some(Test::Equals(Constant::Int(number))) => Input::Int((*number).into()),
            Some(Test::Equals(Constant::Text(text))) => Input::Text(self.codec.schema.name(*text)),
            Some(Test::Within(_)) if given == Input::Absent => return Ok(Some(Arg::Fields(&[]))),
            Some(Test::Present) if given == Input::Absent => return Ok(Some(Arg::Plain(Input::Null))),
            _ => return Ok(None),
        };
        let agrees = match (given, constant) {
            (Input::Absent, _) => true,
            (Input::Bytes(bytes), Input::Text(text)) => bytes == text.as_bytes(),
            // An enum's label may be given for its number, and the other way round.
            (Input::Text(_) | Input::Bytes(_), Input::Int(_)) | (Input::Int(_), Input::Text(_)) => true,
            _ => given == constant,
        };
        if agrees {
            return Ok(Some(Arg::Plain(constant)));
        }
        Err(EncodeFault::Unwritable("the packet's name stands for another value; leave it out".into()).into())
    }

    /// Runs `write` with the conditions on that member's own members.
    pub(super) fn within<T>(&mut self, key: Sym, write: impl FnOnce(&mut Self) -> T) -> T {
        let inner = if let Some(Test::Within(inner)) = self.test_of(key) { &inner[..] } else { &[] };
        let outer = std::mem::replace(&mut self.conditions, inner);
        let written = write(self);
        self.conditions = outer;
        written
    }

    #[inline(never)]
    pub(super) fn field_under_conditions(&mut self, field: &Field, member: &impl Source) -> Encoded {
        let stand_in = self.stand_in(field.name, member.input())?;
        let is_document = matches!(field.ty.unwrapped(), Type::Native(Native::Document(_)));
        self.within(field.name, |encoder| match (stand_in, field.default) {
            (Some(Arg::Plain(Input::Null)), _) if !is_document => Err(EncodeFault::Missing.into()),
            (Some(stand_in), _) => encoder.value(field.name, &field.ty, &stand_in),
            (None, Some(default)) if member.input() == Input::Absent => encoder.default(field, default),
            (None, _) => encoder.value(field.name, &field.ty, member),
        })
    }
}
