//! `--coverage`: where the definitions and the traffic disagree.

use std::collections::BTreeMap;
use std::io::{self, Write};

use bot_core::text::printable;
use bot_net::recording::PacketLine;
use bot_packets::{Protocol, Side};

use super::show::direction;
use crate::streams::write_json;

/// Noise has as many unknown ids as frames; beyond this many rows it is only counted.
const MAX_ROWS: usize = 4096;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
enum Fault {
    Unknown,
    Failed,
    Surplus,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
struct Kind {
    #[serde(skip_serializing_if = "Option::is_none")]
    state: Option<String>,
    dir: Side,
    id: u32,
    name: Option<String>,
    fault: Fault,
}

#[derive(serde::Serialize)]
struct Row<'a> {
    #[serde(flatten)]
    kind: &'a Kind,
    frames: u64,
    /// Of the first such frame.
    detail: &'a str,
}

#[derive(Default)]
pub struct Coverage {
    /// In a protocol that pads, zeros after the last field are no fault.
    pads: bool,
    frames: u64,
    by_fault: [u64; 3],
    rows: BTreeMap<Kind, (u64, String)>,
}

fn excerpt(bytes: &[u8]) -> String {
    let more = if bytes.len() > 16 { "…" } else { "" };
    format!("{} bytes: {}{more}", bytes.len(), hex::encode(&bytes[..bytes.len().min(16)]))
}

impl Coverage {
    pub fn new(protocol: &Protocol) -> Coverage {
        Coverage { pads: protocol.manifest.framing.pad_to > Some(1), ..Coverage::default() }
    }

    pub fn is_clean(&self) -> bool {
        self.rows.is_empty()
    }

    pub fn add(&mut self, packet: &PacketLine) {
        self.frames += 1;
        let surplus = ["_tail", "_unknown", "_envelope_unknown"];
        let tail = packet.fields.and_then(|fields| surplus.iter().find_map(|key| fields.get(key).as_bytes()));
        let (fault, detail) = match (&packet.error, tail) {
            _ if packet.name.is_none() => (Fault::Unknown, excerpt(packet.raw.body)),
            (Some(error), _) => (Fault::Failed, error.clone()),
            (_, Some(tail)) if !self.pads || tail.iter().any(|&byte| byte != 0) => (Fault::Surplus, excerpt(tail)),
            _ => return,
        };
        self.by_fault[fault as usize] += 1;
        let state = packet.state.map(String::from);
        let name = packet.name.map(String::from);
        let kind = Kind { state, dir: packet.origin.dir, id: packet.id, name, fault };
        if self.rows.len() < MAX_ROWS || self.rows.contains_key(&kind) {
            self.rows.entry(kind).or_insert((0, detail)).0 += 1;
        }
    }

    pub fn write(&self, out: &mut impl Write, as_json: bool) -> io::Result<()> {
        let frames = self.frames;
        let [unknown, failed, surplus] = self.by_fault;
        let fit = frames - unknown - failed - surplus;
        let rows: Vec<_> = self.rows.iter().map(|(kind, it)| Row { kind, frames: it.0, detail: &it.1 }).collect();
        if as_json {
            let report = serde_json::json!({
                "frames": frames, "fit": fit, "unknown": unknown, "failed": failed, "surplus": surplus, "faults": rows,
            });
            return write_json(out, &report);
        }
        let name = |kind: &Kind| {
            let state = kind.state.as_ref().map(|state| format!("{state}.")).unwrap_or_default();
            state + kind.name.as_deref().unwrap_or("(unknown)")
        };
        let width = rows.iter().map(|row| name(row.kind).len()).max().unwrap_or(0);
        for Row { kind, frames, detail } in rows {
            let dir = direction(kind.dir);
            let fault = ["unknown", "failed", "surplus"][kind.fault as usize];
            writeln!(out, "{dir} {:>4} {:width$} {frames:>6} {fault:7}  {}", kind.id, name(kind), printable(detail))?;
        }
        writeln!(out, "{frames} frames: {fit} fit, {unknown} unknown, {failed} failed, {surplus} with surplus bytes")
    }
}
