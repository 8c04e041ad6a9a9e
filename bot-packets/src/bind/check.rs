//! Compares declarations with a schema.

use std::fmt::{self, Display};

use super::layout::{Layout, Member, Shape, one_of, shapes};
use super::spec::{FieldSpec, ITSELF, Kind, Role, Rule, Spec};
use crate::schema::{Sym, Type, did_you_mean};
use crate::{PacketDef, Protocol, Schema};

/// Every way in which a protocol differs from what was declared.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub struct Mismatch {
    /// A line each, naming the packet and the field.
    pub problems: Vec<String>,
}

impl Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "  {}", self.problems.join("\n  "))
    }
}

/// Checks that a protocol has each packet and field of these declarations, with a type that fits, and that no packet
/// to send would lack a field.
pub fn check(protocol: &Protocol, specs: &[&'static Spec]) -> Result<(), Mismatch> {
    let mut checker = Checker {
        protocol,
        schema: &protocol.schema,
        packet: None,
        is_sent: false,
        path: Vec::new(),
        open_records: Vec::new(),
        problems: Vec::new(),
    };
    for spec in specs {
        for group in spec.groups {
            checker.group(spec, group);
        }
    }
    if checker.problems.is_empty() { Ok(()) } else { Err(Mismatch { problems: checker.problems }) }
}

/// A declaration, and the fields that it was checked against.
#[derive(PartialEq)]
struct OpenRecord {
    declared: &'static str,
    fields: Vec<Sym>,
}

struct Checker<'s> {
    protocol: &'s Protocol,
    schema: &'s Schema,
    /// The packet that is being checked.
    packet: Option<&'s PacketDef>,
    is_sent: bool,
    /// The fields that lead from the packet to the value that is being checked.
    path: Vec<&'static str>,
    /// The records along that path, so that one which contains itself is checked only once.
    open_records: Vec<OpenRecord>,
    problems: Vec<String>,
}

