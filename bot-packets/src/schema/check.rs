//! What can only be worked out once every type is linked: each record's keys, and that references resolve.

use super::error::{Place, Problem, did_you_mean};
use super::formula::Formula;
use super::model::Schema;
use super::parser::MAX_TYPE_NESTING;
use super::symbols::Sym;
use super::types::{Count, Enclosure, Int, Native, Path, Pattern, Presence, RecordId, Type};

type Checked<T> = Result<T, Problem>;

/// Bounds the walk through records, whose depth the parser cannot see.
const MAX_RECORD_NESTING: usize = 4 * MAX_TYPE_NESTING;

/// Stands for an item of a JSON or msgpack list, which can be a number or text.
const ANY_VALUE: &Type = &Type::Text(Count::Rest);

pub fn complete(schema: &mut Schema) -> Checked<()> {
    let mut done = vec![false; schema.records.len()];
    for index in 0..schema.records.len() {
        fill_keys(schema, RecordId(index as u32), &mut done, 0)?;
    }
    let mut checker = Checker { schema, unresolved: vec![None; schema.records.len()], depth: 0 };
    for packet in &schema.packets {
        if let Some(unresolved) = checker.record(packet.record)?.first() {
            return no_earlier_field(schema, packet.record, unresolved.path);
        }
    }
    // A `poly` field can hold these without naming them, so any struct or packet may lie around one.
    for (id, _) in schema.records().filter(|(_, record)| record.tag.is_some()) {
        let is_declared = |name| schema.records.iter().any(|record| record.keys.contains(&name));
        if let Some(unresolved) = checker.record(id)?.iter().find(|it| !is_declared(head_of(it.path))) {
            return no_earlier_field(schema, id, unresolved.path);
        }
    }
    Ok(())
}

/// The field with which a path begins.
fn head_of(path: Path) -> Sym {
    if path.owner == Sym::NONE { path.name } else { path.owner }
}

fn no_earlier_field(schema: &Schema, record: RecordId, path: Path) -> Checked<()> {
    let name = schema.name(head_of(path));
    let hint = schema.nearest_field(record, name);
    path.place.problem(format!("no field `{name}` comes before this in `{}`{hint}", schema.record(record).name))
}

fn fill_keys(schema: &mut Schema, id: RecordId, done: &mut [bool], depth: usize) -> Checked<()> {
    if done[id.0 as usize] {
        return Ok(());
    }
    let mut keys = schema.record(id).keys.clone();
    for field in schema.record(id).fields.clone() {
        let mut added = Vec::new();
        if field.name != Sym::NONE {
            added.push(field.name);
        } else if depth > MAX_TYPE_NESTING {
            return field.place.problem("this struct is merged into itself");
        } else {
            let mut opens = false;
            for part in merged_records(&field.ty, field.place, &mut opens)? {
                fill_keys(schema, part, done, depth + 1)?;
                added.extend(schema.record(part).keys.iter().filter(|&&key| key != Sym::CONCRETE && key != Sym::TAIL));
                opens |= schema.record(part).is_open;
            }
            if opens && std::mem::replace(&mut schema.records[id.0 as usize].is_open, true) {
                return field.place.problem("only one JSON or msgpack object can be merged into a struct");
            }
        }
        // Switches may each offer a name, since they seldom apply together.
        if let Some(&key) = added.iter().find(|key| keys.contains(key) && !matches!(field.ty, Type::Switch(_))) {
            return field.place.problem(match key {
                Sym::REST => {
                    "only one merged `flags` or `bits` of a struct can leave bits unnamed, or one list items".into()
                }
                _ => format!("there are two fields named `{}`", schema.name(key)),
            });
        }
        for key in added {
            if !keys.contains(&key) {
                keys.push(key);
            }
        }
    }
    schema.records[id.0 as usize].keys = keys;
    done[id.0 as usize] = true;
    Ok(())
}

