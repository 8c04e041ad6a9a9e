//! Tells which packet a frame is by what it holds, reading no more of it than that takes.

use std::cell::RefCell;

use super::Decoder;
use crate::codec::{Codec, Data, Tape, Value, View};
use crate::schema::{Condition, Constant, Probe, Side, StateId, Sym, Test};

thread_local! {
    /// Holds only the few values that conditions ask about.
    static PROBED: RefCell<Tape> = RefCell::default();
}

impl Codec<'_> {
    /// Where `framing.id` is `match`: the id of the packet that fits a body best, or 0 if none does.
    pub fn matching_id(self, state: StateId, side: Side, body: &[u8]) -> u32 {
        let mut best = None;
        PROBED.with_borrow_mut(|tape| {
            for probe in self.schema.probes(state, side) {
                if best > Some(probe.packets[0]) {
                    break;
                }
                let Some(fields) = self.probe(probe, body, tape) else { continue };
                let fits = |packet: &&(usize, _)| meets(fields, &self.schema.packet(packet.1).conditions);
                best = best.max(probe.packets.iter().find(fits).copied());
            }
        });
        best.and_then(|(_, packet)| self.schema.packet(packet).id).unwrap_or(0)
    }

    fn probe<'t>(&'t self, probe: &Probe, body: &[u8], tape: &'t mut Tape) -> Option<Value<'t>> {
        let mut decoder = Decoder::new(*self, body, tape);
        decoder.probed = Some(&probe.keys);
        let fields = &self.schema.record(probe.record).fields[..probe.fields];
        decoder.container(Sym::NONE, Data::Map, |decoder| decoder.fields(fields)).ok()?;
        Some(Value { schema: self.schema, tape, node: 0 })
    }
}

fn meets(holder: Value, conditions: &[Condition]) -> bool {
    conditions.iter().all(|Condition { key, test }| {
        let value = holder.get(holder.schema.name(*key));
        match test {
            Test::Present => !value.is_null() || value.special().is_some(),
            Test::Within(inner) => meets(value, inner),
            Test::Equals(Constant::Bool(wanted)) => value.view() == View::Bool(*wanted),
            Test::Equals(Constant::Int(wanted)) => value.as_i64() == Some(*wanted) && value.special().is_none(),
            Test::Equals(Constant::Text(wanted)) => value.as_str() == Some(holder.schema.name(*wanted)),
        }
    })
}
