//! What [`packets!`](crate::packets) records of each declaration.

use crate::schema::manifest::Manifest;
use crate::{PacketDef, Schema, Side, StateId};

/// A type that [`packets!`](crate::packets) has declared.
pub trait Declared {
    /// What it asks of a schema.
    const SPEC: &'static Spec;
}

/// [`Declared::SPEC`] as a function, so that a record can contain itself.
pub fn spec_of<T: Declared>() -> &'static Spec {
    T::SPEC
}

/// One declared packet or record.
#[derive(Debug)]
pub struct Spec {
    /// The name of the Rust type.
    pub name: &'static str,
    /// The word that began the declaration.
    pub role: Role,
    /// The packets that it stands for. A schema must have one name of each group.
    pub groups: &'static [&'static [&'static str]],
    /// What stood in its brackets.
    pub rules: &'static [Rule],
    /// In the order of the declaration.
    pub fields: &'static [FieldSpec],
}

/// One declared field.
#[derive(Debug)]
pub struct FieldSpec {
    /// Its alternative names in a schema.
    pub names: &'static [&'static str],
    /// What its Rust type can stand for.
    pub kind: Kind,
    /// What stood in its brackets.
    pub rules: &'static [Rule],
}

/// The field name that stands for the record itself.
pub(super) const ITSELF: &str = "..";

/// What a declaration is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// A view of a server's packet.
    Server,
    /// A view of a client's packet.
    Watched,
    /// A view of a record within a packet.
    Record,
    /// A packet to send.
    Client,
    /// A record within a packet to send.
    Part,
}

/// What a Rust type can be read from, or sent as.
#[derive(Debug, Clone, Copy)]
pub enum Kind {
    /// Anything, or nothing.
    Any,
    /// A boolean or a flag.
    Bool,
    /// An integer or an enum's number.
    Integer,
    /// A float. An integer can be read as one too.
    Number,
    /// Text, a UUID or an enum's label.
    Text,
    /// A string of bytes.
    Bytes,
    /// A list of these.
    List(&'static Kind),
    /// Named fields.
    Record(fn() -> &'static Spec),
    /// This, or nothing.
    Optional(&'static Kind),
    /// One or the other.
    Either(&'static Kind, &'static Kind),
}

/// A word in brackets. [`packets!`](crate::packets) explains each.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Rule {
    Optional,
    Since(i32),
    Before(i32),
    Except(&'static [i32]),
    Versions(&'static [&'static str]),
    OnlyIn(&'static [&'static str]),
    Labels(&'static [&'static str]),
    States(&'static [&'static str]),
    Descendants,
    Zero(&'static [&'static str]),
    Keep(&'static [&'static str]),
    KeepOptional(&'static [&'static str]),
}

impl Rule {
    /// Whether this rule lets that version, or that packet of it, lack what the rule is attached to.
    pub(super) fn excuses(self, manifest: &Manifest, packet: &str) -> bool {
        match self {
            Rule::Optional => true,
            Rule::Since(first) => manifest.number.is_none_or(|number| number < first),
            Rule::Before(end) => manifest.number.is_none_or(|number| number >= end),
            Rule::Except(numbers) => manifest.number.is_some_and(|number| numbers.contains(&number)),
            Rule::Versions(versions) => !manifest.versions.iter().any(|it| versions.contains(&it.as_str())),
            Rule::OnlyIn(packets) => !packets.contains(&packet),
            _ => false,
        }
    }
}

impl Spec {
    /// Who sends its packets.
    pub fn side(&self) -> Side {
        if self.role == Role::Server { Side::Server } else { Side::Client }
    }

    /// The packets of a schema that it covers. One that cannot travel is left out.
    pub fn packets<'s>(&self, schema: &'s Schema) -> Vec<&'s PacketDef> {
        let mut packets: Vec<&PacketDef> = Vec::new();
        for state in self.states(schema) {
            for name in self.names() {
                packets.extend(self.packets_named(schema, state, name));
            }
        }
        packets.sort_by_key(|def| def.index.get());
        packets.dedup_by_key(|def| def.index);
        packets
    }

    /// The packet that it is sent as in a state: the first of its names that has an id there.
    #[inline]
    pub fn to_send<'s>(&self, schema: &'s Schema, state: StateId) -> Option<&'s PacketDef> {
        self.names().find_map(|name| schema.by_name(state, Side::Client, name).filter(|def| def.id.is_some()))
    }

    /// Every packet name in the declaration.
    #[inline]
    pub fn names(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.groups.iter().flat_map(|group| group.iter().copied())
    }

    /// The packet of that name, with its descendants if they were asked for.
    pub(super) fn packets_named<'s>(&self, schema: &'s Schema, state: StateId, name: &str) -> Vec<&'s PacketDef> {
        let mut packets = Vec::from_iter(schema.by_name(state, self.side(), name));
        if !packets.is_empty() && self.rules.contains(&Rule::Descendants) {
            let descends = |def: &&PacketDef| {
                def.state == state && def.side == self.side() && def.ancestors.iter().any(|it| it == name)
            };
            packets.extend(schema.packets().iter().filter(descends));
        }
        packets.retain(|def| self.can_travel(def, schema));
        packets
    }

    /// Of the packets that share an id, all can be sent, but only one decodes.
    pub(super) fn can_travel(&self, def: &PacketDef, schema: &Schema) -> bool {
        let decoded = def.id.and_then(|id| schema.by_id(def.state, def.side, id));
        decoded.is_some_and(|decoded| self.role == Role::Client || decoded.index == def.index)
    }

    /// The states in which it applies.
    pub(super) fn states<'s>(&self, schema: &'s Schema) -> impl Iterator<Item = StateId> + use<'s> {
        let named = self.rules.iter().find_map(|rule| match rule {
            Rule::States(states) => Some(*states),
            _ => None,
        });
        let all = (0..schema.states().len()).map(|index| StateId(index as u16));
        all.filter(move |&state| named.is_none_or(|named| named.contains(&schema.state_name(state))))
    }
}
