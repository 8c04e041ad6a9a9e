//! Takes the secrets out of frames that are to be recorded or shown.

use std::sync::Arc;

use bot_packets::schema::manifest::Rule;
use bot_packets::{Codec, Secrets};

use crate::{Dialect, Interest, Relayed};

/// Masks a protocol's `secret` fields, and the values that are known to be secrets.
pub struct Masker {
    dialect: Arc<Dialect>,
    known: Arc<Secrets>,
    /// The packets that can have a `secret` field. `None` if there are none.
    with_secrets: Option<Interest>,
}

impl Masker {
    /// What it sees in `secret` fields is added to `known`, and so is masked from then on, on every connection.
    pub fn new(dialect: Arc<Dialect>, known: Arc<Secrets>) -> Masker {
        let mut with_secrets = None;
        for packet in dialect.schema().packets_with_secrets() {
            with_secrets.get_or_insert_with(|| Interest::none(dialect.schema())).extend([packet]);
        }
        Masker { dialect, known, with_secrets }
    }

    /// The frame's body without its secrets, or `None` if it has none.
    pub fn mask(&self, frame: &Relayed) -> Option<Vec<u8>> {
        let codec = Codec { schema: self.dialect.schema(), encoding: frame.encoding };
        let def = codec.schema.packets().get(frame.index.get());
        let can_hold_secrets = self.with_secrets.as_ref().is_some_and(|it| it.has(frame.index));
        let by_field = def.filter(|_| can_hold_secrets).and_then(|def| codec.mask(def, &frame.body, &self.known));
        let masked = if def.is_some() { by_field } else { self.mask_after_id(frame) };
        codec.mask_known(def, masked.as_deref().unwrap_or(&frame.body), &self.known).or(masked)
    }

    /// An id that has no definition may be no id at all, but the first letters of a password.
    fn mask_after_id(&self, frame: &Relayed) -> Option<Vec<u8>> {
        let big_endian = frame.id.to_be_bytes();
        let width = big_endian.iter().skip_while(|&&byte| byte == 0).count();
        let id = &big_endian[big_endian.len() - width..];
        if id.is_empty() || !id.iter().all(u8::is_ascii_graphic) {
            return None;
        }
        [id, &frame.id.to_le_bytes()[..width]].into_iter().find_map(|id| {
            let mut masked = self.known.mask_bytes(&[id, &frame.body].concat(), frame.encoding)?;
            (!masked.starts_with(id)).then(|| masked.split_off(width))
        })
    }

    /// Whether the protocol has a `secret` field, whose value may be known only once its frame is read.
    pub(super) fn has_secret_fields(&self) -> bool {
        self.with_secrets.is_some()
    }

    /// Whether a cipher, a layer or compression may hide a value from a search, though not from whoever has the protocol.
    pub(super) fn may_be_disguised(&self) -> bool {
        let manifest = &self.dialect.protocol.manifest;
        let disguises = |rule: &Rule| {
            rule.cipher.is_some() || rule.compress_from.is_some() || rule.gzip || rule.frames_in.is_some()
        };
        let is_transformed =
            manifest.cipher.is_some() || manifest.layer.is_some() || manifest.framing.compression.is_some();
        is_transformed || manifest.rules.iter().any(disguises)
    }

    pub(super) fn dialect(&self) -> &Arc<Dialect> {
        &self.dialect
    }

    pub(super) fn known(&self) -> &Secrets {
        &self.known
    }
}
