//! Lays each version's files over those of the protocol it extends.

use rustc_hash::FxHashMap;

use super::error::{Problem, did_you_mean};
use super::model::Side;
use super::syntax::{Declaration, Expr, Extension, FieldExpr, Item, Name, Sender};

pub const DEFAULT_STATE: &str = "main";

#[derive(Clone, Copy)]
pub enum TypeSource<'a> {
    Alias(&'a Expr<'a>),
    Struct(&'a Declaration<'a>, Option<i64>),
}

impl<'a> TypeSource<'a> {
    /// The struct, if it is just a protobuf message.
    fn message(self) -> Option<&'a Declaration<'a>> {
        let TypeSource::Struct(declaration, _) = self else { return None };
        matches!(declaration.fields[..], [FieldExpr { ty: Expr::Protobuf(_), .. }]).then_some(declaration)
    }
}

pub struct PacketSource<'a> {
    pub declaration: &'a Declaration<'a>,
    pub id: Option<i64>,
    /// When the id was last set. Of two names for one id, the later is the one that decodes.
    pub order: usize,
    layer: usize,
}

impl PacketSource<'_> {
    fn renumber(&mut self, id: Option<i64>, order: usize) {
        self.id = id;
        self.order = order;
    }
}

pub type PacketKey<'a> = (&'a str, Side, &'a str);

/// The definitions in force after some layers.
#[derive(Default)]
pub struct Definitions<'a> {
    pub states: Vec<&'a str>,
    pub types: FxHashMap<&'a str, (TypeSource<'a>, usize)>,
    pub packets: FxHashMap<PacketKey<'a>, PacketSource<'a>>,
    /// Ids, with their order, of packets that this layer has yet to define.
    early_ids: Vec<(PacketKey<'a>, Name<'a>, i64, usize)>,
    /// The fields of declarations that have been extended, by the file and offset of their names.
    extended: FxHashMap<(u32, u32), Vec<&'a FieldExpr<'a>>>,
    order: usize,
}

fn identity(declaration: &Declaration) -> (u32, u32) {
    (declaration.name.place.file, declaration.name.place.offset)
}

fn sides(sender: Sender) -> impl Iterator<Item = Side> {
    Side::BOTH.into_iter().filter(move |&side| sender.is_none_or(|sender| sender == side))
}

