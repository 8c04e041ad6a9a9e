//! Links the types that give names to an integer's values or bits.

use std::sync::Arc;

use super::super::symbols::Sym;
use super::super::syntax::Name;
use super::super::types::{BitRun, Bits, Enum, Int, Type, parse_bit_run};
use super::{Linked, Linker, distinct};

impl<'a> Linker<'a> {
    pub(super) fn enumeration(&mut self, int: Name<'a>, labels: &[(Name, i64)], closed: bool) -> Linked<Type> {
        distinct(labels.iter().map(|it| it.0))?;
        let int = self.named_int(int)?;
        if let Some((name, number)) = labels.iter().find(|it| !int.range().contains(&it.1.into())) {
            return name.place.problem(format!("{number} does not fit the enum's integer type"));
        }
        let mut labels: Vec<_> = labels.iter().map(|&(name, number)| (number, self.sym(name))).collect();
        labels.sort_by_key(|it| it.0);
        Ok(Type::Enum(Arc::new(Enum { int, labels, closed })))
    }

    /// Runs are laid out from the top bit down.
    pub(super) fn bit_runs(&mut self, int: Name<'a>, runs: &[(Name<'a>, Name)]) -> Linked<Type> {
        let mut shift = i64::from(self.named_int(int)?.bits);
        let mut members = Vec::new();
        for &(name, kind) in runs {
            let run = match parse_bit_run(kind.text) {
                Some((signed, bits)) => Some(Int::big(bits, signed)),
                None if kind.text == "bool" => None,
                None => return kind.place.problem("a run of bits is `bool`, or `u` or `i` and a width, as in `u3`"),
            };
            shift -= run.map_or(1, |run| i64::from(run.bits));
            members.push((name, shift, run));
        }
        self.bits(int, members)
    }

    pub(super) fn bits(&mut self, int: Name<'a>, runs: Vec<(Name, i64, Option<Int>)>) -> Linked<Type> {
        distinct(runs.iter().map(|it| it.0))?;
        let int = Int { signed: false, ..self.named_int(int)? };
        let mut unnamed = int.extend(u64::MAX) as u64;
        let mut members = Vec::new();
        for (name, shift, run) in runs {
            let mask = Int::big(run.map_or(1, |run| run.bits), false).extend(u64::MAX) as u64;
            if !(0..64).contains(&shift) || !unnamed & (mask << shift) != 0 {
                let message = format!("`{}` overlaps another member or lies outside the {} bits", name.text, int.bits);
                return name.place.problem(message);
            }
            unnamed &= !(mask << shift);
            members.push(BitRun { name: self.key(name)?, shift: shift as u8, int: run });
        }
        let keys = members.iter().map(|run| run.name).chain((unnamed != 0).then_some(Sym::REST)).collect();
        Ok(Type::Bits(Arc::new(Bits { int, members, unnamed, record: self.keys_only(keys) })))
    }
}
