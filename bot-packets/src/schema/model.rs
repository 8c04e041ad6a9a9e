//! A linked schema: its packets, and the tables that find them.

use encoding_rs::Encoding;
use rustc_hash::FxHashMap;

use super::conditions::{Condition, Probe};
use super::error::did_you_mean;
use super::formula::{Formula, FormulaId};
use super::symbols::{Sym, Symbols};
use super::types::{Record, RecordId};

/// For a name that is looked for in a packet without any fields.
pub(super) const MERGE_ADVICE: &str = "; for the keys of an object, the packet needs `..json` or `..msgpack`";

/// The sender of a packet.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub enum Side {
    /// The end that connects.
    #[serde(rename = "c2s")]
    Client,
    /// The end that listens.
    #[serde(rename = "s2c")]
    Server,
}

impl Side {
    /// In the order of `side as usize`, which indexes whatever is kept for each side.
    pub const BOTH: [Side; 2] = [Side::Client, Side::Server];

    /// The side that receives what this one sends.
    pub fn other(self) -> Side {
        Side::BOTH[1 - self as usize]
    }
}

impl std::fmt::Display for Side {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(["client", "server"][*self as usize])
    }
}

/// A connection state. Connections start in the default one, which is the first that the files name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, PartialOrd, Ord)]
pub struct StateId(pub u16);

/// A packet's position in [`Schema::packets`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PacketIndex(pub u16);

impl PacketIndex {
    /// As an index into a slice.
    #[inline(always)]
    pub fn get(self) -> usize {
        self.0.into()
    }
}

/// One packet of one sender in one state. What both sides send has two.
#[derive(Debug)]
pub struct PacketDef {
    /// Its position in the schema.
    pub index: PacketIndex,
    /// As it was declared.
    pub name: String,
    /// Its `///` comment, or nothing.
    pub doc: String,
    /// The state in which it can be sent.
    pub state: StateId,
    /// Who sends it.
    pub side: Side,
    /// `None` for a layout that this version does not number.
    pub id: Option<u32>,
    /// Its layout.
    pub record: RecordId,
    /// The packets it inherits from, nearest first.
    pub ancestors: Vec<String>,
    /// What a frame must hold to be this packet, where `framing.id` is `match`.
    pub conditions: Vec<Condition>,
    /// The keys that lead to each value which is declared `secret` apart from its field.
    pub secret_paths: Vec<Vec<Sym>>,
}

impl PacketDef {
    /// Lets a [`Codec`](crate::Codec) read and write any layout on its own. It is in no state, and cannot be sent.
    pub fn of_record(name: &str, record: RecordId, schema: &Schema) -> PacketDef {
        PacketDef {
            index: schema.unknown_index(),
            name: name.into(),
            doc: String::new(),
            state: StateId::default(),
            side: Side::Client,
            id: None,
            record,
            ancestors: Vec::new(),
            conditions: Vec::new(),
            secret_paths: Vec::new(),
        }
    }
}

/// The packets that one side sends in one state.
#[derive(Debug, Default)]
pub(super) struct Lane {
    pub by_id: Vec<PacketIndex>,
    pub by_name: FxHashMap<Box<str>, PacketIndex>,
    pub probes: Vec<Probe>,
}

/// Every packet and type of one protocol, linked and checked.
#[derive(Debug, Default)]
pub struct Schema {
    pub(super) symbols: Symbols,
    pub(super) states: Vec<String>,
    pub(super) packets: Vec<PacketDef>,
    pub(super) records: Vec<Record>,
    pub(super) lanes: Vec<[Lane; 2]>,
    pub(super) by_tag: FxHashMap<i64, RecordId>,
    pub(super) by_label: FxHashMap<Sym, RecordId>,
    /// By symbol: whether some switch or count reads a field of that name.
    pub(super) consulted: Vec<bool>,
    pub(super) formulas: Vec<Formula>,
    pub(super) field_encodings: Vec<&'static Encoding>,
}

impl Schema {
    /// The text of one of this schema's symbols.
    #[inline]
    pub fn name(&self, sym: Sym) -> &str {
        &self.symbols.names[sym.index()]
    }

    /// Whether both came from this schema, and belong together. It does not compare the text.
    #[inline]
    pub(crate) fn is_own_name(&self, sym: Sym, name: &str) -> bool {
        self.symbols.names.get(sym.index()).is_some_and(|own| std::ptr::eq(&**own, name))
    }

    /// The symbol of a name, if the schema uses that name anywhere.
    pub fn symbol(&self, name: &str) -> Option<Sym> {
        self.symbols.find(name)
    }

    /// Every symbol's name, by index.
    pub fn symbols(&self) -> impl ExactSizeIterator<Item = &str> {
        self.symbols.names.iter().map(|name| &**name)
    }

    /// Whether some switch or count reads a field of this name.
    #[inline]
    pub fn is_consulted(&self, sym: Sym) -> bool {
        self.consulted[sym.index()]
    }

    /// One of this schema's layouts.
    #[inline]
    pub fn record(&self, id: RecordId) -> &Record {
        &self.records[id.0 as usize]
    }

    /// The arithmetic of one of this schema's counts.
    pub fn formula(&self, id: FormulaId) -> &Formula {
        &self.formulas[id.0 as usize]
    }

