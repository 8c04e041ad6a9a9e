//! Makes answers of a server's datagrams, joining those that are split.

use std::collections::BTreeMap;

use bot_packets::{Side, StateId, Tape};
use serde_json::Value as Json;

use super::DIALECT;

const WHOLE: &[u8] = &[0xff; 4];
const SPLIT: &[u8] = &[0xfe, 0xff, 0xff, 0xff];
/// In a Source answer's id.
const IS_COMPRESSED: u32 = 1 << 31;
/// Of the parts that are held. Beyond either they are all dropped, and the next try starts afresh.
const MAX_PARTS: usize = 512;
const MAX_HELD: usize = 1 << 20;

/// What follows a split answer's id. No field says which form it has, but only one finds a start in the first part.
#[derive(Clone, Copy)]
enum Header {
    /// The count, the index and the size of a part.
    Source,
    /// Without the size.
    EarlySource,
    /// The index and the count in one byte.
    GoldSrc,
}

struct Part<'a> {
    count: u8,
    index: u8,
    payload: &'a [u8],
}

impl Header {
    fn read(self, bytes: &[u8]) -> Option<Part<'_>> {
        match (self, bytes) {
            (Header::Source, &[count, index, _, _, ref payload @ ..])
            | (Header::EarlySource, &[count, index, ref payload @ ..]) => Some(Part { count, index, payload }),
            (Header::GoldSrc, &[both, ref payload @ ..]) => Some(Part { count: both & 0xf, index: both >> 4, payload }),
            _ => None,
        }
    }

    fn join(self, parts: &[Vec<u8>]) -> Option<Vec<u8>> {
        let parts = || parts.iter().filter_map(|part| self.read(part));
        let first = parts().find(|part| part.index == 0 && part.payload.starts_with(WHOLE))?;
        let by_index: BTreeMap<u8, &[u8]> = parts().map(|part| (part.index, part.payload)).collect();
        let payloads: Option<Vec<&[u8]>> = (0..first.count).map(|index| by_index.get(&index).copied()).collect();
        Some(payloads?.concat())
    }
}

/// A server's packet, as `decode` would show it.
#[derive(Debug, PartialEq)]
pub struct Answer {
    /// The packet's.
    pub name: &'static str,
    /// Its values.
    pub fields: Json,
    /// Its bytes after the id.
    pub body: Vec<u8>,
}

/// The parts of unfinished answers, by id.
#[derive(Default)]
pub struct Answers(BTreeMap<u32, Vec<Vec<u8>>>);

impl Answers {
    /// The answer that this datagram is or completes. The error says what came instead, as a timeout would put it.
    pub fn add(&mut self, datagram: &[u8]) -> Result<Answer, &'static str> {
        let Some((id, part)) = datagram.strip_prefix(SPLIT).and_then(|rest| rest.split_first_chunk()) else {
            return decode(datagram).ok_or("only malformed answers came");
        };
        let held = || self.0.values().flatten();
        if held().count() >= MAX_PARTS || held().map(Vec::len).sum::<usize>() + part.len() > MAX_HELD {
            self.0.clear();
        }
        let id = u32::from_le_bytes(*id);
        let parts = self.0.entry(id).or_default();
        parts.push(part.into());
        match [Header::Source, Header::EarlySource, Header::GoldSrc].into_iter().find_map(|it| it.join(parts)) {
            Some(whole) => {
                self.0.remove(&id);
                decode(&whole).ok_or("only malformed answers came")
            }
            None if id & IS_COMPRESSED != 0 => Err("only an answer in bzip2, which is not supported, came"),
            None => Err("only parts of an answer came"),
        }
    }
}

fn decode(frame: &[u8]) -> Option<Answer> {
    let (&id, body) = frame.strip_prefix(WHOLE)?.split_first()?;
    let def = DIALECT.schema().by_id(StateId::default(), Side::Server, id.into())?;
    let mut tape = Tape::default();
    let packet = DIALECT.first_codec().decode(def, body, &mut tape).ok()?;
    Some(Answer { name: &def.name, fields: serde_json::to_value(packet.fields).ok()?, body: body.into() })
}