/// Sets `opens` if an object with keys of its own is merged too.
fn merged_records(ty: &Type, place: Place, opens: &mut bool) -> Checked<Vec<RecordId>> {
    match ty {
        Type::Void | Type::Literal(_) => Ok(Vec::new()),
        Type::Native(Native::Document(_)) => {
            *opens = true;
            Ok(Vec::new())
        }
        Type::Record(id) | Type::Items(_, id) => Ok(vec![*id]),
        Type::Enclosed(enclosed) => merged_records(&enclosed.1, place, opens),
        Type::Bits(bits) => Ok(vec![bits.record]),
        Type::Protobuf(message) => Ok(vec![message.record]),
        Type::Optional(Presence::Trailing, inner) => merged_records(inner, place, opens),
        Type::Switch(switch) => {
            Ok(switch.types().map(|ty| merged_records(ty, place, opens)).collect::<Checked<Vec<_>>>()?.concat())
        }
        _ => place
            .problem("`..` merges a struct, `flags`, `bits`, `json`, `msgpack`, or a `switch` or `trailing` of those"),
    }
}

/// A reference to an earlier field, with the labels it is compared with.
#[derive(Clone)]
struct Use {
    path: Path,
    labels: Vec<Sym>,
}

struct Checker<'a> {
    schema: &'a Schema,
    /// By record: the references that the records around it must resolve.
    unresolved: Vec<Option<Vec<Use>>>,
    depth: usize,
}

impl<'a> Checker<'a> {
    fn record(&mut self, id: RecordId) -> Checked<Vec<Use>> {
        if let Some(uses) = &self.unresolved[id.0 as usize] {
            return Ok(uses.clone());
        }
        self.unresolved[id.0 as usize] = Some(Vec::new());
        self.depth += 1;
        let mut earlier = Vec::new();
        let mut unresolved = Vec::<Use>::new();
        for field in &self.schema.record(id).fields {
            if self.depth > MAX_RECORD_NESTING {
                return field.place.problem(format!("structs nest more than {MAX_RECORD_NESTING} deep"));
            }
            let mut uses = Vec::new();
            self.collect_uses(&field.ty, field.place, &mut uses)?;
            for it in uses {
                let is_known = |known: &Use| known.path.name == it.path.name && known.labels == it.labels;
                if !self.resolves(&it, &earlier)? && !unresolved.iter().any(is_known) {
                    unresolved.push(it);
                }
            }
            self.declare(field.name, &field.ty, &mut earlier);
        }
        self.depth -= 1;
        self.unresolved[id.0 as usize] = Some(unresolved.clone());
        Ok(unresolved)
    }

