//! Asks a server which version it runs.

use std::sync::Arc;
use std::time::Duration;

use bot_net::{Connection, Dialect, Socket};
use bot_packets::{Fit, Side, fields};

use crate::{Failure, Outcome, Target, cause, text};

const TIMEOUT: Duration = Duration::from_secs(10);

pub(super) async fn ask_version(dialect: Arc<Dialect>, target: Target) -> Outcome<(i32, String)> {
    let unanswered = |why: &str| {
        format!("{target} did not say which version it runs ({why}); name one, as in --protocol minecraft@1.21.4")
    };
    let exchange = async {
        let socket =
            Socket::connect(&target.addresses, None).await.map_err(|error| Failure::dialing(&target, &error))?;
        // A proxy that takes many versions answers with the one it is asked in.
        let number = dialect.protocol.manifest.number;
        let mut connection = Connection::new(socket, dialect, Side::Client);
        let ask = async {
            let handshake =
                fields! { protocolVersion: number, serverHost: target.host, serverPort: target.port, nextState: 1 };
            connection.send("set_protocol", &handshake, Fit::Exact)?;
            connection.send("ping_start", &fields! {}, Fit::Exact)?;
            Outcome::Ok(connection.receive().await?.get("response").as_str().unwrap_or_default().to_owned())
        };
        ask.await.map_err(|failure| Failure { message: unanswered(&failure.message), ..failure })
    };
    let late = |_| Failure::new(cause::TIMEOUT, unanswered("it was silent for 10 s"));
    let status: serde_json::Value =
        serde_json::from_str(&tokio::time::timeout(TIMEOUT, exchange).await.map_err(late)??).unwrap_or_default();
    let number = status["version"]["protocol"].as_i64().and_then(|number| number.try_into().ok());
    let name = text::printable(status["version"]["name"].as_str().unwrap_or("an unnamed version"));
    Ok((
        number.ok_or_else(|| Failure::new(cause::PROTOCOL, unanswered("its status has no protocol number")))?,
        name.into(),
    ))
}
