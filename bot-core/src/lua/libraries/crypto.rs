//! `sockbot.crypto`: hashes, HMAC, text forms of bytes and random bytes, with the functions of `aes` and `numbers`.

use base64::Engine;
use base64::alphabet::{STANDARD, URL_SAFE};
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use hmac::digest::Digest;
use hmac::{EagerHash, Hmac, KeyInit, Mac};
use mlua::{BString, BorrowedBytes, BorrowedStr, Error, Lua, Table};

use super::choose;

const MOST_RANDOM_BYTES: usize = 1 << 20;

const ANY_PADDING: GeneralPurposeConfig =
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent);
static BASE64: GeneralPurpose = GeneralPurpose::new(&STANDARD, ANY_PADDING);
static BASE64_URL: GeneralPurpose = GeneralPurpose::new(&URL_SAFE, ANY_PADDING.with_encode_padding(false));

#[derive(Clone, Copy)]
struct Hash {
    digest: fn(&[u8]) -> Vec<u8>,
    hmac: fn(&[u8], &[u8]) -> Vec<u8>,
}

const HASHES: [(&str, Hash); 5] = [
    ("md5", Hash::of::<md5::Md5>()),
    ("sha1", Hash::of::<sha1::Sha1>()),
    ("sha256", Hash::of::<sha2::Sha256>()),
    ("sha384", Hash::of::<sha2::Sha384>()),
    ("sha512", Hash::of::<sha2::Sha512>()),
];

impl Hash {
    const fn of<D: Digest + EagerHash>() -> Hash {
        Hash {
            digest: |bytes| D::digest(bytes).to_vec(),
            hmac: |key, bytes| {
                let mac = Hmac::<D>::new_from_slice(key).expect("HMAC takes a key of any length");
                mac.chain_update(bytes).finalize().into_bytes().to_vec()
            },
        }
    }
}

pub(super) fn open(lua: &Lua) -> mlua::Result<Table> {
    let library = lua.create_table()?;
    library.set("hash", lua.create_function(hash)?)?;
    library.set("hmac", lua.create_function(hmac)?)?;
    library.set("crc32", lua.create_function(|_, bytes: BorrowedBytes| Ok(crc32fast::hash(&bytes)))?)?;
    library.set("hex", lua.create_function(|_, bytes: BorrowedBytes| Ok(hex::encode(&*bytes)))?)?;
    library.set("unhex", lua.create_function(unhex)?)?;
    library.set("base64", lua.create_function(base64)?)?;
    library.set("unbase64", lua.create_function(unbase64)?)?;
    library.set("random", lua.create_function(random)?)?;
    super::aes::add(lua, &library)?;
    super::numbers::add(lua, &library)?;
    Ok(library)
}

fn hash(_: &Lua, (name, bytes): (BorrowedStr, BorrowedBytes)) -> mlua::Result<BString> {
    Ok((choose("hash", &HASHES, &name)?.digest)(&bytes).into())
}

fn hmac(_: &Lua, (name, key, bytes): (BorrowedStr, BorrowedBytes, BorrowedBytes)) -> mlua::Result<BString> {
    Ok((choose("hash", &HASHES, &name)?.hmac)(&key, &bytes).into())
}

fn unhex(_: &Lua, text: BorrowedBytes) -> mlua::Result<BString> {
    hex::decode(&*text).map(BString::from).map_err(|error| Error::runtime(format!("this is not hexadecimal: {error}")))
}

fn alphabet(name: Option<BorrowedStr>) -> mlua::Result<&'static GeneralPurpose> {
    name.map_or(Ok(&BASE64), |name| choose("alphabet", &[("standard", &BASE64), ("url", &BASE64_URL)], &name))
}

fn base64(_: &Lua, (bytes, name): (BorrowedBytes, Option<BorrowedStr>)) -> mlua::Result<String> {
    Ok(alphabet(name)?.encode(&*bytes))
}

fn unbase64(_: &Lua, (text, name): (BorrowedBytes, Option<BorrowedStr>)) -> mlua::Result<BString> {
    let bytes = alphabet(name)?.decode(&*text);
    bytes.map(BString::from).map_err(|error| Error::runtime(format!("this is not base64: {error}")))
}

fn random(_: &Lua, count: usize) -> mlua::Result<BString> {
    if count > MOST_RANDOM_BYTES {
        return Err(Error::runtime(format!("`random` gives at most {MOST_RANDOM_BYTES} bytes")));
    }
    let mut bytes = vec![0; count];
    getrandom::fill(&mut bytes).map_err(Error::runtime)?;
    Ok(bytes.into())
}