impl<'a> Definitions<'a> {
    /// Applies one file. A later layer replaces a definition; within a layer that is a mistake.
    pub fn apply(&mut self, items: &'a [Item<'a>], layer: usize) -> Result<(), Problem> {
        let mut state = None;
        for item in items {
            match item {
                Item::State(name) => state = Some(name.text),
                Item::Alias(name, expr) => self.define_type(*name, TypeSource::Alias(expr), layer)?,
                Item::Struct(declaration) => {
                    let earlier_id = match self.types.get(declaration.name.text) {
                        Some((TypeSource::Struct(_, id), _)) => *id,
                        _ => None,
                    };
                    let source = TypeSource::Struct(declaration, declaration.id.or(earlier_id));
                    self.define_type(declaration.name, source, layer)?;
                }
                Item::RemoveType(name) => {
                    if self.types.remove(name.text).is_none() {
                        return self.unknown_type(*name);
                    }
                }
                Item::Packet(sender, declaration) => {
                    for side in sides(*sender) {
                        let key = self.key(state, side, declaration.name)?;
                        self.define_packet(key, declaration, layer)?;
                    }
                }
                Item::Ids(sender, ids) => {
                    for (side, (name, id)) in sides(*sender).flat_map(|side| ids.iter().map(move |it| (side, it))) {
                        let key = self.key(state, side, *name)?;
                        self.order += 1;
                        match self.packets.get_mut(&key) {
                            Some(packet) => packet.renumber(Some(*id), self.order),
                            None => self.early_ids.push((key, *name, *id, self.order)),
                        }
                    }
                }
                Item::Shift(sender, first, by) => {
                    for side in sides(*sender) {
                        let key = self.key(state, side, *first)?;
                        self.shift(key, *first, *by)?;
                    }
                }
                Item::ExtendStruct(extension) => match self.types.get(extension.name.text) {
                    Some(&(TypeSource::Struct(declaration, _), _)) => self.extend(declaration, extension)?,
                    Some(_) => {
                        return extension.name.place.problem(format!("`{}` is not a struct", extension.name.text));
                    }
                    None => return self.unknown_type(extension.name),
                },
                Item::ExtendPacket(sender, extension) => {
                    let mut done = None;
                    for side in sides(*sender) {
                        let key = self.key(state, side, extension.name)?;
                        let Some(&PacketSource { declaration, .. }) = self.packets.get(&key) else {
                            return self.unknown_packet(key, extension.name);
                        };
                        if done.replace(identity(declaration)) != Some(identity(declaration)) {
                            self.extend(declaration, extension)?;
                        }
                    }
                }
                Item::RemovePacket(sender, name) => {
                    for side in sides(*sender) {
                        let key = self.key(state, side, *name)?;
                        if self.packets.remove(&key).is_none() {
                            return self.unknown_packet(key, *name);
                        }
                    }
                }
            }
        }
        Ok(())
    }

    /// Follows a layer's last file, so that an `ids` list may come before the packets it numbers.
    /// A protobuf message that such a list names becomes a packet.
    pub fn finish_layer(&mut self) -> Result<(), Problem> {
        for (key, name, id, order) in std::mem::take(&mut self.early_ids) {
            if let Some(&(source, layer)) = self.types.get(name.text)
                && let Some(declaration) = source.message()
            {
                self.packets.entry(key).or_insert(PacketSource { declaration, id: None, order, layer });
            }
            let Some(packet) = self.packets.get_mut(&key) else { return self.unknown_packet(key, name) };
            packet.renumber(Some(id), order);
        }
        Ok(())
    }

    /// A declaration's own fields, with those that `extend` has added.
    pub fn fields(&self, declaration: &'a Declaration<'a>) -> Vec<&'a FieldExpr<'a>> {
        self.extended.get(&identity(declaration)).cloned().unwrap_or_else(|| declaration.fields.iter().collect())
    }

    fn extend(&mut self, declaration: &'a Declaration<'a>, extension: &'a Extension<'a>) -> Result<(), Problem> {
        let mut fields = self.fields(declaration);
        let owner = declaration.name.text;
        let at = match extension.anchor {
            None => fields.len(),
            Some((Name { text, place }, is_after)) => match fields.iter().position(|it| it.name.text == text) {
                Some(at) => at + usize::from(is_after),
                None => {
                    let hint = did_you_mean(text, fields.iter().map(|it| it.name.text));
                    return place.problem(format!("`{owner}` has no field `{text}` of its own{hint}"));
                }
            },
        };
        fields.splice(at..at, &extension.fields);
        self.extended.insert(identity(declaration), fields);
        Ok(())
    }

    /// Where moved ids meet others, the moved packets are the ones that decode.
    fn shift(&mut self, first: PacketKey<'a>, name: Name<'a>, by: i64) -> Result<(), Problem> {
        let Some(packet) = self.packets.get(&first) else { return self.unknown_packet(first, name) };
        let lowest @ Some(_) = packet.id else { return name.place.problem(format!("`{}` has no id", name.text)) };
        let of_lane = self.packets.iter_mut().filter(|(key, _)| (key.0, key.1) == (first.0, first.1));
        let mut moved: Vec<_> = of_lane.map(|it| it.1).filter(|packet| packet.id >= lowest).collect();
        moved.sort_by_key(|packet| packet.order);
        for packet in moved {
            self.order += 1;
            packet.renumber(packet.id.map(|id| id.saturating_add(by)), self.order);
            if packet.id.is_some_and(|id| u16::try_from(id).is_err()) {
                return name.place.problem("this moves ids outside 0 to 65535");
            }
        }
        Ok(())
    }

    fn key(&mut self, state: Option<&'a str>, side: Side, name: Name<'a>) -> Result<PacketKey<'a>, Problem> {
        if state.is_none() && self.states.first().is_some_and(|&first| first != DEFAULT_STATE) {
            let states = self.states.join(", ");
            return name.place.problem(format!("put `state NAME` above this line; the states are {states}"));
        }
        let state = state.unwrap_or(DEFAULT_STATE);
        if !self.states.contains(&state) {
            self.states.push(state);
        }
        Ok((state, side, name.text))
    }

    fn define_type(&mut self, name: Name<'a>, source: TypeSource<'a>, layer: usize) -> Result<(), Problem> {
        match self.types.insert(name.text, (source, layer)) {
            Some((_, earlier)) if earlier == layer => name.place.problem(format!("`{}` is defined twice", name.text)),
            _ => Ok(()),
        }
    }

    fn define_packet(&mut self, key: PacketKey<'a>, new: &'a Declaration<'a>, layer: usize) -> Result<(), Problem> {
        self.order += 1;
        let mut packet = PacketSource { declaration: new, id: new.id, order: self.order, layer };
        if let Some(earlier) = self.packets.get(&key) {
            if earlier.layer == layer {
                return new.name.place.problem(format!("{} packet `{}` is defined twice", key.1, key.2));
            } else if new.id.is_none() {
                packet.renumber(earlier.id, earlier.order);
            }
        }
        self.packets.insert(key, packet);
        Ok(())
    }

    pub fn unknown_type<T>(&self, name: Name) -> Result<T, Problem> {
        let known = self.types.keys().copied().chain(super::link::BUILT_IN_TYPES);
        name.place.problem(format!("there is no type `{}`{}", name.text, did_you_mean(name.text, known)))
    }

    pub fn unknown_packet<T>(&self, (state, side, _): PacketKey, name: Name) -> Result<T, Problem> {
        let known = self.packets.keys().filter(|key| (key.0, key.1) == (state, side)).map(|key| key.2);
        let known = known.chain(self.types.iter().filter(|it| it.1.0.message().is_some()).map(|it| *it.0));
        name.place.problem(format!("there is no {side} packet `{}`{}", name.text, did_you_mean(name.text, known)))
    }
}