    fn declare(&self, name: Sym, ty: &'a Type, earlier: &mut Vec<(Sym, &'a Type)>) {
        match ty {
            _ if name != Sym::NONE => earlier.push((name, ty)),
            Type::Record(id) => {
                for field in &self.schema.record(*id).fields {
                    self.declare(field.name, &field.ty, earlier);
                }
            }
            Type::Bits(bits) => earlier.extend(bits.members.iter().map(|run| (run.name, &Type::Bool))),
            Type::Items(_, id) => earlier.extend(self.schema.record(*id).keys.iter().map(|&key| (key, ANY_VALUE))),
            Type::Optional(_, inner) => self.declare(name, inner, earlier),
            Type::Enclosed(enclosed) => self.declare(name, &enclosed.1, earlier),
            Type::Switch(switch) => {
                for arm in switch.types() {
                    self.declare(name, arm, earlier);
                }
            }
            _ => {}
        }
    }

    fn collect_uses(&mut self, ty: &'a Type, place: Place, uses: &mut Vec<Use>) -> Checked<()> {
        let schema = self.schema;
        let count_use = |count: &Count| {
            let field_of = |term: &Formula| if let Formula::Field(path) = term { Some(*path) } else { None };
            let paths = match count {
                Count::Field(path) => vec![*path],
                Count::Computed(id) => schema.formula(*id).terms().into_iter().filter_map(field_of).collect(),
                _ => Vec::new(),
            };
            paths.into_iter().map(|path| Use { path, labels: Vec::new() })
        };
        match ty {
            Type::Text(count) | Type::Bytes(count) => uses.extend(count_use(count)),
            Type::EncodedText(text) => uses.extend(count_use(&text.0)),
            Type::Enclosed(enclosed) => {
                if let Enclosure::Sized(count) = &enclosed.0 {
                    uses.extend(count_use(count));
                }
                self.collect_uses(&enclosed.1, place, uses)?;
            }
            Type::List(list) => {
                uses.extend(count_use(&list.1));
                self.collect_uses(&list.0, place, uses)?;
                if matches!(list.1, Count::Chained) && !self.opens_with_byte(&list.0) {
                    return place.problem("each item of a `chained` list must begin with a `u8` or an `i8`");
                }
            }
            Type::Optional(_, inner) => self.collect_uses(inner, place, uses)?,
            Type::Holder(holder) => self.collect_uses(&holder.inline.ty, place, uses)?,
            Type::Record(id) => uses.extend(self.record(*id)?),
            Type::Poly(_, base) => uses.extend(self.record(*base)?),
            Type::Switch(switch) => {
                let labels = switch.arms.iter().flat_map(|arm| &arm.0).filter_map(|pattern| match pattern {
                    Pattern::Label(label) => Some(*label),
                    Pattern::Range(..) => None,
                });
                uses.push(Use { path: switch.on, labels: labels.collect() });
                switch.types().try_for_each(|ty| self.collect_uses(ty, place, uses))?;
            }
            _ => {}
        }
        Ok(())
    }

    fn opens_with_byte(&self, item: &'a Type) -> bool {
        let first_field = |ty: &&'a Type| match ty {
            Type::Record(id) => self.schema.record(*id).fields.first().map(|field| &field.ty),
            _ => None,
        };
        let first = std::iter::successors(Some(item), first_field).take(MAX_TYPE_NESTING).last();
        matches!(first, Some(Type::Int(Int { bits: 8, .. })))
    }

    fn resolves(&self, Use { path, labels }: &Use, earlier: &[(Sym, &Type)]) -> Checked<bool> {
        let head = head_of(*path);
        let Some(ty) = earlier.iter().rfind(|it| it.0 == head).map(|it| it.1.unwrapped()) else { return Ok(false) };
        let head = self.schema.name(head);
        let missing = |what: &str, name: Sym, known: Vec<Sym>| {
            let name = self.schema.name(name);
            let hint = did_you_mean(name, known.into_iter().map(|sym| self.schema.name(sym)));
            path.place.problem(format!("`{head}` has no {what} `{name}`{hint}"))
        };
        let known_labels = match (path.owner, ty) {
            (Sym::NONE, Type::Text(_) | Type::EncodedText(_) | Type::Switch(_) | Type::Native(Native::Document(_))) => {
                return Ok(true);
            }
            (Sym::NONE, Type::Bool | Type::Int(_) | Type::Native(Native::Decimal | Native::ZigZag(_))) => Vec::new(),
            (Sym::NONE, Type::Enum(enumeration)) => enumeration.labels.iter().map(|it| it.1).collect(),
            (Sym::NONE, _) => return path.place.problem(format!("`{head}` is not a number, bool, enum or text")),
            (_, Type::Bits(bits)) if bits.members.iter().any(|run| run.name == path.name) => Vec::new(),
            (_, Type::Bits(bits)) => {
                return missing("member", path.name, bits.members.iter().map(|it| it.name).collect());
            }
            _ => return path.place.problem(format!("`{head}` is not `flags` or `bits`, so it has no members")),
        };
        match labels.iter().find(|label| !known_labels.contains(label)) {
            Some(&label) => missing("label", label, known_labels),
            None => Ok(true),
        }
    }
}
