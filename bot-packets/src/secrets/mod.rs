//! The passwords and tokens that are known by value, and how they are masked wherever they turn up.

mod index;
mod place;
mod spellings;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Mutex, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use index::Index;
pub(crate) use place::Place;
use rustc_hash::FxHashSet;
use spellings::{Escapes, utf16_runs};

use crate::Encoding;
use crate::schema::is_secret_name;

pub(crate) const MASK: u8 = b'*';
/// Enough for JSON in a JSON string in a URL.
const MAX_ESCAPE_DEPTH: usize = 3;
/// Peers choose what is learned. A shorter value would mask common words, and a longer one is no ticket.
const LEARNED_LENGTHS: Range<usize> = 4..8192;
/// At least this many bytes of the newest learned values are kept, and at most twice as many.
const LEARNED_SIZE: usize = 4 << 20;

/// Values that must not be shown or recorded. Threads share one, and can add to it at any time.
///
/// ```
/// let secrets = bot_packets::Secrets::default();
/// secrets.add("hunter2");
/// assert_eq!(secrets.mask_text("/login hunter2"), "/login *******");
/// ```
#[derive(Default)]
pub struct Secrets(RwLock<Known>);

#[derive(Default)]
struct Known {
    /// From the user.
    given: Index,
    /// Seen in `secret` fields. When it is full, it takes the place of `learned_earlier`.
    learned: Index,
    learned_earlier: Index,
    /// Those of `learned_earlier` that have turned up again, and so are not forgotten with the rest.
    still_in_use: Mutex<FxHashSet<Box<[u8]>>>,
    /// The given values that are not ASCII, which each encoding spells in its own way.
    beyond_ascii: FxHashSet<String>,
    /// Those other than UTF-8 that have been met.
    encodings: Vec<&'static Encoding>,
    /// The UTF-16 units, other than printable ASCII, that occur in any value.
    wide_units: FxHashSet<u16>,
}

impl Secrets {
    /// Adds a password or a token.
    pub fn add(&self, value: &str) {
        let mut known = self.write();
        for form in known.forms(value) {
            known.given.insert(&form);
        }
        if !value.is_ascii() {
            known.beyond_ascii.insert(value.into());
        }
    }

    /// Adds the values, at any depth, whose keys are [named like secrets](is_secret_name).
    pub fn add_named(&self, table: &toml::Table) {
        for (key, value) in table {
            self.add_value(value, is_secret_name(key));
        }
    }

    fn add_value(&self, value: &toml::Value, is_secret: bool) {
        match value {
            toml::Value::String(text) if is_secret => self.add(text),
            toml::Value::Integer(_) | toml::Value::Float(_) if is_secret => self.add(&value.to_string()),
            toml::Value::Array(items) => {
                for item in items {
                    self.add_value(item, is_secret);
                }
            }
            toml::Value::Table(table) => {
                for (key, member) in table {
                    self.add_value(member, is_secret || is_secret_name(key));
                }
            }
            _ => {}
        }
    }

    /// Adds a value that has travelled, as in a `secret` field. Only the newest and those still in use are kept, and
    /// none that is very short.
    pub fn learn(&self, value: &[u8]) {
        let is_filler = value.iter().all(|&byte| byte == value[0] && !byte.is_ascii_alphanumeric());
        if is_filler || !LEARNED_LENGTHS.contains(&value.len()) {
            return;
        }
        let mut known = self.write();
        if known.learned.size() > LEARNED_SIZE {
            known.learned_earlier = std::mem::take(&mut known.learned);
            for value in std::mem::take(&mut known.still_in_use).into_inner().unwrap_or_else(PoisonError::into_inner) {
                known.learned.insert(&value);
            }
        }
        let forms = str::from_utf8(value).map_or_else(|_| vec![value.into()], |text| known.forms(text));
        for form in forms {
            known.learned.insert(&form);
        }
    }

    /// Whether there is nothing to mask.
    pub fn is_empty(&self) -> bool {
        let known = self.read();
        known.given.size() + known.learned.size() == 0
    }