impl<'s> Checker<'s> {
    /// Checks those that exist of a packet's alternative names.
    fn group(&mut self, spec: &'static Spec, names: &[&'static str]) {
        let schema = self.schema;
        let mut is_found = false;
        self.is_sent = spec.role == Role::Client;
        for state in spec.states(schema) {
            for name in names {
                let family = spec.packets_named(schema, state, name);
                if family.is_empty() {
                    continue;
                }
                is_found = true;
                self.packet = schema.by_name(state, spec.side(), name);
                self.record(spec, &one_of(family.iter().map(|def| Layout::Struct(def.record).members(schema))));
                if self.is_sent {
                    break;
                }
            }
        }
        self.packet = None;
        if !is_found && !self.is_excused(spec.rules) {
            self.report(self.missing_packet(spec, names));
        }
    }

    fn missing_packet(&self, spec: &Spec, names: &[&str]) -> String {
        let side = spec.side();
        let of_side = || self.schema.packets().iter().filter(move |def| def.side == side);
        let Some(def) = of_side().find(|def| names.contains(&def.name.as_str())) else {
            let hint = did_you_mean(names[0], of_side().map(|def| def.name.as_str()));
            return format!("there is no {side} packet `{}`{hint}", names.join("` or `"));
        };
        let problem = match def.id.and_then(|id| self.schema.by_id(def.state, side, id)) {
            None => "has no id".into(),
            Some(rival) if !spec.can_travel(def, self.schema) => format!("has lost its id to `{}`", rival.name),
            Some(_) => format!("is in the {} state, and is needed in another", self.schema.state_name(def.state)),
        };
        format!("{side} packet `{}` {problem}", def.name)
    }

    fn is_excused(&self, rules: &[Rule]) -> bool {
        let packet = self.packet.map_or("", |def| &def.name);
        rules.iter().any(|rule| rule.excuses(&self.protocol.manifest, packet))
    }

    fn report(&mut self, mut problem: String) {
        if let Some(def) = self.packet {
            problem = format!("{} packet `{}`: {problem}", def.side, def.name);
        }
        if !self.problems.contains(&problem) {
            self.problems.push(problem);
        }
    }

    /// As in `items.count`.
    fn path_to(&self, name: &str) -> String {
        let mut path: Vec<&str> = self.path.clone();
        path.push(name);
        path.join(".")
    }

    fn find<'m>(&self, members: &'m [Member<'s>], name: &str) -> Option<&'m Member<'s>> {
        members.iter().find(|member| self.schema.name(member.name) == name)
    }

    fn record(&mut self, spec: &'static Spec, members: &[Member<'s>]) {
        let open = OpenRecord { declared: spec.name, fields: members.iter().map(|member| member.name).collect() };
        if self.open_records.contains(&open) {
            return;
        }
        self.open_records.push(open);
        for field in spec.fields {
            match (field.names, field.kind) {
                ([ITSELF], Kind::Record(inner)) if !self.is_sent => self.record(inner(), members),
                _ => self.field(spec, field, members),
            }
        }
        for rule in spec.rules {
            let Rule::Keep(names) = rule else { continue };
            for name in names.iter() {
                if self.find(members, name).is_none() {
                    self.missing_field(spec, &[name], members);
                }
            }
        }
        if self.is_sent {
            self.require_supplied(spec, members);
        }
        self.open_records.pop();
    }

    fn missing_field(&mut self, spec: &Spec, names: &[&str], members: &[Member]) {
        // What is in use under its own name is not what was renamed.
        let known = members.iter().map(|member| self.schema.name(member.name));
        let hint = did_you_mean(names[0], known.filter(|name| !name.starts_with('_') && !spec.declares(name)));
        let paths: Vec<String> = names.iter().map(|name| self.path_to(name)).collect();
        self.report(format!("there is no field `{}`{hint}", paths.join("` or `")));
    }

    fn require_supplied(&mut self, spec: &Spec, members: &[Member]) {
        for member in members.iter().filter(|member| member.needs_value) {
            let name = self.schema.name(member.name);
            if !spec.declares(name) && !spec.leaves_zero(name) {
                let path = self.path_to(name);
                self.report(format!("the session has no value for `{path}`; give that field a default, such as `= 0`"));
            }
        }
    }

    fn field(&mut self, spec: &Spec, field: &FieldSpec, members: &[Member<'s>]) {
        let is_excused = self.is_excused(field.rules);
        let found: Vec<(&'static str, &Member)> =
            field.names.iter().filter_map(|&name| Some((name, self.find(members, name)?))).collect();
        if found.is_empty() && !(is_excused && (self.is_sent || field.kind.can_be_nothing())) {
            self.missing_field(spec, field.names, members);
        }
        let is_always_there = found.iter().any(|(_, member)| !member.may_be_absent());
        for (name, member) in found {
            // `void` is how a schema says outright that it has dropped a field.
            if member.shapes.iter().all(Shape::is_nothing) {
                continue;
            }
            let mut shapes = member.shapes.clone();
            if self.is_sent {
                if !member.needs_value || spec.leaves_zero(name) {
                    shapes.push(Shape::Nothing);
                }
            } else if is_always_there {
                shapes.retain(|shape| !shape.is_nothing());
            }
            // Outside the versions that it is declared for, the name may belong to a field of another type.
            let is_foreign = is_excused
                && !self.is_sent
                && field.kind.can_be_nothing()
                && !field.rules.contains(&Rule::Optional)
                && !shapes.iter().any(|shape| self.fits(field.kind, shape));
            if !is_foreign {
                self.path.push(name);
                self.value(field.kind, &shapes);
                self.labels(field, &shapes);
                self.path.pop();
            }
        }
    }

    fn value(&mut self, kind: Kind, shapes: &[Shape<'s>]) {
        let may_be_absent = shapes.iter().any(Shape::is_nothing);
        let mut present = shapes.iter().filter(|shape| !shape.is_nothing());
        let misfit = match kind {
            Kind::Any => return,
            _ if self.is_sent || kind.can_be_nothing() => {
                let has_fit = shapes.iter().any(|shape| self.fits(kind, shape));
                if has_fit { None } else { present.next().or(Some(&Shape::Nothing)) }
            }
            // An enum's number need not have a label, so only an `Option` can read it as text.
            _ => present.find(|shape| !self.fits(kind, shape) || kind.reads_label_of(shape)),
        };
        let problem = match misfit {
            Some(shape) => {
                let verb = if self.is_sent { "sends" } else { "reads" };
                format!("is {}, but the session {verb} {}", shape.describe(), kind.describe(self.is_sent))
            }
            None if self.is_sent && kind.can_be_nothing() && !may_be_absent => {
                "must have a value, but the session may have none".into()
            }
            None if !self.is_sent && !kind.can_be_nothing() && may_be_absent => {
                "may be absent, but the session always needs it".into()
            }
            None => return self.contents(kind, shapes),
        };
        self.report(format!("`{}` {problem}", self.path.join(".")));
    }

    /// Checks the items of a list, or the fields of a record.
    fn contents(&mut self, kind: Kind, held: &[Shape<'s>]) {
        match kind {
            Kind::Optional(inner) => self.contents(*inner, held),
            Kind::Either(left, right) => {
                self.contents(*left, held);
                self.contents(*right, held);
            }
            Kind::List(item) => {
                let mut items = Vec::new();
                for shape in held {
                    if let Shape::List(ty) = shape {
                        items.extend(shapes(ty));
                    }
                }
                if !items.is_empty() {
                    self.value(*item, &items);
                }
            }
            Kind::Record(spec) => {
                let mut variants = Vec::new();
                for shape in held {
                    if let Shape::Record(layout) = shape {
                        variants.push(layout.members(self.schema));
                    }
                }
                if !variants.is_empty() {
                    self.record(spec(), &one_of(variants));
                }
            }
            _ => {}
        }
    }

    fn labels(&mut self, field: &FieldSpec, shapes: &[Shape]) {
        for rule in field.rules {
            let Rule::Labels(wanted) = rule else { continue };
            for shape in shapes {
                let Shape::Enum(enumeration) = shape else { continue };
                let known: Vec<&str> = enumeration.labels.iter().map(|&(_, label)| self.schema.name(label)).collect();
                for label in wanted.iter().filter(|label| !known.contains(label)) {
                    let hint = did_you_mean(label, known.iter().copied());
                    self.report(format!("`{}` has no label `{label}`{hint}", self.path.join(".")));
                }
            }
        }
    }

    /// Looks no deeper than the value itself.
    fn fits(&self, kind: Kind, shape: &Shape) -> bool {
        match (kind, shape) {
            (Kind::Any, _) => true,
            (Kind::Optional(inner), _) => self.fits(*inner, shape),
            (Kind::Either(left, right), _) => self.fits(*left, shape) || self.fits(*right, shape),
            (Kind::Bool, Shape::Bool)
            | (Kind::Integer, Shape::Integer | Shape::Enum(_))
            | (Kind::Number, Shape::Float)
            | (Kind::Text, Shape::Text | Shape::Enum(_))
            | (Kind::Bytes, Shape::Bytes)
            | (Kind::List(_), Shape::List(_))
            | (Kind::Record(_), Shape::Record(_)) => true,
            (Kind::Number, Shape::Integer | Shape::Enum(_)) => !self.is_sent,
            (Kind::Integer, Shape::Float | Shape::Record(Layout::Bits(_)))
            | (Kind::List(Kind::Integer), Shape::Bytes) => self.is_sent,
            (Kind::Bytes, Shape::List(Type::Int(int))) => self.is_sent && int.bits == 8,
            _ => false,
        }
    }
}

impl Spec {
    fn declares(&self, name: &str) -> bool {
        self.fields.iter().any(|field| field.names.contains(&name))
    }

    fn leaves_zero(&self, name: &str) -> bool {
        self.rules.iter().any(|rule| matches!(rule, Rule::Zero(names) if names.contains(&name)))
    }
}

impl Kind {
    fn can_be_nothing(self) -> bool {
        matches!(self, Kind::Any | Kind::Optional(_))
    }

    /// Whether an enum of this shape could be read only by its label.
    fn reads_label_of(self, shape: &Shape) -> bool {
        matches!(shape, Shape::Enum(_)) && !self.reads_numbers()
    }

    fn reads_numbers(self) -> bool {
        match self {
            Kind::Either(left, right) => left.reads_numbers() || right.reads_numbers(),
            _ => matches!(self, Kind::Any | Kind::Integer | Kind::Number),
        }
    }

    fn describe(self, is_sent: bool) -> String {
        match self {
            Kind::Any => "anything".into(),
            Kind::Bool => "a boolean".into(),
            Kind::Integer => "an integer".into(),
            Kind::Number if is_sent => "a float".into(),
            Kind::Number => "a number".into(),
            Kind::Text => "text".into(),
            Kind::Bytes => "bytes".into(),
            Kind::List(_) => "a list".into(),
            Kind::Record(_) => "a struct".into(),
            Kind::Optional(inner) => inner.describe(is_sent),
            Kind::Either(left, right) => format!("{} or {}", left.describe(is_sent), right.describe(is_sent)),
        }
    }
}
