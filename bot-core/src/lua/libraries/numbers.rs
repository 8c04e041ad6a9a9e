//! The modular arithmetic of `sockbot.crypto`, as SRP, Diffie-Hellman and plain RSA need it.
//!
//! A number is its big-endian bytes, and a result has no leading zeros.

use crypto_bigint::{BoxedUint, NonZero, Odd};
use mlua::{BString, BorrowedBytes, Error, Lua, Table, Value};

/// In bytes. The watchdog cannot stop a library call, and one of this size takes a fraction of a second.
const LONGEST: usize = 1024;

type Operation = fn(&BoxedUint, &BoxedUint, &NonZero<BoxedUint>) -> mlua::Result<BoxedUint>;

const OPERATIONS: [(&str, Operation); 4] = [
    ("modadd", |a, b, modulus| Ok(a.rem(modulus).add_mod(&b.rem(modulus), modulus))),
    ("modsub", |a, b, modulus| Ok(a.rem(modulus).sub_mod(&b.rem(modulus), modulus))),
    ("modmul", |a, b, modulus| Ok(a.rem(modulus).mul_mod(&b.rem(modulus), modulus))),
    ("modpow", power),
];

pub(super) fn add(lua: &Lua, library: &Table) -> mlua::Result<()> {
    for (name, operation) in OPERATIONS {
        let function = move |_: &Lua, (a, b, modulus): (Value, Value, Value)| {
            let modulus = NonZero::new(number(&modulus)?).into_option();
            let modulus = modulus.ok_or_else(|| Error::runtime("the modulus cannot be zero"))?;
            let bytes = operation(&number(&a)?, &number(&b)?, &modulus)?.to_be_bytes();
            Ok(BString::from(without_leading_zeros(&bytes)))
        };
        library.set(name, lua.create_function(function)?)?;
    }
    Ok(())
}

fn power(base: &BoxedUint, exponent: &BoxedUint, modulus: &NonZero<BoxedUint>) -> mlua::Result<BoxedUint> {
    let odd = Odd::new(modulus.as_ref().clone()).into_option();
    let odd = odd.ok_or_else(|| Error::runtime("`modpow` needs an odd modulus"))?;
    Ok(base.rem(modulus).pow_mod(exponent, &odd))
}

fn without_leading_zeros(bytes: &[u8]) -> &[u8] {
    &bytes[bytes.iter().take_while(|&&byte| byte == 0).count()..]
}

fn number(value: &Value) -> mlua::Result<BoxedUint> {
    let bytes: BorrowedBytes = match value {
        Value::Integer(small @ 0..) => return Ok(BoxedUint::from(*small as u64)),
        Value::String(text) => text.as_bytes(),
        _ => return Err(Error::runtime("a large number is a string of big-endian bytes, or an integer from 0")),
    };
    match without_leading_zeros(&bytes) {
        [] => Ok(BoxedUint::zero()),
        digits if digits.len() <= LONGEST => Ok(BoxedUint::from_be_slice_vartime(digits)),
        digits => Err(Error::runtime(format!("a number of {} bytes is over the limit of {LONGEST}", digits.len()))),
    }
}
