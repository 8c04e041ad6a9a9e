//! One direction of a TCP connection, whose segments may come in any order, overlap or be missing.

use std::collections::BTreeMap;

use super::segment::Tcp;

/// What a waiting segment costs besides its bytes.
const OVERHEAD: usize = 96;

#[derive(Default)]
pub(super) struct Stream {
    /// The sequence number of the first byte.
    first: Option<u32>,
    /// Offsets from there, which do not wrap.
    delivered: i64,
    end: Option<i64>,
    /// By offset, each with what it acknowledges.
    waiting: BTreeMap<i64, (Option<u32>, Vec<u8>)>,
    /// The memory that `waiting` takes.
    pub size: usize,
    is_lost: bool,
}

impl Stream {
    fn offset(&self, sequence: u32) -> Option<i64> {
        let next = self.first?.wrapping_add(self.delivered as u32);
        Some(self.delivered + i64::from(sequence.wrapping_sub(next) as i32))
    }

    pub fn is_over(&self) -> bool {
        self.end.is_some_and(|end| self.is_lost || self.delivered >= end)
    }

    /// Whether an answer to bytes up to `acknowledged` would come before them.
    pub fn lags(&self, acknowledged: Option<u32>) -> bool {
        !self.is_lost && !self.is_over() && acknowledged.and_then(|it| self.offset(it)) > Some(self.delivered)
    }

    /// What the next segment acknowledges, if no gap lies before it.
    pub fn next_in_line(&self) -> Option<Option<u32>> {
        self.waiting.first_key_value().filter(|it| *it.0 <= self.delivered).map(|it| it.1.0)
    }

    /// Whether a SYN with this sequence number opens another connection than this one.
    pub fn began_elsewhere(&self, sequence: u32) -> bool {
        self.first.is_some_and(|first| first != sequence.wrapping_add(1))
    }

    pub fn add(&mut self, tcp: Tcp, payload: &[u8]) {
        let sequence = tcp.sequence.wrapping_add(tcp.syn.into());
        // An empty keep-alive probe is one byte behind.
        if tcp.syn || tcp.fin || !payload.is_empty() {
            self.first.get_or_insert(sequence);
        }
        let Some(offset) = self.offset(sequence).filter(|_| !tcp.reset) else { return };
        let end = offset + payload.len() as i64;
        self.end = if tcp.fin { Some(end) } else { self.end };
        let is_news = self.waiting.get(&offset).is_none_or(|known| known.1.len() < payload.len());
        if !payload.is_empty() && end > self.delivered && is_news && !self.is_lost {
            let shorter = self.waiting.insert(offset, (tcp.acknowledged, payload.to_vec()));
            self.size += payload.len() + OVERHEAD - shorter.map_or(0, |it| it.1.len() + OVERHEAD);
        }
    }

    /// Takes the segment that is next in line, without the bytes that others have brought.
    pub fn take(&mut self) -> Vec<u8> {
        let Some((offset, (_, mut bytes))) = self.waiting.pop_first() else { return Vec::new() };
        self.size -= bytes.len() + OVERHEAD;
        bytes.drain(..bytes.len().min((self.delivered - offset) as usize));
        self.delivered += bytes.len() as i64;
        bytes
    }

    /// Whether it is held up by bytes that later ones, its end or `answers` show to have been sent.
    pub fn has_gap(&self, answers: &Stream) -> bool {
        let is_awaited = answers.next_in_line().is_some_and(|acknowledged| self.lags(acknowledged));
        let lacks_bytes = !self.waiting.is_empty() || is_awaited || self.end > Some(self.delivered);
        lacks_bytes && self.next_in_line().is_none() && !self.is_lost
    }

    /// Drops all that waits and is still to come. Returns how many bytes were delivered.
    pub fn give_up(&mut self) -> i64 {
        std::mem::replace(self, Stream { first: self.first, end: self.end, is_lost: true, ..Stream::default() })
            .delivered
    }
}
