//! The types that the fields of a packet to send can have.

use super::spec::{Declared, Kind};
use crate::{Arg, ToArg, Value};

/// A packet to send, declared as `client`.
///
/// Encode it with [`Fit::Loose`](crate::Fit::Loose): [`check`](super::check) has made sure that only what the
/// declaration names as `zero` is left out.
pub trait Outgoing: Declared + ToArg {}

/// A type that a field of a `client` or `part` can be declared with.
pub trait Supply: ToArg {
    /// What the schema must take.
    const KIND: Kind;
}

macro_rules! supply {
    ($($kind:ident: $($ty:ty),+;)*) => {
        $($(impl Supply for $ty {
            const KIND: Kind = Kind::$kind;
        })+)*
    };
}

supply! {
    Bool: bool;
    Integer: u8, i8, u16, i16, u32, i32, u64, i64, usize;
    Number: f32, f64;
    Text: str, String;
    Bytes: [u8];
    Any: Value<'_>, Arg<'_>;
}

impl<T: Supply + ?Sized> Supply for &T {
    const KIND: Kind = T::KIND;
}

impl<T: Supply> Supply for Option<T> {
    const KIND: Kind = Kind::Optional(&T::KIND);
}

impl<T: Supply> Supply for Vec<T> {
    const KIND: Kind = Kind::List(&T::KIND);
}
