//! `encrypt` and `decrypt` of `sockbot.crypto`. The key's length picks AES-128, AES-192 or AES-256.

use aes::cipher::block_padding::Pkcs7;
use aes::cipher::consts::{U12, U16};
use aes::cipher::{
    BlockCipherDecrypt, BlockCipherEncrypt, BlockModeDecrypt, BlockModeEncrypt, BlockSizeUser, InnerIvInit, KeyInit,
    StreamCipher,
};
use aes::{Aes128, Aes192, Aes256, Block};
use aes_gcm::AesGcm;
use aes_gcm::aead::{Aead, Payload};
use mlua::{BString, BorrowedBytes, BorrowedStr, Error, Lua, Table};

use super::choose;

#[derive(Clone, Copy)]
enum Mode {
    Cbc,
    Ctr,
    Ecb,
    Gcm,
}

const MODES: [(&str, Mode); 4] =
    [("aes-cbc", Mode::Cbc), ("aes-ctr", Mode::Ctr), ("aes-ecb", Mode::Ecb), ("aes-gcm", Mode::Gcm)];

#[derive(Clone, Copy, PartialEq)]
enum Way {
    Encrypt,
    Decrypt,
}

/// The mode, the key, the IV, the bytes, and what GCM signs besides them.
type Arguments = (BorrowedStr, BorrowedBytes, Option<BorrowedBytes>, BorrowedBytes, Option<BorrowedBytes>);

struct Job<'a> {
    way: Way,
    mode: Mode,
    key: &'a [u8],
    iv: &'a [u8],
    bytes: &'a [u8],
    also_signed: &'a [u8],
}

pub(super) fn add(lua: &Lua, library: &Table) -> mlua::Result<()> {
    library.set("encrypt", lua.create_function(|_, arguments| apply(Way::Encrypt, arguments))?)?;
    library.set("decrypt", lua.create_function(|_, arguments| apply(Way::Decrypt, arguments))?)
}

fn apply(way: Way, (mode, key, iv, bytes, also_signed): Arguments) -> mlua::Result<BString> {
    let mode = choose("cipher", &MODES, &mode)?;
    if also_signed.is_some() && !matches!(mode, Mode::Gcm) {
        return Err(Error::runtime("only `aes-gcm` signs further bytes"));
    }
    let iv = iv.as_deref().unwrap_or_default();
    let job = Job { way, mode, key: &key, iv, bytes: &bytes, also_signed: also_signed.as_deref().unwrap_or_default() };
    let outcome = match key.len() {
        16 => job.run::<Aes128>(),
        24 => job.run::<Aes192>(),
        32 => job.run::<Aes256>(),
        length => Err(format!("an AES key has 16, 24 or 32 bytes, not {length}")),
    };
    outcome.map(BString::from).map_err(Error::runtime)
}

impl Job<'_> {
    fn run<C>(&self) -> Result<Vec<u8>, String>
    where
        C: KeyInit + BlockCipherEncrypt + BlockCipherDecrypt + BlockSizeUser<BlockSize = U16>,
    {
        let cipher = C::new_from_slice(self.key).expect("the key's length has picked the cipher");
        match (self.mode, self.way) {
            (Mode::Cbc, Way::Encrypt) => {
                Ok(cbc::Encryptor::inner_iv_init(cipher, &self.iv::<16>()?.into())
                    .encrypt_padded_vec::<Pkcs7>(self.bytes))
            }
            (Mode::Cbc, Way::Decrypt) => cbc::Decryptor::inner_iv_init(cipher, &self.iv::<16>()?.into())
                .decrypt_padded_vec::<Pkcs7>(self.bytes)
                .map_err(|_| "the padding is wrong, so the key is wrong or the bytes are damaged".into()),
            (Mode::Ctr, _) => {
                let mut bytes = self.bytes.to_vec();
                let core = ctr::CtrCore::inner_iv_init(cipher, &self.iv::<16>()?.into());
                ctr::Ctr128BE::<C>::from_core(core).apply_keystream(&mut bytes);
                Ok(bytes)
            }
            (Mode::Ecb, way) => {
                self.iv::<0>()?;
                let mut bytes = self.bytes.to_vec();
                match (Block::slice_as_chunks_mut(&mut bytes), way) {
                    ((blocks, []), Way::Encrypt) => cipher.encrypt_blocks(blocks),
                    ((blocks, []), Way::Decrypt) => cipher.decrypt_blocks(blocks),
                    _ => return Err(format!("`aes-ecb` takes whole blocks of 16 bytes, not {}", self.bytes.len())),
                }
                Ok(bytes)
            }
            (Mode::Gcm, way) => {
                let gcm = AesGcm::<C, U12>::from(cipher);
                let nonce = self.iv::<12>()?.into();
                let payload = Payload { msg: self.bytes, aad: self.also_signed };
                let outcome =
                    if way == Way::Encrypt { gcm.encrypt(&nonce, payload) } else { gcm.decrypt(&nonce, payload) };
                outcome.map_err(|_| "the tag does not match, so the key is wrong or the bytes are damaged".into())
            }
        }
    }

    fn iv<const LENGTH: usize>(&self) -> Result<[u8; LENGTH], String> {
        self.iv.try_into().map_err(|_| format!("this cipher's IV has {LENGTH} bytes, not {}", self.iv.len()))
    }
}
