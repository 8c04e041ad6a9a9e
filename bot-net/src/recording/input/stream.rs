//! One direction of a TCP connection, whose segments may come in any order, overlap or be missing.

use std::collections::BTreeMap;

use super::segment::{LeftOut, Tcp};

/// What a waiting segment costs besides its bytes.
const OVERHEAD: usize = 96;
/// A segment that is further than this from where the stream stands belongs to another connection.
const REACH: i64 = 64 << 20;

/// A packet's place in the capture.
#[derive(Clone, Copy, Default)]
pub(super) struct Arrival {
    pub number: u64,
    pub t_ms: Option<f64>,
}

pub(super) struct Waiting {
    pub arrival: Arrival,
    acknowledged: Option<u32>,
    pub bytes: Vec<u8>,
}

#[derive(Default)]
pub(super) struct Stream {
    /// The sequence number that offsets count from. Offsets do not wrap.
    origin: Option<u32>,
    /// The offset of the first byte. Without a SYN it is unknown for a while, as earlier segments may still come.
    start: Option<i64>,
    delivered: i64,
    /// The furthest offset that a segment has reached.
    furthest: i64,
    /// The furthest offset that the other side has acknowledged.
    acknowledged: i64,
    end: Option<i64>,
    /// By offset.
    waiting: BTreeMap<i64, Waiting>,
    /// The memory that `waiting` takes.
    pub size: usize,
    is_lost: bool,
}

impl Stream {
    fn offset(&self, sequence: u32) -> Option<i64> {
        let near = self.origin?.wrapping_add(self.furthest as u32);
        Some(self.furthest + i64::from(sequence.wrapping_sub(near) as i32))
    }

    pub fn is_over(&self) -> bool {
        self.start.is_some() && self.end.is_some_and(|end| self.is_lost || self.delivered >= end)
    }

    pub fn is_unseen(&self) -> bool {
        self.origin.is_none()
    }

    /// Whether it holds segments back because it does not know yet which is the first.
    pub fn is_unsettled(&self) -> bool {
        self.origin.is_some() && self.start.is_none()
    }

    /// Whether an answer to bytes up to `acknowledged` would come before them.
    pub fn lags(&self, acknowledged: Option<u32>) -> bool {
        !self.is_lost && !self.is_over() && acknowledged.and_then(|it| self.offset(it)) > Some(self.delivered)
    }

    /// What the next segment acknowledges, if no gap lies before it.
    pub fn next_in_line(&self) -> Option<Option<u32>> {
        self.start?;
        self.waiting.first_key_value().filter(|it| *it.0 <= self.delivered).map(|it| it.1.acknowledged)
    }

    /// Whether a segment cannot be part of this stream, so that its ports must have been used again.
    pub fn excludes(&self, tcp: Tcp, payload: &[u8]) -> bool {
        let Some(offset) = self.offset(tcp.sequence.wrapping_add(tcp.syn.into())) else { return false };
        let is_far = (offset - self.furthest).abs() > REACH;
        if tcp.syn {
            return self.start.map_or(is_far || offset > 0, |start| offset != start);
        }
        !payload.is_empty() && !tcp.reset && (is_far || self.end.is_some_and(|end| offset > end + 1))
    }

    /// Whether all of a segment's bytes have been delivered before.
    pub fn has_delivered(&self, tcp: Tcp, payload: &[u8]) -> bool {
        let offset = self.offset(tcp.sequence);
        offset >= self.start && offset.is_some_and(|offset| offset + payload.len() as i64 <= self.delivered)
    }

