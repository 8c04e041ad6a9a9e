//! Links `protobuf { … }`.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::super::protobuf::{Form, HIGHEST_NUMBER, Label, Message, SCALARS, Tag};
use super::super::symbols::Sym;
use super::super::syntax::TaggedExpr;
use super::super::types::{Count, Field, Type};
use super::{Linked, Linker};

impl<'a> Linker<'a> {
    pub(super) fn message(&mut self, exprs: &'a [TaggedExpr<'a>]) -> Linked<Type> {
        let mut exprs: Vec<_> = exprs.iter().collect();
        exprs.sort_by_key(|it| it.number);
        if let Some(pair) = exprs.windows(2).find(|pair| pair[0].number == pair[1].number) {
            return pair[1].name.place.problem(format!("two fields have the number {}", pair[1].number));
        }
        // The message merged into an envelope has unknown fields of its own.
        let is_envelope = exprs.iter().any(|it| it.name.text.is_empty());
        let unknown = if is_envelope { Sym::ENVELOPE_UNKNOWN } else { Sym::UNKNOWN };
        let (fields, tags): (_, Vec<Tag>) = exprs.into_iter().map(|it| self.tagged(it)).collect::<Linked<_>>()?;
        let oneofs = BTreeSet::from_iter(tags.iter().filter_map(|tag| tag.oneof)).into_iter().collect();
        let record = self.keys_only(vec![unknown]);
        self.schema.records[record.0 as usize].fields = fields;
        Ok(Type::Protobuf(Arc::new(Message { record, tags, unknown, oneofs })))
    }

    fn tagged(&mut self, expr: &'a TaggedExpr<'a>) -> Linked<(Field, Tag)> {
        let place = expr.name.place;
        if !(1..=HIGHEST_NUMBER).contains(&expr.number) {
            return place.problem(format!("field numbers go from 1 to {HIGHEST_NUMBER}"));
        }
        let (form, item) = match SCALARS.iter().find(|it| it.0 == expr.ty.text) {
            Some((_, form, ty)) => (*form, ty.clone()),
            None => match self.named(expr.ty)? {
                ty @ Type::Enum(_) => (Form::Varint, ty),
                ty @ Type::Record(_) => (Form::Delimited, ty),
                _ => return place.problem("a protobuf field holds one of protobuf's own types, an enum or a struct"),
            },
        };
        let is_message = matches!(item, Type::Record(_));
        let label = if is_message && expr.label == Label::Implicit { Label::Optional } else { expr.label };
        let ty = if label.is_list() { Type::List(Arc::new((item, Count::Rest))) } else { item };
        let field = Field { name: self.key(expr.name)?, ty, secret: expr.secret, default: None, place };
        Ok((field, Tag { number: expr.number as u32, label, form, oneof: expr.oneof.map(|it| self.sym(it)) }))
    }
}
