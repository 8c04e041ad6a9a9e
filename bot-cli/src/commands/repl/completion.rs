//! Completes the names of methods, packets and fields from the text before the cursor.

use std::collections::BTreeSet;
use std::sync::Arc;

use bot_net::Dialect;
use bot_packets::schema::{RecordId, Type};
use bot_packets::{Schema, Side};

const GLOBALS: [&str; 6] = ["bot", "help", "hide", "last", "print", "show"];

pub struct Names {
    pub dialect: Arc<Dialect>,
    pub methods: Vec<String>,
}

/// The text before the last word, and that word.
fn split_word(text: &str) -> (&str, &str) {
    text.split_at(text.trim_end_matches(|it: char| it.is_ascii_alphanumeric() || it == '_').len())
}

/// The record that a field holds, alone or in a list.
fn record_in(schema: &Schema, record: RecordId, name: &str) -> Option<RecordId> {
    fn held(ty: &Type) -> Option<RecordId> {
        match ty {
            Type::Record(id) | Type::Poly(_, id) => Some(*id),
            Type::Bits(bits) => Some(bits.record),
            Type::Protobuf(message) => Some(message.record),
            Type::List(list) => held(&list.0),
            Type::Optional(_, inner) => held(inner),
            _ => None,
        }
    }
    schema.record(record).fields.iter().find_map(|field| match schema.name(field.name) {
        "" => record_in(schema, held(&field.ty)?, name),
        own => held(&field.ty).filter(|_| own == name),
    })
}

/// The keys of the tables that are still open at the end of `arguments`, outermost first. A list's item has none.
fn open_keys(arguments: &str) -> Vec<&str> {
    let mut keys = Vec::new();
    for (at, brace) in arguments.match_indices(['{', '}']) {
        match brace {
            "{" => keys.push(arguments[..at].trim_end().strip_suffix('=').map_or("", |it| split_word(it.trim_end()).1)),
            _ => drop(keys.pop()),
        }
    }
    keys
}

impl Names {
    fn packets(&self, side: Side) -> Vec<&str> {
        self.dialect.schema().packets().iter().filter(|def| def.side == side).map(|def| &*def.name).collect()
    }

    fn fields(&self, side: Side, packet: &str, path: &[&str]) -> Vec<&str> {
        let schema = self.dialect.schema();
        let follow =
            |record| path.iter().filter(|it| !it.is_empty()).try_fold(record, |it, key| record_in(schema, it, key));
        let records = schema.family(side, packet).filter(|def| def.name == packet).filter_map(|def| follow(def.record));
        let keys = records.flat_map(|record| &schema.record(record).keys);
        keys.map(|&key| schema.name(key)).filter(|key| !key.starts_with('_')).collect()
    }

    /// All that could follow `before`.
    fn fitting(&self, before: &str) -> Vec<&str> {
        let quoted: Vec<_> = before.split(['"', '\'']).collect();
        let is_send = |code: &str| code.trim_end_matches(['(', ' ']).ends_with(":send");
        if quoted.len() % 2 == 0 {
            return self.packets(if is_send(quoted[quoted.len() - 2]) { Side::Client } else { Side::Server });
        } else if before.ends_with(':') {
            return self.methods.iter().map(String::as_str).collect();
        } else if let Some(chain) = before.strip_suffix('.') {
            let chain =
                chain.rsplit(|it: char| !it.is_ascii_alphanumeric() && !"_.[]".contains(it)).next().unwrap_or("");
            let steps: Vec<_> = chain.split('.').map(|step| step.split('[').next().unwrap_or(step)).collect();
            return match steps[..] {
                ["last"] => self.packets(Side::Server),
                ["last", packet, ref path @ ..] => self.fields(Side::Server, packet, path),
                // Any other variable is taken for a packet that the line names.
                _ => {
                    quoted.iter().skip(1).step_by(2).flat_map(|it| self.fields(Side::Server, it, &steps[1..])).collect()
                }
            };
        }
        let Some(call) = quoted.iter().rposition(|code| is_send(code)).filter(|at| at + 2 < quoted.len()) else {
            return GLOBALS.into();
        };
        let arguments: String = quoted[call + 2..].iter().step_by(2).copied().collect();
        match open_keys(&arguments) {
            path if path.is_empty() || arguments.trim_end().ends_with('=') => GLOBALS.into(),
            path => self.fields(Side::Client, quoted[call + 1], &path),
        }
    }

    /// Where the word starts, and what it could become.
    fn candidates(&self, line: &str) -> (usize, Vec<String>) {
        let (before, word) = split_word(line);
        let names: BTreeSet<_> = self.fitting(before).into_iter().filter(|name| name.starts_with(word)).collect();
        (before.len(), names.into_iter().map(String::from).collect())
    }
}

impl rustyline::completion::Completer for Names {
    type Candidate = String;

    fn complete(&self, line: &str, cursor: usize, _: &rustyline::Context) -> rustyline::Result<(usize, Vec<String>)> {
        Ok(self.candidates(&line[..cursor]))
    }
}

impl rustyline::hint::Hinter for Names {
    type Hint = String;
}

impl rustyline::highlight::Highlighter for Names {}

impl rustyline::validate::Validator for Names {}

impl rustyline::Helper for Names {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn completes_by_context() {
        let packets = "struct Spot { east: u8, south: u8 }
            client packet Move = 1 { to: Spot, speed: u8 }
            server packet Moved = 1 { path: [Spot; u8], steps: u8 }";
        let protocol = bot_packets::Protocol::from_text("framing = { length = 'u8', id = 'u8' }", packets).unwrap();
        let names = Names { dialect: Dialect::new(protocol, &[]).unwrap(), methods: vec!["say".into(), "join".into()] };
        for (line, expected) in [
            ("l", "last"),
            ("bot:s", "say"),
            ("bot:send(\"M", "Move"),
            ("bot:expect('M", "Moved"),
            ("bot:send('Move', { ", "speed to"),
            ("bot:send('Move', { to = { s", "south"),
            ("bot:send('Move', { to = { east = 1 }, s", "speed"),
            ("last.", "Moved"),
            ("print(last.Moved.path[1].e", "east"),
            ("bot:on('Moved', function(p) print(p.s", "steps"),
            ("é.", ""),
        ] {
            assert_eq!(names.candidates(line).1.join(" "), expected, "{line}");
        }
    }
}
