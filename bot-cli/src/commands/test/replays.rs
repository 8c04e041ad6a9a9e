//! What a recording's server sent, by connection.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use bot_core::Replay;
use bot_net::Dialect;
use bot_net::recording::{Hints, Piece, read_traffic};
use bot_packets::Side;

use crate::streams::{Input, Output};
use crate::{Error, console};

pub fn read(path: &Path, wanted: &[u64], dialect: &Arc<Dialect>) -> Result<Vec<Replay>, Error> {
    // Each with the time of its first line.
    let (mut by_conn, mut order) = (BTreeMap::<u64, (f64, Replay)>::new(), Vec::new());
    let keep = |number, piece: Piece| {
        if let Piece::Lost(_, reason) = &piece {
            console::log(&format!("warning: {}:{number}: {reason}", path.display()));
        } else if let Piece::Bytes(origin, bytes) = piece {
            let (conn, time) = (origin.connection(), origin.t_ms.and_then(|it| it.as_f64()).unwrap_or(0.0));
            let (began, replay) = by_conn.entry(conn).or_insert_with(|| {
                order.push(conn);
                (time, Replay::default())
            });
            if origin.dir == Side::Server && !bytes.is_empty() {
                replay.push(Duration::try_from_secs_f64((time - *began) / 1000.0).unwrap_or_default(), bytes.to_vec());
            }
        }
        Ok(())
    };
    let input = Input { file: path.into(), protocol: dialect.protocol.name.clone() };
    read_traffic(input.open(&Output::default())?, dialect, Hints::default(), keep).map_err(|it| input.explain(it))?;
    let find = |conn: &u64| {
        let missing = || Error::Usage(format!("{} has no connection {conn}", path.display()));
        by_conn.get(conn).map(|it| it.1.clone()).ok_or_else(missing)
    };
    match (wanted, &order[..]) {
        (_, []) => Err(Error::Usage(format!("{} is empty", path.display()))),
        ([], chosen) | (chosen, _) => chosen.iter().map(find).collect(),
    }
}
