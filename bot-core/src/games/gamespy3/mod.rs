//! The GameSpy 3 query. It reports state only; nobody joins through it.

pub(super) mod sections;

use std::cell::Cell;
use std::net::SocketAddr;
use std::sync::{Arc, LazyLock};

use bot_net::{Connection, ConnectionError, Dialect, Socket};
use bot_packets::{Fit, Side, fields};
use sections::Sections;
use tokio::time::Instant;

use crate::query::{Deadline, Kind, Status, ask_over_udp, milliseconds_since};
use crate::{Failure, Outcome};

pub(super) const QUERY: Kind = Kind {
    name: "gamespy3",
    dialect: || &DIALECT,
    ask: |target, deadline| Box::pin(ask_over_udp(target, deadline, exchange)),
};

static DIALECT: LazyLock<Arc<Dialect>> = LazyLock::new(|| Dialect::load("gamespy3").expect("it is built in"));

/// Minecraft drops the other bits of a session id.
const SESSION_BITS: u32 = 0x0f0f_0f0f;

/// One try, from the challenge on. Each has its own session id, so the parts of two answers never mix, and a slow
/// answer still counts after the next try has begun.
struct Attempt {
    session: u32,
    began: Instant,
    /// Set once the challenge has come.
    latency_ms: Option<f64>,
}

async fn exchange(address: SocketAddr, deadline: Deadline, missing: &Cell<&'static str>) -> Outcome<Status> {
    let socket =
        Socket::open(&DIALECT, "", &[address], None).await.map_err(|error| Failure::dialing(address, &error))?;
    let mut connection = Connection::new(socket, DIALECT.clone(), Side::Client);
    let mut attempts = Vec::<Attempt>::new();
    let mut sections = Sections::default();
    let mut patience = deadline.first_retry();
    let mut retry_at = Instant::now();
    loop {
        if retry_at <= Instant::now() {
            let session = fastrand::u32(..) & SESSION_BITS;
            connection.send("Challenge", &fields! { session: session }, Fit::Exact)?;
            attempts.push(Attempt { session, began: Instant::now(), latency_ms: None });
            retry_at = Instant::now() + patience;
            patience = patience.mul_f32(1.5);
        }
        let packet = match tokio::time::timeout_at(retry_at, connection.receive()).await {
            Ok(Ok(packet)) => packet,
            Ok(Err(ConnectionError::Io(error))) => return Err(Failure::dialing(address, &error)),
            Ok(Err(ConnectionError::Decode(_))) => {
                missing.set("only malformed answers came");
                continue;
            }
            Ok(Err(error)) => return Err(error.into()),
            Err(_) => continue,
        };
        let session = packet.get("session").as_i64();
        let Some(attempt) = attempts.iter_mut().find(|it| Some(it.session.into()) == session) else {
            missing.set("only answers with another session id came");
            continue;
        };
        if let Some(body) = packet.get("body").as_bytes() {
            sections.read(packet.get("section").as_i64().unwrap_or_default() as u8, body);
            if !packet.get("last").is_true() {
                continue;
            } else if let Some(status) = std::mem::take(&mut sections).into_status() {
                return Ok(Status { latency_ms: attempt.latency_ms, ..status });
            }
            missing.set("only answers without any keys came");
        } else if attempt.latency_ms.is_none() {
            let Ok(token) = packet.get("token").as_str().unwrap_or_default().trim().parse::<i64>() else {
                missing.set("no challenge that is a number came");
                continue;
            };
            attempt.latency_ms = Some(milliseconds_since(attempt.began));
            // Some servers print the same 32 bits without a sign.
            let token = token as i32;
            let query = fields! { session: attempt.session, token: token, wants: 0xffff_ff01_u32 };
            connection.send(if token == 0 { "OpenQuery" } else { "Query" }, &query, Fit::Loose)?;
            retry_at = retry_at.max(Instant::now() + 2 * attempt.began.elapsed());
            missing.set("a challenge came, but no whole answer");
        }
    }
}
