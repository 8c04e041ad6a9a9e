//! The Server List Ping.

pub mod answer;
mod forge;
pub mod legacy;

use std::pin::pin;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use bot_net::{Connection, ConnectionError, Dialect, Socket};
use bot_packets::{Fit, Side, fields};
use futures::FutureExt;
use tokio::time::{Instant, timeout};

use super::Common;
use super::login::handshake_host;
use crate::query::{Deadline, Kind, Status, milliseconds_since};
use crate::{Failure, Outcome, Target, Vars, cause, text};

pub(in crate::games) const QUERY: Kind =
    Kind { name: "minecraft", dialect: || &DIALECT, ask: |target, deadline| Box::pin(ask(target, deadline)) };

/// The status packets are the same in every version, and the oldest has no overlays to link.
static DIALECT: LazyLock<Arc<Dialect>> = LazyLock::new(|| Dialect::load("minecraft@1.8").expect("it is built in"));

const ANY_VERSION: i32 = -1;
const VERSION_TIMEOUT: Duration = Duration::from_secs(10);
/// How much longer than the status itself a pong may take.
const PONG_PATIENCE: Duration = Duration::from_millis(500);

/// Asks a server for its protocol number and the name of its version.
pub(super) async fn ask_version(dialect: Arc<Dialect>, target: Target, settings: Vars) -> Outcome<(i32, String)> {
    let unanswered = |why: &str| {
        format!("{target} did not say which version it runs ({why}); name one, as in --protocol minecraft@1.21.4")
    };
    // A proxy that takes many versions answers with the one it is asked in.
    let number = dialect.protocol.manifest.number.unwrap_or(ANY_VERSION);
    // A router must send the question where it will send the login.
    let given_host = settings.get("handshake_host").and_then(|host| host.as_str()).unwrap_or_default();
    let host = handshake_host(given_host, &target);
    let (status, _) = match ask_status(&target, host, number, Deadline::after(VERSION_TIMEOUT)).await {
        Err(failure) if is_final(&failure) => Err(failure),
        outcome => outcome.map_err(|failure| Failure { message: unanswered(&failure.message), ..failure }),
    }?;
    let number = answer::integer(&status.raw["version"]["protocol"]).and_then(|number| number.try_into().ok());
    let number = number.ok_or_else(|| Failure::new(cause::PROTOCOL, unanswered("its status has no protocol number")));
    Ok((number?, text::printable(status.version.as_deref().unwrap_or("an unnamed version")).into()))
}

/// Whether the server that a run's bots play on gives its status.
pub(super) async fn answers(target: Target, common: Arc<Common>) -> bool {
    let host = handshake_host(&common.settings.handshake_host, &target);
    ask_status(&target, host, common.release, Deadline::after(VERSION_TIMEOUT)).await.is_ok()
}

/// Whether it could not come from a server of another age or version.
fn is_final(failure: &Failure) -> bool {
    ![cause::CLOSED, cause::CUT_FRAME, cause::PROTOCOL, cause::TIMEOUT].contains(&failure.cause)
}

async fn ask(target: &Target, deadline: Deadline) -> Outcome<Status> {
    let mut modern = pin!(ask_and_ping(target, deadline));
    let legacy = || deadline.keep(async { legacy::ask(connect(target).await?).await }, String::new).boxed_local();
    // A server from before 1.7 hangs up on the handshake, or waits for more of it. A newer one answers both pings, so
    // the old one's answer counts only once the new one has failed.
    match timeout(deadline.left() / 2, &mut modern).await {
        Ok(Err(failure)) if !is_final(&failure) => legacy().await.or(Err(failure)),
        Ok(outcome) => outcome,
        Err(_) => {
            let until_answered = modern.map(|outcome| outcome.map(Box::new).map_or_else(Ok, Err));
            match futures::future::try_join(until_answered, legacy().map(Ok)).await {
                Err(status) => Ok(*status),
                Ok((failure, old)) => old.or(Err(failure)),
            }
        }
    }
}

async fn connect(target: &Target) -> Outcome<Socket> {
    Socket::connect(&target.addresses, None).await.map_err(|error| Failure::dialing(target, &error))
}

async fn ask_status(target: &Target, host: &str, number: i32, deadline: Deadline) -> Outcome<(Status, Connection)> {
    let socket = deadline.keep(connect(target), || "the connection was not taken".into()).await?;
    let mut connection = Connection::new(socket, DIALECT.clone(), Side::Client);
    let handshake = fields! { protocolVersion: number, serverHost: host, serverPort: target.port, nextState: 1 };
    connection.send("set_protocol", &handshake, Fit::Exact)?;
    connection.send("ping_start", &fields! {}, Fit::Exact)?;
    let read = async {
        match connection.receive().await {
            Ok(packet) => answer::read(packet.get("response").as_str().unwrap_or_default()),
            Err(ConnectionError::Closed | ConnectionError::Io(_)) => {
                Err(Failure::new(cause::CLOSED, "the server closed the connection, as one that is still starting does"))
            }
            Err(error) => Err(error.into()),
        }
    };
    Ok((deadline.keep(read, || "it took the connection, but no status came".into()).await?, connection))
}

/// A missing pong costs only the latency.
async fn ask_and_ping(target: &Target, deadline: Deadline) -> Outcome<Status> {
    let began = Instant::now();
    let (status, mut connection) = ask_status(target, &target.host, ANY_VERSION, deadline).await?;
    let patience = (began.elapsed() + PONG_PATIENCE).min(deadline.left());
    Ok(Status { latency_ms: timeout(patience, ping(&mut connection)).await.ok().flatten(), ..status })
}

async fn ping(connection: &mut Connection) -> Option<f64> {
    let began = Instant::now();
    connection.send("ping", &fields! { time: fastrand::i64(0..) }, Fit::Exact).ok()?;
    (connection.receive().await.ok()?.def.name == "ping").then(|| milliseconds_since(began))
}
