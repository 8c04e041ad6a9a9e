//! What a recording's server sent, by connection.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use bot_core::Replay;
use bot_core::text::printable;
use bot_net::Dialect;
use bot_net::recording::{Hints, Origin, Piece, read_traffic};
use bot_packets::Side;

use crate::streams::{Input, Output};
use crate::{Error, console};

struct Connection {
    /// The time of its first line.
    began_ms: f64,
    replay: Replay,
}

#[derive(Default)]
struct Recording {
    connections: BTreeMap<u64, Connection>,
    /// The connections' numbers as they first appear.
    order: Vec<u64>,
    /// The server's packets that are only an id and a body.
    unframed: u64,
    has_server_bytes: bool,
}

impl Recording {
    fn add(&mut self, origin: &Origin, bytes: &[u8]) {
        let time = origin.t_ms.as_ref().and_then(|it| it.as_f64()).unwrap_or(0.0);
        let connection = self.connections.entry(origin.connection()).or_insert_with(|| {
            self.order.push(origin.connection());
            Connection { began_ms: time, replay: Replay::default() }
        });
        if origin.dir == Side::Server && !bytes.is_empty() {
            let delay = Duration::try_from_secs_f64((time - connection.began_ms) / 1000.0).unwrap_or_default();
            connection.replay.push(delay, bytes.to_vec());
            self.has_server_bytes = true;
        }
    }
}

/// The connections with the `wanted` numbers, or all of them. Whatever is left out of the file is reported.
pub fn read(path: &Path, wanted: &[u64], dialect: &Arc<Dialect>) -> Result<Vec<Replay>, Error> {
    let file = path.display();
    let mut recording = Recording::default();
    let keep = |number, piece: Piece| {
        match piece {
            Piece::Bytes(origin, bytes) => recording.add(&origin, bytes),
            Piece::Unframed(origin, _) => recording.unframed += u64::from(origin.dir == Side::Server),
            Piece::Lost(origin, reason) => {
                let place = format!("{file}:{number}: connection {}, from the {}", origin.connection(), origin.dir);
                console::log(&format!("warning: {place}: {}", printable(&reason)));
            }
            Piece::Note(note) => console::log(&format!("note: {file}:{number}: {note}")),
            Piece::Closed(_) => {}
        }
        Ok(())
    };
    let input = Input { file: path.into(), protocol: dialect.protocol.name.clone() };
    read_traffic(input.open(&Output::default())?, dialect, Hints::default(), keep).map_err(|it| input.explain(it))?;
    if recording.unframed > 0 {
        let count = recording.unframed;
        let problem =
            format!("{file}: {count} of the server's packets are only an id and a body, and cannot be replayed");
        if !recording.has_server_bytes {
            return Err(Error::Usage(problem));
        }
        console::log(&format!("warning: {problem}"));
    }
    if recording.order.is_empty() {
        return Err(Error::Usage(format!("{file} is empty")));
    } else if !recording.has_server_bytes {
        console::log(&format!("warning: {file} has nothing from the server; a hex dump marks that with `s2c`"));
    }
    let find = |conn: &u64| match recording.connections.get(conn) {
        Some(connection) => Ok(connection.replay.clone()),
        None => Err(Error::Usage(format!("{file} has no connection {conn}"))),
    };
    let chosen = if wanted.is_empty() { &recording.order[..] } else { wanted };
    chosen.iter().map(find).collect()
}
