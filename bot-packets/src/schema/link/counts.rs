//! Links counts, and the types that give counted bytes a meaning of their own.

use std::sync::Arc;

use encoding_rs::{Encoding, REPLACEMENT};

use super::super::formula::{Formula, FormulaId};
use super::super::symbols::Sym;
use super::super::syntax::{CountExpr, Expr, FormulaExpr, Name};
use super::super::types::{Count, Enclosure, Type};
use super::{Linked, Linker};

impl<'a> Linker<'a> {
    pub(super) fn count(&mut self, count: &CountExpr<'a>) -> Linked<Count> {
        Ok(match count {
            CountExpr::Prefix(name) => Count::Prefix(self.named_int(*name)?),
            CountExpr::Fixed(count) => Count::Fixed(*count),
            CountExpr::Field(path) => Count::Field(self.path(*path)),
            CountExpr::Rest => Count::Rest,
            CountExpr::Until(end) => Count::Until(*end),
            CountExpr::Chained(_) => Count::Chained,
            CountExpr::Computed(formula) => {
                let formula = self.formula(formula, &mut false)?;
                self.schema.formulas.push(formula);
                Count::Computed(FormulaId(self.schema.formulas.len() as u32 - 1))
            }
        })
    }

    pub(super) fn byte_count(&mut self, count: &CountExpr<'a>) -> Linked<Count> {
        match count {
            CountExpr::Chained(place) => place.problem("only a list can be `chained`"),
            _ => self.count(count),
        }
    }

    fn formula(&mut self, formula: &FormulaExpr<'a>, has_prefix: &mut bool) -> Linked<Formula> {
        Ok(match formula {
            FormulaExpr::Number(number) => Formula::Number(*number),
            FormulaExpr::Field(path) => Formula::Field(self.path(*path)),
            FormulaExpr::Prefix(name) if std::mem::replace(has_prefix, true) => {
                return name.place.problem("a count has one prefix; write `$name` for an earlier field");
            }
            FormulaExpr::Prefix(name) => Formula::Prefix(self.named_int(*name)?),
            FormulaExpr::Operation(operator, sides) => {
                let sides = [self.formula(&sides[0], has_prefix)?, self.formula(&sides[1], has_prefix)?];
                Formula::Operation(*operator, Box::new(sides))
            }
        })
    }

    pub(super) fn encoded_text(&mut self, count: &CountExpr<'a>, label: Name) -> Linked<Type> {
        let Some(encoding) = Encoding::for_label(label.text.as_bytes()).filter(|&it| it != REPLACEMENT) else {
            return label.place.problem(format!("`{}` is not a text encoding", label.text));
        };
        if !self.schema.field_encodings.contains(&encoding) {
            self.schema.field_encodings.push(encoding);
        }
        Ok(Type::EncodedText(Arc::new((self.byte_count(count)?, encoding))))
    }

    pub(super) fn sized(&mut self, count: &CountExpr<'a>, inner: &'a Expr<'a>) -> Linked<Type> {
        let count = self.byte_count(count)?;
        let inner = self.expr(inner)?;
        // Like a packet, a struct of a stated size keeps the bytes after its last field.
        if let Type::Record(id) = inner {
            let keys = &mut self.schema.records[id.0 as usize].keys;
            if !keys.contains(&Sym::TAIL) {
                keys.push(Sym::TAIL);
            }
        }
        Ok(Type::Enclosed(Arc::new((Enclosure::Sized(count), inner))))
    }
}