    /// The encodings that `text` fields name for themselves.
    pub fn field_encodings(&self) -> &[&'static Encoding] {
        &self.field_encodings
    }

    /// How the packets of one sender are told apart. There are none unless `framing.id` is `match`.
    pub fn probes(&self, state: StateId, side: Side) -> &[Probe] {
        &self.lanes[usize::from(state.0)][side as usize].probes
    }

    /// Every layout: of packets, of named structs and of those written in place.
    pub fn records(&self) -> impl ExactSizeIterator<Item = (RecordId, &Record)> {
        self.records.iter().enumerate().map(|(index, record)| (RecordId(index as u32), record))
    }

    /// A record, its parent, and so on.
    pub fn lineage(&self, id: RecordId) -> impl Iterator<Item = RecordId> {
        std::iter::successors(Some(id), |&id| self.record(id).parent)
    }

    /// The struct with this tag, if it is `base` or descends from it.
    pub fn descendant_by_tag(&self, base: RecordId, tag: i64) -> Option<RecordId> {
        self.by_tag.get(&tag).copied().filter(|&id| self.lineage(id).any(|it| it == base))
    }

    /// The tagged struct with this name, if it is `base` or descends from it.
    pub fn descendant_by_name(&self, base: RecordId, name: &str) -> Option<RecordId> {
        self.by_label.get(&self.symbol(name)?).copied().filter(|&id| self.lineage(id).any(|it| it == base))
    }

    /// The tagged structs that a `poly` field of `base` can hold.
    pub fn descendants(&self, base: RecordId) -> impl Iterator<Item = (RecordId, &Record)> {
        self.records().filter(move |(id, record)| record.tag.is_some() && self.lineage(*id).any(|it| it == base))
    }

    /// The names of the states, by [`StateId`].
    pub fn states(&self) -> &[String] {
        &self.states
    }

    /// The state of that name.
    pub fn state(&self, name: &str) -> Option<StateId> {
        self.states.iter().position(|state| state == name).map(|at| StateId(at as u16))
    }

    /// The name of one of this schema's states.
    pub fn state_name(&self, state: StateId) -> &str {
        &self.states[usize::from(state.0)]
    }

    /// Sorted by state, side and id.
    pub fn packets(&self) -> &[PacketDef] {
        &self.packets
    }

    /// The packet at an index. Panics for [`Schema::unknown_index`].
    #[inline]
    pub fn packet(&self, index: PacketIndex) -> &PacketDef {
        &self.packets[index.get()]
    }

    /// The index, one past the last packet, that stands for every id the schema lacks.
    #[inline]
    pub fn unknown_index(&self) -> PacketIndex {
        PacketIndex(self.packets.len() as u16)
    }

    /// Packet indexes by id; gaps hold [`Schema::unknown_index`].
    #[inline]
    pub fn id_table(&self, state: StateId, side: Side) -> &[PacketIndex] {
        &self.lanes[usize::from(state.0)][side as usize].by_id
    }

    /// The packet that a frame with this id decodes as.
    #[inline]
    pub fn by_id(&self, state: StateId, side: Side, id: u32) -> Option<&PacketDef> {
        self.packets.get(self.id_table(state, side).get(id as usize)?.get())
    }

    /// The packet of that name which `side` sends in `state`.
    #[inline]
    pub fn by_name(&self, state: StateId, side: Side, name: &str) -> Option<&PacketDef> {
        self.lanes[usize::from(state.0)][side as usize].by_name.get(name).map(|&index| self.packet(index))
    }

    /// The packets of that name in every state, and those that inherit from one of that name.
    pub fn family<'a>(&'a self, side: Side, name: &'a str) -> impl Iterator<Item = &'a PacketDef> {
        let is_kin = move |def: &PacketDef| def.name == name || def.ancestors.iter().any(|it| it == name);
        self.packets.iter().filter(move |def| def.side == side && is_kin(def))
    }

    /// Says that `side` sends no packet of this name, and what was probably meant.
    pub fn no_such_packet(&self, side: Side, name: &str) -> String {
        if self.family(side.other(), name).next().is_some() {
            return format!("there is no {side} packet `{name}`; only the {} sends it", side.other());
        }
        let known = self.packets.iter().filter(|def| def.side == side).map(|def| def.name.as_str());
        format!("there is no {side} packet `{name}`{}", did_you_mean(name, known))
    }

    /// Says that a record has no field of this name, and what was probably meant.
    pub fn no_such_field(&self, record: RecordId, name: &str) -> String {
        let hint = self.nearest_field(record, name);
        let has_conditions = self.lanes.iter().flatten().any(|lane| !lane.probes.is_empty());
        let advice = if hint.is_empty() && has_conditions { MERGE_ADVICE } else { "" };
        format!("there is no field `{name}`{hint}{advice}")
    }

    /// [`did_you_mean`] among a record's fields, without those that decoding adds by itself.
    pub(super) fn nearest_field(&self, record: RecordId, name: &str) -> String {
        let known = self.record(record).keys.iter().map(|&key| self.name(key)).filter(|key| !key.starts_with('_'));
        did_you_mean(name, known)
    }

    /// Whether a value of this record can have a member of that name.
    pub fn declares(&self, record: RecordId, name: &str) -> bool {
        let record = self.record(record);
        record.is_open || self.symbol(name).is_some_and(|sym| record.keys.contains(&sym))
    }
}