    /// The text with an asterisk for each byte of a secret. One of under 5 bytes is masked only where it is a word.
    pub fn mask_text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.mask_field(text, encoding_rs::UTF_8).map_or(text.into(), Cow::Owned)
    }

    /// Masks bytes of no known layout, and keeps their length. `None` if they hold no secret.
    pub fn mask_bytes(&self, bytes: &[u8], encoding: &'static Encoding) -> Option<Vec<u8>> {
        self.mask(bytes, encoding, Place::Bytes)
    }

    /// Masks text so that it takes as many bytes in `encoding` as before.
    pub(crate) fn mask_field(&self, text: &str, encoding: &'static Encoding) -> Option<String> {
        let masked = self.read().mask(text.as_bytes(), Place::Text)?;
        let mut field = String::with_capacity(text.len());
        for (start, character) in text.char_indices() {
            let range = start..start + character.len_utf8();
            if masked[range.clone()] == text.as_bytes()[range.clone()] {
                field.push(character);
            } else {
                field.extend(encoding.encode(&text[range]).0.iter().map(|_| char::from(MASK)));
            }
        }
        Some(field)
    }

    pub(crate) fn mask(&self, bytes: &[u8], encoding: &'static Encoding, place: Place) -> Option<Vec<u8>> {
        self.meet(encoding);
        self.read().mask(bytes, place.of(bytes))
    }

    /// From now on, values are also looked for as this encoding spells them.
    pub(crate) fn meet(&self, encoding: &'static Encoding) {
        if encoding != encoding_rs::UTF_8 && !self.read().encodings.contains(&encoding) {
            self.write().add_encoding(encoding);
        }
    }

    fn read(&self) -> RwLockReadGuard<'_, Known> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self) -> RwLockWriteGuard<'_, Known> {
        self.0.write().unwrap_or_else(PoisonError::into_inner)
    }
}

fn is_printable_ascii(unit: u16) -> bool {
    (0x20..0x7f).contains(&unit)
}

impl Known {
    /// The bytes to look for. Escapes and UTF-16 are not among them, since the search undoes those.
    fn forms(&mut self, value: &str) -> Vec<Vec<u8>> {
        self.wide_units.extend(value.encode_utf16().filter(|&unit| !is_printable_ascii(unit)));
        let mut forms = vec![value.into()];
        if value.contains(' ') {
            // As a web form writes it.
            forms.push(value.replace(' ', "+").into());
        }
        if !value.is_ascii() {
            // As Java, and so NBT, writes it.
            forms.push(simd_cesu8::mutf8::encode(value).into_owned());
            forms.extend(self.encodings.iter().map(|encoding| encoding.encode(value).0.into_owned()));
        }
        forms
    }

    fn add_encoding(&mut self, encoding: &'static Encoding) {
        self.encodings.push(encoding);
        for value in &self.beyond_ascii {
            self.given.insert(&encoding.encode(value).0);
        }
    }

    fn mask(&self, bytes: &[u8], place: Place) -> Option<Vec<u8>> {
        if self.given.size() + self.learned.size() == 0 {
            return None;
        }
        let mut masked: Option<Vec<u8>> = None;
        let mut cover = |range: Range<usize>, asterisk: &[u8]| {
            let masked = masked.get_or_insert_with(|| bytes.to_vec());
            for (byte, cover) in masked[range].iter_mut().zip(asterisk.iter().cycle()) {
                *byte = *cover;
            }
        };
        self.find(bytes, place, 0, &mut |range| cover(range, &[MASK]));
        let is_wanted = |unit| is_printable_ascii(unit) || self.wide_units.contains(&unit);
        utf16_runs(bytes, u16::from_le_bytes, is_wanted, |run| {
            self.find(&run.bytes, place, 0, &mut |range| cover(run.source(range), &[MASK, 0]));
        });
        utf16_runs(bytes, u16::from_be_bytes, is_wanted, |run| {
            self.find(&run.bytes, place, 0, &mut |range| cover(run.source(range), &[0, MASK]));
        });
        masked
    }

    /// Reports the secrets in `bytes`, whether plain or escaped. `depth` escapings have been undone already.
    fn find(&self, bytes: &[u8], place: Place, depth: usize, found: &mut dyn FnMut(Range<usize>)) {
        for (index, is_old) in [(&self.given, false), (&self.learned, false), (&self.learned_earlier, true)] {
            index.find(bytes, |range| {
                if place.counts(bytes, &range) {
                    if is_old {
                        let mut in_use = self.still_in_use.lock().unwrap_or_else(PoisonError::into_inner);
                        in_use.insert(bytes[range.clone()].into());
                    }
                    found(range);
                }
            });
        }
        if depth == MAX_ESCAPE_DEPTH {
            return;
        }
        // Escaped text has no control bytes, so a stray backslash in a large binary packet costs only its own stretch.
        let mut next_stretch = 0;
        for stretch in bytes.split(u8::is_ascii_control) {
            let start = next_stretch;
            next_stretch += stretch.len() + 1;
            for plain in [Escapes::Json, Escapes::Percent].into_iter().filter_map(|escapes| escapes.undo(stretch)) {
                self.find(&plain.bytes, place, depth + 1, &mut |range| {
                    let source = plain.source(range);
                    found(start + source.start..start + source.end);
                });
            }
        }
    }
}

#[test]
fn a_token_in_use_outlasts_any_number_of_newer_ones() {
    let secrets = Secrets::default();
    secrets.learn(b"in-use");
    secrets.learn(b"unused");
    for number in 0..4 * LEARNED_SIZE / 8000 {
        secrets.learn(format!("{number:a<8000}").as_bytes());
        assert_eq!(secrets.mask_text("in-use"), "******", "after {number}");
    }
    assert_eq!(secrets.mask_text("unused"), "unused");
}