    /// An error says why some of the payload will never be delivered.
    pub fn add(&mut self, tcp: Tcp, payload: &[u8], arrival: Arrival) -> Result<(), LeftOut> {
        if tcp.reset {
            return if payload.is_empty() { Ok(()) } else { Err(LeftOut::AfterEnd) };
        }
        let sequence = tcp.sequence.wrapping_add(tcp.syn.into());
        // A keep-alive probe is one byte behind, and is empty or has a zero in place of that byte.
        let is_like_probe = payload == [0] && !tcp.push && !tcp.fin;
        if tcp.syn || tcp.fin || !(payload.is_empty() || is_like_probe) {
            self.origin.get_or_insert(sequence);
        }
        let Some(offset) = self.offset(sequence) else {
            return if payload.is_empty() { Ok(()) } else { Err(LeftOut::BeforeStart) };
        };
        if tcp.syn && self.start.is_none() {
            self.start = Some(offset);
            self.delivered = offset;
        }
        let end = offset + payload.len() as i64;
        if tcp.fin {
            self.end = Some(end);
        }
        if payload.is_empty() {
            return Ok(());
        }
        self.furthest = self.furthest.max(end);
        let is_new = self.start.is_none() || end > self.delivered;
        if is_new && self.is_lost {
            return Err(LeftOut::AfterGap);
        }
        if is_new && self.waiting.get(&offset).is_none_or(|known| known.bytes.len() < payload.len()) {
            let segment = Waiting { arrival, acknowledged: tcp.acknowledged, bytes: payload.to_vec() };
            self.size += payload.len() + OVERHEAD;
            self.size -= self.waiting.insert(offset, segment).map_or(0, |shorter| shorter.bytes.len() + OVERHEAD);
        }
        let is_too_early = self.start.is_some_and(|start| offset < start) && !is_like_probe;
        if is_too_early { Err(LeftOut::BeforeStart) } else { Ok(()) }
    }

    /// Notes what the other side has received. Returns whether that includes the first segment that was captured.
    pub fn acknowledge(&mut self, acknowledged: Option<u32>) -> bool {
        let Some(offset) = acknowledged.and_then(|it| self.offset(it)) else { return false };
        if offset - self.furthest <= REACH {
            self.acknowledged = self.acknowledged.max(offset);
        }
        offset > 0
    }

    /// Starts at the earliest segment that leads up to the first one captured. Returns those that lie before a gap.
    pub fn settle(&mut self) -> Vec<Waiting> {
        if !self.is_unsettled() {
            return Vec::new();
        }
        let mut start = 0;
        for (offset, segment) in self.waiting.range(..0).rev() {
            if offset + segment.bytes.len() as i64 >= start {
                start = *offset;
            }
        }
        self.start = Some(start);
        self.delivered = start;
        let kept = self.waiting.split_off(&start);
        let dropped: Vec<Waiting> = std::mem::replace(&mut self.waiting, kept).into_values().collect();
        self.size -= dropped.iter().map(|it| it.bytes.len() + OVERHEAD).sum::<usize>();
        dropped
    }

    /// Takes the segment that is next in line, without the bytes that others have brought.
    pub fn take(&mut self) -> Option<Waiting> {
        let (offset, mut segment) = self.waiting.pop_first()?;
        self.size -= segment.bytes.len() + OVERHEAD;
        segment.bytes.drain(..segment.bytes.len().min((self.delivered - offset) as usize));
        self.delivered += segment.bytes.len() as i64;
        Some(segment)
    }

    /// Whether it is held up by bytes that later ones, its end or `answers` show to have been sent.
    pub fn has_gap(&self, answers: &Stream) -> bool {
        let is_awaited = answers.next_in_line().is_some_and(|acknowledged| self.lags(acknowledged));
        let lacks_bytes = !self.waiting.is_empty() || is_awaited || self.end > Some(self.delivered);
        lacks_bytes && self.next_in_line().is_none() && !self.is_lost
    }

    /// How many bytes the other side received after the last that were captured. One more may be a FIN.
    pub fn missing_tail(&self) -> Option<i64> {
        Some(self.acknowledged - self.delivered).filter(|count| *count > 1 && !self.is_lost && !self.is_over())
    }

    pub fn delivered_count(&self) -> i64 {
        self.delivered - self.start.unwrap_or(0)
    }

    /// Drops all that is still to come, and returns what was waiting.
    pub fn give_up(&mut self) -> Vec<Waiting> {
        self.is_lost = true;
        self.size = 0;
        std::mem::take(&mut self.waiting).into_values().collect()
    }
}
