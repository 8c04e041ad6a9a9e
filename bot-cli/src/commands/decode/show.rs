//! Packets for people to read.

use std::io::{self, Write};
use std::ops::Range;

use bot_core::text::printable;
use bot_net::recording::PacketLine;
use bot_packets::{Side, Value};

use crate::results::text::shortened;

/// A packet's fields, or with `--bytes` one value, are cut at this many characters.
const LONGEST_SHOWN: usize = 400;
const LONGEST_VALUE: usize = 100;
const ROW: usize = 16;

pub fn direction(from: Side) -> &'static str {
    ["c2s", "s2c"][from as usize]
}

fn heading(packet: &PacketLine) -> String {
    let conn = packet.origin.conn.map(|conn| format!("#{conn} ")).unwrap_or_default();
    format!("{conn}{} {:>4} {}", direction(packet.origin.dir), packet.id, packet.name.unwrap_or("(unknown)"))
}

pub fn one_line(packet: &PacketLine) -> String {
    let detail = match (&packet.fields, &packet.error) {
        (Some(fields), _) => serde_json::to_string(fields).unwrap_or_default(),
        (_, error) => error.as_ref().or(packet.body.as_ref()).cloned().unwrap_or_default(),
    };
    format!("{} {}", heading(packet), shortened(&detail, LONGEST_SHOWN))
}

/// Writes a run of the body, with `label` beside its first row.
fn rows(out: &mut impl Write, body: &[u8], range: Range<usize>, mut label: &str) -> io::Result<()> {
    for start in (range.start..range.end.max(range.start + 1)).step_by(ROW) {
        let row: Vec<_> = body[start..range.end.min(start + ROW)].iter().map(|byte| format!("{byte:02x}")).collect();
        let line = format!("{start:>6}  {:47}  {}", row.join(" "), std::mem::take(&mut label));
        writeln!(out, "{}", line.trim_end())?;
    }
    Ok(())
}

/// A row for each field. One that holds others shows only the bytes before the first of them, such as a count.
pub fn with_bytes(out: &mut impl Write, packet: &PacketLine) -> io::Result<()> {
    let body = packet.raw.body;
    let codec = packet.raw.codec;
    writeln!(out, "{}", heading(packet))?;
    let Some(def) = packet.raw.def else { return rows(out, body, 0..body.len(), "") };
    let marked = codec.mark(def, body);
    let mut shown = 0;
    let mut outer = Vec::new();
    for (index, mark) in marked.marks.iter().enumerate() {
        if shown < mark.bytes.start {
            rows(out, body, shown..mark.bytes.start, "")?;
        }
        outer.retain(|&depth| depth < mark.depth);
        let inner = marked.marks.get(index + 1).filter(|next| next.depth > mark.depth);
        let name = Some(codec.schema.name(mark.name)).filter(|it| !it.is_empty());
        let as_text = |value: Value| shortened(&serde_json::to_string(&value).unwrap_or_default(), LONGEST_VALUE);
        let label = match (name, marked.value(codec.schema, mark).filter(|_| inner.is_none())) {
            (Some(name), Some(value)) => format!("{name} = {}", as_text(value)),
            (Some(name), None) => name.into(),
            (None, _) => {
                let members = marked.members(codec.schema, mark);
                let members: Vec<_> = members.map(|(key, value)| format!("{key} = {}", as_text(value))).collect();
                if members.is_empty() { "(flags)".into() } else { shortened(&members.join(", "), LONGEST_SHOWN) }
            }
        };
        shown = inner.map_or(mark.bytes.end, |inner| inner.bytes.start);
        rows(out, body, mark.bytes.start..shown, &format!("{}{label}", "  ".repeat(outer.len())))?;
        outer.push(mark.depth);
    }
    let surplus = packet.fields.and_then(|fields| fields.get("_tail").as_bytes()).map_or(0, <[u8]>::len);
    let end = marked.error.as_ref().map_or(body.len() - surplus, |error| error.offset).max(shown);
    if shown < end {
        rows(out, body, shown..end, "")?;
    }
    match &marked.error {
        Some(error) => rows(out, body, end..body.len(), &printable(&error.to_string())),
        None if surplus > 0 => rows(out, body, end..body.len(), "(surplus)"),
        None => Ok(()),
    }
}
