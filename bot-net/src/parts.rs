//! Reassembly for datagrams: holds the parts of a split message until all are in, then hands them on in order.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use bot_packets::{Codec, Side, Tape, Value};

use crate::Dialect;

/// Beyond these, the oldest unfinished message is given up.
const MAX_MESSAGES: usize = 16;
const MAX_HELD: usize = 1 << 20;

/// Follows one direction of a conversation, by the protocol's `parts` rules.
pub struct Parts {
    dialect: Arc<Dialect>,
    from: Side,
    unfinished: VecDeque<Message>,
}

/// A packet's id, and the value that its parts have in common.
type Group = (u32, Option<i64>);

#[derive(Default)]
struct Message {
    group: Group,
    parts: BTreeMap<u16, Vec<u8>>,
    last: Option<u16>,
    size: usize,
}

impl Parts {
    pub fn new(dialect: &Arc<Dialect>, from: Side) -> Parts {
        Parts { dialect: dialect.clone(), from, unfinished: VecDeque::new() }
    }

    /// `None` if the datagram is no part. Otherwise its message's datagrams, or none while some are missing.
    pub fn feed(&mut self, datagram: &[u8]) -> Option<Vec<Vec<u8>>> {
        let (group, index, is_last) = self.place(datagram)?;
        let known = self.unfinished.iter().position(|it| it.group == group).and_then(|it| self.unfinished.remove(it));
        let mut message = known.unwrap_or(Message { group, ..Message::default() });
        message.size += datagram.len();
        message.size -= message.parts.insert(index, datagram.to_vec()).map_or(0, |copy| copy.len());
        message.last = if is_last { Some(index) } else { message.last };
        if let Some(last) = message.last.map(usize::from)
            && message.parts.len() > last
            && message.parts.keys().nth(last).copied() == message.last
        {
            return Some(message.parts.into_values().take(last + 1).collect());
        }
        self.unfinished.push_back(message);
        while self.unfinished.len() > MAX_MESSAGES || self.unfinished.iter().map(|it| it.size).sum::<usize>() > MAX_HELD
        {
            self.unfinished.pop_front();
        }
        Some(Vec::new())
    }

    /// A part's message, its index, and whether it is the last.
    fn place(&self, datagram: &[u8]) -> Option<(Group, u16, bool)> {
        let (dialect, mut tape) = (&*self.dialect, Tape::default());
        let (schema, cut) = (dialect.schema(), dialect.framing.cut(self.from, datagram).ok()??);
        let (id, body) = dialect.framing.split_id(cut.id, &datagram[cut.start..]).ok()?;
        let mut rules = dialect.split.iter().map(|(index, rule)| (schema.packet(*index), rule));
        let (def, rule) = rules.find(|(def, _)| def.side == self.from && def.id == Some(id))?;
        let packet = Codec { schema, encoding: dialect.encoding }.decode(def, body, &mut tape).ok()?;
        let is_set = |flag: Value| flag.is_true() || flag.as_i64().is_some_and(|it| it != 0);
        let group = rule.group.as_ref().and_then(|field| packet.get(field).as_i64());
        Some(((id, group), packet.get(&rule.index).as_i64()?.try_into().ok()?, is_set(packet.get(&rule.last))))
    }
}
