//! Writes a client's classes as the files of an overlay.

use std::collections::{BTreeMap, BTreeSet};

use super::class::{Class, Member};
use super::{CONTAINER, Client, Key};
use crate::schema::Record;
use crate::{Schema, Side};

/// The message that sends the client on to a game server.
const TICKET: &str = "SelectedServerDataMessage";

#[derive(Clone, Copy, Default)]
struct Senders {
    server: bool,
    client: bool,
}

impl Senders {
    fn add(&mut self, other: Senders) {
        self.server |= other.server;
        self.client |= other.client;
    }

    fn prefix(self) -> &'static str {
        match (self.server, self.client) {
            (true, false) => "server ",
            (false, true) => "client ",
            _ => "",
        }
    }
}

fn records(schema: &Schema) -> BTreeMap<Key, &Record> {
    let types = schema.records().filter(|(_, record)| record.tag.is_some());
    let types = types.map(|(_, record)| (Key { is_message: false, name: record.name.clone() }, record));
    let messages = schema.packets().iter();
    let messages = messages.map(|it| (Key { is_message: true, name: it.name.clone() }, schema.record(it.record)));
    types.chain(messages).collect()
}

/// The messages and types of a built-in version.
pub(super) fn keys(schema: &Schema) -> BTreeSet<Key> {
    records(schema).into_keys().collect()
}

pub(super) fn manifest(client: &Client, base: &str) -> String {
    let mut text = format!("# Written by `sockbot import`.\nextends = \"{base}\"\n");
    let ticket = client.classes.get(&Key { is_message: true, name: TICKET.into() });
    for member in ticket.iter().flat_map(|class| &class.members) {
        if let Member::Field { name, .. } = member
            && ["port", "ports"].contains(&name.as_str())
        {
            text +=
                &format!("\n[[rules]]\non = \"server {TICKET}\"\nhop = {{ host = \"address\", port = \"{name}\" }}\n");
        }
    }
    text
}

/// A message has the senders that the built-in version gives it, the one that the client does, and its children's.
fn senders<'a>(client: &'a Client, base: &'a Schema) -> BTreeMap<&'a str, Senders> {
    let mut all: BTreeMap<&str, Senders> = BTreeMap::new();
    for packet in base.packets() {
        let server = packet.side == Side::Server;
        all.entry(&packet.name).or_default().add(Senders { server, client: !server });
    }
    let messages = client.classes.iter().filter(|(key, _)| key.is_message);
    let parents: BTreeMap<&str, Option<&str>> = messages.map(|(key, it)| (&*key.name, it.parent.as_deref())).collect();
    for &name in parents.keys() {
        let mut own = all.get(name).copied().unwrap_or_default();
        own.add(match &client.received {
            Some(received) => Senders { server: received.contains(name), client: !received.contains(name) },
            None if all.contains_key(name) => own,
            None => Senders { server: true, client: true },
        });
        // The limit ends a ring of classes that extend each other.
        let lineage = std::iter::successors(Some(name), |name| *parents.get(name)?).take(parents.len());
        for name in lineage.filter(|name| parents.contains_key(name)) {
            all.entry(name).or_default().add(own);
        }
    }
    all
}

/// `known` is the class as the built-in version has it.
fn fields(class: &Class, known: Option<&Record>, base: &Schema) -> String {
    let line = |member: &Member| match member {
        Member::Flags(names) => format!("    ..flags u8 {{ {} }},\n", names.join(", ")),
        Member::Field { name, layout } => {
            let field = known.map(|record| record.fields.iter().find(|field| base.symbol(name) == Some(field.name)));
            let secret = if field.flatten().is_some_and(|field| field.secret) { "secret " } else { "" };
            // The session has no value for a field that it does not know.
            let default = if matches!(field, Some(None)) { " = 0" } else { "" };
            format!("    {secret}{name}: {layout}{default},\n")
        }
    };
    let lines: String = class.members.iter().map(line).collect();
    if lines.is_empty() { "{}".into() } else { format!("{{\n{lines}}}") }
}

pub(super) fn definitions(client: &Client, base: &Schema) -> String {
    let known = records(base);
    let senders = senders(client, base);
    let prefix = |key: &Key| senders.get(&*key.name).map_or("", |senders| senders.prefix());
    let mut text = String::from("// Written by `sockbot import`.\n\n");
    // What a whole client lacks has to go, or it would keep a number that now means something else.
    let lacking = known.keys().filter(|key| !client.classes.contains_key(key) && key.name != CONTAINER);
    for key in lacking.filter(|_| client.received.is_some()) {
        let kind = if key.is_message { format!("{}packet", prefix(key)) } else { "type".into() };
        text += &format!("remove {kind} {}\n", key.name);
    }
    if let Some(id) = client.container_id {
        text += &format!("server ids {{ {CONTAINER} = {id} }}\n");
    }
    for (key, class) in &client.classes {
        let kind = if key.is_message { format!("{}packet", prefix(key)) } else { "struct".into() };
        let parent = class.parent.as_ref().map(|parent| format!(" : {parent}")).unwrap_or_default();
        let fields = fields(class, known.get(key).copied(), base);
        text += &format!("{kind} {} = {}{parent} {fields}\n", key.name, class.id);
    }
    text
}
