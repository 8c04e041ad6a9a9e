//! What a packet does to its connection: a rule of `protocol.toml`, checked against the schema.

use std::sync::Arc;

use bot_packets::schema::manifest::{PartsRule, Rule};
use bot_packets::{Encoding, PacketDef, Schema, Side, StateId};

use crate::CipherMaker;
use crate::dialect::{encoding, state};

type FindCipher<'a> = &'a dyn Fn(&str) -> Result<Arc<dyn CipherMaker>, String>;

/// All that the rules say about one packet.
#[derive(Debug, Default)]
pub(crate) struct PacketRules {
    /// What it changes for the frames after it.
    pub effects: Vec<Effect>,
    pub is_gzipped: bool,
    pub parts: Option<Box<PartsRule>>,
    /// The rules that only a relay acts on.
    pub relayed: Vec<Rule>,
}

impl PacketRules {
    pub fn add(&mut self, effect: Effect) {
        let rule = &effect.rule;
        self.is_gzipped |= rule.gzip;
        if self.parts.is_none() {
            self.parts = rule.parts.clone().map(Box::new);
        }
        if rule.opaque || rule.hop.is_some() {
            self.relayed.push(rule.clone());
        }
        if effect.changes_stream() {
            self.effects.push(effect);
        }
    }

    /// Whether a wire must see the packet even if nothing else wants it.
    pub fn is_required(&self) -> bool {
        !self.effects.is_empty() || self.parts.is_some()
    }
}

/// A [`Rule`] with its names resolved.
#[derive(Debug)]
pub(crate) struct Effect {
    pub rule: Rule,
    /// By side.
    pub states: [Option<StateId>; 2],
    pub cipher: Option<Arc<dyn CipherMaker>>,
    pub encoding: Option<&'static Encoding>,
}

/// The packets that a rule is on.
pub(crate) fn packets_of<'a>(rule: &Rule, schema: &'a Schema) -> Result<Vec<&'a PacketDef>, String> {
    let (side, name) = match rule.on.split_once(' ') {
        Some(("client", name)) => (Side::Client, name),
        Some(("server", name)) => (Side::Server, name),
        _ => return Err("write `client NAME` or `server NAME`".into()),
    };
    let (only_in, name) = match name.split_once('.') {
        Some((state_name, name)) => (Some(state(schema, state_name)?), name),
        None => (None, name),
    };
    let is_meant = |def: &&PacketDef| def.side == side && def.name == name && only_in.is_none_or(|it| it == def.state);
    let packets: Vec<_> = schema.packets().iter().filter(is_meant).collect();
    if packets.is_empty() { Err(schema.no_such_packet(side, name)) } else { Ok(packets) }
}

impl Effect {
    pub fn new(rule: &Rule, def: &PacketDef, schema: &Schema, find_cipher: FindCipher) -> Result<Effect, String> {
        let key = rule.cipher.iter().map(|cipher| &cipher.key);
        let named = [&rule.compress_from, &rule.number_from, &rule.frames_in].into_iter().flatten();
        let placing = rule.parts.iter().flat_map(|it| [&it.index, &it.last].into_iter().chain(&it.group));
        let placing = placing.chain(rule.hop.iter().flat_map(|it| [&it.host, &it.port]));
        let mut fields = rule.when.keys().chain(named).chain(key).chain(placing);
        if let Some(field) = fields.find(|field| !schema.declares(def.record, field)) {
            return Err(schema.no_such_field(def.record, field));
        }
        let state_of =
            |own: &Option<String>| own.as_ref().or(rule.state.as_ref()).map(|it| state(schema, it)).transpose();
        Ok(Effect {
            rule: rule.clone(),
            states: [state_of(&rule.client_state)?, state_of(&rule.server_state)?],
            cipher: rule.cipher.as_ref().map(|it| find_cipher(&it.name)).transpose()?,
            encoding: rule.encoding.as_deref().map(encoding).transpose()?,
        })
    }

    fn changes_stream(&self) -> bool {
        let reads_field =
            self.rule.compress_from.is_some() || self.rule.number_from.is_some() || self.rule.frames_in.is_some();
        reads_field || self.states != [None; 2] || self.cipher.is_some() || self.encoding.is_some()
    }
}
