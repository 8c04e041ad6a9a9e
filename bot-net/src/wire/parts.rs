//! Holds the parts of a split message until all are in, then hands them on in order.

use std::collections::{BTreeMap, VecDeque};

use bot_packets::{Codec, PacketIndex, Side, Tape};

use super::lane::Incoming;
use super::read::Head;
use super::{Frame, Wire};
use crate::{Dialect, FrameError, Inflater};

/// Beyond these, the oldest unfinished message is given up.
const MAX_MESSAGES: usize = 16;
const MAX_HELD: usize = 1 << 20;

/// A frame that has been read, and is kept for later.
pub(super) struct Part {
    /// Without its body.
    frame: Frame<'static>,
    body: Vec<u8>,
}

/// Where a part belongs.
struct Place {
    group: Group,
    index: u16,
    is_last: bool,
}

/// What the parts of one message have in common.
#[derive(Clone, Copy, PartialEq)]
struct Group {
    id: u32,
    value: Option<i64>,
}

struct Message {
    group: Group,
    parts: BTreeMap<u16, Part>,
    last: Option<u16>,
    size: usize,
}

/// The messages that lack a part, from the one that has waited longest.
#[derive(Default)]
pub(super) struct Messages(VecDeque<Message>);

impl Part {
    fn new(frame: Frame) -> Part {
        Part { frame: Frame { body: &[], ..frame }, body: frame.body.to_vec() }
    }

    pub fn lend(self, inflater: &mut Inflater) -> Frame<'_> {
        Frame { body: inflater.keep(self.body), ..self.frame }
    }
}

impl Place {
    /// `None` if the frame is no part, or does not fit its layout.
    fn of(frame: Frame, dialect: &Dialect) -> Option<Place> {
        let rule = dialect.rules(frame.index).parts.as_ref()?;
        let codec = Codec { schema: dialect.schema(), encoding: frame.encoding };
        let mut tape = Tape::default();
        let packet = codec.decode(codec.schema.packet(frame.index), frame.body, &mut tape).ok()?;
        let last = packet.get(&rule.last);
        Some(Place {
            group: Group { id: frame.id, value: rule.group.as_ref().and_then(|field| packet.get(field).as_i64()) },
            index: packet.get(&rule.index).as_i64()?.try_into().ok()?,
            is_last: last.is_true() || last.as_i64().is_some_and(|number| number != 0),
        })
    }
}

impl Messages {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns the parts of the message that this one completes, if it does.
    fn add(&mut self, place: Place, part: Part) -> Vec<Part> {
        let known = self.0.iter().position(|message| message.group == place.group).and_then(|at| self.0.remove(at));
        let mut message = known.unwrap_or(Message { group: place.group, parts: BTreeMap::new(), last: None, size: 0 });
        message.size += part.body.len();
        if let Some(copy) = message.parts.insert(place.index, part) {
            message.size -= copy.body.len();
        }
        if place.is_last {
            message.last = Some(place.index);
        }
        if let Some(last) = message.last.map(usize::from)
            && message.parts.len() > last
            && message.parts.keys().nth(last).copied() == message.last
        {
            return message.parts.into_values().take(last + 1).collect();
        }
        self.0.push_back(message);
        while self.0.len() > MAX_MESSAGES || self.0.iter().map(|message| message.size).sum::<usize>() > MAX_HELD {
            self.0.pop_front();
        }
        Vec::new()
    }
}

impl Wire {
    /// Its rules are followed at once, since what arrives next may depend on them.
    #[inline(never)]
    pub(super) fn hold_part(
        &mut self,
        from: Side,
        incoming: Incoming,
        head: Head,
        index: PacketIndex,
        inflater: &mut Inflater,
    ) -> Result<(), FrameError> {
        let frame = self.deliver(from, incoming, head, index, inflater)?;
        let part = Part::new(frame);
        let backlog = self.lanes[from as usize].backlog.get_or_insert_default();
        match Place::of(frame, &self.dialect) {
            Some(place) => backlog.ready.extend(backlog.unfinished.add(place, part)),
            None => backlog.ready.push_back(part),
        }
        Ok(())
    }
}
